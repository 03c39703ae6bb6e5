//! The serializable transactions that still matter, from their snapshots until nothing that ran beside them is left.

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use tuplock_base::{Pid, VirtualXid, Xid};

use super::locks::PredicateLocks;
use super::summary::{OldWriters, SUMMARY};
use super::{Declaration, Safety};
use crate::{NO_PID, Proc};

/// A serializable transaction, numbered in the order of their snapshots.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id(pub u64);

/// A place in the order of all prepares and commits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Moment(u64);

impl Moment {
    pub const LONG_AGO: Moment = Moment(0);
    pub const NOT_YET: Moment = Moment(u64::MAX);

    pub fn has_come(self) -> bool {
        self != Moment::NOT_YET
    }
}

/// What others decide about a transaction. The transaction can read this without the latch.
#[derive(Default)]
pub(super) struct Verdicts {
    doomed: AtomicBool,
    pub safety: OnceLock<Safety>,
}

impl Verdicts {
    #[inline]
    pub fn is_doomed(&self) -> bool {
        self.doomed.load(Relaxed)
    }

    pub fn doom(&self) {
        self.doomed.store(true, Relaxed);
    }
}

pub(super) struct SerializableXact {
    pub pid: Pid,
    pub virtual_xid: Option<VirtualXid>,
    /// The top-level xid is the first.
    pub xids: Vec<Xid>,
    /// The transaction was declared read-only, or has committed without a write.
    pub read_only: bool,
    pub has_written: bool,
    pub verdicts: Arc<Verdicts>,

    pub xmin: Xid,
    pub snapshot: Moment,
    /// The commit becomes visible somewhere between these two moments.
    pub prepared: Moment,
    pub committed: Moment,
    /// A snapshot with this xmin or a later one was taken after the commit. It is set at the commit.
    pub ended_before: Xid,

    /// The transactions that read what this one then wrote, and those that wrote what this one had read.
    pub conflicts_in: Vec<Id>,
    pub conflicts_out: Vec<Id>,
    /// The earliest prepare among the `conflicts_out` that committed before this one. It is set at the commit.
    pub first_out: Moment,

    /// The writers that can still make the snapshot of this read-only transaction unsafe.
    pub threats: Vec<Id>,
    /// The transaction's backend, while it waits for the threats to end.
    pub sleeper: Option<Arc<Proc>>,
}

impl SerializableXact {
    pub fn new(xmin: Xid, snapshot: Moment) -> SerializableXact {
        SerializableXact {
            pid: NO_PID,
            virtual_xid: None,
            xids: Vec::new(),
            read_only: false,
            has_written: false,
            verdicts: Arc::default(),
            xmin,
            snapshot,
            prepared: Moment::NOT_YET,
            committed: Moment::NOT_YET,
            ended_before: Xid(0),
            conflicts_in: Vec::new(),
            conflicts_out: Vec::new(),
            first_out: Moment::NOT_YET,
            threats: Vec::new(),
            sleeper: None,
        }
    }

    pub fn is_doomed(&self) -> bool {
        self.verdicts.is_doomed()
    }

    fn decide(&mut self, safety: Safety) {
        self.threats.clear();
        let sleeper = self.sleeper.take();
        sleeper.iter().for_each(|proc| proc.clear_wait_event());
        self.verdicts.safety.get_or_init(|| safety);
        sleeper.iter().for_each(|proc| proc.wake());
    }
}

/// Every [`Id`] in the graph is a key of `transactions`, and each conflict is listed at both its ends.
pub(super) struct XactGraph {
    transactions: FxHashMap<Id, SerializableXact>,
    pub by_xid: FxHashMap<Xid, Id>,
    /// The transactions that have not ended, by xmin.
    running: BTreeSet<(Xid, Id)>,
    /// The committed transactions, in the order of their commits.
    pub committed: VecDeque<Id>,
    pub locks: PredicateLocks,
    pub old_writers: OldWriters,
    last_id: Id,
    now: Moment,
    /// The last moment at which no running transaction could write.
    lull: Moment,
}

impl XactGraph {
    pub fn new() -> XactGraph {
        let long_ago = Moment::LONG_AGO;
        let summary =
            SerializableXact { prepared: long_ago, committed: long_ago, ..SerializableXact::new(Xid(0), long_ago) };
        XactGraph {
            transactions: FxHashMap::from_iter([(SUMMARY, summary)]),
            by_xid: FxHashMap::default(),
            running: BTreeSet::new(),
            committed: VecDeque::new(),
            locks: PredicateLocks::default(),
            old_writers: OldWriters::default(),
            last_id: SUMMARY,
            now: long_ago,
            lull: long_ago,
        }
    }

    pub fn get(&self, id: Id) -> &SerializableXact {
        &self.transactions[&id]
    }

    pub fn get_mut(&mut self, id: Id) -> &mut SerializableXact {
        self.transactions.get_mut(&id).expect("an id is forgotten everywhere at once")
    }

    pub fn running(&self) -> impl Iterator<Item = (Id, &SerializableXact)> {
        self.running.iter().map(|&(_, id)| (id, self.get(id)))
    }

    pub fn tick(&mut self) -> Moment {
        self.now.0 += 1;
        self.now
    }

