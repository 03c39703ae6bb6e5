//! The classic demonstrations of PostgreSQL's locking, each with the waits, views and messages that it gives there.

use tuplock::Server;

use crate::client::{Session, Stage, until};

async fn accounts(session: &Session) {
    session.run("CREATE TABLE acc (id int PRIMARY KEY, bal int); INSERT INTO acc VALUES (1, 10), (2, 20)").await;
}

#[tokio::test]
async fn a_reader_queues_behind_a_waiting_alter_table() {
    let stage = Stage::new();
    let [report, deploy, web, watch] = stage.sessions().await;
    let [r, d, w] = [report.pid().await, deploy.pid().await, web.pid().await];
    accounts(&watch).await;
    report.run("BEGIN; SELECT count(*) FROM acc").await;
    let sleep = report.send("SELECT pg_sleep(600)");
    let alter = deploy.blocks(&watch, "ALTER TABLE acc ADD COLUMN x int").await;
    let read = web.blocks(&watch, "SELECT * FROM acc").await;

    let activity =
        "SELECT pid, pg_blocking_pids(pid), wait_event_type, wait_event, left(query, 15) FROM pg_stat_activity
        WHERE datname = current_database() AND pid <> pg_backend_pid() ORDER BY pid";
    let expected = format!(
        "{r} | {{}} | Timeout | PgSleep | SELECT pg_sleep\n\
         {d} | {{{r}}} | Lock | relation | ALTER TABLE acc\n\
         {w} | {{{d}}} | Lock | relation | SELECT * FROM a"
    );
    until(async || watch.rows(activity).await == expected).await;
    let locks = "SELECT locktype, relation::regclass, mode, granted, pid FROM pg_locks WHERE relation = 'acc'::regclass ORDER BY pid";
    assert_eq!(
        watch.rows(locks).await,
        format!(
            "relation | acc | AccessShareLock | t | {r}\nrelation | acc | AccessExclusiveLock | f | {d}\nrelation | acc | AccessShareLock | f | {w}"
        )
    );

    watch.run(&format!("SELECT pg_cancel_backend({r})")).await;
    assert_eq!(sleep.await.unwrap(), "ERROR 57014: canceling statement due to user request\n");
    assert_eq!(alter.await.unwrap(), "");
    assert_eq!(read.await.unwrap(), "id | bal | x\n1 | 10 | NULL\n2 | 20 | NULL\n");
}

#[tokio::test]
async fn the_diagnosis_query_pairs_each_waiter_with_the_others_on_its_table() {
    let stage = Stage::new();
    let [holder, waiter, watch] = stage.sessions().await;
    let [h, w] = [holder.pid().await, waiter.pid().await];
    accounts(&watch).await;
    holder.run("BEGIN; LOCK acc").await;
    let read = waiter.blocks(&watch, "SELECT count(*) FROM acc").await;
    let diagnosis = "
        SELECT COALESCE(held.relation::regclass::text, held.locktype), wa.pid, wa.usename, wanted.mode, wa.query, ha.pid, held.mode, ha.query
        FROM pg_catalog.pg_locks wanted
        JOIN pg_stat_activity wa ON wa.pid = wanted.pid
        JOIN pg_catalog.pg_locks held ON (held.database = wanted.database AND held.relation = wanted.relation
            AND held.locktype = wanted.locktype AND held.pid != wanted.pid)
        JOIN pg_stat_activity ha ON ha.pid = held.pid
        WHERE NOT wanted.granted ORDER BY 2";
    assert_eq!(
        watch.rows(diagnosis).await,
        format!(
            "acc | {w} | postgres | AccessShareLock | SELECT count(*) FROM acc | {h} | AccessExclusiveLock | BEGIN; LOCK acc"
        )
    );
    holder.run("COMMIT").await;
    assert_eq!(read.await.unwrap(), "count\n2\n");
}

