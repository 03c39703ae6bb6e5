//! What a statement must do with the stored rows once it has changed the catalog.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Severity};
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{Constraint, Persistence, Relation, locks};
use tuplock_executor::constraints;

use super::{rows, storage};
use crate::event_trigger::{self, RewriteReason};

/// The work on the stored rows, which decides how long the lock is held.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    #[default]
    Nothing,
    Scan,
    /// The rows are copied into a new heap, and then all indexes are built again.
    Rewrite,
}

#[derive(Default)]
pub struct Plan {
    pub work: Work,
    /// The bits of each [`RewriteReason`].
    pub rewrite_reasons: i32,
    /// For a rewrite: columns and their new values, which read the old row.
    pub converted: Vec<(usize, Expr)>,
    /// For a rewrite: the stored generated columns to compute from the new row.
    pub generated: Vec<usize>,
    /// Whether to test every column that has a valid `NOT NULL` constraint.
    pub verifies_not_null: bool,
    /// The names and tests of the `CHECK` constraints to verify.
    pub checks: Vec<(String, Expr)>,
    /// Each foreign key is checked by a query of its own.
    pub foreign_keys: Vec<Oid>,
    pub persistence: Option<Persistence>,
}

pub fn debug(backend: &Backend, message: String) {
    backend.notice(Error::notice(message).severity(Severity::Debug));
}

impl Plan {
    pub fn require(&mut self, work: Work) {
        self.work = self.work.max(work);
    }

    pub fn rewrite_for(&mut self, reason: RewriteReason) {
        self.rewrite_reasons |= reason as i32;
        self.require(Work::Rewrite);
    }

    pub fn verify_not_null(&mut self) {
        self.verifies_not_null = true;
        self.require(Work::Scan);
    }

    /// `before` is the relation as it was when the rows were stored.
    pub async fn run(&self, backend: &Rc<Backend>, before: &Arc<Relation>) -> Result<()> {
        match self.work {
            _ if before.is_partitioned() || before.is_foreign() => {}
            Work::Nothing => {}
            Work::Scan => {
                debug(backend, format!("verifying table \"{}\"", before.name));
                rows::verify(backend, before, self).await?;
            }
            Work::Rewrite => {
                event_trigger::before_rewrite(backend, before.oid, self.rewrite_reasons).await?;
                debug(backend, format!("rewriting table \"{}\"", before.name));
                rows::rewrite(backend, before, self).await?;
            }
        }
        if let Some(persistence) = self.persistence {
            storage::record_persistence(backend, before.oid, persistence).await?;
        }
        Ok(())
    }

    /// Call this once every table has its new rows. A key of a partitioned table is checked through its children.
    pub async fn check_foreign_keys(&self, backend: &Rc<Backend>) -> Result<()> {
        let catalog = backend.catalog();
        let has_rows = |key: &&Arc<Constraint>| {
            catalog.relation(key.table).is_some_and(|it| it.has_heap()) && !catalog.is_for_referenced_partition(key)
        };
        for constraint in self.foreign_keys.iter().filter_map(|oid| catalog.constraint(*oid)).filter(has_rows) {
            if let Some(key) = constraint.as_foreign_key() {
                backend.lock_relation(key.referenced, locks::SELECT_FOR).await?;
            }
            debug(backend, format!("validating foreign key constraint \"{}\"", constraint.name));
            constraints::validate(backend, constraint).await?;
        }
        Ok(())
    }
}
