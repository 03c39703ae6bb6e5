//! From a row to its index key, and the errors of a unique index.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{deparse, sort_keys};
use tuplock_backend::Backend;
use tuplock_base::{Error, Result, Tid, bail, error};
use tuplock_catalog::{Constraint, Index, Relation};
use tuplock_lockmgr::ObservedKey;
use tuplock_storage::{Insertion, NewKey, UniqueCheck, Visibility};
use tuplock_types::{Datum, index_entry_size};

use super::exclusion::Test;
use super::key_format::MAX_ENTRY;
use super::{KeyFormat, Table, describe_key};
use crate::exec::RowExpressions;

/// The size of the largest tuple of any index.
const MAX_INDEX_TUPLE: usize = 8191;

/// An index, ready to compute keys.
pub struct IndexKeys {
    pub relation: Arc<Relation>,
    pub(super) index: Index,
    pub(super) exclusion: Vec<Test>,
    pub format: KeyFormat,
    /// The keys, then the predicate. Absent if the index has only plain columns.
    expressions: Option<RowExpressions>,
}

pub struct Key {
    pub bytes: Vec<u8>,
    /// Whether no other live row may have it. A null usually exempts it.
    pub is_unique: bool,
    /// The size of its entry on PostgreSQL.
    size: usize,
}

impl Key {
    pub fn to_add(&self) -> NewKey<'_> {
        NewKey::new(&self.bytes, self.size.min(MAX_ENTRY) as u16)
    }
}

impl IndexKeys {
    pub fn new(backend: &Backend, relation: &Arc<Relation>) -> Result<IndexKeys> {
        let index =
            relation.as_index().ok_or_else(|| error!(INTERNAL_ERROR, "\"{}\" is not an index", relation.name))?;
        let is_plain = index.predicate.is_none() && index.keys.iter().all(|key| key.expr.as_row_column().is_some());
        let exprs = index.keys.iter().map(|key| &key.expr).chain(&index.predicate).cloned();
        let catalog = backend.catalog();
        let table = catalog.open(index.table)?;
        let compile = || RowExpressions::new(backend, sort_keys::on_rows(&catalog, table, exprs.collect())?);
        let (expressions, format) = ((!is_plain).then(compile).transpose()?, KeyFormat::new(&catalog, relation)?);
        let exclusion = Test::of_index(&catalog, table, index)?;
        Ok(IndexKeys { relation: relation.clone(), index: index.clone(), exclusion, format, expressions })
    }

    /// Prepares a build. It calls the functions in a predicate that read no row, even if there are no rows.
    pub async fn folded(backend: &Backend, relation: &Arc<Relation>) -> Result<IndexKeys> {
        let mut folded = Relation::clone(relation);
        if let tuplock_catalog::RelationKind::Index(Index { predicate: Some(predicate), .. }) = &mut folded.kind {
            crate::routine::fold::fold_immutable(backend, tuplock_catalog::tree::NodeMut::Expr(predicate)).await?;
        }
        IndexKeys::new(backend, &Arc::new(folded))
    }

    pub(crate) fn calls_functions(&self) -> bool {
        self.expressions.is_some() && self.index.keys.iter().any(|key| !key.expr.named_objects().is_empty())
    }

    /// Whether a key reads one of these columns.
    pub(super) fn reads_any(&self, columns: &[usize]) -> bool {
        self.index.keys.iter().any(|key| match key.expr.as_row_column() {
            Some(column) => columns.contains(&column),
            None => key.expr.row_columns().iter().any(|column| columns.contains(column)),
        })
    }

    async fn value(&self, backend: &Rc<Backend>, position: usize, row: &[Datum]) -> Result<Datum> {
        match &self.expressions {
            Some(expressions) => Box::pin(expressions.eval(backend, position, row)).await,
            None => Ok(self.index.keys[position].expr.as_row_column().map(|column| row[column].clone()).into()),
        }
    }

    pub(super) async fn values(&self, backend: &Rc<Backend>, row: &[Datum]) -> Result<Vec<Datum>> {
        let mut values = Vec::new();
        for position in 0..self.index.keys.len() {
            values.push(self.value(backend, position, row).await?);
        }
        Ok(values)
    }

    /// Whether the row passes the predicate of a partial index.
    pub(super) async fn covers(&self, backend: &Rc<Backend>, row: &[Datum]) -> Result<bool> {
        Ok(self.index.predicate.is_none() || self.value(backend, self.index.keys.len(), row).await?.is_true())
    }

    /// There is no key for a row that a partial index leaves out, or if the index has no entries.
    pub async fn key(&self, backend: &Rc<Backend>, row: &[Datum]) -> Result<Option<Key>> {
        let Index { method, keys, predicate, unique, nulls_distinct, .. } = &self.index;
        if predicate.is_some() && !self.value(backend, keys.len(), row).await?.is_true() {
            return Ok(None);
        }
        let mut key = Key { bytes: Vec::with_capacity(16), is_unique: *unique && !self.is_exclusion(), size: 0 };
        let mut computed = Vec::new();
        for (position, part) in keys.iter().enumerate() {
            let value = match part.expr.as_row_column() {
                Some(column) => &row[column],
                None => {
                    computed.push(self.value(backend, position, row).await?);
                    &computed[computed.len() - 1]
                }
            };
            key.is_unique &= !(value.is_null() && *nulls_distinct);
            if method.has_entries {
                self.format.encode(position, value, part.order, &mut key.bytes);
            }
        }
        Ok(method.has_entries.then(|| Key { size: self.entry_size(row, &computed), ..key }))
    }

