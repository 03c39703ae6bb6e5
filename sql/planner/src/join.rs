//! Plans a `FROM` clause: where each condition is tested, the order of the joins, and how each is made.

use std::rc::Rc;

use tuplock_analyze::{Stop, fail};
use tuplock_base::{Oid, Result};
use tuplock_catalog::tree::{Comparison, Expr, From, Join, JoinKind, Node, Order, Source};

use crate::cost::{self, at_least_one};
use crate::scan::{Demand, Scanned};
use crate::{Estimate, JoinKey, JoinMethod, JoinType, Operator, OperatorKind, Planner, Program, exclusion, push_down};

/// Past this many tables, only the most promising one is tried as the first.
const FIRST_TABLES_TRIED: usize = 8;
/// Up to this many rows, a sort costs less than a hash table.
const SORTED_FOR_DUPLICATES: f64 = 2.0;

/// A condition, and the sources that it reads.
#[derive(Clone)]
struct Condition {
    program: Program,
    reads: Vec<Source>,
}

/// One side of a join.
#[derive(Clone)]
struct Side {
    plan: Rc<Operator>,
    /// A side that is one table keeps it with its own conditions, so that it can be searched for each outer row.
    table: Option<(Rc<Scanned>, Vec<Program>)>,
    /// The sources outside it that it reads, as `LATERAL` allows.
    needs: Vec<Source>,
}

