//! Directories that earlier versions wrote. They are never written again: each must open as it is.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use similar::TextDiff;

use super::disk::FakeDisk;
use super::{start_with_segments, until_killed, until_stopped, with_user};
use crate::client::Session;
use crate::scripts;

fn kept(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("directories").join(name)
}

fn stored(name: &str) -> FakeDisk {
    let files = fs::read_dir(kept(name)).unwrap();
    let read = |file: fs::DirEntry| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap());
    FakeDisk::holding(files.map(|file| read(file.unwrap())).collect())
}

#[test]
fn format_1_opens_whole() {
    until_stopped(&stored("format-1"), async |user| {
        for (sql, answer) in [
            ("SELECT name || ' ' || total FROM shop.totals", "Ada 12.50,Cyd 1.00"),
            ("SELECT c::text FROM shop.customers c", "(1,Ada,{new},ADA),(3,Cyd,{new},CYD)"),
            ("SELECT length(note) FROM shop.orders ORDER BY id", "4,4,10000"),
            ("TABLE shop.names", "Ada,Bo,Cy"),
            (
                "SELECT concat_ws('|', b, f, n, c, y, d, t, ts, i, u, j, ip) FROM shop.kinds",
                "t|1.5|1000000000000000000000000000000|x  |\\x00ff|2020-02-29|12:00:00|2020-02-29 12:00:00|1 mon 2 days|\
                 a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{\"a\": [1]}|10.0.0.1/8",
            ),
            ("INSERT INTO shop.customers (name) VALUES ('Di') RETURNING id || shout || tags[1]", "34DInew"),
            (
                "INSERT INTO shop.customers (name) VALUES ('ADA')",
                "duplicate key value violates unique constraint \"customers_lower_idx\"",
            ),
            (
                "INSERT INTO shop.customers (name) VALUES ('')",
                "new row for relation \"customers\" violates check constraint \"customers_name_check\"",
            ),
            ("DELETE FROM shop.customers WHERE id = 1; SELECT count(*) FROM shop.orders", "1"),
            ("SELECT obj_description('shop.orders'::regclass)", "what was bought"),
            ("SELECT has_table_privilege('app', 'shop.totals', 'SELECT')", "t"),
            ("SELECT rolconfig FROM pg_roles WHERE rolname = 'app'", "{lock_timeout=2s}"),
            (
                "SELECT left(rolpassword, 13) || rolvaliduntil::date FROM pg_authid WHERE rolname = 'app'",
                "SCRAM-SHA-2562100-01-01",
            ),
            ("SELECT count(*) FROM pgrowlocks('shop.orders')", "0"),
            ("SHOW deadlock_timeout", "250ms"),
        ] {
            assert_eq!(user.ask(sql).await, answer, "{sql}");
        }
    });
}

#[test]
fn format_1_keeps_types_routines_partitions_and_a_prepared_transaction() {
    until_stopped(&stored("format-1-objects"), async |user| {
        for (sql, answer) in [
            (
                "SELECT concat_ws(' ', tableoid::regclass, mood, pair, span) FROM notes ORDER BY id",
                "early low (1,x) [1,3),late high",
            ),
            ("SELECT r::text FROM ranked r ORDER BY rank", "(40,1),(2,2)"),
            ("INSERT INTO notes VALUES (0)", "value for domain positive violates check constraint \"positive_check\""),
            ("INSERT INTO notes VALUES (3, 'high'); TABLE log", "got 20,got 3,long ago"),
            ("COMMIT PREPARED 'pending'", ""),
            ("SELECT id FROM early ORDER BY id", "1,2,3"),
        ] {
            assert_eq!(user.ask(sql).await, answer, "{sql}");
        }
    });
}

#[test]
fn format_1_keeps_the_rows_of_each_segment() {
    with_user(&start_with_segments(&stored("format-1-segments"), 3).unwrap(), async |user| {
        assert_eq!(
            user.ask("SELECT id || ' on ' || gp_segment_id FROM spread ORDER BY id").await,
            "1 on 1,2 on 0,5 on 2"
        );
        assert_eq!(
            user.ask(
                "UPDATE spread SET id = 8 FROM copied c WHERE spread.id = c.id - 2 RETURNING spread.gp_segment_id"
            )
            .await,
            "0"
        );
    });
}

