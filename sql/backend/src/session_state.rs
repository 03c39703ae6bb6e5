//! What belongs to a client's session, on whichever node its statements run.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::{Oid, Result, error};
use tuplock_catalog::bootstrap::READ_ALL_SETTINGS;
use tuplock_catalog::statistics::DATABASE;
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{Metric, Overlay, Tally};
use tuplock_lockmgr::{Instant, ProcKind, WaitSettings};
use tuplock_settings::{Privilege, ServerSettings, SettingRow, Settings};
use tuplock_storage::Xact;
use tuplock_types::PatternCache;

use crate::activity::{Activity, State};
use crate::attached::Attached;
use crate::client::Client;
use crate::counting::PendingCounts;
use crate::log::ProcessLog;
use crate::randomness::Randomness;
use crate::security::SecurityContext;

pub struct SessionState {
    pub activity: Arc<Activity>,
    pub client: Rc<dyn Client>,
    pub log: Arc<ProcessLog>,
    pub settings: Settings,
    pub security: SecurityContext,
    pub random: Randomness,
    pub temp_schema: TempSchema,
    pub arguments: BoundArguments,
    pub attached: Attached,
    pub pending: PendingCounts,
    pub(crate) patterns: PatternCache,
    overlay: Rc<Overlay>,
    /// The version of `settings` that was last passed on to the parts that keep a copy.
    applied_settings: Cell<Option<u64>>,
    statement_start: Cell<Instant>,
}

/// A session has no temporary schema until it first needs one, so that other sessions pay nothing for them.
#[derive(Default)]
pub struct TempSchema(Cell<bool>);

/// The values that Bind gave to the command that is running. Its query reads them as constants.
#[derive(Default)]
pub struct BoundArguments(RefCell<Vec<Expr>>);

impl TempSchema {
    /// This stays true even if the transaction that made the schema has aborted.
    pub fn may_exist(&self) -> bool {
        self.0.get()
    }

    pub fn note_creation(&self) {
        self.0.set(true);
    }
}

impl BoundArguments {
    pub fn bind(&self, values: Vec<Expr>) {
        self.0.replace(values);
    }

    pub fn clear(&self) {
        self.0.take();
    }

    pub(crate) fn get(&self, position: usize) -> Option<Expr> {
        self.0.borrow().get(position).cloned()
    }
}

impl SessionState {
    pub(crate) fn new(
        activity: Arc<Activity>,
        client: Rc<dyn Client>,
        log: Arc<ProcessLog>,
        overlay: Rc<Overlay>,
        settings: Arc<ServerSettings>,
        random: Randomness,
    ) -> SessionState {
        let catalog = overlay.catalog();
        log.set_login(catalog.name_of(activity.login), catalog.name_of(activity.database));
        SessionState {
            settings: Settings::new(settings, catalog.name_of(activity.login)),
            statement_start: Cell::new(activity.started),
            random,
            activity,
            client,
            log,
            overlay,
            security: Default::default(),
            temp_schema: Default::default(),
            arguments: Default::default(),
            attached: Default::default(),
            pending: Default::default(),
            patterns: Default::default(),
            applied_settings: Default::default(),
        }
    }

    /// Notes that a message of the client has arrived.
    pub fn start_statement(&self, now: Instant) {
        self.statement_start.set(now);
        let mut status = self.activity.status.lock();
        status.enter(State::Active, now);
        status.query_start = Some(now);
    }

    pub fn statement_start(&self) -> Instant {
        self.statement_start.get()
    }

    /// The generation of the catalog that the session last read, whatever has been committed since.
    pub fn seen_catalog_generation(&self) -> u64 {
        self.overlay.generation()
    }

    pub fn session_user(&self) -> Oid {
        let role = self.overlay.catalog().role_named(&self.settings.values().session_authorization).map(|it| it.oid);
        role.unwrap_or(self.activity.login)
    }

