//! What a new server is given before it admits clients.

use std::fs;

use tuplock::Server;

use crate::client::Stage;

/// The shape of what `pg_dump` writes, as an editor on Windows saves it.
const DUMP: &str = "\u{feff}--\r\n\\restrict abc\r\nSELECT pg_catalog.set_config('search_path', '', false);\r\n\
                    CREATE TABLE public.t (id int, v text);\r\nCOPY public.t (id, v) FROM stdin;\r\n1\ta;b\r\n2\t\\N\r\n\\.\r\n\
                    \\unrestrict abc\r\n";

#[tokio::test]
async fn scripts_run_in_order_in_the_users_database_and_only_once() {
    let [scripts, data, empty] = [(); 3].map(|()| tempfile::tempdir().unwrap());
    fs::write(scripts.path().join("2.sql"), DUMP).unwrap();
    fs::write(scripts.path().join("10.sql"), "INSERT INTO t VALUES (3, current_user || '@' || current_database())")
        .unwrap();
    for _ in 0..2 {
        let builder = Server::builder().user("Ann Lee").data_dir(data.path()).init(scripts.path()).init(empty.path());
        let stage = Stage::with(builder);
        assert_eq!(stage.session().await.rows("TABLE t").await, "1 | a;b\n2 | NULL\n3 | Ann Lee@Ann Lee");
    }
}

#[tokio::test]
async fn subfolders_and_other_files_are_passed_over() {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("old.sql")).unwrap();
    for name in ["old.sql/1.sql", "old.sql/run.sh", "README.md", ".gitkeep"] {
        fs::write(folder.path().join(name), "not SQL").unwrap();
    }
    Stage::with(Server::builder().init(folder.path()));
    fs::write(folder.path().join("schema.sql"), "CREATE TABLE t AS SELECT 1").unwrap();
    assert_eq!(Stage::with(Server::builder().init(folder.path())).session().await.rows("TABLE t").await, "1");
}

#[tokio::test]
async fn a_script_that_fails_stops_the_start_and_leaves_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("init.sql");
    let builder = || Server::builder().database("shop").data_dir(folder.path().join("data")).init(&script);
    for (text, cause) in [
        ("CREATE TABLE t ();\nSELECT\n nope;", "init.sql:3: column \"nope\" does not exist (42703)"),
        ("BEGIN; CREATE TABLE t ();", "init.sql: it ends inside a transaction; add COMMIT"),
    ] {
        fs::write(&script, text).unwrap();
        let error = builder().start().err().unwrap().to_string();
        assert!(error.ends_with(cause), "{error}");
    }
    fs::write(&script, "CREATE TABLE t AS SELECT 1").unwrap();
    assert_eq!(Stage::with(builder()).session().await.rows("TABLE t").await, "1");
}

#[test]
fn what_cannot_be_done_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("users.sh"), "").unwrap();
    for (builder, cause) in [
        (Server::builder().init(folder.path()), "users.sh: only plain .sql files can be run"),
        (Server::builder().user("pg_me"), "role name \"pg_me\" is reserved"),
        (Server::builder().password(""), "the password is empty"),
        (Server::builder().setting("ssl", "on"), "parameter \"ssl\" is set with --tls-cert and --tls-key"),
    ] {
        let error = builder.start().err().unwrap().to_string();
        assert!(error.ends_with(cause), "{error}");
    }
}
