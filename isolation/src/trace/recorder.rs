//! Keeps the events that a trace needs, in order.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tuplock_base::Oid;
use tuplock_lockmgr::{Ending, LockMode, LockTag, Observer, Proc, ProcEvent, SchedulePoint};

#[derive(Clone, Copy, PartialEq)]
pub enum Act {
    /// The session asks for a lock that it would wait for without limit.
    AsksWithoutTimeout(LockTag, LockMode),
    Takes(LockTag, LockMode),
    Releases(LockTag, LockMode),
    /// The session reads all of a table, in whatever order.
    Scans(Oid),
    /// The releases that follow are those of a transaction's end.
    Ends,
}

pub struct Recorder {
    proc: Weak<Proc>,
    acts: Mutex<Vec<Act>>,
}

impl Recorder {
    pub fn new(proc: &Arc<Proc>) -> Recorder {
        Recorder { proc: Arc::downgrade(proc), acts: Mutex::default() }
    }

    pub fn take(&self) -> Vec<Act> {
        std::mem::take(&mut self.acts.lock())
    }
}

impl Observer for Recorder {
    fn note(&self, event: ProcEvent<'_>) {
        let act = match event {
            ProcEvent::Granted(tag, mode) if is_named(tag) => Act::Takes(tag, mode),
            ProcEvent::Released(tag, mode) if is_named(tag) => Act::Releases(tag, mode),
            ProcEvent::Scan(table) | ProcEvent::Lookup { table, low: [], high: None, .. } => Act::Scans(table),
            ProcEvent::End(Ending::Commit | Ending::Abort) => Act::Ends,
            _ => return,
        };
        self.acts.lock().push(act);
    }

    fn pauses_at(&self, point: SchedulePoint) -> bool {
        if let SchedulePoint::LockRequest { tag, mode } = point
            && !is_of_toast(tag)
            && self.proc.upgrade().is_some_and(|proc| proc.wait_settings().lock_timeout.is_none())
        {
            self.acts.lock().push(Act::AsksWithoutTimeout(tag, mode));
        }
        false
    }
}

fn is_named(tag: LockTag) -> bool {
    matches!(tag, LockTag::Relation { .. } | LockTag::Object { .. } | LockTag::Advisory { .. }) && !is_of_toast(tag)
}

/// A lock on a TOAST relation says no more than the one on its table does.
fn is_of_toast(tag: LockTag) -> bool {
    matches!(tag, LockTag::Relation { relation, .. } if tuplock_session::is_toast_oid(relation))
}
