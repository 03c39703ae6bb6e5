//! Binds `UPDATE` and `DELETE`, and what all statements that change rows have in common.

use std::sync::Arc;

use tuplock_base::{Result, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Privileges, Relation, locks};
use tuplock_syntax::ast::{self, ExprKind as Syntax};
use tuplock_types::{Type, Typmod};

use super::coerce::Located;
use super::from::Locking;
use super::scope::{Item, Visibility, table_column};
use super::{Binder, Clause};
use crate::current_of::current_of;
use crate::{Stop, fail};

/// The table that a statement changes.
pub struct Changed {
    pub relation: Arc<Relation>,
    pub table: Table,
}

impl Changed {
    pub fn item(&self, source: Source) -> Item {
        Item::table(self.table.alias.as_ref().unwrap_or(&self.relation.name), source, &self.relation)
    }

    /// Returns the table as a part of the statement's input. Privileges are checked on the target itself.
    pub fn scan(&self) -> From {
        From::Table(Table { privileges: Privileges::NONE, ..self.table.clone() })
    }

    pub fn column(&self, column: &ast::TargetColumn) -> Result<usize> {
        let (name, table) = (&column.name, &self.relation.name);
        self.relation.column_named(name).ok_or_else(|| match SystemColumn::named(name) {
            Some(_) => error!(FEATURE_NOT_SUPPORTED, "cannot assign to system column \"{name}\"").at(column.at),
            None => error!(UNDEFINED_COLUMN, "column \"{name}\" of relation \"{table}\" does not exist").at(column.at),
        })
    }
}

/// The parts of a statement that changes rows, except its `RETURNING`.
pub struct Parts {
    pub ctes: Vec<Cte>,
    pub changed: Changed,
    pub input: From,
    pub filter: Option<Expr>,
}

impl Binder<'_, '_> {
    /// Locks the target, before any table that the statement reads.
    pub(super) fn changed(&mut self, target: &ast::TargetTable, privileges: Privileges) -> Result<Changed, Stop> {
        let may_wait_for_rows = privileges.intersects(Privileges::UPDATE | Privileges::DELETE);
        let mode = if self.analysis.upgrades.is_some() && may_wait_for_rows { locks::UPGRADED } else { locks::WRITE };
        let (relation, source) = (self.open(&target.relation.name, mode)?, self.analysis.new_source());
        let table = Table {
            column_aliases: Vec::new(),
            source,
            oid: relation.oid,
            alias: target.alias.clone(),
            mode,
            row_lock: None,
            privileges,
            read_by: None,
            only: target.relation.only,
            sample: None,
        };
        Ok(Changed { relation, table })
    }

    pub(super) fn update(&mut self, update: &ast::Update) -> Result<Query, Stop> {
        let parts = self.searched(
            update.with.as_ref(),
            &update.table,
            Privileges::UPDATE,
            &update.from,
            update.filter.as_ref(),
        )?;
        let action = Action::Update(self.assignments(&parts.changed, &update.assignments)?);
        self.finish(parts, action, update.returning.as_ref())
    }

    pub(super) fn delete(&mut self, delete: &ast::Delete) -> Result<Query, Stop> {
        let parts = self.searched(
            delete.with.as_ref(),
            &delete.table,
            Privileges::DELETE,
            &delete.using,
            delete.filter.as_ref(),
        )?;
        self.finish(parts, Action::Delete, delete.returning.as_ref())
    }

    fn searched(
        &mut self,
        with: Option<&ast::With>,
        target: &ast::TargetTable,
        privileges: Privileges,
        from: &[ast::FromItem],
        filter: Option<&ast::Expr>,
    ) -> Result<Parts, Stop> {
        let (ctes, changed) = (self.with(with)?, self.changed(target, privileges)?);
        let item = changed.item(changed.table.source);
        self.level.items.push(item.clone().with(Visibility::Forbidden));
        let others = self.items(from, Locking::Own(&[]))?;
        self.level.items.remove(0);
        self.add_item(item)?;
        self.level.items.rotate_right(1);
        let input = From::join(JoinKind::Inner, changed.scan(), others, None);
        let filter = match filter.map(|it| &it.kind) {
            Some(Syntax::CurrentOf(_)) if !changed.relation.is_table() => {
                fail!(FEATURE_NOT_SUPPORTED, "WHERE CURRENT OF on a view is not implemented")
            }
            Some(Syntax::CurrentOf(cursor)) => Some(current_of(cursor, &changed.table)),
            _ => self.optional_condition(filter, Clause::Where)?,
        };
        Ok(Parts { ctes, changed, input, filter })
    }

    /// Binds a value that may be the word `DEFAULT`.
    pub(super) fn new_value(&mut self, value: &ast::Expr) -> Result<Located, Stop> {
        match value.kind {
            Syntax::Default => {
                Ok((Expr { kind: ExprKind::Default, ty: Type::UNKNOWN, typmod: Typmod::NONE }, value.at))
            }
            _ => self.located(value),
        }
    }

