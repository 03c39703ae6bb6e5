//! The values of `ltree`. Each is held as bytes, with a zero after every label, so that paths are in the order of their
//! bytes and an ancestor is a prefix.

use tuplock_base::{Result, bail};
use tuplock_types::{Call, Datum};

use super::word::{MAX_LEVELS, Reader};

pub fn parse(text: &str) -> Result<Datum> {
    let (mut reader, mut labels) = (Reader::new("ltree", text), Vec::new());
    reader.require_few_levels("labels")?;
    while !text.is_empty() && (labels.is_empty() || reader.eat('.')) {
        let label = reader.label()?;
        reader.require_short(label)?;
        labels.push(label.as_bytes());
    }
    reader.require_end()?;
    Ok(from_labels(&labels))
}

pub fn to_text(path: &Datum) -> String {
    labels(path).join(&b'.').into_iter().map(char::from).collect()
}

pub fn labels(path: &Datum) -> Vec<&[u8]> {
    path.as_bytes().split(|it| *it == 0).filter(|it| !it.is_empty()).collect()
}

fn from_labels(labels: &[&[u8]]) -> Datum {
    labels.iter().flat_map(|it| it.iter().copied().chain([0])).collect::<Vec<_>>().into()
}

/// A path counts as its own ancestor.
pub fn is_ancestor(path: &Datum, of: &Datum) -> bool {
    of.as_bytes().starts_with(path.as_bytes())
}

pub fn concatenate(a: &Datum, b: &Datum) -> Result<Datum> {
    let all = [labels(a), labels(b)].concat();
    if all.len() > MAX_LEVELS {
        let count = all.len();
        bail!(PROGRAM_LIMIT_EXCEEDED, "number of ltree levels ({count}) exceeds the maximum allowed ({MAX_LEVELS})");
    }
    Ok(from_labels(&all))
}

pub fn part(path: &Datum, start: i64, end: i64) -> Result<Datum> {
    let labels = labels(path);
    if !(0..labels.len() as i64).contains(&start) || start > end {
        bail!(INVALID_PARAMETER_VALUE, "invalid positions");
    }
    Ok(from_labels(&labels[start as usize..labels.len().min(end as usize)]))
}

/// A negative start counts from the end, and a negative length leaves out that many labels at the end.
pub fn subpath(args: &[Datum], _: &Call) -> Result<Datum> {
    let count = labels(&args[0]).len() as i64;
    // PostgreSQL goes round a second time if the start is still negative.
    let from_end = |start| if start < 0 { start + count } else { start };
    let start = from_end(from_end(args[1].as_int()));
    let end = args.get(2).map(Datum::as_int).map_or(count, |length| length + if length < 0 { count } else { start });
    part(&args[0], start, end)
}

pub fn index(args: &[Datum], call: &Call) -> Result<Datum> {
    let (path, sought) = (labels(&args[0]), labels(&args[1]));
    let start = args.get(2).map_or(0, Datum::as_int);
    let start = if start < 0 { (path.len() as i64 + start).max(0) } else { start };
    for position in (start as usize..path.len()).filter(|_| !sought.is_empty()) {
        call.env.check_interrupts()?;
        if path[position..].starts_with(&sought) {
            return Ok((position as i64).into());
        }
    }
    Ok((-1).into())
}

/// Here no path counts as its own ancestor, so the empty one has none.
pub fn common_ancestor(paths: &[Datum], _: &Call) -> Result<Datum> {
    let parents = paths.iter().map(|path| Some(labels(path).split_last()?.1.to_vec()));
    let common =
        parents.reduce(|a, b| Some(a?.into_iter().zip(b?).map_while(|(a, b)| (a == b).then_some(a)).collect()));
    Ok(common.flatten().map(|it| from_labels(&it)).into())
}

pub fn hash(path: &Datum, seed: u64) -> u64 {
    match &labels(path)[..] {
        [] => seed.wrapping_add(1),
        labels => {
            labels.iter().fold(1, |all, it| all.wrapping_mul(31).wrapping_add(Datum::from(*it).seeded_hash(seed)))
        }
    }
}
