//! Which changes a view allows, and why it allows no more.

use tuplock_base::{Error, Result, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Catalog, Relation, RelationKind};
use tuplock_syntax::ast::TriggerEvent;

pub(super) const NO_COLUMNS: &str = "that have no updatable columns";
pub(super) const NO_TABLE: &str = "that do not select from a single table or view";

/// What may carry out a change to a view that does not simply pass it on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Means {
    Rules,
    RulesAndTriggers,
}

/// Returns the changes that statements can make to a relation, or to one column of it.
pub fn possible_changes(
    catalog: &Catalog,
    relation: &Relation,
    column: Option<usize>,
    means: Means,
) -> Vec<TriggerEvent> {
    let (mut relation, mut columns, mut found) = (relation, column.map(|it| vec![it]), Vec::new());
    // These changes get through all the views so far.
    let mut passed = vec![TriggerEvent::Insert, TriggerEvent::Update, TriggerEvent::Delete];
    for _ in 0..super::MAX_VIEW_DEPTH {
        let is_taken = |event: &TriggerEvent| {
            relation.is_table()
                || catalog.rules(relation.oid).any(|it| it.event == *event && it.replaces_all())
                || means == Means::RulesAndTriggers && has_trigger(catalog, relation, *event)
        };
        found.extend(passed.extract_if(.., |event| is_taken(event)));
        let RelationKind::View(view) = &relation.kind else { break };
        let Some(base) = updatable_table(&view.query).ok().and_then(|it| catalog.relation(it.oid)) else { break };
        let is_asked = |position: &usize| columns.as_ref().is_none_or(|it| it.contains(position));
        let targets = view.query.columns().iter().enumerate().filter(|(position, _)| is_asked(position));
        let below: Vec<usize> = targets.filter_map(|(_, it)| base_column(it).ok()).collect();
        passed.retain(|event| *event == TriggerEvent::Delete || !below.is_empty());
        (relation, columns) = (base, Some(below));
    }
    found
}

/// Returns whether a view has an `INSTEAD OF` trigger.
pub(super) fn has_trigger(catalog: &Catalog, view: &Relation, event: TriggerEvent) -> bool {
    catalog.triggers(view.oid).any(|it| it.for_each_row && it.events.contains(&event))
}

pub(super) fn check_option(options: &[(String, String)]) -> Option<&str> {
    options.iter().find(|(name, _)| name == "check_option").map(|(_, value)| value.as_str())
}

/// Fails if `options` have a check option that the view cannot have.
pub fn require_checkable(view: &StoredQuery, options: &[(String, String)]) -> Result<()> {
    let obstacle = updatable_table(&view.query).err().or((!has_base_column(&view.query)).then_some(NO_COLUMNS));
    let Some(why) = check_option(options).and(obstacle) else { return Ok(()) };
    Err(error!(FEATURE_NOT_SUPPORTED, "WITH CHECK OPTION is supported only on automatically updatable views")
        .hint(format!("Views {why} are not automatically updatable.")))
}

pub(super) fn has_base_column(view: &Query) -> bool {
    view.columns().iter().any(|it| base_column(it).is_ok())
}

/// Returns the column of its table that a view shows as it is, or the reason why there is none.
pub(super) fn base_column(target: &Target) -> Result<usize, &'static str> {
    match (target.expr.as_var(), &target.expr.kind) {
        (Some(var), _) if SystemColumn::at(var.column).is_some() => Err("refer to system columns"),
        (Some(var), _) => Ok(var.column),
        (None, ExprKind::Apply(Form::Row(_), _)) if target.expr.ty.is_composite() => Err("return whole-row references"),
        (None, _) => Err("are not columns of their base relation"),
    }
}

/// Returns the one table under a view, or the reason why there is none.
pub(super) fn updatable_table(view: &Query) -> Result<&Table, &'static str> {
    let grouped = view.grouping.as_ref();
    match &view.from {
        _ if view.distinct.is_some() => Err("containing DISTINCT"),
        _ if grouped.is_some_and(Grouping::is_written) => Err("containing GROUP BY"),
        _ if grouped.is_some_and(|it| it.having.is_some()) => Err("containing HAVING"),
        From::SetOperation(_) => Err("containing UNION, INTERSECT, or EXCEPT"),
        _ if !view.ctes.is_empty() => Err("containing WITH"),
        _ if view.limit.is_some() || view.offset.is_some() => Err("containing LIMIT or OFFSET"),
        _ if grouped.is_some() => Err("that return aggregate functions"),
        _ if view.calls_windows() => Err("that return window functions"),
        _ if !view.set_calls.is_empty() => Err("that return set-returning functions"),
        From::Table(table) if table.sample.is_some() => Err("containing TABLESAMPLE"),
        From::Table(table) => Ok(table),
        _ => Err(NO_TABLE),
    }
}

/// The error names the first change that no trigger would make.
pub(super) fn not_updatable(catalog: &Catalog, view: &Relation, action: &Action, why: &str) -> Error {
    let event = action.events().into_iter().find(|it| !has_trigger(catalog, view, *it)).unwrap_or(TriggerEvent::Update);
    let (verb, doing) = match event {
        TriggerEvent::Insert => ("insert into", "inserting into"),
        TriggerEvent::Delete => ("delete from", "deleting from"),
        _ => ("update", "updating"),
    };
    let event = event.as_str();
    let hint = match action {
        Action::Merge(_) => format!("To enable {doing} the view using MERGE, provide an INSTEAD OF {event} trigger."),
        _ => format!(
            "To enable {doing} the view, provide an INSTEAD OF {event} trigger or an unconditional ON {event} DO INSTEAD rule."
        ),
    };
    error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot {verb} view \"{}\"", view.name)
        .detail(format!("Views {why} are not automatically updatable."))
        .hint(hint)
}
