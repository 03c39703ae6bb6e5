//! Who waits for a row, and on which locks.
//!
//! A row lock is not in the lock table, so one cannot wait for it there. One waits for its holder to *end*, by asking
//! for ShareLock on the holder's xid. But that would wake all waiters at once, and a stream of share lockers could
//! starve a writer. So a waiter first takes the *tuple lock*, which is in the lock table and has a queue, and holds it
//! until it has stamped the tuple or given up. With 7 holding a row that 8 and then 9 want to update:
//!
//! ```text
//! 7   transactionid 7  Exclusive  granted
//! 8   tuple (0,1)      Exclusive  granted      transactionid 7  Share  waiting
//! 9   tuple (0,1)      Exclusive  waiting
//! ```
//!
//! - A locker that need not wait takes no tuple lock, and so passes the queue: a share locker joins other share lockers
//!   even while a writer waits.
//! - A holder that wants the row more strongly waits without the tuple lock. The head of the queue may be waiting for
//!   it, and to queue behind that would be a deadlock.
//! - A multixact is waited for member by member, skipping our own and those that do not conflict.
//! - The page is not latched during a wait, so afterwards the tuple is judged again from the start.
//! - The queue belongs to a row *version*. If the holder updated the row, its waiters all move on to the new version,
//!   where they meet in no particular order.

use tuplock_base::{CommandId, Result, Tid, Xid, bail};
use tuplock_lockmgr::{LockTag, ProcEvent};

use super::tuple::Tuple;
use super::update_chain::Link;
use super::xmax::{Claims, Xmax};
use super::{Heap, LockStrength, Outcome, Relation};
use crate::wait::{HeldLock, Purpose, RowWait};
use crate::xact::Fate;
use crate::{Member, MemberStatus, WaitPolicy, Xact};

/// What a lock request does about the later versions of its row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Follow {
    /// Lock the versions that a concurrent update made as well, so that a key-share lock outlives that update.
    /// `SELECT ... FOR` does, at every isolation level. Nothing else does.
    pub lock_updates: bool,
    /// Where the outcome would be `Updated`, go on to the latest version and lock that, as READ COMMITTED does.
    pub to_latest: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct LockRequest {
    pub command: CommandId,
    pub strength: LockStrength,
    pub policy: WaitPolicy,
    pub follow: Follow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locked {
    /// The version that is now locked. Read it with [`Visibility::Any`](crate::Visibility::Any).
    pub tid: Tid,
    /// The version is a later one than was asked for, so the query's conditions must be checked again.
    pub traversed: bool,
}

/// Why a row version cannot be had.
#[derive(Clone, Copy, Debug)]
pub(super) enum Refusal {
    Invisible,
    SelfModified(CommandId),
    Updated(Link),
    /// An update took the row to another partition, where it cannot be followed.
    Moved,
    Deleted,
    WouldBlock,
}

impl Refusal {
    /// Refuses a tuple that `updater` has updated or deleted, and committed.
    pub fn after_commit(tuple: &Tuple, updater: Xid) -> Refusal {
        tuple.successor().map_or(Refusal::at_end(tuple), |tid| Refusal::Updated(Link { tid, xmin: updater }))
    }

    /// Refuses a tuple that is gone, and has no successor.
    pub fn at_end(tuple: &Tuple) -> Refusal {
        if tuple.has_moved() { Refusal::Moved } else { Refusal::Deleted }
    }

    fn outcome(self, follow: Follow) -> Result<Outcome<Locked>> {
        if matches!(self, Refusal::Moved) && follow.to_latest {
            bail!(
                SERIALIZATION_FAILURE,
                "tuple to be locked was already moved to another partition due to concurrent update"
            );
        }
        Ok(self.into())
    }

    /// Refuses a tuple that is out of the reach of `command`, whatever others do.
    pub fn by_own_history(tuple: &Tuple, claims: &Claims, xact: &Xact, command: CommandId) -> Option<Refusal> {
        let inserted = match tuple.inserter_fate(xact) {
            Fate::Committed => true,
            Fate::Ours => tuple.cmin < command,
            Fate::Running | Fate::Aborted => false,
        };
        let changed_by_us = claims.update().is_some_and(|update| update.fate == Fate::Ours);
        if !inserted || (changed_by_us && tuple.cmax < command) {
            return Some(Refusal::Invisible);
        }
        changed_by_us.then_some(Refusal::SelfModified(tuple.cmax))
    }

    pub fn by_committed_update(tuple: &Tuple, claims: &Claims) -> Option<Refusal> {
        let update = claims.update().filter(|update| update.fate == Fate::Committed)?;
        Some(Refusal::after_commit(tuple, update.member.xid))
    }
}

impl<T> From<Refusal> for Outcome<T> {
    fn from(refusal: Refusal) -> Outcome<T> {
        match refusal {
            Refusal::Invisible => Outcome::Invisible,
            Refusal::SelfModified(cmax) => Outcome::SelfModified { cmax },
            Refusal::Updated(_) | Refusal::Moved => Outcome::Updated,
            Refusal::Deleted => Outcome::Deleted,
            Refusal::WouldBlock => Outcome::WouldBlock,
        }
    }
}

/// One attempt's place in the queue for a row version. Dropping it releases the tuple lock.
pub(super) struct RowWaiter<'a> {
    xact: &'a Xact,
    wait: RowWait<'a>,
    tag: LockTag,
    strength: LockStrength,
    tuple_lock: Option<HeldLock<'a>>,
    /// The xmax whose conflicting members have all been waited out.
    outlasted: Option<Xmax>,
}

