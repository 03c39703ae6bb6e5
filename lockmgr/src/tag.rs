//! What can be locked, and how messages and `pg_locks` name it.

use std::fmt;

use tuplock_base::{Oid, Tid, VirtualXid, Xid};

/// The name of a lockable thing. `database` is [`Oid::INVALID`] for what all databases share.
///
/// The tags that a transaction can hold to its end are stored with a prepared transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum LockTag {
    /// A table, index, view or sequence.
    Relation {
        database: Oid,
        relation: Oid,
    },
    /// A place in the queue for a row. The row lock itself lies in the tuple.
    Tuple {
        database: Oid,
        relation: Oid,
        tid: Tid,
    },
    /// A transaction holds this exclusively, so to ask for it is to wait for the transaction's end.
    Transaction(Xid),
    /// Like `Transaction`, for a transaction that may never get an xid.
    VirtualXid(VirtualXid),
    /// Like `Transaction`, on the coordinator, for a transaction that runs on segments too.
    DistributedXid(Xid),
    /// An `INSERT ... ON CONFLICT` that has yet to confirm or take back its row.
    SpeculativeToken {
        xid: Xid,
        token: u32,
    },
    /// Any other catalog object: `class` is the catalog that holds it.
    Object {
        database: Oid,
        class: Oid,
        object: Oid,
    },
    Advisory {
        database: Oid,
        key: AdvisoryKey,
    },
}

/// The two key spaces of advisory locks, which do not overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum AdvisoryKey {
    Single(i64),
    Pair(i32, i32),
}

impl AdvisoryKey {
    /// Returns the key as `classid`, `objid` and `objsubid`.
    fn fields(self) -> (u32, u32, i16) {
        match self {
            AdvisoryKey::Single(key) => ((key >> 32) as u32, key as u32, 1),
            AdvisoryKey::Pair(first, second) => (first as u32, second as u32, 2),
        }
    }
}

/// The columns of `pg_locks` that identify a lock, after `locktype`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TagColumns {
    pub database: Option<Oid>,
    pub relation: Option<Oid>,
    pub page: Option<u32>,
    pub tuple: Option<u16>,
    pub virtualxid: Option<VirtualXid>,
    pub transactionid: Option<Xid>,
    pub classid: Option<Oid>,
    pub objid: Option<Oid>,
    pub objsubid: Option<i16>,
}

impl LockTag {
    /// `pg_locks.locktype`, which is also the name of the wait event.
    pub fn locktype(self) -> &'static str {
        match self {
            LockTag::Relation { .. } => "relation",
            LockTag::Tuple { .. } => "tuple",
            LockTag::Transaction(_) => "transactionid",
            LockTag::VirtualXid(_) => "virtualxid",
            LockTag::DistributedXid(_) => "distributed xid",
            LockTag::SpeculativeToken { .. } => "spectoken",
            LockTag::Object { .. } => "object",
            LockTag::Advisory { .. } => "advisory",
        }
    }

    pub fn columns(self) -> TagColumns {
        let null = TagColumns::default();
        let of_relation =
            |database, relation| TagColumns { database: Some(database), relation: Some(relation), ..null };
        let of_object = |database, class, object, sub| TagColumns {
            database: Some(database),
            classid: Some(class),
            objid: Some(object),
            objsubid: Some(sub),
            ..null
        };
        match self {
            LockTag::Relation { database, relation } => of_relation(database, relation),
            LockTag::Tuple { database, relation, tid } => {
                TagColumns { page: Some(tid.page), tuple: Some(tid.item), ..of_relation(database, relation) }
            }
            LockTag::Transaction(xid) | LockTag::DistributedXid(xid) => TagColumns { transactionid: Some(xid), ..null },
            LockTag::VirtualXid(vxid) => TagColumns { virtualxid: Some(vxid), ..null },
            LockTag::SpeculativeToken { xid, token } => {
                TagColumns { transactionid: Some(xid), objid: Some(Oid(token)), ..null }
            }
            LockTag::Object { database, class, object } => of_object(database, class, object, 0),
            LockTag::Advisory { database, key } => {
                let (class, object, sub) = key.fields();
                of_object(database, Oid(class), Oid(object), sub)
            }
        }
    }
}

/// The description in deadlock reports and log lines.
impl fmt::Display for LockTag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            LockTag::Relation { database, relation } => write!(f, "relation {relation} of database {database}"),
            LockTag::Tuple { database, relation, tid } => {
                write!(f, "tuple {tid} of relation {relation} of database {database}")
            }
            LockTag::Transaction(xid) => write!(f, "transaction {xid}"),
            LockTag::VirtualXid(vxid) => write!(f, "virtual transaction {vxid}"),
            LockTag::DistributedXid(xid) => write!(f, "distributed transaction {xid}"),
            LockTag::SpeculativeToken { xid, token } => write!(f, "speculative token {token} of transaction {xid}"),
            LockTag::Object { database, class, object } => {
                write!(f, "object {object} of class {class} of database {database}")
            }
            LockTag::Advisory { database, key } => {
                let (class, object, sub) = key.fields();
                write!(f, "advisory lock [{database},{class},{object},{sub}]")
            }
        }
    }
}
