//! The snapshots that a transaction keeps, and those that it exports to others.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use tuplock_base::{CommandId, Oid, Result, error};
use tuplock_settings::TransactionModes;
use tuplock_storage::{Snapshot, SnapshotImage, Xact};

/// What one command sees.
#[derive(Clone)]
pub struct ReadView {
    pub snapshot: Snapshot,
    /// A row that this does not see counts as concurrently updated.
    pub crosscheck: Option<Snapshot>,
    /// Whether a row that was updated meanwhile is taken as it is now, as under `READ COMMITTED`. If not, that is a
    /// serialization failure.
    pub follows_updates: bool,
    /// On a dispatcher, these are the views of the segments.
    pub segments: Option<Rc<[ReadView]>>,
}

#[derive(Default)]
pub struct TransactionSnapshots {
    has_read: Cell<bool>,
    first: RefCell<Option<Snapshot>>,
    /// The snapshot of a command that has no plan to keep one.
    held: RefCell<Option<Snapshot>>,
    exported: RefCell<Vec<(String, Snapshot)>>,
}

/// Lets go of the snapshot when it is dropped, if the transaction has not ended before.
pub struct HeldSnapshot<'a>(&'a TransactionSnapshots);

/// The server's exported snapshots by name. Each stays for as long as the transaction that exported it runs.
#[derive(Default)]
pub(crate) struct ExportedSnapshots(Mutex<BTreeMap<String, Exported>>);

pub(crate) struct Exported {
    pub image: SnapshotImage,
    pub database: Oid,
    pub modes: TransactionModes,
}

impl ExportedSnapshots {
    /// The exporter cannot end until the result is dropped, so all that the snapshot sees is still there.
    pub fn get(&self, name: &str) -> Result<MappedMutexGuard<'_, Exported>> {
        MutexGuard::try_map(self.0.lock(), |all| all.get_mut(name))
            .map_err(|_| error!(UNDEFINED_OBJECT, "snapshot \"{name}\" does not exist"))
    }
}

impl Drop for HeldSnapshot<'_> {
    fn drop(&mut self) {
        self.0.held.take();
    }
}

impl TransactionSnapshots {
    /// Whether the transaction has taken a snapshot, after which its isolation level is fixed.
    pub fn has_read(&self) -> bool {
        self.has_read.get()
    }

    pub fn has_exported(&self) -> bool {
        !self.exported.borrow().is_empty()
    }

    pub(crate) fn first(&self) -> Option<Snapshot> {
        self.first.borrow().clone()
    }

    pub(crate) fn note_read(&self) {
        self.has_read.set(true);
    }

    /// The first snapshot as a command sees it. If there is none yet, `take` gives it.
    pub(crate) fn first_at(&self, command: CommandId, take: impl FnOnce() -> Snapshot) -> Snapshot {
        self.first.borrow_mut().get_or_insert_with(take).at_command(command)
    }

    pub(crate) fn hold(&self, snapshot: Snapshot) -> HeldSnapshot<'_> {
        self.held.replace(Some(snapshot));
        HeldSnapshot(self)
    }

    /// Returns the name under which others can import it.
    pub(crate) fn export(&self, xact: &Xact, kept: Snapshot, shown: Exported, all: &ExportedSnapshots) -> String {
        let (mut own, id) = (self.exported.borrow_mut(), xact.virtual_xid());
        let name = format!("{:08X}-{:08X}-{}", id.backend, id.local, own.len() + 1);
        all.0.lock().insert(name.clone(), shown);
        own.push((name.clone(), kept));
        name
    }

    pub(crate) fn fix(&self, snapshot: Snapshot) {
        self.has_read.set(true);
        self.first.replace(Some(snapshot));
    }

    pub(crate) fn withdraw_exported(&self, all: &ExportedSnapshots) {
        self.exported.take().into_iter().for_each(|(name, _snapshot)| _ = all.0.lock().remove(&name));
    }

    pub(crate) fn release(&self) {
        self.first.take();
        self.held.take();
    }

    pub(crate) fn forget_reads(&self) {
        self.has_read.set(false);
    }
}
