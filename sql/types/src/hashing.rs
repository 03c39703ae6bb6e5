//! PostgreSQL's hash functions, which decide the hash partition that a row is stored in, and the order of a hash table.
//!
//! Dumps and applications rely on that placement, so these give PostgreSQL's values bit for bit. With the seed 0, the
//! low half of a hash is what the plain functions, such as `hashint4`, return.

use std::net::IpAddr;

use smallvec::SmallVec;

use crate::datum::unpadded;
use crate::numeric::Repr;
use crate::{Datum, Json, Numeric, Range, Type};

const PARTITION_SEED: u64 = 0x7a5b_2236_7996_dcfd;

/// Returns the hash that is divided by a hash partition's modulus. Nulls are skipped.
pub fn partition_hash<'a>(key: impl IntoIterator<Item = &'a Datum>) -> u64 {
    key.into_iter().filter(|value| !value.is_null()).fold(0, |row, value| {
        let mixed = value.seeded_hash(PARTITION_SEED).wrapping_add(0x49a0_f4dd_15e5_a8e3);
        row ^ mixed.wrapping_add(row << 54).wrapping_add(row >> 7)
    })
}

/// Returns the hash that a join or a grouping gives a key.
#[inline]
pub fn key_hash(key: &[Datum]) -> u32 {
    key.iter().fold(0, |all: u32, value| all.rotate_left(1) ^ value.seeded_hash(0) as u32)
}

/// Hashes a few words as `hash_any` does.
pub fn words_hash(words: &[u32]) -> u32 {
    bytes(&words.iter().flat_map(|it| it.to_le_bytes()).collect::<SmallVec<[u8; 16]>>(), 0) as u32
}

impl Type {
    /// Whether values of this type can be the key of a hash partition.
    pub fn has_hash(self) -> bool {
        let ty = self.element().unwrap_or(self);
        let families = [Type::INT8, Type::FLOAT8, Type::TEXT, Type::OID];
        let others = [Type::BOOL, Type::NUMERIC, Type::BPCHAR, Type::BYTEA, Type::UUID, Type::INET, Type::XID8];
        let times = [Type::DATE, Type::TIME, Type::TIMESTAMP, Type::TIMESTAMPTZ, Type::INTERVAL];
        families.into_iter().chain(others).chain(times).any(|known| ty.compares_directly_with(known))
    }
}

impl Datum {
    /// Hashes as `hashint8extended`, `hashtextextended` and their kin do. A null gives 0.
    ///
    /// An enum hashes as its rank, where PostgreSQL takes the oid of its label.
    #[inline]
    pub fn seeded_hash(&self, seed: u64) -> u64 {
        if let Datum::Int(value) = self { integer(*value, seed) } else { self.hash_of_any(seed) }
    }

    fn hash_of_any(&self, seed: u64) -> u64 {
        let fields = |start, values: &[Datum]| {
            values.iter().fold(start, |all: u64, it| all.wrapping_mul(31).wrapping_add(it.seeded_hash(seed)))
        };
        match self {
            Datum::Bool(value) => integer((*value).into(), seed),
            Datum::Int(value) | Datum::Time(value) | Datum::Timestamp(value) => integer(*value, seed),
            Datum::Unsigned(value) => integer(*value as i64, seed),
            Datum::Date(days) => integer((*days).into(), seed),
            Datum::Interval(interval) => integer(interval.span() as i64, seed),
            Datum::Float(value) if *value == 0.0 => seed,
            Datum::Float(value) => bytes(&if value.is_nan() { f64::NAN } else { *value }.to_le_bytes(), seed),
            Datum::Numeric(value) => numeric(value, seed),
            Datum::Text(text) => bytes(text.as_bytes(), seed),
            Datum::Bpchar(text) => bytes(unpadded(text).as_bytes(), seed),
            Datum::Bytea(value) => bytes(value, seed),
            Datum::Tsquery(value) => bytes(crate::text_search::query::key(value), seed),
            Datum::Uuid(value) => bytes(value, seed),
            Datum::Inet(inet) => match inet.address {
                IpAddr::V4(address) => bytes(&[&[2, inet.prefix][..], &address.octets()].concat(), seed),
                IpAddr::V6(address) => bytes(&[&[3, inet.prefix][..], &address.octets()].concat(), seed),
            },
            Datum::Array(array) => fields(1, array.values()),
            Datum::Record(record) => fields(0, record.values()),
            Datum::TimeTz(time, offset) => integer(*time, seed) ^ integer((-offset).into(), seed),
            Datum::Tid(tid) => {
                bytes([(tid.page >> 16) as u16, tid.page as u16, tid.item].map(u16::to_le_bytes).as_flattened(), seed)
            }
            Datum::Range(value) => range(value, seed),
            Datum::Multirange(value) => {
                value.ranges().iter().fold(1, |all: u64, it| all.wrapping_mul(31).wrapping_add(range(it, seed)))
            }
            Datum::Jsonb(value) => jsonb(value, seed),
            Datum::Null | Datum::Void => 0,
        }
    }
}

/// Rotates each half by one bit.
fn rotate(hash: u64) -> u64 {
    u64::from(((hash >> 32) as u32).rotate_left(1)) << 32 | u64::from((hash as u32).rotate_left(1))
}

fn range(value: &Range, seed: u64) -> u64 {
    let [lower, upper] = value.ends().map_or([0; 2], |ends| ends.each_ref().map(|it| it.value.seeded_hash(seed)));
    rotate(integer(value.flags().into(), seed) ^ lower) ^ upper
}

