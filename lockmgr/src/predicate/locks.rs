//! Who has read what.
//!
//! Targets nest: a tuple is within a page, and a page within a relation. A transaction never holds one lock within
//! another, and when it has too many within one target it takes that target instead, which is called *promotion*.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use tuplock_base::{Oid, Result, Tid, error};

use super::PredicateLimits;
use super::graph::Id;
use crate::TagColumns;

/// A relation, a page or a tuple. In their order, what is within a target directly follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PredicateTarget {
    pub database: Oid,
    pub relation: Oid,
    pub page: Option<u32>,
    pub item: Option<u16>,
}

impl PredicateTarget {
    pub fn relation(database: Oid, relation: Oid) -> PredicateTarget {
        PredicateTarget { database, relation, page: None, item: None }
    }

    pub fn page(self, page: u32) -> PredicateTarget {
        PredicateTarget { page: Some(page), item: None, ..self }
    }

    pub fn tuple(self, tid: Tid) -> PredicateTarget {
        PredicateTarget { page: Some(tid.page), item: Some(tid.item), ..self }
    }

    /// `pg_locks.locktype`.
    pub fn locktype(self) -> &'static str {
        match (self.page, self.item) {
            (None, _) => "relation",
            (_, None) => "page",
            _ => "tuple",
        }
    }

    pub fn columns(self) -> TagColumns {
        let PredicateTarget { database, relation, page, item } = self;
        TagColumns { database: Some(database), relation: Some(relation), page, tuple: item, ..TagColumns::default() }
    }

    fn parent(self) -> Option<PredicateTarget> {
        Some(PredicateTarget { page: self.item.and(Some(self.page?)), item: None, ..self })
    }

    /// Yields this target, and then the targets that contain it.
    pub(super) fn and_coarser(self) -> impl Iterator<Item = PredicateTarget> {
        std::iter::successors(Some(self), |it| it.parent())
    }

    fn contains(self, other: PredicateTarget) -> bool {
        other.and_coarser().any(|it| it == self)
    }
}

/// One transaction's locks.
#[derive(Default)]
struct Held {
    targets: BTreeSet<PredicateTarget>,
    /// How many of the locks are within each page and relation.
    within: FxHashMap<PredicateTarget, u32>,
}

#[derive(Default)]
pub(super) struct PredicateLocks {
    /// Each target's holders are in order of arrival, and the list is never empty.
    holders: BTreeMap<PredicateTarget, SmallVec<[Id; 2]>>,
    held: FxHashMap<Id, Held>,
}

impl PredicateLocks {
    pub fn holders(&self, target: PredicateTarget) -> &[Id] {
        self.holders.get(&target).map_or(&[], |it| it)
    }

    pub fn of(&self, id: Id) -> Vec<PredicateTarget> {
        self.held.get(&id).iter().flat_map(|held| &held.targets).copied().collect()
    }

    pub fn all(&self) -> impl Iterator<Item = (PredicateTarget, Id)> {
        self.holders.iter().flat_map(|(&target, ids)| ids.iter().map(move |&id| (target, id)))
    }

    /// The result includes the locks on `outer` itself.
    pub fn within(&self, outer: PredicateTarget) -> impl Iterator<Item = (PredicateTarget, Id)> {
        let targets = self.holders.range(outer..).take_while(move |(target, _)| outer.contains(**target));
        targets.flat_map(|(&target, ids)| ids.iter().map(move |&id| (target, id)))
    }

    pub fn acquire(&mut self, id: Id, target: PredicateTarget, limits: PredicateLimits) -> Result<()> {
        if self.cover(id, target).is_some() {
            return Ok(());
        }
        if self.holders.len() >= limits.targets && !self.holders.contains_key(&target) {
            return Err(error!(OUT_OF_MEMORY, "out of shared memory")
                .hint("You might need to increase \"max_pred_locks_per_transaction\"."));
        }
        self.add(id, target);
        let is_crowded = |outer: &PredicateTarget| {
            let limit = if outer.page.is_some() { limits.per_page } else { limits.per_relation };
            self.held[&id].within[outer] > limit
        };
        // The new lock is counted before those that it makes needless are gone, as on PostgreSQL.
        match target.and_coarser().skip(1).filter(is_crowded).last() {
            Some(outer) => self.acquire(id, outer, limits)?,
            None => self.release_finer(id, target),
        }
        Ok(())
    }

    pub fn release(&mut self, id: Id, target: PredicateTarget) {
        let Some(held) = self.held.get_mut(&id) else { return };
        if held.targets.remove(&target) {
            for outer in target.and_coarser().skip(1) {
                held.within.entry(outer).and_modify(|count| *count -= 1);
            }
            self.forget_holder(target, id);
        }
    }

    /// Returns the targets that the transaction held.
    pub fn release_all(&mut self, id: Id) -> BTreeSet<PredicateTarget> {
        let targets = self.held.remove(&id).unwrap_or_default().targets;
        targets.iter().for_each(|&target| self.forget_holder(target, id));
        targets
    }

    pub fn copy(&mut self, old: PredicateTarget, new: PredicateTarget) {
        self.holders(old).to_vec().into_iter().for_each(|id| self.grant(id, new));
    }

    pub fn transfer(&mut self, old: PredicateTarget, new: PredicateTarget) {
        for (target, id) in self.within(old).collect::<Vec<_>>() {
            self.release(id, target);
            self.grant(id, new);
        }
    }

    /// Grants a lock that its holder did not ask for, which no limit may refuse.
    pub fn grant(&mut self, id: Id, target: PredicateTarget) {
        if self.cover(id, target).is_none() {
            self.add(id, target);
            self.release_finer(id, target);
        }
    }

    /// Returns the transaction's lock on `target`, or on a target that contains it.
    pub fn cover(&self, id: Id, target: PredicateTarget) -> Option<PredicateTarget> {
        self.held.get(&id).and_then(|held| target.and_coarser().find(|it| held.targets.contains(it)))
    }

    fn add(&mut self, id: Id, target: PredicateTarget) {
        let held = self.held.entry(id).or_default();
        held.targets.insert(target);
        target.and_coarser().skip(1).for_each(|outer| *held.within.entry(outer).or_default() += 1);
        self.holders.entry(target).or_default().push(id);
    }

    fn release_finer(&mut self, id: Id, outer: PredicateTarget) {
        let finer = self.held[&id].targets.range(outer..).skip(1).take_while(|it| outer.contains(**it));
        finer.copied().collect::<Vec<_>>().into_iter().for_each(|target| self.release(id, target));
    }

    fn forget_holder(&mut self, target: PredicateTarget, id: Id) {
        let Some(holders) = self.holders.get_mut(&target) else { return };
        holders.retain(|other| *other != id);
        if holders.is_empty() {
            self.holders.remove(&target);
        }
    }
}
