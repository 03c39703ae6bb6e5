//! Tables, indexes, sequences and views, with their constraints and triggers.

use serde_json::Value;
use tuplock_base::{Oid, Result, Xid};
use tuplock_storage::StoreId;
use tuplock_syntax::ast::{Firing, PolicyCommand, TriggerEvent, TriggerTiming};
use tuplock_types::{IndexMethod, OperatorClass};

use super::{StoredForm, unreadable};
use crate::column_statistics::ColumnStatistics;
use crate::constraint::*;
use crate::declared::DeclaredRelation;
use crate::distribution::{Distribution, Policy};
use crate::partition::{Bound, Limit, Partition, PartitionKey, Strategy};
use crate::relation::*;
use crate::reshape::{Reshape, Reshapes};
use crate::row_security::RowPolicy;
use crate::sequence::{Counter, Sequence};
use crate::system;
use crate::toast::Toast;
use crate::trigger::{Trigger, TriggerConstraint};

wrappers!(Xid, StoreId, Reshapes);

records! {
    Relation {
        "oid" oid, "name" name, "schema" schema, "owner" owner, "acl" acl, "kind" kind, "persistence" persistence,
        "reshapes" reshapes = Reshapes::default(),
        "tablespace" tablespace,
        "columns" columns, "store" store, "options" options, "statistics" statistics, "comment" comment,
        "parents" parents = Vec::new(), "distribution" distribution, "toast" toast = Toast::default(),
        "facet_grants" facet_grants = Vec::new(),
    }
    Toast { "names" names; relations = Default::default() }
    Statistics {
        "pages" pages, "tuples" tuples, "all_visible" all_visible = 0, "all_frozen" all_frozen = 0,
        "is_imported" is_imported = false,
    }
    ColumnStatistics {
        "null_fraction" null_fraction, "width" width, "distinct" distinct, "common" common, "histogram" histogram,
        "correlation" correlation, "common_elements" common_elements, "element_counts" element_counts,
        "range_bounds" range_bounds, "range_lengths" range_lengths, "is_imported" is_imported,
    }
    Column {
        "name" name, "ty" ty, "typmod" typmod, "not_null" not_null, "default" default, "missing" missing,
        "reshapes" reshapes = Reshapes::default(),
        "foreign_options" foreign_options = Vec::new(),
        "has_older_type" has_older_type, "dropped" dropped, "statistics_target" statistics_target, "storage" storage,
        "collation" collation, "only_inherited" only_inherited = false, "options" options, "comment" comment,
        "statistics" statistics, "inherited_statistics" inherited_statistics,
    }
    Table {
        "key_firings" key_firings = Vec::new(), "of_type" of_type, "foreign" foreign,
        "on_commit" on_commit, "replica_identity" replica_identity, "unchecked_keys" unchecked_keys = Vec::new(),
        "row_security" row_security = false, "partition_key" partition_key, "partition" partition,
        "forces_row_security" forces_row_security = false,
    }
    RowPolicy {
        "oid" oid, "name" name, "table" table, "command" command, "is_permissive" is_permissive, "roles" roles,
        "using" using, "check" check, "comment" comment,
    }
    Reshape { "ty" ty, "from" from, "to" to, "places" places }
    PartitionKey { "strategy" strategy, "keys" keys, "collations" collations = Vec::new() }
    Partition { "bound" bound, "detached_by" detached_by, "locales" locales = Vec::new(); ordered = None }
        => |it| Ok(Partition { detached_by: it.detached_by, ..Partition::new(it.bound, it.locales) });
    Distribution { "policy" policy, "append_optimized" append_optimized }
    Index {
        "table" table, "method" method = IndexMethod::BTREE, "keys" keys, "included" included, "predicate" predicate,
        "unique" unique, "nulls_distinct" nulls_distinct, "state" state, "clustered" clustered,
        "usable_after" usable_after, "exclusion" exclusion = Vec::new(),
    } => with_classes_of_its_method;
    IndexKey {
        "expr" expr, "order" order, "operator_class" operator_class, "collation" collation,
        "class_options" class_options = Vec::new(),
    }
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
        "has_period" has_period = false,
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
        "MaterializedView" MaterializedView { "query" query, "populated" populated }, "Composite" Composite,
        "System" System(declared),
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
    PolicyCommand { "All" All, "Select" Select, "Insert" Insert, "Update" Update, "Delete" Delete }
    Limit { "Min" Min, "Value" Value(value), "Max" Max }
    Policy { "Hashed" Hashed(columns), "Random" Random, "Replicated" Replicated }
    IndexState { "Dead" Dead, "Live" Live, "Ready" Ready, "Valid" Valid }
    ConstraintKind {
        "NotNull" NotNull { "column" column }, "Check" Check(condition), "PrimaryKey" PrimaryKey { "index" index },
        "Unique" Unique { "index" index }, "Exclusion" Exclusion { "index" index }, "ForeignKey" ForeignKey(key),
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

/// The stored names of the built-in index methods. An extension's method is stored under its own name.
const METHODS: [&str; 6] = ["BTree", "Hash", "Gist", "Gin", "SpGist", "Brin"];

impl StoredForm for &'static IndexMethod {
    fn write(&self) -> Value {
        METHODS.into_iter().find(|it| it.eq_ignore_ascii_case(self.name)).unwrap_or(self.name).into()
    }

    fn read(stored: &Value) -> Result<Self> {
        let found = IndexMethod::all().find(|it| it.write() == *stored);
        found.ok_or_else(|| unreadable(format!("There is no IndexMethod {stored}.")))
    }
}

/// A class is stored as its name, which several methods may share. Its index then picks among them.
impl StoredForm for &'static OperatorClass {
    fn write(&self) -> Value {
        self.name.into()
    }

    fn read(stored: &Value) -> Result<Self> {
        let found = OperatorClass::all().find(|it| stored == it.name);
        found.ok_or_else(|| unreadable(format!("There is no operator class {stored}.")))
    }
}

fn with_classes_of_its_method(mut index: Index) -> Result<Index> {
    for class in index.keys.iter_mut().filter_map(|key| key.operator_class.as_mut()) {
        let missing =
            || unreadable(format!("There is no operator class \"{}\" for {}.", class.name, index.method.name));
        *class = OperatorClass::named(index.method, class.name).ok_or_else(missing)?;
    }
    Ok(index)
}

/// A system relation is stored as its oid.
impl StoredForm for &'static DeclaredRelation {
    fn write(&self) -> Value {
        self.oid.write()
    }

    fn read(stored: &Value) -> Result<Self> {
        system::installed()
            .relation(Oid::read(stored)?)
            .ok_or_else(|| unreadable(format!("There is no relation {stored}.")))
    }
}
