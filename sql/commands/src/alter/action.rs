//! The rules for each action: its lock, its pass, and the kinds of relation that it applies to.

use tuplock_base::{Result, error};
use tuplock_catalog::{Relation, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{
    AlterAction, AlterRelation, ColumnChange, ConstraintKind, DetachMode, Firing, ObjectKind, Persistence,
    RelationChange,
};

use crate::{lookup, options};

pub fn statement_lock(statement: &AlterRelation) -> LockMode {
    match &statement.change {
        RelationChange::Actions(actions) => strongest(actions.iter().map(lock)),
        RelationChange::Rename(_) if statement.kind == ObjectKind::Index => locks::RENAME_INDEX,
        RelationChange::SequenceOptions(_) => locks::ALTER_SEQUENCE,
        RelationChange::Attach { .. }
        | RelationChange::Detach { mode: DetachMode::Concurrently | DetachMode::Finalize, .. } => locks::ATTACH,
        _ => locks::ALTER,
    }
}

fn lock(action: &AlterAction) -> LockMode {
    use {AlterAction as Table, ColumnChange as Column};
    match action {
        Table::ValidateConstraint(_) => locks::VALIDATE_CONSTRAINT,
        Table::EnableTriggers { .. } => locks::TRIGGER,
        Table::AddConstraint(it) if matches!(it.kind, ConstraintKind::ForeignKey(_)) => locks::ADD_FOREIGN_KEY,
        Table::AlterColumn {
            change: Column::SetStatistics(_) | Column::SetOptions(_) | Column::ResetOptions(_),
            ..
        }
        | Table::SetStatisticsByNumber { .. }
        | Table::ClusterOn(_) => locks::ALTER_TUNING,
        Table::SetOptions(list) | Table::ResetOptions(list) => strongest(list.iter().map(options::lock_for)),
        _ => locks::ALTER,
    }
}

fn strongest(modes: impl Iterator<Item = LockMode>) -> LockMode {
    modes.max().unwrap_or(locks::ALTER)
}

/// The order in which the catalog is changed. Within a pass it is the written order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Pass {
    /// Checks an action against a table below the one that is named.
    Prepare,
    Drop,
    Retype,
    AddColumn,
    SetExpression,
    /// Rebuilds the indexes and constraints of the columns that have changed.
    Rebuild,
    /// Sorts the written constraints into the next four passes, after the constraints of new columns.
    SortConstraints,
    NotNull,
    KeyOnIndex,
    Key,
    OtherConstraint,
    Rest,
}

pub fn pass(action: &AlterAction) -> Pass {
    use {AlterAction::*, ColumnChange::*};
    match action {
        DropColumn { .. } | DropConstraint { .. } => Pass::Drop,
        AddColumn { .. } => Pass::AddColumn,
        AddConstraint(_) => Pass::SortConstraints,
        AlterColumn { change, .. } => match change {
            DropDefault | DropNotNull | DropExpression { .. } | DropIdentity { .. } => Pass::Drop,
            Type { .. } => Pass::Retype,
            SetExpression(_) => Pass::SetExpression,
            SetNotNull => Pass::NotNull,
            SetDefault(_) | AddIdentity(_) => Pass::OtherConstraint,
            _ => Pass::Rest,
        },
        _ => Pass::Rest,
    }
}

pub fn require_applies(action: &AlterAction, relation: &Relation) -> Result<()> {
    let (name, others) = name_and_kinds(action);
    let needs_storage = matches!(action, AlterAction::SetPersistence(_))
        || relation.as_index().is_some() && matches!(action, AlterAction::SetOptions(_) | AlterAction::ResetOptions(_));
    let is_of_kind = (relation.is_table() || relation.is_composite_type())
        && if relation.is_foreign() { suits_foreign_table(action) } else { others != [ObjectKind::ForeignTable] }
        || others.iter().any(|kind| lookup::noun(*kind) == relation.noun());
    if is_of_kind && !(needs_storage && relation.is_partitioned()) {
        return Ok(());
    }
    Err(error!(WRONG_OBJECT_TYPE, "ALTER action {name} cannot be performed on relation \"{}\"", relation.name)
        .detail(relation.wrong_kind_detail()))
}

fn suits_foreign_table(action: &AlterAction) -> bool {
    use AlterAction::*;
    let is_about_storage = matches!(
        action,
        SetOptions(_) | ResetOptions(_) | ClusterOn(_) | SetPersistence(_) | SetAccessMethod(_) | SetTablespace(_)
    );
    !is_about_storage
        && !matches!(action, RowSecurity(_) | ForceRowSecurity(_) | ReplicaIdentity(_) | OfType(_) | EnableRule { .. })
}

