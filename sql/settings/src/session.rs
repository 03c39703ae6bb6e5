//! One session's settings, and how they follow its transactions.
//!
//! SET writes the session layer and SET LOCAL the local one, which the end of the transaction empties. Before a
//! transaction or subtransaction first changes either, it saves both, and its abort puts them back. One that changes
//! nothing saves nothing.
//!
//! ```text
//! BEGIN; SET x = 1; SET LOCAL x = 2;   -- session {x: 1}, local {x: 2}, saved [{} {}]
//! COMMIT;                              -- session {x: 1}
//! ```

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::{Result, bail};

use crate::definition::{Privilege, Setting, Value};
use crate::layer::{Layer, Name, Source, SourcedValue, resolve, unrecognized};
use crate::server::{Loaded, ServerSettings};
use crate::table::{self, TRANSACTION_MODES};
use crate::values::{PlannerSettings, Timeouts, TransactionModes, Values};
use crate::view::SettingRow;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Session,
    /// The value lasts until the transaction ends.
    Local,
}

pub struct Settings {
    server: Arc<ServerSettings>,
    /// The server's generation when `layers.server` was taken.
    generation: Cell<u64>,
    layers: RefCell<Layers>,
    /// 0 between transactions, 1 in one, and more in its subtransactions.
    depth: Cell<usize>,
    /// What an abort at each depth goes back to, outermost first.
    saved: RefCell<Vec<(usize, Changes)>>,
    values: RefCell<Rc<Values>>,
    version: Cell<u64>,
    /// The version at the last ParameterStatus, and what the client has been told.
    reported: RefCell<(u64, Vec<String>)>,
}

pub struct SavedEntries(Vec<(Option<SourcedValue>, Name)>);

struct Layers {
    server: Arc<Loaded>,
    start: Layer,
    changes: Changes,
}

#[derive(Clone, Default)]
struct Changes {
    session: Layer,
    local: Layer,
}

impl Layers {
    /// What RESET goes back to, unless that is the default.
    fn start_entry(&self, name: &str) -> Option<&SourcedValue> {
        let candidates = [self.start.get(name), self.server.layer.get(name)];
        candidates.into_iter().flatten().max_by_key(|entry| entry.source)
    }

    fn reset_entry(&self, name: &str, setting: &'static Setting) -> SourcedValue {
        self.start_entry(name).cloned().unwrap_or_else(|| SourcedValue::default_of(setting))
    }

    fn entry(&self, name: &str, setting: &'static Setting) -> SourcedValue {
        if let Some(entry) = self.changes.local.get(name).or_else(|| self.changes.session.get(name)) {
            return entry.clone();
        }
        match TRANSACTION_MODES.iter().find(|(mode, _)| *mode == name) {
            Some((_, default)) => SourcedValue {
                setting,
                value: self.entry(default, table::get(default)).value,
                source: Source::Override,
            },
            None => self.reset_entry(name, setting),
        }
    }

    fn assign(&mut self, name: Name, setting: &'static Setting, value: Option<Value>, scope: Scope) {
        if std::ptr::eq(setting, &table::CUSTOM) {
            // Once named, a custom setting exists for the rest of the session.
            self.start.entry(name.clone()).or_insert_with(|| SourcedValue::default_of(setting));
        }
        let entry = value.map(|value| SourcedValue { setting, value, source: Source::Session });
        self.changes.local.remove(&name);
        match (scope, entry) {
            (Scope::Session, Some(entry)) => self.changes.session.insert(name, entry),
            (Scope::Session, None) => self.changes.session.remove(&name),
            (Scope::Local, entry) => {
                let entry = entry.unwrap_or_else(|| self.reset_entry(&name, setting));
                self.changes.local.insert(name, entry)
            }
        };
    }

    /// Keeps the running transaction's modes from following a change of their defaults.
    fn pin_transaction_modes(&mut self) {
        for (mode, _) in TRANSACTION_MODES {
            let entry = self.entry(mode, table::get(mode));
            self.changes.local.insert(mode.into(), entry);
        }
    }

    fn values(&self) -> Values {
        let mut values = Values::clone(&self.server.values);
        self.start.values().chain(self.changes.session.values()).for_each(|entry| entry.apply(&mut values));
        values.transaction = values.default_transaction;
        self.changes.local.values().for_each(|entry| entry.apply(&mut values));
        values
    }
}

