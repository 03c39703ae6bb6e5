//! `PREPARE TRANSACTION`, `COMMIT PREPARED` and `ROLLBACK PREPARED`.
//!
//! To prepare a transaction is to do all of its commit that can fail, and to take it from its session. The session that
//! finishes it takes it for its own, and ends it as it would any other.

use std::rc::Rc;

use parking_lot::Mutex;
use tuplock_base::{Oid, Result, Xid, bail, error};
use tuplock_lockmgr::LockTag;
use tuplock_storage::{Holdings, PreparedXact, StandIn};

use crate::backend::Backend;
use crate::catalog::overlay::PreparedChanges;
use crate::commands::is_temporary;

const MAX_GID_BYTES: usize = 199;

/// A row of `pg_prepared_xacts`.
#[derive(Clone)]
pub struct Label {
    pub gid: String,
    pub xid: Xid,
    pub unix_micros: i64,
    pub owner: Oid,
    pub database: Oid,
}

enum Stage {
    Preparing,
    Prepared(Box<(PreparedXact, PreparedChanges)>),
    Finishing,
}

/// In the order of their prepares.
#[derive(Default)]
pub struct PreparedTransactions(Mutex<Vec<(Label, Stage)>>);

/// A place in the list. It is given up when this is dropped, unless a prepared transaction is in it.
pub struct Place<'a> {
    list: &'a PreparedTransactions,
    xid: Xid,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Decision {
    Commit,
    Rollback,
}

impl PreparedTransactions {
    pub fn all(&self) -> Vec<Label> {
        self.0.lock().iter().filter(|(_, stage)| !matches!(stage, Stage::Preparing)).map(|it| it.0.clone()).collect()
    }

    pub fn count_in(&self, database: Oid) -> usize {
        self.0.lock().iter().filter(|(label, _)| label.database == database).count()
    }

    pub fn reserve(&self, label: &Label, limit: usize) -> Result<Place<'_>> {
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
        let (place, (xact, changes)) = (Place { list: self, xid: label.xid }, *contents);
        drop(all);
        let stand_in = backend.xact.resume(xact);
        backend.overlay.resume(&backend.engine.catalog, changes);
        Ok((stand_in, place))
    }
}

impl Place<'_> {
    /// Moves the backend's transaction here.
    pub fn fill(self, backend: &Backend, stand_in: StandIn, changes: PreparedChanges) {
        backend.overlay.hand_over(&backend.engine.catalog);
        let contents = Box::new((backend.xact.prepare(stand_in), changes));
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

/// If this fails, the caller must abort.
pub async fn prepare(backend: &Rc<Backend>, gid: &str) -> Result<()> {
    backend.require_one_node("PREPARE TRANSACTION")?;
    let (engine, refuse) =
        (&backend.engine, |what| Err(error!(FEATURE_NOT_SUPPORTED, "cannot PREPARE a transaction that has {what}")));
    backend.before_commit().await?;
    if backend.session.portals.has_uncommitted() {
        return refuse("created a cursor WITH HOLD");
    }
    if backend.session.notifications.has_requests() {
        return refuse("executed LISTEN, UNLISTEN, or NOTIFY");
    }
    if !backend.transaction.exported.borrow().is_empty() {
        return refuse("exported snapshots");
    }
    backend.release_snapshots();
    let (holdings, changes) = (backend.xact.holdings()?, backend.overlay.prepared_changes(&engine.catalog));
    if has_used_temporary(backend, &holdings, &changes) {
        return refuse("operated on temporary objects");
    }
    let (owner, database, unix_micros) = (backend.current_user(), backend.database, engine.clock.now().unix_micros());
    let label = Label { gid: gid.into(), xid: holdings.xid, unix_micros, owner, database };
    let place =
        engine.prepared.reserve(&label, backend.session.settings.values().max_prepared_transactions as usize)?;
    let stand_in = backend.xact.stand_in(&holdings)?;
    if let Some(durable) = &engine.durable {
        durable.prepare(backend, &label, &holdings, &changes).await?;
    }
    place.fill(backend, stand_in, changes);
    Ok(())
}

/// The session could not drop those at its end, and the one that commits could not reach them.
fn has_used_temporary(backend: &Backend, holdings: &Holdings, changes: &PreparedChanges) -> bool {
    let locked = holdings.locks.iter().filter_map(|(tag, _)| match tag {
        LockTag::Relation { relation, .. } => Some(*relation),
        _ => None,
    });
    let catalogs = [backend.catalog(), backend.engine.catalog.cluster().catalog(backend.database).into()];
    locked
        .chain(changes.differences.iter().map(|it| it.oid))
        .any(|oid| catalogs.iter().any(|catalog| catalog.get(oid).is_some_and(|it| is_temporary(catalog, it))))
}

pub async fn finish(backend: &Rc<Backend>, gid: &str, decision: Decision) -> Result<()> {
    backend.require_no_block(if decision == Decision::Commit { "COMMIT PREPARED" } else { "ROLLBACK PREPARED" })?;
    // An earlier message may have left a snapshot or an xid in the session's own transaction.
    if backend.transaction.has_read() || backend.xact.top_xid().is_some() {
        backend.commit_and_begin().await?;
    }
    let engine = &backend.engine;
    let (stand_in, place) = engine.prepared.resume(backend, gid)?;
    let mut logged = Ok(());
    if let Some(durable) = &engine.durable {
        logged = durable.finish_prepared(backend, place.xid, decision).await;
    }
    if decision == Decision::Commit && logged.is_ok() {
        backend.publish()
    } else {
        backend.abort()
    }
    drop((stand_in, place));
    backend.begin();
    logged
}
