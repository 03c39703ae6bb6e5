//! Background vacuum, which runs only on the real clock.

use tuplock::Server;

use crate::client::{Session, Stage, until};

/// Leaves more dead rows than may wait for the naptime.
const BACKLOG: &str = "INSERT INTO big SELECT generate_series(1, 21000); DELETE FROM big WHERE id > 1";

async fn counted(session: &Session, table: &str) -> String {
    session.rows(&format!("SELECT reltuples FROM pg_class WHERE relname = '{table}'")).await
}

#[tokio::test]
async fn a_backlog_is_vacuumed_at_once_and_a_small_table_is_left_alone() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE small AS SELECT generate_series(1, 500) AS id; DELETE FROM small").await;
    session.run(&format!("CREATE TABLE big (id int); {BACKLOG}")).await;
    until(async || counted(&session, "big").await == "1").await;
    assert_eq!(counted(&session, "small").await, "-1");
}

#[tokio::test]
async fn after_the_naptime_tables_are_analyzed_as_their_options_say() {
    let stage = Stage::with(Server::builder().setting("autovacuum_naptime", "1"));
    let session = stage.session().await;
    session
        .run(
            "CREATE TABLE disabled WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 100);
             CREATE TEMP TABLE mine AS SELECT generate_series(1, 100);
             CREATE TABLE few AS SELECT generate_series(1, 10);
             CREATE TABLE eager WITH (autovacuum_analyze_threshold = 5) AS SELECT generate_series(1, 10)",
        )
        .await;
    // Tables get their turns in the order in which they were made.
    until(async || counted(&session, "eager").await == "10").await;
    for table in ["disabled", "mine", "few"] {
        assert_eq!(counted(&session, table).await, "-1", "{table}");
    }
}

#[tokio::test]
async fn a_lock_request_cancels_background_vacuum_which_comes_back_later() {
    let stage = Stage::new();
    let [brake, user] = stage.sessions().await;
    user.run("CREATE TABLE big (id int PRIMARY KEY); INSERT INTO big SELECT generate_series(1, 21000)").await;
    // With the index locked the worker cannot finish, and keeps the table meanwhile.
    user.run("BEGIN; DELETE FROM big WHERE id > 1").await;
    let braking = brake.blocks(&stage.session().await, "BEGIN; ALTER INDEX big_pkey SET TABLESPACE pg_default").await;
    user.run("COMMIT").await;
    braking.await.unwrap();
    let worker = "SELECT backend_type, query, mode FROM pg_stat_activity JOIN pg_locks USING (pid)
                  WHERE relation = 'big'::regclass";
    let expected = "autovacuum worker | autovacuum: VACUUM public.big | ShareUpdateExclusiveLock";
    until(async || user.rows(worker).await == expected).await;

    user.run("SET deadlock_timeout = '1ms'; BEGIN; LOCK big; COMMIT").await;
    let log = stage.log();
    assert!(log.contains("canceling autovacuum task"), "{log}");
    assert!(log.contains("automatic vacuum of table \"postgres.public.big\""), "{log}");

    brake.run("ROLLBACK").await;
    until(async || counted(&user, "big").await == "1").await;
}

#[tokio::test]
async fn aborted_transactions_force_a_vacuum_of_every_table() {
    let stage = Stage::with(Server::builder().setting("autovacuum", "off"));
    let session = stage.session().await;
    session.run("CREATE TEMP TABLE idle AS SELECT 1; CREATE TABLE t (id int)").await;
    // The insert gives an xid to each level around it.
    let aborts = format!("BEGIN; {} INSERT INTO t VALUES (1); ROLLBACK", "SAVEPOINT s;".repeat(100));
    for _ in 0..201 {
        session.run(&aborts).await;
    }
    until(async || counted(&session, "idle").await == "1" && counted(&session, "t").await == "0").await;
}

#[tokio::test]
async fn a_slow_vacuum_to_prevent_wraparound_runs_with_autovacuum_off_and_does_not_give_way() {
    let stage = Stage::with(Server::builder().setting("autovacuum", "off").setting("autovacuum_naptime", "1"));
    let session = stage.session().await;
    session
        .run(
            "CREATE TABLE old WITH (autovacuum_freeze_max_age = 100000, autovacuum_vacuum_cost_delay = 100,
                 autovacuum_vacuum_cost_limit = 1) AS SELECT repeat('x', 1000) FROM generate_series(1, 10000)",
        )
        .await;
    session.run("DO $$ BEGIN FOR i IN 0..100000 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$").await;
    let worker = "SELECT query, wait_event, phase FROM pg_stat_activity JOIN pg_stat_progress_vacuum USING (pid)";
    let expected = "autovacuum: VACUUM public.old (to prevent wraparound) | VacuumDelay | scanning heap";
    until(async || session.rows(worker).await == expected).await;

    session.run("SET deadlock_timeout = '1ms'; SET lock_timeout = '100ms'").await;
    assert!(session.transcript("ALTER TABLE old ADD tag text").await.starts_with("ERROR 55P03"));
    assert!(!stage.log().contains("canceling autovacuum task"));

    session.run("SELECT pg_cancel_backend(pid) FROM pg_stat_progress_vacuum").await;
    until(async || stage.log().contains("canceling autovacuum task")).await;
}
