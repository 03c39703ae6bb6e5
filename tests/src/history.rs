//! The views in the schema `tuplock`.

use tuplock::Server;

use crate::client::{Session, Stage, until};

const SCHEMA: &str = "CREATE TABLE acc (id int PRIMARY KEY, bal int, email text UNIQUE);
    INSERT INTO acc SELECT i, 0, 'u' || i FROM generate_series(1, 9) i";
const EDGE: &str = "application_name, blocker_application_name, blocker_holds, kind, relation, key, mode, blocker_mode";

/// Opens sessions that are named a, b and so on. The last is there to watch.
pub async fn bank<const N: usize>(stage: &Stage) -> [Session; N] {
    let sessions: [Session; N] = stage.sessions().await;
    for (session, name) in sessions.iter().zip('a'..) {
        session.run(&format!("SET application_name = {name}; SET deadlock_timeout = '1h'")).await;
    }
    sessions[0].run(SCHEMA).await;
    sessions
}

async fn run_each(session: &Session, statements: &[&str]) {
    for statement in statements {
        session.run(statement).await;
    }
}

/// Makes two sessions deadlock. `second` is the victim.
pub async fn deadlock(first: &Session, second: &Session, watcher: &Session) {
    run_each(first, &["BEGIN", "UPDATE acc SET bal = 1 WHERE id = 1"]).await;
    run_each(second, &["BEGIN", "SET LOCAL deadlock_timeout = 1", "DELETE FROM acc WHERE id = 2"]).await;
    let survivor = first.blocks(watcher, "UPDATE acc SET bal = 1 WHERE id = 2").await;
    assert!(second.transcript("UPDATE acc SET bal = 2 WHERE id = 1").await.contains("deadlock"));
    survivor.await.unwrap();
    for session in [first, second] {
        session.run("ROLLBACK").await;
    }
}

#[tokio::test]
async fn a_wait_names_the_statement_that_took_the_lock_five_statements_earlier() {
    let stage = Stage::new();
    let [a, b, watcher] = bank(&stage).await;
    run_each(&a, &["BEGIN", "UPDATE acc SET bal = 1 WHERE id = 1", "SELECT FROM acc WHERE id = 2 FOR KEY SHARE"]).await;
    run_each(
        &a,
        &["SAVEPOINT s", "DELETE FROM acc WHERE id = 2", "ROLLBACK TO s", "UPDATE acc SET bal = 2 WHERE id = 2"],
    )
    .await;
    for _ in 0..5 {
        a.run("UPDATE acc SET bal = bal + 1 WHERE id < 4").await;
    }
    let update = b.blocks(&watcher, "UPDATE acc SET bal = 3 WHERE id = 2").await;
    let expected = "b | a | t | row | acc | (id)=(2) | FOR NO KEY UPDATE | FOR NO KEY UPDATE \
                    | UPDATE acc SET bal = 3 WHERE id = 2 | UPDATE acc SET bal = 2 WHERE id = 2";
    assert_eq!(watcher.rows(&format!("SELECT {EDGE}, query, blocker_query FROM tuplock.blocking")).await, expected);
    assert_eq!(watcher.rows("SELECT * FROM tuplock.lock_waits").await, "");
    a.run("COMMIT").await;
    update.await.unwrap();
    watcher.run("DROP TABLE acc").await;
    assert_eq!(watcher.rows(&format!("SELECT {EDGE}, query, blocker_query FROM tuplock.lock_waits")).await, expected);
    let facts =
        "SELECT pid, blocker_pid, outcome, duration > '0' AND wait_start + duration < now() FROM tuplock.lock_waits";
    assert_eq!(watcher.rows(facts).await, format!("{} | {} | granted | t", b.pid().await, a.pid().await));
}

