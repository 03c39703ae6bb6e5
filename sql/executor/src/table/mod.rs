//! Tables as SQL sees them: rows of values, over the bytes and row locks of `tuplock_storage`.
//!
//! [`Table`] reads and locks rows. [`Writer`] is the one path by which a statement changes them.

mod describe;
mod exclusion;
mod index;
mod key_format;
pub mod loader;
mod triggers;
mod write_plan;
mod writer;
mod writers;

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::{Backend, OneNodeFeature, ReadView};
use tuplock_base::{Error, Oid, Result, Tid, bail, error};
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{Column, ColumnMap, Persistence, Relation};
use tuplock_storage as storage;
use tuplock_storage::{
    Follow, Heap, LockRequest, LockStrength, Outcome, RowBuffer, SystemColumns, Visibility, WaitPolicy,
};
use tuplock_types::{Datum, row};

pub use describe::{describe_key, describe_row};
pub use index::{IndexKeys, recheck_unique};
pub use key_format::KeyFormat;
pub use write_plan::WritePlan;
pub use writer::{Writer, Written};
pub use writers::{WritePlans, Writers};

/// An open table or materialized view. The caller holds a lock on it.
pub struct Table<'a> {
    pub backend: &'a Backend,
    pub relation: &'a Arc<Relation>,
    pub heap: Arc<Heap>,
    /// If the statement reached it through a parent: where it has that one's columns.
    pub root: Option<Rc<ColumnMap>>,
    fillfactor: u8,
    private: bool,
}

pub struct RowVersion {
    pub node: i32,
    pub table: Oid,
    pub tid: Tid,
    pub header: Option<SystemColumns>,
    /// There is one value for each column, dropped ones too.
    pub values: Vec<Datum>,
    /// As [`Table::root`].
    pub root: Option<Rc<ColumnMap>>,
}

/// How an attempt to lock a row ended.
pub enum Latest {
    Same,
    /// It had been updated, and this later version is the one locked.
    Newer(Tid),
    Deleted,
    /// This same statement has already updated or deleted it.
    ChangedBySelf,
    /// The row was busy, and the statement says `SKIP LOCKED`.
    Busy,
}

/// How an attempt to lock the row in the way of an `INSERT` ended.
pub enum Conflicting {
    Locked,
    Changed,
    /// This same statement made it.
    Own,
}

