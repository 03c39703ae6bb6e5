use futures_util::FutureExt;
use tuplock_base::SqlState;

use super::story::*;
use crate::LockMode::*;
use crate::mode::ModeSet;
use crate::*;

#[test]
fn modes_conflict_as_the_manual_says() {
    let conflicts = ["8", "78", "5678", "45678", "34678", "345678", "2345678", "12345678"];
    for (held, conflicts) in LockMode::ALL.into_iter().zip(conflicts) {
        for (wanted, number) in LockMode::ALL.into_iter().zip('1'..) {
            let mut story = Story::new();
            story.takes(A, T, held);
            assert_eq!(story.tries(B, T, wanted), !conflicts.contains(number), "{held}, then {wanted}");
            story.commit(B);
            assert!(story.tries(A, T, wanted), "a backend never conflicts with itself");
        }
        assert_eq!(held.conflicts_with_any(ModeSet::WEAK) && held > RowExclusive, ModeSet::STRONG.contains(held));
    }
}

#[test]
fn a_reader_queues_behind_a_waiting_alter_table() {
    let mut story = Story::new();
    story.takes(A, T, AccessShare);
    story.waits(B, T, AccessExclusive);
    story.waits(C, T, AccessShare);
    assert_eq!([A, B, C].map(|pid| story.blockers(pid)), [vec![], vec![A], vec![B]]);
    assert_eq!(story.proc(C).wait_event(), Some(WaitEvent::Lock("relation")));
    story.commit(A);
    story.goes_on(&[B]);
    story.commit(B);
    story.goes_on(&[C]);
}

#[test]
fn a_request_passes_waiters_that_it_does_not_conflict_with() {
    let mut story = Story::new();
    story.takes(A, T, RowExclusive);
    story.waits(B, T, Share);
    story.takes(C, T, RowShare);
    story.waits(D, T, RowExclusive);
}

#[test]
fn a_release_wakes_every_waiter_that_nobody_ahead_conflicts_with() {
    let mut story = Story::new();
    story.takes(A, T, AccessExclusive);
    story.waits(B, T, RowExclusive);
    story.waits(C, T, Share);
    story.waits(D, T, RowExclusive);
    story.waits(E, T, AccessShare);
    story.commit(A);
    story.goes_on(&[B, E]);
    assert_eq!(story.blockers(D), [C]);
}

#[test]
fn a_holder_goes_ahead_of_those_it_blocks_even_with_nowait() {
    let mut story = Story::new();
    story.takes(A, T, AccessShare);
    story.waits(B, T, AccessExclusive);
    story.waits(C, T, AccessShare);
    story.takes(A, T, RowExclusive);
    assert!(story.tries(A, T, AccessExclusive));
    assert_eq!(story.blockers(C), [A, B]);
    assert!(!story.tries(D, T, AccessShare));
}

#[test]
fn a_holder_that_must_wait_does_so_ahead_of_those_it_blocks() {
    let mut story = Story::new();
    story.takes(D, T, RowExclusive);
    story.takes(A, T, AccessShare);
    story.waits(B, T, AccessExclusive);
    story.waits(A, T, Share);
    assert_eq!([A, B].map(|pid| story.blockers(pid)), [vec![D], vec![A, D]]);
    story.commit(D);
    story.goes_on(&[A]);
}

#[test]
fn a_holder_stays_behind_waiters_that_it_does_not_block() {
    let mut story = Story::new();
    story.takes(A, T, AccessShare);
    story.takes(B, T, RowExclusive);
    story.waits(C, T, Share);
    story.waits(D, T, AccessExclusive);
    story.waits(A, T, RowExclusive);
    assert_eq!(story.blockers(A), [C]);
}

#[test]
fn a_waiter_that_times_out_wakes_those_behind_it() {
    let mut story = Story::new();
    story.set(B, |settings| settings.lock_timeout = Some(ms(2000)));
    story.takes(A, T, AccessShare);
    story.waits(B, T, AccessExclusive);
    story.waits(C, T, AccessShare);
    story.pass(1999);
    story.goes_on(&[]);
    story.pass(1);
    let error = story.error(B);
    assert_eq!(
        (error.code, &*error.message),
        (SqlState::LOCK_NOT_AVAILABLE, "canceling statement due to lock timeout")
    );
    story.goes_on(&[C]);
    story.takes(D, T, AccessShare);
    assert_eq!(story.rows(T), ["4 AccessShareLock fast", "1 AccessShareLock granted", "3 AccessShareLock granted"]);
}

#[test]
fn a_dropped_request_leaves_nothing_behind_even_if_it_was_granted() {
    for holder_commits_first in [false, true] {
        let mut story = Story::new();
        story.takes(A, T, AccessShare);
        let locker = story.locker(B);
        let mut request = Box::pin(locker.acquire(T, AccessExclusive, Owner::Transaction));
        assert_eq!((&mut request).now_or_never(), None);
        story.waits(C, T, AccessShare);
        if holder_commits_first {
            story.commit(A);
        }
        drop(request);
        story.pass(0);
        story.goes_on(&[C]);
        assert!(story.rows(T).iter().all(|row| !row.starts_with('2')));
        assert_eq!(story.proc(B).wait_event(), None);
    }
}

/// Each count is how many advisory locks one transaction got on PostgreSQL 18.
#[test]
fn the_lock_table_holds_what_postgresql_s_does() {
    for (max_locks_per_transaction, max_connections, max_prepared_transactions, measured) in [
        (64, 100, 10, 15_808),
        (10, 100, 10, 3_398),
        (128, 100, 10, 30_368),
        (1024, 100, 10, 233_960),
        (64, 10, 10, 6_208),
        (64, 500, 10, 58_320),
        (64, 100, 100, 24_692),
    ] {
        let limits = LockLimits { max_locks_per_transaction, max_connections, max_prepared_transactions };
        assert!((measured..measured * 11 / 10).contains(&limits.capacity()), "{limits:?}");
    }
}

#[test]
fn a_full_lock_table_is_out_of_shared_memory_until_locks_are_released() {
    let limits = LockLimits { max_locks_per_transaction: 10, max_connections: 5, max_prepared_transactions: 0 };
    let (mut story, capacity) = (Story::with_limits(limits), limits.capacity().try_into().unwrap());
    for key in 0..capacity {
        story.takes(A, advisory(key), Share);
    }
    story.takes(B, advisory(7), Share);
    story.takes(B, T, AccessShare);
    for tag in [advisory(capacity), T] {
        story.ask(C, tag, Exclusive);
        let error = story.error(C);
        assert_eq!((error.code, &*error.message), (SqlState::OUT_OF_MEMORY, "out of shared memory"));
        assert_eq!(error.hint.as_deref(), Some("You might need to increase \"max_locks_per_transaction\"."));
    }
    story.takes(D, T, AccessShare);
    assert_eq!(story.rows(T), ["2 AccessShareLock fast", "4 AccessShareLock fast"]);
    story.commit(A);
    story.takes(C, advisory(capacity), Exclusive);
}

#[test]
fn the_future_of_a_request_is_small() {
    let locker = Story::new().locker(A);
    let size = size_of_val(&locker.acquire(T, AccessShare, Owner::Transaction));
    assert!(size <= 128, "{size} bytes");
}
