//! The demonstrations in the chapter on locks of Cloudberry's internals guide, and utility sessions.

use tokio_postgres::{Config, NoTls};

use super::{CANCELLED, cluster};
use crate::client::{Session, Stage, until};

const TABLE: &str = "CREATE TABLE t (id int, v int) DISTRIBUTED BY (id); INSERT INTO t VALUES (1, 0), (2, 0)";
const TABLE_LOCKS: &str = "SELECT gp_segment_id, mode FROM pg_locks WHERE relation = 't'::regclass ORDER BY 1, 2";

async fn segment(stage: &Stage, id: i32) -> Config {
    let port =
        stage.session().await.rows(&format!("SELECT port FROM gp_segment_configuration WHERE content = {id}")).await;
    format!("host=127.0.0.1 user=postgres port={port}").parse().unwrap()
}

async fn utility(stage: &Stage, id: i32) -> Session {
    Session::connect(segment(stage, id).await.options("-c gp_role=utility")).await
}

/// The locks on `t` after one statement, as `node mode`, without the word `Lock`.
async fn locks_of(session: &Session, sql: &str) -> String {
    session.run(&format!("BEGIN; {sql}")).await;
    let locks = session.rows(TABLE_LOCKS).await;
    session.run("ROLLBACK").await;
    locks.replace(" |", "").replace("Lock", "").replace('\n', ", ")
}

#[tokio::test]
async fn each_statement_takes_cloudberrys_locks() {
    let (off, on) = (cluster("off"), cluster("on"));
    let (off, on) = (off.session().await, on.session().await);
    off.run(TABLE).await;
    on.run(TABLE).await;
    let everywhere = |mode: &str| format!("-1 {mode}, 0 {mode}, 1 {mode}, 2 {mode}");
    let (upgraded, shared) = ("-1 Exclusive, 1 Exclusive", "-1 RowExclusive, 1 RowExclusive");
    let whole = "-1 AccessShare, -1 Exclusive, 1 Exclusive";
    for (sql, when_off, when_on) in [
        ("SELECT count(*) FROM t", &*everywhere("AccessShare"), &*everywhere("AccessShare")),
        ("SELECT FROM t WHERE id IS NULL", "-1 AccessShare, 0 AccessShare", "-1 AccessShare, 0 AccessShare"),
        ("INSERT INTO t VALUES (1) ON CONFLICT DO NOTHING", shared, shared),
        ("INSERT INTO t SELECT generate_series(1, 1)", &everywhere("RowExclusive"), &everywhere("RowExclusive")),
        ("UPDATE t SET v = 1 WHERE id = 1", upgraded, shared),
        ("DELETE FROM t WHERE id IN (1, 12)", upgraded, shared),
        ("DELETE FROM t WHERE v = 1", &everywhere("Exclusive"), &everywhere("RowExclusive")),
        ("SELECT FROM t WHERE id = 1 FOR SHARE", whole, "-1 AccessShare, -1 RowShare, 1 RowShare"),
        ("SELECT FROM (SELECT FROM t WHERE id = 1 FOR UPDATE) s", whole, whole),
        ("SET LOCAL optimizer = on; SELECT FROM t WHERE id = 1 FOR UPDATE", whole, whole),
        ("LOCK t IN SHARE MODE", &everywhere("Share"), &everywhere("Share")),
    ] {
        assert_eq!([locks_of(&off, sql).await, locks_of(&on, sql).await], [when_off, when_on], "{sql}");
    }

    on.run("BEGIN").await;
    on.client.query("SELECT FROM t WHERE id = $1 FOR UPDATE", &[&1]).await.unwrap();
    assert!(on.rows(TABLE_LOCKS).await.contains("-1 | ExclusiveLock"));
    on.run("DROP TABLE t; CREATE TABLE t (id int, v int) WITH (appendoptimized = true) DISTRIBUTED BY (id); COMMIT")
        .await;
    assert_eq!(locks_of(&on, "UPDATE t SET v = 1 WHERE id = 1").await, upgraded);
}

