//! Prints what the catalog keeps: expressions, indexes, constraints and views.

use tuplock_base::{Result, error};
use tuplock_catalog::tree::{Expr, ExprKind, Form, Source, StoredQuery, Var};
use tuplock_catalog::{Constraint, ConstraintKind, ForeignKey, Index, NameScope, ReferentialAction, Relation, Timing};
use tuplock_syntax::quote_identifier;

use super::call::looks_like_call;
use super::expr::quoted;
use super::{Printer, Referent, Style};
use crate::collations;

/// Prints a default, a check or the predicate of an index.
pub fn stored_expression(context: &dyn NameScope, table: &Relation, expr: &Expr, style: Style) -> Result<String> {
    let mut printer = Printer::on_row(context, table, style);
    if table.is_composite_type() {
        // A domain calls its one column `VALUE`.
        printer.define(Var { source: Source::ROW, column: 0 }, Referent::Text("VALUE".into()));
    }
    printer.capture(|it| it.implied(expr))
}

/// Prints an index key, as the detail of a unique violation shows it.
pub fn index_key(context: &dyn NameScope, table: &Relation, key: &Expr) -> String {
    self::key(context, table, key, Style::Pretty)
}

pub(super) fn key(context: &dyn NameScope, table: &Relation, key: &Expr, style: Style) -> String {
    Printer::on_row(context, table, style).capture(|it| it.index_key(key)).unwrap_or_else(|_| "?".into())
}

/// Prints a key or an included column, counted from 0.
pub fn index_column(context: &dyn NameScope, index: &Index, column: usize, style: Style) -> Result<String> {
    let catalog = context.catalog();
    let table = catalog.open(index.table)?;
    match index.keys.get(column) {
        Some(key) => Printer::on_row(context, table, style).capture(|it| it.index_key(&key.expr)),
        None => Ok(names(table, index.included.get(column - index.keys.len()))),
    }
}

/// Prints the `CREATE INDEX` that would make the index.
pub fn index(context: &dyn NameScope, relation: &Relation, index: &Index, style: Style) -> Result<String> {
    let catalog = context.catalog();
    let table = catalog.open(index.table)?;
    let on = match style {
        Style::Pretty => context.relation_name(&catalog, table),
        _ if catalog.name_of(table.schema) == context.temp_schema_name() => {
            format!("pg_temp.{}", quote_identifier(&table.name))
        }
        _ => catalog.qualified_name(table),
    };
    Printer::on_row(context, table, style).capture(|it| {
        let on = if relation.is_partitioned() { format!("ONLY {on}") } else { on };
        let unique = if index.unique { "UNIQUE " } else { "" };
        let (name, method) = (quote_identifier(&relation.name), index.method.name);
        it.push(format_args!("CREATE {unique}INDEX {name} ON {on} USING {method} ("));
        it.separated(", ", &index.keys, |it, key| {
            it.index_key(&key.expr)?;
            let collation = key.collation.unwrap_or_else(|| collations::of_expression(&catalog, table, &key.expr));
            let own = collations::of_expression(&catalog, table, without_collation(&key.expr));
            it.push(it.collate(Some(collation).filter(|it| *it != own)));
            if let Some(class) = key.operator_class {
                it.push(format_args!(" {}{}", context.entry_prefix(&catalog, class.oid), class.name));
            }
            if !key.class_options.is_empty() {
                it.push(format_args!(" ({})", key.class_options.iter().map(option).collect::<Vec<_>>().join(", ")));
            }
            it.push(super::order(key.order));
            Ok(())
        })?;
        it.push(format_args!("){}{}", included(table, index), nulls(index)));
        if !relation.options.is_empty() {
            it.push(format_args!(" WITH ({})", relation.options.iter().map(option).collect::<Vec<_>>().join(", ")));
        }
        index.predicate.iter().try_for_each(|predicate| {
            it.push(" WHERE ");
            it.implied(predicate)
        })
    })
}

