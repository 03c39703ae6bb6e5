//! Transaction blocks: `BEGIN`, `COMMIT`, `ROLLBACK`, savepoints, and the state after an error.

use std::rc::Rc;

use tuplock_backend::{Backend, Decision};
use tuplock_base::{Error, Result, Severity, bail, error};
use tuplock_commands::transaction;
use tuplock_commands::two_phase::{finish, prepare};
use tuplock_settings::TransactionModes;
use tuplock_syntax::ast::{Statement, Transaction};

use super::set;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TransactionStatus {
    Idle,
    InTransaction,
    Failed,
}

#[derive(Default)]
pub struct Block {
    state: State,
    /// Each open subtransaction has a name here. After an error, the last subtransaction is already aborted.
    savepoints: Vec<String>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    /// No block is open, so a running transaction ends with the client's message.
    #[default]
    Outside,
    Explicit,
    Failed,
}

/// The kind of work that a message asks for, which decides whether a failed transaction admits it.
#[derive(Clone, Copy)]
pub enum Work {
    /// An empty query is being parsed.
    Empty,
    /// A statement ends the transaction, or returns to a savepoint.
    TransactionExit,
    Ordinary,
}

impl Work {
    pub fn of(statement: &Statement) -> Work {
        use Transaction::{Commit, Prepare, Rollback, RollbackTo};
        match statement {
            Statement::Transaction(Commit { .. } | Rollback { .. } | RollbackTo(_) | Prepare(_)) => {
                Work::TransactionExit
            }
            _ => Work::Ordinary,
        }
    }
}

impl Block {
    pub fn status(&self) -> TransactionStatus {
        match self.state {
            State::Outside => TransactionStatus::Idle,
            State::Explicit => TransactionStatus::InTransaction,
            State::Failed => TransactionStatus::Failed,
        }
    }

    pub fn is_explicit(&self) -> bool {
        self.state != State::Outside
    }

    /// Starts a transaction if there is none. A failed one admits only the statements that leave it.
    pub fn admit(&self, backend: &Backend, work: Work) -> Result<()> {
        match (self.state, work) {
            (State::Failed, Work::Empty | Work::TransactionExit) => {}
            (State::Failed, Work::Ordinary) => bail!(
                IN_FAILED_SQL_TRANSACTION,
                "current transaction is aborted, commands ignored until end of transaction block"
            ),
            _ if !backend.transaction.is_running() => backend.begin(),
            _ => {}
        }
        Ok(())
    }

    /// Notes that the transaction holds several statements, though no `BEGIN` started it.
    pub fn make_implicit(&self, backend: &Backend) {
        backend.transaction.block.enter();
    }

    pub fn fail(&mut self, backend: &Backend) {
        match self.state {
            State::Outside => self.abort(backend),
            State::Explicit => {
                self.state = State::Failed;
                if self.savepoints.is_empty() {
                    transaction::abort(backend)
                } else {
                    transaction::abort_subtransaction(backend)
                }
            }
            State::Failed => {}
        }
    }

    pub async fn commit(&mut self, backend: &Rc<Backend>) -> Result<()> {
        self.leave(backend);
        if backend.transaction.is_running() { transaction::commit(backend).await } else { Ok(()) }
    }

    fn abort(&mut self, backend: &Backend) {
        self.leave(backend);
        transaction::abort(backend);
    }

    fn leave(&mut self, backend: &Backend) {
        self.state = State::Outside;
        self.savepoints.clear();
        backend.transaction.block.leave();
    }

    fn enter(&mut self, backend: &Backend) -> Result<()> {
        self.state = State::Explicit;
        backend.transaction.block.enter();
        backend.participants().assign_dxid()
    }

