//! Which clauses a B-tree can search for.

use std::rc::Rc;

use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form};
use tuplock_types::{Array, Datum, Type};

use super::clause::Clause;
use super::level::Level;
use super::table::{Index, Key};
use crate::comparison::{self, compared};
use crate::narrowing::narrowed;
use crate::selectivity;

type KeyConditions = Vec<(KeyCondition, Option<Expr>)>;

pub struct IndexClause {
    pub clause: Rc<Clause>,
    /// The position of the key.
    pub key: usize,
    /// What the index searches for, each with the condition that says so, unless that is the clause itself.
    pub conditions: KeyConditions,
    /// The search may find rows that fail the clause.
    pub is_lossy: bool,
}

pub enum KeyCondition {
    Compare(Comparison, Expr),
    /// The comparison holds for some element of an array.
    Any(Comparison, Expr),
    Null,
    NotNull,
    Row(Comparison, Vec<(usize, Expr)>),
}

impl IndexClause {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        self.conditions.iter().map(|(_, expr)| expr.as_ref().unwrap_or(&self.clause.expr))
    }

    /// Returns whether the search makes testing a clause needless.
    pub fn covers(&self, clause: &Clause) -> bool {
        !self.is_lossy
            && clause.is_covered_by(&self.clause)
            && (clause.derived_from.is_some() || clause.expr == self.clause.expr)
    }
}

impl KeyCondition {
    pub fn values(&self) -> Vec<&Expr> {
        match self {
            KeyCondition::Compare(_, value) | KeyCondition::Any(_, value) => vec![value],
            KeyCondition::Row(_, values) => values.iter().map(|it| &it.1).collect(),
            KeyCondition::Null | KeyCondition::NotNull => Vec::new(),
        }
    }

    pub fn is_equality(&self) -> bool {
        matches!(
            self,
            KeyCondition::Compare(Comparison::Eq, _) | KeyCondition::Any(Comparison::Eq, _) | KeyCondition::Null
        )
    }
}

/// Returns how a condition compares `key` with a value that passes `is_known`, with the key on the left.
fn comparison_of<'e>(
    condition: &'e Expr,
    key: &Expr,
    is_known: &impl Fn(&Expr) -> bool,
) -> Option<(Comparison, &'e Expr)> {
    let (comparison, left, right) = condition.as_comparison()?;
    let fits = |(_, own, value): &(_, &Expr, &Expr)| {
        own.without_relabeling() == key.without_relabeling()
            && key.ty.compares_directly_with(value.ty)
            && is_known(value)
    };
    [(comparison, left, right), (comparison.commuted(), right, left)].into_iter().find(fits).map(|it| (it.0, it.2))
}

fn list_of<'e>(condition: &'e Expr, key: &Expr, is_known: &impl Fn(&Expr) -> bool) -> Option<(Comparison, &'e Expr)> {
    let ExprKind::Apply(Form::Any(routine), args) = &condition.kind else { return None };
    let is_key = args[0].without_relabeling() == key.without_relabeling();
    (is_key && key.ty.compares_directly_with(args[1].ty.base().element()?) && is_known(&args[1]))
        .then_some((routine.comparison()?, &args[1]))
}

/// Returns the values that `key` must have for a condition to hold. Each may be an array of them.
pub fn fixed_values(condition: &Expr, key: &Expr, is_known: &impl Fn(&Expr) -> bool) -> Option<Vec<KeyCondition>> {
    let one = match &condition.kind {
        ExprKind::Apply(Form::Or, arms) => {
            let each = arms.iter().map(|arm| fixed_values(arm, key, is_known)).collect::<Option<Vec<_>>>()?;
            return Some(each.into_iter().flatten().collect());
        }
        ExprKind::Apply(Form::Any(_), _) => {
            list_of(condition, key, is_known).map(|it| KeyCondition::Any(it.0, it.1.clone()))
        }
        _ => (comparison_of(condition, key, is_known).map(|it| (it.0, it.1.clone())))
            .or_else(|| only_match(condition, key).map(|word| (Comparison::Eq, Expr::constant(word.into(), key.ty))))
            .map(|it| KeyCondition::Compare(it.0, it.1)),
    };
    one.filter(KeyCondition::is_equality).map(|it| vec![it])
}

