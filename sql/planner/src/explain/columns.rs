//! The target lists of scans and joins.

use tuplock_analyze::deparse::function_columns;
use tuplock_catalog::tree::{Expr, Source, Var};

use super::shape::{Fit, Shaper};
use super::step::Step;
use super::targets::{add, are_own_columns, column, first_columns};
use crate::{Access, IndexSearch, Join, JoinMethod, Operator, OperatorKind, Scan};

impl<'a> Shaper<'a> {
    pub fn join(&mut self, operator: &'a Operator, join: &'a Join, wanted: Vec<Expr>) -> Step<'a> {
        let conditions = join.keys.iter().map(|it| &it.condition).chain(&join.on).chain(&operator.filter);
        let read: Vec<Expr> = wanted.iter().chain(conditions.map(|it| &it.expr)).cloned().collect();
        let outer = self.step(&join.outer, self.needed(&join.outer, &read), Fit::Loose);
        let kept = self.needed(&join.inner, &read);
        let inner = match (&join.method, &join.inner.kind) {
            (JoinMethod::Hash, _) => self.step(&join.inner, kept.clone(), Fit::Exact),
            // PostgreSQL adds this node last, to whatever rows the input has.
            (JoinMethod::Merge(_), OperatorKind::Materialize(input)) => {
                let input = self.step(input, kept.clone(), Fit::Loose);
                Step::new(&join.inner, input.yielded(), vec![input])
            }
            _ => self.step(&join.inner, kept.clone(), Fit::Loose),
        };
        Step { keys: kept, ..Step::new(operator, wanted, vec![outer, inner]) }
    }

    /// Returns the columns that some expressions need of a part of the join tree, in PostgreSQL's order.
    pub fn needed(&self, operator: &'a Operator, read: &[Expr]) -> Vec<Expr> {
        let (mut list, needed) = (self.columns(operator), self.definitions.operands(read, operator, &[]));
        let source_of = |it: &Expr| it.as_var().map(|var| var.source);
        let mut sources: Vec<Option<Source>> = list.iter().chain(&needed).map(source_of).collect();
        // The planner has each column of a row that is read as a whole.
        let is_in_whole = |it: &Expr| source_of(it).is_some_and(|source| self.written.read_whole.contains(&source));
        list.retain(|it| needed.contains(it) || !is_in_whole(it) && !self.fetched.contains(it));
        add(&mut list, needed);
        // The columns of one relation stay together, and those that the query's targets read come first.
        let first = self.definitions.operands(&self.targets, operator, &[]);
        sources.dedup();
        list.sort_by_cached_key(|it| {
            let place = first.iter().position(|read| read == it).unwrap_or(usize::MAX);
            (sources.iter().position(|source| *source == source_of(it)), self.late.contains(it), place)
        });
        list
    }

    /// Returns the columns that the planner has kept.
    fn columns(&self, operator: &'a Operator) -> Vec<Expr> {
        match (&operator.columns, &operator.kind) {
            (Some(columns), _) => columns.iter().copied().map(column).collect(),
            (None, OperatorKind::Project { input, columns }) => {
                let mut all = self.columns(input);
                add(&mut all, self.projected(operator, columns).into_iter().map(|it| column(it.0)));
                all
            }
            (None, _) => operator.inputs().first().map_or(Vec::new(), |input| self.columns(input)),
        }
    }
}

/// Returns the step for an operator that has no inputs.
pub fn leaf(operator: &Operator, wanted: Vec<Expr>, fit: Fit) -> Step<'_> {
    let stored = (fit == Fit::Loose && are_own_columns(&wanted, operator)).then(|| stored(operator, &wanted));
    let mut step = Step::new(operator, stored.flatten().unwrap_or(wanted), Vec::new());
    if let OperatorKind::Scan(Scan {
        access: access @ (Access::Index(search, _) | Access::IndexOnly(search, _)),
        source,
        ..
    }) = &operator.kind
    {
        step.keys = search.conditions.iter().map(|it| it.shown.clone()).collect();
        if let Access::IndexOnly(..) = access {
            step.stored = index_columns(search, *source);
            step.keys.iter_mut().for_each(drop_key_cast);
        }
    }
    step
}

/// The condition of an index-only scan compares the key as the index has it.
fn drop_key_cast(condition: &mut Expr) {
    if let tuplock_catalog::tree::ExprKind::Apply(_, args) = &mut condition.kind
        && let Some(key) = args.first_mut()
    {
        *key = key.without_relabeling().clone();
    }
}

fn index_columns(search: &IndexSearch, source: Source) -> Vec<Expr> {
    let Some(index) = search.index.as_index() else { return Vec::new() };
    let keys =
        index.keys.iter().map(|it| it.expr.clone().on_source(source)).map(|key| key.as_var().map_or(key, column));
    keys.chain(index.included.iter().map(|it| column(Var { source, column: *it }))).collect()
}

/// Returns all the columns of a scan, if PostgreSQL can pass its rows up as they are.
fn stored(operator: &Operator, wanted: &[Expr]) -> Option<Vec<Expr>> {
    match &operator.kind {
        OperatorKind::Scan(Scan { source, relation, access, root: None, .. }) => match access {
            Access::Bitmap(_) if wanted.is_empty() => None,
            Access::IndexOnly(search, _) => Some(index_columns(search, *source)),
            _ if relation.columns.iter().any(|it| it.dropped || !it.missing.is_null()) => None,
            _ => Some(first_columns(*source, relation.columns.len())),
        },
        OperatorKind::Values { source, rows } => Some(first_columns(*source, rows.first()?.len())),
        OperatorKind::CteScan { source, alias, .. } => Some(first_columns(*source, alias.columns.len())),
        OperatorKind::Functions { calls, ordinality, .. } => {
            Some(function_columns(calls.iter().map(|it| &it.call), *ordinality).map(column).collect())
        }
        _ => None,
    }
}
