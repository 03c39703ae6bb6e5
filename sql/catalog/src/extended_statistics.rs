//! Statistics objects, which tell the planner how several columns or expressions of one table go together.

use std::sync::Arc;

use tuplock_base::Oid;
use tuplock_syntax::ast::AuxiliaryKind;
use tuplock_types::Datum;

use crate::tree::Expr;
use crate::{Auxiliary, Catalog, ColumnStatistics, Coverage};

/// A set of keys, with a bit for the position of each. An object has at most eight.
pub type KeySet = u8;

#[derive(Clone)]
pub struct ExtendedStatistics {
    pub table: Oid,
    /// The columns in the table's order, then the expressions.
    pub keys: Vec<Expr>,
    pub kinds: Vec<StatisticsKind>,
    pub target: Option<i16>,
    pub own: Option<Arc<Measured>>,
    pub inherited: Option<Arc<Measured>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StatisticsKind {
    Distinct,
    Dependencies,
    CommonValues,
}

impl StatisticsKind {
    /// Each kind with its name and its letter in `pg_statistic_ext`.
    pub const ALL: [(StatisticsKind, &str, char); 3] = [
        (Self::Distinct, "ndistinct", 'd'),
        (Self::Dependencies, "dependencies", 'f'),
        (Self::CommonValues, "mcv", 'm'),
    ];
}

/// What `ANALYZE` has found.
#[derive(Clone, Default)]
pub struct Measured {
    /// How many different combinations of values each set of two or more keys has.
    pub distinct: Vec<(KeySet, f64)>,
    pub dependencies: Vec<Dependency>,
    /// The most common combination comes first.
    pub common: Vec<Combination>,
    /// Each key has an entry, which is `None` for a column.
    pub expressions: Vec<Option<Arc<ColumnStatistics>>>,
}

/// For a share of the rows, the values of some keys decide that of another.
#[derive(Clone, Copy)]
pub struct Dependency {
    pub deciding: KeySet,
    pub decided: usize,
    pub degree: f64,
}

#[derive(Clone)]
pub struct Combination {
    pub values: Vec<Datum>,
    pub share: f64,
    /// The share that it would have if the keys were independent.
    pub base_share: f64,
}

pub fn positions(set: KeySet) -> impl Iterator<Item = usize> {
    (0..KeySet::BITS as usize).filter(move |position| set >> position & 1 == 1)
}

impl ExtendedStatistics {
    pub fn measured(&self, coverage: Coverage) -> Option<&Arc<Measured>> {
        if coverage == Coverage::Own { self.own.as_ref() } else { self.inherited.as_ref() }
    }

    /// The keys that are plain columns.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.keys.iter().filter_map(Expr::as_row_column)
    }

    pub fn expressions(&self) -> &[Expr] {
        &self.keys[self.columns().count()..]
    }

    pub fn columns_read(&self) -> Vec<usize> {
        self.keys.iter().flat_map(Expr::row_columns).collect()
    }
}

impl Catalog {
    /// The statistics objects of a table, oldest first.
    pub fn extended_statistics(&self, table: Oid) -> impl Iterator<Item = (&Arc<Auxiliary>, &ExtendedStatistics)> {
        let referrers = self.has_auxiliaries().then(|| self.referrers(table)).into_iter().flatten();
        referrers.filter_map(move |it| {
            let object = it.as_auxiliary()?;
            Some((object, object.as_statistics().filter(|it| it.table == table)?))
        })
    }

    pub fn all_extended_statistics(&self) -> impl Iterator<Item = (&Arc<Auxiliary>, &ExtendedStatistics)> {
        let mut all: Vec<_> = self.auxiliaries(AuxiliaryKind::Statistics).collect();
        all.sort_by_key(|it| it.oid);
        all.into_iter().filter_map(|it| Some((it, it.as_statistics()?)))
    }
}
