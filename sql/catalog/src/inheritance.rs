//! Parents and children. A partition is a child of its table, and its indexes are children of that table's.
//!
//! Only the child records the link, in [`Relation::parents`]. A child has each column of its parent under the same
//! name, but perhaps in another place.

use std::collections::BTreeSet;
use std::sync::Arc;

use imbl::{OrdMap, OrdSet};
use tuplock_base::{Oid, Result, bail};
use tuplock_types::{Datum, Type};

use crate::data_type::definer;
use crate::partition::{Bound, Bounds};
use crate::tree::{Expr, ExprKind, NodeMut, Source, SystemColumn};
use crate::{Catalog, Constraint, ConstraintKind, Index, IndexKey, Object, Relation};

/// The links between parents and children, indexed by parent.
#[derive(Clone, Default)]
pub(super) struct Links {
    /// Pairs of a relation or constraint and a child of it.
    children: OrdSet<(Oid, Oid)>,
    bounds: OrdMap<Oid, Bounds>,
}

fn parents(object: &Object) -> &[Oid] {
    match object {
        Object::Relation(relation) => &relation.parents,
        Object::Constraint(constraint) => constraint.parent.as_slice(),
        _ => &[],
    }
}

impl Links {
    pub fn add(&mut self, object: &Object) {
        for parent in parents(object) {
            self.children.insert((*parent, object.oid()));
            let Some(table) = object.as_relation() else { continue };
            for start in table.ordered_bound().into_iter().flat_map(Bound::starts) {
                self.bounds.entry(*parent).or_default().0.insert(start, table.clone());
            }
        }
    }

    pub fn remove(&mut self, object: &Object) {
        for parent in parents(object) {
            self.children.remove(&(*parent, object.oid()));
            let (Some(bound), Some(bounds)) =
                (object.as_relation().and_then(|it| it.ordered_bound()), self.bounds.get_mut(parent))
            else {
                continue;
            };
            bound.starts().iter().for_each(|start| _ = bounds.0.remove(start));
            if bounds.0.is_empty() {
                self.bounds.remove(parent);
            }
        }
    }
}

impl Catalog {
    /// The children of a relation or a constraint, oldest first.
    pub fn child_oids(&self, parent: Oid) -> impl Iterator<Item = Oid> {
        self.local.links.children.range((parent, Oid(0))..=(parent, Oid(u32::MAX))).map(|(_, child)| *child)
    }

    pub fn children(&self, parent: Oid) -> impl Iterator<Item = &Arc<Relation>> {
        self.child_oids(parent).filter_map(|oid| self.relation(oid))
    }

    /// The relations and constraints that have a parent, oldest first.
    pub fn all_children(&self) -> BTreeSet<Oid> {
        self.local.links.children.iter().map(|(_, child)| *child).collect()
    }

    pub fn has_children(&self, parent: Oid) -> bool {
        self.child_oids(parent).next().is_some()
    }

    /// Lists a relation or constraint and all its descendants, each once, level by level.
    pub fn family(&self, root: Oid) -> Vec<Oid> {
        let (mut all, mut seen, mut next) = (vec![root], BTreeSet::new(), 0);
        while let Some(parent) = all.get(next).copied() {
            all.extend(self.child_oids(parent).filter(|child| seen.insert(*child)));
            next += 1;
        }
        all
    }

    pub fn parents<'a>(&'a self, child: &'a Relation) -> impl Iterator<Item = &'a Arc<Relation>> {
        child.parents.iter().filter_map(|oid| self.relation(*oid))
    }

    /// The partitioned tables or indexes above a partition, nearest first.
    pub fn ancestors<'a>(&'a self, partition: &Relation) -> impl Iterator<Item = &'a Arc<Relation>> + use<'a> {
        let parent = |child: &Relation| self.relation(*child.parents.first()?).filter(|it| it.is_partitioned());
        std::iter::successors(parent(partition), move |it| parent(it))
    }

    /// The row types that a table's row can stand for: those of all that it inherits from, and that of its `OF`.
    pub fn parent_row_types(&self, ty: Type) -> Vec<Type> {
        let own = ty.base().is_composite().then(|| definer(ty.base())).flatten().and_then(|it| self.relation(it));
        let (mut pending, mut found) = (Vec::from_iter(own), Vec::new());
        found.extend(own.and_then(|it| self.relation(it.of_type()?)?.row_type()));
        while let Some(table) = pending.pop() {
            for parent in self.parents(table) {
                if let Some(ty) = parent.row_type().filter(|it| !found.contains(it)) {
                    found.push(ty);
                    pending.push(parent);
                }
            }
        }
        found
    }

    pub fn bounds(&self, table: Oid) -> Bounds {
        self.local.links.bounds.get(&table).cloned().unwrap_or_default()
    }

    /// `attinhcount`: how many parents have the column.
    pub fn column_inheritances(&self, table: &Relation, name: &str) -> usize {
        self.parents(table).filter(|parent| table.is_table() && parent.column_named(name).is_some()).count()
    }

    /// `coninhcount`: how many parents pass the constraint on.
    pub fn constraint_inheritances(&self, constraint: &Constraint) -> usize {
        let Some(table) = self.relation(constraint.table) else { return 0 };
        let passes_on = |parent: &&Arc<Relation>| self.counterpart(constraint, parent).is_some_and(|it| !it.no_inherit);
        self.parents(table).filter(passes_on).count() + usize::from(constraint.parent.is_some())
    }

    /// The `CHECK` of another table that has the same name, or its `NOT NULL` on the same column.
    pub fn counterpart(&self, constraint: &Constraint, other: &Relation) -> Option<&Arc<Constraint>> {
        match constraint.kind {
            ConstraintKind::Check(_) => self
                .constraint_named(other.oid, &constraint.name)
                .filter(|it| matches!(it.kind, ConstraintKind::Check(_))),
            ConstraintKind::NotNull { column } => {
                let own = other.column_named(&self.relation(constraint.table)?.columns[column].name)?;
                self.constraints(other.oid)
                    .find(|it| matches!(it.kind, ConstraintKind::NotNull { column } if column == own))
            }
            _ => None,
        }
    }

    pub fn constraint(&self, oid: Oid) -> Option<&Arc<Constraint>> {
        self.get(oid)?.as_constraint()
    }

    /// Whether a foreign key only stands for its parent on one partition of the referenced table. Any other child of a
    /// foreign key stands for it on a partition of the referencing table.
    pub fn is_for_referenced_partition(&self, key: &Constraint) -> bool {
        key.parent.and_then(|parent| self.constraint(parent)).is_some_and(|parent| parent.table == key.table)
    }
}

