//! Real threads and the real clock.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::sync::mpsc;
use std::task::Context;
use std::thread;

use parking_lot::Mutex;
use tuplock_base::{CriticalSection, Pid, SqlState};

use super::story::*;
use crate::LockMode::*;
use crate::*;

fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap().block_on(future)
}

fn proc(pid: Pid) -> std::sync::Arc<Proc> {
    Proc::new(pid, ProcKind::Client, Clock::real(), None)
}

#[test]
fn only_a_panic_under_an_exclusive_latch_counts_as_damage() {
    struct Cleanup<'a>(&'a Latch<i32>, &'a Proc);
    impl Drop for Cleanup<'_> {
        fn drop(&mut self) {
            *self.0.write(self.1) = 0;
        }
    }
    fn panic_with<T>(held: impl FnOnce() -> T) -> bool {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            let _held = held();
            panic!("a bug");
        }));
        outcome.is_err() && CriticalSection::was_interrupted()
    }
    let (latch, proc) = (Latch::new("ProcArray", 0), proc(A));
    assert!(!panic_with(|| latch.read(&proc)));
    assert!(!panic_with(|| Cleanup(&latch, &proc)));
    assert!(panic_with(|| latch.write(&proc)));
}

#[test]
fn a_contended_latch_shows_as_a_wait_event() {
    let (latch, holder, waiter) = (Latch::new("ProcArray", 0), proc(A), proc(B));
    thread::scope(|scope| {
        let mut guard = latch.write(&holder);
        let reader = scope.spawn(|| *latch.read(&waiter));
        while waiter.wait_event() != Some(WaitEvent::LWLock("ProcArray")) {
            thread::yield_now();
        }
        *guard = 7;
        drop(guard);
        assert_eq!(reader.join().unwrap(), 7);
    });
    assert_eq!(waiter.wait_event(), None);
}

/// Each transaction locks two tables in any order, so deadlocks are common, and must all be broken for this to end.
#[test]
fn readers_and_writers_on_several_threads_exclude_each_other() {
    const WRITER: i32 = 1000;
    let manager = LockManager::new(LockLimits::default());
    let users = [AtomicI32::new(0), AtomicI32::new(0)];
    let session = async |pid: Pid| {
        let locker = Locker::new(manager.clone(), proc(pid), DATABASE);
        locker.proc().set_wait_settings(WaitSettings { deadlock_timeout: ms(1), ..WaitSettings::default() });
        let mut random = fastrand::Rng::with_seed(pid.0 as u64);
        for _ in 0..300 {
            locker.begin_transaction();
            let first = random.usize(..2);
            for table in [first, 1 - first] {
                let (mode, weight) = if random.u8(..4) == 0 { (AccessExclusive, WRITER) } else { (RowExclusive, 1) };
                if let Err(error) = locker.acquire([T, U][table], mode, Owner::Transaction).await {
                    assert_eq!(error.code, SqlState::DEADLOCK_DETECTED);
                    break;
                }
                let others = users[table].fetch_add(weight, SeqCst);
                assert!(others == 0 || others + weight < WRITER);
                assert!(manager.locks().iter().all(|row| row.pid != pid || row.granted()));
                thread::yield_now();
                users[table].fetch_sub(weight, SeqCst);
            }
            locker.commit_transaction();
        }
    };
    thread::scope(|scope| {
        for pid in SESSIONS {
            let session = &session;
            scope.spawn(move || block_on(session(pid)));
        }
    });
    assert_eq!(manager.locks(), []);
}

#[test]
fn waiters_that_are_granted_together_go_on_in_the_order_of_the_queue() {
    let manager = LockManager::new(LockLimits::default());
    let locker = |pid| Locker::new(manager.clone(), proc(pid), DATABASE);
    for _ in 0..50 {
        let (holder, order) = (locker(A), Mutex::new(Vec::new()));
        holder.try_acquire(T, AccessExclusive, Owner::Transaction).unwrap().unwrap();
        let wait = async |pid, asleep: mpsc::Sender<()>| {
            let locker = locker(pid);
            locker
                .proc()
                .set_wait_settings(WaitSettings { deadlock_timeout: ms(3_600_000), ..WaitSettings::default() });
            let mut request = pin!(locker.acquire(T, Share, Owner::Transaction));
            let telling = |context: &mut Context<'_>| {
                let polled = request.as_mut().poll(context);
                let _ = asleep.send(());
                polled
            };
            poll_fn(telling).await.unwrap();
            order.lock().push(pid);
        };
        thread::scope(|scope| {
            for pid in [B, C, D] {
                let (wait, (asleep, heard)) = (&wait, mpsc::channel());
                scope.spawn(move || block_on(wait(pid, asleep)));
                heard.recv().unwrap();
            }
            holder.commit_transaction();
        });
        assert_eq!(*order.lock(), [B, C, D]);
    }
}
