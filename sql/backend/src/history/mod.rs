//! Who blocks whom, now and in the past, in a developer's terms. `docs/waits.md` is the manual.
//!
//! A backend that never waits only keeps its lock origins. A waiter reads its blockers' origins as its wait begins,
//! and adds the table and the row's key (`describe.rs`, `key.rs`). It files that at the end (`wait_recorder.rs`).
//! Values become text only when somebody reads them, and with that reader's privileges (`edge.rs`).

mod describe;
mod edge;
mod key;
mod wait_recorder;

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tuplock_base::Pid;
use tuplock_lockmgr::{Instant, WaitOutcome};

pub use describe::{Party, Wait, strength_name};
pub use edge::{Edge, Reader};
pub use key::NamedRows;
pub use wait_recorder::record_waits;

use crate::engine::Engine;

#[derive(Default)]
pub struct History {
    waits: Mutex<Log<Finished>>,
    deadlocks: Mutex<Log<Deadlock>>,
    last_wait: AtomicI64,
    last_deadlock: AtomicI64,
}

#[derive(Clone)]
pub struct Finished {
    pub id: i64,
    pub wait: Wait,
    pub end: Instant,
    pub outcome: WaitOutcome,
}

pub struct Deadlock {
    pub id: i64,
    pub time: Instant,
    pub victim: Pid,
    /// The victim's wait comes first.
    pub waits: Vec<Wait>,
}

/// The oldest entry comes first. Each is kept with the number of rows that it makes.
struct Log<T> {
    entries: VecDeque<(Arc<T>, usize)>,
    rows: usize,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Log { entries: VecDeque::new(), rows: 0 }
    }
}

impl<T> Log<T> {
    fn add(&mut self, entry: T, rows: usize, limit: usize) {
        self.entries.push_back((Arc::new(entry), rows));
        self.rows += rows;
        self.trim(limit);
    }

    fn trim(&mut self, limit: usize) {
        while self.rows > limit
            && let Some((_, rows)) = self.entries.pop_front()
        {
            self.rows -= rows;
        }
    }

    /// The limit may have been lowered since the last entry.
    fn read(&mut self, limit: usize) -> Vec<Arc<T>> {
        self.trim(limit);
        self.entries.iter().map(|(entry, _)| entry.clone()).collect()
    }
}

impl Engine {
    fn history_limit(&self) -> usize {
        self.settings.values().max_lock_history as usize
    }

    /// The waits are sorted by node, then by lock, and then by their places in its queue.
    pub fn current_waits(&self) -> Vec<Wait> {
        let (mut all, mut naming) = (Vec::new(), key::LastNaming::default());
        for node in self.nodes() {
            all.extend(node.locks().blocked().into_iter().map(|it| Wait::with_sharers(self, node, it, &mut naming)));
        }
        all
    }

    pub fn finished_waits(&self) -> Vec<Arc<Finished>> {
        let limit = self.history_limit();
        self.history.waits.lock().read(limit)
    }

    pub fn past_deadlocks(&self) -> Vec<Arc<Deadlock>> {
        let limit = self.history_limit();
        self.history.deadlocks.lock().read(limit)
    }

    pub fn reset_history(&self) {
        (*self.history.waits.lock(), *self.history.deadlocks.lock()) = Default::default();
    }

    fn file_wait(&self, finished: Finished) {
        let (rows, limit) = (finished.wait.blockers.len().max(1), self.history_limit());
        self.history.waits.lock().add(finished, rows, limit);
    }

    /// Takes a recent wait out again, because it goes on.
    fn reopen_wait(&self, id: i64) -> Option<Finished> {
        let mut log = self.history.waits.lock();
        let place = log.entries.iter().rposition(|(it, _)| it.id == id)?;
        let (finished, rows) = log.entries.remove(place)?;
        log.rows -= rows;
        Some(Arc::unwrap_or_clone(finished))
    }

    fn file_deadlock(&self, victim: Pid, waits: Vec<Wait>) {
        let (rows, limit) = (waits.iter().map(|it| it.blockers.len()).sum::<usize>().max(1), self.history_limit());
        let id = self.history.last_deadlock.fetch_add(1, Relaxed) + 1;
        self.history.deadlocks.lock().add(Deadlock { id, time: self.clock.now(), victim, waits }, rows, limit);
    }

    /// For the global detector, before it cancels anyone. Each of `stuck` is a node, and a session that waits there for
    /// another. A victim's deadlock is all that can be reached from it.
    pub(crate) fn file_global_deadlocks(&self, victims: impl Iterator<Item = Pid>, stuck: &[(i32, Pid, Pid)]) {
        let mut by_waiter = FxHashMap::<Pid, Vec<Wait>>::default();
        for mut wait in self.current_waits() {
            wait.blockers.retain(|it| stuck.contains(&(wait.node, wait.waiter.pid, it.party.pid)));
            by_waiter.entry(wait.waiter.pid).or_default().extend((!wait.blockers.is_empty()).then_some(wait));
        }
        for victim in victims {
            let (mut reached, mut waits, mut done) = (vec![victim], Vec::new(), 0);
            while let Some(own) = reached.get(done).map(|pid| by_waiter.get(pid).into_iter().flatten()) {
                for blocker in own.clone().flat_map(|wait| &wait.blockers) {
                    if !reached.contains(&blocker.party.pid) {
                        reached.push(blocker.party.pid);
                    }
                }
                waits.extend(own.cloned());
                done += 1;
            }
            self.file_deadlock(victim, waits);
        }
    }
}

/// For each session in these waits: the nearest one that waits for nobody, and how far that is. Those that lead only
/// into a cycle are left out.
pub fn roots(waits: &[Wait]) -> FxHashMap<Pid, (Pid, i32)> {
    let edges = || waits.iter().flat_map(|wait| wait.blockers.iter().map(|it| (wait.waiter.pid, it.party.pid)));
    let mut waiters_of = FxHashMap::<Pid, Vec<Pid>>::default();
    edges().for_each(|(waiter, blocker)| waiters_of.entry(blocker).or_default().push(waiter));
    let mut roots: FxHashMap<Pid, (Pid, i32)> = edges().map(|(_, blocker)| (blocker, (blocker, 0))).collect();
    waits.iter().for_each(|wait| _ = roots.remove(&wait.waiter.pid));
    let mut pending: VecDeque<Pid> = roots.keys().copied().collect();
    pending.make_contiguous().sort_unstable();
    while let Some(blocker) = pending.pop_front() {
        let (root, depth) = roots[&blocker];
        for waiter in waiters_of.remove(&blocker).into_iter().flatten() {
            roots.entry(waiter).or_insert_with(|| {
                pending.push_back(waiter);
                (root, depth + 1)
            });
        }
    }
    roots
}