impl<'a> RowWaiter<'a> {
    pub fn new(
        xact: &'a Xact,
        relation: Relation<'a>,
        tid: Tid,
        strength: LockStrength,
        (purpose, policy): (Purpose, WaitPolicy),
    ) -> RowWaiter<'a> {
        let tag = LockTag::Tuple { database: relation.database, relation: relation.oid, tid };
        let wait = RowWait { relation: relation.name, tid, purpose, policy };
        RowWaiter { xact, wait, tag, strength, tuple_lock: None, outlasted: None }
    }

    /// Returns the conflicting xmax to wait for, unless none of its members runs or we have just waited for it.
    pub fn still_to_outlast(&self, claims: &Claims) -> Option<Xmax> {
        claims.xmax.filter(|&xmax| claims.any_running() && self.outlasted != Some(xmax))
    }

    /// Queues, then waits for every conflicting member of `xmax` to end. Returns false if the policy was to skip.
    pub async fn outlast(&mut self, xmax: Xmax) -> Result<bool> {
        let members = xmax.members(self.xact);
        let upgrading = members.iter().any(|member| self.xact.is_ours(member.xid));
        if !upgrading && self.tuple_lock.is_none() {
            self.tuple_lock = self.wait.for_tuple_lock(self.xact, self.tag, self.strength.tuple_lock_mode()).await?;
            if self.tuple_lock.is_none() {
                return Ok(false);
            }
        }
        for Member { xid, status } in members {
            let conflicts = status.strength().conflicts_with(self.strength) && !self.xact.is_ours(xid);
            if conflicts && !self.wait.for_xact(self.xact, xid).await? {
                return Ok(false);
            }
        }
        self.outlasted = Some(xmax);
        Ok(true)
    }
}

/// What must happen, with the page unlatched, before a lock request looks at its tuple again.
enum LockStep {
    Finish(Result<(), Refusal>),
    /// `wait` for conflicting holders, and then lock the versions from `later` on.
    Prepare {
        xmax: Xmax,
        wait: bool,
        later: Option<Link>,
    },
}

/// Whether a lock can be added beside `xmax` with no wait. The two share strengths go by the infomask alone, so they
/// queue even if the member that made it strong has aborted.
fn can_join(xmax: Xmax, claims: &Claims, wanted: LockStrength) -> bool {
    match wanted {
        _ if !xmax.is_multi() => !claims.block(wanted),
        LockStrength::KeyShare | LockStrength::Share => !xmax.status.strength().conflicts_with(wanted),
        LockStrength::NoKeyUpdate => !claims.block(wanted),
        LockStrength::Update => false,
    }
}

