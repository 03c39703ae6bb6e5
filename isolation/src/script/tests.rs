use tuplock_lockmgr::{Clock, Instant};
use tuplock_session::Config;

use super::*;

fn parse(text: &str) -> Result<Script, InputError> {
    Script::parse(ScriptPlace { file: "a.sql".into(), line: 1 }, text)
}

fn statements(text: &str) -> Vec<String> {
    parse(text).unwrap().statements().map(|(place, sql)| format!("{} {}", place.line, sql.template.text)).collect()
}

/// The rows of the last statement.
fn run(text: &str) -> Result<String, InputError> {
    let (mut script, clock) = (parse(text)?, Clock::simulated(Instant::from_unix_micros(0)));
    let engine = tuplock_session::start_engine(Config::new(clock.clone(), 0)).unwrap();
    let last = script.commands.pop().unwrap();
    let answer = clock.block_on(async {
        let mut psql = Psql::connect(&engine, "postgres", "postgres").await.unwrap();
        let mut loader = Loader::default();
        loader.run(&mut psql, &script).await.and_then(|()| loader.finish())?;
        psql.execute(&last).await
    });
    Ok(answer.unwrap()?.unwrap().rows.into_iter().flatten().flatten().collect::<Vec<_>>().join("|"))
}

#[test]
fn a_semicolon_ends_a_statement_only_where_psql_says_so() {
    for statement in [
        "SELECT ';', \";\", E'\\';''', $$;$$, $a$ $$; $a$, a$b$, $1",
        "SELECT 1 /* ; /* ; */ ; */ + -- ;\n2",
        "CREATE RULE r AS ON INSERT TO t DO (SELECT 1; SELECT 2)",
        "CREATE OR REPLACE FUNCTION f() RETURNS int BEGIN ATOMIC SELECT CASE WHEN true THEN 1 END; SELECT 2; END",
        "BEGIN",
    ] {
        assert_eq!(statements(&format!("{statement};;")), [format!("1 {statement}")]);
        assert_eq!(statements(&format!("{statement}; END")).len(), 2);
    }
}

#[test]
fn a_file_from_windows_with_no_last_semicolon_reads_the_same() {
    let text = "\u{feff}\\restrict key\r\n-- a comment\r\n\r\nSELECT\r\n1; SELECT 2 -- two\r\n";
    assert_eq!(statements(text), ["4 SELECT\n1", "5 SELECT 2"]);
}

#[test]
fn a_comment_belongs_to_the_statement_on_its_line_or_else_to_the_next() {
    let script = parse("-- a\nSELECT /* b */ 1; -- c\n-- d\nSELECT 2").unwrap();
    let comments: Vec<_> = script.statements().map(|(_, sql)| sql.comments.join(" ")).collect();
    assert_eq!(comments, ["-- a /* b */ -- c", "-- d"]);
}

#[test]
fn variables_are_stored_and_filled_in() {
    let text = "\\set quote 'it''s'\nSELECT 2 AS n, null AS none \\gset a_\n\
        SELECT :a_n::text, :'quote', ':a_n', :{?a_none}, (ARRAY[1,2,3])[2:3]";
    assert_eq!(run(text).unwrap(), "2|it's|:a_n|f|{2,3}");
}

#[test]
fn only_one_branch_of_an_if_runs() {
    let text = "SELECT true AS yes \\gset\n\\if off\n\\if on\n\\set x 1\n\\endif\n\\elif :yes\n\\set x 2\n\
        \\else\n\\set x 3\n\\endif\nSELECT :x";
    assert_eq!(run(text).unwrap(), "2");
}

#[test]
fn copy_takes_the_lines_after_it() {
    let text = "CREATE TABLE t (a text);\nCOPY t (a) FROM stdin;\n';\n\\N\n--\n\\.\nSELECT * FROM t";
    assert_eq!(run(text).unwrap(), "';|--");
    assert_eq!(statements(text)[2], "7 SELECT * FROM t");
}

#[test]
fn a_mistake_is_reported_at_its_line() {
    for (text, message) in [
        ("SELECT 1;\nSELECT 'a;\n", "a.sql:2: unterminated quotes"),
        ("\n\\watch 1", "a.sql:2: tuplock does not support psql's \\watch 1"),
        ("\\if on\nSELECT 1", "a.sql:1: this \\if has no \\endif"),
        ("\nSELECT 1 WHERE false \\gset\nEND", "a.sql:2: no rows returned for \\gset"),
        ("\nSELECT 1,\n  nothing; END", "a.sql:3: column \"nothing\" does not exist (42703)"),
    ] {
        assert_eq!(run(text).unwrap_err().to_string(), message);
    }
}

#[test]
fn all_that_is_unsupported_is_reported_at_once() {
    let text = "BEGIN;\nCREATE TABLE t (a int);\nLOAD 'a';\nINSERT INTO t VALUES (1);\nCOMMIT;\n\
        CREATE VIEW v AS\nSELECT pg_promote();\nLOAD 'b';\nSELECT * FROM v;\nEND";
    let report = "the schema does not load, since tuplock refuses 3 statements (0A000):
  tuplock does not support LOAD
      a.sql:3
      a.sql:8
  tuplock does not support the function pg_promote
      a.sql:7
1 later statement failed too, perhaps only as a result. The first is
  a.sql:9: relation \"v\" does not exist (42P01)";
    assert_eq!(run(text).unwrap_err().to_string(), report);
}

#[test]
fn a_folder_is_read_in_the_order_of_its_versions() {
    let folder = tempfile::tempdir().unwrap();
    let names = ["V1__a.sql", "V1.1__b.SQL", "V2__c.sql", "V10__d/up.sql"];
    fs::create_dir(folder.path().join("V10__d")).unwrap();
    for name in names.iter().chain(&["V10__d/down.sql", "V2__c.down.sql", "notes.txt"]) {
        fs::write(folder.path().join(name), "").unwrap();
    }
    assert_eq!(sql_files(folder.path()).unwrap(), names.map(|name| folder.path().join(name)));
}
