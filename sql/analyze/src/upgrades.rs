//! The table locks that are stronger with segments.
//!
//! Waits for rows on different segments can form a cycle that no node sees. So unless the global deadlock detector is
//! on, a statement that could wait for a row takes ExclusiveLock on its table, and writers queue on the coordinator.

use tuplock_base::{Error, Severity, error};
use tuplock_catalog::tree::{From, NodeMut, Query};
use tuplock_catalog::{Catalog, Policy, Relation, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, FromItem, QueryBody, Statement};

use crate::barrier;

/// Decides the lock modes of one statement.
#[derive(Clone, Copy)]
pub struct Upgrades {
    /// `UPDATE` and `DELETE` keep PostgreSQL's lock on a heap.
    shares_tables: bool,
    /// The statement has the form in which its first table can have rows locked.
    may_lock_rows: bool,
    locks_rows: bool,
}

impl Upgrades {
    pub fn new(shares_tables: bool) -> Upgrades {
        Upgrades { shares_tables, may_lock_rows: false, locks_rows: false }
    }

    /// Call this only for a statement that is no part of another, and that came in a way that lets it lock rows.
    pub fn allow_row_locks(&mut self, statement: &Statement) {
        let has_one_table = |query: &ast::Query| match &query.body {
            QueryBody::Select(select) => matches!(select.from[..], [FromItem::Table { .. }]),
            _ => false,
        };
        self.may_lock_rows = self.shares_tables
            && matches!(statement, Statement::Query(query)
                if query.with.is_none() && !query.locking.is_empty() && has_one_table(query));
    }

    /// Returns the mode to take in place of `mode`. Call it for the tables in the order of their locks.
    pub fn mode(&mut self, relation: &Relation, mode: LockMode) -> LockMode {
        let has_row_locks = relation.is_table()
            && !relation.is_partitioned()
            && !relation.is_append_optimized()
            && *relation.policy() != Policy::Replicated;
        if std::mem::take(&mut self.may_lock_rows) && has_row_locks {
            self.locks_rows = true;
            return mode;
        }
        self.upgraded(relation, mode)
    }

    fn upgraded(self, relation: &Relation, mode: LockMode) -> LockMode {
        match mode {
            locks::SELECT_FOR => locks::UPGRADED,
            locks::UPGRADED if self.shares_tables && !relation.is_append_optimized() => locks::WRITE,
            other => other,
        }
    }

    /// Returns the warning for `NOWAIT` or `SKIP LOCKED` on this table, if its rows will not be locked.
    pub fn ignored_policy(mut self, relation: &Relation) -> Option<Error> {
        let name = &relation.name;
        let warning =
            error!(WARNING, "Upgrade the lockmode to ExclusiveLock on table({name}) and ignore the wait policy.");
        (self.mode(relation, locks::SELECT_FOR) == locks::UPGRADED).then(|| warning.severity(Severity::Warning))
    }

    /// Gives the tables of a query the modes that were taken. One that is locked whole has no rows locked.
    pub fn apply(self, catalog: &Catalog, query: &mut Query) {
        let kept = if let (From::Table(table), true) = (barrier::guarded(&query.from), self.locks_rows) {
            Some(table.source)
        } else {
            None
        };
        NodeMut::Query(query).walk(&mut |node| {
            let table = match node {
                NodeMut::From(From::Table(table)) => table,
                NodeMut::From(From::Modify(modify)) => &mut modify.target,
                _ => return,
            };
            if let Some(relation) = catalog.relation(table.oid).filter(|_| Some(table.source) != kept) {
                (table.mode, table.row_lock) = (self.upgraded(relation, table.mode), None);
            }
        });
    }
}
