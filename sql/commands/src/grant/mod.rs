//! `GRANT` and `REVOKE` on objects and on columns.
//!
//! They take only AccessShareLock, and on `ALL TABLES IN SCHEMA` no lock at all. So two of them on one object, or one
//! and an `ALTER`, meet on the object's catalog row: the second waits, and fails if the first commits.

mod lists;
mod objects;

use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Severity, bail, error};
use tuplock_catalog::privileges::PUBLIC;
use tuplock_catalog::{Facet, Grant, Grants, Object, Privileges, Relation};
use tuplock_syntax::ast::{self, DropBehavior, GrantAction, GrantObjects, ObjectKind, RoleSpec};

use lists::change;
pub use lists::{store, subject};

use crate::{default_privileges, role_lookup};

/// Each word, and what errors call it. Those with no privilege are for kinds of object that tuplock lacks.
const WORDS: &[(&str, &str, Privileges)] = &[
    ("insert", "INSERT", Privileges::INSERT),
    ("select", "SELECT", Privileges::SELECT),
    ("update", "UPDATE", Privileges::UPDATE),
    ("delete", "DELETE", Privileges::DELETE),
    ("truncate", "TRUNCATE", Privileges::TRUNCATE),
    ("references", "REFERENCES", Privileges::REFERENCES),
    ("trigger", "TRIGGER", Privileges::TRIGGER),
    ("maintain", "MAINTAIN", Privileges::MAINTAIN),
    ("usage", "USAGE", Privileges::USAGE),
    ("create", "CREATE", Privileges::CREATE),
    ("temporary", "TEMP", Privileges::TEMPORARY),
    ("temp", "TEMP", Privileges::TEMPORARY),
    ("connect", "CONNECT", Privileges::CONNECT),
    ("execute", "EXECUTE", Privileges::EXECUTE),
    ("set", "SET", Privileges::NONE),
    ("alter system", "ALTER SYSTEM", Privileges::NONE),
];

/// What is done to each object.
pub struct Request {
    action: GrantAction,
    /// `None` means all privileges that apply.
    pub privileges: Option<Privileges>,
    /// The columns that the statement names, each with privileges for it.
    columns: Vec<(String, Privileges)>,
    grantees: Vec<Oid>,
    grant_option: bool,
}

impl Request {
    pub fn of(backend: &Backend, statement: &ast::Grant) -> Result<Request> {
        let grantee =
            |role: &RoleSpec| if *role == RoleSpec::Public { Ok(PUBLIC) } else { role_lookup::resolve(backend, role) };
        Ok(Request {
            action: statement.action,
            grantees: statement.grantees.iter().map(grantee).collect::<Result<_>>()?,
            privileges: privileges(statement)?,
            columns: column_privileges(statement)?,
            grant_option: statement.grant_option,
        })
    }

    pub fn apply(&self, grants: &mut Grants, grantor: Oid, privileges: Privileges) -> Result<()> {
        for &grantee in &self.grantees {
            let whole = Grant { grantee, grantor, privileges, grantable: privileges };
            match (self.action, self.grant_option) {
                (GrantAction::Grant, true) => grants.grant(whole)?,
                (GrantAction::Grant, false) => grants.grant(Grant { grantable: Privileges::NONE, ..whole })?,
                (GrantAction::Revoke(behavior), true) => {
                    grants.revoke(Grant { privileges: Privileges::NONE, ..whole }, behavior)?
                }
                (GrantAction::Revoke(behavior), false) => grants.revoke(whole, behavior)?,
            }
        }
        Ok(())
    }
}

pub async fn run(backend: &Backend, statement: &ast::Grant) -> Result<()> {
    if let Some(grantor) = &statement.granted_by
        && role_lookup::resolve(backend, grantor)? != backend.current_user()
    {
        bail!(FEATURE_NOT_SUPPORTED, "grantor must be current user");
    }
    let objects = match &statement.objects {
        GrantObjects::Named(names) => objects::lock_named(backend, statement.kind, names).await?,
        GrantObjects::Functions(names) => {
            let mut functions = Vec::new();
            for name in names {
                functions.push(objects::lock_function(backend, name).await?);
            }
            functions
        }
        GrantObjects::AllInSchemas(schemas) => objects::all_in_schemas(backend, statement.kind, schemas)?,
        GrantObjects::Future { roles, schemas } => {
            return default_privileges::alter(backend, statement, roles, schemas).await;
        }
    };
    let request = Request::of(backend, statement)?;
    for (object, facet) in objects {
        if let (Some(relation), Facet::Whole) = (object.as_relation(), facet) {
            check_relation(backend, statement.kind, relation, request.privileges.unwrap_or_default())?;
        }
        change(backend, object.oid(), facet, &request).await?;
    }
    Ok(())
}

