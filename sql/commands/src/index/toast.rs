//! The commands that may name a TOAST table or its index. These store nothing, so all that happens is locks and waits.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Result, bail};
use tuplock_catalog::{NameScope, Part, Relation, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::QualifiedName;

use super::concurrently;

/// Locks the relation, and returns the table that it belongs to.
async fn open(backend: &Backend, name: &QualifiedName, toast: &Relation, mode: LockMode) -> Result<Arc<Relation>> {
    backend.lock_relation(toast.oid, mode).await?;
    backend.catalog().toast_owner(toast.oid).cloned().ok_or_else(|| backend.not_found(name))
}

/// `REINDEX TABLE` or `REINDEX INDEX`, whichever fits the relation.
pub async fn reindex(backend: &Rc<Backend>, name: &QualifiedName, toast: &Relation, has_phases: bool) -> Result<()> {
    let (heap, mode) = (
        toast.as_index().map_or(toast.oid, |it| it.table),
        if has_phases { locks::INDEX_CONCURRENTLY } else { locks::CREATE_INDEX },
    );
    let heap = backend.catalog().open(heap)?.clone();
    crate::lookup::require_maintainable(&backend.catalog(), backend.current_user(), &heap)?;
    let table = open(backend, name, &heap, mode).await?;
    match has_phases {
        true => concurrently::rebuild(backend, heap.oid, &[], table.toast_oids()).await,
        false => backend.lock_to_index_toast(&table).await,
    }
}

pub async fn rename(backend: &Backend, name: &QualifiedName, toast: &Relation, new: &str) -> Result<()> {
    let catalog = backend.catalog();
    if !backend.session.settings.values().allow_system_table_mods || !catalog.is_superuser(backend.current_user()) {
        return catalog.require_owner(backend.current_user(), toast);
    }
    let mode = if toast.as_index().is_some() { locks::RENAME_INDEX } else { locks::ALTER };
    let table = open(backend, name, toast, mode).await?;
    if backend.catalog().toast_named(new).is_some() {
        bail!(DUPLICATE_TABLE, "relation \"{new}\" already exists");
    }
    let names = table.toast_relations().iter().map(|it| if it.oid == toast.oid { new } else { &it.name });
    let names: Vec<String> = names.map(String::from).collect();
    backend.editor().edit(table.oid, Part::Main, move |it: &mut Relation| it.toast.names.clone_from(&names)).await
}
