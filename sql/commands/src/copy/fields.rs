//! The fields of a line in the text and CSV formats, read and written.

use std::ops::Range;

use tuplock_base::{Result, bail};
use tuplock_types::utf8;

use super::options::{Layout, Options};

/// The control characters that the text format writes as a backslash and a letter.
const ESCAPES: [(u8, u8); 6] = [(8, b'b'), (12, b'f'), (b'\n', b'n'), (b'\r', b'r'), (b'\t', b't'), (11, b'v')];

/// The fields of one line. It is reused for the next.
#[derive(Default)]
pub struct Fields {
    bytes: Vec<u8>,
    /// The range of each field in `bytes`, and its range in the line.
    spans: Vec<(Range<usize>, Range<usize>)>,
}

impl Fields {
    pub fn count(&self) -> usize {
        self.spans.len()
    }

    pub fn value(&self, position: usize) -> &[u8] {
        &self.bytes[self.span(position)]
    }

    /// The text that all values are in, if that is valid. One check is much quicker than one for each.
    pub fn all_as_text(&self) -> Option<&str> {
        utf8(&self.bytes).ok()
    }

    /// Where a value is in the text of [`Fields::all_as_text`].
    pub fn span(&self, position: usize) -> Range<usize> {
        self.spans[position].0.clone()
    }

    /// The field as written, with its quotes and escapes, which tell a null from the same text.
    pub fn written<'l>(&self, position: usize, line: &'l [u8]) -> &'l [u8] {
        &line[self.spans[position].1.clone()]
    }

    pub fn split(&mut self, line: &[u8], options: &Options<'_>) -> Result<()> {
        self.bytes.clear();
        self.spans.clear();
        let mut at = 0;
        if memchr::memchr(if options.layout == Layout::Csv { options.quote } else { b'\\' }, line).is_none() {
            // As on most lines, each field is just what is written.
            self.bytes.extend_from_slice(line);
            for field in line.split(|byte| *byte == options.delimiter) {
                self.spans.push((at..at + field.len(), at..at + field.len()));
                at += field.len() + 1;
            }
        }
        while at <= line.len() {
            let start = self.bytes.len();
            let length = if options.layout == Layout::Csv {
                self.csv(&line[at..], options)?
            } else {
                self.text(&line[at..], options.delimiter)
            };
            self.spans.push((start..self.bytes.len(), at..at + length));
            at += length + 1;
        }
        Ok(())
    }

    /// Reads one field, and returns its length in the line.
    fn text(&mut self, line: &[u8], delimiter: u8) -> usize {
        let mut at = memchr::memchr2(delimiter, b'\\', line).unwrap_or(line.len());
        self.bytes.extend_from_slice(&line[..at]);
        while let Some(&byte) = line.get(at).filter(|byte| **byte != delimiter) {
            let (value, length) = if byte == b'\\' { unescape(&line[at + 1..]) } else { (Some(byte), 0) };
            self.bytes.extend(value);
            at += 1 + length;
        }
        at
    }

    fn csv(&mut self, line: &[u8], &Options { delimiter, quote, escape, .. }: &Options<'_>) -> Result<usize> {
        let (mut at, mut is_quoted) = (0, false);
        loop {
            match line[at..] {
                [] if is_quoted => bail!(BAD_COPY_FILE_FORMAT, "unterminated CSV quoted field"),
                [] => return Ok(at),
                [first, next, ..] if is_quoted && first == escape && (next == quote || next == escape) => {
                    self.bytes.push(next);
                    at += 1;
                }
                [first, ..] if first == quote => is_quoted = !is_quoted,
                [first, ..] if first == delimiter && !is_quoted => return Ok(at),
                [first, ..] => self.bytes.push(first),
            }
            at += 1;
        }
    }
}

/// What follows a backslash: the byte that it means, and how long it is.
fn unescape(rest: &[u8]) -> (Option<u8>, usize) {
    let number = |skipped: usize, most: usize, radix: u32| {
        let digits = rest[skipped..].iter().take(most).map_while(|byte| char::from(*byte).to_digit(radix));
        let (value, length) = digits.fold((0, skipped), |(value, length), digit| (value * radix + digit, length + 1));
        (Some(value as u8), length)
    };
    match rest {
        [] => (None, 0),
        [b'0'..=b'7', ..] => number(0, 3, 8),
        [b'x', digit, ..] if digit.is_ascii_hexdigit() => number(1, 2, 16),
        [letter, ..] => (Some(ESCAPES.iter().find(|(_, it)| it == letter).map_or(*letter, |(byte, _)| *byte)), 1),
    }
}

/// Appends a value that is not null. `must_quote` has CSV quote it whatever it holds.
pub fn write(value: &[u8], options: &Options<'_>, must_quote: bool, out: &mut Vec<u8>) {
    let Options { delimiter, quote, escape, .. } = *options;
    if options.layout != Layout::Csv {
        for &byte in value {
            match ESCAPES.iter().find(|(it, _)| *it == byte) {
                Some((_, letter)) => out.extend([b'\\', *letter]),
                None if byte == b'\\' || byte == delimiter => out.extend([b'\\', byte]),
                None => out.push(byte),
            }
        }
    } else if must_quote
        || value == options.null.as_bytes()
        || value.iter().any(|byte| [delimiter, quote, b'\n', b'\r'].contains(byte))
    {
        out.push(quote);
        for &byte in value {
            out.extend((byte == quote || byte == escape).then_some(escape).into_iter().chain([byte]));
        }
        out.push(quote);
    } else {
        out.extend(value);
    }
}