/// Returns the word, if `condition` matches `key` against a regular expression that is one word between anchors.
fn only_match<'a>(condition: &'a Expr, key: &Expr) -> Option<&'a str> {
    let ExprKind::Apply(Form::Call(operator), args) = &condition.kind else { return None };
    let [operand, Expr { kind: ExprKind::Const(Datum::Text(pattern)), .. }] = &args[..] else { return None };
    let inner = pattern.strip_prefix('^')?.strip_suffix('$')?;
    let word = inner.strip_prefix('(').and_then(|it| it.strip_suffix(')')).unwrap_or(inner);
    let is_plain = word.chars().all(|it| it.is_alphanumeric() || it == '_');
    (operator.signature().name == "~" && operand == key && is_plain).then_some(word)
}

/// Returns `key = ANY (ARRAY[...])` for equalities of a key with values of one type.
pub fn as_list(equalities: &[&Expr], key: &Expr, is_known: &impl Fn(&Expr) -> bool) -> Option<Expr> {
    let compared = equalities.iter().map(|it| comparison_of(it, key, is_known)).collect::<Option<Vec<_>>>()?;
    let (comparison, ty) = compared.first().map(|(comparison, value)| (*comparison, value.ty))?;
    compared.iter().all(|(it, value)| (*it, value.ty) == (comparison, ty) && *it != Comparison::Ne).then_some(())?;
    let (values, array) = (compared.iter().map(|it| it.1), ty.array()?);
    let list = match values.clone().map(|it| it.as_const().cloned()).collect::<Option<Vec<_>>>() {
        Some(constants) => Expr::constant(Array::new(ty, constants).into(), array),
        None => Expr::apply(Form::Array, values.cloned().collect(), array),
    };
    let operand = equalities[0].args().iter().find(|it| it.without_relabeling() == key.without_relabeling())?;
    Some(Expr::apply(
        Form::Any(comparison::operator(comparison, operand.ty, ty)?),
        vec![operand.clone(), list],
        Type::BOOL,
    ))
}

