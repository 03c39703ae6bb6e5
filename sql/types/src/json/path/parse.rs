//! Reads a JSON path.

use smol_str::SmolStr;
use tuplock_base::{Error, Result, bail, error};

use super::{COMPARISON, LEVELS, Mode, Path, Step, eval};
use crate::json::{Json, parse};
use crate::{Env, Numeric};

/// A path is walked recursively, so the number of its parts has a bound.
const MAX_PARTS: usize = 200;

const METHODS: [&str; 5] = ["type", "size", "abs", "floor", "ceiling"];
const OTHER_METHODS: &str =
    "bigint boolean date datetime decimal double integer keyvalue number string time time_tz timestamp timestamp_tz";

struct Parser<'a> {
    rest: &'a str,
    env: &'a dyn Env,
    parts: usize,
    /// How many filters, and how many subscripts, are open.
    filters: usize,
    subscripts: usize,
}

pub fn path(text: &str, env: &dyn Env) -> Result<(Mode, Path)> {
    if text.trim().is_empty() {
        bail!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type jsonpath: \"{text}\"");
    }
    let mut parser = Parser { rest: text, env, parts: 0, filters: 0, subscripts: 0 };
    let mode = if !parser.eat("lax") && parser.eat("strict") { Mode::Strict } else { Mode::Lax };
    let path = parser.level(0)?;
    if parser.rest.trim().is_empty() { Ok((mode, path)) } else { Err(parser.error()) }
}

fn is_in_word(c: char) -> bool {
    !c.is_ascii_whitespace() && !"?%$.[]{}()|&!=<>@#,*:-+/\\\"".contains(c)
}

