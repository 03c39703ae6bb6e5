//! Insert, update and delete.
//!
//! To update or delete a row is to lock it and retire it in one stamp. The waits are those of `row_lock.rs`. If the
//! transaction waited for turns out to have changed the row, the outcome says so, and the caller decides: REPEATABLE
//! READ fails, while READ COMMITTED locks the latest version, checks its conditions again, and comes back.

use std::num::NonZeroU16;

use tuplock_base::{CommandId, Error, Result, Tid};
use tuplock_lockmgr::{ProcEvent, SchedulePoint};

use super::page::{Page, tuple_size};
use super::row_lock::{Refusal, RowWaiter};
use super::stats::RowChange;
use super::tuple::{Successor, Tuple};
use super::xmax::{Claims, Xmax};
use super::{Heap, LockStrength, NewRow, Outcome, Relation, Visibility};
use crate::durable::Batch;
use crate::wait::Purpose;
use crate::{Member, MemberStatus, Snapshot, WaitPolicy, Xact};

/// The row version that an update or delete is aimed at, and on whose behalf.
#[derive(Clone, Copy, Debug)]
pub struct ChangeTarget<'a> {
    pub tid: Tid,
    pub command: CommandId,
    /// A version that this snapshot does not see is `Updated`. Foreign key actions pass the transaction's snapshot
    /// under REPEATABLE READ.
    pub crosscheck: Option<&'a Snapshot>,
}

/// The most significant kind of column whose value an update changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ChangedColumns {
    /// No index uses a changed column in a key, INCLUDE, an expression or a predicate.
    Unindexed,
    Indexed,
    /// A key column of a unique index that has no expression and no predicate: one that a foreign key could refer to.
    Key,
}

impl ChangedColumns {
    /// How strongly such an update locks the row.
    pub fn strength(self) -> LockStrength {
        self.status().strength()
    }

