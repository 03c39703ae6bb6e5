//! Row security policies.

use super::{Expr, RoleSpec, TriggerName};

/// The statements that a policy applies to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicyCommand {
    All,
    Select,
    Insert,
    Update,
    Delete,
}

#[derive(Clone, Debug, PartialEq)]
pub struct PolicyStatement {
    pub policy: TriggerName,
    pub change: PolicyChange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum PolicyChange {
    Create { is_permissive: bool, command: PolicyCommand, clauses: PolicyClauses },
    Alter(PolicyClauses),
    Rename(String),
    Drop { if_exists: bool },
}

/// `TO`, `USING` and `WITH CHECK`. Each may be left out.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyClauses {
    pub roles: Vec<RoleSpec>,
    pub using: Option<Expr>,
    pub check: Option<Expr>,
}

impl PolicyChange {
    pub(super) fn tag(&self) -> &'static str {
        match self {
            PolicyChange::Create { .. } => "CREATE POLICY",
            PolicyChange::Alter(_) | PolicyChange::Rename(_) => "ALTER POLICY",
            PolicyChange::Drop { .. } => "DROP POLICY",
        }
    }
}