#[test]
fn format_1_keeps_random_distribution_and_the_unlogged_rows_of_a_clean_stop() {
    let disk = stored("format-1-random");
    for _ in 0..2 {
        let engine = start_with_segments(&disk, 2).unwrap();
        with_user(&engine, async |user| {
            user.run("SET enable_seqscan = off").await;
            assert_eq!(user.ask("SELECT s FROM scattered WHERE upper(s) > 'B' ORDER BY 1").await, "c,d");
            assert_eq!(user.ask("SELECT f FROM scratch WHERE upper(s) = 'A'").await, "pi");
        });
        tuplock_session::close_engine(&engine).unwrap();
    }
}

#[test]
fn an_index_of_format_1_whose_function_fails_refuses_new_rows_until_it_is_mended() {
    const DUPLICATE: &str = "duplicate key value violates unique constraint \"people_mail\"";
    let disk = until_killed(&stored("format-1-broken-index"), async |user| {
        user.run("ALTER FUNCTION gone RENAME TO fold; SET enable_seqscan = off").await;
        assert_eq!(user.ask("SELECT * FROM people WHERE key_of(mail) = 'a'").await, "a");
        assert_eq!(user.ask("INSERT INTO people VALUES ('A')").await, "index \"people_mail\" has no entries");
    });
    until_killed(&disk, async |user| assert_eq!(user.ask("INSERT INTO people VALUES ('A')").await, DUPLICATE));
    until_killed(&stored("format-1-broken-index"), async |user| {
        user.run("ALTER FUNCTION gone RENAME TO fold; REINDEX TABLE people").await;
        assert_eq!(user.ask("INSERT INTO people VALUES ('A')").await, DUPLICATE);
    });
}

/// Plays a script of PostgreSQL's answers on a copy of a directory, after `earlier_starts` other starts. With
/// `TUPLOCK_RECORD`, it takes the answers from that server, which must have run the script that wrote the directory.
async fn check_answers(directory: &str, answers: &str, earlier_starts: usize) {
    let (script, copy) = (fs::read_to_string(kept(answers)).unwrap(), tempfile::tempdir().unwrap());
    if let Ok(postgresql) = std::env::var("TUPLOCK_RECORD") {
        let session = Session::connect(&postgresql.parse().unwrap()).await;
        fs::write(kept(answers), scripts::answer(&session, &script).await).unwrap();
        panic!("{answers} is recorded, and the next run checks it");
    }
    for (name, bytes) in stored(directory).image() {
        fs::write(copy.path().join(name), bytes).unwrap();
    }
    let start = || tuplock::Server::builder().data_dir(copy.path()).start().unwrap();
    (0..earlier_starts).for_each(|_| start().stop().unwrap());
    let server = start();
    let actual = scripts::answer(&Session::connect(&server.url().parse().unwrap()).await, &script).await;
    assert!(actual == script, "{directory}:\n{}", TextDiff::from_lines(&script, &actual).unified_diff());
}

#[tokio::test]
async fn every_variant_of_format_1_means_what_it_did() {
    for earlier_starts in 0..2 {
        check_answers("format-1-variants", "format-1-variants.answers.sql", earlier_starts).await;
    }
}

#[test]
fn format_1_keeps_the_states_that_concurrent_commands_pass_through() {
    until_stopped(&stored("format-1-interrupted"), async |user| {
        for (sql, answer) in [
            (
                "SELECT concat_ws(' ', indexrelid::regclass, indislive, indisready, indisvalid, indcheckxmin) FROM pg_index
                 WHERE indrelid = 't'::regclass ORDER BY indexrelid",
                "half_dropped t t f f,dead f f f f,over_broken_chains t t t t",
            ),
            ("INSERT INTO t VALUES (1, 2)", "duplicate key value violates unique constraint \"half_dropped\""),
            ("INSERT INTO t VALUES (2, 1); TABLE framed", "1,3"),
            ("SELECT inhdetachpending FROM pg_inherits", "t"),
            ("COMMIT PREPARED 'second'", ""),
            ("ALTER TABLE whole DETACH PARTITION leaving FINALIZE; SELECT count(*) FROM pg_inherits", "0"),
        ] {
            assert_eq!(user.ask(sql).await, answer, "{sql}");
        }
    });
}

