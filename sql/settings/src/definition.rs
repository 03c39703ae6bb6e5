//! What a row of the settings table says: the values a setting takes, who may change it, and what it does.

use std::sync::Arc;
use std::time::Duration;

use tuplock_base::memory::Limit;
use tuplock_base::{Error, Result, bail, error};
use tuplock_types::{DateStyle, TimeZone, parse_bool};

use crate::layer::Source;
use crate::number::{self, Unit};
use crate::values::Values;

pub struct Setting {
    pub name: &'static str,
    pub kind: Kind,
    pub default: &'static str,
    pub context: Context,
    pub description: &'static str,
    pub effect: Effect,
    /// The only values that tuplock carries out. Empty if it carries out all.
    pub supported: &'static [&'static str],
    /// Whether ParameterStatus tells the client of its changes.
    pub reported: bool,
    /// Whether SHOW ALL and `pg_settings` leave it out.
    pub hidden: bool,
    /// Whether only roles with the privileges of `pg_read_all_settings` may read it.
    pub restricted: bool,
}

/// Checks a text and gives it its canonical form, which may depend on the settings in force.
pub type Check = fn(&str, &Values) -> Result<Value, Invalid>;

/// A text that a [`Check`] refuses, and the DETAIL that says why.
pub struct Invalid(pub Option<String>);

#[derive(Clone, Copy)]
pub enum Kind {
    Bool,
    Integer {
        unit: Option<Unit>,
        min: i32,
        max: i32,
    },
    Real {
        unit: Option<Unit>,
        min: f64,
        max: f64,
    },
    /// `aliases` are spellings that are accepted but not listed, each with what it stands for.
    Enum {
        options: &'static [&'static str],
        aliases: &'static [(&'static str, &'static str)],
    },
    Text {
        check: Check,
        arguments: Arguments,
    },
}

/// What SET makes of `a, b`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arguments {
    One,
    Words,
    /// A list whose items are quoted as identifiers.
    Names,
}

/// When and by whom a setting can be changed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Internal,
    Postmaster,
    Sighup,
    SuperuserBackend,
    Superuser,
    User,
}

#[derive(Clone, Copy)]
pub enum Effect {
    /// The setting is accepted and shown, but has no effect on results or locks.
    Inert,
    /// States a fact about tuplock.
    Fact,
    /// The few places that need it look it up.
    ReadByName,
    Sets(fn(&mut Values, &Value)),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Privilege {
    Ordinary,
    Superuser,
}

#[derive(Clone, Debug)]
pub enum Value {
    Bool(bool),
    Integer(i32),
    Real(f64),
    Text(Arc<str>),
    /// A list as it was written, and its items.
    Names(Arc<str>, Arc<[String]>),
    DateStyle(DateStyle),
    TimeZone(TimeZone),
}

impl Context {
    pub fn as_str(self) -> &'static str {
        match self {
            Context::Internal => "internal",
            Context::Postmaster => "postmaster",
            Context::Sighup => "sighup",
            Context::SuperuserBackend => "superuser-backend",
            Context::Superuser => "superuser",
            Context::User => "user",
        }
    }
}

impl Setting {
    pub fn check_permission(&self, source: Source, privilege: Privilege) -> Result<()> {
        let from_server = matches!(source, Source::File | Source::CommandLine);
        let refusal = match self.context {
            Context::Internal => "cannot be changed",
            _ if from_server && self.belongs_to_session() => "cannot be changed",
            _ if from_server => return Ok(()),
            Context::Postmaster => "cannot be changed without restarting the server",
            Context::Sighup => "cannot be changed now",
            Context::SuperuserBackend | Context::Superuser if privilege == Privilege::Ordinary => {
                bail!(INSUFFICIENT_PRIVILEGE, "permission denied to set parameter \"{}\"", self.name)
            }
            Context::SuperuserBackend if source == Source::Session => "cannot be set after connection start",
            _ => return Ok(()),
        };
        bail!(CANT_CHANGE_RUNTIME_PARAM, "parameter \"{}\" {refusal}", self.name)
    }

    /// Whether the setting holds the session's identity or transaction mode, which RESET ALL and the server cannot set.
    pub fn belongs_to_session(&self) -> bool {
        matches!(self.name, "role" | "session_authorization") || self.is_transaction_mode()
    }

    pub fn is_transaction_mode(&self) -> bool {
        crate::table::TRANSACTION_MODES.iter().any(|(mode, _)| *mode == self.name)
    }

    pub fn parse(&self, text: &str, current: &Values) -> Result<Value> {
        let value = self.parse_kind(text, current)?;
        if current.segments.exist && self.name.ends_with("transaction_isolation") && value.text() == "serializable" {
            return Ok(Value::Text("repeatable read".into()));
        }
        if !self.supported.is_empty() {
            let shown = self.show(&value);
            if !self.supported.contains(&shown.as_str()) {
                return Err(Error::unsupported(format_args!("{} = '{shown}'", self.name)));
            }
        }
        Ok(value)
    }

