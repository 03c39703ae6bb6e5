//! The expected values and messages are PostgreSQL 18's.

use std::sync::Arc;
use std::time::Duration;

use tuplock_base::{Result, Severity};
use tuplock_syntax::ast::OptionValue::{Integer, Text};

use crate::Privilege::{Ordinary, Superuser};
use crate::*;

fn server(options: &[(&str, &str)]) -> Arc<ServerSettings> {
    let options: Vec<_> = options.iter().map(|(name, text)| (name.to_string(), text.to_string())).collect();
    Arc::new(ServerSettings::new(&options, &[], false).unwrap())
}

fn session() -> Settings {
    Settings::new(server(&[]), "postgres")
}

fn set(settings: &Settings, name: &str, text: &str) {
    settings.set(name, Some(text), Scope::Session, Superuser).unwrap();
}

fn set_local(settings: &Settings, name: &str, text: &str) {
    settings.set(name, Some(text), Scope::Local, Superuser).unwrap();
}

fn show(settings: &Settings, name: &str) -> String {
    settings.show(name).unwrap().1
}

fn failure<T: std::fmt::Debug>(result: Result<T>) -> String {
    let error = result.unwrap_err();
    let more = error.detail.iter().chain(&error.hint).map(|line| format!(" / {line}"));
    format!("{} {error}{}", error.code, more.collect::<String>())
}

#[test]
fn every_default_is_valid_and_every_name_distinct() {
    let rows = session().rows();
    assert!(rows.windows(2).all(|pair| pair[0].name != pair[1].name));
    assert!(rows.iter().all(|row| row.setting == row.boot_val));
}

#[test]
fn the_manual_lists_the_settings_that_are_ignored() {
    let inert = table::all().filter(|(_, setting)| matches!(setting.effect, definition::Effect::Inert));
    let mut names: Vec<String> = inert.map(|(_, setting)| format!("`{}`", setting.name)).collect();
    names.sort();
    let (manual, list) = (include_str!("../../../docs/compatibility.md").replace('\n', " "), names.join(", "));
    assert!(manual.contains(&format!(": {list}.")), "docs/compatibility.md should list:\n{list}");
}

#[test]
fn values_are_shown_in_canonical_form() {
    let settings = session();
    for (name, text, shown) in [
        ("lock_timeout", "1.5s", "1500ms"),
        ("lock_timeout", "0.0255 min", "2s"),
        ("lock_timeout", "1500us", "2ms"),
        ("lock_timeout", " 0x10 ", "16ms"),
        ("lock_timeout", "010", "8ms"),
        ("lock_timeout", "1e3", "1s"),
        ("lock_timeout", "0", "0"),
        ("sort_mem", "2048", "2MB"),
        ("temp_buffers", "101", "808kB"),
        ("seq_page_cost", "1234567.5", "1.23457e+06"),
        ("vacuum_cost_delay", "0.5", "500us"),
        ("enable_seqscan", "of", "off"),
        ("synchronous_commit", "FALSE", "off"),
        ("client_min_messages", "debug", "debug2"),
        ("datestyle", "german", "German, DMY"),
        ("datestyle", "sql", "SQL, DMY"),
        ("datestyle", "default,ymd", "ISO, YMD"),
        ("datestyle", "Euro,postgres", "Postgres, DMY"),
        ("timezone", "europe/paris", "Europe/Paris"),
        ("timezone", "-7", "<-07>+07"),
        ("client_encoding", "utf-8", "UTF8"),
        ("application_name", "é\tx", r"\xc3\xa9\x09x"),
    ] {
        set(&settings, name, text);
        assert_eq!(show(&settings, name), shown, "{name} = {text}");
    }
}

