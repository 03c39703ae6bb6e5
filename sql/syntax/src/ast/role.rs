//! Roles and privileges.

use super::{DropBehavior, NamedOption, ObjectKind, QualifiedName, Set};

#[derive(Clone, Debug, PartialEq)]
pub enum RoleSpec {
    Named(String),
    /// This also stands for `CURRENT_ROLE`.
    CurrentUser,
    SessionUser,
    Public,
}

/// CREATE ROLE, USER or GROUP. For USER the parser adds `Login(true)` unless LOGIN or NOLOGIN is given.
#[derive(Clone, Debug, PartialEq)]
pub struct CreateRole {
    pub name: String,
    pub options: Vec<RoleOption>,
}

/// The parser has refused a list that gives one option twice.
#[derive(Clone, Debug, PartialEq)]
pub enum RoleOption {
    Superuser(bool),
    CreateDb(bool),
    CreateRole(bool),
    Inherit(bool),
    Login(bool),
    Replication(bool),
    BypassRls(bool),
    ConnectionLimit(i32),
    Password(Option<String>),
    ValidUntil(String),
    InRole(Vec<RoleSpec>),
    /// `ROLE` or `USER`, and `ALTER GROUP ... ADD USER`.
    Members(Vec<RoleSpec>),
    Admins(Vec<RoleSpec>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum AlterRole {
    Options {
        role: RoleSpec,
        options: Vec<RoleOption>,
    },
    /// `ALTER GROUP ... DROP USER`
    DropMembers {
        role: RoleSpec,
        members: Vec<RoleSpec>,
    },
    Rename {
        from: String,
        to: String,
    },
    /// `role` is None for `ALL`.
    Set {
        role: Option<RoleSpec>,
        database: Option<String>,
        set: Set,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GrantAction {
    Grant,
    Revoke(DropBehavior),
}

/// GRANT or REVOKE of privileges on objects.
#[derive(Clone, Debug, PartialEq)]
pub struct Grant {
    pub action: GrantAction,
    pub privileges: Vec<Privilege>,
    /// `Table` stands for any relation.
    pub kind: ObjectKind,
    pub objects: GrantObjects,
    pub grantees: Vec<RoleSpec>,
    /// `WITH GRANT OPTION`, or `GRANT OPTION FOR`.
    pub grant_option: bool,
    pub granted_by: Option<RoleSpec>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Privilege {
    /// An unchecked word such as `select`. None for `ALL`.
    pub name: Option<String>,
    pub columns: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GrantObjects {
    Named(Vec<QualifiedName>),
    Functions(Vec<super::FunctionName>),
    AllInSchemas(Vec<String>),
    /// `ALTER DEFAULT PRIVILEGES`: those that the roles will create in the schemas. Either list can be empty.
    Future {
        roles: Vec<RoleSpec>,
        schemas: Vec<String>,
    },
}

/// GRANT or REVOKE of membership in roles.
#[derive(Clone, Debug, PartialEq)]
pub struct GrantRole {
    pub action: GrantAction,
    pub roles: Vec<String>,
    pub members: Vec<RoleSpec>,
    /// `WITH ADMIN OPTION` is `admin` true, and `ADMIN OPTION FOR` is `admin` false. The names are unchecked.
    pub options: Vec<NamedOption>,
    pub granted_by: Option<RoleSpec>,
}
