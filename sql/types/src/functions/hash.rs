//! PostgreSQL's hash functions. Applications make advisory lock keys with them.

use tuplock_base::Result;

use crate::{Builtin, Call, Datum};

macro_rules! hashes {
    ($($plain:literal $seeded:literal $ty:ident),*) => {
        functions! { $($plain($ty) -> INT4 = hash; $seeded($ty, INT8) -> INT8 = hash;)* }
    };
}

pub const FUNCTIONS: &[Builtin] = hashes! {
    "hashtext" "hashtextextended" TEXT, "hashname" "hashnameextended" NAME, "hashbpchar" "hashbpcharextended" BPCHAR,
    "hashbytea" "hashbyteaextended" BYTEA, "hashbool" "hashboolextended" BOOL, "hashint2" "hashint2extended" INT2,
    "hashint4" "hashint4extended" INT4, "hashint8" "hashint8extended" INT8, "hashoid" "hashoidextended" OID,
    "hashfloat4" "hashfloat4extended" FLOAT4, "hashfloat8" "hashfloat8extended" FLOAT8,
    "hash_numeric" "hash_numeric_extended" NUMERIC, "hashdate" "hashdateextended" DATE,
    "time_hash" "time_hash_extended" TIME, "timestamp_hash" "timestamp_hash_extended" TIMESTAMP,
    "timestamptz_hash" "timestamptz_hash_extended" TIMESTAMPTZ, "interval_hash" "interval_hash_extended" INTERVAL,
    "uuid_hash" "uuid_hash_extended" UUID, "hashinet" "hashinetextended" INET, "jsonb_hash" "jsonb_hash_extended" JSONB
};

/// With a seed the result has 64 bits. With the seed 0, its low half is the plain hash.
pub fn hash(args: &[Datum], _: &Call) -> Result<Datum> {
    let seed = args.get(1).map(|seed| seed.as_int() as u64);
    let hash = args[0].seeded_hash(seed.unwrap_or(0));
    Ok(if seed.is_some() { (hash as i64).into() } else { (hash as i32).into() })
}
