//! The choice of a tablespace for a relation or a database.

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::tablespace::{self};
use tuplock_catalog::{Catalog, Persistence, Relation};
use tuplock_lockmgr::LockMode;

pub fn of_database(backend: &Backend) -> Oid {
    backend.catalog().database(backend.database).map_or(tablespace::DEFAULT, |it| it.tablespace)
}

/// Finds a tablespace in which the current user may create.
pub fn open(backend: &Backend, catalog: &Catalog, name: &str) -> Result<Oid> {
    let oid = catalog.tablespace_named(name)?;
    if let Some(object) = catalog.get(oid).and_then(|it| it.as_auxiliary()).filter(|_| oid != of_database(backend)) {
        catalog.require_use(backend.current_user(), object)?;
    }
    Ok(oid)
}

/// The tablespace of this name, as a relation records it.
pub fn named(backend: &Backend, name: &str) -> Result<Option<Oid>> {
    let oid = open(backend, &backend.catalog(), name)?;
    if oid == tablespace::GLOBAL {
        bail!(INVALID_PARAMETER_VALUE, "only shared relations can be placed in pg_global tablespace");
    }
    Ok((oid != of_database(backend)).then_some(oid))
}

/// The tablespace for a new table, or for a new index of `table`.
pub fn choose(backend: &Backend, written: Option<&str>, table: &Relation) -> Result<Option<Oid>> {
    if let Some(name) = written {
        let chosen = named(backend, name)?;
        if chosen.is_none() && table.is_partitioned() {
            bail!(FEATURE_NOT_SUPPORTED, "cannot specify default tablespace for partitioned relations");
        }
        return Ok(chosen);
    }
    let (catalog, settings) = (backend.catalog(), &backend.session.settings);
    if table.persistence == Persistence::Temporary {
        let (_, list) = settings.show("temp_tablespaces")?;
        return Ok(tablespace::listed(&list).find_map(|it| named(backend, it).ok()).flatten());
    }
    let (_, name) = settings.show("default_tablespace")?;
    if catalog.tablespace_named(&name).is_ok() { named(backend, &name) } else { Ok(None) }
}

/// Keeps a tablespace from being dropped until what is put in it is committed.
pub async fn depend_on(backend: &Backend, tablespace: Option<Oid>) -> Result<()> {
    let Some(oid) = tablespace.filter(|it| *it >= Oid::FIRST_USER) else { return Ok(()) };
    backend.lock(backend.object_tag(tablespace::NAMESPACE, oid), LockMode::AccessShare).await?;
    match backend.catalog().get(oid) {
        Some(_) => Ok(()),
        None => bail!(UNDEFINED_OBJECT, "tablespace {oid} was concurrently dropped"),
    }
}

/// `SET TABLESPACE`. The caller holds the lock, and no data has to move.
pub async fn move_relation(backend: &Backend, relation: &Relation, name: &str) -> Result<()> {
    let chosen = named(backend, name)?;
    if chosen == relation.tablespace {
        return Ok(());
    }
    depend_on(backend, chosen).await?;
    backend.editor().edit_still(relation.oid, move |it: &mut Relation| it.tablespace = chosen).await
}
