//! The server log obeys the `log_*` settings. The entries are PostgreSQL's, with each number of milliseconds as `_`.

use tuplock::Server;

use crate::client::{Session, Stage, until};
use crate::raw::Raw;

/// What `work` adds to the log.
async fn logged(stage: &Stage, work: impl AsyncFnOnce()) -> Vec<String> {
    let before = stage.log().len();
    work().await;
    let timeless = |line: &str| match line.split_once("duration: ").zip(line.split_once(" ms")) {
        Some(((start, _), (_, end))) => format!("{start}duration: _ ms{end}"),
        None => line.into(),
    };
    stage.log()[before..].lines().map(timeless).collect()
}

async fn log_of(stage: &Stage, session: &Session, sql: &str) -> Vec<String> {
    logged(stage, async || drop(session.transcript(sql).await)).await
}

/// Binds a text and a null to statement `s` and portal `p`, and runs that in two parts.
async fn run_bound(raw: &mut Raw, sql: &str) {
    raw.send(b'C', b"Ss\0").await;
    raw.send(b'P', format!("s\0{sql}\0\0\0").as_bytes()).await;
    raw.send(b'B', b"p\0s\0\0\0\0\x02\0\0\0\x06it's 1\xff\xff\xff\xff\0\0").await;
    raw.send(b'E', b"p\0\0\0\0\x01").await;
    raw.send(b'E', b"p\0\0\0\0\0").await;
    raw.sync().await;
}

#[tokio::test]
async fn each_statement_is_logged_from_its_own_class_on() {
    let classes = ["none", "ddl", "mod", "all"];
    for (level, class) in classes.iter().enumerate() {
        let stage = Stage::with(Server::builder().setting("log_statement", *class));
        let session = stage.session().await;
        for (sql, least) in [
            ("CREATE TABLE t (i int PRIMARY KEY)", "ddl"),
            ("SELECT 1 INTO u", "ddl"),
            ("SELECT 1; COMMENT ON TABLE t IS 'x'", "ddl"),
            ("ALTER SYSTEM RESET work_mem", "ddl"),
            ("EXPLAIN ANALYZE INSERT INTO t VALUES (1)", "mod"),
            ("PREPARE p AS DELETE FROM t", "mod"),
            ("EXECUTE p", "mod"),
            ("TRUNCATE t", "mod"),
            ("UPDATE t SET i = 1 WHERE i = 1", "mod"),
            ("UPDATE t SET i = 2 WHERE i = 2", "mod"),
            ("UPDATE t SET i = 3 WHERE i = 3", "mod"),
            ("UPDATE t SET i = 4 WHERE i = 4", "mod"),
            ("EXPLAIN INSERT INTO t VALUES (1)", "all"),
            ("WITH w AS (DELETE FROM t) SELECT 1", "all"),
            ("REINDEX TABLE t", "all"),
            ("DO 'BEGIN DROP TABLE u; END'", "all"),
            ("", "all"),
        ] {
            let expected = classes[..=level].contains(&least).then(|| format!("LOG:  statement: {sql}"));
            assert_eq!(log_of(&stage, &session, sql).await.first(), expected.as_ref(), "{sql} with {class}");
        }
    }
}

#[tokio::test]
async fn a_duration_names_its_statement_unless_that_is_logged_already() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("PREPARE p AS SELECT 1").await;
    let (statement, prepare) = ("LOG:  statement: EXECUTE p", "DETAIL:  prepare: PREPARE p AS SELECT 1");
    for (setting, expected) in [
        ("log_min_duration_statement = '1h'", &[][..]),
        ("log_duration = on", &["LOG:  duration: _ ms"]),
        ("log_min_duration_statement = 0", &["LOG:  duration: _ ms  statement: EXECUTE p", prepare]),
        ("log_statement = 'all'", &[statement, prepare, "LOG:  duration: _ ms"]),
    ] {
        session.run(&format!("SET {setting}")).await;
        assert_eq!(log_of(&stage, &session, "EXECUTE p").await, expected, "{setting}");
    }
    session.run("RESET ALL; SET log_statement = 'all'; SET client_min_messages = log").await;
    assert_eq!(session.transcript("BEGIN").await, "LOG 00000: statement: BEGIN\n");
}

