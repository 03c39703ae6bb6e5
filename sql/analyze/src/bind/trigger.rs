//! Binds the `WHEN` condition of a trigger.

use std::sync::Arc;

use tuplock_base::{Error, Result, error};
use tuplock_catalog::tree::{Expr, ExprKind, Form, Node, NodeMut, SystemColumn, Var};
use tuplock_catalog::{Relation, Trigger};
use tuplock_syntax::ast::{self, TriggerEvent, TriggerTiming};

use super::scope::Item;
use super::{Binder, Clause, Parameters};
use crate::{Analysis, BinderContext, Stop};

pub fn trigger_condition(
    context: &dyn BinderContext,
    written: &ast::Expr,
    trigger: &ast::CreateTrigger,
    table: &Arc<Relation>,
) -> Result<Expr> {
    let (mut analysis, mut parameters) = (Analysis::new(context), Parameters::default());
    analysis.sources = Trigger::NEW.0;
    let mut binder = Binder::new(&mut analysis, &mut parameters);
    binder.level.items = vec![Item::table("old", Trigger::OLD, table), Item::table("new", Trigger::NEW, table)];
    let mut condition = binder.condition(written, Clause::TriggerWhen).map_err(Stop::expect_failed)?;
    let is_row_of_table = |fields: &[tuplock_types::Field]| {
        fields.iter().map(|it| &*it.name).eq(table.live_columns().map(|(_, it)| &it.name))
    };
    NodeMut::Expr(&mut condition).walk(&mut |node| {
        if let NodeMut::Expr(expr) = node
            && let ExprKind::Apply(Form::Row(fields), values) = &expr.kind
            && let Some(first) = values.first().and_then(Expr::as_var).filter(|_| is_row_of_table(fields))
            && values.iter().map(Expr::as_var).eq(table.live_columns().map(|(column, _)| Some(Var { column, ..first })))
        {
            expr.kind = ExprKind::Var(Var { column: Trigger::WHOLE_ROW, ..first });
        }
    });
    let reads =
        Node::Expr(&condition).vars().into_iter().filter(|var| [Trigger::OLD, Trigger::NEW].contains(&var.source));
    for var in reads {
        check_read(trigger, table, var).map_err(|error| error.at(written.start()))?;
    }
    Ok(condition)
}

fn check_read(trigger: &ast::CreateTrigger, table: &Relation, Var { source, column }: Var) -> Result<()> {
    let is_early = source == Trigger::NEW && trigger.timing == TriggerTiming::Before;
    let generated = table
        .live_columns()
        .find(|(position, it)| it.is_generated() && [*position, Trigger::WHOLE_ROW].contains(&column));
    let refuse = |kind: &str, what: &str| {
        error!(INVALID_OBJECT_DEFINITION, "{kind} trigger's WHEN condition cannot reference {what}")
    };
    Err(match (SystemColumn::at(column), generated) {
        _ if !trigger.for_each_row => refuse("statement", "column values"),
        _ if source == Trigger::OLD && trigger.events.contains(&TriggerEvent::Insert) => refuse("INSERT", "OLD values"),
        _ if source == Trigger::NEW && trigger.events.contains(&TriggerEvent::Delete) => refuse("DELETE", "NEW values"),
        (Some(_), _) if is_early => {
            error!(FEATURE_NOT_SUPPORTED, "BEFORE trigger's WHEN condition cannot reference NEW system columns")
        }
        (Some(system), _) if system != SystemColumn::TableOid => {
            Error::unsupported(format!("{} in a trigger's condition", system.name()))
        }
        (_, Some((_, it))) if is_early => refuse("BEFORE", "NEW generated columns").detail(match column {
            Trigger::WHOLE_ROW => "A whole-row reference is used and the table contains generated columns.".into(),
            _ => format!("Column \"{}\" is a generated column.", it.name),
        }),
        _ => return Ok(()),
    })
}
