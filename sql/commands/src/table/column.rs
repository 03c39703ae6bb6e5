//! Column definitions: types, defaults, serial, identity and generated columns.

use std::sync::Arc;

use tuplock_analyze::{Clause, bind};
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::tree::{Expr, SystemColumn};
use tuplock_catalog::{Column, ColumnDefault, Part, Relation};
use tuplock_syntax::ast::{self, ColumnDefinition, ConstraintKind};
use tuplock_types::{Datum, Type, Typmod};

use crate::sequence;

const MAX_COLUMNS: usize = 1600;

/// The next column of `table`, with the sequence that it needs.
///
/// Once the table has the column, [`add_expression`] and [`constraints`] complete it.
pub async fn define(backend: &Backend, table: &Relation, definition: &ColumnDefinition) -> Result<Column> {
    check_clauses(table, definition)?;
    require_no_system_name(&definition.name.name)?;
    let serial = serial_type(&definition.type_name);
    if serial.is_some() && definition.type_name.array_dimensions > 0 {
        return Err(
            error!(FEATURE_NOT_SUPPORTED, "array of serial is not implemented").at(definition.type_name.name.at)
        );
    }
    let (ty, typmod) =
        serial.map_or_else(|| bind::type_name(backend, &definition.type_name), |ty| Ok((ty, Typmod::NONE)))?;
    let mut column = Column::new(&definition.name.name, ty, typmod);
    column.collation = collation(backend, ty, definition.collation.as_ref())?;
    definition.compression.iter().try_for_each(|method| check_compression(ty, method))?;
    column.storage = definition.storage.as_ref().map_or(Ok(None), |word| storage(ty, word))?;
    let position = table.column_named(&column.name).unwrap_or(table.columns.len());
    if serial.is_some() {
        let sequence = sequence::create_owned(backend, table, position, &column, &[]).await?;
        let next = bind::function(backend, "nextval", vec![Expr::constant(sequence.into(), Type::REGCLASS)])?;
        column.default = Some(ColumnDefault::Expression(bind::assign(backend, next, &column, "default expression")?));
    }
    for constraint in &definition.constraints {
        match &constraint.kind {
            ConstraintKind::Identity(identity) => {
                column.default = Some(self::identity(backend, table, position, &column, identity).await?)
            }
            // The placeholder marks the column as generated, for the checks on other columns' expressions.
            ConstraintKind::Generated { .. } => column.default = Some(ColumnDefault::Stored(Expr::null(ty))),
            _ => {}
        }
    }
    Ok(column)
}

fn serial_type(name: &ast::TypeName) -> Option<Type> {
    match name.name.name.as_str() {
        _ if name.name.schema.is_some() => None,
        "smallserial" | "serial2" => Some(Type::INT2),
        "serial" | "serial4" => Some(Type::INT4),
        "bigserial" | "serial8" => Some(Type::INT8),
        _ => None,
    }
}

/// Refuses clauses that repeat or contradict each other.
pub fn check_clauses(table: &Relation, definition: &ColumnDefinition) -> Result<()> {
    let is_serial = serial_type(&definition.type_name).is_some();
    let (mut value, mut nullable) = (is_serial.then_some("default"), is_serial.then_some(false));
    for ast::Constraint { kind, at, .. } in &definition.constraints {
        let (own_value, own_nullable) = match kind {
            ConstraintKind::Default(_) => (Some("default"), None),
            ConstraintKind::Identity(_) => (Some("identity"), Some(false)),
            ConstraintKind::Generated { .. } => (Some("generation expression"), None),
            ConstraintKind::NotNull { .. } | ConstraintKind::PrimaryKey(_) => (None, Some(false)),
            ConstraintKind::Null => (None, Some(true)),
            _ => continue,
        };
        let fault = match (value, own_value) {
            (Some("default"), Some("default")) => "multiple default values specified".into(),
            (Some("identity"), Some("identity")) => "multiple identity specifications".into(),
            (Some(a), Some(b)) if a == b => "multiple generation clauses specified".into(),
            (Some(a), Some(b)) if b == "default" || a == "generation expression" => {
                format!("both {b} and {a} specified")
            }
            (Some(a), Some(b)) => format!("both {a} and {b} specified"),
            _ if nullable.zip(own_nullable).is_some_and(|(a, b)| a != b) => {
                "conflicting NULL/NOT NULL declarations".into()
            }
            _ => {
                (value, nullable) = (value.or(own_value), nullable.or(own_nullable));
                continue;
            }
        };
        let error = error!(SYNTAX_ERROR, "{fault} for column \"{}\" of table \"{}\"", definition.name.name, table.name);
        // The clauses that a serial type implies have no position in the text.
        return Err(if is_serial { error } else { error.at(*at) });
    }
    Ok(())
}

/// The table constraints that a column definition stands for.
pub fn constraints(definition: &ColumnDefinition) -> Vec<ast::Constraint> {
    use ConstraintKind::*;
    let mut constraints = definition.constraints.clone();
    let is_required = serial_type(&definition.type_name).is_some()
        || constraints.iter().any(|it| matches!(it.kind, Identity(_) | PrimaryKey(_)));
    constraints.retain(|it| matches!(it.kind, NotNull { .. } | Check(_) | PrimaryKey(_) | Unique(_) | ForeignKey(_)));
    if is_required && !constraints.iter().any(|it| matches!(it.kind, NotNull { .. })) {
        constraints.insert(0, super::constraint::not_null(&definition.name.name));
    }
    constraints
}

