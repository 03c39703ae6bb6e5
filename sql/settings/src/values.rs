//! The settings that tuplock obeys, as plain fields.

use std::sync::Arc;
use std::time::Duration;

use tuplock_base::Severity;
use tuplock_base::memory::Limits;
use tuplock_storage::CostDelay;
use tuplock_storage::durable::DiskSettings;
use tuplock_types::{Encoding, Formats};

use crate::log::LogSettings;

/// `Default` gives blanks, which the table's defaults then fill.
#[derive(Clone, Debug, Default)]
pub struct Values {
    pub timeouts: Timeouts,
    pub client_check_interval: Option<Duration>,
    pub log: LogSettings,
    pub log_lock_waits: bool,
    pub log_lock_failures: bool,
    pub max_lock_history: u32,
    pub check_function_bodies: bool,
    pub allow_system_table_mods: bool,
    pub event_triggers: bool,
    /// `session_replication_role`, under which foreign keys go unchecked and most triggers do not fire.
    pub is_replica: bool,
    pub restricts_views: bool,
    pub row_security: bool,
    pub lo_compat_privileges: bool,
    /// The two parts of `createrole_self_grant`.
    pub inherits_created_roles: bool,
    pub sets_created_roles: bool,
    pub formats: Formats,
    pub client_encoding: Encoding,
    pub standard_conforming_strings: bool,
    pub escape_string_warning: bool,
    pub planner: PlannerSettings,
    pub vacuum: VacuumSettings,
    pub statistics: StatisticsSettings,
    pub disk: DiskSettings,
    pub segments: SegmentSettings,
    pub synchronous_commit: bool,
    pub transaction: TransactionModes,
    pub default_transaction: TransactionModes,
    /// Schema names without their quotes. `$user` is still among them.
    pub search_path: Arc<[String]>,
    pub application_name: Arc<str>,
    pub text_search_config: Arc<str>,
    /// `None` after `SET ROLE NONE`.
    pub role: Option<Arc<str>>,
    pub session_authorization: Arc<str>,
    pub memory: Limits,
    pub authentication_timeout: Duration,
    pub scram_iterations: u32,
    pub max_connections: u32,
    pub superuser_reserved_connections: u32,
    pub max_locks_per_transaction: u32,
    pub max_prepared_transactions: u32,
    pub predicate_locks: PredicateLockSettings,
    pub(super) client_min_messages: Option<Severity>,
}

impl Values {
    /// Whether `client_min_messages` lets a notice through. INFO always passes.
    pub fn sends_to_client(&self, severity: Severity) -> bool {
        severity == Severity::Info || Some(severity) >= self.client_min_messages
    }
}