#[tokio::test]
async fn a_transaction_holds_its_distributed_xid_from_begin() {
    let stage = cluster("off");
    let session = stage.session().await;
    let own = "SELECT locktype, mode FROM pg_locks WHERE pid = pg_backend_pid() AND gp_segment_id = -1 AND relation IS NULL ORDER BY 1";
    assert_eq!(session.rows(own).await, "virtualxid | ExclusiveLock");
    session.run("BEGIN").await;
    assert_eq!(session.rows(own).await, "distributed xid | ExclusiveLock\nvirtualxid | ExclusiveLock");
    let processes = "SELECT count(DISTINCT l.pid) FROM pg_locks l JOIN pg_stat_activity a ON mppsessionid = sess_id WHERE a.pid = pg_backend_pid()";
    assert_eq!(session.rows(processes).await, "4");
}

#[tokio::test]
async fn an_upgraded_select_warns_and_blocks_and_locks_no_row() {
    let stage = cluster("off");
    let [holder, waiter, observer] = stage.sessions().await;
    holder.run(TABLE).await;
    for policy in ["NOWAIT", "SKIP LOCKED"] {
        holder.run("BEGIN; SELECT FROM t WHERE id = 1 FOR UPDATE").await;
        assert_eq!(observer.rows("SELECT xmax FROM t WHERE id = 1").await, "0");
        let waiting = waiter.blocks(&observer, &format!("SELECT id FROM t WHERE id = 1 FOR UPDATE {policy}")).await;
        holder.run("COMMIT").await;
        let warning = "WARNING 01000: Upgrade the lockmode to ExclusiveLock on table(t) and ignore the wait policy.";
        assert_eq!(waiting.await.unwrap(), format!("{warning}\nid\n1\n"));
    }
}

#[tokio::test]
async fn with_the_detector_on_each_segment_locks_its_own_rows() {
    let stage = cluster("on");
    let [holder, other] = stage.sessions().await;
    holder.run(&format!("{TABLE}, (3, 0)")).await;
    assert_eq!(holder.rows("BEGIN; SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE").await, "1");
    assert_eq!(other.rows("SELECT id FROM t FOR UPDATE SKIP LOCKED").await, "3");
    let refused = other.transcript("SELECT FROM t WHERE id = 1 FOR UPDATE NOWAIT").await;
    assert!(
        refused.starts_with("ERROR 55P03: could not obtain lock on row in relation \"t\"  (seg1 slice1 127.0.0.1:"),
        "{refused}"
    );
    let timed_out = other.transcript("SET lock_timeout = 1; DELETE FROM t WHERE id = 2").await;
    assert!(
        timed_out.starts_with("ERROR 55P03: canceling statement due to lock timeout  (seg0 127.0.0.1:"),
        "{timed_out}"
    );
}

/// Sends a statement, and returns once it waits on some node.
async fn blocks(session: &Session, observer: &Session, sql: &str) -> tokio::task::JoinHandle<String> {
    let running = session.send(sql);
    until(async || observer.rows("SELECT count(*) FROM gp_dist_wait_status()").await == "1").await;
    running
}

#[tokio::test]
async fn the_worker_breaks_a_deadlock_between_two_segments() {
    let stage = cluster("on");
    let [a, b, observer] = stage.sessions().await;
    let worker = "SELECT wait_event FROM pg_stat_activity WHERE backend_type = 'global deadlock detector process'";
    until(async || observer.rows(worker).await == "GlobalDeadLockDetectorMain").await;
    a.run(TABLE).await;
    a.run("BEGIN; UPDATE t SET v = 1 WHERE id = 2").await;
    b.run("BEGIN; UPDATE t SET v = 2 WHERE id = 1").await;
    let pid = b.pid().await;
    let younger = blocks(&b, &observer, "UPDATE t SET v = 2 WHERE id = 2").await;
    assert_eq!(observer.rows(&format!("SELECT pg_blocking_pids({pid})")).await, "{}");
    assert_eq!(a.transcript("UPDATE t SET v = 1 WHERE id = 1").await, "(1)\n");
    assert_eq!(younger.await.unwrap(), format!("ERROR 57014: {CANCELLED}\n"));
}