    pub fn begin(&mut self, pid: Pid, declaration: Declaration, xmin: Xid) -> Option<Id> {
        let Declaration { virtual_xid, read_only, limits } = declaration;
        let mut threats = Vec::new();
        if read_only {
            threats.extend(self.running().filter(|(_, it)| !it.read_only && !it.is_doomed()).map(|(id, _)| id));
            threats.sort_unstable();
            threats.first()?;
        }
        if self.transactions.len() > limits.transactions {
            self.summarize_oldest();
        }
        let virtual_xid = Some(virtual_xid);
        let transaction =
            SerializableXact { pid, virtual_xid, read_only, threats, ..SerializableXact::new(xmin, self.now) };
        Some(self.add(transaction))
    }

    pub fn add(&mut self, transaction: SerializableXact) -> Id {
        self.last_id.0 += 1;
        self.running.insert((transaction.xmin, self.last_id));
        self.transactions.insert(self.last_id, transaction);
        self.last_id
    }

    pub fn add_xid(&mut self, id: Id, xid: Xid) {
        self.get_mut(id).xids.push(xid);
        self.by_xid.insert(xid, id);
    }

    pub fn link(&mut self, reader: Id, writer: Id) {
        if !self.get(writer).conflicts_in.contains(&reader) {
            self.get_mut(reader).conflicts_out.push(writer);
            self.get_mut(writer).conflicts_in.push(reader);
        }
    }

    /// Drops each conflict into `id` whose reader passes `is_over`.
    fn unlink_in(&mut self, id: Id, is_over: impl Fn(&SerializableXact) -> bool) {
        let mut readers = std::mem::take(&mut self.get_mut(id).conflicts_in);
        readers.retain(|&reader| {
            let reader = self.get_mut(reader);
            let stays = !is_over(reader);
            reader.conflicts_out.retain(|&writer| stays || writer != id);
            stays
        });
        self.get_mut(id).conflicts_in = readers;
    }

    fn unlink_out(&mut self, id: Id, is_over: impl Fn(&SerializableXact) -> bool) {
        let mut writers = std::mem::take(&mut self.get_mut(id).conflicts_out);
        writers.retain(|&writer| {
            let writer = self.get_mut(writer);
            let stays = !is_over(writer);
            writer.conflicts_in.retain(|&reader| stays || reader != id);
            stays
        });
        self.get_mut(id).conflicts_out = writers;
    }

    /// A conflict between two committed transactions is dropped. All that can still matter of it is `first_out`.
    pub fn commit(&mut self, id: Id, next_xid: Xid) {
        let (now, writers) = (self.tick(), self.get(id).conflicts_out.iter().map(|&writer| self.get(writer)));
        let first_out = writers.filter(|it| it.committed.has_come()).map(|it| it.prepared).min();
        let it = self.get_mut(id);
        (it.committed, it.ended_before, it.read_only) = (now, next_xid, !it.has_written);
        it.first_out = first_out.filter(|_| it.has_written).unwrap_or(Moment::NOT_YET);
        self.unlink_out(id, |writer| writer.committed.has_come());
        self.unlink_in(id, |reader| reader.committed.has_come() || reader.read_only);
        self.committed.push_back(id);
        self.end(id);
    }

    /// Does nothing after a commit.
    pub fn roll_back(&mut self, id: Id) {
        if self.transactions.get(&id).is_some_and(|it| !it.committed.has_come()) {
            self.end(id);
            self.forget(id);
        }
    }

    fn end(&mut self, id: Id) {
        let it = self.get_mut(id);
        let (xmin, first_out) = (it.xmin, it.first_out);
        it.threats.clear();
        self.running.remove(&(xmin, id));
        if self.running().all(|(_, it)| it.read_only) {
            self.lull = self.now;
        }
        let threatened = self.running().filter(|(_, it)| it.threats.contains(&id)).map(|(reader, _)| reader);
        for reader in threatened.collect::<Vec<_>>() {
            let reader = self.get_mut(reader);
            reader.threats.retain(|&writer| writer != id);
            if first_out <= reader.snapshot {
                reader.decide(Safety::Unsafe);
            } else if reader.threats.is_empty() {
                reader.decide(Safety::Safe);
            }
        }
        let oldest_xmin = self.running.first().map_or(Xid(u64::MAX), |&(xmin, _)| xmin);
        if xmin < oldest_xmin {
            self.clear_out(oldest_xmin);
        }
    }

    /// Forgets the transactions that no running one overlaps. One that only readers overlap needs no locks any more,
    /// but they may yet meet what it wrote.
    fn clear_out(&mut self, oldest_xmin: Xid) {
        while let Some(&id) = self.committed.front().filter(|&&id| self.get(id).ended_before <= oldest_xmin) {
            self.committed.pop_front();
            self.forget(id);
        }
        let before_lull = self.committed.iter().copied().take_while(|&id| self.get(id).committed <= self.lull);
        for id in before_lull.collect::<Vec<_>>() {
            self.locks.release_all(id);
            self.unlink_in(id, |_| true);
        }
        if self.get(SUMMARY).ended_before <= oldest_xmin || self.get(SUMMARY).committed <= self.lull {
            self.locks.release_all(SUMMARY);
        }
        self.old_writers.forget_below(oldest_xmin);
    }

    pub fn forget(&mut self, id: Id) {
        self.locks.release_all(id);
        self.unlink_in(id, |_| true);
        self.unlink_out(id, |_| true);
        for xid in self.transactions.remove(&id).into_iter().flat_map(|it| it.xids) {
            self.by_xid.remove(&xid);
        }
    }
}
