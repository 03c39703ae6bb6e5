//! Who sees which tuple.
//!
//! Every rule here asks the same two questions: what became of the transaction that inserted the tuple, and what of
//! the one, if any, that updated or deleted it? Locks never matter. The rules differ in which answers count:
//!
//! | Rule                    | An insert or delete counts if it is                                  | Used by          |
//! |-------------------------|----------------------------------------------------------------------|------------------|
//! | a snapshot              | committed before the snapshot, or our own from an earlier command    | queries          |
//! | now (`SnapshotSelf`)    | committed, or our own                                                | foreign keys     |
//! | dirty (`SnapshotDirty`) | the same, but one in progress is reported, so that it can be awaited | unique checks    |
//! | liveness                | committed behind the horizon                                         | pruning, vacuum  |
//!
//! Say 7 inserted a tuple and 9 deleted it, and both have committed. The snapshot `9:11:9` sees it, `10:10:` does not,
//! and it is dead once no snapshot like the first is left.

use tuplock_base::{MultiXactId, Xid};

use super::tuple::{Hint, Tuple};
use super::xmax::Holder;
use crate::xact::Fate;
use crate::{Relation, Snapshot, Xact};

/// Which row versions a read returns.
#[derive(Clone, Copy, Debug)]
pub enum Visibility<'a> {
    Snapshot(&'a Snapshot),
    /// The versions that are live at this instant, counting all of our own changes: `SnapshotSelf`.
    Now,
    /// The versions that some snapshot may still see, which a rewrite must keep.
    NotDead,
    /// Every stored version: `SnapshotAny`.
    Any,
}

/// Whose snapshots keep the deleted tuples of a heap from being removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Horizon {
    Shared,
    /// The heap is this session's temporary table, so nothing of its earlier transactions is needed.
    Own,
}

impl Horizon {
    /// Whether every snapshot that counts sees that `xid` has ended.
    pub(super) fn is_past(self, xact: &Xact, xid: Xid) -> bool {
        match self {
            Horizon::Shared => xact.is_behind_horizon(xid),
            Horizon::Own => !xact.is_ours(xid),
        }
    }
}

impl Relation<'_> {
    pub(super) fn horizon(&self) -> Horizon {
        if self.private { Horizon::Own } else { Horizon::Shared }
    }
}

/// Another transaction whose end decides whether a tuple is live.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InProgress {
    Xact(Xid),
    /// The transaction decides before its end, when it confirms or takes back this insertion.
    Speculation {
        xid: Xid,
        token: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dirty {
    Gone,
    Live,
    Undecided(InProgress),
}

/// A tuple's state for all transactions at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Liveness {
    InsertInProgress(Xid),
    Live,
    DeleteInProgress(Xid),
    /// The tuple is deleted, but an old snapshot may still see it.
    RecentlyDead(Xid),
    Dead,
}

#[cold]
fn updater_among(xact: &Xact, id: MultiXactId) -> Option<Xid> {
    let multixacts = xact.node().multixacts.read(xact.proc());
    multixacts.members(id).iter().find(|member| member.status.is_update()).map(|member| member.xid)
}

impl Tuple {
    #[inline]
    pub fn inserter_fate(&self, xact: &Xact) -> Fate {
        if self.has(Hint::XminAborted) {
            return Fate::Aborted;
        }
        if self.has(Hint::XminCommitted) {
            return Fate::Committed;
        }
        let fate = xact.fate(self.xmin);
        match fate {
            Fate::Committed => self.hint(Hint::XminCommitted),
            Fate::Aborted => self.hint(Hint::XminAborted),
            Fate::Ours | Fate::Running => {}
        }
        fate
    }

    /// The transaction that updated or deleted the tuple, or tried to.
    #[inline]
    pub fn updater(&self, xact: &Xact) -> Option<Xid> {
        match self.changer()? {
            Holder::Single(xid) => Some(xid),
            Holder::Multi(id) => updater_among(xact, id),
        }
    }

    fn updater_fate(&self, xact: &Xact, updater: Xid) -> Fate {
        if self.has(Hint::XmaxCommitted) {
            return Fate::Committed;
        }
        let fate = xact.fate(updater);
        match (fate, self.xmax().map(|xmax| xmax.holder)) {
            (Fate::Committed, _) => self.hint(Hint::XmaxCommitted),
            // The other members of a multixact may still hold their locks.
            (Fate::Aborted, Some(Holder::Single(_))) => self.hint(Hint::XmaxInvalid),
            _ => {}
        }
        fate
    }

