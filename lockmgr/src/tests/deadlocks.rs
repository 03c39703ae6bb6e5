use tuplock_base::{Pid, SqlState, Xid};

use super::story::*;
use crate::LockMode::*;
use crate::*;

fn logging() -> Story {
    let story = Story::new();
    for pid in SESSIONS {
        story.set(pid, |settings| settings.log_lock_waits = true);
    }
    story
}

#[test]
fn two_upgraders_deadlock_at_once() {
    let mut story = logging();
    story.takes(A, T, AccessShare);
    story.takes(B, T, AccessShare);
    story.waits(A, T, AccessExclusive);
    assert!(!story.tries(B, T, AccessExclusive));
    story.ask(B, T, AccessExclusive);
    let error = story.error(B);
    assert_eq!(error.code, SqlState::DEADLOCK_DETECTED);
    assert_eq!(
        error.detail.as_deref().unwrap(),
        "Process 2 waits for AccessExclusiveLock on relation 100 of database 5; blocked by process 1.\n\
         Process 1 waits for AccessExclusiveLock on relation 100 of database 5; blocked by process 2."
    );
    assert!(story.log().is_empty());
    story.commit(B);
    story.goes_on(&[A]);
}

#[test]
fn a_deadlock_over_a_lock_that_left_the_fast_path_late_waits_for_the_detector() {
    let mut story = logging();
    story.takes(A, T, RowExclusive);
    story.takes(B, T, ShareUpdateExclusive);
    story.waits(A, T, ShareUpdateExclusive);
    story.waits(B, T, AccessExclusive);
    story.pass(1000);
    assert_eq!(story.error(A).code, SqlState::DEADLOCK_DETECTED);
    assert_eq!(story.log()[1], "DETAIL:  Process holding the lock: 1. Wait queue: 2.");
}

#[test]
fn a_row_deadlock_is_reported_and_logged_in_full() {
    let mut story = logging();
    let (first, second) = (LockTag::Transaction(Xid(778)), LockTag::Transaction(Xid(779)));
    story.takes(A, first, Exclusive);
    story.takes(B, second, Exclusive);
    story.proc(A).start_query("update t set i=2\nwhere i=2".into());
    story.proc(B).start_query("update t set i=1 where i=1".into());
    story.start(A, async move |locker| {
        let context = || "while updating tuple (0,2) in relation \"t\"".to_owned();
        locker.acquire_with_context(second, Share, Owner::Transaction, &context).await
    });
    story.pass(30);
    story.waits(B, first, Share);
    story.pass(970);
    let error = story.error(A);
    story.proc(A).log(&error);
    story.commit(A);
    story.goes_on(&[B]);
    assert_eq!(
        story.log(),
        [
            "LOG:  process 1 detected deadlock while waiting for ShareLock on transaction 779 after 1000.000 ms",
            "DETAIL:  Process holding the lock: 2. Wait queue: .",
            "CONTEXT:  while updating tuple (0,2) in relation \"t\"",
            "STATEMENT:  update t set i=2",
            "\twhere i=2",
            "ERROR:  deadlock detected",
            "DETAIL:  Process 1 waits for ShareLock on transaction 779; blocked by process 2.",
            "\tProcess 2 waits for ShareLock on transaction 778; blocked by process 1.",
            "\tProcess 1: update t set i=2",
            "\twhere i=2",
            "\tProcess 2: update t set i=1 where i=1",
            "HINT:  See server log for query details.",
            "CONTEXT:  while updating tuple (0,2) in relation \"t\"",
            "STATEMENT:  update t set i=2",
            "\twhere i=2",
        ]
    );
}

#[test]
fn a_waiter_checks_only_once_so_the_one_that_closes_the_cycle_later_is_the_victim() {
    let mut story = Story::new();
    for (pid, tag) in [(A, T), (B, U), (C, V)] {
        story.takes(pid, tag, Exclusive);
    }
    story.waits(A, U, Exclusive);
    story.waits(B, V, Exclusive);
    story.pass(1500);
    story.waits(C, T, Exclusive);
    story.pass(999);
    story.goes_on(&[]);
    story.pass(1);
    assert_eq!(story.error(C).detail.as_deref().unwrap().lines().count(), 3);
    story.pass(60_000);
    story.goes_on(&[]);
}

#[test]
fn a_checker_that_only_waits_for_a_cycle_is_not_its_victim() {
    let mut story = Story::new();
    story.set(C, |settings| settings.deadlock_timeout = ms(10));
    story.takes(A, T, Exclusive);
    story.takes(A, V, Exclusive);
    story.takes(B, U, Exclusive);
    story.waits(A, U, Exclusive);
    story.waits(B, T, Exclusive);
    story.waits(C, V, Exclusive);
    story.pass(1000);
    assert_eq!(story.error(A).code, SqlState::DEADLOCK_DETECTED);
    story.goes_on(&[]);
}

