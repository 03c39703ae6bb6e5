//! The counters behind `pg_stat_database`, `pg_stat_user_tables` and their kin.
//!
//! Each session counts for itself, so that none waits for another. A reader adds up those of the living sessions and
//! what the others left behind.

use rustc_hash::FxHashMap;
use tuplock_base::Oid;
use tuplock_lockmgr::Instant;

use crate::Catalog;

/// What events of the database as a whole are counted under.
pub const DATABASE: Oid = Oid::INVALID;
/// Below this many tallies, those of dropped relations are not worth looking for.
const FEW: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Metric {
    /// Of a table or an index. The amount is in rows.
    Scan,
    /// Of a sequential scan. The amount is in pages.
    Pages,
    Insert,
    /// The amount is 1 for a HOT update.
    Update,
    UpdateToNewPage,
    Delete,
    /// The amount is in microseconds, as it is for the next three, and for sessions and their states.
    Vacuum,
    Autovacuum,
    Analyze,
    Autoanalyze,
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

#[derive(Clone, Copy, Default)]
pub struct Tally {
    pub count: i64,
    pub amount: i64,
    pub last: Option<Instant>,
}

/// Of one database.
#[derive(Clone, Default)]
pub struct Tallies {
    all: FxHashMap<(Oid, Metric), Tally>,
    /// How many there were after the last look for dropped relations.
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
        self.all.get(&(oid, event)).copied().unwrap_or_default()
    }

    /// Over the relations that pass a test.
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

    /// Those of one relation, or all.
    pub fn reset(&mut self, only: Option<Oid>) {
        self.all.retain(|key, _| only.is_some_and(|oid| oid != key.0));
    }

    /// Forgets dropped relations, each time that it has doubled.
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