#[tokio::test]
async fn each_message_of_the_extended_protocol_is_logged_with_its_parameters() {
    let stage = Stage::new();
    let (mut raw, sql) = (Raw::connect(&stage).await, "SELECT $1::text, $2::int FROM generate_series(1, 2)");
    raw.query("SET log_min_duration_statement = 0").await;
    let parameters = "DETAIL:  Parameters: $1 = 'it''s 1', $2 = NULL";
    let timed = |message| format!("LOG:  duration: _ ms  {message}: {sql}");
    let [parse, bind, execute, fetch] = ["parse s", "bind s/p", "execute s/p", "execute fetch from s/p"].map(timed);
    let entries = logged(&stage, async || run_bound(&mut raw, sql).await).await;
    assert_eq!(entries, [&parse, &bind, parameters, &execute, parameters, &fetch, parameters]);

    raw.query("RESET ALL; SET log_statement = 'all'; SET log_parameter_max_length = 4").await;
    let entries = logged(&stage, async || run_bound(&mut raw, sql).await).await;
    assert_eq!(entries[..2], [&format!("LOG:  execute s/p: {sql}"), "DETAIL:  Parameters: $1 = 'it''s...', $2 = NULL"]);
    raw.query("SET log_parameter_max_length = 0").await;
    assert_eq!(logged(&stage, async || run_bound(&mut raw, sql).await).await.len(), 2);
}

#[tokio::test]
async fn an_error_shows_parameters_only_on_request() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    let (unreadable, failing) = ("SELECT $1::int, $2::int", "SELECT $1::text, $2::int, 1 / (random() * 0)::int");
    for (limit, sql, context) in [
        (0, unreadable, Some("portal \"p\" parameter $1 = '...'")),
        (2, unreadable, Some("portal \"p\" parameter $1 = 'it...'")),
        (0, failing, None),
        (-1, failing, Some("portal \"p\" with parameters: $1 = 'it''s 1', $2 = NULL")),
    ] {
        raw.query(&format!("SET log_parameter_max_length_on_error = {limit}")).await;
        let entries = logged(&stage, async || run_bound(&mut raw, sql).await).await;
        assert_eq!(entries.iter().find_map(|it| it.strip_prefix("CONTEXT:  ")), context);
    }
}

#[tokio::test]
async fn levels_and_verbosity_decide_what_is_said_of_a_message() {
    let stage = Stage::new();
    let session = stage.session().await;
    let sql = "DO $$BEGIN RAISE NOTICE 'n'; RAISE WARNING 'w'; RAISE LOG 'l'; EXECUTE 'SELECT nope'; END$$";
    for (settings, expected) in [
        ("", "WARNING CONTEXT LOG CONTEXT STATEMENT ERROR QUERY CONTEXT STATEMENT"),
        ("SET log_error_verbosity = terse", "WARNING LOG STATEMENT ERROR STATEMENT"),
        ("SET log_min_error_statement = log", "WARNING LOG STATEMENT ERROR"),
        ("SET log_min_error_statement = panic; SET log_min_messages = notice", "NOTICE WARNING LOG ERROR"),
        ("SET log_min_messages = log", "LOG"),
        ("SET log_error_verbosity = verbose", "LOG CONTEXT LOCATION"),
        ("SET log_min_messages = fatal", ""),
    ] {
        session.run(settings).await;
        let entries = log_of(&stage, &session, sql).await;
        let labels: Vec<_> = entries.iter().filter_map(|it| Some(it.split_once(":  ")?.0)).collect();
        assert_eq!(labels.join(" "), expected, "{settings}");
    }
    session.run("RESET log_min_messages").await;
    let entries = log_of(&stage, &session, sql).await;
    assert!(entries.contains(&"ERROR:  42703: column \"nope\" does not exist at character 8".into()), "{entries:?}");
}

#[tokio::test]
async fn a_connection_is_logged_from_its_receipt_to_its_end() {
    let stage = Stage::with(Server::builder().setting("log_connections", "all").setting("log_disconnections", "on"));
    let mut raw = Raw::connect(&stage).await;
    let host = format!("host=127.0.0.1 port={}", raw.0.local_addr().unwrap().port());
    raw.query("BEGIN").await;
    drop(raw);
    until(async || stage.log().contains("disconnection")).await;
    let log = stage.log();
    let starts = [
        &format!("connection received: {host}"),
        "connection authenticated: user=\"postgres\" method=trust",
        "connection authorized: user=postgres database=postgres",
        "connection ready: setup total=",
        "unexpected EOF on client connection with an open transaction",
        "disconnection: session time: 0:",
    ];
    assert_eq!(log.lines().count(), starts.len(), "{log}");
    assert!(log.lines().zip(starts).all(|(line, start)| line.starts_with(&format!("LOG:  {start}"))), "{log}");
    assert!(log.ends_with(&format!(" user=postgres database=postgres {host}\n")), "{log}");
}
