//! The values that all sessions of a server start from.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;
use tuplock_base::{Result, bail};

use crate::definition::{Context, Effect, Privilege};
use crate::layer::{Layer, Source, SourcedValue, resolve};
use crate::table;
use crate::values::Values;

pub struct ServerSettings {
    command_line: Layer,
    /// The file's values at startup, for the settings that only a restart can change.
    fixed: Layer,
    /// What ALTER SYSTEM has written. It takes effect at the next reload.
    file: Mutex<Layer>,
    loaded: Mutex<Arc<Loaded>>,
    /// Counts reloads, so that a session can notice one without a lock.
    generation: AtomicU64,
}

/// The server's settings between two reloads.
pub(super) struct Loaded {
    pub layer: Layer,
    pub values: Arc<Values>,
    /// Settings whose new value only a restart would apply.
    pub pending_restart: Vec<&'static str>,
}

impl Loaded {
    fn new(layer: Layer, pending_restart: Vec<&'static str>, has_segments: bool) -> Arc<Loaded> {
        let mut values = Values::default();
        values.segments.exist = has_segments;
        let obeyed = table::known(&values).filter(|(_, setting)| matches!(setting.effect, Effect::Sets(_)));
        obeyed.for_each(|(_, setting)| SourcedValue::default_of(setting).apply(&mut values));
        layer.values().for_each(|entry| entry.apply(&mut values));
        values.transaction = values.default_transaction;
        Arc::new(Loaded { layer, values: Arc::new(values), pending_restart })
    }
}

impl ServerSettings {
    /// Takes the `-c name=value` pairs, and those of [`ServerSettings::altered`] from before a restart. Of two for one
    /// name, the later wins.
    pub fn new(
        options: &[(String, String)],
        altered: &[(String, String)],
        has_segments: bool,
    ) -> Result<ServerSettings> {
        let defaults = Loaded::new(Layer::new(), Vec::new(), has_segments);
        let layer = |pairs: &[(String, String)], source| {
            let entry = |(name, text): &(String, String)| {
                let (name, setting) = resolve(&name.replace('-', "_"), &defaults.values)?;
                setting.check_permission(source, Privilege::Superuser)?;
                Ok((name, SourcedValue { setting, value: setting.parse(text, &defaults.values)?, source }))
            };
            pairs.iter().map(entry).collect::<Result<Layer>>()
        };
        let (command_line, file) = (layer(options, Source::CommandLine)?, layer(altered, Source::File)?);
        let mut fixed = file.clone();
        fixed.retain(|_, entry| entry.setting.context == Context::Postmaster);
        let loaded = Mutex::new(Loaded::new(
            file.clone().into_iter().chain(command_line.clone()).collect(),
            Vec::new(),
            has_segments,
        ));
        Ok(ServerSettings { command_line, fixed, file: Mutex::new(file), loaded, generation: AtomicU64::new(0) })
    }

    pub fn duplicate(&self) -> ServerSettings {
        ServerSettings {
            command_line: self.command_line.clone(),
            fixed: self.fixed.clone(),
            file: Mutex::new(self.file.lock().clone()),
            loaded: Mutex::new(self.loaded()),
            generation: AtomicU64::new(0),
        }
    }

    /// The names and values that ALTER SYSTEM has written.
    pub fn altered(&self) -> Vec<(String, String)> {
        self.file.lock().iter().map(|(name, entry)| (name.to_string(), entry.show())).collect()
    }

    /// The values for work that belongs to no session.
    pub fn values(&self) -> Arc<Values> {
        self.loaded.lock().values.clone()
    }

    /// ALTER SYSTEM SET, or RESET if there is no text.
    pub fn alter(&self, name: &str, text: Option<&str>, privilege: Privilege) -> Result<()> {
        if privilege == Privilege::Ordinary {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied to set parameter \"{name}\"");
        }
        let (name, setting) = resolve(name, &self.values())?;
        setting.check_permission(Source::File, privilege)?;
        let Some(text) = text else {
            self.file.lock().remove(&name);
            return Ok(());
        };
        let value = setting.parse(text, &self.values())?;
        if text.contains('\n') {
            bail!(INVALID_PARAMETER_VALUE, "parameter value for ALTER SYSTEM must not contain a newline");
        }
        self.file.lock().insert(name, SourcedValue { setting, value, source: Source::File });
        Ok(())
    }

    pub fn reset_all(&self, privilege: Privilege) -> Result<()> {
        if privilege == Privilege::Ordinary {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied to perform ALTER SYSTEM RESET ALL");
        }
        self.file.lock().clear();
        Ok(())
    }

    /// `pg_reload_conf()`. Each session follows at its next [`refresh`](crate::Settings::refresh).
    pub fn reload(&self) {
        let file = self.file.lock();
        let mut layer = self.fixed.clone();
        let mut pending_restart = Vec::new();
        for (name, entry) in file.iter() {
            let at_start = || {
                self.fixed.get(name).map_or_else(|| SourcedValue::default_of(entry.setting).show(), SourcedValue::show)
            };
            if entry.setting.context != Context::Postmaster {
                layer.insert(name.clone(), entry.clone());
            } else if !self.command_line.contains_key(name) && entry.show() != at_start() {
                pending_restart.push(entry.setting.name);
            }
        }
        layer.extend(self.command_line.clone());
        let loaded = Loaded::new(layer, pending_restart, self.values().segments.exist);
        *self.loaded.lock() = loaded;
        self.generation.fetch_add(1, Ordering::Release);
    }

    pub fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    pub(super) fn loaded(&self) -> Arc<Loaded> {
        self.loaded.lock().clone()
    }
}
