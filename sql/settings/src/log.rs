//! The settings that say what goes into the server log, and in what form.

use std::sync::Arc;
use std::time::Duration;

use tuplock_base::Severity;
use tuplock_lockmgr::LogVerbosity;
use tuplock_types::TimeZone;

use crate::definition::{Invalid, Value};
use crate::text;
use crate::values::Values;

/// What `log_connections` can list. `on` means the first three.
const CONNECTION_STEPS: [&str; 4] = ["receipt", "authentication", "authorization", "setup_durations"];

#[derive(Clone, Debug, Default)]
pub struct LogSettings {
    pub min_messages: LogLevel,
    pub min_error_statement: LogLevel,
    pub verbosity: LogVerbosity,
    pub prefix: Arc<str>,
    /// Whether the prefix has `%i`, for which a session must say what it is doing.
    pub shows_command: bool,
    pub time_zone: TimeZone,
    pub statement: StatementClass,
    pub duration: bool,
    pub min_duration: Option<Duration>,
    /// The limit is in bytes. With 0, parameters are not shown.
    pub parameter_length: usize,
    pub parameter_length_on_error: usize,
    pub connections: Arc<[String]>,
    pub disconnections: bool,
}

/// Unlike a client, the log ranks `LOG` above `ERROR`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    #[default]
    Debug,
    Info,
    Notice,
    Warning,
    Error,
    Log,
    Fatal,
    Panic,
}

/// Each value of `log_statement` includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum StatementClass {
    #[default]
    None,
    Ddl,
    Mod,
    All,
}

impl LogSettings {
    pub(super) fn set_prefix(&mut self, prefix: &str) {
        let is_padding = |it: char| it == '-' || it.is_ascii_digit();
        self.shows_command = prefix.split('%').skip(1).any(|it| it.trim_start_matches(is_padding).starts_with('i'));
        self.prefix = prefix.into();
    }

    /// Whether a statement or its duration may be logged.
    pub fn follows_statements(&self) -> bool {
        self.statement != StatementClass::None || self.duration || self.min_duration.is_some()
    }
}

impl LogLevel {
    pub fn of(severity: Severity) -> LogLevel {
        match severity {
            Severity::Debug => LogLevel::Debug,
            Severity::Info => LogLevel::Info,
            Severity::Notice => LogLevel::Notice,
            Severity::Warning => LogLevel::Warning,
            Severity::Error => LogLevel::Error,
            Severity::Log => LogLevel::Log,
            Severity::Fatal => LogLevel::Fatal,
        }
    }

    pub(super) fn named(name: &str) -> LogLevel {
        match name {
            "panic" => LogLevel::Panic,
            "fatal" => LogLevel::Fatal,
            _ => LogLevel::of(crate::values::severity_named(name)),
        }
    }
}

impl StatementClass {
    pub(super) fn named(name: &str) -> StatementClass {
        match name {
            "ddl" => StatementClass::Ddl,
            "mod" => StatementClass::Mod,
            "all" => StatementClass::All,
            _ => StatementClass::None,
        }
    }
}

pub(super) fn verbosity_named(name: &str) -> LogVerbosity {
    match name {
        "terse" => LogVerbosity::Terse,
        "verbose" => LogVerbosity::Verbose,
        _ => LogVerbosity::Default,
    }
}

/// Checks `log_connections`, and spells out the steps that it means.
pub(super) fn connection_steps(written: &str, current: &Values) -> Result<Value, Invalid> {
    let (names, mut steps) = (text::names(written, current)?.names(), Vec::new());
    for name in names.iter() {
        match name.as_str() {
            "on" | "true" | "yes" | "1" | "off" | "false" | "no" | "0" if names.len() > 1 => {
                let detail = format!("Cannot specify log_connections option \"{name}\" in a list with other options.");
                return Err(Invalid(Some(detail)));
            }
            "on" | "true" | "yes" | "1" => steps.extend(&CONNECTION_STEPS[..3]),
            "off" | "false" | "no" | "0" => {}
            "all" => steps.extend(CONNECTION_STEPS),
            step if CONNECTION_STEPS.contains(&step) => steps.push(step),
            _ => return Err(Invalid(Some(format!("Invalid option \"{name}\".")))),
        }
    }
    Ok(Value::Names(written.into(), steps.into_iter().map(String::from).collect()))
}
