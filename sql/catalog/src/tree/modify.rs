//! `INSERT`, `UPDATE`, `DELETE` and `MERGE`.

use tuplock_base::Oid;
use tuplock_syntax::ast::TriggerEvent;

use super::{Expr, From, Source, Table, Var};

#[derive(Clone, PartialEq)]
pub struct Modify {
    /// The table to change. Except in an `INSERT`, `input` reads it too, under the same source.
    pub target: Table,
    /// Yields a row for each change to make.
    pub input: From,
    pub filter: Option<Expr>,
    pub action: Action,
    pub results: Results,
    /// For the `INSTEAD OF` triggers of a view: the row to update or delete. A `MERGE` adds the row's [`Expr::presence`].
    pub view_row: Vec<Expr>,
    /// What the views that it goes through ask of each new row, innermost first.
    pub checks: Vec<ViewCheck>,
    /// What row security asks of the rows that it changes. The rewriter adds these.
    pub policy_checks: Vec<PolicyCheck>,
}

/// A condition of row security that raises an error for a row that fails it.
#[derive(Clone, PartialEq)]
pub struct PolicyCheck<Condition = Expr> {
    pub row: CheckedRow,
    /// The name of a restrictive policy. The permissive ones make one check together.
    pub policy: Option<String>,
    /// The condition reads the [source](CheckedRow::source) of the row.
    pub condition: Condition,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CheckedRow {
    Inserted,
    /// The new version of a row.
    Updated,
    /// The row that `ON CONFLICT` is about to update.
    Conflicting,
    /// The row that `MERGE` is about to update.
    MergeUpdates,
    MergeDeletes,
}

impl CheckedRow {
    pub fn source(self, results: Results) -> Source {
        if matches!(self, CheckedRow::Inserted | CheckedRow::Updated) { results.new } else { results.old }
    }
}

/// `WITH CHECK OPTION`.
#[derive(Clone, PartialEq)]
pub struct ViewCheck {
    pub view: String,
    /// The condition reads the new row of [`Results`].
    pub condition: Option<Expr>,
    /// The views below are checked too.
    pub cascades: bool,
}

/// What `RETURNING` can read.
#[derive(Clone, Copy, PartialEq)]
pub struct Results {
    /// The row as stored, or as it was if it was deleted.
    pub row: Source,
    pub old: Source,
    pub new: Source,
    /// One column: `merge_action()`.
    pub action: Source,
}

#[derive(Clone, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "a statement has only one, which is boxed with its `Modify`")]
pub enum Action {
    Insert(Insert, Option<OnConflict>),
    Update(Assignments),
    Delete,
    Merge(Merge),
}

#[derive(Clone, PartialEq)]
pub struct Insert {
    /// The rewriter adds the columns that have defaults. The rest are null.
    pub values: Assignments,
    pub overriding: Option<Overriding>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Overriding {
    System,
    User,
}

#[derive(Clone, Default, PartialEq)]
pub struct Assignments {
    /// These values are computed first, and once: the row of `SET (a, b) = (SELECT ...)`.
    pub shared: Vec<(Var, Expr)>,
    pub columns: Vec<(usize, Expr)>,
}

#[derive(Clone, PartialEq)]
pub struct OnConflict {
    pub arbiter: Arbiter,
    /// The row that could not be inserted. The row in its way is the target's source.
    pub excluded: Source,
    /// `DO UPDATE`, and its `WHERE`.
    pub update: Option<(Assignments, Option<Expr>)>,
}

/// Which unique indexes `ON CONFLICT` is about.
#[derive(Clone, PartialEq)]
pub enum Arbiter {
    Any,
    Constraint(Oid),
    Keys { keys: Vec<Expr>, predicate: Option<Expr>, demands: Vec<KeyDemand> },
}

/// The collation or the operator class that the index must have for one key of an [`Arbiter`].
#[derive(Clone, PartialEq)]
pub struct KeyDemand {
    /// The position among the arbiter's keys.
    pub key: usize,
    pub collation: Option<Oid>,
    pub operator_class: Option<Oid>,
}

/// The input of a `MERGE` is a join of the source and the target, which is an outer join if the clauses need one.
#[derive(Clone, PartialEq)]
pub struct Merge {
    /// Whether the input row has a source row that matches its target row. Tested again if that row changes.
    pub matches: Expr,
    pub clauses: Vec<MergeClause>,
}

#[derive(Clone, PartialEq)]
pub struct MergeClause {
    pub when: MergeCase,
    pub condition: Option<Expr>,
    pub action: MergeAction,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MergeCase {
    Matched,
    NotMatchedBySource,
    NotMatchedByTarget,
}

#[derive(Clone, PartialEq)]
pub enum MergeAction {
    Insert(Insert),
    Update(Assignments),
    Delete,
    Nothing,
}

impl MergeAction {
    fn event(&self) -> Option<TriggerEvent> {
        match self {
            MergeAction::Insert(_) => Some(TriggerEvent::Insert),
            MergeAction::Update(_) => Some(TriggerEvent::Update),
            MergeAction::Delete => Some(TriggerEvent::Delete),
            MergeAction::Nothing => None,
        }
    }
}

impl Results {
    pub fn all(self) -> [Source; 4] {
        [self.row, self.old, self.new, self.action]
    }
}

impl Action {
    /// What it does to rows. A `MERGE` has an event for each clause that does something, and `ON CONFLICT` has none.
    pub fn events(&self) -> Vec<TriggerEvent> {
        match self {
            Action::Insert(..) => vec![TriggerEvent::Insert],
            Action::Update(_) => vec![TriggerEvent::Update],
            Action::Delete => vec![TriggerEvent::Delete],
            Action::Merge(merge) => merge.clauses.iter().filter_map(|it| it.action.event()).collect(),
        }
    }

    /// Each list of values that it inserts or sets.
    pub fn assignments_mut(&mut self) -> Vec<(TriggerEvent, &mut Assignments)> {
        use TriggerEvent as Event;
        match self {
            Action::Insert(insert, on_conflict) => {
                let update = on_conflict.iter_mut().flat_map(|it| &mut it.update).map(|it| (Event::Update, &mut it.0));
                [(Event::Insert, &mut insert.values)].into_iter().chain(update).collect()
            }
            Action::Update(values) => vec![(Event::Update, values)],
            Action::Delete => Vec::new(),
            Action::Merge(merge) => {
                let each = merge.clauses.iter_mut().filter_map(|clause| match &mut clause.action {
                    MergeAction::Insert(insert) => Some((Event::Insert, &mut insert.values)),
                    MergeAction::Update(values) => Some((Event::Update, values)),
                    MergeAction::Delete | MergeAction::Nothing => None,
                });
                each.collect()
            }
        }
    }

    pub fn verb(&self) -> &'static str {
        match self {
            Action::Insert(..) => "INSERT",
            Action::Update(_) => "UPDATE",
            Action::Delete => "DELETE",
            Action::Merge(_) => "MERGE",
        }
    }
}
