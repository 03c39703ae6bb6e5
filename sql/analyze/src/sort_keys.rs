//! Makes a tree compare sort keys in the place of values, where a type or a collation has its own order.
//!
//! With a case-insensitive `a`, `WHERE a = 'x' ORDER BY a` becomes `WHERE key(a) = key('x') ORDER BY key(a)`, and an
//! index on `a` is one on `key(a)`. So the planner and the executor only ever see the natural order of datums. What
//! must compare the very values that it returns, as `max` and `INTERSECT` do, takes the sort key of their type by
//! itself. It knows no collation, so one with a sort key is refused there.

use std::collections::BTreeMap;

use tuplock_base::{Error, Oid, Result};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Catalog, Index, Relation};
use tuplock_types::{Collator, ExtensionDefinition, Type};

/// What an expression brings to a comparison besides its type. The greatest among the operands counts.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Derivation {
    #[default]
    None,
    /// The collation of a column.
    Implicit(Oid),
    Explicit(Oid),
    /// It is a row, and one of its fields has a sort key.
    Fields,
}

struct Keys<'a> {
    catalog: &'a Catalog,
    /// The table whose rows a stored expression reads.
    row: Option<&'a Relation>,
    columns: BTreeMap<(Source, usize), Derivation>,
}

/// Adds the sort keys to a tree. If it is an expression that the catalog keeps, `row` is its table.
pub fn add(catalog: &Catalog, row: Option<&Relation>, node: NodeMut<'_>) -> Result<()> {
    let Some(mut keys) = Keys::new(catalog, row) else { return Ok(()) };
    // A recursive query reads columns before they are defined, so this repeats until it learns nothing.
    let mut known = None;
    while known.as_ref() != Some(&keys.columns) {
        known = Some(keys.columns.clone());
        node.as_node().walk(&mut |node| keys.note_columns(*node));
    }
    keys.add(node)
}

/// [`add`] for expressions on the rows of a table.
pub fn on_rows(catalog: &Catalog, table: &Relation, mut exprs: Vec<Expr>) -> Result<Vec<Expr>> {
    if table.holds_changed_rows() {
        exprs.iter_mut().for_each(|expr| catalog.update_rows_in(NodeMut::Expr(expr), &[]));
    }
    exprs.iter_mut().try_for_each(|expr| add(catalog, Some(table), NodeMut::Expr(expr)))?;
    Ok(exprs)
}

/// Returns the order of an expression on the rows of a table, under its own collation unless another is given.
pub fn collator(catalog: &Catalog, table: &Relation, expr: &Expr, collation: Option<Oid>) -> Result<Collator> {
    let Some(keys) = Keys::new(catalog, Some(table)) else { return Ok(Collator::default()) };
    keys.collator(expr.ty, collation.map_or_else(|| keys.derive(expr), Derivation::Explicit))
}

/// Returns the order of each key of an index. It is empty in a database that has no sort keys.
pub fn of_index(catalog: &Catalog, table: &Relation, index: &Index) -> Result<Vec<Collator>> {
    if !index.method.has_entries || Keys::new(catalog, None).is_none() {
        return Ok(Vec::new());
    }
    index.keys.iter().map(|key| collator(catalog, table, &key.expr, key.collation)).collect()
}

/// Replaces an expression with its sort key.
pub fn wrap(expr: &mut Expr, collator: Collator) {
    if !collator.is_natural() && !expr.is_sort_key() {
        *expr = Expr::apply(Form::SortKey(collator), vec![expr.without_relabeling().clone()], expr.ty);
    }
}

