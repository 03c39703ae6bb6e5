//! Looks for a serial order of a run's committed transactions that gives the same answers and the same tables.
//!
//! Each session sends the very statements that it sent in the run, and gets the same values from sequences, random
//! functions and the clock, so gaps make no difference. A transaction that did not commit is still sent, for what it does to its
//! session, and is made to fail where it failed. A session's transactions keep their order.

use std::sync::Arc;
use std::time::Instant;

use tuplock_session::TransactionStatus::{Idle, InTransaction};

use super::lab::{Lab, SchemaCopy};
use super::monitor::Halt;
use super::outcome::{Contents, RunOutcome, Sent};
use super::variant::Variant;
use super::workload::{Cast, Party};
use super::world::{Conditions, World, check_time};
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
    variant: &Arc<Variant>,
    outcome: &RunOutcome,
    deadline: Option<Instant>,
) -> Result<Option<Vec<Mismatch>>, Halt> {
    let (mut all, mut cast) = (Vec::new(), Cast::default());
    for (session, name) in lab.names().iter().enumerate() {
        cast.add(name, Party::Script(script(lab, outcome, session, &mut all), outcome.logins[session].clone()));
    }
    let conditions = Conditions { variant: variant.clone(), ..Conditions::default() };
    all.sort_by_key(|it| outcome.sessions[it.session][it.last].ended);
    // Each entry is an order, and how much of its start is fixed.
    let (mut untried, mut shown) = (vec![(all, 0)], Vec::new());
    while let Some((order, fixed)) = untried.pop() {
        check_time(deadline)?;
        let world = World::new(copy.fresh(), &cast, &conditions)?;
        let Some(mismatch) = try_order(lab, world, outcome, &order)? else { return Ok(None) };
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
    // A prepared transaction counts as ending where it is prepared, in the way that it ends at last.
    let commits = |sent: &Sent| match &*sent.answer.tag {
        "PREPARE TRANSACTION" => {
            let finishes =
                |it: &&Sent| it.ended > sent.ended && it.answer.tag.ends_with(" PREPARED") && gid(it) == gid(sent);
            let finish = outcome.sessions.iter().flatten().filter(finishes).min_by_key(|it| it.ended);
            finish.is_some_and(|it| it.answer.tag == "COMMIT PREPARED")
        }
        _ => sent.commits,
    };
    for (last, sent) in all.iter().enumerate() {
        let will_commit = all[last..].iter().find(|it| it.commits || it.status_after == Idle).is_some_and(commits);
        let original = lab.workload.cast.parties[session].script().map(|it| &it.commands[sent.command]);
        let is_failed_commit =
            (sent.status_before, sent.status_after) == (InTransaction, Idle) && sent.code().is_some();
        let is_kept = |sql: &Sql| sql.parsed.is_some() || sql.copy_data.is_some();
        let plain = |sql: &str| Command::plain(sent.place.clone(), sql);
        script.commands.push(match (&*sent.answer.tag, original) {
            _ if is_failed_commit => plain("ROLLBACK"),
            _ if sent.has_lost_race() || (sent.code().is_some() && !will_commit) => plain("SELECT 1 / 0"),
            ("PREPARE TRANSACTION", _) => plain(if will_commit { "COMMIT" } else { "ROLLBACK" }),
            ("COMMIT PREPARED" | "ROLLBACK PREPARED", _) => plain(""),
            // A program's driver has prepared that statement in a way that is not repeated here.
            ("DEALLOCATE", None) => plain("DEALLOCATE ALL"),
            (_, Some(original @ Command { action: Action::Sql(sql), .. })) if is_kept(sql) => original.clone(),
            _ => plain(&sent.answer.query),
        });
        if commits(sent) {
            committed.push(CommittedTransaction { session, first, last });
        }
        if sent.commits || sent.status_after == Idle {
            first = last + 1;
        }
    }
    script
}

fn gid(sent: &Sent) -> Option<&str> {
    sent.answer.query.rsplit('\'').nth(1)
}

fn try_order(
    lab: &Lab,
    mut world: World,
    outcome: &RunOutcome,
    order: &[CommittedTransaction],
) -> Result<Option<Mismatch>, Halt> {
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
        if !world.advance(session, last + 1)? {
            return mismatch(Difference::Waits);
        }
        let (expected, watch) = (&outcome.sessions[session], world.watch());
        let actual = &watch.parties[session].sent;
        let is_compared = |it: &Sent| it.is_compared && !it.has_lost_race() && it.answer.tag != "DEALLOCATE";
        if let Some(at) =
            (first..=last).find(|at| is_compared(&expected[*at]) && expected[*at].gist() != actual[*at].gist())
        {
            return mismatch(Difference::Answer(at, Box::new(actual[at].clone())));
        }
        drop(watch);
        if is_its_last && !world.advance(session, usize::MAX)? {
            return mismatch(Difference::Waits);
        }
    }
    let contents = RunOutcome::contents_after(lab, &world)?;
    Ok((contents != outcome.contents)
        .then(|| Mismatch { order: order.into(), difference: Difference::Contents(contents) }))
}
