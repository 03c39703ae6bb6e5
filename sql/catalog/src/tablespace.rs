//! Tablespaces. One is only a name that relations and databases are filed under, and has no directory.

use std::sync::Arc;

use tuplock_base::{Oid, Result, error};
use tuplock_syntax::ast::AuxiliaryKind;

use crate::{Auxiliary, Catalog, Namespace, Object};

pub const DEFAULT: Oid = Oid(1663);
pub const GLOBAL: Oid = Oid(1664);
/// These two are not objects of the catalog.
pub const BUILT_IN: [(Oid, &str); 2] = [(DEFAULT, "pg_default"), (GLOBAL, "pg_global")];
pub const NAMESPACE: Namespace = Namespace::Auxiliary(AuxiliaryKind::Tablespace, Oid::INVALID);

#[derive(Clone)]
pub struct Tablespace {
    pub location: String,
    pub options: Vec<(String, String)>,
}

/// The names in the setting `temp_tablespaces`.
pub fn listed(setting: &str) -> impl Iterator<Item = &str> {
    setting.split(',').map(|it| it.trim().trim_matches('"'))
}

impl Catalog {
    /// Those that users have made.
    pub fn tablespaces(&self) -> impl Iterator<Item = (&Arc<Auxiliary>, &Tablespace)> {
        self.shared.iter().filter_map(Object::as_auxiliary).filter_map(|it| Some((it, it.as_tablespace()?)))
    }

    pub fn tablespace_named(&self, name: &str) -> Result<Oid> {
        let built_in = BUILT_IN.iter().find(|it| it.1 == name).map(|it| it.0);
        let found = built_in.or_else(|| self.find(NAMESPACE, name).map(Object::oid));
        found.ok_or_else(|| error!(UNDEFINED_OBJECT, "tablespace \"{name}\" does not exist"))
    }

    pub fn tablespace_name(&self, oid: Oid) -> &str {
        BUILT_IN.iter().find(|it| it.0 == oid).map_or_else(|| self.name_of(oid), |it| it.1)
    }
}