pub async fn revoke_all(backend: &Backend, object: &Object, facet: Facet, grantee: Oid) -> Result<()> {
    let action = GrantAction::Revoke(DropBehavior::Cascade);
    let request =
        Request { action, privileges: None, columns: Vec::new(), grantees: vec![grantee], grant_option: false };
    match object {
        Object::DefaultPrivileges(it) => default_privileges::change(backend, it.scope, &request).await,
        // To revoke on a table is also to revoke on its columns.
        _ if matches!(facet, Facet::Column(_)) => change(backend, object.oid(), Facet::Whole, &request).await,
        _ => change(backend, object.oid(), facet, &request).await,
    }
}

fn privileges(statement: &ast::Grant) -> Result<Option<Privileges>> {
    let (noun, valid) = match statement.kind {
        ObjectKind::Schema => ("schema", Privileges::OF_SCHEMA),
        ObjectKind::Database => ("database", Privileges::OF_DATABASE),
        ObjectKind::Auxiliary(kind) => (kind.full_noun(), tuplock_catalog::grants::of_auxiliary(kind)),
        ObjectKind::Sequence => ("sequence", Privileges::OF_SEQUENCE),
        kind @ (ObjectKind::Function | ObjectKind::Procedure | ObjectKind::Routine) => {
            (crate::lookup::noun(kind), Privileges::EXECUTE)
        }
        kind @ (ObjectKind::Type | ObjectKind::Domain | ObjectKind::Language) => {
            (crate::lookup::noun(kind), Privileges::USAGE)
        }
        ObjectKind::LargeObject => ("large object", Privileges::OF_LARGE_OBJECT),
        _ => ("relation", Privileges::OF_TABLE | Privileges::OF_SEQUENCE),
    };
    let mut named = Privileges::NONE;
    for privilege in statement.privileges.iter().filter(|it| it.columns.is_empty()) {
        let Some(word) = &privilege.name else { return Ok(None) };
        named = named | privilege_named(word, noun, valid)?;
    }
    Ok(Some(named))
}

fn column_privileges(statement: &ast::Grant) -> Result<Vec<(String, Privileges)>> {
    let mut all = Vec::new();
    for privilege in statement.privileges.iter().filter(|it| !it.columns.is_empty()) {
        if statement.kind != ObjectKind::Table {
            bail!(INVALID_GRANT_OPERATION, "column privileges are only valid for relations");
        }
        let named = privilege.name.as_ref().map(|word| privilege_named(word, "column", Privileges::OF_COLUMN));
        let named = named.unwrap_or(Ok(Privileges::OF_COLUMN))?;
        all.extend(privilege.columns.iter().map(|column| (column.clone(), named)));
    }
    Ok(all)
}

fn privilege_named(word: &str, noun: &str, valid: Privileges) -> Result<Privileges> {
    match WORDS.iter().find(|known| known.0 == word) {
        Some((.., bit)) if valid.intersects(*bit) => Ok(*bit),
        Some((_, shown, _)) => bail!(INVALID_GRANT_OPERATION, "invalid privilege type {shown} for {noun}"),
        None => bail!(SYNTAX_ERROR, "unrecognized privilege type \"{word}\""),
    }
}

/// `ON TABLE` also takes a sequence.
fn check_relation(backend: &Backend, kind: ObjectKind, relation: &Relation, named: Privileges) -> Result<()> {
    let name = &relation.name;
    if relation.as_index().is_some() {
        bail!(WRONG_OBJECT_TYPE, "\"{name}\" is an index");
    }
    if relation.is_composite_type() {
        bail!(WRONG_OBJECT_TYPE, "\"{name}\" is a composite type");
    }
    if relation.as_sequence().is_none() {
        if kind == ObjectKind::Sequence {
            bail!(WRONG_OBJECT_TYPE, "\"{name}\" is not a sequence");
        }
        if named.contains(Privileges::USAGE) {
            bail!(INVALID_GRANT_OPERATION, "invalid privilege type USAGE for table");
        }
    } else if !Privileges::OF_SEQUENCE.contains(named) {
        let warning =
            error!(INVALID_GRANT_OPERATION, "sequence \"{name}\" only supports USAGE, SELECT, and UPDATE privileges");
        backend.notice(warning.severity(Severity::Warning));
    }
    Ok(())
}
