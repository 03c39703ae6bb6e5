//! Runs scripts on a session in this thread, as psql would over a socket.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::LocalBoxFuture;
use tuplock_base::{Error, Result, Severity};
use tuplock_session::{Client, Engine, Failure, Login, Reply, Session, TransactionStatus};
use tuplock_syntax::ast::Statement;

use super::{Action, Command, InputError, ScriptPlace, Sql, Template};
use crate::embedded::texts;

/// How long a statement is taken to last. Some applications keep times only to the millisecond.
pub const STATEMENT_TIME: std::time::Duration = std::time::Duration::from_millis(1);

pub struct Psql {
    engine: Arc<Engine>,
    user: Arc<str>,
    database: Arc<str>,
    session: Session,
    inbox: Rc<Inbox>,
    status: TransactionStatus,
    variables: BTreeMap<String, String>,
    /// There is one branch for each open `\if`.
    branches: Vec<Branch>,
    /// The script has ended after `\q` or a fatal error.
    has_ended: bool,
}

/// What the server said to a query. If that held several statements, the rows are those of all.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PsqlAnswer {
    /// The query as it was sent.
    pub query: Arc<str>,
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Option<String>>>,
    pub tag: String,
    pub error: Option<Error>,
    /// Why `\gset` set no variables, although the query went well.
    pub unstored: Option<&'static str>,
}

