//! How a relation is kept: its options, statistics targets, clustering, persistence and replica identity.

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Severity, bail, error};
use tuplock_catalog::{ColumnDefault, Part, Persistence, Relation, RelationKind, ReplicaIdentity, Timing, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, NamedOption};

use super::{Alteration, rename};
use crate::create;
use crate::event_trigger::RewriteReason;
use crate::index::{self, record_replica_identity};
use crate::options::{self, Subject};
use crate::table::column;

const MAX_STATISTICS_TARGET: i16 = 10_000;

pub async fn set_options(backend: &Backend, relation: &Relation, list: &[NamedOption]) -> Result<()> {
    if relation.is_partitioned() {
        return Err(crate::table::partition::key::no_options());
    }
    let options = options::set(Subject::of(&relation.kind), &relation.options, list)?;
    if let RelationKind::View(view) = &relation.kind {
        tuplock_analyze::rewrite::require_checkable(view, &options)?;
    }
    record_options(backend, relation, options).await
}

pub async fn reset_options(backend: &Backend, relation: &Relation, list: &[NamedOption]) -> Result<()> {
    record_options(backend, relation, without(&relation.options, list)?).await
}

pub fn without(current: &[(String, String)], list: &[NamedOption]) -> Result<Vec<(String, String)>> {
    if list.iter().any(|option| option.value.is_some()) {
        bail!(SYNTAX_ERROR, "RESET must not include values for parameters");
    }
    Ok(options::reset(current, list))
}

async fn record_options(backend: &Backend, relation: &Relation, all: Vec<(String, String)>) -> Result<()> {
    backend.editor().edit_still(relation.oid, move |it: &mut Relation| it.options.clone_from(&all)).await
}

pub async fn set_statistics_by_number(
    backend: &Backend,
    index: &Relation,
    number: i16,
    target: Option<i32>,
) -> Result<()> {
    if index.as_index().is_none() {
        bail!(FEATURE_NOT_SUPPORTED, "cannot refer to non-index column by number");
    }
    match usize::try_from(number).ok().and_then(|it| it.checked_sub(1)).filter(|it| *it < index.columns.len()) {
        Some(position) => set_statistics(backend, index, position, target).await,
        None => bail!(UNDEFINED_COLUMN, "column number {number} of relation \"{}\" does not exist", index.name),
    }
}

pub async fn set_statistics(
    backend: &Backend,
    relation: &Relation,
    position: usize,
    target: Option<i32>,
) -> Result<()> {
    let target = match target {
        None | Some(-1) => None,
        Some(low @ ..0) => bail!(INVALID_PARAMETER_VALUE, "statistics target {low} is too low"),
        Some(target) => i16::try_from(target).ok().filter(|it| *it <= MAX_STATISTICS_TARGET).or_else(|| {
            let warning = error!(INVALID_PARAMETER_VALUE, "lowering statistics target to {MAX_STATISTICS_TARGET}");
            backend.notice(warning.severity(Severity::Warning));
            Some(MAX_STATISTICS_TARGET)
        }),
    };
    let (own, name) = (&relation.columns[position], &relation.name);
    if matches!(own.default, Some(ColumnDefault::Virtual(_))) {
        bail!(FEATURE_NOT_SUPPORTED, "cannot alter statistics on virtual generated column \"{}\"", own.name);
    }
    let refused = |kind: &str| {
        error!(FEATURE_NOT_SUPPORTED, "cannot alter statistics on {kind} column \"{}\" of index \"{name}\"", own.name)
    };
    match relation.as_index().map(|index| index.keys.get(position)) {
        Some(None) => Err(refused("included")),
        Some(Some(key)) if key.expr.as_row_column().is_some() => {
            Err(refused("non-expression").hint("Alter statistics on table column instead."))
        }
        _ => column::edit(backend, relation.oid, position, move |it| it.statistics_target = target).await,
    }
}

pub async fn cluster_on(backend: &Backend, table: &Relation, name: Option<&str>, mode: LockMode) -> Result<()> {
    let chosen = match name {
        Some(name) => Some(index::open_of(backend, table, name, mode).await?),
        None => None,
    };
    index::mark_clustered(backend, table, chosen.as_ref()).await
}

