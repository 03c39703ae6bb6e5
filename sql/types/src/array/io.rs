//! Arrays as text and in binary.

use tuplock_base::{Error, Oid, Result, bail, error, memory};

use super::{Array, Dimension, Dimensions, MAX_DIMENSIONS, check_dimension_count, element_count};
use crate::datum::check_size;
use crate::io::{Context, Io, is_space, put, take};
use crate::{Datum, Type};

pub const IO: Io = Io { input, output, receive, send };

/// No value can be read as anyarray, but a column of the catalogs has that type.
pub const ANY_IO: Io = Io { output, send, ..crate::io::NONE };

/// int2vector and oidvector are numbers with spaces between them.
pub const VECTOR_IO: Io = Io {
    input: |text, cx| {
        let values = text
            .split_ascii_whitespace()
            .map(|word| memory::check().and_then(|()| element_type(cx).input(word, cx.env)));
        Ok(Array::vector(element_type(cx), values.collect::<Result<Vec<_>>>()?).into())
    },
    output: |value, _, out| {
        put(out, value.as_array().values.iter().map(|value| value.as_int().to_string()).collect::<Vec<_>>().join(" "))
    },
    receive: |bytes, cx| {
        let value = receive(bytes, cx)?;
        let array = value.as_array();
        if !matches!(*array.dimensions, [] | [Dimension { lower: 0, .. }]) || array.values.contains(&Datum::Null) {
            bail!(INVALID_BINARY_REPRESENTATION, "invalid {} data", cx.ty);
        }
        Ok(value)
    },
    send,
};

fn element_type(cx: &Context) -> Type {
    cx.ty.element().expect("only array types have this I/O")
}

fn input(text: &str, cx: &Context) -> Result<Datum> {
    let mut parser = Parser {
        text,
        rest: text,
        cx,
        delimiter: cx.ty.delimiter(),
        lengths: Vec::new(),
        depth: None,
        values: Vec::new(),
    };
    let declared = parser.bounds()?;
    if !parser.eat('{') {
        return Err(parser.malformed(match *declared {
            [] => "Array value must start with \"{\" or dimension information.",
            _ => "Array contents must start with \"{\".",
        }));
    }
    let mismatch = match *declared {
        [] => "Multidimensional arrays must have sub-arrays with matching dimensions.",
        _ => "Specified array dimensions do not match array contents.",
    };
    parser.lengths = declared.iter().map(|dimension| Some(dimension.length)).collect();
    parser.depth = declared.len().checked_sub(1);
    parser.list(0, mismatch)?;
    if parser.peek().is_some() {
        return Err(parser.malformed("Junk after closing right brace."));
    }
    let found = parser.lengths.iter().flatten().map(|&length| Dimension { lower: 1, length }).collect();
    let dimensions = if declared.is_empty() { found } else { declared };
    Ok(Array::shaped(element_type(cx), &dimensions, parser.values)?.into())
}

struct Parser<'a> {
    text: &'a str,
    rest: &'a str,
    cx: &'a Context<'a>,
    delimiter: char,
    /// The length of the lists at each level, once one has been seen.
    lengths: Vec<Option<i32>>,
    /// The level that holds the elements, once one has been seen.
    depth: Option<usize>,
    values: Vec<Datum>,
}

fn too_many_dimensions() -> Error {
    error!(PROGRAM_LIMIT_EXCEEDED, "number of array dimensions exceeds the maximum allowed ({MAX_DIMENSIONS})")
}

