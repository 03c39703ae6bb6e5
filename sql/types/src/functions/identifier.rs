//! Splits the text of a qualified name.

use tuplock_base::{Result, error};

use crate::{Array, Builtin, Call, Datum, Type, is_space};

pub const FUNCTIONS: &[Builtin] = functions! {
    "parse_ident"(TEXT, BOOL) -> TEXT_ARRAY .named(&["str", "strict"]).defaults(&["true"]) = parse_ident;
};

fn parse_ident(args: &[Datum], _: &Call) -> Result<Datum> {
    let whole = args[0].as_str();
    let invalid = || error!(INVALID_PARAMETER_VALUE, "string is not a valid identifier: \"{whole}\"");
    let (mut rest, mut names) = (whole, Vec::new());
    loop {
        rest = rest.trim_start_matches(is_space);
        let (name, after) = match rest.strip_prefix('"') {
            Some(inside) => quoted(inside).map_err(|detail| invalid().detail(detail))?,
            None => plain(rest).ok_or_else(|| match rest.starts_with('.') {
                true => invalid().detail("No valid identifier before \".\"."),
                false if names.is_empty() => invalid(),
                false => invalid().detail("No valid identifier after \".\"."),
            })?,
        };
        names.push(name);
        let after = after.trim_start_matches(is_space);
        match after.strip_prefix('.') {
            Some(next) => rest = next,
            None if after.is_empty() || !args[1].is_true() => return Ok(Array::new(Type::TEXT, names).into()),
            None => return Err(invalid()),
        }
    }
}

/// Reads a name after its opening quote, and returns what follows it too.
fn quoted(mut text: &str) -> Result<(String, &str), &'static str> {
    let mut name = String::new();
    loop {
        let (part, rest) = text.split_once('"').ok_or("String has unclosed double quotes.")?;
        name += part;
        match rest.strip_prefix('"') {
            Some(rest) => text = rest,
            None if name.is_empty() => return Err("Quoted identifier must not be empty."),
            None => return Ok((name, rest)),
        }
        name.push('"');
    }
}

fn plain(text: &str) -> Option<(String, &str)> {
    let is_letter = |it: char| it.is_ascii_alphabetic() || it == '_' || !it.is_ascii();
    let end = text.find(|it: char| !is_letter(it) && !it.is_ascii_digit() && it != '$').unwrap_or(text.len());
    text.starts_with(is_letter).then(|| (text[..end].to_ascii_lowercase(), &text[end..]))
}
