//! What the planner knows of a table and its indexes.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::sort_keys;
use tuplock_base::Result;
use tuplock_catalog::tree::{self, Expr, ExprKind, Form, Order, SystemColumn};
use tuplock_catalog::{
    ColumnMap, ColumnStatistics, ConstraintKind, Coverage, IndexState, Relation, RelationKind, Timing,
};
use tuplock_types::{Cast, Coercion};

use crate::planner::Planner;
use crate::selectivity::{Extended, clamp_rows};
use crate::size::{self, IndexSize, TableSize};

pub struct Table {
    pub written: tree::Table,
    pub relation: Arc<Relation>,
    /// A partition or child has this map from the columns of the table that the statement names.
    pub root: Option<Rc<ColumnMap>>,
    /// Its rows are those of the tables below it too.
    pub is_parent: bool,
    /// The statement changes or locks its rows, and so may have to recheck them.
    pub is_rechecked: bool,
    pub size: TableSize,
    /// The newest comes first, and so wins among equals.
    pub indexes: Vec<Index>,
}

/// A usable index, with its expressions in terms of the table's source.
pub struct Index {
    pub relation: Arc<Relation>,
    pub keys: Vec<Key>,
    /// The table's columns that it holds as they are.
    pub columns: Vec<usize>,
    pub predicate: Option<Expr>,
    pub is_unique: bool,
    pub has_entries: bool,
    pub size: IndexSize,
}

pub struct Key {
    pub expr: Expr,
    pub order: Order,
    /// Its operator class serves equality and patterns, but neither `<` nor `ORDER BY`.
    pub is_for_patterns: bool,
}

impl Table {
    pub fn named(planner: &Planner<'_>, written: tree::Table, is_target: bool) -> Result<Table> {
        let relation = planner.catalog().open(written.oid)?.clone();
        let is_parent = planner.expands(&written) || relation.is_partitioned();
        let is_rechecked = is_target || written.row_lock.is_some();
        let (size, indexes) = Default::default();
        Table { written, relation, root: None, is_parent, is_rechecked, size, indexes }.measured(planner)
    }

    /// Returns a table below this one, or this one without its children.
    pub fn member(&self, planner: &Planner<'_>, relation: Arc<Relation>) -> Result<Table> {
        let root = Some(Rc::new(ColumnMap::checked(&self.relation, &relation)?));
        let (written, size, indexes) = (self.written.clone(), TableSize::default(), Vec::new());
        Table { written, relation, root, is_parent: false, is_rechecked: self.is_rechecked, size, indexes }
            .measured(planner)
    }

    fn measured(mut self, planner: &Planner<'_>) -> Result<Table> {
        let (context, catalog) = (planner.context, planner.catalog());
        self.size = match &self.relation.kind {
            _ if self.is_parent => TableSize::default(),
            _ if let Err(error) = self.relation.require_not_foreign() => return Err(error),
            _ if self.relation.has_heap() => TableSize::of(context, &self.relation)?,
            // Such a relation is computed from the objects of the catalog, and costs more the more there are.
            RelationKind::System(system) => {
                let objects = if system.keys.is_empty() { 0 } else { catalog.local.count() };
                TableSize { pages: 1.0, tuples: objects.max(1000) as f64, all_visible: 0.0 }
            }
            _ => TableSize { pages: 1.0, tuples: 1.0, all_visible: 0.0 },
        };
        if let Some(sample) = self.written.sample.as_ref().filter(|_| !self.is_parent) {
            // A tenth is the guess for a percentage that is not known yet.
            let percent = crate::fold::for_estimate(context, &sample.percent)
                .as_const()
                .and_then(|it| Some(it.non_null()?.as_float()));
            let share = percent.filter(|it| (0.0..=100.0).contains(it)).map_or(0.1, |it| it / 100.0);
            self.size.tuples = clamp_rows(self.size.tuples * share);
            if sample.takes_pages {
                self.size.pages = clamp_rows(self.size.pages * share);
            }
        }
        // The index of a partitioned table says which of all its rows are unique. That of any other parent does not.
        if self.is_parent && !self.relation.is_partitioned() {
            return Ok(self);
        }
        let to_root = self.root.as_ref().map(|root| ColumnMap::new(&self.relation, &root.from));
        for (relation, index) in catalog.indexes(self.relation.oid) {
            if index.state == IndexState::Valid && context.may_search(relation) {
                let moved = to_root.as_ref().map(|columns| columns.index(index));
                self.indexes.push(self.index(planner, relation, moved.as_ref().unwrap_or(index))?);
            }
        }
        self.indexes.sort_by_key(|it| std::cmp::Reverse(it.relation.oid));
        Ok(self)
    }

