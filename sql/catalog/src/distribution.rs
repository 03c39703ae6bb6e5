//! Which segment has a row.

use tuplock_types::Datum;

use crate::Relation;

#[derive(Clone, PartialEq)]
pub struct Distribution {
    pub policy: Policy,
    /// The rows are still stored in a heap. The only effect is that updates lock the whole table.
    pub append_optimized: bool,
}

#[derive(Clone, PartialEq)]
pub enum Policy {
    /// Rows are hashed by these columns, in the order of `DISTRIBUTED BY`.
    Hashed(Vec<usize>),
    Random,
    /// Every segment has every row.
    Replicated,
}

impl Policy {
    pub fn key(&self) -> &[usize] {
        if let Policy::Hashed(key) = self { key } else { &[] }
    }

    /// The segment that has the rows with this key.
    pub fn owner<'a>(key: impl IntoIterator<Item = &'a Datum>, segments: usize) -> usize {
        jump(hash(key), segments)
    }
}

impl Relation {
    /// A relation that is not distributed has all its rows wherever it is read.
    pub fn policy(&self) -> &Policy {
        self.distribution.as_ref().map_or(&Policy::Replicated, |it| &it.policy)
    }

    pub fn is_append_optimized(&self) -> bool {
        self.distribution.as_ref().is_some_and(|it| it.append_optimized)
    }
}

fn hash<'a>(key: impl IntoIterator<Item = &'a Datum>) -> u32 {
    key.into_iter().fold(0, |hash: u32, value| hash.rotate_left(1) ^ hash_of_value(value))
}

/// Stored rows depend on this, so the kinds of value that have always hashed as 0 go on doing so.
fn hash_of_value(value: &Datum) -> u32 {
    match value {
        Datum::TimeTz(..) | Datum::Tid(_) | Datum::Jsonb(_) | Datum::Range(_) | Datum::Record(_) => 0,
        Datum::Array(array) => {
            array.values().iter().fold(1, |all: u32, it| all.wrapping_mul(31).wrapping_add(hash_of_value(it)))
        }
        _ => value.seeded_hash(0) as u32,
    }
}

/// Lamping and Veach's jump consistent hash.
fn jump(hash: u32, segments: usize) -> usize {
    let (mut state, mut segment) = (u64::from(hash), 0);
    loop {
        state = state.wrapping_mul(2_862_933_555_777_941_757).wrapping_add(1);
        let next = ((segment + 1) as f64 * (f64::from(1u32 << 31) / ((state >> 33) + 1) as f64)) as usize;
        if next >= segments {
            return segment;
        }
        segment = next;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_hash_and_land_as_on_cloudberry() {
        let (int, text, null) = (Datum::Int, Datum::text, Datum::Null);
        for (key, hashed, segments) in [
            (vec![int(1)], 0x8e73_1746, [1, 1, 1, 4]),
            (vec![int(2)], 0x439e_dcf6, [0, 0, 3, 3]),
            (vec![int(-1)], 0x16fe_094a, [0, 2, 2, 2]),
            (vec![int(5_000_000_000)], 0xd694_2348, [1, 2, 3, 3]),
            (vec![int(-5_000_000_000)], 0x38e4_c67a, [1, 1, 1, 1]),
            (vec![null.clone()], 0, [0, 0, 0, 0]),
            (vec![text("")], 0xa7ea_466d, [0, 2, 2, 5]),
            (vec![text("alice")], 0x2f2d_c77d, [0, 2, 2, 2]),
            (vec![text("hello, segments")], 0xa5e2_f258, [1, 2, 2, 5]),
            (vec![int(1), int(2)], 0x5f78_f27b, [1, 1, 1, 1]),
            (vec![int(2), int(1)], 0x094e_aeaa, [0, 0, 0, 0]),
            (vec![int(1), null], 0x1ce6_2e8d, [1, 1, 1, 4]),
        ] {
            assert_eq!(
                (hash(&key), [2, 3, 4, 8].map(|count| Policy::owner(&key, count))),
                (hashed, segments),
                "{key:?}"
            );
        }
    }
}
