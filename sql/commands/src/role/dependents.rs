//! `DROP ROLE`, and the two commands that clear the way for it: `DROP OWNED` and `REASSIGN OWNED`.

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_catalog::{Catalog, Facet, NameScope, Namespace, Object, locks};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{DropBehavior, RoleSpec};

use super::{denied, membership};
use crate::role_lookup::is_pinned;
use crate::{drop as dropping, grant, owner, policy};

/// How many objects the error of `DROP ROLE` names.
const MAX_REPORTED: usize = 100;

/// How an object refers to a role.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    Owner,
    /// The role is a grantee or a grantor.
    Privileges(Facet),
    /// The object is a policy for the role.
    Target,
}

fn ties_of(object: &Object, role: Oid) -> Vec<Tie> {
    if object.owner() == Some(role) {
        // An index belongs to whoever owns its table.
        return Vec::from_iter(object.as_relation().is_none_or(|it| it.as_index().is_none()).then_some(Tie::Owner));
    }
    let lists = object.all_grants().filter(|(_, list)| list.iter().any(|it| it.grantee == role || it.grantor == role));
    let target = object.as_policy().filter(|it| it.roles.contains(&role)).map(|_| Tie::Target);
    lists.map(|(facet, _)| Tie::Privileges(facet)).chain(target).collect()
}

/// The objects of this database and the shared ones that refer to a role, oldest first.
fn ties(catalog: &Catalog, role: Oid) -> Vec<(&Object, Tie)> {
    let objects = catalog.local.iter().chain(catalog.shared.iter());
    let mut ties: Vec<_> =
        objects.flat_map(|object| ties_of(object, role).into_iter().map(move |tie| (object, tie))).collect();
    ties.sort_by_key(|(object, _)| object.oid());
    ties
}

pub async fn drop(backend: &Backend, roles: &[RoleSpec], if_exists: bool) -> Result<()> {
    if !super::may_create_roles(backend) {
        let detail =
            "Only roles with the CREATEROLE attribute and the ADMIN option on the target roles may drop roles.";
        return Err(denied("drop role", detail));
    }
    let mut doomed = Vec::new();
    for role in roles {
        let RoleSpec::Named(name) = role else {
            bail!(INVALID_PARAMETER_VALUE, "cannot use special role specifier in DROP ROLE");
        };
        match crate::role_lookup::named(&backend.catalog(), name) {
            Ok(oid) if doomed.contains(&oid) => {}
            Ok(oid) => {
                detach(backend, oid).await?;
                doomed.push(oid);
            }
            Err(missing) if if_exists => backend.notice(Error::notice(format!("{missing}, skipping"))),
            Err(missing) => return Err(missing),
        }
    }
    // This check comes last, because a membership that one dropped role granted may have gone with another.
    for oid in doomed {
        require_no_dependents(backend, oid)?;
        backend.editor().remove(oid).await?;
    }
    Ok(())
}

/// Locks a role that is to be dropped, and ends all memberships of it and in it.
async fn detach(backend: &Backend, oid: Oid) -> Result<()> {
    if oid == backend.current_user() {
        bail!(OBJECT_IN_USE, "current user cannot be dropped");
    }
    if oid == backend.session.session_user() {
        bail!(OBJECT_IN_USE, "session user cannot be dropped");
    }
    super::require_may_manage(backend, &*super::get(backend, oid)?, "drop")?;
    backend.lock(backend.object_tag(Namespace::Roles, oid), LockMode::AccessExclusive).await?;
    let catalog = backend.catalog();
    if catalog.role(oid).is_none() {
        bail!(INTERNAL_ERROR, "could not find tuple for role {oid}");
    }
    for (member, it) in membership::all(&catalog).filter(|(member, it)| *member == oid || it.role == oid) {
        membership::write(backend, member, it.role, it.grantor, None).await?;
    }
    Ok(())
}

