//! Lists: from the arguments of SET to one text, and from that text to names.

use tuplock_base::{Result, bail};
use tuplock_syntax::ast::OptionValue;
use tuplock_syntax::quote_identifier;

use crate::definition::{Arguments, Kind};
use crate::table;

/// The longest name, in bytes.
pub const NAME_LIMIT: usize = 63;

/// The text that `SET name TO arguments` stands for.
pub fn join_arguments(name: &str, arguments: &[OptionValue]) -> Result<String> {
    let takes = match table::find(name).map(|setting| setting.kind) {
        Some(Kind::Text { arguments, .. }) => arguments,
        _ => Arguments::One,
    };
    if takes == Arguments::One && arguments.len() != 1 {
        bail!(INVALID_PARAMETER_VALUE, "SET {name} takes only one argument");
    }
    let items = arguments.iter().map(|argument| match argument {
        OptionValue::Text(word) if takes == Arguments::Names => Ok(quote_identifier(word).into_owned()),
        OptionValue::Text(text) | OptionValue::Number(text) => Ok(text.clone()),
        OptionValue::Integer(number) => Ok(number.to_string()),
        OptionValue::Star | OptionValue::List(_) => bail!(SYNTAX_ERROR, "SET {name} takes only words and numbers"),
    });
    Ok(items.collect::<Result<Vec<_>>>()?.join(", "))
}

/// The arguments of the `SET` that gives this text.
pub fn list_items(name: &str, text: &str) -> Vec<String> {
    let takes_names =
        matches!(table::find(name).map(|it| it.kind), Some(Kind::Text { arguments: Arguments::Names, .. }));
    split_names(text).filter(|names| takes_names && !names.is_empty()).unwrap_or_else(|| vec![text.into()])
}

/// Splits identifiers at commas. Those without quotes are folded to lower case.
pub fn split_names(text: &str) -> Option<Vec<String>> {
    let mut names = Vec::new();
    let mut rest = text.trim_ascii();
    if rest.is_empty() {
        return Some(names);
    }
    loop {
        let (mut name, after) = leading_name(rest)?;
        name.truncate(name.floor_char_boundary(NAME_LIMIT));
        names.push(name);
        if after.is_empty() {
            return Some(names);
        }
        rest = after.trim_ascii_start().strip_prefix(',')?.trim_ascii_start();
    }
}

fn leading_name(text: &str) -> Option<(String, &str)> {
    let Some(mut rest) = text.strip_prefix('"') else {
        let (name, rest) =
            text.split_at(text.find(|c: char| c == ',' || c.is_ascii_whitespace()).unwrap_or(text.len()));
        return (!name.is_empty()).then(|| (name.to_ascii_lowercase(), rest));
    };
    let mut name = String::new();
    loop {
        let (part, after) = rest.split_once('"')?;
        name.push_str(part);
        match after.strip_prefix('"') {
            Some(more) => rest = more,
            None => return Some((name, after)),
        }
        name.push('"');
    }
}
