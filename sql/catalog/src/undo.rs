//! What recent commits have replaced in the catalog, for the snapshots that do not see them.
//!
//! PostgreSQL looks names up in the latest catalog, but a query of `pg_class` reads rows like any other, under its
//! snapshot. `pg_dump` relies on that to get the definitions that fit its rows. Here each commit leaves the old versions
//! of the objects that it changed, and putting those back gives the catalog of an older snapshot.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use tuplock_base::{Oid, Xid};
use tuplock_storage::Snapshot;

use crate::{Catalog, Object};

/// The commits are in order, so those that a snapshot does not see are the last.
#[derive(Default)]
pub struct UndoLog(VecDeque<Commit>);

struct Commit {
    xid: Xid,
    database: Oid,
    /// The old version of each object, or `None` if the commit created it.
    before: Vec<(Oid, Option<Object>)>,
}

impl UndoLog {
    pub fn record(&mut self, xid: Xid, before: &Catalog, changed: impl Iterator<Item = Oid>) {
        let (database, before) = (before.database, changed.map(|oid| (oid, before.get(oid).cloned())).collect());
        self.0.push_back(Commit { xid, database, before });
    }

    /// Every snapshot sees the commits below `horizon`.
    pub fn forget_below(&mut self, horizon: Xid) {
        while self.0.pop_front_if(|commit| commit.xid < horizon).is_some() {}
    }

    pub fn count_unseen(&self, snapshot: &Snapshot) -> usize {
        self.0.iter().rev().take_while(|commit| !snapshot.had_ended(commit.xid)).count()
    }

    /// Takes back the last `count` commits. The objects in `own` were changed later by the reader itself, and stay as
    /// they are, with all that they refer to.
    pub fn undo(&self, count: usize, catalog: &mut Catalog, mut own: Vec<Oid>) {
        let (mut kept, mut oldest) = (BTreeSet::new(), BTreeMap::new());
        while let Some(oid) = own.pop() {
            if kept.insert(oid) {
                own.extend(catalog.get(oid).into_iter().flat_map(Object::references));
            }
        }
        for commit in self.0.iter().rev().take(count) {
            let is_seen_here = |object: &Object| commit.database == catalog.database || object.namespace().is_shared();
            for (oid, before) in &commit.before {
                if !kept.contains(oid) && before.as_ref().is_none_or(is_seen_here) {
                    oldest.insert(*oid, before);
                }
            }
        }
        // All objects are removed before any is put back, since two may have swapped their names.
        oldest.keys().for_each(|oid| catalog.remove(*oid));
        oldest.into_values().flatten().for_each(|object| catalog.put(object.clone()));
    }
}
