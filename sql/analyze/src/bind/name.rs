//! Resolves references to columns, and names the columns of a result.

use tuplock_base::{Error, Result, SqlState, bail, error};
use tuplock_catalog::tree::{Expr, Form, Node, SystemColumn, Target};
use tuplock_syntax::ast::{self, ExprKind as Syntax};
use tuplock_types::{Field, Type};

use super::scope::{Item, Level, Visibility};
use super::{Binder, Clause};

impl Binder<'_, '_> {
    pub(super) fn column(&mut self, names: &[String], at: u32) -> Result<Target> {
        if self.level.clause == Clause::Default {
            return Err(error!(FEATURE_NOT_SUPPORTED, "cannot use column reference in DEFAULT expression").at(at));
        }
        if self.level.clause == Clause::PartitionBound {
            return Err(
                error!(FEATURE_NOT_SUPPORTED, "cannot use column reference in partition bound expression").at(at)
            );
        }
        if let Some(variable) = self.variable(names, at)? {
            return Ok(variable);
        }
        let (depth, target) = match (self.find_column(names), names) {
            (Err(error), [table @ .., name]) if error.code == SqlState::UNDEFINED_COLUMN && !table.is_empty() => {
                let call = self.whole_item(table, at).ok().and_then(|row| self.call_as_field(name, row, at));
                return call.unwrap_or(Err(error)).map(|it| Target::new(name, it)).map_err(|error| error.at(at));
            }
            (found, _) => found.map_err(|error| error.at(at))?,
        };
        let system = target.expr.as_var().and_then(|var| SystemColumn::at(var.column));
        if let Some(name) = system
            .filter(|it| self.level.clause == Clause::MergeWhen && *it != SystemColumn::TableOid)
            .map(SystemColumn::name)
        {
            return Err(error!(
                INVALID_COLUMN_REFERENCE,
                "cannot use system column \"{name}\" in MERGE WHEN condition"
            )
            .at(at));
        }
        self.note_use(depth, &target, at);
        Ok(target)
    }

    /// Expands `*` or `t.*`.
    pub(super) fn star(&mut self, qualifier: &[String], at: u32) -> Result<Vec<Target>> {
        let (depth, columns) = if qualifier.is_empty() {
            let mut items = self.level.items.iter().filter(|item| item.visibility == Visibility::Full).peekable();
            if items.peek().is_none() {
                return Err(error!(SYNTAX_ERROR, "SELECT * with no tables specified is not valid").at(at));
            }
            (0, items.flat_map(Item::all_columns).collect())
        } else {
            let (depth, item) = match self.find_item(qualifier) {
                Ok(found) => found,
                Err(error) => {
                    return self.variable_fields(qualifier).unwrap_or(Err(error)).map_err(|error| error.at(at));
                }
            };
            (depth, item.all_columns())
        };
        columns.iter().for_each(|column| self.note_use(depth, column, at));
        Ok(columns)
    }

    /// Binds `t.*` as one value.
    pub(super) fn whole_item(&mut self, qualifier: &[String], at: u32) -> Result<Expr> {
        let columns = self.star(qualifier, at)?;
        Ok(self.find_item(qualifier).map_or_else(|_| whole_row(columns), |(_, item)| item.row()))
    }

    /// `(t).a` and `(t).*` go by the names that an alias has given to the columns of a table.
    pub(super) fn with_aliased_fields(&self, written: &ast::Expr, mut row: Expr) -> Expr {
        let (Syntax::Column(names) | Syntax::Star(names)) = &written.kind else { return row };
        if let Ok((_, item @ Item { table: Some(_), columns: Some(columns), .. })) = self.find_item(names)
            && item.row() == row
        {
            row = Expr { ty: row.ty, ..whole_row(columns.clone()) };
        }
        row
    }

    fn note_use(&mut self, depth: usize, column: &Target, at: u32) {
        let level = self.level_mut(depth);
        if let (Some(var), true) = (column.expr.as_var(), level.clause.allows_aggregates()) {
            level.uses.push((var, at));
        }
    }

    pub(super) fn level_mut(&mut self, depth: usize) -> &mut Level {
        match self.outer.len().checked_sub(depth).filter(|_| depth > 0) {
            Some(position) => &mut self.outer[position],
            None => &mut self.level,
        }
    }

