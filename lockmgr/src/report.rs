//! PostgreSQL's words for deadlocks, long waits and failed requests.

use std::time::Duration;

use tuplock_base::{Error, error};

use crate::deadlock::CycleWait;
use crate::table::LockTable;
use crate::{LockMode, LockTag, Proc};

/// What the default `track_activity_query_size` leaves of a query.
const QUERY_BYTES: usize = 1023;

/// Each wait of `cycle` is blocked by the next, and the last by the first. Only the log is told others' queries.
pub(crate) fn deadlock(cycle: &[CycleWait]) -> Error {
    let blockers = cycle.iter().cycle().skip(1).map(|next| next.backend.pid());
    let waits = cycle.iter().zip(blockers).map(|(CycleWait { backend, tag, mode }, blocker)| {
        format!("Process {} waits for {mode} on {tag}; blocked by process {blocker}.", backend.pid())
    });
    let detail = waits.collect::<Vec<_>>().join("\n");

    let mut log_detail = detail.clone();
    for CycleWait { backend, .. } in cycle {
        let query = backend.proc.query();
        let query = query.as_deref().unwrap_or("<command string not enabled>");
        log_detail += &format!("\nProcess {}: {}", backend.pid(), &query[..query.floor_char_boundary(QUERY_BYTES)]);
    }
    let mut error = error!(DEADLOCK_DETECTED, "deadlock detected").detail(detail);
    error.log_detail = Some(log_detail);
    error.hint("See server log for query details.")
}

/// What `log_lock_waits` has to say about a wait that has outlasted `deadlock_timeout`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WaitProgress {
    DetectedDeadlock,
    AvoidedDeadlock,
    StillWaiting,
    Acquired,
}

pub(crate) fn wait(
    table: &LockTable,
    proc: &Proc,
    tag: LockTag,
    mode: LockMode,
    progress: WaitProgress,
    waited: Duration,
) -> Error {
    let what = match progress {
        WaitProgress::DetectedDeadlock => format!("detected deadlock while waiting for {mode} on {tag}"),
        WaitProgress::AvoidedDeadlock => format!("avoided deadlock for {mode} on {tag} by rearranging queue order"),
        WaitProgress::StillWaiting => format!("still waiting for {mode} on {tag}"),
        WaitProgress::Acquired => format!("acquired {mode} on {tag}"),
    };
    let line = log_line(proc, &format!("{what} after {}.{:03} ms", waited.as_millis(), waited.as_micros() % 1000));
    if progress == WaitProgress::Acquired {
        return line;
    }
    let (holders, waiters) = holders_and_waiters(table, proc, tag);
    line.detail(format!("{holders}. {waiters}."))
}

pub(crate) fn log_failure(table: &LockTable, proc: &Proc, tag: LockTag, mode: LockMode) {
    let (holders, waiters) = holders_and_waiters(table, proc, tag);
    proc.log(&log_line(proc, &format!("could not obtain {mode} on {tag}")).detail(format!("{holders}, {waiters}.")));
}

fn log_line(proc: &Proc, what: &str) -> Error {
    Error::log(format!("process {} {what}", proc.pid()))
}

/// Both lists are in order of arrival, even the one called a queue. A holder that waits counts only as a waiter.
fn holders_and_waiters(table: &LockTable, proc: &Proc, tag: LockTag) -> (String, String) {
    let (mut holders, mut waiters) = (Vec::new(), Vec::new());
    if let Some(lock) = table.partition(tag).read(proc).get(&tag) {
        for member in lock.members() {
            let list = if lock.waiter(&member.backend).is_some() { &mut waiters } else { &mut holders };
            list.push(member.backend.pid().to_string());
        }
    }
    let processes = if holders.len() == 1 { "Process" } else { "Processes" };
    (format!("{processes} holding the lock: {}", holders.join(", ")), format!("Wait queue: {}", waiters.join(", ")))
}
