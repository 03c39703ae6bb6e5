//! The size that a tuple has on PostgreSQL, which decides its page and so its ctid.
//!
//! It is exact for a tuple that is not toasted. Past about 2 kB, PostgreSQL compresses the largest values and then
//! moves them out of line until the tuple is small enough. That order is kept here, but the size of a compressed
//! value is only estimated, from its repetitions.

use crate::json::Json;
use crate::{Array, Category, Datum, Numeric, Range, Type, Typmod, text_search};

const TUPLE_HEADER: usize = 23;
const MAX_ALIGNMENT: usize = 8;
const VARLENA_HEADER: usize = 4;
/// Up to this size, a value has a header of one byte and no alignment.
const MAX_SHORT_VARLENA: usize = 127;
const TOAST_THRESHOLD: usize = 2032;
const TOAST_POINTER: usize = 18;
const MAX_TUPLE: usize = 8160;
/// A match of pglz can lie this far back, and can be `MAX_MATCH` bytes long.
const WINDOW: usize = 4096;
const MAX_MATCH: usize = 273;
const INDEX_HEADER: usize = 8;
const INDEX_COMPRESSION_THRESHOLD: usize = 510;

#[derive(Clone, Copy, PartialEq)]
struct Attribute {
    size: usize,
    alignment: usize,
}

const POINTER: Attribute = Attribute { size: TOAST_POINTER, alignment: 1 };

/// The length of the tuple as PostgreSQL would store it (`lp_len`: with its header, not padded at the end). It
/// exceeds a page only where PostgreSQL says "row is too big".
pub fn stored_size(types: &[Type], values: &[Datum]) -> usize {
    stored_tuple(types, values).0
}

/// Returns [`stored_size`], and the columns whose values go to the TOAST table.
#[inline]
pub fn stored_tuple(types: &[Type], values: &[Datum]) -> (usize, Vec<usize>) {
    let (header, present) = (header_size(values), present(types, values));
    if let size @ ..=TOAST_THRESHOLD = lay_out(header, present.clone().map(|(ty, value)| attribute(ty, value))) {
        return (size, Vec::new());
    }
    let present: Vec<_> = present.collect();
    let (stored, columns) = (toasted(header, &present), (0..values.len()).filter(|it| !values[*it].is_null()));
    let is_moved = |it: usize| stored[it] == POINTER && attribute(present[it].0, present[it].1) != POINTER;
    let out_of_line = columns.take(stored.len()).enumerate().filter(|it| is_moved(it.0)).map(|it| it.1).collect();
    (lay_out(header, stored.into_iter()), out_of_line)
}

/// The most bytes that a value of variable length can take, if its modifier sets a limit.
pub fn size_limit(ty: Type, typmod: Typmod) -> Option<usize> {
    // A character can take four bytes, and a numeric keeps four digits in two.
    match (ty, usize::try_from(typmod.0).ok()?) {
        (Type::BPCHAR | Type::VARCHAR, modifier @ 4..) => Some((modifier - 4) * 4 + 4),
        (Type::NUMERIC, modifier @ 4..) => Some(8 + (((modifier - 4) >> 16) + 6) / 4 * 2),
        (Type::BIT | Type::VARBIT, bits) => Some(8 + bits.div_ceil(8)),
        _ => None,
    }
}

/// Whether PostgreSQL gives a table with these columns a TOAST table. Each has a type, a modifier and a storage kind.
pub fn needs_toast_table(columns: impl Iterator<Item = (Type, Typmod, u8)>) -> bool {
    let (mut count, mut largest, mut can_move) = (0usize, 0usize, false);
    for (ty, typmod, storage) in columns {
        let size = usize::try_from(ty.length()).ok().or(size_limit(ty, typmod)).unwrap_or(MAX_TUPLE);
        (count, largest) = (count + 1, largest.next_multiple_of(alignment(ty)) + size);
        can_move |= ty.length() < 0 && storage != b'p';
    }
    let header = TUPLE_HEADER + count.div_ceil(8);
    can_move && header.next_multiple_of(MAX_ALIGNMENT) + largest.next_multiple_of(MAX_ALIGNMENT) > TOAST_THRESHOLD
}

