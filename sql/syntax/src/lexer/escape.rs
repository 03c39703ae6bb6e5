//! The escapes inside `E''` and `U&''` strings.

use std::ops::RangeInclusive;

use tuplock_base::{Result, bail, error};

use super::{Lexer, error_near};

const HIGH_SURROGATES: RangeInclusive<u32> = 0xd800..=0xdbff;
const LOW_SURROGATES: RangeInclusive<u32> = 0xdc00..=0xdfff;
const BAD_PAIR: &str = "invalid Unicode surrogate pair";
const BAD_VALUE: &str = "invalid Unicode escape value";

/// Returns the value of up to `most` leading digits, and how many there were.
fn leading_digits(text: &[u8], radix: u32, most: usize) -> (u32, usize) {
    let digits = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1))
}

fn join_surrogates(high: u32, low: u32) -> u32 {
    0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff)
}

/// Reads the escape at a backslash, which is not the last byte of the text.
pub(super) fn backslash(lexer: &mut Lexer, bytes: &mut Vec<u8>) -> Result<()> {
    let (byte, length) = match lexer.peek(1) {
        b'u' | b'U' => {
            bytes.extend(unicode_character(lexer)?.encode_utf8(&mut [0; 4]).bytes());
            return Ok(());
        }
        b'0'..=b'7' => {
            let (value, count) = leading_digits(&lexer.rest()[1..], 8, 3);
            (value as u8, count)
        }
        b'x' if lexer.peek(2).is_ascii_hexdigit() => {
            let (value, count) = leading_digits(&lexer.rest()[2..], 16, 2);
            (value as u8, count + 1)
        }
        b'b' => (0x08, 1),
        b'f' => (0x0c, 1),
        b'n' => (b'\n', 1),
        b'r' => (b'\r', 1),
        b't' => (b'\t', 1),
        b'v' => (0x0b, 1),
        other => (other, 1),
    };
    bytes.push(byte);
    lexer.next += 1 + length;
    Ok(())
}

fn unicode_character(lexer: &mut Lexer) -> Result<char> {
    let mut start = lexer.next;
    let mut code = code_point(lexer)?;
    if HIGH_SURROGATES.contains(&code) {
        start = lexer.next;
        if !matches!(lexer.rest(), [b'\\', b'u' | b'U', ..]) {
            return Err(error_near(BAD_PAIR, lexer.text, start, start + 1));
        }
        let low = code_point(lexer)?;
        if !LOW_SURROGATES.contains(&low) {
            return Err(error_near(BAD_PAIR, lexer.text, start, lexer.next));
        }
        code = join_surrogates(code, low);
    }
    let problem = if LOW_SURROGATES.contains(&code) { BAD_PAIR } else { BAD_VALUE };
    char::from_u32(code).filter(|&c| c != '\0').ok_or_else(|| error_near(problem, lexer.text, start, lexer.next))
}

/// Reads `\uXXXX` or `\UXXXXXXXX`.
fn code_point(lexer: &mut Lexer) -> Result<u32> {
    let wanted = if lexer.peek(1) == b'u' { 4 } else { 8 };
    let (code, count) = leading_digits(&lexer.rest()[2..], 16, wanted);
    if count < wanted {
        let error = error!(INVALID_ESCAPE_SEQUENCE, "invalid Unicode escape");
        return Err(error.hint(r"Unicode escapes must be \uXXXX or \UXXXXXXXX.").at(lexer.next as u32));
    }
    lexer.next += 2 + count;
    Ok(code)
}

/// Fails on bytes that are not valid text, which escapes can spell.
pub(super) fn to_text(bytes: Vec<u8>) -> Result<String> {
    let valid = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
    let bad = &bytes[valid.find('\0').unwrap_or(valid.len())..];
    let length = match bad.first() {
        None => return Ok(valid.to_owned()),
        Some(0xc0..=0xdf) => 2,
        Some(0xe0..=0xef) => 3,
        Some(0xf0..=0xf7) => 4,
        Some(_) => 1,
    };
    let shown: Vec<_> = bad.iter().take(length).map(|byte| format!("0x{byte:02x}")).collect();
    bail!(CHARACTER_NOT_IN_REPERTOIRE, "invalid byte sequence for encoding \"UTF8\": {}", shown.join(" "))
}

/// Decodes the contents of a `U&` token, which start at `offset` in the text.
pub(super) fn decode_unicode(raw: &str, escape: char, offset: usize) -> Result<String> {
    let mut value = String::new();
    let mut high = None;
    let mut rest = raw;
    loop {
        let at = (offset + raw.len() - rest.len()) as u32;
        let fail = |problem| error!(SYNTAX_ERROR, "{problem}").at(at);
        let Some(after) = rest.strip_prefix(escape).filter(|after| !after.starts_with(escape)) else {
            let mut chars = rest.strip_prefix(escape).unwrap_or(rest).chars();
            match (high, chars.next()) {
                (Some(_), _) => return Err(fail(BAD_PAIR)),
                (None, Some(plain)) => value.push(plain),
                (None, None) => return Ok(value),
            }
            rest = chars.as_str();
            continue;
        };
        let (digits, wanted) = after.strip_prefix('+').map_or((after, 4), |digits| (digits, 6));
        let (code, count) = leading_digits(digits.as_bytes(), 16, wanted);
        if count < wanted {
            return Err(fail("invalid Unicode escape").hint(r"Unicode escapes must be \XXXX or \+XXXXXX."));
        }
        if code == 0 || code > char::MAX.into() {
            return Err(fail(BAD_VALUE));
        }
        rest = &digits[count..];
        match (high.take(), LOW_SURROGATES.contains(&code)) {
            (Some(high), true) => value.extend(char::from_u32(join_surrogates(high, code))),
            (Some(_), false) | (None, true) => return Err(fail(BAD_PAIR)),
            (None, false) if HIGH_SURROGATES.contains(&code) => high = Some(code),
            (None, false) => value.extend(char::from_u32(code)),
        }
    }
}
