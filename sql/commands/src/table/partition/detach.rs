//! `DETACH PARTITION`.
//!
//! `CONCURRENTLY` takes two transactions. The first only marks the partition, under locks that let queries go on, and
//! snapshots that see the mark leave the partition out. The second waits until all who were using the parent have
//! ended, and then cuts the links. If it fails, the mark stays until `FINALIZE` cuts them.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::{Backend, OneNodeFeature};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::{Part, Relation, locks};
use tuplock_executor::partition::lock_descendants;
use tuplock_syntax::ast::{self, DetachMode, QualifiedName};

use super::{foreign_key, index};
use crate::index::concurrently;
use crate::table::{self, inheritance};
use crate::transaction;

pub const FINALIZE_HINT: &str =
    "Use ALTER TABLE ... DETACH PARTITION ... FINALIZE to complete the pending detach operation.";

pub async fn detach(backend: &Rc<Backend>, parent: &Relation, name: &QualifiedName, mode: DetachMode) -> Result<()> {
    super::require_partitioned(
        parent,
        if mode == DetachMode::Finalize { "DETACH PARTITION ... FINALIZE" } else { "DETACH PARTITION" },
    )?;
    if mode == DetachMode::Concurrently && backend.catalog().bounds(parent.oid).default_partition().is_some() {
        bail!(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            "cannot detach partitions concurrently when a default partition exists"
        );
    }
    if mode == DetachMode::Concurrently {
        OneNodeFeature::DetachConcurrently.require(backend)?;
    }
    if mode == DetachMode::AtOnce {
        super::lock_default(backend, parent.oid).await?;
    }
    let lock = if mode == DetachMode::Concurrently { locks::ATTACH } else { locks::ALTER };
    let partition = backend.open_relation(name, lock, |_, _| Ok(())).await?;
    let name = &partition.name;
    if mode == DetachMode::Finalize {
        let limit = backend.view()?.snapshot.xmin();
        backend.xact.wait_for_older_snapshots(limit).await?;
    }
    if partition.parents != [parent.oid] {
        bail!(UNDEFINED_TABLE, "relation \"{name}\" is not a partition of relation \"{}\"", parent.name);
    }
    match (mode, partition.is_being_detached()) {
        (DetachMode::AtOnce, true) => {
            return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot detach partition \"{name}\"")
                .detail("The partition is being detached concurrently or has an unfinished detach.")
                .hint(FINALIZE_HINT));
        }
        (DetachMode::Finalize, false) => {
            return Err(error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot complete detaching partition \"{name}\"")
                .detail("There's no pending concurrent detach."));
        }
        (DetachMode::AtOnce, false) => foreign_key::require_unreferenced(backend, &partition).await?,
        (DetachMode::Concurrently, _) => {
            mark(backend, parent, &partition).await?;
            wait_for_users(backend, parent, &partition).await?;
        }
        (DetachMode::Finalize, true) => {}
    }
    cut(backend, parent.oid, partition.oid).await
}

async fn mark(backend: &Rc<Backend>, parent: &Relation, partition: &Arc<Relation>) -> Result<()> {
    let catalog = backend.catalog();
    if let Some(other) = catalog.children(parent.oid).find(|it| it.is_being_detached()) {
        let (schema, table) = (catalog.name_of(parent.schema), &parent.name);
        let error = error!(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            "partition \"{}\" already pending detach in partitioned table \"{schema}.{table}\"", other.name
        );
        return Err(error.hint(FINALIZE_HINT));
    }
    let xid = backend.xact.assign_top_xid()?;
    let mark =
        move |it: &mut Relation| it.edit_table(|it| it.partition.iter_mut().for_each(|it| it.detached_by = Some(xid)));
    backend.editor().edit(partition.oid, Part::Definition, mark).await?;
    foreign_key::require_unreferenced(backend, partition).await?;
    // The partition keeps its bound as a CHECK, so that attaching it again needs no scan.
    let constraint = super::constraint(backend, partition)?;
    if let Some((test, _)) = constraint.clone().filter(|_| !super::is_proven(backend, partition, &constraint)) {
        let written = ast::Constraint { kind: ast::ConstraintKind::Check(test), ..table::constraint::not_null("") };
        for check in table::constraint::declare(backend, partition.oid, &written).await? {
            for below in lock_descendants(backend, partition.oid, locks::ATTACH).await? {
                inheritance::pass_on(backend, &check, below.oid).await?;
            }
        }
    }
    Ok(())
}

/// Holds no lock while it waits, so either table may be dropped.
async fn wait_for_users(backend: &Rc<Backend>, parent: &Relation, partition: &Relation) -> Result<()> {
    transaction::commit_and_begin(backend).await?;
    concurrently::wait_for(backend, parent.oid, concurrently::USERS).await?;
    backend.lock_relation(parent.oid, locks::ATTACH).await?;
    backend.lock_relation(partition.oid, locks::ALTER).await?;
    let catalog = backend.catalog();
    if catalog.relation(parent.oid).is_none() {
        bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "partitioned table \"{}\" was removed concurrently", parent.name);
    }
    if !catalog.relation(partition.oid).is_some_and(|it| it.is_being_detached() && it.parents == [parent.oid]) {
        bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "partition \"{}\" was removed concurrently", partition.name);
    }
    Ok(())
}

async fn cut(backend: &Backend, parent: Oid, partition: Oid) -> Result<()> {
    super::trigger::detach(backend, partition).await?;
    foreign_key::detach(backend, partition).await?;
    index::detach(backend, partition).await?;
    inheritance::unlink(backend, partition, parent).await?;
    lock_descendants(backend, partition, locks::ALTER).await?;
    super::share_identities(backend, Oid::INVALID, &backend.catalog().family(partition)).await
}
