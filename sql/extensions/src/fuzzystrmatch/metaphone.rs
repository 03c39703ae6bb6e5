//! Lawrence Philips's Metaphone, in the variant that PostgreSQL has. `X` stands for "sh", and `0` for "th".

use tuplock_base::{Result, bail};

use super::MAX_LENGTH;

pub fn code(text: &str, longest: i64) -> Result<String> {
    match longest {
        _ if text.is_empty() => return Ok(String::new()),
        _ if text.len() > MAX_LENGTH => {
            bail!(INVALID_PARAMETER_VALUE, "argument exceeds the maximum length of {MAX_LENGTH} bytes")
        }
        ..=0 => bail!(ZERO_LENGTH_CHARACTER_STRING, "output cannot be empty string"),
        256.. => bail!(INVALID_PARAMETER_VALUE, "output exceeds the maximum length of {MAX_LENGTH} bytes"),
        _ => {}
    }
    let word = text.to_ascii_uppercase().into_bytes();
    let mut at = word.iter().position(u8::is_ascii_alphabetic).unwrap_or(word.len());
    let (first, used) = match &word[at..] {
        [b'A', next @ b'E', ..] | [b'G' | b'K' | b'P', next @ b'N', ..] | [b'W', next @ (b'H' | b'R'), ..] => {
            (Some(*next), 2)
        }
        [b'W', next, ..] if is_vowel(next) => (Some(b'W'), 2),
        [b'X', ..] => (Some(b'S'), 1),
        [first, ..] if is_vowel(first) => (Some(*first), 1),
        _ => (None, 0),
    };
    let mut code: String = first.map(char::from).into_iter().collect();
    at += used;
    while at < word.len() && code.len() < longest as usize {
        let (sound, used) = sound(&word[..at], &word[at..]);
        code += sound;
        at += used;
    }
    code.truncate(longest as usize);
    Ok(code)
}

fn is_vowel(letter: &u8) -> bool {
    b"AEIOU".contains(letter)
}

/// Returns the code for the start of `rest`, and how many letters it stands for.
fn sound(before: &[u8], rest: &[u8]) -> (&'static str, usize) {
    let back = |count: usize| before.len().checked_sub(count).map_or(0, |it| before[it]);
    let is_word_end = |rest: &[u8]| !rest.first().is_some_and(u8::is_ascii_alphabetic);
    let sound = match rest {
        [letter, ..] if *letter == back(1) && *letter != b'C' => "",
        [b'B', ..] if back(1) == b'M' => "",
        [b'C', b'H', after @ ..] if back(1) == b'S' || after.starts_with(b"R") => return ("K", 2),
        [b'C', b'I', b'A', ..] | [b'C' | b'S', b'H', ..] => return ("X", 2),
        [b'C', b'E' | b'I' | b'Y', ..] => return (if back(1) == b'S' { "" } else { "S" }, 2),
        [b'D', b'G', b'E' | b'I' | b'Y', ..] => return ("J", 2),
        [b'G', b'H', ..] if b"BDH".contains(&back(3)) || back(4) == b'H' => "",
        [b'G', b'H', ..] => return ("F", 2),
        [b'G', b'N', after @ ..] if is_word_end(after) || after.starts_with(b"ED") => "",
        [b'G', b'E' | b'I' | b'Y', ..] | [b'J', ..] => "J",
        [b'H', next, ..] if is_vowel(next) && !b"CGPST".contains(&back(1)) => "H",
        [b'K', ..] if back(1) == b'C' => "",
        [b'P', b'H', ..] | [b'F' | b'V', ..] => "F",
        [b'S' | b'T', b'I', b'A' | b'O', ..] => "X",
        [b'S', b'C', b'H', b'W', ..] => return ("X", 3),
        [b'T', b'H', ..] => return ("0", 2),
        [b'W', next, ..] if is_vowel(next) => "W",
        [b'Y', next, ..] if is_vowel(next) => "Y",
        [b'B', ..] => "B",
        [b'C' | b'G' | b'K' | b'Q', ..] => "K",
        [b'D' | b'T', ..] => "T",
        [b'L', ..] => "L",
        [b'M', ..] => "M",
        [b'N', ..] => "N",
        [b'P', ..] => "P",
        [b'R', ..] => "R",
        [b'S' | b'Z', ..] => "S",
        [b'X', ..] => "KS",
        _ => "",
    };
    (sound, 1)
}
