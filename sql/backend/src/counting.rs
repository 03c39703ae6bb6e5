//! What a session counts for the statistics views.
//!
//! The counts of a transaction are *pending* until it ends. Only the `pg_stat_xact_` views show them meanwhile.

use std::cell::{Cell, Ref, RefCell};

use tuplock_base::Oid;
use tuplock_catalog::{Function, FunctionBody, Metric, Tallies, Tally};
use tuplock_settings::TrackedFunctions;

#[derive(Default)]
pub struct PendingCounts {
    counts: RefCell<TransactionCounts>,
    /// `track_counts` is off.
    pub(crate) ignores_relations: Cell<bool>,
    pub(crate) tracked_functions: Cell<TrackedFunctions>,
    /// The microseconds that the session has spent in tracked functions.
    pub(crate) function_time: Cell<i64>,
}

#[derive(Default)]
pub(crate) struct TransactionCounts {
    tallies: Tallies,
    truncations: Vec<Truncation>,
}

/// Changes to the rows that a truncation discards do not count. If it is rolled back, those after it do not.
struct Truncation {
    /// The depth of its subtransaction.
    depth: usize,
    table: Oid,
    changes_before: [Tally; 3],
}

impl PendingCounts {
    pub fn tallies(&self) -> Ref<'_, Tallies> {
        Ref::map(self.counts.borrow(), |it| &it.tallies)
    }

    pub(crate) fn add(&self, oid: Oid, event: Metric, tally: Tally) {
        self.counts.borrow_mut().tallies.add(oid, event, tally);
    }

    pub(crate) fn move_to(&self, shown: &mut Tallies) {
        let TransactionCounts { tallies, truncations } = &mut *self.counts.borrow_mut();
        tallies.move_to(shown, |_| true);
        truncations.clear();
    }

    pub fn truncate(&self, table: Oid, depth: usize) {
        let TransactionCounts { tallies, truncations } = &mut *self.counts.borrow_mut();
        let changes_before = Metric::ROW_CHANGES.map(|event| tallies.replace(table, event, Tally::default()));
        truncations.push(Truncation { depth, table, changes_before });
    }

    /// Hands the truncations of subtransactions to the one that is `depth` deep.
    pub(crate) fn release_to(&self, depth: usize) {
        let truncations = &mut self.counts.borrow_mut().truncations;
        truncations.iter_mut().rev().take_while(|it| it.depth > depth).for_each(|it| it.depth = depth);
    }

    /// Undoes the truncations that are at least `depth` deep.
    pub(crate) fn abort(&self, depth: usize) {
        let TransactionCounts { tallies, truncations } = &mut *self.counts.borrow_mut();
        while let Some(Truncation { table, changes_before, .. }) = truncations.pop_if(|it| it.depth >= depth) {
            for (event, tally) in Metric::ROW_CHANGES.into_iter().zip(changes_before) {
                tallies.replace(table, event, tally);
            }
        }
    }

    /// Takes the counts that depend on how a prepared transaction ends.
    pub(crate) fn hand_over(&self) -> TransactionCounts {
        let (mut own, mut tallies) = (self.counts.borrow_mut(), Tallies::default());
        own.tallies.move_to(&mut tallies, |event| Metric::ROW_CHANGES.contains(&event));
        TransactionCounts { tallies, truncations: std::mem::take(&mut own.truncations) }
    }

    pub(crate) fn resume(&self, prepared: TransactionCounts) {
        let mut own = self.counts.borrow_mut();
        own.tallies.absorb(&prepared.tallies);
        own.truncations.extend(prepared.truncations);
    }

    pub(crate) fn tracks(&self, function: &Function) -> bool {
        match self.tracked_functions.get() {
            TrackedFunctions::None => false,
            _ if function.oid == Oid::INVALID => false,
            TrackedFunctions::Procedural => matches!(function.body, FunctionBody::Plpgsql(_)),
            TrackedFunctions::All => true,
        }
    }

    /// Counts a call that has returned, if `track_functions` asks for that.
    pub fn count_call(&self, function: &Function) {
        if self.tracks(function) {
            self.add(function.oid, Metric::Call, Tally { count: 1, ..Tally::default() });
        }
    }
}
