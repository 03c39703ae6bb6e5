//! The footprints of requests, waits and releases in the lock table.

use tuplock_lockmgr::{LockMode, LockTag};

use super::{Watch, WatchedSession};
use crate::explore::footprint::{NodeLock, READ, Thing, Version, WRITE};
use crate::explore::knowledge::Lesson;

impl Watch {
    /// Whether the order of requests for a lock can matter.
    fn is_watched(&self, tag: LockTag) -> bool {
        let is_named = matches!(tag, LockTag::Relation { .. } | LockTag::Object { .. } | LockTag::Advisory { .. });
        !is_named || self.knowledge.has(&Lesson::Contested(tag))
    }

    pub(super) fn request(&mut self, lock @ (_, tag): NodeLock, mode: LockMode) {
        let session = self.turn.session;
        if let LockTag::Advisory { .. } = tag {
            self.in_statement(|statement| statement.facts.other_acts += 1);
            self.party().connection().has_taken_advisory_lock = true;
            self.extend_trail(tag);
        }
        if self.is_watched(tag) {
            self.touch_lock(lock, mode);
        } else if !self.requests.contains(&(lock, mode, session)) {
            if self
                .requests
                .iter()
                .any(|&(other, its, who)| other == lock && who != session && mode.conflicts_with(its))
            {
                self.learn(Lesson::Contested(tag));
            }
            self.requests.push((lock, mode, session));
        }
    }

    /// Where there is a queue, even modes that do not conflict can change who stands where.
    fn touch_lock(&mut self, lock @ (_, tag): NodeLock, mode: LockMode) {
        let has_queue = !stands_for_its_holder(tag) && self.parties.iter().any(|party| party.awaited.contains(&lock));
        self.touch(Thing::Lock(lock), if has_queue { WRITE } else { mode });
    }

    pub(super) fn granted(&mut self, lock @ (_, tag): NodeLock, mode: LockMode) {
        let is_own = stands_for_its_holder(tag) && mode == LockMode::Exclusive;
        // After a wait, the step that woke the session has done the granting.
        let has_waited = self.party().promised.take_if(|it| *it == lock).is_some() || self.party().stop_awaiting(lock);
        if is_own && self.knowledge.has(&Lesson::XidOrder) {
            self.touch(Thing::NextXid, WRITE);
        } else if !is_own && !has_waited {
            self.request(lock, mode);
        }
        if is_own || (!stands_for_its_holder(tag) && self.is_watched(tag)) {
            self.party().locks.push((lock, mode));
        }
    }

    pub(super) fn blocked(&mut self, lock @ (node, tag): NodeLock, mode: LockMode) {
        self.party().awaited.push(lock);
        self.party().waits += 1;
        self.request(lock, mode);
        self.touch(Thing::Waits, READ);
        let request = self.last_request(node);
        let is_in_way = |party: &&WatchedSession| {
            let conflicts = |(version, wanted): (Version, LockMode)| {
                party.rows.iter().any(|it| it.0 == self.root(version) && it.1.conflicts_with(wanted))
            };
            !std::ptr::eq(*party, &self.parties[self.turn.session]) && request.is_some_and(conflicts)
        };
        match tag {
            LockTag::Transaction(_) if self.parties.iter().filter(is_in_way).count() > 1 => {
                self.learn(Lesson::XidOrder)
            }
            LockTag::VirtualXid(_) => self.learn(Lesson::SnapshotAge),
            _ => {}
        }
    }

    pub(super) fn released(&mut self, lock @ (_, tag): NodeLock, mode: LockMode) {
        let party = self.party();
        let was_held = party.locks.iter().position(|it| *it == (lock, mode)).map(|at| party.locks.swap_remove(at));
        if was_held.is_some() || party.awaited.contains(&lock) || party.promised.take_if(|it| *it == lock).is_some() {
            self.touch_lock(lock, mode);
            self.party().stop_awaiting(lock);
        }
        // The speculative row has been confirmed or taken back.
        if was_held.is_some() && matches!(tag, LockTag::SpeculativeToken { .. }) {
            self.footprint.absorb(&self.parties[self.turn.session].claimed);
        }
    }
}

/// Whether the lock's holder has it from the start, and others ask for it only to wait for the holder.
fn stands_for_its_holder(tag: LockTag) -> bool {
    matches!(
        tag,
        LockTag::Transaction(_)
            | LockTag::VirtualXid(_)
            | LockTag::DistributedXid(_)
            | LockTag::SpeculativeToken { .. }
    )
}