/// `None` means no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timeouts {
    pub lock: Option<Duration>,
    pub deadlock: Duration,
    pub statement: Option<Duration>,
    pub transaction: Option<Duration>,
    pub idle_in_transaction: Option<Duration>,
    pub idle_session: Option<Duration>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlannerSettings {
    pub enable_seqscan: bool,
    pub enable_indexscan: bool,
    pub enable_indexonlyscan: bool,
    pub enable_bitmapscan: bool,
    pub enable_tidscan: bool,
    pub enable_nestloop: bool,
    pub enable_hashjoin: bool,
    pub enable_sort: bool,
    pub enable_partition_pruning: bool,
    pub constraint_exclusion: ConstraintExclusion,
    /// `plan_cache_mode`, unless it is `auto`.
    pub forces_custom_plan: Option<bool>,
    pub seq_page_cost: f64,
    pub random_page_cost: f64,
    pub cpu_tuple_cost: f64,
    pub cpu_index_tuple_cost: f64,
    pub cpu_operator_cost: f64,
    pub enable_mergejoin: bool,
    pub enable_hashagg: bool,
    pub enable_distinct_reordering: bool,
    pub enable_group_by_reordering: bool,
    pub enable_incremental_sort: bool,
    pub enable_material: bool,
    pub enable_memoize: bool,
    pub enable_presorted_aggregate: bool,
    pub enable_self_join_elimination: bool,
    pub geqo: bool,
    pub cursor_tuple_fraction: f64,
    pub hash_mem_multiplier: f64,
    /// In pages.
    pub effective_cache_size: usize,
    /// In kilobytes.
    pub work_mem: usize,
    pub from_collapse_limit: usize,
    pub join_collapse_limit: usize,
    pub geqo_threshold: usize,
    pub default_statistics_target: usize,
    /// Whether imported statistics stand for the data, so that the planner must not look at the data itself.
    pub plan_from_statistics: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PredicateLockSettings {
    pub per_transaction: u32,
    pub per_relation: i32,
    pub per_page: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SegmentSettings {
    /// Whether the server has segments. Without them, these settings are unknown.
    pub exist: bool,
    pub has_detector: bool,
    pub detector_period: Duration,
    pub optimizer: bool,
}

/// Ages count transactions or multixacts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct VacuumSettings {
    pub autovacuum: bool,
    pub naptime: Duration,
    pub threshold: u32,
    pub scale_factor: f64,
    /// Here and in the next field, -1 means none.
    pub max_threshold: i32,
    pub insert_threshold: i32,
    pub insert_scale_factor: f64,
    pub analyze_threshold: u32,
    pub analyze_scale_factor: f64,
    pub freeze_max_age: u32,
    pub multixact_freeze_max_age: u32,
    pub freeze_min_age: u32,
    pub multixact_freeze_min_age: u32,
    pub truncate: bool,
    pub max_workers: u32,
    pub cost: CostDelay,
    /// In milliseconds. Here and in the next field, -1 means that `cost` decides.
    pub background_cost_delay: f64,
    pub background_cost_limit: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StatisticsSettings {
    pub track_counts: bool,
    pub track_functions: TrackedFunctions,
    pub fetch_consistency: FetchConsistency,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TrackedFunctions {
    #[default]
    None,
    Procedural,
    All,
}

/// What a transaction keeps of the statistics that it reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FetchConsistency {
    None,
    /// It keeps those of each object, from when it first reads them.
    #[default]
    Cache,
    /// It keeps all, from when it first reads any.
    Snapshot,
}

impl TrackedFunctions {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "pl" => TrackedFunctions::Procedural,
            "all" => TrackedFunctions::All,
            _ => TrackedFunctions::None,
        }
    }
}

impl FetchConsistency {
    pub(super) fn named(name: &str) -> Self {
        match name {
            "none" => FetchConsistency::None,
            "snapshot" => FetchConsistency::Snapshot,
            _ => FetchConsistency::Cache,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TransactionModes {
    pub isolation: IsolationLevel,
    pub read_only: bool,
    pub deferrable: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IsolationLevel {
    /// Behaves as `ReadCommitted`.
    ReadUncommitted,
    #[default]
    ReadCommitted,
    RepeatableRead,
    Serializable,
}

impl IsolationLevel {
    pub fn as_str(self) -> &'static str {
        match self {
            IsolationLevel::ReadUncommitted => "read uncommitted",
            IsolationLevel::ReadCommitted => "read committed",
            IsolationLevel::RepeatableRead => "repeatable read",
            IsolationLevel::Serializable => "serializable",
        }
    }

    /// Whether all statements of a transaction share its first snapshot.
    pub fn keeps_snapshot(self) -> bool {
        matches!(self, IsolationLevel::RepeatableRead | IsolationLevel::Serializable)
    }

    pub(super) fn named(name: &str) -> Self {
        match name {
            "read uncommitted" => IsolationLevel::ReadUncommitted,
            "repeatable read" => IsolationLevel::RepeatableRead,
            "serializable" => IsolationLevel::Serializable,
            _ => IsolationLevel::ReadCommitted,
        }
    }
}

pub(super) fn severity_named(name: &str) -> Severity {
    match name {
        "log" => Severity::Log,
        "info" => Severity::Info,
        "notice" => Severity::Notice,
        "warning" => Severity::Warning,
        "error" => Severity::Error,
        _ => Severity::Debug,
    }
}

/// Which tables the planner tries to rule out by their constraints.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum ConstraintExclusion {
    Off,
    /// Children, partitions and the sides of `UNION ALL`.
    #[default]
    Partition,
    On,
}
