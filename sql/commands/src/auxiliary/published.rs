//! Finds and locks the tables and schemas that a statement lists for a publication.

use std::sync::Arc;

use tuplock_analyze::{Clause, bind};
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::data_type::definer;
use tuplock_catalog::publication::Member;
use tuplock_catalog::tree::{Expr, Node, SystemColumn};
use tuplock_catalog::{NameScope, Namespace, Relation, names};
use tuplock_executor::partition::lock_descendants;
use tuplock_lockmgr::LockMode;
use tuplock_syntax::ast::{self, Published};

pub const TABLE_LOCK: LockMode = LockMode::ShareUpdateExclusive;

/// A table brings those that inherit from it, but not its partitions. What is listed twice counts once.
pub async fn open(backend: &Backend, publication: Oid, written: &[Published]) -> Result<Vec<Member>> {
    let mut all: Vec<Member> = Vec::new();
    for item in written {
        let mut found = Vec::new();
        match item {
            Published::Schema(name) => {
                let object = lock_schema(backend, name.as_deref()).await?;
                found.push(Member { publication, object, columns: Vec::new(), filter: None });
            }
            Published::Table { table, columns, filter } => {
                let mut tables = vec![backend.open_relation(&table.name, TABLE_LOCK, |_, _| Ok(())).await?];
                if !table.only && !tables[0].is_partitioned() {
                    let below = lock_descendants(backend, tables[0].oid, TABLE_LOCK).await?;
                    tables.extend(below);
                }
                for table in tables {
                    let filter = filter.as_ref().map(|it| row_filter(backend, &table, it)).transpose()?;
                    found.push(Member { publication, object: table.oid, columns: positions(&table, columns)?, filter });
                }
            }
        }
        for new in found {
            let what = match all.iter().find(|it| it.object == new.object) {
                Some(old) if old.filter.is_some() || new.filter.is_some() => "WHERE clauses",
                Some(old) if !old.columns.is_empty() || !new.columns.is_empty() => "column lists",
                Some(_) => continue,
                None => {
                    all.push(new);
                    continue;
                }
            };
            let catalog = backend.catalog();
            bail!(DUPLICATE_OBJECT, "conflicting or redundant {what} for table \"{}\"", catalog.name_of(new.object));
        }
    }
    Ok(all)
}

async fn lock_schema(backend: &Backend, name: Option<&str>) -> Result<Oid> {
    let catalog = backend.catalog();
    let current = backend.explicit_search_path(&catalog).first().map(|it| catalog.name_of(*it));
    let Some(name) = name.or(current) else {
        bail!(INVALID_SCHEMA_NAME, "no schema has been selected for CURRENT_SCHEMA")
    };
    let schema = backend.lock_named(Namespace::Schemas, name, LockMode::AccessShare).await?;
    schema.map(|it| it.oid()).ok_or_else(|| names::missing_schema(name))
}

fn positions(table: &Relation, names: &[String]) -> Result<Vec<usize>> {
    let mut all = Vec::new();
    for name in names {
        if SystemColumn::named(name).is_some() {
            bail!(INVALID_COLUMN_REFERENCE, "cannot use system column \"{name}\" in publication column list");
        }
        let position = table.require_column(name)?;
        if table.columns[position].is_virtual() {
            bail!(
                INVALID_COLUMN_REFERENCE,
                "cannot use virtual generated column \"{name}\" in publication column list"
            );
        } else if all.contains(&position) {
            bail!(DUPLICATE_OBJECT, "duplicate column \"{name}\" in publication column list");
        }
        all.push(position);
    }
    all.sort_unstable();
    Ok(all)
}

/// A filter must mean the same when the log is decoded, so it may use nothing that users can change.
fn row_filter(backend: &Backend, table: &Arc<Relation>, written: &ast::Expr) -> Result<Expr> {
    let filter = bind::standalone(backend, written, Some(table), Clause::PublicationWhere)?;
    let detail = if filter.has_subquery() {
        "Only columns, constants, built-in operators, built-in data types, built-in collations, and immutable built-in functions are allowed."
    } else if filter.row_columns().into_iter().any(|it| SystemColumn::at(it).is_some()) {
        "System columns are not allowed."
    } else if Node::Expr(&filter).any(|node| matches!(node, Node::Expr(it) if definer(it.ty).is_some())) {
        "User-defined types are not allowed."
    } else if !filter.is_immutable() || filter.named_objects().iter().any(|it| *it >= Oid::FIRST_USER) {
        "User-defined or built-in mutable functions are not allowed."
    } else {
        return Ok(filter);
    };
    Err(error!(FEATURE_NOT_SUPPORTED, "invalid publication WHERE expression").detail(detail).at(written.start()))
}
