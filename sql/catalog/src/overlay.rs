//! Transactional DDL.
//!
//! The committed catalog is one immutable value. A transaction keeps a list of its own changes, and sees the
//! newest committed catalog with that list applied. Commit applies the list for everyone, and rollback forgets it.
//! A query of the system catalogs sees only the commits and the changes that its snapshot does.
//!
//! Table locks keep most changes apart. Where they do not, PostgreSQL's sessions meet on a row of a system catalog:
//! the second to create a name, or to update the same row, waits for the first one's transaction and fails if that
//! commits. A *claim* stands for such a row.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use imbl::OrdMap;
use parking_lot::Mutex;
use tuplock_base::{CommandId, Oid, Pid, Xid};
use tuplock_lockmgr::NO_PID;
use tuplock_storage::{LockStrength, Snapshot, Xact};

use crate::prepared::{self, Difference};
use crate::undo::UndoLog;
use crate::{Catalog, Namespace, Object, Objects, Relation};

/// What all backends share.
pub struct Committed {
    cluster: Mutex<ClusterCatalog>,
    /// Advances whenever `cluster` changes, or a plan may be out of date for another reason.
    version: AtomicU64,
    claims: Mutex<BTreeMap<(Oid, Claim), (Pid, Xid)>>,
    /// Locked from before a transaction ends until its changes are in `cluster`, so that a reader finds both or neither.
    undo: Mutex<UndoLog>,
}

#[derive(Clone, Default)]
pub struct ClusterCatalog {
    pub shared: Objects,
    pub databases: OrdMap<Oid, Objects>,
}

/// The part of an object that a change is to. PostgreSQL keeps each in a row of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Main,
    Column(usize),
    /// `pg_index`, `pg_sequence` or `pg_rewrite`.
    Definition,
    /// The comment on the object, or on one of its columns.
    Comment(Option<usize>),
    /// The settings of a database.
    Settings,
    /// The settings of a role, in one database or in all.
    SettingsIn(Oid),
    /// A role's membership in another role, from one grantor.
    Membership {
        role: Oid,
        grantor: Oid,
    },
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Claim {
    Name(Namespace, String),
    /// The row is being changed.
    Row(Oid, Part),
    /// The row is locked. Several transactions can each have such a claim on it.
    Lock(Oid, Part, Xid, LockStrength),
}

/// Who else has claims on a row.
#[derive(Default)]
pub struct Rivals {
    /// The transactions whose claims conflict with the wanted one, each with whether it changes the row.
    pub conflicting: Vec<(Xid, bool)>,
    /// Whether the asking backend has a claim on the row already.
    pub is_upgrade: bool,
}

pub enum Change {
    Create(Object),
    /// An edit is kept as a function, so that it applies on top of what others commit to other parts of the object.
    Edit(Oid, Box<dyn Fn(&mut Object)>),
    Remove(Oid),
    /// The objects of a new database.
    Populate(Oid, Objects),
    /// All that a prepared transaction did.
    Prepared(Vec<Difference>),
}

/// What a prepared transaction takes along from its overlay.
#[derive(Clone)]
pub struct PreparedChanges {
    pub differences: Vec<Difference>,
    pub claims: Vec<((Oid, Claim), Xid)>,
}

/// One session's view of the catalog: what is committed, under the changes of its transaction.
pub struct Overlay {
    committed: Arc<Committed>,
    database: Oid,
    view: RefCell<Rc<Catalog>>,
    /// The committed version under `view`, or `None` if that must be built again.
    seen: Cell<Option<u64>>,
    generation: Cell<u64>,
    /// Each change, with the command that made it.
    changes: RefCell<Vec<(CommandId, Change)>>,
    claims: RefCell<Vec<(Oid, Claim)>>,
    /// The last older catalog that a snapshot needed. One query may search the system catalogs many times.
    older: RefCell<Option<(Age, Rc<Catalog>)>>,
}

/// How far a snapshot is behind one generation of the catalog.
#[derive(Clone, Copy, PartialEq)]
struct Age {
    generation: u64,
    unseen_commits: usize,
    seen_changes: usize,
}

/// How far a transaction had come at a savepoint.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    changes: usize,
    claims: usize,
}

impl Committed {
    pub fn new(cluster: ClusterCatalog) -> Committed {
        let (version, claims, undo) = Default::default();
        Committed { cluster: Mutex::new(cluster), version, claims, undo }
    }

    pub fn cluster(&self) -> ClusterCatalog {
        self.cluster.lock().clone()
    }

    pub fn version(&self) -> u64 {
        self.version.load(Ordering::Acquire)
    }

    /// Whether other transactions see the counts that this version of a relation has.
    pub fn has_counts_of(&self, database: Oid, relation: &Relation) -> bool {
        let cluster = self.cluster.lock();
        let committed = cluster.databases.get(&database).and_then(|it| it.get(relation.oid)?.as_relation());
        committed.is_some_and(|it| Arc::ptr_eq(&it.statistics, &relation.statistics))
    }

