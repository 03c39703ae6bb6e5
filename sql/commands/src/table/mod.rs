//! `CREATE TABLE`. Its columns and constraints are made by the same code that `ALTER TABLE` adds them with.

pub mod column;
pub mod constraint;
pub mod distribution;
pub mod exclusion;
pub mod foreign;
pub mod foreign_key;
pub mod inheritance;
mod like;
mod parents;
pub mod partition;
pub mod statistics;
pub mod typed;

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::{Result, bail};
use tuplock_catalog::relation::Table;
use tuplock_catalog::{OnCommit, Persistence, Relation, RelationKind};
use tuplock_syntax::ast::{self, ConstraintKind, TableElement};

use crate::create;
use crate::options::{self, Subject};
use crate::tablespace_lookup;

pub async fn create(backend: &Rc<Backend>, statement: &ast::CreateTable) -> Result<()> {
    let Some(mut relation) = new_table(backend, &statement.table).await? else { return Ok(()) };
    if let Some(clause) = &statement.foreign {
        foreign::declare(backend, &mut relation, clause).await?;
    }
    let (mut constraints, mut defined, mut models) = (Vec::new(), Vec::new(), Vec::new());
    let mut parents = parents::Parents::open(backend, statement, &mut relation).await?;
    if let Some(name) = &statement.of_type {
        typed::take_columns(backend, &mut relation, name).await?;
    }
    for element in &statement.elements {
        match element {
            TableElement::Column(definition) => {
                parents.check_own(&relation, definition)?;
                let column = column::define(backend, &relation, definition).await?;
                defined.push((parents.add_own(backend, &mut relation, column)?, definition));
                constraints.extend(column::constraints(definition));
            }
            TableElement::ColumnOptions(definition) => {
                let name = &definition.name.name;
                let Some(position) = relation.column_named(name) else {
                    bail!(UNDEFINED_COLUMN, "column \"{name}\" does not exist")
                };
                if defined.iter().any(|(earlier, _)| *earlier == position) {
                    bail!(DUPLICATE_COLUMN, "column \"{name}\" specified more than once");
                }
                typed::check_options(&relation, definition)?;
                column::check_clauses(&relation, definition)?;
                // As on PostgreSQL, the column keeps the collation that it has from its parent or its type.
                column::collation(backend, relation.columns[position].ty, definition.collation.as_ref())?;
                parents.check_own(&relation, definition)?;
                defined.push((position, definition));
                constraints.extend(column::constraints(definition));
            }
            TableElement::Constraint(constraint) => constraints.push(constraint.clone()),
            TableElement::Like { source, including } => {
                models.push(like::columns(backend, (&mut relation, &mut parents), source, including).await?)
            }
        }
    }
    column::check_all(&relation.columns)?;
    parents.require_settled_defaults(&relation)?;
    if let Some(written) = &statement.key {
        let key = partition::key::read(backend, &relation, written)?;
        relation.edit_table(|it| it.partition_key = Some(key));
    }
    let parent =
        statement.bound.as_ref().and_then(|_| backend.catalog().relation(*relation.parents.first()?)?.tablespace);
    relation.tablespace = match (&statement.table.tablespace, parent) {
        _ if relation.is_foreign() => None,
        (None, Some(_)) => parent,
        (written, _) => tablespace_lookup::choose(backend, written.as_deref(), &relation)?,
    };
    relation.distribution = distribution::choose(backend, &relation, &statement.table, &constraints)?;
    let relation = create::add(backend, relation).await?;
    let table = relation.oid;
    if let Some(bound) = &statement.bound {
        partition::create(backend, &relation, bound).await?;
    }
    for (position, definition) in defined {
        column::add_expression(backend, table, position, definition).await?;
        foreign::change_column_options(backend, table, &definition.name.name, &definition.foreign_options).await?;
    }
    for model in &models {
        model.copy_constraints(backend, table).await?;
    }
    check_together(&backend.catalog().open(table)?.name, &constraints)?;
    for mut constraint in in_creation_order(constraints) {
        // There are no rows, so every enforced constraint is valid.
        constraint.not_valid = !constraint.enforced;
        constraint::add(backend, table, &constraint).await?;
    }
    parents.pass_on_constraints(backend, table).await?;
    match statement.key.as_ref().and_then(|it| it.classic.as_ref()) {
        Some(list) => Box::pin(partition::classic::create_all(backend, &relation, &statement.table, list)).await,
        None => Ok(()),
    }
}

