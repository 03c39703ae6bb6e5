//! `SET`, `RESET` and `SHOW`.

use tuplock_backend::set::set_setting;
use tuplock_backend::{Backend, ResultColumn};
use tuplock_base::Result;
use tuplock_settings::{Scope, TransactionModes, join_arguments};
use tuplock_syntax::ast::{Set, TransactionMode};
use tuplock_types::{Datum, Type};

use super::block::warn_outside_block;

pub fn run(backend: &Backend, set: &Set, scope: Scope) -> Result<()> {
    if scope == Scope::Local {
        warn_outside_block(backend, "SET LOCAL");
    }
    match set {
        Set::Value { name, values } => set_setting(backend, name, Some(&join_arguments(name, values)?), scope),
        Set::Default(name) | Set::Reset(name) => set_setting(backend, name, None, scope),
        Set::Current(name) => set_setting(backend, name, Some(&backend.session.examine_setting(name)?.1), scope),
        Set::ResetAll => {
            backend.session.settings.reset_all();
            backend.apply_settings();
            Ok(())
        }
        Set::Transaction(modes) => {
            warn_outside_block(backend, "SET TRANSACTION");
            transaction_modes(backend, modes, "transaction")
        }
        Set::SessionCharacteristics(modes) => transaction_modes(backend, modes, "default_transaction"),
        Set::TransactionSnapshot(name) => {
            warn_outside_block(backend, "SET TRANSACTION");
            backend.import_snapshot(name)
        }
    }
}

/// Sets transaction modes. They are settings, whose names begin with `prefix`.
pub fn transaction_modes(backend: &Backend, modes: &[TransactionMode], prefix: &str) -> Result<()> {
    let switch = |on: bool| if on { "on" } else { "off" };
    modes.iter().try_for_each(|mode| {
        let (name, text) = match mode {
            TransactionMode::Isolation(level) => ("isolation", level.as_str()),
            TransactionMode::ReadOnly(on) => ("read_only", switch(*on)),
            TransactionMode::Deferrable(on) => ("deferrable", switch(*on)),
        };
        set_setting(backend, &format!("{prefix}_{name}"), Some(text), Scope::Session)
    })
}

pub fn restore_modes(backend: &Backend, modes: TransactionModes) -> Result<()> {
    set_setting(backend, "transaction_isolation", Some(modes.isolation.as_str()), Scope::Session)?;
    transaction_modes(
        backend,
        &[TransactionMode::ReadOnly(modes.read_only), TransactionMode::Deferrable(modes.deferrable)],
        "transaction",
    )
}

/// Runs `SHOW name`, or `SHOW ALL` if there is no name.
pub fn show(backend: &Backend, name: Option<&str>) -> Result<(Vec<ResultColumn>, Vec<Vec<Datum>>)> {
    let Some(name) = name else {
        let rows = backend
            .session
            .examine_settings()
            .map(|row| vec![row.name.into(), row.shown.into(), row.short_desc.into()]);
        return Ok((
            ["name", "setting", "description"].map(|name| ResultColumn::new(name, Type::TEXT)).into(),
            rows.collect(),
        ));
    };
    let (heading, value) = backend.session.examine_setting(name)?;
    Ok((vec![ResultColumn::new(heading, Type::TEXT)], vec![vec![value.into()]]))
}
