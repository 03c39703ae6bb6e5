//! The eight lock modes, and which of them conflict.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use LockMode::*;

/// The modes are in PostgreSQL's order, which also decides which of several modes is "the strongest".
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LockMode {
    AccessShare,
    RowShare,
    RowExclusive,
    ShareUpdateExclusive,
    Share,
    ShareRowExclusive,
    Exclusive,
    AccessExclusive,
}

/// Each mode's name, and an `X` under every mode that it conflicts with. The columns are in the order of the rows.
/// A backend never conflicts with itself.
#[rustfmt::skip]
const MODES: [(&str, ModeSet); 8] = [
    ("AccessShareLock",          ModeSet::marked(b".......X")),
    ("RowShareLock",             ModeSet::marked(b"......XX")),
    ("RowExclusiveLock",         ModeSet::marked(b"....XXXX")),
    ("ShareUpdateExclusiveLock", ModeSet::marked(b"...XXXXX")),
    ("ShareLock",                ModeSet::marked(b"..XX.XXX")),
    ("ShareRowExclusiveLock",    ModeSet::marked(b"..XXXXXX")),
    ("ExclusiveLock",            ModeSet::marked(b".XXXXXXX")),
    ("AccessExclusiveLock",      ModeSet::marked(b"XXXXXXXX")),
];

impl LockMode {
    pub const ALL: [LockMode; 8] = [
        AccessShare,
        RowShare,
        RowExclusive,
        ShareUpdateExclusive,
        Share,
        ShareRowExclusive,
        Exclusive,
        AccessExclusive,
    ];

    /// The name in `pg_locks` and in messages, such as `AccessShareLock`.
    pub fn name(self) -> &'static str {
        MODES[self as usize].0
    }

    pub fn conflicts_with(self, other: LockMode) -> bool {
        self.conflicts_with_any(other.into())
    }

    pub(crate) fn conflicts_with_any(self, others: ModeSet) -> bool {
        !(MODES[self as usize].1 & others).is_empty()
    }
}

impl fmt::Display for LockMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ModeSet(u8);

impl ModeSet {
    pub const EMPTY: ModeSet = ModeSet(0);
    /// The modes of everyday reads and writes. No two of them conflict.
    pub const WEAK: ModeSet = ModeSet::marked(b"XXX.....");
    /// The modes that conflict with a weak one. ShareUpdateExclusive is neither weak nor strong.
    pub const STRONG: ModeSet = ModeSet::marked(b"....XXXX");

    const fn marked(marks: &[u8; 8]) -> ModeSet {
        let (mut bits, mut column) = (0, 0);
        while column < marks.len() {
            bits |= ((marks[column] == b'X') as u8) << column;
            column += 1;
        }
        ModeSet(bits)
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn contains(self, mode: LockMode) -> bool {
        !(self & mode.into()).is_empty()
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// Yields the weakest mode first.
    pub fn iter(self) -> impl Iterator<Item = LockMode> {
        LockMode::ALL.into_iter().filter(move |&mode| self.contains(mode))
    }
}

impl From<LockMode> for ModeSet {
    fn from(mode: LockMode) -> ModeSet {
        ModeSet(1 << mode as u8)
    }
}

impl FromIterator<LockMode> for ModeSet {
    fn from_iter<I: IntoIterator<Item = LockMode>>(modes: I) -> ModeSet {
        modes.into_iter().fold(ModeSet::EMPTY, |set, mode| set | mode.into())
    }
}

impl BitAnd for ModeSet {
    type Output = ModeSet;

    fn bitand(self, other: ModeSet) -> ModeSet {
        ModeSet(self.0 & other.0)
    }
}

impl BitOr for ModeSet {
    type Output = ModeSet;

    fn bitor(self, other: ModeSet) -> ModeSet {
        ModeSet(self.0 | other.0)
    }
}

impl BitOrAssign for ModeSet {
    fn bitor_assign(&mut self, other: ModeSet) {
        self.0 |= other.0;
    }
}

impl Sub for ModeSet {
    type Output = ModeSet;

    fn sub(self, other: ModeSet) -> ModeSet {
        ModeSet(self.0 & !other.0)
    }
}
