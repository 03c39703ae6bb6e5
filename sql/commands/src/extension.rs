//! Extensions. Their members are in the registry already, and creating one makes them visible in a schema.

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::extension::PREINSTALLED;
use tuplock_catalog::foreign_data::Wrapper;
use tuplock_catalog::{Extension, NameScope, Namespace, Object, Part, Privileges, names};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{CreateExtension, ExtensionChange};
use tuplock_types::ExtensionDefinition;

use crate::lookup::{already_exists, missing_extension};
use crate::{role_lookup, type_lookup};

pub async fn create(backend: &Backend, statement: &CreateExtension) -> Result<()> {
    let name = &statement.name;
    if name == PREINSTALLED.name || backend.catalog().find(Namespace::Extensions, name).is_some() {
        let error = error!(DUPLICATE_OBJECT, "extension \"{name}\" already exists");
        return already_exists(backend, error, statement.if_not_exists);
    }
    let Some(available) = ExtensionDefinition::named(name) else {
        let names: Vec<_> = ExtensionDefinition::installed().iter().map(|it| it.name).collect();
        return Err(error!(FEATURE_NOT_SUPPORTED, "extension \"{name}\" is not available")
            .hint(format!("tuplock has only these extensions: {}.", names.join(", "))));
    };
    if let Some(version) = statement.version.as_ref().filter(|version| *version != available.version) {
        bail!(
            INVALID_PARAMETER_VALUE,
            "extension \"{name}\" has no installation script nor update path for version \"{version}\""
        );
    }
    let (schema, owner) = (target_schema(backend, statement.schema.as_deref())?, backend.current_user());
    for &required in available.requires.iter().filter(|it| backend.catalog().schema_of_extension(it).is_none()) {
        if !statement.cascade {
            return Err(error!(UNDEFINED_OBJECT, "required extension \"{required}\" is not installed")
                .hint("Use CREATE EXTENSION ... CASCADE to install required extensions too."));
        }
        backend.notice(Error::notice(format!("installing required extension \"{required}\"")));
        Box::pin(create(backend, &CreateExtension { name: required.into(), version: None, ..statement.clone() }))
            .await?;
    }
    require_may_create(backend, available)?;
    available.types.iter().try_for_each(|it| type_lookup::require_free_type_name(backend, schema, it.name))?;
    let (oid, version, comment) = (backend.engine.new_oid(), available.version.into(), Some(available.comment.into()));
    backend
        .editor()
        .create(Extension { oid, name: name.clone(), owner, schema, version, facet_grants: Vec::new(), comment })
        .await?;
    role_lookup::depend_on(backend, [owner]).await?;
    if let Some((handler, validator)) = available.wrapper {
        let wrapper =
            Wrapper { handler: Some(handler), validator: Some(validator), extension: Some(oid), options: Vec::new() };
        crate::auxiliary::foreign_data::add_wrapper(backend, name, wrapper).await?;
    }
    lock_schema(backend, schema).await?;
    backend.lock(backend.object_tag(Namespace::Extensions, oid), LockMode::AccessShare).await?;
    Ok(())
}

fn require_may_create(backend: &Backend, extension: &ExtensionDefinition) -> Result<()> {
    let hint = match extension.trusted {
        _ if backend.is_superuser() => return Ok(()),
        true if backend.catalog().require_create_on_database(backend.current_user()).is_ok() => return Ok(()),
        true => "Must have CREATE privilege on current database to create this extension.",
        false => "Must be superuser to create this extension.",
    };
    Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to create extension \"{}\"", extension.name).hint(hint))
}

fn target_schema(backend: &Backend, name: Option<&str>) -> Result<Oid> {
    let catalog = backend.catalog();
    match name {
        Some(name) => catalog.schema_named(name).map(|schema| schema.oid).ok_or_else(|| names::missing_schema(name)),
        None => (backend.explicit_search_path(&catalog).first().copied())
            .ok_or_else(|| error!(INVALID_SCHEMA_NAME, "no schema has been selected to create in")),
    }
}

async fn lock_schema(backend: &Backend, schema: Oid) -> Result<()> {
    backend.lock(backend.object_tag(Namespace::Schemas, schema), LockMode::AccessShare).await?;
    match backend.catalog().schema(schema) {
        Some(_) => Ok(()),
        None => bail!(UNDEFINED_OBJECT, "referenced schema was concurrently dropped"),
    }
}

pub async fn alter(backend: &Backend, name: &str, change: &ExtensionChange) -> Result<()> {
    let (catalog, user) = (backend.catalog(), backend.current_user());
    let Some(object @ Object::Extension(extension)) = catalog.find(Namespace::Extensions, name) else {
        return Err(missing_extension(name));
    };
    catalog.require_owner_of(user, object)?;
    let installed = &extension.version;
    match change {
        ExtensionChange::Update { version: Some(version) } if version != installed => bail!(
            INVALID_PARAMETER_VALUE,
            "extension \"{name}\" has no update path from version \"{installed}\" to version \"{version}\""
        ),
        ExtensionChange::Update { .. } => {
            backend
                .notice(Error::notice(format!("version \"{installed}\" of extension \"{name}\" is already installed")));
            Ok(())
        }
        ExtensionChange::SetSchema(to) => {
            let schema = catalog.schema_named(to).ok_or_else(|| names::missing_schema(to))?;
            catalog.require_on_schema(user, schema, Privileges::CREATE)?;
            let schema = schema.oid;
            lock_schema(backend, schema).await?;
            backend.editor().edit(extension.oid, Part::Main, move |it: &mut Extension| it.schema = schema).await
        }
    }
}
