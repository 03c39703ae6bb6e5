//! Workloads that have a vast number of orders, and few that differ.

use super::*;

#[track_caller]
fn runs_to_be_safe(schema: &str, scripts: &[&str]) -> u64 {
    assert_safe(explorer(schema, scripts).max_runs(2000)).runs
}

#[test]
fn statements_on_many_unrelated_rows_need_few_runs() {
    let schema = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT i, 0 FROM generate_series(1, 60) i";
    assert!(runs_to_be_safe(schema, &["UPDATE t SET n = 1 WHERE id <= 20", "UPDATE t SET n = 2 WHERE id > 40"]) < 100);
}

#[test]
fn values_of_a_sequence_that_are_only_stored_need_no_second_order() {
    let schema = "CREATE TABLE event (id bigserial PRIMARY KEY, who text, at timestamptz DEFAULT now())";
    let inserts = |who| format!("INSERT INTO event (who) VALUES ('{who}');").repeat(12);
    assert!(runs_to_be_safe(schema, &[&inserts('a'), &inserts('b')]) < 5);
}

#[test]
fn values_of_a_sequence_that_an_invariant_reads_are_tried_in_each_order() {
    let schema = "CREATE TABLE event (id serial, who text)";
    let inserts = ["INSERT INTO event (who) VALUES ('a')", "INSERT INTO event (who) VALUES ('b')"];
    finding(explorer(schema, &inserts).invariant("SELECT who = 'a' FROM event WHERE id = 1"), Find::Invariant);
}

#[test]
fn a_reader_can_skip_a_value_of_a_sequence_that_commits_late() {
    let schema = "CREATE TABLE event (id serial); CREATE TABLE seen (id int)";
    let (write, read) = ("BEGIN; INSERT INTO event DEFAULT VALUES; COMMIT", "INSERT INTO seen TABLE event");
    let no_gap = "SELECT count(*) = coalesce(max(id), 0) FROM seen";
    finding(explorer(schema, &[write, write, read]).invariant(no_gap), Find::Invariant);
}

#[test]
fn sessions_that_take_rows_by_key_need_a_run_for_each_order_and_alike_ones_count_as_one() {
    let script = updates(&[1, 2, 3]);
    let unlike: Vec<String> = (1..5).map(|it| script.replace("n + 1", &format!("n + {it}"))).collect();
    assert!(runs_to_be_safe(ACCOUNTS, &unlike.iter().map(String::as_str).collect::<Vec<_>>()) < 200);
    assert!(runs_to_be_safe(ACCOUNTS, &[script.as_str(); 6]) < 10);
}

#[test]
fn a_search_that_is_cut_off_says_how_many_switches_it_has_covered() {
    let script = |number| format!("SELECT pg_advisory_xact_lock(1), {number};").repeat(5);
    let report = explorer("", &[&script(0), &script(1), &script(2)]).find(Find::Deadlock).max_runs(800).run().unwrap();
    assert!(report.switches.is_some() && report.to_string().contains("gives way at"), "{report}");
}
