//! `SERIALIZABLE`: that it lets no anomaly through, why it says that it fails, and how it keeps its memory bounded.

use std::collections::BTreeMap;

use fastrand::Rng;
use tuplock::Server;

use crate::client::{Session, Stage, until};

const BEGIN: &str = "BEGIN ISOLATION LEVEL SERIALIZABLE";
const SESSIONS: usize = 4;
const KEYS: i32 = 8;

type Table = BTreeMap<i32, i32>;

#[derive(Clone, Copy, Debug)]
enum Step {
    Get(i32),
    SumRange(i32, i32),
    CountOdd,
    Set(i32, i32),
    Insert(i32, i32),
    Delete(i32),
}

impl Step {
    fn random(rng: &mut Rng) -> Step {
        let (key, value) = (rng.i32(0..KEYS), rng.i32(0..1000));
        match rng.u8(..10) {
            0..3 => Step::Get(key),
            3 => Step::SumRange(key, key + rng.i32(1..3)),
            4 => Step::CountOdd,
            5..8 => Step::Set(key, value),
            8 => Step::Insert(key | 1, value),
            _ => Step::Delete(key),
        }
    }

    fn sql(self) -> String {
        match self {
            Step::Get(key) => format!("SELECT v FROM t WHERE k = {key}"),
            Step::SumRange(low, high) => format!("SELECT coalesce(sum(v), 0) FROM t WHERE k BETWEEN {low} AND {high}"),
            Step::CountOdd => "SELECT count(*) FROM t WHERE v % 2 = 1".into(),
            Step::Set(key, value) => format!("UPDATE t SET v = {value} WHERE k = {key} RETURNING v"),
            Step::Insert(key, value) => format!("INSERT INTO t VALUES ({key}, {value}) RETURNING v"),
            Step::Delete(key) => format!("DELETE FROM t WHERE k = {key} RETURNING v"),
        }
    }

    /// Returns the step's result when it runs alone.
    fn apply(self, table: &mut Table) -> Option<i32> {
        match self {
            Step::Get(key) => table.get(&key).copied(),
            Step::SumRange(low, high) => Some(table.range(low..=high).map(|(_, value)| value).sum()),
            Step::CountOdd => Some(table.values().map(|value| value % 2).sum()),
            Step::Set(key, value) => table.get_mut(&key).map(|old| *old = value).map(|()| value),
            Step::Insert(key, value) => table.insert(key, value).is_none().then_some(value),
            Step::Delete(key) => table.remove(&key),
        }
    }
}

/// A transaction's steps, each with its result.
type History = Vec<(Step, Option<i32>)>;

fn has_serial_order(table: &Table, transactions: &[History], end: &Table) -> bool {
    let can_go_first = |first: usize| {
        let (mut table, mut rest) = (table.clone(), transactions.to_vec());
        rest.remove(first).iter().all(|(step, result)| step.apply(&mut table) == *result)
            && has_serial_order(&table, &rest, end)
    };
    if transactions.is_empty() { table == end } else { (0..transactions.len()).any(can_go_first) }
}

/// Interleaves one random transaction for each session. Returns how many committed, and whether they had a serial order.
async fn play(sessions: &[Session; SESSIONS], level: &str, seed: u64) -> (usize, bool) {
    let start: Table = (0..KEYS).step_by(2).map(|key| (key, key)).collect();
    sessions[0].run(&format!("TRUNCATE t; INSERT INTO t SELECT k, k FROM generate_series(0, {KEYS} - 1, 2) k")).await;
    let (mut rng, mut running, mut committed) = (Rng::with_seed(seed), Vec::new(), Vec::new());
    for session in sessions {
        let mut steps: Vec<Step> = (0..rng.usize(2..4)).map(|_| Step::random(&mut rng)).collect();
        let read_only = rng.u8(..4) == 0;
        steps.retain(|step| !read_only || step.sql().starts_with("SELECT"));
        session.run(&format!("BEGIN ISOLATION LEVEL {level} {}", if read_only { "READ ONLY" } else { "" })).await;
        running.push((session, steps, History::new()));
    }
    while !running.is_empty() {
        let turn = rng.usize(..running.len());
        let (session, steps, history) = &mut running[turn];
        let step = steps.pop();
        let answer = session.transcript(&step.map_or("COMMIT".into(), Step::sql)).await;
        match (step, answer.strip_prefix("ERROR ")) {
            (_, Some(error)) => {
                assert!(["40001", "23505", "55P03"].contains(&&error[..5]), "seed {seed}: {error}");
                running.remove(turn).0.transcript("ROLLBACK").await;
            }
            (Some(step), None) => history.push((step, answer.lines().nth(1).map(|value| value.parse().unwrap()))),
            (None, None) => committed.push(running.remove(turn).2),
        }
    }
    let rows = sessions[0].client.query("SELECT k, v FROM t", &[]).await.unwrap();
    let end = rows.iter().map(|row| (row.get(0), row.get(1))).collect();
    (committed.len(), has_serial_order(&start, &committed, &end))
}

