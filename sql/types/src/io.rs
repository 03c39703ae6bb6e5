//! Values as text and in the protocol's binary form. NULL has neither, so callers deal with it.

use tuplock_base::{Error, Result, bail, error};

use crate::{Coercion, Datum, Env, Type, Typmod};

/// A type's input and output functions.
#[derive(Clone, Copy)]
pub struct Io {
    pub input: fn(&str, &Context) -> Result<Datum>,
    pub output: fn(&Datum, &Context, &mut Vec<u8>) -> Result<()>,
    /// This takes the bytes that it needs from the front.
    pub receive: fn(&mut &[u8], &Context) -> Result<Datum>,
    pub send: fn(&Datum, &Context, &mut Vec<u8>) -> Result<()>,
}

pub struct Context<'a> {
    pub ty: Type,
    pub typmod: Typmod,
    pub env: &'a dyn Env,
}

impl Io {
    /// The functions for a type whose values are text, kept just as it was written.
    pub const TEXT: Io = crate::scalar::text::IO;
}

/// The functions for the pseudo-types that have no values.
pub(crate) const NONE: Io = Io {
    input: |_, cx| bail!(FEATURE_NOT_SUPPORTED, "cannot accept a value of type {}", cx.ty.name()),
    output: |_, cx, _| bail!(FEATURE_NOT_SUPPORTED, "cannot display a value of type {}", cx.ty.name()),
    receive: |_, cx| bail!(FEATURE_NOT_SUPPORTED, "cannot accept a value of type {}", cx.ty.name()),
    send: |_, cx, _| bail!(FEATURE_NOT_SUPPORTED, "cannot display a value of type {}", cx.ty.name()),
};

impl Type {
    /// Reads a value from its text. The constraints of a domain are the caller's to check.
    pub fn input(self, text: &str, env: &dyn Env) -> Result<Datum> {
        self.input_with_typmod(text, Typmod::NONE, env)
    }

    /// Reads a value for a column, as COPY does. An interval literal must come this way too, since its typmod
    /// gives a bare number its unit: `interval '1' year`.
    pub fn input_with_typmod(self, text: &str, typmod: Typmod, env: &dyn Env) -> Result<Datum> {
        let typmod = if self.is_domain() { env.domain_typmod(self) } else { typmod };
        let read = || (self.io().input)(text, &Context { typmod, ..self.context(env) });
        if typmod.is_none() { read() } else { self.base().apply_typmod(read()?, typmod, Coercion::Assignment) }
    }

    /// Appends the text of a value.
    #[inline]
    pub fn output(self, value: &Datum, env: &dyn Env, out: &mut Vec<u8>) -> Result<()> {
        (self.io().output)(value, &self.context(env), out)
    }

    /// Returns the text of [`Type::output`] as a string.
    pub fn to_text(self, value: &Datum, env: &dyn Env) -> Result<String> {
        let mut out = Vec::new();
        self.output(value, env, &mut out)?;
        String::from_utf8(out).map_err(|_| error!(INTERNAL_ERROR, "output of type {self} is not UTF-8"))
    }

    /// Reads a value from its binary form. Bytes left over are 22P03, "incorrect binary data format".
    pub fn receive(self, mut bytes: &[u8], env: &dyn Env) -> Result<Datum> {
        let value = (self.io().receive)(&mut bytes, &self.context(env))?;
        if !bytes.is_empty() {
            bail!(INVALID_BINARY_REPRESENTATION, "incorrect binary data format");
        }
        self.fit_domain(value, env)
    }

    /// Applies the typmod of a domain to a value of its base.
    pub(crate) fn fit_domain(self, value: Datum, env: &dyn Env) -> Result<Datum> {
        match self.is_domain() {
            true => self.base().apply_typmod(value, env.domain_typmod(self), Coercion::Assignment),
            false => Ok(value),
        }
    }

    /// Appends the binary form of a value, without a length.
    #[inline]
    pub fn send(self, value: &Datum, env: &dyn Env, out: &mut Vec<u8>) -> Result<()> {
        (self.io().send)(value, &self.context(env), out)
    }

    /// Appends a length and the binary form, or the length -1 for NULL.
    pub fn send_with_length(self, value: &Datum, env: &dyn Env, out: &mut Vec<u8>) -> Result<()> {
        let start = out.len();
        out.extend((-1i32).to_be_bytes());
        if !value.is_null() {
            self.send(value, env, out)?;
            let length = (out.len() - start - 4) as i32;
            out[start..start + 4].copy_from_slice(&length.to_be_bytes());
        }
        Ok(())
    }

    fn context(self, env: &dyn Env) -> Context<'_> {
        Context { ty: self.base(), typmod: Typmod::NONE, env }
    }
}

/// Checks text from a client, which must be UTF-8 without NUL.
pub fn utf8(bytes: &[u8]) -> Result<&str> {
    let valid = match str::from_utf8(bytes) {
        Ok(text) if memchr::memchr(0, bytes).is_none() => return Ok(text),
        Ok(_) => bytes.len(),
        Err(error) => error.valid_up_to(),
    };
    let bad = &bytes[bytes[..valid].iter().position(|&byte| byte == 0).unwrap_or(valid)..];
    let length = match bad[0].leading_ones() {
        length @ 2..=4 => length as usize,
        _ => 1,
    };
    let shown: Vec<_> = bad.iter().take(length).map(|byte| format!("0x{byte:02x}")).collect();
    bail!(CHARACTER_NOT_IN_REPERTOIRE, "invalid byte sequence for encoding \"UTF8\": {}", shown.join(" "))
}

pub(crate) fn invalid_syntax(ty: Type, text: &str) -> Error {
    error!(INVALID_TEXT_REPRESENTATION, "invalid input syntax for type {ty}: \"{text}\"")
}

/// C's `isspace`, which unlike Rust's includes the vertical tab.
pub fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t'..='\r')
}

pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(is_space)
}

/// Takes bytes from the front of a value's binary form.
pub fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N]> {
    let Some((first, rest)) = bytes.split_first_chunk() else {
        bail!(PROTOCOL_VIOLATION, "insufficient data left in message");
    };
    *bytes = rest;
    Ok(*first)
}

pub(crate) fn put(out: &mut Vec<u8>, bytes: impl AsRef<[u8]>) -> Result<()> {
    out.extend_from_slice(bytes.as_ref());
    Ok(())
}
