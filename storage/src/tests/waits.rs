//! Who waits for whom, and on which lock. `story.rs` explains the notation.

use super::story::play;

#[test]
fn writers_queue_on_the_tuple_lock_behind_the_first_waiter() {
    play(
        "a: lock 1 update => v=0
         b: update 1 => waits for a, holding ExclusiveLock on (0,1)
         c: delete 1 => queues for AccessExclusiveLock on (0,1)
         d: lock 1 share => queues for RowShareLock on (0,1), with no xid
         a: commit
         ... b v=1
         ... c waits for b, holding AccessExclusiveLock on (0,1)
         b: abort
         ... c v=0
         ... d waits for c, holding RowShareLock on (0,1), with no xid
         c: abort
         ... d v=0",
    );
}

#[test]
fn read_committed_goes_on_to_the_latest_version() {
    play(
        "a: update 1 => v=1
         a: update 1 => v=2
         b: update 1 => waits for a, holding ExclusiveLock on (0,1)
         a: commit
         ... b v=3
         b: commit
         a: delete 1 => v=3
         b: lock 1 update => waits for a, holding AccessExclusiveLock on (0,5), with no xid
         a: commit
         ... b no row",
    );
}

#[test]
fn read_committed_drops_a_row_whose_key_changed_but_keeps_the_lock() {
    play(
        "a: rekey 1 to 3 => v=0
         b: update 1 => waits for a, holding ExclusiveLock on (0,1)
         a: commit
         ... b no row
         holders => (0,3) [b For No Key Update]",
    );
}

#[test]
fn repeatable_read_fails_only_if_the_holder_changed_the_row() {
    play(
        "b: repeatable read
         a: lock 1 update => v=0
         b: update 1 => waits for a, holding ExclusiveLock on (0,1)
         a: commit
         ... b v=1
         a: update 2 => v=1
         b: update 2 => waits for a, holding ExclusiveLock on (0,2)
         a: commit
         ... b could not serialize access",
    );
}

#[test]
fn share_lockers_pass_a_waiting_writer_who_waits_member_by_member() {
    play(
        "a: lock 1 share => v=0
         b: lock 1 share => v=0
         c: update 1 => waits for a, holding ExclusiveLock on (0,1)
         d: lock 1 share => v=0
         holders => (0,1) multi[a For Share, b For Share, d For Share]
         a: commit
         ... c waits for b, holding ExclusiveLock on (0,1)
         b: commit
         ... c waits for d, holding ExclusiveLock on (0,1)
         d: commit
         ... c v=1
         holders => (0,1) [c No Key Update]",
    );
}

#[test]
fn a_writer_does_not_wait_for_members_that_do_not_conflict() {
    play(
        "a: lock 1 key-share => v=0
         b: lock 1 share => v=0
         c: update 1 => waits for b, holding ExclusiveLock on (0,1)
         b: commit
         ... c v=1
         holders => (0,1) multi[a For Key Share, c No Key Update]",
    );
}

#[test]
fn an_upgrade_skips_the_tuple_lock_and_so_cannot_deadlock_with_the_queue() {
    play(
        "a: lock 1 share => v=0
         b: lock 1 share => v=0
         c: lock 1 update => waits for a, holding AccessExclusiveLock on (0,1), with no xid
         b: update 1 => waits for a
         a: commit
         ... b v=1
         ... c waits for b, holding AccessExclusiveLock on (0,1), with no xid
         b: abort
         ... c v=0",
    );
}

#[test]
fn a_sole_holder_upgrades_in_place_and_never_downgrades() {
    play(
        "a: lock 1 key-share => v=0
         a: lock 1 update => v=0
         a: lock 1 share => v=0
         holders => (0,1) [a For Update]
         a: update 1 => v=1
         holders => (0,1) [a Update]
         b: lock 1 key-share => waits for a, holding AccessShareLock on (0,1), with no xid",
    );
}

#[test]
fn an_update_carries_key_share_locks_to_the_new_version() {
    play(
        "a: lock 1 key-share => v=0
         b: update 1 => v=1
         b: commit
         holders => (0,3) [a For Key Share]
         c: delete 1 => waits for a, holding AccessExclusiveLock on (0,3)
         a: commit
         ... c v=1",
    );
}

#[test]
fn a_key_share_lock_follows_an_update_in_progress() {
    play(
        "a: update 1 => v=1
         a: update 1 => v=2
         b: lock 1 key-share => v=0
         holders => (0,1) multi[a No Key Update, b For Key Share]
         a: commit
         holders => (0,4) [b For Key Share]
         c: rekey 1 to 3 => waits for b, holding AccessExclusiveLock on (0,4)
         b: commit
         ... c v=2",
    );
}

#[test]
fn following_an_update_waits_even_under_nowait() {
    play(
        r#"a: update 1 => v=1
         a: delete 1 => v=1
         b: lock 1 key-share nowait => waits for a
         cancel b
         ... b canceling statement due to user request while locking updated version (0,3) of tuple in relation "t"
         b: lock 1 key-share => waits for a
         a: commit
         ... b no row"#,
    );
}