    /// Returns how many levels out the column is, and the column.
    pub(super) fn find_column(&self, names: &[String]) -> Result<(usize, Target)> {
        let Some((name, qualifier)) = names.split_last() else { bail!(SYNTAX_ERROR, "empty column name") };
        if let Some(table) = qualifier.last() {
            let (depth, item) = self.find_item(qualifier)?;
            let missing = || self.suggest(error!(UNDEFINED_COLUMN, "column {table}.{name} does not exist"), name);
            return Ok((depth, item.column(name)?.ok_or_else(missing)?));
        }
        for (depth, level) in self.levels().enumerate() {
            if let Some(column) = level.column(name)? {
                return Ok((depth, column));
            }
        }
        match self.find_item(names) {
            Ok((depth, item)) => Ok((depth, Target::new(name, item.row()))),
            Err(error) if error.code == SqlState::INVALID_COLUMN_REFERENCE => Err(error),
            Err(_) => Err(self.suggest(error!(UNDEFINED_COLUMN, "column \"{name}\" does not exist"), name)),
        }
    }

    fn find_item(&self, qualifier: &[String]) -> Result<(usize, &Item)> {
        let (name, schema) = match qualifier {
            [name] => (name, None),
            [schema, name] | [_, schema, name] => (name, Some(schema)),
            _ => bail!(SYNTAX_ERROR, "improper qualified name (too many dotted names): {}", qualifier.join(".")),
        };
        let catalog = &self.analysis.catalog;
        let is_named = |item: &Item| {
            let is_in = |schema: &String| {
                item.table.as_ref().is_some_and(|(_, it)| it.name == *name && catalog.name_of(it.schema) == schema)
            };
            item.name.as_ref() == Some(name) && schema.is_none_or(is_in)
        };
        for (depth, level) in self.levels().enumerate() {
            let mut found = level.items.iter().filter(|item| item.visibility != Visibility::Hidden && is_named(item));
            match (found.next(), found.next()) {
                (Some(item), None) => return item.require_allowed().map(|()| (depth, item)),
                (Some(_), Some(_)) => bail!(AMBIGUOUS_ALIAS, "table reference \"{name}\" is ambiguous"),
                _ => {}
            }
        }
        let invalid = error!(UNDEFINED_TABLE, "invalid reference to FROM-clause entry for table \"{name}\"");
        let mut items = self.levels().flat_map(|level| &level.items);
        match items.find(|item| is_named(item) || item.table.as_ref().is_some_and(|(_, it)| it.name == *name)) {
            Some(Item { name: Some(alias), .. }) if alias != name => {
                Err(invalid.hint(format!("Perhaps you meant to reference the table alias \"{alias}\".")))
            }
            Some(_) => Err(invalid.detail(out_of_reach(name))),
            None => bail!(UNDEFINED_TABLE, "missing FROM-clause entry for table \"{name}\""),
        }
    }

    /// Adds the one or two columns whose names are nearest to a wrong one.
    fn suggest(&self, error: Error, wrong: &str) -> Error {
        let mut near = Vec::new();
        for item in self.levels().flat_map(|level| &level.items) {
            let Some(table) = &item.name else { continue };
            let has_it = SystemColumn::named(wrong).is_some() && item.with_system_columns().is_some();
            if has_it && item.is_joined && item.visibility == Visibility::Full {
                return error
                    .detail(column_out_of_reach(wrong, table))
                    .hint("To reference that column, you must use a table-qualified name.");
            }
            for Target { name, .. } in item.all_columns() {
                if name == wrong && item.visibility == Visibility::Hidden {
                    return error.detail(column_out_of_reach(wrong, table));
                }
                near.push((strsim::levenshtein(&name, wrong), format!("the column \"{table}.{name}\"")));
            }
        }
        let least = near.iter().map(|(distance, _)| *distance).min().filter(|least| *least <= (wrong.len() / 2).min(3));
        let best: Vec<_> =
            near.into_iter().filter(|(distance, _)| Some(*distance) == least).map(|(_, text)| text).collect();
        if matches!(best.len(), 1 | 2) {
            error.hint(format!("Perhaps you meant to reference {}.", best.join(" or ")))
        } else {
            error
        }
    }
}

impl Level {
    /// Returns the column that an unqualified name means here.
    pub fn column(&self, name: &str) -> Result<Option<Target>> {
        let mut found = None;
        for item in self.items.iter().filter(|item| matches!(item.visibility, Visibility::Full | Visibility::Forbidden))
        {
            let is_system = |it: &Target| it.expr.as_var().is_some_and(|var| SystemColumn::at(var.column).is_some());
            let Some(column) = item.column(name)?.filter(|it| !(item.is_joined && is_system(it))) else { continue };
            item.require_allowed()?;
            if found.replace(column).is_some() {
                bail!(AMBIGUOUS_COLUMN, "column reference \"{name}\" is ambiguous");
            }
        }
        Ok(found)
    }
}

