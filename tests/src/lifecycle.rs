//! How sessions and servers end, and what that frees.

use std::io::ErrorKind;

use tokio::io::AsyncWriteExt;
use tokio_postgres::NoTls;
use tuplock::Server;

use crate::client::{Stage, until};
use crate::raw::Raw;

const WAITERS: &str = "SELECT count(*) FROM pg_locks WHERE NOT granted";

/// Says Terminate and closes its sending half, as node-postgres does. It can still read.
async fn leave(raw: &mut Raw) {
    raw.send(b'X', &[]).await;
    raw.0.shutdown().await.unwrap();
}

#[tokio::test]
async fn a_statement_keeps_its_place_and_commits_though_its_client_has_left() {
    let stage = Stage::new();
    let (mut leaver, holder) = (Raw::connect(&stage).await, stage.session().await);
    holder.run("CREATE TABLE t (i int); COMMIT; BEGIN; LOCK t").await;
    leaver.send(b'Q', b"INSERT INTO t SELECT generate_series(1, 5000)\0").await;
    drop(leaver);
    until(async || holder.rows(WAITERS).await == "1").await;
    holder.run("COMMIT").await;
    until(async || holder.rows("SELECT count(*) FROM pg_stat_activity").await == "1").await;
    assert_eq!(holder.rows("SELECT count(*) FROM t").await, "5000");
}

#[tokio::test]
async fn a_deadlock_s_victim_that_has_said_goodbye_still_gets_its_error() {
    let stage = Stage::new();
    let (mut victim, [other, watcher]) = (Raw::connect(&stage).await, stage.sessions().await);
    victim.query("SET deadlock_timeout = 20; SELECT pg_advisory_lock(1)").await;
    other.run("SET deadlock_timeout = '1h'; SELECT pg_advisory_lock(2)").await;
    let survivor = other.blocks(&watcher, "SELECT pg_advisory_lock(1)").await;
    victim.send(b'Q', b"SELECT pg_advisory_lock(2)\0").await;
    leave(&mut victim).await;
    assert!(victim.replies().await.contains(&"E ERROR 40P01 deadlock detected".into()));
    survivor.await.unwrap();
}

#[tokio::test]
async fn with_a_check_interval_a_client_that_leaves_frees_its_locks() {
    for endless in ["SELECT pg_advisory_lock(1)", "SELECT count(*) FROM (SELECT generate_series(1, 1e15::int8)) _"] {
        let stage = Stage::new();
        let (mut leaver, holder) = (Raw::connect(&stage).await, stage.session().await);
        holder.run("SELECT pg_advisory_lock(1)").await;
        leaver.query("SET client_connection_check_interval = 5").await;
        leaver.query("CREATE TEMP TABLE own (); SELECT pg_advisory_lock(2)").await;
        leaver.send(b'Q', format!("{endless}\0").as_bytes()).await;
        drop(leaver);
        holder.run("SELECT pg_advisory_lock(2)").await;
        assert_eq!(holder.rows("SELECT count(*) FROM pg_class WHERE relname = 'own'").await, "0");
        assert!(stage.log().contains("FATAL:  connection to client lost"));
    }
}

#[tokio::test]
async fn an_idle_session_is_told_that_it_is_terminated() {
    let stage = Stage::new();
    let (mut victim, admin) = (Raw::connect(&stage).await, stage.session().await);
    victim.query("BEGIN; CREATE TABLE lost ()").await;
    admin.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE state = 'idle in transaction'").await;
    assert_eq!(victim.replies().await, ["E FATAL 57P01 terminating connection due to administrator command"]);
    admin.run("CREATE TABLE lost ()").await;
}

#[tokio::test]
async fn each_session_timeout_has_its_own_error() {
    let stage = Stage::new();
    for (sql, error) in [
        ("SET idle_session_timeout = 5", "57P05 terminating connection due to idle-session timeout"),
        (
            "BEGIN; SET idle_in_transaction_session_timeout = 5",
            "25P03 terminating connection due to idle-in-transaction timeout",
        ),
        (
            "BEGIN; SET transaction_timeout = 5; SELECT pg_sleep(600)",
            "25P04 terminating connection due to transaction timeout",
        ),
    ] {
        let mut raw = Raw::connect(&stage).await;
        let replies = [raw.query(sql).await, raw.replies().await].concat();
        assert_eq!(replies.last().unwrap(), &format!("E FATAL {error}"));
    }
}

#[tokio::test]
async fn connections_past_the_limit_are_refused() {
    let stage = Stage::with(Server::builder().setting("max_connections", "4"));
    let _all = stage.sessions::<4>().await;
    let error = stage.config().connect(NoTls).await.err().unwrap();
    assert_eq!(error.as_db_error().unwrap().message(), "sorry, too many clients already");
}

#[tokio::test]
async fn dropping_a_server_ends_its_sessions_and_frees_its_port() {
    let stage = Stage::new();
    let (mut raw, port) = (Raw::connect(&stage).await, stage.server.address().port());
    assert_eq!(Server::builder().port(port).start().err().unwrap().kind(), ErrorKind::AddrInUse);
    drop(stage);
    assert_eq!(raw.replies().await, ["E FATAL 57P01 terminating connection due to administrator command"]);
    Server::builder().port(port).start().unwrap();
}

#[tokio::test]
async fn servers_in_one_process_share_nothing() {
    let stages: Vec<Stage> = (0..20).map(|_| Stage::new()).collect();
    let mut sessions = Vec::new();
    for stage in &stages {
        let session = stage.session().await;
        session.run("BEGIN; CREATE TABLE t (); SELECT pg_advisory_lock(1)").await;
        sessions.push(session);
    }
    assert_eq!(sessions[19].rows("SELECT count(*) FROM pg_stat_activity").await, "1");
}

#[test]
fn a_bad_setting_stops_the_start() {
    let error = Server::builder().setting("lock_timeout", "soon").start().err().unwrap();
    assert_eq!(
        (error.kind(), error.to_string().as_str()),
        (ErrorKind::InvalidInput, "invalid value for parameter \"lock_timeout\": \"soon\"")
    );
}

#[tokio::test]
async fn concurrent_transfers_keep_the_total() {
    let stage = Stage::with(Server::builder().setting("deadlock_timeout", "1ms"));
    let auditor = stage.session().await;
    auditor
        .run("CREATE TABLE acc (id int PRIMARY KEY, bal int); INSERT INTO acc SELECT generate_series(0, 4), 100")
        .await;
    let mut tellers = Vec::new();
    for (teller, session) in stage.sessions::<6>().await.into_iter().enumerate() {
        tellers.push(tokio::spawn(async move {
            for round in 0..100 {
                let (from, to) = ((teller + round) % 5, (teller * round + 1) % 5);
                let transfer = format!(
                    "UPDATE acc SET bal = bal - 1 WHERE id = {from}; UPDATE acc SET bal = bal + 1 WHERE id = {to}"
                );
                let answer = session.transcript(&transfer).await;
                assert!(answer == "(1)\n(1)\n" || answer.starts_with("ERROR 40P01"), "{answer}");
                assert_eq!(session.rows("SELECT sum(bal), count(*) FROM acc").await, "500 | 5");
            }
        }));
    }
    for teller in tellers {
        teller.await.unwrap();
    }
    assert_eq!(auditor.rows("SELECT sum(bal) FROM acc").await, "500");
}
