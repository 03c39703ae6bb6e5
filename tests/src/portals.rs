//! Cursors and notifications, where the protocol shows more of them than SQL does.

use crate::client::Stage;
use crate::raw::Raw;

#[tokio::test]
async fn a_portal_is_a_cursor_and_a_cursor_is_a_portal() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    raw.query("BEGIN; DECLARE c CURSOR FOR SELECT generate_series(1, 3)").await;
    raw.send(b'E', b"c\0\0\0\0\x02").await;
    raw.send(b'P', b"\0SELECT generate_series(7, 9)\0\0\0").await;
    raw.send(b'B', b"p\0\0\0\0\0\0\0\0").await;
    assert_eq!(raw.sync().await, ["D 1", "D 2", "s", "1", "2", "Z T"]);
    assert_eq!(raw.query("FETCH ALL c; MOVE 2 p").await, ["T", "D 3", "C FETCH 1", "C MOVE 2", "Z T"]);
    raw.query("SAVEPOINT s; SELECT 1 / 0").await;
    raw.query("ROLLBACK TO s").await;
    raw.send(b'E', b"p\0\0\0\0\0").await;
    assert_eq!(raw.sync().await, ["D 9", "C SELECT 1", "Z T"]);
}

#[tokio::test]
async fn the_query_in_a_command_takes_parameters() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.client.execute("CREATE TABLE t AS SELECT generate_series(1, $1::int) AS a", &[&4]).await.unwrap();
    session.client.execute("DECLARE c CURSOR WITH HOLD FOR SELECT a FROM t WHERE a > $1", &[&3]).await.unwrap();
    assert_eq!(session.client.query_one("FETCH ALL c", &[]).await.unwrap().get::<_, i32>(0), 4);
    let plan = session.client.query("EXPLAIN (COSTS OFF) SELECT * FROM t WHERE a = $1", &[&7]).await.unwrap();
    assert_eq!(plan[1].get::<_, &str>(0), "  Filter: (a = 7)");
}

#[tokio::test]
async fn a_stale_statement_fails_as_drivers_expect_when_they_prepare_it_again() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE t (a int)").await;
    let statement = session.client.prepare("SELECT * FROM t").await.unwrap();
    session.run("ALTER TABLE t ADD b int").await;
    let error = session.client.query(&statement, &[]).await.unwrap_err();
    assert_eq!(error.as_db_error().unwrap().routine(), Some("RevalidateCachedQuery"));
}

#[tokio::test]
async fn an_error_says_where_in_the_source_it_was_raised() {
    let stage = Stage::new();
    let session = stage.session().await;
    for sql in ["SELECT 1 / 0", "TABLE nowhere", "CLOSE nothing", "SELEC", "SET client_encoding = JOHAB"] {
        let error = session.client.batch_execute(sql).await.unwrap_err();
        let error = error.as_db_error().unwrap();
        let (file, line, routine) = (error.file().unwrap(), error.line().unwrap(), error.routine().unwrap());
        let source = std::fs::read_to_string(format!("../{file}")).unwrap();
        let before: String = source.lines().take(line as usize).collect();
        assert!(before.contains(&format!("fn {routine}")) || file.contains(routine), "{file}:{line} {routine}");
    }
}

#[tokio::test]
async fn an_idle_listener_hears_at_once_and_only_of_its_own_database() {
    let stage = Stage::new();
    let (mut raw, sender) = (Raw::connect(&stage).await, stage.session().await);
    raw.query("LISTEN c").await;
    sender.run("CREATE DATABASE other").await;
    crate::client::Session::connect(stage.config().dbname("other")).await.run("NOTIFY c, 'elsewhere'").await;
    sender.run("NOTIFY c, 'here'").await;
    let (kind, body) = raw.message().await.unwrap();
    let pid: i32 = sender.pid().await.parse().unwrap();
    assert_eq!((kind, body), (b'A', [&pid.to_be_bytes()[..], b"c\0here\0"].concat()));
}

#[tokio::test]
async fn a_row_limit_does_not_cut_short_a_change_in_with() {
    let stage = Stage::new();
    let mut raw = Raw::connect(&stage).await;
    raw.query("CREATE TABLE team (id int PRIMARY KEY); CREATE TABLE player (team int REFERENCES team)").await;
    let mut first_row = async |change: &str| {
        raw.send(b'P', format!("\0WITH changed AS ({change} RETURNING *) TABLE changed\0\0\0").as_bytes()).await;
        raw.send(b'B', b"\0\0\0\0\0\0\0\0").await;
        raw.send(b'E', b"\0\0\0\0\x01").await;
        raw.sync().await
    };
    assert_eq!(first_row("INSERT INTO team VALUES (1), (2), (3)").await, ["1", "2", "D 1", "s", "Z I"]);
    let replies = first_row("INSERT INTO player VALUES (3), (4)").await;
    assert!(replies[2].starts_with("E ERROR 23503"), "{replies:?}");
    let counts = "SELECT (SELECT count(*) FROM team), (SELECT count(*) FROM player)";
    assert_eq!(stage.session().await.rows(counts).await, "3 | 0");
}

#[tokio::test]
async fn a_notifying_commit_locks_database_zero_while_it_waits_for_the_disk() {
    let folder = tempfile::tempdir().unwrap();
    let stage = Stage::with(tuplock::Server::builder().data_dir(folder.path()));
    let [sender, observer] = stage.sessions().await;
    sender.run("CREATE TABLE t (id int)").await;
    let _sending = sender.send("DO $$ BEGIN LOOP INSERT INTO t VALUES (1); NOTIFY c; COMMIT; END LOOP; END $$");
    let lock = "SELECT database, classid::regclass, objid, objsubid, mode FROM pg_locks WHERE locktype = 'object'";
    crate::client::until(async || observer.rows(lock).await == "0 | pg_database | 0 | 0 | AccessExclusiveLock").await;
}
