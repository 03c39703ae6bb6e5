//! What is known of one side of a condition.

use std::borrow::Cow;
use std::sync::Arc;

use tuplock_analyze::barrier;
use tuplock_catalog::ColumnStatistics;
use tuplock_catalog::tree::{Expr, ExprKind, Form, Routine, SystemColumn};
use tuplock_storage::ScanDirection;
use tuplock_types::{Cast, Coercion, Datum, Type};

use super::{Count, Relations, Site, Variable, clamp_rows};
use crate::relids::Relids;
use crate::{PlannerContext, fold};

/// How many different values a column with no statistics is taken to have.
const DEFAULT_DISTINCT: f64 = 200.0;

pub struct Operand<'a> {
    pub relations: &'a dyn Relations,
    /// The operand as the condition has it.
    pub written: &'a Expr,
    /// The operand without the casts and the sort key that PostgreSQL's operators do not need.
    pub plain: &'a Expr,
    /// The relations whose rows make it vary at the site of the condition.
    pub relids: Relids,
    /// The values in these statistics are those of `written`.
    variable: Variable,
}

impl<'a> Operand<'a> {
    pub fn new(relations: &'a dyn Relations, written: &'a Expr, site: Site) -> Operand<'a> {
        let plain = std::iter::successors(Some(written), |it| wrapped(it)).last().unwrap_or(written);
        let read = if plain.as_const().is_some() { Relids::NONE } else { relations.relids(plain) };
        let relids = if let Site::Scan(relation) = site { read & Relids::of(relation) } else { read };
        let known = relids.only().filter(|_| relids == read).map(|relation| relations.variable(plain, relation));
        let mut operand = Operand { relations, written, plain, relids, variable: known.unwrap_or_default() };
        // A histogram of text is in the order of its column's collation, and here bytes may be compared.
        let differs = |it: &&Arc<ColumnStatistics>| {
            changes_values(written) || written.ty.collation() != tuplock_base::Oid::INVALID && !it.histogram.is_sorted()
        };
        if let Some(statistics) = operand.variable.statistics.as_ref().filter(differs) {
            let convert = |value| converted(relations.context(), written, value);
            let mut histogram: Vec<Datum> = statistics.histogram.iter().map(convert).collect();
            histogram.sort();
            let common = statistics.common.iter().map(|(value, share)| (convert(value), *share)).collect();
            operand.variable.statistics =
                Some(Arc::new(ColumnStatistics { common, histogram, ..ColumnStatistics::clone(statistics) }));
        }
        operand
    }

    /// Returns the operand without the values in its statistics, if `routine` could give away those of hidden rows.
    pub fn concealed_from(&self, routine: Routine) -> Option<Operand<'a>> {
        let may_leak = self.variable.has_hidden_rows && !barrier::is_leakproof_call(routine, self.plain.ty);
        let all = self.statistics().filter(|_| may_leak)?.clone();
        let kept = ColumnStatistics { common: Vec::new(), histogram: Vec::new(), common_elements: None, ..all };
        let variable =
            Variable { statistics: Some(Arc::new(kept)), is_unique: self.is_unique(), ..Variable::default() };
        Some(Operand { variable, ..*self })
    }

    pub fn varies(&self) -> bool {
        !self.relids.is_empty()
    }

    /// Returns the value that the operand has now, if it can be computed while planning.
    pub fn value(&self) -> Option<Cow<'a, Datum>> {
        value_of(self.relations.context(), self.written)
    }

    pub fn statistics(&self) -> Option<&ColumnStatistics> {
        self.variable.statistics.as_deref()
    }

    pub fn is_unique(&self) -> bool {
        self.variable.is_unique
    }

    pub fn system_column(&self) -> Option<SystemColumn> {
        SystemColumn::at(self.plain.as_var()?.column)
    }

    pub fn nulls(&self) -> f64 {
        self.statistics().map_or(0.0, |it| it.null_fraction.into())
    }

    pub fn common(&self) -> &[(Datum, f32)] {
        self.statistics().map_or(&[], |it| &it.common)
    }

    pub fn histogram(&self) -> &[Datum] {
        self.statistics().map_or(&[], |it| &it.histogram)
    }

    /// Returns the share of all rows that have a common value which passes a test.
    pub fn common_share(&self, passes: impl Fn(&Datum) -> bool) -> f64 {
        self.common().iter().filter(|it| passes(&it.0)).fold(0.0, |sum, it| sum + f64::from(it.1))
    }

    /// Returns the share of the rows that the histogram describes.
    pub fn rest(&self) -> f64 {
        1.0 - self.nulls() - self.common_share(|_| true)
    }

    /// Returns how many rows its relation has before any condition, or 0 if it has no single one.
    pub fn tuples(&self) -> f64 {
        self.relids.only().map_or(0.0, |relation| self.relations.tuples(relation))
    }

    pub fn distinct(&self) -> Count {
        let stored = match (self.statistics(), self.system_column()) {
            _ if self.is_unique() => self.nulls() - 1.0,
            (Some(statistics), _) => statistics.distinct.into(),
            _ if self.written.ty == Type::BOOL => 2.0,
            (_, Some(SystemColumn::Ctid)) => -1.0,
            (_, Some(SystemColumn::TableOid)) => 1.0,
            _ => 0.0,
        };
        let known = |value| Count { value: clamp_rows(value), is_guess: false };
        match self.tuples() {
            _ if stored > 0.0 => known(stored),
            tuples if tuples > 0.0 && stored < 0.0 => known(-stored * tuples),
            tuples if tuples > 0.0 && tuples < DEFAULT_DISTINCT => known(tuples),
            _ => Count { value: DEFAULT_DISTINCT, is_guess: true },
        }
    }

    /// Returns the least or the greatest value that an index has now.
    pub fn actual_end(&self, end: End) -> Option<Datum> {
        let (context, (table, index)) = (self.relations.context(), self.variable.index.as_ref()?);
        let is_first = (end == End::Least) != index.as_index()?.keys.first()?.order.descending;
        let direction = if is_first { ScanDirection::Forward } else { ScanDirection::Backward };
        Some(converted(context, self.written, &context.index_end(table, index, direction)?))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum End {
    Least,
    Greatest,
}

pub fn value_of<'a>(context: &dyn PlannerContext, expr: &'a Expr) -> Option<Cow<'a, Datum>> {
    match &expr.kind {
        ExprKind::Const(value) => Some(Cow::Borrowed(value)),
        ExprKind::Apply(..) => match fold::for_estimate(context, expr).kind {
            ExprKind::Const(value) => Some(Cow::Owned(value)),
            _ => None,
        },
        _ => None,
    }
}

