mod reach;
mod reduction;
mod segments;
mod variants;

use super::report::{Finding, MomentState};
use super::*;

const ACCOUNTS: &str =
    "CREATE TABLE account (id int PRIMARY KEY, n int); INSERT INTO account VALUES (1, 0), (2, 0), (3, 0);";
const ADD_UNLOCKED: &str =
    "BEGIN; SELECT n FROM account WHERE id = 1 \\gset\n UPDATE account SET n = :n + 1 WHERE id = 1; COMMIT";

fn explorer(schema: &str, sessions: &[&str]) -> Explorer {
    let explorer = Explorer::new().schema(schema).threads(1);
    sessions.iter().zip('a'..).fold(explorer, |explorer, (sql, name)| explorer.session(name, *sql))
}

/// A transaction that updates these accounts, one to a line from line 2.
fn updates(ids: &[u32]) -> String {
    let update = |id| format!("UPDATE account SET n = n + 1 WHERE id = {id};\n");
    format!("BEGIN;\n{}COMMIT", ids.iter().map(update).collect::<String>())
}

#[track_caller]
fn assert_safe(explorer: Explorer) -> Exploration {
    let report = explorer.run().unwrap();
    assert!(report.is_safe(), "{report}");
    report
}

/// Also checks that the finding's replay token leads to it again.
#[track_caller]
fn finding(explorer: Explorer, kind: Find) -> Finding {
    let explorer = explorer.find(kind);
    let report = explorer.run().unwrap();
    assert_eq!(report.found(), [kind], "{report}");
    let again = explorer.replay(&report.findings[0].replay).unwrap();
    assert_eq!(format!("{:?}", again.findings), format!("{:?}", report.findings));
    report.findings[0].clone()
}

/// The edges of a deadlock, sorted, with the lines of their statements.
#[track_caller]
fn cycle(explorer: Explorer) -> Vec<String> {
    let show = |it: &report::CycleEdge| {
        let line = |it: &Option<report::ScriptStatement>| it.as_ref().map_or(0, |it| it.place.line);
        let words = [Some(it.kind), it.table.as_deref(), it.key.as_deref(), it.mode].into_iter().flatten();
        let (waits, took) = (line(&it.waiting_statement), line(&it.locking_statement));
        let wanted = words.collect::<Vec<_>>().join(" ");
        format!("{}:{waits} {wanted} <- {}:{took} {}", it.waiter, it.blocker, it.held_mode.unwrap_or("-"))
    };
    let mut edges: Vec<String> = finding(explorer, Find::Deadlock).cycle.iter().map(show).collect();
    edges.sort();
    edges
}

#[test]
fn an_edge_names_the_row_and_the_earlier_statement_that_locked_it() {
    let edges = cycle(explorer(ACCOUNTS, &[&updates(&[1, 3, 1, 2]), &updates(&[2, 1])]));
    let expected = [
        "a:5 row account (id)=(2) FOR NO KEY UPDATE <- b:2 FOR NO KEY UPDATE",
        "b:3 row account (id)=(1) FOR NO KEY UPDATE <- a:2 FOR NO KEY UPDATE",
    ];
    assert_eq!(edges, expected);
}

#[test]
fn two_single_inserts_can_deadlock_on_an_exclusion_constraint() {
    let schema = "CREATE TABLE slot (during int4range, EXCLUDE USING gist (during WITH &&))";
    let inserts = ["INSERT INTO slot VALUES ('[1,5)')", "INSERT INTO slot VALUES ('[4,8)')"];
    assert_eq!(cycle(explorer(schema, &inserts)).len(), 2);
    let [a, b] = inserts.map(|it| format!("{it} ON CONFLICT DO NOTHING"));
    assert_safe(explorer(schema, &[&a, &b]).find(Find::Deadlock));
}

#[test]
fn a_lock_that_a_savepoint_gave_up_is_not_blamed() {
    let again = "BEGIN; SAVEPOINT s; SELECT FROM account WHERE id = 1 FOR UPDATE; ROLLBACK TO s;\n\
        DELETE FROM account WHERE id = 1;\nDELETE FROM account WHERE id = 2; COMMIT";
    assert!(cycle(explorer(ACCOUNTS, &[again, &updates(&[2, 1])]))[1].ends_with("<- a:2 FOR UPDATE"));
}

#[test]
fn two_single_statements_deadlock_inside_themselves() {
    let upsert = |rows| format!("INSERT INTO account VALUES {rows} ON CONFLICT (id) DO UPDATE SET n = 1");
    let found = finding(explorer(ACCOUNTS, &[&upsert("(1), (2)"), &upsert("(2), (1)")]), Find::Deadlock);
    assert!(found.timeline.iter().any(|moment| moment.state == MomentState::Paused));
    assert!(found.spec.unwrap_err().contains("inside a statement"));
    assert_safe(explorer(ACCOUNTS, &[&upsert("(1), (2), (7)"), &upsert("(1), (2), (7)")]));
}

