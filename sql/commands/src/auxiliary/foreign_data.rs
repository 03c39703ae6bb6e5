//! Foreign-data wrappers, servers and user mappings.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Severity, bail, error};
use tuplock_catalog::auxiliary::{Body, pair_name};
use tuplock_catalog::foreign_data::{Server, UserMapping, Wrapper};
use tuplock_catalog::privileges::PUBLIC;
use tuplock_catalog::{Auxiliary, Namespace, Object};
use tuplock_syntax::ast::{
    AuxiliaryKind, CreateServer, DropBehavior, MappingAction, OptionChange, RoleSpec, UserMappingStatement,
    WrapperClauses,
};
use tuplock_types::Type;

use super::replace;
use crate::foreign_options::Validation;
use crate::function::support;
use crate::lookup::already_exists;
use crate::role_lookup;

fn class(kind: AuxiliaryKind) -> Oid {
    Namespace::Auxiliary(kind, Oid::INVALID).class()
}

fn require_superuser(backend: &Backend, verb: &str, name: &str) -> Result<()> {
    if !backend.is_superuser() {
        return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to {verb} foreign-data wrapper \"{name}\"")
            .hint(format!("Must be superuser to {verb} a foreign-data wrapper.")));
    }
    Ok(())
}

async fn with_clauses(backend: &Rc<Backend>, mut wrapper: Wrapper, clauses: &WrapperClauses) -> Result<Wrapper> {
    match &clauses.handler {
        Some(Some(name)) => {
            let function = support::exact(backend, name, &[])?;
            if function.result != Type::FDW_HANDLER {
                bail!(WRONG_OBJECT_TYPE, "function {name} must return type fdw_handler");
            }
            wrapper.handler = Some(function.oid);
        }
        Some(None) => wrapper.handler = None,
        None => {}
    }
    match &clauses.validator {
        Some(Some(name)) => {
            let function = support::exact(backend, name, &[Type::TEXT_ARRAY, Type::OID])?;
            support::require_callable(backend, &function)?;
            wrapper.validator = Some(function.oid);
        }
        Some(None) => wrapper.validator = None,
        None => {}
    }
    let validation = Validation { validator: wrapper.validator, class: class(AuxiliaryKind::Wrapper) };
    let options = validation.apply(backend, &wrapper.options, &clauses.options).await?;
    Ok(Wrapper { options, ..wrapper })
}

pub async fn create_wrapper(backend: &Rc<Backend>, name: &str, clauses: &WrapperClauses) -> Result<()> {
    require_superuser(backend, "create", name)?;
    add_wrapper(backend, name, with_clauses(backend, Wrapper::default(), clauses).await?).await
}

pub async fn add_wrapper(backend: &Backend, name: &str, wrapper: Wrapper) -> Result<()> {
    super::require_free_name(backend, AuxiliaryKind::Wrapper, name)?;
    super::add(backend, backend.engine.new_oid(), name, None, Body::Wrapper(wrapper)).await
}

pub async fn alter_wrapper(backend: &Rc<Backend>, name: &str, clauses: &WrapperClauses) -> Result<()> {
    require_superuser(backend, "alter", name)?;
    let object = backend.catalog().auxiliary_named(AuxiliaryKind::Wrapper, name)?;
    let wrapper = with_clauses(backend, object.as_wrapper().cloned().unwrap_or_default(), clauses).await?;
    let warn = |what: &str| {
        backend.notice(error!(WARNING, "changing the foreign-data wrapper {what}").severity(Severity::Warning))
    };
    if clauses.handler.is_some() {
        warn("handler can change behavior of existing foreign tables");
    }
    if matches!(clauses.validator, Some(Some(_))) {
        warn("validator can cause the options for dependent objects to become invalid");
    }
    replace(backend, object.oid, Body::Wrapper(wrapper)).await
}

