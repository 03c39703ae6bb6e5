//! What each command of a transaction sees.
//!
//! Under `READ COMMITTED` every command takes a snapshot. A transaction that keeps one snapshot takes it, waits for a safe
//! one, or imports one that another has exported. For `SERIALIZABLE`, that is where its predicate locking begins.

use std::rc::Rc;

use tuplock_base::{Result, bail};
use tuplock_catalog::Catalog;
use tuplock_lockmgr::{PredicateLimits, ProcEvent, ProcKind};
use tuplock_settings::{IsolationLevel, TransactionModes};
use tuplock_storage::Snapshot;

use crate::backend::Backend;
use crate::segments::{COORDINATOR, OneNodeFeature};
use crate::snapshots::{Exported, HeldSnapshot, ReadView};

/// PostgreSQL sizes its tables for so many background processes beside the connections.
const BACKGROUND_PROCESSES: usize = 36;
/// How many serializable transactions it remembers in full for each process.
const REMEMBERED: usize = 10;

const DEFERRED: TransactionModes =
    TransactionModes { isolation: IsolationLevel::Serializable, read_only: true, deferrable: true };

impl Backend {
    /// Starts a command, which sees all that this transaction did before, and of others what its isolation level says.
    pub fn view(&self) -> Result<ReadView> {
        self.transaction.snapshots.note_read();
        if !self.session.settings.transaction().isolation.keeps_snapshot() {
            return self.latest_view();
        }
        self.xact.next_command()?;
        let take_first = || {
            self.proc.note(ProcEvent::TransactionSnapshot);
            self.first_snapshot(|| self.xact.snapshot())
        };
        let snapshot = self.transaction.snapshots.first_at(self.xact.command(), take_first);
        Ok(ReadView {
            snapshot,
            crosscheck: None,
            follows_updates: false,
            segments: self.participants().views(Backend::view)?,
        })
    }

    /// A command has a snapshot even if it reads no rows, and even while it waits for its locks. That holds back vacuum,
    /// and makes a concurrent index build wait for it.
    pub fn hold_snapshot(&self) -> Result<HeldSnapshot<'_>> {
        Ok(self.transaction.snapshots.hold(self.view()?.snapshot))
    }

    /// Starts a command that sees all that is committed, whatever the isolation level.
    pub fn latest_view(&self) -> Result<ReadView> {
        self.xact.next_command()?;
        self.proc.note(ProcEvent::Snapshot);
        let follows_updates = !self.session.settings.transaction().isolation.keeps_snapshot();
        let snapshot = self.xact.snapshot();
        Ok(ReadView {
            snapshot,
            crosscheck: None,
            follows_updates,
            segments: self.participants().views(Backend::latest_view)?,
        })
    }

    /// Comes before a statement's first [`Backend::view`], since a `DEFERRABLE` transaction waits for its snapshot.
    pub async fn await_snapshot(&self) -> Result<()> {
        if self.session.settings.transaction() == DEFERRED && !self.transaction.snapshots.has_read() {
            self.transaction.snapshots.fix(Box::pin(self.xact.safe_snapshot(self.predicate_limits())).await?);
        }
        Ok(())
    }

    /// The catalog as a query of the system catalogs sees it. Only the coordinator's xids say when that changed.
    pub fn catalog_under(&self, snapshot: Option<&Snapshot>) -> Rc<Catalog> {
        match snapshot.filter(|_| self.node_id() == COORDINATOR) {
            Some(snapshot) => self.overlay.catalog_under(snapshot),
            None => self.catalog(),
        }
    }

    /// Runs `pg_export_snapshot()`.
    pub fn export_snapshot(&self) -> Result<String> {
        OneNodeFeature::ExportSnapshot.require(self)?;
        if self.transaction.depth() > 0 {
            bail!(ACTIVE_SQL_TRANSACTION, "cannot export a snapshot from a subtransaction");
        }
        let snapshot = self.transaction.snapshot().unwrap_or_else(|| self.xact.snapshot());
        let (database, modes) = (self.database, self.session.settings.transaction());
        let exported = Exported { image: snapshot.image(), database, modes };
        Ok(self.transaction.snapshots.export(&self.xact, snapshot, exported, &self.engine.exported))
    }

    /// Runs `SET TRANSACTION SNAPSHOT`.
    pub fn import_snapshot(&self, name: &str) -> Result<()> {
        let modes = self.session.settings.transaction();
        if self.transaction.snapshots.has_read() || self.transaction.depth() > 0 || self.xact.top_xid().is_some() {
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
        let source = self.engine.exported.get(name)?;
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
                self.transaction.snapshots.fix(self.first_snapshot(|| self.xact.import_snapshot(&source.image)));
                return Ok(());
            }
        };
        bail!(FEATURE_NOT_SUPPORTED, "{refusal}")
    }

    fn first_snapshot(&self, take: impl FnOnce() -> Snapshot) -> Snapshot {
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
