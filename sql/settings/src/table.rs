//! Every setting that tuplock knows.
//!
//! A row with `sets` is obeyed. One with `only` refuses its other values with 0A000. One with neither is inert: it is
//! checked, kept and shown, and has no effect on results or locks.

use std::sync::OnceLock;
use std::time::Duration;

use tuplock_types::{ByteaOutput, Encoding, ExtensionDefinition, ExtensionSetting, IntervalStyle, OptionValues};

use crate::definition::Context::{self, Internal, Postmaster, Sighup, Superuser, SuperuserBackend, User};
use crate::definition::Kind::{self, Bool};
use crate::definition::{Arguments, Check, Effect, Setting, Value};
use crate::log::{self, LogLevel, StatementClass};
use crate::number::Unit::{self, Bytes, Kilobytes, Megabytes, Milliseconds, Pages, Seconds};
use crate::text;
use crate::values::{FetchConsistency, IsolationLevel, TrackedFunctions, Values, severity_named};

/// Each mode of the running transaction, with the setting that it starts from.
pub const TRANSACTION_MODES: [(&str, &str); 3] = [
    ("transaction_isolation", "default_transaction_isolation"),
    ("transaction_read_only", "default_transaction_read_only"),
    ("transaction_deferrable", "default_transaction_deferrable"),
];

/// This setting stands for every name with a dot in it.
pub static CUSTOM: Setting = setting("", User, TEXT, "", "");

const OLD_NAMES: [(&str, &str); 2] = [("sort_mem", "work_mem"), ("vacuum_mem", "maintenance_work_mem")];

/// Every setting, with its category.
pub fn all() -> impl Iterator<Item = (&'static str, &'static Setting)> {
    TABLE.iter().flat_map(|(category, settings)| settings.iter().map(|setting| (*category, setting)))
}

/// Every setting that a server knows. Some exist only where there are segments.
pub fn known(values: &Values) -> impl Iterator<Item = (&'static str, &'static Setting)> + use<> {
    all().chain(if values.segments.exist { OF_SEGMENTS } else { &[] }.iter().map(|setting| ("Segments", setting)))
}

pub fn find(name: &str) -> Option<&'static Setting> {
    let name = OLD_NAMES.iter().find(|(old, _)| old.eq_ignore_ascii_case(name)).map_or(name, |(_, new)| new);
    let is_named = |setting: &&Setting| setting.name.eq_ignore_ascii_case(name);
    let of_extension = || name.contains('.').then(of_extensions)?.iter().find(is_named);
    of_extension().or_else(|| all().map(|(_, setting)| setting).find(is_named))
}

/// The settings of extensions are checked and kept like the others, but `pg_settings` does not list them.
fn of_extensions() -> &'static [Setting] {
    static ALL: OnceLock<Vec<Setting>> = OnceLock::new();
    let convert = |it: &ExtensionSetting| {
        let kind = match it.values {
            OptionValues::Bool => Bool,
            OptionValues::Integer(min, max) => integer(min as i32, max as i32),
            OptionValues::Real(min, max) => real(min, max),
            OptionValues::Words(words) => one_of(words),
        };
        setting(it.name, User, kind, it.default, "")
    };
    match ExtensionDefinition::installed() {
        [] => &[],
        installed => ALL.get_or_init(|| installed.iter().flat_map(|it| it.settings).map(convert).collect()),
    }
}

