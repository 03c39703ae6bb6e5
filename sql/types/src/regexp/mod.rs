//! PostgreSQL's regular expressions.

mod matcher;
mod parse;
mod prefix;

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use tuplock_base::Result;

use crate::{Env, Locale};
pub(crate) use matcher::{Captures, Pattern};
pub use prefix::regexp_prefix;

/// The patterns that a session used last, with their flags, so that a scan compiles each once.
#[derive(Default)]
pub struct PatternCache(RefCell<VecDeque<(String, String, Rc<Pattern>)>>);

const CACHED_PATTERNS: usize = 32;

pub(crate) fn compile(pattern: &str, flags: &str, locale: Locale, env: &dyn Env) -> Result<Rc<Pattern>> {
    let mut cache = env.patterns().0.borrow_mut();
    if let Some((.., compiled)) =
        cache.iter().find(|entry| entry.0 == pattern && entry.1 == flags && entry.2.locale == locale)
    {
        return Ok(compiled.clone());
    }
    let compiled = Rc::new(Pattern::new(pattern, flags, locale)?);
    cache.truncate(CACHED_PATTERNS - 1);
    cache.push_front((pattern.into(), flags.into(), compiled.clone()));
    Ok(compiled)
}
