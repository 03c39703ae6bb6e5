//! `CREATE TABLE (LIKE model)`.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, error};
use tuplock_catalog::tree::{Expr, ExprKind, NodeMut, Source};
use tuplock_catalog::{
    Column, ColumnDefault, Constraint, ConstraintKind, Index, IndexState, Privileges, Relation, Sequence, locks,
};
use tuplock_syntax::ast::{LikeOption, QualifiedName, SequenceOption};

use crate::index::{self, Definition};
use crate::sequence;

/// A table whose columns were copied, and whose constraints are to follow.
pub struct Model<'a> {
    relation: Arc<Relation>,
    including: &'a [LikeOption],
    /// Maps the positions of the model's columns to those of their copies.
    positions: BTreeMap<usize, usize>,
}

pub async fn columns<'a>(
    backend: &Backend,
    (table, parents): (&mut Relation, &mut super::parents::Parents),
    name: &QualifiedName,
    including: &'a [LikeOption],
) -> Result<Model<'a>> {
    let relation = backend.open_relation(name, locks::LIKE, |_, _| Ok(())).await.map_err(|error| error.at(name.at))?;
    if relation.as_index().is_some() || relation.as_sequence().is_some() {
        let error = error!(WRONG_OBJECT_TYPE, "relation \"{}\" is invalid in LIKE clause", relation.name);
        return Err(error.detail(relation.wrong_kind_detail()).at(name.at));
    }
    backend.catalog().require_any(backend.current_user(), &relation, Privileges::SELECT)?;
    let mut free = table.columns.len()..;
    let place =
        |(position, it): (usize, &Column)| Some((position, table.column_named(&it.name).or_else(|| free.next())?));
    let positions = relation.live_columns().filter_map(place).collect();
    let model = Model { relation, including, positions };
    for (position, original) in model.relation.live_columns() {
        let mut column = Column::new(&original.name, original.ty, original.typmod);
        (column.not_null, column.collation) = (original.not_null, original.collation);
        column.storage = original.storage.filter(|_| model.has(LikeOption::Storage));
        column.comment = model.comment(&original.comment);
        column.default = match &original.default {
            Some(ColumnDefault::Expression(expr)) if model.has(LikeOption::Defaults) => {
                Some(ColumnDefault::Expression(expr.clone()))
            }
            Some(ColumnDefault::Stored(expr)) if model.has(LikeOption::Generated) => {
                Some(ColumnDefault::Stored(model.moved(expr)))
            }
            Some(ColumnDefault::Virtual(expr)) if model.has(LikeOption::Generated) => {
                Some(ColumnDefault::Virtual(model.moved(expr)))
            }
            Some(ColumnDefault::Identity { sequence, always }) if model.has(LikeOption::Identity) => {
                let options = backend.catalog().open(*sequence)?.as_sequence().map(options_of).unwrap_or_default();
                let sequence =
                    sequence::create_owned(backend, table, model.positions[&position], &column, &options).await?;
                Some(ColumnDefault::Identity { sequence, always: *always })
            }
            _ => None,
        };
        parents.add_own(backend, table, column)?;
    }
    Ok(model)
}

fn options_of(&Sequence { start, increment, min, max, cache, cycle, .. }: &Sequence) -> Vec<SequenceOption> {
    use SequenceOption::*;
    vec![Start(start), Increment(increment), MinValue(Some(min)), MaxValue(Some(max)), Cache(cache), Cycle(cycle)]
}

impl Model<'_> {
    fn has(&self, option: LikeOption) -> bool {
        self.including.contains(&option)
    }

    fn comment(&self, comment: &Option<String>) -> Option<String> {
        comment.clone().filter(|_| self.has(LikeOption::Comments))
    }

    fn moved(&self, expr: &Expr) -> Expr {
        let mut expr = expr.clone();
        NodeMut::Expr(&mut expr).walk(&mut |node| {
            if let NodeMut::Expr(Expr { kind: ExprKind::Var(var), .. }) = node
                && var.source == Source::ROW
                && let Some(moved) = self.positions.get(&var.column)
            {
                var.column = *moved;
            }
        });
        expr
    }

    pub async fn copy_constraints(&self, backend: &Rc<Backend>, table: Oid) -> Result<()> {
        let catalog = backend.catalog();
        for original in catalog.constraints(self.relation.oid) {
            let kind = match &original.kind {
                ConstraintKind::NotNull { column } => ConstraintKind::NotNull { column: self.positions[column] },
                ConstraintKind::Check(test) if self.has(LikeOption::Constraints) => {
                    ConstraintKind::Check(self.moved(test))
                }
                _ => continue,
            };
            self.copy(backend, table, original, &original.name, kind).await?;
        }
        for (relation, index) in catalog
            .indexes(self.relation.oid)
            .filter(|_| catalog.relation(table).is_some_and(|it| !it.is_foreign()))
            .filter(|_| self.has(LikeOption::Indexes))
        {
            backend.lock_relation(relation.oid, locks::LIKE).await?;
            self.copy_index(backend, catalog.open(table)?, relation, index).await?;
            backend.unlock_relation(relation.oid, locks::LIKE);
        }
        for (object, it) in catalog.extended_statistics(self.relation.oid).filter(|_| self.has(LikeOption::Statistics))
        {
            let (keys, comment) = (it.keys.iter().map(|key| self.moved(key)).collect(), self.comment(&object.comment));
            super::statistics::copy(backend, catalog.open(table)?, &it.kinds, keys, comment).await?;
        }
        Ok(())
    }

    async fn copy_index(
        &self,
        backend: &Rc<Backend>,
        table: &Arc<Relation>,
        relation: &Relation,
        original: &Index,
    ) -> Result<()> {
        let mut index = Index {
            table: table.oid,
            state: IndexState::Valid,
            clustered: false,
            usable_after: None,
            ..original.clone()
        };
        index
            .keys
            .iter_mut()
            .map(|key| &mut key.expr)
            .chain(&mut index.predicate)
            .for_each(|expr| *expr = self.moved(expr));
        index.included.iter_mut().for_each(|column| *column = self.positions[column]);
        let constraint = backend.catalog().constraint_of_index(relation.oid).cloned();
        let copy = index::add(backend, table, Definition::like(backend, table, relation, index)?).await?;
        if let Some(constraint) = constraint {
            self.copy(backend, table.oid, &constraint, &copy.name, constraint.kind.on_index(copy.oid)).await?;
        }
        index::build::blocking(backend, table, &copy).await
    }

    async fn copy(
        &self,
        backend: &Backend,
        table: Oid,
        original: &Constraint,
        name: &str,
        kind: ConstraintKind,
    ) -> Result<()> {
        super::constraint::require_free_name(backend, backend.catalog().open(table)?, name)?;
        let (oid, comment) = (backend.engine.new_oid(), self.comment(&original.comment));
        backend
            .editor()
            .create(Constraint {
                oid,
                name: name.into(),
                table,
                kind,
                comment,
                validated: original.enforced,
                only_inherited: false,
                parent: None,
                ..original.clone()
            })
            .await
    }
}