/// Maps the columns of one table to their positions in another.
pub struct ColumnMap {
    pub from: Arc<Relation>,
    positions: Vec<Option<usize>>,
    width: usize,
    /// Whether every column has the same position in both tables.
    pub keeps_places: bool,
}

impl ColumnMap {
    pub fn new(from: &Arc<Relation>, to: &Relation) -> ColumnMap {
        let find = |(position, column): (usize, &crate::Column)| match to.columns.get(position) {
            _ if column.dropped => None,
            Some(same) if same.name == column.name => Some(position),
            _ => to.column_named(&column.name),
        };
        let positions: Vec<_> = from.columns.iter().enumerate().map(find).collect();
        let keeps_places = from.live_columns().all(|(position, _)| positions[position] == Some(position));
        ColumnMap { from: from.clone(), positions, width: to.columns.len(), keeps_places }
    }

    /// Makes a map for moving rows, and checks it: during a wait, a child may have left its parent and changed.
    pub fn checked(parent: &Arc<Relation>, child: &Relation) -> Result<ColumnMap> {
        let columns = ColumnMap::new(parent, child);
        for (position, column) in parent.live_columns() {
            let (name, table) = (&column.name, &child.name);
            match child.columns.get(columns.column(position)) {
                Some(own) if (own.ty, own.typmod) == (column.ty, column.typmod) => {}
                Some(_) => bail!(
                    INVALID_COLUMN_DEFINITION,
                    "attribute \"{name}\" of relation \"{table}\" does not match parent's type"
                ),
                None => bail!(INTERNAL_ERROR, "could not find inherited attribute \"{name}\" of relation \"{table}\""),
            }
        }
        Ok(columns)
    }

    /// A column that the other table lacks gets a place that no column has. System columns keep theirs.
    pub fn column(&self, position: usize) -> usize {
        match self.positions.get(position) {
            Some(found) if SystemColumn::at(position).is_none() => found.unwrap_or(self.width + position),
            _ => position,
        }
    }

    pub fn columns(&self, positions: &[usize]) -> Vec<usize> {
        positions.iter().map(|position| self.column(*position)).collect()
    }

    /// A stored expression, as the other table would store it.
    pub fn expr(&self, expr: &Expr) -> Expr {
        let mut expr = expr.clone();
        NodeMut::Expr(&mut expr).walk(&mut |node| {
            if let NodeMut::Expr(Expr { kind: ExprKind::Var(var), .. }) = node
                && var.source == Source::ROW
            {
                var.column = self.column(var.column);
            }
        });
        expr
    }

    pub fn index(&self, index: &Index) -> Index {
        let keys = index.keys.iter().map(|key| IndexKey { expr: self.expr(&key.expr), ..key.clone() }).collect();
        let predicate = index.predicate.as_ref().map(|it| self.expr(it));
        Index { keys, predicate, included: self.columns(&index.included), ..index.clone() }
    }

    /// Turns a row of the one table into a row of the other.
    pub fn convert(&self, row: &mut Vec<Datum>) {
        if self.keeps_places {
            return row.resize(self.width, Datum::Null);
        }
        let old = std::mem::replace(row, vec![Datum::Null; self.width]);
        old.into_iter()
            .zip(&self.positions)
            .filter_map(|(value, to)| Some(((*to)?, value)))
            .for_each(|(to, value)| row[to] = value);
    }

    /// The reverse of [`ColumnMap::convert`].
    pub fn original(&self, row: &[Datum]) -> Vec<Datum> {
        self.positions.iter().map(|position| position.map(|it| row[it].clone()).into()).collect()
    }
}
