//! Sets of the relations in one query's `FROM`, each known by its position there.

use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Relids([u128; 2]);

impl Relids {
    pub const NONE: Relids = Relids([0; 2]);
    /// One query can join this many relations.
    pub const CAPACITY: usize = 256;

    pub fn of(position: usize) -> Relids {
        let mut words = [0; 2];
        words[position / 128] = 1 << (position % 128);
        Relids(words)
    }

    pub fn is_empty(self) -> bool {
        self == Relids::NONE
    }

    pub fn len(self) -> usize {
        (self.0[0].count_ones() + self.0[1].count_ones()) as usize
    }

    pub fn contains(self, position: usize) -> bool {
        self.overlaps(Relids::of(position))
    }

    pub fn overlaps(self, other: Relids) -> bool {
        !(self & other).is_empty()
    }

    pub fn is_within(self, other: Relids) -> bool {
        (self - other).is_empty()
    }

    pub fn first(self) -> Option<usize> {
        match self.0 {
            [0, 0] => None,
            [0, high] => Some(128 + high.trailing_zeros() as usize),
            [low, _] => Some(low.trailing_zeros() as usize),
        }
    }

    /// Returns the member, if there is exactly one.
    pub fn only(self) -> Option<usize> {
        self.first().filter(|first| self == Relids::of(*first))
    }

    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || self.first().inspect(|first| self = self - Relids::of(*first)))
    }
}

impl BitOr for Relids {
    type Output = Relids;

    fn bitor(self, other: Relids) -> Relids {
        Relids([self.0[0] | other.0[0], self.0[1] | other.0[1]])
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
        Relids([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}

impl Sub for Relids {
    type Output = Relids;

    fn sub(self, other: Relids) -> Relids {
        Relids([self.0[0] & !other.0[0], self.0[1] & !other.0[1]])
    }
}

impl FromIterator<Relids> for Relids {
    fn from_iter<T: IntoIterator<Item = Relids>>(sets: T) -> Relids {
        sets.into_iter().fold(Relids::NONE, Relids::bitor)
    }
}