#[tokio::test]
async fn a_row_deadlock_fails_the_session_that_checks_and_logs_both_queries() {
    let stage = Stage::with(Server::builder().setting("log_lock_waits", "on").setting("deadlock_timeout", "5ms"));
    let [first, second, watch] = stage.sessions().await;
    let [a, b] = [first.pid().await, second.pid().await];
    accounts(&watch).await;
    first.run("BEGIN; UPDATE acc SET bal = 0 WHERE id = 1").await;
    second.run("BEGIN; UPDATE acc SET bal = 0 WHERE id = 2").await;
    let [xa, xb] = [first.rows("SELECT txid_current()").await, second.rows("SELECT txid_current()").await];
    let survivor = first.blocks(&watch, "UPDATE acc SET bal = 1 WHERE id = 2").await;
    until(async || {
        stage.log().contains(&format!("LOG:  process {a} still waiting for ShareLock on transaction {xb} after "))
    })
    .await;

    let cycle = [
        format!("Process {b} waits for ShareLock on transaction {xa}; blocked by process {a}."),
        format!("Process {a} waits for ShareLock on transaction {xb}; blocked by process {b}."),
    ];
    assert_eq!(
        second.transcript("UPDATE acc SET bal = 2 WHERE id = 1").await,
        format!(
            "ERROR 40P01: deadlock detected\nDETAIL: {}\nHINT: See server log for query details.\n\
             CONTEXT: while updating tuple (0,1) in relation \"acc\"\n",
            cycle.join("\n")
        )
    );
    assert_eq!(survivor.await.unwrap(), "(1)\n");
    let log = stage.log();
    for entry in [
        format!(
            "DETAIL:  Process holding the lock: {b}. Wait queue: {a}.\nCONTEXT:  while updating tuple (0,2) in relation \"acc\"\n"
        ),
        format!("LOG:  process {b} detected deadlock while waiting for ShareLock on transaction {xa} after "),
        format!(
            "ERROR:  deadlock detected\nDETAIL:  {}\n\tProcess {b}: UPDATE acc SET bal = 2 WHERE id = 1\n\
             \tProcess {a}: UPDATE acc SET bal = 1 WHERE id = 2\nHINT:  See server log for query details.\n\
             CONTEXT:  while updating tuple (0,1) in relation \"acc\"\nSTATEMENT:  UPDATE acc SET bal = 2 WHERE id = 1\n",
            cycle.join("\n\t")
        ),
        format!("LOG:  process {a} acquired ShareLock on transaction {xb} after "),
    ] {
        assert!(log.contains(&entry), "{entry}\nis not in\n{log}");
    }
}

#[tokio::test]
async fn a_deadlock_between_tables_points_at_the_table_in_the_statement() {
    let stage = Stage::new();
    let [first, second, watch] = stage.sessions().await;
    watch.run("CREATE TABLE t1 (bal int); CREATE TABLE t2 (bal int)").await;
    first.run("SET deadlock_timeout = '1h'; BEGIN; LOCK t1 IN EXCLUSIVE MODE").await;
    second.run("SET deadlock_timeout = '1ms'; BEGIN; LOCK t2 IN EXCLUSIVE MODE").await;
    let survivor = first.blocks(&watch, "UPDATE t2 SET bal = bal - 1").await;
    let oid = watch.rows("SELECT 't1'::regclass::oid").await;
    let error = second.transcript("UPDATE t1 SET bal = bal - 1").await;
    assert!(
        error.contains(&format!("waits for RowExclusiveLock on relation {oid} of database 5; blocked by process")),
        "{error}"
    );
    assert!(error.ends_with("POSITION: 8\n"), "{error}");
    assert_eq!(survivor.await.unwrap(), "");
}

#[tokio::test]
async fn two_sharers_turn_xmax_into_a_multixact() {
    let stage = Stage::new();
    let [first, second, watch] = stage.sessions().await;
    accounts(&watch).await;
    watch.run("CREATE EXTENSION pgrowlocks").await;
    let xmax = "SELECT xmax FROM acc WHERE id = 1";
    let next = "SELECT next_multixact_id FROM pg_control_checkpoint()";
    let multixact = watch.rows(next).await;

    first.run("BEGIN; SELECT FROM acc WHERE id = 1 FOR SHARE").await;
    let xa = first.rows("SELECT txid_current()").await;
    assert_eq!(watch.rows(xmax).await, xa);
    assert_eq!(watch.rows("SELECT count(*) FROM pg_locks WHERE locktype = 'tuple'").await, "0");

    second.run("BEGIN; SELECT FROM acc WHERE id = 1 FOR KEY SHARE").await;
    let xb = second.rows("SELECT txid_current()").await;
    assert_eq!(watch.rows(xmax).await, multixact);
    let members = "SELECT m.* FROM acc, pg_get_multixact_members(xmax) m WHERE id = 1";
    assert_eq!(watch.rows(members).await, format!("{xa} | sh\n{xb} | keysh"));
    assert_eq!(
        watch.rows("SELECT locked_row, multi, xids, modes FROM pgrowlocks('acc')").await,
        format!("(0,1) | t | {{{xa},{xb}}} | {{\"For Share\",\"For Key Share\"}}")
    );
}

