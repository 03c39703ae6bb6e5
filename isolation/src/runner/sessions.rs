//! The connections of a run: one for each session, and a control connection that watches them.

use std::future::poll_fn;
use std::io::Write;
use std::pin::pin;
use std::task::Poll;

use tuplock_base::Pid;
use tuplock_lockmgr::{Clock, Instant};

use super::RunError;
use super::client::{CONNECTION_LOST, SpecClient, StepReply};
use super::print::ResultTable;
use crate::{Spec, SpecConnection, SpecServer};

/// What PostgreSQL's test driver sets for every spec.
const DRIVER_SETTINGS: [(&str, &str); 3] =
    [("DateStyle", "Postgres, MDY"), ("TimeZone", "America/Los_Angeles"), ("IntervalStyle", "postgres_verbose")];

/// Sessions are numbered as in the spec. The control connection comes after them.
pub struct Sessions<'a, C> {
    spec: &'a Spec,
    clock: &'a Clock,
    out: &'a mut dyn Write,
    clients: Vec<SpecClient<C>>,
    pids: Vec<Pid>,
    /// The server is asked about this when it first matters.
    has_segments: Option<bool>,
    /// How many notices each session has printed.
    pub notices: Vec<u64>,
}

impl<'a, C: SpecConnection> Sessions<'a, C> {
    pub async fn connect(
        spec: &'a Spec,
        server: &impl SpecServer<SpecConnection = C>,
        clock: &'a Clock,
        out: &'a mut dyn Write,
    ) -> Result<Self, RunError> {
        let notices = vec![0; spec.sessions.len()];
        let mut this =
            Sessions { spec, clock, out, clients: Vec::new(), pids: Vec::new(), has_segments: None, notices };
        let application = format!("isolation/{}", spec.name);
        let settings = [&DRIVER_SETTINGS[..], &[("application_name", &application)]].concat();
        let names = spec.sessions.iter().map(|session| session.name.as_str());
        for name in ["control connection"].into_iter().chain(names) {
            this.clients.push(SpecClient::new(server.connect(&settings).await.map_err(RunError::Connect)?));
            let name = format!("{application}/{name}").replace('\'', "''");
            let sql = format!("SELECT pg_backend_pid(), set_config('application_name', '{name}', false)");
            let pid = this.ask(this.clients.len() - 1, &sql).await?.map_err(RunError::Connect)?;
            this.pids.push(Pid(pid.parse().map_err(|_| RunError::Connect(format!("{pid:?} is not a process id")))?));
        }
        this.clients.rotate_left(1);
        this.pids.remove(0);
        Ok(this)
    }

    pub fn control(&self) -> usize {
        self.spec.sessions.len()
    }

    pub fn print(&mut self, text: &str) -> Result<(), RunError> {
        Ok(self.out.write_all(text.as_bytes())?)
    }

    /// Prints why the run cannot go on.
    pub fn stop<T>(&mut self, text: &str) -> Result<T, RunError> {
        self.print(text)?;
        Err(RunError::Stopped)
    }

