//! The multirange types. A value is a list of ranges in order, of which none is empty and no two touch.

use std::sync::Arc;

use tuplock_base::{Result, bail, error, memory};

use crate::io::{Context, Io, is_space, put, take, trim};
use crate::record::take_item;
use crate::{Datum, Range, Type, range};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Multirange(Vec<Range>);

pub(crate) const IO: Io = Io { input, output, receive, send };

impl Multirange {
    /// Returns the union of some ranges.
    pub(crate) fn new(ranges: impl IntoIterator<Item = Range>) -> Multirange {
        let mut all: Vec<_> = ranges.into_iter().filter_map(|it| it.0).collect();
        all.sort();
        all.dedup_by(|[lower, upper], [start, end]| {
            let is_joined = *lower <= end.next(1);
            if is_joined && lower == start {
                std::mem::swap(start, lower);
            }
            if is_joined && upper >= end {
                std::mem::swap(end, upper);
            }
            is_joined
        });
        Multirange(all.into_iter().map(|it| Range(Some(it))).collect())
    }

    pub fn ranges(&self) -> &[Range] {
        &self.0
    }

    /// Returns values that order as the multirange does, for the codecs.
    pub(crate) fn to_values(&self) -> Vec<Datum> {
        self.0.iter().flat_map(Range::to_values).collect()
    }

    pub(crate) fn from_values(mut values: impl Iterator<Item = Datum>) -> Multirange {
        Multirange(std::iter::repeat_with(|| Range::from_values(&mut values)).take_while(|it| it.0.is_some()).collect())
    }
}

impl From<Multirange> for Datum {
    fn from(multirange: Multirange) -> Datum {
        Datum::Multirange(Arc::new(multirange))
    }
}

impl Datum {
    /// Returns the ranges of a multirange, or a range itself unless it is empty.
    pub fn as_ranges(&self) -> &[Range] {
        match self {
            Datum::Multirange(it) => &it.0,
            _ if self.as_range().0.is_none() => &[],
            _ => std::slice::from_ref(self.as_range()),
        }
    }

    /// Returns the smallest range that covers a range or a multirange.
    pub fn extent(&self) -> Range {
        let ranges = self.as_ranges();
        ranges.first().zip(ranges.last()).map_or(Range(None), |(first, last)| first.until_end_of(last))
    }
}

fn member_type(cx: &Context) -> Type {
    cx.ty.range_type().expect("only multirange types have this I/O")
}

fn input(text: &str, cx: &Context) -> Result<Datum> {
    let malformed =
        |detail: &str| error!(INVALID_TEXT_REPRESENTATION, "malformed multirange literal: \"{text}\"").detail(detail);
    let instead_of =
        |rest: &str, expected| malformed(if trim(rest).is_empty() { "Unexpected end of input." } else { expected });
    let rest = text.trim_start_matches(is_space).strip_prefix('{').ok_or_else(|| malformed("Missing left brace."))?;
    let (mut rest, mut ranges) = (rest.trim_start_matches(is_space), Vec::new());
    let mut has_more = !rest.starts_with('}');
    while has_more {
        let start = rest;
        rest = match start.split_at_checked(5) {
            Some((word, after)) if word.eq_ignore_ascii_case("empty") => after,
            _ if start.starts_with(['[', '(']) => {
                take_item(&mut rest, ")]").ok_or_else(|| instead_of("", ""))?;
                &rest[1..]
            }
            _ => return Err(instead_of(start, "Expected range start.")),
        };
        ranges.push(member_type(cx).input(&start[..start.len() - rest.len()], cx.env)?.as_range().clone());
        memory::check()?;
        rest = rest.trim_start_matches(is_space);
        has_more = rest.starts_with(',');
        rest = rest[usize::from(has_more)..].trim_start_matches(is_space);
    }
    let after = rest.strip_prefix('}').ok_or_else(|| instead_of(rest, "Expected comma or end of multirange."))?;
    if !trim(after).is_empty() {
        return Err(malformed("Junk after closing right brace."));
    }
    Ok(Multirange::new(ranges).into())
}

fn output(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    out.push(b'{');
    for (position, member) in value.as_ranges().iter().enumerate() {
        out.extend((position > 0).then_some(b','));
        range::write(member, cx, out)?;
    }
    put(out, "}")
}

fn receive(bytes: &mut &[u8], cx: &Context) -> Result<Datum> {
    let mut ranges = Vec::new();
    for _ in 0..u32::from_be_bytes(take(bytes)?) {
        let length = u32::from_be_bytes(take(bytes)?) as usize;
        let Some(item) = bytes.split_off(..length) else {
            bail!(PROTOCOL_VIOLATION, "insufficient data left in message")
        };
        ranges.push(member_type(cx).receive(item, cx.env)?.as_range().clone());
        memory::check()?;
    }
    Ok(Multirange::new(ranges).into())
}

fn send(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    put(out, (value.as_ranges().len() as u32).to_be_bytes())?;
    value.as_ranges().iter().try_for_each(|it| member_type(cx).send_with_length(&it.clone().into(), cx.env, out))
}
