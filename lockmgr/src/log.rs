//! The server log, in PostgreSQL's layout.

use std::sync::Arc;

use tuplock_base::{Pid, Report, Severity};

use crate::without_passwords;

/// One entry of the server log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogRecord {
    pub pid: Pid,
    pub severity: Severity,
    /// Such as `LOG:  ...\nDETAIL:  ...\nSTATEMENT:  ...`, with no prefix and no final newline.
    pub text: String,
}

/// Receives one server's records, besides `tracing`, whose subscriber all servers of a process share.
pub type LogSink = Arc<dyn Fn(&LogRecord) + Send + Sync>;

/// Decides what becomes of a backend's reports.
pub trait Logger: Send + Sync {
    /// `statement` is the query that is running, if one is.
    fn log(&self, pid: Pid, report: &Report, statement: Option<&str>);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LogVerbosity {
    Terse,
    #[default]
    Default,
    Verbose,
}

/// Which of a report's fields an entry has.
#[derive(Clone, Copy)]
pub struct LogLayout {
    pub verbosity: LogVerbosity,
    pub shows_statement: bool,
}

impl LogRecord {
    pub fn new(pid: Pid, report: &Report, statement: Option<&str>, layout: LogLayout) -> LogRecord {
        let (is_verbose, origin) = (layout.verbosity == LogVerbosity::Verbose, report.origin);
        let code = if is_verbose { format!("{}: ", report.code) } else { String::new() };
        let mut text = format!("{}:  {code}{}", report.severity.as_str(), indent(&without_passwords(&report.message)));
        let character = report.position.zip(statement).map(|(position, statement)| {
            statement.char_indices().take_while(|&(offset, _)| offset < position as usize).count() as u32 + 1
        });
        if let Some(character) = character.or(report.internal.as_ref().map(|(_, character)| *character)) {
            text += &format!(" at character {character}");
        }
        let location = is_verbose.then(|| format!("{}, {}:{}", origin.routine(), origin.file(), origin.line()));
        let explanations = [
            ("DETAIL", report.log_detail.as_deref().or(report.detail.as_deref())),
            ("HINT", report.hint.as_deref()),
            ("QUERY", report.internal.as_ref().map(|(query, _)| query.as_str())),
            ("CONTEXT", report.context.as_deref()),
            ("LOCATION", location.as_deref()),
        ];
        let explanations = explanations.into_iter().filter(|_| layout.verbosity != LogVerbosity::Terse);
        for (label, value) in explanations.chain([("STATEMENT", statement.filter(|_| layout.shows_statement))]) {
            if let Some(value) = value {
                text += &format!("\n{label}:  {}", indent(&without_passwords(value)));
            }
        }
        LogRecord { pid, severity: report.severity, text }
    }

    /// `prefix` is called once for each field, and only if `tracing` has a subscriber.
    pub fn write(&self, sink: Option<&LogSink>, prefix: impl Fn() -> String) {
        let line = |line: &str| if line.starts_with('\t') { line.into() } else { prefix() + line };
        let (pid, text) = (self.pid.0, || self.text.split_inclusive('\n').map(line).collect::<String>());
        match self.severity {
            Severity::Debug => tracing::debug!(pid, "{}", text()),
            Severity::Log | Severity::Info | Severity::Notice => tracing::info!(pid, "{}", text()),
            Severity::Warning => tracing::warn!(pid, "{}", text()),
            Severity::Error | Severity::Fatal => tracing::error!(pid, "{}", text()),
        }
        sink.into_iter().for_each(|sink| sink(self));
    }
}

/// A tab marks a line as the continuation of a field.
fn indent(field: &str) -> String {
    field.replace('\n', "\n\t")
}
