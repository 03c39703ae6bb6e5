//! Plays random pairs of DDL transactions on tuplock and on PostgreSQL 18, and compares their waits, errors and
//! deadlocks.
//!
//! `ddl-pairs/` has the schema and the statements. `TUPLOCK_PAIRS` (1,000) and `TUPLOCK_SEED` (1) choose the pairs. A
//! difference, once mended, belongs in a spec.

use std::{env, fs};

use fastrand::Rng;
use similar::TextDiff;

use super::court::{Court, Pair};
use crate::client::Stage;

const DATABASE: &str = "test_ddl_pairs";

#[tokio::test]
#[ignore = "it needs the PostgreSQL 18 that TUPLOCK_COMPARE names"]
async fn pairs_of_ddl_transactions_wait_and_fail_as_on_postgresql() {
    let postgresql = env::var("TUPLOCK_COMPARE").expect("TUPLOCK_COMPARE is a connection string");
    let number = |name: &str, default: u64| env::var(name).map_or(default, |it| it.parse().unwrap());
    let [schema, statements] =
        ["schema", "statements"].map(|it| fs::read_to_string(format!("ddl-pairs/{it}.sql")).unwrap());
    let paragraphs: Vec<Vec<&str>> = statements.split("\n\n").skip(1).map(|it| it.lines().collect()).collect();
    let (stage, first, count) = (Stage::new(), number("TUPLOCK_SEED", 1), number("TUPLOCK_PAIRS", 1000));
    let (mut ours, mut theirs) =
        (Court::new(stage.config(), DATABASE).await, Court::new(postgresql.parse().unwrap(), DATABASE).await);
    let (mut different, mut with_waits, mut with_deadlocks) = (0, 0, 0);
    for seed in first..first + count {
        let pair = Pair::random(&paragraphs, &mut Rng::with_seed(seed));
        let (expected, actual) = tokio::join!(theirs.play(&schema, &pair), ours.play(&schema, &pair));
        with_waits += usize::from(expected.contains("waits"));
        with_deadlocks += usize::from(expected.contains("40P01"));
        if actual != expected {
            different += 1;
            let diff = TextDiff::from_lines(&expected, &actual);
            println!("{}", diff.unified_diff().context_radius(20).header(&format!("seed {seed}"), "tuplock"));
        }
    }
    println!("{count} pairs: {with_waits} wait, {with_deadlocks} deadlock, {different} differ");
    assert_eq!(different, 0);
}

impl Pair {
    fn random(paragraphs: &[Vec<&str>], rng: &mut Rng) -> Pair {
        let paragraph = rng.choice(paragraphs).unwrap();
        let mut script = || {
            let chosen: Vec<&str> = (0..rng.usize(1..=3)).map(|_| *rng.choice(paragraph).unwrap()).collect();
            if let Some(alone) = chosen[0].strip_prefix('!') {
                return vec![alone.into()];
            }
            let end = if rng.u8(..4) == 0 { "ROLLBACK" } else { "COMMIT" };
            let inside = chosen.into_iter().filter(|it| !it.starts_with('!'));
            let mut script: Vec<String> = inside.chain([end]).map(String::from).collect();
            script[0].insert_str(0, "BEGIN; ");
            script
        };
        let scripts = [script(), script()];
        // Mostly the sessions take turns, which makes the most waits.
        Pair { scripts, turns: (0..8).map(|turn| (turn + usize::from(rng.u8(..5) == 0)) % 2).collect() }
    }
}
