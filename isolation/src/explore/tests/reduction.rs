//! On seeded workloads, the reduced search must see every outcome that trying all orders does.
//!
//! `TUPLOCK_SEEDS=1000` runs more of them, and `TUPLOCK_ORDERS=3000` larger ones.

use std::ops::Range;

use fastrand::Rng;

use super::*;
use crate::explore::monitor::Pace;
use crate::explore::search::{Harvest, Search};

/// A workload with more orders than this is replaced by the next that its seed gives. For three seeds in four, so is one
/// with few outcomes.
const MAX_ORDERS: u64 = 240;

const SCHEMA: &str = "CREATE TABLE t (id int PRIMARY KEY, n int, tag int); CREATE INDEX ON t (tag);
    INSERT INTO t VALUES (1, 0, 1), (2, 0, 1);
    CREATE TABLE child (id serial, parent int REFERENCES t ON DELETE CASCADE);";

/// `#` stands for a key, and `@` for a value.
const STATEMENTS: [&str; 32] = [
    "SELECT n FROM t WHERE id = #",
    "SELECT sum(n), count(*) FROM t",
    "SELECT id FROM t WHERE tag = #",
    "SELECT id FROM t LIMIT 1",
    "SELECT count(*) FROM child",
    "SELECT n FROM t WHERE id = # FOR UPDATE",
    "SELECT n FROM t WHERE id = # FOR SHARE",
    "SELECT n FROM t WHERE id = # FOR KEY SHARE",
    "SELECT n FROM t WHERE id = # FOR NO KEY UPDATE NOWAIT",
    "SELECT id FROM t ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED",
    "UPDATE t SET n = n * 2 + @ WHERE id = #",
    "UPDATE t SET n = n * 2 + @ WHERE id = #",
    "UPDATE t SET n = @ WHERE n = 0",
    "UPDATE t SET tag = # WHERE id = #",
    "UPDATE t SET id = # WHERE id = #",
    "UPDATE t SET n = (SELECT sum(n) + @ FROM t) WHERE id = #",
    "UPDATE t SET n = n * 2 + @ WHERE id <= #",
    "INSERT INTO t SELECT id + 2, n, tag FROM t",
    "DELETE FROM t WHERE id = #",
    "INSERT INTO t VALUES (#, @, #)",
    "INSERT INTO t VALUES (#, @, #) ON CONFLICT DO NOTHING",
    "INSERT INTO t VALUES (#, @, #) ON CONFLICT (id) DO UPDATE SET n = t.n * 2 + @",
    "INSERT INTO child (parent) VALUES (#)",
    "SELECT nextval('child_id_seq')",
    "SELECT pg_advisory_xact_lock(#)",
    "SELECT pg_try_advisory_xact_lock(#)",
    "LOCK t IN SHARE MODE",
    "TRUNCATE child",
    "ALTER TABLE t ADD COLUMN IF NOT EXISTS extra int",
    "CREATE TABLE IF NOT EXISTS fresh ()",
    "SET lock_timeout = '10ms'; UPDATE t SET n = @ WHERE id = #",
    "SAVEPOINT s; UPDATE t SET n = @ WHERE id = #; ROLLBACK TO s",
];

/// With only these, rows are mostly taken by their keys.
const BY_KEY: [&str; 8] = [
    "UPDATE t SET n = n * 2 + @ WHERE id = #",
    "UPDATE t SET n = n * 2 + @ WHERE id = #",
    "UPDATE t SET n = n + @, tag = # WHERE id = # RETURNING n",
    "UPDATE t SET n = 10 / (n - 2) WHERE id = #",
    "SELECT n FROM t WHERE id = # FOR UPDATE",
    "SELECT n FROM t WHERE id = #",
    "SELECT id FROM t WHERE tag = #",
    "SELECT sum(n) FROM t",
];

