//! The simple and extended protocols.

use std::time::{Duration, SystemTime};

use tokio::io::AsyncWriteExt;
use tokio_postgres::NoTls;
use tokio_postgres::types::Type;

use crate::client::{Session, Stage};
use crate::raw::Raw;

#[tokio::test]
async fn parameters_get_their_types_from_where_they_stand() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE t (id bigint, name varchar(5), at timestamptz)").await;
    let statement = session
        .client
        .prepare("UPDATE t SET name = $1 WHERE id = ANY ($2) AND at < $3 AND $4 RETURNING name, $5")
        .await
        .unwrap();
    assert_eq!(statement.params(), [Type::VARCHAR, Type::INT8_ARRAY, Type::TIMESTAMPTZ, Type::BOOL, Type::TEXT]);
    let name = &statement.columns()[0];
    assert_eq!((name.type_(), name.type_modifier(), name.column_id()), (&Type::VARCHAR, 9, Some(2)));
}

#[tokio::test]
async fn a_column_of_a_domain_is_described_with_the_modifier_of_its_base_type() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE DOMAIN code AS varchar(5); CREATE TABLE t AS SELECT 'a'::code AS c").await;
    let statement = session.client.prepare("SELECT c FROM t").await.unwrap();
    let column = &statement.columns()[0];
    assert_eq!((column.type_(), column.type_modifier()), (&Type::VARCHAR, 9));
    assert_eq!(
        session.rows("SELECT atttypmod FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum = 1").await,
        "-1"
    );
}

#[tokio::test]
async fn binary_values_go_there_and_back() {
    let stage = Stage::new();
    let session = stage.session().await;
    let when = SystemTime::UNIX_EPOCH + Duration::from_micros(1_700_000_000_123_456);
    let sql =
        "SELECT $1::int2 + 1, $2::float8 * 2, $3::text || '!', $4::int8[] || 3::int8, $5::timestamptz, NOT $6::bool";
    let row = session
        .client
        .query_one(sql, &[&7i16, &1.25f64, &"é", &vec![Some(1i64), None], &when, &None::<bool>])
        .await
        .unwrap();
    assert_eq!((row.get(0), row.get(1), row.get(2)), (8i32, 2.5f64, "é!"));
    assert_eq!((row.get(3), row.get(4), row.get(5)), (vec![Some(1i64), None, Some(3)], when, None::<bool>));
}

#[tokio::test]
async fn a_portal_with_a_row_limit_locks_only_the_rows_that_it_has_sent() {
    let stage = Stage::new();
    let (mut raw, other) = (Raw::connect(&stage).await, stage.session().await);
    other.run("CREATE TABLE t AS SELECT generate_series(1, 3) n").await;
    raw.query("BEGIN").await;
    raw.send(b'P', b"\0SELECT n FROM t FOR UPDATE\0\0\0").await;
    raw.send(b'B', b"p\0\0\0\0\0\0\0\0").await;
    raw.send(b'E', b"p\0\0\0\0\x02").await;
    assert_eq!(raw.sync().await, ["1", "2", "D 1", "D 2", "s", "Z T"]);
    assert_eq!(other.rows("SELECT n FROM t FOR UPDATE SKIP LOCKED").await, "3");
    raw.send(b'E', b"p\0\x7f\xff\xff\xff").await;
    assert_eq!(raw.sync().await, ["D 3", "C SELECT 1", "Z T"]);
    raw.query("COMMIT").await;
    raw.send(b'E', b"p\0\0\0\0\0").await;
    assert_eq!(raw.sync().await, ["E ERROR 34000 portal \"p\" does not exist", "Z I"]);
}

