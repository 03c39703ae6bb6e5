//! `CREATE OPERATOR` and `ALTER OPERATOR ... SET`.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::auxiliary::{self, Body, UserOperator};
use tuplock_catalog::bootstrap::PG_CATALOG;
use tuplock_catalog::{Auxiliary, NameScope, Namespace, Part};
use tuplock_syntax::ast::{Attribute, AuxiliaryKind, QualifiedName};
use tuplock_types::{Type, oids, operators};

use crate::attributes::Attributes;
use crate::function::support;

const CHANGEABLE: &str = "commutator negator restrict join hashes merges";
const FIXED: &str = "leftarg rightarg function procedure";
/// Each of these means `merges`.
const OBSOLETE: &str = "sort1 sort2 ltcmp gtcmp";

/// The two ways in which operators name each other.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Commutator,
    Negator,
}

impl Link {
    fn name(self) -> &'static str {
        ["commutator", "negator"][self as usize]
    }

    fn of(self, operator: &mut UserOperator) -> &mut Option<Oid> {
        if self == Link::Commutator { &mut operator.commutator } else { &mut operator.negator }
    }
}

fn missing(name: &QualifiedName, operands: &[Type]) -> Error {
    let mut words: Vec<_> = operands.iter().map(Type::to_string).collect();
    words.insert(operands.len() - 1, name.to_string());
    error!(UNDEFINED_FUNCTION, "operator does not exist: {}", words.join(" "))
}

fn find_built_in(backend: &Backend, name: &QualifiedName, operands: &[Type]) -> Option<Oid> {
    let (catalog, mut signatures) = (backend.catalog(), operators(&name.name).iter().map(|it| &it.signature));
    let found =
        signatures.find(|it| it.args == operands && backend.reaches_entry(&catalog, it.oid, name.schema.as_deref()));
    oids::operator(found?)
}

fn find_any(backend: &Backend, name: &QualifiedName, operands: &[Type]) -> Result<Option<Oid>> {
    let own = auxiliary::find(backend, AuxiliaryKind::Operator, name, operands)?;
    Ok(own.map(|it| it.oid).or_else(|| find_built_in(backend, name, operands)))
}

pub fn require_operator(backend: &Backend, name: &QualifiedName, operands: &[Type]) -> Result<Oid> {
    find_any(backend, name, operands)?.ok_or_else(|| missing(name, operands))
}

pub fn find_users(backend: &Backend, name: &QualifiedName, operands: &[Type]) -> Result<Arc<Auxiliary>> {
    let oid = require_operator(backend, name, operands)?;
    backend.catalog().auxiliary(oid).cloned().ok_or_else(|| Error::unsupported("changes to built-in operators"))
}

pub async fn create(backend: &Backend, name: &QualifiedName, attributes: &[Attribute]) -> Result<()> {
    let schema = crate::create::place_routine(backend, name).await.map_err(Error::without_position)?;
    let attributes = Attributes(attributes);
    attributes.warn_of_unknown(backend, "operator", &[CHANGEABLE, FIXED, OBSOLETE].join(" "));
    let Some(function) = attributes.name("function")?.or(attributes.name("procedure")?) else {
        bail!(INVALID_FUNCTION_DEFINITION, "operator function must be specified");
    };
    let operands = match (attributes.ty(backend, "leftarg")?, attributes.ty(backend, "rightarg")?) {
        (None, None) => bail!(INVALID_FUNCTION_DEFINITION, "operator argument types must be specified"),
        (_, None) => {
            let error = error!(INVALID_FUNCTION_DEFINITION, "operator right argument type must be specified");
            return Err(error.detail("Postfix operators are not supported."));
        }
        (left, right) => Vec::from_iter(left.into_iter().chain(right)),
    };
    backend.catalog().require_types(backend.current_user(), operands.iter().copied())?;
    let function = support::exact(backend, function, &operands)?;
    support::require_callable(backend, &function)?;
    backend.catalog().require_types(backend.current_user(), [function.result])?;
    let key = auxiliary::key(&name.name, &operands);
    let merges = attributes.0.iter().any(|it| OBSOLETE.split(' ').any(|name| name == it.name));
    let mut operator =
        UserOperator { operands, function: Some((function.oid, function.result)), merges, ..UserOperator::default() };
    set_attributes(backend, &mut operator, attributes)?;
    let catalog = backend.catalog();
    let oid = match catalog
        .find(Namespace::Auxiliary(AuxiliaryKind::Operator, schema), &key)
        .and_then(|it| it.as_auxiliary())
    {
        Some(old) if old.as_operator().is_some_and(|it| it.function.is_some()) => {
            bail!(DUPLICATE_FUNCTION, "operator {} already exists", name.name)
        }
        Some(shell) => super::require_owner(backend, shell).map(|()| shell.oid)?,
        None if schema == PG_CATALOG && find_built_in(backend, name, &operator.operands).is_some() => {
            bail!(DUPLICATE_FUNCTION, "operator {} already exists", name.name)
        }
        None => {
            let (oid, shell) = (backend.engine.new_oid(), UserOperator { function: None, ..operator.clone() });
            super::add(backend, oid, &name.name, Some(schema), Body::Operator(shell)).await.map(|()| oid)?
        }
    };
    link_and_store(backend, oid, operator, attributes).await
}