pub async fn set_replica_identity(backend: &Backend, table: &Relation, written: &ast::ReplicaIdentity) -> Result<()> {
    let identity = match written {
        ast::ReplicaIdentity::Default => ReplicaIdentity::Default,
        ast::ReplicaIdentity::Full => ReplicaIdentity::Full,
        ast::ReplicaIdentity::Nothing => ReplicaIdentity::Nothing,
        ast::ReplicaIdentity::Index(name) => ReplicaIdentity::Index(identifying_index(backend, table, name).await?),
    };
    if !table.is_table() {
        return Err(Error::unsupported("REPLICA IDENTITY of a materialized view"));
    }
    record_replica_identity(backend, table.oid, identity).await
}

async fn identifying_index(backend: &Backend, table: &Relation, name: &str) -> Result<Oid> {
    let relation = index::open_of(backend, table, name, locks::CREATE_INDEX).await?;
    let index = relation.require_index()?;
    if !index.unique {
        bail!(WRONG_OBJECT_TYPE, "cannot use non-unique index \"{name}\" as replica identity");
    }
    let catalog = backend.catalog();
    let is_deferrable = catalog.constraint_of_index(relation.oid).is_some_and(|it| it.timing != Timing::NotDeferrable);
    let kind = match index.key_columns() {
        _ if is_deferrable => "non-immediate",
        None => "expression",
        _ if index.predicate.is_some() => "partial",
        Some(columns) => match columns.iter().map(|it| &table.columns[*it]).find(|it| !it.not_null) {
            Some(column) => bail!(
                WRONG_OBJECT_TYPE,
                "index \"{name}\" cannot be used as replica identity because column \"{}\" is nullable",
                column.name
            ),
            None => return Ok(relation.oid),
        },
    };
    bail!(FEATURE_NOT_SUPPORTED, "cannot use {kind} index \"{name}\" as replica identity")
}

impl Alteration<'_> {
    pub(super) async fn set_persistence(&mut self, written: ast::Persistence) -> Result<()> {
        let (table, wanted, catalog) = (&self.before, create::persistence(written), self.backend.catalog());
        let (name, schema) = (&table.name, catalog.name_of(table.schema));
        if self.plan.persistence.is_some() {
            bail!(FEATURE_NOT_SUPPORTED, "cannot change persistence setting twice");
        }
        if table.persistence == Persistence::Temporary {
            let error = error!(
                INVALID_TABLE_DEFINITION,
                "cannot change logged status of table \"{name}\" because it is temporary"
            );
            return Err(error.table(schema, name));
        }
        if table.persistence == wanted {
            return Ok(());
        }
        if catalog.memberships(table.oid).next().is_some() {
            let error = error!(
                OBJECT_NOT_IN_PREREQUISITE_STATE,
                "cannot change table \"{name}\" to unlogged because it is part of a publication"
            );
            return Err(error.detail("Unlogged relations cannot be replicated."));
        }
        // A logged table must not refer to one that a crash empties.
        let (new, old, linked): (_, _, Vec<_>) = if wanted == Persistence::Permanent {
            let keys = catalog.constraints(table.oid);
            ("logged", "unlogged", keys.filter_map(|it| Some((it, it.as_foreign_key()?.referenced))).collect())
        } else {
            ("unlogged", "logged", catalog.foreign_keys_to(table.oid).map(|(it, _)| (it, it.table)).collect())
        };
        for (key, other) in linked.into_iter().filter(|(_, other)| *other != table.oid) {
            self.backend.lock_relation(other, locks::SELECT).await?;
            if let Some(other) = self.backend.catalog().relation(other).filter(|it| it.persistence != wanted) {
                let error = error!(
                    INVALID_TABLE_DEFINITION,
                    "could not change table \"{name}\" to {new} because it references {old} table \"{}\"", other.name
                );
                return Err(error.table(schema, name).constraint(&key.name));
            }
            self.backend.unlock_relation(other, locks::SELECT);
        }
        self.plan.persistence = Some(wanted);
        if table.has_heap() {
            self.plan.rewrite_for(RewriteReason::Persistence);
        }
        Ok(())
    }
}

/// A table's indexes and its own sequences follow it.
pub async fn record_persistence(backend: &Backend, oid: Oid, persistence: Persistence) -> Result<()> {
    let catalog = backend.catalog();
    let parts = catalog.indexes(oid).map(|(index, _)| index).chain(rename::owned_sequences(&catalog, oid));
    for oid in [oid].into_iter().chain(parts.map(|it| it.oid)) {
        backend.lock_relation(oid, locks::ALTER).await?;
        if catalog.open(oid)?.as_sequence().is_some() {
            backend.lock_relation(oid, locks::NEXTVAL).await?;
        }
        backend.editor().edit(oid, Part::Main, move |it: &mut Relation| it.persistence = persistence).await?;
    }
    Ok(())
}
