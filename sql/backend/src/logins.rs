//! What a server tells its listener before a session exists.

use std::sync::Arc;
use std::time::Duration;

use tuplock_base::{Error, Oid};
use tuplock_catalog::bootstrap;
use tuplock_lockmgr::ProcKind;

use crate::engine::Engine;
use crate::log::{Peer, ProcessLog};

/// The settings that govern a login.
pub struct LoginSettings {
    pub timeout: Duration,
    pub max_connections: u32,
    pub scram_iterations: u32,
}

impl Engine {
    /// The name of the role that the server was made with.
    pub fn first_superuser(&self) -> String {
        self.catalog.cluster().catalog(Oid::INVALID).name_of(bootstrap::SUPERUSER).into()
    }

    pub fn first_superuser_has_password(&self) -> bool {
        self.catalog.cluster().catalog(Oid::INVALID).role(bootstrap::SUPERUSER).is_some_and(|it| it.password.is_some())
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