#[tokio::test]
async fn random_histories_have_a_serial_order_though_not_under_repeatable_read() {
    const SEEDS: u64 = 150;
    let stage = Stage::new();
    let sessions: [Session; SESSIONS] = stage.sessions().await;
    sessions[0].run("CREATE TABLE t (k int PRIMARY KEY, v int)").await;
    for session in &sessions {
        // One statement runs at a time, so one that waits for a row would wait for ever.
        session.run("SET lock_timeout = 1").await;
    }
    let (mut commits, mut anomalies) = (0, 0);
    for seed in 0..SEEDS {
        let (committed, is_serial) = play(&sessions, "SERIALIZABLE", seed).await;
        assert!(is_serial, "seed {seed}");
        commits += committed as u64;
        anomalies += u32::from(!play(&sessions, "REPEATABLE READ", seed).await.1);
    }
    assert!(commits > SEEDS * SESSIONS as u64 / 2, "only {commits} transactions committed");
    assert!(anomalies >= 5, "the check found only {anomalies} anomalies");
    assert_eq!(sessions[0].rows("SELECT count(*) FROM pg_locks WHERE mode = 'SIReadLock'").await, "0");
}

/// Three sessions in serializable transactions that have their snapshots, and the empty tables `x`, `y` and `z`.
async fn three(stage: &Stage) -> [Session; 3] {
    stage.session().await.run("CREATE TABLE x (n int); CREATE TABLE y (n int); CREATE TABLE z (n int)").await;
    let sessions: [Session; 3] = stage.sessions().await;
    for session in &sessions {
        session.run(&format!("{BEGIN}; SELECT 1")).await;
    }
    sessions
}

fn failure(reason: &str) -> String {
    format!(
        "ERROR 40001: could not serialize access due to read/write dependencies among transactions\n\
         DETAIL: Reason code: Canceled on {reason}.\nHINT: The transaction might succeed if retried.\n"
    )
}

#[tokio::test]
async fn a_doomed_pivot_fails_at_whatever_it_does_next() {
    for (next, during) in [
        ("COMMIT", "commit attempt"),
        ("SELECT * FROM x", "conflict out checking"),
        ("INSERT INTO z VALUES (1)", "conflict in checking"),
    ] {
        let stage = Stage::new();
        let [a, b, _] = three(&stage).await;
        a.run("SELECT * FROM x; INSERT INTO y VALUES (1)").await;
        b.run("SELECT * FROM y; INSERT INTO x VALUES (1)").await;
        a.run("COMMIT").await;
        assert_eq!(b.transcript(next).await, failure(&format!("identification as a pivot, during {during}")));
    }
}

#[tokio::test]
async fn a_reader_fails_in_the_place_of_a_pivot_that_has_committed() {
    let stage = Stage::new();
    let [first, pivot, out] = three(&stage).await;
    let xid = pivot.rows("SELECT pg_current_xact_id()").await;
    pivot.run("SELECT * FROM y; SAVEPOINT s; INSERT INTO x VALUES (1)").await;
    out.run("INSERT INTO y VALUES (1); COMMIT").await;
    pivot.run("COMMIT").await;
    assert_eq!(first.transcript("TABLE x").await, failure(&format!("conflict out to pivot {xid}, during read")));
}

