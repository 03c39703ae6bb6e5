//! Keeps the plans of simple queries that differ only in their integers.
//!
//! A query's *shape* is its text with those taken out. When a shape comes a second time, it is analyzed with
//! parameters in their places. If that gives the same tree as the text itself did, its plan may be [`Kept`].

use std::fmt::Write;

use tuplock_analyze::Parameters;
use tuplock_backend::Backend;
use tuplock_catalog::tree::Query;
use tuplock_types::{Datum, Type};

use super::kept::{Kept, Lookup, Register};
use super::statement::Stamp;
use super::{analyze, any_values};

/// So many always make an `int4`.
const MAX_DIGITS: usize = 9;

/// A session's, by shape.
#[derive(Default)]
pub struct KeptPlans {
    known: Register,
    /// Of the last text. A `$` stands for each integer.
    shape: String,
    values: Vec<Datum>,
}

impl KeptPlans {
    pub fn look_up(&mut self, backend: &Backend, text: &str) -> Lookup {
        if !Register::accepts(backend, text) || self.extract_integers(text).is_none() {
            return Lookup::Nothing;
        }
        self.known.look_up(&self.shape)
    }

    /// The integers of the last text.
    pub fn values(&self) -> Vec<Datum> {
        self.values.clone()
    }

    /// Nothing for a text whose tokens take a real lexer to tell apart.
    fn extract_integers(&mut self, text: &str) -> Option<()> {
        let (bytes, mut at, mut copied, mut previous) = (text.as_bytes(), 0, 0, b' ');
        self.shape.clear();
        self.values.clear();
        while let Some(&byte) = bytes.get(at) {
            let (start, next) = (at, bytes.get(at + 1).copied().unwrap_or(b' '));
            at += 1;
            match byte {
                b'$' | b'\\' => return None,
                b'-' if next == b'-' => return None,
                b'/' if next == b'*' => return None,
                b'\'' | b'"' => {
                    at += bytes[at..].iter().position(|it| matches!(it, b'$' | b'\\') || *it == byte)? + 1;
                    (bytes[at - 1] == byte).then_some(())?;
                }
                // It could be the end of an operator, as in `!=-`.
                b'-' if start > 0 && !b" (,".contains(&bytes[start - 1]) => {}
                b'-' | b'0'..=b'9' if b"=<>+-*(,".contains(&previous) => {
                    let digits = bytes[at..].iter().take_while(|it| it.is_ascii_digit()).count();
                    let ends = bytes.get(at + digits).is_none_or(|it| b" \n\r\t,);".contains(it));
                    if let Some(Ok(value)) = (ends && digits < MAX_DIGITS).then(|| text[start..at + digits].parse()) {
                        self.shape.extend([&text[copied..start], "$"]);
                        self.values.push(Datum::Int(value));
                        (at, copied) = (at + digits, at + digits);
                    }
                }
                _ => {}
            }
            if !byte.is_ascii_whitespace() {
                previous = bytes[at - 1];
            }
        }
        self.shape.push_str(&text[copied..]);
        Some(())
    }

    /// `written` is the tree of the last text, which has just been planned, so nothing here has to wait.
    pub async fn learn(&mut self, backend: &Backend, written: &Query) {
        let kept = self.plan(backend, written).await;
        self.known.insert(&self.shape, kept);
    }

    async fn plan(&self, backend: &Backend, written: &Query) -> Option<Kept> {
        let (stamp, mut text) = (Stamp::of(backend), String::new());
        // This spares the analysis for most texts that are unfit.
        any_values::prove(&backend.catalog(), written)?;
        for (number, part) in self.shape.split('$').enumerate() {
            if number > 0 {
                write!(text, "${number}").ok()?;
            }
            text.push_str(part);
        }
        let statement = tuplock_syntax::parse(&text).ok()?.statements.pop()?.statement;
        let mut parameters = Parameters { types: vec![Type::INT4; self.values.len()], open: false };
        let analyzed = analyze(backend, &statement, &mut parameters).await.ok()?;
        (analyzed.clone().with_values(&self.values).query == *written).then_some(())?;
        Kept::new(backend, analyzed, stamp).await
    }
}
