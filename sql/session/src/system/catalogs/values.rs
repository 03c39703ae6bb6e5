//! The forms in which the catalogs show values.

use tuplock_types::{Array, Datum, Type};

pub fn letter(letter: char) -> Datum {
    Datum::char(letter as u8)
}

pub fn count(count: usize) -> i64 {
    count as i64
}

/// Converts a column's position to its `attnum`.
pub fn column_number(position: usize) -> i64 {
    count(position) + 1
}

pub fn column_numbers(positions: &[usize]) -> Array {
    Array::new(Type::INT2, positions.iter().copied().map(column_number))
}

/// Formats options as `{name=value,...}`, or as null if there are none.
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