#[tokio::test]
async fn a_pipeline_is_one_transaction_and_skips_to_its_sync_after_an_error() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    raw.query("CREATE TABLE t (n int PRIMARY KEY)").await;
    for sql in ["INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (1)", "INSERT INTO t VALUES (2)"] {
        raw.extended(sql).await;
    }
    let duplicate = "E ERROR 23505 duplicate key value violates unique constraint \"t_pkey\"";
    assert_eq!(raw.sync().await, ["1", "2", "C INSERT 0 1", "1", "2", duplicate, "Z I"]);
    assert_eq!(raw.query("SELECT count(*) FROM t").await, ["T", "D 0", "C SELECT 1", "Z I"]);
}

#[tokio::test]
async fn a_prepared_statement_takes_its_locks_again_and_follows_the_schema() {
    let stage = Stage::new();
    let [reader, deploy, watch] = stage.sessions().await;
    deploy.run("CREATE TABLE t (n int); INSERT INTO t VALUES (1)").await;
    let statement = reader.client.prepare("SELECT n FROM t").await.unwrap();
    assert_eq!(reader.client.query(&statement, &[]).await.unwrap().len(), 1);
    deploy.run("BEGIN; DROP TABLE t; CREATE TABLE t (n int); INSERT INTO t VALUES (7)").await;
    let read = tokio::spawn(async move { reader.client.query_one(&statement, &[]).await.unwrap().get::<_, i32>(0) });
    crate::client::until(async || watch.rows("SELECT mode FROM pg_locks WHERE NOT granted").await == "AccessShareLock")
        .await;
    deploy.run("COMMIT").await;
    assert_eq!(read.await.unwrap(), 7);
}

#[tokio::test]
async fn the_status_and_changed_settings_come_with_each_ready() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    assert_eq!(raw.query("").await, ["I", "Z I"]);
    assert_eq!(
        raw.query("BEGIN; SET application_name = 'a'").await,
        ["C BEGIN", "C SET", "S application_name a", "Z T"]
    );
    assert_eq!(raw.query("SELECT 1/0").await, ["E ERROR 22012 division by zero", "S application_name", "Z E"]);
    assert_eq!(raw.query("COMMIT").await, ["C ROLLBACK", "Z I"]);
    assert_eq!(raw.query("COMMIT").await, ["N WARNING 25P01 there is no transaction in progress", "C COMMIT", "Z I"]);
}

#[tokio::test]
async fn startup_options_are_settings() {
    let stage = Stage::new();
    let session =
        Session::connect(stage.config().application_name("app").options(r"-c lock_timeout=2s --search-path=a,\ b"))
            .await;
    session.run("SET lock_timeout = 0; RESET lock_timeout").await;
    let shown = "SELECT current_setting('lock_timeout'), current_setting('search_path'), application_name FROM pg_stat_activity";
    assert_eq!(session.rows(shown).await, "2s | a, b | app");
}

#[tokio::test]
async fn a_login_that_cannot_work_says_why() {
    let stage = Stage::new();
    for (parameters, error) in [
        ("database\0nope\0", "E FATAL 3D000 database \"nope\" does not exist"),
        ("user\0nobody\0", "E FATAL 28000 role \"nobody\" does not exist"),
        ("options\0-c nope=1\0", "E FATAL 42704 unrecognized configuration parameter \"nope\""),
    ] {
        assert_eq!(Raw::start(&stage, 3 << 16, parameters).await.replies().await.last().unwrap(), error);
    }
    assert!(
        Raw::start(&stage, 2 << 16, "").await.replies().await[0]
            .starts_with("E FATAL 0A000 unsupported frontend protocol 2.0")
    );
    assert_eq!(Raw::start(&stage, 3 << 16 | 3, "").await.replies().await[..2], ["v 196610", "R"]);
    assert_eq!(Raw::start(&stage, 3 << 16, "_pq_.new\0on\0").await.replies().await[..2], ["v 196608", "R"]);
}

