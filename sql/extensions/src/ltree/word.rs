//! Labels, and the words of a pattern that match them.

use std::fmt;

use tuplock_base::{Error, Result, bail, error};

pub const MAX_LEVELS: usize = 65_535;
const MAX_LABEL_LENGTH: usize = 1000;

/// A label with the modifiers that may follow it in a pattern.
pub struct Word<'a> {
    text: &'a str,
    /// `%`: each of its parts between underscores must match some part of the label.
    by_parts: bool,
    /// `@`
    ignores_case: bool,
    /// `*`
    is_prefix: bool,
}

impl Word<'_> {
    pub fn matches(&self, label: &[u8]) -> bool {
        let fits = |word: &[u8], label: &[u8]| {
            let label = if self.is_prefix { label.get(..word.len()).unwrap_or(label) } else { label };
            if self.ignores_case { word.eq_ignore_ascii_case(label) } else { word == label }
        };
        match self.by_parts {
            true => parts(self.text.as_bytes()).all(|word| parts(label).any(|part| fits(word, part))),
            false => fits(self.text.as_bytes(), label),
        }
    }
}

fn parts(label: &[u8]) -> impl Iterator<Item = &[u8]> {
    label.split(|it| *it == b'_').filter(|it| !it.is_empty())
}

impl fmt::Display for Word<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = |is_set, sign| if is_set { sign } else { "" };
        write!(
            f,
            "{}{}{}{}",
            self.text,
            sign(self.by_parts, "%"),
            sign(self.ignores_case, "@"),
            sign(self.is_prefix, "*")
        )
    }
}

pub fn is_modifier(c: char) -> bool {
    "%@*".contains(c)
}

pub fn is_in_label(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// A place in the text of a value. All that lies before it is ASCII.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    type_name: &'static str,
    text: &'a str,
    pub rest: &'a str,
}

impl<'a> Reader<'a> {
    pub fn new(type_name: &'static str, text: &'a str) -> Reader<'a> {
        Reader { type_name, text, rest: text }
    }

    pub fn position(&self) -> usize {
        self.text.len() - self.rest.len() + 1
    }

    pub fn eat(&mut self, sign: char) -> bool {
        self.rest.strip_prefix(sign).map(|rest| self.rest = rest).is_some()
    }

    pub fn take_while(&mut self, test: fn(char) -> bool) -> &'a str {
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.find(|c| !test(c)).unwrap_or(self.rest.len()));
        taken
    }

    pub fn label(&mut self) -> Result<&'a str> {
        Some(self.take_while(is_in_label)).filter(|it| !it.is_empty()).ok_or_else(|| self.unexpected())
    }

    pub fn word(&mut self) -> Result<Word<'a>> {
        let (text, signs) = (self.label()?, self.take_while(is_modifier));
        Ok(Word {
            text,
            by_parts: signs.contains('%'),
            ignores_case: signs.contains('@'),
            is_prefix: signs.contains('*'),
        })
    }

    pub fn unexpected(&self) -> Error {
        match self.rest {
            "" => error!(SYNTAX_ERROR, "{} syntax error", self.type_name).detail("Unexpected end of input."),
            _ => error!(SYNTAX_ERROR, "{} syntax error at character {}", self.type_name, self.position()),
        }
    }

    pub fn require_end(&self) -> Result<()> {
        if self.rest.is_empty() { Ok(()) } else { Err(self.unexpected()) }
    }

    /// Checks the label that was just read.
    pub fn require_short(&self, label: &str) -> Result<()> {
        let (length, at) = (label.len(), self.position());
        if length > MAX_LABEL_LENGTH {
            return Err(error!(NAME_TOO_LONG, "label string is too long")
                .detail(format!("Label length is {length}, must be at most {MAX_LABEL_LENGTH}, at character {at}.")));
        }
        Ok(())
    }

    pub fn require_few_levels(&self, noun: &str) -> Result<()> {
        let (count, ty) = (self.text.split('.').count(), self.type_name);
        if count > MAX_LEVELS {
            bail!(PROGRAM_LIMIT_EXCEEDED, "number of {ty} {noun} ({count}) exceeds the maximum allowed ({MAX_LEVELS})");
        }
        Ok(())
    }
}
