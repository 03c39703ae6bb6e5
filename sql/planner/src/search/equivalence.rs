//! Sets of expressions that are equal in every row of the result.
//!
//! An equality that joins a class is not tested as it was written. From `a.k = b.k AND b.k = 5` follow `a.k = 5` and
//! `b.k = 5`, and from `a.k = b.k AND b.k = c.k` whichever equalities the chosen order of the joins needs. A class also
//! names an order: rows that are sorted by one member are sorted by all.

use std::cell::RefCell;
use std::rc::Rc;

use tuplock_analyze::barrier;
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, Node};
use tuplock_types::Type;

use super::clause::{Clause, Clauses, Place};
use super::level::Level;
use crate::comparison;
use crate::prepare::is_strict;
use crate::relids::Relids;

#[derive(Default)]
pub struct Class {
    pub members: Vec<Member>,
    pub relids: Relids,
    /// The equalities as they were written.
    written: Clauses,
    derived: RefCell<Vec<([usize; 2], Rc<Clause>)>>,
    pub has_constant: bool,
    pub is_volatile: bool,
    /// An outer join may null the members, so that above it they need not equal a constant.
    is_nullable: bool,
    merged_into: Option<usize>,
}

pub struct Member {
    pub expr: Expr,
    pub relids: Relids,
    nullable: Relids,
    /// It has the same value in all rows, though the planner may not know that value.
    pub is_constant: bool,
}

impl Class {
    /// Returns whether sorting by it changes nothing.
    pub fn is_fixed(&self) -> bool {
        self.has_constant && !self.is_nullable
    }

    pub fn position(&self, expr: &Expr) -> Option<usize> {
        let expr = expr.without_relabeling();
        self.members.iter().position(|it| it.expr.without_relabeling() == expr)
    }

    /// Returns whether it gives clauses for joins.
    fn links(&self) -> bool {
        !self.has_constant && self.members.len() > 1
    }

    /// Returns whether it may give a clause that joins these relations with another.
    pub fn links_outside(&self, relids: Relids) -> bool {
        self.links() && self.members.iter().any(|it| !it.relids.overlaps(relids))
    }
}