pub async fn create_server(backend: &Rc<Backend>, statement: &CreateServer) -> Result<()> {
    if let Err(error) = super::require_free_name(backend, AuxiliaryKind::Server, &statement.name) {
        return already_exists(backend, error, statement.if_not_exists);
    }
    let wrapper = backend.catalog().auxiliary_named(AuxiliaryKind::Wrapper, &statement.wrapper)?;
    backend.catalog().require_use(backend.current_user(), &wrapper)?;
    let validation = Validation::by(backend, wrapper.oid, class(AuxiliaryKind::Server));
    let options = validation.apply(backend, &[], &statement.options).await?;
    let server =
        Server { wrapper: wrapper.oid, kind: statement.kind.clone(), version: statement.version.clone(), options };
    super::add(backend, backend.engine.new_oid(), &statement.name, None, Body::Server(server)).await
}

pub async fn alter_server(
    backend: &Rc<Backend>,
    object: &Auxiliary,
    version: &Option<Option<String>>,
    changes: &[OptionChange],
) -> Result<()> {
    let Some(old) = object.as_server() else { return Ok(()) };
    let validation = Validation::by(backend, object.oid, class(AuxiliaryKind::Server));
    let options = validation.apply(backend, &old.options, changes).await?;
    let version = version.as_ref().unwrap_or(&old.version).clone();
    replace(backend, object.oid, Body::Server(Server { version, options, ..old.clone() })).await
}

pub async fn user_mapping(backend: &Rc<Backend>, statement: &UserMappingStatement) -> Result<()> {
    let UserMappingStatement { user, server, action, options } = statement;
    let missing = |error: Error| match action {
        MappingAction::Drop { if_exists: true } => {
            backend.notice(Error::notice(format!("{}, skipping", error.message)));
            Ok(())
        }
        _ => Err(error),
    };
    let (catalog, me) = (backend.catalog(), backend.current_user());
    let user = if *user == RoleSpec::Public { Ok(PUBLIC) } else { role_lookup::resolve(backend, user) };
    let (user, server) = match (user, catalog.auxiliary_named(AuxiliaryKind::Server, server)) {
        (Ok(user), Ok(server)) => (user, server),
        (Err(error), _) | (_, Err(error)) => return missing(error),
    };
    let is_owner = catalog.require_owner_of(me, &Object::Auxiliary(server.clone()));
    is_owner.or_else(|error| if user == me { catalog.require_use(me, &server) } else { Err(error) })?;
    let (key, shown) = (pair_name(server.oid, user), if user == PUBLIC { "public" } else { catalog.name_of(user) });
    let fault = |what: &str| format!("user mapping for \"{shown}\" {what} for server \"{}\"", server.name);
    let validation = Validation::by(backend, server.oid, class(AuxiliaryKind::UserMapping));
    let body = |options| Body::UserMapping(UserMapping { server: server.oid, options });
    match (action, catalog.auxiliary_named(AuxiliaryKind::UserMapping, &key).ok()) {
        (MappingAction::Create { if_not_exists }, Some(_)) => {
            already_exists(backend, error!(DUPLICATE_OBJECT, "{}", fault("already exists")), *if_not_exists)
        }
        (MappingAction::Create { .. }, None) => {
            let (body, owner) =
                (body(validation.apply(backend, &[], options).await?), (user != PUBLIC).then_some(user));
            backend.editor().create(Auxiliary::new(backend.engine.new_oid(), &key, owner, body)).await?;
            role_lookup::depend_on(backend, owner).await
        }
        (MappingAction::Alter, Some(it)) => {
            let current = it.as_user_mapping().map_or(&[][..], |it| &it.options);
            replace(backend, it.oid, body(validation.apply(backend, current, options).await?)).await
        }
        (MappingAction::Drop { .. }, Some(it)) => crate::drop::objects(backend, &[it.oid], DropBehavior::Cascade).await,
        (_, None) => missing(error!(UNDEFINED_OBJECT, "{}", fault("does not exist"))),
    }
}
