//! Makes operators of the paths that have been chosen.

mod append;
mod join;
mod scan;

use std::rc::Rc;

use tuplock_analyze::{Stop, barrier};
use tuplock_base::{Result, error};
use tuplock_catalog::tree::{Expr, Order, Source, Var};
use tuplock_types::Type;

use crate::planner::Planner;
use crate::prepare::with_columns;
use crate::relids::Relids;
use crate::search::{Clause, Item, Keys, Level, Path, PathKey, PathKind, Placed};
use crate::{Aggregation, Estimate, GroupingMethod, Operator, OperatorKind, Program, Rollup, SortKeys, cost};

/// A condition that is leakproof and costs fewer operators than this may be tested before those of a view.
const CHEAP_OPERATORS: f64 = 10.0;

/// Compiles the clauses of one scan or join.
struct Compiler<'a> {
    level: &'a Level<'a>,
    /// The placeholders that are computed only after it, and so are spelled out in its clauses.
    pending: Vec<&'a Placed>,
    item: Option<&'a Item>,
}

impl Level<'_> {
    pub fn build(&self, path: &Path) -> Result<Rc<Operator>, Stop> {
        let planner = self.planner;
        let (operator, inputs) = match &path.kind {
            PathKind::Empty => (self.nothing(path)?, Vec::new()),
            PathKind::Scan { access, .. } => (self.build_scan(path, access)?, Vec::new()),
            PathKind::Append { members, is_merged } => (self.build_append(path, members, *is_merged)?, Vec::new()),
            PathKind::Join(join) => (self.build_join(path, join)?, vec![join.outer.relids, join.inner.relids]),
            PathKind::Materialize(input) => {
                return Ok(Operator::over(self.build(input)?, path.estimate, OperatorKind::Materialize));
            }
            &PathKind::Memoize { ref input, ref keys, is_binary, is_single_row, .. } => {
                let (input, keys) = (self.build(input)?, planner.programs(keys.clone())?);
                return Ok(Operator::over(input, path.estimate, |input| OperatorKind::Memoize {
                    input,
                    keys,
                    is_binary,
                    is_single_row,
                }));
            }
            PathKind::Unique { input, keys, .. } if keys.is_empty() => return self.build(input),
            PathKind::Unique { input, keys, is_hashed } => {
                let (input, keys) = (self.build(input)?, planner.programs(keys.clone())?);
                if *is_hashed {
                    return Ok(Operator::hashed_unique(input, planner.all_hashed(&keys)?, path.estimate));
                }
                let (sort, estimate) = (keys.iter().map(|it| (it.clone(), Order::ASCENDING)).collect(), input.estimate);
                let sorted = Operator::sort(input, sort, (cost::sorted(self.settings, estimate, None), 0));
                return Ok(Operator::over(sorted, path.estimate, |input| OperatorKind::Unique { input, keys }));
            }
        };
        let mut placeholders = self.computed_at(path.relids, inputs.into_iter()).map(|it| &it.placeholder);
        placeholders.try_fold(operator, |input, it| planner.project(input, it.source, vec![(0, it.expr.clone())]))
    }

    /// Returns the placeholders that a scan or join may read before they are computed. A clause that was moved into a
    /// parameterized path can read one that also needs the outer rows.
    fn pending_at(&self, relids: Relids, inputs: &[Relids]) -> Vec<&Placed> {
        let is_pending = |it: &&Placed| it.at.overlaps(relids) && !inputs.iter().any(|input| it.at.is_within(*input));
        self.placeholders.iter().filter(is_pending).collect()
    }

    fn nothing(&self, path: &Path) -> Result<Rc<Operator>, Stop> {
        let own = path.relids.iter().flat_map(|it| &self.bases[it].item.sources).copied();
        let sources =
            own.chain(self.computed_at(path.relids, std::iter::empty()).map(|it| it.placeholder.source)).collect();
        let conditions = vec![self.planner.program(Expr::constant(false.into(), Type::BOOL))?];
        let input = Operator::new(OperatorKind::One, Vec::new(), path.estimate).into();
        Ok(self.operator(OperatorKind::Gate { input, conditions }, sources, path).into())
    }

    fn operator(&self, kind: OperatorKind, sources: Vec<Source>, path: &Path) -> Operator {
        let columns = path.target.columns.iter().map(|it| self.columns[*it].var).collect();
        Operator { columns: Some(columns), ..Operator::new(kind, sources, path.estimate) }
    }

    fn sort_keys(&self, path: &Path, keys: &Keys) -> Result<SortKeys, Stop> {
        let key = |key: &PathKey| {
            let expr = self.sort_expression(key.class, path.relids, &path.target.columns);
            let expr = expr.ok_or_else(|| error!(INTERNAL_ERROR, "could not find pathkey item to sort"))?;
            Ok((self.planner.program(expr.clone())?, key.order))
        };
        keys.iter().map(key).collect()
    }
}

