//! Random sessions, checked against a model that knows only who holds and who wants what.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use tuplock_base::{Pid, SqlState};

use super::story::*;
use crate::*;

const TAGS: [LockTag; 3] = [T, U, advisory(1)];

#[derive(Default)]
struct Model {
    /// Each acquisition, with its subtransaction depth.
    held: Vec<(Pid, LockTag, LockMode, u32)>,
    wanted: BTreeMap<Pid, (LockTag, LockMode)>,
    depth: BTreeMap<Pid, u32>,
}

impl Model {
    fn depth(&mut self, pid: Pid) -> &mut u32 {
        self.depth.entry(pid).or_default()
    }

    fn grant(&mut self, pid: Pid, tag: LockTag, mode: LockMode) {
        assert_eq!(self.holders_blocking(pid, tag, mode), [], "a conflicting grant");
        let depth = *self.depth(pid);
        self.held.push((pid, tag, mode, depth));
    }

    fn holders_blocking(&self, pid: Pid, tag: LockTag, mode: LockMode) -> Vec<Pid> {
        let blocking = self.held.iter().filter(|held| held.0 != pid && held.1 == tag && held.2.conflicts_with(mode));
        blocking.map(|held| held.0).collect()
    }

    fn hard_edges(&self, pid: Pid) -> Vec<Pid> {
        self.wanted.get(&pid).map_or(Vec::new(), |&(tag, mode)| self.holders_blocking(pid, tag, mode))
    }

    fn wants_conflicting(&self, pid: Pid, tag: LockTag, mode: LockMode) -> bool {
        self.wanted.get(&pid).is_some_and(|wanted| wanted.0 == tag && wanted.1.conflicts_with(mode))
    }
}

/// Removes sessions that wait for nobody who is left, until none can be removed.
fn has_cycle(edges: impl Fn(Pid) -> Vec<Pid>) -> bool {
    let mut left = BTreeSet::from(SESSIONS);
    while let Some(&free) = left.iter().find(|&&pid| edges(pid).iter().all(|blocker| !left.contains(blocker))) {
        left.remove(&free);
    }
    !left.is_empty()
}

struct Run {
    story: Story,
    model: Model,
    random: Rng,
    deadlocks: usize,
}

impl Run {
    fn step(&mut self) {
        let pid = self.random.choice(SESSIONS).unwrap();
        let (tag, mode) = (self.random.choice(TAGS).unwrap(), self.random.choice(LockMode::ALL).unwrap());
        match (self.model.wanted.contains_key(&pid), self.random.u8(..20)) {
            (true, 0) => self.story.proc(pid).interrupt(Interrupt::Cancel),
            (true, 1..3) => self.story.pass(self.random.u64(..700)),
            (true, 3) => self.let_every_waiter_check(),
            (true, _) => {}
            (false, 0..12) => {
                self.model.wanted.insert(pid, (tag, mode));
                self.story.ask(pid, tag, mode);
            }
            (false, 12..14) => self.try_lock(pid, tag, mode),
            (false, 14) => self.release(pid, tag, mode),
            (false, 15..18) => self.savepoint(pid),
            (false, _) => self.commit(pid),
        }
        self.settle();
    }

    fn try_lock(&mut self, pid: Pid, tag: LockTag, mode: LockMode) {
        if self.story.tries(pid, tag, mode) {
            return self.model.grant(pid, tag, mode);
        }
        let queued = SESSIONS.iter().any(|&other| self.model.wants_conflicting(other, tag, mode));
        assert!(queued || !self.model.holders_blocking(pid, tag, mode).is_empty(), "refused for no reason");
    }

    fn release(&mut self, pid: Pid, tag: LockTag, mode: LockMode) {
        let hold = (pid, tag, mode, *self.model.depth(pid));
        let removed = self.model.held.iter().position(|&held| held == hold).map(|index| self.model.held.remove(index));
        assert_eq!(self.story.locker(pid).release(tag, mode, Owner::Transaction), removed.is_some());
    }

