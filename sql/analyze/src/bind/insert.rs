//! Binds `INSERT`, with its `ON CONFLICT`.

use tuplock_base::{Result, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Column, Privileges};
use tuplock_syntax::ast::{self, ConflictAction, ConflictTarget, QueryBody};
use tuplock_types::{IndexMethod, OperatorClass, Type};

use super::coerce::Located;
use super::from::Locking;
use super::modify::{Changed, Parts};
use super::query::{column_start, uneven_values};
use super::scope::{Item, Visibility};
use super::{Binder, Clause};
use crate::{Stop, fail};

/// The columns that an `INSERT` fills.
pub struct Columns<'a> {
    changed: &'a Changed,
    written: &'a [ast::TargetColumn],
    positions: Vec<usize>,
}

impl Binder<'_, '_> {
    pub(super) fn insert(&mut self, insert: &ast::Insert) -> Result<Query, Stop> {
        let updates = insert.on_conflict.as_ref().is_some_and(|it| matches!(it.action, ConflictAction::Update { .. }));
        let privileges = if updates { Privileges::INSERT | Privileges::UPDATE } else { Privileges::INSERT };
        let (ctes, changed) = (self.with(insert.with.as_ref())?, self.changed(&insert.table, privileges)?);
        let columns = Columns::new(&changed, &insert.columns)?;
        self.level.items.push(changed.item(changed.table.source).with(Visibility::Hidden));
        let (input, values) = match insert.source.as_deref() {
            None => (From::Nothing, Vec::new()),
            Some(query) => self.new_rows(&columns, query)?,
        };
        let values = self.inserted(&columns, values, insert.overriding)?;
        self.hide_rule_rows();
        self.level.items[0].visibility = Visibility::Full;
        let on_conflict = insert.on_conflict.as_ref().map(|it| self.on_conflict(&changed, it)).transpose()?;
        self.finish(
            Parts { ctes, changed, input, filter: None },
            Action::Insert(values, on_conflict),
            insert.returning.as_ref(),
        )
    }

    /// Returns where the rows come from, and the value of each column.
    fn new_rows(&mut self, columns: &Columns<'_>, query: &ast::Query) -> Result<(From, Vec<Expr>), Stop> {
        let is_bare = query.with.is_none()
            && query.order_by.is_empty()
            && query.limit.is_none()
            && query.offset.is_none()
            && query.locking.is_empty();
        match &query.body {
            QueryBody::Values(rows) if is_bare && rows.len() == 1 => {
                let values = self.new_row(columns, &rows[0], Clause::SingleValues)?;
                let set_calls = std::mem::take(&mut self.level.set_calls);
                if set_calls.is_empty() {
                    return Ok((From::Nothing, values));
                }
                let is_computed = |value: &&Expr| value.kind != ExprKind::Default;
                let targets =
                    values.iter().filter(is_computed).map(|value| Target::new("?column?", value.clone())).collect();
                let query = Query { set_calls, ..Query::new(self.analysis.new_source(), From::Nothing, targets) };
                let mut computed = (0..query.width).map(|column| query.column(column));
                let values = values
                    .iter()
                    .filter_map(|value| if is_computed(&value) { computed.next() } else { Some(value.clone()) })
                    .collect();
                Ok((selected(query), values))
            }
            QueryBody::Values(written) if is_bare => {
                let mut rows: Vec<Vec<Expr>> = Vec::with_capacity(written.len());
                for row in written {
                    let values = self.within(Clause::Values, |binder| binder.new_values(row))?;
                    if rows.first().is_some_and(|first| first.len() != values.len()) {
                        return Err(uneven_values(row).into());
                    }
                    rows.push(self.for_columns(columns, values)?);
                }
                let source = self.analysis.new_source();
                let values = rows[0]
                    .iter()
                    .enumerate()
                    .map(|(column, it)| Expr::var(Var { source, column }, it.ty, it.typmod))
                    .collect();
                Ok((From::Values { source, rows }, values))
            }
            _ => {
                let bound = self.untyped_query(query, Locking::Own(&query.locking))?;
                // A literal or a parameter takes the type of the column that it goes to.
                let value = |(column, target): (usize, &Target)| {
                    (
                        if target.expr.ty == Type::UNKNOWN { target.expr.clone() } else { bound.column(column) },
                        column_start(query, column),
                    )
                };
                let values = self.for_columns(columns, bound.columns().iter().enumerate().map(value).collect())?;
                Ok((selected(bound), values))
            }
        }
    }

