//! A prepared transaction outlives a crash, with all that it has changed and all that it holds.

use futures_util::future::join;

use super::disk::FakeDisk;
use super::{start, until_killed, until_stopped, with_user};
use crate::user::User;

const TABLES: &str = "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t SELECT n, 'old' FROM generate_series(1, 4) n;
    CREATE TABLE rewritten AS VALUES (1), (2); CREATE INDEX ON rewritten (column1); CREATE TABLE gone (); CREATE SEQUENCE s";
const WORK: &str = "BEGIN; UPDATE t SET v = 'first' WHERE id = 1; SAVEPOINT a; UPDATE t SET v = 'new' WHERE id = 1;
    DELETE FROM t WHERE id = 2; SELECT FROM t WHERE id = 3 FOR SHARE; INSERT INTO t VALUES (5, 'new');
    SAVEPOINT b; DELETE FROM t WHERE id = 4; ROLLBACK TO b;
    CREATE TABLE made (id serial PRIMARY KEY); INSERT INTO made DEFAULT VALUES; CLUSTER rewritten USING rewritten_column1_idx;
    DROP TABLE gone; GRANT SELECT ON s TO PUBLIC; SELECT pg_advisory_xact_lock(1); PREPARE TRANSACTION 'work'";
const ROWS: &str = "SELECT id || v FROM t WHERE id > 0 ORDER BY id";
const TIMEOUT: &str = "canceling statement due to lock timeout";

/// The disk after the prepare, a checkpoint and two crashes.
fn prepared() -> FakeDisk {
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run(TABLES).await;
        user.ask(WORK).await;
    });
    until_killed(&disk, async |user| user.run("CHECKPOINT").await)
}

#[test]
fn it_keeps_its_locks_and_can_be_committed() {
    let disk = until_killed(&prepared(), async |user| {
        assert_eq!(user.ask("SELECT gid || owner FROM pg_prepared_xacts").await, "workpostgres");
        assert_eq!(user.ask(ROWS).await, "1old,2old,3old,4old");
        assert_eq!(user.ask("SET lock_timeout = 1; SELECT id FROM t FOR SHARE SKIP LOCKED").await, "3,4");
        for blocked in
            ["UPDATE t SET v = '' WHERE id = 3", "INSERT INTO t VALUES (5)", "TABLE gone", "CREATE TABLE made ()"]
        {
            assert_eq!(user.ask(blocked).await, TIMEOUT, "{blocked}");
        }
        assert_eq!(user.ask("SELECT pg_try_advisory_lock(1); SELECT nextval('s')").await, "f,1");
        let named = "SELECT bool_and(virtualtransaction = '-1/' || transaction) FROM pg_locks, pg_prepared_xacts WHERE pid IS NULL";
        assert_eq!(user.ask(named).await, "t");
        user.run("COMMIT PREPARED 'work'").await;
        assert_eq!(
            user.ask("SELECT nextval('s'); SET enable_seqscan = off; SELECT id FROM made WHERE id = 1").await,
            "2,1"
        );
        assert_eq!(user.ask(ROWS).await, "1new,3old,4old,5new");
    });
    until_killed(&disk, async |user| {
        assert_eq!(user.ask(ROWS).await, "1new,3old,4old,5new");
        assert_eq!(user.ask("TABLE pg_prepared_xacts; TABLE rewritten; TABLE made").await, "1,2,1");
        assert_eq!(user.ask("SELECT to_regclass('gone') IS NULL; SELECT nextval('made_id_seq') > 1").await, "t,t");
    });
}

#[test]
fn it_can_be_rolled_back() {
    let unchanged = async |user: &mut User| {
        assert_eq!(user.ask(&format!("{ROWS} FOR UPDATE NOWAIT")).await, "1old,2old,3old,4old");
        assert_eq!(user.ask("TABLE pg_prepared_xacts; TABLE gone; TABLE rewritten").await, "1,2");
        assert_eq!(user.ask("SELECT to_regclass('made') IS NULL").await, "t");
    };
    let disk = until_killed(&prepared(), async |user| {
        user.run("ROLLBACK PREPARED 'work'").await;
        unchanged(user).await;
    });
    until_killed(&disk, unchanged);
}

#[test]
fn a_waiter_follows_its_updates() {
    let engine = start(&prepared()).unwrap();
    with_user(&engine, async |user| {
        let mut waiter = User::new(&engine).await;
        let update = waiter.ask("UPDATE t SET v = v || '!' WHERE id <= 2 RETURNING v");
        let commit = async {
            while user.number("SELECT count(*) FROM pg_locks WHERE NOT granted").await == 0 {
                user.ask("SELECT pg_sleep(0.001)").await;
            }
            user.run("COMMIT PREPARED 'work'").await
        };
        assert_eq!(join(update, commit).await.0, "new!");
    });
}

#[test]
fn its_lock_on_a_key_passes_to_later_versions_of_the_row() {
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run(&format!("{TABLES}; CREATE TABLE child (id int REFERENCES t)")).await;
        user.run("BEGIN; INSERT INTO child VALUES (1), (2); PREPARE TRANSACTION 'child'").await;
        user.run("UPDATE t SET v = 'new' WHERE id = 1").await;
        user.run("BEGIN; UPDATE t SET v = 'new' WHERE id = 2; PREPARE TRANSACTION 'parent'").await;
    });
    let disk = until_killed(&disk, async |user| user.run("COMMIT PREPARED 'parent'").await);
    until_killed(&disk, async |user| assert_eq!(user.ask("SELECT id FROM t FOR UPDATE SKIP LOCKED").await, "3,4"));
}

#[test]
fn it_keeps_its_predicate_locks_and_counts_as_a_pivot() {
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run(TABLES).await;
        user.ask("BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE gone; DELETE FROM t WHERE id = 1; PREPARE TRANSACTION 'p'")
            .await;
    });
    until_killed(&disk, async |user| {
        let locks = "SELECT relation::regclass FROM pg_locks WHERE mode = 'SIReadLock' AND locktype = 'relation'";
        assert_eq!(user.ask(locks).await, "gone");
        let failure = "could not serialize access due to read/write dependencies among transactions";
        assert_eq!(user.ask("BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT count(*) FROM t").await, failure);
    });
}

#[test]
fn its_unlogged_rows_outlive_a_clean_stop_and_no_crash() {
    let rows = "SELECT id || v FROM u WHERE -id < 0 ORDER BY -id; TABLE fresh";
    let disk = FakeDisk::default();
    until_stopped(&disk, async |user| {
        user.run("CREATE UNLOGGED TABLE u (id int, v text); CREATE UNIQUE INDEX ON u ((-id))").await;
        user.run("INSERT INTO u VALUES (1, 'old'), (2, 'old')").await;
        user.run(
            "BEGIN; UPDATE u SET v = 'new' WHERE id = 1; DELETE FROM u WHERE id = 2; INSERT INTO u VALUES (3, 'new');
            CREATE UNLOGGED TABLE fresh AS VALUES (7); PREPARE TRANSACTION 'work'",
        )
        .await;
    });
    until_stopped(&disk, async |user| assert_eq!(user.ask("SELECT v FROM u FOR UPDATE SKIP LOCKED").await, ""));
    let crashed = until_killed(&FakeDisk::holding(disk.image()), async |_| {});
    for (disk, expected) in [(disk, "3new,1new,7"), (crashed, "")] {
        until_stopped(&disk, async |user| {
            user.run("COMMIT PREPARED 'work'").await;
            user.run("SET enable_seqscan = off").await;
            assert_eq!(user.ask(rows).await, expected);
        });
    }
}
