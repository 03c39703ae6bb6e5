//! The auxiliary objects: how a statement names one, and `ALTER` and `DROP`.

mod cast;
pub mod foreign_data;
mod operator;
mod publication;
mod published;
pub mod statistics;
pub mod tablespace;

use std::rc::Rc;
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

use crate::options::Subject;
use crate::{create, drop, event_trigger, options, owner, role_lookup};

pub async fn run(backend: &Rc<Backend>, statement: &AuxiliaryStatement) -> Result<()> {
    match statement {
        AuxiliaryStatement::CreateOperator { name, attributes } => operator::create(backend, name, attributes).await,
        AuxiliaryStatement::CreateCast(it) => cast::create(backend, it).await,
        AuxiliaryStatement::CreateStatistics(it) => statistics::create(backend, it).await,
        AuxiliaryStatement::CreateEventTrigger(it) => event_trigger::create(backend, it).await,
        AuxiliaryStatement::CreateWrapper(name, clauses) => foreign_data::create_wrapper(backend, name, clauses).await,
        AuxiliaryStatement::AlterWrapper(name, clauses) => foreign_data::alter_wrapper(backend, name, clauses).await,
        AuxiliaryStatement::CreateServer(it) => foreign_data::create_server(backend, it).await,
        AuxiliaryStatement::UserMapping(it) => foreign_data::user_mapping(backend, it).await,
        AuxiliaryStatement::CreatePublication(it) => publication::create(backend, it).await,
        AuxiliaryStatement::CreateTablespace(it) => tablespace::create(backend, it).await,
        AuxiliaryStatement::Alter { name, if_exists, change } => {
            let is_moved = matches!(change, AuxiliaryChange::Rename(_) | AuxiliaryChange::SetSchema(_));
            let is_given =
                matches!((change, name), (AuxiliaryChange::Owner(_), it) if !matches!(it, AuxiliaryName::Bare(..)));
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
                match unless_missing(backend, name, found, *if_exists)? {
                    Some(it) if it.as_tablespace().is_some() => tablespace::remove(backend, &it).await?,
                    found => oids.extend(found.map(|it| it.oid)),
                }
            }
            drop::objects(backend, &oids, *behavior).await
        }
    }
}

/// Adds an object, which the current user owns unless it is a cast.
pub async fn add(backend: &Backend, oid: Oid, name: &str, schema: Option<Oid>, body: Body) -> Result<()> {
    let owner = (!matches!(body, Body::Cast(_))).then(|| backend.current_user());
    backend.editor().create(Auxiliary { schema, ..Auxiliary::new(oid, name, owner, body) }).await?;
    role_lookup::depend_on(backend, owner).await
}

async fn replace(backend: &Backend, oid: Oid, body: Body) -> Result<()> {
    backend.editor().edit(oid, Part::Main, move |it: &mut Auxiliary| it.body = body.clone()).await
}

fn require_free_name(backend: &Backend, kind: AuxiliaryKind, name: &str) -> Result<()> {
    match backend.catalog().find(Namespace::Auxiliary(kind, Oid::INVALID), name) {
        Some(_) => bail!(DUPLICATE_OBJECT, "{} \"{name}\" already exists", kind.noun()),
        None => Ok(()),
    }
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
        AuxiliaryName::Bare(kind, name) => backend.catalog().auxiliary_named(*kind, name),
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

async fn alter(backend: &Rc<Backend>, object: Arc<Auxiliary>, change: &AuxiliaryChange) -> Result<()> {
    let mut changed = Auxiliary::clone(&object);
    match change {
        AuxiliaryChange::Owner(role) => {
            let role = role_lookup::resolve(backend, role)?;
            let (noun, needs_superuser) =
                (object.kind().noun(), matches!(object.body, Body::EventTrigger(_) | Body::Wrapper(_)));
            if needs_superuser && !backend.catalog().is_superuser(role) {
                let error =
                    error!(INSUFFICIENT_PRIVILEGE, "permission denied to change owner of {noun} \"{}\"", object.name);
                let article = if noun.starts_with('e') { "an" } else { "a" };
                return Err(error.hint(format!("The owner of {article} {noun} must be a superuser.")));
            }
            return owner::set_owner(backend, &Object::Auxiliary(object), role).await;
        }
        AuxiliaryChange::Rename(name) => {
            object.as_tablespace().map_or(Ok(()), |_| tablespace::require_unreserved(name))?;
            changed.name.clone_from(name)
        }
        AuxiliaryChange::Server { version, options } => {
            return foreign_data::alter_server(backend, &object, version, options).await;
        }
        AuxiliaryChange::Members(action, members) => {
            return publication::change_members(backend, &object, *action, members).await;
        }
        AuxiliaryChange::SetOptions(list) | AuxiliaryChange::ResetOptions(list) => {
            return match &object.body {
                Body::Publication(it) => publication::set_options(backend, &object, it, list).await,
                Body::Tablespace(it) => {
                    let all = match change {
                        AuxiliaryChange::SetOptions(_) => options::set(Subject::Tablespace, &it.options, list)?,
                        _ => options::reset(&it.options, list),
                    };
                    tablespace::set_options(backend, object.oid, it, all).await
                }
                _ => Ok(()),
            };
        }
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
