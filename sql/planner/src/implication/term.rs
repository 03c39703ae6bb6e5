//! The parts of a condition, and what one single test says about another.

use std::borrow::Cow;
use std::cmp::Ordering;

use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, Routine};
use tuplock_types::{Datum, Type};

use super::Strength;
use crate::fold::negator;

/// A longer list under `ANY` or `ALL` is not taken apart, since a proof takes quadratic time.
const LONGEST_LIST: usize = 100;

#[derive(Clone, Copy)]
pub enum Term<'a> {
    All(&'a [&'a Expr]),
    Whole(&'a Expr),
    /// The comparison with one member of a list.
    Member(Routine, &'a Expr, Operand<'a>),
}

pub enum Shape {
    And,
    Or,
    Single,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Operand<'a> {
    Constant(&'a Datum, Type),
    Other(&'a Expr),
}

impl<'a> Operand<'a> {
    fn of(expr: &'a Expr) -> Operand<'a> {
        expr.as_const().map_or(Operand::Other(expr), |value| Operand::Constant(value, expr.ty))
    }

    /// Returns the value that is compared, which may be the sort key of a constant.
    fn value(self) -> Option<(Cow<'a, Datum>, Type)> {
        match self {
            Operand::Constant(value, ty) => Some((Cow::Borrowed(value), ty)),
            Operand::Other(expr) => Some((expr.as_compared_const()?, expr.ty)),
        }
    }

    fn is_null_with(self, value: &Expr) -> bool {
        match self {
            Operand::Constant(constant, _) => constant.is_null(),
            Operand::Other(expr) => is_null_with(expr, value),
        }
    }
}

/// Returns how many members an array has, if that is plain to see.
fn length(list: &Expr) -> Option<usize> {
    match &list.kind {
        ExprKind::Const(Datum::Array(array)) => Some(array.values().len()),
        ExprKind::Apply(Form::Array, items) if items.iter().all(|it| it.ty.array_element().is_none()) => {
            Some(items.len())
        }
        _ => None,
    }
}

/// Returns whether `expr` is null whenever `value` is.
fn is_null_with(expr: &Expr, value: &Expr) -> bool {
    let follows = |arg: &Expr| is_null_with(arg, value);
    match &expr.kind {
        _ if expr.without_relabeling() == value.without_relabeling() => true,
        ExprKind::Const(constant) => constant.is_null(),
        ExprKind::Apply(Form::Call(routine), args) => {
            let signature = routine.signature();
            let fixed = if signature.variadic { signature.args.len() - 1 } else { args.len() };
            signature.strict && args.iter().take(fixed).any(follows)
        }
        ExprKind::Apply(Form::Cast(_) | Form::SortKey(_) | Form::Localized(_), args) => follows(&args[0]),
        ExprKind::Apply(Form::Any(routine) | Form::All(routine), args) => {
            routine.is_strict() && follows(&args[0]) && length(&args[1]).is_some_and(|it| it > 0) || follows(&args[1])
        }
        _ => false,
    }
}

impl<'a> Term<'a> {
    fn form(self) -> Option<(&'a Form, &'a [Expr])> {
        if let Term::Whole(Expr { kind: ExprKind::Apply(form, args), .. }) = self { Some((form, args)) } else { None }
    }

    pub fn shape(self) -> Shape {
        let is_short = |list| length(list).is_some_and(|it| it <= LONGEST_LIST);
        match (self, self.form()) {
            (Term::All(_), _) | (_, Some((Form::And, _))) => Shape::And,
            (_, Some((Form::Or, _))) => Shape::Or,
            (_, Some((Form::All(_), [_, list]))) if is_short(list) => Shape::And,
            (_, Some((Form::Any(_), [_, list]))) if is_short(list) => Shape::Or,
            _ => Shape::Single,
        }
    }

    pub fn parts(self) -> impl Iterator<Item = Term<'a>> {
        (0..).map_while(move |position| match (self, self.form()) {
            (Term::All(terms), _) => terms.get(position).map(|it| Term::Whole(it)),
            (_, Some((Form::Any(routine) | Form::All(routine), [operand, list]))) => {
                let member = match list.as_const() {
                    Some(Datum::Array(array)) => Operand::Constant(array.values().get(position)?, array.element()),
                    _ => Operand::of(list.args().get(position)?),
                };
                Some(Term::Member(*routine, operand, member))
            }
            (_, form) => form?.1.get(position).map(Term::Whole),
        })
    }

    pub fn is_constant(self, truth: bool) -> bool {
        matches!(self, Term::Whole(Expr { kind: ExprKind::Const(Datum::Bool(value)), .. }) if *value == truth)
    }

    /// Returns what must be false for the term to be true.
    pub fn false_operand(self) -> Option<Term<'a>> {
        match self.form()? {
            (Form::Not, [Expr { kind: ExprKind::Apply(Form::Is(_), _), .. }]) => None,
            (Form::Not | Form::Is(Some(false)), [operand]) => Some(Term::Whole(operand)),
            _ => None,
        }
    }

    /// Returns what makes the term false by being true.
    pub fn untrue_operand(self) -> Option<Term<'a>> {
        match self.form()? {
            (Form::Not, [Expr { kind: ExprKind::Apply(Form::Is(Some(true)), args), .. }]) => {
                Some(Term::Whole(&args[0]))
            }
            (Form::Is(None), [operand]) => Some(Term::Whole(operand)),
            _ => self.false_operand(),
        }
    }

