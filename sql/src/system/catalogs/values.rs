//! The forms in which the catalogs show values.

use tuplock_base::Oid;
use tuplock_types::{Array, Datum, Type};

pub use super::acl_items::acl;
use crate::catalog::data_type::definer;
use crate::catalog::{Catalog, Object};

pub fn letter(letter: char) -> Datum {
    Datum::char(letter as u8)
}

pub fn count(count: usize) -> i64 {
    count as i64
}

/// `attnum`.
pub fn column_number(position: usize) -> i64 {
    count(position) + 1
}

pub fn column_numbers(positions: &[usize]) -> Array {
    Array::new(Type::INT2, positions.iter().copied().map(column_number))
}

/// The bits of a [`part_oid`] that number the part, and those that it keeps of the whole.
const PART_BITS: u32 = 11;
const WHOLE_BITS: u32 = 20;

/// An oid for what has a row of its own on PostgreSQL and is part of another object here. It is above those of objects.
pub fn part_oid(whole: Oid, part: usize) -> Oid {
    Oid(1 << 31 | whole.0 << PART_BITS | part as u32 & ((1 << PART_BITS) - 1))
}

/// The object with this oid, or those that it may be a part of.
pub fn wholes_of(catalog: &Catalog, oid: Oid) -> impl Iterator<Item = &Object> {
    let first = oid.0 >> PART_BITS & ((1 << WHOLE_BITS) - 1);
    let wholes = (oid.0 >> 31 == 1).then(|| (first..=catalog.last_oid().0).step_by(1 << WHOLE_BITS).map(Oid));
    let definer = (!catalog.local.contains(oid)).then(|| catalog.type_by_oid(oid)).flatten().and_then(definer);
    [oid].into_iter().chain(definer).chain(wholes.into_iter().flatten()).filter_map(|oid| catalog.get(oid))
}

/// `{name=value,...}`, or null if there are none.
pub fn options<'a>(options: impl IntoIterator<Item = (&'a String, &'a String)>) -> Option<Array> {
    let items: Vec<String> = options.into_iter().map(|(name, value)| format!("{name}={value}")).collect();
    (!items.is_empty()).then(|| Array::new(Type::TEXT, items))
}

pub fn pairs(pairs: &[(String, String)]) -> Option<Array> {
    options(pairs.iter().map(|(name, value)| (name, value)))
}

pub fn connection_limit(limit: Option<u32>) -> i64 {
    limit.map_or(-1, i64::from)
}
