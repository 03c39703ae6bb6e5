//! Operators by their names, as `regoper` and `regoperator` read and print them.

use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::auxiliary::operator_signature;
use tuplock_catalog::{Catalog, NameScope};
use tuplock_syntax::ast::{AuxiliaryKind, QualifiedName};
use tuplock_syntax::{parse_qualified_name, quote_identifier};
use tuplock_types::{Operator, Type, all_operators, oids, operators, spell_types};

use crate::backend::Backend;
use crate::reg_names::signature;

struct Listed<'a> {
    oid: Oid,
    name: &'a str,
    schema: Oid,
    operands: Vec<Type>,
}

fn built_in(catalog: &Catalog, Operator { signature, .. }: &Operator) -> Option<Listed<'static>> {
    let (oid, schema) = (oids::operator(signature)?, catalog.schema_of_entry(signature.oid)?);
    Some(Listed { oid, name: signature.name, schema, operands: signature.args.to_vec() })
}

fn users(catalog: &Catalog) -> impl Iterator<Item = Listed<'_>> {
    let all = catalog.auxiliaries(AuxiliaryKind::Operator);
    all.filter_map(|it| Some(Listed { oid: it.oid, name: &it.name, schema: it.schema?, operands: it.types() }))
}

/// The operators that a name may mean. One hides those with its operands that are later in the search path.
fn overloads<'a>(backend: &Backend, catalog: &'a Catalog, name: &QualifiedName) -> Result<Vec<Listed<'a>>> {
    let mut found: Vec<Listed<'a>> = Vec::new();
    for schema in backend.function_schemas(catalog, name)? {
        let namesakes = users(catalog).filter(|it| it.name == name.name);
        for listed in namesakes.chain(operators(&name.name).iter().filter_map(|it| built_in(catalog, it))) {
            if listed.schema == schema && !found.iter().any(|it| it.operands == listed.operands) {
                found.push(listed);
            }
        }
    }
    Ok(found)
}

pub fn name_of(backend: &Backend, reg: Type, oid: Oid) -> Option<String> {
    let catalog = backend.catalog();
    let own =
        users(&catalog).chain(all_operators().filter_map(|it| built_in(&catalog, it))).find(|it| it.oid == oid)?;
    let namesakes = overloads(backend, &catalog, &QualifiedName::bare(own.name, 0)).ok()?;
    let name = match namesakes.iter().any(|it| it.oid == oid) && (reg == Type::REGOPERATOR || namesakes.len() == 1) {
        true => own.name.to_owned(),
        false => format!("{}.{}", quote_identifier(catalog.name_of(own.schema)), own.name),
    };
    Some(if reg == Type::REGOPER { name } else { spell_types(operator_signature(&name, &own.operands), backend) })
}

pub fn oid_of(backend: &Backend, reg: Type, text: &str) -> Result<Oid> {
    let (catalog, missing) = (backend.catalog(), || error!(UNDEFINED_FUNCTION, "operator does not exist: {text}"));
    if reg == Type::REGOPER {
        return match &overloads(backend, &catalog, &parse_qualified_name(text)?)?[..] {
            [] => Err(missing()),
            [only] => Ok(only.oid),
            _ => bail!(AMBIGUOUS_FUNCTION, "more than one operator named {text}"),
        };
    }
    let (name, written) = signature(text)?;
    let given = written.iter().filter(|it| !it.eq_ignore_ascii_case("none"));
    let types = given.map(|it| Ok(Type::REGTYPE.input(it, backend)?.as_oid())).collect::<Result<Vec<_>>>()?;
    match written[..] {
        [_] => Err(error!(UNDEFINED_PARAMETER, "missing argument")
            .hint("Use NONE to denote the missing argument of a unary operator.")),
        [_, right] if right.eq_ignore_ascii_case("none") => Err(missing()),
        [_, _] => {
            let all = overloads(backend, &catalog, &parse_qualified_name(name)?)?;
            let takes_them = |it: &&Listed<'_>| it.operands.iter().map(|ty| ty.oid()).eq(types.iter().copied());
            all.iter().find(takes_them).map(|it| it.oid).ok_or_else(missing)
        }
        _ => Err(error!(TOO_MANY_ARGUMENTS, "too many arguments").hint("Provide two argument types for operator.")),
    }
}
