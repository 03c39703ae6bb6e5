//! Keeps passwords out of the texts that outlive a statement: the log and the history of waits.

use std::borrow::Cow;

const WORD: &str = "password";
const MASK: &str = " ********";

/// Masks what follows `PASSWORD` in a command on a role. The text need not be valid SQL, and the command may be inside
/// a string, so unless a plain literal clearly ends, all the rest goes too.
pub fn without_passwords(text: &str) -> Cow<'_, str> {
    let has_word = text.as_bytes().windows(WORD.len()).any(|it| it.eq_ignore_ascii_case(WORD.as_bytes()));
    if !has_word {
        return text.into();
    }
    let (folded, mut masked, mut done) = (text.to_ascii_lowercase(), String::new(), 0);
    let first_role = ["role", "user", "group"].iter().filter_map(|word| folded.find(word)).min();
    for (start, _) in folded.match_indices(WORD) {
        let rest = folded[start + WORD.len()..].trim_start();
        let is_keyword = folded[..start].ends_with(|it: char| it.is_whitespace() || "\"/".contains(it));
        let is_literal = ["'", "$", "e'", "u&'", "/*", "--"].iter().any(|opening| rest.starts_with(opening));
        if start >= done && is_keyword && is_literal && first_role.is_some_and(|role| role < start) {
            masked = masked + &text[done..start + WORD.len()] + MASK;
            done = text.len() - after_plain_literal(rest).unwrap_or("").len();
        }
    }
    (masked + &text[done..]).into()
}

fn after_plain_literal(text: &str) -> Option<&str> {
    let (content, after) = text.strip_prefix('\'')?.split_once('\'')?;
    let next_word = after.strip_prefix(char::is_whitespace).map(str::trim_start);
    let has_ended = after.starts_with(';') || next_word.is_some_and(|it| it.starts_with(char::is_alphabetic));
    (has_ended && !content.is_empty()).then_some(after)
}

#[cfg(test)]
mod tests {
    use super::without_passwords;

    #[test]
    fn a_password_goes_and_what_is_clearly_not_one_stays() {
        for (text, masked) in [
            ("ALTER ROLE a PASSWORD 'x' LOGIN; DROP TABLE t", "ALTER ROLE a PASSWORD ******** LOGIN; DROP TABLE t"),
            (
                "create user a password'x';alter user b password 'y'",
                "create user a password ********;alter user b password ********",
            ),
            ("ALTER ROLE a PASSWORD 'it''s x' LOGIN", "ALTER ROLE a PASSWORD ********"),
            ("ALTER ROLE a PASSWORD 'x'\n'y' LOGIN", "ALTER ROLE a PASSWORD ********"),
            ("ALTER ROLE \"é\"PASSWORD E'\\' x'", "ALTER ROLE \"é\"PASSWORD ********"),
            ("EXECUTE 'ALTER ROLE a PASSWORD ''x'' LOGIN'", "EXECUTE 'ALTER ROLE a PASSWORD ********"),
            ("EXECUTE 'ALTER ROLE a PASSWORD ' || quote_literal('x')", "EXECUTE 'ALTER ROLE a PASSWORD ********"),
            ("DELETE FROM users WHERE kind = 'password' OR true", "DELETE FROM users WHERE kind = 'password' OR true"),
        ] {
            assert_eq!(without_passwords(text), masked);
        }
    }
}
