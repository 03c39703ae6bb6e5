//! The one error type. A notice is the same report with a lower severity.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::panic::Location;

use crate::SqlState;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The variants are in the order in which `client_min_messages` compares them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Debug,
    Log,
    Info,
    Notice,
    Warning,
    /// Ends the statement and fails its transaction.
    Error,
    /// Ends the session.
    Fatal,
}

impl Severity {
    pub fn as_str(self) -> &'static str {
        match self {
            Severity::Debug => "DEBUG",
            Severity::Log => "LOG",
            Severity::Info => "INFO",
            Severity::Notice => "NOTICE",
            Severity::Warning => "WARNING",
            Severity::Error => "ERROR",
            Severity::Fatal => "FATAL",
        }
    }
}

/// The fields of PostgreSQL's error and notice messages.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Report {
    pub severity: Severity,
    pub code: SqlState,
    pub message: String,
    pub detail: Option<String>,
    /// Stands in for `detail` in the server log, where it may say more than the client should see.
    pub log_detail: Option<String>,
    pub hint: Option<String>,
    /// A byte offset into the query text. The wire counts characters, from 1.
    pub position: Option<u32>,
    /// A query that the server ran for the client, and the position of the error in it, in characters from 1.
    pub internal: Option<(String, u32)>,
    /// What was being done, innermost first, one line each.
    pub context: Option<String>,
    pub schema: Option<String>,
    pub table: Option<String>,
    pub column: Option<String>,
    pub data_type: Option<String>,
    pub constraint: Option<String>,
    pub origin: Origin,
}

/// Where in tuplock's source a report was made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Origin {
    location: &'static Location<'static>,
    /// The path of the function, or of the marker that [`error!`](crate::error!) declares in it.
    path: Option<&'static str>,
}

impl Origin {
    pub fn file(self) -> &'static str {
        self.location.file()
    }

    pub fn line(self) -> u32 {
        self.location.line()
    }

    /// Returns the name of the function that made the report, or of its module if no macro was used.
    pub fn routine(self) -> &'static str {
        let name = match self.path {
            Some(path) => path.trim_end_matches("::Here").rsplit("::").find(|part| !part.starts_with('{')),
            None => self.file().trim_end_matches(".rs").rsplit(['/', '\\']).find(|part| *part != "mod"),
        };
        name.unwrap_or_default()
    }
}

/// A boxed [`Report`], so that a `Result` stays small.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Report>);

/// Makes an [`Error`] from the name of a [`SqlState`] and a format string.
#[macro_export]
macro_rules! error {
    ($code:ident, $($message:tt)+) => {
        $crate::Error::new($crate::SqlState::$code, format!($($message)+)).routine({
            // The full name of an item begins with that of the function around it.
            enum Here {}
            ::std::any::type_name::<Here>()
        })
    };
}

/// Returns [`error!`] from the enclosing function.
#[macro_export]
macro_rules! bail {
    ($($error:tt)+) => {
        return Err($crate::error!($($error)+))
    };
}

impl Error {
    #[cold]
    #[track_caller]
    pub fn new(code: SqlState, message: impl Into<String>) -> Self {
        Error(Box::new(Report {
            severity: Severity::Error,
            code,
            message: message.into(),
            detail: None,
            log_detail: None,
            hint: None,
            position: None,
            internal: None,
            context: None,
            schema: None,
            table: None,
            column: None,
            data_type: None,
            constraint: None,
            origin: Origin { location: Location::caller(), path: None },
        }))
    }

    /// Refuses something that PostgreSQL does and tuplock does not.
    #[track_caller]
    pub fn unsupported(what: impl fmt::Display) -> Self {
        Error::new(SqlState::FEATURE_NOT_SUPPORTED, format!("tuplock does not support {what}"))
    }

    #[track_caller]
    pub fn notice(message: impl Into<String>) -> Self {
        Error::new(SqlState::SUCCESSFUL_COMPLETION, message).severity(Severity::Notice)
    }

    /// An entry for the server log.
    #[track_caller]
    pub fn log(message: impl Into<String>) -> Self {
        Error::notice(message).severity(Severity::Log)
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn detail(mut self, detail: impl Into<String>) -> Self {
        self.detail = Some(detail.into());
        self
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Points at a byte of the query text, unless the error already points somewhere.
    pub fn at(mut self, position: u32) -> Self {
        self.position.get_or_insert(position);
        self
    }

    pub fn without_position(mut self) -> Self {
        self.position = None;
        self
    }

    /// Marks the error's position, if it has one, as being in `query` and not in what the client sent.
    pub fn within_query(mut self, query: &str) -> Self {
        if let Some(at) = self.position.take().filter(|_| self.internal.is_none()) {
            let before = query.get(..at as usize).unwrap_or(query).chars().count();
            self.internal = Some((query.into(), before as u32 + 1));
        }
        self
    }

    /// Adds an outer line of context.
    pub fn context(mut self, line: impl fmt::Display) -> Self {
        self.context = Some(match self.context.take() {
            Some(inner) => format!("{inner}\n{line}"),
            None => line.to_string(),
        });
        self
    }

    pub fn table(mut self, schema: impl Into<String>, table: impl Into<String>) -> Self {
        self.schema = Some(schema.into());
        self.table = Some(table.into());
        self
    }

    pub fn column(mut self, column: impl Into<String>) -> Self {
        self.column = Some(column.into());
        self
    }

    /// Names the function that raises the error. Where drivers go by that name, it must be PostgreSQL's.
    pub fn routine(mut self, name: &'static str) -> Self {
        self.origin.path = Some(name);
        self
    }

    pub fn constraint(mut self, constraint: impl Into<String>) -> Self {
        self.constraint = Some(constraint.into());
        self
    }
}

impl Deref for Error {
    type Target = Report;

    fn deref(&self) -> &Report {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut Report {
        &mut self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