impl<'a> Keys<'a> {
    /// Nothing unless the database has a type or a collation with a sort key.
    fn new(catalog: &'a Catalog, row: Option<&'a Relation>) -> Option<Keys<'a>> {
        let has_some = catalog.has_extensions()
            && ExtensionDefinition::with_sort_keys().iter().any(|it| catalog.schema_of_extension(it.name).is_some());
        has_some.then(|| Keys { catalog, row, columns: BTreeMap::new() })
    }

    fn derive(&self, expr: &Expr) -> Derivation {
        let found = match &expr.kind {
            ExprKind::Apply(Form::Collate(collation), _) => Derivation::Explicit(*collation),
            ExprKind::Apply(Form::Row(_), fields)
                if fields.iter().any(|it| !self.is_natural(it.ty, self.derive(it))) =>
            {
                Derivation::Fields
            }
            ExprKind::Apply(_, args) => args.iter().map(|it| self.derive(it)).max().unwrap_or_default(),
            ExprKind::Subquery(subquery) => self.column(subquery.query.output, 0),
            ExprKind::Var(var) => self.column(var.source, var.column),
            _ => Derivation::None,
        };
        let applies = if found == Derivation::Fields {
            expr.ty.innermost().is_row()
        } else {
            expr.ty.collation() != Oid::INVALID
        };
        if applies { found } else { Derivation::None }
    }

    fn column(&self, source: Source, column: usize) -> Derivation {
        let of_row = || self.row?.columns.get(column)?.collation.map(Derivation::Implicit);
        self.columns.get(&(source, column)).copied().or_else(of_row).unwrap_or_default()
    }

    /// Notes the collations of the columns that a node defines.
    fn note_columns(&mut self, node: Node<'_>) {
        let mut found = Vec::new();
        let mut note = |source, columns: &mut dyn Iterator<Item = Derivation>| {
            found.extend(columns.enumerate().map(|(column, it)| ((source, column), it)));
        };
        let greatest = |exprs: &[Expr]| exprs.iter().map(|it| self.derive(it)).max().unwrap_or_default();
        let of_source = |source| self.columns.range((source, 0)..=(source, usize::MAX)).map(|it| *it.1);
        let of_table = |table: &Table| {
            let columns = self.catalog.relation(table.oid).into_iter().flat_map(|it| &it.columns);
            columns.map(|it| it.collation.map_or(Derivation::None, Derivation::Implicit))
        };
        match node {
            Node::Expr(Expr { kind: ExprKind::Apply(Form::Let(var), args), .. }) => {
                note(var.source, &mut [self.derive(&args[0])].into_iter())
            }
            Node::Query(query) => {
                note(query.output, &mut query.targets.iter().map(|it| self.derive(&it.expr)));
                let of_windows = query.windows.iter().map(|it| (it.source, &it.calls));
                for (source, calls) in query.grouping.iter().map(|it| (it.source, &it.aggregates)).chain(of_windows) {
                    note(source, &mut calls.iter().map(|it| greatest(&it.args)));
                }
                for call in query.set_calls.iter().flatten() {
                    note(call.source, &mut call.columns.iter().map(|_| greatest(&call.args)));
                }
            }
            Node::From(From::Table(table)) => note(table.source, &mut of_table(table)),
            Node::From(From::Cte { source, cte, .. }) => note(*source, &mut of_source(*cte)),
            Node::From(From::Values { source, rows }) => {
                rows.iter().for_each(|row| note(*source, &mut row.iter().map(|it| self.derive(it))))
            }
            Node::From(From::Functions { calls, .. }) => {
                calls.iter().for_each(|call| note(call.source, &mut call.columns.iter().map(|_| greatest(&call.args))))
            }
            Node::From(From::SetOperation(it)) => {
                [&it.left, &it.right].iter().for_each(|side| note(it.source, &mut of_source(side.output)));
                if let SetOperator::RecursiveUnion { cte } = it.operator {
                    note(cte, &mut of_source(it.source));
                }
            }
            Node::From(From::Modify(modify)) => {
                let Results { row, old, new, .. } = modify.results;
                let excluded = if let Action::Insert(_, Some(it)) = &modify.action { Some(it.excluded) } else { None };
                for source in [modify.target.source, row, old, new].into_iter().chain(excluded) {
                    note(source, &mut of_table(&modify.target));
                }
            }
            _ => {}
        }
        for (column, derivation) in found {
            let implicit =
                if let Derivation::Explicit(it) = derivation { Derivation::Implicit(it) } else { derivation };
            let known = self.columns.entry(column).or_default();
            *known = implicit.max(*known);
        }
    }

    fn collator(&self, ty: Type, derivation: Derivation) -> Result<Collator> {
        let fields = ty.innermost().is_composite().then(|| self.catalog.fields_of(ty.innermost())).transpose()?;
        let has_keyed_field = fields.is_some_and(|all| all.iter().any(|it| !self.is_natural(it.ty, Derivation::None)));
        match derivation {
            Derivation::Implicit(collation) | Derivation::Explicit(collation) => Ok(Collator::new(ty, collation)),
            Derivation::None if !has_keyed_field => Ok(Collator::new(ty, ty.collation())),
            _ => Err(Error::unsupported("comparing rows with a type or collation that has its own order")),
        }
    }

    fn is_natural(&self, ty: Type, derivation: Derivation) -> bool {
        self.collator(ty, derivation).is_ok_and(Collator::is_natural)
    }

    /// Returns the order in which these values are compared with each other.
    fn common(&self, exprs: &[Expr]) -> Result<Collator> {
        let derivation = exprs.iter().map(|it| self.derive(it)).max().unwrap_or_default();
        exprs.first().map_or(Ok(Collator::default()), |first| self.collator(first.ty, derivation))
    }

    fn of(&self, expr: &Expr) -> Result<Collator> {
        self.collator(expr.ty, self.derive(expr))
    }

    fn wrap_each<'e>(&self, exprs: impl IntoIterator<Item = &'e mut Expr>) -> Result<()> {
        exprs.into_iter().try_for_each(|expr| self.of(expr).map(|collator| wrap(expr, collator)))
    }

    fn refuse<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>, feature: &str) -> Result<()> {
        exprs.into_iter().try_for_each(|expr| self.of(expr)?.require_natural(feature))
    }

    /// Fails unless the order is the one that the type alone gives.
    fn refuse_collations<'e>(&self, exprs: impl IntoIterator<Item = &'e Expr>, feature: &str) -> Result<()> {
        exprs.into_iter().try_for_each(|expr| match self.of(expr)? {
            collator if collator == Collator::of_type(expr.ty) => Ok(()),
            collator => collator.require_natural(feature),
        })
    }

    fn add(&self, mut node: NodeMut<'_>) -> Result<()> {
        match &mut node {
            NodeMut::Expr(Expr { kind: ExprKind::Apply(form, args), .. }) => match form {
                Form::Call(it) | Form::Any(it) | Form::All(it) | Form::IsDistinct(it) if it.comparison().is_some() => {
                    let collator = self.common(args)?;
                    args.iter_mut().for_each(|operand| wrap(operand, collator));
                }
                Form::NullIf(_) | Form::Greatest | Form::Least => {
                    self.refuse_collations(&*args, "NULLIF, GREATEST or LEAST")?
                }
                _ => {}
            },
            NodeMut::Query(query) => self.add_to_query(query)?,
            _ => {}
        }
        node.children().into_iter().try_for_each(|child| self.add(child))
    }

    fn add_to_query(&self, query: &mut Query) -> Result<()> {
        if let From::SetOperation(operation) = &mut query.from
            && !(operation.all && matches!(operation.operator, SetOperator::Union | SetOperator::RecursiveUnion { .. }))
            && query.targets[..query.width].iter().any(|it| !self.of(&it.expr).is_ok_and(Collator::is_natural))
        {
            if operation.operator == SetOperator::Union {
                (operation.all, query.distinct) = (true, Some((0..query.width).collect()));
            } else {
                let columns = query.targets[..query.width].iter().map(|it| &it.expr);
                self.refuse_collations(columns, "INTERSECT, EXCEPT or a recursive UNION")?;
            }
        }
        // A result keeps its value, so its sort key is one more target.
        let mut added = BTreeMap::new();
        for target in query.order_by.iter_mut().map(|it| &mut it.target).chain(query.distinct.iter_mut().flatten()) {
            let expr = &query.targets[*target].expr;
            let collator = self.of(expr)?;
            if collator.is_natural() || expr.is_sort_key() {
                continue;
            }
            if expr.is_volatile() {
                collator.require_natural("ordering by a volatile expression")?;
            }
            let mut key = expr.clone();
            wrap(&mut key, collator);
            *target = *added.entry(*target).or_insert_with(|| {
                query.targets.push(Target::new("", key));
                query.targets.len() - 1
            });
        }
        if let Some(grouping) = &mut query.grouping {
            self.refuse(grouping.keys.iter().filter(|_| grouping.sets.is_some()), "GROUPING SETS")?;
            self.wrap_each(&mut grouping.keys)?;
            grouping.aggregates.iter_mut().try_for_each(|call| self.add_to_call(call))?;
        }
        for window in &mut query.windows {
            self.wrap_each(window.partition_by.iter_mut().chain(window.order_by.iter_mut().map(|it| &mut it.0)))?;
            window.calls.iter_mut().try_for_each(|call| self.add_to_call(call))?;
        }
        Ok(())
    }

    fn add_to_call(&self, call: &mut AggregateCall) -> Result<()> {
        let name = call.routine.signature().name;
        if matches!(name, "min" | "max") {
            self.refuse_collations(&call.args, name)?;
        }
        if call.routine.is_ordered_set() {
            return self.refuse(call.args.iter().chain(call.order_by.iter().map(|it| &it.0)), name);
        }
        // The executor then tells duplicates by the sort keys alone.
        if call.distinct && call.args.iter().any(|it| !self.of(it).is_ok_and(Collator::is_natural)) {
            call.order_by.extend(call.args.iter().map(|arg| (arg.clone(), Order::ASCENDING)));
        }
        self.wrap_each(call.order_by.iter_mut().map(|it| &mut it.0))
    }
}