impl Planner<'_> {
    /// Plans `FROM` with its conditions, and says whether the rows come in the demanded order.
    pub(super) fn from(
        &mut self,
        from: From,
        filter: Option<Expr>,
        demand: Demand<'_>,
    ) -> Result<(Rc<Operator>, bool), Stop> {
        let gains_by_constants = |node: &Node<'_>| match node {
            Node::From(From::Table(table)) => table.oid < Oid::FIRST_USER,
            node => matches!(node, Node::From(From::Query { .. })),
        };
        if !self.expansion.parents.is_empty()
            || matches!(from, From::Join(_)) && Node::From(&from).any(gains_by_constants)
        {
            self.implied.extend(crate::equivalence::implied(&from, filter.as_ref()));
        }
        let sources = from.sources();
        let mut conditions = self.terms(filter)?;
        let is_gate = |it: &mut Condition| !it.touches(&sources) && !it.program.expr.is_volatile();
        let gate: Vec<Program> = conditions.extract_if(.., is_gate).map(|it| it.program).collect();
        // No partition is locked for a query that can have no rows.
        let implied = self.implied.len();
        self.implied.extend(gate.iter().filter(|it| it.expr.as_const().is_some()).map(|it| it.expr.clone()));
        let (plan, ordered) = match from {
            From::Table(table) => {
                let conditions = programs(conditions);
                let table = self.consider(&table, &conditions)?;
                self.scan(&table, &conditions, demand)?
            }
            from => (self.side(from, conditions)?.plan, false),
        };
        self.implied.truncate(implied);
        if gate.is_empty() {
            return Ok((plan, ordered));
        }
        Ok((Operator::over(plan, |input| OperatorKind::Gate { input, conditions: gate }), ordered))
    }

    fn terms(&mut self, conjunction: Option<Expr>) -> Result<Vec<Condition>, Stop> {
        let describe = |term: Expr| {
            let reads = Node::Expr(&term).outer_sources();
            Ok(Condition { program: self.program(term)?, reads })
        };
        conjunction.into_iter().flat_map(Expr::into_conjuncts).map(describe).collect()
    }

    /// Plans any part of `FROM`, with conditions on its rows.
    fn side(&mut self, from: From, conditions: Vec<Condition>) -> Result<Side, Stop> {
        let needs = Node::From(&from).outer_sources();
        let plan = match from {
            From::Table(table) => {
                let conditions = programs(conditions);
                let table = Rc::new(self.consider(&table, &conditions)?);
                let plan = self.scan(&table, &conditions, Demand::ALL_ROWS)?.0;
                return Ok(Side { plan, table: Some((table, conditions)), needs });
            }
            From::Join(join) if join.kind == JoinKind::Inner => self.inner_joins(From::Join(join), conditions)?,
            From::Join(join) => self.ordered_join(*join, conditions)?,
            mut from => {
                let (mut conditions, sources) = (programs(conditions), from.sources());
                self.union_members.extend(exclusion::union_members(&from));
                for implied in self.implied.iter().filter(|it| conditions.iter().all(|own| own.expr != **it)) {
                    if Node::Expr(implied).outer_sources() == sources {
                        push_down::condition(&mut from, implied);
                    }
                }
                conditions.retain(|it| !push_down::condition(&mut from, &it.expr));
                let is_call = matches!(&from, From::Query { query, .. } if query.is_call);
                let runs_once = is_call && needs.is_empty() && Node::From(&from).any(Node::is_volatile);
                let plan = self.source(from)?;
                Operator::with_filter(
                    if runs_once { Operator::over(plan, OperatorKind::Materialize) } else { plan },
                    conditions,
                )
            }
        };
        Ok(Side { plan, table: None, needs })
    }

    /// Inner joins may run in any order. From each table in turn, it adds the cheapest next one until all are in.
    fn inner_joins(&mut self, from: From, mut conditions: Vec<Condition>) -> Result<Rc<Operator>, Stop> {
        let all = from.sources();
        let (mut items, mut pending) = (Vec::new(), vec![from]);
        let mut written = Vec::new();
        while let Some(from) = pending.pop() {
            match from {
                From::Join(join) if join.kind == JoinKind::Inner => {
                    written.splice(0..0, self.terms(join.on)?);
                    pending.extend([join.right, join.left]);
                }
                item => items.push(item),
            }
        }
        conditions.splice(0..0, written);
        let mut sides = Vec::new();
        for item in items {
            let sources = item.sources();
            let own = conditions.extract_if(.., |it| it.touches(&sources) && it.is_within(&sources, &all)).collect();
            sides.push(self.side(item, own)?);
        }
        let mut firsts: Vec<usize> = (0..sides.len()).filter(|first| sides[*first].can_follow(&[], &all)).collect();
        if sides.len() > FIRST_TABLES_TRIED {
            firsts.sort_by(|a, b| sides[*a].plan.estimate.rows.total_cmp(&sides[*b].plan.estimate.rows));
            firsts.truncate(1);
        }
        let plans = firsts.into_iter().map(|first| self.join_all(sides.clone(), first, conditions.clone(), &all));
        Ok(cheapest(plans.collect::<Result<_, _>>()?)?)
    }

    fn join_all(
        &mut self,
        mut rest: Vec<Side>,
        first: usize,
        mut conditions: Vec<Condition>,
        all: &[Source],
    ) -> Result<Rc<Operator>, Stop> {
        let mut joined = rest.remove(first);
        while !rest.is_empty() {
            self.context.check_interrupts()?;
            let mut best: Option<(usize, (bool, f64), Rc<Operator>)> = None;
            for (position, side) in rest.iter().enumerate().filter(|(_, it)| it.can_follow(&joined.plan.sources, all)) {
                let sources = [&joined.plan.sources[..], &side.plan.sources].concat();
                let applies =
                    |it: &&Condition| it.is_within(&sources, all) && (rest.len() == 1 || it.touches(&sources));
                let on: Vec<Condition> = conditions.iter().filter(applies).cloned().collect();
                let plan = self.join(JoinKind::Inner, &joined, side, &on)?;
                // A cross product comes last, however cheap it looks.
                let rank = (on.is_empty() && side.can_follow(&[], all), plan.estimate.cost);
                if best.as_ref().is_none_or(|(_, best, _)| rank < *best) {
                    best = Some((position, rank, plan));
                }
            }
            let Some((position, _, plan)) = best else { fail!(INTERNAL_ERROR, "failed to build any join") };
            rest.remove(position);
            conditions.retain(|it| !it.is_within(&plan.sources, all) || !it.touches(&plan.sources));
            joined = Side { plan, table: None, needs: Vec::new() };
        }
        Ok(joined.plan)
    }

    /// Plans a join whose sides are not interchangeable. `conditions` are on its result.
    fn ordered_join(&mut self, join: Join, mut conditions: Vec<Condition>) -> Result<Rc<Operator>, Stop> {
        let (kind, left, right) = match join.kind {
            JoinKind::Right => (JoinKind::Left, join.right, join.left),
            kind => (kind, join.left, join.right),
        };
        let (left_sources, right_sources) = (left.sources(), right.sources());
        let mut on = self.terms(join.on)?;
        let moves = |it: &Condition, past: &[Source]| kind != JoinKind::Full && !it.touches(past);
        let left_conditions = conditions.extract_if(.., |it| moves(it, &right_sources) && it.touches(&left_sources));
        let left = self.side(left, left_conditions.collect())?;
        // A volatile condition that reads neither side is tested for each pair.
        let may_move = |it: &Condition| it.touches(&right_sources) || !it.program.expr.is_volatile();
        let right = self.side(right, on.extract_if(.., |it| moves(it, &left_sources) && may_move(it)).collect())?;
        Ok(Operator::with_filter(self.join(kind, &left, &right, &on)?, programs(conditions)))
    }

    fn join(&mut self, kind: JoinKind, left: &Side, right: &Side, on: &[Condition]) -> Result<Rc<Operator>, Stop> {
        let matches: f64 = on
            .iter()
            .map(|it| cost::selectivity(&it.program.expr, &|operand| distinct(operand, left, right)))
            .product();
        let (left_rows, right_rows) = (left.plan.estimate.rows, right.plan.estimate.rows);
        let rows = at_least_one(match kind {
            JoinKind::Inner => left_rows * right_rows * matches,
            JoinKind::Semi => left_rows * (right_rows * matches).min(0.5),
            JoinKind::Anti => left_rows * 0.5,
            _ => left_rows * (right_rows * matches).max(1.0),
        });
        if !right.can_follow(&[], &left.plan.sources) {
            return self.nested_loop(kind, &left.plan, right, on, rows);
        }
        let mut plans = vec![self.hash_join(kind, &left.plan, &right.plan, on, rows)?];
        if kind != JoinKind::Full && right.table.is_some() {
            plans.push(self.nested_loop(kind, &left.plan, right, on, rows)?);
        }
        match kind {
            JoinKind::Inner if left.table.is_none() => {
                plans.push(self.hash_join(kind, &right.plan, &left.plan, on, rows)?)
            }
            JoinKind::Left => plans.push(self.hash_join(JoinKind::Right, &right.plan, &left.plan, on, rows)?),
            JoinKind::Semi if left.table.is_some() => {
                // Once the right side has no duplicates, each of its rows can look up the left.
                let (keys, others) = self.hash_keys(&left.plan, &right.plan, on)?;
                if others.is_empty() && !keys.is_empty() {
                    let unique =
                        without_duplicates(right.plan.clone(), keys.into_iter().map(|key| key.inner).collect());
                    plans.push(self.nested_loop(JoinKind::Inner, &unique, left, on, rows)?);
                }
            }
            _ => {}
        }
        Ok(cheapest(plans)?)
    }

    fn nested_loop(
        &mut self,
        kind: JoinKind,
        outer: &Rc<Operator>,
        inner: &Side,
        on: &[Condition],
        rows: f64,
    ) -> Result<Rc<Operator>, Stop> {
        let mut on = programs(on.to_vec());
        let inner = match &inner.table {
            Some((table, own)) => {
                let conditions = [own.clone(), std::mem::take(&mut on)].concat();
                self.scan(table, &conditions, Demand { loops: outer.estimate.rows, ..Demand::ALL_ROWS })?.0
            }
            None => inner.plan.clone(),
        };
        let penalty = if self.context.settings().enable_nestloop { 0.0 } else { cost::DISABLED };
        let each = inner.estimate.cost + inner.estimate.rows * cost::per_row(&on);
        let startup = penalty + outer.estimate.startup + inner.estimate.startup;
        let estimate =
            Estimate { rows, startup, cost: penalty + outer.estimate.plus(each).cost, ..Estimate::default() };
        let sources = [&outer.sources[..], &inner.sources].concat();
        let (kind, method, outer) = (join_type(kind), JoinMethod::NestedLoop, outer.clone());
        let join = crate::Join { kind, method, outer, inner, keys: Vec::new(), on, is_inner_unique: false };
        Ok(Operator::new(OperatorKind::Join(join), sources, estimate))
    }

    fn hash_join(
        &mut self,
        kind: JoinKind,
        outer: &Rc<Operator>,
        inner: &Rc<Operator>,
        on: &[Condition],
        rows: f64,
    ) -> Result<Rc<Operator>, Stop> {
        let (keys, on) = self.hash_keys(outer, inner, on)?;
        let settings = self.context.settings();
        let (enabled, each) = match keys.len() {
            0 => (settings.enable_nestloop, inner.estimate.rows * cost::per_row(&on)),
            keys => (settings.enable_hashjoin, cost::OPERATOR * keys as f64),
        };
        let startup =
            inner.estimate.plus(cost::TUPLE + cost::OPERATOR).cost + if enabled { 0.0 } else { cost::DISABLED };
        let estimate = Estimate {
            rows,
            startup,
            cost: startup + outer.estimate.plus(each).cost + rows * cost::TUPLE,
            ..Estimate::default()
        };
        let sources = [&outer.sources[..], &inner.sources].concat();
        let join = crate::Join {
            kind: join_type(kind),
            method: JoinMethod::Hash,
            outer: outer.clone(),
            inner: inner.clone(),
            keys,
            on,
            is_inner_unique: false,
        };
        Ok(Operator::new(OperatorKind::Join(join), sources, estimate))
    }

    /// Splits conditions into equalities between the two sides, and the others.
    fn hash_keys(
        &mut self,
        outer: &Operator,
        inner: &Operator,
        on: &[Condition],
    ) -> Result<(Vec<JoinKey>, Vec<Program>), Stop> {
        let only_reads = |expr: &Expr, one: &Operator, other: &Operator| {
            let reads = Node::Expr(expr).outer_sources();
            reads.iter().any(|it| one.sources.contains(it)) && !reads.iter().any(|it| other.sources.contains(it))
        };
        let (mut keys, mut others) = (Vec::new(), Vec::new());
        for Condition { program, .. } in on {
            let pair = match program.expr.as_comparison() {
                Some((Comparison::Eq, a, b)) if !program.expr.is_volatile() => [(a, b), (b, a)]
                    .into_iter()
                    .find(|(a, b)| only_reads(a, outer, inner) && only_reads(b, inner, outer)),
                _ => None,
            };
            match pair {
                Some((a, b)) => {
                    keys.push(JoinKey {
                        outer: self.program(a.clone())?,
                        inner: self.program(b.clone())?,
                        condition: program.clone(),
                    });
                }
                None => others.push(program.clone()),
            }
        }
        Ok((keys, others))
    }
}

