//! The encodings in which a client can send and get text. The server's own is always UTF-8.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use encoding_rs as web;
use tuplock_base::{Error, Result, bail, error};

use crate::utf8;

/// It holds PostgreSQL's number for the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(u8);

enum Conversion {
    /// The bytes pass as they are.
    None,
    /// Each character is one byte. The web encoding has the same printable characters.
    SingleByte(&'static web::Encoding),
    /// A character is one byte or two.
    DoubleByte(&'static web::Encoding),
    Unsupported,
}

/// Each encoding has its name, its other names, and the most bytes that a character takes.
static ALL: [(&str, &str, u8, Conversion); 42] = {
    use Conversion::*;
    [
        ("SQL_ASCII", "sqlascii", 1, None),
        ("EUC_JP", "eucjp", 3, Unsupported),
        ("EUC_CN", "euccn", 3, Unsupported),
        ("EUC_KR", "euckr", 3, Unsupported),
        ("EUC_TW", "euctw", 4, Unsupported),
        ("EUC_JIS_2004", "eucjis2004", 3, Unsupported),
        ("UTF8", "unicode", 4, None),
        ("MULE_INTERNAL", "muleinternal", 4, Unsupported),
        ("LATIN1", "iso88591", 1, SingleByte(web::WINDOWS_1252)),
        ("LATIN2", "iso88592", 1, SingleByte(web::ISO_8859_2)),
        ("LATIN3", "iso88593", 1, SingleByte(web::ISO_8859_3)),
        ("LATIN4", "iso88594", 1, SingleByte(web::ISO_8859_4)),
        ("LATIN5", "iso88599", 1, SingleByte(web::WINDOWS_1254)),
        ("LATIN6", "iso885910", 1, SingleByte(web::ISO_8859_10)),
        ("LATIN7", "iso885913", 1, SingleByte(web::ISO_8859_13)),
        ("LATIN8", "iso885914", 1, SingleByte(web::ISO_8859_14)),
        ("LATIN9", "iso885915", 1, SingleByte(web::ISO_8859_15)),
        ("LATIN10", "iso885916", 1, SingleByte(web::ISO_8859_16)),
        ("WIN1256", "windows1256", 1, SingleByte(web::WINDOWS_1256)),
        ("WIN1258", "windows1258 abc tcvn tcvn5712 vscii", 1, SingleByte(web::WINDOWS_1258)),
        ("WIN866", "windows866 alt", 1, SingleByte(web::IBM866)),
        ("WIN874", "windows874", 1, SingleByte(web::WINDOWS_874)),
        ("KOI8R", "koi8", 1, SingleByte(web::KOI8_R)),
        ("WIN1251", "windows1251 win", 1, SingleByte(web::WINDOWS_1251)),
        ("WIN1252", "windows1252", 1, SingleByte(web::WINDOWS_1252)),
        ("ISO_8859_5", "iso88595", 1, SingleByte(web::ISO_8859_5)),
        ("ISO_8859_6", "iso88596", 1, SingleByte(web::ISO_8859_6)),
        ("ISO_8859_7", "iso88597", 1, SingleByte(web::ISO_8859_7)),
        ("ISO_8859_8", "iso88598", 1, SingleByte(web::ISO_8859_8)),
        ("WIN1250", "windows1250", 1, SingleByte(web::WINDOWS_1250)),
        ("WIN1253", "windows1253", 1, SingleByte(web::WINDOWS_1253)),
        ("WIN1254", "windows1254", 1, SingleByte(web::WINDOWS_1254)),
        ("WIN1255", "windows1255", 1, SingleByte(web::WINDOWS_1255)),
        ("WIN1257", "windows1257", 1, SingleByte(web::WINDOWS_1257)),
        ("KOI8U", "koi8u", 1, SingleByte(web::KOI8_U)),
        ("SJIS", "mskanji shiftjis win932 windows932", 2, DoubleByte(web::SHIFT_JIS)),
        ("BIG5", "win950 windows950", 2, DoubleByte(web::BIG5)),
        ("GBK", "win936 windows936", 2, DoubleByte(web::GBK)),
        ("UHC", "win949 windows949", 2, DoubleByte(web::EUC_KR)),
        ("GB18030", "gb18030", 4, Unsupported),
        ("JOHAB", "johab", 3, Unsupported),
        ("SHIFT_JIS_2004", "shiftjis2004", 2, Unsupported),
    ]
};

impl Default for Encoding {
    fn default() -> Encoding {
        Encoding::UTF8
    }
}

impl fmt::Display for Encoding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Encoding {
    pub const SQL_ASCII: Encoding = Encoding(0);
    pub const UTF8: Encoding = Encoding(6);

    /// The names of those that text can be converted from and to.
    pub const SUPPORTED: &[&str] = &{
        let (mut names, mut next, mut number) = ([""; 33], 0, 0);
        while number < ALL.len() {
            if !matches!(ALL[number].3, Conversion::Unsupported) {
                (names[next], next) = (ALL[number].0, next + 1);
            }
            number += 1;
        }
        names
    };

    /// Case and punctuation do not count.
    pub fn named(written: &str) -> Option<Encoding> {
        let key = written.to_ascii_lowercase().replace(|c: char| !c.is_ascii_alphanumeric(), "");
        let found = ALL.iter().position(|it| it.0.eq_ignore_ascii_case(&key) || it.1.split(' ').any(|it| it == key));
        found.map(|number| Encoding(number as u8))
    }

    pub fn numbered(number: i64) -> Option<Encoding> {
        u8::try_from(number).ok().filter(|it| usize::from(*it) < ALL.len()).map(Encoding)
    }

    pub fn number(self) -> i32 {
        self.0.into()
    }

    pub fn name(self) -> &'static str {
        ALL[usize::from(self.0)].0
    }

    pub fn max_length(self) -> i32 {
        ALL[usize::from(self.0)].2.into()
    }

    fn conversion(self) -> &'static Conversion {
        &ALL[usize::from(self.0)].3
    }

