use tuplock_base::{Oid, Pid, Tid, VirtualXid, Xid};

use super::story::*;
use crate::LockMode::*;
use crate::*;

#[test]
fn a_strong_request_moves_weak_locks_out_of_the_fast_path_and_closes_it_meanwhile() {
    let mut story = Story::new();
    story.takes(A, T, AccessShare);
    story.takes(B, T, ShareUpdateExclusive);
    assert_eq!(story.rows(T), ["1 AccessShareLock fast", "2 ShareUpdateExclusiveLock granted"]);
    story.takes(B, T, Share);
    story.takes(C, T, AccessShare);
    story.commit(B);
    story.takes(A, T, RowExclusive);
    assert_eq!(story.rows(T), ["1 RowExclusiveLock fast", "1 AccessShareLock granted", "3 AccessShareLock granted"]);
    story.commit(A);
    assert_eq!(story.rows(T), ["3 AccessShareLock granted"]);
}

#[test]
fn max_locks_per_transaction_sizes_the_fast_path() {
    for (max_locks_per_transaction, slots) in [(10, 16), (64, 64), (65, 128)] {
        let mut story = Story::with_limits(LockLimits { max_locks_per_transaction, ..LockLimits::default() });
        for oid in 1..=200 {
            story.takes(A, relation(oid), AccessShare);
        }
        let rows = story.manager.locks().into_iter().filter(|row| row.mode == AccessShare);
        let (fast, slow): (Vec<_>, Vec<_>) = rows.partition(|row| row.fast_path);
        assert_eq!((fast.len(), slow.len()), (slots, 200 - slots));
    }
}

#[test]
fn only_relations_of_the_backends_own_database_take_the_fast_path() {
    let (mut story, stranger) = (Story::new(), Pid(9));
    let shared = LockTag::Relation { database: Oid::INVALID, relation: Oid(1262) };
    let namesake = LockTag::Relation { database: Oid(6), relation: Oid(100) };
    story.connect(stranger, ProcKind::Client, Oid(6));
    for tag in [shared, T, namesake] {
        story.takes(stranger, tag, AccessShare);
    }
    story.waits(A, T, AccessExclusive);
    story.locker(stranger).release(T, AccessShare, Owner::Transaction);
    assert_eq!(story.rows(shared), ["9 AccessShareLock granted"]);
    assert_eq!(story.rows(namesake), ["9 AccessShareLock fast"]);
    assert_eq!(story.rows(T), ["1 AccessExclusiveLock granted"]);
}

#[test]
fn locks_are_listed_fast_path_first_with_their_transactions_and_wait_starts() {
    let mut story = Story::new();
    story.locker(A).try_acquire(advisory(1), Exclusive, Owner::Session).unwrap();
    for pid in [A, C, D, E] {
        story.commit(pid);
    }
    story.takes(B, T, RowShare);
    story.pass(7);
    story.waits(B, advisory(1), Share);
    let describe = |row: LockStatus| {
        let start = row.wait_start.map(Instant::unix_micros);
        format!("{} {} {} {} {start:?}", row.tag.locktype(), row.virtual_transaction, row.mode, row.fast_path)
    };
    assert_eq!(
        story.manager.locks().into_iter().map(describe).collect::<Vec<_>>(),
        [
            "relation 1/1 RowShareLock true None",
            "virtualxid 1/1 ExclusiveLock true None",
            "advisory 0/0 ExclusiveLock false None",
            "advisory 1/1 ShareLock false Some(7000)",
        ]
    );
}

#[test]
fn a_backend_that_is_granted_but_has_not_run_does_not_look_blocked() {
    let mut story = Story::new();
    story.takes(A, T, Exclusive);
    story.waits(B, T, Exclusive);
    story.locker(A).commit_transaction();
    assert_eq!((story.blockers(B), story.proc(B).wait_event()), (vec![], None));
    assert_eq!(story.rows(T), ["2 ExclusiveLock granted"]);
}

#[test]
fn conflicting_transactions_are_the_other_holders_wherever_their_locks_lie() {
    let mut story = Story::new();
    story.takes(A, T, ShareUpdateExclusive);
    story.takes(B, T, RowExclusive);
    story.takes(C, T, RowShare);
    story.waits(D, T, ShareUpdateExclusive);
    let [a, b] = [A, B].map(|pid| story.locker(pid).begin_transaction());
    assert_eq!(story.locker(A).conflicting_virtual_xids(T, Share), [b]);
    assert_eq!(story.locker(E).conflicting_virtual_xids(T, Share), [b, a]);
    assert_eq!(story.rows(T)[0], "2 RowExclusiveLock fast");
}

#[test]
fn tags_are_described_in_postgresqls_words() {
    let (database, xid) = (DATABASE, Xid(9));
    let tuple = LockTag::Tuple { database, relation: Oid(100), tid: Tid { page: 0, item: 2 } };
    let object = LockTag::Object { database, class: Oid(2615), object: Oid(2200) };
    let pair = LockTag::Advisory { database, key: AdvisoryKey::Pair(1, -2) };
    for (tag, locktype, description) in [
        (tuple, "tuple", "tuple (0,2) of relation 100 of database 5"),
        (LockTag::VirtualXid(VirtualXid { backend: 3, local: 4 }), "virtualxid", "virtual transaction 3/4"),
        (LockTag::SpeculativeToken { xid, token: 1 }, "spectoken", "speculative token 1 of transaction 9"),
        (object, "object", "object 2200 of class 2615 of database 5"),
        (advisory(-2), "advisory", "advisory lock [5,4294967295,4294967294,1]"),
        (pair, "advisory", "advisory lock [5,1,4294967294,2]"),
    ] {
        assert_eq!((tag.locktype(), &*tag.to_string()), (locktype, description));
    }
    let TagColumns { relation, classid, objid, objsubid, .. } = pair.columns();
    assert_eq!((relation, classid, objid, objsubid), (None, Some(Oid(1)), Some(Oid(4294967294)), Some(2)));
}
