//! Files one backend's waits as they end.
//!
//! To get a row can take several waits in the lock table: for the tuple lock, and then for each member of a multixact.
//! They are filed as one.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tuplock_lockmgr::{Blocked, Goal, Proc, SessionIdentity, WaitListener, WaitOutcome};
use tuplock_storage::Node;

use super::key::LastNaming;
use super::{Finished, Wait};
use crate::activity::Activity;
use crate::engine::Engine;

struct WaitRecorder {
    engine: Weak<Engine>,
    node: Weak<Node>,
    /// The session's process on the coordinator, which is the one to hear of timeouts and of the global detector.
    leader: Weak<Proc>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    open: Option<(i64, Wait)>,
    /// The id of the latest wait, the number of its statement, and the row. Only a grant lets the next one join it.
    latest: Option<(i64, usize, Goal)>,
    naming: LastNaming,
}

/// Makes a session's new backend on `node` record its lock origins and its waits.
pub fn record_waits(engine: &Arc<Engine>, node: &Arc<Node>, proc: &Proc, session: &Activity) {
    let Activity { proc: leader, login: role, database, .. } = session;
    let recorder = (engine.history_limit() > 0).then(|| {
        let (engine, node, leader) = (Arc::downgrade(engine), Arc::downgrade(node), Arc::downgrade(leader));
        Box::new(WaitRecorder { engine, node, leader, state: Mutex::default() }) as Box<dyn WaitListener>
    });
    let identity = SessionIdentity { session: leader.pid(), role: *role, database: *database, application: None };
    proc.work_for(identity, recorder);
}

impl WaitListener for WaitRecorder {
    fn wait_begins(&self, blocked: Blocked) {
        let (Some(engine), Some(node)) = (self.engine.upgrade(), self.node.upgrade()) else { return };
        let (number, goal) = (blocked.statement.as_ref().map_or(0, |it| it.number), blocked.goal.clone());
        let mut state = self.state.lock();
        let mut wait = Wait::with_sharers(&engine, &node, blocked, &mut state.naming);
        let same = state.latest.take().filter(|(_, its, row)| *its == number && Some(row) == goal.as_ref());
        let id = match same.and_then(|(id, ..)| engine.reopen_wait(id)) {
            Some(Finished { id, wait: mut earlier, .. }) => {
                earlier.blockers.retain(|it| wait.blockers.iter().all(|later| later.party.pid != it.party.pid));
                wait.blockers.splice(..0, earlier.blockers);
                wait.start = earlier.start;
                id
            }
            None => engine.history.last_wait.fetch_add(1, Relaxed) + 1,
        };
        (state.open, state.latest) = (Some((id, wait)), goal.map(|goal| (id, number, goal)));
    }

    fn wait_ends(&self, mut outcome: WaitOutcome) {
        let mut state = self.state.lock();
        let (Some(engine), Some((id, wait))) = (self.engine.upgrade(), state.open.take()) else { return };
        if outcome == WaitOutcome::Cancelled {
            outcome = self.leader.upgrade().map_or(outcome, |leader| leader.why_interrupted());
        }
        state.latest.take_if(|_| outcome != WaitOutcome::Granted);
        engine.file_wait(Finished { id, wait, end: engine.clock.now(), outcome });
    }

    fn deadlock(&self, cycle: Vec<Blocked>) {
        let (Some(engine), Some(node)) = (self.engine.upgrade(), self.node.upgrade()) else { return };
        let Some(victim) = cycle.first().map(|it| it.waiter.session) else { return };
        engine.file_deadlock(victim, cycle.into_iter().map(|blocked| Wait::new(&engine, &node, blocked)).collect());
    }
}