pub async fn alter(backend: &Backend, object: &Auxiliary, attributes: &[Attribute]) -> Result<()> {
    let (Some(old), is_in) =
        (object.as_operator(), |names: &str, it: &Attribute| names.split(' ').any(|name| name == it.name))
    else {
        return Ok(());
    };
    if let Some(other) = attributes.iter().find(|it| !is_in(CHANGEABLE, it)) {
        let problem = if is_in(FIXED, other) { "cannot be changed" } else { "not recognized" };
        bail!(SYNTAX_ERROR, "operator attribute \"{}\" {problem}", other.name);
    }
    let mut operator = old.clone();
    set_attributes(backend, &mut operator, Attributes(attributes))?;
    let unset = [("merges", old.merges && !operator.merges), ("hashes", old.hashes && !operator.hashes)];
    if let Some((name, _)) = unset.into_iter().find(|it| it.1) {
        return Err(already_set(name));
    }
    link_and_store(backend, object.oid, operator, Attributes(attributes)).await
}

fn already_set(attribute: &str) -> Error {
    error!(
        INVALID_FUNCTION_DEFINITION,
        "operator attribute \"{attribute}\" cannot be changed if it has already been set"
    )
}

/// Sets all but the links, and checks that the operator can have what it is given.
fn set_attributes(backend: &Backend, operator: &mut UserOperator, attributes: Attributes<'_>) -> Result<()> {
    let of_scan = [Type::INTERNAL, Type::OID, Type::INTERNAL, Type::INT4];
    let of_join = [Type::INTERNAL, Type::OID, Type::INTERNAL, Type::INT2, Type::INTERNAL];
    for (name, estimator, inputs) in
        [("restrict", &mut operator.restrict, &of_scan[..]), ("join", &mut operator.join, &of_join[..])]
    {
        if let Some(given) = attributes.find(name) {
            let function = if given.value.is_some() { attributes.name(name)? } else { None };
            *estimator = function.map(|it| support::exact(backend, it, inputs)).transpose()?.map(|it| it.oid);
        }
    }
    operator.hashes = attributes.flag("hashes")?.unwrap_or(operator.hashes);
    operator.merges = attributes.flag("merges")?.unwrap_or(operator.merges);
    let of_both = [
        (operator.join.is_some(), "have join selectivity"),
        (operator.merges, "merge join"),
        (operator.hashes, "hash"),
    ];
    let of_binary = [(attributes.find("commutator").is_some(), "have commutators")];
    let of_boolean = [
        (attributes.find("negator").is_some(), "have negators"),
        (operator.restrict.is_some(), "have restriction selectivity"),
    ];
    let is_boolean = operator.function.is_some_and(|it| it.1 == Type::BOOL);
    for (kind, is_of_kind, own) in
        [("binary", operator.operands.len() == 2, &of_binary[..]), ("boolean", is_boolean, &of_boolean[..])]
    {
        if let Some((_, what)) = own.iter().chain(&of_both).find(|it| it.0 && !is_of_kind) {
            bail!(INVALID_FUNCTION_DEFINITION, "only {kind} operators can {what}");
        }
    }
    Ok(())
}

/// Makes the operator and those that it names point at each other. One that does not exist yet becomes a shell.
async fn link_and_store(
    backend: &Backend,
    oid: Oid,
    mut operator: UserOperator,
    attributes: Attributes<'_>,
) -> Result<()> {
    for link in [Link::Commutator, Link::Negator] {
        let Some(name) = attributes.name(link.name())? else { continue };
        let mut operands = operator.operands.clone();
        if link == Link::Commutator {
            operands.reverse();
        }
        let other = match find_any(backend, name, &operands)? {
            Some(other) if other == oid && link == Link::Negator => {
                bail!(INVALID_FUNCTION_DEFINITION, "operator cannot be its own negator")
            }
            Some(other) => other,
            None => {
                let (schema, other) = (super::place(backend, name).await?, backend.engine.new_oid());
                let shell = Body::Operator(UserOperator { operands, ..UserOperator::default() });
                super::add(backend, other, &name.name, Some(schema), shell).await.map(|()| other)?
            }
        };
        let catalog = backend.catalog();
        if catalog.linked_operator(link.of(&mut operator).replace(other)).is_some_and(|old| old != other) {
            return Err(already_set(link.name()));
        }
        let Some(partner) = catalog.auxiliary(other).filter(|_| other != oid) else { continue };
        super::require_owner(backend, partner)?;
        let mut changed = partner.as_operator().cloned().unwrap_or_default();
        if let Some(third) = catalog.linked_operator(link.of(&mut changed).replace(oid)).filter(|it| *it != oid) {
            let (link, third) = (link.name(), catalog.name_of(third));
            bail!(
                INVALID_FUNCTION_DEFINITION,
                "{link} operator {} is already the {link} of operator {third}",
                partner.name
            );
        }
        store(backend, other, changed).await?;
    }
    store(backend, oid, operator).await
}

async fn store(backend: &Backend, oid: Oid, operator: UserOperator) -> Result<()> {
    backend.editor().edit(oid, Part::Main, move |it: &mut Auxiliary| it.body = Body::Operator(operator.clone())).await
}
