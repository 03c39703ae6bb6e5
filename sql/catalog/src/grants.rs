//! The arithmetic of `GRANT` and `REVOKE` on one object's list of grants.
//!
//! The list has at most one entry for each grantee and grantor. Every entry rests on a chain of grant options that
//! starts at the owner, who holds all of them without an entry that says so. If the owner grants to `a` with the
//! option, and `a` to `b`, then revoking from `a` must take `b`'s privilege too, and `b` may not give `a` the option.

use std::cmp::Reverse;

use tuplock_base::{Error, Oid, Result, bail, error};
use tuplock_syntax::ast::{AuxiliaryKind, DropBehavior};

use crate::privileges::{Grant, PUBLIC, Privileges};
use crate::{Catalog, Facet, Object, RelationKind};

#[derive(Clone)]
pub struct Grants<'a> {
    catalog: &'a Catalog,
    pub owner: Oid,
    pub list: Vec<Grant>,
}

/// Every privilege that this object can be granted.
pub fn applicable(object: &Object) -> Privileges {
    match object {
        Object::Database(_) => Privileges::OF_DATABASE,
        Object::Schema(_) => Privileges::OF_SCHEMA,
        Object::Relation(relation) if relation.as_sequence().is_some() => Privileges::OF_SEQUENCE,
        Object::Relation(_) => Privileges::OF_TABLE,
        Object::Function(_) => Privileges::EXECUTE,
        Object::DataType(_) => Privileges::USAGE,
        Object::LargeObject(_) => Privileges::OF_LARGE_OBJECT,
        Object::Auxiliary(it) => of_auxiliary(it.kind()),
        _ => Privileges::NONE,
    }
}

pub fn of_auxiliary(kind: AuxiliaryKind) -> Privileges {
    match kind {
        AuxiliaryKind::Wrapper | AuxiliaryKind::Server => Privileges::USAGE,
        AuxiliaryKind::Tablespace => Privileges::CREATE,
        _ => Privileges::NONE,
    }
}

/// Hands the old owner's place, as grantee and as grantor, to the new one.
pub fn change_owner(list: &mut Vec<Grant>, old: Oid, new: Oid) {
    let replace = |role| if role == old { new } else { role };
    for grant in std::mem::take(list) {
        merge(list, Grant { grantee: replace(grant.grantee), grantor: replace(grant.grantor), ..grant });
    }
}

pub fn dependent_privileges() -> Error {
    error!(DEPENDENT_OBJECTS_STILL_EXIST, "dependent privileges exist").hint("Use CASCADE to revoke them too.")
}

pub(super) fn merge(list: &mut Vec<Grant>, grant: Grant) {
    match list.iter_mut().find(|it| (it.grantee, it.grantor) == (grant.grantee, grant.grantor)) {
        Some(entry) => {
            entry.privileges = entry.privileges | grant.privileges;
            entry.grantable = entry.grantable | grant.grantable;
        }
        None if grant.privileges.is_empty() => {}
        None => list.push(grant),
    }
}

