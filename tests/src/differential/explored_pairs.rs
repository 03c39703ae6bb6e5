//! Plays random pairs of scripts in several orders on PostgreSQL 18. The explorer must know of every deadlock and every
//! final state that is seen there, and each spec that it writes must show its deadlock there.
//!
//! `TUPLOCK_BINARY` is the full path of a release build, since a debug build searches too slowly.
//! `TUPLOCK_PAIRS` (2,000) and `TUPLOCK_SEED` (1) choose the pairs.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use fastrand::Rng;
use tuplock_isolation::{Remote, STEP_TIMEOUT, Spec};
use tuplock_lockmgr::Clock;

use super::court::{Court, Pair};

const DATABASE: &str = "test_explored_pairs";
const ORDERS: usize = 6;

const TABLES: &str = "
    CREATE TABLE t (id int PRIMARY KEY, n int NOT NULL, due int UNIQUE, at timestamptz DEFAULT now());
    INSERT INTO t VALUES (2, 0, 10); INSERT INTO t VALUES (1, 0, 30); INSERT INTO t VALUES (3, 0, 20);
    CREATE TABLE e (id int, n int); INSERT INTO e VALUES (3, 1), (1, 2), (2, 3), (1, 4);
    CREATE FUNCTION tally() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN UPDATE t SET n = n + NEW.n WHERE id = NEW.id; RETURN NULL; END $$;
    CREATE TRIGGER tally AFTER INSERT ON e FOR EACH ROW EXECUTE FUNCTION tally()";

const STATE: &str = "concat((SELECT string_agg(concat_ws(' ', id, n, due), '/' ORDER BY id) FROM t), ' | ',
    (SELECT string_agg(id || ' ' || n, '/' ORDER BY id, n) FROM e))";

/// `#` stands for a key, and `@` for a value.
const STATEMENTS: [&str; 24] = [
    "UPDATE t SET n = n * 2 + @ WHERE id = #",
    "UPDATE t SET n = n * 2 + @ WHERE id = #",
    "UPDATE t SET n = n * 2 + @ WHERE id = #",
    "UPDATE t SET n = n * 2 + @ WHERE id IN (#, #)",
    "UPDATE t SET n = n * 2 + @ WHERE due <= #0",
    "UPDATE t SET due = #5 WHERE id = #",
    "UPDATE t SET n = t.n + e.n FROM e WHERE e.id = t.id AND e.n <= #",
    "UPDATE t SET n = @ FROM unnest(ARRAY[#, #]) v (id) WHERE v.id = t.id",
    "UPDATE t SET n = (SELECT sum(n) + @ FROM t) WHERE id = #",
    "INSERT INTO t SELECT id, sum(n) FROM e WHERE id <= # GROUP BY id ON CONFLICT (id) DO UPDATE SET n = t.n + excluded.n",
    "INSERT INTO t VALUES (4, @, #5) ON CONFLICT DO NOTHING",
    "DELETE FROM t WHERE id = #",
    "SELECT id FROM t WHERE id >= # ORDER BY due FOR SHARE",
    "UPDATE t SET at = now() WHERE id = #",
    "UPDATE t SET at = clock_timestamp(), n = n + @ WHERE id = #",
    "UPDATE t SET n = n * 2 + @ WHERE id = # AND at < now()",
    "UPDATE t SET n = n * 2 + @ WHERE id = (SELECT id FROM t ORDER BY at DESC, id LIMIT 1)",
    "INSERT INTO e VALUES (#, @)",
    "INSERT INTO e VALUES (#, @), (#, @)",
    "DELETE FROM e USING t WHERE t.id = e.id AND t.n > 0",
    "ALTER TABLE t ADD COLUMN IF NOT EXISTS extra int",
    "CREATE INDEX ON t (n)",
    "GRANT SELECT ON t TO PUBLIC",
    "TRUNCATE e",
];

fn script(rng: &mut Rng) -> Vec<String> {
    let statement = |rng: &mut Rng| {
        let template = rng.choice(STATEMENTS).unwrap();
        let fill = |c| match c {
            '#' => rng.char('1'..='3'),
            '@' => rng.char('1'..='9'),
            c => c,
        };
        template.chars().map(fill).collect::<String>()
    };
    let statements: Vec<String> = (0..rng.usize(1..=3)).map(|_| statement(rng)).collect();
    if rng.u8(..5) == 0 { statements } else { [vec!["BEGIN".into()], statements, vec!["COMMIT".into()]].concat() }
}

