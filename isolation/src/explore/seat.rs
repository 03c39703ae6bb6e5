//! A party's place in a run. Scripts and programs alike tell the search through it what they do, and wait their turn.

use std::cell::RefCell;
use std::future::poll_fn;
use std::mem;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::Instant;

use futures_util::future::LocalBoxFuture;
use parking_lot::Mutex;
use tuplock_lockmgr::Proc;
use tuplock_session::{Engine, Login, Session, TransactionStatus};

use super::monitor::{Halt, Monitor, Watch};
use super::outcome::Sent;
use crate::sandbox::Sandbox;
use crate::script::{Action, InputError, Psql, PsqlAnswer, Script, ScriptPlace};

/// A party that decides for itself what it sends next. It is started again for each run.
pub trait Program: Send + Sync {
    fn name(&self) -> String;

    /// Two programs that give the same text do the same, so it does not matter which of them begins.
    fn likeness(&self) -> Option<&str> {
        None
    }

    /// If it cannot be stopped, each run is played to its end.
    fn can_be_stopped(&self) -> bool {
        false
    }

    /// The result is polled at each of the party's turns. It blocks its thread while it waits for the program.
    fn start(&self, seat: Seat) -> std::io::Result<LocalBoxFuture<'static, Result<(), ProgramFailure>>>;
}

#[derive(Clone, Debug)]
pub struct ProgramFailure {
    /// What follows the party's name in a sentence, such as "exits with status 1".
    pub summary: String,
    /// The end of what it has printed.
    pub output: String,
}

#[derive(Clone)]
pub struct Seat {
    pub(super) watch: Arc<Mutex<Watch>>,
    pub(super) sandbox: Sandbox,
    pub(super) party: usize,
    pub(super) name: Arc<str>,
    /// The backends of the party's sessions, on all nodes.
    pub(super) procs: Rc<RefCell<Vec<Arc<Proc>>>>,
    pub(super) deadline: Option<Instant>,
}

fn give_way(mut pauses: bool) -> impl Future<Output = ()> {
    poll_fn(move |_| if mem::take(&mut pauses) { Poll::Pending } else { Poll::Ready(()) })
}

impl Seat {
    pub fn engine(&self) -> &Arc<Engine> {
        &self.sandbox.engine
    }

    /// The user and the database that a party is to connect with.
    pub fn login(&self) -> Login {
        self.sandbox.login()
    }

    /// Watches a session that the party has opened.
    pub fn admit(&self, session: &Session, login: Login) {
        let procs = self.sandbox.engine.procs_of(session.pid());
        for (node, proc) in procs.iter().enumerate() {
            proc.attach(Arc::new(Monitor { watch: self.watch.clone(), node }));
        }
        self.procs.borrow_mut().extend(procs);
        self.watch.lock().parties[self.party].login = Some(login);
    }

    /// Waits for the party's turn, and begins a statement whose text is yet to come.
    pub async fn begin(&self, session: &Session, status: TransactionStatus) {
        let number = self.watch.lock().parties[self.party].sent.len();
        let place = ScriptPlace { file: self.name.clone(), line: number as u32 + 1 };
        self.begin_sent(session, Sent::new(number, place, "".into(), status)).await;
    }

    async fn begin_sent(&self, session: &Session, sent: Sent) {
        let pauses = self.watch.lock().pauses_before_statement();
        give_way(pauses).await;
        self.watch.lock().begin_statement(session.pid(), sent);
    }

    pub fn is_in_statement(&self) -> bool {
        self.watch.lock().parties[self.party].statement.is_some()
    }

    /// Adds to the text of the statement. All that a client sends before it asks for the answers is one statement.
    pub fn say(&self, sql: &str) {
        if let Some(statement) = &mut self.watch.lock().parties[self.party].statement {
            let (sent, sql) = (&mut statement.sent, sql.trim().trim_end_matches(';'));
            sent.commits &= !sent.answer.query.is_empty();
            sent.answer.query = match &*sent.answer.query {
                "" => sql.into(),
                earlier => format!("{earlier}\n; {sql}").into(),
            };
        }
    }

    /// `is_whole` is false if the client has fetched only some of the rows.
    pub fn end(&self, session: &Session, answer: PsqlAnswer, is_whole: bool, status: TransactionStatus) {
        let mut watch = self.watch.lock();
        let Some(statement) = &mut watch.party().statement else { return };
        statement.sent.is_compared &= is_whole;
        let answer = PsqlAnswer { query: statement.sent.answer.query.clone(), ..answer };
        watch.end_statement(answer, status, session.holds_snapshot());
    }

    /// Waits for the party's turn, if closing this session frees anything.
    pub async fn leave(&self, session: &Session, status: TransactionStatus) {
        let pauses = self.watch.lock().pauses_before_disconnect(session.pid(), status);
        give_way(pauses).await;
    }

    /// Says that the party does something whose orders the search cannot cover.
    pub fn leave_out(&self, what: &str) {
        self.watch.lock().left_out.insert(format!("{} {what}", self.name));
    }

    /// Ends the search with an error. `reason` follows the party's name.
    pub fn give_up(&self, reason: &str) {
        self.watch.lock().halt.get_or_insert(Halt::Input(InputError(format!("{} {reason}", self.name))));
    }

    /// Once this is false the search ends, and the program's future should.
    pub fn has_time(&self) -> bool {
        let mut watch = self.watch.lock();
        if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            watch.halt.get_or_insert(Halt::OutOfTime);
        }
        watch.halt.is_none()
    }

    /// Runs a script as psql does, going on after an error, and then disconnects.
    pub(super) async fn follow(self, mut psql: Psql, script: &Script) {
        for (number, command) in script.commands.iter().enumerate() {
            if let Action::Sql(sql) = &command.action
                && !psql.is_skipping()
            {
                let sent = Sent::new(number, command.place.clone(), psql.text_of(sql), psql.status());
                self.begin_sent(psql.session(), sent).await;
            }
            match psql.execute(command).await {
                Ok(None) => {}
                Ok(Some(answer)) => self.end(psql.session(), answer, true, psql.status()),
                Err(mistake) => {
                    self.watch.lock().party().mistake = Some((number, mistake));
                    break;
                }
            }
        }
        self.leave(psql.session(), psql.status()).await;
        psql.close().await;
    }

    pub(super) fn host(self, program: &dyn Program) -> Result<LocalBoxFuture<'static, ()>, InputError> {
        let running = program.start(self.clone()).map_err(|error| InputError(format!("{}: {error}", self.name)))?;
        Ok(Box::pin(async move {
            let failure = running.await.err();
            if self.procs.borrow().is_empty() {
                let (how, output) = failure.map_or(("ends".into(), String::new()), |it| (it.summary, it.output));
                let reason = format!("{how} without having connected to PGHOST and PGPORT, or DATABASE_URL\n{output}");
                return self.give_up(reason.trim_end());
            }
            self.watch.lock().end_program(failure);
        }))
    }
}
