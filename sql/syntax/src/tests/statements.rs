use super::*;
use crate::ast::*;

#[test]
fn every_valid_line_parses() {
    for line in VALID.lines() {
        assert_eq!(parse(line).map(|parsed| parsed.statements.len()), Ok(line.split("; ").count()), "{line}");
    }
}

#[test]
fn each_statement_has_its_text_and_tag() {
    let text = "; /* a */ SELECT ';' ;; end; LOCK t; SELECT INTO t; ALTER INDEX i RENAME TO j; GRANT a TO b -- c";
    let statements = parse(text).unwrap().statements;
    let found: Vec<_> = statements.into_iter().map(|each| (&text[each.range], each.statement.tag())).collect();
    let expected = [
        ("SELECT ';'", "SELECT"),
        ("end", "COMMIT"),
        ("LOCK t", "LOCK TABLE"),
        ("SELECT INTO t", "SELECT INTO"),
        ("ALTER INDEX i RENAME TO j", "ALTER INDEX"),
        ("GRANT a TO b", "GRANT ROLE"),
    ];
    assert_eq!(found, expected);
}

#[test]
fn set_operations_and_joins_group_as_in_postgresql() {
    assert_same(
        "TABLE a UNION TABLE b INTERSECT TABLE c EXCEPT TABLE d LIMIT 1",
        "((TABLE a UNION (TABLE b INTERSECT TABLE c)) EXCEPT TABLE d) LIMIT 1",
    );
    assert_same("SELECT FROM a CROSS JOIN b JOIN c ON x", "SELECT FROM (a CROSS JOIN b) JOIN c ON x");
    assert_same("SELECT FROM a JOIN b JOIN c ON x ON y", "SELECT FROM a JOIN (b JOIN c ON x) ON y");
    assert_same("SELECT FROM ((TABLE a) UNION TABLE b) u", "SELECT FROM (TABLE a UNION TABLE b) u");
}

#[test]
fn other_spellings_give_the_same_tree() {
    for (text, plain) in [
        ("TABLE T", "SELECT * FROM t"),
        ("(TABLE t FOR UPDATE) FETCH FIRST ROW ONLY", "TABLE t LIMIT 1 FOR UPDATE"),
        ("VACUUM FULL ANALYSE t", "VACUUM (FULL, ANALYZE) t"),
        ("COPY t FROM STDIN CSV FORCE NULL a, b", "COPY t FROM STDIN (FORMAT csv, FORCE_NULL (a, b))"),
        ("SET TIME ZONE -7", "SET timezone = -7"),
        ("SET SESSION SESSION AUTHORIZATION a", "SET session_authorization TO 'a'"),
        ("CREATE USER u", "CREATE ROLE u LOGIN"),
        ("FETCH LAST c", "FETCH ABSOLUTE -1 FROM c"),
        ("CREATE VIEW v AS TABLE t WITH CHECK OPTION", "CREATE VIEW v WITH (check_option = cascaded) AS TABLE t"),
        (
            "CREATE RECURSIVE VIEW v (a) AS SELECT 1",
            "CREATE VIEW v (a) AS WITH RECURSIVE v (a) AS (SELECT 1) SELECT a FROM v",
        ),
    ] {
        assert_same(text, plain);
    }
}

#[test]
fn locking_clauses_keep_their_order_tables_and_waits() {
    let Statement::Query(query) = statement("TABLE t FOR KEY SHARE OF a, b SKIP LOCKED FOR NO KEY UPDATE") else {
        panic!()
    };
    let found: Vec<_> = query.locking.iter().map(|clause| (clause.strength, clause.of.len(), clause.wait)).collect();
    assert_eq!(
        found,
        [(LockStrength::KeyShare, 2, LockWait::SkipLocked), (LockStrength::NoKeyUpdate, 0, LockWait::Block)]
    );
}

#[test]
fn an_attribute_belongs_to_the_constraint_before_it() {
    let text = "CREATE TABLE t (a int UNIQUE REFERENCES u INITIALLY DEFERRED CHECK (a) NOT ENFORCED)";
    let Statement::CreateTable(create) = statement(text) else { panic!() };
    let TableElement::Column(column) = &create.elements[0] else { panic!() };
    let found: Vec<_> =
        column.constraints.iter().map(|each| (each.deferrable, each.enforced, each.not_valid)).collect();
    assert_eq!(found, [(false, true, false), (true, true, false), (false, false, true)]);
}