    /// Fails unless text can be converted from it and to it.
    pub fn supported(self) -> Result<Encoding> {
        match self.conversion() {
            Conversion::Unsupported => Err(Error::unsupported(format_args!("the encoding \"{self}\""))),
            _ => Ok(self),
        }
    }

    /// Whether its text is the server's as it stands.
    #[inline]
    pub fn is_native(self) -> bool {
        self == Encoding::UTF8 || self == Encoding::SQL_ASCII
    }

    /// How many bytes a character has that begins with this one. It is not for UTF-8.
    fn width(self, first: u8) -> usize {
        let is_katakana = || self.name() == "SJIS" && (0xa1..=0xdf).contains(&first);
        1 + usize::from(matches!(self.conversion(), Conversion::DoubleByte(_)) && !first.is_ascii() && !is_katakana())
    }

    /// Splits bytes into those of each character. The last may be cut short. It is not for UTF-8.
    fn units(self, mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
        std::iter::from_fn(move || {
            let width = self.width(*bytes.first()?).min(bytes.len());
            bytes.split_off(..width)
        })
    }

    /// How many of these bytes are whole characters, where more bytes may follow. It is not for UTF-8.
    pub fn whole_length(self, bytes: &[u8]) -> usize {
        self.units(bytes).filter(|it| it.len() == self.width(it[0])).map(<[u8]>::len).sum()
    }

    /// Checks the form of the bytes, and counts their characters.
    pub fn count(self, bytes: &[u8]) -> Result<usize> {
        match self {
            Encoding::UTF8 => Ok(utf8(bytes)?.chars().count()),
            _ => self.units(bytes).try_fold(0, |count, unit| self.verify(unit).map(|()| count + 1)),
        }
    }

    fn verify(self, unit: &[u8]) -> Result<()> {
        let is_misformed = self.name() == "SJIS" && unit.len() == 2 && !matches!(unit[1], 0x40..=0x7e | 0x80..=0xfc);
        if unit.contains(&0) || unit.len() < self.width(unit[0]) || is_misformed {
            bail!(CHARACTER_NOT_IN_REPERTOIRE, "invalid byte sequence for encoding \"{self}\": {}", shown(unit));
        }
        Ok(())
    }

