//! Who may do what with an object.

use std::sync::Arc;

use tuplock_base::{Oid, Result, bail};

use crate::object::Membership;
use crate::privileges::{Acl, Grant, PUBLIC, Privileges};
use crate::{Catalog, Database, Object, Relation, RelationKind, Role, Schema, bootstrap};

/// What predefined roles may do with every relation.
const ON_ALL_RELATIONS: [(Oid, Privileges); 3] = [
    (bootstrap::READ_ALL_DATA, Privileges::SELECT),
    (bootstrap::WRITE_ALL_DATA, Privileges::WRITE),
    (bootstrap::MAINTAIN, Privileges::MAINTAIN),
];

impl Catalog {
    pub fn is_superuser(&self, role: Oid) -> bool {
        self.role(role).is_some_and(|role| role.superuser)
    }

    /// Lists `member`, then its roles, nearest first. Only memberships that pass `follow` count.
    pub fn roles_of(&self, member: Oid, follow: fn(&Membership) -> bool) -> Vec<Oid> {
        let database_owner = self.database(self.database).map(|database| database.owner);
        let mut reached = vec![member];
        let mut next = 0;
        while let Some(&current) = reached.get(next) {
            let granted = self.role(current).into_iter().flat_map(|it| &it.member_of).filter(|it| follow(it));
            let implicit = (Some(current) == database_owner).then_some(bootstrap::DATABASE_OWNER);
            for role in granted.map(|membership| membership.role).chain(implicit) {
                if !reached.contains(&role) {
                    reached.push(role);
                }
            }
            next += 1;
        }
        reached
    }

    /// Whether a chain of memberships that each pass `follow` leads from `member` to `role`.
    pub fn is_member(&self, member: Oid, role: Oid, follow: fn(&Membership) -> bool) -> bool {
        self.roles_of(member, follow).contains(&role)
    }

    pub fn can_set_role(&self, user: Oid, role: Oid) -> bool {
        self.is_superuser(user) || self.is_member(user, role, |membership| membership.set)
    }

    /// A user may give an object only to a role that they can become.
    pub fn require_can_set_role(&self, user: Oid, role: Oid) -> Result<()> {
        if !self.can_set_role(user, role) {
            bail!(INSUFFICIENT_PRIVILEGE, "must be able to SET ROLE \"{}\"", self.name_of(role));
        }
        Ok(())
    }

    /// The first of `candidates` that has been granted `role` with the ADMIN option.
    pub fn admin_among(&self, candidates: &[Oid], role: Oid) -> Option<Oid> {
        let is_admin = |it: &&Arc<Role>| it.member_of.iter().any(|grant| grant.role == role && grant.admin);
        candidates.iter().filter_map(|oid| self.role(*oid)).find(is_admin).map(|admin| admin.oid)
    }

    pub fn is_admin_of(&self, user: Oid, role: Oid) -> bool {
        self.is_superuser(user) || (user != role && self.admin_among(&self.roles_of(user, |_| true), role).is_some())
    }

    pub fn has_privileges_of(&self, user: Oid, role: Oid) -> bool {
        user == role || self.is_superuser(user) || self.is_member(user, role, |membership| membership.inherit)
    }

    /// What `user` may do with an object that has this owner and these grants.
    pub fn privileges(&self, user: Oid, owner: Oid, acl: &Acl) -> Privileges {
        match acl {
            _ if self.is_superuser(user) => Privileges::ALL,
            None if self.has_privileges_of(user, owner) => Privileges::ALL,
            None => Privileges::NONE,
            Some(grants) => self.granted(user, grants),
        }
    }

    /// What a list gives to `user`, itself or through its roles.
    pub(crate) fn granted(&self, user: Oid, grants: &[Grant]) -> Privileges {
        let own = grants.iter().filter(|grant| grant.grantee == PUBLIC || self.has_privileges_of(user, grant.grantee));
        own.fold(Privileges::NONE, |held, grant| held | grant.privileges)
    }

    pub fn relation_privileges(&self, user: Oid, relation: &Relation) -> Privileges {
        let held = self.privileges(user, relation.owner, &relation.acl);
        if held == Privileges::ALL {
            return held;
        }
        if matches!(relation.kind, RelationKind::System(_)) && relation.acl.is_none() {
            return Privileges::SELECT;
        }
        let roles = self.roles_of(user, |membership| membership.inherit);
        ON_ALL_RELATIONS.iter().filter(|(role, _)| roles.contains(role)).fold(held, |held, (_, more)| held | *more)
    }

    pub fn schema_privileges(&self, user: Oid, schema: &Schema) -> Privileges {
        let held = self.privileges(user, schema.owner, &schema.acl);
        let uses_all = |role| self.has_privileges_of(user, role);
        if held.contains(Privileges::USAGE)
            || !(uses_all(bootstrap::READ_ALL_DATA) || uses_all(bootstrap::WRITE_ALL_DATA))
        {
            held
        } else {
            held | Privileges::USAGE
        }
    }

    pub fn database_privileges(&self, user: Oid, database: &Database) -> Privileges {
        let held = self.privileges(user, database.owner, &database.acl);
        if database.acl.is_none() { held | Privileges::CONNECT | Privileges::TEMPORARY } else { held }
    }

    /// Fails unless `user` may create schemas in this database.
    pub fn require_create_on_database(&self, user: Oid) -> Result<()> {
        let held = self.database(self.database).map(|database| self.database_privileges(user, database));
        if !held.is_some_and(|held| held.contains(Privileges::CREATE)) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for database {}", self.name_of(self.database));
        }
        Ok(())
    }

    pub fn require_owner_of(&self, user: Oid, object: &Object) -> Result<()> {
        if !object.owner().is_some_and(|owner| self.has_privileges_of(user, owner)) {
            let noun = object.as_auxiliary().map_or(object.noun(), |it| it.kind().full_noun());
            bail!(INSUFFICIENT_PRIVILEGE, "must be owner of {noun} {}", object.name());
        }
        Ok(())
    }

    /// Fails unless `user` has at least one of `wanted`.
    pub fn require_any(&self, user: Oid, relation: &Relation, wanted: Privileges) -> Result<()> {
        if !self.relation_privileges(user, relation).intersects(wanted) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {} {}", relation.noun(), relation.name);
        }
        Ok(())
    }

    pub fn require_on_schema(&self, user: Oid, schema: &Schema, wanted: Privileges) -> Result<()> {
        if !self.schema_privileges(user, schema).contains(wanted) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for schema {}", schema.name);
        }
        Ok(())
    }

    /// Fails unless `user` owns the relation. Nobody may alter a system relation.
    pub fn require_owner(&self, user: Oid, relation: &Relation) -> Result<()> {
        if !self.has_privileges_of(user, relation.owner) {
            bail!(INSUFFICIENT_PRIVILEGE, "must be owner of {} {}", relation.noun(), relation.name);
        }
        if bootstrap::is_system_schema(relation.schema) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied: \"{}\" is a system catalog", relation.name);
        }
        Ok(())
    }
}
