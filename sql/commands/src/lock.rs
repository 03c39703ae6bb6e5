//! `LOCK TABLE`. Locking a view also locks all that it reads, and locking a parent its children.

use tuplock_backend::{Backend, OnBusy};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::tree::Node;
use tuplock_catalog::{NameScope, Privileges, Relation, RelationKind};
use tuplock_executor::partition::descendants;
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast;

pub async fn run(
    backend: &Backend,
    relations: &[ast::Relation],
    mode: ast::TableLockMode,
    on_busy: OnBusy,
) -> Result<()> {
    if !backend.transaction.block.is_open() {
        bail!(NO_ACTIVE_SQL_TRANSACTION, "LOCK TABLE can only be used in transaction blocks");
    }
    // Both enums list the modes from weakest to strongest.
    let (mode, user) = (LockMode::ALL[mode as usize], backend.current_user());
    for ast::Relation { name, only } in relations {
        let check = async |relation: &std::sync::Arc<Relation>| {
            if !is_lockable(relation) || relation.is_foreign() {
                return Err(error!(WRONG_OBJECT_TYPE, "cannot lock relation \"{}\"", relation.name)
                    .detail(relation.wrong_kind_detail()));
            }
            require_privilege(backend, user, relation, mode)
        };
        let relation =
            backend.try_open_relation(name, mode, on_busy, check).await?.ok_or_else(|| backend.not_found(name))?;
        lock_under(backend, &relation, mode, on_busy).await?;
        if !only {
            lock_descendants(backend, relation.oid, mode, on_busy).await?;
        }
    }
    Ok(())
}

fn is_lockable(relation: &Relation) -> bool {
    matches!(relation.kind, RelationKind::Table(_) | RelationKind::View(_) | RelationKind::System(_))
}

fn require_privilege(backend: &Backend, user: Oid, relation: &Relation, mode: LockMode) -> Result<()> {
    let mut enough = Privileges::MAINTAIN | Privileges::UPDATE | Privileges::DELETE | Privileges::TRUNCATE;
    if mode <= LockMode::RowExclusive {
        enough = enough | Privileges::INSERT;
    }
    if mode == LockMode::AccessShare {
        enough = enough | Privileges::SELECT;
    }
    backend.catalog().require_any(user, relation, enough)
}

/// Locks what a view reads, depth first, as each view's owner.
async fn lock_under(backend: &Backend, top: &Relation, mode: LockMode, on_busy: OnBusy) -> Result<()> {
    let reads = |view: &Relation| {
        let RelationKind::View(query) = &view.kind else { return Vec::new() };
        let user = if view.is_set("security_invoker") { backend.current_user() } else { view.owner };
        Node::Query(&query.query).tables().iter().rev().map(|table| (table.oid, table.only, user)).collect()
    };
    let (mut pending, mut seen) = (reads(top), vec![top.oid]);
    while let Some((oid, only, user)) = pending.pop() {
        let Some(relation) =
            backend.catalog().relation(oid).filter(|it| is_lockable(it) && !seen.contains(&oid)).cloned()
        else {
            continue;
        };
        seen.push(oid);
        require_privilege(backend, user, &relation, mode)?;
        lock(backend, &relation, mode, on_busy).await?;
        if !only {
            lock_descendants(backend, oid, mode, on_busy).await?;
        }
        pending.extend(reads(backend.catalog().open(oid)?));
    }
    Ok(())
}

/// The privilege on the parent is enough to lock its descendants.
async fn lock_descendants(backend: &Backend, parent: Oid, mode: LockMode, on_busy: OnBusy) -> Result<()> {
    for child in descendants(backend, parent) {
        lock(backend, &child, mode, on_busy).await?;
        if backend.catalog().relation(child.oid).is_none() {
            backend.unlock_relation(child.oid, mode);
        }
    }
    Ok(())
}

async fn lock(backend: &Backend, relation: &Relation, mode: LockMode, on_busy: OnBusy) -> Result<()> {
    if on_busy == OnBusy::Wait {
        backend.lock_relation(relation.oid, mode).await?;
    } else if !backend.try_lock_relation(relation.oid, mode)? {
        bail!(LOCK_NOT_AVAILABLE, "could not obtain lock on relation \"{}\"", relation.name);
    }
    Ok(())
}
