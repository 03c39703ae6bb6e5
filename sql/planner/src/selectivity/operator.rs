//! Which estimate an operator gets, for one pair of operands or for a list under `ANY` or `ALL`.

use std::borrow::Cow;

use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form, JoinKind, Routine};
use tuplock_types::text_search::Query;
use tuplock_types::{Call, Datum, EXTENSION_OIDS, Type};

use super::operand::{Operand, value_of};
use super::prefix::PatternOperator;
use super::{
    DEFAULT_CONTAINS, DEFAULT_EQUAL, DEFAULT_INEQUALITY, DEFAULT_OVERLAPS, JoinSite, Relations, Site, arrays,
    comparison, either, histogram, join, network, pattern, ranges, share,
};

/// The share of rows that are taken to pass an operator that searches a document.
const DEFAULT_MATCHING: f64 = 0.01;
const DEFAULT_TEXT_SEARCH: f64 = 0.005;

/// The families of operators that PostgreSQL estimates alike.
#[derive(Clone, Copy)]
enum Estimator {
    Comparison(Comparison),
    Pattern(PatternOperator),
    Range,
    Array,
    Network,
    /// PostgreSQL has only a fixed guess for a geometric operator.
    Fixed(f64),
    Matching,
    TextSearch,
    Unknown,
}

impl Estimator {
    fn of(routine: Routine) -> Estimator {
        let signature = routine.signature();
        let takes = |ty| signature.args.contains(&ty);
        let is_geometric = signature.args.iter().any(|it| it.category() == tuplock_types::Category::Geometric);
        match (routine.comparison(), signature.name) {
            (Some(comparison @ (Comparison::Eq | Comparison::Ne)), _) => Estimator::Comparison(comparison),
            (_, "-|-") => Estimator::Matching,
            _ if takes(Type::ANYRANGE) || takes(Type::ANYMULTIRANGE) => Estimator::Range,
            (Some(comparison), _) => Estimator::Comparison(comparison),
            (_, name) if is_geometric && !matches!(name, "=" | "<>") => match name {
                "~=" => Estimator::Fixed(DEFAULT_EQUAL),
                _ if takes(Type::LSEG) || takes(Type::LINE) || takes(Type::PATH) => Estimator::Unknown,
                "@>" | "<@" => Estimator::Fixed(0.001),
                "&&" | "?#" | "<" | "<=" | ">" | ">=" => Estimator::Fixed(0.005),
                "?-" | "?|" => Estimator::Unknown,
                _ => Estimator::Fixed(0.1),
            },
            (_, "=") => Estimator::Comparison(Comparison::Eq),
            (_, "<>") => Estimator::Comparison(Comparison::Ne),
            _ if takes(Type::ANYARRAY) => Estimator::Array,
            _ if signature.args == [Type::INET; 2] => Estimator::Network,
            _ if takes(Type::TSVECTOR) => Estimator::TextSearch,
            (_, name) if name == "@@" || takes(Type::JSONB) || takes(Type::TSQUERY) => Estimator::Matching,
            _ if let Some(pattern) = PatternOperator::of(routine) => Estimator::Pattern(pattern),
            _ if matches!(routine, Routine::Operator(_)) && EXTENSION_OIDS.contains(&signature.oid) => {
                Estimator::Matching
            }
            _ => Estimator::Unknown,
        }
    }

    /// Returns the estimate that holds where nothing is known of the operands.
    fn default(self, routine: Routine) -> f64 {
        match (self, routine.signature().name) {
            (Estimator::Comparison(Comparison::Eq), _) => DEFAULT_EQUAL,
            (Estimator::Comparison(Comparison::Ne), _) => 1.0 - DEFAULT_EQUAL,
            (Estimator::Pattern(operator), _) if operator.is_negated => 1.0 - pattern::DEFAULT,
            (Estimator::Pattern(_), _) => pattern::DEFAULT,
            (Estimator::Matching, _) => DEFAULT_MATCHING,
            (Estimator::TextSearch, _) => DEFAULT_TEXT_SEARCH,
            (Estimator::Fixed(share), _) => share,
            (Estimator::Unknown, _) => 0.5,
            (_, "&&") => DEFAULT_OVERLAPS,
            (Estimator::Array | Estimator::Network, _) | (_, "@>" | "<@") => DEFAULT_CONTAINS,
            (Estimator::Comparison(_) | Estimator::Range, _) => DEFAULT_INEQUALITY,
        }
    }
}

