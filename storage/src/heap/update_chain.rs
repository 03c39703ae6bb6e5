//! Walking from a row version to the later ones.
//!
//! Each update leaves a ctid that points at the version it made. The line pointer there may have been vacuumed and
//! used again, so a step counts only if the tuple's xmin is the updater that we came from.
//!
//! Neither walk takes a tuple lock: it waits directly for the transaction in its way.

use std::ops::ControlFlow::{self, Break, Continue};

use tuplock_base::{Result, Tid, Xid};
use tuplock_lockmgr::ProcEvent;

use super::page::Page;
use super::row_lock::Refusal;
use super::tuple::{Successor, Tuple};
use super::visibility::{Dirty, InProgress, Visibility};
use super::xmax::Claims;
use super::{Heap, LockRequest, LockStrength, Relation};
use crate::wait::{Purpose, RowWait};
use crate::xact::Fate;
use crate::{Member, MemberStatus, Snapshot, WaitPolicy, Xact};

/// Where the next version should be, and who should have made it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Link {
    pub tid: Tid,
    pub xmin: Xid,
}

impl Link {
    pub fn after(tuple: &Tuple, claims: &Claims) -> Option<Link> {
        Some(Link { tid: tuple.successor()?, xmin: claims.update()?.member.xid })
    }

    fn tuple(self, page: &Page) -> Option<&Tuple> {
        page.tuple(self.tid.item).filter(|tuple| tuple.xmin == self.xmin)
    }
}

enum Hop {
    To(Link),
    /// Look at the same version again once this transaction has ended.
    After(Xid),
}

type Walk<T> = ControlFlow<Result<T, Refusal>, Hop>;

impl Heap {
    /// Marks a version that this transaction has just deleted as having moved to another partition.
    pub fn mark_moved(&self, xact: &Xact, tid: Tid) {
        self.pages.write(xact, tid.page).link(tid.item, Some(Successor::Moved));
    }

    /// Returns the last version that a snapshot sees of the row at `tid`, or else `tid`. It waits for nobody.
    pub fn latest_visible(&self, xact: &Xact, tid: Tid, snapshot: &Snapshot) -> Tid {
        let (mut latest, mut next) = (tid, Some((tid, None)));
        while let Some((tid, xmin)) = next.filter(|(tid, _)| self.pages.contains(tid.page)) {
            let page = self.pages.read(xact, tid.page);
            let Some(tuple) = page.tuple(tid.item).filter(|it| xmin.is_none_or(|xmin| it.xmin == xmin)) else { break };
            if tuple.is_visible(xact, Visibility::Snapshot(snapshot)) {
                latest = tid;
            }
            next = tuple.successor().zip(tuple.updater(xact).map(Some));
        }
        latest
    }

    /// Finds the newest version of a row, waiting for any update or delete of it that is in progress.
    pub(super) async fn find_latest(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        start: Link,
        request: LockRequest,
    ) -> Result<Result<Tid, Refusal>> {
        let visit = |link: Link| {
            let page = self.pages.read(xact, link.tid.page);
            let Some(tuple) = link.tuple(&page) else { return Break(Err(Refusal::Deleted)) };
            match tuple.dirty(xact) {
                Dirty::Undecided(InProgress::Xact(xid) | InProgress::Speculation { xid, .. }) => {
                    Continue(Hop::After(xid))
                }
                Dirty::Live if xact.is_ours(tuple.xmin) && tuple.cmin >= request.command => {
                    Break(Err(Refusal::SelfModified(tuple.cmin)))
                }
                Dirty::Live => Break(Ok(link.tid)),
                Dirty::Gone => match tuple.successor().zip(tuple.updater(xact)) {
                    Some((tid, xmin)) => Continue(Hop::To(Link { tid, xmin })),
                    None => Break(Err(Refusal::at_end(tuple))),
                },
            }
        };
        walk(xact, relation, start, (Purpose::RecheckUpdated, request.strength, request.policy), visit).await
    }

    /// Locks the versions from `start` on. A key-share locker does not wait for an update that leaves the key alone, so
    /// it must hold the row whichever way that update ends.
    ///
    /// This waits even under NOWAIT and SKIP LOCKED, as PostgreSQL does.
    pub(super) async fn lock_later_versions(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        start: Link,
        strength: LockStrength,
    ) -> Result<Result<(), Refusal>> {
        let member = Member { xid: xact.assign_xid()?, status: MemberStatus::locking(strength) };
        let visit = |link| self.lock_link(xact, link, member);
        walk(xact, relation, start, (Purpose::LockUpdated, strength, WaitPolicy::Block), visit).await
    }

    fn lock_link(&self, xact: &Xact, link: Link, member: Member) -> Walk<()> {
        let mut page = self.pages.write(xact, link.tid.page);
        let Some(tuple) = link.tuple(&page).filter(|tuple| tuple.inserter_fate(xact) != Fate::Aborted) else {
            return Break(Ok(()));
        };
        let claims = Claims::on(tuple, xact);
        let next = Link::after(tuple, &claims);
        match claims.iter().find(|claim| claim.fate == Fate::Ours || claim.blocks(member.status.strength())) {
            Some(claim) if claim.fate == Fate::Running => return Continue(Hop::After(claim.member.xid)),
            Some(claim) if claim.fate == Fate::Committed => {
                return Break(Err(Refusal::after_commit(tuple, claim.member.xid)));
            }
            Some(_ours) => {}
            None => {
                page.lock(link.tid.item, claims.with(xact, member));
                xact.proc().note(ProcEvent::RowLocked);
            }
        }
        next.map_or(Break(Ok(())), |link| Continue(Hop::To(link)))
    }
}

async fn walk<T>(
    xact: &Xact,
    relation: Relation<'_>,
    mut link: Link,
    (purpose, strength, policy): (Purpose, LockStrength, WaitPolicy),
    visit: impl Fn(Link) -> Walk<T>,
) -> Result<Result<T, Refusal>> {
    loop {
        xact.proc().breathe().await?;
        xact.before_row_request(relation, link.tid, strength).await;
        match visit(link) {
            Break(result) => return Ok(result),
            Continue(Hop::To(next)) => link = next,
            Continue(Hop::After(xid)) => {
                let wait = RowWait { relation: relation.name, tid: link.tid, purpose, policy };
                if !wait.for_xact(xact, xid).await? {
                    return Ok(Err(Refusal::WouldBlock));
                }
            }
        }
    }
}
