//! `GRANT` and `REVOKE` of a role.
//!
//! Every membership has a grantor, who holds the ADMIN option on the role or is the bootstrap superuser. Taking the
//! option away takes the memberships that rest on it, or fails. A change to a role's members is made on a [`Roster`],
//! under ShareUpdateExclusiveLock on the role.

use std::collections::BTreeMap;

use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Severity, bail, error};
use tuplock_catalog::{Catalog, Membership, Namespace, Object, Part, Role, bootstrap, grants};
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{DropBehavior, GrantAction, GrantRole, NamedOption};

use super::denied;

/// The membership options that a statement names.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Options {
    admin: Option<bool>,
    inherit: Option<bool>,
    set: Option<bool>,
}

impl Options {
    pub const ADMIN: Options = Options { admin: Some(true), inherit: None, set: None };

    fn parse(written: &[NamedOption]) -> Result<Options> {
        let mut options = Options::default();
        for option in written {
            *match option.name.as_str() {
                "admin" => &mut options.admin,
                "inherit" => &mut options.inherit,
                "set" => &mut options.set,
                other => return Err(error!(SYNTAX_ERROR, "unrecognized role option \"{other}\"").at(option.at)),
            } = option.as_bool();
        }
        Ok(options)
    }

    fn apply(self, to: Membership) -> Membership {
        let Options { admin, inherit, set } = self;
        Membership {
            admin: admin.unwrap_or(to.admin),
            inherit: inherit.unwrap_or(to.inherit),
            set: set.unwrap_or(to.set),
            ..to
        }
    }
}

/// The memberships in one role, by member and grantor.
#[derive(Clone)]
struct Roster {
    role: Oid,
    entries: BTreeMap<(Oid, Oid), Membership>,
}

impl Roster {
    fn read(catalog: &Catalog, role: Oid) -> Roster {
        let entries = all(catalog).filter(|(_, it)| it.role == role).map(|(member, it)| ((member, it.grantor), it));
        Roster { role, entries: entries.collect() }
    }

    async fn lock(backend: &Backend, role: Oid) -> Result<Roster> {
        backend.lock(backend.object_tag(Namespace::Roles, role), LockMode::ShareUpdateExclusive).await?;
        super::get(backend, role)?;
        Ok(Roster::read(&backend.catalog(), role))
    }

    fn is_admin(&self, role: Oid) -> bool {
        role == bootstrap::SUPERUSER || self.entries.iter().any(|((member, _), it)| *member == role && it.admin)
    }

    /// Removes the memberships whose grantors are no longer admins.
    fn settle(&mut self, behavior: DropBehavior) -> Result<()> {
        while let Some(baseless) = self.entries.keys().copied().find(|(_, grantor)| !self.is_admin(*grantor)) {
            if behavior == DropBehavior::Restrict {
                return Err(grants::dependent_privileges());
            }
            self.entries.remove(&baseless);
        }
        Ok(())
    }

    /// Writes what differs from `before`.
    async fn store(&self, backend: &Backend, before: &Roster) -> Result<()> {
        for &(member, grantor) in before.entries.keys().filter(|key| !self.entries.contains_key(key)) {
            write(backend, member, self.role, grantor, None).await?;
        }
        for (key, membership) in self.entries.iter().filter(|(key, it)| before.entries.get(key) != Some(it)) {
            write(backend, key.0, self.role, key.1, Some(*membership)).await?;
            crate::role_lookup::depend_on(backend, (!before.entries.contains_key(key)).then_some(key.1)).await?;
        }
        Ok(())
    }
}

/// Every membership, with its member.
pub fn all(catalog: &Catalog) -> impl Iterator<Item = (Oid, Membership)> {
    let roles = catalog.shared.iter().filter_map(Object::as_role);
    roles.flat_map(|member| member.member_of.iter().map(|it| (member.oid, *it)))
}

/// Sets or removes one membership, with no check.
pub async fn write(backend: &Backend, member: Oid, role: Oid, grantor: Oid, new: Option<Membership>) -> Result<()> {
    let edit = move |member: &mut Role| {
        member.member_of.retain(|it| (it.role, it.grantor) != (role, grantor));
        member.member_of.extend(new);
    };
    backend.editor().edit(member, Part::Membership { role, grantor }, edit).await
}

pub async fn run(backend: &Backend, statement: &GrantRole) -> Result<()> {
    let options = Options::parse(&statement.options)?;
    let grantor = statement.granted_by.as_ref().map(|role| crate::role_lookup::resolve(backend, role)).transpose()?;
    let members = super::resolve_all(backend, &statement.members)?;
    for name in &statement.roles {
        let role = crate::role_lookup::named(&backend.catalog(), name)?;
        match statement.action {
            GrantAction::Grant => grant(backend, role, &members, grantor, options).await?,
            GrantAction::Revoke(behavior) => revoke(backend, role, &members, grantor, options, behavior).await?,
        }
    }
    Ok(())
}

pub async fn grant(
    backend: &Backend,
    role: Oid,
    members: &[Oid],
    grantor: Option<Oid>,
    options: Options,
) -> Result<()> {
    if role == bootstrap::DATABASE_OWNER {
        bail!(FEATURE_NOT_SUPPORTED, "role \"pg_database_owner\" cannot have explicit members");
    }
    let grantor = choose_grantor(backend, role, grantor, GrantAction::Grant)?;
    add(backend, role, members, grantor, options).await
}