    pub fn default_value(&self) -> Value {
        self.parse(self.default, &Values::default()).expect("the table's defaults are valid")
    }

    fn parse_kind(&self, text: &str, current: &Values) -> Result<Value> {
        let name = self.name;
        let invalid = |detail: Option<String>, hint: Option<String>| {
            let mut error = error!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"{name}\": \"{text}\"");
            (error.detail, error.hint) = (detail, hint);
            error
        };
        let invalid_number = |hint: Option<&str>| invalid(None, hint.map(str::to_owned));
        match self.kind {
            Kind::Bool => parse_bool(text)
                .map(Value::Bool)
                .ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "parameter \"{name}\" requires a Boolean value")),
            Kind::Integer { unit, min, max } => match number::parse_integer(text, unit).map_err(invalid_number)? {
                value if (min..=max).contains(&value) => Ok(Value::Integer(value)),
                value => Err(self.out_of_range([value, min, max].map(|number| number.to_string()))),
            },
            Kind::Real { unit, min, max } => match number::parse_real(text, unit).map_err(invalid_number)? {
                value if (min..=max).contains(&value) => Ok(Value::Real(value)),
                value => Err(self.out_of_range([value, min, max].map(number::general))),
            },
            Kind::Enum { options, aliases } => {
                let mut spellings = options.iter().map(|option| (*option, *option)).chain(aliases.iter().copied());
                match spellings.find(|(spelling, _)| spelling.eq_ignore_ascii_case(text)) {
                    Some((_, option)) => Ok(Value::Text(option.into())),
                    None => Err(invalid(None, Some(format!("Available values: {}.", options.join(", "))))),
                }
            }
            Kind::Text { check, .. } => check(text, current).map_err(|Invalid(detail)| invalid(detail, None)),
        }
    }

    fn out_of_range(&self, numbers: [String; 3]) -> Error {
        let unit = self.unit().map(|unit| format!(" {}", unit.as_str())).unwrap_or_default();
        let [value, min, max] = numbers.map(|number| number + &unit);
        let name = self.name;
        error!(INVALID_PARAMETER_VALUE, "{value} is outside the valid range for parameter \"{name}\" ({min} .. {max})")
    }

    pub fn unit(&self) -> Option<Unit> {
        match self.kind {
            Kind::Integer { unit, .. } | Kind::Real { unit, .. } => unit,
            _ => None,
        }
    }

    /// Formats a value as SHOW prints it: a number comes in the largest unit that leaves it whole.
    pub fn show(&self, value: &Value) -> String {
        match (value, self.unit()) {
            (&Value::Integer(number), Some(unit)) if number > 0 => {
                let (number, unit) = unit.largest_for(number.into());
                format!("{number}{unit}")
            }
            (&Value::Real(number), Some(unit)) if number > 0.0 => {
                let (number, unit) = unit.largest_for(number);
                number::general(number) + unit
            }
            _ => value.without_unit(),
        }
    }
}

/// The table pairs each kind of value with its accessor, so none of these meets another kind.
impl Value {
    pub fn without_unit(&self) -> String {
        match self {
            Value::Bool(true) => "on".into(),
            Value::Bool(false) => "off".into(),
            Value::Integer(number) => number.to_string(),
            Value::Real(number) => number::general(*number),
            Value::DateStyle(style) => style.to_string(),
            Value::TimeZone(zone) => zone.to_string(),
            Value::Text(text) | Value::Names(text, _) => text.to_string(),
        }
    }

    pub fn bool(&self) -> bool {
        matches!(self, Value::Bool(true))
    }

    pub fn integer(&self) -> i32 {
        if let Value::Integer(number) = self { *number } else { 0 }
    }

    pub fn count(&self) -> u32 {
        self.integer().unsigned_abs()
    }

    pub fn real(&self) -> f64 {
        if let Value::Real(number) = self { *number } else { 0.0 }
    }

    pub fn millis(&self) -> Duration {
        Duration::from_millis(self.count().into())
    }

    /// Zero turns a timeout off.
    pub fn timeout(&self) -> Option<Duration> {
        Some(self.millis()).filter(|timeout| !timeout.is_zero())
    }

    /// -1 is no limit.
    pub fn length_limit(&self) -> usize {
        self.integer().try_into().unwrap_or(usize::MAX)
    }

    pub fn memory_limit(&self) -> Limit {
        match self.integer() {
            ..0 => Limit::Automatic,
            0 => Limit::None,
            kilobytes => Limit::Bytes((kilobytes as isize).saturating_mul(1024)),
        }
    }

    pub fn text(&self) -> &str {
        match self {
            Value::Text(text) | Value::Names(text, _) => text,
            _ => "",
        }
    }

    pub fn date_style(&self) -> DateStyle {
        if let Value::DateStyle(style) = self { *style } else { DateStyle::default() }
    }

    pub fn time_zone(&self) -> TimeZone {
        if let Value::TimeZone(zone) = self { zone.clone() } else { TimeZone::default() }
    }

    pub fn names(&self) -> Arc<[String]> {
        if let Value::Names(_, names) = self { names.clone() } else { Arc::default() }
    }
}
