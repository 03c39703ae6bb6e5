//! Storage options: `WITH (fillfactor = 70)`.
//!
//! `fillfactor`, the autovacuum switch, thresholds and cost delay, and those of views are obeyed. The rest cannot
//! change a result or a lock here, and are only checked and kept.

use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::{RelationKind, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::NamedOption;
use tuplock_types::{IndexMethod, OperatorClass, OptionValues, parse_bool};

#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Table,
    Index(&'static IndexMethod),
    Class(&'static OperatorClass),
    View,
    Column,
    Tablespace,
}

const MOST: i64 = i32::MAX as i64;

#[rustfmt::skip]
const OPTIONS: &[(Subject, &str, OptionValues)] = {
    use {OptionValues::*, Subject::*};
    &[
        (Table, "fillfactor", Integer(10, 100)),
        (Table, "toast_tuple_target", Integer(128, 8160)),
        (Table, "parallel_workers", Integer(0, 1024)),
        (Table, "user_catalog_table", Bool),
        (Table, "vacuum_truncate", Bool),
        (Table, "vacuum_index_cleanup", Words(&["auto", "on", "off", "true", "false", "yes", "no", "1", "0"])),
        (Table, "vacuum_max_eager_freeze_failure_rate", Real(0.0, 1.0)),
        (Table, "log_autovacuum_min_duration", Integer(-1, MOST)),
        (Table, "autovacuum_enabled", Bool),
        (Table, "autovacuum_vacuum_threshold", Integer(0, MOST)),
        (Table, "autovacuum_vacuum_max_threshold", Integer(-1, MOST)),
        (Table, "autovacuum_vacuum_insert_threshold", Integer(-1, MOST)),
        (Table, "autovacuum_analyze_threshold", Integer(0, MOST)),
        (Table, "autovacuum_vacuum_scale_factor", Real(0.0, 100.0)),
        (Table, "autovacuum_vacuum_insert_scale_factor", Real(0.0, 100.0)),
        (Table, "autovacuum_analyze_scale_factor", Real(0.0, 100.0)),
        (Table, "autovacuum_vacuum_cost_delay", Real(0.0, 100.0)),
        (Table, "autovacuum_vacuum_cost_limit", Integer(1, 10_000)),
        (Table, "autovacuum_freeze_min_age", Integer(0, 1_000_000_000)),
        (Table, "autovacuum_freeze_max_age", Integer(100_000, 2_000_000_000)),
        (Table, "autovacuum_freeze_table_age", Integer(0, 2_000_000_000)),
        (Table, "autovacuum_multixact_freeze_min_age", Integer(0, 1_000_000_000)),
        (Table, "autovacuum_multixact_freeze_max_age", Integer(10_000, 2_000_000_000)),
        (Table, "autovacuum_multixact_freeze_table_age", Integer(0, 2_000_000_000)),
        (View, "security_barrier", Bool),
        (View, "security_invoker", Bool),
        (View, "check_option", Words(&["local", "cascaded"])),
        (Tablespace, "seq_page_cost", Real(0.0, f64::MAX)),
        (Tablespace, "random_page_cost", Real(0.0, f64::MAX)),
        (Tablespace, "effective_io_concurrency", Integer(0, 1000)),
        (Tablespace, "maintenance_io_concurrency", Integer(0, 1000)),
        (Column, "n_distinct", Real(-1.0, f64::MAX)),
        (Column, "n_distinct_inherited", Real(-1.0, f64::MAX)),
    ]
};

/// These options need the strongest lock, as the options of views do.
const STRONGLY_LOCKED: [&str; 6] =
    ["user_catalog_table", "buffering", "fastupdate", "gin_pending_list_limit", "pages_per_range", "autosummarize"];

impl Subject {
    pub fn of(kind: &RelationKind) -> Subject {
        match kind {
            RelationKind::Index(index) => Subject::Index(index.method),
            RelationKind::View(_) => Subject::View,
            _ => Subject::Table,
        }
    }
}

/// A Boolean among the options of a command, as in `VACUUM (FULL off)`.
pub fn flag(option: &NamedOption) -> Result<bool> {
    option.as_bool().ok_or_else(|| error!(SYNTAX_ERROR, "{} requires a Boolean value", option.name))
}

pub fn unrecognized(command: &str, option: &NamedOption) -> Error {
    error!(SYNTAX_ERROR, "unrecognized {command} option \"{}\"", option.name).at(option.at)
}

/// The lock for setting or resetting an option. Those that change what a query means need the strongest.
pub fn lock_for(option: &NamedOption) -> LockMode {
    let is_of_views = OPTIONS.iter().any(|(subject, name, _)| *subject == Subject::View && *name == option.name);
    if is_of_views || STRONGLY_LOCKED.contains(&&*option.name) { locks::ALTER } else { locks::ALTER_TUNING }
}

/// `current` with these options set.
pub fn set(subject: Subject, current: &[(String, String)], options: &[NamedOption]) -> Result<Vec<(String, String)>> {
    let mut all = reset(current, options);
    for option in options {
        let (name, value) = (&option.name, option.value.as_ref().map_or("true".into(), ToString::to_string));
        if let Some(namespace) = option.namespace.as_ref().filter(|it| *it != "toast" || subject != Subject::Table) {
            bail!(INVALID_PARAMETER_VALUE, "unrecognized parameter namespace \"{namespace}\"");
        }
        if name == "oids" && subject == Subject::Table {
            if parse_bool(&value) == Some(false) {
                continue;
            }
            bail!(FEATURE_NOT_SUPPORTED, "tables declared WITH OIDS are not supported");
        }
        let values = match subject {
            Subject::Index(method) => method.options.iter().find(|it| it.0 == name).map(|it| it.1),
            Subject::Class(class) => class.options.iter().find(|it| it.0 == name).map(|it| it.1),
            _ => OPTIONS.iter().find(|it| it.0 == subject && it.1 == name).map(|it| it.2),
        };
        let Some(values) = values.filter(|_| option.namespace.is_none() || is_of_toast_too(name)) else {
            bail!(INVALID_PARAMETER_VALUE, "unrecognized parameter \"{name}\"");
        };
        check(values, name, &value)?;
        if all.iter().any(|(earlier, _)| *earlier == kept_name(option)) {
            bail!(INVALID_PARAMETER_VALUE, "parameter \"{name}\" specified more than once");
        }
        all.push((kept_name(option), value));
    }
    Ok(all)
}

/// Checks the parameters of an operator class.
pub fn of_class(class: &'static OperatorClass, options: &[NamedOption]) -> Result<Vec<(String, String)>> {
    match (options, class.options) {
        ([_, ..], []) if class.method == IndexMethod::BRIN && !class.name.ends_with("_minmax_ops") => {
            Err(Error::unsupported("parameters of BRIN's operator classes"))
        }
        ([_, ..], []) => bail!(INVALID_PARAMETER_VALUE, "operator class {} has no options", class.name),
        _ => set(Subject::Class(class), &[], options),
    }
}

/// `current` without these options.
pub fn reset(current: &[(String, String)], options: &[NamedOption]) -> Vec<(String, String)> {
    current.iter().filter(|(name, _)| !options.iter().any(|it| kept_name(it) == *name)).cloned().collect()
}

fn kept_name(option: &NamedOption) -> String {
    option.namespace.as_ref().map_or_else(|| option.name.clone(), |namespace| format!("{namespace}.{}", option.name))
}

/// A TOAST table is vacuumed, and never analyzed.
fn is_of_toast_too(option: &str) -> bool {
    option.contains("vacuum") && !option.contains("analyze")
}

fn check(values: OptionValues, name: &str, text: &str) -> Result<()> {
    let invalid = |kind: &str| error!(INVALID_PARAMETER_VALUE, "invalid value for {kind} option \"{name}\": {text}");
    let outside = |least: String, most: String| {
        error!(INVALID_PARAMETER_VALUE, "value {text} out of bounds for option \"{name}\"")
            .detail(format!("Valid values are between \"{least}\" and \"{most}\"."))
    };
    match values {
        OptionValues::Bool => parse_bool(text).map(drop).ok_or_else(|| invalid("boolean")),
        OptionValues::Words(words) => {
            words.iter().any(|word| text.eq_ignore_ascii_case(word)).then_some(()).ok_or_else(|| invalid("enum"))
        }
        OptionValues::Integer(least, most) => match text.parse::<i64>().map_err(|_| invalid("integer"))? {
            value if (least..=most).contains(&value) => Ok(()),
            _ => Err(outside(least.to_string(), most.to_string())),
        },
        OptionValues::Real(least, most) => match text.parse::<f64>().map_err(|_| invalid("floating point"))? {
            value if (least..=most).contains(&value) => Ok(()),
            _ => Err(outside(format!("{least:.6}"), format!("{most:.6}"))),
        },
    }
}
