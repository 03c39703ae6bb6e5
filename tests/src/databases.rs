//! What takes more than one database or login to see: templates, stored settings, and who may connect.

use tokio_postgres::NoTls;

use crate::client::{Session, Stage, until};

async fn log_in(stage: &Stage, user: &str, database: &str) -> Session {
    Session::connect(stage.config().user(user).dbname(database)).await
}

async fn refusal(stage: &Stage, user: &str, database: &str) -> String {
    let error = stage.config().user(user).dbname(database).connect(NoTls).await.err().expect("the login fails");
    error.as_db_error().unwrap().message().to_owned()
}

#[tokio::test]
async fn a_copy_of_a_database_shares_no_rows_or_counters_with_it() {
    let stage = Stage::new();
    let source = stage.session().await;
    source.run("CREATE TABLE t (id serial PRIMARY KEY, v text); INSERT INTO t (v) VALUES ('both')").await;
    source.run("CREATE TEMPORARY TABLE scratch (id int PRIMARY KEY)").await;
    source.run("CREATE DATABASE copy TEMPLATE postgres").await;
    let copy = log_in(&stage, "postgres", "copy").await;
    source.run("INSERT INTO t (v) VALUES ('source')").await;
    copy.run("INSERT INTO t (v) VALUES ('copy')").await;
    assert_eq!(source.rows("SELECT * FROM t ORDER BY id").await, "1 | both\n2 | source");
    assert!(copy.transcript("INSERT INTO t VALUES (1)").await.starts_with("ERROR 23505"));
    source.run("DROP TABLE t").await;
    assert_eq!(copy.rows("SELECT * FROM t ORDER BY id").await, "1 | both\n2 | copy");
    assert_eq!(copy.rows("SELECT count(*) FROM pg_class WHERE relname LIKE 'scratch%'").await, "0");
}

#[tokio::test]
async fn a_drop_waits_for_sessions_to_leave_and_keeps_new_ones_out() {
    let stage = Stage::new();
    let [admin, observer] = stage.sessions().await;
    admin.run("CREATE DATABASE doomed").await;
    let inside = log_in(&stage, "postgres", "doomed").await;
    let objects = async |granted: bool| {
        observer.rows(&format!("SELECT mode FROM pg_locks WHERE locktype = 'object' AND granted = {granted}")).await
    };
    let dropping = admin.send("DROP DATABASE doomed");
    until(async || objects(true).await == "AccessExclusiveLock").await;
    let leave = async {
        until(async || objects(false).await == "RowExclusiveLock").await;
        drop(inside);
    };
    let (refused, ()) = tokio::join!(refusal(&stage, "postgres", "doomed"), leave);
    assert_eq!(refused, "database \"doomed\" does not exist");
    assert_eq!(dropping.await.unwrap(), "");
}

#[tokio::test]
async fn force_ends_the_sessions_that_the_user_could_terminate() {
    let stage = Stage::new();
    let admin = stage.session().await;
    admin.run("CREATE USER owner; CREATE USER guest").await;
    admin.run("CREATE DATABASE doomed OWNER owner").await;
    let (guest, owner) = (log_in(&stage, "guest", "doomed").await, log_in(&stage, "owner", "postgres").await);
    guest.run("BEGIN; CREATE TEMPORARY TABLE scratch ()").await;
    let refused = owner.transcript("DROP DATABASE doomed WITH (FORCE)").await;
    assert!(refused.starts_with("ERROR 42501: permission denied to terminate process"), "{refused}");
    admin.run("GRANT pg_signal_backend TO owner").await;
    owner.run("DROP DATABASE doomed WITH (FORCE)").await;
    until(async || guest.client.is_closed()).await;
}

#[tokio::test]
async fn the_most_specific_stored_setting_wins_at_login() {
    let stage = Stage::new();
    let admin = stage.session().await;
    admin.run("CREATE USER app").await;
    for (command, expected) in [
        ("ALTER DATABASE postgres SET lock_timeout = '1s'", "1s"),
        ("ALTER ROLE app SET lock_timeout = '2s'", "2s"),
        ("ALTER ROLE app IN DATABASE template1 SET lock_timeout = '9s'", "2s"),
        ("ALTER ROLE app IN DATABASE postgres SET lock_timeout = '3s'", "3s"),
        ("ALTER ROLE app RESET ALL", "3s"),
        ("ALTER ROLE app IN DATABASE postgres RESET lock_timeout", "1s"),
        ("ALTER DATABASE postgres SET lock_timeout TO DEFAULT", "0"),
        ("ALTER SYSTEM SET lock_timeout = '4s'", "0"),
        ("SELECT pg_reload_conf()", "4s"),
    ] {
        admin.run(command).await;
        assert_eq!(log_in(&stage, "app", "postgres").await.rows("SHOW lock_timeout").await, expected, "{command}");
    }
}

