//! Finds the partitions that can hold rows which pass some conditions.
//!
//! The conditions are first cut down to a [`Test`] of the key against numbered values. The planner knows only
//! constants, and locks what they leave. The executor also knows parameters and outer rows, and reads what those leave.
//! Given its values, a test is a [`Region`] of keys, and the partitions are those that meet it.

use std::collections::BTreeMap;
use std::sync::Arc;

use tuplock_base::Oid;
use tuplock_catalog::partition::{Bound, Limit, Strategy, edge};
use tuplock_catalog::tree::{Comparison, Expr, ExprKind, Form};
use tuplock_catalog::{Bounds, Edge, Relation, Start};
use tuplock_types::{Datum, Type};

use crate::Program;

/// Keys and values are known by their positions. An empty `And` is a condition that tells nothing.
pub enum Test {
    And(Vec<Test>),
    Or(Vec<Test>),
    Compare { key: usize, comparison: Comparison, value: usize },
    Any { key: usize, comparison: Comparison, array: usize },
    All { key: usize, comparison: Comparison, array: usize },
    Null(usize),
    NotNull(usize),
}

/// A partitioned table among those that a scan reads.
#[derive(Clone)]
pub struct PartitionLevel {
    pub table: Oid,
    pub strategy: Strategy,
    pub keys: Vec<Expr>,
    pub bounds: Bounds,
}

/// Rules out more members of an append when it starts, by values that the planner did not know.
pub struct Pruning {
    pub root: Oid,
    pub values: Vec<Program>,
    pub levels: BTreeMap<Oid, (PartitionLevel, Test)>,
    pub positions: BTreeMap<Oid, usize>,
}

impl PartitionLevel {
    pub fn partitions(&self, test: &Test, values: &[Datum]) -> Vec<Arc<Relation>> {
        test.partitions((self.strategy, self.keys.len()), &self.bounds, values)
    }
}

struct Reader<'a> {
    keys: &'a [Expr],
    number: &'a mut dyn FnMut(&Expr) -> Option<usize>,
}

impl Test {
    /// `number` gives the position of an expression among the values, if its value will be known.
    pub fn new<'e>(
        conditions: impl IntoIterator<Item = &'e Expr>,
        keys: &[Expr],
        number: &mut dyn FnMut(&Expr) -> Option<usize>,
    ) -> Test {
        let mut reader = Reader { keys, number };
        Test::And(conditions.into_iter().map(|it| reader.test(it, true)).collect())
    }

    /// Returns the matching partitions in the order of their bounds. `width` is that of the key.
    pub fn partitions(
        &self,
        (strategy, width): (Strategy, usize),
        bounds: &Bounds,
        values: &[Datum],
    ) -> Vec<Arc<Relation>> {
        let Region { spans, nulls } = Space { strategy, width, values }.region(self);
        let (mut found, null) = (Vec::new(), Start::Edge(edge(&[Datum::Null])));
        if nulls && strategy != Strategy::Hash {
            found.extend(bounds.find(strategy, &[Datum::Null]));
        }
        for (from, to) in &spans {
            let within = || bounds.0.range(Start::Edge(from.clone())..Start::Edge(to.clone()));
            match (strategy, point(from, to)) {
                (Strategy::Hash | Strategy::List, Some(key)) => found.extend(bounds.find(strategy, &key)),
                (Strategy::Hash, None) => return bounds.partitions().cloned().collect(),
                (Strategy::List, None) => {
                    found.extend(within().filter(|(start, _)| **start != null).map(|(_, it)| it));
                    found.extend(bounds.default_partition());
                }
                (Strategy::Range, _) => {
                    let (mut covered, mut has_gap) = (from, false);
                    for partition in bounds.range_at(from).into_iter().chain(within().map(|(_, it)| it)) {
                        let Some(Bound::Range { from, to }) = partition.ordered_bound() else { continue };
                        (has_gap, covered) = (has_gap || from > covered, to);
                        found.push(partition);
                    }
                    found.extend(bounds.default_partition().filter(|_| has_gap || covered < to));
                }
            }
        }
        let distinct: BTreeMap<_, _> = found.into_iter().map(|it| (it.oid, it)).collect();
        let mut found: Vec<_> = distinct.into_values().cloned().collect();
        found.sort_by_cached_key(|it| it.ordered_bound().and_then(|bound| bound.starts().into_iter().min()));
        found
    }
}

