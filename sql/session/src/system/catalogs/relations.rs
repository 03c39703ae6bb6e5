//! The catalogs of schemas and relations.

use std::sync::Arc;

use tuplock_backend::system::Body;
use tuplock_backend::{Backend, Search, SystemFunction};
use tuplock_base::{Oid, Result};
use tuplock_catalog::{NameScope, ReplicaIdentity, *};
use tuplock_types::{Array, Datum, Type};

use super::acl_items::acl;
use super::definitions::Tree;
use super::operators::HEAP;
use super::values::{column_number, count, letter, pairs};
use super::{cluster, function};

pub const FUNCTIONS: &[SystemFunction] = &[
    function("pg_table_is_visible", &[Type::OID], Type::BOOL, Body::Plain(table_is_visible)),
    function(
        "pg_relation_filenode",
        &[Type::REGCLASS],
        Type::OID,
        Body::Plain(|backend, args| {
            Ok(backend.catalog().relation(args[0].as_oid()).and_then(|it| file_node(it)).into())
        }),
    ),
    function(
        "pg_my_temp_schema",
        &[],
        Type::OID,
        Body::Plain(|backend, _| {
            Ok(backend.find_schema(&backend.catalog(), "pg_temp").map_or(Oid::INVALID, |it| it.oid).into())
        }),
    ),
    function(
        "pg_is_other_temp_schema",
        &[Type::OID],
        Type::BOOL,
        Body::Plain(|backend, args| Ok(is_other_temp_schema(backend, &backend.catalog(), args[0].as_oid()).into())),
    ),
];

relation! { PG_NAMESPACE = table pg_namespace 2615, |search, catalog|
    for schema in search.objects().filter_map(Object::as_schema) => {
        oid: OID by Itself = schema.oid, nspname: NAME by Name = &*schema.name, nspowner: OID = schema.owner,
        nspacl: ACLITEM_ARRAY = acl(catalog, &schema.acl),
    }
}

relation! { PG_CLASS = table pg_class 1259, |backend, catalog|
    for (it, statistics) in backend.relations_with_toast().map(|it| (it, it.shown_statistics())) => {
        oid: OID by Itself = it.oid, relname: NAME by Name = &*it.name, relnamespace: OID = it.schema,
        reltype: OID = it.row_type().map_or(Oid::INVALID, Type::oid),
        reloftype: OID = it.of_type().and_then(|it| catalog.relation(it)?.row_type()).map_or(Oid::INVALID, Type::oid),
        relowner: OID = it.owner,
        relam: OID = match kind(it) { 'r' | 'm' | 't' => HEAP, _ => it.as_index().map_or(Oid::INVALID, |it| it.method.oid) },
        relfilenode: OID = file_node(it).unwrap_or(Oid::INVALID),
        reltablespace: OID = cluster::tablespace_of(it).unwrap_or(Oid::INVALID),
        relpages: INT4 = statistics.pages as i32, reltuples: FLOAT4 = statistics.tuples.unwrap_or(-1.0) as f32,
        relallvisible: INT4 = statistics.all_visible as i32, relallfrozen: INT4 = statistics.all_frozen as i32,
        reltoastrelid: OID = it.toast_oids().map_or(Oid::INVALID, |[table, _]| table),
        relhasindex: BOOL = has_indexes(catalog, it), relisshared: BOOL = cluster::is_shared(it),
        relpersistence: CHAR = letter(match it.persistence {
            Persistence::Permanent => 'p',
            Persistence::Unlogged => 'u',
            Persistence::Temporary => 't',
        }),
        relkind: CHAR = letter(kind(it)), relnatts: INT2 = count(it.columns.len()),
        relchecks: INT2 =
            count(catalog.constraints(it.oid).filter(|it| matches!(it.kind, ConstraintKind::Check(_))).count()),
        relhasrules: BOOL = matches!(kind(it), 'v' | 'm') || catalog.rules(it.oid).next().is_some(),
        relhastriggers: BOOL = catalog.has_triggers(it.oid),
        relhassubclass: BOOL = catalog.has_children(it.oid), relrowsecurity: BOOL = it.has_row_security(),
        relforcerowsecurity: BOOL = it.forces_row_security(),
        relispopulated: BOOL = is_populated(it), relreplident: CHAR = letter(replica_identity(it)),
        relispartition: BOOL = super::partitions::is_partition(it), relrewrite: OID = 0,
        relfrozenxid: XID = frozen_below(backend, it).map_or(0, |it| it.0 as u32),
        relminmxid: XID = frozen_below(backend, it).map_or(0, |it| it.1 as u32),
        relacl: ACLITEM_ARRAY = acl(catalog, &it.acl), reloptions: TEXT_ARRAY = pairs(&own_options(it)),
        relpartbound: PG_NODE_TREE = it.bound().map(|_| Tree::Bound(it.oid).to_string()),
    }
}