#[test]
fn a_soft_deadlock_is_undone_by_reordering_the_queue() {
    let mut story = logging();
    story.takes(A, T, AccessShare);
    story.takes(C, U, AccessExclusive);
    story.waits(B, T, AccessExclusive);
    story.pass(30);
    story.waits(C, T, AccessShare);
    story.waits(A, U, AccessExclusive);
    story.pass(970);
    story.goes_on(&[C]);
    story.commit(C);
    story.goes_on(&[A]);
    story.pass(5);
    story.commit(A);
    story.goes_on(&[B]);
    assert_eq!(
        story.log(),
        [
            "LOG:  process 2 avoided deadlock for AccessExclusiveLock on relation 100 of database 5 by rearranging \
             queue order after 1000.000 ms",
            "DETAIL:  Processes holding the lock: 1, 3. Wait queue: 2.",
            "LOG:  process 2 still waiting for AccessExclusiveLock on relation 100 of database 5 after 1000.000 ms",
            "DETAIL:  Processes holding the lock: 1, 3. Wait queue: 2.",
            "LOG:  process 2 acquired AccessExclusiveLock on relation 100 of database 5 after 1005.000 ms",
        ]
    );
}

#[test]
fn of_two_soft_edges_the_last_is_turned() {
    let mut story = Story::new();
    story.takes(A, T, AccessShare);
    story.takes(B, U, AccessShare);
    story.waits(C, T, AccessExclusive);
    story.waits(D, U, AccessExclusive);
    story.waits(A, U, AccessShare);
    story.waits(B, T, AccessShare);
    story.pass(1000);
    story.goes_on(&[B]);
    assert_eq!([A, C, D].map(|pid| story.blockers(pid)), [vec![D], vec![A, B], vec![B]]);
}

#[test]
fn a_waiter_may_have_to_pass_several_others() {
    let mut story = Story::new();
    story.takes(A, T, ShareUpdateExclusive);
    story.takes(B, U, AccessShare);
    story.waits(C, U, AccessExclusive);
    story.waits(D, U, AccessExclusive);
    story.set(A, |settings| settings.deadlock_timeout = ms(10));
    story.waits(B, T, ShareUpdateExclusive);
    story.waits(A, U, ShareUpdateExclusive);
    story.pass(10);
    story.goes_on(&[A]);
    assert_eq!(story.blockers(D), [B, C, A]);
}

#[test]
fn an_autovacuum_worker_is_cancelled_by_the_waiter_that_it_blocks() {
    let (mut story, worker) = (Story::new(), Pid(9));
    story.connect(worker, ProcKind::Autovacuum, DATABASE);
    story.takes(worker, T, ShareUpdateExclusive);
    story.takes(A, U, Exclusive);
    story.waits(A, T, Share);
    story.set(B, |settings| settings.deadlock_timeout = ms(10));
    story.waits(B, U, Exclusive);
    story.pass(999);
    assert_eq!(story.proc(worker).check_interrupts(), Ok(()));
    story.pass(1);
    assert_eq!(story.proc(worker).check_interrupts().unwrap_err().message, "canceling autovacuum task");
    assert_eq!(story.proc(A).check_interrupts(), Ok(()));
}

#[test]
fn the_logged_queue_is_in_order_of_arrival_and_includes_waiting_holders() {
    let mut story = logging();
    story.takes(D, T, RowExclusive);
    story.takes(A, T, AccessShare);
    story.waits(B, T, AccessExclusive);
    story.waits(A, T, Share);
    story.pass(1000);
    assert_eq!(story.log()[1], "DETAIL:  Process holding the lock: 4. Wait queue: 1, 2.");
}

#[test]
fn a_failed_nowait_is_logged_on_request() {
    let (mut story, xid) = (Story::new(), LockTag::Transaction(Xid(778)));
    story.takes(A, xid, Exclusive);
    assert!(!story.tries(C, xid, Share));
    story.locker(C).log_lock_failure(xid, Share);
    assert!(story.log().is_empty());
    story.set(C, |settings| settings.log_lock_failures = true);
    story.proc(C).start_query("select * from t for update nowait".into());
    story.locker(C).log_lock_failure(xid, Share);
    assert_eq!(
        story.log(),
        [
            "LOG:  process 3 could not obtain ShareLock on transaction 778",
            "DETAIL:  Process holding the lock: 1, Wait queue: .",
            "STATEMENT:  select * from t for update nowait",
        ]
    );
}

/// Every waiter searches, since a holder waits for the same lock. Edge by edge, that would be 36 million steps.
#[test]
fn a_long_queue_is_no_deadlock_and_does_not_hide_one() {
    let mut story = Story::new();
    story.takes(A, T, Share);
    story.takes(B, T, Share);
    story.takes(A, U, AccessExclusive);
    story.waits(A, T, Exclusive);
    for pid in (100..700).map(Pid) {
        story.connect(pid, ProcKind::Client, DATABASE);
        story.waits(pid, T, AccessExclusive);
    }
    story.pass(1001);
    story.waits(B, U, AccessShare);
    story.pass(1001);
    assert_eq!(story.error(B).code, SqlState::DEADLOCK_DETECTED);
    story.commit(B);
    story.goes_on(&[A]);
}
