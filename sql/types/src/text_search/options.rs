//! Lists such as `MaxWords = 9, StartSel = '<i>'`, which hold the options of `ts_headline` and of a dictionary.

use tuplock_base::{Result, error, memory};

use crate::io::is_space;

/// Returns names and values. Commas or blanks separate the options, and both sides of one may be quoted.
pub fn parse(text: &str) -> Result<Vec<(String, String)>> {
    let is_separator = |it| it == ',' || is_space(it);
    let option = |rest: &mut &str| {
        let name = word(rest, &['"'], |it| it == '=' || is_space(it))?;
        *rest = rest.trim_start_matches(is_space).strip_prefix('=')?.trim_start_matches(is_space);
        *rest = rest.strip_prefix('E').filter(|it| it.starts_with('\'')).unwrap_or(rest);
        Some((name, word(rest, &['"', '\''], is_separator)?))
    };
    let (mut rest, mut options) = (text.trim_start_matches(is_separator), Vec::new());
    while !rest.is_empty() {
        options
            .push(option(&mut rest).ok_or_else(|| error!(SYNTAX_ERROR, "invalid parameter list format: \"{text}\""))?);
        rest = rest.trim_start_matches(is_separator);
        memory::check()?;
    }
    Ok(options)
}

fn word(rest: &mut &str, quotes: &[char], ends: impl Fn(char) -> bool) -> Option<String> {
    let mut chars = rest.chars();
    let first = chars.next()?;
    let mut word = String::new();
    if quotes.contains(&first) {
        loop {
            let next = chars.next()?;
            if (next == first || next == '\\' && first == '\'') && chars.as_str().starts_with(next) {
                chars.next();
            } else if next == first {
                break;
            }
            word.push(next);
        }
        *rest = chars.as_str();
    } else {
        word.extend([first].into_iter().chain(chars.take_while(|it| !ends(*it))));
        *rest = &rest[word.len()..];
    }
    Some(word)
}
