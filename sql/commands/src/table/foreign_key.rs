//! Reads a `FOREIGN KEY` clause: locks the referenced table, and finds the key that it means.

use std::collections::BTreeSet;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{
    Catalog, ColumnDefault, Constraint, ForeignKey, Index, IndexState, Persistence, Privileges, ReferentialAction,
    Relation, Timing, locks,
};
use tuplock_executor::constraints;
use tuplock_syntax::ast;
use tuplock_types::{Cast, Coercion};

/// `name` gives the constraint's name for these columns.
pub async fn resolve(
    backend: &Backend,
    table: &Relation,
    written: &ast::ForeignKey,
    name: impl Fn(&[usize]) -> String,
) -> Result<ForeignKey> {
    let referenced = backend.open_relation(&written.table, locks::ADD_FOREIGN_KEY, |_, _| Ok(())).await?;
    if !referenced.is_table() || referenced.is_foreign() {
        bail!(WRONG_OBJECT_TYPE, "referenced relation \"{}\" is not a table", referenced.name);
    }
    check_persistence(table.persistence, referenced.persistence)?;
    let (catalog, columns) = (backend.catalog(), positions(table, &written.columns)?);
    let set_on_delete = if written.delete_set_columns.is_empty() {
        columns.clone()
    } else {
        let (mut listed, mut seen) = (positions(table, &written.delete_set_columns)?, BTreeSet::new());
        listed.retain(|column| seen.insert(*column));
        listed
    };
    if let Some(stray) = set_on_delete.iter().find(|column| !columns.contains(column)) {
        bail!(
            INVALID_COLUMN_REFERENCE,
            "column \"{}\" referenced in ON DELETE SET action must be part of foreign key",
            table.columns[*stray].name
        );
    }
    let (index, referenced_columns) = referenced_key(&catalog, &referenced, written)?;
    check_period(catalog.open(index)?.require_index()?, written)?;
    catalog.require_on_columns(backend.current_user(), &referenced, Privileges::REFERENCES, &referenced_columns)?;
    if columns.len() != referenced_columns.len() {
        bail!(INVALID_FOREIGN_KEY, "number of referencing and referenced columns for foreign key disagree");
    }
    let (on_update, on_delete) = (action(written.on_update), action(written.on_delete));
    let key = ForeignKey {
        columns,
        referenced: referenced.oid,
        referenced_columns,
        index,
        has_period: written.period,
        match_full: written.match_full,
        on_update,
        on_delete,
        set_on_delete,
    };
    check_generated(table, &key)?;
    check_types(&backend.catalog(), table, &referenced, &key, &name(&key.columns)).map(|()| key)
}

/// PostgreSQL enforces a key with triggers on both tables. These are the locks of creating them.
pub async fn lock_to_enforce(backend: &Backend, constraint: &Constraint) -> Result<()> {
    let Some(key) = constraint.as_foreign_key().filter(|_| constraint.enforced) else { return Ok(()) };
    for (own, other) in [(key.referenced, constraint.table), (constraint.table, key.referenced)] {
        backend.lock_relation(own, locks::ADD_FOREIGN_KEY).await?;
        backend.lock_relation(other, locks::SELECT).await?;
    }
    Ok(())
}

fn action(written: ast::ReferentialAction) -> ReferentialAction {
    match written {
        ast::ReferentialAction::NoAction => ReferentialAction::NoAction,
        ast::ReferentialAction::Restrict => ReferentialAction::Restrict,
        ast::ReferentialAction::Cascade => ReferentialAction::Cascade,
        ast::ReferentialAction::SetNull => ReferentialAction::SetNull,
        ast::ReferentialAction::SetDefault => ReferentialAction::SetDefault,
    }
}

fn check_persistence(own: Persistence, referenced: Persistence) -> Result<()> {
    let (own, allowed) = match (own, referenced) {
        (Persistence::Permanent, Persistence::Unlogged | Persistence::Temporary) => ("permanent", "permanent"),
        (Persistence::Unlogged, Persistence::Temporary) => ("unlogged", "permanent or unlogged"),
        (Persistence::Temporary, Persistence::Permanent | Persistence::Unlogged) => ("temporary", "temporary"),
        _ => return Ok(()),
    };
    bail!(INVALID_TABLE_DEFINITION, "constraints on {own} tables may reference only {allowed} tables")
}

fn positions(table: &Relation, names: &[String]) -> Result<Vec<usize>> {
    let missing = |name| match SystemColumn::named(name) {
        Some(_) => error!(FEATURE_NOT_SUPPORTED, "system columns cannot be used in foreign keys"),
        None => error!(UNDEFINED_COLUMN, "column \"{name}\" referenced in foreign key constraint does not exist"),
    };
    names.iter().map(|name| table.column_named(name).ok_or_else(|| missing(name))).collect()
}

