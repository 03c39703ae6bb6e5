//! Numbers and parameters.

use tuplock_base::Result;

use super::{Kind, Lexer, continues_word, starts_word};

const JUNK: &str = "trailing junk after numeric literal";

/// Returns the radix that a prefix such as `0x` chooses, and its name.
fn radix_prefix(text: &[u8]) -> Option<(u32, &'static str)> {
    match text {
        [b'0', b'x' | b'X', ..] => Some((16, "hexadecimal")),
        [b'0', b'o' | b'O', ..] => Some((8, "octal")),
        [b'0', b'b' | b'B', ..] => Some((2, "binary")),
        _ => None,
    }
}

/// Returns the value of a number token, perhaps after a minus, if it is an integer that fits.
pub fn integer_value(text: &str) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (radix, digits) = radix_prefix(text.as_bytes()).map_or((10, text), |(radix, _)| (radix, &text[2..]));
    digits.bytes().filter(|&byte| byte != b'_').try_fold(0i64, |value, byte| {
        value.checked_mul(radix.into())?.checked_add(sign * i64::from(char::from(byte).to_digit(radix)?))
    })
}

pub(super) fn number(lexer: &mut Lexer) -> Result<Kind> {
    match radix_prefix(lexer.rest()) {
        Some((radix, name)) => prefixed(lexer, radix, name)?,
        None => decimal(lexer)?,
    }
    refuse_junk(lexer, JUNK)?;
    let small = integer_value(lexer.lexeme()).and_then(|value| i32::try_from(value).ok());
    Ok(small.map_or(Kind::Number, Kind::Integer))
}

fn prefixed(lexer: &mut Lexer, radix: u32, name: &str) -> Result<()> {
    lexer.next += 2;
    lexer.next += usize::from(lexer.peek(0) == b'_');
    let has_digits = digits(lexer, radix);
    if continues_word(lexer.peek(0)) {
        lexer.skip_while(continues_word);
        return Err(lexer.error(JUNK));
    }
    if has_digits { Ok(()) } else { Err(lexer.error(&format!("invalid {name} integer"))) }
}

fn decimal(lexer: &mut Lexer) -> Result<()> {
    digits(lexer, 10);
    if lexer.peek(0) == b'.' && (lexer.peek(1) != b'.' || lexer.next == lexer.start) {
        lexer.next += 1;
        digits(lexer, 10);
    }
    lexer.next += match lexer.rest() {
        [b'e' | b'E', b'+' | b'-', ..] => 2,
        [b'e' | b'E', b'0'..=b'9', ..] => 1,
        _ => return Ok(()),
    };
    if digits(lexer, 10) { Ok(()) } else { Err(lexer.error(JUNK)) }
}

/// Skips digits with single underscores between them, and says whether there were any.
fn digits(lexer: &mut Lexer, radix: u32) -> bool {
    let is_digit = |byte| char::from(byte).is_digit(radix);
    let first = lexer.next;
    while is_digit(lexer.peek(0)) || (lexer.peek(0) == b'_' && lexer.next > first && is_digit(lexer.peek(1))) {
        lexer.next += 1;
    }
    lexer.next > first
}

fn refuse_junk(lexer: &mut Lexer, problem: &str) -> Result<()> {
    if starts_word(lexer.peek(0)) {
        lexer.skip_while(continues_word);
        return Err(lexer.error(problem));
    }
    Ok(())
}

pub(super) fn parameter(lexer: &mut Lexer) -> Result<Kind> {
    lexer.next += 1;
    lexer.skip_while(|byte| byte.is_ascii_digit());
    refuse_junk(lexer, "trailing junk after parameter")?;
    let number: i32 = lexer.lexeme()[1..].parse().map_err(|_| lexer.error("parameter number too large"))?;
    Ok(Kind::Parameter(number.unsigned_abs()))
}
