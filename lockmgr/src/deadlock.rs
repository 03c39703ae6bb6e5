//! The deadlock detector.
//!
//! Waiting backends form a graph. A *hard* edge leads from a waiter to a backend that holds a conflicting mode. A
//! *soft* edge leads to one that only wants a conflicting mode, and stands ahead in the same queue. A cycle is a
//! deadlock, but a soft edge can be turned round by letting its waiter go first:
//!
//! ```text
//! A holds AccessShare on t and waits for u       A --hard--> C
//! B waits for AccessExclusive on t               B --hard--> A
//! C holds u and waits for AccessShare on t       C --soft--> B     with C ahead of B, C is granted at once
//! ```
//!
//! The checker looks only for cycles through itself; any other has a member whose check is still to come. For each soft
//! edge of the cycle that it finds, it imagines the queue with that edge turned round and looks again, both from itself
//! and from the two ends of every turned edge, since a new cycle would have to pass through one of those. A further
//! cycle is treated likewise. The first arrangement without a cycle is made real. If there is none the checker is the
//! victim: it is in the cycle, and it is the one backend known to be awake.
//!
//! A queue of n waiters has up to n²/2 soft edges, and each waiter checks. So a search passes each member of a lock once
//! for each mode and not once for each edge, and most checks need no search at all ([`may_be_in_cycle`]).
//!
//! The fast path can be ignored, because a lock that blocks someone has left it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::queue::{Lock, Waiter};
use crate::shared_locker::SharedLocker;
use crate::table::{FrozenTable, LockTable};
use crate::{Blocked, LockMode, LockTag, Proc, ProcKind};

/// The search for an arrangement is exponential at worst, and it stops the whole lock table. After this many tries the
/// checker accepts being the victim.
const MAX_ARRANGEMENTS: usize = 10_000;

/// One line of a deadlock report.
pub(crate) struct CycleWait {
    pub backend: Arc<SharedLocker>,
    pub tag: LockTag,
    pub mode: LockMode,
}

pub(crate) enum Verdict {
    NoDeadlock,
    /// There is no deadlock, but this worker holds a lock that the checker wants.
    BlockedByAutovacuum(Arc<Proc>),
    /// There was a cycle, and reordering queues has removed it. The checker may have been granted its lock.
    Reordered,
    /// The cycle, from the checker on. The checker has left the queue, so no other member will find it too.
    Deadlock(Vec<CycleWait>, Vec<Blocked>),
}

pub(crate) fn check(table: &LockTable, checker: &Arc<SharedLocker>) -> Verdict {
    let mut table = table.freeze(&checker.proc);
    let graph = WaitsForGraph { table: &table, queues: Queues::new() };
    let Some(cycle) = may_be_in_cycle(&table, checker).then(|| graph.cycle_through(checker)).flatten() else {
        return graph.autovacuum_blocking(checker).map_or(Verdict::NoDeadlock, Verdict::BlockedByAutovacuum);
    };
    if let Some(queues) = find_arrangement(&table, checker) {
        for (tag, queue) in queues {
            if let Some(lock) = table.get_mut(tag) {
                lock.reorder(queue);
            }
        }
        return Verdict::Reordered;
    }
    let waits: Vec<_> = cycle.iter().map(|edge| edge.wait()).collect();
    let explain = |it: &WaitsForEdge| Some(Blocked::by(table.get(it.tag)?, (it.tag, it.mode), &it.waiter, &it.blocker));
    let reasons = cycle.iter().filter_map(explain).collect();
    if let Some(lock) = table.get_mut(waits[0].tag) {
        lock.release(checker, waits[0].mode.into());
    }
    Verdict::Deadlock(waits, reasons)
}

/// A quick test that rules out most cycles. A soft edge leads forward within one queue, so a cycle must have hard
/// edges, each to a holder that itself waits. Following locks to those that their holders await must then lead back.
fn may_be_in_cycle(table: &FrozenTable<'_>, checker: &SharedLocker) -> bool {
    let Some(start) = checker.awaited() else { return false };
    let (mut pending, mut seen) = (vec![start], FxHashSet::default());
    while let Some(tag) = pending.pop() {
        let holders = table.get(tag).into_iter().flat_map(Lock::members).filter(|member| !member.held.is_empty());
        pending.extend(holders.filter_map(|holder| holder.backend.awaited()).filter(|next| seen.insert(*next)));
    }
    seen.contains(&start)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EdgeKind {
    Hard,
    Soft,
}

/// `waiter` cannot have the lock `tag` because of `blocker`.
#[derive(Clone)]
struct WaitsForEdge {
    waiter: Arc<SharedLocker>,
    tag: LockTag,
    mode: LockMode,
    blocker: Arc<SharedLocker>,
    kind: EdgeKind,
}

impl WaitsForEdge {
    fn wait(&self) -> CycleWait {
        CycleWait { backend: self.waiter.clone(), tag: self.tag, mode: self.mode }
    }
}

/// Imagined orders for some of the queues.
type Queues = BTreeMap<LockTag, Vec<Waiter>>;

/// The graph as it would be if `queues` were real.
struct WaitsForGraph<'a> {
    table: &'a FrozenTable<'a>,
    queues: Queues,
}