#[tokio::test]
async fn each_way_in_which_a_wait_ends_is_told() {
    let stage = Stage::new();
    let [a, b, watcher] = bank(&stage).await;
    run_each(&a, &["BEGIN", "LOCK acc", "SELECT pg_advisory_xact_lock(4, 2)"]).await;
    assert!(b.transcript("SET LOCAL lock_timeout = 1; TABLE acc").await.contains("lock timeout"));
    let pid = b.pid().await;
    let cancelled = b.blocks(&watcher, "SELECT pg_advisory_lock(4, 2)").await;
    watcher.run(&format!("SELECT pg_cancel_backend({pid})")).await;
    cancelled.await.unwrap();
    a.run("COMMIT").await;
    deadlock(&a, &b, &watcher).await;
    assert_eq!(
        watcher
            .rows("SELECT outcome, kind, relation, key, blocker_query FROM tuplock.lock_waits ORDER BY wait_id")
            .await,
        "timeout | table | acc | NULL | LOCK acc\n\
         cancelled | advisory lock | NULL | (4, 2) | SELECT pg_advisory_xact_lock(4, 2)\n\
         granted | row | acc | (id)=(2) | DELETE FROM acc WHERE id = 2\n\
         deadlock | row | acc | (id)=(1) | UPDATE acc SET bal = 1 WHERE id = 1"
    );
    assert_eq!(
        watcher.rows(&format!("SELECT deadlock_id, victim_pid = {pid}, {EDGE} FROM tuplock.deadlocks")).await,
        "1 | t | b | a | t | row | acc | (id)=(1) | FOR NO KEY UPDATE | FOR NO KEY UPDATE\n\
         1 | t | a | b | t | row | acc | (id)=(2) | FOR NO KEY UPDATE | FOR UPDATE"
    );
}

#[tokio::test]
async fn a_deadlock_that_is_found_at_once_is_kept_too() {
    let stage = Stage::new();
    let [a, b, watcher] = bank(&stage).await;
    for session in [&a, &b] {
        run_each(session, &["BEGIN", "LOCK acc IN SHARE MODE"]).await;
    }
    let upgrade = a.blocks(&watcher, "LOCK acc").await;
    assert!(b.transcript("DELETE FROM acc").await.contains("deadlock"));
    upgrade.await.unwrap();
    assert_eq!(
        watcher.rows("SELECT query, blocker_query FROM tuplock.deadlocks").await,
        "DELETE FROM acc | LOCK acc IN SHARE MODE\nLOCK acc | LOCK acc IN SHARE MODE"
    );
    assert_eq!(watcher.rows("SELECT outcome FROM tuplock.lock_waits ORDER BY wait_id").await, "granted\ndeadlock");
}

#[tokio::test]
async fn a_queue_leads_to_its_root() {
    let stage = Stage::new();
    let [a, b, c, watcher] = bank(&stage).await;
    run_each(&a, &["BEGIN", "TABLE acc", "SELECT 1"]).await;
    let waits = [b.blocks(&watcher, "ALTER TABLE acc ADD n int").await, c.blocks(&watcher, "TABLE acc").await];
    let tree = format!(
        "SELECT {EDGE}, blocker_query, queue_position, root_pid = {}, depth FROM tuplock.blocking",
        a.pid().await
    );
    assert_eq!(
        watcher.rows(&tree).await,
        "b | a | t | table | acc | NULL | AccessExclusiveLock | AccessShareLock | TABLE acc | 1 | t | 1\n\
         c | b | f | table | acc | NULL | AccessShareLock | AccessExclusiveLock | ALTER TABLE acc ADD n int | 2 | t | 2"
    );
    a.run("COMMIT").await;
    futures_util::future::join_all(waits).await;
}

#[tokio::test]
async fn each_member_of_a_multixact_is_a_blocker_of_one_wait() {
    let stage = Stage::new();
    let [a, b, c, d, watcher] = bank(&stage).await;
    a.run("CREATE TABLE child (acc int REFERENCES acc)").await;
    run_each(&a, &["BEGIN", "INSERT INTO child VALUES (2)", "INSERT INTO child VALUES (1)"]).await;
    // The others meet a's lock on a version that a has never seen.
    watcher.run("UPDATE acc SET bal = 1").await;
    run_each(&b, &["BEGIN", "SELECT FROM acc WHERE id = 1 FOR SHARE"]).await;
    run_each(&c, &["BEGIN", "SAVEPOINT s", "SELECT FROM acc WHERE id = 1 FOR KEY SHARE", "RELEASE s"]).await;
    let blockers = "INSERT INTO child VALUES (1)\nSELECT FROM acc WHERE id = 1 FOR KEY SHARE\nSELECT FROM acc WHERE id = 1 FOR SHARE";
    let members = "SELECT query FROM tuplock.row_locks('acc') WHERE key = '(id)=(1)' \
                   AND bits = 'XMAX_IS_MULTI XMAX_LOCK_ONLY XMAX_KEYSHR_LOCK XMAX_EXCL_LOCK' ORDER BY 1";
    assert_eq!(watcher.rows(members).await, blockers);
    let lock = d.blocks(&watcher, "SELECT FROM acc WHERE id = 1 FOR UPDATE").await;
    assert_eq!(watcher.rows("SELECT blocker_query FROM tuplock.blocking ORDER BY 1").await, blockers);
    b.run("COMMIT").await;
    a.run("COMMIT").await;
    until(async || watcher.rows("SELECT blocker_application_name FROM tuplock.blocking").await == "c").await;
    c.run("COMMIT").await;
    lock.await.unwrap();
    assert_eq!(
        watcher.rows("SELECT blocker_query FROM tuplock.lock_waits WHERE wait_id = 1 ORDER BY 1").await,
        blockers
    );
    assert_eq!(watcher.rows("SELECT count(*) FROM tuplock.lock_waits").await, "3");
}