/// Makes a table with no columns that is not in the catalog yet. Returns `None` if `IF NOT EXISTS` applies.
pub async fn new_table(backend: &Backend, table: &ast::NewTable) -> Result<Option<Relation>> {
    let as_heap = distribution::as_heap(backend, table);
    let table = as_heap.as_ref().unwrap_or(table);
    let placement = create::place(backend, &table.name, table.persistence).await?;
    if create::skips(backend, placement.schema, &table.name.name, table.if_not_exists) {
        return Ok(None);
    }
    create::require_default_storage(table.access_method.as_deref())?;
    let on_commit = match table.on_commit {
        Some(_) if placement.persistence != Persistence::Temporary => {
            bail!(INVALID_TABLE_DEFINITION, "ON COMMIT can only be used on temporary tables")
        }
        Some(ast::OnCommit::DeleteRows) => OnCommit::DeleteRows,
        Some(ast::OnCommit::Drop) => OnCommit::Drop,
        Some(ast::OnCommit::PreserveRows) | None => OnCommit::PreserveRows,
    };
    let relation =
        placement.relation(backend, &table.name.name, RelationKind::Table(Table { on_commit, ..Table::default() }));
    let tablespace = tablespace_lookup::choose(backend, table.tablespace.as_deref(), &relation)?;
    Ok(Some(Relation { tablespace, options: options::set(Subject::Table, &[], &table.options)?, ..relation }))
}

/// Refuses constraints of one statement that contradict each other.
pub fn check_together(table: &str, constraints: &[ast::Constraint]) -> Result<()> {
    use ConstraintKind::*;
    for (position, later) in constraints.iter().enumerate() {
        for earlier in &constraints[..position] {
            match (&earlier.kind, &later.kind, earlier.name.as_ref().zip(later.name.as_ref())) {
                (PrimaryKey(_), PrimaryKey(_), _) => return Err(constraint::second_primary_key(table).at(later.at)),
                (Check(_), Check(_), Some((a, b))) if a == b => {
                    bail!(DUPLICATE_OBJECT, "check constraint \"{a}\" already exists")
                }
                (NotNull { column }, NotNull { column: other }, Some((a, b))) if column == other && a != b => {
                    bail!(SYNTAX_ERROR, "conflicting not-null constraint names \"{a}\" and \"{b}\"")
                }
                (NotNull { column }, NotNull { column: other }, _)
                    if column == other && earlier.no_inherit != later.no_inherit =>
                {
                    bail!(
                        SYNTAX_ERROR,
                        "conflicting NO INHERIT declaration for not-null constraint on column \"{column}\""
                    )
                }
                _ => {}
            }
        }
    }
    Ok(())
}

/// Foreign keys come last, since they may refer to the table's own keys. A key that is written twice gets one index.
pub fn in_creation_order(mut constraints: Vec<ast::Constraint>) -> Vec<ast::Constraint> {
    constraints.sort_by_key(|constraint| match constraint.kind {
        ConstraintKind::Check(_) => 0,
        ConstraintKind::NotNull { .. } if constraint.name.is_some() => 1,
        ConstraintKind::PrimaryKey(_) => 3,
        ConstraintKind::Unique(_) | ConstraintKind::Exclusion(_) => 4,
        ConstraintKind::ForeignKey(_) => 5,
        _ => 2,
    });
    let mut kept: Vec<ast::Constraint> = Vec::new();
    for constraint in constraints {
        let repeats = |earlier: &&mut ast::Constraint| match (&earlier.kind, &constraint.kind) {
            (ConstraintKind::PrimaryKey(a) | ConstraintKind::Unique(a), ConstraintKind::Unique(b)) => {
                a == b
                    && (earlier.deferrable, earlier.initially_deferred)
                        == (constraint.deferrable, constraint.initially_deferred)
            }
            _ => false,
        };
        match kept.iter_mut().find(repeats) {
            Some(earlier) => earlier.name = earlier.name.take().or(constraint.name),
            None => kept.push(constraint),
        }
    }
    kept
}
