//! Plays random pairs of DDL transactions on tuplock and on PostgreSQL 18, and compares their waits, errors and
//! deadlocks.
//!
//! `ddl-pairs/` has the schema and the statements. `TUPLOCK_PAIRS` (1,000) and `TUPLOCK_SEED` (1) choose the pairs. A
//! difference, once mended, belongs in a spec.

use std::collections::VecDeque;
use std::{env, fs};

use fastrand::Rng;
use similar::TextDiff;
use tokio::task::JoinHandle;
use tokio_postgres::Config;

use crate::client::{Session, Stage, until};

const DATABASE: &str = "test_ddl_pairs";

/// The statements of each session, and which of them goes next whenever both could.
struct Pair {
    scripts: [Vec<String>; 2],
    turns: Vec<usize>,
}

struct Player {
    session: Session,
    pid: String,
    running: Option<JoinHandle<String>>,
}

struct Court {
    observer: Session,
    players: [Player; 2],
}

#[tokio::test]
#[ignore = "it needs the PostgreSQL 18 that TUPLOCK_COMPARE names"]
async fn pairs_of_ddl_transactions_wait_and_fail_as_on_postgresql() {
    let postgresql = env::var("TUPLOCK_COMPARE").expect("TUPLOCK_COMPARE is a connection string");
    let number = |name: &str, default: u64| env::var(name).map_or(default, |it| it.parse().unwrap());
    let [schema, statements] =
        ["schema", "statements"].map(|it| fs::read_to_string(format!("ddl-pairs/{it}.sql")).unwrap());
    let paragraphs: Vec<Vec<&str>> = statements.split("\n\n").skip(1).map(|it| it.lines().collect()).collect();
    let (stage, first, count) = (Stage::new(), number("TUPLOCK_SEED", 1), number("TUPLOCK_PAIRS", 1000));
    let (mut ours, mut theirs) = (Court::new(stage.config()).await, Court::new(postgresql.parse().unwrap()).await);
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

impl Court {
    async fn new(mut config: Config) -> Court {
        let admin = Session::connect(&config).await;
        admin.run(&format!("DROP DATABASE IF EXISTS {DATABASE} WITH (FORCE)")).await;
        admin.run(&format!("CREATE DATABASE {DATABASE}")).await;
        config.dbname(DATABASE).options("-c search_path=s -c synchronous_commit=off -c client_min_messages=error");
        let player = async || {
            let session = Session::connect(&config).await;
            Player { pid: session.pid().await, session, running: None }
        };
        Court { observer: Session::connect(&config).await, players: [player().await, player().await] }
    }

    /// Returns what happened, a line for each statement, wait and error.
    async fn play(&mut self, schema: &str, pair: &Pair) -> String {
        self.observer.run(schema).await;
        let (mut left, mut story) = (pair.scripts.clone().map(VecDeque::from), String::new());
        for &turn in &pair.turns {
            let can_go = |who: &usize| self.players[*who].running.is_none() && !left[*who].is_empty();
            let Some(who) = [turn, 1 - turn].into_iter().find(can_go) else { break };
            let statement = left[who].pop_front().unwrap();
            // Whoever closes a cycle is the one to find it, however slow the machine is.
            let patience = if self.players[1 - who].running.is_some() { "1ms" } else { "5s" };
            let player = &mut self.players[who];
            player.session.transcript(&format!("SET deadlock_timeout = '{patience}'")).await;
            player.running = Some(player.session.send(&statement));
            story += &format!("{who}: {statement}\n{}", self.settle().await);
        }
        story
    }

    /// Waits until no statement runs, or only one that waits for the other session.
    async fn settle(&mut self) -> String {
        let mut wait = String::new();
        until(async || {
            let mut running = self.players.iter().filter(|it| it.running.as_ref().is_some_and(|it| !it.is_finished()));
            wait = match (running.next(), running.next()) {
                (None, _) => String::new(),
                (Some(only), None) => self.wait_of(only).await,
                _ => return false,
            };
            !wait.is_empty() || self.players.iter().flat_map(|it| &it.running).all(JoinHandle::is_finished)
        })
        .await;
        let mut story = String::new();
        for (who, player) in self.players.iter_mut().enumerate() {
            let outcome = match player.running.take_if(|it| it.is_finished()) {
                Some(finished) => outcome(&finished.await.unwrap()),
                None if player.running.is_some() => format!("waits for {wait}"),
                None => continue,
            };
            story += &format!("    {who} {outcome}\n");
        }
        story
    }

    /// Returns nothing unless the player waits for a lock that the other one has.
    async fn wait_of(&self, player: &Player) -> String {
        let (pid, [a, b]) = (&player.pid, self.players.each_ref().map(|it| &it.pid));
        let blocked = format!("NOT granted AND pid = {pid} AND pg_blocking_pids(pid) && '{{{a},{b}}}'");
        self.observer.rows(&format!("SELECT mode || ' on ' || locktype FROM pg_locks WHERE {blocked}")).await
    }
}

/// Oids differ between servers, so an error's numbers are left out.
fn outcome(transcript: &str) -> String {
    match transcript.lines().find(|it| it.starts_with("ERROR")).and_then(|it| it.split_once(':')) {
        Some((code, message)) => format!("{code}:{}", message.replace(|it: char| it.is_ascii_digit(), "")),
        None => "is done".into(),
    }
}
