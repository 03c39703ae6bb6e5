//! Makes a tree compare sort keys in the place of values, where a type or a collation has its own order.
//!
//! With a case-insensitive `a`, `WHERE a = 'x' ORDER BY a` becomes `WHERE key(a) = key('x') ORDER BY key(a)`, and an
//! index on `a` is one on `key(a)`. So the planner and the executor only ever see the natural order of datums. What
//! needs the values themselves, as `max` and `lower` do, is told its collator by a [`Form::Localized`] around an argument.

use std::collections::BTreeMap;

use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Catalog, Index, Relation};
use tuplock_types::{Collator, Type};

use crate::collations::{Collations, Derivation, indeterminate, may_matter};

const COMPARISON: &str = "string comparison";

/// What a function takes from its collation.
#[derive(Clone, Copy)]
enum Need {
    Order,
    Equality,
    /// The text is what errors call the operation.
    Letters(&'static str),
    Substrings(&'static str),
    /// It also names the operation, for the error under a nondeterministic collation.
    Pattern(&'static str, &'static str),
    Name,
    /// A user's function passes it on to its variables.
    Variables,
}

impl Need {
    fn of(routine: Routine, args: &[Expr]) -> Option<Need> {
        let is_collatable = |it: &Expr| it.ty.collation() != Oid::INVALID;
        let regular = Need::Pattern("regular expression", "regular expressions");
        if let Routine::User(_) = routine {
            return Some(Need::Variables);
        }
        Some(match routine.signature().name {
            "min" | "max" | "array_sort" | "width_bucket" => Need::Order,
            "@>" | "<@" | "&&" | "array_position" | "array_positions" | "array_remove" | "array_replace" => {
                args.first()?.ty.base().element().map(|_| Need::Equality)?
            }
            _ if !args.first().is_some_and(is_collatable) => return None,
            "pg_collation_for" => Need::Name,
            "lower" | "casefold" => Need::Letters("lower() function"),
            "upper" => Need::Letters("upper() function"),
            "initcap" => Need::Letters("initcap() function"),
            "~~" | "!~~" => Need::Substrings("LIKE"),
            "strpos" | "position" | "replace" | "split_part" | "string_to_array" | "string_to_table" => {
                Need::Substrings(COMPARISON)
            }
            "~~*" | "!~~*" => Need::Pattern("ILIKE", "ILIKE"),
            "^@" | "starts_with" => Need::Pattern(COMPARISON, "substring searches"),
            "~" | "!~" | "~*" | "!~*" => regular,
            "substring" if args.get(1).is_some_and(is_collatable) => regular,
            name if name.starts_with("regexp_") => regular,
            _ => return None,
        })
    }
}

struct Keys<'a> {
    collations: Collations<'a>,
    /// The greatest source in the tree.
    last_source: Source,
}

/// Adds the sort keys to a tree. If it is an expression that the catalog keeps, `row` is its table.
pub fn add(catalog: &Catalog, row: Option<&Relation>, node: NodeMut<'_>) -> Result<()> {
    match node {
        NodeMut::Expr(expr @ Expr { kind: ExprKind::Apply(Form::Localized(_), _), .. }) => {
            *expr = expr.args()[0].clone();
            Ok(())
        }
        node if may_matter(catalog, row, node.as_node()) => {
            let collations = Collations::new(catalog, row, node.as_node());
            Keys { collations, last_source: node.as_node().last_source() }.add(node)
        }
        _ => Ok(()),
    }
}

/// [`add`] for expressions on the rows of a table. Each is marked as done, so that the planner, which does not know
/// their table, leaves them as they are.
pub fn on_rows(catalog: &Catalog, table: &Relation, mut exprs: Vec<Expr>) -> Result<Vec<Expr>> {
    if table.holds_changed_rows() {
        exprs.iter_mut().for_each(|expr| catalog.update_rows_in(NodeMut::Expr(expr), &[]));
    }
    for expr in exprs.iter_mut().filter(|it| may_matter(catalog, Some(table), Node::Expr(it))) {
        add(catalog, Some(table), NodeMut::Expr(expr))?;
        localize(expr, Collator::default());
    }
    Ok(exprs)
}

/// Returns the order of an expression on the rows of a table, under its own collation unless another is given.
pub fn collator(catalog: &Catalog, table: &Relation, expr: &Expr, collation: Option<Oid>) -> Result<Collator> {
    if collation.is_none() && !may_matter(catalog, Some(table), Node::Expr(expr)) {
        return Ok(Collator::default());
    }
    let collations = Collations::new(catalog, Some(table), Node::Expr(expr));
    Ok(collations.collator(expr.ty, collation.map_or_else(|| collations.derive(expr), Derivation::Explicit)))
}

/// Returns the order of each key of an index. It is empty if all are natural.
pub fn of_index(catalog: &Catalog, table: &Relation, index: &Index) -> Result<Vec<Collator>> {
    let mut all = Vec::new();
    for key in index.keys.iter().filter(|_| index.method.has_entries) {
        let found = collator(catalog, table, &key.expr, key.collation)?;
        all.push(if key.is_for_patterns() { Collator::of_type(key.expr.ty) } else { found });
    }
    Ok(if all.iter().all(|it| it.is_natural()) { Vec::new() } else { all })
}

/// Returns the order of each part of a table's partition key. A hash is that of the values.
pub fn of_partition_key(catalog: &Catalog, table: &Relation) -> Result<Vec<Collator>> {
    let Some(key) = table.partition_key() else { return Ok(Vec::new()) };
    let is_hashed = key.strategy == tuplock_catalog::partition::Strategy::Hash;
    let of_part = |(position, expr)| match is_hashed {
        true => Ok(Collator::default()),
        false => collator(catalog, table, expr, key.collation(position)),
    };
    key.keys.iter().enumerate().map(of_part).collect()
}

/// Replaces an expression with its sort key.
pub fn wrap(expr: &mut Expr, collator: Collator) {
    if !collator.is_natural() && !expr.is_sort_key() {
        // A `varchar` is compared as text, and its key must be the same whether or not it was cast.
        let ty = if expr.ty.base() == Type::VARCHAR { Type::TEXT } else { expr.ty.base() };
        *expr = Expr::apply(Form::SortKey(collator), vec![compared_value(expr).clone()], ty);
    }
}

/// Skips the casts that neither change a value nor check it for a domain.
pub fn compared_value(expr: &Expr) -> &Expr {
    let is_plain = expr.ty.may_hold_domain() || std::ptr::eq(expr.without_relabeling(), expr);
    if is_plain { expr } else { compared_value(&expr.args()[0]) }
}

fn localize(expr: &mut Expr, collator: Collator) {
    let value = std::mem::replace(expr, Expr::null(expr.ty));
    *expr = Expr { typmod: value.typmod, ..Expr::apply(Form::Localized(collator), vec![value], expr.ty) };
}

impl Keys<'_> {
    /// Returns the collator of an operation on these values, which errors call `purpose`.
    fn common<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr> + Clone, purpose: &str) -> Result<Collator> {
        let ty = exprs.clone().into_iter().next().map_or(Type::BOOL, |it| it.ty);
        match self.collations.common(exprs) {
            Derivation::Conflict(..) | Derivation::None if ty.collation() != Oid::INVALID => {
                Err(indeterminate(purpose))
            }
            found => self.collations.require_agreement(found).map(|()| self.collations.collator(ty, found)),
        }
    }

    /// Returns the collator by which something is sorted or grouped.
    fn of(&self, key: &Expr) -> Result<Collator> {
        self.collations.require_agreement(self.collations.derive(key))?;
        self.common([key], COMPARISON)
    }

    fn wrap_each<'e>(&self, keys: impl IntoIterator<Item = &'e mut Expr>) -> Result<()> {
        keys.into_iter().try_for_each(|key| self.of(key).map(|collator| wrap(key, collator)))
    }

    /// A volatile key is computed once for the grouping and the result, so it stays the value that the result shows.
    fn wrap_groups<'e>(&self, keys: impl IntoIterator<Item = &'e mut Expr>) -> Result<()> {
        keys.into_iter().try_for_each(|key| match self.of(key)? {
            collator if !key.is_volatile() => {
                wrap(key, collator);
                Ok(())
            }
            collator if collator.keeps_equality() => Ok(()),
            collator => collator.require_natural("grouping by a volatile expression"),
        })
    }

    fn require_no_explicit_conflict(&self, derivation: Derivation) -> Result<()> {
        match derivation {
            Derivation::ExplicitConflict(..) => self.collations.require_agreement(derivation),
            _ => Ok(()),
        }
    }

    /// Tells a function its collator, unless it would do the right thing by itself.
    fn localize(&self, need: Option<Need>, args: &mut [Expr]) -> Result<()> {
        let common = self.collations.common(&*args);
        self.require_no_explicit_conflict(common)?;
        let (Some(need), Some(first)) = (need, args.first()) else { return Ok(()) };
        let collator = match need {
            Need::Name => self.collations.collator(first.ty, common),
            Need::Variables => self.collations.catalog.collator(Type::TEXT, common.collation()),
            Need::Order | Need::Equality => self.common(&*args, COMPARISON)?,
            Need::Letters(purpose) | Need::Substrings(purpose) | Need::Pattern(purpose, _) => {
                self.common(&*args, purpose)?
            }
        };
        let is_needed = match need {
            Need::Name => true,
            Need::Variables => collator.collation != Oid::INVALID && collator.locale != self.collations.default,
            Need::Order => !collator.is_natural(),
            Need::Equality => !collator.keeps_equality() && collator != Collator::of_type(first.ty),
            Need::Substrings(_) => !collator.locale.is_deterministic(),
            Need::Pattern(_, operation) if !collator.locale.is_deterministic() => {
                bail!(FEATURE_NOT_SUPPORTED, "nondeterministic collations are not supported for {operation}")
            }
            Need::Letters(_) | Need::Pattern(..) => collator.locale.letters() != self.collations.default.letters(),
        };
        if is_needed {
            localize(&mut args[0], collator);
        }
        Ok(())
    }

    fn add(&mut self, mut node: NodeMut<'_>) -> Result<()> {
        match &mut node {
            NodeMut::Expr(Expr { kind: ExprKind::Apply(form, args), .. }) => match form {
                Form::Call(it) | Form::Any(it) | Form::All(it) | Form::IsDistinct(it) if it.comparison().is_some() => {
                    let collator = self.common(&*args, COMPARISON)?;
                    args.iter_mut().for_each(|operand| wrap(operand, collator));
                }
                Form::Call(it) | Form::Any(it) | Form::All(it) => self.localize(Need::of(*it, args), args)?,
                Form::NullIf(_) => self.localize(Some(Need::Equality), args)?,
                Form::Greatest | Form::Least => self.localize(Some(Need::Order), args)?,
                Form::Case | Form::Coalesce | Form::Array => self.localize(None, args)?,
                _ => {}
            },
            NodeMut::Query(query) => self.add_to_query(query)?,
            NodeMut::From(From::Functions { calls, .. }) => self.add_to_set_calls(calls)?,
            _ => {}
        }
        node.children().into_iter().try_for_each(|child| self.add(child))
    }

    fn add_to_set_calls(&self, calls: &mut [SetCall]) -> Result<()> {
        calls.iter_mut().try_for_each(|call| self.localize(Need::of(call.routine, &call.args), &mut call.args))
    }

    fn add_to_query(&mut self, query: &mut Query) -> Result<()> {
        self.add_to_set_operation(query)?;
        self.add_to_order(query)?;
        query.set_calls.iter_mut().try_for_each(|calls| self.add_to_set_calls(calls))?;
        if let Some(grouping) = &mut query.grouping {
            self.wrap_groups(&mut grouping.keys)?;
            grouping.aggregates.iter_mut().try_for_each(|call| self.add_to_call(call))?;
        }
        for window in &mut query.windows {
            self.wrap_groups(&mut window.partition_by)?;
            self.wrap_each(window.order_by.iter_mut().map(|it| &mut it.0))?;
            window.calls.iter_mut().try_for_each(|call| self.add_to_call(call))?;
        }
        Ok(())
    }

    fn add_to_set_operation(&self, query: &mut Query) -> Result<()> {
        let From::SetOperation(operation) = &mut query.from else { return Ok(()) };
        let compares =
            !(operation.all && matches!(operation.operator, SetOperator::Union | SetOperator::RecursiveUnion { .. }));
        for (column, derivation) in self.collations.of_sides(operation).into_iter().enumerate() {
            self.require_no_explicit_conflict(derivation)?;
            if !compares {
                continue;
            }
            self.collations.require_agreement(derivation)?;
            let first = &mut operation.left.targets[column].expr;
            let collator = self.collations.collator(first.ty, derivation);
            if operation.operator == SetOperator::Union && !collator.is_natural() {
                (operation.all, query.distinct) = (true, Some((0..query.width).collect()));
            } else if !collator.keeps_equality() && collator != Collator::of_type(first.ty) {
                localize(first, collator);
            }
        }
        Ok(())
    }

    /// A result keeps its value, so its sort key is one more target.
    fn add_to_order(&mut self, query: &mut Query) -> Result<()> {
        let mut collators = BTreeMap::new();
        for target in query.order_by.iter().map(|it| it.target).chain(query.distinct.iter().flatten().copied()) {
            let collator = self.of(&query.targets[target].expr)?;
            collators.extend((!collator.is_natural()).then_some((target, collator)));
        }
        if let Some((_, collator)) =
            collators.iter().find(|it| *it.0 < query.width && query.targets[*it.0].expr.is_volatile())
        {
            if Node::From(&query.from).tables().iter().any(|it| it.row_lock.is_some()) {
                collator.require_natural("locking rows in the order of a volatile expression")?;
            }
            self.compute_targets_first(query)?;
        }
        for (target, collator) in collators {
            let place = if target < query.width { query.targets.len() } else { target };
            query.targets.extend((place != target).then(|| Target::new("", query.targets[target].expr.clone())));
            wrap(&mut query.targets[place].expr, collator);
            let keys = query.order_by.iter_mut().map(|it| &mut it.target).chain(query.distinct.iter_mut().flatten());
            keys.filter(|it| **it == target).for_each(|it| *it = place);
        }
        Ok(())
    }

    /// Moves all but the sorting into a subquery, so that a volatile target and its sort key come from one call.
    fn compute_targets_first(&mut self, query: &mut Query) -> Result<()> {
        let source = self.last_source.0.checked_add(1).ok_or_else(|| error!(INTERNAL_ERROR, "too many sources"))?;
        self.last_source = Source(source);
        let mut inner = Query {
            filter: query.filter.take(),
            grouping: query.grouping.take(),
            windows: std::mem::take(&mut query.windows),
            set_calls: std::mem::take(&mut query.set_calls),
            ..Query::new(self.last_source, query.from.take(), query.targets.clone())
        };
        inner.targets.iter_mut().for_each(|it| it.origin = None);
        query.targets.iter_mut().enumerate().for_each(|(column, it)| it.expr = inner.column(column));
        let columns = inner.targets.iter().map(|it| it.name.clone()).collect();
        query.from = From::Query { query: Box::new(inner), alias: Alias { name: "*SELECT*".into(), columns } };
        Ok(())
    }

    fn add_to_call(&self, call: &mut AggregateCall) -> Result<()> {
        if call.routine.is_ordered_set() {
            let is_hypothetical = call.routine.signature().variadic;
            for (position, (key, _)) in call.order_by.iter_mut().enumerate() {
                let direct = call.args.get(position).filter(|_| is_hypothetical);
                let derivation = self.collations.common(direct.into_iter().chain([&*key]));
                self.collations.require_agreement(derivation)?;
                Some(self.collations.collator(key.ty, derivation))
                    .filter(|it| !it.is_natural())
                    .into_iter()
                    .for_each(|it| localize(key, it));
            }
            return Ok(());
        }
        // The executor then tells duplicates by the sort keys alone.
        if call.distinct && call.args.iter().any(|it| !self.of(it).is_ok_and(Collator::is_natural)) {
            let is_new = |arg: &&Expr| call.order_by.iter().all(|it| it.0 != **arg);
            let added: Vec<_> = call.args.iter().filter(is_new).map(|arg| (arg.clone(), Order::ASCENDING)).collect();
            call.order_by.extend(added);
        }
        self.wrap_each(call.order_by.iter_mut().map(|it| &mut it.0))?;
        self.localize(Need::of(call.routine, &call.args), &mut call.args)
    }
}
