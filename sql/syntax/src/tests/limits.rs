use tuplock_base::SqlState;

use super::*;

/// Each is a start, a part that opens a level, a middle, and a part that closes a level.
const NESTINGS: &[[&str; 4]] = &[
    ["SELECT ", "", "1", " + 1"],
    ["SELECT ", "", "1", "::int"],
    ["SELECT ", "", "1", " IS NULL"],
    ["SELECT ", "", "1", " IS NOT NORMALIZED"],
    ["SELECT ", "", "1", " AT LOCAL"],
    ["SELECT ", "", "1", " NOT IN (SELECT)"],
    ["SELECT ", "", "1", " UNION SELECT 1"],
    ["SELECT FROM ", "", "t", " CROSS JOIN t"],
    ["SELECT FROM ", "t JOIN ", "t", " ON true"],
    ["SELECT FROM ", "(", "t", " NATURAL JOIN t)"],
    ["SELECT FROM ", "t CROSS JOIN (", "t CROSS JOIN t", ")"],
    ["SELECT ", "FROM (SELECT ", "", ") s"],
    ["SELECT ", "FROM f((SELECT ", "", "))"],
    ["SELECT ", "(", "1", ")"],
    ["SELECT ", "(", "1", " + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1)"],
    ["SELECT ", "(", "a", " AND b OR c)"],
    ["SELECT ", "(1, ", "1", ")"],
    ["SELECT ", "NOT ", "a", ""],
    ["SELECT ", "- ", "a", ""],
    ["SELECT ", "a[", "1", "]"],
    ["SELECT ", "a IN (", "1", ")"],
    ["SELECT ", "a LIKE ANY (", "1", ")"],
    ["SELECT ", "a::t(", "1", ")"],
    ["SELECT ", "numeric(", "1", ") '1'"],
    ["SELECT ", "f(", "1", ")"],
    ["SELECT ", "f(1 ORDER BY ", "1", ")"],
    ["SELECT ", "f() FILTER (WHERE ", "1", ")"],
    ["SELECT ", "f() OVER (ROWS ", "1", " PRECEDING)"],
    ["SELECT ", "substring(", "1", " FOR 1)"],
    ["SELECT ", "trim(", "1", ")"],
    ["SELECT ", "coalesce(", "1", ")"],
    ["SELECT ", "CASE WHEN a THEN ", "1", " END"],
    ["SELECT ARRAY", "[", "1", "]"],
    ["SELECT ", "ARRAY[", "1", "]"],
    ["SELECT ", "(SELECT ", "1", ")"],
    ["SELECT ", "(VALUES (", "1", "))"],
    ["SELECT ", "EXISTS (SELECT WHERE ", "a", ")"],
    ["SELECT ", "(SELECT FETCH FIRST ", "1", " ROW ONLY)"],
    ["", "(", "SELECT", ")"],
    ["", "SELECT UNION (", "SELECT", ")"],
    ["", "WITH w AS (", "SELECT", ") SELECT"],
    ["SELECT ", "(WITH w AS (INSERT INTO t TABLE u ON CONFLICT DO UPDATE SET a = ", "1", ") SELECT)"],
    ["SELECT ", "(WITH w AS (MERGE INTO t USING u ON a WHEN NOT MATCHED THEN INSERT VALUES (", "1", ")) SELECT)"],
];

fn nest([start, open, middle, close]: [&str; 4], levels: usize) -> String {
    [start, &open.repeat(levels), middle, &close.repeat(levels)].concat()
}

fn is_too_deep(text: &str) -> bool {
    parse(text).is_err_and(|error| error.code == SqlState::STATEMENT_TOO_COMPLEX)
}

#[test]
fn the_deepest_trees_fit_a_small_stack() {
    let check = || {
        let levels: Vec<_> = (0..=crate::MAX_DEPTH as usize).collect();
        for &nesting in NESTINGS {
            assert!(is_too_deep(&nest(nesting, 5000)), "{nesting:?}");
            let deepest = levels.partition_point(|&count| !is_too_deep(&nest(nesting, count))) - 1;
            assert!(deepest >= 20, "{nesting:?}");
            let parsed = parse(&nest(nesting, deepest));
            assert!(parsed.clone() == parsed);
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn long_lists_are_not_deep() {
    for text in [
        format!("SELECT a = 0{}", " OR a = 1 AND b".repeat(2000)),
        format!("SELECT a IN (0{})", ", 1".repeat(50_000)),
        format!("INSERT INTO t VALUES (0){}", ", (1 + 1)".repeat(50_000)),
        format!("SELECT 0{}", " + 1".repeat(900)),
    ] {
        assert_eq!(statement(&text), statement(&text).clone());
    }
}
