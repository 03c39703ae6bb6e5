//! Takes the tree of joins apart: finds the lowest place at which each condition may be tested, and which orders of
//! the joins give the same result as the one that was written.

use std::rc::Rc;

use tuplock_base::{Result, bail};
use tuplock_catalog::tree::{Expr, ExprKind, Form, From, Join, JoinKind, Var};
use tuplock_types::Type;

use super::clause::{Clause, Clauses, Place, as_equality};
use super::level::{JoinList, Level, SpecialJoin};
use crate::prepare::{forced_null, non_null};
use crate::relids::Relids;

/// A part of the tree that has been taken apart.
#[derive(Default)]
struct Part {
    relids: Relids,
    /// The relations that are in some inner join.
    inner_joined: Relids,
    list: Vec<JoinList>,
    /// Conditions that read a relation further out, and so belong to a higher join.
    postponed: Vec<Expr>,
}

/// Where a condition was written.
#[derive(Clone, Copy, Default)]
struct Site {
    relids: Relids,
    /// An outer join above may null these relations.
    is_nullable: bool,
    /// For an outer join's condition: the side that keeps its rows, and the least that the join needs.
    preserved: Relids,
    outer_join: Option<Relids>,
}

impl Level<'_> {
    pub(super) fn distribute(&mut self, from: From, filter: Option<Expr>) -> Result<()> {
        let mut outer_equalities = Vec::new();
        let part = self.take_apart(from, false, &mut outer_equalities)?;
        let site = Site { relids: part.relids, ..Site::default() };
        for term in part.postponed.into_iter().chain(filter.into_iter().flat_map(Expr::into_conjuncts)) {
            self.add_condition(term, site, &mut outer_equalities);
        }
        self.plan_of_joins = JoinList::List(part.list);
        self.carry_constants_across(outer_equalities);
        self.add_implied_equalities();
        Ok(())
    }

    fn take_apart(&mut self, from: From, is_nullable: bool, outer_equalities: &mut Clauses) -> Result<Part> {
        let From::Join(join) = from else {
            let relation = from.sources().first().and_then(|it| self.relation_of(*it));
            let of = |it| Part { relids: Relids::of(it), list: vec![JoinList::Base(it)], ..Part::default() };
            return Ok(relation.map(of).unwrap_or_default());
        };
        let Join { kind, left, right, on, spelling } = *join;
        let is_list = kind == JoinKind::Inner && !spelling.has_keyword && on.is_none() && right != From::Nothing;
        let continues_list = matches!(&left, From::Join(it)
            if it.kind == JoinKind::Inner && !it.spelling.has_keyword && it.on.is_none() && it.right != From::Nothing);
        let is_outer = kind.keeps_outer();
        let left = self.take_apart(left, is_nullable || kind == JoinKind::Full, outer_equalities)?;
        let right = self.take_apart(right, is_nullable || is_outer, outer_equalities)?;
        let relids = left.relids | right.relids;
        let is_inner = kind == JoinKind::Inner && relids.len() > 1;
        let inner_joined = if is_inner { relids } else { left.inner_joined | right.inner_joined };
        let terms = left.postponed.into_iter().chain(right.postponed);
        let terms = terms.chain(on.into_iter().flat_map(Expr::into_conjuncts));
        let (terms, postponed): (Vec<_>, _) = terms.partition(|it| is_outer || self.relids(it).is_within(relids));
        let special = (kind != JoinKind::Inner)
            .then(|| self.special_join(kind, [left.relids, right.relids], inner_joined, &terms))
            .transpose()?;
        let site = Site {
            relids,
            is_nullable,
            preserved: match kind {
                JoinKind::Full => relids,
                _ if is_outer => left.relids,
                _ => Relids::NONE,
            },
            outer_join: special.as_ref().filter(|_| is_outer).map(|it| it.least_left | it.least_right),
        };
        terms.into_iter().for_each(|term| self.add_condition(term, site, outer_equalities));
        if let Some(special) = special {
            self.special.push(special);
            self.delay_placeholders(relids);
        }
        let (mut left, right) = (left.list, right.list);
        let limit = if is_list { self.settings.from_collapse_limit } else { self.settings.join_collapse_limit };
        let whole = |list: Vec<JoinList>| if list.len() > 1 { vec![JoinList::List(list)] } else { list };
        let list = if kind == JoinKind::Full {
            vec![JoinList::List(vec![JoinList::List(left), JoinList::List(right)])]
        } else if left.len() + right.len() <= limit || right.is_empty() {
            left.extend(right);
            left
        } else {
            let mut list = if is_list && continues_list { left } else { whole(left) };
            list.extend(whole(right));
            list
        };
        Ok(Part { relids, inner_joined, list, postponed })
    }

    fn special_join(
        &self,
        kind: JoinKind,
        [left, right]: [Relids; 2],
        inner_joined: Relids,
        terms: &[Expr],
    ) -> Result<SpecialJoin> {
        let nullable = if kind == JoinKind::Full { left | right } else { right };
        if let Some(lock) = nullable.iter().find_map(|it| self.bases[it].item.table()?.written.row_lock) {
            bail!(FEATURE_NOT_SUPPORTED, "{} cannot be applied to the nullable side of an outer join", lock.clause());
        }
        let mut join = SpecialJoin::new(kind, left, right);
        if kind == JoinKind::Full {
            return Ok(join);
        }
        if kind == JoinKind::Semi {
            join.right_keys = self.right_keys(right, terms).unwrap_or_default();
        }
        let reads: Relids = terms.iter().map(|it| self.relids(it)).collect();
        let of = |var: Var| self.relids_of(var.source).only().into_iter().collect();
        let strict: Relids = terms.iter().flat_map(|it| non_null(it, &of)).map(Relids::of).collect();
        let (mut least_left, mut least_right) = (reads & left, (reads | inner_joined) & right);
        for lower in &self.special {
            let (both, is_full) = (lower.left | lower.right, lower.kind == JoinKind::Full);
            let reads_nulls = reads.overlaps(lower.right);
            if left.overlaps(both)
                && (is_full || reads_nulls && (kind.stops_at_a_match() || !strict.overlaps(lower.least_right)))
            {
                least_left |= both;
            }
            // `a LEFT JOIN (b LEFT JOIN c)` is `(a LEFT JOIN b) LEFT JOIN c` only if a null `b` matches no `c`.
            let commutes = (kind, lower.kind) == (JoinKind::Left, JoinKind::Left)
                && !reads_nulls
                && reads.overlaps(lower.least_left)
                && lower.is_left_strict
                && !lower.delays_upper_joins;
            if right.overlaps(both) && !commutes {
                least_right |= both;
            }
        }
        least_right |= self.placeholders.iter().filter(|it| it.scope.is_within(right)).map(|it| it.at).collect();
        join.is_left_strict = strict.overlaps(left);
        join.least_left = if least_left.is_empty() { left } else { least_left };
        join.least_right = if least_right.is_empty() { right } else { least_right };
        Ok(join)
    }

    /// Returns the right side's operands, if all that links a semi join's sides is equalities.
    fn right_keys(&self, right: Relids, terms: &[Expr]) -> Option<Vec<Expr>> {
        let mut keys = Vec::new();
        for term in terms {
            let reads = self.relids(term);
            if !reads.overlaps(right) || reads.is_within(right) {
                (!term.is_volatile()).then_some(())?;
                continue;
            }
            let [a, b] = as_equality(term)?;
            let is_key = |(key, other): &(&Expr, &Expr)| {
                self.relids(key).is_within(right) && !self.relids(other).overlaps(right)
            };
            keys.push([(b, a), (a, b)].into_iter().find(is_key)?.0.clone());
        }
        Some(keys)
    }

    /// A placeholder that reads the nullable side of a join inside its subquery is computed after that join.
    fn delay_placeholders(&mut self, joined: Relids) {
        for placed in self.placeholders.iter_mut().filter(|it| joined.is_within(it.scope)) {
            let inside = self.special.iter().filter(|it| (it.left | it.right).is_within(placed.scope));
            placed.at = delayed(placed.at, inside).0;
        }
    }

    fn add_condition(&mut self, term: Expr, site: Site, outer_equalities: &mut Clauses) {
        let reads = self.relids(&term);
        let written = match site.outer_join {
            _ if !reads.is_empty() => reads,
            Some(least) => least,
            None if site.is_nullable || term.is_volatile() => site.relids,
            None => self.all,
        };
        let (required, nullable) = delayed(written, self.special.iter());
        let is_filter = !written.overlaps(site.preserved);
        let required = if is_filter { required } else { site.outer_join.unwrap_or(required) };
        let is_delayed = is_filter && required != written;
        for join in self.special.iter_mut().filter(|it| is_filter && it.kind != JoinKind::Full) {
            join.delays_upper_joins |= required.overlaps(join.least_right) && required.overlaps(join.least_left);
        }
        let is_anti_joined = |var: Var| {
            self.special.iter().any(|it| it.kind == JoinKind::Anti && self.relids_of(var.source).is_within(it.right))
        };
        if is_delayed && forced_null(&term).is_some_and(is_anti_joined) {
            return;
        }
        let mut clause = self.clause(term, Place { required, preserved: site.preserved, nullable, is_filter });
        if required.len() > 1 {
            self.need(&clause.expr, Some(required));
        }
        let Some(sides) = clause.sides.filter(|_| clause.expr.args()[0].ty.has_ordering()) else {
            return self.add_clause(Rc::new(clause));
        };
        let is_prompt = |side: &Relids| delayed(*side, self.special.iter()).0 == *side;
        if is_filter && !is_delayed && sides.iter().all(is_prompt) {
            match self.add_equivalence(clause, site.is_nullable || site.outer_join.is_some()) {
                Ok(()) => return,
                Err(refused) => clause = *refused,
            }
        }
        if clause.sides.is_some() {
            let [left, right] = [0, 1].map(|side| &clause.expr.args()[side]);
            clause.classes.set(Some([self.class_for(left), self.class_for(right)]));
        }
        if !is_filter && clause.outer_operand(site.preserved, site.relids - site.preserved).is_some() {
            return outer_equalities.push(Rc::new(clause));
        }
        self.add_clause(Rc::new(clause));
    }

    /// Gives a clause to the relations that it needs.
    pub(super) fn add_clause(&mut self, mut clause: Rc<Clause>) {
        let required = clause.place.required;
        let is_own = |var: Var| !self.relids_of(var.source).overlaps(clause.place.nullable);
        let is_never_null = |var: Var| {
            let item = self.relation_of(var.source).map(|it| &self.bases[it].item);
            is_own(var) && item.is_some_and(|it| it.is_never_null(self.planner, var))
        };
        match outcome_by_nulls(&clause.expr, &is_never_null) {
            Some(true) => return,
            Some(false) => clause = Rc::new(self.clause(Expr::constant(false.into(), Type::BOOL), clause.place)),
            None => {}
        }
        match required.only() {
            Some(relation) => self.bases[relation].item.restrictions.push(clause),
            None => required.iter().for_each(|it| self.bases[it].join_clauses.push(clause.clone())),
        }
    }
}

