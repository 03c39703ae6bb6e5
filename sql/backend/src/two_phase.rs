//! The prepared transactions of a server, which have left their sessions and wait for any other to finish them.

use parking_lot::Mutex;
use tuplock_base::{Oid, Result, Xid, bail, error};
use tuplock_catalog::{PreparedChanges, PreparedInfo, PreparedRecord};
use tuplock_storage::{PreparedXact, StandIn};

use crate::backend::Backend;
use crate::counting::TransactionCounts;

const MAX_GID_BYTES: usize = 199;

enum Stage {
    Preparing,
    Prepared(Box<(PreparedXact, PreparedChanges, TransactionCounts)>),
    Finishing,
}

/// The transactions are kept in the order in which they were prepared.
#[derive(Default)]
pub struct PreparedTransactions(Mutex<Vec<(PreparedInfo, Stage)>>);

/// A place in the list. It is given up when this is dropped, unless a prepared transaction is in it.
pub struct Place<'a> {
    list: &'a PreparedTransactions,
    pub xid: Xid,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Commit,
    Rollback,
}

impl PreparedTransactions {
    pub fn all(&self) -> Vec<PreparedInfo> {
        self.0.lock().iter().filter(|(_, stage)| !matches!(stage, Stage::Preparing)).map(|it| it.0.clone()).collect()
    }

    pub fn count_in(&self, database: Oid) -> usize {
        self.0.lock().iter().filter(|(label, _)| label.database == database).count()
    }

    pub fn reserve(&self, label: &PreparedInfo, limit: usize) -> Result<Place<'_>> {
        let (mut all, gid) = (self.0.lock(), &label.gid);
        if gid.len() > MAX_GID_BYTES {
            bail!(INVALID_PARAMETER_VALUE, "transaction identifier \"{gid}\" is too long");
        }
        if limit == 0 {
            return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "prepared transactions are disabled")
                .hint("Set \"max_prepared_transactions\" to a nonzero value."));
        }
        if all.iter().any(|(other, _)| other.gid == *gid) {
            bail!(DUPLICATE_OBJECT, "transaction identifier \"{gid}\" is already in use");
        }
        if all.len() >= limit {
            return Err(error!(OUT_OF_MEMORY, "maximum number of prepared transactions reached")
                .hint(format!("Increase \"max_prepared_transactions\" (currently {limit}).")));
        }
        all.push((label.clone(), Stage::Preparing));
        Ok(Place { list: self, xid: label.xid })
    }

    /// Makes a prepared transaction the backend's own. What is returned is to be dropped once that has ended.
    pub fn resume(&self, backend: &Backend, gid: &str) -> Result<(StandIn, Place<'_>)> {
        let (user, is_superuser) = (backend.current_user(), backend.is_superuser());
        let mut all = self.0.lock();
        let found = all.iter_mut().find(|(label, stage)| label.gid == gid && !matches!(stage, Stage::Preparing));
        let Some((label, stage)) = found else {
            bail!(UNDEFINED_OBJECT, "prepared transaction with identifier \"{gid}\" does not exist");
        };
        if label.owner != user && !is_superuser {
            return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to finish prepared transaction")
                .hint("Must be superuser or the user that prepared the transaction."));
        }
        if label.database != backend.database {
            return Err(error!(FEATURE_NOT_SUPPORTED, "prepared transaction belongs to another database")
                .hint("Connect to the database where the transaction was prepared to finish it."));
        }
        let Stage::Prepared(contents) = std::mem::replace(stage, Stage::Finishing) else {
            bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "prepared transaction with identifier \"{gid}\" is busy");
        };
        let (place, (xact, changes, counts)) = (Place { list: self, xid: label.xid }, *contents);
        drop(all);
        let stand_in = backend.xact.resume(xact);
        backend.overlay.resume(changes);
        backend.session.pending.resume(counts);
        Ok((stand_in, place))
    }
}

impl Place<'_> {
    /// Moves the backend's transaction here.
    pub fn fill(self, backend: &Backend, stand_in: StandIn, changes: PreparedChanges) {
        backend.overlay.hand_over();
        let contents = Box::new((backend.xact.prepare(stand_in), changes, backend.session.pending.hand_over()));
        if let Some((_, stage)) = self.list.0.lock().iter_mut().find(|(label, _)| label.xid == self.xid) {
            *stage = Stage::Prepared(contents);
        }
        backend.after_commit();
    }
}

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.list.0.lock().retain(|(label, stage)| label.xid != self.xid || matches!(stage, Stage::Prepared(_)));
    }
}

/// What a backend's transaction has changed in the catalog, in the form that a prepared transaction keeps.
pub fn catalog_changes(backend: &Backend) -> PreparedChanges {
    backend.overlay.prepared_changes()
}

/// Gives a new transaction the locks and catalog changes of one that was prepared before the last stop.
pub fn restore(backend: &Backend, stored: &PreparedRecord) {
    backend.xact.restore(&stored.holdings);
    backend.overlay.resume(stored.catalog.clone());
}
