//! The grants with which a role's new objects begin.

use tuplock_base::Oid;

use crate::privileges::{Acl, Grant, PUBLIC, Privileges};
use crate::{Catalog, Namespace, Object, grants};

/// A row of `pg_default_acl`.
#[derive(Clone)]
pub struct DefaultPrivileges {
    pub oid: Oid,
    /// The name is the result of [`Scope::key`].
    pub name: String,
    pub scope: Scope,
    pub acl: Acl,
}

/// The new objects that some default privileges are for.
#[derive(Clone, Copy)]
pub struct Scope {
    pub owner: Oid,
    /// Defaults for one schema add to the defaults for all schemas, which replace the built-in ones.
    pub schema: Option<Oid>,
    pub class: Class,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Relations,
    Sequences,
    Functions,
    Schemas,
    Types,
    LargeObjects,
}

impl Class {
    /// The class's letter in the catalog, its name in messages, and the privileges that apply to it.
    pub fn facts(self) -> (char, &'static str, Privileges) {
        match self {
            Class::Relations => ('r', "relations", Privileges::OF_TABLE),
            Class::Sequences => ('S', "sequences", Privileges::OF_SEQUENCE),
            Class::Functions => ('f', "functions", Privileges::EXECUTE),
            Class::Schemas => ('n', "schemas", Privileges::OF_SCHEMA),
            Class::Types => ('T', "types", Privileges::USAGE),
            Class::LargeObjects => ('L', "large objects", Privileges::OF_LARGE_OBJECT),
        }
    }
}

impl Scope {
    pub fn key(self) -> String {
        format!("{}, {}, {}", self.owner, self.schema.unwrap_or_default(), self.class.facts().0)
    }

    pub fn find(self, catalog: &Catalog) -> Option<&Object> {
        catalog.find(Namespace::DefaultPrivileges, &self.key())
    }

    /// The grants that apply while the catalog has no row for this scope.
    pub fn built_in(self) -> Vec<Grant> {
        let public = matches!(self.class, Class::Functions | Class::Types).then_some(PUBLIC);
        let grantees = public.into_iter().chain([self.owner]).filter(|_| self.schema.is_none());
        grantees.map(|grantee| Grant::plain(grantee, self.owner, self.class.facts().2)).collect()
    }

    /// The grants of an object that is created now.
    pub fn initial_acl(self, catalog: &Catalog) -> Acl {
        let everywhere = Scope { schema: None, ..self };
        let stored = |scope: Scope| scope.find(catalog).and_then(Object::grants);
        let mut list = stored(everywhere).map_or_else(|| everywhere.built_in(), <[_]>::to_vec);
        for grant in self.schema.and_then(|_| stored(self)).unwrap_or_default() {
            grants::merge(&mut list, grant.clone());
        }
        list.sort_by_key(|grant| grant.grantee);
        (!list.is_empty() && list != everywhere.built_in()).then_some(list)
    }
}
