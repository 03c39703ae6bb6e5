//! Finds and locks the tables below a parent, for commands that reach them all.

use std::collections::BTreeSet;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result};
use tuplock_catalog::Relation;
use tuplock_lockmgr::LockMode;

/// The children that are still there once they are locked, oldest first. One that is being detached is left out.
pub async fn lock_children(backend: &Backend, parent: Oid, mode: LockMode) -> Result<Vec<Arc<Relation>>> {
    let (catalog, mut children) = (backend.catalog(), Vec::new());
    for child in catalog.children(parent).filter(|it| !is_detached(backend, it)) {
        backend.lock_relation(child.oid, mode).await?;
        match backend.catalog().relation(child.oid) {
            Some(child) => children.push(child.clone()),
            None => backend.unlock_relation(child.oid, mode),
        }
    }
    Ok(children)
}

/// All that is below a relation, each once, level by level.
pub async fn lock_descendants(backend: &Backend, root: Oid, mode: LockMode) -> Result<Vec<Arc<Relation>>> {
    let (mut all, mut seen, mut next) = (lock_children(backend, root, mode).await?, BTreeSet::new(), 0);
    seen.extend(all.iter().map(|it| it.oid));
    while let Some(parent) = all.get(next).map(|it| it.oid) {
        all.extend(lock_children(backend, parent, mode).await?.into_iter().filter(|it| seen.insert(it.oid)));
        next += 1;
    }
    Ok(all)
}

/// Finds what [`lock_descendants`] does, but takes no locks.
pub fn descendants(backend: &Backend, root: Oid) -> Vec<Arc<Relation>> {
    let (catalog, mut left_out) = (backend.catalog(), BTreeSet::new());
    let all = catalog.family(root).into_iter().skip(1).filter_map(|oid| catalog.relation(oid).cloned());
    all.filter(|it| {
        !((is_detached(backend, it) || it.parents.iter().any(|it| left_out.contains(it))) && left_out.insert(it.oid))
    })
    .collect()
}

fn is_detached(backend: &Backend, child: &Relation) -> bool {
    child.is_being_detached()
        && child.is_detached_for(&backend.transaction.snapshot().unwrap_or_else(|| backend.xact.snapshot()))
}
