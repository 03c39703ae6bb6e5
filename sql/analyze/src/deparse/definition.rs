//! Prints what the catalog keeps: expressions, indexes, constraints and views.

use tuplock_base::{Result, error};
use tuplock_catalog::tree::{Expr, ExprKind, Form, Source, StoredQuery, Var};
use tuplock_catalog::{
    Constraint, ConstraintKind, ForeignKey, Index, IndexKey, NameScope, ReferentialAction, Relation, Timing,
};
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
        it.separated(", ", &index.keys, |it, key| it.index_element(context, table, key))?;
        it.push(format_args!("){}{}{}", included(table, index), nulls(index), storage_options(relation)));
        index.predicate.iter().try_for_each(|predicate| {
            it.push(" WHERE ");
            it.implied(predicate)
        })
    })
}

fn exclusion(context: &dyn NameScope, table: &Relation, relation: &Relation, style: Style) -> Result<String> {
    let (catalog, index) = (context.catalog(), relation.require_index()?);
    let operators = index.exclusion_operators(&catalog)?;
    Printer::on_row(context, table, style).capture(|it| {
        it.push(format_args!("EXCLUDE USING {} (", index.method.name));
        it.separated(", ", index.keys.iter().zip(&operators), |it, (key, operator)| {
            it.index_element(context, table, key)?;
            let signature = &operator.candidate.signature;
            match context.entry_prefix(&catalog, signature.oid) {
                prefix if prefix.is_empty() => it.push(format_args!(" WITH {}", signature.name)),
                prefix => it.push(format_args!(" WITH OPERATOR({prefix}{})", signature.name)),
            }
            Ok(())
        })?;
        it.push(format_args!("){}{}", included(table, index), storage_options(relation)));
        index.predicate.iter().try_for_each(|predicate| {
            it.push(" WHERE ");
            it.enclosed(|it| it.implied(predicate))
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
        let overlaps = if index.is_temporal() { " WITHOUT OVERLAPS" } else { "" };
        Ok(format!("{words}{} ({columns}{overlaps}){}", nulls(index), included(table, index)))
    };
    let body = match &constraint.kind {
        ConstraintKind::NotNull { .. } if table.is_composite_type() => "NOT NULL".into(),
        ConstraintKind::NotNull { column } => format!("NOT NULL {}", names(table, [column])),
        ConstraintKind::Check(test) => format!("CHECK ({})", stored_expression(context, table, test, style)?),
        ConstraintKind::PrimaryKey { index } => key("PRIMARY KEY", *index)?,
        ConstraintKind::Unique { index } => key("UNIQUE", *index)?,
        ConstraintKind::Exclusion { index } => exclusion(context, table, catalog.open(*index)?, style)?,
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

    fn index_element(&mut self, context: &dyn NameScope, table: &Relation, key: &'a IndexKey) -> Result<()> {
        self.index_key(&key.expr)?;
        let of = |expr: &Expr| collations::of_expression(&context.catalog(), table, expr);
        let collation = key.collation.unwrap_or_else(|| of(&key.expr));
        self.push(self.collate(Some(collation).filter(|it| *it != of(without_collation(&key.expr)))));
        if let Some(class) = key.operator_class {
            self.push(format_args!(" {}{}", context.entry_prefix(&context.catalog(), class.oid), class.name));
        }
        if !key.class_options.is_empty() {
            self.push(format_args!(" ({})", key.class_options.iter().map(option).collect::<Vec<_>>().join(", ")));
        }
        self.push(super::order(key.order));
        Ok(())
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
    let list = |table, columns: &[usize]| match columns.split_last() {
        Some((last, others)) if key.has_period => format!("{}, PERIOD {}", names(table, others), names(table, [last])),
        _ => names(table, columns),
    };
    let mut text = format!(
        "FOREIGN KEY ({}) REFERENCES {}({}){}",
        list(table, &key.columns),
        context.relation_name(&catalog, referenced),
        list(referenced, &key.referenced_columns),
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

fn storage_options(relation: &Relation) -> String {
    let options: Vec<String> = relation.options.iter().map(option).collect();
    if options.is_empty() { String::new() } else { format!(" WITH ({})", options.join(", ")) }
}

fn option((name, value): &(String, String)) -> String {
    if quote_identifier(value) == *value { format!("{name}={value}") } else { format!("{name}={}", quoted(value)) }
}
