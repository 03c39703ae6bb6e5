//! Where `EXPLAIN` and the printing of definitions stop. PostgreSQL has other answers here, so none can be recorded.

use crate::client::Stage;

#[tokio::test]
async fn explain_refuses_to_count_log_records() {
    let stage = Stage::new();
    let session = stage.session().await;
    let answer = session.transcript("EXPLAIN (ANALYZE, WAL) SELECT 1").await;
    assert!(answer.starts_with("ERROR 0A000"), "{answer}");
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
