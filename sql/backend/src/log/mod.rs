//! The server log: which reports go into it, and whose they are. `docs/log.md` is the manual.
//!
//! Each connection and each background task writes through a [`ProcessLog`], which has a copy of its settings and all
//! that `log_line_prefix` can show of it.

mod connection;
mod prefix;

use std::net::SocketAddr;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use smol_str::SmolStr;
use tuplock_base::{Pid, Report};
use tuplock_lockmgr::{Clock, Instant, LogLayout, LogRecord, LogSink, Logger, ProcKind};
use tuplock_settings::{LogLevel, LogSettings, ServerSettings};
use tuplock_storage::Node;

pub use connection::Authentication;

#[derive(Clone)]
pub struct ServerLog {
    pub clock: Clock,
    pub settings: Arc<ServerSettings>,
    pub sink: Option<LogSink>,
}

pub struct ProcessLog {
    clock: Clock,
    sink: Option<LogSink>,
    pid: Pid,
    /// The server's own entries have none.
    kind: Option<ProcKind>,
    started: Instant,
    peer: Peer,
    state: Mutex<State>,
}

/// How a client is connected.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Peer {
    /// There is no client, or it is in this process.
    None,
    UnixSocket,
    Tcp {
        server: SocketAddr,
        client: SocketAddr,
    },
}

#[derive(Default)]
struct State {
    settings: LogSettings,
    user: SmolStr,
    database: SmolStr,
    application: Arc<str>,
    command: &'static str,
    /// The node says which transaction the process has.
    node: Weak<Node>,
    lines: u64,
}

impl ServerLog {
    pub fn open(&self, pid: Pid, kind: Option<ProcKind>, peer: Peer) -> Arc<ProcessLog> {
        let state = Mutex::new(State { settings: self.settings.values().log.clone(), ..State::default() });
        let (clock, sink) = (self.clock.clone(), self.sink.clone());
        Arc::new(ProcessLog { started: clock.now(), clock, sink, pid, kind, peer, state })
    }

    /// Writes an entry that no session has caused, under pid 0.
    pub fn write(&self, report: &Report) {
        self.open(Pid(0), None, Peer::None).write(report);
    }
}

impl ProcessLog {
    pub fn pid(&self) -> Pid {
        self.pid
    }

    /// Writes an entry that has no STATEMENT line.
    pub fn write(&self, report: &Report) {
        self.log(self.pid, report, None);
    }

    pub fn set_login(&self, user: &str, database: &str) {
        let mut state = self.state.lock();
        (state.user, state.database) = (user.into(), database.into());
    }

    pub(crate) fn set_node(&self, node: &Arc<Node>) {
        self.state.lock().node = Arc::downgrade(node);
    }

    pub(crate) fn set_settings(&self, settings: &LogSettings, application: &Arc<str>) {
        let mut state = self.state.lock();
        (state.settings, state.application) = (settings.clone(), application.clone());
    }

    /// What `%i` shows.
    pub fn set_command(&self, command: &'static str) {
        self.state.lock().command = command;
    }
}

impl Logger for ProcessLog {
    /// `pid` is the process's own, or that of its worker on a segment.
    fn log(&self, pid: Pid, report: &Report, statement: Option<&str>) {
        let level = LogLevel::of(report.severity);
        let layout = match &self.state.lock().settings {
            settings if level < settings.min_messages => return,
            settings => {
                LogLayout { verbosity: settings.verbosity, shows_statement: level >= settings.min_error_statement }
            }
        };
        let now = self.clock.now();
        let prefix = || prefix::expand(self, &mut self.state.lock(), prefix::LineFacts { pid, now, code: report.code });
        LogRecord::new(pid, report, statement, layout).write(self.sink.as_ref(), prefix);
    }
}
