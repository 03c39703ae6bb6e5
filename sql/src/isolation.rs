//! How a transaction that keeps one snapshot gets it. For `SERIALIZABLE` that is where its predicate locking begins.

use tuplock_base::Result;
use tuplock_lockmgr::{PredicateLimits, ProcKind};
use tuplock_storage::Snapshot;

use crate::backend::Backend;
use crate::settings::{IsolationLevel, TransactionModes};

/// PostgreSQL sizes its tables for so many background processes beside the connections.
const BACKGROUND_PROCESSES: usize = 36;
/// How many serializable transactions it remembers in full for each process.
const REMEMBERED: usize = 10;

const DEFERRED: TransactionModes =
    TransactionModes { isolation: IsolationLevel::Serializable, read_only: true, deferrable: true };

impl Backend {
    /// Comes before a statement's first [`Backend::view`], since a `DEFERRABLE` transaction waits for its snapshot.
    pub async fn await_snapshot(&self) -> Result<()> {
        if self.session.settings.transaction() == DEFERRED && !self.transaction.has_read() {
            self.transaction.fix_snapshot(Box::pin(self.xact.safe_snapshot(self.predicate_limits())).await?);
        }
        Ok(())
    }

    pub(crate) fn first_snapshot(&self) -> Snapshot {
        let modes = self.session.settings.transaction();
        // Background vacuum has the server's default level, but nobody should wait for it or fail because of it.
        if modes.isolation == IsolationLevel::Serializable && self.proc.kind() == ProcKind::Client {
            return self.xact.serializable_snapshot(modes.read_only, self.predicate_limits());
        }
        self.xact.snapshot()
    }

    fn predicate_limits(&self) -> PredicateLimits {
        let values = self.session.settings.values();
        let (locks, prepared) = (values.predicate_locks, values.max_prepared_transactions);
        let processes = (values.max_connections + prepared) as usize + BACKGROUND_PROCESSES;
        // A negative limit is a fraction of the transaction's.
        let fraction = |_| (locks.per_transaction / locks.per_relation.unsigned_abs()).saturating_sub(1);
        PredicateLimits {
            per_page: locks.per_page,
            per_relation: u32::try_from(locks.per_relation).unwrap_or_else(fraction),
            targets: locks.per_transaction as usize * processes,
            transactions: REMEMBERED * processes,
        }
    }
}
