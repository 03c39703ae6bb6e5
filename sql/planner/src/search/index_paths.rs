//! The paths through a table's indexes: with its own clauses, and with those of each useful set of outer relations.

use std::rc::Rc;

use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, Form, Node, Order, Var};
use tuplock_storage::ScanDirection;

use super::clause::{Clause, Clauses};
use super::index_clauses::{IndexClause, truth_of};
use super::item::Item;
use super::order::{Keys, PathKey};
use super::path::{AccessPath, BitmapPath, IndexPath};
use super::scan_paths::Scanner;
use super::table::{Index, Table};
use crate::implication::implies;
use crate::relids::Relids;

pub(super) type IndexClauses = Vec<Rc<IndexClause>>;

/// Returns the restrictions that a scan of an index must still test. A recheck needs even those that the predicate
/// makes certain.
pub fn open_restrictions<'a>(
    item: &'a Item,
    table: &Table,
    index: &'a Index,
) -> impl Iterator<Item = &'a Rc<Clause>> + use<'a> {
    let predicate = index.predicate.as_ref().filter(|_| !table.is_rechecked);
    let is_open =
        move |it: &&Rc<Clause>| predicate.is_none_or(|known| !it.expr.is_immutable() || !implies(&[known], &it.expr));
    item.restrictions.iter().filter(is_open)
}

