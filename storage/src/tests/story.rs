//! Plays stories in which the sessions `a` to `d` share the rows 1 and 2. Each was recorded from PostgreSQL 18.
//!
//! A line is a step and, after `=>`, what it returned or what it now waits for. Lines with `...` tell how the step
//! changed things for sessions that were waiting. `holders` shows `pgrowlocks`.

use std::pin::{Pin, pin};
use std::task::Poll;
use std::time::Duration;

use tuplock_base::{Pid, Result, Xid};
use tuplock_lockmgr::{Interrupt, LockTag};

use super::session::{Database, Record, Session};
use crate::{LockStrength, WaitPolicy};

const NAMES: [&str; 4] = ["a", "b", "c", "d"];

type Step<'a> = Pin<Box<dyn Future<Output = String> + 'a>>;

async fn execute(session: &Session, command: &str) -> Result<String> {
    let words: Vec<_> = command.split(' ').collect();
    let number = |word: &str| word.parse().unwrap();
    let row = match words[..] {
        ["insert", id] => session.insert(Record::new(number(id))).await?,
        ["offer", id] => session.offer(Record::new(number(id))).await?,
        ["update", id] => session.update(number(id), Record::bumped).await?,
        ["rekey", id, "to", new] => session.update(number(id), |old| Record { id: number(new), ..old }).await?,
        ["delete", id] => session.delete(number(id)).await?,
        ["lock", id, strength, ref policy @ ..] => {
            let strength = match strength {
                "key-share" => LockStrength::KeyShare,
                "share" => LockStrength::Share,
                "no-key-update" => LockStrength::NoKeyUpdate,
                "update" => LockStrength::Update,
                _ => panic!("{command}"),
            };
            let policy = match policy {
                [] => WaitPolicy::Block,
                ["nowait"] => WaitPolicy::Error,
                ["skip-locked"] => WaitPolicy::Skip,
                _ => panic!("{command}"),
            };
            session.lock(number(id), strength, policy).await?
        }
        _ => {
            control(session, command);
            return Ok(String::new());
        }
    };
    Ok(row.map_or("no row".into(), |row| format!("v={}", row.v)))
}

fn control(session: &Session, command: &str) {
    match command {
        "commit" => session.commit(),
        "abort" => session.abort(),
        "repeatable read" => session.read_repeatably(),
        "savepoint" => session.xact.begin_subtransaction(),
        "release" => session.xact.commit_subtransaction(),
        "rollback to savepoint" => {
            session.xact.abort_subtransaction();
            session.xact.begin_subtransaction();
        }
        _ => panic!("{command}"),
    }
}

/// An error aborts the transaction.
async fn step(session: &Session, command: &str) -> String {
    execute(session, command).await.unwrap_or_else(|error| {
        session.abort();
        error.context.as_ref().map_or(error.message.clone(), |context| format!("{error} {context}"))
    })
}

struct Stage<'a> {
    db: &'a Database,
    sessions: &'a [Session; 4],
    running: [Option<Step<'a>>; 4],
    /// What each session last returned, or waits for.
    states: [String; 4],
}

impl Stage<'_> {
    fn pass(&mut self, time: Duration) {
        let mut sleep = pin!(self.db.clock.sleep(time));
        let all = std::future::poll_fn(|cx| {
            for (running, state) in self.running.iter_mut().zip(&mut self.states) {
                if let Some(Poll::Ready(result)) = running.as_mut().map(|step| step.as_mut().poll(cx)) {
                    (*running, *state) = (None, result);
                }
            }
            sleep.as_mut().poll(cx)
        });
        self.db.clock.block_on(all).unwrap();
        for index in (0..4).filter(|&index| self.running[index].is_some()) {
            self.states[index] = self.describe_wait(&self.sessions[index]);
        }
    }

    fn name(&self, xid: Xid) -> String {
        let Some(index) = self.sessions.iter().position(|session| session.xact.is_ours(xid)) else {
            return "ended".into();
        };
        let suffix = if self.sessions[index].xact.top_xid() == Some(xid) { "" } else { "'s savepoint" };
        format!("{}{suffix}", NAMES[index])
    }

    fn describe_wait(&self, session: &Session) -> String {
        let mut locks = self.db.node.locks().locks();
        locks.retain(|lock| lock.pid == session.xact.proc().pid());
        locks.sort_by_key(|lock| lock.granted());
        let parts = locks.iter().filter_map(|lock| match (lock.tag, lock.granted()) {
            (LockTag::Transaction(xid), false) => Some(format!("waits for {}", self.name(xid))),
            (LockTag::Tuple { tid, .. }, false) => Some(format!("queues for {} on {tid}", lock.mode.name())),
            (LockTag::Tuple { tid, .. }, true) => Some(format!("holding {} on {tid}", lock.mode.name())),
            _ => None,
        });
        let no_xid = session.xact.top_xid().is_none().then(|| "with no xid".to_owned());
        parts.chain(no_xid).collect::<Vec<_>>().join(", ")
    }

    fn holders(&self) -> String {
        let observer = self.db.session();
        let name =
            |pid: Pid| self.sessions.iter().position(|it| it.xact.proc().pid() == pid).map_or("-", |it| NAMES[it]);
        let rows = self.db.run(self.db.heap.row_locks(&observer.xact, &observer.xact.snapshot()));
        let rows = rows.iter().map(|row| {
            let members = row.members.iter().map(|(member, pid)| format!("{} {}", name(*pid), member.status.name()));
            format!("{} {}[{}]", row.tid, if row.multi { "multi" } else { "" }, members.collect::<Vec<_>>().join(", "))
        });
        rows.reduce(|all, row| format!("{all}; {row}")).unwrap_or("none".into())
    }
}

fn retell(story: &str) -> String {
    let db = Database::new(2);
    let sessions = NAMES.map(|_| db.session());
    let mut stage = Stage { db: &db, sessions: &sessions, running: Default::default(), states: Default::default() };
    let index_of = |name| NAMES.iter().position(|&other| other == name).unwrap();
    let mut told = String::new();
    for line in story.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("...")) {
        let action = line.split(" =>").next().unwrap();
        let (before, mut actor) = (stage.states.clone(), None);
        match action.split_once(' ') {
            Some(("cancel", name)) => sessions[index_of(name)].xact.proc().interrupt(Interrupt::Cancel),
            Some(("one", "second passes")) => stage.pass(Duration::from_secs(1)),
            Some((name, command)) => {
                let index = *actor.insert(index_of(name.trim_end_matches(':')));
                assert!(stage.running[index].is_none(), "{name} still waits after\n{told}");
                stage.running[index] = Some(Box::pin(step(&sessions[index], command)));
            }
            None => assert_eq!(action, "holders"),
        }
        stage.pass(Duration::from_millis(1));
        let result = if action == "holders" {
            stage.holders()
        } else {
            actor.map_or(String::new(), |it| stage.states[it].clone())
        };
        told += &if result.is_empty() { format!("{action}\n") } else { format!("{action} => {result}\n") };
        for index in (0..4).filter(|&index| Some(index) != actor && stage.states[index] != before[index]) {
            told += &format!("... {} {}\n", NAMES[index], stage.states[index]);
        }
    }
    told
}

#[track_caller]
pub fn play(story: &str) {
    let expected: String = story.trim().lines().map(|line| format!("{}\n", line.trim())).collect();
    let told = retell(story);
    assert!(told == expected, "the story went otherwise:\n{told}");
}