/// Returns how many bytes each value takes in the tuple, without padding. A null takes none.
pub fn stored_widths(types: &[Type], values: &[Datum]) -> Vec<usize> {
    let mut stored = toasted(header_size(values), &present(types, values).collect::<Vec<_>>()).into_iter();
    values.iter().map(|value| value.non_null().and_then(|_| stored.next()).map_or(0, |it| it.size)).collect()
}

#[inline]
fn header_size(values: &[Datum]) -> usize {
    let bitmap = if values.iter().any(Datum::is_null) { values.len().div_ceil(8) } else { 0 };
    (TUPLE_HEADER + bitmap).next_multiple_of(MAX_ALIGNMENT)
}

#[inline]
fn present<'v>(types: &[Type], values: &'v [Datum]) -> impl Iterator<Item = (Type, &'v Datum)> + Clone {
    types.iter().copied().zip(values).filter(|(_, value)| !value.is_null())
}

/// The length of a B-tree's entry for these values. Large ones are compressed, but none can go out of line.
pub fn index_entry_size<'v>(columns: impl Iterator<Item = (Type, &'v Datum)> + Clone) -> usize {
    let header = if columns.clone().any(|(_, value)| value.is_null()) { 2 * INDEX_HEADER } else { INDEX_HEADER };
    let stored = columns.filter(|(_, value)| !value.is_null()).map(|(ty, value)| match attribute(ty, value) {
        plain if plain.size > INDEX_COMPRESSION_THRESHOLD && b"xm".contains(&ty.storage()) => {
            compressed(value, plain, Effort::Exact)
        }
        plain => plain,
    });
    lay_out(header, stored).next_multiple_of(MAX_ALIGNMENT)
}

/// Like [`index_entry_size`], given only the length of each value's data. A null has none.
pub fn estimated_entry_size(columns: impl Iterator<Item = (Type, Option<usize>)> + Clone) -> usize {
    let header = if columns.clone().any(|(_, length)| length.is_none()) { 2 * INDEX_HEADER } else { INDEX_HEADER };
    let stored = columns.filter_map(|(ty, length)| length.map(|length| sized(ty, || VARLENA_HEADER + length)));
    lay_out(header, stored).next_multiple_of(MAX_ALIGNMENT)
}

fn lay_out(start: usize, attributes: impl Iterator<Item = Attribute>) -> usize {
    // Alignments are powers of two, so this needs no division.
    attributes.fold(start, |offset, Attribute { size, alignment }| ((offset + alignment - 1) & !(alignment - 1)) + size)
}

fn alignment(ty: Type) -> usize {
    match ty.alignment() {
        b'c' => 1,
        b's' => 2,
        b'i' => 4,
        _ => 8,
    }
}

fn attribute(ty: Type, value: &Datum) -> Attribute {
    sized(ty, || plain_size(ty, value))
}

/// `plain_size` is asked only for a type of varying length.
#[inline]
fn sized(ty: Type, plain_size: impl FnOnce() -> usize) -> Attribute {
    if let Ok(size) = usize::try_from(ty.length()) {
        return Attribute { size, alignment: alignment(ty) };
    }
    let size = plain_size();
    if ty.storage() != b'p' && size - (VARLENA_HEADER - 1) <= MAX_SHORT_VARLENA {
        return Attribute { size: size - (VARLENA_HEADER - 1), alignment: 1 };
    }
    Attribute { size, alignment: alignment(ty) }
}

