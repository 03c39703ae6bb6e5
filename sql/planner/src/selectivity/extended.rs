//! Estimates from statistics objects, for conditions and groups on several columns of one table.
//!
//! The most common combinations serve first, for every condition that can be tried on them. Dependencies then serve
//! for the equalities that are left.

use std::sync::Arc;

use tuplock_catalog::extended_statistics::{Dependency, KeySet, Measured, positions};
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form};
use tuplock_types::Datum;

use super::condition::of_independent;
use super::operand::{Operand, value_of};
use super::{Relations, Site, share};
use crate::relids::Relids;

/// A statistics object whose keys read the source of its table.
pub struct Extended {
    pub keys: Vec<Expr>,
    pub measured: Arc<Measured>,
}

type Condition<'e> = (&'e Expr, f64);

impl Extended {
    pub fn position(&self, expr: &Expr) -> Option<usize> {
        self.keys.iter().position(|key| key.without_relabeling() == expr)
    }

    /// Returns the keys that a condition reads, if it can be tried on a combination of their values.
    fn keys_read(&self, relations: &dyn Relations, condition: &Expr) -> Option<KeySet> {
        let plain = |expr| Operand::new(relations, expr, Site::Any).plain;
        let may_leak = |routine, expr| Operand::new(relations, expr, Site::Any).concealed_from(routine).is_some();
        let key = |expr| self.position(plain(expr)).map(|position| 1 << position);
        let ExprKind::Apply(form, args) = &condition.kind else { return key(condition) };
        match (form, &args[..]) {
            (Form::And | Form::Or | Form::Not, _) => {
                args.iter().try_fold(0, |all, it| Some(all | self.keys_read(relations, it)?))
            }
            (Form::IsNull | Form::IsNotNull, [tested]) => key(tested),
            (Form::Call(it) | Form::Any(it) | Form::All(it), [left, right])
                if it.comparison().is_some() && !may_leak(*it, left) && !may_leak(*it, right) =>
            {
                match (plain(left).as_const(), plain(right).as_const()) {
                    (None, Some(_)) => key(left),
                    (Some(_), None) if matches!(form, Form::Call(_)) => key(right),
                    _ => None,
                }
            }
            _ => key(condition),
        }
    }

    fn put_values(&self, expr: &mut Expr, values: &[Datum]) {
        match (self.keys.iter().position(|key| key == expr), &mut expr.kind) {
            (Some(position), kind) => *kind = ExprKind::Const(values[position].clone()),
            (None, ExprKind::Apply(_, args)) => args.iter_mut().for_each(|arg| self.put_values(arg, values)),
            _ => {}
        }
    }

    fn of_common(&self, relations: &dyn Relations, conditions: &[Condition<'_>]) -> f64 {
        let (mut matching, mut expected, mut listed) = (0.0, 0.0, 0.0);
        for combination in &self.measured.common {
            let holds = |(condition, _): &Condition<'_>| {
                let mut tried = Expr::clone(condition);
                self.put_values(&mut tried, &combination.values);
                value_of(relations.context(), &tried).is_some_and(|it| it.is_true())
            };
            listed += combination.share;
            if conditions.iter().all(holds) {
                (matching, expected) = (matching + combination.share, expected + combination.base_share);
            }
        }
        share(matching + share(of_independent(relations, conditions) - expected).min(1.0 - listed))
    }
}

/// Returns `None` unless all conditions are on one table that has statistics objects.
pub fn of_all(relations: &dyn Relations, conditions: &[Condition<'_>]) -> Option<f64> {
    if !relations.has_extended_statistics() {
        return None;
    }
    let read = conditions.iter().fold(Relids::NONE, |all, it| all | relations.relids(it.0));
    let objects = Some(relations.extended_statistics(read.only()?)).filter(|it| !it.is_empty())?;
    let (mut rest, mut product) = (conditions.to_vec(), 1.0);
    while let Some(best) = best_for_common(relations, &objects, &rest) {
        let covered: Vec<_> = rest.extract_if(.., |it| best.keys_read(relations, it.0).is_some()).collect();
        product *= best.of_common(relations, &covered);
    }
    product *= of_dependent(relations, &objects, &mut rest);
    Some(product * of_independent(relations, &rest))
}

/// The best object covers the most keys, at least two, and has the fewest others.
fn best_for_common<'o>(
    relations: &dyn Relations,
    objects: &'o [Extended],
    conditions: &[Condition<'_>],
) -> Option<&'o Extended> {
    let covered = |object: &Extended| {
        conditions
            .iter()
            .filter_map(|it| object.keys_read(relations, it.0))
            .fold(0, |all, keys| all | keys)
            .count_ones()
    };
    let usable = objects.iter().filter(|it| !it.measured.common.is_empty()).map(|it| (covered(it), it));
    usable
        .filter(|it| it.0 >= 2)
        .min_by_key(|(covered, it)| (std::cmp::Reverse(*covered), it.keys.len()))
        .map(|it| it.1)
}