/// The creator can manage the role, but has its privileges only by `createrole_self_grant`.
pub async fn make_creator_admin(backend: &Backend, role: Oid) -> Result<()> {
    let options = Options { admin: Some(true), inherit: Some(false), set: Some(false) };
    let user = backend.current_user();
    add(backend, role, &[user], bootstrap::SUPERUSER, options).await?;
    let (inherit, set) = {
        let values = backend.session.settings.values();
        (values.inherits_created_roles, values.sets_created_roles)
    };
    let options = Options { admin: Some(false), inherit: Some(inherit), set: Some(set) };
    if inherit || set { add(backend, role, &[user], user, options).await } else { Ok(()) }
}

async fn add(backend: &Backend, role: Oid, members: &[Oid], grantor: Oid, options: Options) -> Result<()> {
    let before = Roster::lock(backend, role).await?;
    let (catalog, mut roster) = (backend.catalog(), before.clone());
    let name = |oid| catalog.name_of(oid);
    for &member in members {
        if member == bootstrap::DATABASE_OWNER {
            bail!(FEATURE_NOT_SUPPORTED, "role \"pg_database_owner\" cannot be a member of any role");
        }
        if catalog.is_member(role, member, |_| true) {
            bail!(INVALID_GRANT_OPERATION, "role \"{}\" is a member of role \"{}\"", name(role), name(member));
        }
    }
    if options.admin == Some(true) && grantor != bootstrap::SUPERUSER {
        let mut without = before.clone();
        without.entries.retain(|(member, _), _| !members.contains(member));
        without.settle(DropBehavior::Cascade)?;
        if members.contains(&bootstrap::SUPERUSER) || !without.is_admin(grantor) {
            bail!(INVALID_GRANT_OPERATION, "ADMIN option cannot be granted back to your own grantor");
        }
    }
    for &member in members {
        let old = roster.entries.get(&(member, grantor)).copied();
        let inherit = super::get(backend, member)?.inherit;
        let new = options.apply(old.unwrap_or(Membership { role, grantor, admin: false, inherit, set: true }));
        if roster.entries.insert((member, grantor), new) == Some(new) {
            let [member, role, grantor] = [member, role, grantor].map(name);
            backend.notice(Error::notice(format!(
                "role \"{member}\" has already been granted membership in role \"{role}\" by role \"{grantor}\""
            )));
        }
    }
    roster.store(backend, &before).await
}

/// `ALTER GROUP DROP USER`.
pub async fn remove(backend: &Backend, role: Oid, members: &[Oid]) -> Result<()> {
    revoke(backend, role, members, None, Options::default(), DropBehavior::Restrict).await
}

/// With no options named, the whole membership goes.
async fn revoke(
    backend: &Backend,
    role: Oid,
    members: &[Oid],
    grantor: Option<Oid>,
    options: Options,
    behavior: DropBehavior,
) -> Result<()> {
    let grantor = choose_grantor(backend, role, grantor, GrantAction::Revoke(behavior))?;
    let before = Roster::lock(backend, role).await?;
    let (catalog, mut roster) = (backend.catalog(), before.clone());
    for &member in members {
        let Some(old) = roster.entries.remove(&(member, grantor)) else {
            let [member, role, grantor] = [member, role, grantor].map(|oid| catalog.name_of(oid));
            let warning = error!(
                WARNING,
                "role \"{member}\" has not been granted membership in role \"{role}\" by role \"{grantor}\""
            );
            backend.notice(warning.severity(Severity::Warning));
            continue;
        };
        if options != Options::default() {
            roster.entries.insert((member, grantor), options.apply(old));
        }
        if old.admin {
            roster.settle(behavior)?;
        }
    }
    roster.store(backend, &before).await
}

/// Checks that the current user may grant or revoke `role`, and says in whose name.
fn choose_grantor(backend: &Backend, role: Oid, named: Option<Oid>, action: GrantAction) -> Result<Oid> {
    let (catalog, user) = (backend.catalog(), backend.current_user());
    let (verb, name) = (if action == GrantAction::Grant { "grant" } else { "revoke" }, catalog.name_of(role));
    if catalog.is_superuser(role) && !catalog.is_superuser(user) {
        let detail = format!("Only roles with the SUPERUSER attribute may {verb} roles with the SUPERUSER attribute.");
        return Err(denied(&format!("{verb} role \"{name}\""), detail));
    }
    if !catalog.is_admin_of(user, role) {
        let detail = format!("Only roles with the ADMIN option on role \"{name}\" may {verb} this role.");
        return Err(denied(&format!("{verb} role \"{name}\""), detail));
    }
    let Some(grantor) = named else {
        let admin = catalog.admin_among(&catalog.roles_of(user, |it| it.inherit), role);
        let best = if catalog.is_superuser(user) { Some(bootstrap::SUPERUSER) } else { admin };
        return best.ok_or_else(|| error!(INTERNAL_ERROR, "no possible grantors"));
    };
    let deed = if action == GrantAction::Grant { "grant privileges as" } else { "revoke privileges granted by" };
    let by = catalog.name_of(grantor);
    let detail = if !catalog.has_privileges_of(user, grantor) {
        format!("Only roles with privileges of role \"{by}\" may {deed} this role.")
    } else if action == GrantAction::Grant && !Roster::read(&catalog, role).is_admin(grantor) {
        format!("The grantor must have the ADMIN option on role \"{name}\".")
    } else {
        return Ok(grantor);
    };
    Err(denied(&format!("{deed} role \"{by}\""), detail))
}
