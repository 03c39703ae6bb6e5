//! Starts a session: its role, its database, and the settings that it begins with.

use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::client::Client;
use tuplock_backend::{Activity, Backend, Engine, Origin};
use tuplock_base::{Oid, Result, Severity, bail, error};
use tuplock_catalog::{Database, Namespace, Privileges, Role};
use tuplock_commands::transaction;
use tuplock_lockmgr::{LockMode, ProcKind};
use tuplock_settings::{Privilege, Source};

use super::Session;
use crate::start::connect;

#[derive(Clone)]
pub struct Login {
    pub user: String,
    pub database: String,
    /// The name and value of each setting that the client asks for.
    pub settings: Vec<(String, String)>,
    pub address: Option<SocketAddr>,
}

impl Session {
    /// Logs a client in. An error is fatal, and has not been sent to the client.
    pub async fn open(engine: &Arc<Engine>, login: Login, client: Rc<dyn Client>) -> Result<Session> {
        Session::open_at(engine, None, login, client).await
    }

    /// Logs in a client that came to a segment's port or, with `None`, to the server's own.
    pub async fn open_at(
        engine: &Arc<Engine>,
        segment: Option<u16>,
        login: Login,
        client: Rc<dyn Client>,
    ) -> Result<Session> {
        open(engine, segment, login, client).await.map_err(|error| error.severity(Severity::Fatal))
    }
}

async fn open(engine: &Arc<Engine>, segment: Option<u16>, login: Login, client: Rc<dyn Client>) -> Result<Session> {
    let only = engine.utility_node(segment, &login.settings)?;
    let shared = engine.catalog.cluster().catalog(Oid::INVALID);
    let Login { user, database: name, settings, address } = login;
    let role = shared
        .role_named(&user)
        .ok_or_else(|| error!(INVALID_AUTHORIZATION_SPECIFICATION, "role \"{user}\" does not exist"))?;
    if !role.login {
        bail!(INVALID_AUTHORIZATION_SPECIFICATION, "role \"{user}\" is not permitted to log in");
    }
    let missing = || error!(INVALID_CATALOG_NAME, "database \"{name}\" does not exist");
    let oid = shared.database_named(&name).ok_or_else(missing)?.oid;
    let origin = Origin { kind: ProcKind::Client, database: oid, login: role.oid, address, client };
    let backend = connect(engine, origin, only);
    backend.begin();
    // Whoever drops, renames or copies the database holds a lock that this waits for.
    backend.lock(backend.object_tag(Namespace::Databases, oid), LockMode::RowExclusive).await?;
    let database = backend.catalog().database_named(&name).filter(|it| it.oid == oid).cloned();
    let database = database.ok_or_else(|| missing().detail("It seems to have just been dropped or renamed."))?;
    check_access(&backend, role, &database)?;
    transaction::commit(&backend).await?;
    apply_settings(&backend, role, &database, &settings)?;
    tuplock_commands::event_trigger::on_login(&backend).await?;
    Ok(Session { backend, block: Default::default(), plans: Default::default() })
}

/// Checks that the role may connect. The counts of connections include the new session.
fn check_access(backend: &Backend, role: &Role, database: &Database) -> Result<()> {
    let count = |test: &dyn Fn(&Activity) -> bool| {
        backend.engine.sessions.count(|it| it.proc.kind() == ProcKind::Client && test(it)) as u32
    };
    let (values, all, name) = (backend.session.settings.values(), count(&|_| true), &database.name);
    if all > values.max_connections {
        bail!(TOO_MANY_CONNECTIONS, "sorry, too many clients already");
    }
    if !database.allows_connections {
        bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "database \"{name}\" is not currently accepting connections");
    }
    if role.superuser {
        return Ok(());
    }
    if all + values.superuser_reserved_connections > values.max_connections {
        bail!(TOO_MANY_CONNECTIONS, "remaining connection slots are reserved for roles with the SUPERUSER attribute");
    }
    if role.connection_limit.is_some_and(|limit| count(&|it| it.login == role.oid) > limit) {
        bail!(TOO_MANY_CONNECTIONS, "too many connections for role \"{}\"", role.name);
    }
    if !backend.catalog().database_privileges(role.oid, database).contains(Privileges::CONNECT) {
        return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied for database \"{name}\"")
            .detail("User does not have CONNECT privilege."));
    }
    if database.connection_limit.is_some_and(|limit| count(&|it| it.database == database.oid) > limit) {
        bail!(TOO_MANY_CONNECTIONS, "too many connections for database \"{name}\"");
    }
    Ok(())
}

fn apply_settings(backend: &Backend, role: &Role, database: &Database, own: &[(String, String)]) -> Result<()> {
    let settings = &backend.session.settings;
    let of_role = role.settings.iter().filter_map(|(only_in, name, value)| match *only_in {
        Oid::INVALID => Some((name, value, Source::Role)),
        oid => (oid == database.oid).then_some((name, value, Source::RoleInDatabase)),
    });
    // Whoever stored these settings had the right to, but a stored `role` applies only to that role's members. A
    // setting that fails must not keep everyone out.
    for (name, value, source) in
        database.settings.iter().map(|(name, value)| (name, value, Source::Database)).chain(of_role)
    {
        let allowed = tuplock_backend::set::require_may_set(backend, name, value);
        if let Err(error) = allowed.and_then(|()| settings.start_with(name, value, source, Privilege::Superuser)) {
            backend.notice(error.severity(Severity::Warning));
        }
    }
    let privilege = if role.superuser { Privilege::Superuser } else { Privilege::Ordinary };
    for (name, value) in own {
        tuplock_backend::set::require_may_set(backend, name, value)?;
        settings.start_with(name, value, Source::Client, privilege)?;
    }
    Ok(())
}
