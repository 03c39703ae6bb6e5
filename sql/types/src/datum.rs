//! Values.
//!
//! Types whose values order alike share a variant, so that an int4 can be looked up in an index on an int8.
//! `Ord`, `Eq` and `Hash` are those of ORDER BY and DISTINCT: NULL equals NULL and sorts last, NaN equals NaN and
//! sorts after every number, and 1.0 equals 1.00.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use smol_str::SmolStr;
use tuplock_base::{Oid, Pid, Result, Tid, Xid, bail, memory};

use crate::datetime::timetz;
use crate::text_search::query;
use crate::{Array, Inet, Interval, Json, Multirange, Numeric, Range, Record, key};

/// A value of any type, or NULL. The `as_*` methods panic on another variant: the binder has checked the types.
#[derive(Clone, Debug, Default)]
pub enum Datum {
    #[default]
    Null,
    Bool(bool),
    /// int2, int4 and int8; also oid, the reg* types, xid and cid (unsigned 32 bits), "char" (one byte) and money.
    Int(i64),
    /// xid8 and pg_lsn.
    Unsigned(u64),
    /// float8, and float4 widened.
    Float(f64),
    /// numeric, and enums.
    Numeric(Numeric),
    /// text, varchar, name, json, xml, unknown, bit strings, snapshots, aclitem and pg_node_tree.
    Text(SmolStr),
    /// char(n), with its padding, which comparisons ignore.
    Bpchar(Arc<str>),
    /// bytea, macaddr, macaddr8, tsvector and the geometric types.
    Bytea(Arc<[u8]>),
    /// Days since 2000-01-01. The extremes are the infinities.
    Date(i32),
    /// Microseconds since midnight.
    Time(i64),
    /// Microseconds since midnight, and the offset in seconds east of Greenwich.
    TimeTz(i64, i32),
    /// timestamp and timestamptz (in UTC): microseconds since 2000-01-01. The extremes are the infinities.
    Timestamp(i64),
    Interval(Interval),
    Uuid([u8; 16]),
    Inet(Inet),
    Jsonb(Arc<Json>),
    Tid(Tid),
    Array(Arc<Array>),
    Record(Arc<Record>),
    Range(Arc<Range>),
    Multirange(Arc<Multirange>),
    /// A tsquery, whose last bytes comparisons ignore.
    Tsquery(Arc<[u8]>),
    Void,
}

const _: () = assert!(size_of::<Datum>() <= 24);

/// No value may be larger, as on PostgreSQL.
pub(crate) const MAX_VALUE_SIZE: usize = (1 << 30) - 5;

/// Microseconds from 1970 to 2000.
pub(crate) const UNIX_TO_POSTGRES: i64 = 946_684_800_000_000;

/// Refuses to build a value of `size` bytes if that is too large.
pub fn check_size(size: usize) -> Result<()> {
    if size > MAX_VALUE_SIZE {
        bail!(PROGRAM_LIMIT_EXCEEDED, "requested length too large");
    }
    memory::admit(size)
}

/// Collects the parts of one value, which as datums can take many times its size.
pub(crate) fn gather<T>(parts: impl Iterator<Item = T>) -> Result<Vec<T>> {
    parts.map(|part| memory::check().map(|()| part)).collect()
}

macro_rules! accessors {
    ($($visibility:vis $name:ident -> $ty:ty { $pattern:pat => $value:expr })*) => {$(
        #[inline]
        #[track_caller]
        $visibility fn $name(&self) -> $ty {
            match self {
                $pattern => $value,
                _ => self.mistyped(stringify!($name)),
            }
        }
    )*};
}

impl Datum {
    pub fn text(text: impl AsRef<str>) -> Datum {
        Datum::Text(SmolStr::new(text))
    }

    /// A value of type "char".
    pub fn char(letter: u8) -> Datum {
        Datum::Int(letter.into())
    }