impl Heap {
    /// Locks a row version until the current transaction or subtransaction ends.
    pub async fn lock(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        tid: Tid,
        request: LockRequest,
    ) -> Result<Outcome<Locked>> {
        let mut version = Locked { tid, traversed: false };
        loop {
            let link = match self.lock_version(xact, relation, version.tid, request).await? {
                Ok(()) => return Ok(Outcome::Done(version)),
                Err(Refusal::Updated(link)) if request.follow.to_latest => link,
                Err(refusal) => return refusal.outcome(request.follow),
            };
            match self.find_latest(xact, relation, link, request).await? {
                Ok(tid) => version = Locked { tid, traversed: true },
                Err(refusal) => return refusal.outcome(request.follow),
            }
        }
    }

    async fn lock_version(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        tid: Tid,
        request: LockRequest,
    ) -> Result<Result<(), Refusal>> {
        let mut waiter = RowWaiter::new(xact, relation, tid, request.strength, (Purpose::Lock, request.policy));
        let mut followed = None;
        loop {
            xact.before_row_request(relation, tid, request.strength).await;
            let (xmax, wait, later) = match self.try_lock(xact, tid, request, &waiter, followed)? {
                LockStep::Finish(result) => return Ok(result),
                LockStep::Prepare { xmax, wait, later } => (xmax, wait, later),
            };
            if wait && !waiter.outlast(xmax).await? {
                return Ok(Err(Refusal::WouldBlock));
            }
            if let Some(link) = later {
                match self.lock_later_versions(xact, relation, link, request.strength).await? {
                    Ok(()) => followed = Some(xmax),
                    // Whoever goes on from here must pass through every version.
                    Err(Refusal::Updated(_)) => return Ok(Err(Refusal::Updated(link))),
                    Err(refusal) => return Ok(Err(refusal)),
                }
            }
        }
    }

    /// Judges the tuple under its latch, and stamps it if nothing is in the way. `followed` is the xmax whose update's
    /// versions are locked already.
    fn try_lock(
        &self,
        xact: &Xact,
        tid: Tid,
        request: LockRequest,
        waiter: &RowWaiter<'_>,
        followed: Option<Xmax>,
    ) -> Result<LockStep> {
        let mut page = self.pages.write(xact, tid.page);
        let Some(tuple) = page.tuple(tid.item) else { return Ok(LockStep::Finish(Err(Refusal::Invisible))) };
        let claims = Claims::on(tuple, xact);
        if let Some(refusal) = Refusal::by_own_history(tuple, &claims, xact, request.command) {
            return Ok(LockStep::Finish(Err(refusal)));
        }
        if claims.our_strength() >= Some(request.strength) {
            return Ok(LockStep::Finish(Ok(())));
        }
        if let Some(xmax) = claims.xmax {
            let later = Link::after(tuple, &claims).filter(|_| request.follow.lock_updates);
            if can_join(xmax, &claims, request.strength) {
                if later.is_some() && followed != Some(xmax) {
                    return Ok(LockStep::Prepare { xmax, wait: false, later });
                }
            } else if waiter.still_to_outlast(&claims).is_some() {
                return Ok(LockStep::Prepare { xmax, wait: true, later });
            } else if let Some(refusal) = Refusal::by_committed_update(tuple, &claims) {
                return Ok(LockStep::Finish(Err(refusal)));
            }
        }
        // Only now does a locker need an xid: one that waits for its first row has none.
        let member = Member { xid: xact.assign_xid()?, status: MemberStatus::locking(request.strength) };
        page.lock(tid.item, claims.with(xact, member));
        xact.proc().note(ProcEvent::RowLocked);
        Ok(LockStep::Finish(Ok(())))
    }
}
