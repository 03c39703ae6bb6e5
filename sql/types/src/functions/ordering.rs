//! The functions by which PostgreSQL's B-trees compare two values. Each returns -1, 0 or 1.

use crate::Builtin;

macro_rules! comparators {
    ($($name:literal $ty:ident),*) => {
        functions! { $($name($ty, $ty) -> INT4 = |a, _| Ok((a[0].compare(&a[1]) as i32).into());)* }
    };
}

pub const FUNCTIONS: &[Builtin] = comparators! {
    "btboolcmp" BOOL, "btint4cmp" INT4, "btint8cmp" INT8, "btfloat4cmp" FLOAT4, "btfloat8cmp" FLOAT8, "btoidcmp" OID,
    "numeric_cmp" NUMERIC, "cash_cmp" MONEY, "date_cmp" DATE, "time_cmp" TIME, "timestamp_cmp" TIMESTAMP,
    "timestamptz_cmp" TIMESTAMPTZ, "interval_cmp" INTERVAL, "pg_lsn_cmp" PG_LSN, "xid8cmp" XID8
};
