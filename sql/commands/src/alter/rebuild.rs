//! Makes again the indexes and constraints of a column whose type or values change.
//!
//! Each is dropped, and created under a new oid. Its expressions are printed and read back, so that `qty / 2` gets the
//! operator of the new type, or fails if there is none. The costly part is skipped where it can be: an index keeps its
//! entries, and a foreign key its validity, if the rows stay and their values compare as they did.

use std::collections::BTreeMap;
use std::sync::Arc;

use tuplock_analyze::deparse::{self, Style};
use tuplock_analyze::{Clause, bind, sort_keys};
use tuplock_base::{Oid, Result};
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{
    Catalog, Constraint, ConstraintKind, ForeignKey, Index, IndexState, Namespace, Relation, RelationKind,
    ReplicaIdentity, Statistics, locks,
};
use tuplock_types::Type;

use super::Alteration;
use super::plan::Work;
use crate::counts;
use crate::create::choose_name;
use crate::index::build::Rows;
use crate::index::{self, record_replica_identity};
use crate::table::{exclusion, foreign_key};

impl Alteration<'_> {
    pub(super) async fn rebuild_dependents(&mut self) -> Result<()> {
        let (indexes, constraints) = self.dependents(&self.backend.catalog());
        let oids: Vec<Oid> = constraints.iter().map(|it| self.next_oid(it.oid, it.parent.is_some())).collect();
        for constraint in &constraints {
            self.remove_constraint(constraint).await?;
        }
        let mut successors = BTreeMap::new();
        for index in &indexes {
            successors.insert(index.oid, self.rebuild_index(index, label(index.oid, &constraints)).await?);
        }
        for (constraint, oid) in constraints.iter().zip(oids) {
            self.rebuild_constraint(constraint, oid, &successors).await?;
        }
        for (object, statistics) in self.backend.catalog().extended_statistics(self.before.oid) {
            if self.has_changed(&statistics.columns_read()) {
                let keys = statistics.keys.iter().map(|key| self.reparsed(key)).collect::<Result<Vec<_>>>()?;
                crate::auxiliary::statistics::rebuild(self.backend, object.oid, &self.relation()?, &keys).await?;
            }
        }
        if let RelationKind::Table(table) = &self.before.kind
            && let ReplicaIdentity::Index(old) = table.replica_identity
            && let Some(new) = successors.get(&old)
        {
            record_replica_identity(self.backend, self.before.oid, ReplicaIdentity::Index(*new)).await?;
        }
        Ok(())
    }

    /// An object with a parent or children keeps its oid, by which they know it.
    fn next_oid(&self, old: Oid, has_parent: bool) -> Oid {
        if has_parent || self.backend.catalog().has_children(old) { old } else { self.backend.engine.new_oid() }
    }

    fn has_changed(&self, columns: &[usize]) -> bool {
        columns.iter().any(|column| self.changed_columns.contains(column))
    }

    /// The indexes and constraints to rebuild, including the foreign keys of other tables.
    fn dependents(&self, catalog: &Catalog) -> (Vec<Arc<Relation>>, Vec<Arc<Constraint>>) {
        let indexes = catalog.indexes(self.before.oid).filter(|(_, index)| self.has_changed(&index.columns_read()));
        let mut indexes: Vec<_> = indexes.map(|(relation, _)| relation.clone()).collect();
        indexes.sort_by_key(|index| catalog.constraint_of_index(index.oid).is_none());
        let own = catalog.constraints(self.before.oid).filter(|it| {
            !matches!(it.kind, ConstraintKind::NotNull { .. }) && self.has_changed(&catalog.columns_of(it))
        });
        let referring =
            catalog.foreign_keys_to(self.before.oid).filter(|(_, key)| indexes.iter().any(|it| it.oid == key.index));
        let constraints: BTreeMap<_, _> =
            own.chain(referring.map(|(it, _)| it)).map(|it| (it.oid, it.clone())).collect();
        (indexes, constraints.into_values().collect())
    }

    async fn remove_constraint(&self, constraint: &Constraint) -> Result<()> {
        let backend = self.backend;
        backend.lock_relation(constraint.table, locks::DROP).await?;
        backend.lock(backend.object_tag(Namespace::Constraints(constraint.table), constraint.oid), locks::DROP).await?;
        if let Some(key) = constraint.as_foreign_key() {
            backend.lock_relation(key.referenced, locks::DROP).await?;
        }
        backend.editor().remove(constraint.oid).await
    }

    async fn rebuild_index(&self, old: &Relation, label: &str) -> Result<Oid> {
        let (backend, table) = (self.backend, self.relation()?);
        if self.plan.work != Work::Rewrite {
            // PostgreSQL takes this lock to see whether the index's entries can be kept.
            backend.lock_relation(old.oid, locks::SELECT).await?;
        }
        backend.lock_relation(old.oid, locks::DROP).await?;
        let old = backend.catalog().open(old.oid)?.clone();
        let Some(before) = old.as_index() else { return Ok(old.oid) };
        let mut after = before.clone();
        if let Some(predicate) = &mut after.predicate {
            *predicate = index::immutable(backend, &table, &self.reparsed(predicate)?, Clause::IndexPredicate)?;
        }
        if let Some(period) = before.keys.last().and_then(|it| it.expr.as_row_column()).filter(|_| before.is_temporal())
        {
            exclusion::require_period(&table, period)?;
        }
        for key in &mut after.keys {
            key.expr = index::immutable(backend, &table, &self.reparsed(&key.expr)?, Clause::IndexExpression)?;
            index::check_key(before.method, key)?;
        }
        after.check_exclusion(&backend.catalog())?;
        let mut new = Relation { oid: self.next_oid(old.oid, !old.parents.is_empty()), ..Relation::clone(&old) };
        for (column, (ty, typmod)) in new.columns.iter_mut().zip(index::column_types(&table, &after)?) {
            (column.ty, column.typmod) = (ty, typmod);
            column.forget_statistics();
        }
        new.statistics = counts::for_new_store(backend, &old, Statistics::counted(0, 0.0));
        let order = |table, index| sort_keys::of_index(&backend.catalog(), table, index);
        let keeps_entries = keeps_entries(before, &after) && order(&self.before, before)? == order(&table, &after)?;
        new.kind = RelationKind::Index(after);
        backend.editor().remove(old.oid).await?;
        if !old.parents.is_empty() {
            // PostgreSQL makes a partition's index anew from its parent's, so whatever was special to it is lost.
            let columns: Vec<&str> =
                old.columns.iter().map(|it| it.name.as_str()).filter(|_| label != "pkey").collect();
            new.name = choose_name(&table.name, &columns, label, |name| index::is_taken(backend, &table, name));
            new.comment = None;
        }
        backend.lock_relation(table.oid, locks::CREATE_INDEX).await?;
        backend.lock_relation(new.oid, locks::CREATE).await?;
        backend.editor().create(new.clone()).await?;
        if self.plan.work != Work::Rewrite && !keeps_entries && table.has_heap() {
            index::build::again(backend, new.oid, Rows::Unchecked).await?;
        }
        Ok(new.oid)
    }

    /// `successors` gives the new oid of each index that was rebuilt.
    async fn rebuild_constraint(&mut self, old: &Constraint, oid: Oid, successors: &BTreeMap<Oid, Oid>) -> Result<()> {
        let (backend, table) = (self.backend, self.relation()?);
        let mut new = Constraint { oid, ..old.clone() };
        let mut is_in_doubt = new.validated;
        match &mut new.kind {
            ConstraintKind::Check(test) => {
                *test = bind::standalone(backend.as_ref(), &self.reparsed(test)?, Some(&table), Clause::Check)?;
            }
            ConstraintKind::PrimaryKey { index }
            | ConstraintKind::Unique { index }
            | ConstraintKind::Exclusion { index } => {
                *index = successors.get(index).copied().unwrap_or(*index);
                if old.parent.is_some() {
                    (new.name, new.comment) = (backend.catalog().name_of(*index).into(), None);
                }
            }
            ConstraintKind::ForeignKey(key) => {
                key.index = successors.get(&key.index).copied().unwrap_or(key.index);
                backend.lock_relation(key.referenced, locks::ADD_FOREIGN_KEY).await?;
                let catalog = backend.catalog();
                foreign_key::check_types(
                    &catalog,
                    catalog.open(old.table)?,
                    catalog.open(key.referenced)?,
                    key,
                    &old.name,
                )?;
                is_in_doubt &= self.plan.work == Work::Rewrite || !self.compares_as_before(&table, old.table, key);
            }
            ConstraintKind::NotNull { .. } => {}
        }
        if is_in_doubt {
            self.verify(&table, &new);
        }
        backend.editor().create(new.clone()).await?;
        foreign_key::lock_to_enforce(backend, &new).await
    }

    /// Whether a foreign key of `referring`, from or to the altered table, compares its values as before.
    fn compares_as_before(&self, table: &Relation, referring: Oid, key: &ForeignKey) -> bool {
        let sides = [(referring, &key.columns), (key.referenced, &key.referenced_columns)];
        let mut own = sides.into_iter().filter(|(oid, _)| *oid == table.oid).flat_map(|(_, columns)| columns);
        own.all(|it| operator_class(self.before.columns[*it].ty) == operator_class(table.columns[*it].ty))
    }

    fn reparsed(&self, expr: &Expr) -> Result<tuplock_syntax::ast::Expr> {
        tuplock_syntax::parse_expression(&deparse::stored_expression(
            self.backend.as_ref(),
            &self.before,
            expr,
            Style::Line,
        )?)
    }
}

/// PostgreSQL does not try to judge expressions or predicates.
fn keeps_entries(before: &Index, after: &Index) -> bool {
    before.state == IndexState::Valid
        && before.predicate.is_none()
        && before.key_columns().is_some()
        && before.keys.iter().zip(&after.keys).all(|(a, b)| operator_class(a.expr.ty) == operator_class(b.expr.ty))
}

/// The type whose operators order a type's values.
fn operator_class(ty: Type) -> Type {
    match ty {
        Type::VARCHAR => Type::TEXT,
        _ if ty.is_reg() => Type::OID,
        _ => ty,
    }
}

/// How a generated name for the index ends.
fn label(index: Oid, constraints: &[Arc<Constraint>]) -> &'static str {
    let of_key = |it: &Arc<Constraint>| match it.kind {
        ConstraintKind::PrimaryKey { index: own } if own == index => Some("pkey"),
        ConstraintKind::Unique { index: own } if own == index => Some("key"),
        ConstraintKind::Exclusion { index: own } if own == index => Some("excl"),
        _ => None,
    };
    constraints.iter().find_map(of_key).unwrap_or("idx")
}
