//! Runs random transactions, crashes before every write, flush and rename, and compares what is left with a model.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;

use super::disk::{FakeDisk, Fault, Image};
use super::{seeds, start, with_user};
use crate::user::User;

const STEPS: usize = 10;

/// Each table's rows: an id and a length of text.
type Model = BTreeMap<String, BTreeMap<u8, usize>>;

struct Run {
    random: Rng,
    /// The story is shown if the test fails.
    story: String,
    disk: FakeDisk,
    /// The state after each commit that was sent.
    history: Vec<Model>,
    /// The last state in `history` whose flush was acknowledged.
    promised: usize,
}

impl Run {
    /// Some statements, and what they make of the model.
    fn change(&mut self, model: &mut Model) -> String {
        let (name, id) = (format!("t{}", self.random.u8(..2)), self.random.u8(..4));
        let length = [0, 1, 40, 9000][self.random.usize(..4)];
        let Some(rows) = model.get_mut(&name) else {
            model.insert(name.clone(), [(id, length)].into());
            return format!(
                "CREATE TABLE {name} (id int PRIMARY KEY, body text); INSERT INTO {name} VALUES ({id}, repeat('x', {length}));
                 CREATE UNIQUE INDEX ON {name} ((-id)) WHERE id <> 2;"
            );
        };
        match self.random.u8(..12) {
            0 => {
                model.remove(&name);
                format!("DROP TABLE {name};")
            }
            1 => {
                rows.clear();
                format!("TRUNCATE {name};")
            }
            2 => format!("ALTER TABLE {name} ALTER id TYPE {};", if self.random.bool() { "int8" } else { "int2" }),
            3 => format!("CLUSTER {name} USING {name}_pkey;"),
            4 | 5 => format!("SAVEPOINT s; {} ROLLBACK TO s; RELEASE s;", self.change(&mut model.clone())),
            6 | 7 => {
                rows.remove(&id);
                format!("DELETE FROM {name} WHERE id = {id};")
            }
            _ => {
                rows.insert(id, length);
                format!(
                    "INSERT INTO {name} VALUES ({id}, repeat('x', {length})) ON CONFLICT (id) DO UPDATE SET body = excluded.body;"
                )
            }
        }
    }

    /// Says whether the server gave no error.
    async fn step(&mut self, user: &mut User) -> bool {
        let mut model = self.history[self.history.len() - 1].clone();
        let changes: String = (0..self.random.usize(1..4)).map(|_| self.change(&mut model)).collect();
        let (sql, commits, flushes) = match self.random.u8(..11) {
            10 => ("REINDEX SCHEMA CONCURRENTLY public".into(), false, false),
            0 => ("VACUUM".into(), false, false),
            1 | 2 => ("CHECKPOINT".into(), false, true),
            3 => (format!("BEGIN; {changes} ROLLBACK"), false, false),
            4 => (format!("BEGIN; SET LOCAL synchronous_commit = off; {changes} COMMIT"), true, false),
            _ => (format!("BEGIN; {changes} SELECT FROM txid_current(); COMMIT"), true, true),
        };
        self.history.extend(commits.then_some(model));
        self.story += &format!("{sql}\n");
        let answer = user.ask(&sql).await;
        assert!(answer.is_empty() || answer.starts_with("could not "), "{sql}: {answer}");
        if !answer.is_empty() {
            return false;
        }
        self.check_crashes();
        if flushes {
            self.promised = self.history.len() - 1;
        }
        true
    }

    fn check_crashes(&self) {
        let crashes = BTreeSet::from_iter(std::mem::take(&mut self.disk.state().crashes));
        for image in crashes {
            let found = recovered(image);
            let allowed = &self.history[self.promised..];
            assert!(allowed.contains(&found), "{}found {found:?}, and not one of {allowed:?}", self.story);
        }
    }
}

/// Reads each table through its heap, an index that recovery builds, and one whose keys are stored.
fn recovered(image: Image) -> Model {
    with_user(&start(&FakeDisk::holding(image)).unwrap(), async |user| {
        let mut model = Model::new();
        for name in ["t0", "t1"] {
            let rows = user.ask(&format!("SELECT id || ' ' || length(body) FROM {name} ORDER BY id + 0")).await;
            if rows.ends_with("does not exist") {
                continue;
            }
            let indexed = format!(
                "SET LOCAL enable_seqscan = off; SELECT id || ' ' || length(body) FROM {name} WHERE id >= 0 ORDER BY id"
            );
            assert_eq!(user.ask(&indexed).await, rows);
            let computed = format!(
                "SET LOCAL enable_seqscan = off; SELECT id FROM {name} WHERE -id <= 0 AND id <> 2 ORDER BY -id"
            );
            let expected = format!("SELECT id FROM {name} WHERE id + 0 <> 2 ORDER BY id + 0 DESC");
            assert_eq!(user.ask(&computed).await, user.ask(&expected).await);
            let rows = rows.split(',').filter_map(|row| row.split_once(' '));
            model
                .insert(name.into(), rows.map(|(id, length)| (id.parse().unwrap(), length.parse().unwrap())).collect());
        }
        model
    })
}

/// Runs two servers in turn. The second starts from a crash of the first, and so also crashes while it recovers.
fn play(seed: u64, fault: Option<Fault>) {
    let disk = FakeDisk::default();
    let mut run =
        Run { random: Rng::with_seed(seed), story: String::new(), disk, history: vec![Model::new()], promised: 0 };
    for _ in 0..2 {
        run.story += &format!("-- A server starts, with seed {seed}.\n");
        let (mut state, random) = (run.disk.state(), run.random.fork());
        (state.random, state.fault) = (Some(random), fault);
        drop(state);
        let engine = start(&run.disk);
        if let Ok(engine) = &engine {
            with_user(engine, async |user| {
                for _ in 0..STEPS / 2 {
                    if !run.step(user).await {
                        break;
                    }
                }
            });
        }
        run.disk.state().note_crash();
        let image = run.disk.state().crashes.last().cloned().unwrap();
        run.check_crashes();
        (run.history, run.promised, run.disk) = (vec![recovered(image.clone())], 0, FakeDisk::holding(image));
    }
}

#[test]
fn a_crash_at_any_step_keeps_every_acknowledged_commit_and_no_part_of_another() {
    seeds(6).for_each(|seed| play(seed, None));
}

#[test]
fn a_write_or_flush_that_fails_is_not_acknowledged() {
    seeds(6).for_each(|seed| play(seed, Some(Fault::FailAt(Rng::with_seed(seed).usize(1..30)))));
}

#[test]
fn the_crash_test_notices_a_missing_flush() {
    for fault in [Fault::LoseFlushes("log"), Fault::LoseFlushes("unfinished"), Fault::LoseFolderFlushes] {
        assert!((0..20).any(|seed| std::panic::catch_unwind(|| play(seed, Some(fault))).is_err()), "{fault:?}");
    }
}
