//! Row security: a table's policies, and whom they restrict.

use std::sync::Arc;

use tuplock_base::{Oid, Result, error};
use tuplock_syntax::ast::PolicyCommand;

use crate::privileges::PUBLIC;
use crate::tree::{Expr, StoredQuery};
use crate::{Catalog, Namespace, Relation, RelationKind};

#[derive(Clone)]
pub struct RowPolicy {
    pub oid: Oid,
    pub name: String,
    pub table: Oid,
    pub command: PolicyCommand,
    /// A row must pass one of the permissive policies, and all the others.
    pub is_permissive: bool,
    pub roles: Vec<Oid>,
    /// Each condition is kept as `SELECT condition FROM table`, with the table as
    /// [`Source::ROW`](crate::tree::Source). So it depends on objects as a view does.
    pub using: Option<Arc<StoredQuery>>,
    pub check: Option<Arc<StoredQuery>>,
    pub comment: Option<String>,
}

/// The part of a session's state that decides whether policies apply.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct RowSecurityMode {
    /// `row_security` is off, so a statement fails if policies would apply to it.
    pub refuses_policies: bool,
    /// A foreign key is being enforced, and `FORCE ROW LEVEL SECURITY` must not hide rows from that.
    pub spares_owners: bool,
}

impl RowPolicy {
    pub fn conditions(&self) -> impl Iterator<Item = &Arc<StoredQuery>> {
        self.using.iter().chain(&self.check)
    }

    /// The expression in one of a policy's conditions.
    pub fn expression(condition: &StoredQuery) -> &Expr {
        &condition.query.targets[0].expr
    }

    pub(super) fn references(&self) -> Vec<Oid> {
        [self.table].into_iter().chain(self.conditions().flat_map(|it| it.objects())).collect()
    }
}

impl Relation {
    pub fn forces_row_security(&self) -> bool {
        matches!(&self.kind, RelationKind::Table(table) if table.forces_row_security)
    }
}

impl Catalog {
    /// The policies of a table that are about `user`, in the order of their names.
    pub fn policies_for(&self, user: Oid, table: Oid) -> impl Iterator<Item = &Arc<RowPolicy>> {
        let oids = self.local.by_name.get(&Namespace::Policies(table)).into_iter().flat_map(|names| names.values());
        let all = oids.filter_map(|oid| self.get(*oid)?.as_policy());
        all.filter(move |it| it.roles.iter().any(|role| *role == PUBLIC || self.has_privileges_of(user, *role)))
    }

    /// Whether policies would decide which of a table's rows `user` may read and write.
    pub fn restricts_rows(&self, user: Oid, table: &Relation) -> bool {
        table.has_row_security()
            && !self.role(user).is_some_and(|it| it.superuser || it.bypass_row_security)
            && (table.forces_row_security() || !self.has_privileges_of(user, table.owner))
    }

    /// Whether a statement of `user` must heed the policies of a table. Fails if it must, and `mode` forbids that.
    pub fn applies_policies(&self, user: Oid, table: &Relation, mode: RowSecurityMode) -> Result<bool> {
        let is_owner = || self.has_privileges_of(user, table.owner);
        let applies = self.restricts_rows(user, table) && !(mode.spares_owners && is_owner());
        if applies && mode.refuses_policies {
            let name = &table.name;
            let error = error!(
                INSUFFICIENT_PRIVILEGE,
                "query would be affected by row-level security policy for table \"{name}\""
            );
            let hint = "To disable the policy for the table's owner, use ALTER TABLE NO FORCE ROW LEVEL SECURITY.";
            return Err(if is_owner() { error.hint(hint) } else { error });
        }
        Ok(applies)
    }
}
