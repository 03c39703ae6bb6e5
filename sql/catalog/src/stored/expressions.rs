//! Types, values and expressions.

use serde_json::Value;
use tuplock_base::{Oid, Result};
use tuplock_syntax::ast::{JsonBehavior, JsonForm, JsonKind, JsonWanted, ValueFunction, Volatility};
use tuplock_types::{Coercion, Datum, Field, Type, Typmod, builtins, operators, row};

use super::{StoredForm, unreadable};
use crate::system;
use crate::tree::{
    Expr, ExprKind, Form, Order, Routine, Source, Spelling, Subquery, SubqueryKind, UserFunction, Var, WrittenArgument,
};

wrappers!(Oid, Typmod, Source);

records! {
    Expr { "kind" kind, "ty" ty, "typmod" typmod }
    Var { "source" source, "column" column }
    Subquery { "kind" kind, "query" query, "test" test }
    Field { "name" name, "ty" ty, "typmod" typmod = Typmod::NONE }
    WrittenArgument { "position" position, "name" name }
    Order { "descending" descending, "nulls_first" nulls_first }
    UserFunction {
        "oid" oid, "volatility" volatility, "strict" strict, "returns_set" returns_set = false, "variadic" variadic,
        "aggregate" aggregate, "operator" operator,
        "leakproof" leakproof = false,
    }
}

choices! {
    ExprKind {
        "Const" Const(value), "Var" Var(var), "Param" Param(number), "Default" Default, "Apply" Apply(form, args),
        "Subquery" Subquery(subquery),
    }
    Form {
        "Call" Call(routine), "Cast" Cast(coercion), "And" And, "Or" Or, "Not" Not, "IsNull" IsNull,
        "IsNotNull" IsNotNull, "Is" Is(truth), "IsDistinct" IsDistinct(operator), "NullIf" NullIf(operator),
        "Any" Any(operator), "All" All(operator), "Case" Case, "Coalesce" Coalesce, "Greatest" Greatest, "Least" Least,
        "Array" Array, "Row" Row(fields), "Field" Field(position), "Element" Element,
        "Slice" Slice { "omitted" omitted }, "WithElement" WithElement, "Let" Let(var), "Keyword" Keyword(keyword),
        "WithSlice" WithSlice { "omitted" omitted }, "VariadicCall" VariadicCall(routine), "Json" Json(form),
        "Collate" Collate(collation), "RowComparison" RowComparison, "OptionalRow" OptionalRow,
        "Spelled" Spelled(spelling); SortKey, Localized
    }
    Spelling {
        "SqlSyntax" SqlSyntax, "Arguments" Arguments(arguments), "CastAsCall" CastAsCall, "CastFunction" CastFunction, "Subscripts" Subscripts,
        "NullIf" NullIf, "Not" Not, "JoinColumn" JoinColumn, "AliasedJoinColumn" AliasedJoinColumn,
        "Field" Field(name), "Return" Return; ImplicitCollation
    }
    JsonForm {
        "Object" Object { "absent_on_null" absent_on_null, "unique" unique },
        "Array" Array { "absent_on_null" absent_on_null }, "Parse" Parse { "unique" unique }, "Scalar" Scalar,
        "Serialize" Serialize, "Is" Is { "kind" kind, "unique" unique },
        "Path" Path { "wanted" wanted, "on_empty" on_empty, "on_error" on_error }; Aggregate
    }
    JsonKind { "Value" Value, "Scalar" Scalar, "Array" Array, "Object" Object }
    JsonWanted {
        "Existence" Existence, "Scalar" Scalar, "Item" Item, "Unquoted" Unquoted, "Wrapped" Wrapped,
        "WrappedIfSeveral" WrappedIfSeveral,
    }
    JsonBehavior {
        "Error" Error, "Null" Null, "True" True, "False" False, "Unknown" Unknown, "EmptyArray" EmptyArray,
        "EmptyObject" EmptyObject, "Default" Default,
    }
    SubqueryKind { "Exists" Exists, "Scalar" Scalar, "Row" Row, "Array" Array, "Any" Any }
    Coercion { "Implicit" Implicit, "Comparison" Comparison, "Assignment" Assignment, "Explicit" Explicit }
    ValueFunction {
        "CurrentDate" CurrentDate, "CurrentTime" CurrentTime(precision), "CurrentTimestamp" CurrentTimestamp(precision),
        "LocalTime" LocalTime(precision), "LocalTimestamp" LocalTimestamp(precision), "CurrentRole" CurrentRole,
        "CurrentUser" CurrentUser, "User" User, "SessionUser" SessionUser, "CurrentCatalog" CurrentCatalog,
        "CurrentSchema" CurrentSchema,
    }
    Volatility { "Immutable" Immutable, "Stable" Stable, "Volatile" Volatile }
    RoutineName { "Function" Function(name, args), "Operator" Operator(name, args), "User" User(function) }
}

/// A type of the registry is stored as its oid, and any other type as three numbers.
impl StoredForm for Type {
    fn write(&self) -> Value {
        if self.is_registered() { self.oid().write() } else { self.to_parts().into() }
    }

    fn read(stored: &Value) -> Result<Type> {
        let found = match stored {
            Value::Array(_) => Type::from_parts(<(u32, u32, u32)>::read(stored)?.into()),
            _ => Type::from_oid(Oid::read(stored)?),
        };
        found.ok_or_else(|| unreadable(format!("There is no type {stored}.")))
    }
}

/// A value is stored as the bytes of a row with this one column.
impl StoredForm for Datum {
    fn write(&self) -> Value {
        row::to_bytes(std::slice::from_ref(self)).write()
    }

    fn read(stored: &Value) -> Result<Datum> {
        row::Reader::new(&Vec::read(stored)?).next().ok_or_else(|| unreadable("A value is empty."))
    }
}

/// A built-in routine is stored as its name and the types of its arguments.
enum RoutineName {
    Function(String, Vec<Type>),
    Operator(String, Vec<Type>),
    User(UserFunction),
}

impl StoredForm for Routine {
    fn write(&self) -> Value {
        let (name, args) = (self.signature().name.into(), self.signature().args.into());
        match self {
            Routine::User(function) => RoutineName::User(*function).write(),
            Routine::Operator(_) => RoutineName::Operator(name, args).write(),
            Routine::Builtin(_) | Routine::System(_) => RoutineName::Function(name, args).write(),
        }
    }

    fn read(stored: &Value) -> Result<Routine> {
        let is = |it: &Routine, name: &str, args: &[Type]| (it.signature().name, it.signature().args) == (name, args);
        let found = match RoutineName::read(stored)? {
            RoutineName::User(function) => Some(Routine::User(function)),
            RoutineName::Operator(name, args) => {
                operators(&name).iter().copied().map(Routine::Operator).find(|it| is(it, &name, &args))
            }
            RoutineName::Function(name, args) => {
                let of_server = system::installed().functions_named(&name).map(|it| Routine::System(it.1));
                builtins(&name).map(Routine::Builtin).chain(of_server).find(|it| is(it, &name, &args))
            }
        };
        found.ok_or_else(|| unreadable(format!("There is no routine {stored}.")))
    }
}