    fn update(&self, xact: &Xact) -> Option<(Xid, Fate)> {
        self.updater(xact).map(|updater| (updater, self.updater_fate(xact, updater)))
    }

    #[inline]
    pub fn is_visible(&self, xact: &Xact, visibility: Visibility<'_>) -> bool {
        match visibility {
            Visibility::Snapshot(snapshot) if let Some(known) = self.is_visible_by_hints(snapshot) => known,
            _ => self.is_visible_by_fates(xact, visibility),
        }
    }

    /// Nearly all tuples are settled by transactions that ended long ago.
    #[inline]
    fn is_visible_by_hints(&self, snapshot: &Snapshot) -> Option<bool> {
        (self.has(Hint::XminCommitted) && !self.has(Hint::XminAborted) && self.xmin < snapshot.xmin()).then_some(())?;
        match self.changer() {
            None => Some(true),
            Some(Holder::Single(xid)) if self.has(Hint::XmaxCommitted) && xid < snapshot.xmin() => Some(false),
            Some(_) => None,
        }
    }

    fn is_visible_by_fates(&self, xact: &Xact, visibility: Visibility<'_>) -> bool {
        match visibility {
            Visibility::Snapshot(snapshot) => self.is_visible_to(xact, snapshot),
            Visibility::Now => {
                let counts = |fate| matches!(fate, Fate::Committed | Fate::Ours);
                counts(self.inserter_fate(xact)) && !self.update(xact).is_some_and(|(_, fate)| counts(fate))
            }
            Visibility::NotDead => self.liveness(xact, Horizon::Shared) != Liveness::Dead,
            Visibility::Any => true,
        }
    }

    /// The fate of a transaction is asked for only if the snapshot says that it has one, so a reader does not go to the
    /// proc array over and over for a writer that is still running.
    #[inline]
    fn is_visible_to(&self, xact: &Xact, snapshot: &Snapshot) -> bool {
        let inserted = if snapshot.had_ended(self.xmin) || self.is_frozen() {
            self.inserter_fate(xact) == Fate::Committed
        } else {
            self.cmin < snapshot.command() && xact.is_ours(self.xmin) && !self.has(Hint::XminAborted)
        };
        let deleted_by = |updater| {
            if snapshot.had_ended(updater) {
                self.updater_fate(xact, updater) == Fate::Committed
            } else {
                self.cmax < snapshot.command() && xact.is_ours(updater)
            }
        };
        inserted && !self.updater(xact).is_some_and(deleted_by)
    }

    /// Returns whose change a reader may miss: the deleter of a tuple that it sees, or else the tuple's inserter.
    pub fn last_writer(&self, xact: &Xact, visibility: Visibility<'_>) -> Option<Xid> {
        match self.is_visible(xact, visibility) {
            true => self.updater(xact),
            false => Some(self.xmin).filter(|_| !self.has(Hint::XminAborted)),
        }
    }

    pub fn dirty(&self, xact: &Xact) -> Dirty {
        match (self.inserter_fate(xact), self.speculative_token()) {
            (Fate::Aborted, _) => Dirty::Gone,
            (Fate::Running, Some(token)) => Dirty::Undecided(InProgress::Speculation { xid: self.xmin, token }),
            (Fate::Running, None) => Dirty::Undecided(InProgress::Xact(self.xmin)),
            (Fate::Committed | Fate::Ours, _) => match self.update(xact) {
                None | Some((_, Fate::Aborted)) => Dirty::Live,
                Some((updater, Fate::Running)) => Dirty::Undecided(InProgress::Xact(updater)),
                Some((_, Fate::Committed | Fate::Ours)) => Dirty::Gone,
            },
        }
    }

    pub fn liveness(&self, xact: &Xact, horizon: Horizon) -> Liveness {
        match (self.inserter_fate(xact), self.update(xact)) {
            (Fate::Aborted, _) => Liveness::Dead,
            (Fate::Running, _) | (Fate::Ours, None | Some((_, Fate::Aborted))) => Liveness::InsertInProgress(self.xmin),
            (_, None | Some((_, Fate::Aborted))) => Liveness::Live,
            (_, Some((updater, Fate::Running | Fate::Ours))) => Liveness::DeleteInProgress(updater),
            (_, Some((updater, Fate::Committed))) if horizon.is_past(xact, updater) => Liveness::Dead,
            (_, Some((updater, Fate::Committed))) => Liveness::RecentlyDead(updater),
        }
    }
}
