//! From text to tokens.
//!
//! The whole text is read at once. A lexical error ends the list with a [`Kind::Invalid`] token, and is reported
//! only if the parser gets that far: as in PostgreSQL, an earlier syntax error wins.

mod escape;
mod number;
mod quoted;

use tuplock_base::{Error, Result, Severity, error, memory};

pub use number::integer_value;

use crate::identifier::truncate_identifier;
use crate::keyword::Keyword;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Keyword(Keyword),
    /// An unquoted name that is no keyword.
    Word,
    /// This and the next two hold an index into [`Tokens::values`].
    QuotedName(u32),
    String(u32),
    Bits(u32),
    Integer(i32),
    /// A number with a point or an exponent, or an integer too big for an `i32`.
    Number,
    Parameter(u32),
    /// Punctuation, or a one-character operator that has a precedence of its own.
    Char(u8),
    /// `<=`, `>=`, `<>` or `!=`
    Comparison,
    /// Any other operator.
    Operator,
    /// `::`
    Cast,
    /// `=>` or `:=`
    Arrow,
    /// `..`, which no rule takes.
    DotDot,
    End,
    Invalid,
}

impl From<Keyword> for Kind {
    fn from(keyword: Keyword) -> Self {
        Kind::Keyword(keyword)
    }
}

impl From<u8> for Kind {
    fn from(byte: u8) -> Self {
        Kind::Char(byte)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub start: u32,
    pub end: u32,
}

pub struct Tokens {
    /// The last is [`Kind::End`] or [`Kind::Invalid`].
    pub list: Vec<Token>,
    /// The decoded contents of quoted tokens.
    pub values: Vec<String>,
    pub error: Option<Error>,
    pub notices: Vec<Error>,
}

/// How a string in plain quotes is read, which `standard_conforming_strings` decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StringSyntax {
    Standard,
    /// A backslash begins an escape, as in `E''`.
    Escaped {
        warns: bool,
    },
}

/// The text must be shorter than 4 GiB.
pub fn tokenize(text: &str, strings: StringSyntax) -> Tokens {
    let mut lexer = Lexer { text, strings, start: 0, next: 0, values: Vec::new(), notices: Vec::new() };
    let mut list = Vec::with_capacity((text.len() / 3).min(60) + 2);
    let mut error = None;
    loop {
        let kind = memory::check().and_then(|()| lexer.token()).unwrap_or_else(|failure| {
            error = Some(failure);
            Kind::Invalid
        });
        list.push(Token { kind, start: lexer.start as u32, end: lexer.next as u32 });
        if matches!(kind, Kind::End | Kind::Invalid) {
            return Tokens { list, values: lexer.values, error, notices: lexer.notices };
        }
    }
}

/// PostgreSQL's form for an error about the token between two offsets.
#[cold]
pub fn error_near(problem: &str, text: &str, start: usize, end: usize) -> Error {
    match text.get(start..text.ceil_char_boundary(end)).unwrap_or_default() {
        "" => error!(SYNTAX_ERROR, "{problem} at end of input"),
        token => error!(SYNTAX_ERROR, "{problem} at or near \"{token}\""),
    }
    .at(start as u32)
}