impl Settings {
    pub fn new(server: Arc<ServerSettings>, user: &str) -> Settings {
        let generation = Cell::new(server.generation());
        let setting = table::get("session_authorization");
        let user = SourcedValue { setting, value: Value::Text(user.into()), source: Source::Override };
        let start = Layer::from([(setting.name.into(), user)]);
        let layers = Layers { server: server.loaded(), start, changes: Changes::default() };
        Settings {
            server,
            generation,
            values: RefCell::new(Rc::new(layers.values())),
            layers: RefCell::new(layers),
            depth: Cell::new(0),
            saved: RefCell::default(),
            version: Cell::new(1),
            reported: RefCell::default(),
        }
    }

    /// Gives a setting the value that the session starts with, unless a later [`Source`] has given it one.
    pub fn start_with(&self, name: &str, text: &str, source: Source, privilege: Privilege) -> Result<()> {
        let (name, setting) = resolve(name, &self.values())?;
        setting.check_permission(source, privilege)?;
        let entry = SourcedValue { setting, value: setting.parse(text, &self.values())?, source };
        if self.layers.borrow().start.get(&name).is_none_or(|earlier| earlier.source <= source) {
            self.update(|layers| drop(layers.start.insert(name, entry)));
        }
        Ok(())
    }

    /// Makes `is_superuser` describe the current role.
    pub fn show_privilege(&self, privilege: Privilege) {
        let setting = table::get("is_superuser");
        let superuser = privilege == Privilege::Superuser;
        if self.layers.borrow().start.get(setting.name).is_some_and(|entry| entry.value.bool()) != superuser {
            let entry = SourcedValue { setting, value: Value::Bool(superuser), source: Source::Override };
            self.update(|layers| drop(layers.start.insert(setting.name.into(), entry)));
        }
    }

    /// Follows a reload of the server's settings, if there was one. Call it between statements.
    pub fn refresh(&self) {
        let generation = self.server.generation();
        if self.generation.replace(generation) != generation {
            self.change(|layers| layers.server = self.server.loaded());
        }
    }

    pub fn values(&self) -> Rc<Values> {
        self.values.borrow().clone()
    }

    pub fn timeouts(&self) -> Timeouts {
        self.values.borrow().timeouts
    }

    pub fn planner(&self) -> PlannerSettings {
        self.values.borrow().planner
    }

    pub fn transaction(&self) -> TransactionModes {
        self.values.borrow().transaction
    }

    /// Grows whenever a value may have changed.
    pub fn version(&self) -> u64 {
        self.version.get()
    }

    /// SET, or RESET if there is no text.
    pub fn set(&self, name: &str, text: Option<&str>, scope: Scope, privilege: Privilege) -> Result<()> {
        let (name, setting) = resolve(name, &self.values())?;
        setting.check_permission(Source::Session, privilege)?;
        if text.is_none() && setting.is_transaction_mode() {
            bail!(FEATURE_NOT_SUPPORTED, "parameter \"{name}\" cannot be reset");
        }
        let value = text.map(|text| setting.parse(text, &self.values())).transpose()?;
        let scope = if setting.is_transaction_mode() { Scope::Local } else { scope };
        self.change(|layers| {
            if setting.name == "session_authorization" {
                let role = table::get("role");
                layers.assign(role.name.into(), role, Some(role.default_value()), scope);
            }
            layers.assign(name, setting, value, scope);
        });
        Ok(())
    }

