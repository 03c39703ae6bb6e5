//! The functions on encodings, and on the normal forms of Unicode.

use tuplock_base::{Result, bail, error};
use unicode_normalization::UnicodeNormalization;

use super::count;
use crate::{Builtin, Call, Datum, Encoding};

pub const FUNCTIONS: &[Builtin] = functions! {
    "length"(BYTEA, NAME) -> INT4 .stable() = |args, _| count(named(&args[1], "")?.count(args[0].as_bytes())?);
    "convert_to"(TEXT, NAME) -> BYTEA .stable() = |args, _| encode(args[0].as_str(), named(&args[1], "destination ")?);
    "convert_from"(BYTEA, NAME) -> TEXT .stable() = convert_from;
    "convert"(BYTEA, NAME, NAME) -> BYTEA .stable() = convert;
    "pg_char_to_encoding"(NAME) -> INT4 .stable() = |args, _| {
        Ok(Encoding::named(args[0].as_str()).map_or(-1, Encoding::number).into())
    };
    "pg_encoding_to_char"(INT4) -> NAME .stable() = |args, _| {
        Ok(Encoding::numbered(args[0].as_int()).map_or("", Encoding::name).into())
    };
    "pg_encoding_max_length"(INT4) -> INT4 = |args, _| {
        Ok(Encoding::numbered(args[0].as_int()).map(Encoding::max_length).into())
    };
    "normalize"(TEXT, TEXT) -> TEXT .defaults(&["NFC"]) = |args, _| normalized(args).map(Datum::from);
    "is_normalized"(TEXT, TEXT) -> BOOL .defaults(&["NFC"]) = |args, _| Ok((normalized(args)? == args[0].as_str()).into());
};

fn named(written: &Datum, role: &str) -> Result<Encoding> {
    let written = written.as_str();
    let unknown = || error!(INVALID_PARAMETER_VALUE, "invalid {role}encoding name \"{written}\"");
    Encoding::named(written).ok_or_else(unknown)?.supported()
}

fn encode(text: &str, encoding: Encoding) -> Result<Datum> {
    let mut bytes = text.as_bytes().to_vec();
    encoding.encode_tail(&mut bytes, 0).map(|()| bytes.into())
}

fn convert_from(args: &[Datum], _: &Call) -> Result<Datum> {
    Ok(Datum::text(named(&args[1], "source ")?.decode(args[0].as_bytes())?))
}

/// Apart from UTF-8, PostgreSQL converts only within these families.
const FAMILIES: [&[&str]; 2] = [&["LATIN2", "WIN1250"], &["KOI8R", "WIN1251", "WIN866", "ISO_8859_5"]];

fn convert(args: &[Datum], _: &Call) -> Result<Datum> {
    let (bytes, from, to) = (args[0].as_bytes(), named(&args[1], "source ")?, named(&args[2], "destination ")?);
    let are_related = FAMILIES.iter().any(|it| it.contains(&from.name()) && it.contains(&to.name()));
    match (from, to) {
        (Encoding::SQL_ASCII, checked) | (checked, Encoding::SQL_ASCII) => checked.count(bytes).map(|_| bytes.into()),
        _ if from == to => from.count(bytes).map(|_| bytes.into()),
        _ if are_related || from.is_native() || to.is_native() || bytes.is_empty() => encode(&from.decode(bytes)?, to),
        _ => {
            bail!(UNDEFINED_FUNCTION, "default conversion function for encoding \"{from}\" to \"{to}\" does not exist")
        }
    }
}

fn normalized(args: &[Datum]) -> Result<String> {
    let (text, form) = (args[0].as_str(), args[1].as_str());
    Ok(match form.to_ascii_uppercase().as_str() {
        "NFC" => text.nfc().collect(),
        "NFD" => text.nfd().collect(),
        "NFKC" => text.nfkc().collect(),
        "NFKD" => text.nfkd().collect(),
        _ => bail!(INVALID_PARAMETER_VALUE, "invalid normalization form: {form}"),
    })
}
