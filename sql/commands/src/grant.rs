//! `GRANT` and `REVOKE` on relations, functions, schemas and databases.
//!
//! They take only AccessShareLock, and on `ALL TABLES IN SCHEMA` no lock at all. So two of them on one object, or one
//! and an `ALTER`, meet on the object's catalog row: the second waits, and fails if the first commits.

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Severity, bail, error};
use tuplock_catalog::privileges::PUBLIC;
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{
    Catalog, Grant, Grants, NameScope, Object, Part, Privileges, Relation, RelationKind, grants, locks, names,
};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, DropBehavior, GrantAction, GrantObjects, ObjectKind, QualifiedName, RoleSpec};

use crate::role_lookup::{self, mentioned};
use crate::{address, default_privileges};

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
        GrantObjects::Named(names) => lock_named(backend, statement.kind, names).await?,
        GrantObjects::Functions(names) => {
            let mut functions = Vec::new();
            for name in names {
                functions.push(Object::Function(crate::function::open(backend, name, locks::GRANT).await?));
            }
            functions
        }
        GrantObjects::AllInSchemas(schemas) => all_in_schemas(backend, statement.kind, schemas)?,
        GrantObjects::Future { roles, schemas } => {
            return default_privileges::alter(backend, statement, roles, schemas).await;
        }
    };
    let request = Request::of(backend, statement)?;
    for object in objects {
        if let Some(relation) = object.as_relation() {
            check_relation(backend, statement.kind, relation, request.privileges.unwrap_or_default())?;
        }
        change(backend, object.oid(), &request).await?;
    }
    Ok(())
}

pub async fn revoke_all(backend: &Backend, object: &Object, grantee: Oid) -> Result<()> {
    let action = GrantAction::Revoke(DropBehavior::Cascade);
    let request = Request { action, privileges: None, grantees: vec![grantee], grant_option: false };
    match object {
        Object::DefaultPrivileges(it) => default_privileges::change(backend, it.scope, &request).await,
        _ => change(backend, object.oid(), &request).await,
    }
}

async fn lock_named(backend: &Backend, kind: ObjectKind, names: &[QualifiedName]) -> Result<Vec<Object>> {
    let mut objects = Vec::new();
    for name in names {
        objects.push(match kind {
            ObjectKind::Schema | ObjectKind::Database => {
                address::lock(backend, kind, name, LockMode::AccessShare).await?
            }
            _ => Object::Relation(backend.open_relation(name, locks::GRANT, |_, _| Ok(())).await?),
        });
    }
    Ok(objects)
}

fn all_in_schemas(backend: &Backend, kind: ObjectKind, schemas: &[String]) -> Result<Vec<Object>> {
    let (catalog, mut objects) = (backend.catalog(), Vec::new());
    let is_meant = |object: &&Object| match (object, kind) {
        (Object::Relation(it), ObjectKind::Table | ObjectKind::Sequence) => {
            it.as_index().is_none()
                && !it.is_composite_type()
                && it.as_sequence().is_some() == (kind == ObjectKind::Sequence)
        }
        (Object::Function(it), _) => kind == ObjectKind::Routine || crate::lookup::noun(kind) == it.noun(),
        _ => false,
    };
    for name in schemas {
        let schema = backend.find_schema(&catalog, name).ok_or_else(|| names::missing_schema(name))?;
        catalog.require_on_schema(backend.current_user(), schema, Privileges::USAGE)?;
        objects.extend(catalog.referrers(schema.oid).filter(is_meant).cloned());
    }
    Ok(objects)
}

fn privileges(statement: &ast::Grant) -> Result<Option<Privileges>> {
    let (noun, valid) = match statement.kind {
        ObjectKind::Schema => ("schema", Privileges::OF_SCHEMA),
        ObjectKind::Database => ("database", Privileges::OF_DATABASE),
        ObjectKind::Sequence => ("sequence", Privileges::OF_SEQUENCE),
        kind @ (ObjectKind::Function | ObjectKind::Procedure | ObjectKind::Routine) => {
            (crate::lookup::noun(kind), Privileges::EXECUTE)
        }
        _ => ("relation", Privileges::OF_TABLE | Privileges::OF_SEQUENCE),
    };
    let mut named = None;
    for privilege in &statement.privileges {
        if !privilege.columns.is_empty() {
            return Err(match statement.kind {
                ObjectKind::Table => Error::unsupported("privileges on columns"),
                _ => error!(INVALID_GRANT_OPERATION, "column privileges are only valid for relations"),
            });
        }
        let Some(word) = &privilege.name else { continue };
        let Some((_, shown, bit)) = WORDS.iter().find(|known| known.0 == word) else {
            bail!(SYNTAX_ERROR, "unrecognized privilege type \"{word}\"");
        };
        if !valid.intersects(*bit) {
            bail!(INVALID_GRANT_OPERATION, "invalid privilege type {shown} for {noun}");
        }
        named = Some(named.unwrap_or(Privileges::NONE) | *bit);
    }
    Ok(named)
}

