//! What a change to a relation's columns means for the users of its row type.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::reshape::Reshape;
use tuplock_catalog::{Catalog, Column, Object, Relation, RelationKind};
use tuplock_types::Type;

use crate::drop;

/// Call this after any statement that may have changed the columns of `before`.
pub fn follow_columns(backend: &Backend, before: &Relation) -> Result<()> {
    let catalog = backend.catalog();
    let Some((after, change)) = catalog.relation(before.oid).and_then(|it| Some((it, Reshape::between(before, it)?)))
    else {
        return Ok(());
    };
    let ty = change.ty;
    require_no_member_of_itself(&catalog, after, after.live_columns().map(|(_, it)| it.ty))?;
    let holders = catalog.columns_holding(after.oid);
    let keys = index_columns(&catalog, after, &holders);
    let describe = |(table, column): &(&Arc<Relation>, usize)| {
        format!("column \"{}.{}\"", table.name, table.columns[*column].name)
    };
    let first = holders.iter().chain(&keys).min_by_key(|(table, column)| table.columns[*column].ty == ty);
    if let Some(column) = first.filter(|_| needs_new_values(before, after)).map(describe) {
        let name = &after.name;
        return Err(match after.is_composite_type() {
            true => error!(FEATURE_NOT_SUPPORTED, "cannot alter type \"{name}\" because {column} uses it"),
            false => error!(FEATURE_NOT_SUPPORTED, "cannot alter table \"{name}\" because {column} uses its row type"),
        });
    }
    let partitioning = holders.iter().filter(|(table, column)| {
        table.partition_key().is_some_and(|it| it.keys.iter().any(|key| key.as_row_column() == Some(*column)))
    });
    if let Some(key) = keys.iter().chain(partitioning).next().filter(|_| change.moves_values()).map(describe) {
        return Err(Error::unsupported(format!(
            "adding or dropping a field of {ty} while {key} is a key of that type"
        )));
    }
    move_fields(backend, before, after, &change)?;
    for holder @ &(table, column) in &holders {
        if !table.columns[column].reshapes.clone().add(&change) {
            return Err(Error::unsupported(format!(
                "giving {ty} a field like one that it has lost, while {} uses it",
                describe(holder)
            )));
        }
        let change = change.clone();
        backend.editor().record_on_relation(table.oid, move |it| _ = it.columns[column].reshapes.add(&change))?;
    }
    let has_constants = |user: &Object| user.trees().into_iter().any(|it| it.named_objects().contains(&after.oid));
    if holders.is_empty()
        && after.reshapes.0.is_empty()
        && !after.is_composite_type()
        && !catalog.referrers(after.oid).any(has_constants)
    {
        return Ok(());
    }
    backend.editor().record_on_relation(after.oid, move |it| _ = it.reshapes.add(&change))
}

pub fn require_no_member_of_itself(
    catalog: &Catalog,
    relation: &Relation,
    fields: impl IntoIterator<Item = Type>,
) -> Result<()> {
    if let Some(ty) = catalog.row_types_in(fields).iter().find(|it| it.oid == relation.oid).and_then(|it| it.row_type())
    {
        bail!(INVALID_TABLE_DEFINITION, "composite type {ty} cannot be made a member of itself");
    }
    Ok(())
}

/// Whether stored rows would have to be converted, or to get a value for a new field.
fn needs_new_values(before: &Relation, after: &Relation) -> bool {
    after.columns.iter().zip(&before.columns).any(|(a, b)| (a.ty, a.typmod) != (b.ty, b.typmod))
        || after.columns.iter().skip(before.columns.len()).any(|it| it.default.is_some())
}

/// The columns of indexes that hold whole values of a row type.
fn index_columns<'a>(
    catalog: &'a Catalog,
    definer: &Relation,
    holders: &[(&Arc<Relation>, usize)],
) -> Vec<(&'a Arc<Relation>, usize)> {
    let users = holders.iter().map(|it| it.0.oid).chain([definer.oid]).flat_map(|oid| catalog.referrers(oid));
    let indexes =
        users.filter_map(Object::as_relation).filter(|it| it.as_index().is_some_and(|it| it.method.has_entries));
    let holds = |it: &Column| catalog.row_types_in([it.ty]).iter().any(|it| it.oid == definer.oid);
    indexes.filter_map(|index| Some((index, index.columns.iter().position(holds)?))).collect()
}

/// A stored expression knows a field by its position and its type. A view is changed to match, and for any other user
/// those must stay as they are.
fn move_fields(backend: &Backend, before: &Relation, after: &Relation, change: &Reshape) -> Result<()> {
    let is_kept = |(position, old): &(usize, &Column)| {
        let new = &after.columns[*position];
        !new.dropped && new.ty == old.ty
    };
    let (catalog, kept) = (backend.catalog(), before.live_columns().take_while(is_kept).count());
    let is_stale = |user: &&Object| {
        let outer: Vec<_> = user.as_rule().into_iter().flat_map(|it| it.rows()).collect();
        user.trees().into_iter().any(|tree| tree.fields_assumed(after.oid, &outer) > kept)
    };
    for user in catalog.referrers(after.oid).filter(is_stale) {
        if !user.as_relation().is_some_and(|it| follow(&mut (**it).clone(), change)) {
            let user = drop::describe(backend, drop::Target::Object(user.oid()));
            return Err(Error::unsupported(format!("changing the fields of {} while {user} uses them", after.name)));
        }
        let change = change.clone();
        backend.editor().record_on_relation(user.oid(), move |it| _ = follow(it, &change))?;
    }
    Ok(())
}

fn follow(view: &mut Relation, change: &Reshape) -> bool {
    match &mut view.kind {
        RelationKind::View(it) | RelationKind::MaterializedView { query: it, .. } => {
            change.follow_in(&mut Arc::make_mut(it).query)
        }
        _ => false,
    }
}
