//! Counts what a session does, for the views of [`crate::statistics`].

use tuplock_base::Oid;
use tuplock_catalog::statistics::{Event, Tally};
use tuplock_lockmgr::{Instant, ProcKind};

use crate::backend::Backend;

impl Backend {
    pub fn count(&self, oid: Oid, event: Event, amount: i64) {
        let mut tallies = self.session.activity.tallies.lock();
        tallies.add(oid, event, Tally { count: 1, amount, last: Some(self.session.statement_start.get()) });
        if tallies.has_doubled() {
            tallies.prune(&self.catalog());
        }
    }

    /// For a vacuum or an analysis that has ended.
    pub fn count_maintenance(&self, table: Oid, [manual, automatic]: [Event; 2], started: Instant) {
        let now = self.engine.clock.now();
        let tally = Tally { count: 1, amount: now.unix_micros() - started.unix_micros(), last: Some(now) };
        let event = if self.proc.kind() == ProcKind::Autovacuum { automatic } else { manual };
        self.session.activity.tallies.lock().add(table, event, tally);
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
        self.backend.count(self.relation, Event::Scan, self.rows);
        if self.pages > 0 {
            self.backend.count(self.relation, Event::Pages, self.pages);
        }
    }
}
