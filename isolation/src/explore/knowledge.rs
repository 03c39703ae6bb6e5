//! What the search has learnt about a workload.
//!
//! Some steps matter only because of what comes later. A snapshot conflicts with a commit only if it goes on to read
//! the committed rows, and two inserts conflict only if someone depends on the order in which those are stored. The
//! search begins by assuming that nothing of the kind happens. A run in which it does is a [`Lesson`], and the search
//! starts again with that in its [`Knowledge`]. So a search that completes has had true footprints throughout.

use std::collections::{BTreeMap, BTreeSet};

use tuplock_base::Oid;
use tuplock_lockmgr::LockTag;

use super::footprint::Read;

/// After this many restarts, or with this many ranges for one statement, a read counts as a read of its whole table.
const EXACT_ROUNDS: u32 = 8;
const EXACT_RANGES: usize = 32;

/// A session, and a command of its script.
pub type Position = (usize, usize);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lesson {
    /// Two sessions want this lock in modes that conflict.
    Contested(LockTag),
    /// The statement reads this in a later step than it takes a snapshot.
    Reads(Position, Read),
    /// Something depends on the order in which this table's rows are stored.
    Ordered(Oid),
    /// The table's rows are not only taken by their keys, or somebody may tell that a session waits for one.
    Intricate(Oid),
    VisibleWaits,
    /// Something depends on who gets which value of this sequence.
    SequenceOrder(Oid),
    /// Something depends on which of two times is the earlier.
    TimeOrder,
    /// The time at which the statement begins is read, perhaps by a later one.
    TellsTime(Position),
    /// Something depends on the order of xids, as a wait for the members of a multixact does.
    XidOrder,
    /// Something depends on how old snapshots are, as a concurrent index build does.
    SnapshotAge,
}

#[derive(Clone, Default)]
pub struct Knowledge {
    facts: BTreeSet<Lesson>,
    reads: BTreeMap<Position, BTreeSet<Read>>,
    rounds: u32,
}

impl Knowledge {
    pub fn has(&self, lesson: &Lesson) -> bool {
        let Lesson::Reads(position, read) = lesson else { return self.facts.contains(lesson) };
        self.reads.get(position).is_some_and(|reads| {
            let whole = |table| reads.contains(&Read::Table(table));
            reads.contains(read)
                || reads.contains(&Read::Database)
                || matches!(read, Read::Range { table, .. } if whole(*table))
        })
    }

    pub fn reads(&self, position: Position) -> impl Iterator<Item = &Read> {
        self.reads.get(&position).into_iter().flatten()
    }

    pub fn learn(&mut self, lessons: BTreeSet<Lesson>) {
        self.rounds += 1;
        for lesson in lessons {
            let Lesson::Reads(position, read) = lesson else {
                self.facts.insert(lesson);
                continue;
            };
            let reads = self.reads.entry(position).or_default();
            reads.insert(match read {
                Read::Range { table, .. } if self.rounds > EXACT_ROUNDS || reads.len() >= EXACT_RANGES => {
                    Read::Table(table)
                }
                read => read,
            });
        }
    }
}