    /// A timestamptz, from microseconds since the Unix epoch.
    pub fn from_unix_micros(micros: i64) -> Datum {
        Datum::Timestamp(micros - UNIX_TO_POSTGRES)
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Datum::Null)
    }

    /// Whether a condition holds: false for NULL.
    #[inline]
    pub fn is_true(&self) -> bool {
        matches!(self, Datum::Bool(true))
    }

    pub fn non_null(&self) -> Option<&Datum> {
        (!self.is_null()).then_some(self)
    }

    accessors! {
        pub as_bool -> bool { Datum::Bool(value) => *value }
        pub as_int -> i64 { Datum::Int(value) => *value }
        pub as_oid -> Oid { Datum::Int(value) => Oid(*value as u32) }
        pub as_unsigned -> u64 { Datum::Unsigned(value) => *value }
        pub as_float -> f64 { Datum::Float(value) => *value }
        pub as_bytes -> &[u8] { Datum::Bytea(value) => value }
        pub as_tsquery -> &[u8] { Datum::Tsquery(value) => value }
        pub as_date -> i32 { Datum::Date(value) => *value }
        pub as_time -> i64 { Datum::Time(value) => *value }
        pub as_timetz -> (i64, i32) { Datum::TimeTz(time, offset) => (*time, *offset) }
        pub as_timestamp -> i64 { Datum::Timestamp(value) => *value }
        pub as_unix_micros -> i64 { Datum::Timestamp(value) => value.saturating_add(UNIX_TO_POSTGRES) }
        pub as_uuid -> &[u8; 16] { Datum::Uuid(value) => value }
        pub as_numeric -> &Numeric { Datum::Numeric(value) => value }
        pub as_interval -> Interval { Datum::Interval(value) => *value }
        pub as_inet -> Inet { Datum::Inet(value) => *value }
        pub as_jsonb -> &Json { Datum::Jsonb(value) => value }
        pub as_tid -> Tid { Datum::Tid(value) => *value }
        pub as_array -> &Arc<Array> { Datum::Array(value) => value }
        pub as_range -> &Range { Datum::Range(value) => value }
        pub as_record -> &Record { Datum::Record(value) => value }
    }

    /// The characters of a `Text` or `Bpchar`.
    #[inline]
    #[track_caller]
    pub fn as_str(&self) -> &str {
        match self {
            Datum::Text(text) => text,
            Datum::Bpchar(text) => text,
            _ => self.mistyped("as_str"),
        }
    }

    #[cold]
    #[track_caller]
    fn mistyped(&self, accessor: &str) -> ! {
        panic!("{accessor} called on {self:?}")
    }

    /// Like `clone_from`. Overwriting an integer in place is several times as fast as moving a new value there.
    #[inline]
    pub fn assign(&mut self, other: &Datum) {
        match (self, other) {
            (Datum::Int(own), Datum::Int(other)) => *own = *other,
            (own, other) => *own = other.clone(),
        }
    }

    /// Orders two values whose types [compare directly](crate::Type::compares_directly_with). NULL sorts last.
    #[inline]
    pub fn compare(&self, other: &Datum) -> Ordering {
        match (self, other) {
            (Datum::Int(a), Datum::Int(b)) => a.cmp(b),
            _ => self.compare_any(other),
        }
    }

    fn compare_any(&self, other: &Datum) -> Ordering {
        use Datum::*;
        match (self, other) {
            (Null, _) | (_, Null) => self.is_null().cmp(&other.is_null()),
            (Bool(a), Bool(b)) => a.cmp(b),
            (Unsigned(a), Unsigned(b)) => a.cmp(b),
            (Float(a), Float(b)) => float_rank(*a).cmp(&float_rank(*b)),
            (Text(a), Text(b)) => a.cmp(b),
            (Bpchar(a), Bpchar(b)) => unpadded(a).cmp(unpadded(b)),
            (Bytea(a), Bytea(b)) => a.cmp(b),
            (Tsquery(a), Tsquery(b)) => query::key(a).cmp(query::key(b)),
            (Date(a), Date(b)) => a.cmp(b),
            (Time(a), Time(b)) | (Timestamp(a), Timestamp(b)) => a.cmp(b),
            (TimeTz(a, a_zone), TimeTz(b, b_zone)) => timetz::sort_key(*a, *a_zone).cmp(&timetz::sort_key(*b, *b_zone)),
            (Range(a), Range(b)) => a.cmp(b),
            (Multirange(a), Multirange(b)) => a.cmp(b),
            (Uuid(a), Uuid(b)) => a.cmp(b),
            (Numeric(a), Numeric(b)) => a.cmp(b),
            (Interval(a), Interval(b)) => a.span().cmp(&b.span()),
            (Inet(a), Inet(b)) => a.compare(*b),
            (Jsonb(a), Jsonb(b)) => key::jsonb(a).cmp(&key::jsonb(b)),
            (Tid(a), Tid(b)) => a.cmp(b),
            (Array(a), Array(b)) => a.compare(b),
            (Record(a), Record(b)) => a.values().cmp(b.values()),
            // Records can bring unlike values together. Any fixed order will do for them.
            _ => crate::row::tag(self).cmp(&crate::row::tag(other)),
        }
    }

    /// Whether two values are stored as the same bytes: 1.0 and 1.00 are equal, but not identical. This decides
    /// whether an UPDATE changed a key.
    pub fn is_identical(&self, other: &Datum) -> bool {
        match (self, other) {
            (Datum::Int(_) | Datum::Text(_) | Datum::Null, _) => self == other,
            _ => crate::row::to_bytes(std::slice::from_ref(self)) == crate::row::to_bytes(std::slice::from_ref(other)),
        }
    }
}

