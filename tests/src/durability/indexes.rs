//! An index that computes its keys has them stored, so recovery calls no function.

use super::disk::FakeDisk;
use super::{until_killed, until_stopped};
use crate::user::User;

const FUNCTIONS: &str = "CREATE FUNCTION fold(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
    CREATE FUNCTION key_of(t text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN public.fold(t); END'";
const TABLE: &str = "CREATE TABLE t (mail text, visits int DEFAULT 0); INSERT INTO t VALUES ('a'), ('b'), ('skip')";
const INDEX: &str = "i ON t (key_of(mail)) WHERE key_of(mail) <> 'skip'";
/// After this, a recovery that computed a key would fail.
const BREAK: &str = "ALTER FUNCTION fold RENAME TO gone";
const MEND: &str = "ALTER FUNCTION gone RENAME TO fold";

async fn run_all(user: &mut User, statements: &[&str]) {
    for sql in statements {
        user.run(sql).await;
    }
}

/// Tries to insert several addresses, and returns those that the index refuses as duplicates.
async fn taken(user: &mut User) -> String {
    let mut taken = Vec::new();
    for mail in ["A", "B", "C", "D", "SKIP"] {
        let answer = user.ask(&format!("BEGIN; INSERT INTO t VALUES ('{mail}')")).await;
        user.run("ROLLBACK").await;
        assert!(answer.is_empty() || answer.starts_with("duplicate key"), "{answer}");
        taken.extend((!answer.is_empty()).then_some(mail));
    }
    taken.concat()
}

#[test]
fn its_keys_follow_the_rows_however_those_were_written() {
    let (blocking, concurrent) =
        (format!("CREATE UNIQUE INDEX {INDEX}"), format!("CREATE UNIQUE INDEX CONCURRENTLY {INDEX}"));
    let hot = "UPDATE t SET visits = visits + 1";
    let stories: [(&[&str], &str); 8] = [
        (&[&blocking], "AB"),
        (&[hot, &concurrent, hot, "VACUUM", hot], "AB"),
        (&[hot, "VACUUM", &blocking, "CHECKPOINT", "UPDATE t SET mail = 'c' WHERE mail = 'a'"], "BC"),
        // A row that the index leaves out takes the place of one that it had.
        (&[&blocking, "DELETE FROM t WHERE mail = 'a'", "VACUUM", "INSERT INTO t VALUES ('skip')"], "B"),
        (&[&blocking, "BEGIN; SAVEPOINT s; INSERT INTO t VALUES ('c'); ROLLBACK TO s; COMMIT", "VACUUM FULL t"], "AB"),
        (&[&blocking, "TRUNCATE t", "INSERT INTO t VALUES ('d') ON CONFLICT DO NOTHING"], "D"),
        (&[&blocking, "ALTER TABLE t SET UNLOGGED", hot, "ALTER TABLE t SET LOGGED"], "AB"),
        (&[&blocking, hot, "REINDEX TABLE CONCURRENTLY t", "INSERT INTO t VALUES ('c')"], "ABC"),
    ];
    for (story, expected) in stories {
        let mut disk = until_killed(&FakeDisk::default(), async |user| {
            run_all(user, &[&[FUNCTIONS, TABLE], story, &[BREAK]].concat()).await;
        });
        for _ in 0..2 {
            disk = until_killed(&disk, async |user| {
                user.run(MEND).await;
                assert_eq!(taken(user).await, expected, "{story:?}");
                run_all(user, &[hot, BREAK]).await;
            });
        }
    }
}

#[test]
fn a_prepared_transaction_keeps_the_keys_that_it_added() {
    let index = format!("CREATE UNIQUE INDEX {INDEX}");
    let change = "UPDATE t SET visits = 1; UPDATE t SET mail = 'c' WHERE mail = 'a'; INSERT INTO t VALUES ('d')";
    for (work, decision, expected) in [
        (change.into(), "COMMIT", "BCD"),
        (change.into(), "ROLLBACK", "AB"),
        (format!("{change}; REINDEX INDEX i"), "COMMIT", "BCD"),
        (format!("TRUNCATE t; INSERT INTO t VALUES ('a'); {change}"), "COMMIT", "CD"),
    ] {
        let prepare = format!("BEGIN; {work}; PREPARE TRANSACTION 'x'");
        let disk = until_killed(&FakeDisk::default(), async |user| {
            run_all(user, &[FUNCTIONS, TABLE, &index, &prepare, BREAK]).await;
        });
        let disk = until_killed(&until_killed(&disk, async |_| {}), async |user| {
            run_all(user, &[MEND, &format!("{decision} PREPARED 'x'")]).await;
            assert_eq!(taken(user).await, expected, "{work}");
            user.run(BREAK).await;
        });
        until_killed(&disk, async |user| {
            user.run(MEND).await;
            assert_eq!(taken(user).await, expected, "{work}");
        });
    }
}

#[test]
fn those_of_an_unlogged_table_last_as_long_as_its_rows() {
    let (disk, index) = (FakeDisk::default(), format!("CREATE UNIQUE INDEX {INDEX}"));
    until_stopped(&disk, async |user| {
        run_all(user, &[FUNCTIONS, TABLE, "ALTER TABLE t SET UNLOGGED", &index, BREAK]).await;
    });
    let disk = until_killed(&disk, async |user| {
        user.run(MEND).await;
        assert_eq!(taken(user).await, "AB");
        user.run(BREAK).await;
    });
    until_killed(&disk, async |user| {
        run_all(user, &[MEND, "INSERT INTO t VALUES ('c')"]).await;
        assert_eq!(taken(user).await, "C");
    });
}