#[tokio::test]
async fn old_transactions_are_summarized_and_still_count() {
    let stage =
        Stage::with(Server::builder().setting("max_connections", "8").setting("max_prepared_transactions", "0"));
    let [skewed, reader, other] = three(&stage).await;
    skewed.run("SELECT * FROM x").await;
    other.run("SELECT * FROM y; INSERT INTO x VALUES (1); COMMIT").await;
    other.run(&format!("{BEGIN}; SELECT * FROM z; COMMIT;").repeat(1000)).await;
    let locks = "SELECT count(*), count(pid) FROM pg_locks WHERE mode = 'SIReadLock'";
    assert_eq!(other.rows(locks).await, "441 | 439");
    assert_eq!(skewed.transcript("INSERT INTO y VALUES (1)").await, failure("identification as a pivot, during write"));
    reader.run("INSERT INTO y VALUES (1)").await;
    let reason = "identification as a pivot, with conflict out to old committed transaction";
    assert!(reader.transcript("TABLE x").await.contains(reason));
    assert_eq!(other.rows(locks).await, "0 | 0");
}

#[tokio::test]
async fn the_table_of_predicate_locks_can_fill_up() {
    let limits = [("max_connections", "4"), ("max_pred_locks_per_transaction", "10")];
    let generous = [("max_pred_locks_per_relation", "1000"), ("max_pred_locks_per_page", "1000")];
    let builder = limits.iter().chain(&generous).fold(Server::builder(), |it, (name, value)| it.setting(*name, *value));
    let stage = Stage::with(builder);
    let session = stage.session().await;
    session.run("CREATE TABLE t (k int PRIMARY KEY); INSERT INTO t SELECT generate_series(1, 600)").await;
    session.run(&format!("SET enable_seqscan = off; {BEGIN}; SELECT * FROM t WHERE k <= 300")).await;
    assert_eq!(session.rows("SELECT count(*) FROM pg_locks WHERE locktype = 'tuple'").await, "300");
    assert_eq!(
        session.transcript("SELECT * FROM t WHERE k > 300").await,
        "ERROR 53200: out of shared memory\nHINT: You might need to increase \"max_pred_locks_per_transaction\".\n"
    );
}

#[tokio::test]
async fn a_deferrable_transaction_shows_whom_it_waits_for_and_can_be_cancelled() {
    let stage = Stage::new();
    let [writer, report, observer] = stage.sessions().await;
    let (blocker, pid) = (writer.pid().await, report.pid().await);
    writer.run(&format!("{BEGIN}; SELECT 1")).await;
    let waiting = report.send(&format!("{BEGIN} READ ONLY DEFERRABLE; SELECT 1"));
    let wait = format!(
        "SELECT wait_event_type, wait_event, pg_safe_snapshot_blocking_pids(pid), pg_blocking_pids(pid)
         FROM pg_stat_activity WHERE pid = {pid}"
    );
    until(async || observer.rows(&wait).await == format!("IPC | SafeSnapshot | {{{blocker}}} | {{}}")).await;
    observer.run(&format!("SELECT pg_cancel_backend({pid})")).await;
    assert_eq!(waiting.await.unwrap(), "ERROR 57014: canceling statement due to user request\n");
    assert_eq!(observer.rows(&format!("SELECT pg_safe_snapshot_blocking_pids({pid})")).await, "{}");
}

#[tokio::test]
async fn a_search_that_would_lock_pages_of_an_index_without_entries_is_refused() {
    let stage = Stage::new();
    let session = stage.session().await;
    session.run("CREATE TABLE t (k int PRIMARY KEY, tags int[]); CREATE INDEX ON t USING gin (tags)").await;
    session.run(&format!("{BEGIN}; INSERT INTO t VALUES (1, '{{7}}')")).await;
    assert_eq!(session.rows("SELECT count(*) FROM t WHERE cardinality(tags) + k = 2").await, "1");
    assert_eq!(session.rows("SELECT k FROM t WHERE k = 1 AND tags @> '{7}'").await, "1");
    let refusal = session.transcript("SELECT k FROM t WHERE tags @> '{7}'").await;
    assert!(refusal.starts_with("ERROR 0A000: ") && refusal.contains("\"t_tags_idx\""), "{refusal}");
}