pub(crate) fn unpadded(text: &str) -> &str {
    text.trim_end_matches(' ')
}

/// Returns an integer that orders as the float does in SQL.
pub fn float_rank(value: f64) -> u64 {
    if value.is_nan() {
        return u64::MAX;
    }
    // Adding zero turns -0 into 0.
    let bits = (value + 0.0).to_bits();
    if bits >> 63 == 1 { !bits } else { bits | 1 << 63 }
}

impl PartialEq for Datum {
    #[inline]
    fn eq(&self, other: &Datum) -> bool {
        self.compare(other).is_eq()
    }
}

impl Eq for Datum {}

impl PartialOrd for Datum {
    fn partial_cmp(&self, other: &Datum) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Datum {
    #[inline]
    fn cmp(&self, other: &Datum) -> Ordering {
        self.compare(other)
    }
}

impl Hash for Datum {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Datum::Int(value) => value.hash(state),
            _ => self.hash_any(state),
        }
    }
}

impl Datum {
    fn hash_any(&self, state: &mut impl Hasher) {
        match self {
            Datum::Null | Datum::Void => state.write_u8(0x5a),
            Datum::Bool(value) => value.hash(state),
            Datum::Int(value) | Datum::Time(value) | Datum::Timestamp(value) => value.hash(state),
            Datum::Unsigned(value) => value.hash(state),
            Datum::Float(value) => float_rank(*value).hash(state),
            Datum::Text(text) => text.hash(state),
            Datum::Bpchar(text) => unpadded(text).hash(state),
            Datum::Bytea(bytes) => bytes.hash(state),
            Datum::Tsquery(bytes) => query::key(bytes).hash(state),
            Datum::Date(days) => days.hash(state),
            Datum::TimeTz(time, offset) => (time, offset).hash(state),
            Datum::Range(range) => range.hash(state),
            Datum::Multirange(ranges) => ranges.hash(state),
            Datum::Uuid(bytes) => bytes.hash(state),
            Datum::Numeric(number) => number.hash(state),
            Datum::Interval(interval) => interval.span().hash(state),
            Datum::Inet(inet) => inet.hash(state),
            Datum::Jsonb(json) => json.hash(state),
            Datum::Tid(tid) => tid.hash(state),
            Datum::Array(array) => array.values().hash(state),
            Datum::Record(record) => record.values().hash(state),
        }
    }
}

macro_rules! conversions {
    ($($value:ident: $ty:ty => $datum:expr;)*) => {$(
        impl From<$ty> for Datum {
            #[inline]
            fn from($value: $ty) -> Datum {
                $datum
            }
        }
    )*};
}

conversions! {
    value: bool => Datum::Bool(value);
    value: i16 => Datum::Int(value.into());
    value: i32 => Datum::Int(value.into());
    value: u32 => Datum::Int(value.into());
    value: i64 => Datum::Int(value);
    value: f32 => Datum::Float(value.into());
    value: f64 => Datum::Float(value);
    value: &str => Datum::text(value);
    value: String => Datum::text(value);
    value: &[u8] => Datum::Bytea(value.into());
    value: Vec<u8> => Datum::Bytea(value.into());
    value: Oid => Datum::Int(value.0.into());
    value: Pid => Datum::Int(value.0.into());
    // An xid shows the low half. An xid8 is `Datum::Unsigned`.
    value: Xid => Datum::Int((value.0 as u32).into());
    value: Tid => Datum::Tid(value);
    value: Numeric => Datum::Numeric(value);
    value: Interval => Datum::Interval(value);
    value: std::net::IpAddr => Datum::Inet(value.into());
    value: Json => Datum::Jsonb(Arc::new(value));
    value: Array => Datum::Array(Arc::new(value));
    value: Record => Datum::Record(Arc::new(value));
}

impl<T: Into<Datum>> From<Option<T>> for Datum {
    fn from(value: Option<T>) -> Datum {
        value.map_or(Datum::Null, Into::into)
    }
}
