//! The functions of SQL/JSON, each of which has a syntax of its own.

use super::{Expr, TypeName};

#[derive(Clone, Debug, PartialEq)]
pub struct JsonCall {
    pub form: JsonForm,
    pub args: Vec<Expr>,
    pub returning: Option<TypeName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonForm {
    /// The arguments are keys and values in turn.
    Object {
        absent_on_null: bool,
        unique: bool,
    },
    Array {
        absent_on_null: bool,
    },
    /// `JSON(text)`
    Parse {
        unique: bool,
    },
    Scalar,
    Serialize,
    /// `IS JSON`
    Is {
        kind: JsonKind,
        unique: bool,
    },
    /// The arguments are a document, a path, the results for `ON EMPTY` and `ON ERROR`, and then names and values of
    /// variables in turn.
    Path {
        wanted: JsonWanted,
        on_empty: JsonBehavior,
        on_error: JsonBehavior,
    },
    /// The argument is a call of the plain aggregate that does the work, or a subquery with one.
    Aggregate(&'static str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonKind {
    Value,
    Scalar,
    Array,
    Object,
}

/// What is made of the items that a path finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonWanted {
    /// `JSON_EXISTS`
    Existence,
    /// `JSON_VALUE`
    Scalar,
    /// `JSON_QUERY`, as are the rest.
    Item,
    Unquoted,
    Wrapped,
    WrappedIfSeveral,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JsonBehavior {
    Error,
    Null,
    True,
    False,
    Unknown,
    EmptyArray,
    EmptyObject,
    Default,
}

impl JsonForm {
    /// Returns the keyword, which also names its result column.
    pub fn name(self) -> &'static str {
        match self {
            JsonForm::Object { .. } => "json_object",
            JsonForm::Array { .. } => "json_array",
            JsonForm::Parse { .. } => "json",
            JsonForm::Scalar => "json_scalar",
            JsonForm::Serialize => "json_serialize",
            JsonForm::Is { .. } => "?column?",
            JsonForm::Path { wanted: JsonWanted::Existence, .. } => "json_exists",
            JsonForm::Path { wanted: JsonWanted::Scalar, .. } => "json_value",
            JsonForm::Path { .. } => "json_query",
            JsonForm::Aggregate(name) => name,
        }
    }
}
