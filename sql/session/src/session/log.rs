//! Logs a client's statements, their parameters and how long they took.

use std::rc::Rc;

use tuplock_backend::Reply;
use tuplock_base::{Error, Result, Severity};
use tuplock_executor::prepared::named::find_prepared;
use tuplock_executor::{Portal, Prepared, prepared};
use tuplock_settings::StatementClass;
use tuplock_syntax::ast::{CopyDirection, NamedOption, Statement};
use tuplock_types::{Datum, Type};

use super::Session;

/// A client's message, as the log describes it.
#[derive(Clone, Copy)]
pub(super) enum Message<'a> {
    Query(&'a [Statement]),
    /// A Parse, with the name of its statement.
    Parse(&'a str),
    Bind(&'a Portal),
    Execute(&'a Portal),
    /// An Execute that goes on where another has stopped.
    Fetch(&'a Portal),
}

impl Session {
    /// Obeys `log_statement`, and says whether that has logged the message.
    pub(super) fn log_statement(&self, statements: &[Statement], message: Message<'_>) -> bool {
        let is_logged = match self.backend.session.settings.values().log.statement {
            StatementClass::None => false,
            StatementClass::All => true,
            wanted => statements.iter().any(|statement| self.class_of(statement) <= wanted),
        };
        if is_logged {
            self.log_message("", message);
        }
        is_logged
    }

    /// Obeys `log_duration` and `log_min_duration_statement`, once the message has succeeded.
    pub(super) fn log_duration(&self, message: Message<'_>, was_logged: bool) {
        let (session, values) = (&self.backend.session, self.backend.session.settings.values());
        if !values.log.duration && values.log.min_duration.is_none() {
            return;
        }
        let taken = self.backend.engine.clock.now() - session.statement_start();
        let is_slow = values.log.min_duration.is_some_and(|least| taken >= least);
        let duration = || format!("duration: {:.3} ms", taken.as_secs_f64() * 1000.0);
        if is_slow && !was_logged {
            self.log_message(&(duration() + "  "), message);
        } else if is_slow || values.log.duration {
            self.log_entry(&Error::log(duration()));
        }
    }

    /// Tells `log_line_prefix` what the session is doing, if the prefix shows that.
    pub(super) fn show_command(&self, command: impl FnOnce() -> &'static str) {
        if self.backend.session.settings.values().log.shows_command {
            self.backend.session.log.set_command(command());
        }
    }

    /// Returns the texts of a Bind's values, if the log or an error may need to show them.
    pub(super) fn spell_parameters(&self, values: &[Datum], types: &[Type]) -> Result<Vec<Option<String>>> {
        let log = &self.backend.session.settings.values().log;
        if log.parameter_length_on_error == 0 && (log.parameter_length == 0 || !log.follows_statements()) {
            return Ok(Vec::new());
        }
        let text = |(value, ty): (&Datum, &Type)| value.non_null().map(|it| ty.to_text(it, &*self.backend)).transpose();
        values.iter().zip(types).map(text).collect()
    }

    /// Adds the parameters to an error's context, as `log_parameter_max_length_on_error` asks.
    pub(super) fn blame_parameters(&self, error: Error, portal: &str, parameters: &[Option<String>]) -> Error {
        match list(parameters, self.backend.session.settings.values().log.parameter_length_on_error) {
            Some(list) => error.context(format_args!("{} with parameters: {list}", portal_in_context(portal))),
            None => error,
        }
    }

    fn log_message(&self, opening: &str, message: Message<'_>) {
        let limit = self.backend.session.settings.values().log.parameter_length;
        let name = |statement: &str| if statement.is_empty() { "<unnamed>".to_owned() } else { statement.into() };
        let of_portal = |verb: &str, portal: &Portal| {
            let slash = if portal.name.is_empty() { "" } else { "/" };
            let heading = format!("{verb} {}{slash}{}", name(&portal.statement_name), portal.name);
            (heading, list(&portal.logged_parameters, limit).map(|list| format!("Parameters: {list}")))
        };
        let (heading, detail) = match message {
            Message::Query(statements) => {
                let prepared = statements.iter().find_map(|statement| self.executed_by(statement));
                ("statement".into(), prepared.map(|it| format!("prepare: {}", it.text)))
            }
            Message::Parse(statement) => (format!("parse {}", name(statement)), None),
            Message::Bind(portal) => of_portal("bind", portal),
            Message::Execute(portal) => of_portal("execute", portal),
            Message::Fetch(portal) => of_portal("execute fetch from", portal),
        };
        let mut entry = Error::log(format!("{opening}{heading}: {}", self.backend.proc.query().unwrap_or_default()));
        entry.detail = detail;
        self.log_entry(&entry);
    }

    /// Writes an entry to the log, and also to a client that asks for messages of the level `log`.
    fn log_entry(&self, entry: &Error) {
        self.backend.session.log.write(entry);
        if self.backend.session.settings.values().sends_to_client(Severity::Log) {
            self.send(Reply::Report(entry));
        }
    }

    fn executed_by(&self, statement: &Statement) -> Option<Rc<Prepared>> {
        let Statement::Execute { name, .. } = statement else { return None };
        find_prepared(&self.backend, name).ok()
    }

    /// Returns the lowest `log_statement` that logs the statement. As on PostgreSQL, a change in `WITH` is ignored.
    fn class_of(&self, statement: &Statement) -> StatementClass {
        use Statement::*;
        let analyzes = |option: &NamedOption| option.name == "analyze" && option.as_bool() == Some(true);
        match statement {
            Insert(_) | Update(_) | Delete(_) | Merge(_) | Truncate { .. } => StatementClass::Mod,
            Copy(copy) if copy.direction == CopyDirection::From => StatementClass::Mod,
            Prepare { statement, .. } => self.class_of(statement),
            Explain { options, statement } if options.iter().any(analyzes) => self.class_of(statement),
            Execute { .. } => {
                let prepared = self.executed_by(statement);
                let inner = prepared.as_ref().and_then(|it| it.statement.as_ref());
                inner.filter(|it| prepared::is_plannable(it)).map_or(StatementClass::All, |it| self.class_of(it))
            }
            Query(_) | Copy(_) | Explain { .. } | Transaction(_) | Lock { .. } | Do { .. } | Call(_) => {
                StatementClass::All
            }
            Set { .. } | SetConstraints { .. } | Show(_) | Discard(_) | Deallocate(_) => StatementClass::All,
            DeclareCursor(_) | Fetch { .. } | Move { .. } | Close(_) => StatementClass::All,
            Listen(_) | Unlisten(_) | Notify { .. } => StatementClass::All,
            Vacuum { .. } | Analyze { .. } | Reindex(_) | Checkpoint => StatementClass::All,
            _ => StatementClass::Ddl,
        }
    }
}

pub(super) fn portal_in_context(name: &str) -> String {
    if name.is_empty() { "unnamed portal".into() } else { format!("portal \"{name}\"") }
}

/// Quotes text as a literal, cut after `limit` bytes.
pub(super) fn quoted(text: &str, limit: usize) -> String {
    let shown = &text[..text.floor_char_boundary(limit)];
    format!("'{}{}'", shown.replace('\'', "''"), if shown.len() < text.len() { "..." } else { "" })
}

/// Formats parameters as `$1 = 'a', $2 = NULL`.
fn list(parameters: &[Option<String>], limit: usize) -> Option<String> {
    let item = |(value, number): (&Option<String>, u32)| {
        format!("${number} = {}", value.as_ref().map_or("NULL".into(), |text| quoted(text, limit)))
    };
    (limit > 0 && !parameters.is_empty()).then(|| parameters.iter().zip(1..).map(item).collect::<Vec<_>>().join(", "))
}
