//! The options of `CREATE DATABASE` and `ALTER DATABASE`.

use tuplock_backend::Backend;
use tuplock_base::{Error, Result, Severity, bail, error};
use tuplock_syntax::ast::{NamedOption, OptionValue};
use tuplock_types::Encoding;

use crate::role;

pub const OF_ALTER: &[&str] = &["is_template", "allow_connections", "connection_limit", "tablespace"];
pub const OF_CREATE: &[&str] = &[
    "is_template",
    "allow_connections",
    "connection_limit",
    "tablespace",
    "owner",
    "template",
    "encoding",
    "locale",
    "lc_collate",
    "lc_ctype",
    "locale_provider",
    "builtin_locale",
    "icu_locale",
    "icu_rules",
    "collation_version",
    "strategy",
    "location",
    "oid",
];

pub struct Options<'a>(&'a [NamedOption]);

impl<'a> Options<'a> {
    pub fn new(options: &'a [NamedOption], known: &[&str]) -> Result<Options<'a>> {
        for (position, option) in options.iter().enumerate() {
            if !known.contains(&option.name.as_str()) {
                return Err(error!(SYNTAX_ERROR, "option \"{}\" not recognized", option.name).at(option.at));
            }
            if options[..position].iter().any(|earlier| earlier.name == option.name) {
                return Err(error!(SYNTAX_ERROR, "conflicting or redundant options").at(option.at));
            }
        }
        Ok(Options(options))
    }

    /// Returns `None` for `DEFAULT` too.
    pub fn get(&self, name: &str) -> Option<&'a NamedOption> {
        self.0.iter().find(|option| option.name == name && option.value.is_some())
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.value.as_ref().map(OptionValue::to_string)
    }

    pub fn flag(&self, name: &str) -> Result<Option<bool>> {
        let read =
            |it: &NamedOption| it.as_bool().ok_or_else(|| error!(SYNTAX_ERROR, "{name} requires a Boolean value"));
        self.get(name).map(read).transpose()
    }

    pub fn connection_limit(&self) -> Result<Option<u32>> {
        match self.get("connection_limit").and_then(|option| option.value.as_ref()) {
            None => Ok(None),
            Some(OptionValue::Integer(limit)) => role::connection_limit(*limit),
            Some(_) => bail!(SYNTAX_ERROR, "connection_limit requires an integer value"),
        }
    }

    pub fn tablespace(&self, backend: &Backend) -> Result<Option<tuplock_base::Oid>> {
        let tablespace = self.text("tablespace");
        if tablespace.as_deref() == Some("pg_global") {
            bail!(INVALID_PARAMETER_VALUE, "pg_global cannot be used as default tablespace");
        }
        tablespace.map(|it| crate::tablespace_lookup::open(backend, &backend.catalog(), &it)).transpose()
    }

    /// Checks the options about files. There are no files, so the way of copying them does not matter.
    pub fn check_storage(&self, backend: &Backend) -> Result<()> {
        if self.get("location").is_some() {
            let warning = error!(FEATURE_NOT_SUPPORTED, "LOCATION is not supported anymore");
            backend.notice(warning.hint("Consider using tablespaces instead.").severity(Severity::Warning));
        }
        if self.get("oid").is_some() {
            return Err(Error::unsupported("choosing the OID of a database"));
        }
        if let Some(strategy) = self.text("strategy")
            && !["wal_log", "file_copy"].iter().any(|known| strategy.eq_ignore_ascii_case(known))
        {
            return Err(error!(INVALID_PARAMETER_VALUE, "invalid create database strategy \"{strategy}\"")
                .hint("Valid strategies are \"wal_log\" and \"file_copy\"."));
        }
        Ok(())
    }

    /// Every database is in UTF8.
    pub fn check_encoding(&self) -> Result<()> {
        if let Some(encoding) = self.text("encoding") {
            let found = encoding.parse().map_or_else(|_| Encoding::named(&encoding), Encoding::numbered);
            if found != Some(Encoding::UTF8) {
                return Err(Error::unsupported(format!("the encoding {encoding}")).hint("Use UTF8."));
            }
        }
        Ok(())
    }
}