relation! { PG_INDEX = table pg_index 2610, |search, catalog|
    for (relation, index) in search.relations_with_toast().filter_map(|it| Some((it, it.as_index()?))) => {
        indexrelid: OID by Itself = relation.oid, indrelid: OID by Related = index.table,
        indnatts: INT2 = count(index.keys.len() + index.included.len()), indnkeyatts: INT2 = count(index.keys.len()),
        indisunique: BOOL = index.unique, indnullsnotdistinct: BOOL = !index.nulls_distinct,
        indisprimary: BOOL = relation.is_toast() || catalog.primary_key(index.table).is_some_and(|(oid, _)| oid == relation.oid),
        indisexclusion: BOOL = index.is_exclusion(),
        indimmediate: BOOL =
            catalog.constraint_of_index(relation.oid).is_none_or(|it| it.timing == Timing::NotDeferrable),
        indisclustered: BOOL = index.clustered, indisvalid: BOOL = index.state == IndexState::Valid,
        indcheckxmin: BOOL = index.usable_after.is_some(), indisready: BOOL = index.state >= IndexState::Ready,
        indislive: BOOL = index.state >= IndexState::Live,
        indisreplident: BOOL = matches!(&catalog.open(index.table)?.kind,
            RelationKind::Table(table) if table.replica_identity == ReplicaIdentity::Index(relation.oid)),
        indkey: INT2VECTOR = index_columns(index),
        indcollation: OIDVECTOR = {
            let table = catalog.open(index.table)?;
            Array::vector(Type::OID, index.keys.iter().map(|key| key.collation.unwrap_or(tuplock_analyze::collations::of_expression(catalog, table, &key.expr))))
        },
        indclass: OIDVECTOR = Array::vector(Type::OID, index.keys.iter().map(|key| key.class(index.method).map_or(Oid::INVALID, |it| it.oid))),
        indoption: INT2VECTOR = Array::vector(Type::INT2,
            index.keys.iter().map(|key| i32::from(key.order.descending) | i32::from(key.order.nulls_first) << 1)),
        indexprs: PG_NODE_TREE = index.key_columns().is_none().then(|| Tree::Keys(relation.oid).to_string()),
        indpred: PG_NODE_TREE = index.predicate.as_ref().map(|_| Tree::Predicate(relation.oid).to_string()),
    }
}

relation! { PG_SEQUENCE = table pg_sequence 2224, |search, _|
    for (relation, it) in search.relations().filter_map(|it| Some((it, it.as_sequence()?))) => {
        seqrelid: OID by Itself = relation.oid, seqtypid: OID = it.ty.oid(), seqstart: INT8 = it.start,
        seqincrement: INT8 = it.increment, seqmax: INT8 = it.max, seqmin: INT8 = it.min, seqcache: INT8 = it.cache,
        seqcycle: BOOL = it.cycle,
    }
}

/// Computes `pg_class.relkind`.
pub fn kind(relation: &Relation) -> char {
    match relation.kind {
        RelationKind::System(system) if system.is_view => 'v',
        RelationKind::Table(_) if relation.is_toast() => 't',
        RelationKind::Table(_) if relation.is_foreign() => 'f',
        RelationKind::Table(_) if relation.is_partitioned() => 'p',
        RelationKind::Index(_) if relation.is_partitioned() => 'I',
        RelationKind::Table(_) | RelationKind::System(_) => 'r',
        RelationKind::Index(_) => 'i',
        RelationKind::Composite => 'c',
        RelationKind::Sequence(_) => 'S',
        RelationKind::View(_) => 'v',
        RelationKind::MaterializedView { .. } => 'm',
    }
}

pub fn indexes<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a Arc<Relation>, &'a Index)> {
    search.relations().filter_map(|it| Some((it, it.as_index()?)))
}

pub fn has_indexes(catalog: &Catalog, relation: &Relation) -> bool {
    catalog.indexes(relation.oid).next().is_some() || kind(relation) == 't'
}

fn own_options(relation: &Relation) -> Vec<(String, String)> {
    relation.options.iter().filter(|it| !it.0.starts_with(toast::OPTION_PREFIX)).cloned().collect()
}

pub fn is_populated(relation: &Relation) -> bool {
    !matches!(relation.kind, RelationKind::MaterializedView { populated: false, .. })
}

pub fn is_other_temp_schema(backend: &Backend, catalog: &Catalog, schema: Oid) -> bool {
    catalog.schema(schema).is_some_and(|it| it.name.starts_with("pg_temp_") && it.name != backend.temp_schema_name())
}

/// Returns the oldest xid and multixact that the rows of a relation may hold.
pub fn frozen_below(backend: &Backend, relation: &Relation) -> Option<(u64, u64)> {
    let (xid, multixact) = backend.heap(relation).ok()?.frozen_below();
    Some((xid.0, multixact.0))
}

/// Returns a number that changes when the relation is rewritten.
fn file_node(relation: &Relation) -> Option<Oid> {
    let of_store = relation.store.map(|store| Oid(Oid::FIRST_USER.0.wrapping_add(store.0 as u32)));
    of_store.or((relation.as_sequence().is_some() || relation.is_toast()).then_some(relation.oid))
}

fn replica_identity(relation: &Relation) -> char {
    match &relation.kind {
        RelationKind::Table(table) if !relation.is_toast() && !relation.is_foreign() => match table.replica_identity {
            ReplicaIdentity::Default => 'd',
            ReplicaIdentity::Full => 'f',
            ReplicaIdentity::Nothing => 'n',
            ReplicaIdentity::Index(_) => 'i',
        },
        RelationKind::MaterializedView { .. } => 'd',
        _ => 'n',
    }
}

/// An expression counts as column 0.
fn index_columns(index: &Index) -> Array {
    let columns = index.keys.iter().map(|key| key.expr.as_row_column()).chain(index.included.iter().copied().map(Some));
    Array::vector(Type::INT2, columns.map(|column| column.map_or(0, column_number)))
}

fn table_is_visible(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let catalog = backend.catalog();
    let is_visible = |relation: &Arc<Relation>| {
        let mut path = backend.search_path(&catalog).into_iter();
        path.find(|schema| catalog.relation_in(*schema, &relation.name).is_some()) == Some(relation.schema)
    };
    Ok(catalog.relation(args[0].as_oid()).map(is_visible).into())
}
