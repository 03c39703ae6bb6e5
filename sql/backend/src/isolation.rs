//! How a transaction that keeps one snapshot gets it: by taking it, by waiting for a safe one, or from another that has
//! exported it. For `SERIALIZABLE` that is where its predicate locking begins.

use std::rc::Rc;

use tuplock_base::{Result, bail};
use tuplock_catalog::Catalog;
use tuplock_lockmgr::{PredicateLimits, ProcKind};
use tuplock_settings::{IsolationLevel, TransactionModes};
use tuplock_storage::Snapshot;

use crate::backend::Backend;
use crate::exported::Exported;
use crate::segments::COORDINATOR;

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

    /// The catalog as a query of the system catalogs sees it. Only the coordinator's xids say when that changed.
    pub fn catalog_under(&self, snapshot: Option<&Snapshot>) -> Rc<Catalog> {
        match snapshot.filter(|_| self.node_id() == COORDINATOR) {
            Some(snapshot) => self.overlay.catalog_under(&self.engine.catalog, snapshot),
            None => self.catalog(),
        }
    }

    /// `pg_export_snapshot()`.
    pub fn export_snapshot(&self) -> Result<String> {
        self.require_one_node("exporting a snapshot")?;
        if self.transaction.depth() > 0 {
            bail!(ACTIVE_SQL_TRANSACTION, "cannot export a snapshot from a subtransaction");
        }
        let snapshot = self.transaction.snapshot().unwrap_or_else(|| self.xact.snapshot());
        let (mut own, id) = (self.transaction.exported.borrow_mut(), self.xact.virtual_xid());
        let name = format!("{:08X}-{:08X}-{}", id.backend, id.local, own.len() + 1);
        let (database, modes) = (self.database, self.session.settings.transaction());
        self.engine.exported.0.lock().insert(name.clone(), Exported { image: snapshot.image(), database, modes });
        own.push((name.clone(), snapshot));
        Ok(name)
    }

    /// `SET TRANSACTION SNAPSHOT`.
    pub fn import_snapshot(&self, name: &str) -> Result<()> {
        let modes = self.session.settings.transaction();
        if self.transaction.has_read() || self.transaction.depth() > 0 || self.xact.top_xid().is_some() {
            bail!(ACTIVE_SQL_TRANSACTION, "SET TRANSACTION SNAPSHOT must be called before any query");
        }
        if !modes.isolation.keeps_snapshot() {
            bail!(
                FEATURE_NOT_SUPPORTED,
                "a snapshot-importing transaction must have isolation level SERIALIZABLE or REPEATABLE READ"
            );
        }
        if !name.bytes().all(|it| b"0123456789ABCDEF-".contains(&it)) {
            bail!(INVALID_PARAMETER_VALUE, "invalid snapshot identifier: \"{name}\"");
        }
        // While this is locked the exporter cannot end, so all that the snapshot sees is still there.
        let all = self.engine.exported.0.lock();
        let Some(source) = all.get(name) else { bail!(UNDEFINED_OBJECT, "snapshot \"{name}\" does not exist") };
        let is_serializable = modes.isolation == IsolationLevel::Serializable;
        let refusal = match () {
            () if is_serializable && source.modes.isolation != modes.isolation => {
                "a serializable transaction cannot import a snapshot from a non-serializable transaction"
            }
            () if is_serializable && source.modes.read_only && !modes.read_only => {
                "a non-read-only serializable transaction cannot import a snapshot from a read-only transaction"
            }
            () if source.database != self.database => "cannot import a snapshot from a different database",
            () if modes == DEFERRED => "a snapshot-importing transaction must not be READ ONLY DEFERRABLE",
            () => {
                self.transaction.fix_snapshot(self.first_snapshot(|| self.xact.import_snapshot(&source.image)));
                return Ok(());
            }
        };
        bail!(FEATURE_NOT_SUPPORTED, "{refusal}")
    }

    pub fn first_snapshot(&self, take: impl FnOnce() -> Snapshot) -> Snapshot {
        let modes = self.session.settings.transaction();
        // Background vacuum has the server's default level, but nobody should wait for it or fail because of it.
        if modes.isolation == IsolationLevel::Serializable && self.proc.kind() == ProcKind::Client {
            return self.xact.serializable_snapshot(modes.read_only, self.predicate_limits(), take);
        }
        take()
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