    /// `computed` are the values of the keys that are expressions.
    fn entry_size(&self, row: &[Datum], computed: &[Datum]) -> usize {
        let mut computed = computed.iter();
        let keys = self.index.keys.iter().filter_map(move |key| match key.expr.as_row_column() {
            Some(column) => Some(&row[column]),
            None => computed.next(),
        });
        let values = keys.chain(self.index.included.iter().map(|column| &row[*column]));
        index_entry_size(self.relation.columns.iter().map(|column| column.ty).zip(values))
    }

    /// A page of PostgreSQL's B-tree must have room for three entries. `tid` is that of the row in `table`.
    pub fn require_room(&self, backend: &Backend, table: &Relation, key: &Key, tid: Tid) -> Result<()> {
        let (size, name) = (key.size, &self.relation.name);
        if size <= MAX_ENTRY {
            return Ok(());
        }
        if size > MAX_INDEX_TUPLE {
            bail!(PROGRAM_LIMIT_EXCEEDED, "index row requires {size} bytes, maximum size is {MAX_INDEX_TUPLE}");
        }
        let hint = "Values larger than 1/3 of a buffer page cannot be indexed.\n\
            Consider a function index of an MD5 hash of the value, or use full text indexing.";
        Err(error!(
            PROGRAM_LIMIT_EXCEEDED,
            "index row size {size} exceeds btree version 4 maximum {MAX_ENTRY} for index \"{name}\""
        )
        .detail(format!("Index row references tuple {tid} in relation \"{}\".", table.name))
        .hint(hint)
        .table(backend.catalog().name_of(table.schema), &table.name)
        .constraint(name))
    }

    /// Tells `note` a row's key, as far as that needs no expression to be computed.
    pub fn observe(&self, row: &[Datum], note: impl Fn(ObservedKey<'_>)) {
        self.observe_group(row, &note);
        let Index { table, method, keys, unique, .. } = &self.index;
        if !method.has_entries {
            return;
        }
        let mut bytes = Vec::new();
        let encoded = keys.iter().enumerate().try_for_each(|(position, it)| {
            it.expr.as_row_column().map(|at| self.format.encode(position, &row[at], it.order, &mut bytes))
        });
        note(ObservedKey {
            table: *table,
            index: self.relation.oid,
            is_unique: *unique,
            bytes: encoded.map(|()| &*bytes),
        });
    }

    /// `Key (a, lower(b))=(1, x)`, if the user may see it.
    pub async fn describe(&self, backend: &Rc<Backend>, table: &Relation, row: &[Datum]) -> Result<Option<String>> {
        let values = self.values(backend, row).await?;
        let parts = self
            .index
            .keys
            .iter()
            .zip(&values)
            .map(|(key, value)| (deparse::index_key(backend.as_ref(), table, &key.expr), key.expr.ty, value));
        Ok(describe_key(backend, table, parts))
    }

    pub async fn duplicate(&self, backend: &Rc<Backend>, table: &Relation, row: &[Datum]) -> Error {
        let name = &self.relation.name;
        let mut error = error!(UNIQUE_VIOLATION, "duplicate key value violates unique constraint \"{name}\"");
        error.detail =
            self.describe(backend, table, row).await.ok().flatten().map(|key| format!("{key} already exists."));
        error.table(backend.catalog().name_of(table.schema), &table.name).constraint(name).routine("_bt_check_unique")
    }
}

/// The check of a deferrable unique or exclusion constraint, for a row whose entry had a rival when it was made.
pub async fn recheck_unique(backend: &Rc<Backend>, constraint: &Constraint, root: Tid) -> Result<()> {
    let catalog = backend.catalog();
    let Some(index) = constraint.index() else { return Ok(()) };
    let (table, keys) =
        (Table::open(backend, catalog.open(constraint.table)?)?, IndexKeys::new(backend, catalog.open(index)?)?);
    let mut buffer = Default::default();
    let Some(row) = table.heap.fetch_from_root(&backend.xact, table.facts(), root, Visibility::Now, &mut buffer)?
    else {
        return Ok(());
    };
    let row = table.decode(row).values;
    if keys.is_exclusion() {
        return keys.require_no_conflict((backend, &table), &row, root).await;
    }
    let Some(key) = keys.key(backend, &row).await? else { return Ok(()) };
    let (btree, heap) = (backend.btree(&keys.relation)?, (&*table.heap, table.facts()));
    match btree.insert(&backend.xact, &keys.format, heap, key.to_add(), root, UniqueCheck::Recheck).await? {
        Insertion::Done => Ok(()),
        Insertion::Conflict(_) => Err(keys.duplicate(backend, table.relation, &row).await),
    }
}
