//! Searches the orders of the joins: all pairs of relations that may be joined, then all triples, and so on.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use tuplock_analyze::Stop;
use tuplock_base::{Result, bail, error};
use tuplock_catalog::tree::JoinKind;

use super::level::{JoinList, Level, SpecialJoin};
use super::path::Rel;
use super::scan_paths::Scanner;
use crate::outcome::Demand;
use crate::relids::Relids;

/// What makes a join of two sets of relations give the right rows.
struct Legal<'a> {
    special: Option<&'a SpecialJoin>,
    /// The second set is the left side.
    is_reversed: bool,
}

impl Level<'_> {
    /// Returns the join of all relations, with its paths.
    pub fn search(&mut self, demand: &Demand) -> Result<Rc<Rel>, Stop> {
        if !self.special.is_empty() {
            self.remove_needless_joins();
        }
        self.link_lateral_relations();
        self.measure(demand)?;
        for relation in self.all.iter() {
            let rel = Scanner::new(self, &self.bases[relation].item).run()?.rel;
            self.rels.borrow_mut().insert(rel.relids, Rc::new(rel));
        }
        Ok(self.join_list(&self.plan_of_joins)?.ok_or_else(|| error!(INTERNAL_ERROR, "a query has no relation"))?)
    }

    fn join_list(&self, list: &JoinList) -> Result<Option<Rc<Rel>>> {
        let list = match list {
            JoinList::Base(relation) => return Ok(self.rel(Relids::of(*relation))),
            JoinList::List(list) => list,
        };
        let mut parts = list.iter().filter_map(|it| self.join_list(it).transpose()).collect::<Result<Vec<_>>>()?;
        if parts.len() < 2 {
            return Ok(parts.pop());
        }
        if self.settings.geqo && parts.len() >= self.settings.geqo_threshold {
            parts = self.join_greedily(parts)?;
        }
        self.join_exhaustively(&parts).map(Some)
    }

    fn join_exhaustively(&self, parts: &[Rc<Rel>]) -> Result<Rc<Rel>> {
        let mut sizes = vec![Vec::new(), parts.to_vec()];
        for size in 2..=parts.len() {
            let mut made = Vec::new();
            for (position, rel) in sizes[size - 1].iter().enumerate() {
                let is_linked = self.is_linked(rel);
                for other in &parts[if is_linked && size == 2 { position + 1 } else { 0 }..] {
                    if !rel.relids.overlaps(other.relids) && (!is_linked || self.belong_together(rel, other, parts)) {
                        self.join(rel, other, &mut made)?;
                    }
                }
            }
            // Two joins are joined only if something links them, or the search would take too long.
            for smaller in 2..=size / 2 {
                for (position, rel) in sizes[smaller].iter().enumerate().filter(|(_, it)| self.is_linked(it)) {
                    for other in &sizes[size - smaller][if 2 * smaller == size { position + 1 } else { 0 }..] {
                        if !rel.relids.overlaps(other.relids) && self.belong_together(rel, other, parts) {
                            self.join(rel, other, &mut made)?;
                        }
                    }
                }
            }
            if made.is_empty() {
                for (rel, other) in sizes[size - 1].iter().flat_map(|rel| parts.iter().map(move |other| (rel, other))) {
                    if !rel.relids.overlaps(other.relids) {
                        self.join(rel, other, &mut made)?;
                    }
                }
            }
            made.retain(|rel| rel.settle());
            sizes.push(made);
        }
        match sizes.pop().and_then(|mut all| all.pop()) {
            Some(whole) => Ok(whole),
            None => bail!(INTERNAL_ERROR, "failed to build any {}-way joins", parts.len()),
        }
    }

    /// Where PostgreSQL turns to a genetic search, this joins the pair with the fewest rows again and again, until few
    /// enough parts are left for a full search.
    fn join_greedily(&self, mut parts: Vec<Rc<Rel>>) -> Result<Vec<Rc<Rel>>> {
        const LEFT_FOR_FULL_SEARCH: usize = 6;
        let mut tried: FxHashMap<Relids, Option<Rc<Rel>>> = Default::default();
        while parts.len() > LEFT_FOR_FULL_SEARCH {
            let mut best: Option<((bool, f64, f64), Rc<Rel>)> = None;
            for must_be_linked in [true, false] {
                let pairs = (0..parts.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
                for (a, b) in pairs.map(|(a, b)| (&parts[a], &parts[b])) {
                    let relids = a.relids | b.relids;
                    if !tried.contains_key(&relids) && (!must_be_linked || self.belong_together(a, b, &parts)) {
                        let mut made = Vec::new();
                        self.join(a, b, &mut made)?;
                        tried.insert(relids, made.pop().filter(|it| it.settle()));
                    }
                    let Some(Some(joined)) = tried.get(&relids) else { continue };
                    let growth = joined.rows.get() / a.rows.get().max(b.rows.get()).max(1.0);
                    let rank = (growth > 1.0, joined.rows.get(), joined.cheapest().total.estimate.cost);
                    best = best.filter(|it| it.0 <= rank).or_else(|| Some((rank, joined.clone())));
                }
                if best.is_some() {
                    break;
                }
            }
            let Some((_, joined)) = best else { break };
            let place = parts.iter().position(|it| it.relids.overlaps(joined.relids)).unwrap_or_default();
            parts.retain(|it| !it.relids.overlaps(joined.relids));
            parts.insert(place, joined);
        }
        // The full search makes the joins that were tried and not taken anew.
        let is_left_over =
            |relids: &Relids| tried.contains_key(relids) && !parts.iter().any(|it| relids.is_within(it.relids));
        self.rels.borrow_mut().retain(|relids, _| !is_left_over(relids));
        Ok(parts)
    }

    /// Returns whether there is any reason to join it to one relation rather than another.
    fn is_linked(&self, rel: &Rel) -> bool {
        let relids = rel.relids;
        let is_part_of = |whole: Relids| relids.overlaps(whole) && !whole.is_within(relids);
        !rel.join_clauses.is_empty()
            || self.classes.iter().any(|it| it.members.len() > 1 && is_part_of(it.relids))
            || !rel.lateral.is_empty()
            || relids.only().is_some_and(|it| !self.bases[it].lateral_readers.is_empty())
            || self.placeholders.iter().any(|it| relids.is_within(it.at) && relids != it.at)
            || self.special.iter().any(|it| it.kind != JoinKind::Full && is_part_of(it.least_left | it.least_right))
    }

    fn share_a_clause(&self, a: &Rel, b: &Rel) -> bool {
        a.join_clauses.iter().any(|it| it.place.required.overlaps(b.relids)) || self.share_a_class(a.relids, b.relids)
    }

    /// Returns whether a clause links the two, or they must be joined to let some other join be made.
    fn belong_together(&self, a: &Rel, b: &Rel, parts: &[Rc<Rel>]) -> bool {
        let (x, y) = (a.relids, b.relids);
        let needs_both = |it: &SpecialJoin| {
            let is_join =
                |left: Relids, right: Relids| it.least_left.is_within(left) && it.least_right.is_within(right);
            let in_one_side = [it.least_left, it.least_right].iter().any(|side| side.overlaps(x) && side.overlaps(y));
            it.kind != JoinKind::Full && (is_join(x, y) || is_join(y, x) || in_one_side)
        };
        let has_better_use = |rel: &Rel| {
            parts.iter().any(|it| {
                !it.relids.overlaps(rel.relids) && self.share_a_clause(rel, it) && self.legal(rel, it).is_some()
            })
        };
        self.share_a_clause(a, b)
            || self.names_laterally(x, y)
            || self.names_laterally(y, x)
            || self.placeholders.iter().any(|it| (x | y).is_within(it.at))
            || self.special.iter().any(needs_both) && !has_better_use(a) && !has_better_use(b)
    }

    fn names_laterally(&self, reader: Relids, read: Relids) -> bool {
        reader.iter().any(|it| self.bases[it].direct_lateral.overlaps(read))
    }

    fn legal(&self, a: &Rel, b: &Rel) -> Option<Legal<'_>> {
        let (x, y, both) = (a.relids, b.relids, a.relids | b.relids);
        let (mut found, mut is_made_unique, mut must_be_left_join) = (None, false, false);
        for join in &self.special {
            let is_done_in = |side: Relids| {
                (join.least_left | join.least_right).is_within(side)
                    || join.kind == JoinKind::Semi && join.right.is_within(side) && join.right != side
            };
            if !join.least_right.overlaps(both) || both.is_within(join.least_right) || is_done_in(x) || is_done_in(y) {
                continue;
            }
            let is_join = |left, right| join.least_left.is_within(left) && join.least_right.is_within(right);
            let can_be_unique = |rel: &Rel| join.right == rel.relids && self.unique_path(rel, join).is_some();
            let is_reversed = if is_join(x, y) || is_join(y, x) {
                !is_join(x, y)
            } else if can_be_unique(b) || can_be_unique(a) {
                // Without duplicates, the right side of a semi join can be joined to anything.
                is_made_unique = true;
                join.right != y
            } else if x.overlaps(join.least_right) && y.overlaps(join.least_right) {
                continue;
            } else {
                // `(a LEFT JOIN b) LEFT JOIN c` may become `a LEFT JOIN (b LEFT JOIN c)`.
                (join.kind == JoinKind::Left && !both.overlaps(join.least_left)).then_some(())?;
                must_be_left_join = true;
                continue;
            };
            found.replace((join, is_reversed)).is_none().then_some(())?;
        }
        if must_be_left_join && !found.is_some_and(|(it, _)| it.kind == JoinKind::Left && it.is_left_strict) {
            return None;
        }
        for (read, reader, is_backward) in [(a, b, false), (b, a, true)] {
            let forbids = |(it, is_reversed): (&SpecialJoin, bool)| {
                is_reversed != is_backward || is_made_unique || it.kind == JoinKind::Full
            };
            let is_loop_possible = || {
                !read.lateral.overlaps(reader.relids)
                    && !found.is_some_and(forbids)
                    && self.names_laterally(reader.relids, read.relids)
            };
            (!reader.lateral.overlaps(read.relids) || is_loop_possible()).then_some(())?;
        }
        let outside = (a.lateral | b.lateral) - both;
        if !outside.is_empty() && self.nullable_after(both).overlaps(outside) {
            return None;
        }
        Some(Legal { special: found.map(|it| it.0), is_reversed: found.is_some_and(|it| it.1) })
    }

    /// Returns these relations and all that must be on the inner side of an outer join with them.
    fn nullable_after(&self, relids: Relids) -> Relids {
        let follows = self.special.iter().filter(|it| it.kind != JoinKind::Full && it.least_left.overlaps(relids));
        let more = relids | follows.map(|it| it.least_right).collect();
        if more == relids { relids } else { self.nullable_after(more) }
    }

    /// Adds the paths that join two sets of relations, if they may be joined. A join that is new goes to `made`.
    fn join(&self, a: &Rc<Rel>, b: &Rc<Rel>, made: &mut Vec<Rc<Rel>>) -> Result<()> {
        self.planner.context.check_interrupts()?;
        tuplock_base::memory::check()?;
        let Some(Legal { special, is_reversed }) = self.legal(a, b) else { return Ok(()) };
        let (left, right) = if is_reversed { (b, a) } else { (a, b) };
        let inner_join = SpecialJoin::new(JoinKind::Inner, left.relids, right.relids);
        let special = special.unwrap_or(&inner_join);
        let clauses = Rc::new(self.clauses_between(left, right));
        let joined = self.rel(a.relids | b.relids).unwrap_or_else(|| {
            let joined = Rc::new(self.join_rel(left, right, special, &clauses));
            self.rels.borrow_mut().insert(joined.relids, joined.clone());
            made.push(joined.clone());
            joined
        });
        if joined.is_empty() { Ok(()) } else { self.add_join_paths(&joined, left, right, special, &clauses) }
    }
}
