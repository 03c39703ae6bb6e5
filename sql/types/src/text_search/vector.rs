//! The type `tsvector`.
//!
//! Its datum is a string of bytes that sorts as PostgreSQL sorts these values, and is also what a row stores: the size
//! that PostgreSQL would store and the number of lexemes, in four bytes each. Then each lexeme has a byte that is 1 if
//! it has no positions, its text and a zero. If it has positions, their number and each of them follow, in two inverted
//! bytes each.

use smallvec::SmallVec;
use smol_str::SmolStr;
use tuplock_base::{Result, bail};

use super::{MAX_LEXEME, MAX_TOTAL, quote, syntax, take_string};
use crate::Datum;
use crate::io::{Io, put, take};

/// Words beyond this place in a document all count as being there.
pub const LAST_PLACE: u32 = (1 << 14) - 1;
/// A lexeme keeps only so many of its positions.
pub const MAX_POSITIONS: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub place: u32,
    /// From 0 for `D` to 3 for `A`.
    pub weight: u8,
}

#[derive(Clone)]
pub struct Lexeme {
    pub text: SmolStr,
    pub positions: SmallVec<[Position; 2]>,
}

/// The lexemes of a document. In a datum they are sorted and distinct, and so are the positions of each.
#[derive(Default)]
pub struct Vector(pub Vec<Lexeme>);

pub const IO: Io = Io {
    input: |text, _| syntax::vector(text)?.to_datum(),
    output: |value, _, out| put(out, Vector::of(value)?.0.iter().map(Lexeme::to_text).collect::<Vec<_>>().join(" ")),
    receive: |bytes, _| {
        let count = u32::from_be_bytes(take(bytes)?);
        Vector((0..count).map(|_| Lexeme::receive(bytes)).collect::<Result<_>>()?).to_datum()
    },
    send: |value, _, out| {
        let Vector(lexemes) = Vector::of(value)?;
        out.extend((lexemes.len() as u32).to_be_bytes());
        for Lexeme { text, positions } in lexemes {
            out.extend(text.bytes().chain([0]).chain((positions.len() as u16).to_be_bytes()));
            out.extend(positions.iter().flat_map(|it| (u16::from(it.weight) << 14 | it.place as u16).to_be_bytes()));
        }
        Ok(())
    },
};

/// Reads the letter of a weight, in either case.
pub fn weight(letter: u8) -> Option<u8> {
    matches!(letter, b'a'..=b'd' | b'A'..=b'D').then(|| b'D' - letter.to_ascii_uppercase())
}

impl Position {
    pub fn letter(self) -> char {
        char::from(b'D' - self.weight)
    }
}

impl Lexeme {
    pub fn bare(text: &str) -> Lexeme {
        Lexeme { text: text.into(), positions: SmallVec::new() }
    }

    fn to_text(&self) -> String {
        let mut text = quote(&self.text);
        for (index, position) in self.positions.iter().enumerate() {
            text.push(if index == 0 { ':' } else { ',' });
            text.push_str(itoa::Buffer::new().format(position.place));
            text.extend((position.weight > 0).then(|| position.letter()));
        }
        text
    }

    fn receive(bytes: &mut &[u8]) -> Result<Lexeme> {
        let mut lexeme = Lexeme::bare(take_string(bytes)?);
        for _ in 0..u16::from_be_bytes(take(bytes)?) {
            let bits = u16::from_be_bytes(take(bytes)?);
            lexeme.positions.push(Position { place: u32::from(bits) & LAST_PLACE, weight: (bits >> 14) as u8 });
        }
        if lexeme.text.is_empty() || !lexeme.positions.is_sorted_by(|a, b| a.place < b.place) {
            bail!(INVALID_BINARY_REPRESENTATION, "invalid external tsvector data");
        }
        Ok(lexeme)
    }
}

impl Vector {
    pub fn of(value: &Datum) -> Result<Vector> {
        let bytes = &mut &value.as_bytes()[4..];
        let count = u32::from_be_bytes(take(bytes)?);
        let mut lexemes = Vec::with_capacity(count as usize);
        for _ in 0..count {
            let ([is_bare], mut lexeme) = (take(bytes)?, Lexeme::bare(take_string(bytes)?));
            let mut number = || take(bytes).map(|it| !u16::from_be_bytes(it));
            for _ in 0..if is_bare == 1 { 0 } else { number()? } {
                let bits = number()?;
                lexeme.positions.push(Position { place: (bits >> 2).into(), weight: bits as u8 & 3 });
            }
            lexemes.push(lexeme);
        }
        Ok(Vector(lexemes))
    }

    pub fn to_datum(self) -> Result<Datum> {
        self.merged(MAX_POSITIONS).encode()
    }

    /// Sorts the lexemes and joins those that are equal. Of equal places, that with the greatest weight stays.
    pub(super) fn merged(mut self, max_positions: usize) -> Vector {
        self.0.sort_by(|a, b| a.text.cmp(&b.text));
        self.0.dedup_by(|later, first| {
            (later.text == first.text).then(|| first.positions.append(&mut later.positions)).is_some()
        });
        for Lexeme { positions, .. } in &mut self.0 {
            positions.iter_mut().for_each(|it| it.place = it.place.min(LAST_PLACE));
            positions.sort_by_key(|it| (it.place, !it.weight));
            positions.dedup_by_key(|it| it.place);
            positions.truncate(max_positions);
        }
        self
    }

    pub(super) fn encode(&self) -> Result<Datum> {
        let (mut bytes, mut total) = (vec![0; 8], 0);
        for Lexeme { text, positions } in &self.0 {
            if text.len() > MAX_LEXEME {
                bail!(PROGRAM_LIMIT_EXCEEDED, "word is too long ({} bytes, max {MAX_LEXEME} bytes)", text.len());
            }
            bytes.extend([u8::from(positions.is_empty())].into_iter().chain(text.bytes()).chain([0]));
            total += text.len();
            if !positions.is_empty() {
                let numbers = positions.iter().map(|it| (it.place as u16) << 2 | u16::from(it.weight));
                bytes.extend([positions.len() as u16].into_iter().chain(numbers).flat_map(|it| (!it).to_be_bytes()));
                total = total.next_multiple_of(2) + 2 + 2 * positions.len();
            }
        }
        if total > MAX_TOTAL {
            bail!(PROGRAM_LIMIT_EXCEEDED, "string is too long for tsvector ({total} bytes, max {MAX_TOTAL} bytes)");
        }
        bytes[..4].copy_from_slice(&((8 + 4 * self.0.len() + total) as u32).to_be_bytes());
        bytes[4..8].copy_from_slice(&(self.0.len() as u32).to_be_bytes());
        Ok(bytes.into())
    }

    /// Appends the other document, whose places then go on from the last of this one.
    pub fn followed_by(mut self, mut other: Vector) -> Vector {
        let last = self.0.iter().flat_map(|it| &it.positions).map(|it| it.place).max().unwrap_or(0);
        other.0.iter_mut().flat_map(|it| &mut it.positions).for_each(|it| it.place += last);
        self.0.append(&mut other.0);
        self
    }
}