/// What messages call an action, and what it applies to other than tables.
fn name_and_kinds(action: &AlterAction) -> (&'static str, &'static [ObjectKind]) {
    use ObjectKind::{ForeignTable, Index, MaterializedView, Sequence, View};
    use {AlterAction as Table, ColumnChange as Column};
    match action {
        Table::AddColumn { .. } => ("ADD COLUMN", &[]),
        Table::DropColumn { .. } => ("DROP COLUMN", &[]),
        Table::AlterColumn { change, .. } => match change {
            Column::Type { .. } => ("ALTER COLUMN ... SET DATA TYPE", &[]),
            Column::SetDefault(_) | Column::DropDefault => ("ALTER COLUMN ... SET DEFAULT", &[View]),
            Column::SetNotNull => ("ALTER COLUMN ... SET NOT NULL", &[]),
            Column::DropNotNull => ("ALTER COLUMN ... DROP NOT NULL", &[]),
            Column::SetExpression(_) => ("ALTER COLUMN ... SET EXPRESSION", &[]),
            Column::DropExpression { .. } => ("ALTER COLUMN ... DROP EXPRESSION", &[]),
            Column::AddIdentity(_) => ("ALTER COLUMN ... ADD IDENTITY", &[View]),
            Column::SetIdentity { .. } => ("ALTER COLUMN ... SET", &[View]),
            Column::DropIdentity { .. } => ("ALTER COLUMN ... DROP IDENTITY", &[View]),
            Column::SetStatistics(_) => ("ALTER COLUMN ... SET STATISTICS", &[MaterializedView, Index]),
            Column::SetOptions(_) => ("ALTER COLUMN ... SET", &[MaterializedView]),
            Column::ResetOptions(_) => ("ALTER COLUMN ... RESET", &[MaterializedView]),
            Column::SetStorage(_) => ("ALTER COLUMN ... SET STORAGE", &[MaterializedView]),
            Column::ForeignOptions(_) => ("ALTER COLUMN ... OPTIONS", &[ForeignTable]),
            Column::SetCompression(_) => ("ALTER COLUMN ... SET COMPRESSION", &[MaterializedView]),
        },
        Table::SetStatisticsByNumber { .. } => ("ALTER COLUMN ... SET STATISTICS", &[MaterializedView, Index]),
        Table::AddConstraint(_) => ("ADD CONSTRAINT", &[]),
        Table::AlterConstraint(_) => ("ALTER CONSTRAINT", &[]),
        Table::ValidateConstraint(_) => ("VALIDATE CONSTRAINT", &[]),
        Table::DropConstraint { .. } => ("DROP CONSTRAINT", &[]),
        Table::SetOptions(_) => ("SET", &[View, MaterializedView, Index]),
        Table::ResetOptions(_) => ("RESET", &[View, MaterializedView, Index]),
        Table::ClusterOn(Some(_)) => ("CLUSTER ON", &[MaterializedView]),
        Table::ClusterOn(None) => ("SET WITHOUT CLUSTER", &[MaterializedView]),
        Table::SetPersistence(Persistence::Permanent) => ("SET LOGGED", &[Sequence]),
        Table::SetPersistence(_) => ("SET UNLOGGED", &[Sequence]),
        Table::SetAccessMethod(_) => ("SET ACCESS METHOD", &[MaterializedView]),
        Table::ForeignOptions(_) => ("OPTIONS", &[ForeignTable]),
        Table::SetTablespace(_) => ("SET TABLESPACE", &[MaterializedView, Index]),
        Table::EnableTriggers { firing, .. } => match firing {
            Firing::Origin => ("ENABLE TRIGGER", &[]),
            Firing::Replica => ("ENABLE REPLICA TRIGGER", &[]),
            Firing::Always => ("ENABLE ALWAYS TRIGGER", &[]),
            Firing::Disabled => ("DISABLE TRIGGER", &[]),
        },
        Table::OfType(name) => (if name.is_some() { "OF" } else { "NOT OF" }, &[]),
        Table::EnableRule { firing, .. } => match firing {
            Firing::Origin => ("ENABLE RULE", &[]),
            Firing::Replica => ("ENABLE REPLICA RULE", &[]),
            Firing::Always => ("ENABLE ALWAYS RULE", &[]),
            Firing::Disabled => ("DISABLE RULE", &[]),
        },
        Table::Inherit(_) => ("INHERIT", &[]),
        Table::NoInherit(_) => ("NO INHERIT", &[]),
        Table::RowSecurity(true) => ("ENABLE ROW SECURITY", &[]),
        Table::RowSecurity(false) => ("DISABLE ROW SECURITY", &[]),
        Table::ForceRowSecurity(true) => ("FORCE ROW SECURITY", &[]),
        Table::ForceRowSecurity(false) => ("NO FORCE ROW SECURITY", &[]),
        Table::SetWithoutOids => ("SET WITHOUT OIDS", &[]),
        Table::Owner(_) => ("OWNER TO", &[View, MaterializedView, Index, Sequence]),
        Table::ReplicaIdentity(_) => ("REPLICA IDENTITY", &[MaterializedView]),
    }
}
