use tuplock_base::Xid;

use super::story::*;
use crate::LockMode::*;
use crate::Owner::{Level, Session, Transaction};
use crate::*;

#[test]
fn a_lock_is_held_until_each_acquisition_is_undone() {
    let story = Story::new();
    let (a, key) = (story.locker(A), advisory(1));
    assert_eq!(a.try_acquire(key, Exclusive, Session), Ok(Some(Acquired::Newly)));
    assert_eq!(a.try_acquire(key, Exclusive, Session), Ok(Some(Acquired::AlreadyHeld)));
    assert!(!a.release(key, Share, Session));
    assert!(!a.release(key, Exclusive, Transaction));
    assert!(a.release(key, Exclusive, Session));
    assert!(!story.tries(B, key, Share));
    assert!(a.release(key, Exclusive, Session));
    assert!(!a.release(key, Exclusive, Session));
    assert!(story.tries(B, key, Share));
}

#[test]
fn rolling_back_a_savepoint_releases_only_what_was_new_in_it() {
    let mut story = Story::new();
    story.takes(A, T, Share);
    story.locker(A).begin_subtransaction();
    story.takes(A, T, Share);
    story.takes(A, T, AccessExclusive);
    story.waits(B, T, AccessShare);
    story.locker(A).abort_subtransaction();
    story.pass(0);
    story.goes_on(&[B]);
    assert_eq!(story.rows(T), ["1 ShareLock granted", "2 AccessShareLock granted"]);
}

#[test]
fn releasing_a_savepoint_hands_its_locks_to_the_parent_except_that_on_its_xid() {
    let mut story = Story::new();
    let (a, top, sub) = (story.locker(A), LockTag::Transaction(Xid(10)), LockTag::Transaction(Xid(11)));
    a.begin_subtransaction();
    a.begin_subtransaction();
    a.try_acquire(top, Exclusive, Level(0)).unwrap();
    story.takes(A, sub, Exclusive);
    story.takes(A, T, Exclusive);
    a.commit_subtransaction();
    a.begin_subtransaction();
    a.abort_subtransaction();
    assert_eq!([top, sub, T].map(|tag| story.rows(tag).len()), [1, 0, 1]);
    a.abort_subtransaction();
    assert_eq!([top, sub, T].map(|tag| story.rows(tag).len()), [1, 0, 0]);
}

#[test]
fn session_locks_outlive_a_commit_but_only_advisory_ones_outlive_an_abort() {
    let story = Story::new();
    let a = story.locker(A);
    a.begin_subtransaction();
    a.try_acquire(T, ShareUpdateExclusive, Session).unwrap();
    a.try_acquire(advisory(1), Exclusive, Session).unwrap();
    a.abort_subtransaction();
    a.commit_transaction();
    assert_eq!([T, advisory(1)].map(|tag| story.rows(tag).len()), [1, 1]);
    a.begin_transaction();
    a.abort_transaction();
    assert_eq!([T, advisory(1)].map(|tag| story.rows(tag).len()), [0, 1]);
}

#[test]
fn unlocking_all_advisory_locks_spares_the_transactions_own() {
    let story = Story::new();
    let a = story.locker(A);
    for (tag, owner) in [(advisory(1), Session), (advisory(2), Session), (advisory(2), Transaction), (T, Session)] {
        a.try_acquire(tag, Share, owner).unwrap();
    }
    a.release_session_advisory_locks();
    assert_eq!([advisory(1), advisory(2), T].map(|tag| story.rows(tag).len()), [0, 1, 1]);
}

#[test]
fn a_commit_releases_locks_in_the_order_in_which_they_were_taken() {
    let mut story = Story::new();
    for tag in [V, T, U] {
        story.takes(A, tag, Exclusive);
    }
    for (pid, tag) in [(B, T), (C, U), (D, V)] {
        story.waits(pid, tag, Exclusive);
    }
    story.commit(A);
    story.goes_on(&[D, B, C]);
}

#[test]
fn a_backend_that_leaves_frees_everything() {
    let mut story = Story::new();
    story.takes(A, T, AccessShare);
    story.takes(A, U, AccessExclusive);
    story.locker(A).try_acquire(advisory(1), Exclusive, Session).unwrap();
    story.waits(B, advisory(1), Share);
    story.disconnect(A);
    story.goes_on(&[B]);
    assert!(story.manager.locks().iter().all(|row| row.pid != A));
    story.takes(C, U, AccessShare);
    assert_eq!(story.rows(U), ["3 AccessShareLock fast"]);
}

#[test]
fn a_virtual_xid_can_be_waited_for() {
    let mut story = Story::new();
    let vxid = story.locker(A).begin_transaction();
    let tag = LockTag::VirtualXid(vxid);
    assert_eq!(story.rows(tag), ["1 ExclusiveLock fast"]);
    for pid in [B, C] {
        story.start(pid, async move |locker| locker.wait_for_virtual_xid(vxid).await);
    }
    assert_eq!(story.rows(tag), ["1 ExclusiveLock granted", "2 ShareLock waiting", "3 ShareLock waiting"]);
    story.commit(A);
    story.goes_on(&[B, C]);
    assert!(story.rows(tag).is_empty());
}

#[test]
fn a_virtual_xid_is_not_confused_with_a_later_one_of_the_same_backend_number() {
    let mut story = Story::new();
    let old = story.locker(A).begin_transaction();
    story.disconnect(A);
    story.connect(A, ProcKind::Client, DATABASE);
    let new = story.locker(A).begin_transaction();
    assert_eq!((new.backend, new.local), (old.backend, old.local + 1));
    story.start(B, async move |locker| locker.wait_for_virtual_xid(old).await);
    story.goes_on(&[B]);
}

#[test]
fn many_locks_can_be_released_in_any_order() {
    let story = Story::new();
    let (a, mut random) = (story.locker(A), fastrand::Rng::with_seed(1));
    for size in [5, 17, 400, 30] {
        let mut keys: Vec<i64> = (0..size).collect();
        for &key in &keys {
            let owner = if key % 3 == 0 { Transaction } else { Session };
            assert_eq!(a.try_acquire(advisory(key), Share, owner), Ok(Some(Acquired::Newly)));
        }
        a.commit_transaction();
        random.shuffle(&mut keys);
        for key in keys {
            assert_eq!(a.release(advisory(key), Share, Session), key % 3 != 0);
        }
        assert!(story.manager.locks().iter().all(|row| row.pid != A));
    }
}
