//! A setting as `pg_settings` and SHOW ALL describe it.

use crate::definition::Kind;
use crate::layer::SourcedValue;
use crate::number::{Unit, general};

/// The columns of `pg_settings`. Its `extra_desc`, `sourcefile` and `sourceline` are always null.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingRow {
    pub name: &'static str,
    pub setting: String,
    /// `setting` with its unit, for SHOW ALL.
    pub shown: String,
    pub unit: Option<&'static str>,
    pub category: &'static str,
    pub short_desc: &'static str,
    pub context: &'static str,
    pub vartype: &'static str,
    pub source: &'static str,
    pub min_val: Option<String>,
    pub max_val: Option<String>,
    pub enumvals: Option<&'static [&'static str]>,
    pub boot_val: String,
    pub reset_val: String,
    pub pending_restart: bool,
    pub is_restricted: bool,
}

impl SettingRow {
    pub(super) fn new(
        category: &'static str,
        current: &SourcedValue,
        reset: &SourcedValue,
        pending_restart: &[&str],
    ) -> Self {
        let setting = current.setting;
        let (vartype, range, enumvals) = match setting.kind {
            Kind::Bool => ("bool", None, None),
            Kind::Integer { min, max, .. } => ("integer", Some((min.to_string(), max.to_string())), None),
            Kind::Real { min, max, .. } => ("real", Some((general(min), general(max))), None),
            Kind::Enum { options, .. } => ("enum", None, Some(options)),
            Kind::Text { .. } => ("string", None, None),
        };
        let (min_val, max_val) = range.unzip();
        SettingRow {
            name: setting.name,
            setting: current.value.without_unit(),
            shown: current.show(),
            unit: setting.unit().map(Unit::as_str),
            category,
            short_desc: setting.description,
            context: setting.context.as_str(),
            vartype,
            source: current.source.as_str(),
            min_val,
            max_val,
            enumvals,
            boot_val: setting.default_value().without_unit(),
            reset_val: reset.value.without_unit(),
            pending_restart: pending_restart.contains(&setting.name),
            is_restricted: setting.restricted,
        }
    }
}
