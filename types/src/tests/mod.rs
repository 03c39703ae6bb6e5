mod codecs;
mod recorded;

use std::cell::RefCell;

use tuplock_base::{Error, Oid, Result};

use crate::{Env, Formats, PatternCache, Type};

/// A session whose clock stands at 2024-03-01 UTC, with an empty catalog.
#[derive(Default)]
struct Session {
    formats: RefCell<Formats>,
    patterns: PatternCache,
}

impl Env for Session {
    fn formats(&self) -> Formats {
        self.formats.borrow().clone()
    }

    fn transaction_time(&self) -> i64 {
        1_709_251_200_000_000
    }

    fn statement_time(&self) -> i64 {
        self.transaction_time()
    }

    fn clock_time(&self) -> i64 {
        self.transaction_time()
    }

    fn random(&self) -> u64 {
        0x0123_4567_89ab_cdef
    }

    fn notice(&self, _: Error) {}

    fn patterns(&self) -> &PatternCache {
        &self.patterns
    }

    fn object_name(&self, _: Type, _: Oid) -> Option<String> {
        None
    }

    fn object_oid(&self, _: Type, name: &str) -> Result<Oid> {
        Err(Error::unsupported(name))
    }
}
