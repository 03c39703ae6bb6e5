//! Builds and drops indexes while others write to the table.
//!
//! An index climbs through the [`IndexState`]s, or goes down them, one transaction for each step. A statement that began
//! before a step may not know of it. So after each the command waits for the transactions that have the table locked,
//! on their virtual xids, which makes nobody wait for the command. Then all agree on the state, to within one step.
//!
//! | Once all know that it is | This holds | And so the command can |
//! |---|---|---|
//! | live | no HOT update changes its key | fill it from a snapshot |
//! | ready | each new row gets an entry | add the rows that came in between, from a second snapshot |
//!
//! It still lacks the rows that were deleted before the second snapshot, so it becomes valid only when every older
//! snapshot in the database is gone. A failure leaves the index in the state that it had reached.
//!
//! A session lock on the table keeps other DDL and vacuum out from the first transaction to the last.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Xid, bail};
use tuplock_catalog::locks::{self, INDEX_CONCURRENTLY};
use tuplock_catalog::{
    Constraint, ConstraintKind, Index, IndexState, Part, Persistence, Relation, RelationKind, ReplicaIdentity,
};
use tuplock_executor::IndexKeys;
use tuplock_executor::table::Table;
use tuplock_lockmgr::LockMode;
use tuplock_storage::{BuildScan, Insertion, StatusFlag, UniqueCheck};
use tuplock_syntax::ast::{self, DropBehavior};

use super::build::{self, Rows};
use super::record_replica_identity;
use crate::create::{self, Placement};
use crate::drop::{self, Target};
use crate::transaction;

/// The modes that conflict with the locks of those who write to a table, and of all who use it.
const WRITERS: LockMode = LockMode::Share;
pub const USERS: LockMode = LockMode::AccessExclusive;

pub async fn create(backend: &Rc<Backend>, statement: &ast::CreateIndex) -> Result<()> {
    backend.transaction.block.forbid("CREATE INDEX CONCURRENTLY")?;
    let Some((table, mut definition)) = super::analyze(backend, statement, INDEX_CONCURRENTLY).await? else {
        return Ok(());
    };
    if table.persistence == Persistence::Temporary {
        backend.lock_relation(table.oid, locks::CREATE_INDEX).await?;
        return super::create_and_build(backend, &table, definition).await.map(|_| ());
    }
    definition.index.state = IndexState::Live;
    let index = super::add(backend, &table, definition).await?;
    backend.lock_for_session(table.oid, INDEX_CONCURRENTLY).await?;

    next_transaction(backend, &index).await?;
    wait_for(backend, table.oid, WRITERS).await?;
    fill(backend, table.oid, index.oid).await?;

    next_transaction(backend, &index).await?;
    wait_for(backend, table.oid, WRITERS).await?;
    let limit = validate(backend, table.oid, index.oid).await?;

    next_transaction(backend, &index).await?;
    backend.xact.wait_for_older_snapshots(limit).await?;
    build::edit(backend, &index, |it| it.state = IndexState::Valid).await?;
    finish(backend, &[table.oid]).await
}

pub async fn drop(backend: &Rc<Backend>, statement: &ast::DropObjects) -> Result<()> {
    backend.transaction.block.forbid("DROP INDEX CONCURRENTLY")?;
    let [name] = &statement.names[..] else {
        bail!(FEATURE_NOT_SUPPORTED, "DROP INDEX CONCURRENTLY does not support dropping multiple objects");
    };
    if statement.behavior == DropBehavior::Cascade {
        bail!(FEATURE_NOT_SUPPORTED, "DROP INDEX CONCURRENTLY does not support CASCADE");
    }
    let Some(index) = drop::open_relation(backend, statement, name, INDEX_CONCURRENTLY).await? else { return Ok(()) };
    if index.persistence == Persistence::Temporary {
        return drop::run(backend, statement).await;
    }
    if index.is_partitioned() {
        bail!(FEATURE_NOT_SUPPORTED, "cannot drop partitioned index \"{}\" concurrently", index.name);
    }
    drop::check_under(backend, &[Target::Object(index.oid)], DropBehavior::Restrict, INDEX_CONCURRENTLY).await?;
    let table = index.require_index()?.table;
    build::edit(backend, &index, invalidate).await?;
    backend.lock_for_session(table, INDEX_CONCURRENTLY).await?;
    backend.lock_for_session(index.oid, INDEX_CONCURRENTLY).await?;
    retire(backend, table, std::slice::from_ref(&index)).await?;
    finish(backend, &[table, index.oid]).await
}

