//! What a new table gets from the tables in `INHERITS` or `PARTITION OF`.

use std::collections::BTreeSet;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{Column, ColumnDefault, ColumnMap, Constraint, Part, Relation};
use tuplock_syntax::ast::{self, ColumnDefinition, ConstraintKind};

use super::{inheritance, partition};

#[derive(Default)]
pub struct Parents {
    tables: Vec<Arc<Relation>>,
    /// The columns on whose default the parents disagree.
    disputed: BTreeSet<usize>,
    /// How many columns the statement itself has given so far.
    written: usize,
}

impl Parents {
    /// Locks the parents, and gives `table` their columns.
    pub async fn open(backend: &Backend, statement: &ast::CreateTable, table: &mut Relation) -> Result<Parents> {
        let mut parents = Parents::default();
        for name in &statement.parents {
            if statement.key.is_some() && statement.bound.is_none() {
                bail!(INVALID_OBJECT_DEFINITION, "cannot create partitioned table as inheritance child");
            }
            let parent = match statement.bound {
                Some(_) => partition::open_parent(backend, name, table).await?,
                None => inheritance::open_parent(backend, name, table).await?,
            };
            if table.parents.contains(&parent.oid) {
                return Err(inheritance::inherited_twice(&parent));
            }
            table.parents.push(parent.oid);
            parents.add_columns(backend, &parent, table)?;
            parents.tables.push(parent);
        }
        Ok(parents)
    }

    fn add_columns(&mut self, backend: &Backend, parent: &Arc<Relation>, table: &mut Relation) -> Result<()> {
        let known = table.columns.len();
        let new: Vec<_> = parent.live_columns().filter(|(_, it)| table.column_named(&it.name).is_none()).collect();
        table.columns.extend(new.into_iter().map(|(_, it)| inheritance::inherited_column(parent, it)));
        let columns = ColumnMap::new(parent, table);
        for (position, column) in parent.live_columns() {
            let (position, mut column) = (columns.column(position), inheritance::inherited_column(parent, column));
            inheritance::move_expression(&mut column, &columns);
            let (own, name) = (&mut table.columns[position], &column.name);
            if position >= known {
                *own = column;
                continue;
            }
            backend.notice(Error::notice(format!("merging multiple inherited definitions of column \"{name}\"")));
            require_same_type(backend, "inherited column", own, &column)?;
            if own.is_generated() != column.is_generated() {
                bail!(DATATYPE_MISMATCH, "inherited column \"{name}\" has a generation conflict");
            }
            if own.default.is_some() && column.default.is_some() && own.default != column.default {
                self.disputed.insert(position);
            }
            own.default = own.default.take().or(column.default);
        }
        Ok(())
    }

    /// Gives `table` a column that the statement defines, and returns its place. It may be one that is inherited.
    pub fn add_own(&mut self, backend: &Backend, table: &mut Relation, mut column: Column) -> Result<usize> {
        self.written += 1;
        let Some(position) = table.column_named(&column.name).filter(|it| table.columns[*it].only_inherited) else {
            table.columns.push(column);
            return Ok(table.columns.len() - 1);
        };
        let (inherited, name) = (&table.columns[position], &column.name);
        backend.notice(match position + 1 == self.written {
            true => Error::notice(format!("merging column \"{name}\" with inherited definition")),
            false => Error::notice(format!("moving and merging column \"{name}\" with inherited definition"))
                .detail("User-specified column moved to the position of the inherited column."),
        });
        require_same_type(backend, "column", inherited, &column)?;
        if column.default.is_some() {
            self.disputed.remove(&position);
        }
        column.default = column.default.or_else(|| inherited.default.clone());
        table.columns[position] = column;
        Ok(position)
    }

