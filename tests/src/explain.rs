//! Where `EXPLAIN` and the printing of definitions stop. PostgreSQL has other answers here, so none can be recorded.

use crate::client::Stage;

#[tokio::test]
async fn explain_counts_a_log_record_for_each_changed_row_of_a_permanent_table() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE t (id int); CREATE UNLOGGED TABLE u (id int); SELECT pg_stat_reset_shared('wal')").await;
    let plan = async |sql: &str| session.rows(&format!("EXPLAIN (ANALYZE, WAL) {sql}")).await;
    let inserted = plan("INSERT INTO t SELECT generate_series(1, 5)").await;
    assert_eq!(
        (inserted.matches("WAL: ").count(), inserted.contains("WAL: records=5 bytes=")),
        (1, true),
        "{inserted}"
    );
    assert!(plan("DELETE FROM t WHERE id < 3").await.contains("WAL: records=2 bytes=12"));
    assert!(!plan("INSERT INTO u SELECT * FROM t").await.contains("WAL"));
    let json = session.rows("EXPLAIN (ANALYZE, WAL, FORMAT JSON) UPDATE t SET id = 0").await;
    assert!(json.contains("\"WAL Records\": 3") && json.contains("\"WAL Records\": 0"), "{json}");
    assert_eq!(session.rows("SELECT wal_records FROM pg_stat_wal").await, "10");
}

#[tokio::test]
async fn an_expression_whose_text_doubles_at_each_level_is_too_long_to_print() {
    let stage = Stage::new();
    let session = stage.session().await;
    let first = format!("'{}' = ''", "x".repeat(10_000));
    let test = format!("{}({first}){}", "(".repeat(40), " BETWEEN false AND true)".repeat(40));
    session.run(&format!("CREATE VIEW v AS SELECT {test} AS x")).await;
    let answer = session.transcript("SELECT pg_get_viewdef('v')").await;
    assert!(answer.starts_with("ERROR 54000"), "{answer}");
}
