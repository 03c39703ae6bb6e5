//! `VACUUM`, `ANALYZE` and `CLUSTER`: which tables they go through, and in which transactions.
//!
//! They list their tables first, and then give each a transaction of its own, so that no lock is held longer than its
//! table takes. A table that is gone by its turn, or that the user may not maintain, is skipped with a warning.

mod analyze;
mod cluster;
pub mod import;
mod request;
mod vacuum;

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::catalog_row::CatalogRow;
use tuplock_backend::{Backend, OnBusy};
use tuplock_base::{Error, Oid, Result, Severity, SqlState, error};
use tuplock_catalog::{NameScope, Privileges, Relation, locks};
use tuplock_executor::partition::descendants;
use tuplock_lockmgr::{LockMode, ProcKind};
use tuplock_syntax::ast::{NamedOption, VacuumTable};

pub use cluster::cluster;
pub use request::{Request, Vacuum};

use crate::lookup::is_maintainable;
use crate::transaction;

/// A table on the list.
pub struct Target<'a> {
    pub oid: Oid,
    /// This is `None` if the statement did not name the table.
    pub written: Option<&'a VacuumTable>,
    /// The table is a descendant of the one that the statement names.
    pub is_child: bool,
}

pub async fn vacuum(backend: &Rc<Backend>, options: &[NamedOption], tables: &[VacuumTable]) -> Result<()> {
    let request = Request::of_vacuum(options, tables)?;
    backend.transaction.block.forbid("VACUUM")?;
    if request.vacuum.is_none() {
        return Ok(());
    }
    let targets = list(backend, &request, tables).await?;
    each_in_its_own_transactions(backend, &request, &targets).await?;
    // PostgreSQL now sets `datfrozenxid`.
    if request.skips_database_stats {
        Ok(())
    } else {
        CatalogRow::of_database(backend.database).await_in_place(backend).await
    }
}

pub async fn analyze(backend: &Rc<Backend>, options: &[NamedOption], tables: &[VacuumTable]) -> Result<()> {
    let request = Request::of_analyze(options)?;
    let targets = list(backend, &request, tables).await?;
    if targets.len() > 1 && !backend.transaction.block.is_open() {
        backend.transaction.block.forbid("ANALYZE")?;
        return each_in_its_own_transactions(backend, &request, &targets).await;
    }
    for target in &targets {
        analyze::table(backend, &request, target).await?;
    }
    Ok(())
}

/// Commits the current transaction first, and leaves a new one open.
pub async fn each_in_its_own_transactions(
    backend: &Rc<Backend>,
    request: &Request,
    targets: &[Target<'_>],
) -> Result<()> {
    transaction::commit_and_begin(backend).await?;
    for target in targets {
        let mut goes_on = true;
        if let Some(vacuum) = &request.vacuum {
            let insist = |it| backend.stores().holders().for_each(|node| node.proc.set_prevents_wraparound(it));
            insist(vacuum.prevents_wraparound);
            goes_on = vacuum::table(backend, request, vacuum, target).await?;
            transaction::commit_and_begin(backend).await?;
            insist(false);
        }
        if request.analyze && goes_on {
            let _snapshot = backend.hold_snapshot()?;
            analyze::table(backend, request, target).await?;
            transaction::commit_and_begin(backend).await?;
        }
    }
    Ok(())
}

/// Each name is resolved under a weak lock, which is given up at once.
async fn list<'a>(backend: &Backend, request: &Request, tables: &'a [VacuumTable]) -> Result<Vec<Target<'a>>> {
    let (verb, mut targets) = (if request.vacuum.is_some() { "vacuum" } else { "analyze" }, Vec::new());
    if tables.is_empty() {
        let catalog = backend.catalog();
        let permitted =
            catalog.relations().filter(|it| it.has_rows() && !it.is_foreign() && permits(backend, it, verb));
        targets.extend(permitted.map(|it| Target { oid: it.oid, written: None, is_child: false }));
    }
    for table in tables {
        let name = &table.relation.name;
        if let Some(toast) = backend.find_toast(&backend.catalog(), name)? {
            targets.push(Target { oid: toast.oid, written: Some(table), is_child: false });
            continue;
        }
        let found = match backend.try_open_relation(name, locks::SELECT, request.on_busy, async |_| Ok(())).await {
            Err(error) if request.on_busy == OnBusy::Fail && error.code == SqlState::LOCK_NOT_AVAILABLE => {
                warn(backend, skipping_locked(verb, &name.name));
                continue;
            }
            found => found?.ok_or_else(|| backend.not_found(name))?,
        };
        targets.extend(permits(backend, &found, verb).then_some(Target {
            oid: found.oid,
            written: Some(table),
            is_child: false,
        }));
        if !table.relation.only {
            let below = descendants(backend, found.oid);
            targets.extend(below.iter().map(|it| Target { oid: it.oid, written: Some(table), is_child: true }));
        } else if found.is_partitioned() && request.vacuum.is_some() {
            warn(backend, error!(WARNING, "VACUUM ONLY of partitioned table \"{}\" has no effect", name.name));
        }
        backend.unlock_relation(found.oid, locks::SELECT);
    }
    Ok(targets)
}