#[tokio::test]
async fn format_2_keeps_index_keys_statistics_and_spellings() {
    for earlier_starts in 0..2 {
        check_answers("format-2", "format-2.answers.sql", earlier_starts).await;
    }
}

#[tokio::test]
async fn format_2_keeps_the_values_and_objects_of_extensions() {
    for earlier_starts in 0..2 {
        check_answers("format-2-extensions", "format-2-extensions.answers.sql", earlier_starts).await;
    }
}

#[tokio::test]
async fn format_2_keeps_the_forms_of_json_and_the_names_of_toast_tables() {
    for earlier_starts in 0..2 {
        check_answers("format-2-json", "format-2-json.answers.sql", earlier_starts).await;
    }
}

#[tokio::test]
async fn format_2_keeps_rules_and_changed_row_types() {
    for earlier_starts in 0..2 {
        check_answers("format-2-rules", "format-2-rules.answers.sql", earlier_starts).await;
    }
}

#[tokio::test]
async fn format_2_keeps_collations_and_their_sort_keys() {
    for earlier_starts in 0..2 {
        check_answers("format-2-collations", "format-2-collations.answers.sql", earlier_starts).await;
    }
}

#[test]
fn format_2_keeps_the_counts_of_functions() {
    until_stopped(&stored("format-2-counters"), async |user| {
        assert_eq!(user.ask("SELECT calls FROM pg_stat_user_functions WHERE self_time >= 20").await, "2");
    });
}

#[tokio::test]
async fn format_2_keeps_the_statistics_of_columns() {
    for earlier_starts in 0..2 {
        check_answers("format-2-statistics", "format-2-statistics.answers.sql", earlier_starts).await;
    }
}

#[tokio::test]
async fn format_2_keeps_aggregates_operators_casts_statistics_objects_and_event_triggers() {
    for earlier_starts in 0..2 {
        check_answers("format-2-definitions", "format-2-definitions.answers.sql", earlier_starts).await;
    }
}

#[tokio::test]
async fn format_2_keeps_exclusion_constraints_publications_foreign_tables_and_tablespaces() {
    for earlier_starts in 0..2 {
        check_answers("format-2-declarations", "format-2-declarations.answers.sql", earlier_starts).await;
    }
}

#[tokio::test]
async fn format_2_keeps_the_values_and_objects_of_text_search() {
    for earlier_starts in 0..2 {
        check_answers("format-2-text-search", "format-2-text-search.answers.sql", earlier_starts).await;
    }
}

#[tokio::test]
async fn format_2_keeps_range_types_shapes_and_xml() {
    for earlier_starts in 0..2 {
        check_answers("format-2-ranges", "format-2-ranges.answers.sql", earlier_starts).await;
    }
}

#[tokio::test]
async fn format_2_keeps_policies_grants_and_large_objects() {
    for earlier_starts in 0..2 {
        check_answers("format-2-security", "format-2-security.answers.sql", earlier_starts).await;
    }
}

/// A reader refuses a name that it does not know. So with this, no name in the schema can change unnoticed.
#[test]
fn every_name_in_the_schema_is_in_a_kept_directory() {
    // These occur only while a statement runs, in temporary tables, or in counts of rare events.
    const NOT_KEPT: &str = "view cascades Semi Anti Temporary DeleteRows Drop UpdateToNewPage Autovacuum Autoanalyze Deadlock \
        Abandoned Fatal Killed Reset Whole";
    let files = |folder: PathBuf| fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let text = |path: PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap()).into_owned();
    let stored: String = files(kept("")).flat_map(files).map(text).collect();
    let schema: String = files(kept("../../sql/catalog/src/stored")).map(text).collect();
    let code = schema.lines().filter(|line| !line.trim_start().starts_with("//"));
    let quoted = code.flat_map(|line| line.split('"').skip(1).step_by(2));
    let names: BTreeSet<&str> = quoted.filter(|it| it.chars().all(|it| it.is_alphanumeric() || it == '_')).collect();
    assert!(names.contains("predicate"));
    let is_missing =
        |name: &&str| !NOT_KEPT.split(' ').any(|it| it == *name) && !stored.contains(&format!("\"{name}\""));
    assert_eq!(names.into_iter().filter(is_missing).collect::<Vec<_>>(), [""; 0]);
}
