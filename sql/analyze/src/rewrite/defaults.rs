//! Gives columns their defaults, and guards identity and generated columns.

use tuplock_base::{Error, Result, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Column, ColumnDefault, Relation, system};
use tuplock_types::{Coercion, Type};

/// Returns the value that a column gets when a statement gives none. Generated columns are computed later.
pub fn default_value(column: &Column) -> Expr {
    match &column.default {
        Some(ColumnDefault::Expression(expr)) => expr.clone(),
        Some(ColumnDefault::Identity { sequence, .. }) => {
            let sequence = Expr::constant((*sequence).into(), Type::REGCLASS);
            let next = Expr::apply(Form::Call(system::internal("nextval")), vec![sequence], Type::INT8);
            Expr::apply(Form::Cast(Coercion::Implicit), vec![next], column.ty)
        }
        // The planner puts in the domain's own default.
        None if column.ty.is_domain() && !column.dropped => {
            let default = Expr { kind: ExprKind::Default, ..Expr::null(column.ty) };
            Expr::apply(Form::Cast(Coercion::Assignment), vec![default], column.ty)
        }
        Some(ColumnDefault::Stored(_) | ColumnDefault::Virtual(_)) | None => Expr::null(column.ty),
    }
}

pub fn complete(relation: &Relation, modify: &mut Modify) -> Result<()> {
    match &mut modify.action {
        Action::Insert(insert, on_conflict) => {
            complete_insert(relation, insert, &mut modify.input)?;
            on_conflict
                .iter_mut()
                .flat_map(|it| &mut it.update)
                .try_for_each(|(values, _)| complete_update(relation, values))
        }
        Action::Update(values) => complete_update(relation, values),
        Action::Delete => Ok(()),
        Action::Merge(merge) => merge.clauses.iter_mut().try_for_each(|clause| match &mut clause.action {
            MergeAction::Insert(insert) => complete_insert(relation, insert, &mut From::Nothing),
            MergeAction::Update(values) => complete_update(relation, values),
            MergeAction::Delete | MergeAction::Nothing => Ok(()),
        }),
    }
}

fn complete_insert(relation: &Relation, insert: &mut Insert, input: &mut From) -> Result<()> {
    for (position, value) in &mut insert.values.columns {
        let column = &relation.columns[*position];
        if matches!(column.default, Some(ColumnDefault::Identity { .. })) && insert.overriding == Some(Overriding::User)
        {
            *value = default_value(column);
            continue;
        }
        for value in written_values(value, input) {
            if value.kind == ExprKind::Default {
                *value = default_value(column);
            } else if let Some(error) =
                guard(column, || format!("cannot insert a non-DEFAULT value into column \"{}\"", column.name))
            {
                match column.is_generated() {
                    true => return Err(error),
                    false if insert.overriding.is_none() => {
                        return Err(error.hint("Use OVERRIDING SYSTEM VALUE to override."));
                    }
                    false => {}
                }
            }
        }
    }
    for (_, rows) in value_lists(input) {
        // Any `DEFAULT` that is left belongs to a column that was overridden.
        rows.iter_mut().flatten().filter(|it| it.kind == ExprKind::Default).for_each(|it| *it = Expr::null(it.ty));
    }
    add_missing(relation, &mut insert.values);
    Ok(())
}

/// Returns what a statement gives a column: one expression, or one in each row of its `VALUES`.
pub fn written_values<'a>(value: &'a mut Expr, input: &'a mut From) -> Vec<&'a mut Expr> {
    match value.as_var().and_then(|var| Some((var, value_lists(input).into_iter().find(|it| it.0 == var.source)?))) {
        Some((var, (_, rows))) => rows.iter_mut().map(|row| &mut row[var.column]).collect(),
        None => vec![value],
    }
}

/// Returns the `VALUES` of an input. A rule may have joined them with other rows.
fn value_lists(input: &mut From) -> Vec<(Source, &mut Vec<Vec<Expr>>)> {
    match input {
        From::Values { source, rows } => vec![(*source, rows)],
        From::Join(join) => [&mut join.left, &mut join.right].into_iter().flat_map(value_lists).collect(),
        _ => Vec::new(),
    }
}

/// Adds the defaults of the columns that an `INSERT` leaves out.
pub fn add_missing(relation: &Relation, values: &mut Assignments) {
    let has_default = |it: &Column| it.default.is_some() || it.ty.is_domain() && relation.is_table();
    for (position, column) in relation.live_columns().filter(|(_, it)| has_default(it) && !it.is_generated()) {
        if !values.columns.iter().any(|(given, _)| *given == position) {
            values.columns.push((position, default_value(column)));
        }
    }
}

fn complete_update(relation: &Relation, values: &mut Assignments) -> Result<()> {
    for (position, value) in &mut values.columns {
        let column = &relation.columns[*position];
        if value.kind == ExprKind::Default {
            *value = default_value(column);
        } else if let Some(error) =
            guard(column, || format!("column \"{}\" can only be updated to DEFAULT", column.name))
        {
            return Err(error);
        }
    }
    Ok(())
}

/// Returns the error for giving a value to a column that is `GENERATED ALWAYS`.
fn guard(column: &Column, message: impl FnOnce() -> String) -> Option<Error> {
    let what = match column.default.as_ref()? {
        ColumnDefault::Identity { always: true, .. } => "an identity column defined as GENERATED ALWAYS",
        ColumnDefault::Stored(_) | ColumnDefault::Virtual(_) => "a generated column",
        ColumnDefault::Identity { .. } | ColumnDefault::Expression(_) => return None,
    };
    Some(error!(GENERATED_ALWAYS, "{}", message()).detail(format!("Column \"{}\" is {what}.", column.name)))
}