/// Looks up a setting whose name is written in the code.
pub fn get(name: &'static str) -> &'static Setting {
    find(name).expect("the setting is in the table")
}

#[rustfmt::skip]
static OF_SEGMENTS: &[Setting] = &[
    setting("gp_enable_global_deadlock_detector", Postmaster, Bool, "off",
        "Whether rows are locked on the segments, with a detector for the deadlocks between them.")
        .sets(|s, v| s.segments.has_detector = v.bool()),
    setting("gp_global_deadlock_detector_period", Sighup, Kind::Real { unit: Some(Seconds), min: 0.001, max: MAX as f64 },
        "120", "The time between two rounds of the global deadlock detector.")
        .sets(|s, v| s.segments.detector_period = Duration::from_secs_f64(v.real())),
    setting("optimizer", User, Bool, "off", "Whether a locking SELECT always locks its whole table, as under ORCA.")
        .sets(|s, v| s.segments.optimizer = v.bool()),
    setting("gp_role", SuperuserBackend, one_of(&["dispatch", "utility"]), "dispatch",
        "With utility, a session sees only the node that it connects to.").fact(),
];

#[rustfmt::skip]
static TABLE: &[(&str, &[Setting])] = &[
    ("Client Connection Defaults / Statement Behavior", &[
        setting("lock_timeout", User, TIMEOUT, "0", "Cancels a statement that waits this long for one lock.")
            .sets(|s, v| s.timeouts.lock = v.timeout()),
        setting("statement_timeout", User, TIMEOUT, "0", "Cancels a statement that runs this long.")
            .sets(|s, v| s.timeouts.statement = v.timeout()),
        setting("transaction_timeout", User, TIMEOUT, "0", "Ends a session whose transaction lasts this long.")
            .sets(|s, v| s.timeouts.transaction = v.timeout()),
        setting("idle_in_transaction_session_timeout", User, TIMEOUT, "0",
            "Ends a session left idle this long in a transaction.")
            .sets(|s, v| s.timeouts.idle_in_transaction = v.timeout()),
        setting("idle_session_timeout", User, TIMEOUT, "0", "Ends a session left idle this long between transactions.")
            .sets(|s, v| s.timeouts.idle_session = v.timeout()),
        setting("search_path", User, NAMES, "\"$user\", public", "Schemas in which to look for unqualified names.")
            .sets(|s, v| s.search_path = v.names()).reported(),
        setting("client_min_messages", User, CLIENT_LEVELS, "notice", "The least severe message that the client gets.")
            .sets(|s, v| s.client_min_messages = Some(severity_named(v.text()))),
        setting("default_transaction_isolation", User, one_of(ISOLATION_LEVELS), "read committed",
            "The isolation level that transactions begin with.")
            .sets(|s, v| s.default_transaction.isolation = IsolationLevel::named(v.text())),
        setting("default_transaction_read_only", User, Bool, "off", "Whether transactions begin read-only.")
            .sets(|s, v| s.default_transaction.read_only = v.bool()).reported(),
        setting("default_transaction_deferrable", User, Bool, "off", "Whether transactions begin deferrable.")
            .sets(|s, v| s.default_transaction.deferrable = v.bool()),
        setting("transaction_isolation", User, one_of(ISOLATION_LEVELS), "read committed",
            "This transaction's isolation level.")
            .sets(|s, v| s.transaction.isolation = IsolationLevel::named(v.text())),
        setting("transaction_read_only", User, Bool, "off", "Whether this transaction is read-only.")
            .sets(|s, v| s.transaction.read_only = v.bool()),
        setting("transaction_deferrable", User, Bool, "off", "Whether this transaction is deferrable.")
            .sets(|s, v| s.transaction.deferrable = v.bool()),
        setting("bytea_output", User, one_of(&["escape", "hex"]), "hex", "How bytea values are printed.")
            .sets(|s, v| s.formats.bytea_output = ByteaOutput::parse(v.text()).unwrap_or_default()),
        setting("check_function_bodies", User, Bool, "on", "Whether a routine's body is checked when it is created.")
            .sets(|s, v| s.check_function_bodies = v.bool()),
        setting("default_table_access_method", User, TEXT, "heap", "How new tables are stored.").only(&["heap"]),
        setting("default_tablespace", User, TEXT, "", "Where new relations are stored.")
            .read_by_name(),
        setting("temp_tablespaces", User, NAMES, "", "Where temporary relations are stored.")
            .read_by_name(),
        setting("default_toast_compression", User, one_of(&["pglz", "lz4"]), "pglz", "How long values are compressed."),
        setting("event_triggers", Superuser, Bool, "on", "Whether event triggers fire.")
            .sets(|s, v| s.event_triggers = v.bool()),
        setting("restrict_nonsystem_relation_kind", User, Kind::Text { check: text::relation_kinds, arguments: Arguments::Words }, "",
            "The kinds of users' relations that statements may not use.")
            .sets(|s, v| s.restricts_views = v.names().iter().any(|it| it.eq_ignore_ascii_case("view"))),
        setting("row_security", User, Bool, "on", "Whether row security policies filter rows or raise errors.")
            .sets(|s, v| s.row_security = v.bool()),
        setting("session_replication_role", Superuser, one_of(&["origin", "replica", "local"]), "origin",
            "Which triggers fire.").sets(|s, v| s.is_replica = v.text() == "replica"),
        setting("xmlbinary", User, one_of(&["base64", "hex"]), "base64", "How binary values are written in XML.")
            .read_by_name(),
        setting("xmloption", User, one_of(&["content", "document"]), "content",
            "Whether XML text is a document or a fragment.")
            .read_by_name(),
    ]),
    ("Lock Management", &[
        setting("deadlock_timeout", Superuser, integer(1, MAX).of(Milliseconds), "1000",
            "How long a lock wait lasts before it looks for a deadlock.")
            .sets(|s, v| s.timeouts.deadlock = v.millis()),
        setting("max_locks_per_transaction", Postmaster, integer(10, MAX), "64",
            "Room in the lock table for each connection.").sets(|s, v| s.max_locks_per_transaction = v.count()),
        setting("max_pred_locks_per_transaction", Postmaster, integer(10, MAX), "64",
            "Room for predicate locks for each connection.").sets(|s, v| s.predicate_locks.per_transaction = v.count()),
        setting("max_pred_locks_per_relation", Sighup, integer(i32::MIN, MAX), "-2",
            "Predicate locks in a relation before one covers all of it.")
            .sets(|s, v| s.predicate_locks.per_relation = v.integer()),
        setting("max_pred_locks_per_page", Sighup, integer(0, MAX), "2",
            "Predicate locks on a page before one covers all of it.")
            .sets(|s, v| s.predicate_locks.per_page = v.count()),
    ]),
    ("Client Connection Defaults / Locale and Formatting", &[
        setting("DateStyle", User, DATE_STYLE, "ISO, MDY", "How dates are printed, and the order of their fields.")
            .sets(|s, v| s.formats.date_style = v.date_style()).reported(),
        setting("IntervalStyle", User, one_of(IntervalStyle::NAMES), "postgres",
            "How intervals are printed.")
            .sets(|s, v| s.formats.interval_style = IntervalStyle::parse(v.text()).unwrap_or_default()).reported(),
        setting("TimeZone", User, checked(text::time_zone), "UTC",
            "The zone in which timestamps are read and printed.")
            .sets(|s, v| s.formats.time_zone = v.time_zone()).reported(),
        setting("extra_float_digits", User, integer(-15, 3), "1",
            "Digits added to printed floats; above 0, as many as are exact.")
            .sets(|s, v| s.formats.extra_float_digits = v.integer()),
        setting("client_encoding", User, checked(text::encoding), "UTF8", "The encoding of the client's text.")
            .only(Encoding::SUPPORTED).reported()
            .sets(|s, v| s.client_encoding = Encoding::named(v.text()).unwrap_or_default()),
        setting("default_text_search_config", User, TEXT, "pg_catalog.english",
            "The text search configuration used when none is named.")
            .sets(|s, v| s.text_search_config = v.text().into()),
        setting("lc_messages", Superuser, TEXT, "C", "The language of messages.").only(ENGLISH),
        setting("lc_monetary", User, TEXT, "C", "The locale for amounts of money.").only(PLAIN_LOCALES),
        setting("lc_numeric", User, TEXT, "C", "The locale for formatted numbers.").only(PLAIN_LOCALES),
        setting("lc_time", User, TEXT, "C", "The locale for formatted dates.").only(ENGLISH),
        setting("timezone_abbreviations", User, TEXT, "Default", "The set of time zone abbreviations.")
            .only(&["Default"]),
    ]),
    ("Client Connection Defaults / Shared Library Preloading", &[
        setting("shared_preload_libraries", Postmaster, TEXT, "", "Libraries loaded when the server starts.")
            .only(&[""]).restricted(),
    ]),
    ("File Locations", &[
        setting("data_directory", Postmaster, TEXT, "", "Where the data is kept, if not only in memory.")
            .fact().restricted(),
    ]),
    ("Connections and Authentication / Connection Settings", &[
        setting("listen_addresses", Postmaster, TEXT, "127.0.0.1", "The address on which the server listens.").fact(),
        setting("port", Postmaster, integer(1, 65535), "5432", "The port on which the server listens.").fact(),
        setting("max_connections", Postmaster, integer(1, 262_143), "100", "How many clients can be connected at once.")
            .sets(|s, v| s.max_connections = v.count()),
        setting("superuser_reserved_connections", Postmaster, integer(0, 262_143), "3",
            "Connections kept for superusers.").sets(|s, v| s.superuser_reserved_connections = v.count()),
        setting("unix_socket_directories", Postmaster, TEXT, "", "Where Unix sockets are made.")
            .fact().restricted(),
    ]),
    ("Connections and Authentication / Authentication", &[
        setting("authentication_timeout", Sighup, integer(1, 600).of(Seconds), "60", "How long a login may take.")
            .sets(|s, v| s.authentication_timeout = v.millis() * 1000),
        setting("password_encryption", User, one_of(&["md5", "scram-sha-256"]), "scram-sha-256",
            "How new passwords are hashed.").only(&["scram-sha-256"]).fact(),
        setting("createrole_self_grant", User, one_of(&["", "set", "inherit", "set, inherit", "inherit, set", "set,inherit",
            "inherit,set"]), "", "What its creator is granted of a new role.").sets(|s, v| {
                (s.inherits_created_roles, s.sets_created_roles) = (v.text().contains("inherit"), v.text().contains("set"))
            }),
        setting("lo_compat_privileges", Superuser, Bool, "off", "Whether everyone may use every large object.")
            .sets(|s, v| s.lo_compat_privileges = v.bool()),
        setting("scram_iterations", User, integer(1, MAX), "4096", "Rounds of hashing for a new SCRAM secret.")
            .sets(|s, v| s.scram_iterations = v.count()).reported(),
    ]),
    ("Connections and Authentication / SSL", &[
        setting("ssl", Postmaster, Bool, "off", "Whether connections can use TLS.").fact(),
    ]),
    ("Connections and Authentication / TCP Settings", &[
        setting("client_connection_check_interval", User, TIMEOUT, "0",
            "How often a running query checks that its client is there.")
            .sets(|s, v| s.client_check_interval = v.timeout()),
        setting("tcp_keepalives_count", User, integer(0, MAX), "0",
            "Lost keepalives before a connection counts as dead."),
        setting("tcp_keepalives_idle", User, integer(0, MAX).of(Seconds), "0", "Silence before the first keepalive."),
        setting("tcp_keepalives_interval", User, integer(0, MAX).of(Seconds), "0", "Time between keepalives."),
        setting("tcp_user_timeout", User, TIMEOUT, "0", "How long sent data may go unacknowledged."),
    ]),
    ("Query Tuning / Planner Method Configuration", &[
        setting("enable_seqscan", User, Bool, "on", "Lets plans use sequential scans.")
            .sets(|s, v| s.planner.enable_seqscan = v.bool()),
        setting("enable_indexscan", User, Bool, "on", "Lets plans use index scans.")
            .sets(|s, v| s.planner.enable_indexscan = v.bool()),
        setting("enable_indexonlyscan", User, Bool, "on", "Lets plans use index-only scans.")
            .sets(|s, v| s.planner.enable_indexonlyscan = v.bool()),
        setting("enable_bitmapscan", User, Bool, "on", "Lets plans use bitmap scans.")
            .sets(|s, v| s.planner.enable_bitmapscan = v.bool()),
        setting("enable_tidscan", User, Bool, "on", "Lets plans fetch rows by ctid.")
            .sets(|s, v| s.planner.enable_tidscan = v.bool()),
        setting("enable_nestloop", User, Bool, "on", "Lets plans use nested loops.")
            .sets(|s, v| s.planner.enable_nestloop = v.bool()),
        setting("enable_hashjoin", User, Bool, "on", "Lets plans use hash joins.")
            .sets(|s, v| s.planner.enable_hashjoin = v.bool()),
        setting("enable_mergejoin", User, Bool, "on", "Lets plans use merge joins.")
            .sets(|s, v| s.planner.enable_mergejoin = v.bool()),
        setting("enable_hashagg", User, Bool, "on", "Lets plans group by hashing.")
            .sets(|s, v| s.planner.enable_hashagg = v.bool()),
        setting("enable_sort", User, Bool, "on", "Lets plans sort.").sets(|s, v| s.planner.enable_sort = v.bool()),
        setting("enable_async_append", User, Bool, "on", "Lets plans read foreign partitions at the same time."),
        setting("enable_distinct_reordering", User, Bool, "on", "Lets plans reorder the keys of DISTINCT.")
            .sets(|s, v| s.planner.enable_distinct_reordering = v.bool()),
        setting("enable_gathermerge", User, Bool, "on", "Lets plans merge the sorted output of workers."),
        setting("enable_group_by_reordering", User, Bool, "on", "Lets plans reorder the keys of GROUP BY.")
            .sets(|s, v| s.planner.enable_group_by_reordering = v.bool()),
        setting("enable_incremental_sort", User, Bool, "on", "Lets plans finish a partial order.")
            .sets(|s, v| s.planner.enable_incremental_sort = v.bool()),
        setting("enable_material", User, Bool, "on", "Lets plans keep rows to read them again.")
            .sets(|s, v| s.planner.enable_material = v.bool()),
        setting("enable_memoize", User, Bool, "on", "Lets plans cache the inner side of a loop.")
            .sets(|s, v| s.planner.enable_memoize = v.bool()),
        setting("enable_parallel_append", User, Bool, "on", "Lets workers share the branches of an append."),
        setting("enable_parallel_hash", User, Bool, "on", "Lets workers share a hash table."),
        setting("enable_partition_pruning", User, Bool, "on", "Lets plans skip partitions.")
            .sets(|s, v| s.planner.enable_partition_pruning = v.bool()),
        setting("enable_partitionwise_aggregate", User, Bool, "off", "Lets plans group each partition by itself."),
        setting("enable_partitionwise_join", User, Bool, "off", "Lets plans join matching partitions."),
        setting("enable_presorted_aggregate", User, Bool, "on", "Lets plans sort ahead of an ordered aggregate.")
            .sets(|s, v| s.planner.enable_presorted_aggregate = v.bool()),
        setting("enable_self_join_elimination", User, Bool, "on", "Lets plans drop a table's join with itself.")
            .sets(|s, v| s.planner.enable_self_join_elimination = v.bool()),
    ]),
    ("Query Tuning / Planner Cost Constants", &[
        setting("seq_page_cost", User, COST, "1", "The planner's price for the next page.")
            .sets(|s, v| s.planner.seq_page_cost = v.real()),
        setting("random_page_cost", User, COST, "4", "The planner's price for a page out of order.")
            .sets(|s, v| s.planner.random_page_cost = v.real()),
        setting("cpu_tuple_cost", User, COST, "0.01", "The planner's price for a row.")
            .sets(|s, v| s.planner.cpu_tuple_cost = v.real()),
        setting("cpu_index_tuple_cost", User, COST, "0.005", "The planner's price for an index entry.")
            .sets(|s, v| s.planner.cpu_index_tuple_cost = v.real()),
        setting("cpu_operator_cost", User, COST, "0.0025", "The planner's price for an operator call.")
            .sets(|s, v| s.planner.cpu_operator_cost = v.real()),
        setting("effective_cache_size", User, integer(1, MAX).of(Pages), "524288",
            "How much data the planner takes to be cached.")
            .sets(|s, v| s.planner.effective_cache_size = v.integer() as usize),
        setting("jit_above_cost", User, real(-1.0, f64::MAX), "100000", "The cost from which a query is compiled."),
        setting("jit_inline_above_cost", User, real(-1.0, f64::MAX), "500000",
            "The cost from which compiled code is inlined."),
        setting("jit_optimize_above_cost", User, real(-1.0, f64::MAX), "500000",
            "The cost from which compiled code is optimized."),
        setting("min_parallel_index_scan_size", User, integer(0, 715_827_882).of(Pages), "64",
            "The smallest index worth a parallel scan."),
        setting("min_parallel_table_scan_size", User, integer(0, 715_827_882).of(Pages), "1024",
            "The smallest table worth a parallel scan."),
        setting("parallel_setup_cost", User, COST, "1000", "The planner's price for starting workers."),
        setting("parallel_tuple_cost", User, COST, "0.1", "The planner's price for a row from a worker."),
    ]),
    ("Query Tuning / Other Planner Options", &[
        setting("constraint_exclusion", User, or_bool(&["partition", "on", "off"]), "partition",
            "Whether constraints rule tables out of a plan.")
            .sets(|s, v| s.planner.constraint_exclusion = match v.text() {
                "on" => crate::ConstraintExclusion::On,
                "off" => crate::ConstraintExclusion::Off,
                _ => crate::ConstraintExclusion::Partition,
            }),
        setting("cursor_tuple_fraction", User, real(0.0, 1.0), "0.1",
            "How much of a cursor the planner expects to be read.")
            .sets(|s, v| s.planner.cursor_tuple_fraction = v.real()),
        setting("default_statistics_target", User, integer(1, 10000), "100", "How detailed column statistics are.")
            .sets(|s, v| s.planner.default_statistics_target = v.integer() as usize),
        setting("from_collapse_limit", User, integer(1, MAX), "8",
            "The longest FROM list into which subqueries are merged.")
            .sets(|s, v| s.planner.from_collapse_limit = v.integer() as usize),
        setting("join_collapse_limit", User, integer(1, MAX), "8", "The longest FROM list into which joins are merged.")
            .sets(|s, v| s.planner.join_collapse_limit = v.integer() as usize),
        setting("jit", User, Bool, "on", "Whether queries may be compiled."),
        setting("plan_cache_mode", User, one_of(&["auto", "force_generic_plan", "force_custom_plan"]), "auto",
            "Whether prepared statements keep one plan.")
            .sets(|s, v| s.planner.forces_custom_plan = (v.text() != "auto").then(|| v.text() == "force_custom_plan")),
        setting(crate::PLAN_FROM_STATISTICS, User, Bool, "off",
            "Whether the planner takes imported sizes at face value.")
            .sets(|s, v| s.planner.plan_from_statistics = v.bool()),
    ]),
    ("Query Tuning / Genetic Query Optimizer", &[
        setting("geqo", User, Bool, "on", "Whether large joins are planned by a genetic search.")
            .sets(|s, v| s.planner.geqo = v.bool()),
        setting("geqo_threshold", User, integer(2, MAX), "12",
            "The number of relations from which that search is used.")
            .sets(|s, v| s.planner.geqo_threshold = v.integer() as usize),
    ]),
    ("Reporting and Logging / What to Log", &[
        setting("application_name", User, checked(text::label), "",
            "The client's name in pg_stat_activity and the log.")
            .sets(|s, v| s.application_name = v.text().into()).reported(),
        setting("log_lock_waits", Superuser, Bool, "off", "Logs lock waits that outlast deadlock_timeout.")
            .sets(|s, v| s.log_lock_waits = v.bool()),
        setting("log_lock_failures", Superuser, Bool, "off", "Logs who held a lock that NOWAIT did not get.")
            .sets(|s, v| s.log_lock_failures = v.bool()),
        setting("max_lock_history", Sighup, integer(0, MAX), "10000",
            "Rows kept in each of tuplock.lock_waits and tuplock.deadlocks.")
            .sets(|s, v| s.max_lock_history = v.count()),
        setting("log_autovacuum_min_duration", Sighup, integer(-1, MAX).of(Milliseconds), "600000",
            "Logs background vacuums that take this long."),
        setting("log_checkpoints", Sighup, Bool, "on", "Logs checkpoints."),
        setting("log_connections", SuperuserBackend, CONNECTION_STEPS, "", "Logs the steps of connecting.")
            .sets(|s, v| s.log.connections = v.names()),
        setting("log_disconnections", SuperuserBackend, Bool, "off", "Logs the end of each session.")
            .sets(|s, v| s.log.disconnections = v.bool()),
        setting("log_duration", Superuser, Bool, "off", "Logs how long each statement took.")
            .sets(|s, v| s.log.duration = v.bool()),
        setting("log_error_verbosity", Superuser, one_of(&["terse", "default", "verbose"]), "default",
            "How much of each message is logged.")
            .sets(|s, v| s.log.verbosity = log::verbosity_named(v.text())),
        setting("log_line_prefix", Sighup, TEXT, "%m [%p] ", "What each log line begins with.")
            .sets(|s, v| s.log.set_prefix(v.text())),
        setting("log_parameter_max_length", Superuser, PARAMETER_LENGTH, "-1",
            "How much of each parameter is logged with a statement.")
            .sets(|s, v| s.log.parameter_length = v.length_limit()),
        setting("log_parameter_max_length_on_error", User, PARAMETER_LENGTH, "0",
            "How much of each parameter an error shows.")
            .sets(|s, v| s.log.parameter_length_on_error = v.length_limit()),
        setting("log_statement", Superuser, one_of(&["none", "ddl", "mod", "all"]), "none",
            "Which kinds of statement are logged.")
            .sets(|s, v| s.log.statement = StatementClass::named(v.text())),
        setting("log_temp_files", Superuser, integer(-1, MAX).of(Kilobytes), "-1",
            "Logs temporary files of this size or more."),
        setting("log_timezone", Sighup, checked(text::time_zone), "UTC", "The time zone of the log.")
            .sets(|s, v| s.log.time_zone = v.time_zone()),
    ]),
    ("Reporting and Logging / When to Log", &[
        setting("log_min_duration_statement", Superuser, integer(-1, MAX).of(Milliseconds), "-1",
            "Logs statements that take this long.")
            .sets(|s, v| s.log.min_duration = (v.integer() >= 0).then(|| v.millis())),
        setting("log_min_error_statement", Superuser, LOG_LEVELS, "error",
            "The least severe message logged with its statement.")
            .sets(|s, v| s.log.min_error_statement = LogLevel::named(v.text())),
        setting("log_min_messages", Superuser, LOG_LEVELS, "warning", "The least severe message that is logged.")
            .sets(|s, v| s.log.min_messages = LogLevel::named(v.text())),
    ]),
    ("Reporting and Logging / Where to Log", &[
        setting("log_destination", Sighup, TEXT, "stderr", "Where the log goes."),
        setting("logging_collector", Postmaster, Bool, "off", "Whether the log is gathered into files."),
    ]),
    ("Reporting and Logging / Process Title", &[
        setting("cluster_name", Postmaster, checked(text::label), "", "A name for this server."),
    ]),
    ("Resource Usage / Memory", &[
        setting("shared_buffers", Postmaster, integer(16, 1_073_741_823).of(Pages), "16384", "Memory for cached pages.")
            ,
        setting("temp_buffers", User, integer(100, 1_073_741_823).of(Pages), "1024",
            "Memory for a session's temporary tables."),
        setting("max_statement_memory", Superuser, integer(-1, MAX).of(Kilobytes), "-1",
            "Memory for one statement; -1 is half of the server's, and 0 no limit.")
            .sets(|s, v| s.memory.statement = v.memory_limit()),
        setting("max_server_memory", Sighup, integer(-1, MAX).of(Kilobytes), "-1",
            "Memory for all data and sessions; -1 is 60% of the machine's, and 0 no limit.")
            .sets(|s, v| s.memory.server = v.memory_limit()),
        setting("work_mem", User, integer(64, MAX).of(Kilobytes), "4096", "Memory for one sort or hash table.")
            .sets(|s, v| s.planner.work_mem = v.integer() as usize),
        setting("hash_mem_multiplier", User, real(1.0, 1000.0), "2", "How many times work_mem a hash table may use.")
            .sets(|s, v| s.planner.hash_mem_multiplier = v.real()),
        setting("maintenance_work_mem", User, integer(64, MAX).of(Kilobytes), "65536",
            "Memory for a vacuum or an index build."),
        setting("max_prepared_transactions", Postmaster, integer(0, 262_143), "10",
            "How many transactions can be prepared at once.").sets(|s, v| s.max_prepared_transactions = v.count()),
        setting("max_stack_depth", Superuser, integer(100, MAX).of(Kilobytes), "2048",
            "How much stack a query may use."),
    ]),
    ("Resource Usage / Disk", &[
        setting("temp_file_limit", Superuser, integer(-1, MAX).of(Kilobytes), "-1",
            "Disk space for a session's temporary files."),
    ]),
    ("Resource Usage / I/O", &[
        setting("effective_io_concurrency", User, integer(0, 1000), "16", "How many reads may be in flight."),
    ]),
    ("Resource Usage / Worker Processes", &[
        setting("max_parallel_maintenance_workers", User, integer(0, 1024), "2", "Workers for one maintenance command.")
            ,
        setting("max_parallel_workers", User, integer(0, 1024), "8", "Workers for all parallel queries."),
        setting("max_parallel_workers_per_gather", User, integer(0, 1024), "2", "Workers for one step of a plan."),
        setting("max_worker_processes", Postmaster, integer(0, 262_143), "8", "Background workers of all kinds."),
        setting("parallel_leader_participation", User, Bool, "on", "Whether a session works beside its workers."),
    ]),
    ("Statistics / Cumulative Query and Index Statistics", &[
        setting("stats_fetch_consistency", User, one_of(&["none", "cache", "snapshot"]), "cache",
            "How steady statistics are within a transaction.")
            .sets(|s, v| s.statistics.fetch_consistency = FetchConsistency::named(v.text())),
        setting("track_activities", Superuser, Bool, "on", "Whether pg_stat_activity shows what sessions run.")
            .only(&["on"]),
        setting("track_activity_query_size", Postmaster, integer(100, 1_048_576).of(Bytes), "1024",
            "Room for a query's text in pg_stat_activity.").only(&["1kB"]),
        setting("track_counts", Superuser, Bool, "on", "Whether table and index accesses are counted.")
            .sets(|s, v| s.statistics.track_counts = v.bool()),
        setting("track_functions", Superuser, one_of(&["none", "pl", "all"]), "none",
            "Which function calls are counted.")
            .sets(|s, v| s.statistics.track_functions = TrackedFunctions::named(v.text())),
        setting("track_io_timing", Superuser, Bool, "off", "Whether reads and writes are timed."),
    ]),
    ("Statistics / Monitoring", &[
        setting("compute_query_id", Superuser, or_bool(&["auto", "regress", "on", "off"]), "auto",
            "Whether queries get an identifier."),
    ]),
    ("Vacuuming / Automatic Vacuuming", &[
        setting("autovacuum", Sighup, Bool, "on", "Whether tables are vacuumed in the background.")
            .sets(|s, v| s.vacuum.autovacuum = v.bool()),
        setting("autovacuum_naptime", Sighup, integer(1, 2_147_483).of(Seconds), "60",
            "The pause between rounds of background vacuum.").sets(|s, v| s.vacuum.naptime = v.millis() * 1000),
        setting("autovacuum_vacuum_threshold", Sighup, integer(0, MAX), "50",
            "Dead rows that any table may have before a vacuum.").sets(|s, v| s.vacuum.threshold = v.count()),
        setting("autovacuum_vacuum_scale_factor", Sighup, real(0.0, 100.0), "0.2",
            "The share of a table's rows added to that threshold.").sets(|s, v| s.vacuum.scale_factor = v.real()),
        setting("autovacuum_freeze_max_age", Postmaster, integer(100_000, 2_000_000_000), "200000000",
            "The transaction age that forces a vacuum.").sets(|s, v| s.vacuum.freeze_max_age = v.count()),
        setting("autovacuum_multixact_freeze_max_age", Postmaster, integer(10000, 2_000_000_000), "400000000",
            "The multixact age that forces a vacuum.").sets(|s, v| s.vacuum.multixact_freeze_max_age = v.count()),
        setting("autovacuum_analyze_threshold", Sighup, integer(0, MAX), "50",
            "Changed rows that any table may have before an analyze.")
            .sets(|s, v| s.vacuum.analyze_threshold = v.count()),
        setting("autovacuum_analyze_scale_factor", Sighup, real(0.0, 100.0), "0.1",
            "The share of a table's rows added to that threshold.")
            .sets(|s, v| s.vacuum.analyze_scale_factor = v.real()),
        setting("autovacuum_vacuum_max_threshold", Sighup, integer(-1, MAX), "100000000",
            "Dead rows that call for a vacuum however large the table.")
            .sets(|s, v| s.vacuum.max_threshold = v.integer()),
        setting("autovacuum_vacuum_insert_threshold", Sighup, integer(-1, MAX), "1000",
            "New rows that any table may have before a vacuum.").sets(|s, v| s.vacuum.insert_threshold = v.integer()),
        setting("autovacuum_vacuum_insert_scale_factor", Sighup, real(0.0, 100.0), "0.2",
            "The share of a table's rows added to that threshold.")
            .sets(|s, v| s.vacuum.insert_scale_factor = v.real()),
        setting("autovacuum_max_workers", Sighup, integer(1, 262_143), "3", "How many background vacuums run at once.")
            .sets(|s, v| s.vacuum.max_workers = v.count()),
        setting("autovacuum_vacuum_cost_delay", Sighup, real(-1.0, 100.0).of(Milliseconds), "2",
            "The pause of a throttled background vacuum.").sets(|s, v| s.vacuum.background_cost_delay = v.real()),
        setting("autovacuum_vacuum_cost_limit", Sighup, integer(-1, 10000), "-1",
            "The work between pauses of a background vacuum.").sets(|s, v| s.vacuum.background_cost_limit = v.integer()),
    ]),
    ("Vacuuming / Cost-Based Vacuum Delay", &[
        setting("vacuum_cost_delay", User, real(0.0, 100.0).of(Milliseconds), "0", "The pause of a throttled vacuum.")
            .sets(|s, v| s.vacuum.cost.delay = Duration::from_secs_f64(v.real() / 1000.0)),
        setting("vacuum_cost_limit", User, integer(1, 10000), "200", "The work between pauses of a vacuum.")
            .sets(|s, v| s.vacuum.cost.limit = v.count()),
        setting("vacuum_cost_page_hit", User, integer(0, 10000), "1", "What a page in memory costs a vacuum.")
            .sets(|s, v| s.vacuum.cost.page_cost = v.count()),
        setting("vacuum_cost_page_miss", User, integer(0, 10000), "2", "What a page from disk costs a vacuum."),
        setting("vacuum_cost_page_dirty", User, integer(0, 10000), "20", "What a page to write back costs a vacuum."),
    ]),
    ("Vacuuming / Default Behavior", &[
        setting("vacuum_truncate", User, Bool, "on", "Whether vacuum cuts empty pages off a table's end.")
            .sets(|s, v| s.vacuum.truncate = v.bool()),
    ]),
    ("Vacuuming / Freezing", &[
        setting("vacuum_freeze_min_age", User, integer(0, 1_000_000_000), "50000000",
            "The age from which vacuum freezes a transaction id.").sets(|s, v| s.vacuum.freeze_min_age = v.count()),
        setting("vacuum_multixact_freeze_min_age", User, integer(0, 1_000_000_000), "5000000",
            "The age from which vacuum replaces a multixact.")
            .sets(|s, v| s.vacuum.multixact_freeze_min_age = v.count()),
        setting("vacuum_freeze_table_age", User, integer(0, 2_000_000_000), "150000000",
            "The transaction age from which vacuum skips no page."),
        setting("vacuum_multixact_freeze_table_age", User, integer(0, 2_000_000_000), "150000000",
            "The multixact age from which vacuum skips no page."),
    ]),
    ("Write-Ahead Log / Settings", &[
        setting("fsync", Sighup, Bool, "on", "Whether writes are forced to disk.").sets(|s, v| s.disk.fsync = v.bool()),
        setting("full_page_writes", Sighup, Bool, "on", "Whether whole pages are logged after a checkpoint."),
        setting("synchronous_commit", User, or_bool(&["local", "remote_write", "remote_apply", "on", "off"]), "on",
            "How far a commit gets before it is confirmed.").sets(|s, v| s.synchronous_commit = v.text() != "off"),
        setting("wal_level", Postmaster, one_of(&["minimal", "replica", "logical"]), "replica",
            "How much the write-ahead log records."),
    ]),
    ("Write-Ahead Log / Checkpoints", &[
        setting("checkpoint_timeout", Sighup, integer(30, 86400).of(Seconds), "300",
            "The longest time between checkpoints.")
            .sets(|s, v| s.disk.checkpoint_timeout = Duration::from_secs(v.count().into())),
        setting("checkpoint_completion_target", Sighup, real(0.0, 1.0), "0.9",
            "The share of that time which a checkpoint takes."),
        setting("max_wal_size", Sighup, integer(2, MAX).of(Megabytes), "1024", "The log size that causes a checkpoint.")
            .sets(|s, v| s.disk.max_wal_size = u64::from(v.count()) << 20),
        setting("min_wal_size", Sighup, integer(2, MAX).of(Megabytes), "80", "The log size that is kept for reuse."),
    ]),
    ("Replication / Sending Servers", &[
        setting("max_logical_replication_workers", Postmaster, integer(0, 262_143), "4", "How many subscriptions can be applied at once."),
        setting("max_replication_slots", Postmaster, integer(0, 262_143), "10", "How many replication slots there can be."),
        setting("max_wal_senders", Postmaster, integer(0, 262_143), "10", "How many replicas can connect."),
    ]),
    ("Version and Platform Compatibility / Previous PostgreSQL Versions", &[
        setting("array_nulls", User, Bool, "on", "Whether NULL in an array literal is a null.").only(&["on"]),
        setting("backslash_quote", User, or_bool(&["safe_encoding", "on", "off"]), "safe_encoding",
            "Whether a backslash can escape a quote in an E string.").only(&["safe_encoding", "on"]),
        setting("escape_string_warning", User, Bool, "on", "Warns of backslash escapes in ordinary strings.")
            .sets(|s, v| s.escape_string_warning = v.bool()),
        setting("quote_all_identifiers", User, Bool, "off", "Whether generated SQL quotes every name.").only(&["off"]),
        setting("standard_conforming_strings", User, Bool, "on",
            "Whether a backslash in an ordinary string is literal.").reported()
            .sets(|s, v| s.standard_conforming_strings = v.bool()),
        setting("synchronize_seqscans", User, Bool, "on", "Whether scans of a large table join each other."),
    ]),
    ("Version and Platform Compatibility / Other Platforms and Clients", &[
        setting("transform_null_equals", User, Bool, "off", "Whether = NULL means IS NULL.").only(&["off"]),
    ]),
    ("Error Handling", &[
        setting("exit_on_error", User, Bool, "off", "Whether any error ends the session.").only(&["off"]),
    ]),
    ("Developer Options", &[
        setting("allow_in_place_tablespaces", Superuser, Bool, "off", "Whether a tablespace may have no location.")
            .read_by_name(),
        setting("allow_system_table_mods", Superuser, Bool, "off", "Whether system tables may be altered.")
            .sets(|s, v| s.allow_system_table_mods = v.bool()),
        setting("debug_discard_caches", Superuser, integer(0, 0), "0", "Empties catalog caches at every chance."),
        setting("debug_parallel_query", User, or_bool(&["off", "on", "regress"]), "off",
            "Uses a worker even where it gains nothing."),
    ]),
    ("Preset Options", &[
        setting("block_size", Internal, integer(8192, 8192), "8192", "The size of a page."),
        setting("data_checksums", Internal, Bool, "off", "Whether pages carry checksums."),
        setting("debug_assertions", Internal, Bool, "off", "Whether PostgreSQL's assertions are compiled in."),
        setting("in_hot_standby", Internal, Bool, "off", "Whether the server is a standby.").reported(),
        setting("integer_datetimes", Internal, Bool, "on", "Whether times are stored as integers.").reported(),
        setting("max_function_args", Internal, integer(100, 100), "100", "The most arguments that a function takes."),
        setting("max_identifier_length", Internal, integer(63, 63), "63", "The longest name, in bytes."),
        setting("max_index_keys", Internal, integer(32, 32), "32", "The most columns in an index."),
        setting("server_encoding", Internal, TEXT, "UTF8", "The encoding of stored text.").reported(),
        setting("server_version", Internal, TEXT, SERVER_VERSION, "The PostgreSQL release that the server follows.")
            .reported(),
        setting("server_version_num", Internal, integer(180000, 180000), "180000", "That release as a number."),
    ]),
    ("Ungrouped", &[
        setting("role", User, TEXT, "none", "The role whose privileges the session uses.").hidden()
            .sets(|s, v| s.role = Some(v.text()).filter(|role| *role != "none").map(Into::into)),
        setting("session_authorization", User, TEXT, "", "The session's user.").hidden().reported()
            .sets(|s, v| s.session_authorization = v.text().into()),
        setting("is_superuser", Internal, Bool, "off", "Whether the current role is a superuser.").hidden().reported(),
        setting("default_with_oids", User, Bool, "off", "Whether new tables have row oids.").hidden().only(&["off"]),
    ]),
];

const SERVER_VERSION: &str = concat!("18.0 (tuplock ", env!("CARGO_PKG_VERSION"), ")");
const MAX: i32 = i32::MAX;
const TIMEOUT: Kind = integer(0, MAX).of(Milliseconds);
const COST: Kind = real(0.0, f64::MAX);
const TEXT: Kind = checked(text::any);
const NAMES: Kind = Kind::Text { check: text::names, arguments: Arguments::Names };
const DATE_STYLE: Kind = Kind::Text { check: text::date_style, arguments: Arguments::Words };
const CONNECTION_STEPS: Kind = Kind::Text { check: log::connection_steps, arguments: Arguments::Words };
const PARAMETER_LENGTH: Kind = integer(-1, MAX / 2).of(Bytes);
const ISOLATION_LEVELS: &[&str] = &["serializable", "repeatable read", "read committed", "read uncommitted"];
const PLAIN_LOCALES: &[&str] = &["", "C", "POSIX", "C.UTF-8", "C.utf8"];
const ENGLISH: &[&str] = &["", "C", "POSIX", "C.UTF-8", "C.utf8", "en_US.UTF-8", "en_US.utf8"];
const CLIENT_LEVELS: Kind = Kind::Enum {
    options: &["debug5", "debug4", "debug3", "debug2", "debug1", "log", "notice", "warning", "error"],
    aliases: &[("debug", "debug2"), ("info", "info")],
};
#[rustfmt::skip]
const LOG_LEVELS: Kind = Kind::Enum {
    options: &["debug5", "debug4", "debug3", "debug2", "debug1", "info", "notice", "warning", "error", "log", "fatal",
        "panic"],
    aliases: &[("debug", "debug2")],
};

const fn integer(min: i32, max: i32) -> Kind {
    Kind::Integer { unit: None, min, max }
}

const fn real(min: f64, max: f64) -> Kind {
    Kind::Real { unit: None, min, max }
}

const fn one_of(options: &'static [&'static str]) -> Kind {
    Kind::Enum { options, aliases: &[] }
}