impl PsqlAnswer {
    /// Fails as psql would, for the statement at `place`.
    pub fn check(&self, place: &ScriptPlace) -> Result<(), InputError> {
        match (&self.error, self.unstored) {
            (Some(error), _) => Err(place.server_error(&self.query, error)),
            (None, Some(cause)) => Err(place.error(cause)),
            (None, None) => Ok(()),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Branch {
    Taken,
    NotYet,
    Over,
}

#[derive(Default)]
struct Inbox {
    answer: RefCell<PsqlAnswer>,
    copy_data: RefCell<Option<Vec<u8>>>,
}

impl Psql {
    /// The calling thread needs [`tuplock_session::STACK_SIZE`].
    pub async fn connect(engine: &Arc<Engine>, user: &str, database: &str) -> Result<Psql> {
        let login = Login { user: user.into(), database: database.into(), settings: Vec::new(), address: None };
        Psql::log_in(engine, login).await
    }

    pub async fn log_in(engine: &Arc<Engine>, login: Login) -> Result<Psql> {
        let (inbox, user, database) =
            (Rc::new(Inbox::default()), login.user.as_str().into(), login.database.as_str().into());
        let mut session = Session::open(engine, login, inbox.clone()).await?;
        let (engine, status) = (engine.clone(), session.ready());
        let (variables, branches, has_ended) = Default::default();
        Ok(Psql { engine, user, database, session, inbox, status, variables, branches, has_ended })
    }

    pub fn session(&self) -> &Session {
        &self.session
    }

    /// Lets a simulated clock move on, as a real one would between two statements.
    pub fn pass_time(&self) {
        self.engine.clock().spend(STATEMENT_TIME);
    }

    pub fn database(&self) -> &Arc<str> {
        &self.database
    }

    pub fn status(&self) -> TransactionStatus {
        self.status
    }

    /// Whether a statement would be skipped now.
    pub fn is_skipping(&self) -> bool {
        self.has_ended || self.branches.last().is_some_and(|branch| *branch != Branch::Taken)
    }

    /// Gives an answer if the command was sent to the server. An error is a mistake in the script itself.
    pub async fn execute(&mut self, Command { place, action }: &Command) -> Result<Option<PsqlAnswer>, InputError> {
        let test = |this: &Self, condition| {
            let value = this.fill(condition);
            match value.to_ascii_lowercase().as_str() {
                "t" | "true" | "y" | "yes" | "on" | "1" => Ok(Branch::Taken),
                "f" | "false" | "n" | "no" | "off" | "0" => Ok(Branch::NotYet),
                _ => Err(place.error(format_args!("\"{value}\" is neither true nor false"))),
            }
        };
        match action {
            Action::If(_) if self.is_skipping() => self.branches.push(Branch::Over),
            Action::If(condition) => self.branches.push(test(self, condition)?),
            Action::ElseIf(_) | Action::Else => {
                let next = match (self.branches.pop().filter(|_| !self.has_ended), action) {
                    (Some(Branch::NotYet), Action::ElseIf(condition)) => test(self, condition)?,
                    (Some(Branch::NotYet), _) => Branch::Taken,
                    _ => Branch::Over,
                };
                self.branches.push(next);
            }
            Action::EndIf => drop(self.branches.pop()),
            _ if self.is_skipping() => {}
            Action::Quit => self.has_ended = true,
            Action::Set(name, value) => drop(self.variables.insert(name.clone(), self.fill(value).to_string())),
            Action::Unset(name) => drop(self.variables.remove(name)),
            Action::Connect(database) => {
                let other = Psql::connect(&self.engine, &self.user, self.fill(database).trim_matches('"')).await;
                let mut other = other.map_err(|error| place.error(error))?;
                self.session.proc().observer().into_iter().for_each(|it| other.session.observe(it.clone()));
                other.branches = std::mem::take(&mut self.branches);
                other.variables = std::mem::take(&mut self.variables);
                std::mem::replace(self, other).close().await;
            }
            Action::Sql(sql) => return Ok(Some(self.send(sql).await)),
        }
        Ok(None)
    }

    async fn send(&mut self, sql: &Sql) -> PsqlAnswer {
        self.inbox.copy_data.replace(sql.copy_data.clone().map(String::into_bytes));
        let mut answer = self.exchange(self.text_of(sql), sql.parsed.as_deref()).await;
        let Some(prefix) = sql.stores.as_ref().filter(|_| answer.error.is_none()) else { return answer };
        let [row] = answer.rows.as_slice() else {
            let none = answer.rows.is_empty();
            answer.unstored =
                Some(if none { "no rows returned for \\gset" } else { "more than one row returned for \\gset" });
            return answer;
        };
        for (column, value) in answer.columns.iter().zip(row) {
            match value {
                Some(value) => self.variables.insert(format!("{prefix}{column}"), value.clone()),
                None => self.variables.remove(&format!("{prefix}{column}")),
            };
        }
        answer
    }

    /// Returns the text that would be sent for the statement now.
    pub fn text_of(&self, sql: &Sql) -> Arc<str> {
        self.fill(&sql.template)
    }

    pub async fn query(&mut self, query: Arc<str>) -> PsqlAnswer {
        self.exchange(query, None).await
    }

    async fn exchange(&mut self, query: Arc<str>, parsed: Option<&[Statement]>) -> PsqlAnswer {
        let outcome = async {
            self.session.receive(async {}).await?;
            self.session.query_parsed(query.clone(), parsed).await
        };
        self.has_ended |= outcome.await == Err(Failure::Fatal);
        self.status = self.session.ready();
        PsqlAnswer { query, ..self.inbox.answer.take() }
    }

    /// Commits a transaction that is still open, and closes.
    pub async fn finish(mut self) -> Result<()> {
        let is_open = self.status != TransactionStatus::Idle;
        let error = if is_open { self.query("COMMIT".into()).await.error } else { None };
        self.close().await;
        error.map_or(Ok(()), Err)
    }

    /// Rolls back a transaction that is still open.
    pub async fn close(self) {
        self.session.close().await;
    }

    fn fill(&self, template: &Template) -> Arc<str> {
        template.fill(|name| self.variables.get(name).map(String::as_str))
    }
}

impl Client for Inbox {
    fn send(&self, reply: Reply<'_>) {
        let mut answer = self.answer.borrow_mut();
        match reply {
            Reply::Columns(fields, _) => answer.columns = fields.iter().map(|field| field.name.clone()).collect(),
            Reply::Row { values, .. } => answer.rows.push(texts(values)),
            Reply::CopyData(line) => answer.rows.push(vec![Some(String::from_utf8_lossy(line).into())]),
            Reply::Complete(tag) => tag.clone_into(&mut answer.tag),
            Reply::Report(report) if report.severity >= Severity::Error => answer.error = Some(report.clone()),
            _ => {}
        }
    }

    fn copy_data(&self) -> LocalBoxFuture<'_, Result<Option<Vec<u8>>>> {
        Box::pin(async { Ok(self.copy_data.take()) })
    }
}
