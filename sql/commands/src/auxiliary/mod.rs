//! Operators, casts, statistics objects and event triggers: how a statement names one, and `ALTER` and `DROP`.

mod cast;
mod operator;
pub mod statistics;

use std::sync::Arc;

use tuplock_analyze::bind;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, SqlState, bail, error};
use tuplock_catalog::auxiliary::Body;
use tuplock_catalog::{Auxiliary, Namespace, Object, Part, locks};
use tuplock_lockmgr::{LockMode, Owner};
use tuplock_syntax::ast::{
    AuxiliaryChange, AuxiliaryKind, AuxiliaryName, AuxiliaryStatement, Persistence, QualifiedName, TypeName,
};
use tuplock_types::Type;

pub use operator::require_operator;

use crate::{create, drop, event_trigger, owner, role_lookup};

pub async fn run(backend: &Backend, statement: &AuxiliaryStatement) -> Result<()> {
    match statement {
        AuxiliaryStatement::CreateOperator { name, attributes } => operator::create(backend, name, attributes).await,
        AuxiliaryStatement::CreateCast(it) => cast::create(backend, it).await,
        AuxiliaryStatement::CreateStatistics(it) => statistics::create(backend, it).await,
        AuxiliaryStatement::CreateEventTrigger(it) => event_trigger::create(backend, it).await,
        AuxiliaryStatement::Alter { name, if_exists, change } => {
            let is_moved = matches!(change, AuxiliaryChange::Rename(_) | AuxiliaryChange::SetSchema(_));
            let is_given = matches!((change, name), (AuxiliaryChange::Owner(_), it) if !matches!(it, AuxiliaryName::EventTrigger(_)));
            let found = open(backend, name, (is_moved || is_given).then_some(locks::ALTER)).await;
            match unless_missing(backend, name, found, *if_exists)? {
                Some(object) => alter(backend, object, change).await,
                None => Ok(()),
            }
        }
        AuxiliaryStatement::Drop { names, if_exists, behavior, .. } => {
            let mut oids = Vec::new();
            for name in names {
                let found = open(backend, name, Some(locks::DROP)).await;
                oids.extend(unless_missing(backend, name, found, *if_exists)?.map(|it| it.oid));
            }
            drop::objects(backend, &oids, *behavior).await
        }
    }
}

/// Adds an object, which the current user owns unless it is a cast.
pub async fn add(backend: &Backend, oid: Oid, name: &str, schema: Option<Oid>, body: Body) -> Result<()> {
    let owner = (!matches!(body, Body::Cast(_))).then(|| backend.current_user());
    backend.editor().create(Auxiliary { oid, name: name.into(), schema, owner, body, comment: None }).await?;
    role_lookup::depend_on(backend, owner).await
}

async fn place(backend: &Backend, name: &QualifiedName) -> Result<Oid> {
    Ok(create::place(backend, name, Persistence::Permanent).await.map_err(Error::without_position)?.schema)
}

fn type_named(backend: &Backend, name: &TypeName) -> Result<Type> {
    Ok(bind::type_name(backend, name).map_err(Error::without_position)?.0)
}

fn find(backend: &Backend, name: &AuxiliaryName) -> Result<Arc<Auxiliary>> {
    match name {
        AuxiliaryName::Operator { name, left, right } => {
            let operands = left.iter().chain([right]).map(|it| type_named(backend, it));
            operator::find_users(backend, name, &operands.collect::<Result<Vec<_>>>()?)
        }
        AuxiliaryName::Cast { from, to } => cast::find(backend, type_named(backend, from)?, type_named(backend, to)?),
        AuxiliaryName::Statistics(name) => {
            tuplock_catalog::auxiliary::find(backend, AuxiliaryKind::Statistics, name, &[])?
                .ok_or_else(|| error!(UNDEFINED_OBJECT, "statistics object \"{name}\" does not exist"))
        }
        AuxiliaryName::EventTrigger(name) => {
            let found =
                backend.catalog().find(Namespace::Auxiliary(AuxiliaryKind::EventTrigger, Oid::INVALID), name).cloned();
            found
                .and_then(|it| it.as_auxiliary().cloned())
                .ok_or_else(|| error!(UNDEFINED_OBJECT, "event trigger \"{name}\" does not exist"))
        }
    }
}

