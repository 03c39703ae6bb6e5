//! Adds and drops columns, and routes `ALTER COLUMN`.

use tuplock_analyze::rewrite::default_value;
use tuplock_backend::Backend;
use tuplock_base::{Error, Result, SqlState, bail, error};
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{ColumnDefault, Part, Relation};
use tuplock_executor::RowExpressions;
use tuplock_syntax::ast::{ColumnChange, ColumnDefinition, ConstraintKind};

use super::{Alteration, Pass, Step, generated, storage};
use crate::event_trigger::RewriteReason;
use crate::options::{self, Subject};
use crate::table::{self, column};

/// The position of a column that is to be altered, dropped or renamed.
pub fn find(relation: &Relation, name: &str, verb: &str) -> Result<usize> {
    if is_system(relation, name) {
        bail!(FEATURE_NOT_SUPPORTED, "cannot {verb} system column \"{name}\"");
    }
    relation.require_column(name)
}

pub fn is_system(relation: &Relation, name: &str) -> bool {
    relation.has_rows() && SystemColumn::named(name).is_some()
}

pub fn require_free_name(relation: &Relation, name: &str) -> Result<()> {
    if relation.has_rows() {
        column::require_no_system_name(name)?;
    }
    if relation.column_named(name).is_some() {
        bail!(DUPLICATE_COLUMN, "column \"{name}\" of relation \"{}\" already exists", relation.name);
    }
    Ok(())
}

/// Whether `IF NOT EXISTS` applies. If so, the client gets a notice.
pub fn skips(backend: &Backend, table: &Relation, definition: &ColumnDefinition) -> bool {
    let name = &definition.name.name;
    let exists = table.column_named(name).is_some();
    if exists {
        let mut notice =
            Error::notice(format!("column \"{name}\" of relation \"{}\" already exists, skipping", table.name));
        notice.code = SqlState::DUPLICATE_COLUMN;
        backend.notice(notice);
    }
    exists
}

/// Whether `IF EXISTS` applies. If so, the client gets a notice.
pub fn is_missing(backend: &Backend, table: &Relation, name: &str) -> bool {
    let Some(error) = table.require_column(name).err().filter(|_| !is_system(table, name)) else { return false };
    backend.notice(Error::notice(format!("{}, skipping", error.message)));
    true
}

