//! `lquery`, a pattern for whole paths, such as `Top.*{0,2}.sport*@.!football|tennis`. A value is its canonical text.

use std::fmt;

use tuplock_base::{Result, bail, error};
use tuplock_types::{Call, Datum};

use super::path::labels;
use super::word::{MAX_LEVELS, Reader, Word, is_modifier};

struct Level<'a> {
    is_negated: bool,
    /// A star has no words.
    words: Vec<Word<'a>>,
    /// The least and the most labels that it takes, if that is written.
    count: Option<(usize, usize)>,
}

pub fn input(text: &str) -> Result<Datum> {
    Ok(parse(text)?.iter().map(Level::to_string).collect::<Vec<_>>().join(".").into())
}

fn parse(text: &str) -> Result<Vec<Level<'_>>> {
    let (mut reader, mut levels) = (Reader::new("lquery", text), Vec::new());
    reader.require_few_levels("items")?;
    while levels.is_empty() || reader.eat('.') {
        levels.push(level(&mut reader)?);
    }
    reader.require_end().map(|()| levels)
}

fn level<'a>(reader: &mut Reader<'a>) -> Result<Level<'a>> {
    let (is_star, mut words) = (reader.eat('*'), Vec::new());
    let is_negated = !is_star && reader.eat('!');
    let mut ahead = *reader;
    ahead.take_while(is_modifier);
    if is_negated && (ahead.rest.is_empty() || ahead.rest.starts_with(['.', '|', '{'])) {
        let error = error!(SYNTAX_ERROR, "lquery syntax error at character {}", ahead.position());
        return Err(error.detail("Empty labels are not allowed."));
    }
    while !is_star && (words.is_empty() || reader.eat('|')) {
        if words.len() == MAX_LEVELS {
            bail!(PROGRAM_LIMIT_EXCEEDED, "lquery level has too many variants");
        }
        let mut label = *reader;
        let text = label.label()?;
        label.require_short(text)?;
        words.push(reader.word()?);
    }
    let count = reader.eat('{').then(|| count(reader)).transpose()?;
    Ok(Level { is_negated, words, count })
}

/// Reads what follows the `{` of `{n}`, `{n,}`, `{,m}`, `{n,m}` or `{,}`.
fn count(reader: &mut Reader) -> Result<(usize, usize)> {
    let low = limit(reader, "Low")?;
    let (has_comma, at) = (reader.eat(','), reader.position());
    let (low, high) = match has_comma {
        true => (low.unwrap_or(0), limit(reader, "High")?.unwrap_or(MAX_LEVELS)),
        false => low.map(|it| (it, it)).ok_or_else(|| reader.unexpected())?,
    };
    if low > high {
        return Err(error!(SYNTAX_ERROR, "lquery syntax error")
            .detail(format!("Low limit ({low}) is greater than high limit ({high}), at character {at}.")));
    }
    if reader.eat('}') { Ok((low, high)) } else { Err(reader.unexpected()) }
}

fn limit(reader: &mut Reader, which: &str) -> Result<Option<usize>> {
    let (at, digits) = (reader.position(), reader.take_while(|c| c.is_ascii_digit()));
    match digits.parse::<u16>() {
        Ok(limit) => Ok(Some(limit.into())),
        Err(_) if digits.is_empty() => Ok(None),
        Err(_) => Err(error!(PROGRAM_LIMIT_EXCEEDED, "lquery syntax error").detail(format!(
            "{which} limit ({digits}) exceeds the maximum allowed ({MAX_LEVELS}), at character {at}."
        ))),
    }
}

impl fmt::Display for Level<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.words.iter().map(Word::to_string).collect::<Vec<_>>().join("|");
        write!(f, "{}{}", if self.is_negated { "!" } else { "" }, if words.is_empty() { "*" } else { &words })?;
        match self.count {
            None => Ok(()),
            Some((low, high)) if low == high => write!(f, "{{{low}}}"),
            Some((0, MAX_LEVELS)) => f.write_str(if words.is_empty() { "" } else { "{,}" }),
            Some((0, high)) => write!(f, "{{,{high}}}"),
            Some((low, MAX_LEVELS)) => write!(f, "{{{low},}}"),
            Some((low, high)) => write!(f, "{{{low},{high}}}"),
        }
    }
}

/// Follows every way to match at once: after each level, `ends` lists how many labels may have been used.
pub fn matches(path: &Datum, query: &Datum, call: &Call) -> Result<bool> {
    let (labels, mut ends) = (labels(path), vec![0]);
    for level in parse(query.as_str())? {
        let (low, high) = level.count.unwrap_or(if level.words.is_empty() { (0, MAX_LEVELS) } else { (1, 1) });
        let takes =
            |label: &[u8]| level.words.is_empty() || level.words.iter().any(|it| it.matches(label)) != level.is_negated;
        let mut reach = 0;
        for start in std::mem::take(&mut ends) {
            reach = start.max(reach);
            while reach < start + high && labels.get(reach).is_some_and(|it| takes(it)) {
                call.env.check_interrupts()?;
                reach += 1;
            }
            ends.extend(ends.last().map_or(0, |last| last + 1).max(start + low)..=reach);
        }
        call.env.check_interrupts()?;
    }
    Ok(ends.last() == Some(&labels.len()))
}
