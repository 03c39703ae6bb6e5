//! Sets of privileges, and the grants that give them to roles.

use std::ops::{BitAnd, BitOr, Sub};

use tuplock_base::Oid;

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
    pub const EXECUTE: Self = Self(1 << 7);
    pub const USAGE: Self = Self(1 << 8);
    pub const CREATE: Self = Self(1 << 9);
    pub const TEMPORARY: Self = Self(1 << 10);
    pub const CONNECT: Self = Self(1 << 11);
    pub const MAINTAIN: Self = Self(1 << 14);

    /// The privileges that change rows.
    pub(crate) const WRITE: Self = Self(Self::INSERT.0 | Self::UPDATE.0 | Self::DELETE.0);
    pub const OF_TABLE: Self = Self(
        Self::WRITE.0 | Self::SELECT.0 | Self::TRUNCATE.0 | Self::REFERENCES.0 | Self::TRIGGER.0 | Self::MAINTAIN.0,
    );
    pub const OF_COLUMN: Self = Self(Self::INSERT.0 | Self::SELECT.0 | Self::UPDATE.0 | Self::REFERENCES.0);
    pub const OF_SEQUENCE: Self = Self(Self::USAGE.0 | Self::SELECT.0 | Self::UPDATE.0);
    pub const OF_SCHEMA: Self = Self(Self::USAGE.0 | Self::CREATE.0);
    pub const OF_LARGE_OBJECT: Self = Self(Self::SELECT.0 | Self::UPDATE.0);
    pub const OF_DATABASE: Self = Self(Self::CREATE.0 | Self::TEMPORARY.0 | Self::CONNECT.0);
    pub const ALL: Self = Self(u16::MAX);

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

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

impl BitAnd for Privileges {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Privileges {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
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

impl Grant {
    /// Makes a grant without the grant option.
    pub fn plain(grantee: Oid, grantor: Oid, privileges: Privileges) -> Grant {
        Grant { grantee, grantor, privileges, grantable: Privileges::NONE }
    }
}

/// `None` until the first `GRANT` or `REVOKE`: the owner then has every privilege.
pub type Acl = Option<Vec<Grant>>;
