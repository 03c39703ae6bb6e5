//! What the server needs to know of an engine before a client has a session.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::{Engine, NoClient, Origin};
use tuplock_base::{Oid, Result};
use tuplock_catalog::{Part, Role, bootstrap};
use tuplock_commands::role;
use tuplock_commands::role::password::{self, Verifier};
use tuplock_commands::transaction;
use tuplock_lockmgr::ProcKind;

use crate::start::connect;

/// The password that a role must give to log in.
pub enum Password {
    NoSuchRole,
    None,
    Expired(Verifier),
    Valid(Verifier),
}

pub fn password_of(engine: &Engine, user: &str) -> Password {
    let shared = engine.catalog.cluster().catalog(Oid::INVALID);
    let Some(role) = shared.role_named(user) else { return Password::NoSuchRole };
    let now = engine.clock.now().unix_micros();
    match role.password.as_deref().and_then(Verifier::parse) {
        None => Password::None,
        Some(it) if role.valid_until.as_ref().is_some_and(|end| end.as_unix_micros() < now) => Password::Expired(it),
        Some(it) => Password::Valid(it),
    }
}

/// Sets up the first superuser, as `initdb` does with `--username` and `--pwfile`. No session may be open.
pub async fn set_first_superuser(engine: &Arc<Engine>, name: &str, password: Option<&str>) -> Result<()> {
    let (kind, login, client) = (ProcKind::Client, bootstrap::SUPERUSER, Rc::new(NoClient));
    let backend = connect(engine, Origin { kind, database: bootstrap::POSTGRES, login, address: None, client }, None);
    backend.begin();
    role::require_ordinary_name(name)?;
    let (name, password) = (name.to_owned(), password::stored_form(&backend, password.unwrap_or("")).await?);
    let edit = move |role: &mut Role| (role.name, role.password) = (name.clone(), password.clone());
    backend.editor().edit(login, Part::Main, edit).await?;
    transaction::commit(&backend).await
}
