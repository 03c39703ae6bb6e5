//! Sets of the relations in one query's `FROM`, each known by its position there.

use std::hash::{Hash, Hasher};
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

const WORDS: usize = 8;

#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct Relids([u64; WORDS]);

impl Relids {
    pub const NONE: Relids = Relids([0; WORDS]);
    /// One query can join this many relations.
    pub const CAPACITY: usize = 64 * WORDS;

    pub fn of(position: usize) -> Relids {
        let mut words = [0; WORDS];
        words[position / 64] = 1 << (position % 64);
        Relids(words)
    }

    pub fn is_empty(self) -> bool {
        self.0.iter().fold(0, |all, word| all | word) == 0
    }

    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    fn combine(self, other: Relids, words: impl Fn(u64, u64) -> u64) -> Relids {
        Relids(std::array::from_fn(|at| words(self.0[at], other.0[at])))
    }

    pub fn contains(self, position: usize) -> bool {
        self.0[position / 64] & 1 << (position % 64) != 0
    }

    pub fn overlaps(self, other: Relids) -> bool {
        self.0[0] & other.0[0] != 0 || !(self & other).is_empty()
    }

    pub fn is_within(self, other: Relids) -> bool {
        // Few queries have relations past the first word, so that one usually tells.
        self.0[0] & !other.0[0] == 0 && (self - other).is_empty()
    }

    pub fn first(self) -> Option<usize> {
        self.0.iter().position(|word| *word != 0).map(|at| 64 * at + self.0[at].trailing_zeros() as usize)
    }

    /// Returns the member, if there is exactly one.
    pub fn only(self) -> Option<usize> {
        self.first().filter(|first| self == Relids::of(*first))
    }

    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || self.first().inspect(|first| self = self - Relids::of(*first)))
    }
}

impl PartialEq for Relids {
    fn eq(&self, other: &Relids) -> bool {
        self.0[0] == other.0[0] && self.combine(*other, |a, b| a ^ b).is_empty()
    }
}

impl Hash for Relids {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.iter().fold(0, |all, word| all ^ word));
    }
}

impl BitOr for Relids {
    type Output = Relids;

    fn bitor(self, other: Relids) -> Relids {
        self.combine(other, |a, b| a | b)
    }
}

impl BitOrAssign for Relids {
    fn bitor_assign(&mut self, other: Relids) {
        *self = *self | other;
    }
}

impl BitAnd for Relids {
    type Output = Relids;

    fn bitand(self, other: Relids) -> Relids {
        self.combine(other, |a, b| a & b)
    }
}

impl Sub for Relids {
    type Output = Relids;

    fn sub(self, other: Relids) -> Relids {
        self.combine(other, |a, b| a & !b)
    }
}

impl FromIterator<Relids> for Relids {
    fn from_iter<T: IntoIterator<Item = Relids>>(sets: T) -> Relids {
        sets.into_iter().fold(Relids::NONE, Relids::bitor)
    }
}