    pub fn send(&mut self, session: usize, sql: &str) -> Result<(), &'static str> {
        self.clients[session].send(sql)
    }

    /// Keeps every connection working until `done` or the deadline, and tells whether it was `done`.
    async fn drive(&mut self, deadline: Option<Instant>, mut done: impl FnMut(&mut [SpecClient<C>]) -> bool) -> bool {
        let clock = self.clock;
        // The timer is set after the connections are polled, so that at one instant their own timers fire first.
        let mut timer = pin!(async {
            match deadline {
                Some(deadline) => clock.sleep_until(deadline).await,
                None => std::future::pending().await,
            }
        });
        poll_fn(|context| {
            self.clients.iter_mut().for_each(|client| client.receive(context));
            if done(&mut self.clients) { Poll::Ready(true) } else { timer.as_mut().poll(context).map(|()| false) }
        })
        .await
    }

    pub async fn idle_until(&mut self, deadline: Instant) {
        self.drive(Some(deadline), |_| false).await;
    }

    /// Waits for a session's next reply, printing its notices as they come, and tells whether it came in time.
    pub async fn await_reply(&mut self, session: usize, deadline: Option<Instant>) -> Result<bool, RunError> {
        loop {
            let news = |clients: &mut [SpecClient<C>]| clients[session].read() || !clients[session].notices.is_empty();
            let in_time = self.drive(deadline, news).await;
            let replied = self.has_reply(session)?;
            if replied || !in_time || deadline.is_some_and(|deadline| deadline < self.clock.now()) {
                return Ok(replied);
            }
        }
    }

    /// Looks without waiting, and prints the notices that have come.
    pub fn has_reply(&mut self, session: usize) -> Result<bool, RunError> {
        let client = &mut self.clients[session];
        let replied = client.read();
        // The control connection's notices are dropped.
        let named = self.spec.sessions.get(session);
        for notice in client.notices.drain(..) {
            if let Some(named) = named {
                write!(self.out, "{}: {}", named.name, notice.as_notice(&client.sql))?;
                self.notices[session] += 1;
            }
        }
        Ok(replied)
    }

    pub fn take_reply(&mut self, session: usize) -> StepReply {
        self.clients[session].take_reply()
    }

    pub fn print_notifications(&mut self, session: usize) -> Result<(), RunError> {
        let sessions = &self.spec.sessions;
        for note in self.clients[session].notifications.drain(..) {
            let sender = self.pids.iter().position(|pid| *pid == note.sender);
            let sender = sender.map_or_else(|| format!("PID {}", note.sender), |index| sessions[index].name.clone());
            let (name, channel, payload) = (&sessions[session].name, note.channel, note.payload);
            writeln!(self.out, "{name}: NOTIFY \"{channel}\" with payload \"{payload}\" from {sender}")?;
        }
        Ok(())
    }

    /// Runs a query to its end, and gives its last result or the text of its error.
    pub async fn execute(&mut self, session: usize, sql: &str) -> Result<Result<ResultTable, String>, RunError> {
        // `isolationtester` takes an empty setup or teardown for a failure with no message.
        if holds_no_statement(sql) {
            return Ok(Err(String::new()));
        }
        if let Err(cause) = self.send(session, sql) {
            return Ok(Err(cause.into()));
        }
        let mut last = Ok(ResultTable::default());
        loop {
            self.await_reply(session, None).await?;
            last = match self.take_reply(session) {
                StepReply::Table(table) => Ok(table),
                StepReply::Error(error) => Err(error.as_error(sql)),
                StepReply::Lost => Err(last.err().unwrap_or_default() + CONNECTION_LOST),
                StepReply::End => return Ok(last),
            };
        }
    }

    /// The first value that a query returns.
    async fn ask(&mut self, session: usize, sql: &str) -> Result<Result<String, String>, RunError> {
        let first = |table: ResultTable| table.rows.into_iter().flatten().next().flatten().unwrap_or_default();
        Ok(self.execute(session, sql).await?.map(first))
    }

    /// Whether the session waits for a lock that another session of the spec stands in the way of.
    pub async fn is_blocked(&mut self, session: usize) -> Result<bool, RunError> {
        let (pid, all) = (self.pids[session], self.pids.iter().map(Pid::to_string).collect::<Vec<_>>().join(","));
        let sql = format!("SELECT pg_catalog.pg_isolation_test_session_is_blocked({pid}, '{{{all}}}')");
        if self.is_true(&sql).await? {
            return Ok(true);
        }
        if self.has_segments.is_none() {
            let sql = "SELECT pg_catalog.to_regclass('pg_catalog.gp_segment_configuration') IS NOT NULL";
            self.has_segments = Some(self.is_true(sql).await?);
        }
        // `pg_isolation_test_session_is_blocked` sees only the coordinator.
        let on_segment = format!(
            "SELECT count(*) > 0 FROM pg_catalog.pg_locks l JOIN pg_catalog.pg_stat_activity a ON l.mppsessionid = a.sess_id \
             WHERE a.pid = {pid} AND NOT l.granted AND l.gp_segment_id >= 0"
        );
        Ok(self.has_segments == Some(true) && self.is_true(&on_segment).await?)
    }

    async fn is_true(&mut self, sql: &str) -> Result<bool, RunError> {
        match self.ask(self.control(), sql).await? {
            Ok(answer) => Ok(answer == "t"),
            Err(cause) => self.stop(&format!("lock wait query failed: {cause}")),
        }
    }

    pub async fn cancel(&mut self, session: usize) -> Result<(), RunError> {
        let sql = format!("SELECT pg_catalog.pg_cancel_backend({})", self.pids[session]);
        match self.ask(self.control(), &sql).await? {
            Ok(_) => Ok(()),
            Err(cause) => self.stop(&format!("cancel failed: {cause}")),
        }
    }
}

fn holds_no_statement(mut sql: &str) -> bool {
    loop {
        sql = sql.trim_start_matches(|c: char| c.is_ascii_whitespace() || c == ';');
        sql = match sql.get(..2) {
            Some("--") => sql.split_once('\n').map_or("", |(_, rest)| rest),
            Some("/*") => sql.split_once("*/").map_or("", |(_, rest)| rest),
            _ => return sql.is_empty(),
        };
    }
}
