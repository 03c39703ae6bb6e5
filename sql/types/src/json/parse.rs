//! Reads JSON text. One grammar serves checking, building a tree, and splitting a value into the text of its parts.

use smol_str::SmolStr;
use tuplock_base::{Error, Result, error, memory};

use super::{Json, check_depth};
use crate::Numeric;

struct Parser<'a> {
    text: &'a str,
    /// The current token is `text[start..end]`. It is empty at the end of the input.
    start: usize,
    end: usize,
}

pub fn check(text: &str) -> Result<()> {
    Parser::whole(text, |parser| parser.skip(0))
}

pub fn tree(text: &str) -> Result<Json> {
    Parser::whole(text, |parser| parser.tree(0))
}

/// Returns the keys (empty in an array) and the text of the values in an object or array.
pub fn parts(text: &str) -> Result<Vec<(SmolStr, &str)>> {
    let mut parts = Vec::new();
    Parser::whole(text, |parser| {
        parser.container(0, |parser, key| {
            let (key, start) = (parser.unescape(key)?, parser.start);
            parser.skip(1)?;
            parts.push((key, text[start..parser.start].trim_end()));
            Ok(())
        })
    })?;
    Ok(parts)
}

fn is_number(token: &str) -> bool {
    let digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let unsigned = token.strip_prefix('-').unwrap_or(token);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
    digits(whole)
        && (whole == "0" || !whole.starts_with('0'))
        && digits(fraction)
        && digits(exponent.strip_prefix(['+', '-']).unwrap_or(exponent))
}

impl<'a> Parser<'a> {
    fn whole<T>(text: &'a str, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let mut parser = Parser { text, start: 0, end: 0 };
        parser.advance()?;
        let value = parse(&mut parser)?;
        if parser.token().is_empty() { Ok(value) } else { Err(parser.expected("end of input")) }
    }