    pub(super) fn assignments(
        &mut self,
        changed: &Changed,
        assignments: &[ast::Assignment],
    ) -> Result<Assignments, Stop> {
        let mut bound = Assignments::default();
        for assignment in assignments {
            let (columns, values) = self.within(Clause::Update, |binder| match assignment {
                ast::Assignment::Single { column, value } => {
                    binder.new_value(value).map(|value| (std::slice::from_ref(column), vec![value]))
                }
                ast::Assignment::Multiple { columns, source } => {
                    binder.row_values(source, columns.len(), &mut bound).map(|values| (&columns[..], values))
                }
            })?;
            for (column, value) in columns.iter().zip(values) {
                let position = changed.column(column)?;
                let earlier =
                    bound.columns.iter().position(|(it, _)| *it == position).map(|it| bound.columns.remove(it).1);
                if earlier.is_some() && column.path.is_empty() {
                    fail!(SYNTAX_ERROR, "multiple assignments to same column \"{}\"", column.name);
                }
                let current =
                    earlier.unwrap_or_else(|| table_column(changed.table.source, &changed.relation, position).expr);
                bound.columns.push((
                    position,
                    self.assigned(&changed.relation.columns[position], current, &column.path, value)
                        .map_err(|it| it.at(column.at))?,
                ));
            }
        }
        Ok(bound)
    }

    fn row_values(&mut self, source: &ast::Expr, count: usize, bound: &mut Assignments) -> Result<Vec<Located>, Stop> {
        let values: Vec<Located> = match &source.kind {
            Syntax::Row(fields) => self.new_values(fields)?,
            Syntax::Subquery(query) => {
                let row = self.subquery(SubqueryKind::Row, query)?;
                let (var, fields) = self.share_row(&row);
                bound.shared.push((var, row));
                fields.into_iter().map(|field| (field, source.at)).collect()
            }
            _ => {
                let message = "source for a multiple-column UPDATE item must be a sub-SELECT or ROW() expression";
                return Err(error!(FEATURE_NOT_SUPPORTED, "{message}").at(source.start()).into());
            }
        };
        if values.len() != count {
            return Err(error!(SYNTAX_ERROR, "number of columns does not match number of values").at(source.at).into());
        }
        Ok(values)
    }

    pub(super) fn new_values(&mut self, values: &[ast::Expr]) -> Result<Vec<Located>, Stop> {
        let mut bound = Vec::with_capacity(values.len());
        for value in values {
            match value.kind {
                Syntax::Star(_) | Syntax::Indirection { .. } => {
                    bound.extend(self.expanded(std::slice::from_ref(value))?)
                }
                _ => bound.push(self.new_value(value)?),
            }
        }
        Ok(bound)
    }

    /// Binds `RETURNING`, where the target's name means the row as it is stored.
    pub(super) fn finish(
        &mut self,
        parts: Parts,
        action: Action,
        returning: Option<&ast::Returning>,
    ) -> Result<Query, Stop> {
        let Parts { ctes, changed, input, filter } = parts;
        let [row, old, new, verb] = std::array::from_fn(|_| self.analysis.new_source());
        let results = Results { row, old, new, action: verb };
        self.level.merge_action = matches!(action, Action::Merge(_)).then_some(verb);
        let targets = returning.map_or(Ok(Vec::new()), |returning| self.returning(&changed, results, returning))?;
        let modify = Modify {
            target: changed.table,
            input,
            filter,
            action,
            results,
            view_row: Vec::new(),
            checks: Vec::new(),
            policy_checks: Vec::new(),
        };
        let mut query =
            Query { ctes, ..Query::new(self.analysis.new_source(), From::Modify(Box::new(modify)), targets) };
        (0..query.width).try_for_each(|target| self.settle_target(&mut query, target))?;
        if !query.target_columns_read(&self.analysis.catalog).is_empty()
            && let From::Modify(modify) = &mut query.from
        {
            modify.target.privileges = modify.target.privileges | Privileges::SELECT;
        }
        Ok(query)
    }

    fn returning(
        &mut self,
        changed: &Changed,
        results: Results,
        returning: &ast::Returning,
    ) -> Result<Vec<Target>, Stop> {
        for item in self
            .level
            .items
            .iter_mut()
            .filter(|item| item.table.as_ref().is_some_and(|(it, _)| *it == changed.table.source))
        {
            *item = changed.item(results.row);
        }
        for (alias, word, source) in
            [(&returning.old_alias, "old", results.old), (&returning.new_alias, "new", results.new)]
        {
            if alias.is_none() && self.sees_rule_rows() {
                continue;
            }
            let item = Item::table(alias.as_ref().map_or(word, |it| &it.name), source, &changed.relation)
                .with(Visibility::Qualified);
            // A table that is itself called `old` or `new` keeps the name.
            if let (Err(error), Some(alias)) = (self.add_item(Item { is_optional: true, ..item }), alias) {
                return Err(error.at(alias.at).into());
            }
        }
        let targets = self.targets(&returning.targets, Clause::Returning)?;
        if let ([], Some(first)) = (&targets[..], returning.targets.first()) {
            return Err(error!(SYNTAX_ERROR, "RETURNING must have at least one column").at(first.expr.start()).into());
        }
        Ok(targets)
    }
}