impl<'a> WaitsForGraph<'a> {
    /// Returns `None` if the edges contradict each other.
    fn with_turned(table: &'a FrozenTable<'a>, turned: &[WaitsForEdge]) -> Option<WaitsForGraph<'a>> {
        let tags: BTreeSet<_> = turned.iter().map(|edge| edge.tag).collect();
        let sorted = tags.into_iter().map(|tag| Some((tag, sort_queue(table.get(tag)?, turned)?)));
        Some(WaitsForGraph { table, queues: sorted.collect::<Option<_>>()? })
    }

    /// Returns the first path back to `start` that a depth-first search finds.
    fn cycle_through(&self, start: &Arc<SharedLocker>) -> Option<Vec<WaitsForEdge>> {
        let mut search = Search { graph: self, start, places: FxHashMap::default(), passed: FxHashMap::default() };
        let (mut visited, mut path) = (FxHashSet::default(), Vec::<WaitsForEdge>::new());
        loop {
            match search.next_edge(path.last().map_or(start, |edge| &edge.blocker)) {
                Some(edge) if edge.blocker.is(start) => {
                    path.push(edge);
                    return Some(path);
                }
                Some(edge) if visited.insert(edge.blocker.number) => path.push(edge),
                Some(_) => {}
                None => drop(path.pop()?),
            }
        }
    }

    /// Returns the soft edges of one remaining cycle, the checker's if it has one. The list is empty if no cycle
    /// remains, and `None` means that one remains which no reordering can break.
    fn edges_to_turn(&self, checker: &Arc<SharedLocker>, turned: &[WaitsForEdge]) -> Option<Vec<WaitsForEdge>> {
        let mut soft = Vec::new();
        for start in turned.iter().flat_map(|edge| [&edge.waiter, &edge.blocker]).chain([checker]) {
            if let Some(cycle) = self.cycle_through(start) {
                soft = cycle.into_iter().filter(|edge| edge.kind == EdgeKind::Soft).collect();
                if soft.is_empty() {
                    return None;
                }
            }
        }
        Some(soft)
    }

    /// Only a direct blocker is cancelled. One further off is left to the backend that waits for it.
    fn autovacuum_blocking(&self, checker: &Arc<SharedLocker>) -> Option<Arc<Proc>> {
        let lock = self.table.get(checker.awaited()?)?;
        let holders = lock.holders_blocking(checker, lock.waiter(checker)?.mode);
        holders.filter(|holder| holder.proc.kind() == ProcKind::Autovacuum).last().map(|holder| holder.proc.clone())
    }
}

/// The edges that one search has yet to follow.
struct Search<'a> {
    graph: &'a WaitsForGraph<'a>,
    start: &'a SharedLocker,
    /// Each waiter's place in its queue, by backend number.
    places: FxHashMap<LockTag, FxHashMap<u32, usize>>,
    /// How many of a lock's members, and then of its waiters, have been passed. Waiters that want the same mode share
    /// the count, since their edges lead to the same backends. The start has a count of its own, marked by the flag,
    /// because it skips itself and the others must not skip it.
    passed: FxHashMap<(LockTag, LockMode, bool), usize>,
}

impl Search<'_> {
    /// Hard edges come first, so that a blocker with both kinds of edge counts as hard.
    fn next_edge(&mut self, waiter: &Arc<SharedLocker>) -> Option<WaitsForEdge> {
        let tag = waiter.awaited()?;
        let lock = self.graph.table.get(tag)?;
        let (members, queue) = (lock.members(), self.graph.queues.get(&tag).map_or(lock.queue(), Vec::as_slice));
        let places = || queue.iter().map(|waiter| waiter.backend.number).zip(0..).collect();
        let place = *self.places.entry(tag).or_insert_with(places).get(&waiter.number)?;
        let mode = queue[place].mode;
        let passed = self.passed.entry((tag, mode, waiter.is(self.start))).or_default();
        while *passed < members.len() + place {
            let (blocker, modes, kind) = match passed.checked_sub(members.len()) {
                None => (&members[*passed].backend, members[*passed].held, EdgeKind::Hard),
                Some(ahead) => (&queue[ahead].backend, queue[ahead].mode.into(), EdgeKind::Soft),
            };
            *passed += 1;
            if mode.conflicts_with_any(modes) && !blocker.is(waiter) {
                return Some(WaitsForEdge { waiter: waiter.clone(), tag, mode, blocker: blocker.clone(), kind });
            }
        }
        None
    }
}

/// Searches depth-first for a set of soft edges whose turning leaves no cycle. Like PostgreSQL it tries a cycle's last
/// soft edge first, which decides who gets to go ahead.
fn find_arrangement(table: &FrozenTable<'_>, checker: &Arc<SharedLocker>) -> Option<Queues> {
    let mut candidates: Vec<Vec<WaitsForEdge>> = vec![Vec::new()];
    for _ in 0..MAX_ARRANGEMENTS {
        let turned = candidates.pop()?;
        let Some(graph) = WaitsForGraph::with_turned(table, &turned) else { continue };
        let Some(soft) = graph.edges_to_turn(checker, &turned) else { continue };
        if soft.is_empty() {
            return Some(graph.queues);
        }
        candidates.extend(soft.into_iter().map(|edge| turned.iter().cloned().chain([edge]).collect()));
    }
    None
}

/// Returns the lock's queue with each turned edge's waiter ahead of its blocker, and as little else changed as
/// possible: it is filled from the back, each time with the hindmost waiter that need not precede any that remain.
fn sort_queue(lock: &Lock, turned: &[WaitsForEdge]) -> Option<Vec<Waiter>> {
    let mut remaining = lock.queue().to_vec();
    let mut sorted = Vec::with_capacity(remaining.len());
    while !remaining.is_empty() {
        let remains = |backend: &SharedLocker| remaining.iter().any(|waiter| waiter.backend.is(backend));
        let must_precede_one =
            |waiter: &Waiter| turned.iter().any(|edge| edge.waiter.is(&waiter.backend) && remains(&edge.blocker));
        let last = remaining.iter().rposition(|waiter| !must_precede_one(waiter))?;
        sorted.push(remaining.remove(last));
    }
    sorted.reverse();
    Some(sorted)
}
