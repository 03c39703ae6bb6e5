//! The paths that read several tables or subqueries as one: one after another, or merged to keep an order.

use std::rc::Rc;

use tuplock_base::Result;
use tuplock_catalog::partition::{Bound, Strategy};
use tuplock_catalog::tree::Order;

use super::item::Item;
use super::order::{Keys, PathKey, common_prefix};
use super::path::{AccessPath, Path, PathKind};
use super::ranking::{Criterion, Ranked, fraction_of};
use super::scan_paths::Scanner;
use crate::Estimate;
use crate::cost;
use crate::relids::Relids;

impl Scanner<'_> {
    pub(super) fn add_appends(&self, members: &[Item]) -> Result<()> {
        let members = members.iter().map(|it| Scanner::new(self.level, it).run()).collect::<Result<Vec<_>>>()?;
        let each =
            |pick: &dyn Fn(&Scanner<'_>) -> Option<Rc<Path>>| members.iter().map(pick).collect::<Option<Vec<_>>>();
        let (mut orders, mut needs): (Vec<Keys>, Vec<Relids>) = Default::default();
        for path in members.iter().flat_map(|it| it.rel.paths.borrow().all.clone()) {
            orders.extend((!path.order.is_empty() && !orders.contains(&path.order)).then(|| path.order.clone()));
            needs.extend((!path.outer().is_empty() && !needs.contains(&path.outer())).then(|| path.outer()));
        }
        let (fraction, is_free) = (self.level.fraction, self.rel.lateral.is_empty());
        if is_free {
            self.add_append(each(&|it| Some(it.rel.cheapest().total.clone())), Keys::new(), false, Relids::NONE);
        }
        if is_free && fraction > 0.0 {
            self.add_append(
                each(&|it| it.rel.paths.borrow().cheapest_for(fraction).cloned()),
                Keys::new(),
                false,
                Relids::NONE,
            );
        }
        for order in orders.iter().filter(|_| is_free) {
            let is_reversed = [false, true].into_iter().find(|it| self.partitions_follow(order, *it));
            let share = fraction_of(fraction, self.item.rows);
            for criterion in [Criterion::Startup, Criterion::Total]
                .into_iter()
                .chain((fraction > 0.0).then_some(Criterion::Share(share)))
            {
                let mut paths = each(&|it| {
                    let ordered = it.rel.paths.borrow().best_in_order(order, Relids::NONE, criterion).cloned();
                    ordered.or_else(|| Some(it.rel.cheapest().total.clone()))
                });
                paths.iter_mut().filter(|_| is_reversed == Some(true)).for_each(|it| it.reverse());
                self.add_append(paths, order.clone(), is_reversed.is_none(), Relids::NONE);
            }
        }
        for outer in needs {
            self.add_append(each(&|it| it.cheapest_given(outer)), Keys::new(), false, outer);
        }
        Ok(())
    }

    /// Returns the best path that tests all the join clauses that the rows of `outer` allow.
    fn cheapest_given(&self, outer: Relids) -> Option<Rc<Path>> {
        let paths = self.rel.paths.borrow();
        let best = paths.best_in_order(&[], outer, Criterion::Total)?;
        if best.outer() == outer {
            return Some(best.clone());
        }
        let given = paths.all.iter().filter(|it| it.outer().is_within(outer)).filter_map(|path| match &path.kind {
            _ if path.outer() == outer => Some(path.clone()),
            PathKind::Scan { access, .. } => Some(Rc::new(self.path(AccessPath::clone(access), outer))),
            _ => None,
        });
        given.min_by(|a, b| Criterion::Total.compare(&a.estimate, &b.estimate))
    }

    /// Returns whether reading the partitions one after another keeps an order that each of them has. Then one that is
    /// never reached is not even started.
    fn partitions_follow(&self, order: &[PathKey], is_reversed: bool) -> bool {
        let levels = &self.item.partition_levels;
        let Some(top) = levels.first().filter(|top| levels.iter().all(|it| it.keys == top.keys)) else { return false };
        let is_ordered = |bound: &Bound| match bound {
            Bound::Range { .. } => true,
            Bound::List(values) => values.len() == 1,
            _ => false,
        };
        let is_read = |oid| {
            self.item.members.iter().flatten().filter_map(Item::table).any(|it| it.relation.oid == oid)
                || levels.iter().any(|it| it.table == oid)
        };
        let mut partitions = levels.iter().flat_map(|it| it.bounds.partitions()).filter(|it| is_read(it.oid));
        if top.strategy == Strategy::Hash || !partitions.all(|it| it.bound().is_some_and(is_ordered)) {
            return false;
        }
        let (mut keys, direction) = (Keys::new(), Order { descending: is_reversed, nulls_first: is_reversed });
        let classes: Vec<usize> = top.keys.iter().map_while(|it| self.class_of(it)).collect();
        classes.iter().for_each(|&class| _ = self.level.add_key(&mut keys, PathKey { class, order: direction }));
        let shared = common_prefix(order, &keys);
        shared == order.len() || shared == keys.len() && classes.len() == top.keys.len()
    }

    fn add_append(&self, members: Option<Vec<Rc<Path>>>, mut order: Keys, is_merged: bool, outer: Relids) {
        let Some(members) = members else { return };
        let settings = self.level.settings;
        let limit = self.level.limit.filter(|_| self.level.all.len() == 1);
        let in_order = |path: &Rc<Path>| {
            if path.order.starts_with(&order) { path.estimate } else { cost::sorted(settings, path.estimate, limit) }
        };
        let estimates: Vec<Estimate> = members.iter().map(in_order).collect();
        let estimate = cost::appended(settings, &estimates, !order.is_empty(), is_merged);
        if let ([only], true) = (&members[..], order.is_empty()) {
            order = only.order.clone();
        }
        self.rel.add(self.rel.path(PathKind::Append { members, is_merged }, estimate, order, self.parameters(outer)));
    }
}
