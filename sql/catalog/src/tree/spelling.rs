//! How a statement wrote something that has several spellings with one meaning.
//!
//! A stored definition is printed as it was written, or tools that compare definitions would find a change for ever.
//! Only the deparser reads a spelling. The planner drops it, and two expressions that differ in nothing else are equal.

use std::sync::Arc;

use super::{Expr, ExprKind, Form, Var};

/// How the one argument of a [`Form::Spelled`] was written.
#[derive(Clone, PartialEq)]
pub enum Spelling {
    /// A call in a syntax of its own, such as `TRIM(LEADING FROM s)`.
    SqlSyntax,
    /// A call in the plain syntax with these arguments. The others are defaults.
    Arguments(Arc<[WrittenArgument]>),
    /// A cast, written as a call: `date(t)`.
    CastAsCall,
    /// The call by which a user's cast converts its first argument. It stands under the cast.
    CastFunction,
    /// `jsonb_extract_path(j, 'a')`, written as `j['a']`.
    Subscripts,
    /// A field of a record, whose type does not tell its name.
    Field(String),
    /// The `CASE` for a `NULLIF` whose first argument is cast only to be compared.
    NullIf,
    /// `NOT (b IS TRUE)`, where `b IS NOT TRUE` is usual.
    Not,
    /// The value of a `SELECT` that was written as `RETURN`, in `BEGIN ATOMIC`.
    Return,
    /// What `USING` has made of two columns, written as their name.
    JoinColumn,
    /// A `USING` column that is read through the alias of a join.
    AliasedJoinColumn,
    /// A `COLLATE` that nobody wrote, which gives a routine's variable its collation. It is never stored.
    ImplicitCollation,
}

#[derive(Clone, PartialEq)]
pub struct WrittenArgument {
    /// The position among the arguments that the function gets.
    pub position: usize,
    pub name: Option<String>,
}

/// How a join was written. The default stands for a comma.
#[derive(Clone, Default, PartialEq)]
pub struct JoinSpelling {
    pub has_keyword: bool,
    /// The columns of `USING` or `NATURAL`. The condition has a comparison for each.
    pub using: Vec<String>,
    /// Whether one of them is computed, and so is no column of either side.
    pub has_computed_column: bool,
    pub using_alias: Option<String>,
    pub alias: Option<String>,
    /// The names that the alias gives, each with a column that the named one is made from.
    pub column_aliases: Vec<(Var, String)>,
}

impl Spelling {
    /// Whether a call of this built-in function is printed in a syntax of its own if it has no spelling.
    pub fn is_usually_sql_syntax(name: &str, arguments: usize) -> bool {
        matches!((name, arguments), ("btrim", 1) | ("extract" | "position" | "timezone", 2))
    }
}

impl Expr {
    pub fn spelled(self, spelling: Spelling) -> Expr {
        let (ty, typmod) = (self.ty, self.typmod);
        Expr { kind: ExprKind::Apply(Form::Spelled(spelling), vec![self]), ty, typmod }
    }

    pub fn spelling(&self) -> Option<&Spelling> {
        if let ExprKind::Apply(Form::Spelled(spelling), _) = &self.kind { Some(spelling) } else { None }
    }

    pub fn without_spelling(&self) -> &Expr {
        if self.spelling().is_some() { self.args()[0].without_spelling() } else { self }
    }
}

impl PartialEq for Expr {
    fn eq(&self, other: &Expr) -> bool {
        let (one, other) = (self.without_spelling(), other.without_spelling());
        (one.ty, one.typmod, &one.kind) == (other.ty, other.typmod, &other.kind)
    }
}
