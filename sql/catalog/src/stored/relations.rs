//! Tables, indexes, sequences and views, with their constraints and triggers.

use tuplock_base::Xid;
use tuplock_storage::StoreId;
use tuplock_syntax::ast::{Firing, TriggerEvent, TriggerTiming};

use crate::IndexMethod;
use crate::constraint::*;
use crate::distribution::{Distribution, Policy};
use crate::partition::{Bound, Limit, Partition, PartitionKey, Strategy};
use crate::relation::*;
use crate::sequence::{Counter, Sequence};
use crate::trigger::{Trigger, TriggerConstraint};

wrappers!(Xid, StoreId);

records! {
    Relation {
        "oid" oid, "name" name, "schema" schema, "owner" owner, "acl" acl, "kind" kind, "persistence" persistence,
        "columns" columns, "store" store, "options" options, "statistics" statistics, "comment" comment,
        "parents" parents = Vec::new(), "distribution" distribution,
    }
    Statistics { "pages" pages, "tuples" tuples }
    Column {
        "name" name, "ty" ty, "typmod" typmod, "not_null" not_null, "default" default, "missing" missing,
        "has_older_type" has_older_type, "dropped" dropped, "statistics_target" statistics_target, "storage" storage,
        "collation" collation, "only_inherited" only_inherited = false, "options" options, "comment" comment,
    }
    Table {
        "on_commit" on_commit, "replica_identity" replica_identity, "unchecked_keys" unchecked_keys = Vec::new(),
        "row_security" row_security = false, "partition_key" partition_key, "partition" partition,
    }
    PartitionKey { "strategy" strategy, "keys" keys }
    Partition { "bound" bound, "detached_by" detached_by }
    Distribution { "policy" policy, "append_optimized" append_optimized }
    Index {
        "table" table, "method" method = IndexMethod::BTree, "keys" keys, "included" included, "predicate" predicate,
        "unique" unique, "nulls_distinct" nulls_distinct, "state" state, "clustered" clustered,
        "usable_after" usable_after,
    }
    IndexKey { "expr" expr, "order" order, "operator_class" operator_class, "collation" collation }
    Sequence {
        "ty" ty, "start" start, "increment" increment, "min" min, "max" max, "cache" cache, "cycle" cycle,
        "owned_by" owned_by, "counter" counter, "counter_id" counter_id,
    }
    Counter { "last_value" last_value, "is_called" is_called; log_count = 0 }
    Constraint {
        "oid" oid, "name" name, "table" table, "kind" kind, "timing" timing, "validated" validated, "enforced" enforced,
        "no_inherit" no_inherit, "only_inherited" only_inherited = false, "parent" parent, "comment" comment,
    }
    ForeignKey {
        "columns" columns, "referenced" referenced, "referenced_columns" referenced_columns, "index" index,
        "match_full" match_full, "on_update" on_update, "on_delete" on_delete, "set_on_delete" set_on_delete,
    }
    Trigger {
        "oid" oid, "name" name, "table" table, "function" function, "arguments" arguments, "timing" timing,
        "events" events, "columns" columns, "for_each_row" for_each_row, "condition" condition, "old_table" old_table,
        "new_table" new_table, "firing" firing, "constraint" constraint, "parent" parent, "comment" comment,
    }
    TriggerConstraint { "oid" oid, "timing" timing, "referenced" referenced }
}

choices! {
    RelationKind {
        "Table" Table(table), "Index" Index(index), "Sequence" Sequence(sequence), "View" View(query),
        "MaterializedView" MaterializedView { "query" query, "populated" populated }, "Composite" Composite; System
    }
    Persistence { "Permanent" Permanent, "Unlogged" Unlogged, "Temporary" Temporary }
    OnCommit { "PreserveRows" PreserveRows, "DeleteRows" DeleteRows, "Drop" Drop }
    ReplicaIdentity { "Default" Default, "Full" Full, "Nothing" Nothing, "Index" Index(index) }
    ColumnDefault {
        "Expression" Expression(expr), "Identity" Identity { "sequence" sequence, "always" always },
        "Stored" Stored(expr), "Virtual" Virtual(expr),
    }
    Strategy { "Range" Range, "List" List, "Hash" Hash }
    Bound {
        "Range" Range { "from" from, "to" to }, "List" List(values),
        "Hash" Hash { "modulus" modulus, "remainder" remainder }, "Default" Default,
    }
    Limit { "Min" Min, "Value" Value(value), "Max" Max }
    Policy { "Hashed" Hashed(columns), "Random" Random, "Replicated" Replicated }
    IndexMethod { "BTree" BTree, "Hash" Hash, "Gist" Gist, "Gin" Gin, "SpGist" SpGist, "Brin" Brin }
    IndexState { "Dead" Dead, "Live" Live, "Ready" Ready, "Valid" Valid }
    ConstraintKind {
        "NotNull" NotNull { "column" column }, "Check" Check(condition), "PrimaryKey" PrimaryKey { "index" index },
        "Unique" Unique { "index" index }, "ForeignKey" ForeignKey(key),
    }
    Timing {
        "NotDeferrable" NotDeferrable, "InitiallyImmediate" InitiallyImmediate, "InitiallyDeferred" InitiallyDeferred,
    }
    ReferentialAction {
        "NoAction" NoAction, "Restrict" Restrict, "Cascade" Cascade, "SetNull" SetNull, "SetDefault" SetDefault,
    }
    TriggerTiming { "Before" Before, "After" After, "InsteadOf" InsteadOf }
    TriggerEvent { "Insert" Insert, "Delete" Delete, "Update" Update, "Truncate" Truncate }
    Firing { "Origin" Origin, "Replica" Replica, "Always" Always, "Disabled" Disabled }
}
