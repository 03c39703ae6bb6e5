//! PostgreSQL's data types, casts, operators and functions.
//!
//! A value is a [`Datum`]. It can order, hash and encode itself, but printing it takes its [`Type`]:
//! `Datum::Int(1259)` is `1259` as an integer and `pg_class` as a regclass.
//!
//! To bind `'1' + 2::int8`, ask [`resolve_operator`], which picks `int8 + int8` and names the type that each
//! operand must take; [`Cast::find`] gives the way there. To evaluate it, call the operator's implementation with
//! the two datums and a [`Call`]. Functions go the same way through [`builtins`] and [`resolve_function`]. All that
//! depends on the session (settings, time, randomness, the catalog) comes through [`Env`].
//!
//! Types, casts, functions, operators, collations, index methods and operator classes are entries of one registry, to
//! which an [`ExtensionDefinition`] adds.
//!
//! The database's encoding is UTF-8.

#[macro_use]
mod routine;

mod aggregates;
mod array;
mod cast;
mod codec;
mod collation;
mod comparison;
mod conversion_functions;
mod datetime;
mod datum;
mod encoding;
mod enumeration;
mod env;
mod extension;
mod formats;
mod functions;
mod geometry;
mod hashing;
mod index_method;
mod io;
mod json;
mod locale;
mod multirange;
mod numeric;
pub mod oids;
mod operator_class;
mod operator_functions;
mod ordered_set;
mod range;
mod record;
mod regexp;
mod resolve;
mod scalar;
mod signature;
pub mod text_search;
mod ty;
mod typmod;
mod user_type;
mod window;
mod xml;
mod zone;

pub use aggregates::Extreme;
pub use array::{Array, Dimension, Slice, null_subscript};
pub use cast::{Cast, CastMethod, CastRule, Coercion};
pub use codec::{KeyLayout, estimated_entry_size, index_entry_size, key, plain_size, row, stored_size, stored_widths};
pub use codec::{needs_toast_table, size_limit, stored_tuple};
pub use collation::{Collation, Collator, SortKey};
pub use comparison::Comparison;
pub use conversion_functions::conversion_functions;
pub use datetime::Interval;
pub use datum::{Datum, check_size, float_rank};
pub use encoding::Encoding;
pub use enumeration::Label;
pub use env::Env;
pub use extension::{
    EXTENSION_OIDS, ExtensionDefinition, ExtensionSetting, all_builtins, all_operators, builtins, operators,
};
pub use formats::{ByteaOutput, DateFormat, DateOrder, DateStyle, Formats, IntervalStyle};
pub use functions::{populate_record, quote_literal, random_uuid, sql_json, versioned_uuid};
pub use hashing::{key_hash, partition_hash, words_hash};
pub use index_method::{IndexMethod, OptionValues};
pub use io::{Context as IoContext, Io, is_space, take, utf8};
pub use json::Json;
pub use locale::{
    CharacterClass, IcuName, Letters, Locale, LocaleDefinition, LocaleProvider, icu_locales, is_libc_locale,
};
pub use multirange::Multirange;
pub use numeric::Numeric;
pub use operator_class::OperatorClass;
pub use operator_functions::operator_functions;
pub use ordered_set::{OrderedSetAggregate, SortedGroup};
pub use range::{Bound as RangeBound, Range};
pub use record::{Field, Record};
pub use regexp::{PatternCache, regexp_prefix};
pub use resolve::{
    Argument, CallSite, Candidate, Resolved, Source, TypeMismatch, choose_operator, choose_overload, common_type,
    concrete_type, declared_types, resolve_function, resolve_operator,
};
pub use routine::{Accumulator, Aggregate, Builtin, Call, Function, Implementation, Operator, Rows, SetFunction};
pub use scalar::boolean::parse_bool;
pub use scalar::float::format as format_float;
pub use scalar::inet::Inet;
pub use signature::{Signature, Volatility};
pub use ty::{BaseType, Category, Type};
pub use typmod::{Typmod, TypmodRules};
pub use user_type::spell_types;
pub use window::{RangeEdge, WindowFunction, WindowKind, range_offset_types};
pub use zone::TimeZone;

#[cfg(test)]
mod tests;