/// `ON TABLE` also takes a sequence.
fn check_relation(backend: &Backend, kind: ObjectKind, relation: &Relation, named: Privileges) -> Result<()> {
    let name = &relation.name;
    if relation.as_index().is_some() {
        bail!(WRONG_OBJECT_TYPE, "\"{name}\" is an index");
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

async fn change(backend: &Backend, oid: Oid, request: &Request) -> Result<()> {
    let _held = backend.editor().hold_still(oid).await?;
    let catalog = backend.catalog();
    let object = catalog.get(oid).ok_or_else(|| error!(INTERNAL_ERROR, "cache lookup failed for relation {oid}"))?;
    let wanted = request.privileges.unwrap_or(Privileges::ALL) & grants::applicable(object);
    if wanted.is_empty() {
        return Ok(());
    }
    let mut grants = Grants::of(&catalog, object);
    let mentioned_before = mentioned(&grants.list);
    let (grantor, privileges) = grants.best_grantor(backend.current_user(), wanted);
    if privileges.is_empty() && !held(&catalog, grantor, object).intersects(grants::applicable(object)) {
        let noun =
            if object.as_relation().is_some_and(|it| it.as_sequence().is_none()) { "table" } else { object.noun() };
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {noun} {}", object.name());
    }
    if privileges.is_empty() || (privileges != wanted && request.privileges.is_some()) {
        backend.notice(shortfall(request.action, privileges, &format!("\"{}\"", object.name())));
    }
    if let (GrantAction::Revoke(_), Some(relation)) = (request.action, object.as_relation()) {
        warn_of_columns(backend, &grants, relation, request.action, wanted & Privileges::OF_COLUMN);
    }
    request.apply(&mut grants, grantor, privileges)?;
    let newly_mentioned = &mentioned(&grants.list) - &mentioned_before;
    store(backend, object, grants.list).await?;
    role_lookup::depend_on(backend, newly_mentioned).await
}

/// To revoke on a table is also to revoke on each column, and PostgreSQL warns for each where the user falls short.
fn warn_of_columns(backend: &Backend, grants: &Grants, relation: &Relation, action: GrantAction, wanted: Privileges) {
    let (_, done) = grants.best_grantor(backend.current_user(), wanted);
    if done == wanted || (wanted == Privileges::OF_COLUMN && !done.is_empty()) {
        return;
    }
    let system = SystemColumn::all()
        .rev()
        .map(|column| column.name())
        .filter(|_| !matches!(relation.kind, RelationKind::View(_)));
    for column in system.chain(relation.live_columns().map(|(_, column)| column.name.as_str())) {
        backend.notice(shortfall(action, done, &format!("column \"{column}\" of relation \"{}\"", relation.name)));
    }
}

fn held(catalog: &Catalog, role: Oid, object: &Object) -> Privileges {
    match object {
        Object::Relation(relation) => catalog.relation_privileges(role, relation),
        Object::Schema(schema) => catalog.schema_privileges(role, schema),
        Object::Database(database) => catalog.database_privileges(role, database),
        Object::Function(function) => catalog.function_privileges(role, function),
        _ => Privileges::NONE,
    }
}

fn shortfall(action: GrantAction, done: Privileges, subject: &str) -> Error {
    let amount = if done.is_empty() { "no" } else { "not all" };
    let warning = match action {
        GrantAction::Grant => error!(PRIVILEGE_NOT_GRANTED, "{amount} privileges were granted for {subject}"),
        GrantAction::Revoke(_) => error!(PRIVILEGE_NOT_REVOKED, "{amount} privileges could be revoked for {subject}"),
    };
    warning.severity(Severity::Warning)
}

/// `list` was worked out from `read`, and must not replace what another transaction has committed since.
pub async fn store(backend: &Backend, read: &Object, list: Vec<Grant>) -> Result<()> {
    let (editor, oid) = (backend.editor(), read.oid());
    editor.edit(oid, Part::Main, |_: &mut Object| {}).await?;
    if backend.catalog().get(oid).is_none_or(|now| (now.owner(), now.grants()) != (read.owner(), read.grants())) {
        bail!(INTERNAL_ERROR, "tuple concurrently updated");
    }
    let edit = move |object: &mut Object| object.access_mut().1.into_iter().for_each(|acl| *acl = Some(list.clone()));
    editor.edit(oid, Part::Main, edit).await
}