#[tokio::test]
#[ignore = "it needs the PostgreSQL 18 that TUPLOCK_COMPARE names"]
async fn the_explorer_knows_of_all_that_happens_on_postgresql() {
    let postgresql = env::var("TUPLOCK_COMPARE").expect("TUPLOCK_COMPARE is a connection string");
    let binary = env::var("TUPLOCK_BINARY").expect("TUPLOCK_BINARY is a path");
    let number = |name: &str, default: u64| env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, count) = (number("TUPLOCK_SEED", 1), number("TUPLOCK_PAIRS", 2000));
    let mut court = Court::new(postgresql.parse().unwrap(), DATABASE).await;
    let remote = Remote::new(&format!("{postgresql} dbname={DATABASE}")).unwrap();
    let (mut deadlocks, mut states, mut specs, mut cut_off, mut faults) = (0, 0, 0, 0, 0);
    for seed in first..first + count {
        let mut rng = Rng::with_seed(seed);
        let (scripts, mut seen, mut has_deadlock) = ([script(&mut rng), script(&mut rng)], BTreeSet::new(), false);
        for _ in 0..ORDERS {
            // Each statement of the schema has a time of its own.
            court.observer.run("DROP SCHEMA IF EXISTS s CASCADE; CREATE SCHEMA s").await;
            for statement in TABLES.split_inclusive(");") {
                court.observer.run(statement).await;
            }
            let turns = (0..10).map(|turn| (turn + usize::from(rng.u8(..3) == 0)) % 2).collect();
            has_deadlock |= court.play("", &Pair { scripts: scripts.clone(), turns }).await.contains("40P01");
            seen.insert(court.observer.rows(&format!("SELECT {STATE}")).await);
        }
        court.observer.run("DROP SCHEMA s CASCADE").await;
        let folder = tempfile::tempdir().unwrap();
        let [a, b] = scripts.each_ref().map(|it| it.join(";\n"));
        for (name, text) in [("schema.sql", TABLES), ("a.sql", &a), ("b.sql", &b)] {
            fs::write(folder.path().join(name), text).unwrap();
        }
        let mut finds = |options: &[&str]| {
            let mut explore = Command::new(&binary);
            explore.current_dir(&folder).args(["explore", "--schema", "schema.sql", "a.sql", "b.sql"]).args(options);
            let output = explore.output().unwrap();
            assert!(matches!(output.status.code(), Some(0 | 1 | 3)), "seed {seed}: {output:?}");
            cut_off += usize::from(output.status.code() == Some(3));
            output.status.code() == Some(1)
        };
        let mut fault = |what: &str| {
            faults += 1;
            println!("seed {seed}: {what}\n{scripts:#?}");
        };
        // Where PostgreSQL has shown no deadlock, the search is only for a spec, and need not be complete.
        let timeout = if has_deadlock { "120" } else { "2" };
        if !finds(&["--find", "deadlock", "--emit-spec", "found.spec", "--timeout", timeout]) && has_deadlock {
            fault("the deadlock is missed");
        }
        if let Ok(text) = fs::read_to_string(folder.path().join("found.spec")) {
            let (spec, mut output) = (Spec::parse(Path::new("found.spec"), &text).unwrap(), Vec::new());
            let ended = tuplock_isolation::run(&spec, &remote, &Clock::real(), STEP_TIMEOUT, &mut output).await;
            if ended.is_err() || !String::from_utf8_lossy(&output).contains("deadlock detected") {
                fault(&format!("this spec shows no deadlock:\n{text}"));
            }
            specs += 1;
        }
        for state in &seen {
            if !finds(&["--find", "invariant", "--invariant", &format!("SELECT {STATE} <> '{state}'")]) {
                fault(&format!("the state {state} is missed"));
            }
        }
        if seed % 100 == 0 {
            println!("up to seed {seed}: {faults} faults");
        }
        (deadlocks, states) = (deadlocks + usize::from(has_deadlock), states + seen.len());
    }
    println!(
        "{count} pairs: {deadlocks} deadlock on PostgreSQL, {states} final states, {specs} specs, {cut_off} cut off, {faults} faults"
    );
    assert_eq!(faults, 0);
}
