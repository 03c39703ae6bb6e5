//! The bytes that hold an hstore. Their order is PostgreSQL's order of hstores.
//!
//! Keys and values alternate, with the keys in the order of their length and then of their bytes. First come all their
//! texts and a zero, and then big-endian words: the number of pairs, and for each text twice the place where it ends.
//! That of a null is one more.

use tuplock_base::Result;
use tuplock_types::{Datum, check_size};

pub type Pair<'a> = (&'a str, Option<&'a str>);

fn rank(key: &str) -> (usize, &str) {
    (key.len(), key)
}

/// Among pairs with the same key, the first stays.
pub fn build(mut pairs: Vec<Pair>) -> Result<Datum> {
    pairs.sort_by_key(|pair| rank(pair.0));
    pairs.dedup_by_key(|pair| pair.0);
    let texts = pairs.iter().flat_map(|(key, value)| [Some(*key), *value]);
    check_size(texts.clone().map(|it| 4 + it.map_or(0, str::len)).sum())?;
    let mut bytes: Vec<u8> = texts.clone().flatten().flat_map(str::bytes).chain([0]).collect();
    bytes.extend((pairs.len() as u32).to_be_bytes());
    let mut end = 0;
    for text in texts {
        end += text.map_or(0, str::len) as u32;
        bytes.extend((2 * end + u32::from(text.is_none())).to_be_bytes());
    }
    Ok(bytes.into())
}

/// Returns the texts, and for each where it ends and whether it is null.
fn parts(hstore: &Datum) -> (&str, impl ExactSizeIterator<Item = (usize, bool)>) {
    let texts = hstore.as_bytes().split(|it| *it == 0).next().unwrap_or_default();
    let words = hstore.as_bytes()[texts.len() + 5..].as_chunks().0.iter().map(|it| u32::from_be_bytes(*it) as usize);
    (str::from_utf8(texts).unwrap_or_default(), words.map(|it| (it / 2, it % 2 == 1)))
}

pub fn read(hstore: &Datum) -> Vec<Pair<'_>> {
    let ((texts, ends), mut start) = (parts(hstore), 0);
    let mut texts =
        ends.map(|(end, is_null)| Some(&texts[std::mem::replace(&mut start, end)..end]).filter(|_| !is_null));
    std::iter::from_fn(|| Some((texts.next()??, texts.next()?))).collect()
}

pub fn find<'a>(pairs: &[Pair<'a>], key: &str) -> Option<Pair<'a>> {
    pairs.binary_search_by(|pair| rank(pair.0).cmp(&rank(key))).ok().map(|index| pairs[index])
}

/// Hashes the bytes that PostgreSQL would store.
pub fn hash(hstore: &Datum, seed: u64) -> u64 {
    let (texts, ends) = parts(hstore);
    let count = (ends.len() / 2) as u32 | 1 << 31;
    let words =
        ends.enumerate().map(|(at, (end, is_null))| end as u32 | u32::from(is_null) << 30 | u32::from(at == 0) << 31);
    let bytes = [count].into_iter().chain(words).flat_map(u32::to_le_bytes).chain(texts.bytes());
    Datum::from(bytes.collect::<Vec<_>>()).seeded_hash(seed)
}
