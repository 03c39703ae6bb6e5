//! Changes a session's settings, with the checks that need more than the value.

use tuplock_base::{Result, bail, error};
use tuplock_catalog::text_search;
use tuplock_lockmgr::Timeout;
use tuplock_settings::{Privilege, Scope, TransactionModes};
use tuplock_syntax::ast::TextSearchKind;

use crate::backend::Backend;

const TEXT_SEARCH_CONFIG: &str = "default_text_search_config";

/// Runs `SET`, or `RESET` if there is no text.
pub fn set_setting(backend: &Backend, name: &str, text: Option<&str>, scope: Scope) -> Result<()> {
    if let Some(name) = ["role", "session_authorization"].into_iter().find(|it| name.eq_ignore_ascii_case(it)) {
        backend.session.security.require_own_user(name)?;
    }
    let (settings, before) = (&backend.session.settings, backend.session.settings.values());
    text.into_iter().try_for_each(|text| require_may_set(backend, name, text))?;
    text.into_iter().try_for_each(|text| require_tablespaces(backend, name, text))?;
    let configuration = text.filter(|_| name.eq_ignore_ascii_case(TEXT_SEARCH_CONFIG)).map(|it| full_name(backend, it));
    settings.set(name, configuration.transpose()?.as_deref().or(text), scope, backend.session.privilege())?;
    if before.segments.exist && text.is_some_and(|it| it.eq_ignore_ascii_case("serializable")) {
        log_fallback(backend, &name.to_ascii_lowercase());
    }
    if name.eq_ignore_ascii_case("session_authorization") {
        settings.set("role", None, scope, Privilege::Superuser)?;
    }
    // An error here aborts the transaction, which puts the old value back.
    require_may_change(backend, before.transaction, settings.transaction())?;
    if settings.timeouts().transaction != before.timeouts.transaction {
        let running = backend.proc.deadline(Timeout::Transaction);
        let deadline =
            settings.timeouts().transaction.map(|timeout| running.unwrap_or(backend.engine.clock.now() + timeout));
        backend.proc.set_deadline(Timeout::Transaction, deadline);
    }
    backend.apply_settings();
    Ok(())
}

fn require_tablespaces(backend: &Backend, setting: &str, text: &str) -> Result<()> {
    let names = match &*setting.to_ascii_lowercase() {
        "default_tablespace" => vec![text],
        "temp_tablespaces" => tuplock_catalog::tablespace::listed(text).collect(),
        _ => return Ok(()),
    };
    match names.into_iter().find(|it| !it.is_empty() && backend.catalog().tablespace_named(it).is_err()) {
        Some(name) => Err(error!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"{setting}\": \"{text}\"")
            .detail(format!("Tablespace \"{name}\" does not exist."))),
        None => Ok(()),
    }
}

/// A text search configuration is kept with its schema, so that a later search path cannot change what it means.
fn full_name(backend: &Backend, text: &str) -> Result<String> {
    let name = tuplock_syntax::parse_qualified_name(text);
    let found = name.and_then(|name| text_search::find(backend, TextSearchKind::Configuration, &name));
    let invalid =
        |_| error!(INVALID_PARAMETER_VALUE, "invalid value for parameter \"{TEXT_SEARCH_CONFIG}\": \"{text}\"");
    found.map(|it| text_search::qualified_name(&backend.catalog(), &it)).map_err(invalid)
}

fn log_fallback(backend: &Backend, setting: &str) {
    if let Some(prefix) = setting.strip_suffix("transaction_isolation") {
        let message = "serializable isolation requested, falling back to repeatable read until serializable is supported in Cloudberry";
        backend.proc.log(
            &tuplock_base::Error::notice(prefix.replace('_', " ") + message).severity(tuplock_base::Severity::Log),
        );
    }
}

/// Two settings name a role, which the user must be allowed to become.
pub fn require_may_set(backend: &Backend, setting: &str, name: &str) -> Result<()> {
    let is_role = setting.eq_ignore_ascii_case("role");
    if !(is_role && name != "none" || setting.eq_ignore_ascii_case("session_authorization")) {
        return Ok(());
    }
    let catalog = backend.catalog();
    let role =
        catalog.role_named(name).ok_or_else(|| error!(INVALID_PARAMETER_VALUE, "role \"{name}\" does not exist"))?;
    if is_role {
        if !catalog.can_set_role(backend.session.session_user(), role.oid) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied to set role \"{name}\"");
        }
    } else if role.oid != backend.session.activity.login && !catalog.is_superuser(backend.session.activity.login) {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied to set session authorization \"{name}\"");
    }
    Ok(())
}

fn require_may_change(backend: &Backend, old: TransactionModes, new: TransactionModes) -> Result<()> {
    let (has_read, is_nested) = (backend.transaction.snapshots.has_read(), backend.transaction.depth() > 0);
    let (isolation, writes, deferral) =
        (old.isolation != new.isolation, old.read_only && !new.read_only, old.deferrable != new.deferrable);
    let message = match () {
        () if isolation && has_read => "SET TRANSACTION ISOLATION LEVEL must be called before any query",
        () if isolation && is_nested => "SET TRANSACTION ISOLATION LEVEL must not be called in a subtransaction",
        () if writes && is_nested => "cannot set transaction read-write mode inside a read-only transaction",
        () if writes && has_read => "transaction read-write mode must be set before any query",
        () if deferral && is_nested => "SET TRANSACTION [NOT] DEFERRABLE cannot be called within a subtransaction",
        () if deferral && has_read => "SET TRANSACTION [NOT] DEFERRABLE must be called before any query",
        () => return Ok(()),
    };
    bail!(ACTIVE_SQL_TRANSACTION, "{message}")
}
