//! The order in which backends go on when one release grants them all their locks.
//!
//! PostgreSQL signals them in the order of the queue. Here they may be on different threads, each with other sessions
//! to run first, which would undo that order. So only the first is woken, and each wakes the next once it has had its
//! turn. On a simulated clock there is one thread, which keeps the order by itself.

use std::sync::Arc;

use crate::Proc;
use crate::queue::Waiter;

/// Only this many take turns. The rest are woken together, so that a long queue is not held to one core.
const IN_TURN: usize = 3;

/// The backends that another backend is to wake. Dropping this wakes them, so they cannot be forgotten.
#[derive(Default)]
pub(crate) struct Followers(Vec<Arc<Proc>>);

/// Ends the waits of backends that have been granted a lock, and are given in the order of its queue.
pub(crate) fn wake_in_turn(granted: &[Waiter]) {
    let Some(first) = granted.first() else { return };
    let in_turn = if first.backend.proc.clock().is_simulated() { 0 } else { IN_TURN };
    // Group 0 is woken now. The waiter at each place that takes a turn wakes the next group.
    let group = |number: usize| {
        let members = granted.iter().skip(number).take(if number < in_turn { 1 } else { usize::MAX });
        Followers(members.map(|waiter| waiter.backend.proc.clone()).collect())
    };
    // This goes from the back, so that nobody is woken while it still counts as waiting.
    for (place, Waiter { backend, .. }) in granted.iter().enumerate().rev() {
        backend.stop_waiting(if place < in_turn { group(place + 1) } else { Followers::default() });
    }
    drop(group(0));
}

impl Followers {
    /// Wakes them when the running task next gives up its thread.
    pub fn wake_after_turn(self) {
        if !self.0.is_empty() {
            tokio::spawn(async move { drop(self) });
        }
    }
}

impl Drop for Followers {
    fn drop(&mut self) {
        self.0.iter().for_each(|proc| proc.wake());
    }
}
