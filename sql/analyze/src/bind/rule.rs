//! Binds the condition and the actions of a rule. `OLD` and `NEW` are in a level of their own, around each action.

use std::sync::Arc;

use tuplock_base::{Result, bail};
use tuplock_catalog::tree::{Action, Expr, From, Node, Query, Source, Var};
use tuplock_catalog::{Relation, Rule, RuleAction};
use tuplock_syntax::ast::{self, Statement, TriggerEvent};

use super::scope::{Item, Visibility};
use super::{Binder, Clause, Parameters};
use crate::{Analysis, Stop, fail};

const ROWS: [(Source, &str); 2] = [(Rule::OLD, "OLD"), (Rule::NEW, "NEW")];

/// Returns the condition and the actions. `analysis` must be fresh.
pub fn rule(
    analysis: &mut Analysis<'_>,
    statement: &ast::CreateRule,
    table: &Arc<Relation>,
) -> Result<(Option<Expr>, Vec<RuleAction>), Stop> {
    analysis.sources = Rule::NEW.0;
    let mut parameters = Parameters::default();
    let mut binder = Binder::new(analysis, &mut parameters);
    let item =
        |(source, name): (Source, &str), visibility| Item::table(&name.to_lowercase(), source, table).with(visibility);
    let in_condition = |source| if has_row(statement.event, source) { Visibility::Full } else { Visibility::Hidden };
    binder.level.items = ROWS.map(|row| item(row, in_condition(row.0))).into();
    let condition = binder.optional_condition(statement.condition.as_ref(), Clause::Where)?;
    let mut actions = Vec::new();
    for action in &statement.actions {
        if let Statement::Notify { channel, payload } = action {
            if condition.is_some() {
                fail!(
                    INVALID_OBJECT_DEFINITION,
                    "rules with WHERE conditions can only have SELECT, INSERT, UPDATE, or DELETE actions"
                );
            }
            actions.push(RuleAction::Notify { channel: channel.clone(), payload: payload.clone() });
            continue;
        }
        binder.level.items = ROWS.map(|row| item(row, Visibility::Qualified)).into();
        let query = binder.statement(action)?;
        check_action(&query, statement, table)?;
        actions.push(RuleAction::Query(query));
    }
    Ok((condition, actions))
}

fn has_row(event: Option<TriggerEvent>, row: Source) -> bool {
    event != Some(if row == Rule::OLD { TriggerEvent::Insert } else { TriggerEvent::Delete })
        && (event.is_some() || row == Rule::OLD)
}

fn check_action(action: &Query, rule: &ast::CreateRule, table: &Relation) -> Result<()> {
    let reads = |query: &Query, row| Node::Query(query).vars().iter().any(|var| var.source == row);
    // The query that is joined with the rows of a statement.
    let joined = match action.modify().map(|it| (&it.action, &it.input)) {
        Some((Action::Insert(..), From::Query { query, .. })) => query,
        _ => action,
    };
    let is_set_operation = matches!(joined.from, From::SetOperation(_));
    if is_set_operation && rule.condition.is_some() {
        bail!(FEATURE_NOT_SUPPORTED, "conditional UNION/INTERSECT/EXCEPT statements are not implemented");
    }
    for (row, name) in ROWS.into_iter().filter(|(row, _)| reads(action, *row)) {
        if action.ctes.iter().chain(&joined.ctes).any(|cte| reads(&cte.query, row)) {
            bail!(FEATURE_NOT_SUPPORTED, "cannot refer to {name} within WITH query");
        }
        if is_set_operation {
            bail!(
                INVALID_COLUMN_REFERENCE,
                "UNION/INTERSECT/EXCEPT member statement cannot refer to other relations of same query level"
            );
        }
        if rule.event.is_none() || !has_row(rule.event, row) {
            let event = rule.event.map_or("SELECT", TriggerEvent::as_str);
            bail!(INVALID_OBJECT_DEFINITION, "ON {event} rule cannot use {name}");
        }
    }
    let Some(grouping) = &joined.grouping else { return Ok(()) };
    let mut outputs = joined.targets.iter().map(|it| &it.expr).chain(&grouping.having);
    if let Some(Var { source, column }) = outputs.find_map(|it| ungrouped(it, &grouping.keys)) {
        let row = if source == Rule::OLD { "old" } else { "new" };
        let name = table.columns.get(column).map_or("*", |it| it.name.as_str());
        bail!(
            GROUPING_ERROR,
            "column \"{row}.{name}\" must appear in the GROUP BY clause or be used in an aggregate function"
        );
    }
    Ok(())
}

fn ungrouped(expr: &Expr, keys: &[Expr]) -> Option<Var> {
    if keys.contains(expr) {
        return None;
    }
    let own = expr.as_var().filter(|var| [Rule::OLD, Rule::NEW].contains(&var.source));
    own.or_else(|| expr.args().iter().find_map(|arg| ungrouped(arg, keys)))
}

impl Binder<'_, '_> {
    /// Whether the level that is `depth` levels out is the one around an action.
    pub(super) fn is_around_action(&self, depth: usize) -> bool {
        depth == self.outer.len()
            && self.outer.first().is_some_and(|it| it.clause == Clause::Select && !it.items.is_empty())
    }

    /// Whether this is an action itself, in which `OLD` and `NEW` are the rule's.
    pub(super) fn sees_rule_rows(&self) -> bool {
        matches!(&self.outer[..], [around] if around.items.iter().any(|it| it.visibility == Visibility::Qualified))
    }

    /// An `INSERT` sees them only where it takes its rows from.
    pub(super) fn hide_rule_rows(&mut self) {
        if let [around] = &mut self.outer[..] {
            around.items.iter_mut().for_each(|it| it.visibility = Visibility::Hidden);
        }
    }
}
