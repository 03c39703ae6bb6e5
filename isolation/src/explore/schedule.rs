//! An order of turns, and the token that names it.
//!
//! `a3b7ab` lets the first session pass three schedule points, the second pass seven, and then each go on until it
//! waits or ends. Every point counts, so a token does not depend on what a search had learnt.

use std::fmt;

/// A token names each session with a letter.
pub const MAX_SESSIONS: usize = 26;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Turn {
    pub session: usize,
    /// How many points the session passes before it pauses. With no number it goes on until it waits or ends.
    pub points: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schedule(pub Vec<Turn>);

/// A turn that takes up where the same session has just paused is joined to that one.
impl FromIterator<Turn> for Schedule {
    fn from_iter<I: IntoIterator<Item = Turn>>(turns: I) -> Schedule {
        let mut joined: Vec<Turn> = Vec::new();
        for turn in turns {
            match joined.last_mut() {
                Some(last @ &mut Turn { points: Some(before), .. }) if last.session == turn.session => {
                    last.points = turn.points.map(|more| before + 1 + more);
                }
                _ => joined.push(turn),
            }
        }
        Schedule(joined)
    }
}

impl Schedule {
    pub fn parse(token: &str) -> Option<Schedule> {
        let turn = |part: &[u8]| {
            let (letter, digits) = part.split_first().filter(|(letter, _)| letter.is_ascii_alphabetic())?;
            let points = if digits.is_empty() { None } else { Some(str::from_utf8(digits).ok()?.parse().ok()?) };
            Some(Turn { session: usize::from(letter.to_ascii_lowercase() - b'a'), points })
        };
        token.trim().as_bytes().chunk_by(|_, next| next.is_ascii_digit()).map(turn).collect::<Option<_>>().map(Schedule)
    }
}

impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|Turn { session, points }| {
            write!(f, "{}{}", char::from(b'a' + *session as u8), points.map(|it| it.to_string()).unwrap_or_default())
        })
    }
}