    pub(crate) fn current_user(&self) -> Oid {
        self.security.stand_in().unwrap_or_else(|| {
            let catalog = self.overlay.catalog();
            self.security.own_user((self.overlay.generation(), self.settings.version()), || {
                let role = self.settings.values().role.as_ref().and_then(|name| Some(catalog.role_named(name)?.oid));
                role.unwrap_or_else(|| self.session_user())
            })
        })
    }

    /// Says which settings the current user may change.
    pub fn privilege(&self) -> Privilege {
        if self.overlay.catalog().is_superuser(self.current_user()) {
            Privilege::Superuser
        } else {
            Privilege::Ordinary
        }
    }

    /// Counts an event for the statistics views.
    pub fn count(&self, oid: Oid, event: Metric, amount: i64) {
        if oid == DATABASE || !self.pending.ignores_relations.get() {
            self.pending.add(oid, event, Tally { count: 1, amount, last: Some(self.statement_start.get()) });
        }
    }

    /// Shows the pending counts to everyone, with one more event of the database, such as a transaction's end.
    pub fn flush_counts(&self, event: Option<(Metric, i64)>) {
        if event.is_none() && self.pending.tallies().is_empty() {
            return;
        }
        let mut tallies = self.activity.tallies.lock();
        self.pending.move_to(&mut tallies);
        if let Some((event, amount)) = event {
            tallies.add(DATABASE, event, Tally { count: 1, amount, last: Some(self.statement_start.get()) });
        }
        if tallies.has_doubled() {
            tallies.prune(&self.overlay.catalog());
        }
    }

    /// Counts a vacuum or an analysis that has just ended.
    pub fn count_maintenance(&self, table: Oid, [manual, automatic]: [Metric; 2], started: Instant) {
        let now = self.activity.proc.clock().now();
        let tally = Tally { count: 1, amount: now.unix_micros() - started.unix_micros(), last: Some(now) };
        let event = if self.activity.proc.kind() == ProcKind::Autovacuum { automatic } else { manual };
        if !self.pending.ignores_relations.get() {
            self.activity.tallies.lock().add(table, event, tally);
        }
    }

    /// The heading and the value that `SHOW` prints.
    pub fn examine_setting(&self, name: &str) -> Result<(String, String)> {
        if Settings::is_restricted(name) && !self.may_read_all_settings() {
            return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to examine \"{name}\"").detail(
                "Only roles with privileges of the \"pg_read_all_settings\" role may examine this parameter.",
            ));
        }
        self.settings.show(name)
    }

    pub fn examine_settings(&self) -> impl Iterator<Item = SettingRow> + use<> {
        let sees_all = self.may_read_all_settings();
        self.settings.rows().into_iter().filter(move |row| sees_all || !row.is_restricted)
    }

    fn may_read_all_settings(&self) -> bool {
        self.overlay.catalog().has_privileges_of(self.current_user(), READ_ALL_SETTINGS)
    }

    /// Passes changed settings on to the parts that keep a copy.
    pub(crate) fn apply_settings<'a>(&self, xacts: impl Iterator<Item = &'a Xact>) {
        let settings = &self.settings;
        if self.applied_settings.get() == Some(settings.version()) {
            return;
        }
        settings.show_privilege(self.privilege());
        self.applied_settings.set(Some(settings.version()));
        let values = settings.values();
        let waits = WaitSettings {
            lock_timeout: values.timeouts.lock,
            deadlock_timeout: values.timeouts.deadlock,
            log_lock_waits: values.log_lock_waits,
            log_lock_failures: values.log_lock_failures,
        };
        for xact in xacts {
            xact.proc().set_wait_settings(waits);
            xact.proc().set_application(&values.application_name);
            xact.set_counting(values.statistics.track_counts);
        }
        self.pending.ignores_relations.set(!values.statistics.track_counts);
        self.pending.tracked_functions.set(values.statistics.track_functions);
        self.log.set_settings(&values.log, &values.application_name);
        self.client.set_encoding(values.client_encoding);
        self.client.set_check_interval(values.client_check_interval);
        self.activity.status.lock().application_name = values.application_name.clone();
    }
}