impl<'a> Table<'a> {
    pub fn open(backend: &'a Backend, relation: &'a Arc<Relation>) -> Result<Table<'a>> {
        OneNodeFeature::DirectHeapAccess.require(backend)?;
        let fillfactor = relation.number("fillfactor").unwrap_or(100);
        let private = relation.persistence == Persistence::Temporary;
        Ok(Table { backend, relation, heap: backend.heap(relation)?, root: None, fillfactor, private })
    }

    /// Its place for a column of the table that the statement names.
    pub fn column(&self, position: usize) -> usize {
        self.root.as_ref().map_or(position, |columns| columns.column(position))
    }

    /// One of its rows, as a row of the table that the statement names.
    pub(crate) fn as_root<'r>(&self, row: &'r [Datum]) -> Cow<'r, [Datum]> {
        self.root.as_ref().map_or(row.into(), |columns| columns.original(row).into())
    }

    /// The table, as the storage layer wants to be told of it.
    pub fn facts(&self) -> storage::Relation<'a> {
        storage::Relation {
            database: self.backend.database,
            oid: self.relation.oid,
            name: &self.relation.name,
            fillfactor: self.fillfactor,
            private: self.private,
        }
    }

    pub fn decode(&self, row: storage::Row<'_>) -> RowVersion {
        let mut stored = row::Reader::new(row.bytes);
        let values = self.relation.columns.iter().map(|column| match stored.next() {
            _ if column.dropped => Datum::Null,
            value => column.read(value),
        });
        RowVersion {
            node: self.backend.node_id(),
            table: self.relation.oid,
            tid: row.tid,
            header: Some(row.header),
            values: values.collect(),
            root: self.root.clone(),
        }
    }

    /// Like [`Table::decode`], for some columns in ascending order. The other values stay as they are.
    pub fn decode_columns(&self, row: storage::Row<'_>, wanted: &[usize], values: &mut [Datum]) {
        let (mut stored, mut next) = (row::Reader::new(row.bytes), 0);
        for &column in wanted {
            read_column(&mut stored, column - next, &self.relation.columns[column], &mut values[column]);
            next = column + 1;
        }
    }

    /// A version that the caller can see or has locked, and that is therefore still there.
    pub fn fetch(&self, tid: Tid) -> Result<RowVersion> {
        let mut buffer = RowBuffer::default();
        let row = self.heap.fetch(&self.backend.xact, self.facts(), tid, Visibility::Any, &mut buffer)?;
        row.map(|row| self.decode(row))
            .ok_or_else(|| error!(INTERNAL_ERROR, "failed to fetch tuple {tid} of \"{}\"", self.relation.name))
    }

    /// The same table in another heap, which is to take the place of its own.
    pub fn in_heap(self, heap: Arc<Heap>) -> Table<'a> {
        Table { heap, private: true, ..self }
    }

    /// Stores a row as this command's, with no checks and no index entries.
    pub async fn store(&self, values: &[Datum]) -> Result<Tid> {
        let types: Vec<_> = self.relation.columns.iter().map(|column| column.ty).collect();
        let (xact, bytes) = (&self.backend.xact, row::to_bytes(values));
        let row = storage::NewRow { bytes: &bytes, stored_len: tuplock_types::stored_size(&types, values) };
        self.heap.insert(xact, self.facts(), xact.writing_command(), row).await
    }

    /// A row that is not in the heap.
    pub fn unstored(&self, values: Vec<Datum>) -> RowVersion {
        RowVersion {
            node: self.backend.node_id(),
            table: self.relation.oid,
            tid: Tid::default(),
            header: None,
            values,
            root: self.root.clone(),
        }
    }

    pub(crate) fn is_live(&self, tid: Tid) -> bool {
        self.heap.is_visible(&self.backend.xact, tid, Visibility::Now)
    }

    /// The lock also goes on versions that others are making of the row, so that it outlives their updates.
    pub(crate) async fn lock_for_select(
        &self,
        view: &ReadView,
        tid: Tid,
        strength: LockStrength,
        policy: WaitPolicy,
    ) -> Result<Latest> {
        let follow = Follow { lock_updates: true, to_latest: view.follows_updates };
        Table::latest(view, self.lock(view, tid, strength, policy, follow).await?)
    }

    fn latest(view: &ReadView, outcome: Outcome<storage::Locked>) -> Result<Latest> {
        Ok(match outcome {
            Outcome::Done(locked) if locked.traversed => Latest::Newer(locked.tid),
            Outcome::Done(_) => Latest::Same,
            Outcome::Updated | Outcome::Deleted if !view.follows_updates => {
                return Err(serialization_failure("update"));
            }
            Outcome::Updated | Outcome::Deleted => Latest::Deleted,
            Outcome::SelfModified { .. } => Latest::ChangedBySelf,
            Outcome::WouldBlock => Latest::Busy,
            Outcome::Invisible => bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "attempted to lock invisible tuple"),
        })
    }

    pub(crate) async fn lock_conflicting(
        &self,
        view: &ReadView,
        tid: Tid,
        strength: LockStrength,
    ) -> Result<Conflicting> {
        let follow = Follow { lock_updates: false, to_latest: false };
        Ok(match self.lock(view, tid, strength, WaitPolicy::Block, follow).await? {
            Outcome::Done(_) => Conflicting::Locked,
            Outcome::Updated if !view.follows_updates => return Err(serialization_failure("update")),
            Outcome::Deleted if !view.follows_updates => return Err(serialization_failure("delete")),
            Outcome::Updated | Outcome::Deleted | Outcome::WouldBlock => Conflicting::Changed,
            Outcome::Invisible | Outcome::SelfModified { .. } => Conflicting::Own,
        })
    }

    async fn lock(
        &self,
        view: &ReadView,
        tid: Tid,
        strength: LockStrength,
        policy: WaitPolicy,
        follow: Follow,
    ) -> Result<Outcome<storage::Locked>> {
        let request = LockRequest { command: view.snapshot.command(), strength, policy, follow };
        self.heap.lock(&self.backend.xact, self.facts(), tid, request).await
    }

    /// `ON CONFLICT` may act on a row that its snapshot cannot see, but only under `READ COMMITTED`.
    pub(crate) fn require_visible(&self, view: &ReadView, tid: Tid) -> Result<()> {
        let xact = &self.backend.xact;
        let is_own = || self.fetch(tid).is_ok_and(|row| row.header.is_some_and(|header| xact.is_ours(header.xmin)));
        if view.follows_updates || self.heap.is_visible(xact, tid, Visibility::Snapshot(&view.snapshot)) || is_own() {
            return Ok(());
        }
        Err(serialization_failure("update"))
    }
}