    /// Makes every backend plan its statements again, as new statistics call for.
    pub fn invalidate_plans(&self) {
        self.version.fetch_add(1, Ordering::Release);
    }
}

impl ClusterCatalog {
    pub fn catalog(&self, database: Oid) -> Catalog {
        Catalog {
            database,
            shared: self.shared.clone(),
            local: self.databases.get(&database).cloned().unwrap_or_default(),
        }
    }
}

impl Change {
    fn apply(&self, catalog: &mut Catalog) {
        let object = match self {
            Change::Create(object) => object.clone(),
            Change::Edit(oid, edit) => {
                let Some(mut object) = catalog.get(*oid).cloned() else { return };
                edit(&mut object);
                object
            }
            Change::Remove(oid) => return catalog.remove(*oid),
            Change::Prepared(differences) => return prepared::apply(differences, catalog),
            Change::Populate(..) => return,
        };
        catalog.put(object);
    }

    /// The objects that it creates, changes or removes in the transaction's own database.
    fn oids(&self) -> Vec<Oid> {
        match self {
            Change::Create(object) => vec![object.oid()],
            Change::Edit(oid, _) | Change::Remove(oid) => vec![*oid],
            Change::Prepared(differences) => differences.iter().map(|it| it.oid).collect(),
            Change::Populate(..) => Vec::new(),
        }
    }
}

impl Overlay {
    pub fn new(committed: Arc<Committed>, database: Oid) -> Overlay {
        let (view, seen, generation, changes, claims, older) = Default::default();
        Overlay { committed, database, view, seen, generation, changes, claims, older }
    }

    pub fn catalog(&self) -> Rc<Catalog> {
        let version = self.committed.version.load(Ordering::Acquire);
        if self.seen.replace(Some(version)) != Some(version) {
            let mut catalog = self.committed.cluster.lock().catalog(self.database);
            self.changes.borrow().iter().for_each(|(_, change)| change.apply(&mut catalog));
            self.view.replace(Rc::new(catalog));
            self.generation.set(self.generation.get() + 1);
        }
        self.view.borrow().clone()
    }

    /// The catalog without the commits that `snapshot` does not see, nor this transaction's later changes.
    pub fn catalog_under(&self, snapshot: &Snapshot) -> Rc<Catalog> {
        let (undo, changes) = (self.committed.undo.lock(), self.changes.borrow());
        let (latest, unseen_commits) = (self.catalog(), undo.count_unseen(snapshot));
        let seen_changes = changes.partition_point(|(command, _)| *command < snapshot.command());
        if unseen_commits == 0 && seen_changes == changes.len() {
            return latest;
        }
        let age = Age { generation: self.generation(), unseen_commits, seen_changes };
        if let Some((_, catalog)) = self.older.borrow().as_ref().filter(|(known, _)| *known == age) {
            return catalog.clone();
        }
        let (mut catalog, seen) = (self.committed.cluster.lock().catalog(self.database), &changes[..seen_changes]);
        seen.iter().for_each(|(_, change)| change.apply(&mut catalog));
        undo.undo(unseen_commits, &mut catalog, seen.iter().flat_map(|(_, change)| change.oids()).collect());
        self.older.borrow_mut().insert((age, Rc::new(catalog))).1.clone()
    }

    /// This number changes whenever [`Overlay::catalog`] has returned something new.
    pub fn generation(&self) -> u64 {
        self.generation.get()
    }

    pub fn record(&self, xact: &Xact, change: Change) {
        change.apply(Rc::make_mut(&mut self.view.borrow_mut()));
        self.changes.borrow_mut().push((xact.writing_command(), change));
        self.generation.set(self.generation.get() + 1);
    }

    /// Takes a claim unless another transaction has it, and returns whoever has it now.
    pub fn claim(&self, namespace: Namespace, claim: Claim, own: (Pid, Xid)) -> (Pid, Xid) {
        let key = (if namespace.is_shared() { Oid::INVALID } else { self.database }, claim);
        *self.committed.claims.lock().entry(key.clone()).or_insert_with(|| {
            self.claims.borrow_mut().push(key);
            own
        })
    }

    /// Finds what keeps `pid` from having a row with this strength. If nothing does, it takes `claims` for `xid`.
    pub fn contest(
        &self,
        (database, oid, part): (Oid, Oid, Part),
        (pid, strength): (Pid, LockStrength),
        claims: impl IntoIterator<Item = (Claim, Xid)>,
    ) -> Rivals {
        let (mut all, mut rivals) = (self.committed.claims.lock(), Rivals::default());
        let lock = |xid, strength| (database, Claim::Lock(oid, part, Xid(xid), strength));
        let locks = all.range(lock(0, LockStrength::KeyShare)..=lock(u64::MAX, LockStrength::Update));
        for ((_, claim), &(holder, xid)) in
            all.get_key_value(&(database, Claim::Row(oid, part))).into_iter().chain(locks)
        {
            let held = if let Claim::Lock(.., held) = claim { *held } else { LockStrength::NoKeyUpdate };
            rivals.is_upgrade |= holder == pid;
            if holder != pid && held.conflicts_with(strength) {
                rivals.conflicting.push((xid, matches!(claim, Claim::Row(..))));
            }
        }
        for (claim, xid) in claims.into_iter().filter(|_| rivals.conflicting.is_empty()) {
            all.entry((database, claim.clone())).or_insert_with(|| {
                self.claims.borrow_mut().push((database, claim));
                (pid, xid)
            });
        }
        rivals
    }

