//! What each session shows of itself to the others, as in `pg_stat_activity`.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

use parking_lot::Mutex;
use tuplock_base::{Oid, Pid};
use tuplock_catalog::statistics::DATABASE;
use tuplock_catalog::{Catalog, Metric, Tallies, Tally};
use tuplock_lockmgr::{Instant, Proc};

use crate::client::Origin;
use crate::server_counts::{LogCounter, LogUsage, ServerCounts};

const FIRST_PID: i32 = 1001;

pub struct Activity {
    pub proc: Arc<Proc>,
    pub database: Oid,
    /// The role that logged in.
    pub login: Oid,
    pub address: Option<SocketAddr>,
    /// The version and the cipher suite.
    pub tls: Option<[&'static str; 2]>,
    pub started: Instant,
    pub(crate) status: Mutex<Status>,
    pub(crate) tallies: Mutex<Tallies>,
    pub logged: LogCounter,
    pub distributed: DistributedSession,
}

#[derive(Clone)]
pub struct Status {
    pub application_name: Arc<str>,
    pub state: State,
    pub state_change: Instant,
    pub transaction_start: Option<Instant>,
    pub query_start: Option<Instant>,
    /// The microseconds that it has been active, and idle in a transaction.
    spent: [i64; 2],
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
    /// What the sessions that have ended counted, by database.
    retired: Mutex<BTreeMap<Oid, Tallies>>,
    /// Its `log` leaves out what the living sessions have logged.
    server: Mutex<ServerCounts>,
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

impl Status {
    pub(crate) fn enter(&mut self, state: State, now: Instant) {
        if self.state != State::Idle {
            self.spent[usize::from(self.state != State::Active)] += now.unix_micros() - self.state_change.unix_micros();
        }
        (self.state, self.state_change) = (state, now);
    }
}

impl Activity {
    pub(crate) fn new(proc: Arc<Proc>, origin: &Origin, started: Instant, distributed: DistributedSession) -> Activity {
        let (&Origin { database, login, address, .. }, tls) = (origin, origin.client.tls());
        let (application_name, transaction_start, query_start, spent) = Default::default();
        let status = Status {
            application_name,
            state: State::Idle,
            state_change: started,
            transaction_start,
            query_start,
            spent,
        };
        let (status, tallies) = (Mutex::new(status), Mutex::default());
        Activity {
            proc,
            database,
            login,
            address,
            tls,
            started,
            status,
            tallies,
            logged: LogCounter::default(),
            distributed,
        }
    }

    pub fn status(&self) -> Status {
        self.status.lock().clone()
    }

    pub fn enter(&self, state: State, now: Instant) {
        self.status.lock().enter(state, now);
    }

    /// Shows a background worker as active. None of its time so far is counted.
    pub fn start_background_work(&self, now: Instant) {
        let mut status = self.status.lock();
        (status.state, status.query_start) = (State::Active, Some(now));
    }

    fn add_to(&self, sum: &mut Tallies) {
        sum.absorb(&self.tallies.lock());
        for (event, amount) in [Metric::Active, Metric::IdleInTransaction].into_iter().zip(self.status.lock().spent) {
            sum.add(DATABASE, event, Tally { amount, ..Tally::default() });
        }
    }
}

impl Registry {
    pub(crate) fn new_pid(&self) -> Pid {
        Pid(FIRST_PID + self.pids.fetch_add(1, Ordering::Relaxed).rem_euclid(i32::MAX - FIRST_PID))
    }

    pub(crate) fn add(&self, activity: Arc<Activity>) {
        self.sessions.lock().insert(activity.proc.pid(), activity);
    }

    /// Keeps the session's counts, except for objects that are no longer in its catalog.
    pub(crate) fn remove(&self, pid: Pid, catalog: &Catalog) {
        let (mut sessions, mut retired) = (self.sessions.lock(), self.retired.lock());
        let Some(activity) = sessions.remove(&pid) else { return };
        let sum = retired.entry(activity.database).or_default();
        activity.add_to(sum);
        self.count_for_server(|it| it.log = it.log + activity.logged.get());
        sum.prune(catalog);
        retired.retain(|database, _| catalog.database(*database).is_some());
    }

    pub fn tallies(&self, database: Oid) -> Tallies {
        let sessions = self.sessions.lock();
        let mut sum = self.retired.lock().get(&database).cloned().unwrap_or_default();
        sessions.values().filter(|it| it.database == database).for_each(|it| it.add_to(&mut sum));
        sum
    }

    /// Like [`Registry::tallies`], for one relation or function.
    pub fn tallies_of(&self, database: Oid, object: Oid) -> Tallies {
        let (sessions, mut sum) = (self.sessions.lock(), Tallies::default());
        self.retired.lock().get(&database).into_iter().for_each(|it| sum.absorb_object(it, object));
        for activity in sessions.values().filter(|it| it.database == database) {
            sum.absorb_object(&activity.tallies.lock(), object);
        }
        sum
    }

    pub fn server_counts(&self) -> ServerCounts {
        let (sessions, counts) = (self.sessions.lock(), self.server.lock().clone());
        ServerCounts { log: sessions.values().fold(counts.log, |sum, it| sum + it.logged.get()), ..counts }
    }

    pub fn count_for_server(&self, change: impl FnOnce(&mut ServerCounts)) {
        change(&mut self.server.lock());
    }

    pub fn reset_log_usage(&self) {
        let sessions = self.sessions.lock();
        self.server.lock().log = sessions.values().fold(LogUsage::default(), |sum, it| sum - it.logged.get());
    }

    /// What the sessions that have ended counted, by database.
    pub fn retired_tallies(&self) -> Vec<(Oid, Tallies)> {
        self.retired.lock().clone().into_iter().collect()
    }

    pub fn restore_tallies(&self, retired: Vec<(Oid, Tallies)>) {
        self.retired.lock().extend(retired);
    }

    /// Resets the counts of one object, or of the whole database.
    pub fn reset_tallies(&self, database: Oid, only: Option<Oid>, now: Instant) {
        let (sessions, mut retired) = (self.sessions.lock(), self.retired.lock());
        let retired = retired.entry(database).or_default();
        retired.reset(only);
        retired.add(DATABASE, Metric::Reset, Tally { count: 1, amount: 0, last: Some(now) });
        for activity in sessions.values().filter(|it| it.database == database) {
            activity.tallies.lock().reset(only);
            if only.is_none() {
                activity.status.lock().spent = [0; 2];
            }
        }
    }

    pub fn get(&self, pid: Pid) -> Option<Arc<Activity>> {
        self.sessions.lock().get(&pid).cloned()
    }

    /// The sessions, oldest first.
    pub fn all(&self) -> Vec<Arc<Activity>> {
        self.sessions.lock().values().cloned().collect()
    }

    pub fn count(&self, test: impl Fn(&Activity) -> bool) -> usize {
        self.sessions.lock().values().filter(|it| test(it)).count()
    }
}

/// What others can see of a session in a cluster.
pub struct DistributedSession {
    pub node: i32,
    /// This is the same on every node. A utility session has -1.
    pub session_id: i32,
    /// Its processes on the segments.
    pub(crate) workers: Vec<Arc<Proc>>,
    /// Its distributed transaction, or 0.
    pub(crate) dxid: AtomicU64,
}
