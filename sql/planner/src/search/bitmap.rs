//! Bitmap scans, which may combine several searches and read their rows in the heap's order.

use std::rc::Rc;

use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, ExprKind, Form};
use tuplock_storage::ScanDirection;

use super::clause::{Clause, Clauses, cost_of_all};
use super::index_clauses::as_list;
use super::path::{BitmapKind, BitmapPath, IndexPath};
use super::scan_paths::Scanner;
use super::table::Table;
use crate::Estimate;
use crate::cost::{Cost, work_memory};
use crate::implication::implies;
use crate::relids::Relids;
use crate::selectivity::clamp_rows;

/// Combining two bitmaps costs as much as this many operators.
const COMBINATION_OPERATORS: f64 = 100.0;
/// The bytes that a bitmap needs to tell the rows of one page apart.
const PAGE_ENTRY_BYTES: f64 = 64.0;

type Bitmaps = Vec<Rc<BitmapPath>>;

impl BitmapPath {
    pub fn searches(&self) -> Vec<&IndexPath> {
        match &self.kind {
            BitmapKind::Index(path) => vec![path],
            BitmapKind::And(parts) | BitmapKind::Or(parts) => parts.iter().flat_map(|it| it.searches()).collect(),
        }
    }

    /// Returns the clauses that it searches for, and the predicates of its indexes.
    fn conditions<'a>(&'a self, table: &'a Table) -> [Vec<&'a Expr>; 2] {
        let searches = self.searches();
        let clauses = searches.iter().flat_map(|it| &it.clauses).map(|it| &it.clause.expr);
        let predicates = searches.iter().flat_map(|it| &table.indexes[it.index].predicate);
        let terms = |it: &'a Expr| {
            if let ExprKind::Apply(Form::And, terms) = &it.kind { &terms[..] } else { std::slice::from_ref(it) }
        };
        [clauses.collect(), predicates.flat_map(terms).collect()]
    }
}

