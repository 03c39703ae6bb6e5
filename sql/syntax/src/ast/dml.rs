//! INSERT, UPDATE, DELETE and MERGE.

use super::{Expr, FromItem, Ident, IndexElement, Indirection, Query, Relation, Target, With};

/// The table that a statement changes.
#[derive(Clone, Debug, PartialEq)]
pub struct TargetTable {
    pub relation: Relation,
    pub alias: Option<String>,
}

/// A column that is written, or a part of one: `a[1]`.
#[derive(Clone, Debug, PartialEq)]
pub struct TargetColumn {
    pub name: String,
    pub path: Vec<Indirection>,
    pub at: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Assignment {
    Single {
        column: TargetColumn,
        value: Expr,
    },
    /// `(a, b) = source`. The binder must refuse a source that is neither a row nor a subquery.
    Multiple {
        columns: Vec<TargetColumn>,
        source: Expr,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Returning {
    /// `WITH (OLD AS name)`
    pub old_alias: Option<Ident>,
    pub new_alias: Option<Ident>,
    pub targets: Vec<Target>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Insert {
    pub with: Option<With>,
    pub table: TargetTable,
    pub columns: Vec<TargetColumn>,
    pub overriding: Option<Overriding>,
    /// `None` stands for `DEFAULT VALUES`.
    pub source: Option<Box<Query>>,
    pub on_conflict: Option<Box<OnConflict>>,
    pub returning: Option<Returning>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overriding {
    SystemValue,
    UserValue,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OnConflict {
    pub target: Option<ConflictTarget>,
    pub action: ConflictAction,
    pub at: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConflictTarget {
    Index { elements: Vec<IndexElement>, predicate: Option<Expr>, at: u32 },
    Constraint(Ident),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ConflictAction {
    Nothing,
    Update { assignments: Vec<Assignment>, filter: Option<Expr> },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Update {
    pub with: Option<With>,
    pub table: TargetTable,
    pub assignments: Vec<Assignment>,
    pub from: Vec<FromItem>,
    pub filter: Option<Expr>,
    pub returning: Option<Returning>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Delete {
    pub with: Option<With>,
    pub table: TargetTable,
    pub using: Vec<FromItem>,
    pub filter: Option<Expr>,
    pub returning: Option<Returning>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Merge {
    pub with: Option<With>,
    pub table: TargetTable,
    pub source: FromItem,
    pub on: Expr,
    pub clauses: Vec<MergeClause>,
    pub returning: Option<Returning>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct MergeClause {
    pub when: MergeMatch,
    pub condition: Option<Expr>,
    pub action: MergeAction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MergeMatch {
    Matched,
    NotMatchedBySource,
    NotMatchedByTarget,
}

#[derive(Clone, Debug, PartialEq)]
pub enum MergeAction {
    Nothing,
    Update(Vec<Assignment>),
    Delete,
    /// `values` is empty for `DEFAULT VALUES`.
    Insert {
        columns: Vec<TargetColumn>,
        overriding: Option<Overriding>,
        values: Vec<Expr>,
    },
}