impl Scanner<'_> {
    pub(super) fn add_index_scans(&self, table: &Table) -> Result<()> {
        let (mut bitmaps, mut joined_bitmaps) = (Vec::new(), Vec::new());
        let movable: Clauses = self.movable_clauses().cloned().collect();
        for (position, index) in table.indexes.iter().enumerate().filter(|(_, it)| it.has_entries && self.is_usable(it))
        {
            self.level.planner.context.check_interrupts()?;
            let own = self.index_clauses(index, open_restrictions(self.item, table, index));
            self.add_scans_of(table, position, own.clone(), &mut bitmaps);
            let written = self.index_clauses(index, &movable);
            let mut implied = Vec::new();
            for key in (0..index.keys.len()).filter(|_| self.level.all.len() > 1) {
                let equalities = self.equalities_for(&index.keys[key].expr);
                implied.extend(
                    equalities.iter().filter_map(|it| self.level.key_clause(it, index, key, self.item.relation)),
                );
            }
            for relids in outer_sets(index.keys.len(), &written, &implied) {
                let is_within = |it: &&Rc<IndexClause>| it.clause.reads.is_within(relids);
                // The equalities of one class for one key all say the same.
                let first =
                    (0..index.keys.len()).filter_map(|key| implied.iter().filter(is_within).find(|it| it.key == key));
                let clauses = written.iter().filter(is_within).chain(first).chain(&own).cloned().collect();
                self.add_scans_of(table, position, clauses, &mut joined_bitmaps);
            }
        }
        let is_or = |it: &&Rc<Clause>| matches!(it.expr.kind, ExprKind::Apply(Form::Or, _));
        bitmaps.extend(self.or_bitmaps(table, &self.item.restrictions, &[])?);
        let joined_ors: Clauses = movable.iter().filter(is_or).cloned().collect();
        joined_bitmaps.extend(self.or_bitmaps(table, &joined_ors, &self.item.restrictions)?);
        if let Some(best) = self.best_bitmap(table, bitmaps.clone()) {
            self.add(AccessPath::Bitmap(best), self.rel.lateral);
        }
        let mut tried = Vec::new();
        for outer in joined_bitmaps.iter().map(|it| it.outer) {
            if !tried.contains(&outer) {
                tried.push(outer);
                let fit = joined_bitmaps.iter().filter(|it| it.outer.is_within(outer)).chain(&bitmaps);
                if let Some(best) = self.best_bitmap(table, fit.cloned().collect()) {
                    self.add(AccessPath::Bitmap(best.clone()), best.outer);
                }
            }
        }
        Ok(())
    }

    /// Returns whether the index has all rows that the query needs.
    pub(super) fn is_usable(&self, index: &Index) -> bool {
        index.predicate.as_ref().is_none_or(|predicate| {
            let known = self.item.restrictions.iter().chain(self.movable_clauses());
            implies(&known.map(|it| &it.expr).collect::<Vec<_>>(), predicate)
        })
    }

    pub(super) fn index_clauses<'c>(
        &self,
        index: &Index,
        clauses: impl IntoIterator<Item = &'c Rc<Clause>>,
    ) -> IndexClauses {
        let searchable = clauses.into_iter().filter(|it| self.may_search(it));
        searchable.filter_map(|it| self.level.index_clause(it, index, self.item.relation)).collect()
    }

    fn add_scans_of(&self, table: &Table, position: usize, clauses: IndexClauses, bitmaps: &mut Vec<Rc<BitmapPath>>) {
        let index = &table.indexes[position];
        let is_index_only = self.level.settings.enable_indexonlyscan && self.has_all_columns(table, index);
        let is_useful = !clauses.is_empty() || index.predicate.is_some() || is_index_only;
        for direction in [ScanDirection::Forward, ScanDirection::Backward] {
            let is_ordered = !self.index_order(index, direction).is_empty();
            if !is_ordered && (direction == ScanDirection::Backward || !is_useful) {
                continue;
            }
            let (path, outer) = self.index_path(table, position, clauses.clone(), direction, is_index_only);
            // A bitmap would lose the order, which is then all that the index is for.
            if !is_ordered || path.share < 1.0 {
                bitmaps.push(self.bitmap_of(&path, outer));
            }
            self.add(AccessPath::Index(path), outer);
        }
    }

    /// Returns the path, and the outer relations that it needs.
    pub(super) fn index_path(
        &self,
        table: &Table,
        index: usize,
        mut clauses: IndexClauses,
        direction: ScanDirection,
        is_index_only: bool,
    ) -> (Rc<IndexPath>, Relids) {
        clauses.sort_by_key(|it| it.key);
        let outer = (clauses.iter().map(|it| it.clause.reads).collect::<Relids>() | self.rel.lateral) - self.rel.relids;
        let (startup, cost, share) = self.index_search(&table.indexes[index], &clauses, self.loops(outer));
        (Rc::new(IndexPath { index, clauses, direction, is_index_only, startup, cost, share }), outer)
    }

    fn has_all_columns(&self, table: &Table, index: &Index) -> bool {
        let is_covered = |expr: &Expr| {
            let is_missing = |var: Var| var.source == table.written.source && !index.columns.contains(&var.column);
            !Node::Expr(expr).any(|node| matches!(node, Node::Expr(it) if it.as_var().is_some_and(is_missing)))
        };
        let mut needed = self.rel.target.columns.iter().map(|it| &self.level.columns[*it].expr);
        needed.all(|it| is_covered(&self.item.translate(it)))
            && open_restrictions(self.item, table, index).all(|it| is_covered(&it.expr))
    }

    /// Returns the useful part of the order in which a scan yields the rows.
    pub(super) fn index_order(&self, index: &Index, direction: ScanDirection) -> Keys {
        let mut keys = Keys::new();
        // Each segment has an index of its own, and they are read one after another.
        if self.level.planner.context.is_dispatcher() {
            return keys;
        }
        for key in index.keys.iter().take_while(|it| !it.is_for_patterns) {
            let is_backward = direction == ScanDirection::Backward;
            let order = Order {
                descending: key.order.descending != is_backward,
                nulls_first: key.order.nulls_first != is_backward,
            };
            match self.class_of(&key.expr) {
                Some(class) => drop(self.level.add_key(&mut keys, PathKey { class, order })),
                None if self.item.restrictions.iter().any(|it| truth_of(&it.expr, key).is_some()) => {}
                None => break,
            }
        }
        self.level.useful_keys(&self.rel, &keys)
    }
}

/// Returns the sets of relations whose rows an index could be searched with: those of each clause, and their unions.
fn outer_sets(keys: usize, written: &IndexClauses, implied: &IndexClauses) -> Vec<Relids> {
    let (mut sets, mut count) = (Vec::<Relids>::new(), 0);
    for (key, all) in (0..keys).flat_map(|key| [(key, written), (key, implied)]) {
        let clauses = || all.iter().filter(|it| it.key == key).map(|it| &it.clause);
        count += clauses().count();
        for clause in clauses() {
            if sets.contains(&clause.reads) {
                continue;
            }
            for old in sets.clone() {
                let has_its_class = clause.derived_from.is_some()
                    && clauses().any(|it| it.derived_from == clause.derived_from && it.reads.is_within(old));
                // The unions could be exponentially many.
                if !has_its_class
                    && sets.len() < 10 * count
                    && !sets.contains(&(old | clause.reads))
                    && !old.is_within(clause.reads)
                {
                    sets.push(old | clause.reads);
                }
            }
            sets.push(clause.reads);
        }
    }
    sets
}