    /// Runs a transaction statement, and returns the command tag if that differs from the statement's own.
    pub async fn run(&mut self, backend: &Rc<Backend>, statement: &Transaction) -> Result<Option<&'static str>> {
        match statement {
            Transaction::Begin(modes) | Transaction::Start(modes) => {
                if self.is_explicit() {
                    warn(backend, error!(ACTIVE_SQL_TRANSACTION, "there is already a transaction in progress"));
                }
                set::transaction_modes(backend, modes, "transaction")?;
                self.enter(backend)?;
            }
            Transaction::Commit { chain } => {
                let commits = self.state != State::Failed;
                let next = self.before_end(backend, "COMMIT", *chain)?;
                if commits {
                    self.commit(backend).await?
                } else {
                    self.abort(backend)
                }
                self.chain(backend, next)?;
                return Ok((!commits).then_some("ROLLBACK"));
            }
            Transaction::Rollback { chain } => {
                let next = self.before_end(backend, "ROLLBACK", *chain)?;
                self.abort(backend);
                self.chain(backend, next)?;
            }
            Transaction::Prepare(gid) => {
                // An implicit block (a message with several statements) is prepared too, with a warning.
                let prepares = self.state != State::Failed && backend.transaction.block.is_open();
                self.before_end(backend, "PREPARE TRANSACTION", false)?;
                if !prepares {
                    self.abort(backend);
                    return Ok(Some("ROLLBACK"));
                }
                self.leave(backend);
                Box::pin(prepare(backend, gid)).await?;
            }
            Transaction::CommitPrepared(gid) => Box::pin(finish(backend, gid, Decision::Commit)).await?,
            Transaction::RollbackPrepared(gid) => Box::pin(finish(backend, gid, Decision::Rollback)).await?,
            Transaction::Savepoint(name) => {
                self.require_explicit("SAVEPOINT")?;
                transaction::begin_subtransaction(backend);
                self.savepoints.push(name.clone());
            }
            Transaction::Release(name) => {
                let level = self.savepoint("RELEASE SAVEPOINT", name)?;
                self.savepoints.drain(level..).for_each(|_| transaction::commit_subtransaction(backend));
            }
            Transaction::RollbackTo(name) => {
                let level = self.savepoint("ROLLBACK TO SAVEPOINT", name)?;
                (level..backend.transaction.depth()).for_each(|_| transaction::abort_subtransaction(backend));
                self.savepoints.truncate(level + 1);
                transaction::begin_subtransaction(backend);
                self.state = State::Explicit;
            }
        }
        Ok(None)
    }

    /// Returns the modes of the next transaction, if `AND CHAIN` asks for one.
    fn before_end(&self, backend: &Backend, command: &str, chain: bool) -> Result<Option<TransactionModes>> {
        if chain {
            self.require_explicit(&format!("{command} AND CHAIN"))?;
        } else if !self.is_explicit() {
            warn(backend, error!(NO_ACTIVE_SQL_TRANSACTION, "there is no transaction in progress"));
        }
        Ok(chain.then(|| backend.session.settings.transaction()))
    }

    fn chain(&mut self, backend: &Backend, modes: Option<TransactionModes>) -> Result<()> {
        let Some(modes) = modes else { return Ok(()) };
        backend.begin();
        self.enter(backend)?;
        set::restore_modes(backend, modes)
    }

    fn require_explicit(&self, command: &str) -> Result<()> {
        if self.is_explicit() { Ok(()) } else { Err(needs_block(command)) }
    }

    /// Returns the level of the newest savepoint with this name.
    fn savepoint(&self, command: &str, name: &str) -> Result<usize> {
        self.require_explicit(command)?;
        self.savepoints
            .iter()
            .rposition(|it| it == name)
            .ok_or_else(|| error!(INVALID_SAVEPOINT_SPECIFICATION, "savepoint \"{name}\" does not exist"))
    }
}

fn needs_block(command: &str) -> Error {
    error!(NO_ACTIVE_SQL_TRANSACTION, "{command} can only be used in transaction blocks")
}

fn warn(backend: &Backend, warning: Error) {
    backend.notice(warning.severity(Severity::Warning));
}

/// Warns about a command outside a block, where its effect would end at once with its own transaction.
pub fn warn_outside_block(backend: &Backend, command: &str) {
    if !backend.transaction.block.is_open() {
        warn(backend, needs_block(command));
    }
}