impl Alteration<'_> {
    pub(super) async fn add_column(&mut self, definition: &ColumnDefinition) -> Result<()> {
        let (backend, table) = (self.backend, self.relation()?);
        if table.as_partition().is_some() {
            bail!(WRONG_OBJECT_TYPE, "cannot add column to a partition");
        }
        require_free_name(&table, &definition.name.name)?;
        let (position, new) = (table.columns.len(), column::define(backend, &table, definition).await?);
        backend.catalog().require_types(backend.current_user(), [new.ty])?;
        column::check_all(&[table.columns.as_slice(), std::slice::from_ref(&new)].concat())?;
        backend.editor().edit(table.oid, Part::Main, move |it: &mut Relation| it.columns.push(new.clone())).await?;
        column::add_expression(backend, table.oid, position, definition).await.map_err(Error::without_position)?;
        self.fill(position).await?;
        self.pass_on_column(position).await?;
        // PostgreSQL overlooks the values of an identity column here.
        let has_values =
            !matches!(self.relation()?.columns[position].default, None | Some(ColumnDefault::Identity { .. }))
                || definition.constraints.iter().any(|it| matches!(it.kind, ConstraintKind::Default(_)));
        let constraints = column::constraints(definition);
        table::check_together(&table.name, &constraints)?;
        for written in table::in_creation_order(constraints) {
            match written.kind {
                ConstraintKind::NotNull { .. } => {
                    for added in table::constraint::declare(backend, table.oid, &written).await? {
                        self.pass_on_constraint(&added).await?;
                    }
                    if self.relation()?.columns[position].missing.is_null() {
                        self.plan.verify_not_null();
                    }
                }
                ConstraintKind::ForeignKey(_) if !has_values => {
                    self.queue(Pass::OtherConstraint, Step::AddKeyOfNulls(written))
                }
                _ => self.queue_constraint(written)?,
            }
        }
        Ok(())
    }

    /// Decides what a new column holds in the rows that exist. One value for all needs no rewrite.
    pub(super) async fn fill(&mut self, position: usize) -> Result<()> {
        let table = self.relation()?;
        let mut value = default_value(&table.columns[position]);
        tuplock_planner::fold_constants(self.backend.as_ref(), &mut value)?;
        match table.columns[position].default {
            None if !value.ty.is_domain() || table.is_composite_type() => return Ok(()),
            Some(ColumnDefault::Virtual(_)) => return Ok(()),
            Some(ColumnDefault::Stored(_)) => self.plan.generated.push(position),
            _ if value.is_volatile() || self.backend.catalog().is_constrained(value.ty) => {
                self.plan.converted.push((position, value))
            }
            _ => {
                let value = RowExpressions::constant(self.backend, value).await?;
                return column::edit(self.backend, table.oid, position, move |it| it.missing = value.clone()).await;
            }
        }
        self.plan.rewrite_for(RewriteReason::DefaultValue);
        Ok(())
    }

    pub(super) async fn alter_column(&mut self, name: &str, change: &ColumnChange) -> Result<()> {
        use ColumnChange::*;
        let (backend, relation) = (self.backend, self.relation()?);
        let position = find(&relation, name, "alter")?;
        let (table, old) = (relation.oid, &relation.columns[position]);
        match change {
            SetDefault(_) | DropDefault => {
                require_plain_default(&relation, position, change)?;
                let default = if let SetDefault(expr) = change {
                    column::default(backend, old, expr).map_err(Error::without_position)?
                } else {
                    let target = crate::drop::Target::Default(table, position);
                    let doomed = old.default.as_ref().map(|_| crate::drop::Doomed { target, needs_cascade: None });
                    crate::event_trigger::note_dropped(backend, doomed.as_slice(), &[target]);
                    None
                };
                column::edit(backend, table, position, move |it| it.default = default.clone()).await
            }
            ForeignOptions(changes) => {
                crate::table::foreign::change_column_options(backend, table, name, changes).await
            }
            SetNotNull => self.set_not_null(position).await,
            DropNotNull => self.drop_not_null(position).await,
            SetExpression(expr) => self.set_expression(position, expr).await,
            DropExpression { if_exists: true } if !old.is_generated() => {
                skip(backend, generated::not_generated(&relation, position))
            }
            DropExpression { .. } => generated::drop_expression(backend, &relation, position).await,
            AddIdentity(identity) => {
                self.require_whole_for_identity("add identity to a column")?;
                generated::add_identity(backend, &relation, position, identity).await?;
                self.share_identities().await
            }
            SetIdentity { when, options } => {
                self.require_whole_for_identity("change identity column")?;
                generated::set_identity(backend, &relation, position, *when, options).await?;
                self.share_identities().await
            }
            DropIdentity { if_exists } => match generated::identity_sequence(&relation, position) {
                Ok(sequence) => {
                    self.require_whole_for_identity("drop identity from a column")?;
                    generated::drop_identity(backend, table, position, sequence).await?;
                    self.share_identities().await
                }
                Err(error) if *if_exists => skip(backend, error),
                Err(error) => Err(error),
            },
            SetStatistics(target) => storage::set_statistics(backend, &relation, position, *target).await,
            SetOptions(list) => {
                let all = options::set(Subject::Column, &old.options, list)?;
                column::edit(backend, table, position, move |it| it.options.clone_from(&all)).await
            }
            ResetOptions(list) => {
                let all = storage::without(&old.options, list)?;
                column::edit(backend, table, position, move |it| it.options.clone_from(&all)).await
            }
            SetStorage(word) => {
                let storage = column::storage(old.ty, word)?;
                column::edit(backend, table, position, move |it| it.storage = storage).await
            }
            SetCompression(method) => column::check_compression(old.ty, method),
            Type { .. } => bail!(INTERNAL_ERROR, "a change of type was not prepared"),
        }
    }
}

fn skip(backend: &Backend, error: Error) -> Result<()> {
    backend.notice(Error::notice(format!("{}, skipping", error.message)));
    Ok(())
}

fn require_plain_default(relation: &Relation, position: usize, change: &ColumnChange) -> Result<()> {
    let (column, is_drop) = (&relation.columns[position], *change == ColumnChange::DropDefault);
    let (kind, instead) = match column.default {
        Some(ColumnDefault::Identity { .. }) => ("an identity", is_drop.then_some("DROP IDENTITY")),
        Some(ColumnDefault::Stored(_) | ColumnDefault::Virtual(_)) if !is_drop => {
            ("a generated", Some("SET EXPRESSION"))
        }
        Some(ColumnDefault::Stored(_)) => ("a generated", Some("DROP EXPRESSION")),
        Some(ColumnDefault::Virtual(_)) => ("a generated", None),
        Some(ColumnDefault::Expression(_)) | None => return Ok(()),
    };
    let mut error =
        error!(SYNTAX_ERROR, "column \"{}\" of relation \"{}\" is {kind} column", column.name, relation.name);
    error.hint = instead.map(|action| format!("Use ALTER TABLE ... ALTER COLUMN ... {action} instead."));
    Err(error)
}