/// Builds a twin of each of these indexes of one table, lets the twins take their places, and drops the old ones. The
/// caller has locked them all. The index of a TOAST table has no entries, and only goes through the locks and waits.
pub async fn rebuild(backend: &Rc<Backend>, table: Oid, old: &[Arc<Relation>], toast: Option<[Oid; 2]>) -> Result<()> {
    let mut new = Vec::new();
    for index in old {
        if index.require_index()?.is_exclusion() {
            bail!(FEATURE_NOT_SUPPORTED, "concurrent index creation for exclusion constraints is not supported");
        }
        let twin =
            Index { state: IndexState::Live, clustered: false, usable_after: None, ..index.require_index()?.clone() };
        let twin =
            Placement::beside(index).relation(backend, &spare_name(backend, index, "ccnew"), RelationKind::Index(twin));
        let (columns, options) = (index.columns.clone(), index.options.clone());
        new.push(
            create::add(
                backend,
                Relation { owner: index.owner, columns, options, tablespace: index.tablespace, ..twin },
            )
            .await?,
        );
    }
    let mut locked: Vec<Oid> = old.iter().chain(&new).map(|index| index.oid).chain([table]).collect();
    locked.extend(toast.into_iter().flatten());
    for oid in &locked {
        backend.lock_for_session(*oid, INDEX_CONCURRENTLY).await?;
    }

    transaction::commit_and_begin(backend).await?;
    wait_for(backend, table, WRITERS).await?;
    for index in &new {
        next_transaction(backend, index).await?;
        fill(backend, table, index.oid).await?;
    }

    transaction::commit_and_begin(backend).await?;
    wait_for(backend, table, WRITERS).await?;
    for index in &new {
        next_transaction(backend, index).await?;
        let limit = validate(backend, table, index.oid).await?;
        transaction::commit_and_begin(backend).await?;
        backend.xact.wait_for_older_snapshots(limit).await?;
    }
    if toast.is_some() {
        let limit = backend.xact.snapshot().xmin();
        transaction::commit_and_begin(backend).await?;
        backend.xact.wait_for_older_snapshots(limit).await?;
    }

    transaction::commit_and_begin(backend).await?;
    for (old, new) in old.iter().zip(&new) {
        swap(backend, old, new).await?;
    }
    retire(backend, table, old).await?;
    finish(backend, &locked).await
}

/// An index with only plain columns can read no other table, so other builds need not wait for its snapshots.
async fn next_transaction(backend: &Rc<Backend>, index: &Relation) -> Result<()> {
    transaction::commit_and_begin(backend).await?;
    if index.as_index().is_some_and(|it| it.predicate.is_none() && it.key_columns().is_some()) {
        backend.xact.declare(StatusFlag::SafeIndexBuild);
    }
    Ok(())
}

/// Waits for those who now hold a lock on the table that conflicts with `mode`, and for none who come later.
pub async fn wait_for(backend: &Backend, table: Oid, mode: LockMode) -> Result<()> {
    let locker = backend.xact.locker();
    for holder in locker.conflicting_virtual_xids(backend.relation_tag(table), mode) {
        locker.wait_for_virtual_xid(holder).await?;
    }
    Ok(())
}

/// The first pass, after which the index is ready.
async fn fill(backend: &Rc<Backend>, table: Oid, index: Oid) -> Result<()> {
    backend.lock_relation(index, locks::WRITE).await?;
    let catalog = backend.catalog();
    let (table, index) = (catalog.open(table)?, catalog.open(index)?);
    let mut scan = BuildScan::concurrent(backend.heap(table)?, backend.xact.snapshot());
    let filling = build::fill(backend, table, index, &mut scan, Rows::Unchecked);
    let built = build::computing_keys(backend, table, filling).await?;
    crate::counts::after_build(backend, table, index, &[built]).await?;
    build::edit(backend, index, |it| it.state = IndexState::Ready).await
}

