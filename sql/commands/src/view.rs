//! `CREATE [OR REPLACE] VIEW`.

use std::sync::Arc;

use tuplock_analyze::{bind, collations, rewrite};
use tuplock_backend::{Backend, ResultColumn};
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::tree::{From, Node, StoredQuery};
use tuplock_catalog::{Column, Part, Persistence, Relation, RelationKind, locks};
use tuplock_syntax::ast::{self, QualifiedName};

use crate::create;
use crate::options::{self, Subject};
use crate::table::column;

pub async fn create(backend: &Backend, statement: &ast::CreateView) -> Result<()> {
    let query = Arc::new(stored_query(backend, &statement.query).await?);
    if changes_rows(&query) {
        bail!(FEATURE_NOT_SUPPORTED, "views must not contain data-modifying statements in WITH");
    }
    if statement.columns.len() > query.query.width {
        bail!(SYNTAX_ERROR, "CREATE VIEW specifies more column names than columns");
    }
    let (name, columns) = (&statement.name.name, columns_of(&fields(backend, &query), &statement.columns)?);
    if let Some(column) = without_collation(&columns) {
        return Err(collations::indeterminate(&format!("view column \"{}\"", column.name)));
    }
    let persistence = match statement.persistence {
        ast::Persistence::Unlogged => bail!(SYNTAX_ERROR, "views cannot be unlogged because they do not have storage"),
        ast::Persistence::Permanent if reads_temporary(backend, &query) => {
            backend.notice(Error::notice(format!("view \"{name}\" will be a temporary view")));
            ast::Persistence::Temporary
        }
        written => written,
    };
    let placement = create::place(backend, &statement.name, persistence).await?;
    let options = options::set(Subject::View, &[], &statement.options)?;
    rewrite::require_checkable(&query, &options)?;
    if !statement.or_replace || backend.catalog().relation_in(placement.schema, name).is_none() {
        let relation = placement.relation(backend, name, RelationKind::View(query));
        return create::add(backend, Relation { columns, options, ..relation }).await.map(drop);
    }
    let name =
        QualifiedName { schema: Some(backend.catalog().name_of(placement.schema).into()), ..statement.name.clone() };
    let old = backend
        .open_relation(&name, locks::CREATE, |catalog, it| catalog.require_owner(backend.current_user(), it))
        .await?;
    if !matches!(old.kind, RelationKind::View(_)) {
        bail!(WRONG_OBJECT_TYPE, "\"{}\" is not a view", old.name);
    }
    require_same_columns(backend, &old.columns, &columns)?;
    let replace = move |view: &mut Relation| {
        view.columns.extend(columns.iter().skip(view.columns.len()).cloned());
        (view.kind, view.options) = (RelationKind::View(query.clone()), options.clone());
    };
    backend.editor().edit(old.oid, Part::Main, replace).await
}

/// Binds the query of a view, which locks what it names.
pub async fn stored_query(backend: &Backend, query: &ast::Query) -> Result<StoredQuery> {
    backend.analyze(|analysis| bind::stored_query(analysis, query)).await
}

pub fn changes_rows(query: &StoredQuery) -> bool {
    Node::Query(&query.query).any(|node| matches!(node, Node::From(From::Modify(_))))
}

pub fn reads_temporary(backend: &Backend, query: &StoredQuery) -> bool {
    let catalog = backend.catalog();
    Node::Query(&query.query)
        .tables()
        .iter()
        .any(|table| catalog.relation(table.oid).is_some_and(|it| it.persistence == Persistence::Temporary))
}

pub fn fields(backend: &Backend, query: &StoredQuery) -> Vec<ResultColumn> {
    let columns = query.query.columns().iter().zip(collations::of_result(&backend.catalog(), &query.query));
    columns.map(|(target, collation)| ResultColumn { collation: Some(collation), ..ResultColumn::of(target) }).collect()
}

/// Finds a column that needs a collation, and for which none could be derived.
pub fn without_collation(columns: &[Column]) -> Option<&Column> {
    columns.iter().find(|it| it.collation == Some(tuplock_base::Oid::INVALID))
}

/// The columns for a query's result. The first ones take `names`.
pub fn columns_of(fields: &[ResultColumn], names: &[String]) -> Result<Vec<Column>> {
    let column = |(position, it): (usize, &ResultColumn)| {
        let typmod = if it.ty.is_domain() { tuplock_types::Typmod::NONE } else { it.typmod };
        let collation = it.collation.filter(|own| *own != it.ty.collation());
        Column { collation, ..Column::new(names.get(position).unwrap_or(&it.name), it.ty, typmod) }
    };
    let columns: Vec<Column> = fields.iter().enumerate().map(column).collect();
    column::check_all(&columns).map(|()| columns)
}

/// Other views read its columns by position, so it may only gain some at the end.
fn require_same_columns(backend: &Backend, old: &[Column], new: &[Column]) -> Result<()> {
    if new.len() < old.len() {
        bail!(INVALID_TABLE_DEFINITION, "cannot drop columns from view");
    }
    for (old, new) in old.iter().zip(new) {
        if old.name != new.name {
            let error = error!(
                INVALID_TABLE_DEFINITION,
                "cannot change name of view column \"{}\" to \"{}\"", old.name, new.name
            );
            return Err(error.hint("Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead."));
        }
        if (old.ty, old.typmod) != (new.ty, new.typmod) {
            let (from, to) = (old.ty.format(old.typmod), new.ty.format(new.typmod));
            bail!(
                INVALID_TABLE_DEFINITION,
                "cannot change data type of view column \"{}\" from {from} to {to}",
                old.name
            );
        }
        if let [Some(from), Some(to)] = [old, new].map(|it| backend.catalog().collation(it.collation()))
            && from.oid != to.oid
        {
            let (name, from, to) = (&old.name, &from.name, &to.name);
            bail!(
                INVALID_TABLE_DEFINITION,
                "cannot change collation of view column \"{name}\" from \"{from}\" to \"{to}\""
            );
        }
    }
    Ok(())
}
