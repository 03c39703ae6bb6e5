//! What the server needs to know of an engine before a client has a session.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use tuplock_base::{Error, Oid, Result};
use tuplock_lockmgr::ProcKind;

use crate::backend::{Backend, Origin};
use crate::catalog::overlay::Part;
use crate::catalog::{Role, bootstrap};
use crate::client::NoClient;
use crate::commands::role;
use crate::commands::role::password::{self, Verifier};
use crate::engine::Engine;
use crate::log::{Peer, ProcessLog};

/// What a role must prove.
pub enum Password {
    NoSuchRole,
    None,
    Expired(Verifier),
    Valid(Verifier),
}

/// The settings that govern a login.
pub struct LoginSettings {
    pub timeout: Duration,
    pub max_connections: u32,
    pub scram_iterations: u32,
}

impl Engine {
    pub fn password(&self, user: &str) -> Password {
        let shared = self.catalog.cluster().catalog(Oid::INVALID);
        let Some(role) = shared.role_named(user) else { return Password::NoSuchRole };
        let now = self.clock.now().unix_micros();
        match role.password.as_deref().and_then(Verifier::parse) {
            None => Password::None,
            Some(it) if role.valid_until.as_ref().is_some_and(|end| end.as_unix_micros() < now) => {
                Password::Expired(it)
            }
            Some(it) => Password::Valid(it),
        }
    }

    /// The name of the role that the server was made with.
    pub fn first_superuser(&self) -> String {
        self.catalog.cluster().catalog(Oid::INVALID).name_of(bootstrap::SUPERUSER).into()
    }

    pub fn first_superuser_has_password(&self) -> bool {
        self.catalog.cluster().catalog(Oid::INVALID).role(bootstrap::SUPERUSER).is_some_and(|it| it.password.is_some())
    }

    /// As `initdb` does with its `--username` and `--pwfile`. No session may be open.
    pub async fn set_first_superuser(self: &Arc<Self>, name: &str, password: Option<&str>) -> Result<()> {
        let (kind, login, client) = (ProcKind::Client, bootstrap::SUPERUSER, Rc::new(NoClient));
        let backend = Backend::new(self, Origin { kind, database: bootstrap::POSTGRES, login, address: None, client });
        backend.begin();
        role::require_ordinary_name(name)?;
        let (name, password) = (name.to_owned(), password::stored_form(&backend, password.unwrap_or("")).await?);
        let edit = move |role: &mut Role| (role.name, role.password) = (name.clone(), password.clone());
        backend.editor().edit(login, Part::Main, edit).await?;
        backend.commit().await
    }

    pub fn login_settings(&self) -> LoginSettings {
        let values = self.settings.values();
        let (max_connections, scram_iterations) = (values.max_connections, values.scram_iterations);
        LoginSettings { timeout: values.authentication_timeout, max_connections, scram_iterations }
    }

    /// Writes to the server log, under pid 0.
    pub fn log_without_session(&self, report: &Error) {
        self.log.write(report);
    }

    /// Gives a new connection its pid, and its way to the log.
    pub fn log_for_connection(&self, peer: Peer) -> Arc<ProcessLog> {
        self.log.open(self.sessions.new_pid(), Some(ProcKind::Client), peer)
    }
}
