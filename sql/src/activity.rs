//! What each session shows of itself to the others, as in `pg_stat_activity`.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering};

use parking_lot::Mutex;
use tuplock_base::{Oid, Pid};
use tuplock_lockmgr::{Instant, Proc};

const FIRST_PID: i32 = 1001;

pub struct Activity {
    pub proc: Arc<Proc>,
    pub database: Oid,
    /// The role that logged in.
    pub login: Oid,
    pub address: Option<SocketAddr>,
    pub started: Instant,
    pub status: Mutex<Status>,
}

#[derive(Clone)]
pub struct Status {
    pub application_name: Arc<str>,
    pub state: State,
    pub state_change: Instant,
    pub transaction_start: Option<Instant>,
    pub query_start: Option<Instant>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Active,
    Idle,
    InTransaction,
    InFailedTransaction,
}

#[derive(Default)]
pub struct Registry {
    sessions: Mutex<BTreeMap<Pid, Arc<Activity>>>,
    pids: AtomicI32,
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            State::Active => "active",
            State::Idle => "idle",
            State::InTransaction => "idle in transaction",
            State::InFailedTransaction => "idle in transaction (aborted)",
        }
    }
}

impl Registry {
    pub fn new_pid(&self) -> Pid {
        Pid(FIRST_PID + self.pids.fetch_add(1, Ordering::Relaxed).rem_euclid(i32::MAX - FIRST_PID))
    }

    pub fn add(&self, activity: Arc<Activity>) {
        self.sessions.lock().insert(activity.proc.pid(), activity);
    }

    pub fn remove(&self, pid: Pid) {
        self.sessions.lock().remove(&pid);
    }

    pub fn get(&self, pid: Pid) -> Option<Arc<Activity>> {
        self.sessions.lock().get(&pid).cloned()
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Arc<Activity>> {
        self.sessions.lock().values().cloned().collect()
    }

    pub fn count(&self, test: impl Fn(&Activity) -> bool) -> usize {
        self.sessions.lock().values().filter(|it| test(it)).count()
    }
}
