//! The default parser, which cuts a document into tokens.
//!
//! It tries the longer readings of a word first: `a.bc` is a host, `a.b` is a file, and `a.` is a word and a blank. A
//! URL or a hyphenated word is given whole, and then again in its parts.

use std::borrow::Cow;
use std::collections::VecDeque;

use tuplock_base::{Oid, Result, bail};
use unicode_normalization::char::is_combining_mark;

use crate::{CharacterClass, Letters};
use tuplock_syntax::ast::QualifiedName;

use TokenType::*;

pub const OID: Oid = Oid(3722);
pub const NAME: &str = "default";
/// The oids of the functions that `pg_ts_parser` names.
pub const FUNCTIONS: [u32; 5] = [3717, 3718, 3719, 3720, 3721];

/// Fails unless the name means this parser, which is the only one.
pub fn require(name: &QualifiedName) -> Result<()> {
    if name.name != NAME || name.schema.as_ref().is_some_and(|it| it != "pg_catalog") {
        bail!(UNDEFINED_OBJECT, "text search parser \"{name}\" does not exist");
    }
    Ok(())
}

macro_rules! token_types {
    ($($variant:ident $number:literal $alias:literal $description:literal;)*) => {
        /// The numbers are those that `ts_token_type` shows, and are stored.
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum TokenType { $($variant = $number),* }

        /// Each type of token, with its alias and its description.
        pub const TOKEN_TYPES: &[(TokenType, &str, &str)] = &[$(($variant, $alias, $description)),*];
    };
}

token_types! {
    AsciiWord 1 "asciiword" "Word, all ASCII";
    Word 2 "word" "Word, all letters";
    NumWord 3 "numword" "Word, letters and digits";
    Email 4 "email" "Email address";
    Url 5 "url" "URL";
    Host 6 "host" "Host";
    Scientific 7 "sfloat" "Scientific notation";
    Version 8 "version" "Version number";
    NumPart 9 "hword_numpart" "Hyphenated word part, letters and digits";
    Part 10 "hword_part" "Hyphenated word part, all letters";
    AsciiPart 11 "hword_asciipart" "Hyphenated word part, all ASCII";
    Blank 12 "blank" "Space symbols";
    Tag 13 "tag" "XML tag";
    Protocol 14 "protocol" "Protocol head";
    NumHyphenated 15 "numhword" "Hyphenated word, letters and digits";
    AsciiHyphenated 16 "asciihword" "Hyphenated word, all ASCII";
    Hyphenated 17 "hword" "Hyphenated word, all letters";
    UrlPath 18 "url_path" "URL path";
    File 19 "file" "File or path name";
    Decimal 20 "float" "Decimal notation";
    Signed 21 "int" "Signed integer";
    Unsigned 22 "uint" "Unsigned integer";
    Entity 23 "entity" "XML entity";
}

/// The type of a token, and the offset of its end.
type Found = (TokenType, usize);

pub struct Tokens<'a> {
    text: &'a str,
    /// The text, with a control character in the place of each byte of a sign beyond ASCII.
    bytes: Cow<'a, [u8]>,
    at: usize,
    /// The parts of the token that was given last.
    parts: VecDeque<(TokenType, &'a str)>,
    /// Inside `<script>` or `<style>`, all but tags is blank.
    is_in_script: bool,
}

/// In the C locale, every character beyond ASCII is a letter.
pub fn tokens<'a>(text: &'a str, letters: &Letters) -> Tokens<'a> {
    let mut bytes = Cow::Borrowed(text.as_bytes());
    if !letters.is_ascii() {
        let is_sign = |c: char| !c.is_ascii() && !letters.is(CharacterClass::Alnum, c) && !is_combining_mark(c);
        text.char_indices()
            .filter(|it| is_sign(it.1))
            .for_each(|(at, c)| bytes.to_mut()[at..at + c.len_utf8()].fill(0x7f));
    }
    Tokens { text, bytes, at: 0, parts: VecDeque::new(), is_in_script: false }
}

fn is_alphanumeric(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || !byte.is_ascii()
}

fn is_space(byte: u8) -> bool {
    crate::io::is_space(byte.into())
}

fn is_in_name(byte: u8) -> bool {
    is_alphanumeric(byte) || b":_.-".contains(&byte)
}

/// Picks the type for a word that is all ASCII letters, all letters, or letters and digits.
fn classify(word: &str, [ascii, letters, mixed]: [TokenType; 3]) -> TokenType {
    match word.bytes().any(|it| it.is_ascii_digit()) {
        true => mixed,
        false if word.is_ascii() => ascii,
        false => letters,
    }
}