#[test]
fn inserts_deadlock_on_a_unique_key_that_is_not_the_primary_one() {
    let schema = "CREATE TABLE person (id serial PRIMARY KEY, email text UNIQUE)";
    let insert = |rows| format!("INSERT INTO person (email) VALUES {rows}");
    let edges = cycle(explorer(schema, &[&insert("('x'), ('y')"), &insert("('y'), ('x')")]));
    assert_eq!(edges, ["a:1 unique key person (email)=(y) <- b:1 -", "b:1 unique key person (email)=(x) <- a:1 -"]);
}

#[test]
fn a_foreign_key_deadlocks_with_for_update_but_not_with_for_no_key_update() {
    let schema = format!("{ACCOUNTS} CREATE TABLE entry (account int REFERENCES account)");
    let script =
        |mode| format!("BEGIN; INSERT INTO entry VALUES (1);\nSELECT FROM account WHERE id = 1 FOR {mode}; COMMIT");
    let (strong, weak) = (script("UPDATE"), script("NO KEY UPDATE"));
    assert_eq!(
        cycle(explorer(&schema, &[&strong, &strong]))[0],
        "a:2 row account (id)=(1) FOR UPDATE <- b:1 FOR KEY SHARE"
    );
    assert!(finding(explorer(&schema, &[&strong, &strong]), Find::Deadlock).cure.contains("FOR NO KEY UPDATE"));
    assert_safe(explorer(&schema, &[&weak, &weak]));
}

#[test]
fn an_upgrade_that_fails_without_waiting_is_a_deadlock() {
    let script = "BEGIN; LOCK account IN SHARE MODE;\nLOCK account; COMMIT";
    assert_eq!(
        cycle(explorer(ACCOUNTS, &[script, script]))[0],
        "a:2 table account AccessExclusiveLock <- b:1 ShareLock"
    );
}

#[test]
fn a_cycle_that_reordering_resolves_is_no_deadlock() {
    let scripts = ["BEGIN; TABLE t; TABLE u; COMMIT", "BEGIN; LOCK t; COMMIT", "BEGIN; LOCK u; TABLE t; COMMIT"];
    assert_safe(explorer("CREATE TABLE t (); CREATE TABLE u ()", &scripts));
}

#[test]
fn a_lock_timeout_below_deadlock_timeout_ends_a_cycle_first() {
    let script = |ids| format!("SET lock_timeout = '100ms'; {}", updates(ids));
    assert_safe(explorer(ACCOUNTS, &[&script(&[1, 2]), &script(&[2, 1])]));
    finding(explorer(ACCOUNTS, &[&script(&[1, 2]), &updates(&[2, 1])]), Find::Deadlock);
}

#[test]
fn a_commit_that_notifies_can_time_out_behind_another() {
    let search = |last: &str| {
        let script = |id: u32| {
            format!("SET lock_timeout = '100ms'; BEGIN; UPDATE account SET n = 1 WHERE id = {id}; {last}; COMMIT")
        };
        explorer(ACCOUNTS, &[&script(1), &script(2)]).invariant("SELECT sum(n) = 2 FROM account")
    };
    assert_safe(search("SELECT 1"));
    finding(search("NOTIFY changes"), Find::Invariant);
}

#[test]
fn sessions_that_no_detector_sees_wait_for_ever() {
    let writer = "BEGIN ISOLATION LEVEL SERIALIZABLE; DELETE FROM account; SELECT pg_advisory_xact_lock(1); COMMIT";
    let reader =
        "SELECT pg_advisory_lock(1); BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY DEFERRABLE; TABLE account; COMMIT";
    let found = finding(explorer(ACCOUNTS, &[writer, reader]), Find::Deadlock);
    assert_eq!(
        (found.summary.as_str(), found.cycle.len()),
        ("a and b wait for each other, and nothing ever ends the wait", 2)
    );
}

#[test]
fn the_order_in_which_rows_are_stored_is_explored() {
    // Only if b's row is stored before a's does the scan lock 2 before 1.
    let both = "BEGIN; SELECT FROM t WHERE id = 1 FOR UPDATE; SELECT FROM t WHERE id = 2 FOR UPDATE; COMMIT";
    let scripts = ["INSERT INTO t VALUES (1); UPDATE t SET n = 1", &format!("INSERT INTO t VALUES (2); {both}")];
    finding(explorer("CREATE TABLE t (id int, n int)", &scripts), Find::Deadlock);
}

#[test]
fn a_lost_update_is_an_anomaly_only_under_read_committed() {
    let racing = || explorer(ACCOUNTS, &[ADD_UNLOCKED, ADD_UNLOCKED]);
    let found = finding(racing(), Find::Anomaly);
    let orders: Vec<_> = found.serial_orders.iter().map(|it| (it.serial.as_str(), it.actual.as_str())).collect();
    assert_eq!(orders, [("returns 1", "returns 0"); 2]);
    assert!(found.spec.unwrap().contains("permutation"));
    assert_safe(racing().setting("default_transaction_isolation", "repeatable read"));
}