#[tokio::test]
async fn the_first_waiter_for_a_row_holds_the_tuple_lock_and_the_next_queues_on_it() {
    let stage = Stage::new();
    let [holder, first, second, watch] = stage.sessions().await;
    accounts(&watch).await;
    holder.run("BEGIN; SELECT FROM acc WHERE id = 1 FOR UPDATE").await;
    assert_eq!(first.rows("SELECT bal FROM acc WHERE id = 1").await, "10");
    let one = first.blocks(&watch, "UPDATE acc SET bal = bal * 2 WHERE id = 1").await;
    let two = second.blocks(&watch, "UPDATE acc SET bal = bal * 3 WHERE id = 1").await;
    let locks = "SELECT locktype, page, tuple, mode, granted FROM pg_locks WHERE locktype = 'tuple' OR NOT granted ORDER BY pid, granted";
    assert_eq!(
        watch.rows(locks).await,
        "transactionid | NULL | NULL | ShareLock | f\ntuple | 0 | 1 | ExclusiveLock | t\ntuple | 0 | 1 | ExclusiveLock | f"
    );
    holder.run("COMMIT").await;
    assert_eq!([one.await.unwrap(), two.await.unwrap()], ["(1)\n", "(1)\n"]);
    assert_eq!(watch.rows("SELECT bal FROM acc WHERE id = 1").await, "60");
}

#[tokio::test]
async fn a_transaction_locks_its_virtual_xid_and_later_its_xid() {
    let stage = Stage::new();
    let [session, other] = stage.sessions().await;
    session.run("CREATE TABLE demo (n int)").await;
    let own = "SELECT locktype, relation::regclass, mode, fastpath FROM pg_locks
        WHERE pid = pg_backend_pid() AND (relation IS NULL OR relation = 'demo'::regclass) ORDER BY locktype";
    session.run("BEGIN; SELECT count(*) FROM demo").await;
    assert_eq!(session.rows(own).await, "relation | demo | AccessShareLock | t\nvirtualxid | NULL | ExclusiveLock | t");

    // A strong request moves the weak lock from the fast path to the lock table.
    other.run("BEGIN; LOCK demo IN SHARE MODE").await;
    session.run("SELECT txid_current()").await;
    assert_eq!(
        session.rows(own).await,
        "relation | demo | AccessShareLock | f\ntransactionid | NULL | ExclusiveLock | f\nvirtualxid | NULL | ExclusiveLock | t"
    );
}

#[tokio::test]
async fn lock_timeout_and_nowait_turn_a_wait_into_an_error() {
    let stage = Stage::with(Server::builder().setting("log_lock_failures", "on"));
    let [holder, other] = stage.sessions().await;
    accounts(&holder).await;
    holder.run("BEGIN; SELECT FROM acc FOR UPDATE").await;
    assert_eq!(
        other.transcript("SELECT FROM acc FOR SHARE NOWAIT").await,
        "ERROR 55P03: could not obtain lock on row in relation \"acc\"\n"
    );
    assert!(stage.log().contains("could not obtain ShareLock on transaction"), "{}", stage.log());
    holder.run("LOCK acc").await;
    other.run("SET lock_timeout = '5ms'").await;
    assert_eq!(
        other.transcript("SELECT count(*) FROM acc").await,
        "ERROR 55P03: canceling statement due to lock timeout\nPOSITION: 22\n"
    );
}

#[tokio::test]
async fn an_idle_transaction_is_ended_once_alter_system_sets_its_timeout() {
    let stage = Stage::new();
    let [idler, deploy] = stage.sessions().await;
    accounts(&deploy).await;
    deploy.run("ALTER SYSTEM SET idle_in_transaction_session_timeout = '20ms'").await;
    deploy.run("SELECT pg_reload_conf()").await;
    idler.run("BEGIN; SELECT * FROM acc").await;
    deploy.run("ALTER TABLE acc ADD COLUMN promo_code text").await;
    assert!(stage.log().contains("FATAL:  terminating connection due to idle-in-transaction timeout"));
    until(async || idler.client.is_closed()).await;
}

#[tokio::test]
async fn too_many_locks_run_out_of_shared_memory() {
    let stage =
        Stage::with(Server::builder().setting("max_locks_per_transaction", "10").setting("max_connections", "5"));
    let session = stage.session().await;
    assert_eq!(
        session.transcript("SELECT count(pg_advisory_xact_lock(n)) FROM generate_series(1, 10000) n").await,
        "ERROR 53200: out of shared memory\nHINT: You might need to increase \"max_locks_per_transaction\".\n"
    );
    assert_eq!(session.rows("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'").await, "0");
}