impl Level<'_> {
    pub fn canonical(&self, mut class: usize) -> usize {
        while let Some(next) = self.classes[class].merged_into {
            class = next;
        }
        class
    }

    /// Returns the classes of an equality's operands.
    pub(super) fn classes_of(&self, clause: &Clause) -> Option<[usize; 2]> {
        Some(clause.classes.get()?.map(|it| self.canonical(it)))
    }

    pub fn find_class(&self, expr: &Expr) -> Option<usize> {
        self.classes.iter().position(|class| {
            let found = class.position(expr).map(|it| &class.members[it]);
            !class.is_volatile && found.is_some_and(|it| !(it.is_constant && class.is_nullable))
        })
    }

    /// Returns the class of an expression, which gets one of its own if it has none.
    pub fn class_for(&mut self, expr: &Expr) -> usize {
        let is_volatile = expr.is_volatile();
        let is_it = |class: &Class| class.is_volatile && class.members[0].expr == *expr;
        let found = if is_volatile { self.classes.iter().position(is_it) } else { self.find_class(expr) };
        found.unwrap_or_else(|| {
            let relids = self.relids(expr);
            let is_constant = relids.is_empty() && !is_volatile && self.planner.reads_only_outer(Node::Expr(expr));
            self.classes.push(Class { is_volatile, ..Class::default() });
            let member = Member { expr: expr.clone(), relids, nullable: Relids::NONE, is_constant };
            self.add_member(self.classes.len() - 1, member);
            self.classes.len() - 1
        })
    }

    fn add_member(&mut self, class: usize, member: Member) {
        let class = &mut self.classes[class];
        class.has_constant |= member.is_constant;
        class.relids |= member.relids;
        class.members.push(member);
    }

    /// Puts the operands of an equality in one class, or gives the clause back.
    pub(super) fn add_equivalence(&mut self, clause: Clause, is_nullable: bool) -> Result<(), Box<Clause>> {
        let (operands, sides) = (clause.expr.args(), clause.sides.unwrap_or_default());
        if operands[0] == operands[1] {
            return Err(Box::new(self.restated(&clause, Expr::test(Form::IsNotNull, operands[0].clone()))));
        }
        // An operand that is not null in a null row would seem to be equal above the outer join too.
        let survives_nulls = |side: usize| is_nullable && !sides[side].is_empty() && !is_strict(&operands[side]);
        // What follows from a class is tested as early as the earliest of its clauses.
        let may_leak = self.planner.has_barrier_marks && !clause.may_precede(barrier::FIRST_POLICY);
        if survives_nulls(0) || survives_nulls(1) || may_leak {
            return Err(Box::new(clause));
        }
        let find = |side: usize| {
            let is_shared = |class: &Class| !(sides[side].is_empty() && (is_nullable || class.is_nullable));
            self.classes
                .iter()
                .position(|it| !it.is_volatile && is_shared(it) && it.position(&operands[side]).is_some())
        };
        let found = [find(0), find(1)];
        let class = found[0].or(found[1]).unwrap_or_else(|| {
            self.classes.push(Class::default());
            self.classes.len() - 1
        });
        for side in 0..2 {
            match found[side] {
                None => {
                    let (expr, relids) = (operands[side].clone(), sides[side]);
                    let nullable = clause.place.nullable & relids;
                    self.add_member(class, Member { expr, relids, nullable, is_constant: relids.is_empty() });
                }
                Some(other) if other != class => {
                    let merged = Class { merged_into: Some(class), ..Class::default() };
                    let other = std::mem::replace(&mut self.classes[other], merged);
                    other.members.into_iter().for_each(|it| self.add_member(class, it));
                    self.classes[class].written.extend(other.written);
                    self.classes[class].is_nullable |= other.is_nullable;
                }
                Some(_) => {}
            }
        }
        clause.classes.set(Some([class; 2]));
        self.classes[class].is_nullable |= is_nullable;
        self.classes[class].written.push(Rc::new(clause));
        Ok(())
    }

    /// In `a LEFT JOIN b ON a.k = b.k WHERE a.k = 5`, only rows with `b.k = 5` can match.
    pub(super) fn carry_constants_across(&mut self, mut equalities: Clauses) {
        loop {
            let count = equalities.len();
            for clause in std::mem::take(&mut equalities) {
                if !self.carry_constant(&clause) {
                    equalities.push(clause);
                }
            }
            if equalities.len() == count {
                return equalities.into_iter().for_each(|clause| self.add_clause(clause));
            }
        }
    }

    fn carry_constant(&mut self, clause: &Rc<Clause>) -> bool {
        let (Some(sides), Some(classes)) = (clause.sides, self.classes_of(clause)) else { return false };
        let outer = usize::from(!sides[0].is_within(clause.place.preserved));
        let (class, inner) = (&self.classes[classes[outer]], &clause.expr.args()[1 - outer]);
        let is_certain = class.is_fixed() && !clause.place.nullable.overlaps(clause.reads);
        let constants = class.members.iter().filter(|it| it.is_constant);
        let implied = constants.filter_map(|it| comparison::compared(Comparison::Eq, inner.clone(), it.expr.clone()));
        let mut is_carried = false;
        for equality in implied.collect::<Vec<_>>() {
            is_carried |= self.add_equivalence(self.filter(equality, sides[1 - outer]), true).is_ok();
        }
        if is_carried && !is_certain {
            // The outer operand may be null, so the clause stays. But it drops no more rows.
            clause.known.shares.iter().for_each(|it| it.set(Some(1.0)));
            self.add_clause(clause.clone());
        } else if is_carried {
            // The join still counts as one with a condition, and so is not put off as a cross product.
            self.add_clause(Rc::new(self.clause(Expr::constant(true.into(), Type::BOOL), clause.place)));
        }
        is_carried
    }

    /// Gives each relation the equalities that follow for it alone.
    pub(super) fn add_implied_equalities(&mut self) {
        for position in 0..self.classes.len() {
            let class = &self.classes[position];
            let (members, relids) = (&class.members, class.relids);
            let mut implied = Vec::new();
            match &class.written[..] {
                [] => continue,
                [only] if class.has_constant && members.len() == 2 => implied.push(only.clone()),
                _ if class.has_constant => {
                    let rank = |it: &usize| (!members[*it].is_constant, members[*it].expr.as_const().is_none());
                    let constant = (0..members.len()).min_by_key(rank).unwrap_or_default();
                    let others = (0..members.len()).filter(|it| *it != constant);
                    implied.extend(others.filter_map(|it| self.equality_with_constant(position, [it, constant])));
                }
                _ => {
                    for (later, member) in members.iter().enumerate().filter(|(_, it)| it.relids.len() == 1) {
                        let earlier = members[..later].iter().rposition(|it| it.relids == member.relids);
                        implied.extend(earlier.map(|earlier| self.equality(position, [earlier, later], None)));
                    }
                    let exprs: Vec<Expr> = members.iter().map(|it| it.expr.clone()).collect();
                    exprs.iter().filter(|_| relids.len() > 1).for_each(|expr| self.need(expr, Some(relids)));
                }
            }
            for clause in implied {
                if clause.place.required.len() > 1 {
                    self.need(&clause.expr, Some(clause.place.required));
                }
                self.add_clause(clause);
            }
        }
    }

    /// Returns nothing for two constants that are equal.
    fn equality_with_constant(&self, class: usize, pair: [usize; 2]) -> Option<Rc<Clause>> {
        let (clause, class) = (self.equality(class, pair, None), &self.classes[class]);
        if !clause.reads.is_empty() {
            return Some(clause);
        }
        let expr = match pair.map(|it| class.members[it].expr.as_const()) {
            [Some(a), Some(b)] if a.compare(b).is_eq() => return None,
            [Some(_), Some(_)] => Expr::constant(false.into(), Type::BOOL),
            _ => clause.expr.clone(),
        };
        Some(Rc::new(self.filter(expr, if class.is_nullable { class.relids } else { self.all })))
    }

    /// Returns the clause that two members are equal. It is made only once, whichever of them comes first.
    fn equality(&self, position: usize, pair: [usize; 2], derived_from: Option<usize>) -> Rc<Clause> {
        let class = &self.classes[position];
        let is_it = |(known, clause): &&([usize; 2], Rc<Clause>)| {
            (*known == pair || *known == [pair[1], pair[0]]) && clause.derived_from == derived_from
        };
        if let Some((_, clause)) = class.derived.borrow().iter().find(is_it) {
            return clause.clone();
        }
        let [left, right] = pair.map(|it| &class.members[it]);
        let has_the_types = |it: &&Rc<Clause>| it.expr.args().iter().map(|it| it.ty).eq([left.expr.ty, right.expr.ty]);
        let form_of =
            |it: &Rc<Clause>| if let ExprKind::Apply(form, _) = &it.expr.kind { form.clone() } else { Form::And };
        // All members compare directly, so any of the written operators gives the right answer.
        let form = (class.written.iter().find(has_the_types).map(form_of))
            .or_else(|| comparison::operator(Comparison::Eq, left.expr.ty, right.expr.ty).map(Form::Call))
            .unwrap_or_else(|| form_of(&class.written[0]));
        let (required, nullable) = (left.relids | right.relids, left.nullable | right.nullable);
        let expr = Expr::apply(form, vec![left.expr.clone(), right.expr.clone()], Type::BOOL);
        let place = Place { required, nullable, is_filter: true, ..Place::default() };
        let depth = class.written.iter().map(|it| it.barrier_depth).max().filter(|_| !required.is_empty());
        let clause = Rc::new(Clause { derived_from, ..self.clause_at(expr, place, depth.unwrap_or(0)) });
        clause.classes.set(Some([position; 2]));
        class.derived.borrow_mut().push((pair, clause.clone()));
        clause
    }

    /// Adds the equalities that a join of two sides must test.
    pub(super) fn add_join_equalities(&self, outer: Relids, inner: Relids, clauses: &mut Clauses) {
        (0..self.classes.len()).for_each(|class| self.add_equalities_of(class, outer, inner, clauses));
    }

    pub(super) fn add_equalities_of(&self, position: usize, outer: Relids, inner: Relids, clauses: &mut Clauses) {
        let class = &self.classes[position];
        if !class.links() || !class.relids.overlaps(outer) || !class.relids.overlaps(inner) {
            return;
        }
        let within = |relids| (0..class.members.len()).filter(move |it| class.members[*it].relids.is_within(relids));
        // Plain columns are likelier to have statistics and indexes.
        let best =
            |relids| within(relids).min_by_key(|it| class.members[*it].expr.without_relabeling().as_var().is_none());
        if let (Some(left), Some(right)) = (best(outer), best(inner)) {
            clauses.push(self.equality(position, [left, right], Some(position)));
        }
        let is_new = |it: &usize| [outer, inner].iter().all(|side| !class.members[*it].relids.is_within(*side));
        let mut new: Vec<usize> = within(outer | inner).filter(is_new).collect();
        if !new.is_empty() {
            new.extend(within(outer).chain(within(inner)).next());
            clauses.extend(new.windows(2).map(|pair| self.equality(position, [pair[0], pair[1]], None)));
        }
    }

    /// Returns each equality of another relation's expression with the one of `relation` that passes `is_it`.
    pub(super) fn equalities_for(&self, relation: usize, is_it: impl Fn(&Expr) -> bool) -> Clauses {
        let (own, readers) = (Relids::of(relation), self.bases[relation].lateral_readers);
        let mut linking = self.classes.iter().enumerate().filter(|(_, it)| it.links() && it.relids.overlaps(own));
        let found = linking.find_map(|(position, class)| {
            let member = class.members.iter().position(|it| it.relids == own && is_it(&it.expr))?;
            let others = (0..class.members.len()).filter(|it| !class.members[*it].relids.overlaps(own | readers));
            Some(others.map(|other| self.equality(position, [member, other], Some(position))).collect())
        });
        found.unwrap_or_default()
    }

    /// Returns whether some class has members on both sides. One with a constant counts too, as the join may well be
    /// small.
    pub(super) fn share_a_class(&self, a: Relids, b: Relids) -> bool {
        self.classes.iter().any(|it| it.members.len() > 1 && it.relids.overlaps(a) && it.relids.overlaps(b))
    }

    /// Takes a relation's expressions out of all classes.
    pub(super) fn remove_members(&mut self, relation: usize) {
        for class in self.classes.iter_mut().filter(|it| it.relids.contains(relation)) {
            class.members.retain(|it| !it.relids.contains(relation));
            class.relids = class.relids - Relids::of(relation);
            class.derived.get_mut().clear();
        }
    }
}
