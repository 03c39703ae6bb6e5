//! Functions on bytea, encodings and digests.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use md5::{Digest, Md5};
use sha2::{Sha224, Sha256, Sha384, Sha512};
use tuplock_base::{Error, Result, bail, error};

use super::count;
use super::string::{replaced_range, substring_range};
use crate::datum::check_size;
use crate::io::is_space;
use crate::scalar::bytea::{escape, hex, unescape, unhex};
use crate::scalar::{bit, integer};
use crate::{Builtin, Call, Datum, Operator};

pub const OPERATORS: &[Operator] = operators! {
    "||"(BYTEA, BYTEA) -> BYTEA = concatenate;
};

pub const FUNCTIONS: &[Builtin] = functions! {
    "length"(BYTEA) -> INT4 = |a, _| count(a[0].as_bytes().len());
    "octet_length"(BYTEA) -> INT4 = |a, _| count(a[0].as_bytes().len());
    "substring"(BYTEA, INT4) -> BYTEA = substring;
    "substring"(BYTEA, INT4, INT4) -> BYTEA = substring;
    "substr"(BYTEA, INT4) -> BYTEA = substring;
    "substr"(BYTEA, INT4, INT4) -> BYTEA = substring;
    "bit_length"(BYTEA) -> INT4 = |a, call| integer::fit(Some(8 * a[0].as_bytes().len() as i64), call.result);
    "bit_count"(BYTEA) -> INT8 = |a, _| count(a[0].as_bytes().iter().map(|byte| byte.count_ones() as usize).sum());
    "reverse"(BYTEA) -> BYTEA = |a, _| Ok(a[0].as_bytes().iter().rev().copied().collect::<Vec<_>>().into());
    "btrim"(BYTEA, BYTEA) -> BYTEA = |a, _| Ok(trim_end(trim_start(a[0].as_bytes(), &a[1]), &a[1]).into());
    "ltrim"(BYTEA, BYTEA) -> BYTEA = |a, _| Ok(trim_start(a[0].as_bytes(), &a[1]).into());
    "rtrim"(BYTEA, BYTEA) -> BYTEA = |a, _| Ok(trim_end(a[0].as_bytes(), &a[1]).into());
    "overlay"(BYTEA, BYTEA, INT4) -> BYTEA = overlay;
    "overlay"(BYTEA, BYTEA, INT4, INT4) -> BYTEA = overlay;
    "get_bit"(BYTEA, INT8) -> INT4 =
        |a, _| index(a, 8).map(|bit| Datum::Int((a[0].as_bytes()[bit / 8] >> (bit % 8) & 1).into()));
    "set_bit"(BYTEA, INT8, INT4) -> BYTEA = set_bit;
    "position"(BYTEA, BYTEA) -> INT4 = position;
    "get_byte"(BYTEA, INT4) -> INT4 = |a, _| Ok(Datum::Int(a[0].as_bytes()[index(a, 1)?].into()));
    "set_byte"(BYTEA, INT4, INT4) -> BYTEA = set_byte;
    "encode"(BYTEA, TEXT) -> TEXT = encode;
    "decode"(TEXT, TEXT) -> BYTEA = decode;
    "md5"(TEXT) -> TEXT = |a, _| Ok(hex(&Md5::digest(a[0].as_str())).into());
    "md5"(BYTEA) -> TEXT = |a, _| Ok(hex(&Md5::digest(a[0].as_bytes())).into());
    "crc32"(BYTEA) -> INT8 = |a, _| Ok(crc32fast::hash(a[0].as_bytes()).into());
    "crc32c"(BYTEA) -> INT8 = |a, _| Ok(crc32c::crc32c(a[0].as_bytes()).into());
    "sha224"(BYTEA) -> BYTEA = digest::<Sha224>;
    "sha256"(BYTEA) -> BYTEA = digest::<Sha256>;
    "sha384"(BYTEA) -> BYTEA = digest::<Sha384>;
    "sha512"(BYTEA) -> BYTEA = digest::<Sha512>;
};

fn digest<D: Digest>(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(D::digest(args[0].as_bytes())[..].into())
}

fn concatenate(args: &[Datum], _: &Call) -> Result<Datum> {
    check_size(args[0].as_bytes().len() + args[1].as_bytes().len())?;
    Ok([args[0].as_bytes(), args[1].as_bytes()].concat().into())
}