    /// Returns the operand of `IS NULL` or `IS NOT NULL`. For a row these two are not opposites.
    fn tested_for(self, test: &Form) -> Option<&'a Expr> {
        self.form().filter(|it| it.0 == test).map(|it| &it.1[0]).filter(|it| !it.ty.base().is_row())
    }

    /// Returns whether the term cannot be true if `value` is null.
    fn needs(self, value: &Expr) -> bool {
        match (self, self.form()) {
            (_, Some((Form::Any(routine), [operand, _]))) if routine.is_strict() && is_null_with(operand, value) => {
                true
            }
            (Term::Whole(expr), _) => is_null_with(expr, value),
            (Term::Member(routine, operand, member), _) => {
                routine.is_strict() && (is_null_with(operand, value) || member.is_null_with(value))
            }
            (Term::All(_), _) => false,
        }
    }

    fn as_operator(self) -> Option<(Routine, [Operand<'a>; 2])> {
        match (self, self.form()) {
            (Term::Member(routine, operand, member), _) => Some((routine, [Operand::of(operand), member])),
            (_, Some((Form::Call(routine @ Routine::Operator(_)), [a, b]))) => {
                Some((*routine, [a, b].map(Operand::of)))
            }
            _ => None,
        }
    }

    pub fn proves(self, test: Term<'_>, strength: Strength) -> bool {
        matches!((self, test), (Term::Whole(a), Term::Whole(b)) if a == b)
            || strength == Strength::Strong && test.tested_for(&Form::IsNotNull).is_some_and(|it| self.needs(it))
            || self.decides(test, true, strength)
    }

    pub fn disproves(self, test: Term<'_>, strength: Strength) -> bool {
        let excludes = |term: Term<'_>, null| term.tested_for(&Form::IsNotNull) == Some(null);
        match (self.tested_for(&Form::IsNull), test.tested_for(&Form::IsNull)) {
            (Some(null), _) => excludes(test, null) || strength == Strength::Weak && test.needs(null),
            (_, Some(null)) => excludes(self, null) || self.needs(null),
            _ => self.decides(test, false, strength),
        }
    }

    /// Returns whether this operator makes another that shares an operand with it come out as `outcome`.
    fn decides(self, test: Term<'_>, outcome: bool, strength: Strength) -> bool {
        let (Some((known, ours)), Some((wanted, theirs))) = (self.as_operator(), test.as_operator()) else {
            return false;
        };
        if ours == theirs && Some(wanted) == if outcome { Some(known) } else { negator(known) } {
            return true;
        }
        let mut sides = [(0, 0), (1, 1), (0, 1), (1, 0)].into_iter();
        let Some((a, b)) = sides.find(|&(a, b)| ours[a] == theirs[b] && ours[a].value().is_none()) else {
            return false;
        };
        let order = match (ours[1 - a].value(), theirs[1 - b].value()) {
            (Some((ours, _)), Some((theirs, _))) if ours.is_null() || theirs.is_null() => {
                // A strict operator on a null is never true, and never false.
                let is_weak = strength == Strength::Weak;
                return ours.is_null() && known.is_strict() && !(is_weak && outcome)
                    || theirs.is_null() && wanted.is_strict() && is_weak;
            }
            (Some((ours, own)), Some((theirs, other))) if own.compares_directly_with(other) => ours.compare(&theirs),
            _ if ours[1 - a] == theirs[1 - b] => Ordering::Equal,
            _ => return false,
        };
        let seen_from =
            |routine: Routine, side| routine.comparison().map(|it| if side == 0 { it } else { it.commuted() });
        seen_from(known, a)
            .zip(seen_from(wanted, b))
            .is_some_and(|(known, wanted)| forces(known, order, wanted, outcome))
    }
}

/// Returns whether comparing as `known` with one value makes `wanted` come out as `outcome` with a second. `order` is
/// that of the first value to the second.
fn forces(known: Comparison, order: Ordering, wanted: Comparison, outcome: bool) -> bool {
    let possible = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
    possible.filter(|side| known.holds(*side)).all(|side| match (side, order) {
        (Ordering::Equal, order) | (order, Ordering::Equal) => wanted.holds(order) == outcome,
        _ => side == order && wanted.holds(order) == outcome,
    })
}
