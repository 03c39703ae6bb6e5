//! Identity columns and generated columns.

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, error};
use tuplock_catalog::{ColumnDefault, ConstraintKind, Relation};
use tuplock_syntax::ast::{self, GeneratedWhen, SequenceOption};

use super::{Alteration, constraint};
use crate::event_trigger::RewriteReason;
use crate::table::column;
use crate::{drop, sequence};

fn wrong_state(relation: &Relation, position: usize, fault: &str) -> Error {
    let name = &relation.columns[position].name;
    error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "column \"{name}\" of relation \"{}\" {fault}", relation.name)
}

pub fn identity_sequence(table: &Relation, position: usize) -> Result<Oid> {
    match table.columns[position].default {
        Some(ColumnDefault::Identity { sequence, .. }) => Ok(sequence),
        _ => Err(wrong_state(table, position, "is not an identity column")),
    }
}

pub async fn add_identity(
    backend: &Backend,
    table: &Relation,
    position: usize,
    identity: &ast::Identity,
) -> Result<()> {
    let old = &table.columns[position];
    let default = column::identity(backend, table, position, old, identity).await?;
    let fault = match (constraint::not_null_of(&backend.catalog(), table, position), &old.default) {
        (None, _) => "must be declared NOT NULL before identity can be added",
        (Some(not_null), _) if !not_null.validated => {
            let name = &not_null.name;
            return Err(error!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "incompatible NOT VALID constraint \"{name}\" on relation \"{}\"", table.name
            )
            .hint(constraint::VALIDATE_HINT));
        }
        (_, Some(ColumnDefault::Identity { .. })) => "is already an identity column",
        (_, Some(_)) => "already has a default value",
        (_, None) => {
            return column::edit(backend, table.oid, position, move |it| it.default = Some(default.clone())).await;
        }
    };
    Err(wrong_state(table, position, fault))
}

pub async fn set_identity(
    backend: &Backend,
    table: &Relation,
    position: usize,
    when: Option<GeneratedWhen>,
    options: &[SequenceOption],
) -> Result<()> {
    let sequence = identity_sequence(table, position)?;
    sequence::alter(backend, sequence, options).await?;
    let Some(always) = when.map(|when| when == GeneratedWhen::Always) else { return Ok(()) };
    column::edit(backend, table.oid, position, move |it| {
        it.default = Some(ColumnDefault::Identity { sequence, always })
    })
    .await
}

pub async fn drop_identity(backend: &Backend, table: Oid, position: usize, sequence: Oid) -> Result<()> {
    column::edit(backend, table, position, |it| it.default = None).await?;
    drop::objects(backend, &[sequence], ast::DropBehavior::Restrict).await
}

pub fn not_generated(table: &Relation, position: usize) -> Error {
    wrong_state(table, position, "is not a generated column")
}

fn refused_for_virtual(table: &Relation, position: usize, message: &str) -> Error {
    let name = &table.columns[position].name;
    error!(FEATURE_NOT_SUPPORTED, "{message}")
        .detail(format!("Column \"{name}\" of relation \"{}\" is a virtual generated column.", table.name))
}

pub async fn drop_expression(backend: &Backend, table: &Relation, position: usize) -> Result<()> {
    match table.columns[position].default {
        Some(ColumnDefault::Stored(_)) => column::edit(backend, table.oid, position, |it| it.default = None).await,
        Some(ColumnDefault::Virtual(_)) => Err(refused_for_virtual(
            table,
            position,
            "ALTER TABLE / DROP EXPRESSION is not supported for virtual generated columns",
        )),
        _ => Err(not_generated(table, position)),
    }
}

impl Alteration<'_> {
    pub(super) async fn set_expression(&mut self, position: usize, expr: &ast::Expr) -> Result<()> {
        let (backend, table) = (self.backend, self.relation()?);
        let has_checks = backend.catalog().constraints(table.oid).any(|it| matches!(it.kind, ConstraintKind::Check(_)));
        let default = match table.columns[position].default {
            Some(ColumnDefault::Stored(_)) => {
                self.plan.generated.push(position);
                self.plan.rewrite_for(RewriteReason::DefaultValue);
                self.changed_columns.push(position);
                ColumnDefault::Stored
            }
            Some(ColumnDefault::Virtual(_)) if has_checks => {
                let message = "ALTER TABLE / SET EXPRESSION is not supported for virtual generated columns in tables with check constraints";
                return Err(refused_for_virtual(&table, position, message));
            }
            Some(ColumnDefault::Virtual(_)) => {
                if table.columns[position].not_null {
                    self.plan.verify_not_null();
                }
                ColumnDefault::Virtual
            }
            _ => return Err(not_generated(&table, position)),
        }(column::generation(backend, &table, position, expr).map_err(Error::without_position)?);
        column::edit(backend, table.oid, position, move |it| it.default = Some(default.clone())).await
    }
}
