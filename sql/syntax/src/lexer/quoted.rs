//! Strings and quoted names, in all their forms.

use tuplock_base::{Error, Result, Severity, error};

use super::{Kind, Lexer, StringSyntax, continues_word, error_near, escape, is_newline, is_space};
use crate::identifier::truncate_identifier;
use crate::keyword::Keyword;

pub(super) fn string(lexer: &mut Lexer) -> Result<Kind> {
    let value = string_contents(lexer)?;
    Ok(Kind::String(lexer.store(value)))
}

pub(super) fn name(lexer: &mut Lexer) -> Result<Kind> {
    let name = name_contents(lexer)?;
    Ok(finish_name(lexer, name))
}

/// Reads from an opening quote past the next one, and adds what lies between to `value`.
fn piece(lexer: &mut Lexer, quote: char, value: &mut String, what: &str) -> Result<()> {
    let Some((inside, _)) = lexer.text[lexer.next + 1..].split_once(quote) else {
        return Err(lexer.unterminated(what));
    };
    value.push_str(inside);
    lexer.next += inside.len() + 2;
    Ok(())
}

/// After a closing quote, moves to the quote that continues the string on a later line, if there is one.
fn continues(lexer: &mut Lexer) -> bool {
    let end = lexer.next;
    lexer.skip_while(is_space);
    while lexer.rest().starts_with(b"--") {
        lexer.skip_while(|byte| !is_newline(byte));
        lexer.skip_while(is_space);
    }
    let found = lexer.peek(0) == b'\'' && lexer.text[end..lexer.next].bytes().any(is_newline);
    if !found {
        lexer.next = end;
    }
    found
}

fn string_contents(lexer: &mut Lexer) -> Result<String> {
    let mut value = String::new();
    loop {
        piece(lexer, '\'', &mut value, "quoted string")?;
        if lexer.peek(0) == b'\'' {
            value.push('\'');
        } else if !continues(lexer) {
            return Ok(value);
        }
    }
}

fn name_contents(lexer: &mut Lexer) -> Result<String> {
    let mut name = String::new();
    loop {
        piece(lexer, '"', &mut name, "quoted identifier")?;
        if lexer.peek(0) != b'"' {
            return if name.is_empty() { Err(lexer.error("zero-length delimited identifier")) } else { Ok(name) };
        }
        name.push('"');
    }
}

fn finish_name(lexer: &mut Lexer, mut name: String) -> Kind {
    let kept = truncate_identifier(&name).len();
    if kept < name.len() {
        lexer.note_truncation(&name);
        name.truncate(kept);
    }
    Kind::QuotedName(lexer.store(name))
}

/// Parses `B'01'` or `X'1f'`.
pub(super) fn bits(lexer: &mut Lexer) -> Result<Kind> {
    let base = lexer.peek(0).to_ascii_lowercase();
    let what = if base == b'b' { "bit string literal" } else { "hexadecimal string literal" };
    let mut value = String::from(char::from(base));
    lexer.next += 1;
    loop {
        piece(lexer, '\'', &mut value, what)?;
        if !continues(lexer) {
            return Ok(Kind::Bits(lexer.store(value)));
        }
    }
}

/// Parses `E'a\n'`, or a string in plain quotes that is read like it.
pub(super) fn escape_string(lexer: &mut Lexer) -> Result<Kind> {
    let (mut bytes, has_prefix) = (Vec::new(), lexer.peek(0) != b'\'');
    let mut warns = !has_prefix && lexer.strings == StringSyntax::Escaped { warns: true };
    lexer.next += 1 + usize::from(has_prefix);
    loop {
        match *lexer.rest() {
            [] | [b'\\'] => return Err(lexer.unterminated("quoted string")),
            [b'\\', escaped, ..] => {
                lexer.notices.extend(std::mem::take(&mut warns).then(|| nonstandard(escaped).at(lexer.start as u32)));
                escape::backslash(lexer, &mut bytes)?;
            }
            [b'\'', b'\'', ..] => {
                bytes.push(b'\'');
                lexer.next += 2;
            }
            [b'\'', ..] => {
                lexer.next += 1;
                if !continues(lexer) {
                    return Ok(Kind::String(lexer.store(escape::to_text(bytes)?)));
                }
                lexer.next += 1;
            }
            [byte, ..] => {
                bytes.push(byte);
                lexer.next += 1;
            }
        }
    }
}

