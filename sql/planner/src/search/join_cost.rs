//! The costs of joins. Each is worked out in two steps: that of reading the inputs rules most paths out already.

use std::rc::Rc;

use tuplock_catalog::tree::Order;

use super::clause::{Clause, cost_of_all};
use super::item::{Item, ItemKind};
use super::join_paths::Joiner;
use super::join_size::inner_site;
use super::level::Level;
use super::order::{Keys, common_prefix};
use super::path::{AccessPath, BitmapKind, JoinPath, Path, PathKind};
use super::ranking::Ranked;
use crate::cost::{self, Cost, PAGE_BYTES};
use crate::hash_size::HashSize;
use crate::selectivity::{self, MergeRange, clamp_rows};
use crate::{Estimate, JoinMethod, JoinType};

/// This is added to a hash join whose most common key alone would not fit in memory.
const OVERFLOW_PENALTY: f64 = 1e10;

/// What a merge join reads of each side.
#[derive(Clone, Copy)]
pub(super) struct MergeReading {
    /// The cost of all but reading the inner side on from its first match.
    estimate: Estimate,
    inner_run: f64,
    /// For each side: the rows before its first match, and up to its last.
    skipped: [f64; 2],
    read: [f64; 2],
}

impl MergeReading {
    pub fn least(&self) -> Estimate {
        Estimate { cost: self.estimate.cost + self.inner_run, ..self.estimate }
    }
}

impl Level<'_> {
    /// Returns what a path scans, if it is a scan.
    pub fn scanned(&self, path: &Path) -> Option<&Item> {
        let PathKind::Scan { member, .. } = path.kind else { return None };
        let item = &self.bases[path.relids.first()?].item;
        member.map_or(Some(item), |it| item.members.as_ref()?.get(it))
    }

    /// Returns the cost of sorting a path's rows, and by how many of the keys they are sorted already if that helps.
    pub fn sorted(&self, input: Estimate, order: &Keys, keys: &Keys, limit: Option<f64>) -> (Estimate, usize) {
        let presorted = if self.settings.enable_incremental_sort { common_prefix(order, keys) } else { 0 };
        if presorted == 0 {
            return (cost::sorted(self.settings, input, limit), 0);
        }
        let exprs = keys[..presorted].iter().map(|it| &self.classes[it.class].members[0].expr);
        let groups = self.groups(exprs, input.rows.max(2.0));
        (cost::incrementally_sorted(self.settings, input, groups, limit), presorted)
    }

    /// Returns the startup and total costs of running a path again.
    fn rescan(&self, path: &Path) -> (f64, f64) {
        let (settings, estimate) = (self.settings, path.estimate);
        let from_memory = |per_row: f64| (0.0, per_row * estimate.rows + cost::spill(settings, estimate));
        match (&path.kind, self.scanned(path).map(|it| &it.kind)) {
            (_, Some(ItemKind::Functions { .. })) => (0.0, estimate.run()),
            (_, Some(ItemKind::Cte { .. })) => from_memory(settings.cpu_tuple_cost),
            (PathKind::Join(join), _) if matches!(*join.method, JoinMethod::Hash) && join.batches == 1.0 => {
                (0.0, estimate.run())
            }
            (PathKind::Materialize(_), _) => from_memory(settings.cpu_operator_cost),
            (PathKind::Memoize { rescan, .. }, _) => *rescan,
            _ => (estimate.startup, estimate.cost),
        }
    }
}

