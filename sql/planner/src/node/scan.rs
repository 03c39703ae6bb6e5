//! The ways to read one table.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::Oid;
use tuplock_catalog::declared::Key;
use tuplock_catalog::tree::{Comparison, Expr, Sample, Source};
use tuplock_catalog::{ColumnMap, Relation};
use tuplock_lockmgr::LockMode;
use tuplock_storage::ScanDirection;

use crate::{Estimate, Program};

pub struct Scan {
    pub source: Source,
    pub relation: Arc<Relation>,
    pub alias: Option<String>,
    pub mode: LockMode,
    pub access: Access,
    /// A partition or child has this map to the columns of the table that the statement names.
    pub root: Option<Rc<ColumnMap>>,
    /// The conditions that `access` stands for, as they were written. A recheck tests them. They are the `TID Cond`
    /// or the `Recheck Cond` of `EXPLAIN`.
    pub conditions: Vec<Program>,
    /// With segments, these are the values of the distribution key, if the conditions fix it.
    pub key: Vec<Probe>,
    /// An index with no entries, which PostgreSQL might search instead.
    pub passed_over: Option<Arc<Relation>>,
}

impl Scan {
    /// Returns the table whose columns its source has.
    pub fn named(&self) -> &Arc<Relation> {
        self.root.as_ref().map_or(&self.relation, |it| &it.from)
    }

    /// Returns its searches of indexes, in the order in which they run.
    pub fn searches(&self) -> Vec<&IndexSearch> {
        match &self.access {
            Access::Index(search, _) | Access::IndexOnly(search, _) => vec![search],
            Access::Bitmap(bitmap) => bitmap.searches(),
            _ => Vec::new(),
        }
    }
}

pub enum Access {
    Sequential,
    Sample(Sample<Program>),
    /// Reads the rows at any of these tids, in the heap's order.
    Tids(Vec<Probe>),
    /// Reads the rows whose tids pass all these comparisons.
    TidRange(Vec<(Comparison, Program)>),
    /// `WHERE CURRENT OF`: the cursor, and the table as the statement names it.
    CurrentOf(String, Oid),
    Index(IndexSearch, ScanDirection),
    /// The index has every column that the statement needs, so a page that is all visible is not checked.
    IndexOnly(IndexSearch, ScanDirection),
    /// Finds all entries first, then visits their rows in the heap's order.
    Bitmap(Bitmap),
    /// Searches a key of a system relation. It may find more rows than match.
    Keys(Key, Probe),
}

pub enum Bitmap {
    Index(IndexSearch, Estimate),
    And(Vec<Bitmap>, Estimate),
    Or(Vec<Bitmap>, Estimate),
}

impl Bitmap {
    fn searches(&self) -> Vec<&IndexSearch> {
        match self {
            Bitmap::Index(search, _) => vec![search],
            Bitmap::And(parts, _) | Bitmap::Or(parts, _) => parts.iter().flat_map(Bitmap::searches).collect(),
        }
    }
}

pub struct IndexSearch {
    pub index: Arc<Relation>,
    /// The search finds exactly the entries that pass them all. They are in the order of their keys. A key may have
    /// any number of them, also after a key that has none.
    pub conditions: Vec<IndexCondition>,
}

pub struct IndexCondition {
    /// The position of the key in the index.
    pub key: usize,
    pub test: KeyTest,
    /// The condition with the key on its left, for `EXPLAIN`.
    pub shown: Expr,
}

/// No comparison here is `<>`. The values compare directly with the key.
pub enum KeyTest {
    Compare(Comparison, Program),
    /// The comparison holds for some element of an array.
    Any(Comparison, Program),
    Null,
    NotNull,
    /// `(a, b) < (x, y)`, with each key's position and its value. The first is the condition's own key.
    Row(Comparison, Vec<(usize, Program)>),
}

#[derive(Clone)]
pub enum Probe {
    Value(Program),
    /// Any element of an array.
    AnyOf(Program),
    Null,
}