impl<'a> Iterator for Tokens<'a> {
    type Item = (TokenType, &'a str);

    fn next(&mut self) -> Option<Self::Item> {
        if !self.parts.is_empty() || self.at == self.text.len() {
            return self.parts.pop_front();
        }
        let start = self.at;
        let found = match self.byte(start) {
            b'<' => self.tag(start).map(|end| (Tag, end)),
            _ if self.is_in_script => None,
            b'-' | b'+' => self.signed(start + 1),
            b'&' => self.entity(start + 1).map(|end| (Entity, end)),
            b'~' => self.file(start + 1, InFile::Tilde),
            b'/' => self.file(start + 1, InFile::Slash),
            b'.' => self.file(start + 1, InFile::LeadingDot),
            first if is_alphanumeric(first) => Some(self.word(start, Reading::Any)),
            _ => None,
        };
        let is_blank = |it| it != b'<' && (self.is_in_script || !is_alphanumeric(it) && !b"-+&/".contains(&it));
        let (ty, end) = found.unwrap_or_else(|| (Blank, self.end_of(start + 1, is_blank)));
        let token = &self.text[start..end];
        self.at = end;
        if let (Url, Some(slash)) = (ty, token.find('/')) {
            self.parts.extend([(Host, &token[..slash]), (UrlPath, &token[slash..])]);
        } else if matches!(ty, AsciiHyphenated | Hyphenated | NumHyphenated) {
            let parts = token.split('-').flat_map(|it| [(classify(it, [AsciiPart, Part, NumPart]), it), (Blank, "-")]);
            self.parts.extend(parts);
            // The hyphen of `a-b-1` is no sign.
            match self.byte(end) == b'-' && self.byte(end + 1).is_ascii_digit() {
                true => self.at += 1,
                false => drop(self.parts.pop_back()),
            }
        }
        Some((ty, token))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    Any,
    /// What follows the `@` of an address has no path, and no other `@`.
    Domain,
}

/// What has just been read of a file's name.
#[derive(Clone, Copy)]
enum InFile {
    Slash,
    Tilde,
    LeadingDot,
    DotAfterSlash,
    TwoDots,
    Name,
    DotAfterName,
}

impl Tokens<'_> {
    /// Returns zero at the end, since no text holds a zero.
    fn byte(&self, at: usize) -> u8 {
        self.bytes.get(at).copied().unwrap_or(0)
    }

    fn end_of(&self, at: usize, is_wanted: impl Fn(u8) -> bool) -> usize {
        at + self.bytes.iter().skip(at).take_while(|it| is_wanted(**it)).count()
    }

    /// The end of the digits at `at`, if there are any.
    fn digits(&self, at: usize) -> Option<usize> {
        Some(self.end_of(at, |it| it.is_ascii_digit())).filter(|end| *end > at)
    }

    /// Reads whatever starts with a letter or a digit.
    fn word(&self, start: usize, reading: Reading) -> Found {
        let (end, digits) = (self.end_of(start, is_alphanumeric), self.digits(start));
        let ty = classify(&self.text[start..end], [AsciiWord, Word, NumWord]);
        let ty = if digits == Some(end) { Unsigned } else { ty };
        let longer = || match (self.byte(end), ty) {
            (b'-', AsciiWord | Word | NumWord) => self.hyphenated(start, end),
            (_, Word) => None,
            (b'.', Unsigned) => self.fraction(end),
            (b'.', _) => self.file(end + 1, InFile::DotAfterName),
            (b'/', _) => self.file(end + 1, InFile::Slash),
            (b'@', _) => self.email(end + 1, reading),
            (b':', AsciiWord) if self.text[end..].starts_with("://") => Some((Protocol, end + 3)),
            _ => None,
        };
        digits
            .and_then(|end| self.exponent(end))
            .or_else(|| self.host(start, reading))
            .or_else(longer)
            .unwrap_or((ty, end))
    }

    fn hyphenated(&self, start: usize, first_end: usize) -> Option<Found> {
        let next = |end: &usize| {
            let next = self.end_of(end + 1, is_alphanumeric);
            (self.byte(*end) == b'-' && next > self.end_of(end + 1, |it| it.is_ascii_digit())).then_some(next)
        };
        let end = std::iter::successors(next(&first_end), next).last()?;
        Some((classify(&self.text[start..end], [AsciiHyphenated, Hyphenated, NumHyphenated]), end))
    }

    /// The sign before a version number is a blank.
    fn signed(&self, at: usize) -> Option<Found> {
        let end = self.digits(at)?;
        Some(match self.fraction(end).or_else(|| self.exponent(end)) {
            Some((Version, _)) => (Blank, at),
            found => found.unwrap_or((Signed, end)),
        })
    }

    fn fraction(&self, at: usize) -> Option<Found> {
        let next = |end: &usize| self.digits(end + 1).filter(|_| self.byte(*end) == b'.');
        let end = next(&at)?;
        let version = std::iter::successors(next(&end), next).last().map(|end| (Version, end));
        version.or_else(|| self.exponent(end)).or(Some((Decimal, end)))
    }

    fn exponent(&self, at: usize) -> Option<Found> {
        let digits = at + 1 + usize::from(matches!(self.byte(at + 1), b'+' | b'-'));
        matches!(self.byte(at), b'e' | b'E').then(|| Some((Scientific, self.digits(digits)?)))?
    }

    /// Reads a host, a URL or an address. A host ends with a dot and at least two letters, and perhaps a port.
    fn host(&self, start: usize, reading: Reading) -> Option<Found> {
        let (mut at, mut found) = (start, None);
        loop {
            let end = self.end_of(at, |it| it.is_ascii_alphanumeric());
            if end == at {
                return found;
            }
            let is_last = at > start && self.byte(at - 1) == b'.' && end - at > 1;
            if is_last && self.end_of(at, |it| it.is_ascii_alphabetic()) == end {
                let port = self.digits(end + 1).filter(|_| self.byte(end) == b':');
                let end = port.unwrap_or(end);
                if reading == Reading::Any && self.byte(end) == b'/' {
                    let path = self.end_of(end + 1, |it| it.is_ascii_graphic() && !b"\"<>\\^`{|}".contains(&it));
                    return Some(if path > end + 1 { (Url, path) } else { (Host, end) });
                }
                found = Some((Host, end));
            }
            match self.byte(end) {
                b'.' | b'-' | b'_' => at = end + 1,
                b'@' => return self.email(end + 1, reading).or(found),
                _ => return found,
            }
        }
    }

    fn email(&self, at: usize, reading: Reading) -> Option<Found> {
        let has_domain = reading == Reading::Any && self.byte(at).is_ascii_alphanumeric();
        has_domain.then(|| self.word(at, Reading::Domain)).filter(|it| it.0 == Host).map(|it| (Email, it.1))
    }

    fn file(&self, mut at: usize, mut state: InFile) -> Option<Found> {
        use InFile::*;
        let mut found = None;
        loop {
            let byte = self.byte(at);
            if matches!((state, byte), (Name, _) | (TwoDots, 0 | b'/')) || matches!(state, TwoDots) && is_space(byte) {
                found = Some((File, at));
            }
            state = match (state, byte) {
                (LeadingDot | DotAfterSlash, b'.') => TwoDots,
                (Tilde | LeadingDot | DotAfterSlash | TwoDots | Name, b'/') => Slash,
                (LeadingDot | TwoDots, _) => return found,
                (Slash, b'.') => DotAfterSlash,
                (Slash, b'~') => Tilde,
                (Name, b'.') => DotAfterName,
                (Name, b'-') | (_, b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z') => Name,
                _ => return found,
            };
            at += 1;
        }
    }

    fn entity(&self, at: usize) -> Option<usize> {
        let end = match (self.byte(at), self.byte(at + 1)) {
            (b'#', b'x' | b'X') => {
                Some(self.end_of(at + 2, |it| it.is_ascii_hexdigit())).filter(|end| *end > at + 2)?
            }
            (b'#', _) => self.digits(at + 1)?,
            (b':' | b'_' | b'a'..=b'z' | b'A'..=b'Z', _) => self.end_of(at, is_in_name),
            _ => return None,
        };
        (self.byte(end) == b';').then_some(end + 1)
    }

    fn tag(&mut self, start: usize) -> Option<usize> {
        let mut at = match (self.byte(start + 1), self.byte(start + 2)) {
            (b'!', b'-') => return Some(start + 7 + self.text[start..].strip_prefix("<!--")?.find("-->")?),
            (b'!', b'D' | b'd') | (b'?', b'x') => start + 3,
            (b'/', b'a'..=b'z' | b'A'..=b'Z') | (b':' | b'_' | b'a'..=b'z' | b'A'..=b'Z', _) => {
                let end = self.end_of(start + 2, is_in_name);
                if self.byte(end) != b'>' && !is_space(self.byte(end)) {
                    return self.text[end..].starts_with("/>").then_some(end + 2);
                }
                let name = &self.text[start + 1..end];
                if ["script", "style"].iter().any(|it| name.trim_start_matches('/').eq_ignore_ascii_case(it)) {
                    self.is_in_script = !name.starts_with('/');
                }
                end
            }
            _ => return None,
        };
        let mut quote = None;
        loop {
            match (self.byte(at), quote) {
                (0, _) => return None,
                (b'\\', Some(_)) => at += 1,
                (byte, Some(_)) => quote = quote.filter(|it| *it != byte),
                (b'>', None) => return Some(at + 1),
                (byte @ (b'\'' | b'"'), None) => quote = Some(byte),
                (byte, None) if byte.is_ascii_alphanumeric() || is_space(byte) || b"=-_#/:.&?%~".contains(&byte) => {}
                _ => return None,
            }
            at += 1;
        }
    }
}
