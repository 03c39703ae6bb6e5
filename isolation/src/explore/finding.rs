//! Puts into words what a run shows.

use std::sync::Arc;

use super::explain::{Story, ToldFailure, show_answer, statement, tell};
use super::lab::Lab;
use super::monitor::Halt;
use super::outcome::{Rows, RunOutcome};
use super::report::{CycleEdge, Exploration, Finding, MomentState, SearchEnd, SerialOrder, show_rows};
use super::run::Witness;
use super::schedule::Schedule;
use super::search::serial_errors;
use super::serial::{self, CommittedTransaction, Difference, Mismatch};
use super::variant::{Luck, Profile, Variant};
use super::{Find, cure, emit};
use crate::script::InputError;

const NEEDS_LUCK: &str = "it depends on random values, which PostgreSQL would draw anew";

pub fn of_witness(lab: &Lab, witness: &Witness, is_decided_by_chance: bool) -> Result<Finding, InputError> {
    lab.under(witness.variant.luck, |lab| {
        for schedule in &witness.schedules {
            if let Ok(Some(story)) = tell(lab, &witness.variant, schedule)
                && let Ok(Some(found)) = finding(lab, witness.kind, (&witness.variant, schedule), &story, witness.error)
            {
                return Ok(if is_decided_by_chance {
                    Finding { spec: Err(NEEDS_LUCK.into()), ..found }
                } else {
                    found
                });
            }
        }
        let cause = lab.effort("which is a defect of tuplock", "so a program does not repeat itself");
        Err(InputError(format!("a failing run could not be made again, {cause}")))
    })
}

pub fn replay(lab: &Lab, variant: &Arc<Variant>, schedule: &Schedule) -> Result<Exploration, InputError> {
    let misfit = || InputError("the replay token does not fit these scripts, or its run does not end".into());
    let halted = |halt| if let Halt::Input(error) = halt { error } else { misfit() };
    let story = tell(lab, variant, schedule).map_err(halted)?.ok_or_else(misfit)?;
    let (mut report, mut error) = (Exploration::new(lab, SearchEnd::Replay, 1), None);
    if lab.seeks(Find::Failure) && story.failures.iter().any(|it| it.identity.is_some()) {
        let usual = serial_errors(lab, variant).map_err(halted)?;
        error = story.failures.iter().filter_map(|it| it.identity).find(|it| !usual.contains(it));
    }
    for kind in &lab.sought {
        report.findings.extend(finding(lab, *kind, (variant, schedule), &story, error).map_err(halted)?);
    }
    if report.findings.is_empty() {
        story.health.mistake().map_or(Ok(()), Err)?;
        report.timeline = story.timeline;
    } else if story.is_decided_by_chance || lab.is_changed_by_luck(story.has_used_chance).map_err(halted)? {
        report.findings.iter_mut().for_each(|it| it.spec = Err(NEEDS_LUCK.into()));
    }
    Ok(report)
}

/// Returns `None` if the story shows no finding of this kind. `error` is the identity of a script's failure.
fn finding(
    lab: &Lab,
    kind: Find,
    (variant, schedule): (&Arc<Variant>, &Schedule),
    story: &Story,
    error: Option<u64>,
) -> Result<Option<Finding>, Halt> {
    let (mut timeline, mut cycle, mut serial_orders, mut output) =
        (story.timeline.clone(), Vec::new(), Vec::new(), None);
    let outcome = &story.outcome;
    let (summary, cure) = match (kind, &story.deadlock, outcome.broken_invariant) {
        (Find::Deadlock, Some((length, edges)), _) => {
            timeline.truncate(*length);
            cycle.clone_from(edges);
            (of_deadlock(story, *length, edges), cure::of_deadlock(edges))
        }
        (Find::Anomaly, ..) if !outcome.is_stuck => {
            let Some(mismatches) = serial::mismatches(lab, &lab.copy(), variant, outcome, None)? else {
                return Ok(None);
            };
            serial_orders.extend(mismatches.iter().map(|mismatch| serial_order(lab, outcome, mismatch)));
            ("no serial order of the committed transactions gives this result".into(), cure::OF_ANOMALY.into())
        }
        (Find::Invariant, _, Some(number)) => {
            (format!("this is not true at the end: {}", lab.explorer.invariants[number]), cure::OF_INVARIANT.into())
        }
        (Find::Failure, ..) => {
            let Some(failure) = story.failures.iter().find(|it| it.identity == error) else { return Ok(None) };
            timeline.truncate(failure.length);
            output = failure.of_program.as_ref().map(|it| it.output.clone()).filter(|it| !it.is_empty());
            of_failure(lab, outcome, failure)
        }
        _ => return Ok(None),
    };
    let mut needs = Vec::new();
    for it in timeline.iter().filter(|it| it.starts).filter_map(|it| it.statement.as_ref()) {
        let need = format!(
            "{} is planned {}, as PostgreSQL may do on larger tables",
            it.place,
            it.profile.describe(&lab.tables)
        );
        needs.extend((it.profile != Profile::default() && !needs.contains(&need)).then_some(need));
    }
    let is_lucky = variant.luck != Luck::default();
    needs.extend(is_lucky.then(|| "the random values are those of this run".into()));
    let spec = if is_lucky { Err(NEEDS_LUCK.into()) } else { emit::spec(lab, kind, &summary, story, timeline.len()) };
    let replay = variant.token(schedule);
    Ok(Some(Finding { kind, summary, needs, replay, timeline, cycle, serial_orders, output, cure, spec }))
}

