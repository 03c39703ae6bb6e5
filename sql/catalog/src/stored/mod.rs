//! The stored form of everything that a data directory keeps as JSON.
//!
//! The names in quotes are the format, and the names beside them are today's code. So the code can rename and reorder
//! its fields freely, and the compiler then asks for the same change here, where it leaves the stored name alone.
//!
//! - A stored name never changes its spelling or its meaning.
//! - A new field needs a default, which is what older directories mean by leaving it out: `"only" only = false`. An
//!   `Option` that is left out is `None`.
//! - A new field or variant also needs a directory in `tests/directories/` that holds it. A test sees to that.
//! - If the code takes another shape than what is stored, implement [`StoredForm`] for it by hand.
//! - Reading refuses a name that it does not know, so an older version cannot misread a newer one's directory.

#[macro_use]
mod macros;

mod auxiliary;
mod expressions;
mod json;
mod objects;
mod queries;
mod relations;
mod rules;
mod transactions;

use serde::Deserialize;
use serde_json::Value;
use tuplock_base::{Error, Result, error};

pub trait StoredForm: Sized {
    fn write(&self) -> Value;
    fn read(stored: &Value) -> Result<Self>;

    fn to_bytes(&self) -> Vec<u8> {
        self.write().to_string().into()
    }

    fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = serde_json::Deserializer::from_slice(bytes);
        // An expression nests as deeply as its statement did.
        reader.disable_recursion_limit();
        Self::read(&Value::deserialize(&mut reader).map_err(unreadable)?)
    }
}

pub fn unreadable(cause: impl ToString) -> Error {
    error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "the data directory holds something that this version cannot read")
        .detail(cause.to_string())
        .hint("Use the tuplock that wrote it, or a newer one.")
}
