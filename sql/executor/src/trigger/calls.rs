//! Counts the calls of triggers, for `EXPLAIN ANALYZE`.

use std::cell::RefCell;

use tuplock_backend::Backend;
use tuplock_base::Oid;
use tuplock_lockmgr::Instant;

#[derive(PartialEq)]
pub struct CalledTrigger {
    pub name: String,
    pub constraint: Option<String>,
    pub table: Oid,
}

pub struct TriggerTotals {
    pub trigger: CalledTrigger,
    pub calls: u64,
    pub microseconds: i64,
}

/// It holds nothing unless the current statement is being measured.
#[derive(Default)]
pub struct TriggerCalls(RefCell<Option<Vec<TriggerTotals>>>);

impl TriggerCalls {
    /// Starts or stops the counting, and returns the totals so far.
    pub fn replace(&self, totals: Option<Vec<TriggerTotals>>) -> Option<Vec<TriggerTotals>> {
        self.0.replace(totals)
    }

    #[inline]
    pub(crate) fn start(&self, backend: &Backend) -> Option<Instant> {
        self.0.borrow().as_ref().map(|_| backend.engine.clock.now())
    }

    pub(crate) fn finish(&self, backend: &Backend, started: Instant, trigger: CalledTrigger) {
        let microseconds = backend.engine.clock.now().unix_micros() - started.unix_micros();
        let Some(all) = &mut *self.0.borrow_mut() else { return };
        match all.iter_mut().find(|it| it.trigger == trigger) {
            Some(it) => (it.calls, it.microseconds) = (it.calls + 1, it.microseconds + microseconds),
            None => all.push(TriggerTotals { trigger, calls: 1, microseconds }),
        }
    }
}
