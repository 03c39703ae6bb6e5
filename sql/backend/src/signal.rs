//! Who may cancel or end whose session.

use tuplock_base::{Result, error};
use tuplock_catalog::bootstrap;
use tuplock_lockmgr::ProcKind;

use crate::activity::Activity;
use crate::backend::Backend;

pub fn require_may_terminate(backend: &Backend, target: &Activity) -> Result<()> {
    require_may_signal(
        backend,
        target,
        "terminate process",
        ["terminate processes", "process is being terminated", "terminate this process"],
    )
}

pub fn require_may_signal(
    backend: &Backend,
    target: &Activity,
    what: &str,
    [any, whose, this]: [&str; 3],
) -> Result<()> {
    let (catalog, user) = (backend.catalog(), backend.current_user());
    let has = |role| catalog.has_privileges_of(user, role);
    let verb = what.split(' ').next().unwrap_or(what);
    let detail = if target.proc.kind() == ProcKind::Autovacuum {
        (!has(bootstrap::SIGNAL_AUTOVACUUM_WORKER)).then(|| {
            format!(
                "Only roles with privileges of the \"pg_signal_autovacuum_worker\" role may {verb} autovacuum workers."
            )
        })
    } else if catalog.is_superuser(target.login) && !catalog.is_superuser(user) {
        Some(format!("Only roles with the SUPERUSER attribute may {any} of roles with the SUPERUSER attribute."))
    } else {
        (!has(target.login) && !has(bootstrap::SIGNAL_BACKEND)).then(|| {
            format!("Only roles with privileges of the role whose {whose} or with privileges of the \"pg_signal_backend\" role may {this}.")
        })
    };
    detail.map_or(Ok(()), |detail| Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to {what}").detail(detail)))
}