    fn status(self) -> MemberStatus {
        if self == ChangedColumns::Key { MemberStatus::Update } else { MemberStatus::NoKeyUpdate }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Updated {
    pub tid: Tid,
    /// The new version is heap-only, and must get no index entries.
    pub hot: bool,
}

/// Why a change cannot be made right now.
enum Obstacle<T> {
    Holders(Xmax),
    Final(Outcome<T>),
    Failure(Error),
}

/// Returns the claims that a change of this strength has to keep, if it can go ahead.
fn judge<T>(
    xact: &Xact,
    page: &Page,
    change: ChangeTarget<'_>,
    strength: LockStrength,
    waiter: &RowWaiter<'_>,
) -> Result<Claims, Obstacle<T>> {
    let tuple = page.tuple(change.tid.item).ok_or(Obstacle::Final(Outcome::Invisible))?;
    let claims = Claims::on(tuple, xact);
    if let Some(refusal) = Refusal::by_own_history(tuple, &claims, xact, change.command) {
        return Err(Obstacle::Final(refusal.into()));
    }
    if let Some(xmax) = waiter.still_to_outlast(&claims).filter(|_| claims.block(strength)) {
        return Err(Obstacle::Holders(xmax));
    }
    if let Some(refusal) = Refusal::by_committed_update(tuple, &claims) {
        return Err(Obstacle::Final(refusal.into()));
    }
    if change.crosscheck.is_some_and(|snapshot| !tuple.is_visible(xact, Visibility::Snapshot(snapshot))) {
        return Err(Obstacle::Final(Outcome::Updated));
    }
    Ok(claims)
}

impl Heap {
    pub async fn insert(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        command: CommandId,
        row: NewRow<'_>,
    ) -> Result<Tid> {
        xact.proc().schedule_point(SchedulePoint::RowAccess).await;
        let tid = self.place(xact, relation, Tuple::new(xact.assign_xid()?, command, tuple_size(row)?), row.bytes)?;
        self.count(xact, RowChange::Insert);
        Ok(tid)
    }

    /// Waits for conflicting holders, so the outcome is never `WouldBlock`.
    pub async fn delete(&self, xact: &Xact, relation: Relation<'_>, change: ChangeTarget<'_>) -> Result<Outcome<()>> {
        let (tid, strength) = (change.tid, LockStrength::Update);
        let member = Member { xid: xact.assign_xid()?, status: MemberStatus::Update };
        let mut waiter = RowWaiter::new(xact, relation, tid, strength, (Purpose::Delete, WaitPolicy::Block));
        loop {
            xact.before_row_request(relation, tid, strength).await;
            let holders = {
                let mut page = self.pages.write(xact, tid.page);
                match judge(xact, &page, change, strength, &waiter) {
                    Ok(claims) => {
                        xact.before_write(relation, || Some(relation.target().tuple(tid)))?;
                        page.retire(tid.item, claims.with(xact, member), (member.xid, change.command), None);
                        self.count(xact, RowChange::Delete);
                        self.log_delete(xact, tid);
                        xact.proc().note(ProcEvent::Changed { table: relation.oid, old: Some(tid), new: None });
                        return Ok(Outcome::Done(()));
                    }
                    Err(Obstacle::Final(outcome)) => return Ok(outcome),
                    Err(Obstacle::Failure(error)) => return Err(error),
                    Err(Obstacle::Holders(xmax)) => xmax,
                }
            };
            waiter.outlast(holders).await?;
        }
    }

    /// Waits for conflicting holders, so the outcome is never `WouldBlock`.
    pub async fn update(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        change: ChangeTarget<'_>,
        row: NewRow<'_>,
        changed: ChangedColumns,
    ) -> Result<Outcome<Updated>> {
        let new = Tuple::new(xact.assign_xid()?, change.command, tuple_size(row)?);
        let purpose = (Purpose::Update, WaitPolicy::Block);
        let mut waiter = RowWaiter::new(xact, relation, change.tid, changed.strength(), purpose);
        let mut spare_page = None;
        loop {
            xact.before_row_request(relation, change.tid, changed.strength()).await;
            match self.try_update(xact, relation, change, (&new, row.bytes, changed), &waiter, spare_page) {
                Ok(Some(updated)) => {
                    self.count(xact, RowChange::Update);
                    let (old, new_tid) = (Some(change.tid), Some(updated.tid));
                    xact.proc().note(ProcEvent::Changed { table: relation.oid, old, new: new_tid });
                    return Ok(Outcome::Done(updated));
                }
                Ok(None) => {
                    let (number, _) = self.page_with_room(xact, relation, new.size)?;
                    spare_page = Some(number).filter(|&number| number != change.tid.page);
                }
                Err(Obstacle::Final(outcome)) => return Ok(outcome),
                Err(Obstacle::Failure(error)) => return Err(error),
                Err(Obstacle::Holders(xmax)) => _ = waiter.outlast(xmax).await?,
            }
        }
    }

    /// Writes both versions under their latches. The new one stays on the old one's page if it fits there, fillfactor
    /// or not, and otherwise goes to `spare_page`. Returns `None` if neither has room.
    fn try_update(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        change: ChangeTarget<'_>,
        (new, bytes, changed): (&Tuple, &[u8], ChangedColumns),
        waiter: &RowWaiter<'_>,
        spare_page: Option<u32>,
    ) -> Result<Option<Updated>, Obstacle<Updated>> {
        let old = change.tid;
        let (mut home, mut spare) = self.pages.write_pair(xact, old.page, spare_page);
        let claims = judge(xact, &home, change, changed.strength(), waiter)?;
        let root = home.tuple(old.item).and_then(|it| it.root).or(NonZeroU16::new(old.item));
        let fits = |page: &Page| page.free_space() >= usize::from(new.size);
        let (number, page) = match spare_page.zip(spare.as_deref_mut()) {
            _ if fits(&home) => (old.page, &mut *home),
            Some((number, page)) if fits(page) => {
                home.note_overflow();
                (number, page)
            }
            _ => return Ok(None),
        };
        xact.before_write(relation, || Some(relation.target().tuple(old))).map_err(Obstacle::Failure)?;
        let hot = number == old.page && changed == ChangedColumns::Unindexed;
        let mut tuple = new.clone();
        tuple.root = root.filter(|_| hot);
        tuple.set_xmax(claims.inherited());
        let tid = Tid { page: number, item: page.add(tuple.clone(), bytes) };
        if claims.xmax.is_some() && self.is_kept() {
            let mut changes = Batch::default();
            self.log_inherited(xact, tid, &tuple, &mut changes);
            xact.add_changes(changes);
        }
        self.log_delete(xact, old);
        self.log_insert(xact, tid, &tuple, bytes);
        let xmax = claims.with(xact, Member { xid: new.xmin, status: changed.status() });
        let successor = if hot { Successor::HeapOnly(tid) } else { Successor::Indexed(tid) };
        home.retire(old.item, xmax, (new.xmin, change.command), Some(successor));
        Ok(Some(Updated { tid, hot }))
    }
}