impl Parser<'_> {
    fn malformed(&self, detail: &str) -> Error {
        error!(INVALID_TEXT_REPRESENTATION, "malformed array literal: \"{}\"", self.text).detail(detail)
    }

    fn unexpected(&self, found: Option<char>) -> Error {
        match found {
            None => self.malformed("Unexpected end of input."),
            Some(c) if "{}".contains(c) || c == self.delimiter => {
                self.malformed(&format!("Unexpected \"{c}\" character."))
            }
            Some(_) => self.malformed("Unexpected array element."),
        }
    }

    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start_matches(is_space);
        self.rest.chars().next()
    }

    fn eat(&mut self, wanted: char) -> bool {
        let found = self.peek() == Some(wanted);
        self.rest = &self.rest[usize::from(found)..];
        found
    }

    fn bound(&mut self, missing: &str) -> Result<i32> {
        let rest =
            self.rest.strip_prefix(['-', '+']).unwrap_or(self.rest).trim_start_matches(|c: char| c.is_ascii_digit());
        let number = &self.rest[..self.rest.len() - rest.len()];
        self.rest = rest;
        if !number.ends_with(|c: char| c.is_ascii_digit()) {
            return Err(self.malformed(missing));
        }
        number.parse().map_err(|_| error!(PROGRAM_LIMIT_EXCEEDED, "array bound is out of integer range"))
    }

    /// Reads the optional bounds, such as `[1:2][0:3]=`.
    fn bounds(&mut self) -> Result<Dimensions> {
        let mut dimensions = Dimensions::new();
        while self.eat('[') {
            if dimensions.len() == MAX_DIMENSIONS {
                return Err(too_many_dimensions());
            }
            let first = self.bound("\"[\" must introduce explicitly-specified array dimensions.")?;
            let (lower, upper) = if self.rest.starts_with(':') && self.eat(':') {
                (first, self.bound("Missing array dimension value.")?)
            } else {
                (1, first)
            };
            if !(self.rest.starts_with(']') && self.eat(']')) {
                return Err(self.malformed("Missing \"]\" after array dimensions."));
            }
            if upper < lower {
                bail!(ARRAY_SUBSCRIPT_ERROR, "upper bound cannot be less than lower bound");
            }
            dimensions.push(Dimension::between(lower, upper)?);
        }
        if !dimensions.is_empty() && !self.eat('=') {
            return Err(self.malformed("Missing \"=\" after array dimensions."));
        }
        Ok(dimensions)
    }

    /// Reads from after an opening brace up to its closing brace.
    fn list(&mut self, level: usize, mismatch: &str) -> Result<()> {
        if level == MAX_DIMENSIONS {
            return Err(too_many_dimensions());
        }
        if self.depth.is_some_and(|depth| level > depth) {
            return Err(self.malformed(mismatch));
        }
        self.lengths.resize(self.lengths.len().max(level + 1), None);
        let mut length = 0;
        while !self.eat('}') {
            if length > 0 && !self.eat(self.delimiter) {
                return Err(self.unexpected(self.rest.chars().next()));
            }
            length += 1;
            if self.eat('{') {
                self.list(level + 1, mismatch)?;
                continue;
            }
            let value = self.element()?;
            self.values.push(value);
            memory::check()?;
            if *self.depth.get_or_insert(self.lengths.len() - 1) != level {
                return Err(self.malformed(mismatch));
            }
        }
        if *self.lengths[level].get_or_insert(length) != length {
            return Err(self.malformed(mismatch));
        }
        Ok(())
    }

    fn element(&mut self) -> Result<Datum> {
        const MISQUOTED: &str = "Incorrectly quoted array element.";
        let (found, ends) = (self.peek(), [self.delimiter, '}']);
        if found.is_none_or(|c| ends.contains(&c)) {
            return Err(self.unexpected(found));
        }
        let quoted = self.eat('"');
        // Spaces at the end are dropped, unless they are quoted or escaped.
        let (mut text, mut protected) = (String::new(), None);
        let mut chars = self.rest.chars();
        loop {
            self.rest = chars.as_str();
            match chars.next() {
                Some('\\') => {
                    text.push(chars.next().ok_or_else(|| self.unexpected(None))?);
                    protected = Some(text.len());
                }
                Some('"') if quoted => {
                    (self.rest, protected) = (chars.as_str(), Some(text.len()));
                    match self.peek() {
                        Some('{') | None => break,
                        Some(c) if ends.contains(&c) => break,
                        _ => return Err(self.malformed(MISQUOTED)),
                    }
                }
                Some(c) if !quoted && ends.contains(&c) => break,
                Some(c) if quoted || !"\"{".contains(c) => text.push(c),
                Some('"') => return Err(self.malformed(MISQUOTED)),
                found => return Err(self.unexpected(found)),
            }
        }
        text.truncate(text.trim_end_matches(is_space).len().max(protected.unwrap_or(0)));
        if protected.is_none() && text.eq_ignore_ascii_case("null") {
            return Ok(Datum::Null);
        }
        element_type(self.cx).input_with_typmod(&text, self.cx.typmod, self.cx.env)
    }
}

impl Array {
    /// Formats the bounds as `[1:2][0:3]`.
    pub(crate) fn bounds_text(&self) -> String {
        self.dimensions.iter().map(|dimension| format!("[{}:{}]", dimension.lower, dimension.upper())).collect()
    }

