//! Prepared transactions, with their locks, and the counts of what sessions have done.

use serde_json::Value;
use tuplock_base::Result;
use tuplock_lockmgr::{AdvisoryKey, Instant, LockMode, LockTag, PredicateTarget};
use tuplock_storage::Holdings;
use tuplock_syntax::ast::TextSearchKind;

use super::StoredForm;
use crate::Namespace;
use crate::overlay::{Claim, Part, PreparedChanges};
use crate::prepared::{Difference, PreparedInfo, PreparedRecord};
use crate::statistics::{Metric, Tallies, Tally};

records! {
    PreparedRecord { "label" label, "holdings" holdings, "catalog" catalog }
    PreparedInfo { "gid" gid, "xid" xid, "unix_micros" unix_micros, "owner" owner, "database" database }
    Holdings {
        "xid" xid, "subtransactions" subtransactions, "created" created, "dropped" dropped, "locks" locks,
        "predicate_locks" predicate_locks,
    }
    PredicateTarget { "database" database, "relation" relation, "page" page, "item" item }
    PreparedChanges { "differences" differences, "claims" claims }
    Difference { "oid" oid, "before" before, "after" after }
    Tally { "count" count, "amount" amount, "last" last }
}

choices! {
    LockMode {
        "AccessShare" AccessShare, "RowShare" RowShare, "RowExclusive" RowExclusive,
        "ShareUpdateExclusive" ShareUpdateExclusive, "Share" Share, "ShareRowExclusive" ShareRowExclusive,
        "Exclusive" Exclusive, "AccessExclusive" AccessExclusive,
    }
    LockTag {
        "Relation" Relation { "database" database, "relation" relation }, "Transaction" Transaction(xid),
        "Object" Object { "database" database, "class" class, "object" object },
        "Advisory" Advisory { "database" database, "key" key }; Tuple, VirtualXid, DistributedXid, SpeculativeToken
    }
    AdvisoryKey { "Single" Single(key), "Pair" Pair(first, second) }
    Claim { "Name" Name(namespace, name), "Row" Row(oid, part), "Lock" Lock(oid, part, xid, strength) }
    Namespace {
        "Databases" Databases, "Roles" Roles, "Schemas" Schemas, "Extensions" Extensions,
        "Policies" Policies(table), "LargeObjects" LargeObjects,
        "Relations" Relations(schema), "Constraints" Constraints(table), "Collations" Collations(schema), "Types" Types(schema),
        "Auxiliary" Auxiliary(kind, schema), "Functions" Functions(schema), "Triggers" Triggers(table),
        "Rules" Rules(table), "DefaultPrivileges" DefaultPrivileges,
        "TextSearch" TextSearch(kind, schema),
    }
    TextSearchKind { "Configuration" Configuration, "Dictionary" Dictionary }
    Part {
        "Main" Main, "Column" Column(position), "Definition" Definition, "Comment" Comment(column),
        "Settings" Settings, "SettingsIn" SettingsIn(database),
        "Membership" Membership { "role" role, "grantor" grantor },
    }
    Metric {
        "Scan" Scan, "Pages" Pages, "Insert" Insert, "Update" Update, "UpdateToNewPage" UpdateToNewPage,
        "Delete" Delete, "Vacuum" Vacuum, "Autovacuum" Autovacuum, "Analyze" Analyze, "Autoanalyze" Autoanalyze,
        "Commit" Commit, "Rollback" Rollback, "Deadlock" Deadlock, "Session" Session, "Active" Active,
        "IdleInTransaction" IdleInTransaction, "Abandoned" Abandoned, "Fatal" Fatal, "Killed" Killed, "Reset" Reset,
        "Call" Call, "TotalTime" TotalTime, "SelfTime" SelfTime,
    }
}

/// Tallies are stored as a list of relations, each with an event and its tally.
impl StoredForm for Tallies {
    fn write(&self) -> Value {
        self.iter().collect::<Vec<_>>().write()
    }

    fn read(stored: &Value) -> Result<Tallies> {
        let mut tallies = Tallies::default();
        Vec::read(stored)?.into_iter().for_each(|(oid, event, tally)| tallies.add(oid, event, tally));
        Ok(tallies)
    }
}

/// An instant is stored as microseconds since 1970.
impl StoredForm for Instant {
    fn write(&self) -> Value {
        self.unix_micros().write()
    }

    fn read(stored: &Value) -> Result<Instant> {
        i64::read(stored).map(Instant::from_unix_micros)
    }
}