impl Level<'_> {
    /// Returns whether a value is known before a relation is read.
    pub fn is_known_before(&self, value: &Expr, relation: usize) -> bool {
        value.as_const().is_some() || !self.relids(value).contains(relation) && !value.is_volatile()
    }

    pub fn compared_with<'e>(
        &self,
        condition: &'e Expr,
        key: &Expr,
        relation: usize,
    ) -> Option<(Comparison, &'e Expr)> {
        comparison_of(condition, key, &|value| self.is_known_before(value, relation))
    }

    /// Returns the search for a clause on the first key that it restricts.
    pub(super) fn index_clause(&self, clause: &Rc<Clause>, index: &Index, relation: usize) -> Option<Rc<IndexClause>> {
        (0..index.keys.len()).find_map(|key| self.key_clause(clause, index, key, relation))
    }

    pub(super) fn key_clause(
        &self,
        clause: &Rc<Clause>,
        index: &Index,
        key: usize,
        relation: usize,
    ) -> Option<Rc<IndexClause>> {
        let (conditions, is_lossy) = self.key_conditions(&clause.expr, index, key, relation)?;
        Some(Rc::new(IndexClause { clause: clause.clone(), key, conditions, is_lossy }))
    }

    fn key_conditions(
        &self,
        condition: &Expr,
        index: &Index,
        position: usize,
        relation: usize,
    ) -> Option<(KeyConditions, bool)> {
        let (key, is_known) = (&index.keys[position], &|value: &Expr| self.is_known_before(value, relation));
        let serves =
            |it: &(Comparison, &Expr)| it.0 == Comparison::Eq || it.0 != Comparison::Ne && !key.is_for_patterns;
        let exact = |test, expr| Some((vec![(test, expr)], false));
        if let Some(truth) = truth_of(condition, key) {
            let value = Expr::constant(truth.into(), Type::BOOL);
            return exact(
                KeyCondition::Compare(Comparison::Eq, value.clone()),
                compared(Comparison::Eq, key.expr.clone(), value),
            );
        }
        // An index in the order of bytes also finds what is equal under a deterministic collation.
        if key.is_for_patterns
            && let Some(plain) = condition.as_plain_equality()
        {
            return self.key_conditions(&plain, index, position, relation);
        }
        let ExprKind::Apply(form, args) = &condition.kind else { return None };
        match form {
            Form::IsNull | Form::IsNotNull if key.is_of(&args[0]) && !args[0].ty.base().is_row() => {
                exact(if *form == Form::IsNull { KeyCondition::Null } else { KeyCondition::NotNull }, None)
            }
            Form::Any(_) if key.is(&args[0]) => {
                let (comparison, array) = list_of(condition, &key.expr, is_known).filter(serves)?;
                exact(KeyCondition::Any(comparison, array.clone()), None)
            }
            Form::Or => {
                let list = as_list(&args.iter().collect::<Vec<_>>(), &key.expr, is_known)?;
                let (comparison, array) = list_of(&list, &key.expr, is_known).filter(serves)?;
                exact(KeyCondition::Any(comparison, array.clone()), Some(list.clone()))
            }
            Form::RowComparison if !key.is_for_patterns => self.row_conditions(condition, index, position, relation),
            Form::Call(_) if let Some((comparison, value)) = narrowed(condition, &key.expr) => {
                exact(is_known(&value).then_some(KeyCondition::Compare(comparison, value))?, None)
            }
            Form::Call(routine) if routine.comparison().is_some() && args.iter().any(|it| key.is(it)) => {
                let (comparison, value) = comparison_of(condition, &key.expr, is_known).filter(serves)?;
                exact(KeyCondition::Compare(comparison, value.clone()), None)
            }
            Form::Call(_) if args.iter().any(|it| key.is_of(it)) => {
                let bound = |mut expr: Expr| {
                    // Under a collation, the strings that share a prefix need not be together.
                    if let (ExprKind::Apply(Form::SortKey(collator), _), ExprKind::Apply(Form::Call(operator), args)) =
                        (&key.expr.kind, &mut expr.kind)
                        && collator.keeps_equality()
                        && operator.comparison() == Some(Comparison::Eq)
                    {
                        args.iter_mut().for_each(|it| tuplock_analyze::sort_keys::wrap(it, *collator));
                    }
                    let (comparison, value) = comparison_of(&expr, &key.expr, is_known)?;
                    Some((KeyCondition::Compare(comparison, value.clone()), Some(expr.clone())))
                };
                let bounds: Vec<_> =
                    selectivity::index_bounds(self.planner.context, condition).into_iter().filter_map(bound).collect();
                (!bounds.is_empty()).then_some((bounds, true))
            }
            _ => None,
        }
    }

    /// The index searches for as many leading pairs of a comparison of rows as it has keys for.
    fn row_conditions(
        &self,
        condition: &Expr,
        index: &Index,
        first: usize,
        relation: usize,
    ) -> Option<(KeyConditions, bool)> {
        let pairs = comparison::row_pairs(condition)?;
        let (comparison, _) = self.compared_with(pairs[0], &index.keys[first].expr, relation)?;
        let on_key = |pair: &Expr, key: usize| {
            let (found, value) = self.compared_with(pair, &index.keys[key].expr, relation)?;
            (found == comparison && !index.keys[key].is_for_patterns).then(|| (key, value.clone()))
        };
        let rest = pairs[1..].iter().map_while(|pair| (0..index.keys.len()).find_map(|key| on_key(pair, key)));
        let values: Vec<(usize, Expr)> = on_key(pairs[0], first).into_iter().chain(rest).collect();
        let is_lossy = values.len() < pairs.len();
        let comparison = match comparison {
            Comparison::Lt if is_lossy => Comparison::Le,
            Comparison::Gt if is_lossy => Comparison::Ge,
            other => other,
        };
        let shown =
            values.iter().map(|(key, value)| compared(comparison, index.keys[*key].expr.clone(), value.clone()));
        let shown = comparison::row_comparison(shown.collect::<Option<_>>()?)?;
        let test = match <[_; 1]>::try_from(values) {
            Ok([(_, value)]) => KeyCondition::Compare(comparison, value),
            Err(values) => KeyCondition::Row(comparison, values),
        };
        Some((vec![(test, Some(shown))], is_lossy))
    }
}

/// Returns the value that a boolean key must have, if the condition is the key itself or a plain test of it.
pub fn truth_of(condition: &Expr, key: &Key) -> Option<bool> {
    match &condition.kind {
        _ if key.expr.ty != Type::BOOL => None,
        _ if key.is(condition) => Some(true),
        ExprKind::Apply(Form::Not, args) if key.is(&args[0]) => Some(false),
        ExprKind::Apply(Form::Is(truth), args) if key.is(&args[0]) => *truth,
        _ => None,
    }
}