fn join_type(kind: JoinKind) -> JoinType {
    match kind {
        JoinKind::Inner => JoinType::Inner,
        JoinKind::Left => JoinType::Left,
        JoinKind::Right => JoinType::Right,
        JoinKind::Full => JoinType::Full,
        JoinKind::Semi => JoinType::Semi,
        JoinKind::Anti => JoinType::Anti,
    }
}

/// For very few rows PostgreSQL sorts to find duplicates, so what the rows look up is locked in the order of the keys.
fn without_duplicates(mut plan: Rc<Operator>, keys: Vec<Program>) -> Rc<Operator> {
    if plan.estimate.rows <= SORTED_FOR_DUPLICATES && keys.iter().all(|key| key.expr.ty.has_ordering()) {
        let keys = keys.iter().map(|key| (key.clone(), Order::ASCENDING)).collect();
        plan = Operator::over(plan, |input| OperatorKind::Sort { input, keys, presorted: 0 });
    }
    Operator::over(plan, |input| OperatorKind::Unique { input, keys })
}

/// Returns how many different values an operand of a join condition has.
fn distinct(operand: &Expr, left: &Side, right: &Side) -> f64 {
    let reads = Node::Expr(operand).outer_sources();
    let side = [left, right].into_iter().find(|side| reads.iter().any(|source| side.plan.sources.contains(source)));
    side.map_or(1.0, |side| match &side.table {
        Some((table, _)) => table.distinct_values(operand),
        None => side.plan.estimate.rows.min(cost::DISTINCT_VALUES),
    })
}

/// Of plans that cost the same, the earliest wins.
fn cheapest(plans: Vec<Rc<Operator>>) -> Result<Rc<Operator>> {
    let best = plans.into_iter().min_by(|a, b| a.estimate.cost.total_cmp(&b.estimate.cost));
    best.ok_or_else(|| tuplock_base::error!(INTERNAL_ERROR, "failed to build any join"))
}

fn programs(conditions: Vec<Condition>) -> Vec<Program> {
    conditions.into_iter().map(|condition| condition.program).collect()
}

impl Condition {
    fn touches(&self, sources: &[Source]) -> bool {
        self.reads.iter().any(|source| sources.contains(source))
    }

    /// Returns whether it can be tested once `available` are read. What is outside `all` is always there.
    fn is_within(&self, available: &[Source], all: &[Source]) -> bool {
        self.reads.iter().all(|source| available.contains(source) || !all.contains(source))
    }
}

impl Side {
    fn can_follow(&self, available: &[Source], all: &[Source]) -> bool {
        self.needs.iter().all(|source| available.contains(source) || !all.contains(source))
    }
}