    fn token(&self) -> &'a str {
        &self.text[self.start..self.end]
    }

    fn invalid(&self, detail: impl Into<String>) -> Error {
        self.located(error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type json").detail(detail))
    }

    /// Adds to an error the line of input up to the current token.
    fn located(&self, error: Error) -> Error {
        let line_start = self.text[..self.start].rfind('\n').map_or(0, |newline| newline + 1);
        let from =
            Some(self.text.ceil_char_boundary(self.end.saturating_sub(49))).filter(|&from| from > line_start + 3);
        let (before, from) = from.map_or(("", line_start), |from| ("...", from));
        let after = if self.text[self.end..].starts_with(|c| c != '\n' && c != '\r') { "..." } else { "" };
        let number = self.text[..line_start].matches('\n').count() + 1;
        error.context(format!("JSON data, line {number}: {before}{}{after}", &self.text[from..self.end]))
    }

    fn expected(&self, what: &str) -> Error {
        match self.token() {
            "" => self.invalid("The input string ended unexpectedly."),
            token => self.invalid(format!("Expected {what}, but found \"{token}\".")),
        }
    }

    /// Moves to the next token, and returns the one that was current.
    fn advance(&mut self) -> Result<&'a str> {
        memory::check()?;
        let (previous, bytes) = (self.token(), self.text.as_bytes());
        let run = |from: usize, belongs: &dyn Fn(u8) -> bool| {
            from + bytes[from..].iter().take_while(|&&b| belongs(b)).count()
        };
        let in_word = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii();
        self.start = run(self.end, &|byte| b" \t\n\r".contains(&byte));
        self.end = (self.start + 1).min(bytes.len());
        let valid = match bytes.get(self.start) {
            None | Some(b'{' | b'}' | b'[' | b']' | b',' | b':') => true,
            Some(b'"') => self.string()?,
            Some(b'-' | b'0'..=b'9') => {
                self.end = run(self.start, &|byte| in_word(byte) || b"+-.".contains(&byte));
                is_number(self.token())
            }
            Some(_) => {
                self.end = self.end.max(run(self.start, &in_word));
                matches!(self.token(), "true" | "false" | "null")
            }
        };
        if valid { Ok(previous) } else { Err(self.invalid(format!("Token \"{}\" is invalid.", self.token()))) }
    }

    /// Extends the token to the closing quote, and says whether there is one.
    fn string(&mut self) -> Result<bool> {
        let mut chars = self.text[self.end..].chars();
        while let Some(c) = chars.next() {
            let problem = match c {
                ..' ' => return Err(self.invalid(format!("Character with value 0x{:02x} must be escaped.", c as u8))),
                '\\' => match chars.next() {
                    Some('u') if !(0..4).all(|_| chars.next().is_none_or(|c| c.is_ascii_hexdigit())) => {
                        Some("\"\\u\" must be followed by four hexadecimal digits.".into())
                    }
                    Some(c) if !"\"\\/bfnrtu".contains(c) => Some(format!("Escape sequence \"\\{c}\" is invalid.")),
                    _ => None,
                },
                _ => None,
            };
            self.end = self.text.len() - chars.as_str().len();
            match problem {
                Some(detail) => return Err(self.invalid(detail)),
                None if c == '"' => return Ok(true),
                None => {}
            }
        }
        Ok(false)
    }

    /// The characters of a string token.
    fn unescape(&self, token: &str) -> Result<SmolStr> {
        let inside = &token[1..token.len() - 1];
        if !inside.contains('\\') {
            return Ok(inside.into());
        }
        let (mut units, mut chars) = (Vec::new(), inside.chars());
        while let Some(c) = chars.next() {
            match if c == '\\' { chars.next() } else { None } {
                None => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
                Some('u') => units.push(
                    chars.by_ref().take(4).filter_map(|c| c.to_digit(16)).fold(0, |unit, d| unit << 4 | d as u16),
                ),
                Some(letter) => {
                    units.push("bfnrt".find(letter).map_or(letter as u16, |index| [8, 12, 10, 13, 9][index]))
                }
            }
        }
        if units.contains(&0) {
            let error = error!(UNTRANSLATABLE_CHARACTER, "unsupported Unicode escape sequence");
            return Err(self.located(error.detail("\\u0000 cannot be converted to text.")));
        }
        let text = String::from_utf16(&units)
            .map_err(|_| self.invalid("Unicode low surrogate must follow a high surrogate."))?;
        Ok(text.into())
    }

    /// Reads an object or array. `item` gets each key's token, `""` in an array, and must read the value.
    fn container(&mut self, depth: usize, mut item: impl FnMut(&mut Self, &'a str) -> Result<()>) -> Result<()> {
        check_depth(depth + 1)?;
        let close = if self.advance()? == "{" { "}" } else { "]" };
        let mut first = true;
        while self.token() != close {
            if !first {
                self.require(",", &format!("\",\" or \"{close}\""))?;
            }
            let mut key = "\"\"";
            if close == "}" {
                if !self.token().starts_with('"') {
                    return Err(self.expected(if first { "string or \"}\"" } else { "string" }));
                }
                key = self.advance()?;
                self.require(":", "\":\"")?;
            }
            item(self, key)?;
            first = false;
        }
        self.advance().map(drop)
    }

    fn require(&mut self, token: &str, what: &str) -> Result<()> {
        if self.token() == token { self.advance().map(drop) } else { Err(self.expected(what)) }
    }

    fn skip(&mut self, depth: usize) -> Result<()> {
        match self.token() {
            "{" | "[" => self.container(depth, |parser, _| parser.skip(depth + 1)),
            "" | "}" | "]" | "," | ":" => Err(self.expected("JSON value")),
            _ => self.advance().map(drop),
        }
    }

    fn tree(&mut self, depth: usize) -> Result<Json> {
        let token = self.token();
        if let "{" | "[" = token {
            let mut members = Vec::new();
            self.container(depth, |parser, key| {
                members.push((parser.unescape(key)?, parser.tree(depth + 1)?));
                Ok(())
            })?;
            return Ok(if token == "{" {
                Json::object(members)
            } else {
                Json::Array(members.into_iter().map(|m| m.1).collect())
            });
        }
        let scalar = match token {
            "true" | "false" => Json::Bool(token == "true"),
            _ if token.starts_with('"') => Json::String(self.unescape(token)?),
            _ if is_number(token) => Json::Number(Numeric::parse(token)?),
            _ => Json::Null,
        };
        self.skip(depth).map(|()| scalar)
    }
}