/// Whether `test` holds for one of a table's latest rows, on whichever nodes they are.
pub async fn any_row(
    backend: &Rc<Backend>,
    relation: &Arc<Relation>,
    mut test: impl AsyncFnMut(&[Datum]) -> Result<bool>,
) -> Result<bool> {
    let on_site = async |site: &Rc<Backend>| {
        let (table, view) = (Table::open(site, relation)?, site.latest_view()?);
        let mut scan = storage::HeapScan::new(table.heap.clone());
        while let Some(row) = scan.next(&site.xact, table.facts(), Visibility::Snapshot(&view.snapshot)).await? {
            if test(&table.decode(row).values).await? {
                return Ok(true);
            }
            site.proc.breathe().await?;
        }
        Ok(false)
    };
    Ok(backend.on_sites(on_site).await?.contains(&true))
}

impl RowVersion {
    /// By its place in the table that the statement names.
    pub fn column(&self, position: usize) -> Datum {
        match SystemColumn::at(position) {
            Some(column) => system_value(column, self.node, self.table, self.tid, self.header),
            None => self.values[self.root.as_ref().map_or(position, |it| it.column(position))].clone(),
        }
    }
}

/// Passes over some columns of a stored row, and reads the next.
#[inline(always)]
pub fn read_column(stored: &mut row::Reader<'_>, skipped: usize, column: &Column, value: &mut Datum) {
    (0..skipped).for_each(|_| _ = stored.skip_column());
    // See `Datum::assign`.
    if let Datum::Int(old) = value
        && !column.has_older_type
        && let Some(new) = stored.integer()
    {
        *old = new;
    } else {
        read_any(stored, column, value);
    }
}

#[inline(never)]
fn read_any(stored: &mut row::Reader<'_>, column: &Column, value: &mut Datum) {
    *value = column.read(stored.next());
}

pub fn system_value(column: SystemColumn, node: i32, table: Oid, tid: Tid, header: Option<SystemColumns>) -> Datum {
    match column {
        SystemColumn::TableOid => table.into(),
        SystemColumn::Segment => node.into(),
        SystemColumn::Ctid => Datum::Tid(tid),
        SystemColumn::Xmin => header.map(|it| it.xmin).into(),
        SystemColumn::Xmax => header.map(|it| it.xmax).into(),
        SystemColumn::Cmin | SystemColumn::Cmax => header.map(|it| it.command.0).into(),
    }
}

fn serialization_failure(change: &str) -> Error {
    error!(SERIALIZATION_FAILURE, "could not serialize access due to concurrent {change}")
}