#[test]
fn an_old_snapshot_can_key_share_a_row_until_its_key_changes() {
    play(
        "b: repeatable read
         c: repeatable read
         a: update 1 => v=1
         a: commit
         b: lock 1 key-share => v=0
         holders => (0,3) [b For Key Share]
         b: commit
         a: delete 1 => v=1
         a: commit
         c: lock 1 key-share => could not serialize access",
    );
}

#[test]
fn nowait_fails_and_skip_locked_skips() {
    play(
        r#"a: lock 1 share => v=0
         b: lock 1 update skip-locked => no row
         b: lock 1 update nowait => could not obtain lock on row in relation "t"
         c: update 1 => waits for a, holding ExclusiveLock on (0,1)
         b: lock 1 update nowait => could not obtain lock on row in relation "t"
         b: lock 1 share nowait => v=0"#,
    );
}

#[test]
fn rolling_back_to_a_savepoint_restores_the_weaker_lock() {
    play(
        "a: lock 1 key-share => v=0
         a: savepoint
         a: delete 1 => v=0
         holders => (0,1) multi[a For Key Share, - Update]
         b: update 1 => waits for a's savepoint, holding ExclusiveLock on (0,1)
         a: rollback to savepoint
         ... b v=1
         holders => (0,1) multi[a For Key Share, b No Key Update]
         b: commit
         c: delete 1 => waits for a, holding AccessExclusiveLock on (0,3)",
    );
}

#[test]
fn a_waiter_moves_from_a_released_savepoint_to_its_transaction() {
    play(
        "a: savepoint
         a: savepoint
         a: update 1 => v=1
         b: update 1 => waits for a's savepoint, holding ExclusiveLock on (0,1)
         a: release
         ... b waits for a, holding ExclusiveLock on (0,1)
         a: rollback to savepoint
         c: lock 2 update => v=0
         a: commit
         ... b v=1",
    );
}

#[test]
fn an_aborted_update_leaves_the_other_members_their_locks() {
    play(
        "a: lock 1 key-share => v=0
         b: update 1 => v=1
         b: abort
         c: update 1 => v=1
         c: commit
         holders => (0,4) multi[a For Key Share, - No Key Update]
         d: delete 1 => waits for a, holding AccessExclusiveLock on (0,4)
         a: commit
         ... d v=1",
    );
}

#[test]
fn an_insert_waits_for_an_uncommitted_rival() {
    play(
        r#"a: insert 3 => v=0
         b: insert 3 => waits for a
         a: abort
         ... b v=0
         c: insert 3 => waits for b
         b: commit
         ... c duplicate key value violates unique constraint "t_pkey""#,
    );
}

#[test]
fn an_insert_waits_for_a_delete_but_not_for_a_lock() {
    play(
        r#"a: lock 1 update => v=0
         b: insert 1 => duplicate key value violates unique constraint "t_pkey"
         a: delete 1 => v=0
         b: insert 1 => waits for a
         a: commit
         ... b v=0"#,
    );
}

#[test]
fn on_conflict_waits_before_it_inserts() {
    play(
        "a: insert 3 => v=0
         b: offer 3 => waits for a, with no xid
         a: commit
         ... b no row
         a: insert 4 => v=0
         b: offer 4 => waits for a, with no xid
         a: abort
         ... b v=0",
    );
}

#[test]
fn an_error_tells_what_the_wait_was_for() {
    play(
        r#"a: update 1 => v=1
         b: update 1 => waits for a, holding ExclusiveLock on (0,1)
         c: update 1 => queues for ExclusiveLock on (0,1)
         cancel c
         ... c canceling statement due to user request
         cancel b
         ... b canceling statement due to user request while updating tuple (0,1) in relation "t"
         b: delete 1 => waits for a, holding AccessExclusiveLock on (0,1)
         cancel b
         ... b canceling statement due to user request while deleting tuple (0,1) in relation "t"
         b: lock 1 share => waits for a, holding RowShareLock on (0,1), with no xid
         cancel b
         ... b canceling statement due to user request while locking tuple (0,1) in relation "t"
         b: insert 1 => waits for a
         cancel b
         ... b canceling statement due to user request while inserting index tuple (0,4) in relation "t_pkey"
         b: offer 1 => waits for a, with no xid
         cancel b
         ... b canceling statement due to user request while inserting index tuple (0,1) in relation "t""#,
    );
}

#[test]
fn two_writers_in_opposite_order_deadlock() {
    play(
        r#"a: update 1 => v=1
         b: update 2 => v=1
         a: update 2 => waits for b, holding ExclusiveLock on (0,2)
         one second passes
         b: update 1 => waits for a, holding ExclusiveLock on (0,1)
         one second passes
         ... a v=1
         ... b deadlock detected while updating tuple (0,1) in relation "t""#,
    );
}