impl Item {
    fn require_allowed(&self) -> Result<()> {
        let Some(name) = self.name.as_ref().filter(|_| self.visibility == Visibility::Forbidden) else { return Ok(()) };
        let error = error!(INVALID_COLUMN_REFERENCE, "invalid reference to FROM-clause entry for table \"{name}\"");
        Err(error.hint(out_of_reach(name)))
    }

    /// The row of a table has the table's row type, with the table's own names for the columns.
    fn row(&self) -> Expr {
        let mut columns = match &self.table {
            Some((source, table)) => Item::table("", *source, table).all_columns(),
            None => self.all_columns(),
        };
        if self.is_scalar {
            return columns.remove(0).expr;
        }
        let ty = self.table.as_ref().and_then(|(_, table)| table.row_type()).or(self.row_type).unwrap_or(Type::RECORD);
        let row = Expr { ty, ..whole_row(columns) };
        if !self.is_optional {
            return row;
        }
        let own = self.table.as_ref().map(|(source, _)| *source).or(self.source);
        let sources = own.map_or_else(|| Node::Expr(&row).outer_sources(), |source| vec![source]);
        let tests = sources.into_iter().map(|it| Expr::test(Form::IsNull, Expr::presence(it)).negated()).collect();
        Expr::apply(Form::OptionalRow, vec![Expr::apply(Form::Or, tests, Type::BOOL), row, Expr::null(ty)], ty)
    }
}

pub(super) fn out_of_reach(table: &str) -> String {
    format!("There is an entry for table \"{table}\", but it cannot be referenced from this part of the query.")
}

fn column_out_of_reach(name: &str, table: &str) -> String {
    format!(
        "There is a column named \"{name}\" in table \"{table}\", but it cannot be referenced from this part of the query."
    )
}

pub fn whole_row(columns: Vec<Target>) -> Expr {
    let fields = columns.iter().map(|column| Field::new(&column.name, column.expr.ty)).collect();
    Expr::apply(Form::Row(fields), columns.into_iter().map(|column| column.expr).collect(), Type::RECORD)
}

/// Returns the name of a result column that has no alias.
pub fn column_name(expr: &ast::Expr) -> Option<&str> {
    own_name(expr).or(match &expr.kind {
        Syntax::Cast { to, .. } => Some(&to.name.name),
        Syntax::Case { .. } => Some("case"),
        _ => None,
    })
}

/// A name that shows through a cast or a `CASE` around it.
fn own_name(expr: &ast::Expr) -> Option<&str> {
    Some(match &expr.kind {
        Syntax::Column(names) | Syntax::Star(names) => names.last()?,
        Syntax::Call(call) if call.name.name == "xmlisdocument" => return None,
        Syntax::Call(call) => &call.name.name,
        Syntax::Cast { expr, .. } | Syntax::Collate { expr, .. } | Syntax::Case { otherwise: Some(expr), .. } => {
            own_name(expr)?
        }
        Syntax::Indirection { expr, path } => {
            let field = path
                .iter()
                .rev()
                .find_map(|step| if let ast::Indirection::Field(name) = step { Some(name.as_str()) } else { None });
            field.or_else(|| column_name(expr))?
        }
        Syntax::Subquery(query) => first_column(query)?,
        Syntax::Exists(_) => "exists",
        Syntax::Array(_) | Syntax::ArrayQuery(_) => "array",
        Syntax::Row(_) => "row",
        Syntax::Json(call) if !matches!(call.form, ast::JsonForm::Is { .. }) => call.form.name(),
        Syntax::Coalesce(_) => "coalesce",
        Syntax::Greatest(_) => "greatest",
        Syntax::Least(_) => "least",
        Syntax::NullIf(..) => "nullif",
        Syntax::ValueFunction(function) => function.name(),
        Syntax::MergeAction => "merge_action",
        _ => return None,
    })
}

fn first_column(query: &ast::Query) -> Option<&str> {
    match &query.body {
        ast::QueryBody::Select(select) => {
            select.targets.first().and_then(|it| it.alias.as_deref().or_else(|| column_name(&it.expr)))
        }
        ast::QueryBody::Values(_) => Some("column1"),
        ast::QueryBody::SetOperation { left, .. } => first_column(left),
    }
}