#[test]
#[rustfmt::skip]
fn bad_values_are_refused() {
    let settings = session();
    for (name, text, expected) in [
        ("lock_timeout", "abc", r#"22023 invalid value for parameter "lock_timeout": "abc""#),
        ("lock_timeout", "1S", r#"/ Valid units for this parameter are "us", "ms", "s", "min", "h", and "d"."#),
        ("lock_timeout", "100d", r#""100d" / Value exceeds integer range."#),
        ("lock_timeout", "-1s",
            r#"-1000 ms is outside the valid range for parameter "lock_timeout" (0 ms .. 2147483647 ms)"#),
        ("seq_page_cost", "inf",
            r#"Infinity is outside the valid range for parameter "seq_page_cost" (0 .. 1.79769e+308)"#),
        ("seq_page_cost", "nan", r#"invalid value for parameter "seq_page_cost": "nan""#),
        ("extra_float_digits", "1s", r#""extra_float_digits": "1s""#),
        ("enable_seqscan", "o", r#"22023 parameter "enable_seqscan" requires a Boolean value"#),
        ("bytea_output", "x", "/ Available values: escape, hex."),
        ("datestyle", "iso, sql", r#""DateStyle": "iso, sql" / Conflicting "DateStyle" specifications."#),
        ("search_path", "a,", "/ List syntax is invalid."),
        ("foo", "1", r#"42704 unrecognized configuration parameter "foo""#),
        ("a.b c", "1", "must be two or more simple identifiers separated by dots."),
        ("port", "1", r#"55P02 parameter "port" cannot be changed without restarting the server"#),
        ("autovacuum", "off", r#"55P02 parameter "autovacuum" cannot be changed now"#),
        ("server_version", "1", r#"55P02 parameter "server_version" cannot be changed"#),
        ("deadlock_timeout", "1", r#"42501 permission denied to set parameter "deadlock_timeout""#),
        ("array_nulls", "false", "0A000 tuplock does not support array_nulls = 'off'"),
    ] {
        let actual = failure(settings.set(name, Some(text), Scope::Session, Ordinary));
        assert!(actual.ends_with(expected), "{actual}");
    }
}

#[test]
fn search_path_is_quoted_and_split() {
    let arguments = [Text("A \"b".into()), Text("$user".into()), Text("foo".into()), Integer(1)];
    let text = join_arguments("search_path", &arguments).unwrap();
    assert_eq!(text, r#""A ""b", "$user", foo, 1"#);
    let settings = session();
    set(&settings, "search_path", &text);
    assert_eq!(*settings.values().search_path, ["A \"b", "$user", "foo", "1"]);
    assert_eq!(failure(join_arguments("work_mem", &arguments)), "22023 SET work_mem takes only one argument");
}

#[test]
fn set_outlives_a_commit_and_set_local_does_not() {
    let settings = session();
    settings.begin();
    set(&settings, "lock_timeout", "1");
    set_local(&settings, "lock_timeout", "2");
    assert_eq!(settings.timeouts().lock, Some(Duration::from_millis(2)));
    settings.commit();
    assert_eq!(show(&settings, "lock_timeout"), "1ms");
    settings.begin();
    settings.reset_all();
    assert_eq!(settings.timeouts().lock, None);
    settings.abort();
    assert_eq!(show(&settings, "lock_timeout"), "1ms");
}

#[test]
fn a_released_savepoint_is_undone_with_its_parent() {
    let settings = session();
    settings.begin();
    set(&settings, "lock_timeout", "1");
    settings.begin_subtransaction();
    settings.begin_subtransaction();
    set(&settings, "lock_timeout", "2");
    set(&settings, "transaction_read_only", "on");
    settings.commit_subtransaction();
    assert_eq!(show(&settings, "lock_timeout"), "2ms");
    assert!(!settings.transaction().read_only);
    settings.abort_subtransaction();
    settings.commit();
    assert_eq!(show(&settings, "lock_timeout"), "1ms");
}

#[test]
fn a_transaction_that_sets_nothing_changes_nothing() {
    let settings = session();
    let version = settings.version();
    settings.begin();
    settings.begin_subtransaction();
    settings.abort_subtransaction();
    settings.commit();
    assert_eq!(settings.version(), version);
}

#[test]
fn a_new_default_isolation_level_waits_for_the_next_transaction() {
    let settings = session();
    settings.begin();
    set(&settings, "default_transaction_isolation", "repeatable read");
    assert_eq!(settings.transaction().isolation, IsolationLevel::ReadCommitted);
    settings.commit();
    assert_eq!(settings.transaction().isolation, IsolationLevel::RepeatableRead);
    assert_eq!(show(&settings, "transaction_isolation"), "repeatable read");
}

#[test]
fn a_custom_setting_is_empty_after_its_rollback() {
    let settings = session();
    assert!(settings.show("a.b").is_err());
    settings.begin();
    set(&settings, "a.B", "1");
    assert_eq!(show(&settings, "A.b"), "1");
    settings.abort();
    assert_eq!(show(&settings, "a.b"), "");
}

#[test]
fn reset_goes_back_to_the_strongest_source() {
    let settings = Settings::new(server(&[("lock-timeout", "1")]), "postgres");
    settings.start_with("lock_timeout", "3", Source::Client, Ordinary).unwrap();
    settings.start_with("lock_timeout", "2", Source::Role, Superuser).unwrap();
    set(&settings, "lock_timeout", "4");
    settings.set("lock_timeout", None, Scope::Session, Ordinary).unwrap();
    let row = settings.rows().into_iter().find(|row| row.name == "lock_timeout").unwrap();
    assert_eq!((row.setting.as_str(), row.unit, row.source), ("3", Some("ms"), "client"));
}

#[test]
fn alter_system_takes_effect_at_a_reload_and_below_the_command_line() {
    let server = server(&[("lock_timeout", "1")]);
    let settings = Settings::new(server.clone(), "postgres");
    for name in ["lock_timeout", "statement_timeout", "max_connections"] {
        server.alter(name, Some("20"), Superuser).unwrap();
    }
    settings.refresh();
    assert_eq!(show(&settings, "statement_timeout"), "0");
    server.reload();
    settings.refresh();
    assert_eq!(["lock_timeout", "statement_timeout"].map(|name| show(&settings, name)), ["1ms", "20ms"]);
    assert_eq!(server.values().max_connections, 100);
    assert!(settings.rows().iter().all(|row| row.pending_restart == (row.name == "max_connections")));
}

#[test]
fn the_client_hears_of_each_change_once() {
    let settings = session();
    assert_eq!(settings.take_reports().len(), 15);
    set(&settings, "work_mem", "1MB");
    set(&settings, "application_name", "x");
    settings.show_privilege(Superuser);
    assert_eq!(settings.take_reports(), [("application_name", "x".into()), ("is_superuser", "on".into())]);
    assert_eq!(settings.take_reports(), []);
}

#[test]
fn the_role_survives_reset_all_but_not_a_new_session_user() {
    let settings = session();
    set(&settings, "role", "alice");
    settings.reset_all();
    assert_eq!(settings.values().role.as_deref(), Some("alice"));
    set(&settings, "session_authorization", "bob");
    assert_eq!(settings.values().role, None);
}

#[test]
fn info_passes_any_client_min_messages() {
    let settings = session();
    set(&settings, "client_min_messages", "error");
    assert!(settings.values().sends_to_client(Severity::Info));
    assert!(!settings.values().sends_to_client(Severity::Warning));
}