#[tokio::test]
async fn a_unique_key_leads_to_its_insert_even_in_a_prepared_transaction() {
    let stage = Stage::new();
    let [a, b, watcher] = bank(&stage).await;
    run_each(
        &a,
        &["BEGIN", "INSERT INTO acc VALUES (10, 0, 'new')", "UPDATE acc SET bal = 1", "PREPARE TRANSACTION 'p'"],
    )
    .await;
    let insert = b.blocks(&watcher, "INSERT INTO acc VALUES (11, 0, 'new')").await;
    assert_eq!(
        watcher.rows("SELECT blocker_pid, kind, key, blocker_query FROM tuplock.blocking").await,
        "0 | unique key | (email)=(new) | INSERT INTO acc VALUES (10, 0, 'new')"
    );
    a.run("ROLLBACK PREPARED 'p'").await;
    insert.await.unwrap();
}

#[tokio::test]
async fn an_ordinary_role_sees_only_its_own_queries_and_the_keys_that_it_may_read() {
    let stage = Stage::new();
    let [a, b, watcher] = bank(&stage).await;
    a.run("CREATE ROLE clerk LOGIN; GRANT DELETE ON acc TO clerk").await;
    let clerk = Session::connect(stage.config().user("clerk")).await;
    deadlock(&a, &b, &watcher).await;
    run_each(&a, &["BEGIN", "UPDATE acc SET bal = 1"]).await;
    let delete = clerk.blocks(&watcher, "DELETE FROM acc").await;
    a.run("ROLLBACK").await;
    delete.await.unwrap();
    let hidden = "<insufficient privilege>";
    let own = "SELECT query, blocker_query, key FROM tuplock.lock_waits WHERE pid = pg_backend_pid()";
    assert_eq!(clerk.rows(own).await, format!("DELETE FROM acc | {hidden} | {hidden}"));
    let texts = "SELECT DISTINCT unnest(ARRAY[query, blocker_query, key]) FROM tuplock.deadlocks";
    assert_eq!(clerk.rows(texts).await, hidden);
    for refused in ["SELECT tuplock.reset_history()", "SELECT * FROM tuplock.row_locks('acc')"] {
        assert!(clerk.transcript(refused).await.starts_with("ERROR 42501"), "{refused}");
    }
    a.run("GRANT SELECT ON acc TO clerk; GRANT pg_read_all_stats TO clerk").await;
    assert!(clerk.rows(own).await.starts_with("DELETE FROM acc | UPDATE acc SET bal = 1 | (id)=("));
}

#[tokio::test]
async fn history_is_bounded_and_can_be_reset() {
    let stage = Stage::with(Server::builder().setting("max_lock_history", "3"));
    let [a, b, watcher] = bank(&stage).await;
    for _ in 0..3 {
        deadlock(&a, &b, &watcher).await;
    }
    let kept = "SELECT (SELECT count(*) FROM tuplock.lock_waits), array_agg(deadlock_id) FROM tuplock.deadlocks";
    assert_eq!(watcher.rows(kept).await, "3 | {3,3}");
    watcher.run("SELECT tuplock.reset_history()").await;
    assert_eq!(watcher.rows(kept).await, "0 | NULL");
}