impl<'a> Parser<'a> {
    fn error(&self) -> Error {
        match self.rest.split_whitespace().next() {
            Some(word) => error!(SYNTAX_ERROR, "syntax error at or near \"{word}\" of jsonpath input"),
            None => error!(SYNTAX_ERROR, "syntax error at end of jsonpath input"),
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_ascii_start();
        if let Some((first, second)) = token.split_once(' ') {
            let start = self.rest;
            let found = self.eat(first) && self.eat(second);
            self.rest = if found { self.rest } else { start };
            return found;
        }
        let Some((first, rest)) = self.rest.split_at_checked(token.len()) else { return false };
        let is_whole = !token.ends_with(is_in_word) || !rest.starts_with(is_in_word);
        let found = is_whole && first.eq_ignore_ascii_case(token);
        self.rest = if found { rest } else { self.rest };
        found
    }

    fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.error()) }
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest;
        taken
    }

    fn word(&mut self) -> &'a str {
        self.take(self.rest.find(|c| !is_in_word(c)).unwrap_or(self.rest.len()))
    }

    fn string(&mut self) -> Result<SmolStr> {
        self.rest = self.rest.trim_ascii_start();
        let mut escaped = false;
        let is_end = |c: char| {
            !std::mem::replace(&mut escaped, false)
                && (c == '"' || {
                    escaped = c == '\\';
                    false
                })
        };
        let length = self.rest.strip_prefix('"').and_then(|rest| rest.find(is_end)).ok_or_else(|| self.error())?;
        match parse::tree(self.take(length + 2)) {
            Ok(Json::String(text)) => Ok(text),
            _ => Err(Error::unsupported("escapes in a JSON path that JSON lacks")),
        }
    }

    fn count(&mut self) -> Result<()> {
        self.parts += 1;
        if self.parts > MAX_PARTS {
            bail!(STATEMENT_TOO_COMPLEX, "stack depth limit exceeded");
        }
        Ok(())
    }

    /// Truth values and other values cannot stand for each other.
    fn checked(&self, path: Path, is_predicate: bool) -> Result<Box<Path>> {
        if path.is_predicate() == is_predicate { Ok(Box::new(path)) } else { Err(self.error()) }
    }

    fn enclosed(&mut self) -> Result<Path> {
        self.expect("(")?;
        let path = self.level(0)?;
        self.expect(")").map(|()| path)
    }

    fn level(&mut self, level: u8) -> Result<Path> {
        let Some(operators) = LEVELS.get(usize::from(level)) else { return self.signed() };
        let mut left = self.level(level + 1)?;
        if level == COMPARISON && self.eat("like_regex") {
            let (pattern, given) = (self.string()?, if self.eat("flag") { self.string()? } else { SmolStr::default() });
            if given.contains(|flag| !"ismxq".contains(flag)) {
                bail!(SYNTAX_ERROR, "invalid input syntax for type jsonpath");
            }
            let flags: SmolStr = "ismxq".chars().filter(|flag| given.contains(*flag)).collect();
            eval::pattern(&pattern, &flags, self.env)?;
            return Ok(Path::LikeRegex(self.checked(left, false)?, pattern, flags));
        }
        while let Some(operator) = match level == COMPARISON && self.eat("<>") {
            true => Some("!="),
            false => operators.iter().copied().find(|operator| self.eat(operator)),
        } {
            let right = self.level(level + 1)?;
            if operator == "starts with" && !matches!(right, Path::Literal(Json::String(_)) | Path::Variable(_)) {
                return Err(self.error());
            }
            let operands = [*self.checked(left, level < COMPARISON)?, *self.checked(right, level < COMPARISON)?];
            left = Path::Binary(operator, Box::new(operands));
        }
        Ok(left)
    }

    fn signed(&mut self) -> Result<Path> {
        self.count()?;
        if self.eat("!") {
            let test = if self.eat("exists") { self.exists()? } else { self.enclosed()? };
            return Ok(Path::Not(self.checked(test, true)?));
        }
        if self.eat("exists") {
            return self.exists();
        }
        let Some(sign) = ["+", "-"].into_iter().find(|sign| self.eat(sign)) else {
            let mut path = self.primary()?;
            while let Some(step) = self.step()? {
                self.count()?;
                path = Path::Step(Box::new(path), step);
            }
            return Ok(path);
        };
        Ok(match self.signed()? {
            Path::Literal(Json::Number(number)) => {
                Path::Literal(Json::Number(if sign == "-" { number.negate()? } else { number }))
            }
            operand => Path::Sign(sign, self.checked(operand, false)?),
        })
    }

    fn exists(&mut self) -> Result<Path> {
        let path = self.enclosed()?;
        Ok(Path::Exists(self.checked(path, false)?))
    }

    fn primary(&mut self) -> Result<Path> {
        self.rest = self.rest.trim_ascii_start();
        Ok(match self.rest.as_bytes() {
            [b'(', ..] => match self.enclosed()? {
                test if self.eat("is") => {
                    self.expect("unknown")?;
                    Path::IsUnknown(self.checked(test, true)?)
                }
                path => path,
            },
            [b'"', ..] => Path::Literal(Json::String(self.string()?)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => Path::Literal(Json::Number(self.number()?)),
            [b'$', b'"', ..] if self.eat("$") => Path::Variable(self.string()?),
            _ if self.eat("$") => {
                Some(self.word()).filter(|it| !it.is_empty()).map_or(Path::Root, |it| Path::Variable(it.into()))
            }
            _ if self.eat("@") => match self.filters {
                0 => bail!(SYNTAX_ERROR, "@ is not allowed in root expressions"),
                _ => Path::Current,
            },
            _ if self.eat("last") => match self.subscripts {
                0 => bail!(SYNTAX_ERROR, "LAST is allowed only in array subscripts"),
                _ => Path::Last,
            },
            _ => match self.word() {
                word @ ("true" | "false" | "null") => Path::Literal(parse::tree(word)?),
                _ => return Err(self.error()),
            },
        })
    }

    fn number(&mut self) -> Result<Numeric> {
        let (start, mut whole) = (self.rest, self.word());
        if self.rest.starts_with('.') {
            self.take(1);
            whole = self.word();
        }
        if whole.ends_with(['e', 'E']) && self.rest.starts_with(['+', '-']) {
            self.take(1);
            self.word();
        }
        let text = &start[..start.len() - self.rest.len()];
        let has_leading_zero = matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]);
        Numeric::parse(text).ok().filter(|_| !has_leading_zero).ok_or_else(|| self.error())
    }

    fn step(&mut self) -> Result<Option<Step>> {
        if self.eat("?") {
            self.filters += 1;
            let test = self.enclosed()?;
            self.filters -= 1;
            return Ok(Some(Step::Filter(self.checked(test, true)?)));
        }
        if self.eat("[") {
            let step = if self.eat("*") { Step::Elements } else { self.subscripts()? };
            return self.expect("]").map(|()| Some(step));
        }
        if !self.eat(".") {
            return Ok(None);
        }
        Ok(Some(match () {
            () if self.eat("**{") => return Err(Error::unsupported("levels after ** in a JSON path")),
            () if self.eat("**") => Step::Descendants,
            () if self.eat("*") => Step::Members,
            () if self.rest.starts_with('"') => Step::Member(self.string()?),
            () => match self.word() {
                name if !name.starts_with(|c: char| !c.is_ascii_digit()) => return Err(self.error()),
                name if !self.eat("(") => Step::Member(name.into()),
                name if OTHER_METHODS.split(' ').any(|it| it.eq_ignore_ascii_case(name)) => {
                    return Err(Error::unsupported(format_args!("the method {name}() in a JSON path")));
                }
                name => {
                    let method = METHODS.into_iter().find(|it| it.eq_ignore_ascii_case(name));
                    Step::Method(method.filter(|_| self.eat(")")).ok_or_else(|| self.error())?)
                }
            },
        }))
    }

    fn subscripts(&mut self) -> Result<Step> {
        let (mut all, bound) = (Vec::new(), |it: &mut Self| it.level(0).and_then(|path| Ok(*it.checked(path, false)?)));
        self.subscripts += 1;
        while all.is_empty() || self.eat(",") {
            all.push((bound(self)?, if self.eat("to") { Some(bound(self)?) } else { None }));
        }
        self.subscripts -= 1;
        Ok(Step::Subscripts(all))
    }
}
