//! Identifiers, each a type of its own so that one cannot stand in for another.

use std::fmt;

/// A catalog object.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Oid(pub u32);

impl Oid {
    pub const INVALID: Oid = Oid(0);
    /// Objects that users create are numbered from here.
    pub const FIRST_USER: Oid = Oid(16384);
}

/// A backend, as `pg_backend_pid()` names it. No operating system process stands behind it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pid(pub i32);

/// A transaction or subtransaction. It has 64 bits, so it never wraps; users see the low 32, as on PostgreSQL.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Xid(pub u64);

/// A set of transactions that hold one row together. Like [`Xid`], it never wraps.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MultiXactId(pub u64);

/// The name that a transaction has from its start, whether or not it ever gets an [`Xid`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct VirtualXid {
    pub backend: u32,
    pub local: u32,
}

/// A command within a transaction. A command does not see its own changes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CommandId(pub u32);

/// Where a row version lies: its page, and its line pointer there, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tid {
    pub page: u32,
    pub item: u16,
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Pid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl fmt::Display for Xid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0 as u32).fmt(f)
    }
}

impl fmt::Display for MultiXactId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0 as u32).fmt(f)
    }
}

impl fmt::Display for VirtualXid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A prepared transaction that has outlived a restart has no backend, which shows as -1.
        write!(f, "{}/{}", self.backend as i32, self.local)
    }
}

impl fmt::Display for Tid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({},{})", self.page, self.item)
    }
}