#[tokio::test]
async fn a_stored_role_counts_only_for_a_member_of_it() {
    let stage = Stage::new();
    let admin = stage.session().await;
    admin.run("CREATE USER app; CREATE ROLE team; ALTER ROLE app SET role = team").await;
    let outsider = log_in(&stage, "app", "postgres").await.transcript("SELECT current_user").await;
    assert!(outsider.ends_with("\napp\n"), "{outsider}");
    admin.run("GRANT team TO app").await;
    assert_eq!(log_in(&stage, "app", "postgres").await.rows("SELECT current_user").await, "team");
}

#[tokio::test]
async fn a_login_needs_the_consent_of_its_role_and_its_database() {
    let stage = Stage::new();
    let admin = stage.session().await;
    admin.run("CREATE DATABASE shop ALLOW_CONNECTIONS false CONNECTION LIMIT 0").await;
    admin.run("CREATE ROLE app CONNECTION LIMIT 0; REVOKE CONNECT ON DATABASE shop FROM PUBLIC").await;
    for (message, remedy) in [
        ("role \"app\" is not permitted to log in", "ALTER ROLE app LOGIN CONNECTION LIMIT -1"),
        ("database \"shop\" is not currently accepting connections", "ALTER DATABASE shop ALLOW_CONNECTIONS true"),
        ("permission denied for database \"shop\"", "GRANT CONNECT ON DATABASE shop TO app"),
        ("too many connections for database \"shop\"", "ALTER DATABASE shop CONNECTION LIMIT -1"),
    ] {
        assert_eq!(refusal(&stage, "app", "shop").await, message);
        admin.run(remedy).await;
    }
    assert_eq!(log_in(&stage, "app", "shop").await.rows("SELECT session_user").await, "app");
}

#[tokio::test]
async fn what_is_not_carried_out_is_said() {
    let stage = Stage::new();
    let session = stage.session().await;
    for (sql, start) in [
        ("CREATE USER old PASSWORD 'md5aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa'", "ERROR 0A000"),
        ("CREATE USER app", ""),
        ("CREATE EXTENSION pgcrypto", ""),
        ("SELECT pgp_sym_encrypt('a', 'b')", "ERROR 0A000: tuplock does not support the function pgp_sym_encrypt"),
        ("CREATE EXTENSION unaccent; SELECT ts_lexize('unaccent', 'a')", "ERROR 0A000"),
        ("SELECT crypt('a', 'xy')", "ERROR 0A000"),
        ("SELECT '{}/1'::sparsevec", "ERROR 42704"),
        ("CREATE EXTENSION vector; SELECT '{}/1'::sparsevec", "ERROR 0A000"),
        ("CREATE EXTENSION \"uuid-ossp\"", ""),
        ("SELECT uuid_extract_version(uuid_generate_v4()) AS version", "version\n4"),
        ("CREATE VIEW fresh AS SELECT uuid_generate_v4()", ""),
        ("DROP EXTENSION \"uuid-ossp\"", "ERROR 2BP01"),
        ("CREATE TYPE span AS (low int, high int); CREATE TABLE top (s span CHECK ((s).high > 0))", ""),
        ("ALTER TYPE span DROP ATTRIBUTE low", "ERROR 0A000: tuplock does not support changing the fields of span"),
        ("CREATE EXTENSION isn", "ERROR 0A000: extension \"isn\" is not available"),
        ("CREATE DATABASE d ENCODING 'LATIN1'", "ERROR 0A000"),
        ("GRANT SET ON PARAMETER work_mem TO app", "ERROR 0A000"),
    ] {
        let answer = session.transcript(sql).await;
        assert!(answer.starts_with(start), "{sql}: {answer}");
    }
}
