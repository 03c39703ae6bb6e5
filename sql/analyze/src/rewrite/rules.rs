//! Applies rules, which turn one statement into any number of queries.
//!
//! The action of a rule does not run for each row. It is joined with the rows that the statement would change, and runs
//! once. With the rule `ON UPDATE TO t DO INSERT INTO log VALUES (old.a, new.a)`, the statement
//! `UPDATE t SET a = a + 1 WHERE b` becomes:
//!
//! ```text
//! INSERT INTO log SELECT t.a, t.a + 1 FROM t WHERE b;
//! UPDATE t SET a = a + 1 WHERE b;
//! ```
//!
//! Each of those is subject to rules again. What is left then goes through [`rewrite`](super::rewrite) as usual.

use std::sync::Arc;

use tuplock_base::{Error, Oid, Result, error};
use tuplock_catalog::tree::*;
use tuplock_catalog::{Catalog, Relation, RelationKind, Rule, RuleAction};
use tuplock_syntax::ast::TriggerEvent;

use super::rule_action::Subject;
use super::updatable::{not_updatable, updatable_table};
use super::view_target::has_triggers_for;
use super::{MAX_SOURCES, MAX_VIEW_DEPTH, Requirement, Rewriter};
use crate::{Analysis, Stop, fail};

/// One of the queries that a statement has become.
pub struct Product {
    pub origin: Origin,
    pub action: RuleAction,
    /// The privileges that are needed on the relations which it has come through.
    pub requirements: Vec<Requirement>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Statement,
    Instead,
    ConditionalInstead,
    Also,
}

/// Returns whether a statement changes a relation that has rules, perhaps through views or in `WITH`.
pub fn concern(catalog: &Catalog, query: &Query) -> bool {
    let mut parts = [query].into_iter().chain(query.ctes.iter().map(|it| &it.query));
    parts.any(|it| it.modify().is_some_and(|it| reaches_rules(catalog, it.target.oid)))
}

fn reaches_rules(catalog: &Catalog, relation: Oid) -> bool {
    let below = |oid: &Oid| match &catalog.relation(*oid)?.kind {
        RelationKind::View(view) => updatable_table(&view.query).ok().map(|it| it.oid),
        _ => None,
    };
    std::iter::successors(Some(relation), below).take(MAX_VIEW_DEPTH).any(|oid| catalog.rules(oid).next().is_some())
}

/// Returns the queries in the order in which they run.
pub fn apply(analysis: &mut Analysis<'_>, mut query: Query) -> Result<Vec<Product>, Stop> {
    let (mut rewriter, mut path) = (Rewriter::new(analysis), Vec::new());
    rewriter.apply_in_with(&mut query, &mut path)?;
    rewriter.products(query, Origin::Statement, &mut path)
}

/// Returns the error for a statement that has not become one query, in a place that can have only one.
pub fn not_single(origins: &[Origin], place: &str) -> Error {
    let kind = match origins.iter().find(|it| matches!(it, Origin::ConditionalInstead | Origin::Also)) {
        _ if origins.is_empty() => "DO INSTEAD NOTHING",
        _ if origins.len() == 1 => "DO INSTEAD NOTIFY",
        Some(Origin::Also) => "DO ALSO",
        Some(_) => "conditional DO INSTEAD",
        None => "multi-statement DO INSTEAD",
    };
    error!(FEATURE_NOT_SUPPORTED, "{kind} rules are not supported for {place}")
}