fn require_no_dependents(backend: &Backend, role: Oid) -> Result<()> {
    let catalog = backend.catalog();
    let name = catalog.name_of(role);
    if is_pinned(role) {
        bail!(DEPENDENT_OBJECTS_STILL_EXIST, "cannot drop role {name} because it is required by the database system");
    }
    let objects = ties(&catalog, role).into_iter().map(|(object, tie)| {
        let described = dropping::describe(backend, dropping::Target::Object(object.oid()));
        match tie {
            Tie::Owner => format!("owner of {described}"),
            Tie::Privileges(Facet::Whole) => format!("privileges for {described}"),
            Tie::Privileges(Facet::Column(column)) => format!(
                "privileges for {}",
                dropping::describe(backend, dropping::Target::Column(object.oid(), column))
            ),
            Tie::Privileges(Facet::Function(oid)) if let Some(it) = tuplock_backend::reg_names::find(backend, oid) => {
                format!("privileges for function {}", backend.function_signature(&catalog, &it))
            }
            Tie::Privileges(facet) => {
                let (noun, name) = grant::subject(object, facet);
                format!("privileges for {noun} {name}")
            }
            Tie::Target => format!("target of {described}"),
        }
    });
    let memberships = membership::all(&catalog).filter(|(_, it)| it.grantor == role).map(|(member, it)| {
        format!("privileges for membership of role {} in role {}", catalog.name_of(member), catalog.name_of(it.role))
    });
    let mut lines: Vec<_> = objects.chain(memberships).collect();
    let here = lines.len();
    for (database, objects) in backend.engine.catalog.cluster().databases.iter().filter(|it| *it.0 != backend.database)
    {
        match objects.iter().map(|object| ties_of(object, role).len()).sum() {
            0 => {}
            count => {
                lines.push(format!("{count} {} in database {}", plural("object", count), catalog.name_of(*database)))
            }
        }
    }
    if lines.is_empty() {
        return Ok(());
    }
    let mut error =
        error!(DEPENDENT_OBJECTS_STILL_EXIST, "role \"{name}\" cannot be dropped because some objects depend on it");
    error.log_detail = Some(lines.join("\n"));
    let left_out = [
        ("object", here.saturating_sub(MAX_REPORTED)),
        ("database", lines.len().saturating_sub(here.max(MAX_REPORTED))),
    ];
    lines.truncate(MAX_REPORTED);
    for (noun, count) in left_out.into_iter().filter(|(_, count)| *count > 0) {
        let start = if noun == "object" { "and" } else { "and objects in" };
        lines.push(format!("{start} {count} other {} (see server log for list)", plural(noun, count)));
    }
    Err(error.detail(lines.join("\n")))
}

fn plural(noun: &str, count: usize) -> String {
    format!("{noun}{}", if count == 1 { "" } else { "s" })
}

/// Drops what the roles own in this database, and revokes what they were granted here and on databases.
pub async fn drop_owned(backend: &Backend, roles: &[RoleSpec], behavior: DropBehavior) -> Result<()> {
    let roles = super::resolve_all(backend, roles)?;
    roles.iter().try_for_each(|role| require_privileges_of(backend, *role, "drop", "owned by"))?;
    let mut owned = Vec::new();
    for role in roles {
        require_unpinned(backend, role, "drop")?;
        let catalog = backend.catalog();
        for (object, tie) in ties(&catalog, role) {
            match tie {
                Tie::Privileges(facet) => grant::revoke_all(backend, object, facet, role).await?,
                Tie::Owner if object.namespace().is_shared() => {}
                Tie::Target if policy::remove_role(backend, object.oid(), role).await? => {}
                Tie::Owner | Tie::Target => owned.push(object.oid()),
            }
        }
        for (member, it) in membership::all(&catalog).filter(|(_, it)| it.grantor == role) {
            membership::write(backend, member, it.role, role, None).await?;
        }
    }
    dropping::objects(backend, &owned, behavior).await
}

pub async fn reassign_owned(backend: &Backend, roles: &[RoleSpec], to: &RoleSpec) -> Result<()> {
    let roles = super::resolve_all(backend, roles)?;
    roles.iter().try_for_each(|role| require_privileges_of(backend, *role, "reassign", "owned by"))?;
    let new_owner = crate::role_lookup::resolve(backend, to)?;
    require_privileges_of(backend, new_owner, "reassign", "to")?;
    for role in roles {
        require_unpinned(backend, role, "reassign ownership of")?;
        let catalog = backend.catalog();
        for (object, _) in ties(&catalog, role).into_iter().filter(|(_, tie)| *tie == Tie::Owner) {
            if object.as_relation().is_some() {
                backend.lock_relation(object.oid(), locks::ALTER).await?;
            }
            match backend.catalog().get(object.oid()).filter(|now| now.owner() == Some(role)) {
                Some(Object::Relation(relation)) => owner::transfer(backend, relation.oid, new_owner).await?,
                None | Some(Object::DefaultPrivileges(_)) => {}
                Some(object) => owner::set_owner(backend, object, new_owner).await?,
            }
        }
    }
    Ok(())
}

fn require_privileges_of(backend: &Backend, role: Oid, verb: &str, relation: &str) -> Result<()> {
    let catalog = backend.catalog();
    if !catalog.has_privileges_of(backend.current_user(), role) {
        let name = catalog.name_of(role);
        let detail = format!("Only roles with privileges of role \"{name}\" may {verb} objects {relation} it.");
        return Err(denied(&format!("{verb} objects"), detail));
    }
    Ok(())
}

fn require_unpinned(backend: &Backend, role: Oid, verb: &str) -> Result<()> {
    if is_pinned(role) {
        bail!(
            DEPENDENT_OBJECTS_STILL_EXIST,
            "cannot {verb} objects owned by role {} because they are required by the database system",
            backend.catalog().name_of(role)
        );
    }
    Ok(())
}