    /// The characters of the bytes above ASCII, in a single-byte encoding.
    fn upper_half(self, similar: &'static web::Encoding) -> &'static [Option<char>] {
        static KNOWN: [OnceLock<Vec<Option<char>>>; 42] = [const { OnceLock::new() }; 42];
        KNOWN[usize::from(self.0)].get_or_init(|| {
            let bytes = Vec::from_iter(0x80..=u8::MAX);
            // Only ISO 8859 has control characters above ASCII. The web encodings fill their gaps with them.
            let character = |(&byte, c): (&u8, char)| match (byte, c, self.name()) {
                (0x80..0xa0, ..) if ALL[usize::from(self.0)].1.starts_with("iso") => Some(byte.into()),
                (_, '\u{80}'..'\u{a0}' | char::REPLACEMENT_CHARACTER, _) | (0xca, _, "WIN1255") => None,
                (0xae, _, "KOI8U") => Some('╝'),
                (0xbe, _, "KOI8U") => Some('╬'),
                _ => Some(c),
            };
            bytes.iter().zip(similar.decode_without_bom_handling(&bytes).0.chars()).map(character).collect()
        })
    }

    /// Checks text in this encoding, and returns it in the server's.
    #[inline]
    pub fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>> {
        if self.is_native() { utf8(bytes).map(Cow::Borrowed) } else { self.decode_foreign(bytes).map(Cow::Owned) }
    }

    fn decode_foreign(self, bytes: &[u8]) -> Result<String> {
        let character = |unit: &[u8]| {
            self.verify(unit)?;
            let found = match self.conversion() {
                _ if unit[0].is_ascii() => Some(unit[0].into()),
                Conversion::SingleByte(it) => self.upper_half(it)[usize::from(unit[0] - 0x80)],
                Conversion::DoubleByte(it) => {
                    it.decode_without_bom_handling_and_without_replacement(unit).and_then(|it| it.parse().ok())
                }
                _ => None,
            };
            found.ok_or_else(|| untranslatable(unit, self, Encoding::UTF8))
        };
        self.units(bytes).map(character).collect::<Result<String>>()
    }

    /// Converts the server's text in `buffer` from `start` on.
    #[inline]
    pub fn encode_tail(self, buffer: &mut Vec<u8>, start: usize) -> Result<()> {
        if self.is_native() || buffer[start..].is_ascii() {
            return Ok(());
        }
        let text = buffer.split_off(start);
        let mut push = |c: char| {
            self.push(c, buffer).ok_or_else(|| untranslatable(c.to_string().as_bytes(), Encoding::UTF8, self))
        };
        String::from_utf8_lossy(&text).chars().try_for_each(&mut push)
    }

    /// Converts text that must reach the client, such as an error. A character that the encoding lacks becomes `?`.
    pub fn encode_lossy(self, text: &str) -> Cow<'_, [u8]> {
        if self.is_native() {
            return text.as_bytes().into();
        }
        let mut bytes = Vec::new();
        text.chars().for_each(|c| self.push(c, &mut bytes).unwrap_or_else(|| bytes.push(b'?')));
        bytes.into()
    }

    fn push(self, c: char, out: &mut Vec<u8>) -> Option<()> {
        match self.conversion() {
            _ if c.is_ascii() => out.push(c as u8),
            Conversion::SingleByte(it) => {
                out.push(0x80 + self.upper_half(it).iter().position(|it| *it == Some(c))? as u8)
            }
            Conversion::DoubleByte(it) => match it.encode(c.encode_utf8(&mut [0; 4])) {
                (bytes, _, false) => out.extend_from_slice(&bytes),
                _ => return None,
            },
            _ => return None,
        }
        Some(())
    }
}

fn shown(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(" ")
}

fn untranslatable(bytes: &[u8], from: Encoding, to: Encoding) -> Error {
    error!(
        UNTRANSLATABLE_CHARACTER,
        "character with byte sequence {} in encoding \"{from}\" has no equivalent in encoding \"{to}\"",
        shown(bytes)
    )
}