fn jsonb(value: &Json, seed: u64) -> u64 {
    const ARRAY: u64 = 0x4000_0000_4000_0000;
    const OBJECT: u64 = 0x2000_0000_2000_0000;
    fn add(hash: u64, value: &Json, seed: u64) -> u64 {
        let own = match value {
            Json::Array(items) => return items.iter().fold(hash ^ ARRAY, |hash, it| add(hash, it, seed)),
            Json::Object(members) => {
                return members
                    .iter()
                    .fold(hash ^ OBJECT, |hash, (key, it)| add(rotate(hash) ^ bytes(key.as_bytes(), seed), it, seed));
            }
            Json::Null => seed.wrapping_add(1),
            Json::Bool(value) if seed == 0 => {
                if *value {
                    2
                } else {
                    4
                }
            }
            Json::Bool(value) => integer((*value).into(), seed),
            Json::Number(number) => numeric(number, seed),
            Json::String(text) => bytes(text.as_bytes(), seed),
        };
        rotate(hash) ^ own
    }
    match value {
        Json::Array(items) if items.is_empty() => seed,
        Json::Object(members) if members.is_empty() => seed,
        Json::Array(_) | Json::Object(_) => add(0, value, seed),
        // A lone scalar is stored as an array.
        _ => add(ARRAY, value, seed),
    }
}

/// The halves are folded so that equal values of every width hash alike.
#[inline]
fn integer(value: i64, seed: u64) -> u64 {
    let high = (value >> 32) as u32;
    let mut state = State::new(4, seed);
    state.add([value as u32 ^ if value < 0 { !high } else { high }, 0, 0]);
    state.finish()
}

/// Hashes the digits in base 10,000, without the zeros at either end.
fn numeric(value: &Numeric, seed: u64) -> u64 {
    let (digits, whole) = match value.0 {
        Repr::Small { coefficient, scale } => small_digits(coefficient, scale.into()),
        Repr::Big(_) => big_digits(value),
        _ => return seed,
    };
    let (Some(first), Some(last)) =
        (digits.iter().position(|it| *it != [0; 2]), digits.iter().rposition(|it| *it != [0; 2]))
    else {
        return seed.wrapping_sub(1);
    };
    bytes(digits[first..=last].as_flattened(), seed) ^ (whole - 1 - first as i64) as u64
}

/// The digits in base 10,000 as little-endian bytes, and how many of them are before the point.
type Digits = (SmallVec<[[u8; 2]; 8]>, i64);

fn small_digits(coefficient: i64, scale: u32) -> Digits {
    let (mut rest, mut digits) =
        (u128::from(coefficient.unsigned_abs()) * 10_u128.pow(scale.wrapping_neg() % 4), SmallVec::new());
    while rest > 0 {
        digits.push(((rest % 10_000) as u16).to_le_bytes());
        rest /= 10_000;
    }
    digits.reverse();
    let whole = digits.len() as i64 - i64::from(scale.div_ceil(4));
    (digits, whole)
}

fn big_digits(value: &Numeric) -> Digits {
    let text = value.to_string();
    let (whole, fraction) = text.trim_start_matches('-').split_once('.').unwrap_or((text.trim_start_matches('-'), ""));
    let (before, after) = (whole.len().next_multiple_of(4), fraction.len().next_multiple_of(4));
    let padded =
        ["0".repeat(before - whole.len()).as_str(), whole, fraction, &"0".repeat(after - fraction.len())].concat();
    let digit = |group: &[u8]| group.iter().fold(0, |digit: u16, it| digit * 10 + u16::from(it - b'0'));
    (padded.as_bytes().chunks(4).map(|group| digit(group).to_le_bytes()).collect(), (before / 4) as i64)
}

/// Bob Jenkins's lookup3, with PostgreSQL's start and tail.
fn bytes(bytes: &[u8], seed: u64) -> u64 {
    let mut state = State::new(bytes.len(), seed);
    let mut blocks = bytes.chunks_exact(12);
    for block in &mut blocks {
        state.add(words(block));
        state.mix();
    }
    let [a, b, c] = words(blocks.remainder());
    state.add([a, b, c << 8]);
    state.finish()
}

/// Reads three little-endian words, padded with zeros.
fn words(block: &[u8]) -> [u32; 3] {
    let mut padded = [[0; 4]; 3];
    padded.as_flattened_mut()[..block.len()].copy_from_slice(block);
    padded.map(u32::from_le_bytes)
}

struct State([u32; 3]);

impl State {
    #[inline]
    fn new(length: usize, seed: u64) -> State {
        let mut state = State([0x9e37_79b9_u32.wrapping_add(length as u32).wrapping_add(3_923_095); 3]);
        if seed != 0 {
            state.add([(seed >> 32) as u32, seed as u32, 0]);
            state.mix();
        }
        state
    }

    #[inline]
    fn add(&mut self, words: [u32; 3]) {
        self.0 = std::array::from_fn(|it| self.0[it].wrapping_add(words[it]));
    }

    fn mix(&mut self) {
        for (step, turn) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
            let [x, y, z] = [step, step + 2, step + 1].map(|it| it % 3);
            self.0[x] = self.0[x].wrapping_sub(self.0[y]) ^ self.0[y].rotate_left(turn);
            self.0[y] = self.0[y].wrapping_add(self.0[z]);
        }
    }

    #[inline]
    fn finish(self) -> u64 {
        let step = |own: u32, other: u32, turn| (own ^ other).wrapping_sub(other.rotate_left(turn));
        let [mut a, mut b, mut c] = self.0;
        for turns in [[14, 11, 25], [16, 4, 14]] {
            c = step(c, b, turns[0]);
            a = step(a, c, turns[1]);
            b = step(b, a, turns[2]);
        }
        u64::from(b) << 32 | u64::from(step(c, b, 24))
    }
}