    /// Checks what the statement says of a column against what that inherits.
    pub fn check_own(&mut self, table: &Relation, definition: &ColumnDefinition) -> Result<()> {
        let name = &definition.name.name;
        let Some(position) = table.column_named(name).filter(|it| table.columns[*it].only_inherited) else {
            return Ok(());
        };
        let inherited = &table.columns[position];
        for constraint in &definition.constraints {
            let what = match &constraint.kind {
                ConstraintKind::Identity(_) if self.tables[0].is_partitioned() => {
                    bail!(FEATURE_NOT_SUPPORTED, "identity columns are not supported on partitions")
                }
                ConstraintKind::Generated { .. } if !inherited.is_generated() => {
                    return Err(error!(
                        INVALID_COLUMN_DEFINITION,
                        "child column \"{name}\" specifies generation expression"
                    )
                    .hint("A child table column cannot be generated unless its parent column is."));
                }
                ConstraintKind::Generated { stored, .. } => {
                    let kind = if *stored { ColumnDefault::Stored } else { ColumnDefault::Virtual };
                    let own = Column {
                        default: Some(kind(tuplock_catalog::tree::Expr::null(inherited.ty))),
                        ..inherited.clone()
                    };
                    inheritance::require_same_generation(inherited, &own).map(|()| None)?
                }
                ConstraintKind::Default(_) => Some("default"),
                ConstraintKind::Identity(_) => Some("identity"),
                _ => continue,
            };
            if let Some(what) = what.filter(|_| inherited.is_generated()) {
                bail!(
                    INVALID_COLUMN_DEFINITION,
                    "column \"{name}\" inherits from generated column but specifies {what}"
                );
            }
            self.disputed.remove(&position);
        }
        Ok(())
    }

    pub fn require_settled_defaults(&self, table: &Relation) -> Result<()> {
        let Some(column) = self.disputed.first().map(|it| &table.columns[*it]) else { return Ok(()) };
        let (values, one) = match column.is_generated() {
            true => ("generation expressions", "generation expression"),
            false => ("default values", "default"),
        };
        Err(error!(INVALID_COLUMN_DEFINITION, "column \"{}\" inherits conflicting {values}", column.name)
            .hint(format!("To resolve the conflict, specify a {one} explicitly.")))
    }

    /// Call this after adding the table's own constraints, with which the inherited ones merge.
    pub async fn pass_on_constraints(&self, backend: &Backend, table: Oid) -> Result<()> {
        let mut all: Vec<_> = self.tables.iter().flat_map(|it| inheritance::inheritable(backend, it.oid)).collect();
        // A constraint is enforced if any parent enforces it.
        all.sort_by_key(|it| !it.enforced);
        let mut names = BTreeSet::new();
        for constraint in &all {
            let is_first = names.insert(&constraint.name);
            let catalog = backend.catalog();
            let child = catalog.open(table)?;
            if let Some(own) = inheritance::uninherited_not_null(&catalog, constraint, child) {
                let name = catalog.columns_of(&own).first().map_or("", |it| &child.columns[*it].name);
                let message = format!("cannot define not-null constraint with NO INHERIT on column \"{name}\"");
                return Err(
                    error!(DATATYPE_MISMATCH, "{message}").detail("The column has an inherited not-null constraint.")
                );
            }
            match inheritance::pass_on(backend, constraint, table).await? {
                Some(copy) if copy.enforced && !copy.validated => {
                    backend.editor().edit(copy.oid, Part::Main, |it: &mut Constraint| it.validated = true).await?
                }
                None if is_first => inheritance::report_merge(backend, constraint),
                _ => {}
            }
        }
        Ok(())
    }
}

fn require_same_type(backend: &Backend, what: &str, first: &Column, second: &Column) -> Result<()> {
    if (first.ty, first.typmod) == (second.ty, second.typmod) {
        let Some(detail) = inheritance::collation_conflict(&backend.catalog(), first, second) else { return Ok(()) };
        return Err(error!(COLLATION_MISMATCH, "{what} \"{}\" has a collation conflict", first.name).detail(detail));
    }
    Err(error!(DATATYPE_MISMATCH, "{what} \"{}\" has a type conflict", first.name).detail(format!(
        "{} versus {}",
        first.ty.format(first.typmod),
        second.ty.format(second.typmod)
    )))
}
