//! What a server with segments refuses to do.

use tuplock_base::{Error, Result, bail};
use tuplock_syntax::ast::Statement;

use super::ClusterRole;
use crate::backend::Backend;

/// What works only on one node, and cannot be told from the kind of its statement.
#[derive(Clone, Copy)]
pub enum OneNodeFeature {
    CurrentOf,
    DeferrableUnique,
    DetachConcurrently,
    /// Opening a table's own heap. The coordinator's is empty, so it would give wrong answers.
    DirectHeapAccess,
    ExportSnapshot,
    Pgrowlocks,
    PrepareTransaction,
    ReindexConcurrently,
}

impl OneNodeFeature {
    #[inline]
    pub fn require(self, backend: &Backend) -> Result<()> {
        use OneNodeFeature::*;
        Err(match (self, &backend.role) {
            (_, ClusterRole::Alone)
            | (DirectHeapAccess | Pgrowlocks, ClusterRole::Utility)
            | (DirectHeapAccess, ClusterRole::Worker) => {
                return Ok(());
            }
            (CurrentOf, _) => refusal("WHERE CURRENT OF"),
            (DeferrableUnique, _) => refusal("a deferrable unique constraint"),
            (DetachConcurrently, _) => refusal("DETACH PARTITION CONCURRENTLY"),
            (DirectHeapAccess, _) => refusal("this command"),
            (ExportSnapshot, _) => refusal("exporting a snapshot"),
            (Pgrowlocks, _) => {
                Error::unsupported("pgrowlocks on the coordinator").hint("Use a utility session on a segment.")
            }
            (PrepareTransaction, _) => refusal("PREPARE TRANSACTION"),
            (ReindexConcurrently, _) => refusal("REINDEX CONCURRENTLY"),
        })
    }
}

/// Checks that a command can run on this node, and gives one that changes the catalog its distributed id.
pub fn admit_command(backend: &Backend, statement: &Statement) -> Result<()> {
    use Statement::*;
    match statement {
        _ if matches!(backend.role, ClusterRole::Alone) => Ok(()),
        CreateIndex(it) if it.concurrently => Err(refusal("CREATE INDEX CONCURRENTLY")),
        Drop(it) if it.concurrently => Err(refusal("DROP INDEX CONCURRENTLY")),
        Refresh(it) if it.concurrently => Err(refusal("REFRESH MATERIALIZED VIEW CONCURRENTLY")),
        CreateRule(it) if it.event.is_some() => Err(refusal("a rule")),
        CreateTrigger(_) => Err(refusal("a trigger")),
        Lock { .. } | Explain { .. } | Copy(_) | Checkpoint | AlterSystem(_) | Do { .. } | Call(_) => Ok(()),
        _ if backend.is_dispatcher() => backend.participants().assign_dxid(),
        // All nodes share one catalog, so none can change it for itself.
        _ => Err(Error::unsupported(format_args!("{} on a single node of a cluster", statement.tag()))),
    }
}

/// A function that runs on a segment would see only the rows that are there.
pub fn require_no_worker(backend: &Backend, relation: &str) -> Result<()> {
    if backend.is_worker() {
        bail!(
            FEATURE_NOT_SUPPORTED,
            "function cannot execute on a QE slice because it accesses relation \"{relation}\""
        );
    }
    Ok(())
}

#[cold]
fn refusal(what: &str) -> Error {
    Error::unsupported(format_args!("{what} with segments"))
}
