//! PostgreSQL's hash functions, which decide the hash partition that a row is stored in.
//!
//! Dumps and applications rely on that placement, so these give PostgreSQL's values bit for bit. With the seed 0, the
//! low half of a hash is what the plain functions, such as `hashint4`, return.

use std::net::IpAddr;

use crate::datum::unpadded;
use crate::{Datum, Numeric, Type};

const PARTITION_SEED: u64 = 0x7a5b_2236_7996_dcfd;

/// Returns the hash that is divided by a hash partition's modulus. Nulls are skipped.
pub fn partition_hash<'a>(key: impl IntoIterator<Item = &'a Datum>) -> u64 {
    key.into_iter().filter(|value| !value.is_null()).fold(0, |row, value| {
        let mixed = value.seeded_hash(PARTITION_SEED).wrapping_add(0x49a0_f4dd_15e5_a8e3);
        row ^ mixed.wrapping_add(row << 54).wrapping_add(row >> 7)
    })
}

impl Type {
    /// Whether [`Datum::seeded_hash`] can hash values of this type.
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
    pub fn seeded_hash(&self, seed: u64) -> u64 {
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
            Datum::Uuid(value) => bytes(value, seed),
            Datum::Inet(inet) => match inet.address {
                IpAddr::V4(address) => bytes(&[&[2, inet.prefix][..], &address.octets()].concat(), seed),
                IpAddr::V6(address) => bytes(&[&[3, inet.prefix][..], &address.octets()].concat(), seed),
            },
            Datum::Array(array) => {
                array.values().iter().fold(1, |all: u64, it| all.wrapping_mul(31).wrapping_add(it.seeded_hash(seed)))
            }
            _ => 0,
        }
    }
}

/// The halves are folded so that equal values of every width hash alike.
fn integer(value: i64, seed: u64) -> u64 {
    let high = (value >> 32) as u32;
    bytes(&(value as u32 ^ if value < 0 { !high } else { high }).to_le_bytes(), seed)
}

/// Hashes the digits in base 10,000, without the zeros at either end.
fn numeric(value: &Numeric, seed: u64) -> u64 {
    if value.finite().is_none() {
        return seed;
    }
    let text = value.to_string();
    let (whole, fraction) = text.trim_start_matches('-').split_once('.').unwrap_or((text.trim_start_matches('-'), ""));
    let (before, after) = (whole.len().next_multiple_of(4), fraction.len().next_multiple_of(4));
    let padded =
        ["0".repeat(before - whole.len()).as_str(), whole, fraction, &"0".repeat(after - fraction.len())].concat();
    let digit = |group: &[u8]| group.iter().fold(0, |digit, it| digit * 10 + u16::from(it - b'0'));
    let digits: Vec<u16> = padded.as_bytes().chunks(4).map(digit).collect();
    let (Some(first), Some(last)) = (digits.iter().position(|it| *it != 0), digits.iter().rposition(|it| *it != 0))
    else {
        return seed.wrapping_sub(1);
    };
    let weight = (before / 4) as i64 - 1 - first as i64;
    bytes(&digits[first..=last].iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>(), seed) ^ weight as u64
}

/// Bob Jenkins's lookup3, with PostgreSQL's start and tail.
fn bytes(bytes: &[u8], seed: u64) -> u64 {
    let mut state = State([0x9e37_79b9_u32.wrapping_add(bytes.len() as u32).wrapping_add(3_923_095); 3]);
    if seed != 0 {
        state.add([(seed >> 32) as u32, seed as u32, 0]);
        state.mix();
    }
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
    let byte = |position: usize| block.get(position).copied().unwrap_or(0);
    [0, 4, 8].map(|start| u32::from_le_bytes(std::array::from_fn(|offset| byte(start + offset))))
}

struct State([u32; 3]);

impl State {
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

    fn finish(mut self) -> u64 {
        for (step, turn) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
            let [x, y] = [step + 2, step + 1].map(|it| it % 3);
            self.0[x] = (self.0[x] ^ self.0[y]).wrapping_sub(self.0[y].rotate_left(turn));
        }
        u64::from(self.0[1]) << 32 | u64::from(self.0[2])
    }
}
