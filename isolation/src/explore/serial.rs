//! Looks for a serial order of a run's committed transactions that gives the same answers and the same tables.
//!
//! Each session sends the very statements that it sent in the run, and gets the same values from sequences and random
//! functions, so gaps make no difference. A transaction that did not commit is still sent, for what it does to its
//! session, and is made to fail where it failed. A session's transactions keep their order.

use std::sync::Arc;
use std::time::Instant;

use tuplock_session::TransactionStatus::{Idle, InTransaction};

use super::lab::{Lab, SchemaCopy};
use super::monitor::Pace;
use super::outcome::{Contents, RunOutcome, Sent};
use super::world::{Halt, State, World, check_time};
use crate::script::{Action, Command, Script, Sql};

/// This many of the orders that were tried are kept, to be shown.
const SHOWN_ORDERS: usize = 6;

/// A committed transaction.
#[derive(Clone, Copy)]
pub struct CommittedTransaction {
    pub session: usize,
    /// The range of its statements, among those that its session sent.
    pub first: usize,
    pub last: usize,
}

pub struct Mismatch {
    /// The order goes up to the transaction that differs.
    pub order: Vec<CommittedTransaction>,
    pub difference: Difference,
}

pub enum Difference {
    /// A statement of the order's last transaction, and what it got there.
    Answer(usize, Box<Sent>),
    /// The order's last transaction waits for a lock that has outlived an earlier transaction.
    Waits,
    Contents(Contents),
}

/// Returns `None` if some order matches. The order of the commits is tried first, since it usually does.
pub fn mismatches(
    lab: &Lab,
    copy: &SchemaCopy,
    outcome: &RunOutcome,
    deadline: Option<Instant>,
) -> Result<Option<Vec<Mismatch>>, Halt> {
    let mut all = Vec::new();
    let scripts: Vec<Script> =
        (0..outcome.sessions.len()).map(|session| script(lab, outcome, session, &mut all)).collect();
    all.sort_by_key(|it| outcome.sessions[it.session][it.last].ended);
    // Each entry is an order, and how much of its start is fixed.
    let (mut untried, mut shown) = (vec![(all, 0)], Vec::new());
    while let Some((order, fixed)) = untried.pop() {
        check_time(deadline)?;
        let Some(mismatch) = try_order(lab, copy, outcome, &scripts, &order)? else { return Ok(None) };
        for place in fixed..mismatch.order.len() {
            let is_next_of_its_session =
                |at: &usize| order[place..*at].iter().all(|it| it.session != order[*at].session);
            for other in (place + 1..order.len()).rev().filter(is_next_of_its_session) {
                let mut changed = order.clone();
                changed[place..=other].rotate_right(1);
                untried.push((changed, place + 1));
            }
        }
        shown.extend((shown.len() < SHOWN_ORDERS).then_some(mismatch));
    }
    Ok(Some(shown))
}

/// What a session sends in a serial run. Its committed transactions are added to `committed`.
fn script(lab: &Lab, outcome: &RunOutcome, session: usize, committed: &mut Vec<CommittedTransaction>) -> Script {
    let (mut script, mut first) = (Script::default(), 0);
    let all = &outcome.sessions[session];
    for (last, sent) in all.iter().enumerate() {
        let will_commit =
            all[last..].iter().find(|it| it.commits || it.status_after == Idle).is_some_and(|it| it.commits);
        let original = &lab.workload.scripts[session].commands[sent.command];
        let is_failed_commit =
            (sent.status_before, sent.status_after) == (InTransaction, Idle) && sent.code().is_some();
        let is_kept = |sql: &Sql| sql.parsed.is_some() || sql.copy_data.is_some();
        script.commands.push(match &original.action {
            _ if is_failed_commit => Command::plain(original.place.clone(), "ROLLBACK"),
            _ if sent.has_lost_race() || (sent.code().is_some() && !will_commit) => {
                Command::plain(original.place.clone(), "SELECT 1 / 0")
            }
            Action::Sql(sql) if is_kept(sql) => original.clone(),
            _ => Command::plain(original.place.clone(), &sent.answer.query),
        });
        if sent.commits {
            committed.push(CommittedTransaction { session, first, last });
        }
        if sent.commits || sent.status_after == Idle {
            first = last + 1;
        }
    }
    script
}

fn try_order(
    lab: &Lab,
    copy: &SchemaCopy,
    outcome: &RunOutcome,
    scripts: &[Script],
    order: &[CommittedTransaction],
) -> Result<Option<Mismatch>, Halt> {
    let mut world = World::new(copy.fresh(), scripts, Arc::default(), None)?;
    for (party, all) in world.watch().parties.iter_mut().zip(&outcome.sessions) {
        for (command, (source, value)) in
            all.iter().enumerate().flat_map(|(at, it)| it.draws.iter().map(move |it| (at, it)))
        {
            party.feed.entry((command, *source)).or_default().push_back(*value);
        }
    }
    for (place, &CommittedTransaction { session, first, last }) in order.iter().enumerate() {
        let mismatch = |difference| Ok(Some(Mismatch { order: order[..=place].into(), difference }));
        let is_its_last = order[place + 1..].iter().all(|it| it.session != session);
        if !advance(&mut world, session, last + 1)? {
            return mismatch(Difference::Waits);
        }
        let (expected, watch) = (&outcome.sessions[session], world.watch());
        let actual = &watch.parties[session].sent;
        if let Some(at) =
            (first..=last).find(|at| !expected[*at].has_lost_race() && expected[*at].gist() != actual[*at].gist())
        {
            return mismatch(Difference::Answer(at, Box::new(actual[at].clone())));
        }
        drop(watch);
        if is_its_last && !advance(&mut world, session, usize::MAX)? {
            return mismatch(Difference::Waits);
        }
    }
    let contents = RunOutcome::contents_after(lab, &world)?;
    Ok((contents != outcome.contents)
        .then(|| Mismatch { order: order.into(), difference: Difference::Contents(contents) }))
}

/// Runs a session alone until it has sent `count` statements, or to its end for `usize::MAX`. Says whether it could.
fn advance(world: &mut World, session: usize, count: usize) -> Result<bool, Halt> {
    while world.watch().parties[session].sent.len() < count {
        let moves = world.moves();
        if (moves.ready | moves.sleeping) >> session & 1 == 0 {
            return Ok(world.state(session) == State::Done && count == usize::MAX);
        }
        world.turn(session, Pace::Statement, moves)?;
    }
    Ok(true)
}
