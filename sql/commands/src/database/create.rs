//! `CREATE DATABASE`: a copy of a template, in which every object keeps its oid.

use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::object::is_temporary;
use tuplock_catalog::{Counter, Database, Namespace, Object, Objects, Relation, RelationKind};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::NamedOption;

use super::options::{self, Options};
use crate::lookup::may_create_database;
use crate::role_lookup;

pub async fn create(backend: &Backend, name: &str, options: &[NamedOption]) -> Result<()> {
    backend.transaction.block.forbid("CREATE DATABASE")?;
    let (options, user) = (Options::new(options, options::OF_CREATE)?, backend.current_user());
    let mut database = Database {
        oid: Oid::INVALID,
        name: name.into(),
        acl: None,
        tablespace: tuplock_catalog::tablespace::DEFAULT,
        locale: Default::default(),
        is_template: options.flag("is_template")?.unwrap_or(false),
        allows_connections: options.flag("allow_connections")?.unwrap_or(true),
        connection_limit: options.connection_limit()?,
        owner: options.text("owner").map_or(Ok(user), |owner| role_lookup::named(&backend.catalog(), &owner))?,
        settings: Vec::new(),
        comment: None,
    };
    if !may_create_database(backend) {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied to create database");
    }
    backend.catalog().require_can_set_role(user, database.owner)?;
    let template = lock_template(backend, options.text("template").as_deref().unwrap_or("template1")).await?;
    options.check_storage(backend)?;
    let inherited = backend
        .catalog()
        .database_named(options.text("template").as_deref().unwrap_or("template1"))
        .map(|it| it.tablespace);
    database.tablespace = options.tablespace(backend)?.or(inherited).unwrap_or(database.tablespace);
    options.check_encoding()?;
    database.locale = super::locale::read(backend, &options, &template)?;
    let template = template.oid;
    super::require_free_name(backend, name)?;
    super::await_sessions(backend, template, "source database").await?;

    database.oid = backend.engine.new_oid();
    let (oid, owner) = (database.oid, database.owner);
    backend.editor().create(database).await?;
    role_lookup::depend_on(backend, [owner]).await?;
    backend.editor().populate(oid, copy_objects(backend, template).await?);
    Ok(())
}

async fn lock_template(backend: &Backend, name: &str) -> Result<std::sync::Arc<Database>> {
    let Some(Object::Database(template)) = backend.lock_named(Namespace::Databases, name, LockMode::Share).await?
    else {
        bail!(INVALID_CATALOG_NAME, "template database \"{name}\" does not exist");
    };
    if !template.is_template && !backend.catalog().has_privileges_of(backend.current_user(), template.owner) {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied to copy database \"{name}\"");
    }
    Ok(template)
}

/// Copies the template's objects, except for the temporary ones.
async fn copy_objects(backend: &Backend, template: Oid) -> Result<Objects> {
    let source = backend.engine.catalog.cluster().catalog(template);
    let mut copy = source.local.clone();
    for object in source.local.iter() {
        match object {
            _ if is_temporary(&source, object) => copy.remove(object.oid()),
            Object::Relation(it) if !matches!(it.kind, RelationKind::System(_)) => {
                copy.put(copy_relation(backend, it).await?.into());
            }
            _ => {}
        }
    }
    Ok(copy)
}

/// The copy shares nothing that changes in place.
async fn copy_relation(backend: &Backend, source: &Relation) -> Result<Relation> {
    let mut copy = Relation { statistics: Arc::new(Mutex::new(*source.statistics.lock())), ..source.clone() };
    if let RelationKind::Sequence(sequence) = &mut copy.kind {
        let counter = Counter { log_count: 0, ..*sequence.counter.lock() };
        (sequence.counter, sequence.counter_id) = (Arc::new(Mutex::new(counter)), backend.engine.node.new_store_id());
    }
    if let Some(store) = source.store {
        copy.store = Some(backend.stores().copy_store(store).await?);
    }
    Ok(copy)
}
