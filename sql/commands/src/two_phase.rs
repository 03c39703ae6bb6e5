//! `PREPARE TRANSACTION`, `COMMIT PREPARED` and `ROLLBACK PREPARED`.
//!
//! To prepare a transaction is to do all of its commit that can fail, and to take it from its session. The session that
//! finishes it takes it for its own, and ends it as it would any other.

use std::rc::Rc;

use tuplock_backend::{Backend, Decision, Notifications, OneNodeFeature, two_phase};
use tuplock_base::{Result, error};
use tuplock_catalog::object::is_temporary;
use tuplock_catalog::{PreparedChanges, PreparedInfo};
use tuplock_executor::Portals;
use tuplock_lockmgr::{LockTag, ProcEvent};
use tuplock_storage::Holdings;

use crate::transaction;

/// If this fails, the caller must abort.
pub async fn prepare(backend: &Rc<Backend>, gid: &str) -> Result<()> {
    OneNodeFeature::PrepareTransaction.require(backend)?;
    let (engine, refuse) =
        (&backend.engine, |what| Err(error!(FEATURE_NOT_SUPPORTED, "cannot PREPARE a transaction that has {what}")));
    transaction::before_commit(backend).await?;
    if Portals::of(backend).has_uncommitted() {
        return refuse("created a cursor WITH HOLD");
    }
    if Notifications::of(backend).has_requests() {
        return refuse("executed LISTEN, UNLISTEN, or NOTIFY");
    }
    if backend.transaction.snapshots.has_exported() {
        return refuse("exported snapshots");
    }
    backend.release_snapshots();
    let (holdings, changes) = (backend.xact.holdings()?, two_phase::catalog_changes(backend));
    if has_used_temporary(backend, &holdings, &changes) {
        return refuse("operated on temporary objects");
    }
    let (owner, database, unix_micros) = (backend.current_user(), backend.database, engine.clock.now().unix_micros());
    let label = PreparedInfo { gid: gid.into(), xid: holdings.xid, unix_micros, owner, database };
    backend.proc.note(ProcEvent::TwoPhase);
    let place =
        engine.prepared.reserve(&label, backend.session.settings.values().max_prepared_transactions as usize)?;
    let stand_in = backend.xact.stand_in(&holdings)?;
    if let Some(durable) = &engine.durable {
        durable.prepare(backend, &label, &holdings, &changes).await?;
    }
    place.fill(backend, stand_in, changes);
    transaction::after_commit(backend);
    Ok(())
}

/// The session could not drop temporary objects at its end, and the session that commits could not reach them.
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
    backend.transaction.block.forbid(if decision == Decision::Commit {
        "COMMIT PREPARED"
    } else {
        "ROLLBACK PREPARED"
    })?;
    // An earlier message may have left a snapshot or an xid in the session's own transaction.
    if backend.transaction.snapshots.has_read() || backend.xact.top_xid().is_some() {
        transaction::commit_and_begin(backend).await?;
    }
    let engine = &backend.engine;
    backend.proc.note(ProcEvent::TwoPhase);
    let (stand_in, place) = engine.prepared.resume(backend, gid)?;
    let mut logged = Ok(());
    if let Some(durable) = &engine.durable {
        logged = durable.finish_prepared(backend, place.xid, decision).await;
    }
    if decision == Decision::Commit && logged.is_ok() {
        transaction::publish(backend)
    } else {
        transaction::abort(backend)
    }
    drop((stand_in, place));
    backend.begin();
    logged
}
