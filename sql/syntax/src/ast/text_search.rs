//! Text search configurations and dictionaries.

use super::{NamedOption, QualifiedName, RoleSpec};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum TextSearchKind {
    Configuration,
    Dictionary,
}

impl TextSearchKind {
    pub fn noun(self) -> &'static str {
        match self {
            TextSearchKind::Configuration => "text search configuration",
            TextSearchKind::Dictionary => "text search dictionary",
        }
    }
}

/// An option's value that is a name is a list of its parts.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateTextSearch {
    pub kind: TextSearchKind,
    pub name: QualifiedName,
    pub options: Vec<NamedOption>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AlterTextSearch {
    pub kind: TextSearchKind,
    pub name: QualifiedName,
    pub change: TextSearchChange,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TextSearchChange {
    Rename(String),
    SetSchema(String),
    Owner(RoleSpec),
    Options(Vec<NamedOption>),
    /// Only `REPLACE` can leave out the types of token, and then it applies to all.
    Mappings {
        token_types: Vec<String>,
        change: MappingChange,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum MappingChange {
    Add(Vec<QualifiedName>),
    Set(Vec<QualifiedName>),
    Replace { old: QualifiedName, new: QualifiedName },
    Drop { if_exists: bool },
}