/// Returns what a condition holds to one value, or to one of a list.
fn equated<'a>(relations: &'a dyn Relations, condition: &'a Expr) -> Option<&'a Expr> {
    let plain = |expr| Operand::new(relations, expr, Site::Any).plain;
    let is_fixed = |expr: &Expr| relations.relids(expr).is_empty() && !expr.is_volatile();
    let ExprKind::Apply(form, args) = &condition.kind else { return Some(condition) };
    match (form, &args[..]) {
        (Form::Call(it) | Form::Any(it), [left, right]) if it.comparison() == Some(Comparison::Eq) => {
            match is_fixed(right) {
                true => Some(plain(left)),
                false => (is_fixed(left) && matches!(form, Form::Call(_))).then(|| plain(right)),
            }
        }
        (Form::Or, [first, others @ ..]) => {
            equated(relations, first).filter(|own| others.iter().all(|it| equated(relations, it) == Some(own)))
        }
        (Form::Not, [flag]) => Some(flag),
        _ => Some(condition),
    }
}

/// Takes the conditions for which dependencies are known out of `rest`, and returns their share.
fn of_dependent<'a>(relations: &'a dyn Relations, objects: &[Extended], rest: &mut Vec<Condition<'a>>) -> f64 {
    let mut open: Vec<&Expr> = rest.iter().filter_map(|it| equated(relations, it.0)).collect();
    let mut chosen: Vec<(&Extended, Dependency)> = Vec::new();
    let keys = |it: &Dependency| positions(it.deciding | 1 << it.decided);
    loop {
        let all = objects.iter().flat_map(|object| object.measured.dependencies.iter().map(move |it| (object, *it)));
        let usable =
            all.filter(|(object, it)| keys(it).all(|key| open.contains(&object.keys[key].without_relabeling())));
        let strength = |a: &Dependency, b: &Dependency| {
            a.deciding.count_ones().cmp(&b.deciding.count_ones()).then(a.degree.total_cmp(&b.degree))
        };
        let Some((object, strongest)) = usable.max_by(|a, b| strength(&a.1, &b.1)) else { break };
        open.retain(|it| *it != object.keys[strongest.decided].without_relabeling());
        chosen.push((object, strongest));
    }
    let mut shares: Vec<(&Expr, f64)> = Vec::new();
    for key in chosen.iter().flat_map(|(object, it)| keys(it).map(|key| object.keys[key].without_relabeling())) {
        let own: Vec<_> = rest.extract_if(.., |it| equated(relations, it.0) == Some(key)).collect();
        shares.extend((!own.is_empty()).then(|| (key, of_independent(relations, &own))));
    }
    // A decided key's share becomes that among the rows which pass for the deciding keys.
    for (object, Dependency { deciding, decided, degree }) in chosen.into_iter().rev() {
        let is = |entry: &(&Expr, f64), key: usize| entry.0 == object.keys[key].without_relabeling();
        let given: f64 = shares.iter().filter(|it| positions(deciding).any(|key| is(it, key))).map(|it| it.1).product();
        for (_, own) in shares.iter_mut().filter(|it| is(it, decided)) {
            *own = degree * if given <= *own { 1.0 } else { *own / given } + (1.0 - degree) * *own;
        }
    }
    share(shares.iter().map(|it| it.1).product())
}

/// Returns how many different values each part of the keys has. Keys that an object covers form one part.
pub fn distinct_counts(relations: &dyn Relations, relation: usize, mut keys: Vec<(&Expr, f64)>) -> Vec<f64> {
    let (objects, mut counts) = (relations.extended_statistics(relation), Vec::new());
    loop {
        let covering = objects.iter().filter_map(|object| {
            let set: KeySet = keys.iter().filter_map(|it| object.position(it.0)).fold(0, |all, key| all | 1 << key);
            Some((object, object.measured.distinct.iter().find(|it| it.0 == set)?))
        });
        let Some((object, (_, count))) = covering.min_by_key(|(_, it)| std::cmp::Reverse(it.0.count_ones())) else {
            break;
        };
        keys.retain(|it| object.position(it.0).is_none());
        counts.push(*count);
    }
    counts.into_iter().chain(keys.into_iter().map(|it| it.1)).collect()
}