#[test]
fn sessions_are_switched_inside_routines_and_triggers() {
    let block = "DO $$ DECLARE seen int := (SELECT n FROM account WHERE id = 1);
        BEGIN UPDATE account SET n = seen + 1 WHERE id = 1; END $$";
    finding(explorer(ACCOUNTS, &[block, block]), Find::Anomaly);
    let schema = format!(
        "{ACCOUNTS} CREATE TABLE entry (id int); CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN UPDATE account SET n = n + 1 WHERE id = NEW.id; RETURN NULL; END $$;
        CREATE TRIGGER tally AFTER INSERT ON entry FOR EACH ROW EXECUTE FUNCTION tally()"
    );
    let edges = cycle(explorer(&schema, &["INSERT INTO entry VALUES (1), (2)", "INSERT INTO entry VALUES (2), (1)"]));
    assert_eq!(edges[0], "a:1 row account (id)=(2) FOR NO KEY UPDATE <- b:1 FOR NO KEY UPDATE");
}

#[test]
fn write_skew_is_an_anomaly_below_serializable() {
    let script =
        |id| format!("BEGIN; UPDATE account SET n = 1 WHERE id = {id} AND (SELECT sum(n) FROM account) = 0; COMMIT");
    let at = |level| explorer(ACCOUNTS, &[&script(1), &script(2)]).setting("default_transaction_isolation", level);
    finding(at("repeatable read"), Find::Anomaly);
    finding(at("repeatable read").invariant("SELECT sum(n) < 2 FROM account"), Find::Invariant);
    assert_safe(at("serializable").invariant("SELECT sum(n) < 2 FROM account"));
}

#[test]
fn sequence_values_and_random_ones_are_no_anomaly() {
    let schema =
        "CREATE TABLE t (id serial PRIMARY KEY, u uuid DEFAULT gen_random_uuid(), at timestamptz DEFAULT now())";
    let two = "BEGIN; INSERT INTO t DEFAULT VALUES RETURNING *; SELECT pg_sleep(1); INSERT INTO t DEFAULT VALUES; SELECT lastval(); COMMIT";
    assert_safe(explorer(schema, &[two, &format!("BEGIN; INSERT INTO t DEFAULT VALUES; ROLLBACK; {two}")]));
}

#[test]
fn sessions_on_different_rows_need_no_second_order() {
    let autocommit = |id| format!("UPDATE account SET n = n + 1 WHERE id = {id};").repeat(4);
    let report = assert_safe(explorer(ACCOUNTS, &[&autocommit(1), &autocommit(2), &autocommit(3)]));
    assert!(report.runs < 5, "{report}");
}

#[test]
fn a_search_that_is_cut_off_is_not_safe() {
    let report = explorer(ACCOUNTS, &[&updates(&[1, 2]), &updates(&[1, 3])]).max_runs(3).run().unwrap();
    assert_eq!((report.is_safe(), report.search, report.runs), (false, SearchEnd::MaxRuns, 3));
    let endless = "WITH RECURSIVE r AS (SELECT 1 UNION ALL TABLE r) SELECT count(*) FROM r";
    let report = explorer("", &[endless, endless]).timeout(Duration::from_millis(1)).run().unwrap();
    assert_eq!((report.is_safe(), report.search), (false, SearchEnd::Timeout));
}

#[test]
fn the_report_is_the_same_on_any_number_of_threads() {
    let report =
        |threads| explorer(ACCOUNTS, &[&updates(&[1, 2]), &updates(&[2, 1]), "TABLE account"]).threads(threads).run();
    assert_eq!(report(1).unwrap().to_json(), report(3).unwrap().to_json());
}

#[test]
fn a_script_that_cannot_work_is_never_safe() {
    for (script, message) in [
        ("SELECT 1;\nSELEC 2", "b:2: syntax error at or near \"SELEC\" (42601)"),
        ("BEGIN;\nTABLE missing; COMMIT", "b:2: relation \"missing\" does not exist (42P01)"),
        ("SELECT :unset", "b:1: syntax error at or near \":\" (42601)"),
        ("SELECT 1 WHERE false \\gset", "b:1: no rows returned for \\gset"),
        (
            "COPY account TO '/file'",
            "b:1: tuplock does not support COPY with a file or a program on the server (0A000)",
        ),
        ("-- nothing", "session b has no statement"),
    ] {
        let error = explorer(ACCOUNTS, &["SELECT 1", script]).run().unwrap_err().to_string();
        assert_eq!(error.lines().next(), Some(message));
    }
    let report = assert_safe(explorer(ACCOUNTS, &["BEGIN; SELECT 1", "INSERT INTO account VALUES (1)"]));
    assert_eq!(report.warnings.len(), 2, "{report}");
    assert_safe(explorer("", &["CREATE TABLE t ()", "TABLE t"]));
}

#[test]
fn a_step_between_a_last_statement_and_its_disconnect_is_replayed() {
    let sessions = ["SELECT pg_advisory_lock(7)", "INSERT INTO tried SELECT pg_try_advisory_xact_lock(7)"];
    let found = finding(explorer("CREATE TABLE tried (got bool)", &sessions), Find::Anomaly);
    let steps: Vec<_> = found.timeline.iter().map(|it| (it.session.as_str(), it.statement.is_some())).collect();
    assert_eq!(steps, [("a", true), ("b", true), ("a", false)]);
}
