//! PostgreSQL's hash functions. Applications make advisory lock keys with them.

use tuplock_base::Result;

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
pub fn hash(args: &[Datum], _: &Call) -> Result<Datum> {
    let seed = args.get(1).map(|seed| seed.as_int() as u64);
    let hash = args[0].seeded_hash(seed.unwrap_or(0));
    Ok(if seed.is_some() { (hash as i64).into() } else { (hash as i32).into() })
}