impl Joiner<'_> {
    fn inputs(&self, outer: Estimate, inner: Estimate, is_enabled: bool) -> Estimate {
        Estimate { disabled: outer.disabled + inner.disabled, ..outer }.unless(is_enabled)
    }

    /// Returns the cost of the clauses that the method itself does not stand for, and of yielding a row.
    fn other_tests(&self, join: &JoinPath) -> Cost {
        let (all, keys) = (cost_of_all(join.clauses.iter()), cost_of_all(join.keys.iter()));
        Cost { startup: all.startup, per_row: self.level.settings.cpu_tuple_cost + all.per_row - keys.per_row }
    }

    /// Returns how many pairs have equal keys.
    fn pairs(&self, join: &JoinPath) -> f64 {
        let site = inner_site(self.outer.relids, self.inner.relids);
        let share: f64 = join.keys.iter().map(|it| self.level.estimator().share(it, site)).product();
        clamp_rows(share * join.outer.estimate.rows * join.inner.estimate.rows)
    }

    pub(super) fn nested_loop_inputs(&self, outer: &Path, inner: &Path) -> Estimate {
        let ((startup, total), again) = (self.level.rescan(inner), (outer.estimate.rows - 1.0).max(0.0));
        let mut estimate = self.inputs(outer.estimate, inner.estimate, self.level.settings.enable_nestloop);
        estimate = estimate.plus(Cost { startup: inner.estimate.startup, per_row: startup }, again);
        if self.matching.is_none() {
            estimate.cost += inner.estimate.run() + again * (total - startup);
        }
        estimate
    }

    pub(super) fn nested_loop(&self, join: &JoinPath, mut estimate: Estimate) -> Estimate {
        let (outer_rows, inner_rows) = (join.outer.estimate.rows.max(1.0), join.inner.estimate.rows.max(1.0));
        let Some((share, matches)) = self.matching else {
            return estimate.plus(self.other_tests(join), outer_rows * inner_rows);
        };
        let (first, (startup, total)) = (join.inner.estimate.run(), self.level.rescan(&join.inner));
        let (again, matched) = (total - startup, (outer_rows * share).round_ties_even());
        // Matches are not evenly spread, so twice the fair part of the inner side is read for the first.
        let (unmatched, part) = (outer_rows - matched, 2.0 / (matches + 1.0));
        let mut tested = matched * inner_rows * part;
        if self.is_searched_by_index(join) {
            estimate.cost += first * part + (matched - 1.0).max(0.0) * again * part + unmatched * again / inner_rows;
        } else {
            let (matched, missed) =
                if unmatched >= 1.0 { (matched, unmatched - 1.0) } else { (matched - 1.0, unmatched) };
            estimate.cost += first + matched.max(0.0) * again * part + missed.max(0.0) * again;
            tested += unmatched * inner_rows;
        }
        estimate.plus(self.other_tests(join), tested)
    }

    /// Returns whether an index tests all join clauses, so that an outer row with no match costs almost nothing.
    fn is_searched_by_index(&self, join: &JoinPath) -> bool {
        let search = match &join.inner.kind {
            PathKind::Scan { access: AccessPath::Index(search), .. } => search,
            PathKind::Scan { access: AccessPath::Bitmap(it), .. } if let BitmapKind::Index(search) = &it.kind => search,
            _ => return false,
        };
        let own =
            || join.inner.moved_clauses().iter().filter(|it| it.can_move_into(self.inner.relids, self.joined.relids));
        join.clauses.is_empty()
            && own().count() > 0
            && own().all(|clause| search.clauses.iter().any(|it| it.covers(clause)))
    }

    /// Also returns the numbers of buckets and of batches.
    pub(super) fn hash_join_inputs(&self, outer: &Path, inner: &Path, keys: usize) -> (Estimate, f64, f64) {
        let (settings, outer, inner) = (self.level.settings, outer.estimate, inner.estimate);
        let hashing = settings.cpu_operator_cost * keys as f64;
        let building =
            Cost { startup: inner.cost + (hashing + settings.cpu_tuple_cost) * inner.rows, per_row: hashing };
        let mut estimate = self.inputs(outer, inner, settings.enable_hashjoin).plus(building, outer.rows);
        let size = HashSize::new(settings, inner, true);
        let (buckets, batches) = (size.buckets as f64, size.batches as f64);
        if batches > 1.0 {
            let [outer, inner] = [outer, inner].map(|it| settings.seq_page_cost * (it.bytes() / PAGE_BYTES).ceil());
            estimate = estimate.plus(Cost { startup: inner, per_row: inner + 2.0 * outer }, 1.0);
        }
        (estimate, buckets, batches)
    }

    pub(super) fn hash_join(&self, join: &JoinPath, mut estimate: Estimate, buckets: f64) -> Estimate {
        let (outer_rows, inner) = (join.outer.estimate.rows, join.inner.estimate);
        let bucket_of = |clause: &Rc<Clause>| {
            let side = 1 - clause.outer_operand(self.outer.relids, self.inner.relids).unwrap_or(0);
            let known = &clause.known.buckets[side];
            let shares = known.get().unwrap_or_else(|| {
                selectivity::hash_bucket(&self.level.estimator(), &clause.expr.args()[side], buckets)
            });
            known.set(Some(shares));
            shares
        };
        let (bucket, most_common) = match join.inner.kind {
            PathKind::Unique { .. } => (1.0 / buckets, 0.0),
            _ => join
                .keys
                .iter()
                .map(bucket_of)
                .fold((1.0, 1.0), |least: (f64, f64), it| (least.0.min(it.0), least.1.min(it.1))),
        };
        if cost::bytes_of(clamp_rows(inner.rows * most_common), inner.width) > cost::hash_memory(self.level.settings) {
            estimate = estimate.plus(Cost { startup: OVERFLOW_PENALTY, per_row: 0.0 }, 0.0);
        }
        // Keys are compared only where the hashes are equal, which is taken to halve the work.
        let (compared, yielded) = match self.matching {
            Some((share, matches)) => {
                let matched = (outer_rows * share).round_ties_even();
                let hits = matched * clamp_rows(inner.rows * bucket * 2.0 / (matches + 1.0)) * 0.5;
                let misses = (outer_rows - matched) * clamp_rows(inner.rows / buckets) * 0.05;
                (hits + misses, if self.kind == JoinType::Anti { outer_rows - matched } else { matched })
            }
            None => (outer_rows * clamp_rows(inner.rows * bucket) * 0.5, self.pairs(join)),
        };
        estimate.cost += cost_of_all(join.keys.iter()).per_row * compared;
        estimate.plus(self.other_tests(join), yielded)
    }

    /// A merge join stops when one side ends, and finds no match before both have reached the other's first key.
    fn merge_ranges(&self, (clause, order): &(Rc<Clause>, Order)) -> [MergeRange; 2] {
        let (operands, mut known) = (clause.expr.args(), clause.known.merge_ranges.borrow_mut());
        let mut ranges = known.iter().find(|it| it.0 == *order).map(|it| it.1).unwrap_or_else(|| {
            known
                .push((*order, selectivity::merge_ranges(&self.level.estimator(), &operands[0], &operands[1], *order)));
            known[known.len() - 1].1
        });
        if clause.outer_operand(self.outer.relids, self.inner.relids) == Some(1) {
            ranges.reverse();
        }
        match self.kind {
            JoinType::Left | JoinType::Anti => [WHOLE, ranges[1]],
            JoinType::Right | JoinType::RightAnti => [ranges[0], WHOLE],
            _ => ranges,
        }
    }

    pub(super) fn merge_inputs(
        &self,
        inputs: [&Rc<Path>; 2],
        first: Option<&(Rc<Clause>, Order)>,
        sorts: &[Keys; 2],
    ) -> MergeReading {
        let ranges = first.filter(|_| self.kind != JoinType::Full).map_or([WHOLE; 2], |it| self.merge_ranges(it));
        let rows = inputs.map(|it| it.estimate.rows.max(1.0));
        let skipped = [0, 1].map(|side| (rows[side] * ranges[side].start).round_ties_even());
        let read = [0, 1].map(|side| clamp_rows(rows[side] * ranges[side].end));
        let [outer, inner] = [0, 1].map(|side| match side {
            _ if sorts[side].is_empty() => inputs[side].estimate,
            0 => self.level.sorted(inputs[0].estimate, &inputs[0].order, &sorts[0], None).0,
            _ => cost::sorted(self.level.settings, inputs[1].estimate, None),
        });
        let startup =
            outer.startup + outer.run() * skipped[0] / rows[0] + inner.startup + inner.run() * skipped[1] / rows[1];
        let cost = startup + outer.run() * (read[0] - skipped[0]) / rows[0];
        let estimate = Estimate { startup, cost, ..self.inputs(outer, inner, self.level.settings.enable_mergejoin) };
        MergeReading { estimate, inner_run: inner.run() * (read[1] - skipped[1]) / rows[1], skipped, read }
    }

    /// Also decides whether the inner rows are kept, to be read again for outer rows with the same key.
    pub(super) fn merge_join(&self, join: &mut JoinPath, reading: &MergeReading) -> Estimate {
        let (settings, MergeReading { skipped, read, inner_run, .. }) = (self.level.settings, *reading);
        let never_rereads = self.matching.is_some() && join.clauses.len() == join.keys.len();
        let pairs = self.pairs(join);
        let is_outer_unique = matches!(join.outer.kind, PathKind::Unique { .. });
        let reread =
            if never_rereads || is_outer_unique { 0.0 } else { (pairs - join.inner.estimate.rows.max(1.0)).max(0.0) };
        let repeats = 1.0 + reread / read[1];
        let (bare, kept) = (inner_run * repeats, inner_run + settings.cpu_operator_cost * read[1] * repeats);
        let must_keep = match join.sorts[1].is_empty() {
            true => !can_go_back(&join.inner),
            false => settings.enable_material && join.inner.estimate.bytes() > cost::work_memory(settings),
        };
        join.materializes_inner = !never_rereads && (settings.enable_material && kept < bare || must_keep);
        let comparing = cost_of_all(join.keys.iter()).per_row;
        let skipping = Cost { startup: comparing * (skipped[0] + skipped[1] * repeats), per_row: comparing };
        let mut estimate = reading.estimate.plus(skipping, read[0] - skipped[0] + (read[1] - skipped[1]) * repeats);
        estimate.cost += if join.materializes_inner { kept } else { bare };
        estimate.plus(self.other_tests(join), pairs)
    }
}

const WHOLE: MergeRange = MergeRange { start: 0.0, end: 1.0 };

/// Returns whether PostgreSQL can return to an earlier row of a path without keeping the rows.
fn can_go_back(path: &Rc<Path>) -> bool {
    match &path.kind {
        PathKind::Scan { access: AccessPath::Index(_), .. } | PathKind::Materialize(_) => true,
        PathKind::Append { members, .. } => {
            matches!(&members[..], [only] if only.order().starts_with(&path.order) && can_go_back(only))
        }
        _ => false,
    }
}