#[tokio::test]
async fn a_row_that_changed_during_a_wait_is_rechecked_only_where_no_rows_move() {
    let stage = cluster("on");
    let [a, b, observer] = stage.sessions().await;
    a.run("CREATE TABLE t (id int, v int); CREATE TABLE u AS VALUES (1, 1) DISTRIBUTED BY (column1)").await;
    let (bump, motion) =
        ("UPDATE t SET v = v + 1", "ERROR 40001: EvalPlanQual can not handle subPlan with Motion node");
    for (first, second, outcome) in [
        (bump, "UPDATE t SET v = 5 WHERE v = 1", ""),
        (bump, "UPDATE t SET v = 5 WHERE v < 3", "(1)"),
        (bump, "UPDATE t SET v = 5 FROM u WHERE id = column1", "(1)"),
        (bump, "UPDATE t SET v = 5 FROM u WHERE id = column2", motion),
        (bump, "UPDATE t SET id = 2", motion),
        ("UPDATE t SET id = 3", "UPDATE t SET id = 2", motion),
        (
            "UPDATE t SET id = 2",
            bump,
            "ERROR 40001: tuple to be locked was already moved to another partition or segment",
        ),
        (
            "DELETE FROM t",
            "UPDATE t SET id = 2",
            "ERROR 25P02: could not split update tuple which has been deleted by other",
        ),
    ] {
        a.run("DELETE FROM t; INSERT INTO t VALUES (1, 1)").await;
        a.run(&format!("BEGIN; {first}")).await;
        let waiting = blocks(&b, &observer, second).await;
        a.run("COMMIT").await;
        let answer = waiting.await.unwrap();
        assert!(answer.starts_with(outcome) && answer.is_empty() == outcome.is_empty(), "{second}: {answer}");
    }
}

#[tokio::test]
async fn a_cancel_reaches_the_segments_that_wait() {
    let stage = cluster("on");
    let [a, b, observer] = stage.sessions().await;
    a.run(TABLE).await;
    a.run("BEGIN; DELETE FROM t WHERE id = 1").await;
    let pid = b.pid().await;
    let waiting = blocks(&b, &observer, "DELETE FROM t").await;
    observer.run(&format!("SELECT pg_cancel_backend({pid})")).await;
    assert_eq!(waiting.await.unwrap(), "ERROR 57014: canceling statement due to user request\n");
    assert_eq!(b.rows("SELECT id FROM t WHERE id = 2 FOR UPDATE NOWAIT").await, "2");
}

#[tokio::test]
async fn a_segment_admits_only_utility_sessions_which_see_only_that_segment() {
    let stage = cluster("off");
    let session = stage.session().await;
    session.run(TABLE).await;
    let refusal = segment(&stage, 0).await.connect(NoTls).await.err().unwrap();
    assert_eq!(refusal.as_db_error().unwrap().message(), "connections to primary segments are not allowed");

    let inside = utility(&stage, 0).await;
    assert_eq!(inside.rows("SELECT next_multixact_id, next_multi_offset FROM pg_control_checkpoint()").await, "1 | 0");
    assert_eq!(locks_of(&inside, "UPDATE t SET v = 1").await, "0 RowExclusive");
    assert_eq!(locks_of(&inside, "SELECT FROM t FOR SHARE").await, "0 AccessShare, 0 Exclusive");
    inside.run("BEGIN; INSERT INTO t VALUES (12)").await;
    assert_eq!(inside.rows("SELECT gp_segment_id, id FROM t").await, "0 | 2\n0 | 12");
    let own =
        "SELECT locktype, mppsessionid FROM pg_locks WHERE pid = pg_backend_pid() AND relation IS NULL ORDER BY 1";
    assert_eq!(inside.rows(own).await, "transactionid | -1\nvirtualxid | -1");

    let dropping = blocks(&session, &stage.session().await, "DROP TABLE t").await;
    inside.run("COMMIT").await;
    assert_eq!(dropping.await.unwrap(), "");
    assert!(inside.transcript("CREATE TABLE u ()").await.starts_with("ERROR 0A000"));
}