    pub(super) fn new_row(
        &mut self,
        columns: &Columns<'_>,
        row: &[ast::Expr],
        clause: Clause,
    ) -> Result<Vec<Expr>, Stop> {
        let values = self.within(clause, |binder| binder.new_values(row))?;
        self.for_columns(columns, values)
    }

    fn for_columns(&mut self, columns: &Columns<'_>, values: Vec<Located>) -> Result<Vec<Expr>, Stop> {
        if let Some((_, at)) = values.get(columns.positions.len()) {
            return Err(error!(SYNTAX_ERROR, "INSERT has more expressions than target columns").at(*at).into());
        }
        if let Some(column) = columns.written.get(values.len()) {
            return Err(error!(SYNTAX_ERROR, "INSERT has more target columns than expressions").at(column.at).into());
        }
        let convert = |(index, value): (usize, Located)| match columns.target(index) {
            (column, []) => Ok(self.assign(value, column)?),
            (column, path) => self.for_part(column, path, value).map_err(|it| it.at(columns.written[index].at)),
        };
        values.into_iter().enumerate().map(convert).collect()
    }

    /// Gives each column its value. Those for the parts of one column are put together, starting from a null.
    pub(super) fn inserted(
        &mut self,
        columns: &Columns<'_>,
        values: Vec<Expr>,
        overriding: Option<ast::Overriding>,
    ) -> Result<Insert, Stop> {
        let mut bound: Vec<(usize, Expr)> = Vec::with_capacity(values.len());
        for (index, mut value) in values.into_iter().enumerate() {
            let (position, (column, path)) = (columns.positions[index], columns.target(index));
            if !path.is_empty() {
                let earlier = bound.iter().position(|it| it.0 == position).map(|it| bound.remove(it).1);
                let current = earlier.unwrap_or(Expr { typmod: column.typmod, ..Expr::null(column.ty.base()) });
                value = self.assigned(column, current, path, (value, 0))?;
            }
            bound.push((position, value));
        }
        let overriding =
            overriding.map(|it| if it == ast::Overriding::SystemValue { Overriding::System } else { Overriding::User });
        Ok(Insert { values: Assignments { shared: Vec::new(), columns: bound }, overriding })
    }

    fn on_conflict(&mut self, changed: &Changed, clause: &ast::OnConflict) -> Result<OnConflict, Stop> {
        let arbiter = match (&clause.target, &clause.action) {
            (None, ConflictAction::Nothing) => Arbiter::Any,
            (None, ConflictAction::Update { .. }) => {
                let error =
                    error!(SYNTAX_ERROR, "ON CONFLICT DO UPDATE requires inference specification or constraint name");
                return Err(error.hint("For example, ON CONFLICT (column_name).").at(clause.at).into());
            }
            (Some(target), _) => self.arbiter(changed, target)?,
        };
        let excluded = self.analysis.new_source();
        let ConflictAction::Update { assignments, filter } = &clause.action else {
            return Ok(OnConflict { arbiter, excluded, update: None });
        };
        let columns = Item::table("excluded", excluded, &changed.relation).all_columns();
        self.level.items.push(Item::of_columns(Some("excluded".into()), columns));
        let update =
            (self.assignments(changed, assignments)?, self.optional_condition(filter.as_ref(), Clause::Where)?);
        self.level.items[1].visibility = Visibility::Hidden;
        Ok(OnConflict { arbiter, excluded, update: Some(update) })
    }

