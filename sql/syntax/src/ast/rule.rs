//! Rewrite rules.

use super::{Expr, QualifiedName, Statement, TriggerEvent};

#[derive(Clone, Debug, PartialEq)]
pub struct CreateRule {
    pub or_replace: bool,
    pub name: String,
    pub table: QualifiedName,
    /// `None` stands for `ON SELECT`.
    pub event: Option<TriggerEvent>,
    pub condition: Option<Expr>,
    pub is_instead: bool,
    /// Each is a query, INSERT, UPDATE, DELETE or NOTIFY. `DO NOTHING` has none.
    pub actions: Vec<Statement>,
}

/// A statement names a rule as it does a trigger.
pub type RuleName = super::TriggerName;
