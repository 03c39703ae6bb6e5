//! Creates, alters and drops tablespaces.

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::auxiliary::Body;
use tuplock_catalog::tablespace::Tablespace;
use tuplock_catalog::{Auxiliary, Relation};
use tuplock_syntax::ast::{AuxiliaryKind, CreateTablespace};

use crate::drop::{Target, describe};
use crate::options::{self, Subject};
use crate::role_lookup;

pub async fn create(backend: &Backend, statement: &CreateTablespace) -> Result<()> {
    let CreateTablespace { name, owner, location, options } = statement;
    backend.transaction.block.forbid("CREATE TABLESPACE")?;
    if !backend.is_superuser() {
        return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to create tablespace \"{name}\"")
            .hint("Must be superuser to create a tablespace."));
    }
    let owner = owner.as_ref().map_or(Ok(backend.current_user()), |it| role_lookup::resolve(backend, it))?;
    let is_in_place = location.is_empty() && backend.session.settings.show("allow_in_place_tablespaces")?.1 == "on";
    if location.contains('\'') {
        bail!(INVALID_NAME, "tablespace location cannot contain single quotes");
    } else if !is_in_place && !location.starts_with('/') {
        bail!(INVALID_OBJECT_DEFINITION, "tablespace location must be an absolute path");
    }
    require_unreserved(name)?;
    super::require_free_name(backend, AuxiliaryKind::Tablespace, name)?;
    let oid = backend.engine.new_oid();
    let location = if is_in_place { format!("pg_tblspc/{oid}") } else { location.clone() };
    let body = Body::Tablespace(Tablespace { location, options: options::set(Subject::Tablespace, &[], options)? });
    backend.editor().create(Auxiliary::new(oid, name, Some(owner), body)).await?;
    role_lookup::depend_on(backend, [owner]).await
}

pub fn require_unreserved(name: &str) -> Result<()> {
    if name.starts_with("pg_") {
        return Err(error!(RESERVED_NAME, "unacceptable tablespace name \"{name}\"")
            .detail("The prefix \"pg_\" is reserved for system tablespaces."));
    }
    Ok(())
}

pub async fn set_options(backend: &Backend, oid: Oid, old: &Tablespace, options: Vec<(String, String)>) -> Result<()> {
    super::replace(backend, oid, Body::Tablespace(Tablespace { options, ..old.clone() })).await
}

pub async fn remove(backend: &Backend, object: &Auxiliary) -> Result<()> {
    backend.transaction.block.forbid("DROP TABLESPACE")?;
    let (own, name) = (backend.catalog(), &object.name);
    let is_in = |it: &Relation| it.tablespace == Some(object.oid);
    let storeless = own.relations().filter(|it| is_in(it) && it.is_partitioned());
    let lines: Vec<_> =
        storeless.map(|it| format!("tablespace for {}", describe(backend, Target::Object(it.oid)))).collect();
    if !lines.is_empty() {
        let error = error!(
            DEPENDENT_OBJECTS_STILL_EXIST,
            "tablespace \"{name}\" cannot be dropped because some objects depend on it"
        );
        return Err(error.detail(lines.join("\n")));
    }
    for database in own.shared.iter().filter_map(|it| it.as_database()) {
        let catalog = backend.engine.catalog.cluster().catalog(database.oid);
        if database.tablespace == object.oid || catalog.relations().any(|it| is_in(it)) {
            bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "tablespace \"{name}\" is not empty");
        }
    }
    backend.editor().remove(object.oid).await
}
