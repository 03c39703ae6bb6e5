//! `PARTITION BY`.

use std::sync::Arc;

use tuplock_analyze::{Clause, bind, sort_keys};
use tuplock_backend::Backend;
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::partition::Strategy;
use tuplock_catalog::tree::{Expr, Source, SystemColumn, Var};
use tuplock_catalog::{PartitionKey, Persistence, Relation};
use tuplock_planner::fold::is_immutable_once_inlined;
use tuplock_syntax::ast::{self, IndexKey};
use tuplock_types::{Collator, Type};

const MAX_COLUMNS: usize = 32;

pub fn no_options() -> Error {
    error!(WRONG_OBJECT_TYPE, "cannot specify storage parameters for a partitioned table")
        .hint("Specify storage parameters for its leaf partitions instead.")
}

/// Reads the partition key of a table that has its columns, and is not in the catalog yet.
pub fn read(backend: &Backend, table: &Relation, written: &ast::PartitionBy) -> Result<PartitionKey> {
    let strategy = match written.strategy {
        ast::PartitionStrategy::Range => Strategy::Range,
        ast::PartitionStrategy::List => Strategy::List,
        ast::PartitionStrategy::Hash => Strategy::Hash,
    };
    if written.keys.len() > MAX_COLUMNS {
        bail!(TOO_MANY_COLUMNS, "cannot partition using more than {MAX_COLUMNS} columns");
    }
    if strategy == Strategy::List && written.keys.len() > 1 {
        bail!(INVALID_OBJECT_DEFINITION, "cannot use \"list\" partition strategy with more than one column");
    }
    if table.persistence == Persistence::Unlogged {
        bail!(FEATURE_NOT_SUPPORTED, "partitioned tables cannot be unlogged");
    }
    if !table.options.is_empty() {
        return Err(no_options());
    }
    let table = Arc::new(table.clone());
    let keys = (1..).zip(&written.keys).map(|(number, element)| key(backend, &table, strategy, number, element));
    let (keys, collations) = keys.collect::<Result<_>>()?;
    Ok(PartitionKey { strategy, keys, collations })
}

fn key(
    backend: &Backend,
    table: &Arc<Relation>,
    strategy: Strategy,
    number: usize,
    element: &ast::IndexElement,
) -> Result<(Expr, Option<tuplock_base::Oid>)> {
    let (key, at) = match &element.key {
        IndexKey::Column(ast::Ident { name, at }) => {
            let column = table.column_named(name).ok_or_else(|| match SystemColumn::named(name) {
                Some(_) => {
                    error!(INVALID_OBJECT_DEFINITION, "cannot use system column \"{name}\" in partition key").at(*at)
                }
                None => error!(UNDEFINED_COLUMN, "column \"{name}\" named in partition key does not exist").at(*at),
            })?;
            (
                Expr::var(Var { source: Source::ROW, column }, table.columns[column].ty, table.columns[column].typmod),
                *at,
            )
        }
        IndexKey::Expr(expr) => (
            bind::standalone(backend, expr, Some(table), Clause::PartitionKey).map_err(Error::without_position)?,
            expr.start(),
        ),
    };
    if matches!(key.ty, Type::RECORD | Type::RECORD_ARRAY | Type::UNKNOWN | Type::VOID) {
        bail!(INVALID_TABLE_DEFINITION, "partition key column {number} has pseudo-type {}", key.ty);
    }
    for position in key.row_columns() {
        let Some(column) = table.columns.get(position) else {
            bail!(INVALID_OBJECT_DEFINITION, "partition key expressions cannot contain system column references");
        };
        if column.is_generated() {
            let error = error!(INVALID_OBJECT_DEFINITION, "cannot use generated column in partition key");
            return Err(error.detail(format!("Column \"{}\" is a generated column.", column.name)).at(at));
        }
    }
    if !is_immutable_once_inlined(backend, &key)? {
        bail!(INVALID_OBJECT_DEFINITION, "functions in partition key expression must be marked IMMUTABLE");
    }
    if key.row_columns().is_empty() {
        bail!(INVALID_OBJECT_DEFINITION, "cannot use constant expression as partition key");
    }
    let collation = element.collation.as_ref().map(|name| bind::collation(backend, key.ty, name)).transpose()?;
    if let Some(class) = element
        .operator_class
        .as_ref()
        .filter(|it| it.name.strip_suffix("_ops") != Some(key.ty.name()) || !element.class_options.is_empty())
    {
        return Err(Error::unsupported(format!("the operator class {class} in a partition key")));
    }
    let (ty, method) = (key.ty, if strategy == Strategy::Hash { "hash" } else { "btree" });
    if !ty.has_ordering() {
        return Err(error!(
            UNDEFINED_OBJECT,
            "data type {ty} has no default operator class for access method \"{method}\""
        )
        .hint(format!(
            "You must specify a {method} operator class or define a default {method} operator class for the data type."
        )));
    }
    let collator = sort_keys::collator(&backend.catalog(), table, &key, collation)?;
    if ty.innermost().is_row() || strategy == Strategy::Hash && !collator.keeps_equality() {
        collator.require_natural("a partition key")?;
    }
    Collator::of_type(ty).require_natural("a partition key")?;
    if strategy == Strategy::Hash && !ty.has_hash() {
        return Err(Error::unsupported(format!("hash partitions on the type {ty}")));
    }
    Ok((key, collation))
}

/// A column that decides where rows are can be neither dropped nor given another type.
pub fn require_outside(table: &Relation, position: usize, verb: &str) -> Result<()> {
    if table.is_partitioned_by(position) {
        let (name, table) = (&table.columns[position].name, &table.name);
        bail!(
            INVALID_TABLE_DEFINITION,
            "cannot {verb} column \"{name}\" because it is part of the partition key of relation \"{table}\""
        );
    }
    Ok(())
}
