//! The cost of searching a B-tree, and of fetching the rows that it finds.

use std::rc::Rc;

use tuplock_catalog::tree::{Expr, JoinKind};

use super::clause::{Clause, cost_of_all};
use super::index_clauses::{IndexClause, KeyCondition};
use super::index_paths::open_restrictions;
use super::level::SpecialJoin;
use super::path::IndexPath;
use super::scan_paths::Scanner;
use super::table::{Index, Table};
use crate::Estimate;
use crate::cost::Cost;
use crate::implication::implies;
use crate::relids::Relids;
use crate::selectivity::{self, Relations, Site, clamp_rows};

/// Reading one inner page costs as much as this many operators.
const PAGE_OPERATORS: f64 = 50.0;
/// Below this share, the bounds on a skipped key are taken to be a guess.
const LEAST_SKIPPED_SHARE: f64 = 0.005;

impl Scanner<'_> {
    /// Returns how often a scan that is given the rows of `outer` is taken to run.
    pub(super) fn loops(&self, outer: Relids) -> f64 {
        let level = self.level;
        let rows_of = |relation: usize| {
            let is_around = |it: &&SpecialJoin| {
                it.kind == JoinKind::Semi && it.left.overlaps(self.rel.relids) && it.right.contains(relation)
            };
            let distinct = level
                .special
                .iter()
                .filter(is_around)
                .map(|it| level.groups(&it.right_keys, level.product_of_rows(it.right)));
            distinct.fold(level.bases[relation].item.rows, f64::min)
        };
        outer.iter().map(rows_of).filter(|rows| *rows > 0.0).reduce(f64::min).unwrap_or(1.0)
    }

    /// Returns how many pages are read to fetch rows that lie anywhere, given that some stay in the cache. The formula
    /// is that of Mackert and Lohman.
    pub(super) fn pages_fetched(&self, rows: f64, pages: f64, index_pages: f64) -> f64 {
        let pages = pages.max(1.0);
        let cached = (self.level.settings.effective_cache_size as f64 * pages
            / (self.level.pages + index_pages).max(1.0))
        .ceil()
        .max(1.0);
        let distinct = 2.0 * pages * rows / (2.0 * pages + rows);
        let until_full = 2.0 * pages * cached / (2.0 * pages - cached);
        match pages <= cached {
            true => distinct.ceil().min(pages),
            false if rows <= until_full => distinct.ceil(),
            false => (cached + (rows - until_full) * (pages - cached) / pages).ceil(),
        }
    }

    /// Returns the share of the table's rows that are in the index and pass these clauses.
    fn share_in(&self, index: &Index, clauses: &[Rc<IndexClause>]) -> f64 {
        let (estimator, site) = (self.level.estimator_for(self.item), Site::Scan(self.item.relation));
        let mut shares = Vec::new();
        for clause in clauses {
            shares.extend(clause.conditions.iter().map(|(_, expr)| match expr {
                Some(expr) => (expr, selectivity::of_condition(&estimator, expr, site)),
                None => (&clause.clause.expr, estimator.share(&clause.clause, site)),
            }));
        }
        let predicate: Vec<Expr> = index.predicate.iter().cloned().flat_map(Expr::into_conjuncts).collect();
        let known: Vec<&Expr> = shares.iter().filter(|_| !predicate.is_empty()).map(|it| it.0).collect();
        let further = predicate.iter().filter(|term| !implies(&known, term));
        shares.splice(
            0..0,
            further.map(|term| (term, selectivity::of_condition(&estimator, term, site))).collect::<Vec<_>>(),
        );
        selectivity::of_all(&estimator, &shares)
    }

    /// Returns the startup and total costs of one of `loops` searches, and the share of the table's rows that it finds.
    pub(super) fn index_search(&self, index: &Index, clauses: &[Rc<IndexClause>], loops: f64) -> (f64, f64, f64) {
        let (settings, size) = (self.level.settings, index.size);
        let share = self.share_in(index, clauses);
        let (bounding, descents) = self.boundary(index, clauses);
        let is_one_value = |key: usize| {
            let mut tests = clauses.iter().filter(|it| it.key == key).flat_map(|it| &it.conditions).map(|it| &it.0);
            tests.any(|it| it.is_equality() && matches!(it, KeyCondition::Compare(..)))
        };
        let descents = descents.min((size.pages * 0.333_333_3).ceil()).max(1.0);
        let entries = match index.is_unique && (0..index.keys.len()).all(is_one_value) {
            true => 1.0,
            false => {
                let read = if bounding == clauses.len() { share } else { self.share_in(index, &clauses[..bounding]) };
                (read * self.item.tuples / descents).round_ties_even().min(size.tuples).max(1.0)
            }
        };
        let leaves =
            if size.pages > 1.0 && size.tuples > 1.0 { (entries * size.pages / size.tuples).ceil() } else { 1.0 };
        let pages = match descents * loops > 1.0 {
            true => self.pages_fetched(leaves * descents * loops, size.pages, size.pages) / loops,
            false => leaves,
        };
        let conditions = || clauses.iter().flat_map(|it| &it.conditions);
        let values: Cost = conditions().flat_map(|it| it.0.values()).map(|it| self.level.planner.cost_of(it)).sum();
        let per_entry = settings.cpu_index_tuple_cost + settings.cpu_operator_cost * conditions().count() as f64;
        let comparisons = if size.tuples > 1.0 { size.tuples.log2().ceil() } else { 0.0 };
        let descent = (comparisons + f64::from(size.height + 1) * PAGE_OPERATORS) * settings.cpu_operator_cost;
        let values = values.startup + values.per_row;
        (
            values + descent,
            values + pages * settings.random_page_cost + descents * (entries * per_entry + descent),
            share,
        )
    }

    /// Returns how many of the clauses narrow the part of the index that is read, and how often the tree is descended:
    /// once for each element of a list, and for each value of a key that is skipped.
    fn boundary(&self, index: &Index, clauses: &[Rc<IndexClause>]) -> (usize, f64) {
        let estimator = self.level.estimator_for(self.item);
        let (mut descents, mut next_key, mut start) = (1.0, 0, 0);
        for group in clauses.chunk_by(|a, b| a.key == b.key) {
            let mut skipping = descents;
            for key in next_key..group[0].key {
                let distinct = selectivity::distinct_values(&estimator, &index.keys[key].expr);
                let bounds =
                    &clauses[clauses.partition_point(|it| it.key < key)..clauses.partition_point(|it| it.key <= key)];
                let share = if bounds.is_empty() { 1.0 } else { self.share_in(index, bounds) };
                skipping *= if bounds.is_empty() {
                    distinct.value + 1.0
                } else {
                    (distinct.value * share).round_ties_even().max(1.0)
                };
                if distinct.is_guess || share < LEAST_SKIPPED_SHARE || skipping > index.size.pages {
                    return (start, descents);
                }
            }
            let tests = || group.iter().flat_map(|it| &it.conditions).map(|it| &it.0);
            let lists = tests().filter_map(|it| if let KeyCondition::Any(_, array) = it { Some(array) } else { None });
            descents =
                skipping * lists.map(|it| selectivity::array_length(Some(&estimator), it).max(1.0)).product::<f64>();
            start += group.len();
            next_key = group[0].key + usize::from(tests().any(KeyCondition::is_equality));
            if tests().any(|it| matches!(it, KeyCondition::Row(..))) {
                break;
            }
        }
        (start, descents)
    }

    /// The cost of the heap's pages lies between that of rows anywhere and that of rows in the order of the index.
    pub(super) fn index_scan(&self, table: &Table, path: &IndexPath, moved: &[Rc<Clause>], outer: Relids) -> Estimate {
        let (settings, index, loops) = (self.level.settings, &table.indexes[path.index], self.loops(outer));
        let rows = clamp_rows(path.share * self.item.tuples);
        let visited =
            |pages: f64| if path.is_index_only { (pages * (1.0 - table.size.all_visible)).ceil() } else { pages };
        let at_random = |count| {
            visited(self.pages_fetched(count * loops, table.size.pages, index.size.pages)) * settings.random_page_cost
                / loops
        };
        let adjacent = (path.share * table.size.pages).ceil();
        let least = match visited(adjacent) {
            _ if loops > 1.0 => at_random(adjacent),
            0.0 => 0.0,
            pages => settings.random_page_cost + (pages - 1.0) * settings.seq_page_cost,
        };
        let first =
            self.level.estimator_for(self.item).variable(index.keys[0].expr.without_relabeling(), self.item.relation);
        let correlation = f64::from(first.statistics.and_then(|it| it.correlation).unwrap_or(0.0));
        let correlation = correlation * if index.keys.len() > 1 { 0.75 } else { 1.0 };
        let pages = at_random(rows) + correlation * correlation * (least - at_random(rows));
        let is_tested = |it: &&Rc<Clause>| !it.is_gate && !path.clauses.iter().any(|own| own.covers(it));
        let tests = cost_of_all(open_restrictions(self.item, table, index).chain(moved).filter(is_tested));
        let search = Estimate { startup: path.startup, cost: path.cost + pages, ..Estimate::default() };
        search.plus(tests + Cost::per_row(settings.cpu_tuple_cost), rows).unless(settings.enable_indexscan)
    }
}