/// The unique index on the named columns, or the primary key's if none are named.
fn referenced_key(catalog: &Catalog, table: &Relation, written: &ast::ForeignKey) -> Result<(Oid, Vec<usize>)> {
    let names = &written.referenced_columns;
    let is_deferrable =
        |index: Oid| catalog.constraint_of_index(index).is_some_and(|it| it.timing != Timing::NotDeferrable);
    let name = &table.name;
    if names.is_empty() {
        return match catalog.primary_key(table.oid) {
            Some((index, _)) if is_deferrable(index) => {
                bail!(
                    OBJECT_NOT_IN_PREREQUISITE_STATE,
                    "cannot use a deferrable primary key for referenced table \"{name}\""
                )
            }
            Some(key) => Ok(key),
            None => bail!(UNDEFINED_OBJECT, "there is no primary key for referenced table \"{name}\""),
        };
    }
    let columns = positions(table, names)?;
    if written.period != written.referenced_period {
        return Err(one_sided_period(written));
    }
    if (1..columns.len()).any(|position| columns[..position].contains(&columns[position])) {
        bail!(INVALID_FOREIGN_KEY, "foreign key referenced-columns list must not contain duplicates");
    }
    let fits = catalog.indexes(table.oid).filter(|(_, index)| {
        let same = index
            .key_columns()
            .is_some_and(|own| own.len() == columns.len() && columns.iter().all(|it| own.contains(it)));
        let ends_in_period =
            || index.is_temporal() && index.key_columns().is_some_and(|own| own.last() == columns.last());
        same && (!written.period || ends_in_period())
            && index.unique
            && index.predicate.is_none()
            && index.state == IndexState::Valid
    });
    match fits.map(|(relation, _)| relation.oid).min_by_key(|index| is_deferrable(*index)) {
        Some(index) if is_deferrable(index) => {
            bail!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "cannot use a deferrable unique constraint for referenced table \"{name}\""
            )
        }
        Some(index) => Ok((index, columns)),
        None => bail!(
            INVALID_FOREIGN_KEY,
            "there is no unique constraint matching given keys for referenced table \"{name}\""
        ),
    }
}

fn one_sided_period(written: &ast::ForeignKey) -> Error {
    let (with, without) = if written.period { ("referencing", "referenced") } else { ("referenced", "referencing") };
    error!(INVALID_FOREIGN_KEY, "foreign key uses PERIOD on the {with} table but not the {without} table")
}

/// `index` is the referenced one.
fn check_period(index: &Index, written: &ast::ForeignKey) -> Result<()> {
    if written.period != index.is_temporal() {
        if written.referenced_columns.is_empty() {
            return Err(one_sided_period(written));
        }
        bail!(INVALID_FOREIGN_KEY, "foreign key must use PERIOD when referencing a primary key using WITHOUT OVERLAPS");
    }
    for (event, action) in [("UPDATE", written.on_update), ("DELETE", written.on_delete)] {
        if written.period && action != ast::ReferentialAction::NoAction {
            bail!(FEATURE_NOT_SUPPORTED, "unsupported ON {event} action for foreign key constraint using PERIOD");
        }
    }
    Ok(())
}

fn check_generated(table: &Relation, key: &ForeignKey) -> Result<()> {
    use ReferentialAction::*;
    for column in key.columns.iter().map(|it| &table.columns[*it]).filter(|it| it.is_generated()) {
        let event = match (key.on_update, key.on_delete) {
            (SetNull | SetDefault | Cascade, _) => "UPDATE",
            (_, SetNull | SetDefault) => "DELETE",
            _ if matches!(column.default, Some(ColumnDefault::Virtual(_))) => {
                bail!(FEATURE_NOT_SUPPORTED, "foreign key constraints on virtual generated columns are not supported")
            }
            _ => continue,
        };
        bail!(SYNTAX_ERROR, "invalid ON {event} action for foreign key constraint containing generated column");
    }
    Ok(())
}

pub fn check_types(
    catalog: &tuplock_catalog::Catalog,
    table: &Relation,
    referenced: &Relation,
    key: &ForeignKey,
    name: &str,
) -> Result<()> {
    for (own, other) in
        key.columns.iter().zip(&key.referenced_columns).map(|(a, b)| (&table.columns[*a], &referenced.columns[*b]))
    {
        // A GiST index has no operators between different types.
        let shares_operators = if key.has_period {
            own.ty.base() == other.ty.base()
        } else {
            constraints::share_operators(own.ty, other.ty)
        };
        if !shares_operators && Cast::find(own.ty, other.ty, Coercion::Implicit).is_none() {
            return Err(error!(DATATYPE_MISMATCH, "foreign key constraint \"{name}\" cannot be implemented").detail(format!(
                "Key columns \"{}\" of the referencing table and \"{}\" of the referenced table are of incompatible types: {} and {}.",
                own.name, other.name, own.ty, other.ty
            )));
        }
        if let [Some(ours), Some(theirs)] = [own, other].map(|it| catalog.collation(it.collation()))
            && ours.oid != theirs.oid
            && !(ours.definition.deterministic && theirs.definition.deterministic)
        {
            return Err(error!(COLLATION_MISMATCH, "foreign key constraint \"{name}\" cannot be implemented").detail(format!(
                "Key columns \"{}\" of the referencing table and \"{}\" of the referenced table have incompatible collations: \"{}\" and \"{}\".  If either collation is nondeterministic, then both collations have to be the same.",
                own.name, other.name, ours.name, theirs.name
            )));
        }
    }
    Ok(())
}