    fn arbiter(&mut self, changed: &Changed, target: &ConflictTarget) -> Result<Arbiter, Stop> {
        let (elements, predicate, at) = match target {
            ConflictTarget::Index { elements, predicate, at } => (elements, predicate, *at),
            ConflictTarget::Constraint(ast::Ident { name, .. }) => {
                return match self.analysis.catalog.constraints(changed.relation.oid).find(|it| it.name == *name) {
                    Some(constraint) if constraint.index().is_some() => Ok(Arbiter::Constraint(constraint.oid)),
                    Some(_) => fail!(WRONG_OBJECT_TYPE, "constraint in ON CONFLICT clause has no associated index"),
                    None => fail!(
                        UNDEFINED_OBJECT,
                        "constraint \"{name}\" for table \"{}\" does not exist",
                        changed.relation.name
                    ),
                };
            }
        };
        let key = |element: &ast::IndexElement| match &element.key {
            _ if element.direction.is_some() => {
                Err(error!(INVALID_COLUMN_REFERENCE, "ASC/DESC is not allowed in ON CONFLICT clause").at(at).into())
            }
            _ if element.nulls.is_some() => {
                Err(error!(INVALID_COLUMN_REFERENCE, "NULLS FIRST/LAST is not allowed in ON CONFLICT clause")
                    .at(at)
                    .into())
            }
            ast::IndexKey::Column(column) => Ok(self.column(std::slice::from_ref(&column.name), at)?.expr),
            ast::IndexKey::Expr(expr) => self.within(Clause::IndexExpression, |binder| binder.expr(expr)),
        };
        let keys: Vec<Expr> = elements.iter().map(key).collect::<Result<_, Stop>>()?;
        let (context, mut demands) = (self.analysis.context, Vec::new());
        let class = |name: &ast::QualifiedName| {
            let found = OperatorClass::named(IndexMethod::BTREE, &name.name)
                .filter(|it| context.is_name_of(name, it.oid, it.name));
            let message = format!("operator class \"{}\" does not exist for access method \"btree\"", name.name);
            found.map(|it| it.oid).ok_or_else(|| error!(UNDEFINED_OBJECT, "{message}"))
        };
        for (key, element) in
            elements.iter().enumerate().filter(|(_, it)| it.collation.is_some() || it.operator_class.is_some())
        {
            // Any type can be asked for a collation here, though then no index matches.
            let collation =
                element.collation.as_ref().map(|it| super::collation(context, Type::TEXT, it)).transpose()?;
            demands.push(KeyDemand {
                key,
                collation,
                operator_class: element.operator_class.as_ref().map(class).transpose()?,
            });
        }
        let predicate = self.optional_condition(predicate.as_ref(), Clause::IndexPredicate)?;
        Ok(Arbiter::Keys { keys, predicate, demands })
    }
}

fn selected(query: Query) -> From {
    From::Query { query: Box::new(query), alias: Alias { name: "*SELECT*".into(), columns: Vec::new() } }
}

impl<'a> Columns<'a> {
    pub fn new(changed: &'a Changed, written: &'a [ast::TargetColumn]) -> Result<Columns<'a>> {
        let mut positions = Vec::new();
        for column in written {
            let position = changed.column(column)?;
            let clashes = |(other, its): (&ast::TargetColumn, &usize)| {
                *its == position && (other.path.is_empty() || column.path.is_empty())
            };
            if written.iter().zip(&positions).any(clashes) {
                return Err(
                    error!(DUPLICATE_COLUMN, "column \"{}\" specified more than once", column.name).at(column.at)
                );
            }
            positions.push(position);
        }
        if written.is_empty() {
            positions.extend(changed.relation.live_columns().map(|(position, _)| position));
        }
        Ok(Columns { changed, written, positions })
    }

    /// Returns the column that the value at `index` is for, and the way to a part of it.
    fn target(&self, index: usize) -> (&'a Column, &'a [ast::Indirection]) {
        (&self.changed.relation.columns[self.positions[index]], self.written.get(index).map_or(&[], |it| &it.path))
    }
}
