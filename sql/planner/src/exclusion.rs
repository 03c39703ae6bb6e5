//! Constraint exclusion: a table whose constraints contradict the conditions on it is not scanned.
//!
//! It is still locked, with its indexes. But a serializable transaction takes no predicate lock on it.

use std::sync::Arc;

use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, Form, From, Node, SetOperator, Source, Var};
use tuplock_catalog::{ColumnMap, ConstraintKind, Relation};
use tuplock_settings::ConstraintExclusion;
use tuplock_types::Typmod;

use crate::implication::refutes;
use crate::{Planner, Program};

/// Returns the tables that are all that a side of `UNION ALL` reads. PostgreSQL treats them as it does children.
pub fn union_members(from: &From) -> Vec<Source> {
    let From::SetOperation(union) = from else { return Vec::new() };
    let sides = [&union.left, &union.right].into_iter().filter(|_| union.all && union.operator == SetOperator::Union);
    let plain = sides.filter(|side| side.is_simple() && side.filter.is_none());
    plain.filter_map(|side| if let From::Table(table) = &side.from { Some(table.source) } else { None }).collect()
}

impl Planner<'_> {
    /// Returns whether `relation` can have no row that passes the conditions on `source`. If the statement does not
    /// name it alone, `root` is the table that it names.
    pub(super) fn is_excluded(
        &self,
        source: Source,
        relation: &Arc<Relation>,
        root: Option<&Relation>,
        conditions: &[Program],
    ) -> Result<bool> {
        let applies = match self.context.settings().constraint_exclusion {
            ConstraintExclusion::Off => false,
            ConstraintExclusion::Partition => root.is_some() || self.union_members.contains(&source),
            ConstraintExclusion::On => true,
        };
        if !applies || !relation.is_table() {
            return Ok(false);
        }
        let implied = self.implied.iter().filter(|it| Node::Expr(it).outer_sources() == [source]);
        let known: Vec<&Expr> =
            conditions.iter().map(|it| &it.expr).chain(implied).filter(|it| it.is_immutable()).collect();
        if known.is_empty() {
            return Ok(false);
        }
        let to_root = root.map(|root| ColumnMap::new(relation, root));
        for constraint in self.catalog.constraints(relation.oid).filter(|it| it.validated && it.enforced) {
            let test = match &constraint.kind {
                ConstraintKind::Check(test) => test.clone(),
                // A row whose fields are all null passes `NOT NULL`.
                &ConstraintKind::NotNull { column } if !relation.columns[column].ty.base().is_row() => {
                    let value =
                        Expr::var(Var { source: Source::ROW, column }, relation.columns[column].ty, Typmod::NONE);
                    Expr::test(Form::IsNotNull, Expr { typmod: relation.columns[column].typmod, ..value })
                }
                _ => continue,
            };
            let test = to_root.as_ref().map(|it| it.expr(&test)).unwrap_or(test);
            let test = self.on_source(&test, root.unwrap_or(relation), source)?;
            if refutes(&known, &test) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
