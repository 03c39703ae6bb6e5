//! Plays a spec and prints what PostgreSQL's `isolationtester` prints.
//!
//! Steps are sent one at a time. A step that has not answered within [`POLL_INTERVAL`] is looked up in the server's
//! lock table. If it waits for another session, it is reported as `<waiting ...>` and the next step is sent. After
//! every step, each waiting one is looked at again, oldest first, until it has ended or is seen to be blocked. So the
//! output depends on who blocks whom, not on how fast the server is:
//!
//! ```text
//! step lock: BEGIN; LOCK t
//! step read: SELECT * FROM t <waiting ...>
//! step commit: COMMIT
//! step read: <... completed>
//! ```
//!
//! All time comes from a [`Clock`]. On a simulated one, polls and timeouts cost nothing.

mod client;
mod print;
mod sessions;
#[cfg(test)]
mod tests;

use std::io::{self, Write};
use std::time::Duration;
use std::{fmt, mem};

use tuplock_lockmgr::Clock;

use self::client::{CONNECTION_LOST, StepReply};
use self::sessions::Sessions;
use crate::{Marker, PermutationStep, Spec, SpecConnection, SpecServer, Step, StepId};

/// The usual time after which a step is cancelled. After twice as long, the run stops.
pub const STEP_TIMEOUT: Duration = Duration::from_secs(360);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

#[derive(Debug)]
pub enum RunError {
    Connect(String),
    /// The last lines of the output say why.
    Stopped,
    Output(io::Error),
}

impl From<io::Error> for RunError {
    fn from(error: io::Error) -> Self {
        RunError::Output(error)
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            RunError::Connect(cause) => write!(f, "cannot connect: {}", cause.trim_end()),
            RunError::Stopped => f.write_str("the spec could not be run to its end"),
            RunError::Output(error) => write!(f, "cannot write the output: {error}"),
        }
    }
}

impl std::error::Error for RunError {}

pub async fn run(
    spec: &Spec,
    server: &impl SpecServer,
    clock: &Clock,
    step_timeout: Duration,
    out: &mut dyn Write,
) -> Result<(), RunError> {
    for name in spec.unused_steps() {
        writeln!(out, "unused step name: {name}")?;
    }
    writeln!(out, "Parsed test spec with {} sessions", spec.sessions.len())?;
    let sessions = Sessions::connect(spec, server, clock, out).await?;
    let running = spec.sessions.iter().map(|_| None).collect();
    let mut runner = Runner { spec, clock, step_timeout, sessions, running, waiting: Vec::new() };
    for turns in spec.permutations() {
        runner.permutation(turns).await?;
    }
    Ok(())
}

struct Runner<'a, C> {
    spec: &'a Spec,
    clock: &'a Clock,
    step_timeout: Duration,
    sessions: Sessions<'a, C>,
    /// For each session, the step whose end has not been reported.
    running: Vec<Option<Running>>,
    /// The sessions whose step has been reported as waiting, oldest first.
    waiting: Vec<usize>,
}

struct Running {
    step: StepId,
    /// Here the count of a [`Marker::Notices`] is the total that its session must reach.
    blockers: Vec<Marker>,
}

/// When to stop waiting for a step.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Patience {
    UntilBlocked,
    UntilDone,
}

impl<'a, C: SpecConnection> Runner<'a, C> {
    async fn permutation(&mut self, turns: Vec<PermutationStep>) -> Result<(), RunError> {
        let (spec, control) = (self.spec, self.sessions.control());
        let names: String = turns.iter().map(|turn| format!(" {}", spec.step(turn.step).name)).collect();
        self.sessions.print(&format!("\nstarting permutation:{names}\n"))?;

        let own =
            spec.sessions.iter().enumerate().filter_map(|(index, session)| Some((index, session.setup.as_ref()?)));
        for (session, sql) in spec.setups.iter().map(|sql| (control, sql)).chain(own) {
            if !self.run_block("setup", session, sql).await? {
                return Err(RunError::Stopped);
            }
        }
        for turn in turns {
            self.take_turn(turn).await?;
        }
        self.finish_waiting(Patience::UntilDone).await?;
        if !self.waiting.is_empty() {
            return self.sessions.stop("failed to complete permutation due to mutually-blocking steps\n");
        }
        let teardowns = spec.sessions.iter().map(|session| &session.teardown).chain([&spec.teardown]);
        for (session, sql) in teardowns.enumerate().filter_map(|(index, sql)| Some((index, sql.as_ref()?))) {
            self.run_block("teardown", session, sql).await?;
        }
        Ok(())
    }

    /// Prints the last result of a setup or teardown, and tells whether it succeeded.
    async fn run_block(&mut self, kind: &str, session: usize, sql: &str) -> Result<bool, RunError> {
        let result = self.sessions.execute(session, sql).await?;
        let text = match (&result, self.spec.sessions.get(session)) {
            (Ok(table), _) => table.render(),
            (Err(cause), Some(session)) => format!("{kind} of session {} failed: {cause}", session.name),
            (Err(cause), None) => format!("{kind} failed: {cause}"),
        };
        self.sessions.print(&text)?;
        Ok(result.is_ok())
    }

