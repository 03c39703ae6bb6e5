//! Foreign data, publications and tablespaces.

use super::{Expr, NamedOption, QualifiedName, Relation, RoleSpec};

/// An entry of `OPTIONS (...)`.
#[derive(Clone, Debug, PartialEq)]
pub enum OptionChange {
    Add(String, String),
    Set(String, String),
    Drop(String),
}

/// What `CREATE` or `ALTER` says about a foreign-data wrapper. `Some(None)` is `NO HANDLER` or `NO VALIDATOR`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct WrapperClauses {
    pub handler: Option<Option<QualifiedName>>,
    pub validator: Option<Option<QualifiedName>>,
    pub options: Vec<OptionChange>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateServer {
    pub name: String,
    pub if_not_exists: bool,
    pub kind: Option<String>,
    pub version: Option<String>,
    pub wrapper: String,
    pub options: Vec<OptionChange>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct UserMappingStatement {
    pub user: RoleSpec,
    pub server: String,
    pub action: MappingAction,
    pub options: Vec<OptionChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MappingAction {
    Create { if_not_exists: bool },
    Alter,
    Drop { if_exists: bool },
}

/// The end of `CREATE FOREIGN TABLE`.
#[derive(Clone, Debug, PartialEq)]
pub struct ForeignClause {
    pub server: String,
    pub options: Vec<OptionChange>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreatePublication {
    pub name: String,
    pub all_tables: bool,
    pub members: Vec<Published>,
    pub options: Vec<NamedOption>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Published {
    Table {
        table: Relation,
        columns: Vec<String>,
        filter: Option<Box<Expr>>,
    },
    /// `None` is `CURRENT_SCHEMA`.
    Schema(Option<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemberAction {
    Add,
    Set,
    Drop,
}

#[derive(Clone, Debug, PartialEq)]
pub struct CreateTablespace {
    pub name: String,
    pub owner: Option<RoleSpec>,
    pub location: String,
    pub options: Vec<NamedOption>,
}