/// Runs the second pass, and returns its snapshot's xmin. A snapshot that old may see rows that the index lacks.
async fn validate(backend: &Rc<Backend>, table: Oid, index: Oid) -> Result<Xid> {
    let (xact, snapshot) = (&backend.xact, backend.xact.snapshot());
    backend.lock_relation(index, locks::WRITE).await?;
    let catalog = backend.catalog();
    let (table, index) = (Table::open(backend, catalog.open(table)?)?, catalog.open(index)?);
    let (keys, btree, limit) = (IndexKeys::new(backend, index)?, backend.btree(index)?, snapshot.xmin());
    let mut scan = BuildScan::concurrent(table.heap.clone(), snapshot);
    let add_missing = async {
        while let Some(entry) = scan.next(xact, table.facts()).await? {
            let (root, row) = (entry.root, table.decode(entry.row).values);
            let Some(key) = keys.key(backend, &row).await?.filter(|key| !btree.contains(xact, &key.bytes, root)) else {
                continue;
            };
            keys.require_room(backend, table.relation, &key, root)?;
            let check = if key.is_unique { UniqueCheck::Wait } else { UniqueCheck::None };
            let heap = (&*table.heap, table.facts());
            if let Insertion::Conflict(_) = btree.insert(xact, &keys.format, heap, key.to_add(), root, check).await? {
                return Err(keys.duplicate(backend, table.relation, &row).await);
            }
        }
        Ok(limit)
    };
    build::computing_keys(backend, table.relation, add_missing).await
}

fn invalidate(index: &mut Index) {
    (index.state, index.clustered) = (index.state.min(IndexState::Ready), false);
}

fn spare_name(backend: &Backend, index: &Relation, label: &str) -> String {
    let catalog = backend.catalog();
    create::choose_name(&index.name, &[], label, |name| catalog.relation_in(index.schema, name).is_some())
}

/// Gives `new` the name of `old`, and makes everything that refers to `old` refer to `new`.
async fn swap(backend: &Backend, old: &Relation, new: &Relation) -> Result<()> {
    let (editor, catalog, (from, to)) = (backend.editor(), backend.catalog(), (old.oid, new.oid));
    let (spare, name, comment) = (spare_name(backend, old, "ccold"), old.name.clone(), old.comment.clone());
    editor.edit(from, Part::Main, move |it: &mut Relation| (it.name, it.comment) = (spare.clone(), None)).await?;
    editor
        .edit(to, Part::Main, move |it: &mut Relation| (it.name, it.comment) = (name.clone(), comment.clone()))
        .await?;
    let Index { table, clustered, .. } = *old.require_index()?;
    let parents = old.parents.clone();
    editor.edit(from, Part::Definition, |it: &mut Relation| it.parents.clear()).await?;
    editor.edit(to, Part::Definition, move |it: &mut Relation| it.parents.clone_from(&parents)).await?;
    build::edit(backend, old, invalidate).await?;
    build::edit(backend, new, move |it| (it.state, it.clustered) = (IndexState::Valid, clustered)).await?;
    for constraint in catalog.referrers(from).filter_map(|it| it.as_constraint()) {
        let follow = move |it: &mut Constraint| match &mut it.kind {
            ConstraintKind::PrimaryKey { index }
            | ConstraintKind::Unique { index }
            | ConstraintKind::Exclusion { index } => *index = to,
            ConstraintKind::ForeignKey(key) => key.index = to,
            ConstraintKind::NotNull { .. } | ConstraintKind::Check(_) => {}
        };
        editor.edit(constraint.oid, Part::Main, follow).await?;
    }
    if matches!(&catalog.open(table)?.kind, RelationKind::Table(it) if it.replica_identity == ReplicaIdentity::Index(from))
    {
        record_replica_identity(backend, table, ReplicaIdentity::Index(to)).await?;
    }
    Ok(())
}

/// Drops indexes that the current transaction has made invalid: first queries stop using them, then writers do.
async fn retire(backend: &Rc<Backend>, table: Oid, indexes: &[Arc<Relation>]) -> Result<()> {
    transaction::commit_and_begin(backend).await?;
    wait_for(backend, table, USERS).await?;
    for index in indexes {
        backend.xact.widen_predicate_locks(index.oid, table);
        build::edit(backend, index, |it| it.state = IndexState::Dead).await?;
    }
    transaction::commit_and_begin(backend).await?;
    wait_for(backend, table, USERS).await?;
    drop::objects(backend, &indexes.iter().map(|index| index.oid).collect::<Vec<_>>(), DropBehavior::Restrict).await
}

async fn finish(backend: &Rc<Backend>, locked: &[Oid]) -> Result<()> {
    transaction::commit_and_begin(backend).await?;
    locked.iter().for_each(|oid| backend.unlock_for_session(*oid, INDEX_CONCURRENTLY));
    Ok(())
}
