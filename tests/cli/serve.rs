//! `tuplock serve`: its variables, its files and its signals.

use std::fs;
use std::io::{self, Seek};
use std::process::Command;

use tokio_postgres::NoTls;
use tokio_postgres::error::SqlState;

use crate::served::Served;

#[tokio::test]
async fn it_takes_the_variables_of_the_postgres_image() {
    let folder = tempfile::tempdir().unwrap();
    let (secret, script) = (folder.path().join("secret"), folder.path().join("init.sql"));
    fs::write(&secret, "\u{feff} two words \r\n").unwrap();
    fs::write(&script, "CREATE TABLE t AS SELECT current_user || '@' || current_database()").unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tuplock"));
    command.envs([("POSTGRES_USER", "app"), ("POSTGRES_DB", "shop"), ("POSTGRES_PASSWORD", "")]);
    let mut server = Served::start(command.env("POSTGRES_PASSWORD_FILE", secret).arg("--init").arg(folder.path()));
    let refusal = server.config.password("two words").connect(NoTls).await.err().unwrap();
    assert_eq!(refusal.code(), Some(&SqlState::INVALID_PASSWORD));
    server.config.password(" two words ");
    assert_eq!(server.client().await.query_one("TABLE t", &[]).await.unwrap().get::<_, &str>(0), "app@shop");
}

#[test]
fn an_empty_password_file_stops_the_start() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("secret"), "\n").unwrap();
    let outcome = crate::tuplock(folder.path(), "serve --port 0 --password-file secret");
    assert_eq!(outcome, (2, "error: secret: its first line is empty\n".into()));
}

#[cfg(unix)]
#[tokio::test]
async fn a_signal_ends_sessions_with_their_error_and_the_server_with_status_0() {
    for signal in ["TERM", "INT"] {
        let mut server = Served::new(&[]);
        let (busy, observer) = (server.client().await, server.client().await);
        let (_idle, idle_connection) = server.config.connect(NoTls).await.unwrap();
        let endless = tokio::spawn(async move {
            busy.batch_execute("SELECT count(*) FROM (SELECT generate_series(1, 1e15::int8)) _").await
        });
        while observer.query("SELECT FROM pg_stat_activity WHERE state = 'active'", &[]).await.unwrap().len() < 2 {}
        Command::new("sh").arg("-c").arg(format!("kill -{signal} {}", server.process.id())).status().unwrap();
        for outcome in [endless.await.unwrap(), idle_connection.await] {
            assert_eq!(outcome.unwrap_err().code(), Some(&SqlState::ADMIN_SHUTDOWN));
        }
        assert_eq!(server.process.wait().unwrap().code(), Some(0));
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_hangup_reloads_the_settings() {
    let server = Served::new(&[]);
    let client = server.client().await;
    client.batch_execute("ALTER SYSTEM SET lock_timeout = '7s'").await.unwrap();
    Command::new("sh").arg("-c").arg(format!("kill -HUP {}", server.process.id())).status().unwrap();
    while client.query_one("SHOW lock_timeout", &[]).await.unwrap().get::<_, &str>(0) != "7s" {}
}

#[cfg(unix)]
#[tokio::test]
async fn the_image_takes_the_command_and_the_data_directory_of_the_postgres_image() {
    let folder = tempfile::tempdir().unwrap();
    let data = folder.path().join("18/docker");
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../docker/entrypoint.sh"));
    command.env("PGDATA", &data).args([env!("CARGO_BIN_EXE_tuplock"), "serve", "postgres", "-c", "lock_timeout=7s"]);
    let server = Served::start(&mut command);
    let shown = "SELECT current_setting('lock_timeout'), current_setting('data_directory')";
    let row = server.client().await.query_one(shown, &[]).await.unwrap();
    assert_eq!((row.get(0), row.get(1)), ("7s", data.to_str().unwrap()));
}

#[tokio::test]
async fn each_line_of_the_log_has_the_prefix() {
    let mut log = tempfile::tempfile().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tuplock"));
    let prefix = "log_line_prefix=%m|%b|%q%-9u|%d|%3a|%h|%i|%e|%l|%x|%z%% ";
    command.args(["-c", prefix, "-c", "log_timezone=Asia/Tokyo"]);
    let mut server = Served::logging_to(&mut command, log.try_clone().unwrap());
    server.config.application_name("a");
    let client = server.client().await;
    client.batch_execute("SELECT pg_reload_conf();\nSELECT 1 / 0").await.unwrap_err();
    log.rewind().unwrap();
    let text = io::read_to_string(log).unwrap();
    let timeless = |line| str::split_once(line, " JST|").filter(|it| it.0.len() == 23).map_or(line, |it| it.1);
    assert_eq!(
        text.lines().map(timeless).collect::<Vec<_>>(),
        [
            "postmaster|LOG:  received SIGHUP, reloading configuration files",
            "client backend|postgres |postgres|  a|127.0.0.1|SELECT|22012|1|0|% ERROR:  division by zero",
            "client backend|postgres |postgres|  a|127.0.0.1|SELECT|22012|2|0|% STATEMENT:  SELECT pg_reload_conf();",
            "\tSELECT 1 / 0",
        ]
    );
}
