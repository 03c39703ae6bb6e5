//! The options of `COPY`, and which go together.

use tuplock_backend::client::Format;
use tuplock_base::{Result, bail, error};
use tuplock_syntax::ast::{CopyDirection, NamedOption, OptionValue};
use tuplock_types::Encoding;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    Text,
    Csv,
    Binary,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Header {
    Absent,
    Present,
    MustMatch,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verbosity {
    Silent,
    Default,
    Verbose,
}

pub struct Options<'a> {
    written: &'a [NamedOption],
    pub layout: Layout,
    pub encoding: Encoding,
    pub delimiter: u8,
    pub quote: u8,
    pub escape: u8,
    pub null: String,
    pub default: Option<String>,
    pub header: Header,
    pub freeze: bool,
    /// With `ON_ERROR ignore`: how many rows may be skipped.
    pub rejects: Option<u64>,
    pub verbosity: Verbosity,
}

const ALL: &[Layout] = &[Layout::Text, Layout::Csv, Layout::Binary];
const LINES: &[Layout] = &[Layout::Text, Layout::Csv];

/// Each option, with the layouts and the one direction, if any, that it is for.
const KNOWN: &[(&str, &[Layout], Option<CopyDirection>)] = &[
    ("format", ALL, None),
    ("encoding", ALL, None),
    ("log_verbosity", ALL, None),
    ("delimiter", LINES, None),
    ("null", LINES, None),
    ("default", LINES, Some(CopyDirection::From)),
    ("header", ALL, None),
    ("quote", &[Layout::Csv], None),
    ("escape", &[Layout::Csv], None),
    ("force_quote", &[Layout::Csv], Some(CopyDirection::To)),
    ("force_not_null", &[Layout::Csv], Some(CopyDirection::From)),
    ("force_null", &[Layout::Csv], Some(CopyDirection::From)),
    ("freeze", ALL, None),
    ("on_error", ALL, Some(CopyDirection::From)),
    ("reject_limit", ALL, None),
];