    /// What `SET LOCAL` has given these settings, for [`Settings::restore_local`].
    pub fn local_entries<'n>(&self, names: impl Iterator<Item = &'n str>) -> SavedEntries {
        let local = &self.layers.borrow().changes.local;
        SavedEntries(
            names
                .filter_map(|name| resolve(name, &self.values()).ok())
                .map(|(name, _)| (local.get(&name).cloned(), name))
                .collect(),
        )
    }

    /// A setting that a plain `SET` has changed since keeps that value.
    pub fn restore_local(&self, saved: SavedEntries) {
        self.change(|layers| {
            for (entry, name) in saved.0 {
                if layers.changes.local.remove(&name).is_some() {
                    layers.changes.local.extend(entry.map(|entry| (name, entry)));
                }
            }
        });
    }

    pub fn reset_all(&self) {
        self.change(|layers| {
            layers.changes.session.retain(|_, entry| entry.setting.belongs_to_session());
            layers.changes.local.retain(|_, entry| entry.setting.belongs_to_session());
        });
    }

    /// Checks a value (or a RESET) for ALTER DATABASE or ALTER ROLE, and gives the name to store it under.
    pub fn validate(&self, name: &str, text: Option<&str>, privilege: Privilege) -> Result<String> {
        let (name, setting) = resolve(name, &self.values())?;
        if std::ptr::eq(setting, &table::CUSTOM) && privilege == Privilege::Ordinary {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied to set parameter \"{name}\"");
        }
        setting.check_permission(Source::Session, privilege)?;
        text.map(|text| setting.parse(text, &self.values())).transpose()?;
        Ok(name.into_owned())
    }

    /// The heading and the value that SHOW prints.
    pub fn show(&self, name: &str) -> Result<(String, String)> {
        let layers = self.layers.borrow();
        let known = |(name, setting): &(Name, &Setting)| setting.name == name || layers.start_entry(name).is_some();
        let (name, setting) = resolve(name, &self.values()).ok().filter(known).ok_or_else(|| unrecognized(name))?;
        let shown = layers.entry(&name, setting).show();
        Ok((name.into_owned(), shown))
    }

    /// Whether only roles with the privileges of `pg_read_all_settings` may read it.
    pub fn is_restricted(name: &str) -> bool {
        table::find(name).is_some_and(|setting| setting.restricted)
    }

    /// What SHOW ALL and `pg_settings` list, in their order.
    pub fn rows(&self) -> Vec<SettingRow> {
        let layers = self.layers.borrow();
        let row = |(category, setting): (&'static str, &'static Setting)| {
            let (current, reset) = (layers.entry(setting.name, setting), layers.reset_entry(setting.name, setting));
            SettingRow::new(category, &current, &reset, &layers.server.pending_restart)
        };
        let mut rows: Vec<_> = table::known(&self.values()).filter(|(_, setting)| !setting.hidden).map(row).collect();
        rows.sort_by_cached_key(|row| row.name.to_ascii_lowercase());
        rows
    }

    /// The ParameterStatus messages that are due: all at first, then those whose value has changed.
    pub fn take_reports(&self) -> Vec<(&'static str, String)> {
        let (version, told) = &mut *self.reported.borrow_mut();
        let mut due = Vec::new();
        if std::mem::replace(version, self.version()) != self.version() {
            let layers = self.layers.borrow();
            for (index, (_, setting)) in table::all().filter(|(_, setting)| setting.reported).enumerate() {
                let shown = layers.entry(setting.name, setting).show();
                match told.get_mut(index) {
                    Some(known) if *known == shown => continue,
                    Some(known) => known.clone_from(&shown),
                    None => told.push(shown.clone()),
                }
                due.push((setting.name, shown));
            }
        }
        due
    }

    pub fn begin(&self) {
        self.depth.set(1);
    }

    pub fn commit(&self) {
        self.depth.set(0);
        if !self.saved.take().is_empty() {
            self.update(|layers| layers.changes.local.clear());
        }
    }

    /// Aborts the transaction with all its subtransactions.
    pub fn abort(&self) {
        self.depth.set(0);
        if let Some((_, Changes { session, .. })) = self.saved.take().into_iter().next() {
            self.update(|layers| layers.changes = Changes { session, local: Layer::new() });
        }
    }

    pub fn begin_subtransaction(&self) {
        self.depth.update(|depth| depth + 1);
    }

    pub fn commit_subtransaction(&self) {
        let Some(before) = self.leave_subtransaction() else { return };
        // READ ONLY ends with the subtransaction that asked for it.
        if let Some((name, entry)) = before.local.get_key_value("transaction_read_only") {
            self.update(|layers| drop(layers.changes.local.insert(name.clone(), entry.clone())));
        }
        self.save(|| before);
    }

    pub fn abort_subtransaction(&self) {
        let Some(before) = self.leave_subtransaction() else { return };
        self.update(|layers| layers.changes = before.clone());
        // The pinned modes are still to be cleared when the transaction ends.
        self.save(|| before);
    }

    fn leave_subtransaction(&self) -> Option<Changes> {
        let depth = self.depth.replace(self.depth.get().saturating_sub(1));
        self.saved.borrow_mut().pop_if(|(level, _)| *level == depth).map(|(_, changes)| changes)
    }

    fn save(&self, changes: impl FnOnce() -> Changes) {
        let mut saved = self.saved.borrow_mut();
        if saved.last().is_none_or(|(level, _)| *level < self.depth.get()) {
            saved.push((self.depth.get(), changes()));
        }
    }

    /// An update that the running transaction, if any, can undo.
    fn change(&self, change: impl FnOnce(&mut Layers)) {
        self.update(|layers| {
            if self.depth.get() > 0 {
                layers.pin_transaction_modes();
                self.save(|| layers.changes.clone());
            }
            change(layers);
            if self.depth.get() == 0 {
                layers.changes.local.clear();
            }
        });
    }

    fn update(&self, update: impl FnOnce(&mut Layers)) {
        let mut layers = self.layers.borrow_mut();
        update(&mut layers);
        self.values.replace(Rc::new(layers.values()));
        self.version.update(|version| version + 1);
    }
}