fn of_deadlock(story: &Story, length: usize, edges: &[CycleEdge]) -> String {
    let mut names: Vec<&str> = edges.iter().map(|edge| edge.waiter.as_str()).collect();
    names.dedup();
    let ending = match story.timeline[..length].last().filter(|last| last.state == MomentState::Failed) {
        _ if let Some(victim) = &story.cancelled => format!("the global deadlock detector cancels {victim}"),
        Some(last) => format!("{} is aborted", last.session),
        None if story.outcome.is_stuck => "nothing ever ends the wait".into(),
        None => format!("{} gets error 40P01", names.first().unwrap_or(&"one")),
    };
    match (&names[..], edges) {
        ([], _) => format!("a session waits for a prepared transaction, and {ending}"),
        ([name], [edge]) if edge.blocker == *name => format!("{name} waits for itself, and {ending}"),
        _ => format!("{} wait for each other, and {ending}", names.join(" and ")),
    }
}

/// Returns the summary and the cure.
fn of_failure(lab: &Lab, outcome: &RunOutcome, failure: &ToldFailure) -> (String, String) {
    let name = &lab.names()[failure.session];
    let last = || outcome.sessions[failure.session].iter().rev().find(|it| it.code().is_some());
    let code = failure.statement.as_ref().or_else(last).and_then(|it| it.code());
    let summary = match (&failure.of_program, code) {
        (Some(program), _) => format!("{name} {}", program.summary),
        (None, code) => {
            let code = code.map(|it| it.to_string()).unwrap_or_default();
            format!("{name} gets error {code}, which it gets in no serial order of the sessions")
        }
    };
    (summary, cure::of_failure(code).into())
}

fn serial_order(lab: &Lab, outcome: &RunOutcome, Mismatch { order, difference }: &Mismatch) -> SerialOrder {
    let label = |it: &CommittedTransaction| {
        let (name, sent) = (&lab.names()[it.session], &outcome.sessions[it.session]);
        let has_several = sent.iter().filter(|it| it.commits).count() > 1;
        let line = sent[it.first].place.line;
        if has_several { format!("{name} (line {line})") } else { name.clone() }
    };
    let (differing, table, serial, actual) = match (difference, order.last()) {
        (Difference::Answer(at, serial), Some(last)) => {
            let actual = &outcome.sessions[last.session][*at];
            (Some(statement(actual)), None, show_answer(serial), show_answer(actual))
        }
        (Difference::Contents(serial), _) => {
            let none = Rows::new();
            let rows = |name: &String| {
                [serial, &outcome.contents].map(|it| it.get(name).or(lab.contents.get(name)).unwrap_or(&none))
            };
            let name = serial.keys().chain(outcome.contents.keys()).find(|name| rows(name)[0] != rows(name)[1]);
            let [serial, actual] = name.map_or([&none; 2], rows);
            (None, name.cloned(), show_rows(&without(serial, actual)), show_rows(&without(actual, serial)))
        }
        _ => Default::default(),
    };
    SerialOrder { transactions: order.iter().map(label).collect(), statement: differing, table, serial, actual }
}

/// Returns `rows` less `others`. Both are sorted, and may have a row several times.
fn without(rows: &Rows, others: &Rows) -> Rows {
    let mut others = others.iter().peekable();
    let is_own = |row: &&Vec<Option<String>>| {
        while others.next_if(|other| other < row).is_some() {}
        others.next_if_eq(row).is_none()
    };
    rows.iter().filter(is_own).cloned().collect()
}