    fn index(&self, planner: &Planner<'_>, relation: &Arc<Relation>, index: &tuplock_catalog::Index) -> Result<Index> {
        let (catalog, on_source) = (planner.catalog(), |it| planner.on_source(it, self.top(), self.written.source));
        let mut collators = sort_keys::of_index(&catalog, self.top(), index)?.into_iter();
        let mut keys = Vec::with_capacity(index.keys.len());
        for key in &index.keys {
            let mut expr = on_source(&key.expr)?;
            sort_keys::wrap(&mut expr, collators.next().unwrap_or_default());
            keys.push(Key { expr, order: key.order, is_for_patterns: key.is_for_patterns() });
        }
        let columns = index.keys.iter().filter_map(|it| it.expr.as_row_column()).chain(index.included.iter().copied());
        let is_deferrable =
            || catalog.constraint_of_index(relation.oid).is_some_and(|it| it.timing != Timing::NotDeferrable);
        let has_entries = index.method.has_entries && !self.is_parent;
        Ok(Index {
            relation: relation.clone(),
            keys,
            columns: columns.collect(),
            predicate: index.predicate.as_ref().map(on_source).transpose()?.map(crate::fold::canonical_condition),
            is_unique: index.unique && !is_deferrable(),
            has_entries,
            size: if has_entries { IndexSize::of(planner.context, relation, self.size)? } else { IndexSize::default() },
        })
    }

    pub fn extended_statistics(&self, planner: &Planner<'_>) -> Vec<Extended> {
        let (catalog, coverage) = (planner.catalog(), if self.is_parent { Coverage::Inherited } else { Coverage::Own });
        let on_source = |key: &Expr| {
            let moved = self.root.as_ref().map(|root| ColumnMap::new(&self.relation, &root.from).expr(key));
            planner.on_source(moved.as_ref().unwrap_or(key), self.top(), self.written.source).ok()
        };
        let objects = catalog.extended_statistics(self.relation.oid).filter_map(|(_, it)| {
            let measured = it.measured(coverage)?.clone();
            Some(Extended { keys: it.keys.iter().map(on_source).collect::<Option<_>>()?, measured })
        });
        objects.collect()
    }

    /// Returns the table whose columns its source has.
    pub fn top(&self) -> &Arc<Relation> {
        self.root.as_ref().map_or(&self.relation, |it| &it.from)
    }

    fn own_column(&self, column: usize) -> usize {
        self.root.as_ref().map_or(column, |it| it.column(column))
    }

    pub fn statistics(&self, planner: &Planner<'_>, column: usize) -> Option<Arc<ColumnStatistics>> {
        let coverage = if self.is_parent { Coverage::Inherited } else { Coverage::Own };
        let column = Some(self.own_column(column)).filter(|it| *it < self.relation.columns.len())?;
        size::column_statistics(planner.context, &self.relation, column, coverage)
    }

    /// A child may lack its parent's constraint, and so is asked for itself.
    pub fn is_never_null(&self, planner: &Planner<'_>, column: usize) -> bool {
        let column = self.own_column(column);
        let is_proof = |kind: &ConstraintKind| matches!(kind, ConstraintKind::NotNull { column: it } if *it == column);
        SystemColumn::at(column).is_some() && self.relation.has_rows()
            || (!self.is_parent || self.relation.is_partitioned())
                && self.relation.columns.get(column).is_some_and(|it| it.not_null)
                && planner.catalog().constraints(self.relation.oid).any(|it| it.validated && is_proof(&it.kind))
    }
}

impl Index {
    /// Returns whether a condition tests one of its keys as a whole.
    pub fn is_asked(&self, condition: &Expr) -> bool {
        match &condition.kind {
            ExprKind::Apply(Form::And | Form::Or, terms) => terms.iter().any(|term| self.is_asked(term)),
            ExprKind::Apply(Form::Call(_) | Form::Any(_), operands) => {
                operands.iter().any(|operand| self.keys.iter().any(|key| key.is(operand)))
            }
            _ => false,
        }
    }
}

impl Key {
    /// Whether the key is this value, or its sort key.
    pub fn is_of(&self, value: &Expr) -> bool {
        without_binary_casts(self.expr.without_sort_key()) == without_binary_casts(value.without_locale())
    }

    pub fn is(&self, operand: &Expr) -> bool {
        without_binary_casts(&self.expr) == without_binary_casts(operand)
    }
}

/// A cast from `int` to `bigint` changes no datum here, but on PostgreSQL it hides a column from its index.
fn without_binary_casts(expr: &Expr) -> &Expr {
    match (&expr.kind, expr.args()) {
        (ExprKind::Apply(Form::Cast(_), _), [inner])
            if expr.typmod.is_none()
                && Cast::find(inner.ty, expr.ty, Coercion::Explicit).is_some_and(|it| it.is_binary_coercible()) =>
        {
            without_binary_casts(inner)
        }
        _ => expr,
    }
}