    fn savepoint(&mut self, pid: Pid) {
        let (locker, depth) = (self.story.locker(pid), *self.model.depth(pid));
        let is_innermost = |held: &(Pid, _, _, u32)| held.0 == pid && held.3 == depth;
        if depth == 0 || self.random.u8(..3) == 0 {
            *self.model.depth(pid) += 1;
            return locker.begin_subtransaction();
        }
        *self.model.depth(pid) -= 1;
        if self.random.bool() {
            self.model.held.iter_mut().filter(|held| is_innermost(held)).for_each(|held| held.3 -= 1);
            locker.commit_subtransaction();
        } else {
            self.model.held.retain(|held| !is_innermost(held));
            locker.abort_subtransaction();
        }
    }

    fn commit(&mut self, pid: Pid) {
        self.model.held.retain(|held| held.0 != pid);
        *self.model.depth(pid) = 0;
        self.story.commit(pid);
    }

    fn let_every_waiter_check(&mut self) {
        self.story.pass(1000);
        self.settle();
        assert!(!has_cycle(|pid| self.story.blockers(pid)), "a deadlock has survived its members' checks");
    }

    /// Tells the model which calls have returned, and compares.
    fn settle(&mut self) {
        self.story.pass(0);
        for (pid, result) in std::mem::take(&mut self.story.finished) {
            if result.as_ref().is_err_and(|error| error.code == SqlState::DEADLOCK_DETECTED) {
                assert!(has_cycle(|pid| self.model.hard_edges(pid)), "an abort where reordering would have done");
                self.deadlocks += 1;
            }
            let (tag, mode) = self.model.wanted.remove(&pid).unwrap();
            if result.is_ok() {
                self.model.grant(pid, tag, mode);
            }
        }
        self.compare();
    }

    fn compare(&self) {
        let Run { story, model, .. } = self;
        let rows = story.manager.locks().into_iter().filter(|row| TAGS.contains(&row.tag));
        let mut actual: Vec<_> = rows.map(|row| (row.pid, row.tag, row.mode, row.granted())).collect();
        actual.sort();
        let held = model.held.iter().map(|&(pid, tag, mode, _)| (pid, tag, mode, true));
        let wanted = model.wanted.iter().map(|(&pid, &(tag, mode))| (pid, tag, mode, false));
        assert_eq!(actual, Vec::from_iter(held.chain(wanted).collect::<BTreeSet<_>>()));

        for (&pid, &(tag, mode)) in &model.wanted {
            let (blockers, holders) = (story.blockers(pid), model.hard_edges(pid));
            assert!(!blockers.is_empty(), "a lost wake-up");
            assert!(holders.iter().all(|holder| blockers.contains(holder)));
            assert!(blockers.iter().all(|&it| holders.contains(&it) || model.wants_conflicting(it, tag, mode)));
        }
    }

    /// Everyone who can commits, until nobody waits.
    fn finish(&mut self) {
        self.let_every_waiter_check();
        for _ in 0..=SESSIONS.len() {
            for pid in SESSIONS {
                if !self.model.wanted.contains_key(&pid) {
                    self.commit(pid);
                    self.settle();
                }
            }
        }
        assert_eq!(self.story.manager.locks(), []);
        for tag in [T, U] {
            self.story.takes(A, tag, LockMode::AccessShare);
            assert_eq!(self.story.rows(tag), ["1 AccessShareLock fast"], "a strong count has leaked");
        }
    }
}

#[test]
fn random_sessions_agree_with_the_model() {
    let (mut deadlocks, mut reorderings) = (0, 0);
    for seed in 0..200 {
        println!("seed {seed}");
        let story = Story::with_limits(LockLimits { max_locks_per_transaction: 10, ..LockLimits::default() });
        for pid in SESSIONS {
            story.set(pid, |settings| settings.log_lock_waits = true);
        }
        let mut run = Run { story, model: Model::default(), random: Rng::with_seed(seed), deadlocks: 0 };
        for _ in 0..100 {
            run.step();
        }
        run.finish();
        deadlocks += run.deadlocks;
        reorderings += run.story.log().iter().filter(|line| line.contains("avoided deadlock")).count();
    }
    assert!(deadlocks > 100 && reorderings > 20, "only {deadlocks} deadlocks and {reorderings} reorderings");
}