impl Reader<'_> {
    /// Returns what must hold for `condition` to come out as `outcome`.
    fn test(&mut self, condition: &Expr, outcome: bool) -> Test {
        self.read(condition, outcome).unwrap_or(Test::And(Vec::new()))
    }

    fn read(&mut self, condition: &Expr, outcome: bool) -> Option<Test> {
        if let Some(key) = self.key(condition) {
            let value = (self.number)(&Expr::constant(outcome.into(), Type::BOOL))?;
            return Some(Test::Compare { key, comparison: Comparison::Eq, value });
        }
        // A hash is that of the values, and not of their sort keys.
        if let Some(plain) =
            condition.as_plain_equality().filter(|it| it.args().iter().any(|it| self.key(it).is_some()))
        {
            return self.read(&plain, outcome);
        }
        let (form, args) = match &condition.kind {
            ExprKind::Const(value) if *value != Datum::Bool(outcome) => return Some(Test::Or(Vec::new())),
            ExprKind::Apply(form, args) => (form, args.as_slice()),
            _ => return None,
        };
        let signed = |comparison| if outcome { comparison } else { negated(comparison) };
        Some(match (form, args) {
            (Form::And | Form::Or, _) => {
                let junction = if (*form == Form::And) == outcome { Test::And } else { Test::Or };
                junction(args.iter().map(|arg| self.test(arg, outcome)).collect())
            }
            (Form::Not, [operand]) => self.test(operand, !outcome),
            (Form::IsNull | Form::IsNotNull | Form::Is(None), [operand]) => {
                (if (*form == Form::IsNotNull) == outcome { Test::NotNull } else { Test::Null })(self.key_of(operand)?)
            }
            (Form::Is(Some(truth)), [operand]) if outcome => self.test(operand, *truth),
            (Form::Is(Some(truth)), [operand]) => {
                Test::Or(vec![Test::Null(self.key(operand)?), self.test(operand, !truth)])
            }
            (Form::Call(routine), [left, right]) => {
                let comparison = signed(routine.comparison()?);
                let (key, comparison, value) = match self.key(left) {
                    Some(key) => (key, comparison, right),
                    None => (self.key(right)?, comparison.commuted(), left),
                };
                Test::Compare { key, comparison, value: self.value(key, value, value.ty)? }
            }
            (Form::Any(routine) | Form::All(routine), [operand, array]) => {
                let (key, comparison) = (self.key(operand)?, signed(routine.comparison()?));
                let array = self.value(key, array, array.ty.element()?)?;
                match matches!(form, Form::Any(_)) == outcome {
                    true => Test::Any { key, comparison, array },
                    false => Test::All { key, comparison, array },
                }
            }
            _ => return None,
        })
    }

    fn key(&self, operand: &Expr) -> Option<usize> {
        self.keys.iter().position(|key| key.without_relabeling() == operand.without_relabeling())
    }

    /// Finds the key that is this value, or its sort key.
    fn key_of(&self, value: &Expr) -> Option<usize> {
        self.keys.iter().position(|key| key.without_sort_key().without_relabeling() == value.without_relabeling())
    }

    fn value(&mut self, key: usize, value: &Expr, ty: Type) -> Option<usize> {
        self.keys[key].ty.compares_directly_with(ty).then(|| (self.number)(value))?
    }
}

fn negated(comparison: Comparison) -> Comparison {
    use Comparison::*;
    match comparison {
        Eq => Ne,
        Ne => Eq,
        Lt => Ge,
        Le => Gt,
        Gt => Le,
        Ge => Lt,
    }
}

/// The keys from the first edge of a span up to its second. Spans may overlap.
#[derive(Default)]
struct Region {
    spans: Vec<(Edge, Edge)>,
    /// Whether keys with a null in them are in it too. A hash places those as any others, so they are in spans.
    nulls: bool,
}

impl Region {
    fn or(mut self, other: Region) -> Region {
        self.spans.extend(other.spans);
        Region { nulls: self.nulls || other.nulls, ..self }
    }

    fn and(self, other: Region) -> Region {
        let pairs =
            self.spans.iter().flat_map(|a| other.spans.iter().map(move |b| ((&a.0).max(&b.0), (&a.1).min(&b.1))));
        let mut spans: Vec<_> =
            pairs.filter(|(from, to)| from < to).map(|(from, to)| (from.clone(), to.clone())).collect();
        // Spans are merged, or else a product of overlapping alternatives would double with each factor.
        spans.sort();
        spans.dedup();
        Region { spans, nulls: self.nulls && other.nulls }
    }
}

/// Returns the one key in a span, if it has no other.
fn point(from: &Edge, to: &Edge) -> Option<Vec<Datum>> {
    let value = |limit: &Limit| if let Limit::Value(value) = limit { Some(value.clone()) } else { None };
    (to.split_last()? == (&Limit::Max, from.as_slice())).then(|| from.iter().map(value).collect())?
}

/// A key column compared with a value, or with none to say that it is not null. Equal to null means `IS NULL`.
type Fact<'a> = (usize, Option<(Comparison, &'a Datum)>);

#[derive(Clone, Copy)]
struct Space<'a> {
    strategy: Strategy,
    width: usize,
    values: &'a [Datum],
}

