//! Five sessions, pids 1 to 5, that a test steps one at a time.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::rc::Rc;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, select};
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use parking_lot::Mutex;
use tuplock_base::{Error, Oid, Pid, Report, Result, Severity};

use crate::*;

pub const SESSIONS: [Pid; 5] = [A, B, C, D, E];
pub const A: Pid = Pid(1);
pub const B: Pid = Pid(2);
pub const C: Pid = Pid(3);
pub const D: Pid = Pid(4);
pub const E: Pid = Pid(5);

pub const DATABASE: Oid = Oid(5);
pub const T: LockTag = relation(100);
pub const U: LockTag = relation(101);
pub const V: LockTag = relation(102);

pub const fn relation(oid: u32) -> LockTag {
    LockTag::Relation { database: DATABASE, relation: Oid(oid) }
}

pub const fn advisory(key: i64) -> LockTag {
    LockTag::Advisory { database: DATABASE, key: AdvisoryKey::Single(key) }
}

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub struct Story {
    pub clock: Clock,
    pub manager: Arc<LockManager>,
    /// The calls that have returned and that the test has not yet looked at, oldest first.
    pub finished: Vec<(Pid, Result<()>)>,
    /// A call is polled only when woken, so a lost wake-up shows.
    calls: FuturesUnordered<LocalBoxFuture<'static, (Pid, Result<()>)>>,
    lockers: BTreeMap<Pid, Rc<Locker>>,
    log: Arc<Mutex<Vec<String>>>,
}

impl Story {
    /// Each session is in a transaction.
    pub fn new() -> Story {
        Story::with_limits(LockLimits::default())
    }

    pub fn with_limits(limits: LockLimits) -> Story {
        let mut story = Story {
            clock: Clock::simulated(Instant::default()),
            manager: LockManager::new(limits),
            finished: Vec::new(),
            calls: FuturesUnordered::new(),
            lockers: BTreeMap::new(),
            log: Arc::default(),
        };
        for pid in SESSIONS {
            story.connect(pid, ProcKind::Client, DATABASE);
        }
        story
    }

    pub fn connect(&mut self, pid: Pid, kind: ProcKind, database: Oid) {
        let sink = self.log.clone();
        let locker = Locker::new(self.manager.clone(), Proc::new(pid, kind, self.clock.clone(), Some(sink)), database);
        locker.begin_transaction();
        self.lockers.insert(pid, Rc::new(locker));
    }

    pub fn disconnect(&mut self, pid: Pid) {
        self.lockers.remove(&pid);
        self.pass(0);
    }

    pub fn locker(&self, pid: Pid) -> Rc<Locker> {
        self.lockers[&pid].clone()
    }

    pub fn proc(&self, pid: Pid) -> &Proc {
        self.lockers[&pid].proc()
    }

    pub fn set(&self, pid: Pid, change: impl FnOnce(&mut WaitSettings)) {
        let mut settings = self.proc(pid).wait_settings();
        change(&mut settings);
        self.proc(pid).set_wait_settings(settings);
    }

    pub fn set_timeout(&self, pid: Pid, timeout: Timeout, millis: u64) {
        self.proc(pid).set_deadline(timeout, Some(self.clock.now() + ms(millis)));
    }

    /// Lets this much time pass, and every session run as far as it can.
    pub fn pass(&mut self, millis: u64) {
        let run = poll_fn(|cx| {
            while let Poll::Ready(Some(call)) = self.calls.poll_next_unpin(cx) {
                self.finished.push(call);
            }
            Poll::<()>::Pending
        });
        self.clock.block_on(select(run, self.clock.sleep(ms(millis)))).unwrap();
    }

    pub fn start<T>(&mut self, pid: Pid, call: impl AsyncFnOnce(&Locker) -> Result<T> + 'static) {
        let locker = self.locker(pid);
        self.calls.push(async move { (pid, call(&locker).await.map(drop)) }.boxed_local());
        self.pass(0);
    }

    pub fn ask(&mut self, pid: Pid, tag: LockTag, mode: LockMode) {
        self.start(pid, async move |locker| locker.acquire(tag, mode, Owner::Transaction).await);
    }

    #[track_caller]
    pub fn takes(&mut self, pid: Pid, tag: LockTag, mode: LockMode) {
        self.ask(pid, tag, mode);
        self.goes_on(&[pid]);
    }

    #[track_caller]
    pub fn waits(&mut self, pid: Pid, tag: LockTag, mode: LockMode) {
        self.ask(pid, tag, mode);
        self.goes_on(&[]);
    }

    pub fn tries(&self, pid: Pid, tag: LockTag, mode: LockMode) -> bool {
        self.locker(pid).try_acquire(tag, mode, Owner::Transaction).unwrap().is_some()
    }

    pub fn commit(&mut self, pid: Pid) {
        self.locker(pid).commit_transaction();
        self.pass(0);
    }

    /// Asserts that exactly these sessions' calls have returned, in this order, and all have succeeded.
    #[track_caller]
    pub fn goes_on(&mut self, pids: &[Pid]) {
        assert_eq!(std::mem::take(&mut self.finished), pids.iter().map(|&pid| (pid, Ok(()))).collect::<Vec<_>>());
    }

    #[track_caller]
    pub fn error(&mut self, pid: Pid) -> Error {
        let index = self.finished.iter().position(|call| call.0 == pid).expect("the call has not returned");
        self.finished.remove(index).1.expect_err("the call has succeeded")
    }

    pub fn blockers(&self, pid: Pid) -> Vec<Pid> {
        self.manager.blocking_pids(pid)
    }

    /// The rows of `pg_locks` for one tag, such as `1 AccessShareLock fast`.
    pub fn rows(&self, tag: LockTag) -> Vec<String> {
        let rows = self.manager.locks().into_iter().filter(|row| row.tag == tag);
        let state = |row: &LockStatus| match (row.fast_path, row.granted()) {
            (true, _) => "fast",
            (false, true) => "granted",
            (false, false) => "waiting",
        };
        rows.map(|row| format!("{} {} {}", row.pid, row.mode, state(&row))).collect()
    }

    /// The lines logged since the last call.
    pub fn log(&self) -> Vec<String> {
        std::mem::take(&mut *self.log.lock()).iter().flat_map(|record| record.lines()).map(String::from).collect()
    }
}

impl Logger for Mutex<Vec<String>> {
    fn log(&self, pid: Pid, report: &Report, statement: Option<&str>) {
        let layout =
            LogLayout { verbosity: LogVerbosity::Default, shows_statement: report.severity != Severity::Warning };
        self.lock().push(LogRecord::new(pid, report, statement, layout).text);
    }
}
