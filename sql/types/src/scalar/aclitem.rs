//! The type `aclitem`. A value is its text in the usual spelling: `grantee=privileges/grantor`.

use tuplock_base::{Oid, Result, Severity, bail, error};

use crate::io::{Context, Io, is_space};
use crate::{Datum, Type};

pub const IO: Io = Io { input, ..super::text::IO };

const LETTERS: &str = "arwdDxtXUCTcsAm";
const BOOTSTRAP_SUPERUSER: Oid = Oid(10);

fn input(mut text: &str, cx: &Context) -> Result<Datum> {
    let mut grantee = take_name(&mut text);
    if !text.starts_with('=') {
        if grantee != "group" && grantee != "user" {
            return Err(error!(INVALID_TEXT_REPRESENTATION, "unrecognized key word: \"{grantee}\"")
                .hint("ACL key word must be \"group\" or \"user\"."));
        }
        grantee = take_name(&mut text);
        if grantee.is_empty() {
            return Err(error!(INVALID_TEXT_REPRESENTATION, "missing name")
                .hint("A name must follow the \"group\" or \"user\" key word."));
        }
    }
    let Some(text) = text.strip_prefix('=') else { bail!(INVALID_TEXT_REPRESENTATION, "missing \"=\" sign") };
    let (written, mut text) =
        text.split_at(text.find(|c: char| !c.is_ascii_alphabetic() && c != '*').unwrap_or(text.len()));
    if written.contains(|c| c != '*' && !LETTERS.contains(c)) {
        bail!(INVALID_TEXT_REPRESENTATION, "invalid mode character: must be one of \"{LETTERS}\"");
    }
    let mut item = if grantee.is_empty() { grantee } else { role(&grantee, cx)? } + "=";
    for letter in LETTERS.chars().filter(|letter| written.contains(*letter)) {
        item.push(letter);
        item.extend(written.contains(&format!("{letter}*")).then_some('*'));
    }
    let grantor = if let Some(rest) = text.strip_prefix('/') {
        text = rest;
        take_name(&mut text)
    } else {
        let warning = error!(INVALID_GRANTOR, "defaulting grantor to user ID {BOOTSTRAP_SUPERUSER}");
        cx.env.notice(warning.severity(Severity::Warning));
        take_name(&mut cx.env.object_name(Type::REGROLE, BOOTSTRAP_SUPERUSER).unwrap_or_default().as_str())
    };
    if grantor.is_empty() {
        bail!(INVALID_TEXT_REPRESENTATION, "a name must follow the \"/\" sign");
    }
    let grantor = role(&grantor, cx)?;
    if !text.chars().all(is_space) {
        bail!(INVALID_TEXT_REPRESENTATION, "extra garbage at the end of the ACL specification");
    }
    Ok(format!("{item}/{grantor}").into())
}

/// Reads a name, which may have quotes, and the spaces around it.
fn take_name(text: &mut &str) -> String {
    let (mut rest, mut name, mut is_quoted) = (text.trim_start_matches(is_space), String::new(), false);
    while let Some(c) = rest.chars().next().filter(|c| is_quoted || *c == '"' || is_plain(*c) || !c.is_ascii()) {
        rest = &rest[c.len_utf8()..];
        match rest.strip_prefix('"') {
            Some(after) if c == '"' && is_quoted => {
                name.push(c);
                rest = after;
            }
            _ if c == '"' => is_quoted = !is_quoted,
            _ => name.push(c),
        }
    }
    *text = rest.trim_start_matches(is_space);
    name
}

fn is_plain(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Returns the name of a role, quoted if necessary. The role must exist.
fn role(name: &str, cx: &Context) -> Result<String> {
    let quoted = format!("\"{}\"", name.replace('"', "\"\""));
    cx.env.object_oid(Type::REGROLE, &quoted)?;
    Ok(if name.chars().all(is_plain) { name.into() } else { quoted })
}
