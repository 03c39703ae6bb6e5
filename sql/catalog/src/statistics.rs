//! The counters behind `pg_stat_database`, `pg_stat_user_tables` and their kin.
//!
//! Each session counts for itself, so that none waits for another. It shows its counts when a transaction ends. A reader
//! adds up those of the living sessions and what the others left behind.

use rustc_hash::FxHashMap;
use tuplock_base::Oid;
use tuplock_lockmgr::Instant;

use crate::Catalog;

/// Events of the database as a whole are counted under this oid.
pub const DATABASE: Oid = Oid::INVALID;
/// Below this many tallies, it is not worth looking for those of dropped relations.
const FEW: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Metric {
    /// A scan of a table or an index. The amount is in rows.
    Scan,
    /// The pages that a sequential scan has read. The amount is in pages.
    Pages,
    Insert,
    /// The amount is 1 for a HOT update.
    Update,
    UpdateToNewPage,
    Delete,
    /// The amount is in microseconds here, in the next three variants, and for sessions and their states.
    Vacuum,
    Autovacuum,
    Analyze,
    Autoanalyze,
    /// A call of a function that has returned.
    Call,
    /// The microseconds in a function, with and without the functions that it calls.
    TotalTime,
    SelfTime,
    Commit,
    Rollback,
    Deadlock,
    Session,
    Active,
    IdleInTransaction,
    Abandoned,
    Fatal,
    Killed,
    Reset,
}

impl Metric {
    /// The events that are counted for a relation or a function.
    pub const OF_OBJECTS: [Metric; 13] = {
        use Metric::*;
        [
            Scan,
            Pages,
            Insert,
            Update,
            UpdateToNewPage,
            Delete,
            Vacuum,
            Autovacuum,
            Analyze,
            Autoanalyze,
            Call,
            TotalTime,
            SelfTime,
        ]
    };
    /// A truncation takes these events back, and a prepared transaction takes them along.
    pub const ROW_CHANGES: [Metric; 3] = [Metric::Insert, Metric::Update, Metric::Delete];
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: i64,
    pub amount: i64,
    pub last: Option<Instant>,
}

/// The tallies of one database.
#[derive(Clone, Default)]
pub struct Tallies {
    all: FxHashMap<(Oid, Metric), Tally>,
    /// How many tallies were left after the last search for dropped relations.
    kept: usize,
}

impl std::ops::Add for Tally {
    type Output = Tally;

    fn add(self, other: Tally) -> Tally {
        Tally { count: self.count + other.count, amount: self.amount + other.amount, last: self.last.max(other.last) }
    }
}

impl Tallies {
    pub fn get(&self, oid: Oid, event: Metric) -> Tally {
        self.find(oid, event).unwrap_or_default()
    }

    /// Returns `None` if the event was never counted. A reset leaves a tally of zero.
    pub fn find(&self, oid: Oid, event: Metric) -> Option<Tally> {
        self.all.get(&(oid, event)).copied()
    }

    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Sets a tally, and returns what it was.
    pub fn replace(&mut self, oid: Oid, event: Metric, tally: Tally) -> Tally {
        self.all.insert((oid, event), tally).unwrap_or_default()
    }

    /// Moves the tallies of some events to `other`.
    pub fn move_to(&mut self, other: &mut Tallies, moves: impl Fn(Metric) -> bool) {
        self.all.extract_if(|key, _| moves(key.1)).for_each(|((oid, event), tally)| other.add(oid, event, tally));
        // An empty table that has once been large would be slow to go through.
        if self.all.capacity() > FEW {
            self.all.shrink_to_fit();
        }
    }

    /// Adds the tallies that `other` has for one relation or function.
    pub fn absorb_object(&mut self, other: &Tallies, oid: Oid) {
        for event in Metric::OF_OBJECTS {
            other.find(oid, event).into_iter().for_each(|tally| self.add(oid, event, tally));
        }
    }

    /// Adds up an event over the relations that pass `counts`.
    pub fn total(&self, event: Metric, counts: impl Fn(Oid) -> bool) -> Tally {
        self.all.iter().filter(|(key, _)| key.1 == event && counts(key.0)).fold(Tally::default(), |sum, it| sum + *it.1)
    }

    pub fn add(&mut self, oid: Oid, event: Metric, more: Tally) {
        let tally = self.all.entry((oid, event)).or_default();
        *tally = *tally + more;
    }

    pub fn iter(&self) -> impl Iterator<Item = (Oid, Metric, Tally)> {
        self.all.iter().map(|(&(oid, event), tally)| (oid, event, *tally))
    }

    pub fn absorb(&mut self, other: &Tallies) {
        other.iter().for_each(|(oid, event, tally)| self.add(oid, event, tally));
    }

    /// Resets the tallies of one object, or of all.
    pub fn reset(&mut self, only: Option<Oid>) {
        let chosen = self.all.iter_mut().filter(|(key, _)| only.is_none_or(|oid| oid == key.0));
        chosen.for_each(|(_, tally)| *tally = Tally::default());
    }

    /// Forgets dropped relations whenever the number of tallies has doubled.
    pub fn prune(&mut self, catalog: &Catalog) {
        if self.has_doubled() {
            self.all.retain(|key, _| key.0 == DATABASE || catalog.get(key.0).is_some());
            self.kept = self.all.len();
        }
    }

    pub fn has_doubled(&self) -> bool {
        self.all.len() > FEW.max(2 * self.kept)
    }
}
