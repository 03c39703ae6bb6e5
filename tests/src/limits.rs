//! What harms only the connection that does it. The limits that need a process of their own are in `cli/limits.rs`.

use std::alloc::System;

use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tuplock::{CountingAllocator, Server};

use crate::client::{Session, Stage, until};
use crate::raw::Raw;

#[global_allocator]
static ALLOCATOR: CountingAllocator<System> = CountingAllocator(System);

#[tokio::test]
async fn a_statement_is_stopped_whatever_it_spends_its_memory_on() {
    let stage = Stage::with(Server::builder().setting("max_statement_memory", "3MB"));
    let [session, bystander] = stage.sessions().await;
    bystander.run("BEGIN; CREATE TABLE kept AS SELECT 1").await;
    session
        .run(
            "CREATE VIEW v AS SELECT n, repeat('x', 1000) || n AS pad FROM (SELECT generate_series(1, 1000000000) n) _",
        )
        .await;
    for sql in [
        "SELECT * FROM v ORDER BY pad",
        "SELECT count(*) FROM (SELECT DISTINCT pad FROM v) _",
        "SELECT count(*) FROM v GROUP BY pad",
        "SELECT FROM v a JOIN v b USING (pad)",
        "SELECT pad FROM v EXCEPT SELECT ''",
        "SELECT '' NOT IN (SELECT pad FROM v)",
        "WITH w AS MATERIALIZED (TABLE v) SELECT count(*) FROM w",
        "WITH RECURSIVE r (pad) AS (SELECT repeat('x', 1000) UNION ALL SELECT pad || '' FROM r, (VALUES (1), (2)) _) SELECT count(*) FROM r",
        "SELECT array_agg(pad) FROM v",
        "SELECT json_agg(v) FROM v",
        "SELECT repeat('x', 900000000)",
        "SELECT array_fill(1, ARRAY[40000000])",
        "SELECT string_to_array(repeat('x', 400000), NULL)",
        "CREATE TABLE big AS TABLE v",
        &format!("SELECT 1 IN (1{})", ", 1".repeat(200_000)),
    ] {
        let answer = session.transcript(sql).await;
        assert!(
            answer.starts_with("ERROR 53200: out of memory\nDETAIL: A statement may use at most 3072 kB."),
            "{sql:.99}: {answer:.99}"
        );
    }
    // A statement is charged neither with what it has freed again, nor with what earlier statements have kept.
    assert_eq!(session.rows("SELECT count(pad) FROM (TABLE v LIMIT 10000) _").await, "10000");
    session.run(&format!("CREATE TABLE t (LIKE v); {}", "INSERT INTO t TABLE v LIMIT 1000;".repeat(5))).await;
    assert_eq!(bystander.rows("COMMIT; TABLE kept").await, "1");
}

#[tokio::test]
async fn a_panic_ends_its_session_and_frees_its_locks() {
    let server = Server::builder().on_log(|entry| assert!(!entry.starts_with("WARNING"))).start().unwrap();
    let config = server.url().parse().unwrap();
    let (victim, other) = (Session::connect(&config).await, Session::connect(&config).await);
    victim.run("SELECT pg_advisory_lock(1); BEGIN; CREATE TABLE t ()").await;
    let waiting = other.blocks(&victim, "SELECT pg_advisory_lock(1); CREATE TABLE t ()").await;
    assert!(
        victim
            .transcript("BEGIN")
            .await
            .starts_with("FATAL XX000: terminating connection because of an internal error")
    );
    assert_eq!(waiting.await.unwrap(), "pg_advisory_lock\n\n");
}

#[tokio::test]
async fn a_client_that_never_reads_waits_alone_and_can_be_ended() {
    let stage = Stage::with(Server::builder().setting("max_statement_memory", "2MB"));
    let (mut deaf, admin) = (Raw::connect(&stage).await, stage.session().await);
    deaf.send(b'Q', b"SELECT pg_advisory_lock(1); SELECT repeat('x', 10000), generate_series(1, 1000000000)\0").await;
    let stuck = "FROM pg_stat_activity WHERE wait_event = 'ClientWrite'";
    until(async || admin.rows(&format!("SELECT pg_terminate_backend(pid) {stuck}")).await == "t").await;
    admin.run("SELECT pg_advisory_lock(1)").await;
    drop(deaf);
}

#[tokio::test]
async fn a_client_that_does_not_log_in_is_dropped() {
    let stage = Stage::with(
        Server::builder().setting("authentication_timeout", "1").password("p").setting("scram_iterations", "1"),
    );
    let mut silent = TcpStream::connect(stage.server.address()).await.unwrap();
    assert_eq!(Raw::start(&stage, 3 << 16, "").await.replies().await, ["R"]);
    assert_eq!(silent.read(&mut [0]).await.unwrap(), 0);
}

#[tokio::test]
async fn a_login_under_way_is_told_that_the_server_stops() {
    let stage = Stage::with(Server::builder().password("p").setting("scram_iterations", "1"));
    let mut raw = Raw::start(&stage, 3 << 16, "").await;
    raw.message().await;
    drop(stage);
    assert_eq!(raw.replies().await, ["E FATAL 57P03 the database system is shutting down"]);
}