/// An enum whose `on` and `off` have the other spellings of a Boolean.
const fn or_bool(options: &'static [&'static str]) -> Kind {
    let aliases = &[("true", "on"), ("yes", "on"), ("1", "on"), ("false", "off"), ("no", "off"), ("0", "off")];
    Kind::Enum { options, aliases }
}

const fn checked(check: Check) -> Kind {
    Kind::Text { check, arguments: Arguments::One }
}

impl Kind {
    const fn of(mut self, base: Unit) -> Kind {
        if let Kind::Integer { unit, .. } | Kind::Real { unit, .. } = &mut self {
            *unit = Some(base);
        }
        self
    }
}

const fn setting(
    name: &'static str,
    context: Context,
    kind: Kind,
    default: &'static str,
    description: &'static str,
) -> Setting {
    let effect = if matches!(context, Internal) { Effect::Fact } else { Effect::Inert };
    Setting {
        name,
        kind,
        default,
        context,
        description,
        effect,
        supported: &[],
        reported: false,
        hidden: false,
        restricted: false,
    }
}

impl Setting {
    const fn read_by_name(self) -> Setting {
        Setting { effect: Effect::ReadByName, ..self }
    }

    const fn sets(self, assign: fn(&mut Values, &Value)) -> Setting {
        Setting { effect: Effect::Sets(assign), ..self }
    }

    const fn fact(self) -> Setting {
        Setting { effect: Effect::Fact, ..self }
    }

    const fn only(self, supported: &'static [&'static str]) -> Setting {
        Setting { supported, ..self.fact() }
    }

    const fn reported(self) -> Setting {
        Setting { reported: true, ..self }
    }

    const fn restricted(self) -> Setting {
        Setting { restricted: true, ..self }
    }

    const fn hidden(self) -> Setting {
        Setting { hidden: true, ..self }
    }
}
