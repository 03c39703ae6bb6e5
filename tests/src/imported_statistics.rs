//! `tuplock.plan_from_statistics`, and a server that is started with a dump of statistics.

use std::fs;

use tuplock::{Builder, Server};

use crate::client::{Session, Stage, until};

const DUMP: &str = include_str!("../production-statistics.sql");
const IMPORT: &str = "SELECT pg_restore_relation_stats('schemaname', 'public', 'relname', 'job', 'relpages', 1000, 'reltuples', 1e5::real)";
const PAGES: &str = "SELECT string_agg(relpages::text, ' ' ORDER BY relname) FROM pg_class WHERE relname LIKE 'job%'";
const COLUMNS: &str = "SELECT string_agg(concat(attname, most_common_vals, histogram_bounds), ' ') FROM pg_stats";

fn with_dump() -> Builder {
    Server::builder().statistics(concat!(env!("CARGO_MANIFEST_DIR"), "/production-statistics.sql"))
}

async fn estimate(session: &Session, sql: &str) -> String {
    let plan = session.rows(&format!("EXPLAIN {sql}")).await;
    plan.split([' ', '\n']).find_map(|word| word.strip_prefix("rows=")).unwrap().into()
}

#[tokio::test]
async fn imported_sizes_count_at_face_value_only_with_the_setting() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE job AS SELECT 1 AS id").await;
    session.rows(IMPORT).await;
    assert_eq!(estimate(&session, "TABLE job").await, "100");
    session.run("SET tuplock.plan_from_statistics = on").await;
    assert_eq!(estimate(&session, "TABLE job").await, "100000");
    for keeps_them in ["CREATE INDEX ON job (id)", "VACUUM job", "TRUNCATE job", "VACUUM FULL job"] {
        session.run(keeps_them).await;
        assert_eq!(estimate(&session, "TABLE job").await, "100000", "{keeps_them}");
    }
    session.run("INSERT INTO job VALUES (1), (2); ANALYZE job").await;
    assert_eq!(estimate(&session, "TABLE job").await, "2");
}

#[tokio::test]
async fn background_work_leaves_imported_statistics_alone() {
    let stage = Stage::with(Server::builder().setting("autovacuum_naptime", "1"));
    let session = stage.session().await;
    session.run("ALTER DATABASE postgres SET tuplock.plan_from_statistics = on; CREATE TABLE job (id int)").await;
    session.rows(IMPORT).await;
    session.run("INSERT INTO job SELECT generate_series(1, 200); DELETE FROM job WHERE id > 1").await;
    session.run("CREATE TABLE later AS SELECT generate_series(1, 200)").await;
    let done = "SELECT relname, autovacuum_count, autoanalyze_count FROM pg_stat_user_tables ORDER BY 1";
    until(async || session.rows(done).await == "job | 1 | 0\nlater | 0 | 1").await;
    assert_eq!(session.rows(PAGES).await, "1000");
}

#[tokio::test]
async fn a_dump_applies_to_each_table_index_and_column_as_it_appears() {
    let stage = Stage::with(with_dump());
    stage.session().await.run("CREATE DATABASE test").await;
    let session = Session::connect(stage.config().dbname("test")).await;
    session.run("CREATE TABLE task (id int); INSERT INTO task VALUES (1); ALTER TABLE task RENAME TO job").await;
    assert_eq!(estimate(&session, "TABLE job").await, "10000000");
    assert_eq!(session.rows(COLUMNS).await, "id{1,5000000,10000000}");
    session.run("ALTER TABLE job ADD PRIMARY KEY (id); CREATE TYPE state AS ENUM ('new')").await;
    session.run("ALTER TABLE job ADD state state").await;
    assert_eq!(session.rows(COLUMNS).await, "id{1,5000000,10000000} state");
    assert!(stage.log().contains("invalid input value for enum state: \"done\""), "{}", stage.log());
    session.run("ALTER TYPE state ADD VALUE 'done'").await;
    for keeps_them in
        ["ALTER TABLE job ALTER id TYPE bigint", "REINDEX TABLE CONCURRENTLY job", "ANALYZE", "TRUNCATE job"]
    {
        session.run(keeps_them).await;
        assert_eq!(session.rows(PAGES).await, "50000 27421", "{keeps_them}");
        assert_eq!(session.rows(COLUMNS).await, "id{1,5000000,10000000} state{done,new}", "{keeps_them}");
    }
}

#[tokio::test]
async fn a_dump_applies_to_the_tables_of_a_data_directory() {
    let folder = tempfile::tempdir().unwrap();
    let first = Stage::with(Server::builder().data_dir(folder.path()));
    first.session().await.run("CREATE TABLE job (id int PRIMARY KEY)").await;
    drop(first);
    let second = Stage::with(with_dump().data_dir(folder.path()));
    assert_eq!(second.session().await.rows(PAGES).await, "50000 27421");
}

#[tokio::test]
async fn a_dump_saved_on_windows_loads() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, format!("\u{feff}\r\n{}", DUMP.replace('\n', "\r\n\r\n"))).unwrap();
    let stage = Stage::with(Server::builder().statistics(file.path()));
    let session = stage.session().await;
    session.run("CREATE TABLE job (id int PRIMARY KEY)").await;
    assert_eq!(session.rows(PAGES).await, "50000 27421");
}

#[test]
fn a_bad_dump_gets_its_line_and_cause() {
    for (text, expected) in [
        (DUMP.replace("'27421'", "'many'"), ":48: invalid input syntax for type integer: \"many\""),
        (DUMP.replace("'avg_width'", "'width'"), ":19: unrecognized argument name: \"width\""),
        (DUMP.replace("'attname', 'id',", ""), ":19: must specify either \"attname\" or \"attnum\""),
        (DUMP.replace("'relpages', '50000'", "'relpages', , '50000'"), ":14: syntax error at or near \",\""),
        (format!("\nCREATE TABLE t ();\n{DUMP}"), ":2: this CREATE TABLE statement restores no statistics"),
        (format!("\\connect other\n{DUMP}"), ":1: this command of psql has no place among statistics"),
        ("SET statement_timeout = 0;".into(), ": it holds no statistics"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, text).unwrap();
        let error = Server::builder().statistics(file.path()).start().err().unwrap().to_string();
        assert!(error.starts_with(&format!("{}{expected}", file.path().display())), "{error}");
    }
}
