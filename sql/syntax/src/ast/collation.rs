//! Statements on collations.

use super::{NamedOption, QualifiedName, RoleSpec};

#[derive(Clone, Debug, PartialEq)]
pub struct CreateCollation {
    pub name: QualifiedName,
    pub if_not_exists: bool,
    /// `FROM name` is the option `from`.
    pub options: Vec<NamedOption>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AlterCollation {
    pub name: QualifiedName,
    pub change: CollationChange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum CollationChange {
    Rename(String),
    SetSchema(String),
    Owner(RoleSpec),
    RefreshVersion,
}
