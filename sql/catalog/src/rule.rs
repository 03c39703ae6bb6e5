//! Rewrite rules. The rule `_RETURN` of a view is no object here, but the view's query.

use std::sync::Arc;

use tuplock_base::Oid;
use tuplock_syntax::ast::{Firing, TriggerEvent};

use crate::tree::{Expr, Node, Query, Source};
use crate::{Catalog, Namespace};

#[derive(Clone)]
pub struct Rule {
    pub oid: Oid,
    pub name: String,
    pub table: Oid,
    pub event: TriggerEvent,
    /// The condition and the actions read [`Rule::OLD`] and [`Rule::NEW`].
    pub condition: Option<Expr>,
    pub is_instead: bool,
    pub actions: Vec<RuleAction>,
    /// How many sources the condition and the actions number together.
    pub sources: u32,
    pub firing: Firing,
    pub comment: Option<String>,
}

/// `Q` is a query at some stage of its way to a plan.
#[derive(Clone)]
pub enum RuleAction<Q = Query> {
    Query(Q),
    Notify { channel: String, payload: String },
}

impl<Q> RuleAction<Q> {
    pub fn query(&self) -> Option<&Q> {
        if let RuleAction::Query(query) = self { Some(query) } else { None }
    }
}

impl Rule {
    pub const OLD: Source = Source(1);
    pub const NEW: Source = Source(2);
    /// The name that PostgreSQL has for the query of a view.
    pub const OF_VIEW: &str = "_RETURN";

    /// Whether it takes the place of every statement that it applies to.
    pub fn replaces_all(&self) -> bool {
        self.is_instead && self.condition.is_none()
    }

    pub fn trees(&self) -> Vec<Node<'_>> {
        let actions = self.actions.iter().filter_map(RuleAction::query).map(Node::Query);
        self.condition.iter().map(Node::Expr).chain(actions).collect()
    }

    /// `OLD` and `NEW`, each with the table whose row it is.
    pub fn rows(&self) -> [(Source, Oid); 2] {
        [(Rule::OLD, self.table), (Rule::NEW, self.table)]
    }

    /// Whether it reads a column of its own table through `OLD` or `NEW`.
    pub fn reads_column(&self, column: usize) -> bool {
        self.trees().into_iter().any(|tree| self.rows().into_iter().any(|row| tree.reads_column(row, column)))
    }

    pub fn uses_column(&self, table: Oid, column: usize) -> bool {
        self.table == table && self.reads_column(column)
            || self.trees().into_iter().any(|tree| tree.uses_column(table, column))
    }

    pub(super) fn references(&self) -> Vec<Oid> {
        [self.table].into_iter().chain(self.trees().into_iter().flat_map(Node::objects)).collect()
    }
}

impl Catalog {
    /// A relation's rules in the order of their names, which is the order in which they apply.
    pub fn rules(&self, table: Oid) -> impl Iterator<Item = &Arc<Rule>> {
        let oids = self.local.by_name.get(&Namespace::Rules(table)).into_iter().flat_map(|names| names.values());
        oids.filter_map(|oid| self.get(*oid)?.as_rule())
    }
}
