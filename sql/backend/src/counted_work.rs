//! Counts a scan or a call of a function for the statistics views.

use tuplock_base::Oid;
use tuplock_catalog::{Function, Metric, Tally};
use tuplock_lockmgr::Instant;

use crate::backend::Backend;

/// Times some work of a function. Work that fails is not counted.
pub struct FunctionTimer {
    function: Oid,
    started: Instant,
    /// These two are the session's time in all functions and in this one, at the start.
    in_all: i64,
    in_this: i64,
}

impl FunctionTimer {
    /// Returns `None` unless `track_functions` covers the function.
    pub fn start(backend: &Backend, function: &Function) -> Option<FunctionTimer> {
        let pending = &backend.session.pending;
        pending.tracks(function).then(|| FunctionTimer {
            function: function.oid,
            started: backend.engine.clock.now(),
            in_all: pending.function_time.get(),
            in_this: pending.tallies().get(function.oid, Metric::TotalTime).amount,
        })
    }

    pub fn stop(self, backend: &Backend) {
        let pending = &backend.session.pending;
        let elapsed = backend.engine.clock.now().unix_micros() - self.started.unix_micros();
        let in_callees = pending.function_time.replace(self.in_all + elapsed) - self.in_all;
        // Recursive calls have already added their part of the total.
        let in_recursion = (pending.tallies().get(self.function, Metric::TotalTime).amount - self.in_this).max(0);
        for (event, amount) in [(Metric::TotalTime, elapsed - in_recursion), (Metric::SelfTime, elapsed - in_callees)] {
            pending.add(self.function, event, Tally { amount, ..Tally::default() });
        }
    }
}

/// Counts a scan when that ends, however it does.
pub struct Counted<'a> {
    backend: &'a Backend,
    relation: Oid,
    pub rows: i64,
    pub pages: i64,
}

impl Counted<'_> {
    pub fn scan(backend: &Backend, relation: Oid) -> Counted<'_> {
        Counted { backend, relation, rows: 0, pages: 0 }
    }
}

impl Drop for Counted<'_> {
    fn drop(&mut self) {
        self.backend.session.count(self.relation, Metric::Scan, self.rows);
        if self.pages > 0 {
            self.backend.session.count(self.relation, Metric::Pages, self.pages);
        }
    }
}