fn script(random: &mut Rng, statements: &[&'static str], longest: usize) -> String {
    let templates: Vec<&str> = (0..random.usize(1..=longest)).map(|_| *random.choice(statements).unwrap()).collect();
    let needs_block = templates.iter().any(|it| it.starts_with("LOCK") || it.starts_with("SAVEPOINT"));
    let fill = |c| match c {
        '#' => random.choice(['1', '1', '1', '1', '2', '3']).unwrap(),
        '@' => random.char('1'..='9'),
        c => c,
    };
    let text: String = templates.join("; ").chars().map(fill).collect();
    match random.u8(..8) {
        0..3 if !needs_block => text,
        3 => format!("BEGIN; {text}; ROLLBACK"),
        _ => format!("BEGIN; {text}; COMMIT"),
    }
}

/// Returns the outcomes and the number of runs, if the search is complete.
fn outcomes(explorer: &Explorer, pace: Pace) -> Option<(BTreeSet<u64>, u64)> {
    let search = |lab: &Lab| {
        let mut harvest = Harvest::default();
        harvest.outcomes = Some(BTreeSet::new());
        let Ok(end) = Search::new(lab, Arc::default(), BTreeSet::new(), &mut harvest).run(pace) else {
            panic!("it halts")
        };
        Ok((end == SearchEnd::Complete).then(|| (harvest.outcomes.unwrap_or_default(), harvest.runs)))
    };
    explorer.in_lab(search).unwrap()
}

fn seeds() -> Range<u64> {
    0..std::env::var("TUPLOCK_SEEDS").map_or(6, |count| count.parse().unwrap())
}

#[test]
fn the_reduction_loses_no_outcome() {
    compare(&STATEMENTS, |explorer| explorer);
}

#[test]
fn nor_does_it_where_rows_are_taken_by_key() {
    compare(&BY_KEY, |explorer| explorer);
}

#[test]
fn nor_does_it_with_segments() {
    compare(&STATEMENTS, segments::with_detector);
}

#[test]
fn nor_does_it_after_a_deadlock() {
    let scripts = [
        "BEGIN; SELECT id FROM t WHERE tag = 3; LOCK t IN SHARE MODE; COMMIT",
        "BEGIN; UPDATE t SET id = 1 WHERE id = 1; ALTER TABLE t ADD COLUMN IF NOT EXISTS extra int; COMMIT",
    ];
    let (found, _) = outcomes(&explorer(SCHEMA, &scripts), Pace::Access).unwrap();
    let unreduced = Explorer { tries_every_order: true, ..explorer(SCHEMA, &scripts) };
    assert_eq!(found, outcomes(&unreduced, Pace::Point).unwrap().0);
}

#[test]
fn nor_does_it_under_an_exclusion_constraint() {
    let schema = "CREATE TABLE slot (id int, during int4range, EXCLUDE USING gist (during WITH &&));
        INSERT INTO slot VALUES (0, '[7,9)')";
    let (book, attempt) =
        ("INSERT INTO slot VALUES (1, '[1,5)')", "INSERT INTO slot VALUES (2, '[4,6)') ON CONFLICT DO NOTHING");
    for other in ["INSERT INTO slot VALUES (2, '[4,6)')", "UPDATE slot SET during = '[4,9)' WHERE id = 0", attempt] {
        let (found, _) = outcomes(&explorer(schema, &[book, other]), Pace::Access).unwrap();
        let unreduced = Explorer { tries_every_order: true, ..explorer(schema, &[book, other]) };
        assert!(found.len() > 1);
        assert_eq!(found, outcomes(&unreduced, Pace::Point).unwrap().0, "{other}");
    }
}

fn compare(statements: &[&'static str], shape: fn(Explorer) -> Explorer) {
    let (mut all_runs, mut reduced_runs, mut all_outcomes) = (0, 0, 0);
    let most = std::env::var("TUPLOCK_ORDERS").map_or(MAX_ORDERS, |it| it.parse().unwrap());
    for seed in seeds() {
        let mut random = Rng::with_seed(seed);
        let wants_race = seed % 4 != 0;
        let (scripts, (found, fewer), (expected, runs)) = loop {
            let lengths = random.choice([&[2, 2][..], &[2, 2], &[3, 1], &[1, 1, 1]]).unwrap();
            let scripts: Vec<String> =
                lengths.iter().map(|longest| script(&mut random, statements, *longest)).collect();
            let level = random.choice(["read committed", "read committed", "repeatable read", "serializable"]).unwrap();
            let workload = explorer(SCHEMA, &scripts.iter().map(String::as_str).collect::<Vec<_>>());
            let workload = shape(workload).setting("default_transaction_isolation", level).max_runs(most / 8);
            if let Some(reduced) = outcomes(&workload, Pace::Access)
                .filter(|(found, _)| found.len() > most.ilog10() as usize - 1 || !wants_race)
                && let Some(all) =
                    outcomes(&Explorer { tries_every_order: true, ..workload.max_runs(most) }, Pace::Point)
            {
                break ((scripts, level), reduced, all);
            }
        };
        assert_eq!(found, expected, "seed {seed}: {scripts:#?}");
        (all_runs, reduced_runs, all_outcomes) = (all_runs + runs, reduced_runs + fewer, all_outcomes + found.len());
    }
    println!("{all_outcomes} outcomes, in {all_runs} runs with no reduction and {reduced_runs} with it");
    assert!(reduced_runs < all_runs);
}