fn substring(args: &[Datum], _: &Call) -> Result<Datum> {
    let (bytes, range) = (args[0].as_bytes(), substring_range(args)?);
    Ok(bytes[range.start.min(bytes.len())..range.end.min(bytes.len())].into())
}

fn position(args: &[Datum], _: &Call) -> Result<Datum> {
    count(memchr::memmem::find(args[0].as_bytes(), args[1].as_bytes()).map_or(0, |start| start + 1))
}

fn index(args: &[Datum], per_byte: i64) -> Result<usize> {
    let (index, last) = (args[1].as_int(), per_byte * args[0].as_bytes().len() as i64 - 1);
    if !(0..=last).contains(&index) {
        bail!(ARRAY_SUBSCRIPT_ERROR, "index {index} out of valid range, 0..{last}");
    }
    Ok(index as usize)
}

fn set_byte(args: &[Datum], _: &Call) -> Result<Datum> {
    let mut bytes = args[0].as_bytes().to_vec();
    bytes[index(args, 1)?] = args[2].as_int() as u8;
    Ok(bytes.into())
}

fn set_bit(args: &[Datum], _: &Call) -> Result<Datum> {
    let (mut bytes, index) = (args[0].as_bytes().to_vec(), index(args, 8)?);
    bytes[index / 8] = bytes[index / 8] & !(1 << (index % 8)) | bit::new_bit(&args[2])? << (index % 8);
    Ok(bytes.into())
}

fn is_outside(set: &Datum) -> impl Fn(&u8) -> bool {
    let mut is_member = [false; 256];
    set.as_bytes().iter().for_each(|byte| is_member[usize::from(*byte)] = true);
    move |byte| !is_member[usize::from(*byte)]
}

fn trim_start<'a>(bytes: &'a [u8], unwanted: &Datum) -> &'a [u8] {
    &bytes[bytes.iter().position(is_outside(unwanted)).unwrap_or(bytes.len())..]
}

fn trim_end<'a>(bytes: &'a [u8], unwanted: &Datum) -> &'a [u8] {
    &bytes[..bytes.iter().rposition(is_outside(unwanted)).map_or(0, |last| last + 1)]
}

fn overlay(args: &[Datum], _: &Call) -> Result<Datum> {
    let (bytes, inserted) = (args[0].as_bytes(), args[1].as_bytes());
    let [start, end] = replaced_range(args, inserted.len())?.map(|offset| bytes.len().min(offset as usize));
    Ok([&bytes[..start], inserted, &bytes[end..]].concat().into())
}

fn unknown_encoding(name: &Datum) -> Error {
    error!(INVALID_PARAMETER_VALUE, "unrecognized encoding: \"{}\"", name.as_str())
}

fn encode(args: &[Datum], _: &Call) -> Result<Datum> {
    const BYTES_PER_LINE: usize = 57;
    let bytes = args[0].as_bytes();
    check_size(2 * bytes.len())?;
    let line = |chunk: &[u8]| STANDARD.encode(chunk) + if chunk.len() == BYTES_PER_LINE { "\n" } else { "" };
    match args[1].as_str().to_ascii_lowercase().as_str() {
        "hex" => Ok(hex(bytes).into()),
        "escape" => Ok(escape(bytes, |byte| (1..128).contains(&byte)).into()),
        "base64" => Ok(bytes.chunks(BYTES_PER_LINE).map(line).collect::<String>().into()),
        _ => Err(unknown_encoding(&args[1])),
    }
}

fn decode(args: &[Datum], _: &Call) -> Result<Datum> {
    let text = args[0].as_str();
    let bytes = match args[1].as_str().to_ascii_lowercase().as_str() {
        "hex" => unhex(text),
        "escape" => unescape(text),
        "base64" => STANDARD.decode(text.replace(is_space, "")).map_err(|_| {
            match text.chars().find(|&c| !c.is_ascii_alphanumeric() && !"+/=".contains(c) && !is_space(c)) {
                Some(c) => {
                    error!(INVALID_PARAMETER_VALUE, "invalid symbol \"{c}\" found while decoding base64 sequence")
                }
                None => error!(INVALID_PARAMETER_VALUE, "invalid base64 end sequence")
                    .hint("Input data is missing padding, is truncated, or is otherwise corrupted."),
            }
        }),
        _ => Err(unknown_encoding(&args[1])),
    };
    Ok(bytes?.into())
}
