//! Plays two sessions' statements in a given order on a server, and tells of their waits and errors.

use std::collections::VecDeque;

use tokio::task::JoinHandle;
use tokio_postgres::Config;

use crate::client::{Session, until};

/// The statements of each session, and which of them goes next whenever both could.
pub struct Pair {
    pub scripts: [Vec<String>; 2],
    pub turns: Vec<usize>,
}

struct Player {
    session: Session,
    pid: String,
    running: Option<JoinHandle<String>>,
}

pub struct Court {
    pub observer: Session,
    players: [Player; 2],
}

impl Court {
    pub async fn new(mut config: Config, database: &str) -> Court {
        let admin = Session::connect(&config).await;
        admin.run(&format!("DROP DATABASE IF EXISTS {database} WITH (FORCE)")).await;
        admin.run(&format!("CREATE DATABASE {database}")).await;
        config.dbname(database).options("-c search_path=s -c synchronous_commit=off -c client_min_messages=error");
        let player = async || {
            let session = Session::connect(&config).await;
            Player { pid: session.pid().await, session, running: None }
        };
        Court { observer: Session::connect(&config).await, players: [player().await, player().await] }
    }

    /// Returns what happened, a line for each statement, wait and error.
    pub async fn play(&mut self, schema: &str, pair: &Pair) -> String {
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