/// An operator between a variable and something that is the same for all rows.
pub struct Restriction<'a> {
    pub routine: Routine,
    pub variable: &'a Operand<'a>,
    pub is_on_left: bool,
    other: Type,
}

impl Restriction<'_> {
    /// Runs the operator on one value of the variable. An error counts as a mismatch.
    pub fn passes(&self, routine: Routine, sample: &Datum, constant: &Datum) -> bool {
        let (mut args, mut types) = ([sample.clone(), constant.clone()], [self.variable.written.ty, self.other]);
        if !self.is_on_left {
            args.reverse();
            types.reverse();
        }
        let collator = self.variable.written.collator();
        let call = Call { env: self.variable.relations.context(), args: &types, result: Type::BOOL, collator };
        let outcome = match routine {
            _ if sample.is_null() => return false,
            Routine::Operator(operator) => (operator.implementation)(&args, &call),
            Routine::Builtin(tuplock_types::Builtin::Scalar(function)) => (function.implementation)(&args, &call),
            _ => return false,
        };
        outcome.is_ok_and(|it| it.is_true())
    }

    fn estimate(&self, value: Option<&Datum>) -> f64 {
        let estimator = Estimator::of(self.routine);
        let default = || estimator.default(self.routine);
        match (estimator, value) {
            (Estimator::Unknown, _) => default(),
            (Estimator::Pattern(_), _) if !self.is_on_left => default(),
            (_, Some(Datum::Null)) => 0.0,
            (Estimator::Comparison(comparison), _) => comparison::compared(
                self.variable,
                if self.is_on_left { comparison } else { comparison.commuted() },
                value,
            ),
            (_, None) | (Estimator::Fixed(_), _) => default(),
            (Estimator::Pattern(operator), Some(value)) => pattern::matching(self, operator, value),
            (Estimator::Range, Some(value)) => ranges::of_range(self, value, default()),
            (Estimator::TextSearch, Some(query @ Datum::Tsquery(_))) => {
                Query::of(query).map_or(0.0, |it| it.selectivity())
            }
            (Estimator::TextSearch, Some(_)) => default(),
            (Estimator::Array, Some(value)) => arrays::of_array(self, value),
            (Estimator::Network, Some(value)) => network::of_subnet(self, value, default()),
            (Estimator::Matching, Some(value)) => {
                histogram::sampled(self.variable, |it| self.passes(self.routine, it, value), default)
            }
        }
    }
}

pub fn of_pair(relations: &dyn Relations, routine: Routine, left: &Expr, right: &Expr, site: Site) -> f64 {
    let (left, right) = (Operand::new(relations, left, site), Operand::new(relations, right, site));
    of_operands(routine, &left, &right, as_join(site, &left, &right))
}

fn of_operands(routine: Routine, left: &Operand<'_>, right: &Operand<'_>, join: Option<JoinSite>) -> f64 {
    let concealed = (left.concealed_from(routine), right.concealed_from(routine));
    let (left, right) = (concealed.0.as_ref().unwrap_or(left), concealed.1.as_ref().unwrap_or(right));
    if let Some(site) = join {
        return match (Estimator::of(routine), routine.signature().name) {
            (Estimator::Comparison(Comparison::Eq), _) => join::equal(left, right, site),
            (Estimator::Comparison(Comparison::Ne), _) => join::unequal(left, right, site),
            (Estimator::Network, name) => {
                network::of_join(name, left, right, site, Estimator::Network.default(routine))
            }
            (Estimator::Range, "&&") => 0.005,
            (Estimator::Range, "@>" | "<@") => 0.001,
            (estimator, _) => estimator.default(routine),
        };
    }
    let (variable, other) = match (left.varies(), right.varies()) {
        (true, false) => (left, right),
        (false, true) => (right, left),
        _ => return Estimator::of(routine).default(routine),
    };
    // Without statistics, only a null would make a difference to a comparison. That is not worth calling a function.
    let is_moot =
        variable.statistics().is_none() && variable.system_column().is_none() && routine.comparison().is_some();
    let value = if is_moot { other.written.as_const().map(Cow::Borrowed) } else { other.value() };
    Restriction { routine, variable, is_on_left: left.varies(), other: other.written.ty }.estimate(value.as_deref())
}

