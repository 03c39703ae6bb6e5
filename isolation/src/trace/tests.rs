use super::report::Until;
use super::*;
use crate::script::ScriptPlace;

const SCHEMA: &str = "CREATE TABLE parent (id int PRIMARY KEY, name varchar(9));
    CREATE TABLE child (id int, parent int REFERENCES parent ON DELETE CASCADE); CREATE INDEX child_id ON child (id);
    CREATE MATERIALIZED VIEW total AS SELECT 1 AS id; CREATE UNIQUE INDEX ON total (id); INSERT INTO parent VALUES (1);
    ALTER TABLE parent OWNER TO a_role_that_the_dump_does_not_create";

fn trace(tracer: Tracer, migrations: &[&str]) -> Result<Trace, InputError> {
    let script = |text| Script::parse(ScriptPlace { file: "m.sql".into(), line: 1 }, text).unwrap();
    tracer
        .run_scripts(&script(SCHEMA), &migrations.iter().map(|text| ("m.sql".into(), script(text))).collect::<Vec<_>>())
}

fn findings(tracer: Tracer, migrations: &[&str]) -> String {
    let trace = trace(tracer, migrations).unwrap();
    let open = trace.statements().flat_map(|it| &it.findings).filter(|it| !it.accepted);
    open.map(|it| format!("{} {}", it.name.name(), it.table)).collect::<Vec<_>>().join(", ")
}

fn with_timeout() -> Tracer {
    Tracer { settings: vec![("lock_timeout".into(), "1s".into())], ..Tracer::default() }
}

#[test]
fn a_lock_that_blocks_reads_or_writes_needs_a_timeout() {
    for (migration, expected) in [
        ("ALTER TABLE parent ADD x int", "no-lock-timeout parent"),
        ("DROP TABLE child", "no-lock-timeout child, no-lock-timeout parent"),
        ("CREATE TABLE t (id int REFERENCES parent)", "no-lock-timeout parent"),
        ("SET lock_timeout = '1s'; ALTER TABLE parent ADD x int", ""),
        ("BEGIN; SET LOCAL lock_timeout = '1s'; COMMIT; ALTER TABLE parent ADD x int", "no-lock-timeout parent"),
        ("BEGIN; LOCK parent NOWAIT; ALTER TABLE parent ADD x int; LOCK parent IN SHARE MODE; COMMIT", ""),
        ("CREATE INDEX CONCURRENTLY i ON parent (name); DROP INDEX CONCURRENTLY child_id; ANALYZE parent", ""),
        ("DO $$ BEGIN EXECUTE 'ALTER TABLE ' || 'parent ADD x int'; END $$", "no-lock-timeout parent"),
        ("DO $$ BEGIN SET LOCAL lock_timeout = '1s'; ALTER TABLE child ALTER id TYPE text; END $$", "rewrite child"),
        ("REFRESH MATERIALIZED VIEW CONCURRENTLY total", ""),
        ("CREATE TABLE t (id int); CREATE INDEX ON t (id); ALTER TABLE t ALTER id TYPE bigint", ""),
    ] {
        assert_eq!(findings(Tracer::default(), &[migration]), expected, "{migration}");
    }
}

#[test]
fn rewrites_and_scans_are_found_although_the_tables_are_empty() {
    for (migration, expected) in [
        ("ALTER TABLE child ALTER id TYPE bigint", "rewrite child"),
        ("ALTER TABLE parent ALTER name TYPE text", ""),
        ("ALTER TABLE child ADD x float DEFAULT random()", "rewrite child"),
        ("ALTER TABLE child ADD x int NOT NULL DEFAULT 1", ""),
        ("ALTER TABLE child ALTER id SET NOT NULL", "scan child"),
        ("CREATE INDEX ON child (parent)", "scan child"),
        ("ALTER TABLE child ADD CHECK (id > 0)", "scan child"),
        ("UPDATE child SET id = 1", ""),
        ("BEGIN; ALTER TABLE child ADD x int; UPDATE child SET x = 1; COMMIT", "scan child"),
        ("BEGIN; ALTER TABLE child ADD x int; UPDATE child SET x = 1 WHERE id = 1; COMMIT", ""),
        ("BEGIN; ALTER TABLE child ADD x int; DELETE FROM parent WHERE id = 1; COMMIT", "scan child"),
        ("BEGIN; TRUNCATE child; ROLLBACK", "rewrite child"),
    ] {
        assert_eq!(findings(with_timeout(), &[migration]), expected, "{migration}");
    }
}

#[test]
fn one_transaction_for_a_file_makes_a_later_validation_a_finding() {
    let migration =
        "ALTER TABLE child ADD CONSTRAINT c CHECK (id > 0) NOT VALID; ALTER TABLE child VALIDATE CONSTRAINT c";
    assert_eq!(findings(with_timeout(), &[migration]), "");
    assert_eq!(findings(Tracer { single_transaction: true, ..with_timeout() }, &[migration]), "scan child");
}

#[test]
fn each_file_has_its_own_session_and_the_tables_of_the_one_before() {
    let files = ["SET lock_timeout = '1s'; CREATE TABLE t ()", "ALTER TABLE t ADD x int"];
    assert_eq!(findings(Tracer::default(), &files), "no-lock-timeout t");
}

#[test]
fn a_comment_accepts_only_what_it_names_on_its_own_statement() {
    let migration = "-- tuplock: accept scan, no-lock-timeout because it is small, really\nCREATE INDEX ON child (parent);\n\
        TRUNCATE child; /* Tuplock: accept rewrite */";
    assert_eq!(findings(Tracer::default(), &[migration]), "no-lock-timeout child");
    let error = trace(Tracer::default(), &["\nSELECT 1; -- tuplock: accept all"]).unwrap_err();
    assert!(error.to_string().starts_with("m.sql:2: write the comment as"));
}

#[test]
fn it_tells_until_when_each_lock_is_held() {
    let migration =
        "BEGIN; LOCK parent;\nSAVEPOINT s; LOCK child;\nROLLBACK TO s;\nCOMMIT;\nTABLE total; BEGIN; LOCK child";
    let trace = trace(with_timeout(), &[migration]).unwrap();
    let locks = trace.statements().flat_map(|it| &it.locks).filter(|it| it.kind != "index");
    let expected =
        [(Until::Line, Some(4)), (Until::Line, Some(3)), (Until::EndOfStatement, None), (Until::EndOfMigration, None)];
    assert_eq!(locks.map(|it| (it.until, it.until_line)).collect::<Vec<_>>(), expected);
}

#[test]
fn a_statement_that_fails_is_no_clean_result() {
    let error =
        trace(Tracer { single_transaction: true, ..Tracer::default() }, &["\nCREATE INDEX CONCURRENTLY ON child (id)"]);
    assert_eq!(
        error.unwrap_err().to_string(),
        "m.sql:2: CREATE INDEX CONCURRENTLY cannot run inside a transaction block (25001)"
    );
}

#[test]
fn sql_stays_text_in_markdown() {
    let markdown = trace(Tracer::default(), &["SELECT '`<b>' || '|'"]).unwrap().to_markdown();
    assert!(markdown.contains("| 1 | `` SELECT '`<b>' \\|\\| '\\|' `` |"), "{markdown}");
}