/// Returns the expression inside, if its statistics hold for this one too. A cast from `int4` to `int8` is a call.
fn wrapped(expr: &Expr) -> Option<&Expr> {
    let ExprKind::Apply(form, args) = &expr.kind else { return None };
    let is_wrapper = match form {
        Form::SortKey(_) | Form::Localized(_) | Form::Cast(Coercion::Comparison) => true,
        Form::Cast(_) if expr.typmod.is_none() && !expr.ty.is_domain() => {
            Cast::find(args[0].ty, expr.ty, Coercion::Explicit).is_some_and(|it| it.is_binary_coercible())
        }
        _ => false,
    };
    args.first().filter(|_| is_wrapper)
}

fn changes_values(expr: &Expr) -> bool {
    wrapped(expr).is_some() && wrapped(expr.without_relabeling()).is_some()
}

/// Turns a value of the plain expression inside `expr` into one of `expr`.
fn converted(context: &dyn PlannerContext, expr: &Expr, value: &Datum) -> Datum {
    let Some(inner) = wrapped(expr) else { return value.clone() };
    let value = converted(context, inner, value);
    let operation = crate::Operation::new(expr).ok().flatten();
    operation.and_then(|it| it.apply(context, std::slice::from_ref(&value)).ok()).unwrap_or(value)
}
