//! `COMMENT ON`.

use tuplock_backend::Backend;
use tuplock_base::{Error, Result, Severity, bail, error};
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{Namespace, Object, Part, Relation, Role, locks};
use tuplock_syntax::ast::{Comment, CommentTarget, ObjectKind, QualifiedName};

use crate::lookup::missing_database;
use crate::{address, role};

pub async fn run(backend: &Backend, statement: &Comment) -> Result<()> {
    let text = statement.text.clone().filter(|text| !text.is_empty());
    let mut object = match &statement.target {
        CommentTarget::Column { table, column } => return on_column(backend, table, column, text).await,
        CommentTarget::Function(name) => {
            Object::Function(crate::function::open_owned(backend, name, locks::COMMENT).await?)
        }
        CommentTarget::Auxiliary(name) => {
            Object::Auxiliary(crate::auxiliary::open(backend, name, Some(locks::COMMENT)).await?)
        }
        CommentTarget::Rule(name) => Object::Rule(crate::rule::open_owned(backend, name, locks::COMMENT).await?),
        CommentTarget::Trigger(name) => crate::trigger::TRIGGER.open_owned(backend, name, locks::COMMENT).await?,
        CommentTarget::Policy(name) => crate::policy::POLICY.open_owned(backend, name, locks::COMMENT).await?,
        CommentTarget::DomainConstraint { domain, constraint } => {
            crate::data_type::open_constraint(backend, domain, constraint).await?
        }
        CommentTarget::Constraint { table, constraint } => open_constraint(backend, table, constraint).await?,
        // Old dumps comment on a database under the name that it had then.
        CommentTarget::Object { kind: ObjectKind::Database, name }
            if backend.catalog().database_named(&name.name).is_none() =>
        {
            backend.notice(missing_database(&name.name).severity(Severity::Warning));
            return Ok(());
        }
        CommentTarget::Object { kind, name } => {
            let object = address::lock(backend, *kind, name, locks::COMMENT).await?;
            match &object {
                Object::Role(role) => require_may_describe(backend, role)?,
                _ => backend.catalog().require_owner_of(backend.current_user(), &object)?,
            }
            object
        }
    };
    if text.is_none() && object.comment_mut().is_none_or(|it| it.is_none()) {
        return Ok(());
    }
    let edit = move |object: &mut Object| object.comment_mut().into_iter().for_each(|it| it.clone_from(&text));
    backend.editor().edit(object.oid(), Part::Comment(None), edit).await
}

async fn on_column(backend: &Backend, table: &QualifiedName, column: &str, text: Option<String>) -> Result<()> {
    let relation = backend.open_relation(table, locks::COMMENT, |_, _| Ok(())).await?;
    if SystemColumn::named(column).is_some() && relation.has_heap() {
        return Err(Error::unsupported("comments on system columns"));
    }
    let Some(position) = relation.column_named(column) else {
        bail!(UNDEFINED_COLUMN, "column \"{column}\" of relation \"{table}\" does not exist");
    };
    require_owner(backend, &relation)?;
    if relation.as_index().is_some() || relation.as_sequence().is_some() {
        return Err(error!(WRONG_OBJECT_TYPE, "cannot set comment on relation \"{}\"", relation.name)
            .detail(relation.wrong_kind_detail()));
    }
    let edit = move |relation: &mut Relation| relation.columns[position].comment.clone_from(&text);
    backend.editor().edit(relation.oid, Part::Comment(Some(position)), edit).await
}

async fn open_constraint(backend: &Backend, table: &QualifiedName, name: &str) -> Result<Object> {
    let relation = backend.open_relation(table, locks::SELECT, |_, _| Ok(())).await?;
    let Some(constraint) = backend.lock_named(Namespace::Constraints(relation.oid), name, locks::COMMENT).await? else {
        bail!(UNDEFINED_OBJECT, "constraint \"{name}\" for table \"{}\" does not exist", relation.name);
    };
    require_owner(backend, &relation)?;
    Ok(constraint)
}

pub fn require_owner(backend: &Backend, relation: &Relation) -> Result<()> {
    if !backend.catalog().has_privileges_of(backend.current_user(), relation.owner) {
        bail!(INSUFFICIENT_PRIVILEGE, "must be owner of relation {}", relation.name);
    }
    Ok(())
}

fn require_may_describe(backend: &Backend, role: &Role) -> Result<()> {
    let lacking = if role.superuser && !backend.is_superuser() {
        "the SUPERUSER attribute".into()
    } else if !role::may_create_roles(backend) {
        "the CREATEROLE attribute".into()
    } else if !backend.catalog().is_admin_of(backend.current_user(), role.oid) {
        format!("the ADMIN option on role \"{}\"", role.name)
    } else {
        return Ok(());
    };
    Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied").detail(format!("The current user must have {lacking}.")))
}