impl<'a> Grants<'a> {
    pub fn new(catalog: &'a Catalog, owner: Oid, list: Vec<Grant>) -> Grants<'a> {
        Grants { catalog, owner, list }
    }

    /// Spells out the defaults of an object that has no list yet.
    pub fn of(catalog: &'a Catalog, object: &Object) -> Grants<'a> {
        let owner = object.owner().unwrap_or_default();
        let own = Grant::plain(owner, owner, applicable(object));
        let list = match (object.grants(), object) {
            (Some(list), _) => list.to_vec(),
            (None, Object::Database(_)) => {
                vec![Grant::plain(PUBLIC, owner, Privileges::CONNECT | Privileges::TEMPORARY), own]
            }
            (None, Object::Relation(it)) if matches!(it.kind, RelationKind::System(_)) => {
                vec![own, Grant::plain(PUBLIC, owner, Privileges::SELECT)]
            }
            (None, Object::Function(_)) => vec![Grant::plain(PUBLIC, owner, Privileges::EXECUTE), own],
            (None, Object::DataType(_)) => vec![Grant::plain(PUBLIC, owner, Privileges::USAGE), own],
            (None, _) => vec![own],
        };
        Grants { catalog, owner, list }
    }

    pub fn on(catalog: &'a Catalog, object: &Object, facet: Facet) -> Grants<'a> {
        if facet == Facet::Whole {
            return Grants::of(catalog, object);
        }
        let owner = facet.owner(object);
        Grants {
            catalog,
            owner,
            list: object.grants_on(facet).map_or_else(|| facet.initial_grants(owner), <[_]>::to_vec),
        }
    }

    /// What the list lets `user` do, leaving aside the predefined roles.
    pub fn held_by(&self, user: Oid) -> Privileges {
        if self.catalog.is_superuser(user) { Privileges::ALL } else { self.catalog.granted(user, &self.list) }
    }

    /// The role in whose name `user` grants or revokes, and how much of `wanted` it can.
    pub fn best_grantor(&self, user: Oid, wanted: Privileges) -> (Oid, Privileges) {
        if self.catalog.is_superuser(user) {
            return (self.owner, wanted);
        }
        let candidates = self.catalog.roles_of(user, |membership| membership.inherit).into_iter();
        let offers = candidates.map(|role| (role, self.options_where(|holder| holder == role) & wanted));
        offers.min_by_key(|(_, options)| Reverse(options.0.count_ones())).unwrap_or((user, Privileges::NONE))
    }

    /// The privileges that `role` may pass on, itself or through the roles it inherits from.
    pub fn options_of(&self, role: Oid) -> Privileges {
        self.options_where(|holder| self.catalog.has_privileges_of(role, holder))
    }

    fn options_where(&self, counts: impl Fn(Oid) -> bool) -> Privileges {
        let granted = self.list.iter().filter(|grant| counts(grant.grantee)).map(|grant| grant.grantable);
        granted.fold(if counts(self.owner) { Privileges::ALL } else { Privileges::NONE }, |all, more| all | more)
    }

    pub fn grant(&mut self, grant: Grant) -> Result<()> {
        if !grant.grantable.is_empty() {
            if grant.grantee == PUBLIC {
                bail!(INVALID_GRANT_OPERATION, "grant options can only be granted to roles");
            }
            let mut without = self.clone();
            for held in self.list.iter().filter(|it| it.grantee == grant.grantee) {
                without.revoke(held.clone(), DropBehavior::Cascade)?;
            }
            if !without.options_of(grant.grantor).contains(grant.grantable) {
                bail!(INVALID_GRANT_OPERATION, "grant options cannot be granted back to your own grantor");
            }
        }
        merge(&mut self.list, grant);
        Ok(())
    }

    /// Takes `revoked.privileges` and `revoked.grantable` away, and then whatever rested on the lost options.
    pub fn revoke(&mut self, revoked: Grant, behavior: DropBehavior) -> Result<()> {
        let mut pending = vec![revoked];
        while let Some(revoked) = pending.pop() {
            let is_it = |it: &&mut Grant| (it.grantee, it.grantor) == (revoked.grantee, revoked.grantor);
            let Some(entry) = self.list.iter_mut().find(is_it) else { continue };
            let taken = entry.grantable & revoked.grantable;
            entry.privileges = entry.privileges - revoked.privileges;
            entry.grantable = entry.grantable - taken;
            self.list.retain(|it| !it.privileges.is_empty());
            let lost = taken - self.options_of(revoked.grantee);
            for dependent in
                self.list.iter().filter(|it| it.grantor == revoked.grantee && it.privileges.intersects(lost))
            {
                if behavior == DropBehavior::Restrict {
                    return Err(dependent_privileges());
                }
                pending.push(Grant { privileges: lost, grantable: lost, ..*dependent });
            }
        }
        Ok(())
    }
}