/// Returns the size of a value with a full header, as it is in memory or in an array.
pub fn plain_size(ty: Type, value: &Datum) -> usize {
    if let Ok(length) = usize::try_from(ty.length()) {
        return length;
    }
    match value {
        Datum::Text(bits) if ty.category() == Category::BitString => VARLENA_HEADER + 4 + bits.len().div_ceil(8),
        // A range stores the oid of its type, its bounds, and a byte of flags.
        Datum::Range(range) => bounds_end(ty, range, VARLENA_HEADER + 4) + 1,
        // A multirange stores the oid, a count, the offset of each range but the first, the flags, and the bounds.
        Datum::Multirange(it) => {
            let (count, alignment) =
                (it.ranges().len(), ty.base().range_type().and_then(Type::subtype).map_or(1, alignment));
            let header = VARLENA_HEADER + 8 + 4 * count.saturating_sub(1) + count;
            let sizes = it.ranges().iter().map(|range| bounds_end(ty, range, 0)).chain([header]);
            sizes.map(|size| size.next_multiple_of(alignment)).sum()
        }
        Datum::Text(_) | Datum::Bpchar(_) => VARLENA_HEADER + value.as_str().len(),
        Datum::Bytea(bytes) if ty.base() == Type::TSVECTOR => text_search::stored_size(bytes),
        // A path has three words before its points, and a polygon has one word and its bounding box.
        Datum::Bytea(bytes) if ty.category() == Category::Geometric => {
            VARLENA_HEADER + if ty.base() == Type::PATH { 12 } else { 36 } + bytes.len() / 16 * 16
        }
        Datum::Tsquery(bytes) => text_search::stored_size(&bytes[4..]),
        Datum::Bytea(bytes) => VARLENA_HEADER + bytes.len(),
        Datum::Numeric(number) => numeric_size(number),
        Datum::Inet(inet) => VARLENA_HEADER + 2 + usize::from(inet.width() / 8),
        Datum::Jsonb(json) if json.is_scalar() => json_end(json, VARLENA_HEADER + 8),
        Datum::Jsonb(json) => json_end(json, VARLENA_HEADER),
        Datum::Array(array) => array_size(array),
        Datum::Record(record) => {
            stored_size(&record.fields().iter().map(|f| f.ty).collect::<Vec<_>>(), record.values())
        }
        _ => VARLENA_HEADER,
    }
}

fn bounds_end(ty: Type, range: &Range, start: usize) -> usize {
    let subtype = ty.base().range_type().and_then(Type::subtype).unwrap_or(ty);
    lay_out(start, range.0.iter().flatten().filter_map(|it| Some(attribute(subtype, it.value.non_null()?))))
}

fn numeric_size(number: &Numeric) -> usize {
    let ((groups, weight), scale) = number.finite().map(|value| (value.groups(), value.scale)).unwrap_or_default();
    VARLENA_HEADER + if scale < 64 && (-64..64).contains(&weight) { 2 } else { 4 } + 2 * groups.len()
}

fn array_size(array: &Array) -> usize {
    let (ty, values) = (array.element(), array.values());
    let bitmap = if values.iter().any(Datum::is_null) { values.len().div_ceil(8) } else { 0 };
    let header = (16 + 8 * array.dimensions().len() + bitmap).next_multiple_of(MAX_ALIGNMENT);
    let sizes =
        values.iter().filter_map(Datum::non_null).map(|value| plain_size(ty, value).next_multiple_of(alignment(ty)));
    header + sizes.sum::<usize>()
}

/// Where a jsonb value that starts at `offset` ends. A container has a word for itself and one for each child.
fn json_end(json: &Json, offset: usize) -> usize {
    let aligned = offset.next_multiple_of(4);
    match json {
        Json::Null | Json::Bool(_) => offset,
        Json::String(text) => offset + text.len(),
        Json::Number(number) => aligned + numeric_size(number),
        Json::Array(items) => items.iter().fold(aligned + 4 + 4 * items.len(), |offset, item| json_end(item, offset)),
        Json::Object(members) => {
            let keys: usize = members.iter().map(|(key, _)| 8 + key.len()).sum();
            members.iter().fold(aligned + 4 + keys, |offset, (_, value)| json_end(value, offset))
        }
    }
}

