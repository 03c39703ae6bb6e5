//! The settings that decide how values are read and printed. Each displays as SHOW prints it.

use std::fmt;

use tuplock_base::{Result, error};

use crate::TimeZone;

#[derive(Clone, Debug)]
pub struct Formats {
    pub date_style: DateStyle,
    pub interval_style: IntervalStyle,
    pub time_zone: TimeZone,
    /// The value is from -15 to 3. Above 0, floats print in the shortest form that reads back exactly.
    pub extra_float_digits: i32,
    pub bytea_output: ByteaOutput,
}

impl Default for Formats {
    fn default() -> Self {
        Formats {
            date_style: DateStyle::default(),
            interval_style: IntervalStyle::default(),
            time_zone: TimeZone::default(),
            extra_float_digits: 1,
            bytea_output: ByteaOutput::default(),
        }
    }
}

macro_rules! choices {
    ($($name:ident { $default:ident $default_word:literal $(, $variant:ident $word:literal)* })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            #[default]
            $default,
            $($variant,)*
        }

        impl $name {
            pub const NAMES: &[&str] = &[$default_word, $($word),*];

            /// Reads one of [`Self::NAMES`], in any case.
            pub fn parse(text: &str) -> Option<Self> {
                let index = Self::NAMES.iter().position(|name| name.eq_ignore_ascii_case(text))?;
                Some([Self::$default, $(Self::$variant),*][index])
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(Self::NAMES[*self as usize])
            }
        }
    )*};
}

choices! {
    DateFormat { Iso "ISO", Sql "SQL", Postgres "Postgres", German "German" }
    DateOrder { Mdy "MDY", Dmy "DMY", Ymd "YMD" }
    IntervalStyle {
        Postgres "postgres", PostgresVerbose "postgres_verbose", SqlStandard "sql_standard", Iso8601 "iso_8601"
    }
    ByteaOutput { Hex "hex", Escape "escape" }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DateStyle {
    pub format: DateFormat,
    pub order: DateOrder,
}

impl DateStyle {
    /// Returns the style after `SET DateStyle = text`. A half that the text leaves out stays as it is in `self`.
    pub fn updated(self, text: &str) -> Result<DateStyle> {
        let invalid = |detail: String| {
            error!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"DateStyle\": \"{text}\"").detail(detail)
        };
        let (mut format, mut order, mut fallback) = (None, None, self);
        for word in text.split(',').filter(|_| !text.trim().is_empty()) {
            let word = word.trim().trim_matches('"').to_ascii_lowercase();
            if word.is_empty() || word.contains(' ') {
                return Err(invalid("List syntax is invalid.".into()));
            }
            let new_order = match word.as_str() {
                "us" => Some(DateOrder::Mdy),
                word if word.starts_with("noneuro") => Some(DateOrder::Mdy),
                word if word.starts_with("euro") => Some(DateOrder::Dmy),
                word => DateOrder::parse(word),
            };
            let new_format = DateFormat::parse(if word.starts_with("postgres") { "postgres" } else { &word });
            let conflict = match (new_format, new_order) {
                (Some(new), _) => format.replace(new).is_some_and(|old| old != new),
                (_, Some(new)) => order.replace(new).is_some_and(|old| old != new),
                _ if word == "default" => {
                    fallback = DateStyle::default();
                    false
                }
                _ => return Err(invalid(format!("Unrecognized key word: \"{word}\"."))),
            };
            if conflict {
                return Err(invalid("Conflicting \"DateStyle\" specifications.".into()));
            }
        }
        if format == Some(DateFormat::German) {
            fallback.order = DateOrder::Dmy;
        }
        Ok(DateStyle { format: format.unwrap_or(fallback.format), order: order.unwrap_or(fallback.order) })
    }
}

impl fmt::Display for DateStyle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.format, self.order)
    }
}