/// The relations and the commands that have led to a query.
type Path = Vec<(Oid, &'static str)>;

impl Rewriter<'_, '_> {
    fn apply_in_with(&mut self, query: &mut Query, path: &mut Path) -> Result<(), Stop> {
        for cte in query.ctes.iter_mut().filter(|it| it.query.modify().is_some()) {
            let mut products = self.products(cte.query.clone(), Origin::Statement, path)?;
            let origins: Vec<Origin> = products.iter().map(|it| it.origin).collect();
            let (Some(Product { action: RuleAction::Query(only), requirements, .. }), 1) =
                (products.pop(), origins.len())
            else {
                return Err(not_single(&origins, "data-modifying statements in WITH").into());
            };
            if only.ctes.iter().any(|it| it.query.modify().is_some()) {
                return Err(
                    Error::unsupported("a rule whose action changes rows in WITH, for a statement in WITH").into()
                );
            }
            (cte.query, self.requirements) = (only, requirements);
        }
        Ok(())
    }

    /// The statements in the query's `WITH` have been dealt with.
    fn products(&mut self, query: Query, origin: Origin, path: &mut Path) -> Result<Vec<Product>, Stop> {
        // A statement that has begun its way through views goes on here, so that their depths keep counting.
        let is_concerned =
            |it: &&Modify| !self.views.is_empty() || reaches_rules(&self.analysis.catalog, it.target.oid);
        let Some(modify) = query.modify().filter(is_concerned) else {
            return Ok(vec![self.product(origin, RuleAction::Query(query))]);
        };
        let (relation, known) = (self.analysis.catalog.open(modify.target.oid)?.clone(), self.requirements.len());
        if path.len() >= MAX_VIEW_DEPTH || self.analysis.sources > MAX_SOURCES {
            fail!(STATEMENT_TOO_COMPLEX, "rules are nested too deeply at \"{}\"", relation.name);
        }
        self.note_columns_read(Node::Query(&query));
        self.require(&modify.target, Some(&modify.action));
        path.push((relation.oid, modify.action.verb()));
        let products = self.fire(query, origin, &relation, path)?;
        path.pop();
        self.requirements.truncate(known);
        Ok(products)
    }

    fn product(&self, origin: Origin, action: RuleAction) -> Product {
        Product { origin, action, requirements: self.requirements.clone() }
    }

    /// Applies the rules of the statement's own target.
    fn fire(
        &mut self,
        mut query: Query,
        origin: Origin,
        relation: &Relation,
        path: &mut Path,
    ) -> Result<Vec<Product>, Stop> {
        let Some(modify) = query.modify().cloned() else { return Ok(Vec::new()) };
        let rules = self.matching_rules(relation, &modify.action)?;
        let (mut actions, mut remainder) = (Vec::new(), Vec::new());
        if !rules.is_empty() {
            let subject = Subject::new(&query, &modify, relation)?;
            for rule in &rules {
                remainder.extend(self.spared_by(rule, &subject)?);
                for action in &rule.actions {
                    actions.push((
                        origin_of(rule),
                        self.instantiate_action(rule, action, &subject, |it, own| {
                            let views = std::mem::take(&mut it.views);
                            it.apply_in_with(own, path).map(|()| it.views = views)
                        })?,
                    ));
                }
            }
        }
        let (catalog, is_replaced) = (self.analysis.catalog.clone(), rules.iter().any(|it| it.replaces_all()));
        let view = match &relation.kind {
            RelationKind::View(view) if !is_replaced && !has_triggers_for(&catalog, relation, &modify) => Some(view),
            _ => None,
        };
        if view.is_some() && !remainder.is_empty() {
            return Err(not_updatable(&catalog, relation, &modify.action, "with conditional DO INSTEAD rules").into());
        }
        if (view.is_some() || !actions.is_empty()) && path.split_last().is_some_and(|(own, rest)| rest.contains(own)) {
            fail!(INVALID_OBJECT_DEFINITION, "infinite recursion detected in rules for relation \"{}\"", relation.name);
        }
        let returns = |action: &RuleAction| action.query().is_some_and(|it| it.modify().is_some() && it.width > 0);
        let returning = actions.iter().filter(|(_, it)| returns(it)).count();
        if returning > 1 {
            fail!(FEATURE_NOT_SUPPORTED, "cannot have RETURNING lists in multiple rules");
        }
        let (has_actions, has_with, has_returning) = (!actions.is_empty(), !query.ctes.is_empty(), query.width > 0);
        let mut own = Vec::new();
        if let Some(view) = view {
            let depth = self.views.len();
            self.through_view(&mut query, relation, view)?;
            own = self.products(query, origin, path)?;
            self.views.truncate(depth);
        } else if !is_replaced {
            if let From::Modify(it) = &mut query.from {
                it.filter = Expr::all(it.filter.take().into_iter().chain(remainder).collect());
            }
            own.push(self.product(origin, RuleAction::Query(query)));
        }
        let (views, mut added) = (std::mem::take(&mut self.views), Vec::new());
        for (origin, action) in actions {
            match action {
                RuleAction::Query(query) => added.extend(self.products(query, origin, path)?),
                notify => added.push(self.product(origin, notify)),
            }
        }
        self.views = views;
        let verb = modify.action.verb();
        if has_returning && returning == 0 && rules.iter().any(|it| it.is_instead) {
            return Err(error!(
                FEATURE_NOT_SUPPORTED,
                "cannot perform {verb} RETURNING on relation \"{}\"", relation.name
            )
            .hint(format!("You need an unconditional ON {verb} DO INSTEAD rule with a RETURNING clause."))
            .into());
        }
        if matches!(modify.action, Action::Insert(_, Some(_)))
            && view.is_none()
            && (has_actions || catalog.rules(relation.oid).any(|it| it.event == TriggerEvent::Update))
        {
            fail!(
                FEATURE_NOT_SUPPORTED,
                "INSERT with ON CONFLICT clause cannot be used with table that has INSERT or UPDATE rules"
            );
        }
        // Actions are to see new rows, and old rows before they are gone.
        let order = if matches!(modify.action, Action::Insert(..)) { [own, added] } else { [added, own] };
        let all: Vec<Product> = order.into_iter().flatten().collect();
        if has_with && all.iter().filter_map(|it| it.action.query()).count() > 1 {
            fail!(
                FEATURE_NOT_SUPPORTED,
                "WITH cannot be used in a query that is rewritten by rules into multiple queries"
            );
        }
        Ok(all)
    }

    fn matching_rules(&self, relation: &Relation, action: &Action) -> Result<Vec<Arc<Rule>>> {
        let is_replica = self.analysis.context.is_replica();
        let mut enabled = self.analysis.catalog.rules(relation.oid).filter(|it| it.firing.is_enabled(is_replica));
        if matches!(action, Action::Merge(_)) && enabled.next().is_some() {
            return Err(error!(FEATURE_NOT_SUPPORTED, "cannot execute MERGE on relation \"{}\"", relation.name)
                .detail("MERGE is not supported for relations with rules."));
        }
        Ok(enabled.filter(|it| it.event.as_str() == action.verb()).cloned().collect())
    }
}

fn origin_of(rule: &Rule) -> Origin {
    match (rule.is_instead, &rule.condition) {
        (false, _) => Origin::Also,
        (true, None) => Origin::Instead,
        (true, Some(_)) => Origin::ConditionalInstead,
    }
}