/// Returns the outcome of a condition, if `NOT NULL` constraints decide it.
pub fn outcome_by_nulls(condition: &Expr, is_never_null: &impl Fn(Var) -> bool) -> Option<bool> {
    match &condition.kind {
        ExprKind::Apply(form @ (Form::IsNull | Form::IsNotNull), args) => {
            (!args[0].ty.base().is_row() && is_never_null(args[0].as_var()?)).then_some(*form == Form::IsNotNull)
        }
        ExprKind::Apply(Form::Or, terms) => {
            let outcomes = || terms.iter().map(|term| outcome_by_nulls(term, is_never_null));
            let is_true = outcomes().any(|it| it == Some(true));
            (is_true || outcomes().all(|it| it == Some(false))).then_some(is_true)
        }
        _ => None,
    }
}

/// What reads a nullable side must wait for its join. Returns all that `reads` so needs, and which of it is nullable.
fn delayed<'a>(reads: Relids, joins: impl Iterator<Item = &'a SpecialJoin> + Clone) -> (Relids, Relids) {
    let (mut required, mut nullable) = (reads, Relids::NONE);
    loop {
        let before = required;
        for join in joins.clone().filter(|it| it.kind != JoinKind::Semi) {
            let both = join.least_left | join.least_right;
            let nulled = if join.kind == JoinKind::Full { both } else { join.least_right };
            if required.overlaps(nulled) {
                (required, nullable) = (required | both, nullable | nulled);
            }
        }
        if required == before {
            return (required, nullable & reads);
        }
    }
}

impl SpecialJoin {
    pub fn new(kind: JoinKind, left: Relids, right: Relids) -> SpecialJoin {
        SpecialJoin {
            kind,
            left,
            right,
            least_left: left,
            least_right: right,
            is_left_strict: false,
            delays_upper_joins: false,
            right_keys: Vec::new(),
        }
    }
}