impl Compiler<'_> {
    fn expr(&self, expr: &Expr) -> Expr {
        let spelled_out =
            |var: Var| {
                let placed = self.pending.iter().find(|it| it.placeholder.source == var.source)?;
                Some(self.expr(
                    &self.item.map_or(placed.placeholder.expr.clone(), |it| {
                        it.translate(&placed.placeholder.expr).into_owned()
                    }),
                ))
            };
        if self.pending.is_empty() { expr.clone() } else { with_columns(expr, &spelled_out) }
    }

    fn program(&self, expr: &Expr) -> Result<Program, Stop> {
        self.level.planner.program(self.expr(expr))
    }

    fn clause(&self, clause: &Clause) -> Result<Program, Stop> {
        match clause.known.program.get().filter(|_| self.pending.is_empty()) {
            Some(known) => Ok(known.clone()),
            None => self
                .program(&clause.expr)
                .inspect(|it| _ = self.pending.is_empty().then(|| clause.known.program.set(it.clone()))),
        }
    }

    /// Cheap conditions are tested first, which shows when one of them takes a lock. But those of security barriers come
    /// before all that could reveal a row.
    fn in_order<'c>(&self, clauses: impl IntoIterator<Item = &'c Rc<Clause>>) -> Result<Vec<Program>, Stop> {
        let mut clauses: Vec<_> =
            clauses.into_iter().filter(|it| !it.expr.as_const().is_some_and(|it| it.is_true())).collect();
        let deepest = clauses.iter().map(|it| it.barrier_depth).max().unwrap_or(0);
        let cheap = CHEAP_OPERATORS * self.level.settings.cpu_operator_cost;
        let is_harmless = |it: &Clause| {
            !self.level.planner.has_barrier_marks || it.cost.per_row < cheap && barrier::is_leakproof(&it.expr)
        };
        let rank = |it: &Clause| if is_harmless(it) { 0 } else { deepest.max(1) - it.barrier_depth };
        clauses.sort_by(|a, b| rank(a).cmp(&rank(b)).then(a.cost.per_row.total_cmp(&b.cost.per_row)));
        clauses.into_iter().map(|it| self.clause(it)).collect()
    }

    /// Runs an operator only if those of the clauses hold that read no row.
    fn gated<'c>(
        &self,
        operator: Operator,
        clauses: impl IntoIterator<Item = &'c Rc<Clause>>,
    ) -> Result<Rc<Operator>, Stop> {
        let conditions = self.in_order(clauses.into_iter().filter(|it| it.is_gate))?;
        if conditions.is_empty() {
            return Ok(operator.into());
        }
        let (columns, sources, estimate) = (operator.columns.clone(), operator.sources.clone(), operator.estimate);
        Ok(Operator {
            columns,
            ..Operator::new(OperatorKind::Gate { input: operator.into(), conditions }, sources, estimate)
        }
        .into())
    }
}

impl Planner<'_> {
    /// Computes columns of one source.
    pub(crate) fn project(
        &self,
        input: Rc<Operator>,
        source: Source,
        columns: Vec<(usize, Expr)>,
    ) -> Result<Rc<Operator>, Stop> {
        let estimate = input.estimate;
        self.project_at(input, source, columns, estimate).map(Rc::new)
    }

    pub(crate) fn project_at(
        &self,
        input: Rc<Operator>,
        source: Source,
        columns: Vec<(usize, Expr)>,
        estimate: Estimate,
    ) -> Result<Operator, Stop> {
        let sources = input.sources.iter().copied().filter(|it| *it != source).chain([source]).collect();
        let columns =
            columns.into_iter().map(|(column, expr)| Ok((self.slot(Var { source, column }), self.program(expr)?)));
        Ok(Operator::new(
            OperatorKind::Project { input, columns: columns.collect::<Result<_, Stop>>()? },
            sources,
            estimate,
        ))
    }
}

impl Operator {
    pub(crate) fn new(kind: OperatorKind, sources: Vec<Source>, estimate: Estimate) -> Operator {
        Operator { kind, filter: Vec::new(), sources, columns: None, estimate }
    }

    /// Returns an operator that passes on rows of `input` as they are.
    pub(crate) fn over(
        input: Rc<Operator>,
        estimate: Estimate,
        kind: impl FnOnce(Rc<Operator>) -> OperatorKind,
    ) -> Rc<Operator> {
        let sources = input.sources.clone();
        Operator::new(kind(input), sources, estimate).into()
    }

    pub(crate) fn sort(input: Rc<Operator>, keys: SortKeys, (estimate, presorted): (Estimate, usize)) -> Rc<Operator> {
        Operator::over(input, estimate, |input| OperatorKind::Sort { input, keys, presorted })
    }

    pub(crate) fn hashed_unique(input: Rc<Operator>, keys: Vec<Program>, estimate: Estimate) -> Rc<Operator> {
        let method = GroupingMethod::Hashed { groups: estimate.rows };
        let rollups = vec![Rollup { keys: (0..keys.len()).collect(), sets: vec![(0, keys.len())], method }];
        let aggregation = |input| Aggregation {
            input,
            keys,
            key_values: Vec::new(),
            source: None,
            aggregates: Vec::new(),
            sets: None,
            rollups,
        };
        Operator::over(input, estimate, |input| OperatorKind::Aggregate(aggregation(input)))
    }
}