/// Returns `None` for `DEFAULT NULL`, which is the same as no default.
pub fn default(backend: &Backend, column: &Column, expr: &ast::Expr) -> Result<Option<ColumnDefault>> {
    let bound = bind::standalone(backend, expr, None, Clause::Default)?;
    let is_literal = bound.ty == Type::UNKNOWN;
    let value = bind::assign(backend, bound, column, "default expression")
        .map_err(|error| if is_literal { error.at(expr.at) } else { error })?;
    Ok((value.as_const() != Some(&Datum::Null)).then_some(ColumnDefault::Expression(value)))
}

pub async fn identity(
    backend: &Backend,
    table: &Relation,
    position: usize,
    column: &Column,
    identity: &ast::Identity,
) -> Result<ColumnDefault> {
    let sequence = sequence::create_owned(backend, table, position, column, &identity.options).await?;
    Ok(ColumnDefault::Identity { sequence, always: identity.when == ast::GeneratedWhen::Always })
}

/// Binds a column's default or generation expression, which may name the table, or columns defined after it.
pub async fn add_expression(
    backend: &Backend,
    table: Oid,
    position: usize,
    definition: &ColumnDefinition,
) -> Result<()> {
    let table = backend.catalog().open(table)?.clone();
    for constraint in &definition.constraints {
        let default = match &constraint.kind {
            ConstraintKind::Default(expr) => default(backend, &table.columns[position], expr)?,
            ConstraintKind::Generated { expr, stored } => {
                let expr = generation(backend, &table, position, expr)?;
                Some(if *stored { ColumnDefault::Stored(expr) } else { ColumnDefault::Virtual(expr) })
            }
            _ => continue,
        };
        edit(backend, table.oid, position, move |column| column.default = default.clone()).await?;
    }
    Ok(())
}

pub fn generation(backend: &Backend, table: &Arc<Relation>, position: usize, expr: &ast::Expr) -> Result<Expr> {
    let bound = bind::standalone(backend, expr, Some(table), Clause::Generated)?;
    for column in bound.row_columns() {
        if let Some(system) = SystemColumn::at(column) {
            if system == SystemColumn::TableOid {
                continue;
            }
            bail!(
                INVALID_COLUMN_REFERENCE,
                "cannot use system column \"{}\" in column generation expression",
                system.name()
            );
        }
        if table.columns[column].is_generated() {
            let name = &table.columns[column].name;
            let error = error!(
                INVALID_OBJECT_DEFINITION,
                "cannot use generated column \"{name}\" in column generation expression"
            );
            return Err(error.detail("A generated column cannot reference another generated column.").at(expr.start()));
        }
    }
    if !tuplock_planner::fold::is_immutable_once_inlined(backend, &bound)? {
        bail!(INVALID_OBJECT_DEFINITION, "generation expression is not immutable");
    }
    bind::assign(backend, bound, &table.columns[position], "default expression")
}

pub async fn edit(backend: &Backend, table: Oid, position: usize, edit: impl Fn(&mut Column) + 'static) -> Result<()> {
    backend.editor().edit(table, Part::Column(position), move |it: &mut Relation| edit(&mut it.columns[position])).await
}

/// The letter for `STORAGE word`, or `None` for the type's own storage.
pub fn storage(ty: Type, word: &str) -> Result<Option<char>> {
    let letter = match word.to_ascii_lowercase().as_str() {
        "default" => return Ok(None),
        "plain" => 'p',
        "external" => 'e',
        "extended" => 'x',
        "main" => 'm',
        _ => bail!(INVALID_PARAMETER_VALUE, "invalid storage type \"{word}\""),
    };
    if letter != 'p' && ty.storage() == b'p' {
        bail!(FEATURE_NOT_SUPPORTED, "column data type {ty} can only have storage PLAIN");
    }
    Ok(Some(letter))
}

/// The collation that a column of this type keeps.
pub fn collation(
    backend: &Backend,
    ty: Type,
    written: Option<&ast::QualifiedName>,
) -> Result<Option<tuplock_base::Oid>> {
    let written = written.map(|name| bind::collation(backend, ty, name)).transpose()?;
    Ok(backend.catalog().collation_to_keep(ty, written))
}

/// Values are never compressed here, and the method shows in no result or lock.
pub fn check_compression(ty: Type, method: &str) -> Result<()> {
    match method {
        "default" => Ok(()),
        _ if ty.storage() == b'p' => bail!(FEATURE_NOT_SUPPORTED, "column data type {ty} does not support compression"),
        "pglz" | "lz4" => Ok(()),
        _ => bail!(INVALID_PARAMETER_VALUE, "invalid compression method \"{method}\""),
    }
}

/// Checks the columns of a table or view as a whole.
pub fn check_all(columns: &[Column]) -> Result<()> {
    if columns.len() > MAX_COLUMNS {
        bail!(TOO_MANY_COLUMNS, "tables can have at most {MAX_COLUMNS} columns");
    }
    for (position, Column { name, ty, .. }) in columns.iter().enumerate().filter(|(_, it)| !it.dropped) {
        if columns[..position].iter().any(|earlier| !earlier.dropped && earlier.name == *name) {
            bail!(DUPLICATE_COLUMN, "column \"{name}\" specified more than once");
        }
        if ty.is_pseudo() {
            bail!(INVALID_TABLE_DEFINITION, "column \"{name}\" has pseudo-type {ty}");
        }
    }
    Ok(())
}

/// Only a relation with a heap has system columns.
pub fn require_no_system_name(name: &str) -> Result<()> {
    if SystemColumn::named(name).is_some() {
        bail!(DUPLICATE_COLUMN, "column name \"{name}\" conflicts with a system column name");
    }
    Ok(())
}
