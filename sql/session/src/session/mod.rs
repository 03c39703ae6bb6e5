//! One client's conversation with the server: its messages, and the transactions that they start and end.
//!
//! A method here never returns an ordinary error. It sends that to the client and fails the transaction, as the
//! protocol wants. What it returns is only whether the message went well and whether the session is over.

pub mod access;
mod block;
mod extended;
mod function_call;
mod log;
mod login;
mod observe;
mod set;
mod statements;

use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::activity::State;
use tuplock_backend::{Backend, Notifications, Reply};
use tuplock_base::{Error, Pid, Result, Severity, SqlState, error, memory};
use tuplock_catalog::Metric;
use tuplock_catalog::statistics::DATABASE;
use tuplock_commands::transaction;
use tuplock_executor::prepared::{KeptPlans, Lookup};
use tuplock_executor::{Cursor, NamedStatements, Portals};
use tuplock_lockmgr::{Proc, Timeout, WaitEvent};
use tuplock_settings::StatementClass;
use tuplock_syntax::ast::Statement;
use tuplock_types::Env;

pub use access::Password;
pub use block::TransactionStatus;
use block::{Block, Work};
pub use extended::Description;
use log::Message;
pub use login::Login;
pub use set::restore_modes;
pub use statements::command;

pub struct Session {
    backend: Rc<Backend>,
    block: Block,
    plans: KeptPlans,
}

/// A message has failed, and the client has been told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The session goes on.
    Error,
    /// The session is over, and should be [closed](Session::close).
    Fatal,
}

impl Session {
    pub fn pid(&self) -> Pid {
        self.backend.proc.pid()
    }

    /// Returns the session's `Proc`, through which others can interrupt it.
    pub fn proc(&self) -> Arc<Proc> {
        self.backend.proc.clone()
    }

    /// Runs a simple query. Its statements are one transaction unless they say otherwise.
    pub async fn query(&mut self, text: &str) -> Result<(), Failure> {
        self.query_parsed(text.into(), None).await
    }

    /// Like [`Self::query`], for a caller that may have parsed the text already.
    pub async fn query_parsed(&mut self, text: Arc<str>, parsed: Option<&[Statement]>) -> Result<(), Failure> {
        self.start_message(text.clone());
        Portals::of(&self.backend).close("");
        NamedStatements::of(&self.backend).remove("");
        // The caller has read the strings in the standard way.
        let outcome = match parsed.filter(|_| self.backend.session.settings.values().standard_conforming_strings) {
            Some(statements) => Box::pin(self.run_script(statements, false)).await,
            None => self.run_text(&text).await,
        };
        self.conclude(outcome)
    }

    async fn run_text(&mut self, text: &str) -> Result<()> {
        // A kept plan has no statement for the log to look at.
        let is_watched = {
            let log = &self.backend.session.settings.values().log;
            log.statement >= StatementClass::Mod || log.shows_command
        };
        let lookup = if is_watched { Lookup::Nothing } else { self.plans.look_up(&self.backend, text) };
        if let Lookup::Found(kept) = &lookup {
            self.start_statement(Work::Ordinary)?;
            let values = self.plans.values();
            if let Some(planned) = kept.claim(&self.backend, &values).await? {
                let cursor = Cursor::of_plan(&self.backend, planned, values)?;
                let tag = self.send_rows(cursor, &[]).await?;
                self.complete(&tag, true).await?;
                self.log_duration(Message::Query(&[]), false);
                return Ok(());
            }
        }
        let (statements, had_notices) = self.parse_text(text)?;
        let is_worth_keeping = !matches!(lookup, Lookup::Nothing) && statements.len() == 1 && !had_notices;
        self.run_script(&statements, is_worth_keeping).await
    }

    async fn run_script(&mut self, statements: &[Statement], is_worth_keeping: bool) -> Result<()> {
        let was_logged = self.log_statement(statements, Message::Query(statements));
        if statements.is_empty() {
            self.send(Reply::EmptyQuery);
        }
        for (position, statement) in statements.iter().enumerate() {
            if position > 0 {
                memory::start_statement(self.backend.session.settings.values().memory);
            }
            self.show_command(|| statement.tag());
            self.start_statement(Work::of(statement))?;
            if statements.len() > 1 {
                self.block.make_implicit(&self.backend);
            }
            let backend = self.backend.clone();
            let row_locks = backend.lock_policy().enter_simple_query(statement);
            let tag = self.run_at_once(statement, is_worth_keeping).await;
            drop(row_locks);
            self.complete(&tag?, position + 1 == statements.len()).await?;
        }
        self.log_duration(Message::Query(statements), was_logged);
        Ok(())
    }

    /// The commit comes first, so that a failure there is not preceded by a report of success.
    async fn complete(&mut self, tag: &str, is_last: bool) -> Result<()> {
        self.end_statement(is_last).await?;
        self.send(Reply::Complete(tag));
        Ok(())
    }

    /// Parses the text, and also says whether parsing sent a notice.
    fn parse_text(&self, text: &str) -> Result<(Vec<Statement>, bool)> {
        let parsed = tuplock_syntax::parse_with(text, self.backend.string_syntax())?;
        let has_notices = !parsed.notices.is_empty();
        parsed.notices.into_iter().for_each(|notice| self.backend.notice(notice));
        Ok((parsed.statements.into_iter().map(|it| it.statement).collect(), has_notices))
    }

    fn start_message(&self, text: Arc<str>) {
        let (backend, now) = (&self.backend, self.backend.engine.clock.now());
        backend.proc.clear_cancel();
        backend.participants().start_query(text);
        backend.session.start_statement(now);
        backend.session.settings.refresh();
        backend.apply_settings();
        memory::start_statement(backend.session.settings.values().memory);
    }

