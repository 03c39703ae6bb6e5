//! Multixacts: the lists of transactions that hold a row together.
//!
//! A tuple has room for one xid in xmax. When a second transaction locks it, xmax becomes the id of a list of both.
//! A list never changes: a third locker makes a new one, and leaves out those who have ended. At most one member of a
//! list updated or deleted the row. Members are in xid order, which is the order in which they are waited for.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use tuplock_base::{MultiXactId, Result, Xid, bail};

use crate::LockStrength;

/// This many multixacts are remembered even when no tuple needs them, for users who read one from an old xmax.
const MULTIXACTS_KEPT: usize = 1024;
/// How many of its latest multixacts a transaction considers using again.
const CACHE_SIZE: usize = 256;

/// What a transaction did to a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum MemberStatus {
    ForKeyShare,
    ForShare,
    ForNoKeyUpdate,
    ForUpdate,
    /// The transaction updated the row, and left its key alone.
    NoKeyUpdate,
    /// The transaction deleted the row, or updated its key.
    Update,
}

/// Each status, its strength, and its names in `pg_get_multixact_members` and `pgrowlocks`.
const STATUSES: [(MemberStatus, LockStrength, &str, &str); 6] = [
    (MemberStatus::ForKeyShare, LockStrength::KeyShare, "keysh", "For Key Share"),
    (MemberStatus::ForShare, LockStrength::Share, "sh", "For Share"),
    (MemberStatus::ForNoKeyUpdate, LockStrength::NoKeyUpdate, "fornokeyupd", "For No Key Update"),
    (MemberStatus::ForUpdate, LockStrength::Update, "forupd", "For Update"),
    (MemberStatus::NoKeyUpdate, LockStrength::NoKeyUpdate, "nokeyupd", "No Key Update"),
    (MemberStatus::Update, LockStrength::Update, "upd", "Update"),
];

impl MemberStatus {
    pub(crate) fn locking(strength: LockStrength) -> MemberStatus {
        STATUSES[strength as usize].0
    }

    pub(crate) fn numbered(number: u8) -> Option<MemberStatus> {
        Some(STATUSES.get(usize::from(number))?.0)
    }

    pub fn strength(self) -> LockStrength {
        STATUSES[self as usize].1
    }

    /// Whether the row was updated or deleted, rather than only locked.
    pub fn is_update(self) -> bool {
        self >= MemberStatus::NoKeyUpdate
    }

    /// The `mode` in `pg_get_multixact_members`.
    pub fn short_name(self) -> &'static str {
        STATUSES[self as usize].2
    }

    /// The name in the `modes` of `pgrowlocks`.
    pub fn name(self) -> &'static str {
        STATUSES[self as usize].3
    }

    /// The one status that says as much as both: the greater strength, and an update if either is.
    pub(crate) fn join(self, other: MemberStatus) -> MemberStatus {
        match (self.strength().max(other.strength()), self.is_update() || other.is_update()) {
            (strength, false) => MemberStatus::locking(strength),
            (LockStrength::Update, true) => MemberStatus::Update,
            (_, true) => MemberStatus::NoKeyUpdate,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Member {
    pub xid: Xid,
    pub status: MemberStatus,
}

#[derive(Clone, Debug)]
pub(crate) struct MultiXacts {
    lists: BTreeMap<MultiXactId, Arc<[Member]>>,
    next_id: MultiXactId,
    /// Where PostgreSQL would store the next member.
    next_offset: u64,
    /// No multixact below this has a running member.
    ended_below: MultiXactId,
}

/// Zero in the low 32 bits would read as "no xmax".
fn first_valid_from(id: u64) -> MultiXactId {
    MultiXactId(id + u64::from(id as u32 == 0))
}

impl MultiXacts {
    pub fn new(first: MultiXactId) -> MultiXacts {
        let first = first_valid_from(first.0);
        MultiXacts { lists: BTreeMap::new(), next_id: first, next_offset: 0, ended_below: first }
    }

    pub fn next(&self) -> (MultiXactId, u64) {
        (self.next_id, self.next_offset)
    }

    pub fn create(&mut self, members: Arc<[Member]>) -> MultiXactId {
        let id = self.next_id;
        self.next_id = first_valid_from(id.0 + 1);
        self.next_offset = self.next_offset.max(1) + members.len() as u64;
        self.lists.insert(id, members);
        id
    }

    /// A forgotten multixact has no members, as it held nothing any more.
    pub fn members(&self, id: MultiXactId) -> &[Member] {
        self.lists.get(&id).map_or(&[], |members| members)
    }

    /// Looks up a multixact by the 32 bits that users see.
    pub fn members_by_number(&self, number: u32) -> Result<Vec<Member>> {
        if number == 0 {
            bail!(INVALID_PARAMETER_VALUE, "invalid MultiXactId: {number}");
        }
        let age = (self.next_id.0 as u32).wrapping_sub(number) as i32;
        if age <= 0 {
            bail!(INTERNAL_ERROR, "MultiXactId {number} has not been created yet -- apparent wraparound");
        }
        match self.lists.get(&MultiXactId(self.next_id.0.saturating_sub(age as u64))) {
            Some(members) => Ok(members.to_vec()),
            None => bail!(INTERNAL_ERROR, "MultiXactId {number} does no longer exist -- apparent wraparound"),
        }
    }

    /// No multixact older than this can be written into a tuple from now on.
    pub fn oldest_running(&mut self, is_running: impl Fn(Xid) -> bool) -> MultiXactId {
        let mut lists = self.lists.range(self.ended_below..);
        let running = lists.find(|(_, members)| members.iter().any(|member| is_running(member.xid)));
        self.ended_below = running.map_or(self.next_id, |(&id, _)| id);
        self.ended_below
    }

    /// Call this once no tuple depends on a multixact below `limit`.
    pub fn forget_below(&mut self, limit: MultiXactId) {
        while self.lists.len() > MULTIXACTS_KEPT
            && let Some(oldest) = self.lists.first_entry().filter(|oldest| *oldest.key() < limit)
        {
            oldest.remove();
        }
    }
}

/// The multixacts that a transaction made last. Sharing a million rows with the same holder takes just one.
#[derive(Debug, Default)]
pub(crate) struct MultiXactCache(VecDeque<(MultiXactId, Arc<[Member]>)>);

impl MultiXactCache {
    pub fn find_or(&mut self, members: &[Member], create: impl FnOnce(Arc<[Member]>) -> MultiXactId) -> MultiXactId {
        if let Some((id, _)) = self.0.iter().find(|(_, cached)| **cached == *members) {
            return *id;
        }
        let members: Arc<[Member]> = members.into();
        let id = create(members.clone());
        self.0.truncate(CACHE_SIZE - 1);
        self.0.push_front((id, members));
        id
    }
}