fn nonstandard(escaped: u8) -> Error {
    let (what, hint) = match escaped {
        b'\'' => (r"\'", "Use '' to write quotes in strings, or use the escape string syntax (E'...')."),
        b'\\' => (r"\\", r"Use the escape string syntax for backslashes, e.g., E'\\'."),
        _ => ("escape", r"Use the escape string syntax for escapes, e.g., E'\r\n'."),
    };
    let warning = error!(NONSTANDARD_USE_OF_ESCAPE_CHARACTER, "nonstandard use of {what} in a string literal");
    warning.hint(hint).severity(Severity::Warning)
}

/// `$tag$text$tag$`, or else a lone dollar sign.
pub(super) fn dollar_string(lexer: &mut Lexer) -> Result<Kind> {
    lexer.next += 1;
    lexer.skip_while(|byte| byte != b'$' && continues_word(byte));
    if lexer.peek(0) != b'$' {
        lexer.next = lexer.start + 1;
        return Ok(Kind::Char(b'$'));
    }
    lexer.next += 1;
    let delimiter = lexer.lexeme();
    let Some((inside, _)) = lexer.text[lexer.next..].split_once(delimiter) else {
        return Err(lexer.unterminated("dollar-quoted string"));
    };
    lexer.next += inside.len() + delimiter.len();
    Ok(Kind::String(lexer.store(inside.to_owned())))
}

/// `U&'d\0061t'` or `U&"d\0061t"`, perhaps with UESCAPE.
pub(super) fn unicode(lexer: &mut Lexer) -> Result<Kind> {
    let start = lexer.start;
    lexer.next += 2;
    let is_name = lexer.peek(0) == b'"';
    if !is_name && lexer.strings != StringSyntax::Standard {
        let detail =
            "String constants with Unicode escapes cannot be used when \"standard_conforming_strings\" is off.";
        let error = error!(FEATURE_NOT_SUPPORTED, "unsafe use of string constant with Unicode escapes");
        return Err(error.detail(detail).at(start as u32));
    }
    let raw = if is_name { name_contents(lexer)? } else { string_contents(lexer)? };
    let escape = escape_character(lexer)?;
    lexer.start = start;
    let value = escape::decode_unicode(&raw, escape, start + "U&'".len())?;
    Ok(if is_name { finish_name(lexer, value) } else { Kind::String(lexer.store(value)) })
}

fn escape_character(lexer: &mut Lexer) -> Result<char> {
    let end = lexer.next;
    lexer.skip_blanks()?;
    lexer.start = lexer.next;
    lexer.skip_while(continues_word);
    if Keyword::find(lexer.lexeme()) != Some(Keyword::UESCAPE) {
        lexer.next = end;
        return Ok('\\');
    }
    const NOT_SIMPLE: &str = "UESCAPE must be followed by a simple string literal";
    lexer.skip_blanks()?;
    // Reading another `U&` token here would recurse without bound.
    if let [b'u' | b'U', b'&', b'\'' | b'"', ..] = lexer.rest() {
        return Err(error_near(NOT_SIMPLE, lexer.text, lexer.next, lexer.next + 3));
    }
    let Kind::String(index) = lexer.token()? else { return Err(lexer.error(NOT_SIMPLE)) };
    match *lexer.values[index as usize].as_bytes() {
        [byte] if !byte.is_ascii_hexdigit() && !is_space(byte) && !b"+'\"".contains(&byte) => Ok(byte.into()),
        _ => Err(lexer.error("invalid Unicode escape character")),
    }
}