pub fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn is_newline(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

fn starts_word(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || byte == b'_' || !byte.is_ascii()
}

fn continues_word(byte: u8) -> bool {
    starts_word(byte) || byte.is_ascii_digit() || byte == b'$'
}

/// Returns whether the SQL standard has this character in an operator.
fn is_standard_operator(byte: u8) -> bool {
    matches!(byte, b'+' | b'-' | b'*' | b'/' | b'<' | b'>' | b'=')
}

fn is_operator(byte: u8) -> bool {
    is_standard_operator(byte) || matches!(byte, b'~' | b'!' | b'@' | b'#' | b'%' | b'^' | b'&' | b'|' | b'`' | b'?')
}

struct Lexer<'a> {
    text: &'a str,
    strings: StringSyntax,
    /// Where the current token starts.
    start: usize,
    /// The first byte not yet read.
    next: usize,
    values: Vec<String>,
    notices: Vec<Error>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.next..]
    }

    /// Returns zero past the end.
    fn peek(&self, ahead: usize) -> u8 {
        self.text.as_bytes().get(self.next + ahead).copied().unwrap_or(0)
    }

    fn skip_while(&mut self, test: impl Fn(u8) -> bool) {
        self.next += self.rest().iter().take_while(|&&byte| test(byte)).count();
    }

    fn lexeme(&self) -> &'a str {
        &self.text[self.start..self.next]
    }

    fn error(&self, problem: &str) -> Error {
        error_near(problem, self.text, self.start, self.next)
    }

    fn unterminated(&self, what: &str) -> Error {
        error_near(&format!("unterminated {what}"), self.text, self.start, self.text.len())
    }

    fn store(&mut self, value: String) -> u32 {
        self.values.push(value);
        self.values.len() as u32 - 1
    }

    fn token(&mut self) -> Result<Kind> {
        self.skip_blanks()?;
        self.start = self.next;
        let (length, kind) = match self.rest() {
            [] => (0, Kind::End),
            [b'\'', ..] if self.strings != StringSyntax::Standard => return quoted::escape_string(self),
            [b'\'', ..] => return quoted::string(self),
            [b'"', ..] => return quoted::name(self),
            [b'e' | b'E', b'\'', ..] => return quoted::escape_string(self),
            [b'b' | b'B' | b'x' | b'X', b'\'', ..] => return quoted::bits(self),
            [b'u' | b'U', b'&', b'\'' | b'"', ..] => return quoted::unicode(self),
            [b'n' | b'N', b'\'', ..] => (1, Kind::Keyword(Keyword::NCHAR)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => return number::number(self),
            [b'$', b'0'..=b'9', ..] => return number::parameter(self),
            [b'$', ..] => return quoted::dollar_string(self),
            [b':', b':', ..] => (2, Kind::Cast),
            [b':', b'=', ..] => (2, Kind::Arrow),
            [b'.', b'.', ..] => (2, Kind::DotDot),
            [byte, ..] if starts_word(*byte) => return Ok(self.word()),
            [byte, ..] if is_operator(*byte) => return self.operator(),
            [byte, ..] => (1, Kind::Char(*byte)),
        };
        self.next += length;
        Ok(kind)
    }

    fn skip_blanks(&mut self) -> Result<()> {
        loop {
            self.skip_while(is_space);
            match self.rest() {
                [b'-', b'-', ..] => self.skip_while(|byte| !is_newline(byte)),
                [b'/', b'*', ..] => self.skip_block_comment()?,
                _ => return Ok(()),
            }
        }
    }

    fn skip_block_comment(&mut self) -> Result<()> {
        self.start = self.next;
        let mut open = 0usize;
        loop {
            match self.rest() {
                [] => return Err(self.unterminated("/* comment")),
                [b'/', b'*', ..] => (open, self.next) = (open + 1, self.next + 2),
                [b'*', b'/', ..] => (open, self.next) = (open - 1, self.next + 2),
                _ => self.next += 1,
            }
            if open == 0 {
                return Ok(());
            }
        }
    }

    fn word(&mut self) -> Kind {
        self.skip_while(continues_word);
        let word = self.lexeme();
        if truncate_identifier(word).len() < word.len() {
            self.note_truncation(&word.to_ascii_lowercase());
        }
        Keyword::find(word).map_or(Kind::Word, Kind::Keyword)
    }

    fn note_truncation(&mut self, name: &str) {
        let kept = truncate_identifier(name);
        let notice = error!(NAME_TOO_LONG, "identifier \"{name}\" will be truncated to \"{kept}\"");
        self.notices.push(notice.severity(Severity::Notice));
    }

    /// Returns the longest run of operator characters before a comment. A run of standard characters gives back its
    /// trailing signs, so that `a>-1` has two operators.
    fn operator(&mut self) -> Result<Kind> {
        // A run of signs is scanned again for each sign, so the scan is bounded to keep the lexer linear.
        const LONGEST_SCAN: usize = 256;
        while is_operator(self.peek(0))
            && !matches!(self.rest(), [b'-', b'-', ..] | [b'/', b'*', ..])
            && self.next - self.start < LONGEST_SCAN
        {
            self.next += 1;
        }
        if self.lexeme().bytes().all(is_standard_operator) {
            self.next = self.start + self.lexeme().trim_end_matches(['+', '-']).len().max(1);
        }
        Ok(match self.lexeme().as_bytes() {
            &[byte] if is_standard_operator(byte) || matches!(byte, b'%' | b'^') => Kind::Char(byte),
            b"<=" | b">=" | b"<>" | b"!=" => Kind::Comparison,
            b"=>" => Kind::Arrow,
            name if truncate_identifier(self.lexeme()).len() < name.len() => {
                return Err(self.error("operator too long"));
            }
            _ => Kind::Operator,
        })
    }
}
