//! `ltxtquery`, which asks for labels anywhere in a path, as in `Europe & Russia*@ & !Transportation`. A value is its
//! canonical text.

use tuplock_base::{Result, bail, error};
use tuplock_types::{Call, Datum, is_space};

use super::path::labels;
use super::word::{Reader, Word, is_in_label};
use crate::boolean_query::Query;

const MAX_WORD_LENGTH: usize = 255;

pub fn input(text: &str) -> Result<Datum> {
    Ok(parse(text)?.to_text()?.into())
}

fn parse(text: &str) -> Result<Query<Word<'_>>> {
    Query::parse(text, |text| {
        let mut reader = Reader::new("ltxtquery", text.trim_start_matches(is_space));
        if { reader }.take_while(is_in_label).len() > MAX_WORD_LENGTH {
            bail!(INVALID_PARAMETER_VALUE, "operand is too long");
        }
        let word = reader.word().map_err(|_| error!(SYNTAX_ERROR, "operand syntax error"))?;
        if reader.rest.starts_with(is_in_label) {
            bail!(SYNTAX_ERROR, "modifiers syntax error");
        }
        *text = reader.rest;
        Ok(word)
    })
}

pub fn matches(path: &Datum, query: &Datum, call: &Call) -> Result<bool> {
    let labels = labels(path);
    parse(query.as_str())?.holds(|word| call.env.check_interrupts().map(|()| labels.iter().any(|it| word.matches(it))))
}
