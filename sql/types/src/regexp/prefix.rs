//! The text with which every match of an anchored regular expression starts.

use tuplock_base::Result;

use super::compile;
use super::parse::{Anchor, Node};
use crate::Env;

/// Nested repetitions could make a prefix of any length, so it is cut off here.
const LONGEST: usize = 10_000;

#[derive(Clone, Copy, PartialEq)]
enum Token {
    Start,
    Character(char),
    End,
}

/// Returns the prefix, which may be empty, and whether nothing but the prefix itself can match.
pub fn regexp_prefix(pattern: &str, flags: &str, env: &dyn Env) -> Result<(String, bool)> {
    let (pattern, mut tokens) = (compile(pattern, flags, env.default_locale(), env)?, Vec::new());
    append(&pattern.root, pattern.ignore_case, &mut tokens);
    let [Token::Start, rest @ ..] = &tokens[..] else { return Ok((String::new(), false)) };
    let text: String =
        rest.iter().map_while(|it| if let Token::Character(it) = it { Some(*it) } else { None }).collect();
    let is_exact = rest.get(text.chars().count()) == Some(&Token::End);
    Ok((text, is_exact))
}

/// Appends what every match of the node starts with. Returns whether that is all of the match.
fn append(node: &Node, ignores_case: bool, tokens: &mut Vec<Token>) -> bool {
    let on_its_own = |node| {
        let mut own = Vec::new();
        let is_whole = append(node, ignores_case, &mut own);
        (own, is_whole)
    };
    let token = match node {
        _ if tokens.len() >= LONGEST => return false,
        Node::Anchor(Anchor::TextStart) => Token::Start,
        Node::Anchor(Anchor::TextEnd) => Token::End,
        Node::Set { ranges, negated: false } => match &ranges[..] {
            [only] if only.start() == only.end() && !(ignores_case && only.start().is_alphabetic()) => {
                Token::Character(*only.start())
            }
            _ => return false,
        },
        Node::Group(_, inner) => return append(inner, ignores_case, tokens),
        Node::Sequence(parts) => return parts.iter().all(|part| append(part, ignores_case, tokens)),
        Node::Repeat { node, min, max, .. } => {
            let (own, is_whole) = on_its_own(node);
            let again = |_| {
                tokens.extend(&own);
                is_whole && tokens.len() < LONGEST
            };
            return (0..*min).all(again) && *max == Some(*min);
        }
        Node::Choice(options) => {
            let shared = options.iter().map(on_its_own).reduce(|(mut shared, is_whole), (other, is_other_whole)| {
                let is_whole = is_whole && is_other_whole && shared == other;
                shared.truncate(shared.iter().zip(&other).take_while(|(a, b)| a == b).count());
                (shared, is_whole)
            });
            let (shared, is_whole) = shared.unwrap_or_default();
            tokens.extend(shared);
            return is_whole;
        }
        _ => return false,
    };
    tokens.push(token);
    true
}
