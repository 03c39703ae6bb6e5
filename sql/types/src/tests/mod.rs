mod codecs;
mod recorded;

use std::cell::RefCell;
use std::sync::Arc;

use tuplock_base::{Error, Oid, Result, Xid};

use crate::{Env, Field, Formats, Label, PatternCache, Type, Typmod};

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

    fn entropy(&self) -> Result<u128> {
        Ok(u128::from(self.random()) << 64 | u128::from(self.random()))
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

    fn labels(&self, ty: Type) -> Result<Arc<[Label]>> {
        Err(Error::unsupported(ty))
    }

    fn fields(&self, ty: Type) -> Result<Arc<[Field]>> {
        Err(Error::unsupported(ty))
    }

    fn domain_typmod(&self, _: Type) -> Typmod {
        Typmod::NONE
    }

    fn is_own_transaction(&self, _: Xid) -> bool {
        false
    }
}