    async fn take_turn(&mut self, PermutationStep { step, mut blockers }: PermutationStep) -> Result<(), RunError> {
        let Step { name, sql, session } = self.spec.step(step);
        self.free_session(*session).await?;
        if let Err(cause) = self.sessions.send(*session, sql) {
            return self.sessions.stop(&format!("failed to send query for step {name}: {cause}\n"));
        }
        for blocker in &mut blockers {
            if let Marker::Notices(other, count) = blocker {
                *count = count.saturating_add(self.sessions.notices[self.spec.step(*other).session]);
            }
        }
        let waits_at_once = blockers.contains(&Marker::Once);
        self.running[*session] = Some(Running { step, blockers });
        let ended = !waits_at_once && self.try_finish(*session, Patience::UntilBlocked, sql).await?;
        if !ended {
            self.sessions.print(&format!("step {name}: {sql} <waiting ...>\n"))?;
        }
        self.finish_waiting(Patience::UntilBlocked).await?;
        if !ended {
            self.waiting.push(*session);
        }
        Ok(())
    }

    /// Waits out the step that a session is still running.
    async fn free_session(&mut self, session: usize) -> Result<(), RunError> {
        let start = self.clock.now();
        while self.running[session].is_some() {
            if self.try_finish(session, Patience::UntilDone, COMPLETED).await? {
                self.waiting.retain(|other| *other != session);
            }
            self.finish_waiting(Patience::UntilBlocked).await?;
            let Some(step) = self.running_step(session) else { break };
            let waited = self.clock.now() - start;
            if waited > self.step_timeout.saturating_mul(2) {
                let active = (0..self.running.len()).filter_map(|session| self.running_step(session));
                let active: String = active.map(|step| format!(" {}", step.name)).collect();
                return self.sessions.stop(&format!("{}active steps are:{active}\n", timed_out(step, waited)));
            }
            self.sessions.idle_until(self.clock.now() + POLL_INTERVAL).await;
        }
        Ok(())
    }

    /// Reports the waiting steps that have ended. An end or a notice can lift another step's mark, so it goes round
    /// again after either.
    async fn finish_waiting(&mut self, patience: Patience) -> Result<(), RunError> {
        loop {
            let before = (self.waiting.len(), self.sessions.notices.clone());
            for session in mem::take(&mut self.waiting) {
                if !self.try_finish(session, patience, COMPLETED).await? {
                    self.waiting.push(session);
                }
            }
            let mut still_waiting = self.waiting.iter().filter_map(|session| self.running[*session].as_ref());
            let marked = still_waiting.any(|running| !running.blockers.is_empty());
            if !marked || (self.waiting.len() == before.0 && self.sessions.notices == before.1) {
                return Ok(());
            }
        }
    }

    /// If the session's step has ended and no mark holds it back, prints it under `heading` and returns true.
    async fn try_finish(&mut self, session: usize, patience: Patience, heading: &str) -> Result<bool, RunError> {
        let Some(step) = self.running_step(session) else { return Ok(true) };
        if !self.await_reply(step, patience).await? || self.is_held_back(session) {
            return Ok(false);
        }
        self.sessions.print(&format!("step {}: {heading}\n", step.name))?;
        loop {
            let text = match self.sessions.take_reply(session) {
                StepReply::Table(table) => table.render(),
                StepReply::Error(error) => error.first_line(),
                StepReply::Lost => format!("{CONNECTION_LOST}\n"),
                StepReply::End => break,
            };
            self.sessions.print(&text)?;
            self.await_reply(step, Patience::UntilDone).await?;
        }
        self.sessions.print_notifications(session)?;
        self.running[session] = None;
        Ok(true)
    }

    /// Waits for the step's next reply. False means that the step is blocked.
    async fn await_reply(&mut self, step: &Step, patience: Patience) -> Result<bool, RunError> {
        let start = self.clock.now();
        let mut cancelled = false;
        loop {
            let limit = start + self.step_timeout.saturating_mul(if cancelled { 2 } else { 1 });
            let deadline = match patience {
                Patience::UntilBlocked => self.clock.now() + POLL_INTERVAL,
                Patience::UntilDone => limit,
            };
            if self.sessions.await_reply(step.session, Some(deadline)).await? {
                return Ok(true);
            }
            if patience == Patience::UntilBlocked && self.sessions.is_blocked(step.session).await? {
                // What the step sent before it blocked may have arrived only now.
                return self.sessions.await_reply(step.session, Some(self.clock.now())).await;
            }
            if self.clock.now() >= limit {
                let waited = self.clock.now() - start;
                if mem::replace(&mut cancelled, true) {
                    return self.sessions.stop(&timed_out(step, waited));
                }
                self.sessions.cancel(step.session).await?;
                let (name, seconds) = (&step.name, waited.as_secs());
                self.sessions.print(&format!("isolationtester: canceling step {name} after {seconds} seconds\n"))?;
            }
        }
    }

    fn is_held_back(&self, session: usize) -> bool {
        let session_of = |step| self.spec.step(step).session;
        self.running[session].iter().flat_map(|running| &running.blockers).any(|blocker| match *blocker {
            Marker::Once => false,
            Marker::Step(other) => self.running[session_of(other)].as_ref().is_some_and(|its| its.step == other),
            Marker::Notices(other, total) => self.sessions.notices[session_of(other)] < total,
        })
    }

    fn running_step(&self, session: usize) -> Option<&'a Step> {
        self.running[session].as_ref().map(|running| self.spec.step(running.step))
    }
}

const COMPLETED: &str = "<... completed>";

fn timed_out(step: &Step, waited: Duration) -> String {
    format!("step {} timed out after {} seconds\n", step.name, waited.as_secs())
}
