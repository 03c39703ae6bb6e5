//! A cache for the inner side of a nested loop.

use super::clause::Clause;
use super::join_paths::{Joiner, MadeUnique};
use super::path::{Path, PathKind, Rel};
use super::ranking::Ranked;
use crate::comparison::can_hash_type;
use crate::selectivity::{self, clamp_rows};
use crate::{JoinType, cost};
use std::rc::Rc;
use tuplock_catalog::tree::{Expr, ExprKind, Form};

impl Joiner<'_> {
    /// Returns an inner path that remembers its rows for each value of what it reads of the outer row.
    pub(super) fn memoized(&self, outer: &Rc<Path>, inner: &Rc<Path>) -> Option<Rc<Path>> {
        let (level, moved) = (self.level, inner.moved_clauses());
        let base = &level.bases[self.inner.relids.only()?];
        // A join that stops at its first match would leave an entry incomplete, unless that match is the only row.
        let is_complete = match self.is_inner_unique {
            true => !inner.outer().is_empty() && moved.len() >= self.clauses.len(),
            false => !matches!(self.kind, JoinType::Semi | JoinType::Anti),
        };
        let is_worth_trying = level.settings.enable_memoize
            && self.outer.rows.get() >= 2.0
            && (!moved.is_empty() || !base.lateral_columns.is_empty())
            && self.made_unique != MadeUnique::Inner
            && !matches!(inner.kind, PathKind::Materialize(_));
        let is_volatile = |it: &Rc<Clause>| it.expr.is_volatile();
        if !is_worth_trying || !is_complete || base.item.restrictions.iter().chain(moved).any(is_volatile) {
            return None;
        }
        let (mut keys, mut is_binary) = (Vec::<&Expr>::new(), !base.lateral_columns.is_empty());
        for clause in moved {
            let (ExprKind::Apply(Form::Call(_), operands), true) = (&clause.expr.kind, clause.expr.args().len() == 2)
            else {
                return None;
            };
            let is_on = |side: usize, rel: &Rel| {
                let reads = clause.sides.map_or_else(|| level.relids(&operands[side]), |it| it[side]);
                reads.is_within(rel.relids)
            };
            keys.push(&operands[(0..2).find(|it| is_on(*it, self.outer) && is_on(1 - it, self.inner))?]);
            is_binary |= !clause.is_hashable();
        }
        let mut distinct: Vec<Expr> = Vec::new();
        for key in keys.into_iter().chain(&base.lateral_columns) {
            can_hash_type(key.ty).then_some(())?;
            distinct.extend((!distinct.contains(key)).then(|| key.clone()));
        }
        let rescan = self.memoized_rescan(inner, &distinct, outer.estimate.rows);
        let kind = PathKind::Memoize {
            input: inner.clone(),
            keys: distinct,
            is_binary,
            is_single_row: self.is_inner_unique,
            rescan,
        };
        let first = cost::Cost { startup: level.settings.cpu_tuple_cost, per_row: 0.0 };
        Some(Rc::new(inner.under(kind, inner.estimate.plus(first, 0.0))))
    }

    /// Returns the startup and total costs of one of `calls` rescans of a cache.
    fn memoized_rescan(&self, input: &Path, keys: &[Expr], calls: f64) -> (f64, f64) {
        let (settings, input, calls) = (self.level.settings, input.estimate, clamp_rows(calls));
        let bytes = input.bytes() + 48.0 + 16.0 * input.rows + keys.iter().map(|it| self.level.width(it)).sum::<f64>();
        let room = (cost::hash_memory(settings) / bytes).floor();
        let distinct = selectivity::groups(&self.level.estimator(), &keys.iter().collect::<Vec<_>>(), calls);
        let distinct = if distinct.is_guess { calls } else { distinct.value };
        let (kept, misses) =
            (room.min(distinct) / distinct, 1.0 - (calls - distinct) / calls * room / distinct.max(room));
        let evicting = (1.0 - kept) * (settings.cpu_tuple_cost + settings.cpu_operator_cost / 10.0 * input.rows);
        let storing = settings.cpu_tuple_cost + settings.cpu_operator_cost * (1.0 + input.rows);
        (input.startup * misses + settings.cpu_tuple_cost, input.cost * misses + evicting + storing)
    }
}
