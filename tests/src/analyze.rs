//! What a script cannot show of `ANALYZE`: samples, other sessions, copies of a database, and background work.

use tuplock::Server;

use crate::client::{Session, Stage, until};

const BOUNDS: &str = "SELECT histogram_bounds FROM pg_stats WHERE tablename = 't'";

#[tokio::test]
async fn a_sample_of_a_large_table_is_spread_over_it_and_keeps_its_order() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE t (id int, mostly int) WITH (autovacuum_enabled = off, fillfactor = 10)").await;
    session.run("INSERT INTO t SELECT g, CASE WHEN g % 2 = 0 THEN 0 ELSE g END FROM generate_series(1, 19800) g").await;
    // The sample has 600 rows, and the table 900 full pages.
    session.run("SET default_statistics_target = 2; ANALYZE t").await;
    assert_eq!(session.rows("SELECT relpages, reltuples FROM pg_class WHERE relname = 't'").await, "900 | 19800");
    let of_id = "SELECT n_distinct, correlation, (histogram_bounds::text::int[])[2] BETWEEN 7000 AND 13000
                 FROM pg_stats WHERE attname = 'id'";
    assert_eq!(session.rows(of_id).await, "-1 | 1 | t");
    let of_mostly =
        "SELECT most_common_vals, most_common_freqs[1] BETWEEN 0.35 AND 0.65, n_distinct BETWEEN 250 AND 1100
                     FROM pg_stats WHERE attname = 'mostly'";
    assert_eq!(session.rows(of_mostly).await, "{0} | t | t");
}

#[tokio::test]
async fn others_see_the_counts_at_once_and_the_columns_after_the_commit() {
    let stage = Stage::new();
    let [analyst, other] = stage.sessions().await;
    analyst.run("CREATE TABLE t AS SELECT generate_series(1, 3) AS i").await;
    analyst.run("BEGIN; ANALYZE t").await;
    let seen = "SELECT reltuples, (SELECT count(*) FROM pg_stats) FROM pg_class WHERE relname = 't'";
    assert_eq!(other.rows(seen).await, "3 | 0");
    other.run("GRANT SELECT ON t TO PUBLIC").await;
    analyst.run("COMMIT").await;
    assert_eq!(other.rows(seen).await, "3 | 1");
}

#[tokio::test]
async fn a_copy_of_a_database_has_statistics_of_its_own() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE t AS SELECT generate_series(1, 3) AS i; ANALYZE t").await;
    session.run("CREATE DATABASE copy TEMPLATE postgres").await;
    session.run("INSERT INTO t VALUES (4); ANALYZE t").await;
    assert_eq!(Session::connect(stage.config().dbname("copy")).await.rows(BOUNDS).await, "{1,2,3}");
}

#[tokio::test]
async fn background_analyze_refreshes_the_columns() {
    let stage = Stage::with(Server::builder().setting("autovacuum_naptime", "1"));
    let session = stage.session().await;
    session.run("CREATE TABLE t WITH (autovacuum_analyze_threshold = 1) AS SELECT 1 AS i; ANALYZE t").await;
    session.run("INSERT INTO t VALUES (2), (3)").await;
    until(async || session.rows(BOUNDS).await == "{1,2,3}").await;
}

#[tokio::test]
async fn the_rows_of_all_segments_are_sampled() {
    let stage = Stage::with(Server::builder().segments(3));
    let session = stage.session().await;
    session.run("CREATE TABLE t (i int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 6); ANALYZE t").await;
    assert_eq!(session.rows(BOUNDS).await, "{1,2,3,4,5,6}");
    assert_eq!(session.rows("SELECT sum(reltuples) FROM pg_class WHERE relname IN ('t', 't_pkey')").await, "12");
}