/// Prints what follows `ADD CONSTRAINT name`.
pub fn constraint(context: &dyn NameScope, constraint: &Constraint, style: Style) -> Result<String> {
    let catalog = context.catalog();
    let table = &catalog.row_of(constraint.table)?;
    let key = |words: &str, index| -> Result<String> {
        let index = catalog.open(index)?.as_index().ok_or_else(|| error!(INTERNAL_ERROR, "a key has no index"))?;
        let columns = names(table, &index.key_columns().unwrap_or_default());
        Ok(format!("{words}{} ({columns}){}", nulls(index), included(table, index)))
    };
    let body = match &constraint.kind {
        ConstraintKind::NotNull { .. } if table.is_composite_type() => "NOT NULL".into(),
        ConstraintKind::NotNull { column } => format!("NOT NULL {}", names(table, [column])),
        ConstraintKind::Check(test) => format!("CHECK ({})", stored_expression(context, table, test, style)?),
        ConstraintKind::PrimaryKey { index } => key("PRIMARY KEY", *index)?,
        ConstraintKind::Unique { index } => key("UNIQUE", *index)?,
        ConstraintKind::ForeignKey(key) => foreign_key(context, table, key)?,
    };
    let timing = match constraint.timing {
        Timing::NotDeferrable => "",
        Timing::InitiallyImmediate => " DEFERRABLE",
        Timing::InitiallyDeferred => " DEFERRABLE INITIALLY DEFERRED",
    };
    let state = match (constraint.enforced, constraint.validated) {
        (false, _) => " NOT ENFORCED",
        (true, false) => " NOT VALID",
        (true, true) => "",
    };
    let is_inheritable = matches!(constraint.kind, ConstraintKind::Check(_) | ConstraintKind::NotNull { .. });
    let inheritance = if is_inheritable && constraint.no_inherit { " NO INHERIT" } else { "" };
    Ok(format!("{body}{inheritance}{timing}{state}"))
}

pub fn view(context: &dyn NameScope, view: &Relation, stored: &StoredQuery, style: Style) -> Result<String> {
    let names: Vec<&str> = view.columns.iter().map(|column| column.name.as_str()).collect();
    Ok(Printer::new(context, style).capture(|it| it.view(&stored.query, &names))? + ";")
}

impl<'a> Printer<'a> {
    fn on_row(context: &'a dyn NameScope, table: &Relation, style: Style) -> Printer<'a> {
        let mut printer = Printer::new(context, style);
        let name = printer.claim_name(&table.name);
        printer.define_relation(Source::ROW, &name, table);
        printer.unqualified.push(Source::ROW);
        printer
    }

    /// `CREATE INDEX` wants parentheses around all but a column or a call.
    pub(super) fn index_key(&mut self, key: &'a Expr) -> Result<()> {
        let key = without_collation(key);
        if key.as_var().is_some() || looks_like_call(key) { self.expr(key) } else { self.enclosed(|it| it.expr(key)) }
    }
}

/// A `COLLATE` around a whole key belongs to the index, and not to the expression.
fn without_collation(key: &Expr) -> &Expr {
    if let ExprKind::Apply(Form::Collate(_), args) = &key.kind { without_collation(&args[0]) } else { key }
}

fn foreign_key(context: &dyn NameScope, table: &Relation, key: &ForeignKey) -> Result<String> {
    let catalog = context.catalog();
    let referenced = catalog.open(key.referenced)?;
    let mut text = format!(
        "FOREIGN KEY ({}) REFERENCES {}({}){}",
        names(table, &key.columns),
        context.relation_name(&catalog, referenced),
        names(referenced, &key.referenced_columns),
        if key.match_full { " MATCH FULL" } else { "" },
    );
    for (event, action) in [("UPDATE", key.on_update), ("DELETE", key.on_delete)] {
        let words = match action {
            ReferentialAction::NoAction => continue,
            ReferentialAction::Restrict => "RESTRICT",
            ReferentialAction::Cascade => "CASCADE",
            ReferentialAction::SetNull => "SET NULL",
            ReferentialAction::SetDefault => "SET DEFAULT",
        };
        text += &format!(" ON {event} {words}");
    }
    if key.set_on_delete != key.columns {
        text += &format!(" ({})", names(table, &key.set_on_delete));
    }
    Ok(text)
}

fn names<'c>(table: &Relation, columns: impl IntoIterator<Item = &'c usize>) -> String {
    columns.into_iter().map(|it| quote_identifier(&table.columns[*it].name)).collect::<Vec<_>>().join(", ")
}

fn included(table: &Relation, index: &Index) -> String {
    if index.included.is_empty() { String::new() } else { format!(" INCLUDE ({})", names(table, &index.included)) }
}

fn nulls(index: &Index) -> &'static str {
    if index.nulls_distinct { "" } else { " NULLS NOT DISTINCT" }
}

fn option((name, value): &(String, String)) -> String {
    if quote_identifier(value) == *value { format!("{name}={value}") } else { format!("{name}={}", quoted(value)) }
}