fn skipping_locked(verb: &str, name: &str) -> Error {
    error!(LOCK_NOT_AVAILABLE, "skipping {verb} of \"{name}\" --- lock not available")
}

fn warn(backend: &Backend, warning: Error) {
    backend.notice(warning.severity(Severity::Warning));
}

/// Warns and returns false if the user lacks the privilege. A database's owner may vacuum and analyze all in it.
fn permits(backend: &Backend, relation: &Relation, verb: &str) -> bool {
    let (catalog, user) = (backend.catalog(), backend.current_user());
    let permitted = backend.proc.kind() == ProcKind::Autovacuum
        || owns_database(backend) && verb != "cluster"
        || catalog.relation_privileges(user, relation).contains(Privileges::MAINTAIN);
    if !permitted {
        warn(backend, error!(WARNING, "permission denied to {verb} \"{}\", skipping it", relation.name));
    }
    permitted
}

fn owns_database(backend: &Backend) -> bool {
    let catalog = backend.catalog();
    catalog.database(backend.database).is_some_and(|it| catalog.has_privileges_of(backend.current_user(), it.owner))
}

/// Locks a table when its turn has come. Returns `None` if it is to be skipped.
async fn open(
    backend: &Backend,
    request: &Request,
    target: &Target<'_>,
    verb: &str,
    mode: LockMode,
) -> Result<Option<Arc<Relation>>> {
    let name = target.written.filter(|_| !target.is_child).map(|it| &it.relation.name.name);
    if request.on_busy == OnBusy::Wait {
        backend.lock_relation(target.oid, mode).await?;
    } else if !backend.try_lock_relation(target.oid, mode)? {
        name.into_iter().for_each(|name| warn(backend, skipping_locked(verb, name)));
        return Ok(None);
    }
    match (backend.catalog().relation(target.oid), name) {
        (None, None) => {}
        (None, Some(name)) => {
            warn(backend, error!(UNDEFINED_TABLE, "skipping {verb} of \"{name}\" --- relation no longer exists"));
        }
        (Some(relation), _) if !permits(backend, relation, verb) => {}
        (Some(relation), Some(_)) if verb == "analyze" && relation.is_foreign() => relation.require_not_foreign()?,
        (Some(relation), None) if verb == "analyze" && relation.is_foreign() => {}
        (Some(relation), _) if !is_maintainable(relation) || relation.is_toast() && verb != "vacuum" => {
            let name = &relation.name;
            warn(backend, error!(WARNING, "skipping \"{name}\" --- cannot {verb} non-tables or special system tables"));
        }
        (Some(relation), _) if backend.proc.kind() == ProcKind::Client && backend.is_temporary_of_another(relation) => {
        }
        (Some(relation), _) => return Ok(Some(relation.clone())),
    }
    backend.unlock_relation(target.oid, mode);
    Ok(None)
}
