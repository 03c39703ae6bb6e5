//! Work that computes for long without waiting. It must hear timeouts and cancels, and must share its thread.
//!
//! Each statement here has too few rows to be stopped by their count, and would run for minutes.

use std::thread::available_parallelism;

use crate::client::{Stage, until};

const COSTLY_ROWS: &str = "SELECT count(sha512(repeat('x', 30000000 + n)::bytea)) FROM generate_series(1, 500) n";

#[tokio::test]
async fn a_timeout_ends_costly_work_of_each_kind() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("SET statement_timeout = '100ms'").await;
    for statement in [
        COSTLY_ROWS,
        "DO $$ BEGIN FOR n IN 1..200 LOOP PERFORM sha512(repeat('x', 30000000 + n)::bytea); END LOOP; END $$",
        "SELECT repeat('a', 1000000) LIKE '%' || repeat('a', 100000) || 'b%'",
        r"SELECT repeat('a', 50000) ~ '(a*)*\1b'",
        "SELECT list @> list FROM (SELECT ('[' || repeat('0,', 100000) || repeat('1,', 100000) || '2]')::jsonb) s (list)",
        "SELECT ('[' || repeat('0,', 2000) || '0]')::jsonb @? '$[*] ? (exists($[*] ? (exists($[*] ? (@ == 1)))))'",
    ] {
        let transcript = session.transcript(statement).await;
        assert!(transcript.starts_with("ERROR 57014"), "{statement}: {transcript}");
    }
}

#[tokio::test]
async fn the_sessions_on_a_busy_thread_are_served_and_can_cancel() {
    let stage = Stage::new();
    let busy = stage.session().await;
    let pid = busy.pid().await;
    let running = busy.send(COSTLY_ROWS);
    let is_active = format!("SELECT state FROM pg_stat_activity WHERE pid = {pid}");
    // Together these sessions are on every thread.
    let mut others = Vec::new();
    for _ in 0..available_parallelism().unwrap().get() {
        let other = stage.session().await;
        until(async || other.rows(&is_active).await == "active").await;
        others.push(other);
    }
    others[0].run(&format!("SELECT pg_cancel_backend({pid})")).await;
    assert!(running.await.unwrap().starts_with("ERROR 57014"));
}