#[tokio::test]
async fn a_cancel_request_ends_a_lock_wait() {
    let stage = Stage::new();
    let [holder, waiter] = stage.sessions().await;
    holder.run("SELECT pg_advisory_lock(1)").await;
    let waiting = waiter.blocks(&holder, "SELECT pg_advisory_lock(1)").await;
    waiter.client.cancel_token().cancel_query(NoTls).await.unwrap();
    assert_eq!(waiting.await.unwrap(), "ERROR 57014: canceling statement due to user request\n");
    assert_eq!(waiter.rows("SELECT 1").await, "1");
}

#[tokio::test]
async fn a_position_counts_characters() {
    let stage = Stage::new();
    assert_eq!(
        stage.session().await.transcript("SELECT 'é€', nope").await,
        "ERROR 42703: column \"nope\" does not exist\nPOSITION: 14\n"
    );
}

#[tokio::test]
async fn a_bad_message_harms_only_its_own_connection() {
    let stage = Stage::new();
    let (mut raw, other) = (Raw::connect(&stage).await, stage.session().await);
    other.run("BEGIN; CREATE TABLE kept ()").await;
    raw.send(b'Q', b"SELECT '\xff'\0").await;
    assert_eq!(raw.replies().await, ["E ERROR 22021 invalid byte sequence for encoding \"UTF8\": 0xff", "Z I"]);
    for (kind, body) in [(b'B', &b"\0\0\x7f"[..]), (b'P', b"x"), (b'E', b""), (b'D', b""), (b'C', b"")] {
        raw.send(kind, body).await;
        assert_eq!(raw.sync().await, ["E ERROR 08P01 invalid message format", "Z I"], "{}", kind as char);
    }
    raw.0.write_all(b"Q\x7f\xff\xff\xff").await.unwrap();
    assert_eq!(raw.replies().await, ["E FATAL 08P01 invalid message length"]);
    other.run("COMMIT; SELECT FROM kept").await;
}

#[tokio::test]
async fn long_statements_work_and_deep_ones_are_refused() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE t (n int PRIMARY KEY); INSERT INTO t VALUES (1999)").await;
    let list = |count: u32, item: &str, separator: &str| {
        (0..count).map(|n| item.replace('#', &n.to_string())).collect::<Vec<_>>().join(separator)
    };
    assert_eq!(session.rows(&format!("SELECT n FROM t WHERE {}", list(2000, "n = #", " OR "))).await, "1999");
    assert_eq!(session.rows(&format!("SELECT n FROM t WHERE n IN ({})", list(50_000, "#", ","))).await, "1999");
    assert_eq!(session.rows(&format!("SELECT {} FROM t", list(900, "n", "+"))).await, "1799100");
    assert_eq!(session.rows(&format!("SELECT count(*) FROM ({}) s", list(400, "SELECT #", " UNION "))).await, "400");
    assert_eq!(session.rows(&format!("SELECT count(*) FROM {}", list(40, "t t#", ","))).await, "1");
    assert!(session.transcript(&format!("SELECT {} FROM t", list(50_000, "n", "+"))).await.starts_with("ERROR 54001"));
}

#[tokio::test]
async fn the_function_call_message_calls_a_function_by_its_oid() {
    const LO_GET: u32 = 3458;
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    raw.query("SELECT lo_from_bytea(7, 'hello')").await;
    // The one argument is text, and the result is binary.
    let call = |function: u32, number| [&function.to_be_bytes()[..], &[0, 0, 0, 1, 0, 0, 0, 1, number, 0, 1]].concat();
    raw.send(b'F', &call(LO_GET, b'7')).await;
    assert_eq!(raw.message().await, Some((b'V', b"\0\0\0\x05hello".to_vec())));
    assert_eq!(raw.replies().await, ["Z I"]);
    raw.send(b'F', &call(LO_GET, b'8')).await;
    assert_eq!(raw.replies().await, ["E ERROR 42704 large object 8 does not exist", "Z I"]);
    raw.send(b'F', &call(1, b'7')).await;
    assert_eq!(raw.replies().await, ["E ERROR 42883 function with OID 1 does not exist", "Z I"]);
}