impl Scanner<'_> {
    pub(super) fn bitmap_of(&self, path: &Rc<IndexPath>, outer: Relids) -> Rc<BitmapPath> {
        let rows = self.parameters(outer).map_or(self.item.rows, |it| it.rows);
        // The small charge keeps a bitmap from looking as cheap as a plain scan for one row.
        let cost = path.cost + 0.1 * self.level.settings.cpu_operator_cost * rows;
        Rc::new(BitmapPath { kind: BitmapKind::Index(path.clone()), cost, share: path.share, outer })
    }

    fn combined(&self, kind: BitmapKind) -> Rc<BitmapPath> {
        let (parts, share, combinations): (&Bitmaps, f64, _) = match &kind {
            BitmapKind::And(parts) => (parts, parts.iter().map(|it| it.share).product(), parts.len() - 1),
            BitmapKind::Or(parts) => {
                let merged = parts[1..].iter().filter(|it| !matches!(it.kind, BitmapKind::Index(_)));
                (parts, parts.iter().map(|it| it.share).sum(), merged.count())
            }
            BitmapKind::Index(_) => unreachable!("one search is no combination"),
        };
        let own = COMBINATION_OPERATORS * self.level.settings.cpu_operator_cost * combinations as f64;
        let (cost, outer) =
            (own + parts.iter().map(|it| it.cost).sum::<f64>(), parts.iter().map(|it| it.outer).collect());
        Rc::new(BitmapPath { kind, cost, share: share.min(1.0), outer })
    }

    /// Returns a bitmap for each `OR` whose every arm some index can search for. `others` may help in those searches.
    pub(super) fn or_bitmaps(&self, table: &Table, clauses: &[Rc<Clause>], others: &[Rc<Clause>]) -> Result<Bitmaps> {
        let mut found = Vec::new();
        'clauses: for clause in clauses.iter().filter(|it| self.may_search(it) && !table.indexes.is_empty()) {
            let ExprKind::Apply(Form::Or, arms) = &clause.expr.kind else { continue };
            let arms = self.with_lists(table, arms);
            let is_regrouped = arms.len() < clause.expr.args().len();
            let all = clauses.iter().filter(|it| !is_regrouped || !Rc::ptr_eq(it, clause)).chain(others);
            let (all, mut parts): (Clauses, _) = (all.cloned().collect(), Vec::new());
            for arm in arms {
                self.level.planner.context.check_interrupts()?;
                let is_conjunction = matches!(arm.kind, ExprKind::Apply(Form::And, _));
                let terms = if is_conjunction { arm.into_conjuncts() } else { vec![arm] };
                let terms: Clauses = terms.into_iter().map(|it| Rc::new(self.level.clause(it, clause.place))).collect();
                let mut ways = self.arm_bitmaps(table, &terms, &all);
                if is_conjunction {
                    ways.extend(self.or_bitmaps(table, &terms, &all)?);
                }
                let Some(best) = self.best_bitmap(table, ways) else { continue 'clauses };
                parts.push(best);
            }
            found.push(self.combined(BitmapKind::Or(parts)));
        }
        Ok(found)
    }

    /// Puts the arms that compare one key in one way together, so that one search serves them.
    fn with_lists(&self, table: &Table, arms: &[Expr]) -> Vec<Expr> {
        let is_known = |value: &Expr| self.level.is_known_before(value, self.item.relation);
        let keys: Vec<_> =
            table.indexes.iter().filter(|it| it.has_entries).flat_map(|it| &it.keys).map(|it| &it.expr).collect();
        let mut groups: Vec<(Option<&Expr>, Vec<&Expr>)> = Vec::new();
        for arm in arms {
            let key = keys.iter().copied().find(|key| self.level.compared_with(arm, key, self.item.relation).is_some());
            let fits = |(own, group): &&mut (Option<&Expr>, Vec<&Expr>)| {
                *own == key && key.is_some_and(|key| as_list(&[group[0], arm], key, &is_known).is_some())
            };
            match groups.iter_mut().find(fits) {
                Some((_, group)) => group.push(arm),
                None => groups.push((key, vec![arm])),
            }
        }
        if groups.len() == 1 {
            return arms.to_vec();
        }
        let joined = |group: Vec<&Expr>| match group[..] {
            [only] => only.clone(),
            _ => Expr::apply(Form::Or, group.into_iter().cloned().collect(), arms[0].ty),
        };
        groups.into_iter().map(|it| joined(it.1)).collect()
    }

    fn arm_bitmaps(&self, table: &Table, terms: &Clauses, others: &Clauses) -> Bitmaps {
        let mut found = Vec::new();
        for (position, index) in table.indexes.iter().enumerate().filter(|(_, it)| it.has_entries) {
            // The arm may be what makes a partial index usable.
            let serves_by_predicate = !self.is_usable(index);
            let known = || terms.iter().chain(others).map(|it| &it.expr).collect::<Vec<_>>();
            if serves_by_predicate && !index.predicate.iter().all(|it| implies(&known(), it)) {
                continue;
            }
            let mut clauses = self.index_clauses(index, terms);
            if serves_by_predicate || !clauses.is_empty() {
                clauses.extend(self.index_clauses(index, others));
                let (path, outer) = self.index_path(table, position, clauses, ScanDirection::Forward, false);
                found.push(self.bitmap_of(&path, outer));
            }
        }
        found
    }

    /// Starts from each bitmap in turn, and adds those of the dearer ones that pay for themselves. No two may search
    /// for the same condition, which would count its rows as dropped twice.
    pub(super) fn best_bitmap(&self, table: &Table, mut all: Bitmaps) -> Option<Rc<BitmapPath>> {
        if all.len() < 2 {
            return all.pop();
        }
        let mut distinct: Vec<(&Rc<BitmapPath>, Vec<&Expr>, usize)> = Vec::new();
        for path in &all {
            let [clauses, predicates] = path.conditions(table);
            let (first_predicate, terms) = (clauses.len(), [clauses, predicates].concat());
            let is_same = |other: &[&Expr]| {
                terms.iter().all(|it| other.contains(it)) && other.iter().all(|it| terms.contains(it))
            };
            match distinct.iter_mut().find(|it| is_same(&it.1)) {
                Some(same) if path.cost < same.0.cost => *same = (path, terms, first_predicate),
                Some(_) => {}
                None => distinct.push((path, terms, first_predicate)),
            }
        }
        distinct.sort_by(|a, b| a.0.cost.total_cmp(&b.0.cost).then(a.0.share.total_cmp(&b.0.share)));
        let price = |path: Rc<BitmapPath>| {
            let moved = self.parameters(path.outer);
            let tests = cost_of_all(self.item.restrictions.iter().chain(moved.iter().flat_map(|it| &it.clauses)));
            (
                self.bitmap_scan(table, &path, tests + Cost::per_row(self.level.settings.cpu_tuple_cost), path.outer)
                    .cost,
                path,
            )
        };
        let mut best: Option<(f64, Rc<BitmapPath>)> = None;
        for (position, (first, terms, _)) in distinct.iter().enumerate() {
            let (mut parts, mut used, mut so_far) = (vec![Rc::clone(first)], terms.clone(), price(Rc::clone(first)));
            for (next, terms, first_predicate) in &distinct[position + 1..] {
                if terms.iter().any(|it| used.contains(it))
                    || terms[*first_predicate..].iter().any(|it| implies(&used, it))
                {
                    continue;
                }
                let more = price(self.combined(BitmapKind::And([&parts[..], &[Rc::clone(next)]].concat())));
                if more.0 < so_far.0 {
                    parts.push(Rc::clone(next));
                    used.extend(terms);
                    so_far = more;
                }
            }
            best = best.filter(|it| it.0 <= so_far.0).or(Some(so_far));
        }
        best.map(|it| it.1)
    }

    pub(super) fn bitmap_scan(&self, table: &Table, path: &BitmapPath, tests: Cost, outer: Relids) -> Estimate {
        let (settings, all_pages, loops) = (self.level.settings, table.size.pages.max(1.0), self.loops(outer));
        let mut rows = clamp_rows(path.share * self.item.tuples);
        let touched = 2.0 * all_pages * rows / (2.0 * all_pages + rows);
        let index_pages = || path.searches().iter().map(|it| table.indexes[it.index].size.pages).sum();
        let pages =
            if loops > 1.0 { self.pages_fetched(rows * loops, all_pages, index_pages()) / loops } else { touched };
        let pages = pages.ceil().min(all_pages);
        // A bitmap that outgrows its memory keeps only pages, all of whose rows must be tested.
        let (touched, entries) = (touched.min(table.size.pages), (work_memory(settings) / PAGE_ENTRY_BYTES).floor());
        if entries < touched {
            let exact = entries / 2.0 / touched;
            rows = clamp_rows(self.item.tuples * (path.share * exact + 1.0 - exact));
        }
        // Pages that are read in order come nearer to the sequential price, the more of them there are.
        let discount = if pages >= 2.0 {
            (settings.random_page_cost - settings.seq_page_cost) * (pages / all_pages).sqrt()
        } else {
            0.0
        };
        let cost = path.cost + pages * (settings.random_page_cost - discount);
        Estimate { startup: path.cost, cost, ..Estimate::default() }
            .plus(tests, rows)
            .unless(settings.enable_bitmapscan)
    }
}
