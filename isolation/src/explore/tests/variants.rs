//! What only time, another plan, chance or an error shows.

use super::*;

const LEASES: &str = "CREATE TABLE account (id int PRIMARY KEY, n int, at timestamptz DEFAULT now());
    INSERT INTO account VALUES (1, 0); INSERT INTO account VALUES (2, 0);";

#[test]
fn the_clock_moves_on_from_the_schema() {
    let expire = "BEGIN; DELETE FROM account WHERE id = 2; DELETE FROM account WHERE id = 1 AND at < now(); COMMIT";
    assert!(finding(explorer(LEASES, &[expire, &updates(&[1, 2])]), Find::Deadlock).spec.is_ok());
    assert_safe(explorer(LEASES, &[&expire.replace('<', ">"), &updates(&[1, 2])]));
}

#[test]
fn a_sleep_takes_its_time() {
    let expire = |seconds| {
        format!(
            "SELECT pg_sleep({seconds}); BEGIN; DELETE FROM account WHERE id = 2;
             DELETE FROM account WHERE id = 1 AND at < now() - interval '1 s'; COMMIT"
        )
    };
    finding(explorer(LEASES, &[&expire("1.1"), &updates(&[1, 2])]), Find::Deadlock);
    assert_safe(explorer(LEASES, &[&expire("0.1"), &updates(&[1, 2])]));
}

#[test]
fn a_transaction_can_begin_earlier_and_write_later() {
    let touch = "BEGIN; UPDATE account SET n = n + 1, at = now() WHERE id = 1; INSERT INTO log SELECT n, at FROM account WHERE id = 1; COMMIT";
    let racing = || explorer(&format!("{LEASES} CREATE TABLE log (n int, at timestamptz)"), &[touch, touch]);
    assert_safe(racing());
    finding(racing().invariant("SELECT array_agg(n ORDER BY at) = '{1,2}' FROM log"), Find::Invariant);
}

const CROSSED: &str = "CREATE TABLE account (id int PRIMARY KEY, n int, due int UNIQUE);
    INSERT INTO account VALUES (1, 0, 20), (2, 0, 10); ANALYZE account";

#[test]
fn a_plan_of_a_larger_table_is_named_and_is_in_the_spec() {
    let found =
        finding(explorer(CROSSED, &["UPDATE account SET n = 0 WHERE due < 50", &updates(&[1, 2])]), Find::Deadlock);
    assert_eq!(found.needs, ["a:1 is planned in the order of an index, as PostgreSQL may do on larger tables"]);
    assert!(found.spec.unwrap().contains("SET enable_seqscan = off"));
}

#[test]
fn each_statement_has_a_plan_of_its_own_and_the_same_in_all_sessions() {
    let (listed, ranged) =
        ("UPDATE account SET n = 0 WHERE due IN (10, 20)", "UPDATE account SET n = 0 WHERE due < 50");
    finding(explorer(CROSSED, &[listed, ranged]), Find::Deadlock);
    assert_safe(explorer(CROSSED, &[ranged, &ranged.replace("50", "60")]));
}

#[test]
fn either_side_of_a_join_can_come_first() {
    let schema = format!("{CROSSED}; CREATE TABLE batch (id int); INSERT INTO batch VALUES (2), (1); ANALYZE batch");
    let join = "UPDATE account SET n = 1 FROM batch WHERE batch.id = account.id";
    for order in [[1, 2], [2, 1]] {
        assert!(finding(explorer(&schema, &[join, &updates(&order)]), Find::Deadlock).spec.is_ok());
    }
}

#[test]
fn an_order_that_the_sql_fixes_raises_no_alarm() {
    let sorted = "UPDATE account SET n = 0 WHERE id IN (SELECT id FROM account WHERE due < 50 ORDER BY id FOR UPDATE)";
    assert!(assert_safe(explorer(CROSSED, &[sorted, &updates(&[1, 2])])).plans > 1);
}

#[test]
fn chance_that_picks_rows_is_sampled() {
    let pick = "UPDATE account SET n = 1 WHERE id = (SELECT random(1, 3));";
    let two = format!("BEGIN; {pick} {pick} COMMIT");
    assert!(finding(explorer(ACCOUNTS, &[&two, &two]), Find::Deadlock).spec.is_err());
    let report = explorer(ACCOUNTS, &[pick, pick]).run().unwrap();
    assert_eq!((report.search, report.is_safe(), report.found()), (SearchEnd::Sample, false, vec![]));
}

#[test]
fn the_order_of_the_schemas_uuids_is_chance() {
    let schema = format!("{ACCOUNTS} ALTER TABLE account ADD key uuid DEFAULT gen_random_uuid()");
    for order in [[1, 2], [2, 1]] {
        finding(explorer(&schema, &["SELECT FROM account ORDER BY key FOR UPDATE", &updates(&order)]), Find::Deadlock);
    }
    assert_safe(explorer(&schema, &["INSERT INTO account VALUES (4, random() * 9)", &updates(&[1, 2])]));
}

#[test]
fn an_error_that_no_serial_order_gives_is_a_failure() {
    let get_or_create = "SELECT NOT EXISTS (SELECT FROM account WHERE id = 9) AS is_new \\gset
        \\if :is_new \n INSERT INTO account VALUES (9, 0); \n \\endif";
    let found = finding(explorer(ACCOUNTS, &[get_or_create, get_or_create]), Find::Failure);
    assert!(found.summary.contains("23505") && found.spec.is_ok(), "{found:?}");
    let grant = "BEGIN; GRANT SELECT ON account TO PUBLIC; COMMIT";
    assert!(finding(explorer(ACCOUNTS, &[grant, grant]), Find::Failure).summary.contains("XX000"));
}

#[test]
fn an_error_of_a_serial_order_or_a_lost_race_is_no_failure() {
    let insert = "INSERT INTO account VALUES (9, 0)";
    assert_safe(explorer(ACCOUNTS, &[insert, insert]));
    assert_safe(
        explorer(ACCOUNTS, &[ADD_UNLOCKED, ADD_UNLOCKED]).setting("default_transaction_isolation", "serializable"),
    );
    assert_safe(explorer(ACCOUNTS, &[&updates(&[1, 2]), &updates(&[2, 1])]).find(Find::Failure));
}

#[test]
fn a_prepared_transaction_keeps_its_locks_and_its_changes_wait() {
    let prepared = |gid, between| {
        let script = ADD_UNLOCKED.replace("COMMIT", &format!("PREPARE TRANSACTION '{gid}';"));
        format!("{script} {between} COMMIT PREPARED '{gid}'")
    };
    finding(explorer(ACCOUNTS, &[&prepared('a', ""), &prepared('b', "")]), Find::Anomaly);
    let locking = |gid| prepared(gid, "").replace("\\gset", "FOR UPDATE \\gset");
    assert_safe(explorer(ACCOUNTS, &[&locking('a'), &locking('b')]).invariant("SELECT sum(n) = 2 FROM account"));
    let goes_on = prepared('a', "DELETE FROM account WHERE id = 2;");
    let found = finding(explorer(ACCOUNTS, &[&goes_on, &updates(&[2, 1])]), Find::Deadlock);
    assert!(found.summary.ends_with("nothing ever ends the wait"), "{found:?}");
}
