//! Names a row by the values of its key.

use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;
use tuplock_analyze::sort_keys;
use tuplock_base::Tid;
use tuplock_catalog::bootstrap::{PG_CATALOG, PUBLIC_SCHEMA};
use tuplock_catalog::{Catalog, Index, Relation};
use tuplock_lockmgr::{AdvisoryKey, Goal};
use tuplock_storage::{Heap, Node, RowBuffer};
use tuplock_syntax::quote_identifier;
use tuplock_types::{Datum, key, row};

/// A longer key is not kept.
const KEY_BYTES: usize = 1024;

type Values = SmallVec<[Datum; 1]>;

#[derive(Clone)]
pub enum Key {
    None,
    Advisory(AdvisoryKey),
    Row(Arc<Naming>, Values),
}

/// A table as it was, with the columns that name its rows.
#[derive(Clone)]
pub struct Naming {
    pub table: Arc<Relation>,
    pub name: SmolStr,
    pub columns: Vec<usize>,
}

/// With the version of the catalog that it is from. Those who queue for a row wait again after each update of it.
#[derive(Default)]
pub struct LastNaming(Option<(u64, Arc<Naming>)>);

/// A table's rows on one node.
pub struct NamedRows {
    pub(super) naming: Arc<Naming>,
    pub(super) heap: Arc<Heap>,
}

impl Naming {
    /// By the primary key, or any unique key, or else all columns.
    fn new(catalog: &Catalog, table: &Arc<Relation>) -> Arc<Naming> {
        let unique = || catalog.indexes(table.oid).filter(|(_, it)| it.unique).find_map(|(_, it)| it.key_columns());
        let key = catalog.primary_key(table.oid).map(|(_, columns)| columns).or_else(unique);
        let columns = key.unwrap_or_else(|| table.live_columns().map(|(at, _)| at).collect());
        Arc::new(Naming { table: table.clone(), name: relation_name(catalog, table), columns })
    }
}

impl NamedRows {
    pub fn new(catalog: &Catalog, table: &Arc<Relation>, heap: Arc<Heap>) -> NamedRows {
        NamedRows { naming: Naming::new(catalog, table), heap }
    }

    /// Those of the table that `goal` is in. `catalog` is that of this version.
    pub(super) fn open<'a>(
        (version, catalog): (u64, impl Fn() -> &'a Catalog),
        node: &Node,
        goal: &Goal,
        last: &mut LastNaming,
    ) -> Option<NamedRows> {
        let table = goal.row().0;
        if last.0.as_ref().is_none_or(|(its, naming)| (*its, naming.table.oid) != (version, table)) {
            last.0 = catalog().relation(table).map(|table| (version, Naming::new(catalog(), table)));
        }
        let naming = last.0.as_ref()?.1.clone();
        let mut rows = NamedRows { heap: node.heap(naming.table.store?).ok()?, naming };
        if let Goal::Key { rival, key, .. } = goal
            && let Some(contested) = rows.columns_of_key(catalog(), *rival, key)
        {
            Arc::make_mut(&mut rows.naming).columns = contested;
        }
        Some(rows)
    }

    /// Those of the unique index in which a row has this key. Expressions are not computed, so an index on them is the
    /// answer where no other is.
    fn columns_of_key(&self, catalog: &Catalog, tid: Tid, key: &[u8]) -> Option<Vec<usize>> {
        let row = self.read(tid, &(0..self.naming.table.columns.len()).collect::<Vec<_>>())?;
        let unique = || catalog.indexes(self.naming.table.oid).map(|(_, index)| index).filter(|index| index.unique);
        let has_key = |index: &&Index| {
            let mut bytes = Vec::new();
            let mut collators = sort_keys::of_index(catalog, &self.naming.table, index).into_iter().flatten();
            let mut parts = index.keys.iter().map(|it| (it, collators.next().unwrap_or_default()));
            let encoded = parts.try_for_each(|(it, collator)| {
                it.expr.as_row_column().map(|at| key::encode(&collator.key(&row[at]), it.order, &mut bytes))
            });
            encoded.is_some() && bytes == key
        };
        let index = unique().find(has_key).or_else(|| unique().find(|index| index.key_columns().is_none()))?;
        Some(index.keys.iter().flat_map(|it| it.expr.row_columns()).collect())
    }

    fn read(&self, tid: Tid, columns: &[usize]) -> Option<Values> {
        let mut buffer = RowBuffer::default();
        let stored = row::Reader::new(self.heap.glance(tid, &mut buffer)?.bytes);
        let value = |at: &usize| match &self.naming.table.columns[*at] {
            column if column.dropped => Datum::Null,
            column => column.read(stored.clone().nth(*at)),
        };
        Some(columns.iter().map(value).collect())
    }

    fn values(&self, tid: Tid) -> Option<Values> {
        self.read(tid, &self.naming.columns)
    }

    /// A version that is gone may have been of the same row.
    pub(super) fn may_be_same(&self, tid: Tid, other: Tid) -> bool {
        self.values(other).is_none_or(|other| Some(other) == self.values(tid))
    }

    /// Of the version at `tid`.
    pub fn key(&self, tid: Tid) -> Key {
        let values = self.values(tid).filter(|it| row::to_bytes(it).len() <= KEY_BYTES);
        values.map_or(Key::None, |values| Key::Row(self.naming.clone(), values))
    }
}

/// As `regclass` prints it with the default search path.
pub fn relation_name(catalog: &Catalog, relation: &Relation) -> SmolStr {
    match relation.schema {
        PUBLIC_SCHEMA | PG_CATALOG => quote_identifier(&relation.name).into(),
        _ => catalog.qualified_name(relation).into(),
    }
}
