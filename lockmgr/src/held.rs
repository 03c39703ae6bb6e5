//! A backend's private account of its locks: how often each owner has taken each mode.
//!
//! Shared state knows only whether a backend holds a mode. So taking a lock again touches nothing shared, and a mode
//! is released there only when its last count is gone here.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::mode::ModeSet;
use crate::{Acquired, LockMode, LockTag};

/// Up to this many tags, a search costs less than hashing does.
const FEW: usize = 16;
/// This much room is kept from one transaction to the next.
const SPARE_CAPACITY: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum HoldScope {
    Session,
    /// Level 0 is the top-level transaction.
    Level(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Hold {
    pub mode: LockMode,
    pub scope: HoldScope,
    count: u64,
}

struct LocalLock {
    tag: LockTag,
    /// There is at most one hold for each mode and scope, and none has a count of zero.
    holds: SmallVec<[Hold; 2]>,
}

impl LocalLock {
    fn modes(&self) -> ModeSet {
        self.holds.iter().map(|hold| hold.mode).collect()
    }

    #[inline]
    fn position(&self, mode: LockMode, scope: HoldScope) -> Option<usize> {
        self.holds.iter().rposition(|hold| hold.mode == mode && hold.scope == scope)
    }

    fn add(&mut self, hold: Hold) {
        match self.position(hold.mode, hold.scope) {
            Some(index) => self.holds[index].count += hold.count,
            None => self.holds.push(hold),
        }
    }
}

#[derive(Default)]
pub(crate) struct HeldLocks {
    /// The order of the locks, and so the order of release, depends only on the calls made, never on a hash.
    locks: Vec<LocalLock>,
    /// The index of each tag in `locks`. The map is empty until there are more than [`FEW`], and then complete.
    places: FxHashMap<LockTag, usize>,
}

impl HeldLocks {
    /// Counts an acquisition, if the backend has the mode already, for whatever scope, or if `obtain` gets it.
    #[inline]
    pub fn add(
        &mut self,
        tag: LockTag,
        mode: LockMode,
        scope: HoldScope,
        obtain: impl FnOnce() -> bool,
    ) -> Option<Acquired> {
        let place = self.find(tag);
        let acquired = match place {
            Some(place) if self.locks[place].modes().contains(mode) => Acquired::AlreadyHeld,
            _ => obtain().then_some(Acquired::Newly)?,
        };
        let hold = Hold { mode, scope, count: 1 };
        match place {
            Some(place) => self.locks[place].add(hold),
            None => self.insert(LocalLock { tag, holds: SmallVec::from_buf_and_len([hold; 2], 1) }),
        }
        Some(acquired)
    }

    pub fn contains(&self, tag: LockTag, mode: LockMode) -> bool {
        self.find(tag).is_some_and(|place| self.locks[place].modes().contains(mode))
    }

    pub fn iter(&self) -> impl Iterator<Item = (LockTag, &[Hold])> {
        self.locks.iter().map(|lock| (lock.tag, &lock.holds[..]))
    }

    /// Takes one count away, and returns the modes that the backend thereby loses, or `None` if there was no count.
    #[inline]
    pub fn remove(&mut self, tag: LockTag, mode: LockMode, scope: HoldScope) -> Option<ModeSet> {
        let place = self.find(tag)?;
        let lock = &mut self.locks[place];
        let index = lock.position(mode, scope)?;
        lock.holds[index].count -= 1;
        if lock.holds[index].count > 0 {
            return Some(ModeSet::EMPTY);
        }
        if lock.holds.len() == 1 {
            self.forget(place);
            return Some(mode.into());
        }
        lock.holds.remove(index);
        Some(ModeSet::from(mode) - lock.modes())
    }

    /// Drops every hold that `ends`, and calls `lose` for each tag on which the backend thereby loses modes.
    pub fn remove_all(&mut self, ends: impl Fn(LockTag, Hold) -> bool, mut lose: impl FnMut(LockTag, ModeSet)) {
        for lock in &mut self.locks {
            let before = lock.modes();
            lock.holds.retain(|hold| !ends(lock.tag, *hold));
            let lost = before - lock.modes();
            if !lost.is_empty() {
                lose(lock.tag, lost);
            }
        }
        for place in (0..self.locks.len()).rev() {
            if self.locks[place].holds.is_empty() {
                self.forget(place);
            }
        }
        if self.locks.is_empty() && self.locks.capacity() > SPARE_CAPACITY {
            *self = HeldLocks::default();
        }
    }

    pub fn reassign(&mut self, from: HoldScope, to: HoldScope) {
        for lock in &mut self.locks {
            while let Some(index) = lock.holds.iter().rposition(|hold| hold.scope == from) {
                let hold = lock.holds.remove(index);
                lock.add(Hold { scope: to, ..hold });
            }
        }
    }

    #[inline]
    fn find(&self, tag: LockTag) -> Option<usize> {
        if self.places.is_empty() {
            return self.locks.iter().rposition(|lock| lock.tag == tag);
        }
        self.places.get(&tag).copied()
    }

    #[inline]
    fn insert(&mut self, lock: LocalLock) {
        self.locks.push(lock);
        if self.locks.len() > FEW || !self.places.is_empty() {
            let unlisted = self.locks.iter().enumerate().skip(self.places.len());
            self.places.extend(unlisted.map(|(place, lock)| (lock.tag, place)));
        }
    }

    /// The last lock takes the freed place.
    #[inline]
    fn forget(&mut self, place: usize) {
        let last = self.locks.len() - 1;
        if !self.places.is_empty() {
            self.places.insert(self.locks[last].tag, place);
            self.places.remove(&self.locks[place].tag);
        }
        if place != last {
            self.locks.swap(place, last);
        }
        self.locks.truncate(last);
    }
}
