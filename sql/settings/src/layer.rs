//! Values that override the defaults, each with where it came from.

use std::borrow::Cow;
use std::collections::BTreeMap;

use tuplock_base::{Error, Result, error};

use crate::definition::{Effect, Setting, Value};
use crate::table;
use crate::values::Values;

/// A later source wins over an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Default,
    /// ALTER SYSTEM.
    File,
    CommandLine,
    Database,
    Role,
    RoleInDatabase,
    /// The startup packet.
    Client,
    /// Decided by the server.
    Override,
    Session,
}

impl Source {
    pub fn as_str(self) -> &'static str {
        match self {
            Source::Default => "default",
            Source::File => "configuration file",
            Source::CommandLine => "command line",
            Source::Database => "database",
            Source::Role => "user",
            Source::RoleInDatabase => "database user",
            Source::Client => "client",
            Source::Override => "override",
            Source::Session => "session",
        }
    }
}

/// The table's spelling of a setting's name, or a custom name in lower case.
pub type Name = Cow<'static, str>;

pub type Layer = BTreeMap<Name, SourcedValue>;

#[derive(Clone)]
pub struct SourcedValue {
    pub setting: &'static Setting,
    pub value: Value,
    pub source: Source,
}

impl SourcedValue {
    pub fn default_of(setting: &'static Setting) -> SourcedValue {
        SourcedValue { setting, value: setting.default_value(), source: Source::Default }
    }

    pub fn apply(&self, values: &mut Values) {
        if let Effect::Sets(assign) = self.setting.effect {
            assign(values, &self.value);
        }
    }

    pub fn show(&self) -> String {
        self.setting.show(&self.value)
    }
}

/// Finds the setting that a name stands for. Any well-formed name with a dot is a custom setting.
pub fn resolve(name: &str, values: &Values) -> Result<(Name, &'static Setting)> {
    let letter = |c: char| c.is_ascii_alphabetic() || c == '_' || !c.is_ascii();
    let identifier =
        |part: &str| part.starts_with(letter) && part.chars().all(|c| letter(c) || c.is_ascii_digit() || c == '$');
    let of_segments = || table::known(values).map(|(_, it)| it).find(|it| it.name.eq_ignore_ascii_case(name));
    match table::find(name).or_else(of_segments) {
        Some(setting) => Ok((setting.name.into(), setting)),
        None if !name.contains('.') => Err(unrecognized(name)),
        None if name.split('.').all(identifier) => Ok((name.to_ascii_lowercase().into(), &table::CUSTOM)),
        None => Err(error!(INVALID_NAME, "invalid configuration parameter name \"{name}\"")
            .detail("Custom parameter names must be two or more simple identifiers separated by dots.")),
    }
}

pub fn unrecognized(name: &str) -> Error {
    error!(UNDEFINED_OBJECT, "unrecognized configuration parameter \"{name}\"")
}
