//! The counters of `pg_stat_database`.

use crate::client::{Stage, until};

#[tokio::test]
async fn a_deadlock_and_its_rollback_are_counted_and_outlive_their_sessions() {
    let stage = Stage::new();
    let [a, b, observer] = stage.sessions().await;
    observer.run("SELECT pg_stat_reset()").await;
    for (session, key) in [(&a, 1), (&b, 2)] {
        session.run(&format!("BEGIN; SET LOCAL deadlock_timeout = 10; SELECT pg_advisory_xact_lock({key})")).await;
    }
    let first = a.blocks(&observer, "SELECT pg_advisory_xact_lock(2)").await;
    b.transcript("SELECT pg_advisory_xact_lock(1)").await;
    first.await.unwrap();
    for session in [a, b] {
        session.run("COMMIT").await;
    }
    let counted = async |columns: &str| {
        observer
            .rows(&format!("SELECT concat_ws(' ', {columns}) FROM pg_stat_database WHERE datname = 'postgres'"))
            .await
    };
    until(async || counted("numbackends").await == "1").await;
    assert_eq!(counted("deadlocks, xact_rollback, xact_commit > 1, sessions").await, "1 1 t 3");
}
