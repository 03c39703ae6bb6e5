//! The catalogs and functions that show partitions and inheritance.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::deparse;
use tuplock_backend::system::{Body, Rows};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result};
use tuplock_catalog::declared::Columns;
use tuplock_catalog::partition::Strategy;
use tuplock_catalog::{Catalog, Relation, locks};
use tuplock_executor::partition::lock_descendants;
use tuplock_types::{Array, Datum, IndexMethod, OperatorClass, Type};

use super::definitions::Tree;
use super::function;
use super::values::{column_number, count};

const TREE: Columns =
    &[("relid", Type::REGCLASS), ("parentrelid", Type::REGCLASS), ("isleaf", Type::BOOL), ("level", Type::INT4)];

pub const FUNCTIONS: &[SystemFunction] = &[
    function(
        "pg_get_partkeydef",
        &[Type::OID],
        Type::TEXT,
        Body::Plain(|backend, args| {
            Ok(backend.catalog().relation(args[0].as_oid()).and_then(|it| deparse::partition_key(backend, it)).into())
        }),
    ),
    function(
        "pg_get_partition_constraintdef",
        &[Type::OID],
        Type::TEXT,
        Body::Waits(|backend, args| Box::pin(constraint(backend, args[0].as_oid()))),
    ),
    function(
        "pg_partition_root",
        &[Type::REGCLASS],
        Type::REGCLASS,
        Body::Plain(|backend, args| Ok(lineage(&backend.catalog(), args[0].as_oid()).last().copied().into())),
    ),
    function(
        "pg_partition_ancestors",
        &[Type::REGCLASS],
        Type::REGCLASS,
        Body::Rows(&[("relid", Type::REGCLASS)], |backend, args| {
            Box::pin(async {
                Ok(lineage(&backend.catalog(), args[0].as_oid()).into_iter().map(|it| vec![it.into()]).collect())
            })
        }),
    ),
    function(
        "pg_partition_tree",
        &[Type::REGCLASS],
        Type::RECORD,
        Body::Rows(TREE, |backend, args| Box::pin(tree(backend, args[0].as_oid()))),
    ),
];

relation! { PG_INHERITS = table pg_inherits 2611, |search, _|
    for (it, (number, parent)) in search.children().into_iter().flat_map(|it| (1..).zip(&it.parents).map(move |parent| (it, parent))) => {
        inhrelid: OID by Itself = it.oid, inhparent: OID by Parent = *parent, inhseqno: INT4 = count(number),
        inhdetachpending: BOOL = it.is_being_detached(),
    }
}

relation! { PG_PARTITIONED_TABLE = table pg_partitioned_table 3350, |search, catalog|
    for (it, key) in search.relations().filter_map(|it| Some((it, it.partition_key()?))) => {
        partrelid: OID by Itself = it.oid, partstrat: CHAR = Datum::char(key.strategy.name().as_bytes()[0]),
        partnatts: INT2 = count(key.keys.len()),
        partdefid: OID = catalog.bounds(it.oid).default_partition().map_or(Oid::INVALID, |it| it.oid),
        partattrs: INT2VECTOR = Array::vector(Type::INT2, key.keys.iter().map(|it| it.as_row_column().map_or(0, column_number))),
        partclass: OIDVECTOR = Array::vector(Type::OID, key.keys.iter()
            .map(|it| OperatorClass::default_for(method(key.strategy), it.ty, |_| true).map_or(Oid::INVALID, |it| it.oid))),
        partcollation: OIDVECTOR = Array::vector(Type::OID, key.keys.iter().enumerate().map(|(position, part)| {
            key.collation(position).unwrap_or_else(|| tuplock_analyze::collations::of_expression(&search.catalog, it, part))
        })),
        partexprs: PG_NODE_TREE = key.keys.iter().any(|it| it.as_row_column().is_none()).then(|| Tree::PartitionKeys(it.oid).to_string()),
    }
}

/// Computes `pg_class.relispartition`.
pub fn is_partition(relation: &Relation) -> bool {
    relation.as_partition().is_some() || relation.as_index().is_some() && !relation.parents.is_empty()
}

/// Lists a partition or partitioned relation, and then its ancestors. The list ends at one that is being detached.
fn lineage(catalog: &Catalog, oid: Oid) -> Vec<Oid> {
    let own = catalog.relation(oid).filter(|it| it.is_partitioned() || is_partition(it));
    let above = |it: &&Arc<Relation>| catalog.ancestors(it).next().filter(|_| !it.is_being_detached());
    std::iter::successors(own, above).map(|it| it.oid).collect()
}

async fn tree(backend: &Rc<Backend>, root: Oid) -> Result<Rows> {
    if lineage(&backend.catalog(), root).is_empty() {
        return Ok(Rows::new());
    }
    backend.lock_relation(root, locks::SELECT).await?;
    let (below, catalog) = (lock_descendants(backend, root, locks::SELECT).await?, backend.catalog());
    let row = |it: &Arc<Relation>| {
        let lineage = lineage(&catalog, it.oid);
        let level = lineage.iter().take_while(|it| **it != root).count();
        vec![it.oid.into(), lineage.get(1).copied().into(), (!it.is_partitioned()).into(), count(level).into()]
    };
    Ok(catalog.relation(root).into_iter().chain(&below).map(row).collect())
}

async fn constraint(backend: &Rc<Backend>, oid: Oid) -> Result<Datum> {
    if backend.catalog().relation(oid).is_some_and(|it| it.as_partition().is_some()) {
        backend.lock_relation(oid, locks::SELECT).await?;
        tuplock_executor::partition::lock_ancestors(backend, oid).await?;
    }
    backend
        .catalog()
        .relation(oid)
        .map_or(Ok(None), |it| deparse::partition_constraint(backend.as_ref(), it))
        .map(Datum::from)
}

fn method(strategy: Strategy) -> &'static IndexMethod {
    if strategy == Strategy::Hash { IndexMethod::HASH } else { IndexMethod::BTREE }
}
