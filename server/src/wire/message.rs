//! Reads the fields of a client's message in place. pgwire's decoders copy them, replace invalid UTF-8, and accept a
//! missing terminator or trailing bytes, all of which PostgreSQL refuses.

use std::borrow::Cow;

use smallvec::SmallVec;
use tuplock_base::{Error, Result, error};
use tuplock_session::{Encoding, Format};

/// What is left of a message, and the encoding of its text.
pub struct Payload<'a>(pub &'a [u8], pub Encoding);

impl<'a> Payload<'a> {
    /// Fails unless `fields` reads all of it.
    pub fn read<T>(mut self, fields: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let read = fields(&mut self)?;
        if self.0.is_empty() { Ok(read) } else { Err(malformed()) }
    }

    pub fn bytes<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk().ok_or_else(malformed)?;
        self.0 = rest;
        Ok(*bytes)
    }

    pub fn text(&mut self) -> Result<Cow<'a, str>> {
        let text = std::ffi::CStr::from_bytes_until_nul(self.0).map_err(|_| malformed())?.to_bytes();
        self.0 = &self.0[text.len() + 1..];
        self.1.decode(text)
    }

    pub fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<SmallVec<[T; 8]>> {
        let mut list = SmallVec::new();
        for _ in 0..u16::from_be_bytes(self.bytes()?) {
            list.push(item(self)?);
        }
        Ok(list)
    }

    pub fn format(&mut self) -> Result<Format> {
        match i16::from_be_bytes(self.bytes()?) {
            0 => Ok(Format::Text),
            1 => Ok(Format::Binary),
            code => Err(error!(INVALID_PARAMETER_VALUE, "unsupported format code: {code}")),
        }
    }

    /// Returns `None` for a null.
    pub fn value(&mut self) -> Result<Option<&'a [u8]>> {
        match i32::from_be_bytes(self.bytes()?) {
            -1 => Ok(None),
            length => {
                usize::try_from(length).ok().and_then(|it| self.0.split_off(..it)).map(Some).ok_or_else(malformed)
            }
        }
    }
}

fn malformed() -> Error {
    error!(PROTOCOL_VIOLATION, "invalid message format")
}
