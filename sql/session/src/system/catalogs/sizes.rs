//! The sizes of relations. Each function holds `AccessShareLock` while it looks, so it waits behind a rewrite.

use std::rc::Rc;

use tuplock_backend::system::Body;
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::{Catalog, Privileges, Relation, RelationKind, locks};
use tuplock_types::{Datum, Signature, Type};

const PAGE_SIZE: i64 = 8192;

pub const FUNCTIONS: &[SystemFunction] = &[
    size("pg_relation_size", &[Type::REGCLASS], Body::Waits(|backend, args| Box::pin(own(backend, args)))),
    size("pg_relation_size", &[Type::REGCLASS, Type::TEXT], Body::Waits(|backend, args| Box::pin(fork(backend, args)))),
    size("pg_table_size", &[Type::REGCLASS], Body::Waits(|backend, args| Box::pin(own(backend, args)))),
    size("pg_indexes_size", &[Type::REGCLASS], Body::Waits(|backend, args| Box::pin(indexes(backend, args)))),
    size("pg_total_relation_size", &[Type::REGCLASS], Body::Waits(|backend, args| Box::pin(total(backend, args)))),
    size("pg_database_size", &[Type::NAME], Body::Plain(database)),
    size("pg_database_size", &[Type::OID], Body::Plain(database)),
];

const fn size(name: &'static str, args: &'static [Type], body: Body) -> SystemFunction {
    SystemFunction { signature: Signature::new(name, args, Type::INT8).volatile(), body }
}

/// Looks at a relation under a lock that is released at once. The answer is null if there is no such relation.
pub async fn while_locked(
    backend: &Backend,
    oid: Oid,
    look: impl FnOnce(&Catalog, &Relation) -> Result<Datum>,
) -> Result<Datum> {
    backend.lock_relation(oid, locks::SELECT).await?;
    let catalog = backend.catalog();
    let answer = catalog.relation(oid).map_or(Ok(Datum::Null), |relation| look(&catalog, relation));
    backend.unlock_relation(oid, locks::SELECT);
    answer
}

fn bytes(backend: &Backend, relation: &Relation) -> Result<Datum> {
    let pages = match relation.kind {
        _ if relation.is_partitioned() => 0,
        _ if relation.is_toast() => relation.shown_statistics().pages.into(),
        RelationKind::Table(_) | RelationKind::MaterializedView { .. } => backend.stores().heap_pages(relation)?.into(),
        RelationKind::Index(_) => backend.stores().index_shape(relation)?.0.into(),
        RelationKind::Sequence(_) => 1,
        RelationKind::View(_) | RelationKind::Composite | RelationKind::System(_) => 0,
    };
    Ok((pages * PAGE_SIZE).into())
}

/// This takes no lock, so a relation may be gone before it is measured.
fn database(backend: &Backend, args: &[Datum]) -> Result<Datum> {
    let catalog = backend.catalog();
    let database = super::privileges::database(&catalog, &args[0])?;
    let database =
        database.ok_or_else(|| error!(UNDEFINED_OBJECT, "database with OID {} does not exist", args[0].as_oid()))?;
    if !catalog.database_privileges(backend.current_user(), database).contains(Privileges::CONNECT) {
        bail!(INSUFFICIENT_PRIVILEGE, "permission denied for database {}", database.name);
    }
    let contents = backend.engine.catalog.cluster().catalog(database.oid);
    Ok(contents.relations().filter_map(|it| bytes(backend, it).ok()).map(|it| it.as_int()).sum::<i64>().into())
}

async fn own(backend: &Rc<Backend>, args: &[Datum]) -> Result<Datum> {
    while_locked(backend, args[0].as_oid(), |_, relation| bytes(backend, relation)).await
}

/// Measures one fork of a relation. A relation here has only its main fork.
async fn fork(backend: &Rc<Backend>, args: &[Datum]) -> Result<Datum> {
    let look = |_: &Catalog, relation: &Relation| match args[1].as_str() {
        "main" => bytes(backend, relation),
        "fsm" | "vm" | "init" => Ok(Datum::Int(0)),
        _ => Err(error!(INVALID_PARAMETER_VALUE, "invalid fork name")
            .hint("Valid fork names are \"main\", \"fsm\", \"vm\", and \"init\".")),
    };
    while_locked(backend, args[0].as_oid(), look).await
}

async fn indexes(backend: &Rc<Backend>, args: &[Datum]) -> Result<Datum> {
    with_indexes(backend, args[0].as_oid(), |_| Ok(Datum::Int(0))).await
}

async fn total(backend: &Rc<Backend>, args: &[Datum]) -> Result<Datum> {
    with_indexes(backend, args[0].as_oid(), |table| bytes(backend, table)).await
}

/// Adds the sizes of a table's indexes, each under its own lock, to what `start` makes of the table.
async fn with_indexes(backend: &Backend, table: Oid, start: impl FnOnce(&Relation) -> Result<Datum>) -> Result<Datum> {
    backend.lock_relation(table, locks::SELECT).await?;
    let catalog = backend.catalog();
    let mut sum = catalog.relation(table).map_or(Ok(Datum::Null), |it| start(it))?;
    for (index, _) in catalog.indexes(table) {
        let size = while_locked(backend, index.oid, |_, index| bytes(backend, index)).await?;
        sum = Datum::Int(sum.as_int() + size.non_null().map_or(0, Datum::as_int));
    }
    backend.unlock_relation(table, locks::SELECT);
    Ok(sum)
}
