//! Carries out a `GRANT` or `REVOKE` on the lists of one object, as far as its user may.

use std::collections::BTreeMap;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Severity, bail, error};
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{
    Catalog, Facet, Grant, Grants, Object, Part, Privileges, Relation, RelationKind, bootstrap, built_in_functions,
    grants,
};
use tuplock_syntax::ast::GrantAction;
use tuplock_types::Type;

use super::Request;
use crate::role_lookup::{self, mentioned};

pub async fn change(backend: &Backend, oid: Oid, facet: Facet, request: &Request) -> Result<()> {
    let _held = backend.editor().hold_still(oid).await?;
    let catalog = backend.catalog();
    let object = catalog.get(oid).ok_or_else(|| error!(INTERNAL_ERROR, "cache lookup failed for relation {oid}"))?;
    let applicable = if facet == Facet::Whole { grants::applicable(object) } else { facet.applicable() };
    let wanted = request.privileges.unwrap_or(Privileges::ALL) & applicable;
    let relation = object.as_relation().filter(|_| facet == Facet::Whole);
    let columns = relation.map(|it| columns(it, request, wanted)).transpose()?.unwrap_or_default();
    if !wanted.is_empty() {
        change_list(backend, (object, facet), request, (wanted, request.privileges.is_none())).await?;
    }
    // The user's grant options may have changed with the table's own list.
    let catalog = backend.catalog();
    for (column, wanted) in columns.into_values() {
        let subject = (catalog.get(oid).unwrap_or(object), Facet::Column(column));
        change_list(backend, subject, request, (wanted, wanted == Privileges::OF_COLUMN)).await?;
    }
    Ok(())
}

/// Returns the columns that a request is about, by their numbers on PostgreSQL. To revoke on a table is also to revoke
/// on each of its columns.
fn columns(
    relation: &Relation,
    request: &Request,
    on_table: Privileges,
) -> Result<BTreeMap<isize, (usize, Privileges)>> {
    let mut all = BTreeMap::new();
    let mut add = |column: usize, privileges: Privileges| {
        let number = SystemColumn::at(column).map_or(column as isize, |it| -1 - it as isize);
        let entry = all.entry(number).or_insert((column, Privileges::NONE));
        entry.1 = entry.1 | privileges;
    };
    let system = || SystemColumn::all().filter(|_| !matches!(relation.kind, RelationKind::View(_)));
    let implied = on_table & Privileges::OF_COLUMN;
    if request.action != GrantAction::Grant && !implied.is_empty() {
        system()
            .map(SystemColumn::position)
            .chain(relation.live_columns().map(|it| it.0))
            .for_each(|it| add(it, implied));
    }
    for (name, privileges) in &request.columns {
        let of_system = system().find(|it| it.name() == name).map(SystemColumn::position);
        add(of_system.map_or_else(|| relation.require_column(name), Ok)?, *privileges);
    }
    Ok(all)
}

/// `is_all` says that the statement asks for all privileges, and so is content with those that its user can give.
async fn change_list(
    backend: &Backend,
    (object, facet): (&Object, Facet),
    request: &Request,
    (wanted, is_all): (Privileges, bool),
) -> Result<()> {
    let catalog = backend.catalog();
    let mut grants = Grants::on(&catalog, object, facet);
    let (before, mut offered) = (grants.list.clone(), grants.clone());
    if let Facet::Column(_) = facet {
        offered.list.extend(Grants::of(&catalog, object).list);
    }
    let (grantor, privileges) = offered.best_grantor(backend.current_user(), wanted);
    let (noun, name) = subject(object, facet);
    let quoted = if let Facet::Column(_) = facet { format!("{noun} {name}") } else { format!("\"{name}\"") };
    if privileges.is_empty() && !has_some_privilege(&catalog, grantor, object, facet) {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {noun} {name}");
    }
    if privileges.is_empty() || (privileges != wanted && !is_all) {
        backend.notice(shortfall(request.action, privileges, &quoted));
    }
    request.apply(&mut grants, grantor, privileges)?;
    if matches!(facet, Facet::Column(_)) && before.is_empty() && grants.list.is_empty() {
        return Ok(());
    }
    let newly_mentioned = &mentioned(&grants.list) - &mentioned(&before);
    store(backend, object, facet, grants.list).await?;
    role_lookup::depend_on(backend, newly_mentioned).await
}

/// Returns the noun and the name by which messages know a facet.
pub fn subject(object: &Object, facet: Facet) -> (&'static str, String) {
    let name = object.name();
    match (facet, object.as_relation()) {
        (Facet::Column(column), Some(relation)) => {
            let own = SystemColumn::at(column).map_or_else(|| &*relation.columns[column].name, |it| it.name());
            ("column", format!("\"{own}\" of relation \"{name}\""))
        }
        (Facet::Language(oid), _) => {
            ("language", bootstrap::LANGUAGES.iter().find(|it| it.0 == oid).map_or(name, |it| it.1).into())
        }
        (Facet::Function(oid), _) => ("function", built_in_functions::name(oid).unwrap_or(name).into()),
        (Facet::Type(oid), _) => ("type", Type::from_oid(oid).map_or(name, |it| it.name()).into()),
        (Facet::RowType, _) => ("type", name.into()),
        (_, Some(relation)) if relation.as_sequence().is_none() => ("table", name.into()),
        _ => (object.noun(), name.into()),
    }
}

fn has_some_privilege(catalog: &Catalog, role: Oid, object: &Object, facet: Facet) -> bool {
    let held = match (object, facet) {
        (Object::Relation(it), Facet::Column(column)) => {
            catalog.column_privileges(role, it, column) & Privileges::OF_COLUMN
        }
        (Object::Relation(it), Facet::Whole) => catalog.relation_privileges(role, it) & grants::applicable(object),
        (Object::Schema(it), Facet::Whole) => catalog.schema_privileges(role, it),
        _ => Grants::on(catalog, object, facet).held_by(role),
    };
    !held.is_empty()
}

fn shortfall(action: GrantAction, done: Privileges, subject: &str) -> Error {
    let amount = if done.is_empty() { "no" } else { "not all" };
    let warning = match action {
        GrantAction::Grant => error!(PRIVILEGE_NOT_GRANTED, "{amount} privileges were granted for {subject}"),
        GrantAction::Revoke(_) => error!(PRIVILEGE_NOT_REVOKED, "{amount} privileges could be revoked for {subject}"),
    };
    warning.severity(Severity::Warning)
}

/// `list` was worked out from `read`, and must not replace what another transaction has committed since.
pub async fn store(backend: &Backend, read: &Object, facet: Facet, list: Vec<Grant>) -> Result<()> {
    let (editor, oid) = (backend.editor(), read.oid());
    let part = if let Facet::Column(column) = facet { Part::Column(column) } else { Part::Main };
    editor.edit(oid, part, |_: &mut Object| {}).await?;
    if backend
        .catalog()
        .get(oid)
        .is_none_or(|now| (now.owner(), now.grants_on(facet)) != (read.owner(), read.grants_on(facet)))
    {
        bail!(INTERNAL_ERROR, "tuple concurrently updated");
    }
    editor.edit(oid, part, move |object: &mut Object| object.set_grants(facet, list.clone())).await
}