impl<'a> Options<'a> {
    pub fn new(written: &'a [NamedOption], direction: CopyDirection, of_client: Encoding) -> Result<Options<'a>> {
        let find = |name: &str| written.iter().find(|option| option.name == name);
        let layout = word(
            find("format"),
            "format",
            &[("text", Layout::Text), ("csv", Layout::Csv), ("binary", Layout::Binary)],
        )?;
        let layout = layout.unwrap_or(Layout::Text);
        check_names(written, layout, direction)?;
        let is_csv = layout == Layout::Csv;
        let quote = byte(find("quote"))?.unwrap_or(b'"');
        let verbosities =
            [("silent", Verbosity::Silent), ("default", Verbosity::Default), ("verbose", Verbosity::Verbose)];
        let options = Options {
            written,
            layout,
            encoding: encoding(find("encoding"))?.unwrap_or(of_client),
            delimiter: byte(find("delimiter"))?.unwrap_or(if is_csv { b',' } else { b'\t' }),
            quote,
            escape: byte(find("escape"))?.unwrap_or(quote),
            null: text(find("null"))?.unwrap_or_else(|| if is_csv { "" } else { "\\N" }.into()),
            default: text(find("default"))?,
            header: find("header").map_or(Ok(Header::Absent), |option| header(option, direction))?,
            freeze: find("freeze")
                .map_or(Some(false), NamedOption::as_bool)
                .ok_or_else(|| error!(SYNTAX_ERROR, "freeze requires a Boolean value"))?,
            rejects: rejects(find("on_error"), find("reject_limit"))?,
            verbosity: word(find("log_verbosity"), "LOG_VERBOSITY", &verbosities)?.unwrap_or(Verbosity::Default),
        };
        if options.freeze && direction == CopyDirection::To {
            bail!(INVALID_PARAMETER_VALUE, "COPY FREEZE cannot be used with COPY TO");
        }
        options.check_markers().map(|()| options)
    }

    pub fn format(&self) -> Format {
        if self.layout == Layout::Binary { Format::Binary } else { Format::Text }
    }

    /// For each of the copied columns, whether an option such as `FORCE_QUOTE` names it.
    pub fn forced(&self, name: &str, columns: &[&str]) -> Result<Vec<bool>> {
        let Some(option) = self.written.iter().find(|option| option.name == name) else {
            return Ok(vec![false; columns.len()]);
        };
        let named = match &option.value {
            Some(OptionValue::Star) => return Ok(vec![true; columns.len()]),
            Some(OptionValue::List(named)) => named,
            _ => {
                return Err(error!(
                    INVALID_PARAMETER_VALUE,
                    "argument to option \"{name}\" must be a list of column names"
                )
                .at(option.at));
            }
        };
        if let Some(stray) = named.iter().find(|it| !columns.contains(&it.as_str())) {
            bail!(INVALID_COLUMN_REFERENCE, "{} column \"{stray}\" not referenced by COPY", name.to_uppercase());
        }
        Ok(columns.iter().map(|column| named.iter().any(|it| it == column)).collect())
    }

    /// The characters and words with a meaning must not be mistakable for each other, or for data.
    fn check_markers(&self) -> Result<()> {
        let (is_csv, delimiter) = (self.layout == Layout::Csv, self.delimiter);
        match self.layout {
            Layout::Binary if self.header != Header::Absent => {
                bail!(FEATURE_NOT_SUPPORTED, "cannot specify HEADER in BINARY mode")
            }
            Layout::Binary if self.rejects.is_some() => {
                bail!(SYNTAX_ERROR, "only ON_ERROR STOP is allowed in BINARY mode")
            }
            _ if b"\r\n".contains(&delimiter) => {
                bail!(INVALID_PARAMETER_VALUE, "COPY delimiter cannot be newline or carriage return")
            }
            Layout::Text
                if b"\\.".contains(&delimiter) || delimiter.is_ascii_lowercase() || delimiter.is_ascii_digit() =>
            {
                bail!(INVALID_PARAMETER_VALUE, "COPY delimiter cannot be \"{}\"", delimiter as char)
            }
            Layout::Csv if delimiter == self.quote => {
                bail!(INVALID_PARAMETER_VALUE, "COPY delimiter and quote must be different")
            }
            _ => {}
        }
        for (name, marker) in [("NULL", Some(&self.null)), ("DEFAULT", self.default.as_ref())] {
            let has = |byte: u8| marker.is_some_and(|it| it.as_bytes().contains(&byte));
            if has(b'\r') || has(b'\n') {
                bail!(
                    INVALID_PARAMETER_VALUE,
                    "COPY {} representation cannot use newline or carriage return",
                    name.to_lowercase()
                );
            }
            if let Some(what) =
                has(delimiter).then_some("COPY delimiter").or((is_csv && has(self.quote)).then_some("CSV quote"))
            {
                bail!(INVALID_PARAMETER_VALUE, "{what} character must not appear in the {name} specification");
            }
        }
        if self.default.as_ref() == Some(&self.null) {
            bail!(FEATURE_NOT_SUPPORTED, "NULL specification and DEFAULT specification cannot be the same");
        }
        Ok(())
    }
}

fn check_names(written: &[NamedOption], layout: Layout, direction: CopyDirection) -> Result<()> {
    for (position, NamedOption { name, at, .. }) in written.iter().enumerate() {
        let Some((_, layouts, only)) = KNOWN.iter().find(|(known, ..)| known == name) else {
            return Err(error!(SYNTAX_ERROR, "option \"{name}\" not recognized").at(*at));
        };
        if written[..position].iter().any(|earlier| earlier.name == *name) {
            return Err(error!(SYNTAX_ERROR, "conflicting or redundant options").at(*at));
        }
        let name = name.to_uppercase();
        if !layouts.contains(&layout) {
            if *layouts == LINES {
                bail!(SYNTAX_ERROR, "cannot specify {name} in BINARY mode");
            }
            bail!(FEATURE_NOT_SUPPORTED, "COPY {name} requires CSV mode");
        }
        if only.is_some_and(|only| only != direction) {
            let message = format!(
                "COPY {name} cannot be used with COPY {}",
                if direction == CopyDirection::To { "TO" } else { "FROM" }
            );
            return Err(match name.as_str() {
                "FORCE_QUOTE" | "DEFAULT" => error!(FEATURE_NOT_SUPPORTED, "{message}"),
                "ON_ERROR" => error!(INVALID_PARAMETER_VALUE, "{message}").at(*at),
                _ => error!(INVALID_PARAMETER_VALUE, "{message}"),
            });
        }
    }
    Ok(())
}

fn encoding(option: Option<&NamedOption>) -> Result<Option<Encoding>> {
    let (Some(option), Some(name)) = (option, text(option)?) else { return Ok(None) };
    let unknown = || error!(INVALID_PARAMETER_VALUE, "argument to option \"encoding\" must be a valid encoding name");
    Encoding::named(&name).ok_or_else(|| unknown().at(option.at))?.supported().map(Some)
}

fn text(option: Option<&NamedOption>) -> Result<Option<String>> {
    let value = |it: &NamedOption| {
        it.value
            .as_ref()
            .map(ToString::to_string)
            .ok_or_else(|| error!(SYNTAX_ERROR, "{} requires a parameter", it.name))
    };
    option.map(value).transpose()
}

fn byte(option: Option<&NamedOption>) -> Result<Option<u8>> {
    match (text(option)?.as_ref().map(String::as_bytes), option) {
        (Some([byte]), _) => Ok(Some(*byte)),
        (_, Some(option)) => bail!(FEATURE_NOT_SUPPORTED, "COPY {} must be a single one-byte character", option.name),
        _ => Ok(None),
    }
}

fn word<T: Copy>(option: Option<&NamedOption>, name: &str, words: &[(&str, T)]) -> Result<Option<T>> {
    let Some((text, option)) = text(option)?.zip(option) else { return Ok(None) };
    let found = words.iter().find(|(word, _)| text.eq_ignore_ascii_case(word)).map(|(_, meaning)| Some(*meaning));
    found.ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "COPY {name} \"{text}\" not recognized").at(option.at))
}

fn header(option: &NamedOption, direction: CopyDirection) -> Result<Header> {
    match (option.as_bool(), text(Some(option))) {
        (Some(present), _) => Ok(if present { Header::Present } else { Header::Absent }),
        (_, Ok(Some(word))) if word.eq_ignore_ascii_case("match") => match direction {
            CopyDirection::From => Ok(Header::MustMatch),
            CopyDirection::To => bail!(FEATURE_NOT_SUPPORTED, "cannot use \"{word}\" with HEADER in COPY TO"),
        },
        _ => bail!(SYNTAX_ERROR, "header requires a Boolean value or \"match\""),
    }
}

fn rejects(on_error: Option<&NamedOption>, limit: Option<&NamedOption>) -> Result<Option<u64>> {
    let ignores = word(on_error, "ON_ERROR", &[("stop", false), ("ignore", true)])? == Some(true);
    let Some(limit) = text(limit)? else { return Ok(ignores.then_some(u64::MAX)) };
    match limit.parse() {
        Ok(limit @ 1..) if ignores => Ok(Some(limit)),
        Ok(1..) => bail!(INVALID_PARAMETER_VALUE, "COPY REJECT_LIMIT requires ON_ERROR to be set to IGNORE"),
        _ => bail!(INVALID_PARAMETER_VALUE, "REJECT_LIMIT ({limit}) must be greater than zero"),
    }
}
