//! What `sql/copy.sql` cannot show of `COPY`.

use bytes::Bytes;
use futures_util::{SinkExt, TryStreamExt};

use crate::client::{Stage, until};
use crate::raw::Raw;

#[tokio::test]
async fn binary_data_goes_out_and_back_in() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE a AS VALUES (1, 'é', ARRAY[1.50]), (NULL, '', NULL); CREATE TABLE b (LIKE a)").await;
    let data = session
        .client
        .copy_out("COPY a TO STDOUT (FORMAT binary)")
        .await
        .unwrap()
        .try_collect::<Vec<_>>()
        .await
        .unwrap()
        .concat();
    let load = "COPY b FROM STDIN (FORMAT binary)";
    assert!(
        session.copy_in(load, &data[..data.len() - 5]).await.starts_with("ERROR 22P04: unexpected EOF in COPY data")
    );
    assert_eq!(session.copy_in(load, &data).await, "(2)\n");
    assert_eq!(session.rows("TABLE b").await, "1 | é | {1.50}\nNULL |  | NULL");
}

#[tokio::test]
async fn a_byte_order_mark_is_named() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE t (n int, s text)").await;
    let error = session.copy_in("COPY t FROM STDIN (FORMAT csv)", "\u{feff}1,a\n".as_bytes()).await;
    assert!(
        error.starts_with("ERROR 22P02") && error.contains("HINT: The data begins with a byte order mark."),
        "{error}"
    );
    assert!(
        session
            .copy_in("COPY t (s) FROM STDIN", "\u{feff}a\n".as_bytes())
            .await
            .starts_with("WARNING 01000: the data begins with a byte")
    );
    assert_eq!(
        session.copy_in("COPY t FROM STDIN (FORMAT csv, HEADER)", "\u{feff}n,s\r\n1,a".as_bytes()).await,
        "(1)\n"
    );
}

#[tokio::test]
async fn a_copy_that_the_client_gives_up_loads_nothing() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    raw.query("CREATE TABLE t (n int)").await;
    for (kind, body) in [(b'Q', &b"COPY t FROM STDIN\0"[..]), (b'd', b"1\n2\n3\n"), (b'f', b"changed my mind\0")] {
        raw.send(kind, body).await;
    }
    assert_eq!(raw.replies().await, ["G", "E ERROR 57014 COPY from stdin failed: changed my mind", "Z I"]);
    assert_eq!(raw.query("SELECT count(*) FROM t").await[1], "D 0");
}

#[tokio::test]
async fn freeze_needs_a_heap_that_is_new() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    raw.query("CREATE TABLE t (n int)").await;
    assert!(raw.query("COPY t FROM STDIN (FREEZE)").await[1].starts_with("E ERROR 55000 cannot perform COPY FREEZE"));
}

#[tokio::test]
async fn the_servers_files_are_out_of_reach() {
    let stage = Stage::new();
    assert!(stage.session().await.transcript("COPY (SELECT 1) TO 'out.txt'").await.starts_with("ERROR 0A000"));
}

#[tokio::test]
async fn a_load_holds_its_table_and_indexes_while_it_waits_for_the_client() {
    let stage = Stage::new();
    let [loader, observer] = stage.sessions().await;
    loader.run("CREATE TABLE t (id int PRIMARY KEY)").await;
    let mut sink = Box::pin(loader.client.copy_in("COPY t FROM STDIN").await.unwrap());
    sink.send(Bytes::from_static(b"1\n")).await.unwrap();
    let waiting = "SELECT wait_event FROM pg_stat_activity WHERE query LIKE 'COPY%' AND state = 'active'";
    until(async || observer.rows(waiting).await == "ClientRead").await;
    let locked = "SELECT string_agg(relation::regclass::text, ' ' ORDER BY relation) FROM pg_locks WHERE mode = 'RowExclusiveLock'";
    assert_eq!(observer.rows(locked).await, "t t_pkey");

    // The client gives up.
    drop(sink);
    assert_eq!(loader.rows("SELECT count(*) FROM t").await, "0");
}

#[tokio::test]
async fn frozen_rows_show_in_an_older_snapshot() {
    let stage = Stage::new();
    let [loader, reader] = stage.sessions().await;
    loader.run("CREATE TABLE t (id int)").await;
    reader.run("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1").await;
    loader.run("BEGIN; TRUNCATE t").await;
    loader.copy_in("COPY t FROM STDIN (FREEZE)", b"1\n").await;
    loader.copy_in("COPY t FROM STDIN", b"2\n").await;
    loader.run("COMMIT").await;
    assert_eq!(reader.rows("SELECT id FROM t").await, "1");
}

#[tokio::test]
async fn freeze_needs_a_heap_that_this_very_subtransaction_made() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    raw.query("BEGIN; CREATE TABLE t (n int); SAVEPOINT s").await;
    let replies = raw.query("COPY t FROM STDIN (FREEZE)").await;
    assert!(replies[1].starts_with("E ERROR 55000 cannot perform COPY FREEZE"), "{replies:?}");
}