    /// The backend that has a claim in this database.
    pub fn claimant(&self, claim: Claim) -> Option<Pid> {
        self.claimant_in(self.database, claim)
    }

    pub fn claimant_in(&self, database: Oid, claim: Claim) -> Option<Pid> {
        self.committed.claims.lock().get(&(database, claim)).map(|it| it.0)
    }

    pub fn mark(&self) -> Mark {
        Mark { changes: self.changes.borrow().len(), claims: self.claims.borrow().len() }
    }

    /// Call this, like [`Overlay::commit`], before the transaction's locks are released.
    pub fn roll_back_to(&self, mark: Mark) {
        self.older.take();
        if self.changes.borrow().len() > mark.changes {
            self.changes.borrow_mut().truncate(mark.changes);
            self.seen.set(None);
        }
        for claim in self.claims.borrow_mut().drain(mark.claims..) {
            self.committed.claims.lock().remove(&claim);
        }
    }

    /// `end` commits `xact`, and calls its argument after that and before it releases any lock.
    pub fn commit(&self, xact: &Xact, end: impl FnOnce(&mut dyn FnMut())) {
        let mut undo = self.has_changes().then(|| (self.committed.undo.lock(), xact.top_xid()));
        end(&mut || {
            if let Some((mut undo, xid)) = undo.take() {
                let mut cluster = self.committed.cluster.lock();
                if let Some(xid) = xid {
                    let changed: BTreeSet<Oid> = self.changes.borrow().iter().flat_map(|it| it.1.oids()).collect();
                    undo.record(xid, &cluster.catalog(self.database), changed.into_iter());
                }
                self.apply_to(&mut cluster);
                self.committed.version.fetch_add(1, Ordering::Release);
                drop(cluster);
                undo.forget_below(xact.horizon_of_all_databases());
            }
            self.roll_back_to(Mark::default());
        });
    }

    pub fn prepared_changes(&self) -> PreparedChanges {
        let before = self.committed.cluster.lock().catalog(self.database);
        let mut after = before.clone();
        self.changes.borrow().iter().for_each(|(_, change)| change.apply(&mut after));
        let difference =
            |(_, oid)| Difference { oid, before: before.get(oid).cloned(), after: after.get(oid).cloned() };
        let holders = self.committed.claims.lock();
        let claims = self.claims.borrow().iter().filter_map(|key| Some((key.clone(), holders.get(key)?.1))).collect();
        PreparedChanges { differences: self.touched().into_iter().map(difference).collect(), claims }
    }

    /// Forgets a prepared transaction. Its claims stay, and even this backend now treats them as someone else's.
    pub fn hand_over(&self) {
        for key in self.claims.take() {
            self.committed.claims.lock().entry(key).and_modify(|(pid, _)| *pid = NO_PID);
        }
        self.roll_back_to(Mark::default());
    }

    /// Takes on a prepared transaction.
    pub fn resume(&self, PreparedChanges { differences, claims }: PreparedChanges) {
        for (key, xid) in claims {
            self.committed.claims.lock().insert(key.clone(), (NO_PID, xid));
            self.claims.borrow_mut().push(key);
        }
        if !differences.is_empty() {
            self.changes.borrow_mut().push((CommandId::default(), Change::Prepared(differences)));
            self.seen.set(None);
        }
    }

    pub fn has_changes(&self) -> bool {
        !self.changes.borrow().is_empty()
    }

    pub fn apply_to(&self, cluster: &mut ClusterCatalog) {
        let mut catalog = cluster.catalog(self.database);
        for (_, change) in self.changes.borrow().iter() {
            change.apply(&mut catalog);
            match change {
                Change::Populate(database, objects) => cluster.databases.insert(*database, objects.clone()),
                Change::Remove(oid) => cluster.databases.remove(oid),
                Change::Create(_) | Change::Edit(..) | Change::Prepared(_) => None,
            };
        }
        cluster.shared = catalog.shared;
        cluster.databases.insert(self.database, catalog.local);
    }

    /// The objects that the transaction has created, changed or removed, by the database that it did that in.
    pub fn touched(&self) -> BTreeSet<(Oid, Oid)> {
        let oids = |(_, change): &(_, Change)| match change {
            Change::Populate(database, objects) => objects.iter().map(|it| (*database, it.oid())).collect(),
            _ => change.oids().into_iter().map(|oid| (self.database, oid)).collect::<Vec<_>>(),
        };
        self.changes.borrow().iter().flat_map(oids).collect()
    }
}
