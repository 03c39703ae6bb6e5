//! Ends transactions and subtransactions. The backend has the rows, the catalog and the settings. This adds what
//! statements leave behind: portals, deferred checks and temporary tables.

use std::rc::Rc;

use tuplock_backend::{Backend, Notifications};
use tuplock_base::Result;
use tuplock_executor::{Deferred, Portals, constraints};
use tuplock_lockmgr::SchedulePoint;

use crate::temporary;

/// If this fails, the caller must abort.
pub async fn commit(backend: &Rc<Backend>) -> Result<()> {
    before_commit(backend).await?;
    backend.release_snapshots();
    if let Some(durable) = &backend.engine.durable {
        Box::pin(durable.commit(backend)).await?;
    }
    publish(backend);
    Ok(())
}

/// The work that was put off until the end, and the checks that can still fail the transaction.
pub async fn before_commit(backend: &Rc<Backend>) -> Result<()> {
    while backend.transaction.depth() > 0 {
        commit_subtransaction(backend);
    }
    constraints::before_commit(backend).await?;
    Portals::of(backend).before_commit().await?;
    temporary::before_commit(backend).await?;
    if Notifications::of(backend).has_requests() {
        Box::pin(Notifications::of(backend).before_commit(backend)).await?;
    }
    backend.proc.schedule_point(SchedulePoint::Commit).await;
    backend.xact.check_serializable()
}

/// For commands that run in several transactions, as `VACUUM` and concurrent index builds do.
pub async fn commit_and_begin(backend: &Rc<Backend>) -> Result<()> {
    commit(backend).await?;
    backend.begin();
    Ok(())
}

/// Makes a logged transaction visible to everyone, and releases its locks.
pub fn publish(backend: &Backend) {
    backend.publish();
    after_commit(backend);
}

/// This also runs after `PREPARE TRANSACTION`, which for the session is as good as a commit.
pub fn after_commit(backend: &Backend) {
    Portals::of(backend).commit();
    // The scans of those portals have only now been counted.
    backend.session.flush_counts(None);
    Deferred::of(backend).clear();
}

/// Does nothing between transactions.
pub fn abort(backend: &Backend) {
    if backend.transaction.is_running() {
        Portals::of(backend).abort(0);
        backend.roll_back();
        Deferred::of(backend).clear();
    }
}

pub fn begin_subtransaction(backend: &Backend) {
    backend.enter_level();
    Deferred::of(backend).enter_level();
}

pub fn commit_subtransaction(backend: &Backend) {
    backend.release_level();
    Deferred::of(backend).release_level();
    Portals::of(backend).release_to(backend.transaction.depth());
}

pub fn abort_subtransaction(backend: &Backend) {
    Portals::of(backend).abort(backend.transaction.depth().max(1));
    Deferred::of(backend).roll_back_level();
    backend.roll_back_level();
}
