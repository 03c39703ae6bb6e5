//! The fast path's own source, compiled against loom's atomics and mutexes, and run in every interleaving that the
//! memory model allows. A list stands in for the lock table.

use loom::sync::atomic::AtomicU32;
use loom::sync::{Arc, Mutex, MutexGuard};
use loom::thread;
use tuplock_base::Oid;

use super::story::{A, DATABASE};
use crate::LockMode::{self, *};
use crate::mode::ModeSet;
use crate::{Clock, Instant, Proc, ProcKind};

#[expect(clippy::duplicate_mod, dead_code, reason = "the second compilation is the point, and uses only a part")]
#[path = "../fast_path.rs"]
mod fast_path;

use fast_path::{FastPath, StrongLocks};

pub(crate) struct Latch<T>(Mutex<T>);

impl<T> Latch<T> {
    fn new(_name: &str, value: T) -> Latch<T> {
        Latch(Mutex::new(value))
    }

    fn write(&self, _: &Proc) -> MutexGuard<'_, T> {
        self.0.lock().unwrap()
    }
}

const RELATION: Oid = Oid(100);

struct Node {
    proc: std::sync::Arc<Proc>,
    strong: StrongLocks,
    backends: [FastPath; 2],
    /// The modes that each backend holds in the lock table.
    table: Mutex<[ModeSet; 2]>,
}

impl Node {
    fn new() -> Arc<Node> {
        Arc::new(Node {
            proc: Proc::new(A, ProcKind::Client, Clock::simulated(Instant::default()), None),
            strong: StrongLocks::new(),
            backends: [FastPath::new(DATABASE, 16), FastPath::new(DATABASE, 16)],
            table: Mutex::default(),
        })
    }

    fn try_table(&self, backend: usize, mode: LockMode) -> bool {
        let mut table = self.table.lock().unwrap();
        let granted = !mode.conflicts_with_any(table[1 - backend]);
        if granted {
            table[backend] |= mode.into();
        }
        granted
    }

    fn try_weak(&self, backend: usize, mode: LockMode) -> bool {
        self.backends[backend].try_grant(&self.proc, &self.strong, RELATION, mode) || self.try_table(backend, mode)
    }

    fn try_strong(&self, backend: usize) -> bool {
        let into_table = |holder: usize, modes| {
            self.table.lock().unwrap()[holder] |= modes;
            Ok(())
        };
        self.strong.begin(&self.proc, DATABASE, RELATION, self.backends.iter().enumerate(), into_table).unwrap();
        let granted = self.try_table(backend, AccessExclusive);
        if !granted {
            self.strong.end(DATABASE, RELATION, 1);
        }
        granted
    }

    fn release_weak(&self, backend: usize, mode: LockMode) {
        let elsewhere = self.backends[backend].slots.write(&self.proc).release(RELATION, mode.into());
        let held = &mut self.table.lock().unwrap()[backend];
        assert_eq!(*held & elsewhere, elsewhere, "the lock is in neither place");
        *held = *held - elsewhere;
    }
}

fn spawn<T: 'static>(node: &Arc<Node>, run: impl FnOnce(&Node) -> T + 'static) -> thread::JoinHandle<T> {
    let node = node.clone();
    thread::spawn(move || run(&node))
}

#[test]
fn of_a_weak_and_a_strong_request_exactly_one_is_granted() {
    loom::model(|| {
        let node = Node::new();
        let weak = spawn(&node, |node| node.try_weak(0, AccessShare));
        assert_ne!(node.try_strong(1), weak.join().unwrap());
    });
}

#[test]
fn a_lock_released_during_its_transfer_is_released_wherever_it_lies() {
    loom::model(|| {
        let node = Node::new();
        assert!(node.try_weak(0, AccessShare));
        let weak = spawn(&node, |node| node.release_weak(0, AccessShare));
        let granted = node.try_strong(1);
        weak.join().unwrap();
        assert!(granted || node.try_strong(1));
    });
}

#[test]
fn one_strong_request_that_fails_does_not_reopen_the_fast_path_under_another() {
    loom::model(|| {
        let node = Node::new();
        let rival = spawn(&node, |node| node.try_strong(0) || node.try_weak(0, RowExclusive));
        assert_ne!(node.try_strong(1), rival.join().unwrap());
    });
}
