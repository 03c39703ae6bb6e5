//! Transactions that leave their session, or lend it their snapshot.

use tuplock::Server;

use crate::client::{Stage, until};

#[tokio::test]
async fn a_prepared_transaction_blocks_as_pid_zero_even_its_own_session() {
    let stage = Stage::with(Server::builder().setting("max_prepared_transactions", "1"));
    let [seller, builder, manager] = stage.sessions().await;
    let pids = [seller.pid().await, builder.pid().await];
    seller.run("CREATE TABLE t AS VALUES (10)").await;
    seller.run("BEGIN; UPDATE t SET column1 = 9").await;
    let build = builder.blocks(&manager, "CREATE INDEX CONCURRENTLY ON t (column1)").await;
    seller.run("PREPARE TRANSACTION 'sale'").await;
    let update = seller.blocks(&manager, "UPDATE t SET column1 = column1 * 2 RETURNING *").await;
    for pid in pids {
        until(async || manager.rows(&format!("SELECT pg_blocking_pids({pid})")).await == "{0}").await;
    }
    assert_eq!(
        manager.transcript("BEGIN; PREPARE TRANSACTION 'more'").await,
        "ERROR 53200: maximum number of prepared transactions reached\n\
         HINT: Increase \"max_prepared_transactions\" (currently 1).\n"
    );
    manager.run("COMMIT PREPARED 'sale'").await;
    assert_eq!([update.await.unwrap(), build.await.unwrap()], ["column1\n18\n", ""]);
}

#[tokio::test]
async fn an_exported_snapshot_can_be_shared_while_its_transaction_runs() {
    let stage = Stage::new();
    let [leader, worker, writer] = stage.sessions().await;
    writer.run("CREATE TABLE t AS VALUES (1)").await;
    leader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; INSERT INTO t VALUES (2)").await;
    let import = format!("SET TRANSACTION SNAPSHOT '{}'", leader.rows("SELECT pg_export_snapshot()").await);
    writer.run("UPDATE t SET column1 = 3; CREATE TABLE later ()").await;
    let refused = worker.transcript(&format!("BEGIN ISOLATION LEVEL SERIALIZABLE; {import}")).await;
    assert!(refused.contains("cannot import a snapshot from a non-serializable transaction"), "{refused}");
    worker.run(&format!("ROLLBACK; BEGIN ISOLATION LEVEL REPEATABLE READ; {import}")).await;
    leader.run("COMMIT").await;
    writer.run("VACUUM t").await;
    assert_eq!(worker.rows("TABLE t").await, "1");
    assert_eq!(worker.rows("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").await, "t");
    let late = writer.transcript(&format!("BEGIN ISOLATION LEVEL REPEATABLE READ; {import}")).await;
    assert!(late.starts_with("ERROR 42704"), "{late}");
}