#[tokio::test]
async fn row_security_hides_keys_and_no_password_is_kept() {
    let stage = Stage::new();
    let [a, b, watcher] = bank(&stage).await;
    a.run("CREATE ROLE clerk; CREATE ROLE auditor BYPASSRLS; GRANT SELECT ON acc TO clerk, auditor").await;
    a.run("ALTER TABLE acc ENABLE ROW LEVEL SECURITY").await;
    a.run("BEGIN; UPDATE acc SET bal = 1 WHERE id = 4").await;
    let update = b.blocks(&watcher, "UPDATE acc SET bal = 2 WHERE id = 4").await;
    let assert_keys = async |source: &str| {
        for (role, key) in [("clerk", "<insufficient privilege>"), ("auditor", "(id)=(4)")] {
            watcher.run(&format!("SET ROLE {role}")).await;
            assert_eq!(watcher.rows(&format!("SELECT key FROM tuplock.{source}")).await, key);
        }
        watcher.run("RESET ROLE").await;
    };
    assert_keys("blocking").await;
    assert_keys("row_locks('acc')").await;
    a.run("COMMIT").await;
    update.await.unwrap();
    assert_keys("lock_waits").await;

    run_each(&a, &["BEGIN", "ALTER ROLE clerk PASSWORD 'one' LOGIN"]).await;
    let alter = b.blocks(&watcher, "ALTER USER clerk PASSWORD $$two$$").await;
    a.run("ROLLBACK").await;
    alter.await.unwrap();
    assert_eq!(
        watcher.rows("SELECT query, blocker_query FROM tuplock.lock_waits WHERE key IS NULL").await,
        "ALTER USER clerk PASSWORD ******** | ALTER ROLE clerk PASSWORD ******** LOGIN"
    );
}

#[tokio::test]
async fn the_schema_is_in_no_catalog_and_its_name_is_free() {
    let stage = Stage::new();
    let session = stage.session().await;
    let listed = "SELECT nspname FROM pg_namespace WHERE nspname = 'tuplock' UNION ALL \
                  SELECT relname FROM pg_class WHERE relname = 'lock_waits' OR oid = 'tuplock.deadlocks'::regclass";
    assert_eq!(session.rows(listed).await, "");
    for change in [
        "DROP VIEW tuplock.blocking",
        "ALTER VIEW tuplock.blocking RENAME TO b",
        "DELETE FROM tuplock.deadlocks",
        "GRANT ALL ON tuplock.blocking TO PUBLIC",
    ] {
        assert!(session.transcript(change).await.starts_with("ERROR"), "{change}");
    }
    session.run("CREATE SCHEMA tuplock; CREATE TABLE tuplock.blocking AS VALUES (1)").await;
    session.run("CREATE VIEW slow AS SELECT pid FROM tuplock.lock_waits").await;
    assert_eq!(session.rows("TABLE tuplock.blocking UNION TABLE slow").await, "1");
}

#[tokio::test]
async fn a_deadlock_across_segments_is_told_by_the_sessions_own_pids() {
    let cluster = Server::builder().segments(3).setting("gp_enable_global_deadlock_detector", "on");
    let stage = Stage::with(cluster.setting("gp_global_deadlock_detector_period", "10ms"));
    let [a, b, watcher] = stage.sessions().await;
    a.run("CREATE TABLE acc (id int PRIMARY KEY, bal int); INSERT INTO acc VALUES (1, 0), (2, 0)").await;
    run_each(&a, &["BEGIN", "UPDATE acc SET bal = 1 WHERE id = 1"]).await;
    run_each(&b, &["BEGIN", "DELETE FROM acc WHERE id = 2"]).await;
    let (first, second) = (a.pid().await, b.pid().await);
    let survivor = a.send("UPDATE acc SET bal = 1 WHERE id = 2");
    until(async || watcher.rows("SELECT pid, root_pid FROM tuplock.blocking").await == format!("{first} | {second}"))
        .await;
    assert!(b.transcript("UPDATE acc SET bal = 2 WHERE id = 1").await.contains("global deadlock detector"));
    survivor.await.unwrap();
    assert_eq!(
        watcher.rows("SELECT victim_pid, pid, key, blocker_query FROM tuplock.deadlocks").await,
        format!(
            "{second} | {second} | (id)=(1) | UPDATE acc SET bal = 1 WHERE id = 1\n\
             {second} | {first} | (id)=(2) | DELETE FROM acc WHERE id = 2"
        )
    );
    assert_eq!(watcher.rows("SELECT count(DISTINCT segment) FROM tuplock.deadlocks").await, "2");
    assert_eq!(watcher.rows("SELECT outcome FROM tuplock.lock_waits ORDER BY wait_id").await, "granted\ndeadlock");
}
