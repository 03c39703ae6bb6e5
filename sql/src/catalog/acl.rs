//! Privileges: who may do what with an object.

use std::ops::BitOr;

use tuplock_base::{Oid, Result, bail};

use super::object::Membership;
use super::{Catalog, Relation, RelationKind, Schema, bootstrap};

/// A set of privileges, with PostgreSQL's bit for each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Privileges(pub u16);

impl Privileges {
    pub const NONE: Self = Self(0);
    pub const INSERT: Self = Self(1);
    pub const SELECT: Self = Self(1 << 1);
    pub const UPDATE: Self = Self(1 << 2);
    pub const DELETE: Self = Self(1 << 3);
    pub const TRUNCATE: Self = Self(1 << 4);
    pub const REFERENCES: Self = Self(1 << 5);
    pub const TRIGGER: Self = Self(1 << 6);
    pub const USAGE: Self = Self(1 << 8);
    pub const CREATE: Self = Self(1 << 9);
    pub const TEMPORARY: Self = Self(1 << 10);
    pub const CONNECT: Self = Self(1 << 11);
    pub const MAINTAIN: Self = Self(1 << 14);

    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

impl BitOr for Privileges {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The grantee that stands for every role.
pub const PUBLIC: Oid = Oid::INVALID;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    pub grantee: Oid,
    pub grantor: Oid,
    pub privileges: Privileges,
    pub grantable: Privileges,
}

/// `None` until the first `GRANT` or `REVOKE`: the owner then has every privilege.
pub type Acl = Option<Vec<Grant>>;

impl Catalog {
    pub fn is_superuser(&self, role: Oid) -> bool {
        self.role(role).is_some_and(|role| role.superuser)
    }

    /// Whether a chain of memberships that each pass `follow` leads from `member` to `role`.
    pub fn is_member(&self, member: Oid, role: Oid, follow: fn(&Membership) -> bool) -> bool {
        let mut reached = vec![member];
        let mut next = 0;
        while let Some(&current) = reached.get(next) {
            if current == role {
                return true;
            }
            for membership in self.role(current).iter().flat_map(|it| &it.member_of) {
                if follow(membership) && !reached.contains(&membership.role) {
                    reached.push(membership.role);
                }
            }
            next += 1;
        }
        false
    }

    pub fn has_privileges_of(&self, user: Oid, role: Oid) -> bool {
        user == role || self.is_superuser(user) || self.is_member(user, role, |membership| membership.inherit)
    }

    /// What `user` may do with an object that has this owner and these grants.
    pub fn privileges(&self, user: Oid, owner: Oid, acl: &Acl) -> Privileges {
        const ALL: Privileges = Privileges(u16::MAX);
        match acl {
            _ if self.is_superuser(user) => ALL,
            None if self.has_privileges_of(user, owner) => ALL,
            None => Privileges::NONE,
            Some(grants) => grants
                .iter()
                .filter(|grant| grant.grantee == PUBLIC || self.has_privileges_of(user, grant.grantee))
                .fold(Privileges::NONE, |held, grant| held | grant.privileges),
        }
    }

    pub fn relation_privileges(&self, user: Oid, relation: &Relation) -> Privileges {
        let held = self.privileges(user, relation.owner, &relation.acl);
        if matches!(relation.kind, RelationKind::System(_)) { held | Privileges::SELECT } else { held }
    }

    /// Fails unless `user` has at least one of `wanted`.
    pub fn require_any(&self, user: Oid, relation: &Relation, wanted: Privileges) -> Result<()> {
        if !self.relation_privileges(user, relation).intersects(wanted) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for {} {}", relation.noun(), relation.name);
        }
        Ok(())
    }

    pub fn require_on_schema(&self, user: Oid, schema: &Schema, wanted: Privileges) -> Result<()> {
        if !self.privileges(user, schema.owner, &schema.acl).contains(wanted) {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied for schema {}", schema.name);
        }
        Ok(())
    }

    /// Fails unless `user` owns the relation. Nobody may alter a system relation.
    pub fn require_owner(&self, user: Oid, relation: &Relation) -> Result<()> {
        if !self.has_privileges_of(user, relation.owner) {
            bail!(INSUFFICIENT_PRIVILEGE, "must be owner of {} {}", relation.noun(), relation.name);
        }
        if relation.schema == bootstrap::PG_CATALOG {
            bail!(INSUFFICIENT_PRIVILEGE, "permission denied: \"{}\" is a system catalog", relation.name);
        }
        Ok(())
    }
}