    /// Makes sure that a transaction is running and that `statement_timeout` is armed.
    fn start_statement(&mut self, work: Work) -> Result<()> {
        self.block.admit(&self.backend, work)?;
        let (proc, timeouts) = (&self.backend.proc, self.backend.session.settings.timeouts());
        if let Some(timeout) = timeouts.statement.filter(|own| timeouts.transaction.is_none_or(|whole| *own < whole))
            && proc.deadline(Timeout::Statement).is_none()
        {
            proc.set_deadline(Timeout::Statement, Some(self.backend.engine.clock.now() + timeout));
        }
        proc.check_interrupts()
    }

    /// Commits, if the statement is the last of a transaction that no `BEGIN` started.
    async fn end_statement(&mut self, is_last: bool) -> Result<()> {
        self.backend.proc.set_deadline(Timeout::Statement, None);
        if !self.block.is_explicit() && (is_last || self.backend.transaction.block.must_commit()) {
            self.block.commit(&self.backend).await?;
        }
        Ok(())
    }

    fn conclude<T>(&mut self, outcome: Result<T>) -> Result<T, Failure> {
        outcome.map_err(|error| self.fail(error))
    }

    /// Reports an error, and fails the transaction. Its locks are released now, and not when the client says `ROLLBACK`.
    pub fn fail(&mut self, mut error: Error) -> Failure {
        let backend = &self.backend;
        backend.spell_types(&mut error);
        backend.proc.log(&error);
        backend.proc.set_deadline(Timeout::Statement, None);
        self.block.fail(backend);
        let text = backend.proc.query().unwrap_or_default();
        // A position past the end is one in the text of a prepared statement, which PostgreSQL reports as it is.
        let characters = |at: u32| text.get(..at as usize).map_or(at, |before| before.chars().count() as u32);
        error.position = error.position.map(|at| characters(at) + 1);
        self.send(Reply::Report(&error));
        let end = match error.code {
            _ if error.severity != Severity::Fatal => return Failure::Error,
            SqlState::ADMIN_SHUTDOWN => Metric::Killed,
            SqlState::CONNECTION_FAILURE => Metric::Abandoned,
            _ => Metric::Fatal,
        };
        backend.session.count(DATABASE, end, 0);
        Failure::Fatal
    }

    /// Notes that the client has disconnected without a Terminate message.
    pub fn abandon(&self) {
        if self.backend.transaction.is_running() && self.block.status() != TransactionStatus::Failed {
            let report = error!(CONNECTION_FAILURE, "unexpected EOF on client connection with an open transaction");
            self.backend.session.log.write(&report.severity(Severity::Log));
        }
        self.backend.session.count(DATABASE, Metric::Abandoned, 0);
    }

    /// Ends an exchange: tells the client of changed settings, and starts the clock of the idle timeouts.
    pub fn ready(&mut self) -> TransactionStatus {
        let (backend, status) = (&self.backend, self.block.status());
        backend.proc.end_query();
        backend.apply_settings();
        if status == TransactionStatus::Idle {
            Notifications::of(backend).deliver(backend, None);
        }
        if backend.session.client.follows_settings() {
            for (name, value) in backend.session.settings.take_reports() {
                self.send(Reply::Parameter { name, value: &value });
            }
        }
        let (now, timeouts) = (backend.engine.clock.now(), backend.session.settings.timeouts());
        let in_transaction =
            timeouts.idle_in_transaction.filter(|own| timeouts.transaction.is_none_or(|whole| *own < whole));
        let (state, kind, timeout) = match status {
            TransactionStatus::Idle => (State::Idle, Timeout::IdleSession, timeouts.idle_session),
            TransactionStatus::InTransaction => (State::InTransaction, Timeout::IdleInTransaction, in_transaction),
            TransactionStatus::Failed => (State::InFailedTransaction, Timeout::IdleInTransaction, in_transaction),
        };
        backend.proc.set_deadline(kind, timeout.map(|timeout| now + timeout));
        backend.session.activity.enter(state, now);
        self.show_command(|| state.as_str());
        status
    }

    /// Waits for the client's next message, unless the session is ended or times out first.
    pub async fn receive<T>(&mut self, message: impl Future<Output = T>) -> Result<T, Failure> {
        let (backend, mut message) = (&self.backend, pin!(message));
        let is_idle = !self.block.is_explicit() && !backend.transaction.is_running();
        let listening = poll_fn(|context| {
            if is_idle {
                Notifications::of(backend).deliver(backend, Some(context.waker()));
            }
            message.as_mut().poll(context)
        });
        let outcome = backend.proc.wait(WaitEvent::ClientRead, listening).await;
        for kind in [Timeout::IdleSession, Timeout::IdleInTransaction] {
            self.backend.proc.set_deadline(kind, None);
        }
        self.conclude(outcome)
    }

    /// Rolls back, and drops the session's temporary tables. Dropping a session only rolls back.
    pub async fn close(self) {
        transaction::abort(&self.backend);
        if self.backend.session.temp_schema.may_exist() {
            self.backend.begin();
            if tuplock_commands::drop_temporary(&self.backend).await.is_ok() {
                let _ = transaction::commit(&self.backend).await;
            }
        }
        self.backend.session.log.disconnection();
    }

    fn send(&self, reply: Reply<'_>) {
        self.backend.session.client.send(reply);
    }
}

impl Drop for Session {
    /// Closes the portals, since a running portal would keep its backend alive.
    fn drop(&mut self) {
        Portals::of(&self.backend).close_all();
    }
}
