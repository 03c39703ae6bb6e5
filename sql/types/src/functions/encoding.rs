//! Converts between text and the encodings that have one byte for each character.

use encoding_rs as web;
use tuplock_base::{Error, Result, bail, error};

use super::count;
use crate::{Builtin, Call, Datum, utf8};

pub const FUNCTIONS: &[Builtin] = functions! {
    "length"(BYTEA, NAME) -> INT4 .stable() = length;
    "convert_to"(TEXT, NAME) -> BYTEA .stable() = convert_to;
    "convert_from"(BYTEA, NAME) -> TEXT .stable() = convert_from;
};

/// Each encoding has its other names, and a web encoding with the same printable characters.
static SINGLE_BYTE: [(&str, &str, &web::Encoding); 26] = [
    ("LATIN1", "iso88591", web::WINDOWS_1252),
    ("LATIN2", "iso88592", web::ISO_8859_2),
    ("LATIN3", "iso88593", web::ISO_8859_3),
    ("LATIN4", "iso88594", web::ISO_8859_4),
    ("LATIN5", "iso88599", web::WINDOWS_1254),
    ("LATIN6", "iso885910", web::ISO_8859_10),
    ("LATIN7", "iso885913", web::ISO_8859_13),
    ("LATIN8", "iso885914", web::ISO_8859_14),
    ("LATIN9", "iso885915", web::ISO_8859_15),
    ("LATIN10", "iso885916", web::ISO_8859_16),
    ("ISO_8859_5", "iso88595", web::ISO_8859_5),
    ("ISO_8859_6", "iso88596", web::ISO_8859_6),
    ("ISO_8859_7", "iso88597", web::ISO_8859_7),
    ("ISO_8859_8", "iso88598", web::ISO_8859_8),
    ("KOI8R", "koi8", web::KOI8_R),
    ("WIN866", "windows866 alt", web::IBM866),
    ("WIN874", "windows874", web::WINDOWS_874),
    ("WIN1250", "windows1250", web::WINDOWS_1250),
    ("WIN1251", "windows1251 win", web::WINDOWS_1251),
    ("WIN1252", "windows1252", web::WINDOWS_1252),
    ("WIN1253", "windows1253", web::WINDOWS_1253),
    ("WIN1254", "windows1254", web::WINDOWS_1254),
    ("WIN1255", "windows1255", web::WINDOWS_1255),
    ("WIN1256", "windows1256", web::WINDOWS_1256),
    ("WIN1257", "windows1257", web::WINDOWS_1257),
    ("WIN1258", "windows1258 abc tcvn tcvn5712 vscii", web::WINDOWS_1258),
];

/// The names of PostgreSQL's other encodings begin with these prefixes.
const OTHERS: &str = "big5 euc gb johab koi8u mskanji mule shiftjis sjis sqlascii uhc win9 windows9";

struct Charset {
    name: &'static str,
    /// The character of each byte, if it has one.
    characters: Vec<Option<char>>,
}

/// Finds an encoding by its name. UTF-8 gives `None`.
fn charset(written: &Datum, role: &str) -> Result<Option<Charset>> {
    let written = written.as_str();
    let key = written.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
    let found =
        SINGLE_BYTE.iter().find(|it| it.0.eq_ignore_ascii_case(&key) || it.1.split(' ').any(|name| name == key));
    let Some(&(name, aliases, encoding)) = found else {
        return match key.as_str() {
            "utf8" | "unicode" => Ok(None),
            _ if OTHERS.split(' ').any(|start| key.starts_with(start)) => {
                Err(Error::unsupported(format_args!("the encoding \"{written}\"")))
            }
            _ => bail!(INVALID_PARAMETER_VALUE, "invalid {role}encoding name \"{written}\""),
        };
    };
    let bytes = Vec::from_iter(0..=u8::MAX);
    let text = encoding.decode_without_bom_handling(&bytes).0;
    // Only ISO 8859 has control characters above ASCII. The web encodings fill their gaps with them.
    let character = |(&byte, c): (&u8, char)| match (byte, c) {
        (0x80..0xa0, _) if aliases.starts_with("iso") => Some(byte.into()),
        (_, '\u{80}'..'\u{a0}' | char::REPLACEMENT_CHARACTER) => None,
        (0xca, _) if name == "WIN1255" => None,
        _ => Some(c),
    };
    Ok(Some(Charset { name, characters: bytes.iter().zip(text.chars()).map(character).collect() }))
}

impl Charset {
    fn verify<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8]> {
        if bytes.contains(&0) {
            bail!(CHARACTER_NOT_IN_REPERTOIRE, "invalid byte sequence for encoding \"{}\": 0x00", self.name);
        }
        Ok(bytes)
    }
}

fn untranslatable(bytes: &[u8], from: &str, to: &str) -> Error {
    let bytes = bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(" ");
    error!(
        UNTRANSLATABLE_CHARACTER,
        "character with byte sequence {bytes} in encoding \"{from}\" has no equivalent in encoding \"{to}\""
    )
}

fn length(args: &[Datum], _: &Call) -> Result<Datum> {
    count(match charset(&args[1], "")? {
        Some(charset) => charset.verify(args[0].as_bytes())?.len(),
        None => utf8(args[0].as_bytes())?.chars().count(),
    })
}

fn convert_to(args: &[Datum], _: &Call) -> Result<Datum> {
    let text = args[0].as_str();
    let Some(Charset { name, characters }) = charset(&args[1], "destination ")? else {
        return Ok(text.as_bytes().into());
    };
    let byte = |c: char| match characters.iter().position(|it| *it == Some(c)) {
        Some(byte) => Ok(byte as u8),
        None => Err(untranslatable(c.to_string().as_bytes(), "UTF8", name)),
    };
    Ok(text.chars().map(byte).collect::<Result<Vec<u8>>>()?.into())
}

fn convert_from(args: &[Datum], _: &Call) -> Result<Datum> {
    let bytes = args[0].as_bytes();
    let Some(charset) = charset(&args[1], "source ")? else { return Ok(utf8(bytes)?.into()) };
    let character =
        |&byte: &u8| charset.characters[usize::from(byte)].ok_or_else(|| untranslatable(&[byte], charset.name, "UTF8"));
    Ok(charset.verify(bytes)?.iter().map(character).collect::<Result<String>>()?.into())
}
