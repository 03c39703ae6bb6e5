//! `CREATE STATISTICS`, and what other commands do to a table's statistics objects.

use std::sync::Arc;

use tuplock_analyze::{Clause, bind};
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Severity, bail, error};
use tuplock_catalog::auxiliary::Body;
use tuplock_catalog::extended_statistics::{ExtendedStatistics, KeySet, StatisticsKind};
use tuplock_catalog::tree::{Expr, SystemColumn};
use tuplock_catalog::{Auxiliary, ColumnDefault, Namespace, Part, Relation, RelationKind, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, AuxiliaryKind, CreateStatistics, FromItem};

use crate::create::{choose_name, require_create_beside};
use crate::lookup::already_exists;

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

fn is_taken(backend: &Backend, schema: Oid, name: &str) -> bool {
    backend.catalog().find(Namespace::Auxiliary(AuxiliaryKind::Statistics, schema), name).is_some()
}

fn free_name(backend: &Backend, table: &Relation, keys: &[Expr]) -> String {
    let names: Vec<_> =
        keys.iter().map(|key| key.as_row_column().map_or("expr", |it| &table.columns[it].name)).collect();
    choose_name(&table.name, &names, "stat", |name| is_taken(backend, table.schema, name))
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

fn definition(table: Oid, mut keys: Vec<Expr>, written: &[String]) -> Result<ExtendedStatistics> {
    if keys.len() > KeySet::BITS as usize {
        bail!(TOO_MANY_COLUMNS, "cannot have more than {} columns in statistics", KeySet::BITS);
    }
    let is_one_expression = matches!(&keys[..], [only] if only.as_row_column().is_none());
    if let Some(ty) = keys.iter().map(|it| it.ty).find(|ty| !ty.has_ordering() && !is_one_expression) {
        bail!(
            FEATURE_NOT_SUPPORTED,
            "expression cannot be used in multivariate statistics because its type {ty} has no default btree operator class"
        );
    }
    if is_one_expression && !written.is_empty() {
        bail!(
            FEATURE_NOT_SUPPORTED,
            "when building statistics on a single expression, statistics kinds may not be specified"
        );
    }
    if let Some(name) = written.iter().find(|name| !StatisticsKind::ALL.iter().any(|it| it.1 == *name)) {
        bail!(SYNTAX_ERROR, "unrecognized statistics kind \"{name}\"");
    }
    if keys.len() < 2 && !is_one_expression {
        bail!(INVALID_OBJECT_DEFINITION, "extended statistics require at least 2 columns");
    }
    keys.sort_by_key(|it| it.as_row_column().unwrap_or(usize::MAX));
    if let Some((_, twice)) = keys.iter().enumerate().find(|(position, key)| keys[..*position].contains(key)) {
        let what = if twice.as_row_column().is_some() { "column name" } else { "expression" };
        bail!(DUPLICATE_COLUMN, "duplicate {what} in statistics definition");
    }
    let is_wanted = |name: &str| !is_one_expression && (written.is_empty() || written.iter().any(|it| it == name));
    let kinds = StatisticsKind::ALL.iter().filter(|it| is_wanted(it.1)).map(|it| it.0).collect();
    Ok(ExtendedStatistics { table, keys, kinds, target: None, own: None, inherited: None })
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

/// Gives a new table a statistics object with these kinds and keys, for `LIKE`.
pub async fn copy(
    backend: &Backend,
    table: &Relation,
    kinds: &[StatisticsKind],
    keys: Vec<Expr>,
    comment: Option<String>,
) -> Result<()> {
    let (oid, name) = (backend.engine.new_oid(), free_name(backend, table, &keys));
    let statistics = ExtendedStatistics { kinds: kinds.to_vec(), ..definition(table.oid, keys, &[])? };
    backend.lock_relation(table.oid, locks::STATISTICS).await?;
    let (schema, owner) = (Some(table.schema), Some(backend.current_user()));
    backend
        .editor()
        .create(Auxiliary { oid, name, schema, owner, acl: None, body: Body::Statistics(statistics), comment })
        .await
}