/// Returns the join at which the operator is tested, if it reads several relations there.
fn as_join(site: Site, left: &Operand<'_>, right: &Operand<'_>) -> Option<JoinSite> {
    let (left, right, kind) = (left.relids, right.relids, JoinKind::Inner);
    match site {
        _ if (left | right).len() < 2 => None,
        Site::Join(join) => Some(join),
        _ => Some(JoinSite { kind, written: kind, left, right, least_right: right }),
    }
}

/// `form` is `ANY` or `ALL`.
pub fn of_list(relations: &dyn Relations, form: &Form, left: &Expr, list: &Expr, site: Site) -> f64 {
    let (&Form::Any(routine) | &Form::All(routine)) = form else { return 0.5 };
    let (is_any, element) = (matches!(form, Form::Any(_)), list.ty.base().element().unwrap_or(list.ty));
    let (left, whole) = (Operand::new(relations, left, site), Operand::new(relations, list, site));
    let (join, comparison) = (as_join(site, &left, &whole), routine.comparison());
    if let (Some(comparison @ (Comparison::Eq | Comparison::Ne)), None, true) = (comparison, join, whole.varies())
        && let Some(value) = left.value()
    {
        return arrays::of_element(&whole, &value, comparison, is_any);
    }
    let of_item = |item: &Expr| of_operands(routine, &left, &Operand::new(relations, item, site), join);
    let combine = |all: f64, one: f64| if is_any { either(all, one) } else { all * one };
    let none = f64::from(!is_any);
    let shares: Vec<f64> = match (value_of(relations.context(), list).as_deref(), &without_casts(list).kind) {
        (Some(Datum::Array(array)), _) => {
            array.values().iter().map(|it| of_item(&Expr::constant(it.clone(), element))).collect()
        }
        (Some(_), _) => return 0.0,
        (_, ExprKind::Apply(Form::Array, items)) if items.iter().all(|it| it.ty.array_element().is_none()) => {
            items.iter().map(of_item).collect()
        }
        _ => {
            let unknown = of_item(&Expr { kind: ExprKind::Param(0), ..Expr::null(element) });
            return share([unknown; super::calls::DEFAULT_ELEMENTS].into_iter().fold(none, combine));
        }
    };
    // No row equals two different values, so the shares add up, unless that gives nonsense.
    let disjoint = match comparison {
        Some(Comparison::Eq) if is_any => Some(shares.iter().fold(0.0, |sum, one| sum + one)),
        Some(Comparison::Ne) if !is_any => Some(shares.iter().fold(1.0, |sum, one| sum + (one - 1.0))),
        _ => None,
    };
    disjoint.filter(|it| (0.0..=1.0).contains(it)).unwrap_or_else(|| share(shares.into_iter().fold(none, combine)))
}

/// Skips the casts of an array that leave its elements as they are.
pub fn without_casts(array: &Expr) -> &Expr {
    let ExprKind::Apply(Form::Cast(coercion), args) = &array.kind else { return array };
    let elements = args[0].ty.base().element().zip(array.ty.base().element());
    let cast = elements.and_then(|(from, to)| tuplock_types::Cast::find(from, to, *coercion));
    if cast.is_some_and(|it| it.is_binary_coercible()) { without_casts(&args[0]) } else { array }
}
