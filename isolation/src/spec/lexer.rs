//! The tokens of a spec.

use std::ops::Range;

use super::Flaw;

const KEYWORDS: [&str; 6] = ["notices", "permutation", "session", "setup", "step", "teardown"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    /// A keyword or a punctuation mark.
    Fixed(&'static str),
    Name(String),
    Number(u64),
    Sql(String),
    End,
}

/// The list ends with [`Token::End`].
pub fn tokens(text: &str) -> Result<Vec<(Token, Range<usize>)>, Flaw> {
    let mut tokens: Vec<(Token, Range<usize>)> = Vec::new();
    let mut start = 0;
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        if first == '#' {
            start += rest.find('\n').unwrap_or(rest.len());
        } else if first.is_ascii_whitespace() {
            start += 1;
        } else {
            let (token, length) = token(first, rest).map_err(|cause| Flaw { span: start..start + 1, cause })?;
            tokens.push((token, start..start + length));
            start += length;
        }
    }
    let end = tokens.last().map_or(0, |(_, span)| span.end);
    tokens.push((Token::End, end..end));
    Ok(tokens)
}

/// The token that `text` begins with, and its length.
fn token(first: char, text: &str) -> Result<(Token, usize), String> {
    let letter = |c: char| c.is_ascii_alphabetic() || c == '_' || !c.is_ascii();
    let run_of = |wanted: &dyn Fn(char) -> bool| &text[..text.find(|c| !wanted(c)).unwrap_or(text.len())];
    if let Some(mark) = ["(", ")", ",", "*"].into_iter().find(|mark| text.starts_with(mark)) {
        return Ok((Token::Fixed(mark), 1));
    }
    match first {
        '{' => {
            let end = text.find('}').ok_or("unterminated sql block")?;
            let sql = text[1..end].trim_matches([' ', '\t', '\r', '\x0c']);
            if sql.contains('\0') {
                return Err("sql block contains a NUL byte".into());
            }
            Ok((Token::Sql(sql.into()), end + 1))
        }
        '"' => quoted_name(text),
        '0'..='9' => {
            let digits = run_of(&|c| c.is_ascii_digit());
            Ok((Token::Number(digits.parse().map_err(|_| "number is too large")?), digits.len()))
        }
        _ if letter(first) => {
            let word = run_of(&|c| letter(c) || c.is_ascii_digit() || c == '$');
            let keyword = KEYWORDS.into_iter().find(|keyword| *keyword == word);
            Ok((keyword.map_or_else(|| Token::Name(word.into()), Token::Fixed), word.len()))
        }
        _ => Err(format!("unexpected character {first:?}")),
    }
}

fn quoted_name(text: &str) -> Result<(Token, usize), String> {
    let mut end = 0;
    while text[end..].starts_with('"') {
        end += 1 + text[end + 1..].find(['"', '\n']).ok_or("unterminated quoted identifier")?;
        if text[end..].starts_with('\n') {
            return Err("unexpected newline in quoted identifier".into());
        }
        end += 1;
    }
    Ok((Token::Name(text[1..end - 1].replace("\"\"", "\"")), end))
}
