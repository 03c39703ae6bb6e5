//! PostgreSQL's hash functions, a variant of Bob Jenkins's lookup3. Applications make advisory lock keys with them.

use tuplock_base::Result;

use crate::datum::unpadded;
use crate::{Builtin, Call, Datum};

pub const FUNCTIONS: &[Builtin] = functions! {
    "hashtext"(TEXT) -> INT4 = hash;
    "hashname"(NAME) -> INT4 = hash;
    "hashbpchar"(BPCHAR) -> INT4 = hash;
    "hashint2"(INT2) -> INT4 = hash;
    "hashint4"(INT4) -> INT4 = hash;
    "hashint8"(INT8) -> INT4 = hash;
    "uuid_hash"(UUID) -> INT4 = hash;
    "hashtextextended"(TEXT, INT8) -> INT8 = hash;
    "hashint2extended"(INT2, INT8) -> INT8 = hash;
    "hashint4extended"(INT4, INT8) -> INT8 = hash;
    "hashint8extended"(INT8, INT8) -> INT8 = hash;
    "uuid_hash_extended"(UUID, INT8) -> INT8 = hash;
};

/// With a seed the result has 64 bits. With the seed 0, its low half is the plain hash.
fn hash(args: &[Datum], _: &Call) -> Result<Datum> {
    let seed = args.get(1).map(|seed| seed.as_int() as u64);
    let hash = |bytes: &[u8]| hash_bytes(bytes, seed.unwrap_or(0));
    let hash = match &args[0] {
        // The halves are folded so that an integer hashes alike at every width.
        &Datum::Int(value) => hash(&((value ^ value >> 32 ^ value >> 63) as u32).to_le_bytes()),
        Datum::Uuid(bytes) => hash(bytes),
        Datum::Bpchar(text) => hash(unpadded(text).as_bytes()),
        text => hash(text.as_str().as_bytes()),
    };
    Ok(if seed.is_some() { (hash as i64).into() } else { (hash as i32).into() })
}

const A: usize = 0;
const B: usize = 1;
const C: usize = 2;

fn hash_bytes(bytes: &[u8], seed: u64) -> u64 {
    let mut state = [(0x9e37_79b9u32 + 3_923_095).wrapping_add(bytes.len() as u32); 3];
    let words = |block: &[u8]| {
        [0, 4, 8].map(|at| block.iter().skip(at).take(4).rfold(0, |word, &byte| word << 8 | u32::from(byte)))
    };
    let add = |state: [u32; 3], words: [u32; 3]| [A, B, C].map(|index| state[index].wrapping_add(words[index]));
    if seed != 0 {
        state = mix(add(state, [(seed >> 32) as u32, seed as u32, 0]));
    }
    let (blocks, tail) = bytes.as_chunks::<12>();
    for block in blocks {
        state = mix(add(state, words(block)));
    }
    let [a, b, c] = words(tail);
    state = add(state, [a, b, c << 8]);
    for (x, y, bits) in [(C, B, 14), (A, C, 11), (B, A, 25), (C, B, 16), (A, C, 4), (B, A, 14), (C, B, 24)] {
        state[x] = (state[x] ^ state[y]).wrapping_sub(state[y].rotate_left(bits));
    }
    u64::from(state[B]) << 32 | u64::from(state[C])
}

fn mix(mut state: [u32; 3]) -> [u32; 3] {
    for (x, y, z, bits) in [(A, C, B, 4), (B, A, C, 6), (C, B, A, 8), (A, C, B, 16), (B, A, C, 19), (C, B, A, 4)] {
        state[x] = state[x].wrapping_sub(state[y]) ^ state[y].rotate_left(bits);
        state[y] = state[y].wrapping_add(state[z]);
    }
    state
}
