use super::*;

#[test]
fn a_syntax_error_blames_the_first_impossible_token() {
    for text in [
        "‸SELEC 1",
        "SELECT 1 < 2 ‸< 3",
        "SELECT a LIKE b ‸LIKE c",
        "SELECT 1 end ‸garbage",
        "SELECT 1 ‸day",
        "SELECT * FROM (t ‸)",
        "SELECT * FROM t FOR NO KEY ‸SHARE",
        "SELECT 1; BEGIN READ ‸x",
        "DROP TABLE t ‸IF EXISTS",
        "CREATE TABLE t (a bool DEFAULT true ‸AND false )",
        "MERGE INTO t USING u ON a WHEN MATCHED THEN ‸INSERT DEFAULT VALUES",
    ] {
        let token = text.split(['‸']).nth(1).and_then(|rest| rest.split(' ').next()).unwrap();
        assert_error(text, "42601", &format!("syntax error at or near \"{token}\""));
    }
    assert_error("SELECT 1 + ‸", "42601", "syntax error at end of input");
}

#[test]
fn rules_beyond_the_grammar_have_their_own_messages() {
    for (text, code, message) in [
        ("(SELECT 1 LIMIT 1) ‸LIMIT 2", "42601", "multiple LIMIT clauses not allowed"),
        ("TABLE ‸a.b.c.d", "42601", "improper qualified name (too many dotted names): a.b.c.d"),
        ("SELECT (SELECT 1 INTO ‸t)", "42601", "SELECT ... INTO is not allowed here"),
        ("SELECT f() OVER (ROWS ‸UNBOUNDED FOLLOWING)", "42P20", "frame start cannot be UNBOUNDED FOLLOWING"),
        ("CREATE TABLE t (a int NOT NULL ‸DEFERRABLE)", "42601", "misplaced DEFERRABLE clause"),
        ("ALTER TABLE t ADD UNIQUE (a) ‸NOT VALID", "0A000", "UNIQUE constraints cannot be marked NOT VALID"),
        ("CREATE SEQUENCE s CYCLE ‸NO CYCLE", "42601", "conflicting or redundant options"),
        ("CREATE ROLE ‸public", "42939", "role name \"public\" is reserved"),
    ] {
        assert_error(text, code, message);
    }
}

#[test]
fn valid_text_that_the_tree_cannot_hold_is_refused_by_name() {
    for (text, what) in [
        ("CREATE OR REPLACE ‸TRANSFORM FOR int LANGUAGE l (FROM SQL WITH FUNCTION f)", "CREATE TRANSFORM"),
        ("SELECT ‸xmlroot(a, VERSION NO VALUE)", "XMLROOT()"),
    ] {
        assert_error(text, "0A000", &format!("tuplock does not support {what}"));
    }
}

#[test]
fn damaged_text_gives_a_tree_or_an_error_that_points_into_it() {
    const SCRAPS: &[&str] =
        &["'", "\"", "\\", "$", "é", "(", ")", "/*", "--", "E'", "U&'", "\\u", "0x", ".", "\0", "\n"];
    let mut random = fastrand::Rng::with_seed(1);
    let lines: Vec<_> = VALID.lines().collect();
    let words: Vec<_> = VALID.split_inclusive(' ').collect();
    for _ in 0..30_000 {
        let mut text = lines[random.usize(..lines.len())].to_owned();
        for _ in 0..random.usize(1..4) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.floor_char_boundary(start + random.usize(..8));
            let source = if random.bool() { SCRAPS } else { &words };
            text.replace_range(start..end, source[random.usize(..source.len())]);
        }
        match parse(&text) {
            Ok(parsed) => assert!(parsed.statements.into_iter().all(|each| parse(&text[each.range]).is_ok()), "{text}"),
            Err(error) => assert!(error.position.is_none_or(|at| at as usize <= text.len()), "{text}"),
        }
    }
}
