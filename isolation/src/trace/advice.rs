//! The safe way to do what a statement does.

use tuplock_syntax::ast::{AlterAction, ColumnChange, ConstraintKind, RelationChange, Statement};

use super::report::Hazard;

const SET_TIMEOUT: &str = "Run SET lock_timeout = '2s' first, and retry the migration if it times out.";
const COMMIT_FIRST: &str = "Commit before this statement, so that the earlier lock is gone. With a tool that wraps each file, \
    move it to a file of its own.";
const COPY_AND_SWAP: &str = "Build a new table beside it, keep that up to date with a trigger, and swap the names. If the table \
    is small, accept this.";
const ADD_THEN_FILL: &str = "Add a plain column with no default or a constant one. Then SET DEFAULT, and fill the old rows in \
    batches.";
const NOT_VALID: &str = "Add the constraint as NOT VALID, and run VALIDATE CONSTRAINT in a later transaction.";
const NOT_NULL: &str = "Add CHECK (column IS NOT NULL) NOT VALID, and run VALIDATE CONSTRAINT in a later transaction. SET NOT \
    NULL then needs no scan.";
const USING_INDEX: &str = "Run CREATE UNIQUE INDEX CONCURRENTLY, and then ADD CONSTRAINT ... USING INDEX.";

/// `has_earlier_lock` says that a scan's lock was taken by an earlier statement.
pub fn safe_way(hazard: Hazard, query: &str, has_earlier_lock: bool) -> &'static str {
    let statement = tuplock_syntax::parse(query).ok().and_then(|mut parsed| parsed.statements.pop());
    let own = statement.and_then(|parsed| match (&parsed.statement, hazard) {
        (Statement::CreateIndex(_), _) => Some("Use CREATE INDEX CONCURRENTLY, outside a transaction block."),
        (Statement::Reindex(_), _) => Some("Use REINDEX CONCURRENTLY, outside a transaction block."),
        (Statement::Refresh(_), _) => {
            Some("Give the view a unique index, and use REFRESH MATERIALIZED VIEW CONCURRENTLY.")
        }
        (statement, _) if statement.tag() == "DROP INDEX" => {
            Some("Use DROP INDEX CONCURRENTLY, outside a transaction block.")
        }
        (_, Hazard::NoLockTimeout) => None,
        (Statement::Truncate { .. }, _) => {
            Some("DELETE the rows in batches. If nothing else uses the table, accept this.")
        }
        (Statement::Vacuum { .. } | Statement::Cluster(_), _) => {
            Some("Use a plain VACUUM, or rebuild the table online with pg_repack.")
        }
        (Statement::AlterRelation(alter), _) if let RelationChange::Actions(actions) = &alter.change => {
            actions.iter().find_map(|action| of_action(action, hazard))
        }
        _ => None,
    });
    own.unwrap_or(match hazard {
        Hazard::NoLockTimeout => SET_TIMEOUT,
        Hazard::Rewrite => COPY_AND_SWAP,
        Hazard::Scan if has_earlier_lock => COMMIT_FIRST,
        Hazard::Scan => {
            "Read the table in a transaction that holds no such lock: add constraints as NOT VALID and validate \
            them later, and build indexes CONCURRENTLY."
        }
    })
}

fn of_action(action: &AlterAction, hazard: Hazard) -> Option<&'static str> {
    match (action, hazard) {
        (AlterAction::AlterColumn { change: ColumnChange::Type { .. }, .. }, _) => {
            Some("Add a column of the new type, write to both, fill it in batches, and then drop the old one.")
        }
        (AlterAction::AddColumn { .. }, Hazard::Rewrite) => Some(ADD_THEN_FILL),
        (_, Hazard::Rewrite | Hazard::NoLockTimeout) => None,
        (AlterAction::AddColumn { .. }, _) => {
            Some("Add the column alone. Add its constraints afterwards, as NOT VALID or USING INDEX.")
        }
        (AlterAction::AlterColumn { change: ColumnChange::SetNotNull, .. }, _) => Some(NOT_NULL),
        (AlterAction::AddConstraint(constraint), _) => Some(match &constraint.kind {
            // These can be neither built concurrently nor validated later.
            ConstraintKind::Exclusion(_) => return None,
            ConstraintKind::PrimaryKey(key) | ConstraintKind::Unique(key) if key.without_overlaps => return None,
            ConstraintKind::PrimaryKey(key) if key.using_index.is_some() => NOT_NULL,
            ConstraintKind::PrimaryKey(_) | ConstraintKind::Unique(_) => USING_INDEX,
            _ => NOT_VALID,
        }),
        _ => None,
    }
}
