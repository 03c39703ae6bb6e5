//! Row locks in the system catalogs.
//!
//! PostgreSQL keeps each object in rows of ordinary tables, so DDL waits for DDL as an `UPDATE` waits for another. Here
//! those rows are computed, and a claim in the overlay stands for their `xmax`. The waits are the same: first the tuple
//! lock, for a place in the queue, and then the holder's xid.
//!
//! `VACUUM`, `ANALYZE` and index builds change rows of `pg_class` and `pg_database` *in place*. They leave no claim, but
//! wait for any that would conflict with an update. So this deadlocks, although the table locks do not conflict:
//!
//! ```text
//! A   GRANT SELECT ON t      claims the row of t
//! B   CREATE INDEX ON t      has ShareLock on t, and waits for A to set relhasindex
//! A   UPDATE t               waits for B's ShareLock
//! ```

mod change;
pub(crate) mod summaries;

use tuplock_base::{Error, Oid, Result, Tid, error};
use tuplock_catalog::declared::{DeclaredRelation, Key};
use tuplock_catalog::overlay::Claim;
use tuplock_catalog::{Namespace, Object, Part};
use tuplock_lockmgr::{LockMode, LockTag};
use tuplock_storage::{HeldLock, LockStrength, Purpose, RowWait, Snapshot, WaitPolicy};
use tuplock_types::Datum;

use crate::backend::Backend;
use crate::search::Search;
use crate::system::rows_of;

pub use change::{require_assignable, require_deletable};

const PG_ATTRIBUTE: Oid = Oid(1249);
const PG_CLASS: Oid = Oid(1259);
const PG_AUTHID: Oid = Oid(1260);
const PG_AUTH_MEMBERS: Oid = Oid(1261);
const PG_DATABASE: Oid = Oid(1262);
const PG_SEQUENCE: Oid = Oid(2224);
const PG_SHDESCRIPTION: Oid = Oid(2396);
const PG_DESCRIPTION: Oid = Oid(2609);
const PG_INDEX: Oid = Oid(2610);
const PG_LARGEOBJECT: Oid = Oid(2613);
const PG_REWRITE: Oid = Oid(2618);
const PG_DB_ROLE_SETTING: Oid = Oid(2964);

/// The error that a unique index of a catalog raises.
pub fn duplicate_row((catalog, index): (&str, &str), key: &str) -> Error {
    error!(UNIQUE_VIOLATION, "duplicate key value violates unique constraint \"{index}\"")
        .detail(format!("Key {key} already exists."))
        .table("pg_catalog", catalog)
        .constraint(index)
}

#[derive(Clone, Copy)]
pub struct CatalogRow {
    catalog: Oid,
    object: Oid,
    part: Part,
    is_shared: bool,
}

impl CatalogRow {
    pub fn of(object: &Object, part: Part) -> CatalogRow {
        let is_shared = object.namespace().is_shared();
        let catalog = match (part, object.as_relation()) {
            (Part::Column(_), _) if object.as_large_object().is_some() => PG_LARGEOBJECT,
            (Part::Column(_), _) => PG_ATTRIBUTE,
            (Part::Definition, Some(it)) if it.as_index().is_some() => PG_INDEX,
            (Part::Definition, Some(it)) if it.as_sequence().is_some() => PG_SEQUENCE,
            (Part::Definition, Some(_)) => PG_REWRITE,
            (Part::Comment(_), _) if is_shared => PG_SHDESCRIPTION,
            (Part::Comment(_), _) => PG_DESCRIPTION,
            (Part::Settings | Part::SettingsIn(_), _) => PG_DB_ROLE_SETTING,
            (Part::Membership { .. }, _) => PG_AUTH_MEMBERS,
            _ => object.namespace().class(),
        };
        CatalogRow { catalog, object: object.oid(), part, is_shared }
    }

    pub fn of_relation(relation: Oid) -> CatalogRow {
        CatalogRow::at(PG_CLASS, Tid { page: relation.0, item: 1 })
    }

    pub fn of_database(database: Oid) -> CatalogRow {
        CatalogRow::at(Namespace::Databases.class(), Tid { page: database.0, item: 1 })
    }

    /// Returns the row that has this `ctid`.
    pub fn at(catalog: Oid, tid: Tid) -> CatalogRow {
        let part = match catalog {
            PG_ATTRIBUTE => Part::Column(tid.item.wrapping_sub(1).into()),
            PG_INDEX | PG_SEQUENCE => Part::Definition,
            _ => Part::Main,
        };
        CatalogRow { catalog, object: Oid(tid.page), part, is_shared: matches!(catalog, PG_DATABASE | PG_AUTHID) }
    }

    /// Returns the columns that tell the rows of a catalog apart: an oid, and perhaps a column's number. The rows of a
    /// catalog that has none cannot be locked.
    pub fn identity(catalog: &DeclaredRelation) -> Option<(usize, Option<usize>)> {
        let has_oid =
            catalog.columns.first()?.0 == "oid" || [PG_ATTRIBUTE, PG_INDEX, PG_SEQUENCE].contains(&catalog.oid);
        let number = catalog.columns.iter().position(|it| it.0 == "attnum");
        (has_oid && !catalog.is_view).then_some((0, number))
    }

    /// Returns the `ctid` of a row whose [`CatalogRow::identity`] has been read. Its page is the object's oid.
    pub fn tid_of((oid, number): (usize, Option<usize>), row: &[Datum]) -> Option<Tid> {
        let item = number.map_or(1, |it| row[it].as_int() as u16);
        Some(Tid { page: row[oid].non_null()?.as_oid().0, item })
    }

