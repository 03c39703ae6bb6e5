//! The definition and the name of a table's statistics object.

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::auxiliary::Body;
use tuplock_catalog::extended_statistics::{ExtendedStatistics, KeySet, StatisticsKind};
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{Auxiliary, Namespace, Relation, locks};
use tuplock_syntax::ast::AuxiliaryKind;

use crate::create::choose_name;

pub fn is_taken(backend: &Backend, schema: Oid, name: &str) -> bool {
    backend.catalog().find(Namespace::Auxiliary(AuxiliaryKind::Statistics, schema), name).is_some()
}

pub fn free_name(backend: &Backend, table: &Relation, keys: &[Expr]) -> String {
    let names: Vec<_> =
        keys.iter().map(|key| key.as_row_column().map_or("expr", |it| &table.columns[it].name)).collect();
    choose_name(&table.name, &names, "stat", |name| is_taken(backend, table.schema, name))
}

pub fn definition(table: Oid, mut keys: Vec<Expr>, written: &[String]) -> Result<ExtendedStatistics> {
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
