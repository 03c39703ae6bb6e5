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

impl LogRecord {
    /// `statement` is the query that is running, if one is.
    pub fn new(pid: Pid, report: &Report, statement: Option<&str>) -> LogRecord {
        let mut text = format!("{}:  {}", report.severity.as_str(), indent(&report.message));
        if let (Some(position), Some(statement)) = (report.position, statement) {
            let before = statement.char_indices().take_while(|&(offset, _)| offset < position as usize).count();
            text += &format!(" at character {}", before + 1);
        }
        // In the server log LOG ranks above ERROR, so it too passes the default `log_min_error_statement`.
        let shows_statement = report.severity == Severity::Log || report.severity >= Severity::Error;
        let fields = [
            ("DETAIL", report.log_detail.as_deref().or(report.detail.as_deref())),
            ("HINT", report.hint.as_deref()),
            ("CONTEXT", report.context.as_deref()),
            ("STATEMENT", statement.filter(|_| shows_statement)),
        ];
        for (label, value) in fields {
            if let Some(value) = value {
                text += &format!("\n{label}:  {}", indent(&without_passwords(value)));
            }
        }
        LogRecord { pid, severity: report.severity, text }
    }

    pub fn write(&self, sink: Option<&LogSink>) {
        self.trace();
        sink.into_iter().for_each(|sink| sink(self));
    }

    fn trace(&self) {
        let (pid, text) = (self.pid.0, &self.text);
        match self.severity {
            Severity::Debug => tracing::debug!(pid, "{text}"),
            Severity::Log | Severity::Info | Severity::Notice => tracing::info!(pid, "{text}"),
            Severity::Warning => tracing::warn!(pid, "{text}"),
            Severity::Error | Severity::Fatal => tracing::error!(pid, "{text}"),
        }
    }
}

/// A tab marks a line as the continuation of a field.
fn indent(field: &str) -> String {
    field.replace('\n', "\n\t")
}