impl<'a> Space<'a> {
    /// The plain terms of an `And` are taken together, since a later column of the key says nothing by itself.
    fn region(self, test: &Test) -> Region {
        let (mut facts, mut others, mut pending): (Vec<Fact<'a>>, Vec<Region>, _) =
            (Vec::new(), Vec::new(), vec![test]);
        let elements = |array: usize| {
            if let Datum::Array(it) = &self.values[array] { it.values() } else { &self.values[array..=array] }
        };
        while let Some(test) = pending.pop() {
            let (key, comparison, values) = match *test {
                Test::Compare { key, comparison, value } => (key, comparison, &self.values[value..=value]),
                Test::All { key, comparison, array } => (key, comparison, elements(array)),
                Test::Any { key, comparison, array } => {
                    let each = elements(array).iter().filter(|it| !it.is_null());
                    others.push(
                        each.fold(Region::default(), |all, it| all.or(self.of_facts(&[(key, Some((comparison, it)))]))),
                    );
                    continue;
                }
                Test::And(ref terms) => {
                    pending.extend(terms);
                    continue;
                }
                Test::Or(ref terms) => {
                    others.push(terms.iter().fold(Region::default(), |all, it| all.or(self.region(it))));
                    continue;
                }
                Test::Null(key) | Test::NotNull(key) => {
                    facts.push((key, matches!(test, Test::Null(_)).then_some((Comparison::Eq, &Datum::Null))));
                    continue;
                }
            };
            if values.iter().any(Datum::is_null) {
                return Region::default();
            }
            facts.extend(values.iter().map(|value| (key, Some((comparison, value)))));
        }
        others.into_iter().fold(self.of_facts(&facts), Region::and)
    }

    fn of_facts(self, facts: &[Fact<'_>]) -> Region {
        let on = |key: usize| facts.iter().filter(move |it| it.0 == key).filter_map(|it| it.1);
        let is_null = |key: usize| on(key).any(|(_, value)| value.is_null());
        let is_present =
            |key: usize| facts.iter().any(|it| it.0 == key && it.1.is_none_or(|(_, value)| !value.is_null()));
        let mut keys = 0..self.width;
        if keys.clone().any(|key| is_null(key) && is_present(key)) {
            return Region::default();
        }
        if self.strategy == Strategy::Hash {
            let key = keys.map(|key| Some(on(key).find(|it| it.0 == Comparison::Eq)?.1.clone()));
            let key = key.collect::<Option<Vec<_>>>().unwrap_or_default();
            return Region { spans: vec![(self.before(&key), self.after(&key))], nulls: true };
        }
        if keys.clone().any(is_null) {
            return Region { spans: Vec::new(), nulls: true };
        }
        let (mut from, to) = (self.end(facts, Comparison::Gt), self.end(facts, Comparison::Lt));
        let is_excluded = |it: &(Comparison, &Datum)| it.0 == Comparison::Ne && self.strategy == Strategy::List;
        let mut holes: Vec<_> = on(0).filter(is_excluded).map(|(_, value)| std::slice::from_ref(value)).collect();
        holes.sort();
        let mut spans = Vec::new();
        for hole in holes {
            spans.push((from.clone(), self.before(hole).min(to.clone())));
            from = from.max(self.after(hole));
        }
        spans.push((from, to));
        spans.retain(|(from, to)| from < to);
        Region { spans, nulls: !keys.all(is_present) }
    }

    /// Where the keys begin, for `Gt`, or end, for `Lt`. A column's limit counts while those before it are inclusive.
    fn end(self, facts: &[Fact<'_>], side: Comparison) -> Edge {
        let (is_lower, mut prefix, mut is_strict) = (side == Comparison::Gt, Vec::new(), false);
        let inclusive = if is_lower { Comparison::Ge } else { Comparison::Le };
        while !is_strict {
            let limits = facts.iter().filter(|it| it.0 == prefix.len()).filter_map(|it| it.1);
            let limits = limits.filter(|it| [side, inclusive, Comparison::Eq].contains(&it.0));
            let limits = limits.map(|(comparison, value)| (value, (comparison == side) == is_lower));
            let Some((value, is_after)) = (if is_lower { limits.max() } else { limits.min() }) else { break };
            prefix.push(value.clone());
            is_strict = is_after == is_lower;
        }
        if is_lower == is_strict { self.after(&prefix) } else { self.before(&prefix) }
    }

    /// Returns the edge before all keys that start with `prefix`.
    fn before(self, prefix: &[Datum]) -> Edge {
        let mut edge = edge(prefix);
        edge.resize(self.width, Limit::Min);
        edge
    }

    fn after(self, prefix: &[Datum]) -> Edge {
        let mut edge = edge(prefix);
        edge.resize(self.width.max(prefix.len() + 1), Limit::Max);
        edge
    }
}