    /// How many sub-arrays, the whole included, begin at an offset. As many end just before it.
    pub(crate) fn boundaries_at(&self, offset: usize) -> usize {
        let mut size = 1;
        let divides = |dimension: &&Dimension| {
            size *= dimension.length as usize;
            offset.is_multiple_of(size)
        };
        self.dimensions.iter().rev().take_while(divides).count()
    }
}

fn output(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    let (array, start) = (value.as_array(), out.len());
    if array.values.is_empty() {
        return put(out, "{}");
    }
    if array.dimensions.iter().any(|dimension| dimension.lower != 1) {
        put(out, array.bounds_text() + "=")?;
    }
    let (mut text, delimiter) = (Vec::new(), array.element.delimiter() as u8);
    for (offset, value) in array.values.iter().enumerate() {
        out.extend((offset > 0).then_some(delimiter));
        out.resize(out.len() + array.boundaries_at(offset), b'{');
        if value.is_null() {
            out.extend(b"NULL");
        } else {
            text.clear();
            array.element.output(value, cx.env, &mut text)?;
            check_size(out.len() - start + text.len())?;
            put_element(&text, delimiter, out);
        }
        out.resize(out.len() + array.boundaries_at(offset + 1), b'}');
    }
    Ok(())
}

fn put_element(text: &[u8], delimiter: u8, out: &mut Vec<u8>) {
    let special = |&byte: &u8| byte == delimiter || b"\"\\{}".contains(&byte) || is_space(byte.into());
    let quote = (text.is_empty() || text.eq_ignore_ascii_case(b"null") || text.iter().any(special)).then_some(b'"');
    out.extend(quote);
    for &byte in text {
        out.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
        out.push(byte);
    }
    out.extend(quote);
}

fn receive(bytes: &mut &[u8], cx: &Context) -> Result<Datum> {
    let word = |bytes: &mut &[u8]| take(bytes).map(i32::from_be_bytes);
    let (count, flags, oid, element) = (word(bytes)?, word(bytes)?, Oid(word(bytes)? as u32), element_type(cx));
    if count < 0 {
        bail!(INVALID_BINARY_REPRESENTATION, "invalid number of dimensions: {count}");
    }
    check_dimension_count(count as usize)?;
    if !matches!(flags, 0 | 1) {
        bail!(INVALID_BINARY_REPRESENTATION, "invalid array flags");
    }
    if oid != element.oid() && oid < Oid::FIRST_USER && element.is_builtin() {
        let (name, expected) = (Type::from_oid(oid).map_or("???".into(), |ty| ty.to_string()), element.oid());
        bail!(
            DATATYPE_MISMATCH,
            "binary data has array element type {oid} ({name}) instead of expected {expected} ({element})"
        );
    }
    let dimensions = (0..count)
        .map(|_| Ok(Dimension { length: word(bytes)?, lower: word(bytes)? }))
        .collect::<Result<Dimensions>>()?;
    let mut values = Vec::new();
    for number in 1..=element_count(&dimensions)? {
        let length = word(bytes)?;
        memory::check()?;
        values.push(match usize::try_from(length).ok().and_then(|length| bytes.split_off(..length)) {
            _ if length == -1 => Datum::Null,
            None => bail!(INVALID_BINARY_REPRESENTATION, "insufficient data left in message"),
            Some(mut item) => {
                let value = (element.io().receive)(&mut item, &Context { ty: element.base(), ..*cx })?;
                if !item.is_empty() {
                    bail!(INVALID_BINARY_REPRESENTATION, "improper binary format in array element {number}");
                }
                element.fit_domain(value, cx.env)?
            }
        });
    }
    Ok(Array::shaped(element, &dimensions, values)?.into())
}

fn send(value: &Datum, cx: &Context, out: &mut Vec<u8>) -> Result<()> {
    let array = value.as_array();
    let has_nulls = array.values.iter().any(Datum::is_null);
    let header = [array.dimensions.len() as i32, has_nulls.into(), array.element.oid().0 as i32];
    let bounds = array.dimensions.iter().flat_map(|dimension| [dimension.length, dimension.lower]);
    out.extend(header.into_iter().chain(bounds).flat_map(i32::to_be_bytes));
    array.values.iter().try_for_each(|value| array.element.send_with_length(value, cx.env, out))
}
