//! A backend's private account of its locks: how often each owner has taken each mode.
//!
//! Shared state knows only whether a backend holds a mode. So taking a lock again touches nothing shared, and a mode
//! is released there only when its last count is gone here.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::mode::ModeSet;
use crate::{LockMode, LockTag};

/// Room that is kept from one transaction to the next.
const SPARE_CAPACITY: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Session,
    /// 0 is the top-level transaction.
    Level(u32),
}

#[derive(Clone, Copy)]
pub(crate) struct Hold {
    pub mode: LockMode,
    pub scope: Scope,
    count: u64,
}

/// One tag's holds: at most one for each mode and scope, none with a count of zero.
#[derive(Default)]
struct Holds(SmallVec<[Hold; 2]>);

impl Holds {
    fn modes(&self) -> ModeSet {
        self.0.iter().map(|hold| hold.mode).collect()
    }

    fn position(&self, mode: LockMode, scope: Scope) -> Option<usize> {
        self.0.iter().rposition(|hold| hold.mode == mode && hold.scope == scope)
    }

    fn add(&mut self, hold: Hold) {
        match self.position(hold.mode, hold.scope) {
            Some(index) => self.0[index].count += hold.count,
            None => self.0.push(hold),
        }
    }
}

/// Its order, and so the order of release, depends only on the calls made, never on a hash.
#[derive(Default)]
pub(crate) struct HeldLocks(IndexMap<LockTag, Holds, FxBuildHasher>);

impl HeldLocks {
    /// Counts the mode once more if the backend has it already, for whatever scope.
    #[inline]
    pub fn add_if_held(&mut self, tag: LockTag, mode: LockMode, scope: Scope) -> bool {
        let holds = self.0.get_mut(&tag).filter(|holds| holds.modes().contains(mode));
        holds.map(|holds| holds.add(Hold { mode, scope, count: 1 })).is_some()
    }

    #[inline]
    pub fn add(&mut self, tag: LockTag, mode: LockMode, scope: Scope) {
        self.0.entry(tag).or_default().add(Hold { mode, scope, count: 1 });
    }

    /// Takes one count away, and returns the modes that the backend thereby loses. `None` if there was no count.
    #[inline]
    pub fn remove(&mut self, tag: LockTag, mode: LockMode, scope: Scope) -> Option<ModeSet> {
        let (place, _, holds) = self.0.get_full_mut(&tag)?;
        let index = holds.position(mode, scope)?;
        holds.0[index].count -= 1;
        if holds.0[index].count == 0 {
            holds.0.remove(index);
        }
        let lost = ModeSet::from(mode) - holds.modes();
        if holds.0.is_empty() {
            self.0.swap_remove_index(place);
        }
        Some(lost)
    }

    /// Drops every hold that `ends`, and calls `lose` for each tag on which the backend thereby loses modes.
    pub fn remove_all(&mut self, ends: impl Fn(LockTag, Hold) -> bool, mut lose: impl FnMut(LockTag, ModeSet)) {
        self.0.retain(|&tag, holds| {
            let before = holds.modes();
            holds.0.retain(|hold| !ends(tag, *hold));
            let lost = before - holds.modes();
            if !lost.is_empty() {
                lose(tag, lost);
            }
            !holds.0.is_empty()
        });
        let enough = SPARE_CAPACITY.max(2 * self.0.len());
        if self.0.capacity() > 4 * enough {
            self.0.shrink_to(enough);
        }
    }

    pub fn reassign(&mut self, from: Scope, to: Scope) {
        for holds in self.0.values_mut() {
            while let Some(index) = holds.0.iter().rposition(|hold| hold.scope == from) {
                let hold = holds.0.remove(index);
                holds.add(Hold { scope: to, ..hold });
            }
        }
    }
}
