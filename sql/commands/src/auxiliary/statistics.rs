//! `CREATE STATISTICS`, and what other commands do to a table's statistics objects.

use std::sync::Arc;

use tuplock_analyze::{Clause, bind};
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Severity, bail, error};
use tuplock_catalog::auxiliary::Body;
use tuplock_catalog::extended_statistics::ExtendedStatistics;
use tuplock_catalog::tree::{Expr, SystemColumn};
use tuplock_catalog::{Auxiliary, ColumnDefault, Namespace, Part, Relation, RelationKind, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, AuxiliaryKind, CreateStatistics, FromItem};

use crate::create::require_create_beside;
use crate::lookup::already_exists;
use crate::table::statistics::{definition, free_name, is_taken};

const HIGHEST_TARGET: i32 = 10_000;

pub async fn create(backend: &Backend, statement: &CreateStatistics) -> Result<()> {
    let [FromItem::Table { relation, .. }] = &statement.from[..] else {
        bail!(FEATURE_NOT_SUPPORTED, "only a single relation is allowed in CREATE STATISTICS");
    };
    let table = backend.open_relation(&relation.name, locks::STATISTICS, |_, _| Ok(())).await?;
    if !table.is_table() && !matches!(table.kind, RelationKind::MaterializedView { .. }) {
        let error = error!(WRONG_OBJECT_TYPE, "cannot define statistics for relation \"{}\"", table.name);
        return Err(error.detail(table.wrong_kind_detail()));
    }
    backend.catalog().require_owner(backend.current_user(), &table)?;
    let keys = statement.keys.iter().map(|it| key(backend, &table, it)).collect::<Result<Vec<_>>>()?;
    let (schema, name) = match &statement.name {
        Some(name) => (super::place(backend, name).await?, name.name.clone()),
        None => {
            require_create_beside(backend, &table)?;
            backend.lock(backend.object_tag(Namespace::Schemas, table.schema), LockMode::AccessShare).await?;
            (table.schema, free_name(backend, &table, &keys))
        }
    };
    if is_taken(backend, schema, &name) {
        let error = error!(DUPLICATE_OBJECT, "statistics object \"{name}\" already exists");
        return already_exists(backend, error, statement.if_not_exists);
    }
    let statistics = definition(table.oid, keys, &statement.kinds)?;
    super::add(backend, backend.engine.new_oid(), &name, Some(schema), Body::Statistics(statistics)).await
}

fn key(backend: &Backend, table: &Arc<Relation>, written: &ast::Expr) -> Result<Expr> {
    let key = bind::standalone(backend, written, Some(table), Clause::StatisticsKey);
    let key =
        key.map_err(
            |error| if matches!(written.kind, ast::ExprKind::Column(_)) { error.without_position() } else { error },
        )?;
    for column in key.row_columns() {
        if SystemColumn::at(column).is_some() {
            bail!(FEATURE_NOT_SUPPORTED, "statistics creation on system columns is not supported");
        } else if matches!(table.columns[column].default, Some(ColumnDefault::Virtual(_))) {
            bail!(FEATURE_NOT_SUPPORTED, "statistics creation on virtual generated columns is not supported");
        }
    }
    if let Some(column) = key.as_row_column().filter(|_| !key.ty.has_ordering()) {
        let (name, ty) = (&table.columns[column].name, key.ty);
        bail!(
            FEATURE_NOT_SUPPORTED,
            "column \"{name}\" cannot be used in statistics because its type {ty} has no default btree operator class"
        );
    }
    Ok(key)
}

async fn edit(backend: &Backend, oid: Oid, change: impl Fn(&mut ExtendedStatistics) + 'static) -> Result<()> {
    let edit = move |object: &mut Auxiliary| {
        if let Body::Statistics(it) = &mut object.body {
            change(it)
        }
    };
    backend.editor().edit(oid, Part::Main, edit).await
}

pub async fn set_target(backend: &Backend, oid: Oid, target: i32) -> Result<()> {
    if target < -1 {
        bail!(INVALID_PARAMETER_VALUE, "statistics target {target} is too low");
    } else if target > HIGHEST_TARGET {
        let warning = error!(INVALID_PARAMETER_VALUE, "lowering statistics target to {HIGHEST_TARGET}");
        backend.notice(warning.severity(Severity::Warning));
    }
    edit(backend, oid, move |it| it.target = (target >= 0).then_some(target.min(HIGHEST_TARGET) as i16)).await
}

/// Binds the keys again after the type of a column has changed, and forgets the target and what was measured.
pub async fn rebuild(backend: &Backend, oid: Oid, table: &Arc<Relation>, keys: &[ast::Expr]) -> Result<()> {
    backend
        .lock(backend.object_tag(Namespace::Auxiliary(AuxiliaryKind::Statistics, table.schema), oid), locks::DROP)
        .await?;
    let keys = keys.iter().map(|it| key(backend, table, it)).collect::<Result<_>>()?;
    let keys = definition(table.oid, keys, &[])?.keys;
    edit(backend, oid, move |it| (it.keys, it.target, it.own, it.inherited) = (keys.clone(), None, None, None)).await
}
