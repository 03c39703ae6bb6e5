//! What a row lock is: a transaction's name in the tuple's xmax, and bits that say how strongly it holds the row.
//!
//! The lock table knows nothing of it, so a transaction can lock any number of rows. Nothing is ever unlocked either:
//! a lock simply stops counting when its transaction, or subtransaction, has ended. An update or delete is a lock too,
//! one that goes on counting if it commits.
//!
//! ```text
//! 7: SELECT FOR KEY SHARE     xmax = 7, ForKeyShare
//! 7: SELECT FOR SHARE         xmax = 7, ForShare               an upgrade replaces one's own lock
//! 8: SELECT FOR KEY SHARE     xmax = multi 1, ForShare         1 = {7 ForShare, 8 ForKeyShare}
//! 7: COMMIT
//! 9: UPDATE, key unchanged    xmax = multi 2, NoKeyUpdate      2 = {8 ForKeyShare, 9 NoKeyUpdate}
//! ```

use smallvec::SmallVec;
use tuplock_base::{MultiXactId, Xid};
use tuplock_lockmgr::LockMode;

use super::tuple::{Hint, Tuple};
use crate::xact::Fate;
use crate::{Member, MemberStatus, Xact};

/// The four `FOR ...` clauses, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LockStrength {
    /// Keeps the row's key from changing. Foreign key checks take it.
    KeyShare,
    Share,
    /// An UPDATE that leaves the key alone takes it.
    NoKeyUpdate,
    /// DELETE takes it, and an UPDATE of the key.
    Update,
}

impl LockStrength {
    /// The mode of the tuple lock that a waiter queues with. Two strengths conflict exactly when their modes do:
    ///
    /// ```text
    ///               KeyShare  Share  NoKeyUpdate  Update
    /// KeyShare                                      X
    /// Share                               X         X
    /// NoKeyUpdate               X         X         X
    /// Update           X        X         X         X
    /// ```
    pub fn tuple_lock_mode(self) -> LockMode {
        match self {
            LockStrength::KeyShare => LockMode::AccessShare,
            LockStrength::Share => LockMode::RowShare,
            LockStrength::NoKeyUpdate => LockMode::Exclusive,
            LockStrength::Update => LockMode::AccessExclusive,
        }
    }

    pub fn conflicts_with(self, other: LockStrength) -> bool {
        self.tuple_lock_mode().conflicts_with(other.tuple_lock_mode())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Holder {
    Single(Xid),
    Multi(MultiXactId),
}

/// Xmax with its infomask bits, decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Xmax {
    pub holder: Holder,
    /// For a multixact, the join of its members' statuses, whether or not they are still running.
    pub status: MemberStatus,
}

impl Xmax {
    pub fn is_multi(self) -> bool {
        matches!(self.holder, Holder::Multi(_))
    }

    /// A single xid is a list of one.
    pub fn members(self, xact: &Xact) -> SmallVec<[Member; 4]> {
        match self.holder {
            Holder::Single(xid) => SmallVec::from_slice(&[Member { xid, status: self.status }]),
            Holder::Multi(id) => xact.node().multixacts.read(xact.proc()).members(id).into(),
        }
    }
}

/// A lock or update that still counts.
#[derive(Clone, Copy, Debug)]
pub(super) struct Claim {
    pub member: Member,
    /// The fate is never `Aborted`, and is `Committed` only for an update.
    pub fate: Fate,
}

impl Claim {
    pub fn blocks(&self, wanted: LockStrength) -> bool {
        self.fate != Fate::Ours && self.member.status.strength().conflicts_with(wanted)
    }
}

/// The claims on a tuple. Transactions end at any time, so each one's fate is read once, and a decision rests on that
/// one reading.
#[derive(Debug, Default)]
pub(super) struct Claims {
    /// There is no xmax if there are no claims.
    pub xmax: Option<Xmax>,
    list: SmallVec<[Claim; 4]>,
}

impl Claims {
    pub fn on(tuple: &Tuple, xact: &Xact) -> Claims {
        let Some(xmax) = tuple.xmax() else { return Claims::default() };
        let claim = |member: Member| match xact.fate(member.xid) {
            Fate::Aborted => None,
            Fate::Committed if !(member.status.is_update() && xmax.status.is_update()) => None,
            fate => Some(Claim { member, fate }),
        };
        let list: SmallVec<_> = xmax.members(xact).into_iter().filter_map(claim).collect();
        if list.is_empty() {
            tuple.hint(Hint::XmaxInvalid);
            return Claims::default();
        }
        Claims { xmax: Some(xmax), list }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Claim> {
        self.list.iter()
    }

    pub fn update(&self) -> Option<&Claim> {
        self.iter().find(|claim| claim.member.status.is_update())
    }

    /// Whether any of the claimants has yet to end, ourselves included.
    pub fn any_running(&self) -> bool {
        self.iter().any(|claim| claim.fate != Fate::Committed)
    }

    pub fn block(&self, wanted: LockStrength) -> bool {
        self.iter().any(|claim| claim.blocks(wanted))
    }

    /// The strongest lock that this transaction or a surviving subtransaction of it holds.
    pub fn our_strength(&self) -> Option<LockStrength> {
        self.iter().filter(|claim| claim.fate == Fate::Ours).map(|claim| claim.member.status.strength()).max()
    }

    /// The xmax that records `new` as well as these claims, none of which blocks it.
    ///
    /// A subtransaction's claim is kept apart from its parent's, in a multixact, so that rolling back to the savepoint
    /// leaves the parent's lock as it was.
    pub fn with(&self, xact: &Xact, new: Member) -> Xmax {
        let alone = |status| Xmax { holder: Holder::Single(new.xid), status };
        match self.xmax {
            None => alone(new.status),
            Some(old) if old.holder == Holder::Single(new.xid) => alone(old.status.join(new.status)),
            Some(old) if self.iter().any(|claim| claim.member == new) => old,
            Some(_) => {
                let mut members: SmallVec<[Member; 4]> = self.iter().map(|claim| claim.member).chain([new]).collect();
                members.sort_unstable();
                let status = members.iter().fold(new.status, |joined, member| joined.join(member.status));
                Xmax { holder: Holder::Multi(xact.multixact_of(&members)), status }
            }
        }
    }

    /// The xmax with which an update's new version starts, so that the old version's lockers hold it too. They are
    /// key-share lockers, or else the updating transaction itself, which needs no more than that on a tuple that
    /// nobody else can see yet.
    ///
    /// A multixact may also list an update that aborted. That was never one of the new version, hence "lock only".
    pub fn inherited(&self) -> Option<Xmax> {
        let xmax = self.xmax?;
        let strength = if xmax.is_multi() { xmax.status.strength() } else { LockStrength::KeyShare };
        Some(Xmax { status: MemberStatus::locking(strength), ..xmax })
    }
}
