//! Typed tables, which have the columns of a composite type and change only with it.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::{Result, bail, error};
use tuplock_catalog::data_type::definer;
use tuplock_catalog::{Column, Object, Part, Relation, locks};
use tuplock_syntax::ast::{AlterAction, AlterRelation, ColumnChange, DropBehavior, QualifiedName, RelationChange};

use crate::table::typed::open_type;
use crate::type_lookup;

/// Runs `OF` and `NOT OF`.
pub(super) async fn set_type(backend: &Backend, table: &Relation, name: Option<&QualifiedName>) -> Result<()> {
    let of_type = match name {
        None if table.of_type().is_none() => bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a typed table", table.name),
        None => None,
        Some(name) => {
            let of = open_type(backend, name).await?;
            require_match(table, &of).map(|()| Some(of.oid))?
        }
    };
    backend
        .editor()
        .edit(table.oid, Part::Main, move |it: &mut Relation| it.edit_table(|it| it.of_type = of_type))
        .await
}

fn require_match(table: &Relation, of: &Relation) -> Result<()> {
    if !table.parents.is_empty() {
        bail!(WRONG_OBJECT_TYPE, "typed tables cannot inherit");
    }
    let mut columns = table.live_columns().map(|it| it.1);
    for (_, wanted @ Column { name, .. }) in of.live_columns() {
        let Some(own) = columns.next() else { bail!(DATATYPE_MISMATCH, "table is missing column \"{name}\"") };
        if own.name != *name {
            bail!(DATATYPE_MISMATCH, "table has column \"{}\" where type requires \"{name}\"", own.name);
        }
        let form = |it: &Column| (it.ty, it.typmod, it.collation.unwrap_or(it.ty.collation()));
        if form(own) != form(wanted) {
            bail!(DATATYPE_MISMATCH, "table \"{}\" has different type for column \"{name}\"", table.name);
        }
    }
    columns.next().map_or(Ok(()), |it| Err(error!(DATATYPE_MISMATCH, "table has extra column \"{}\"", it.name)))
}

/// Refuses what would make a typed table differ from its type.
pub(super) fn require_unaffected(table: &Relation, change: &RelationChange) -> Result<()> {
    let of_action = |action: &AlterAction| match action {
        AlterAction::AddColumn { .. } => Some("add column to"),
        AlterAction::DropColumn { .. } => Some("drop column from"),
        AlterAction::AlterColumn { change: ColumnChange::Type { .. }, .. } => Some("alter column type of"),
        AlterAction::Inherit(_) => Some("change inheritance of"),
        _ => None,
    };
    let refused = match change {
        _ if table.of_type().is_none() => None,
        RelationChange::Actions(actions) => actions.iter().find_map(of_action),
        RelationChange::RenameColumn { .. } => Some("rename column of"),
        _ => None,
    };
    refused.map_or(Ok(()), |what| Err(error!(WRONG_OBJECT_TYPE, "cannot {what} typed table")))
}

/// Repeats a change to a composite type on its typed tables.
pub async fn follow(backend: &Rc<Backend>, statement: &AlterRelation, behavior: DropBehavior) -> Result<()> {
    let (catalog, Some(of)) = (backend.catalog(), definer(type_lookup::find(backend, &statement.relation.name)?))
    else {
        return Ok(());
    };
    for table in catalog.referrers(of).filter_map(Object::as_relation).filter(|it| it.of_type() == Some(of)) {
        if behavior != DropBehavior::Cascade {
            let name = catalog.name_of(of);
            return Err(error!(
                DEPENDENT_OBJECTS_STILL_EXIST,
                "cannot alter type \"{name}\" because it is the type of a typed table"
            )
            .hint("Use ALTER ... CASCADE to alter the typed tables too."));
        }
        backend.lock_relation(table.oid, locks::ALTER).await?;
        if let Some(table) = backend.catalog().relation(table.oid).filter(|it| it.of_type() == Some(of)).cloned() {
            super::change(backend, statement, table).await?;
        }
    }
    Ok(())
}
