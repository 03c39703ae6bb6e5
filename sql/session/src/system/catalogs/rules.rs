//! `pg_rewrite` and `pg_rules`. The query of a view shows there as a rule too.

use std::sync::Arc;

use tuplock_analyze::deparse::{self, Style};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result};
use tuplock_catalog::parts::{RULE, part_oid, wholes_of};
use tuplock_catalog::tree::Node;
use tuplock_catalog::{NameScope, Object, Rule, locks};
use tuplock_executor::active::catalog_of_statement;
use tuplock_syntax::ast::TriggerEvent;
use tuplock_syntax::quote_identifier;

use super::definitions::{self, stored_query};
use super::triggers::firing_letter;
use super::values::letter;

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_get_ruledef"(OID) -> TEXT .stable() = waits |backend, args| locked(backend, args[0].as_oid(), Style::Plain).await?;
    "pg_get_ruledef"(OID, BOOL) -> TEXT .stable() = waits |backend, args| {
        locked(backend, args[0].as_oid(), if args[1].is_true() { Style::Pretty } else { Style::Plain }).await?
    };
};

relation! { PG_REWRITE = table pg_rewrite 2618, |search, _|
    for (oid, table, rule) in search.objects().filter_map(entry) => {
        oid: OID by Itself = oid, rulename: NAME = rule.map_or(Rule::OF_VIEW, |it| it.name.as_str()),
        ev_class: OID by Related = table,
        ev_type: CHAR = letter(match rule.map(|it| it.event) {
            None => '1',
            Some(TriggerEvent::Update) => '2',
            Some(TriggerEvent::Insert) => '3',
            Some(_) => '4',
        }),
        ev_enabled: CHAR = letter(rule.map_or('O', |it| firing_letter(it.firing))),
        is_instead: BOOL = rule.is_none_or(|it| it.is_instead),
        ev_qual: PG_NODE_TREE = rule.and_then(|it| it.condition.as_ref()).map_or("<>".to_owned(), |_| format!("{{WHERE {oid}}}")),
        ev_action: PG_NODE_TREE = format!("{{QUERY {}}}", rule.map_or(table, |it| it.oid)),
    }
}

relation! { PG_RULES = view pg_rules 12023, |search, catalog|
    for it in search.objects().filter_map(Object::as_rule) => {
        schemaname: NAME = catalog.relation(it.table).map(|table| catalog.name_of(table.schema)),
        tablename: NAME = catalog.name_of(it.table), rulename: NAME = &*it.name,
        definition: TEXT = definition(search, it.oid, Style::Plain)?,
    }
}

pub fn rule_of_view(view: Oid) -> Oid {
    part_oid(view, RULE)
}

/// Returns the oid and the relation of an object's row in `pg_rewrite`.
fn entry(object: &Object) -> Option<(Oid, Oid, Option<&Arc<Rule>>)> {
    match object {
        Object::Rule(rule) => Some((rule.oid, rule.table, Some(rule))),
        Object::Relation(view) => stored_query(view).map(|_| (rule_of_view(view.oid), view.oid, None)),
        _ => None,
    }
}

/// The tables that the rule reads or changes stay locked until the transaction ends.
async fn locked(backend: &Backend, oid: Oid, style: Style) -> Result<Option<String>> {
    let catalog = backend.catalog();
    for object in wholes_of(&catalog, oid).filter(|it| entry(it).is_some_and(|it| it.0 == oid)) {
        let own = object.as_rule().filter(|it| it.actions.iter().any(|it| it.query().is_some())).map(|it| it.table);
        let others: Vec<Oid> = object.trees().into_iter().flat_map(Node::tables).map(|it| it.oid).collect();
        for table in own.into_iter().chain(others) {
            backend.lock_relation(table, locks::SELECT).await?;
        }
    }
    definition(backend, oid, style)
}

fn definition(backend: &Backend, oid: Oid, style: Style) -> Result<Option<String>> {
    let (catalog, seen) = (backend.catalog(), catalog_of_statement(backend));
    if let Some(rule) = catalog.get(oid).and_then(Object::as_rule) {
        return deparse::rule(backend, rule, style).map(Some);
    }
    let view = wholes_of(&seen, oid).filter_map(Object::as_relation).find(|it| rule_of_view(it.oid) == oid);
    let Some((view, latest)) = view.and_then(|it| Some((it, catalog.relation(it.oid)?))) else { return Ok(None) };
    let name =
        if style == Style::Pretty { backend.relation_name(&catalog, latest) } else { catalog.qualified_name(latest) };
    let rule = |query| {
        format!("CREATE RULE {} AS\n    ON SELECT TO {name} DO INSTEAD {query}", quote_identifier(Rule::OF_VIEW))
    };
    Ok(definitions::view(backend, view, style)?.map(rule))
}