/// Finds an object that the current user may change, and locks it until the name still means what was locked.
pub async fn open(backend: &Backend, name: &AuxiliaryName, mode: Option<LockMode>) -> Result<Arc<Auxiliary>> {
    let mut locked = None;
    loop {
        let found = find(backend, name)?;
        let tag = backend.object_tag(found.namespace(), found.oid);
        let Some(mode) = mode.filter(|_| locked != Some(tag)) else {
            return require_owner(backend, &found).map(|()| found);
        };
        if let Some(stale) = locked.replace(tag) {
            backend.xact.locker().release(stale, mode, Owner::Transaction);
        }
        backend.lock(tag, mode).await?;
    }
}

fn require_owner(backend: &Backend, object: &Arc<Auxiliary>) -> Result<()> {
    match object.as_cast() {
        Some(it) => cast::require_owner(backend, it.from, it.to),
        None => backend.catalog().require_owner_of(backend.current_user(), &Object::Auxiliary(object.clone())),
    }
}

fn unless_missing<T>(backend: &Backend, name: &AuxiliaryName, found: Result<T>, if_exists: bool) -> Result<Option<T>> {
    const MISSING: [SqlState; 3] =
        [SqlState::UNDEFINED_OBJECT, SqlState::UNDEFINED_FUNCTION, SqlState::INVALID_SCHEMA_NAME];
    match found {
        Err(error) if if_exists && MISSING.contains(&error.code) => {
            backend.notice(Error::notice(match (name, error.code) {
                (AuxiliaryName::Operator { name, .. }, SqlState::UNDEFINED_FUNCTION) => {
                    format!("operator {name} does not exist, skipping")
                }
                _ => format!("{}, skipping", error.message),
            }));
            Ok(None)
        }
        found => found.map(Some),
    }
}

async fn alter(backend: &Backend, object: Arc<Auxiliary>, change: &AuxiliaryChange) -> Result<()> {
    let mut changed = Auxiliary::clone(&object);
    match change {
        AuxiliaryChange::Owner(role) => {
            let role = role_lookup::resolve(backend, role)?;
            if object.as_event_trigger().is_some() && !backend.catalog().role(role).is_some_and(|it| it.superuser) {
                let error = error!(
                    INSUFFICIENT_PRIVILEGE,
                    "permission denied to change owner of event trigger \"{}\"", object.name
                );
                return Err(error.hint("The owner of an event trigger must be a superuser."));
            }
            return owner::set_owner(backend, &Object::Auxiliary(object), role).await;
        }
        AuxiliaryChange::Rename(name) => changed.name.clone_from(name),
        AuxiliaryChange::SetSchema(schema) => {
            let name = QualifiedName { schema: Some(schema.clone()), ..QualifiedName::bare(&object.name, 0) };
            changed.schema = Some(place(backend, &name).await?);
            if [object.schema, changed.schema]
                .iter()
                .flatten()
                .any(|it| backend.catalog().name_of(*it).starts_with("pg_temp_"))
            {
                bail!(FEATURE_NOT_SUPPORTED, "cannot move objects into or out of temporary schemas");
            }
        }
        AuxiliaryChange::Attributes(attributes) => return operator::alter(backend, &object, attributes).await,
        AuxiliaryChange::Target(target) => return statistics::set_target(backend, object.oid, *target).await,
        AuxiliaryChange::Firing(firing) => return event_trigger::set_firing(backend, object.oid, *firing).await,
    }
    let catalog = backend.catalog();
    let is_moved = changed.schema != object.schema || matches!(change, AuxiliaryChange::Rename(_));
    if is_moved && catalog.find(changed.namespace(), &changed.key()).is_some() {
        let place = changed.schema.map(|it| format!(" in schema \"{}\"", catalog.name_of(it))).unwrap_or_default();
        return Err(error!(DUPLICATE_OBJECT, "{} \"{}\" already exists{place}", changed.kind().noun(), changed.name));
    }
    let edit = move |it: &mut Auxiliary| (it.name, it.schema) = (changed.name.clone(), changed.schema);
    backend.editor().edit(object.oid, Part::Main, edit).await
}
