//! Reads an `EXCLUDE` clause, and `WITHOUT OVERLAPS`, which makes a key an exclusion constraint too.

use std::sync::Arc;

use tuplock_analyze::Clause;
use tuplock_backend::Backend;
use tuplock_base::{Result, bail, error};
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{Index, NameScope, Relation};
use tuplock_syntax::ast;
use tuplock_types::{Category, IndexMethod, resolve_operator};

use crate::index::{self, Definition};

/// Defines the index, except for its included columns.
pub fn define(
    backend: &Backend,
    table: &Arc<Relation>,
    name: Option<String>,
    written: &ast::Exclusion,
) -> Result<Definition> {
    let (catalog, method) = (backend.catalog(), index::method_named(backend, written.access_method.as_deref())?);
    for (is_wanted, property, feature) in [
        (!written.key.include.is_empty(), "can_include", "included columns"),
        (written.elements.len() > 1, "can_multi_col", "multicolumn indexes"),
        (true, "can_exclude", "exclusion constraints"),
    ] {
        if is_wanted {
            method.require(property, feature)?;
        }
    }
    let mut definition = Definition::new(table, method, name, "excl", &written.key.options)?;
    for (position, (element, operator)) in written.elements.iter().enumerate() {
        if let ast::IndexKey::Column(column) = &element.key
            && table.column_named(&column.name).is_none()
            && SystemColumn::named(&column.name).is_none()
        {
            bail!(UNDEFINED_COLUMN, "column \"{}\" named in key does not exist", column.name);
        }
        definition.add_element(backend, table, element)?;
        let (ty, schema) = (definition.index.keys[position].expr.ty, operator.schema.as_deref());
        resolve_operator(&operator.name, Some(ty), ty, |it| backend.reaches_entry(&catalog, it.oid, schema))?;
        definition.index.exclusion.push(operator.name.to_string());
    }
    if let Some(predicate) = &written.predicate {
        definition.index.predicate = Some(index::immutable(backend, table, predicate, Clause::IndexPredicate)?);
    }
    Ok(definition)
}

/// The index method of a primary key or unique constraint.
pub fn method_of(key: &ast::Key) -> &'static IndexMethod {
    if key.without_overlaps { IndexMethod::GIST } else { IndexMethod::BTREE }
}

/// The operators of a key `WITHOUT OVERLAPS`.
pub fn temporal_operators(key: &ast::Key) -> Result<Vec<String>> {
    if key.columns.len() < 2 {
        bail!(SYNTAX_ERROR, "constraint using WITHOUT OVERLAPS needs at least two columns");
    }
    Ok(key.columns[1..].iter().map(|_| "=").chain(["&&"]).map(String::from).collect())
}

pub fn require_period(table: &Relation, column: usize) -> Result<()> {
    let column = &table.columns[column];
    if column.ty.base().category() != Category::Range {
        bail!(DATATYPE_MISMATCH, "column \"{}\" in WITHOUT OVERLAPS is not a range or multirange type", column.name);
    }
    Ok(())
}

/// Rows that conflict must be in one partition, so the constraint must test a column of the partition key for equality.
pub fn require_equality_on(table: &Relation, index: &Index, column: usize) -> Result<()> {
    let first = index.keys.iter().zip(&index.exclusion).find(|(key, _)| key.expr.as_row_column() == Some(column));
    match first {
        Some((_, operator)) if operator != "=" => Err(error!(
            FEATURE_NOT_SUPPORTED,
            "cannot match partition key to index on column \"{}\" using non-equal operator \"{operator}\"",
            table.columns[column].name
        )),
        _ => Ok(()),
    }
}