fn toasted(header: usize, columns: &[(Type, &Datum)]) -> Vec<Attribute> {
    let mut attributes: Vec<_> = columns.iter().map(|&(ty, value)| attribute(ty, value)).collect();
    let total = |attributes: &[Attribute]| lay_out(header, attributes.iter().copied());
    if total(&attributes) <= TOAST_THRESHOLD {
        return attributes;
    }
    // Each pass takes the values of one storage kind, largest first, for as long as the tuple is over a limit.
    let mut pass = |storage: u8, limit: usize, shrink: &dyn Fn(&Datum, Attribute) -> Attribute| {
        let mut order: Vec<_> = (0..columns.len()).filter(|&index| columns[index].0.storage() == storage).collect();
        order.sort_by_key(|&index| std::cmp::Reverse(attributes[index].size));
        for index in order {
            if attributes[index].size > TOAST_POINTER.next_multiple_of(MAX_ALIGNMENT) && total(&attributes) > limit {
                attributes[index] = shrink(columns[index].1, attributes[index]);
            }
        }
    };
    pass(b'x', TOAST_THRESHOLD, &|value, attribute| match compressed(value, attribute, Effort::Estimate) {
        attribute if header + attribute.size > TOAST_THRESHOLD => POINTER,
        attribute => attribute,
    });
    pass(b'x', TOAST_THRESHOLD, &|_, _| POINTER);
    pass(b'm', TOAST_THRESHOLD, &|value, attribute| compressed(value, attribute, Effort::Estimate));
    pass(b'm', MAX_TUPLE, &|_, _| POINTER);
    attributes
}

/// The effort is the number of earlier places with the same hash that are tried for a match.
#[derive(Clone, Copy)]
enum Effort {
    Estimate = 1,
    Exact = WINDOW as isize,
}

fn compressed(value: &Datum, plain: Attribute, effort: Effort) -> Attribute {
    // Nothing larger fits in a page, however well it compresses.
    let room = if let Effort::Exact = effort { MAX_TUPLE } else { TOAST_THRESHOLD };
    if !(32..room * MAX_MATCH / 3).contains(&plain.size) {
        return plain;
    }
    let encoded;
    let bytes = match value {
        Datum::Text(_) | Datum::Bpchar(_) => value.as_str().as_bytes(),
        Datum::Bytea(bytes) => bytes,
        _ => {
            encoded = super::row::to_bytes(std::slice::from_ref(value));
            &encoded
        }
    };
    pglz_size(bytes, effort).map_or(plain, |size| Attribute { size: plain.size.min(size + 8), alignment: 4 })
}

/// Sizes pglz's output from its literals and matches. pglz gives up unless it matches early and saves a quarter.
fn pglz_size(bytes: &[u8], effort: Effort) -> Option<usize> {
    const FIRST_MATCH_BY: usize = 1024;
    const GOOD_MATCH: usize = 128;
    let slot = |at: usize| bytes[at..].iter().take(4).fold(0, |hash, &byte| hash << 2 ^ usize::from(byte)) % WINDOW;
    // The places with one hash form a chain, from the latest back.
    let (mut latest, mut previous) = (vec![None; WINDOW], vec![None; WINDOW]);
    let (mut at, mut size, mut items) = (0, 0, 0usize);
    while at < bytes.len() {
        let chain = std::iter::successors(latest[slot(at)], |earlier: &usize| previous[earlier % WINDOW]);
        let (mut longest, mut good_enough) = (0, GOOD_MATCH);
        for earlier in chain.take_while(|earlier| at - earlier < WINDOW - 1).take(effort as usize) {
            let same = bytes[earlier..].iter().zip(&bytes[at..]).take(MAX_MATCH).take_while(|(a, b)| a == b).count();
            longest = longest.max(same);
            if longest >= good_enough {
                break;
            }
            good_enough -= good_enough / 10;
        }
        let (length, cost) = match longest {
            18.. => (longest, 3),
            3.. => (longest, 2),
            _ if size == at && size + items.div_ceil(8) >= FIRST_MATCH_BY => return None,
            _ => (1, 1),
        };
        (at..at + length).for_each(|at| previous[at % WINDOW] = latest[slot(at)].replace(at));
        (at, size, items) = (at + length, size + cost, items + 1);
    }
    Some(size + items.div_ceil(8)).filter(|size| 4 * size < 3 * bytes.len())
}