    fn tid(self) -> Tid {
        Tid {
            page: self.object.0,
            item: if let Part::Column(it) = self.part { (it as u16).wrapping_add(1) } else { 1 },
        }
    }

    /// Returns the row as a snapshot sees it, or else as it is now.
    pub fn read(
        self,
        backend: &Backend,
        catalog: &DeclaredRelation,
        snapshot: Option<&Snapshot>,
    ) -> Result<Option<Vec<Datum>>> {
        let Some(identity) = CatalogRow::identity(catalog) else { return Ok(None) };
        let has_key = catalog.keys.contains(&(catalog.columns[identity.0].0, Key::Itself));
        let keys = has_key.then(|| (Key::Itself, vec![self.object.into()]));
        let rows = rows_of(catalog, &Search::new(backend, snapshot, 0..catalog.columns.len(), keys))?;
        Ok(rows.into_iter().find(|row| CatalogRow::tid_of(identity, row) == Some(self.tid())))
    }

    fn database(self, backend: &Backend) -> Oid {
        if self.is_shared { Oid::INVALID } else { backend.database }
    }

    fn tag(self, backend: &Backend) -> LockTag {
        LockTag::Tuple { database: self.database(backend), relation: self.catalog, tid: self.tid() }
    }

    /// Keeps others from changing the row in place while the result lives. Whatever changes such a row without a strong
    /// lock on its object takes this first, and so does a change of the object's name, options or files.
    pub async fn hold_still(self, backend: &Backend) -> Result<Option<HeldLock<'_>>> {
        // A transaction that has changed the row has a version of its own, which nobody else can be waiting for.
        let changer = || backend.overlay.claimant_in(self.database(backend), Claim::Row(self.object, self.part));
        if !matches!(self.catalog, PG_CLASS | PG_DATABASE) || changer() == Some(backend.proc.pid()) {
            return Ok(None);
        }
        HeldLock::acquire(&backend.xact, self.tag(backend), LockMode::Exclusive).await.map(Some)
    }

    /// Returns once the row may be changed in place.
    pub async fn await_in_place(self, backend: &Backend) -> Result<()> {
        loop {
            let _held = self.hold_still(backend).await?;
            let key = (self.database(backend), self.object, self.part);
            let rivals = backend.overlay.contest(key, (backend.proc.pid(), LockStrength::NoKeyUpdate), []);
            let Some(&(xid, _)) = rivals.conflicting.first() else { return Ok(()) };
            self.wait(backend.catalog().name_of(self.catalog), Purpose::Update, WaitPolicy::Block)
                .for_xact(&backend.xact, xid)
                .await?;
        }
    }

    /// Locks the row as `SELECT ... FOR` does. Returns false if it is busy and the policy is to skip it.
    pub async fn lock(self, backend: &Backend, strength: LockStrength, policy: WaitPolicy) -> Result<bool> {
        Ok(self.claim(backend, strength, (Purpose::Lock, policy)).await?.is_some())
    }

    /// Claims the row to change it. Returns whether another transaction committed a change during the wait.
    pub(crate) async fn claim_to_change(
        self,
        backend: &Backend,
        strength: LockStrength,
        purpose: Purpose,
    ) -> Result<bool> {
        Ok(self.claim(backend, strength, (purpose, WaitPolicy::Block)).await? == Some(true))
    }

    async fn claim(
        self,
        backend: &Backend,
        strength: LockStrength,
        (purpose, policy): (Purpose, WaitPolicy),
    ) -> Result<Option<bool>> {
        let CatalogRow { object, part, .. } = self;
        let (xid, is_change) = (backend.xact.assign_xid()?, !matches!(purpose, Purpose::Lock));
        let is_implied = is_change && strength == LockStrength::NoKeyUpdate;
        let claims = [
            is_change.then_some(Claim::Row(object, part)),
            (!is_implied).then_some(Claim::Lock(object, part, xid, strength)),
        ];
        let (mut place_in_queue, mut was_changed) = (None, false);
        loop {
            let wanted = claims.iter().flatten().map(|claim| (claim.clone(), xid));
            let rivals =
                backend.overlay.contest((self.database(backend), object, part), (backend.proc.pid(), strength), wanted);
            if rivals.conflicting.is_empty() {
                return Ok(Some(was_changed));
            }
            let catalog = backend.catalog();
            let wait = self.wait(catalog.name_of(self.catalog), purpose, policy);
            // A holder that wants more does not queue, since the head of the queue may be waiting for it.
            if place_in_queue.is_none() && !rivals.is_upgrade {
                place_in_queue =
                    wait.for_tuple_lock(&backend.xact, self.tag(backend), strength.tuple_lock_mode()).await?;
                if place_in_queue.is_none() {
                    return Ok(None);
                }
            }
            for (rival, changes) in rivals.conflicting {
                if !wait.for_xact(&backend.xact, rival).await? {
                    return Ok(None);
                }
                was_changed |= changes && backend.has_committed(rival);
            }
            // The change is bound to fail, and must not wait for whoever has the new version.
            if was_changed && is_change {
                return Ok(Some(true));
            }
        }
    }

    fn wait(self, catalog: &str, purpose: Purpose, policy: WaitPolicy) -> RowWait<'_> {
        RowWait { relation: catalog, tid: self.tid(), purpose, policy }
    }
}
