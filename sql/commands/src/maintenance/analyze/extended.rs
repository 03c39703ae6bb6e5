//! What the sample says of the keys of a statistics object, taken together.

use std::cmp::Reverse;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::sort_keys;
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, Severity, error};
use tuplock_catalog::auxiliary::Body;
use tuplock_catalog::extended_statistics::{
    Combination, Dependency, ExtendedStatistics, KeySet, Measured, StatisticsKind, positions,
};
use tuplock_catalog::{Auxiliary, Column, Coverage, Part, Relation};
use tuplock_executor::RowExpressions;
use tuplock_lockmgr::Proc;
use tuplock_storage::sort_distinct_by;
use tuplock_types::{Collator, Datum, Typmod, plain_size};

use super::column::ColumnSample;
use crate::lookup::full_name;

/// For each key, the rank of a row's value among the different values of the sample.
type Ranks = [u32; KeySet::BITS as usize];

pub struct ExtendedSample {
    oid: Oid,
    kinds: Vec<StatisticsKind>,
    pub target: usize,
    expressions: RowExpressions,
    /// Each key has its order, and an expression also gets the statistics of a column.
    keys: Vec<(Collator, Option<ColumnSample>)>,
    rows: Vec<Vec<Datum>>,
}

impl ExtendedSample {
    /// Leaves out the objects whose target is 0, and those with a column that the statement does not name.
    pub fn all(backend: &Backend, table: &Relation, named: &[String]) -> Result<Vec<ExtendedSample>> {
        let (catalog, mut all) = (backend.catalog(), Vec::new());
        for (object, statistics) in catalog.extended_statistics(table.oid) {
            if !named.is_empty() && statistics.columns().any(|it| !named.contains(&table.columns[it].name)) {
                let name = format!("{}.{}", catalog.name_of(object.schema.unwrap_or_default()), object.name);
                let warning = error!(
                    INVALID_OBJECT_DEFINITION,
                    "statistics object \"{name}\" could not be computed for relation \"{}\"",
                    full_name(backend, table)
                );
                backend.notice(warning.table(catalog.name_of(table.schema), &table.name).severity(Severity::Warning));
                continue;
            }
            all.extend(Some(ExtendedSample::new(backend, table, object.oid, statistics)?).filter(|it| it.target > 0));
        }
        Ok(all)
    }

    fn new(backend: &Backend, table: &Relation, oid: Oid, statistics: &ExtendedStatistics) -> Result<ExtendedSample> {
        let (catalog, default) = (backend.catalog(), backend.session.settings.planner().default_statistics_target);
        let of_columns = || {
            statistics.columns().map(|it| table.columns[it].statistics_target.map_or(default, |it| it as usize)).max()
        };
        let target = statistics.target.map(|it| it as usize).or_else(of_columns).unwrap_or(default);
        let mut keys = Vec::new();
        for (position, key) in statistics.keys.iter().enumerate() {
            let collator = sort_keys::collator(&catalog, table, key, None)?;
            let column = Column { statistics_target: Some(target as i16), ..Column::new("", key.ty, Typmod::NONE) };
            let own = ColumnSample::new(backend, position, &column, key.ty, collator);
            keys.push((collator, own.filter(|_| key.as_row_column().is_none())));
        }
        let expressions = RowExpressions::new(backend, sort_keys::on_rows(&catalog, table, statistics.keys.clone())?)?;
        Ok(ExtendedSample { oid, kinds: statistics.kinds.clone(), target, expressions, keys, rows: Vec::new() })
    }

    pub async fn add(&mut self, backend: &Rc<Backend>, row: &[Datum]) -> Result<()> {
        let mut values = Vec::with_capacity(self.keys.len());
        for (position, (_, own)) in self.keys.iter_mut().enumerate() {
            let value = self.expressions.eval(backend, position, row).await?;
            own.iter_mut().for_each(|it| it.add(&value, plain_size(it.ty, &value)));
            values.push(value);
        }
        self.rows.push(values);
        Ok(())
    }

    /// The sample must not be empty.
    pub async fn finish(self, backend: &Backend, coverage: Coverage, total_rows: f64) -> Result<()> {
        let (proc, mut measured) = (&backend.proc, Measured::default());
        let (ranks, width, size) = (self.ranks(proc).await?, self.keys.len(), self.rows.len() as f64);
        let mut sets: Vec<KeySet> = (1..=KeySet::MAX >> (KeySet::BITS as usize - width)).collect();
        sets.sort_by_key(|set| (set.count_ones(), positions(*set).collect::<Vec<_>>()));
        for set in sets {
            let project =
                |(row, all): (usize, &Ranks)| (std::array::from_fn(|key| all[key] * u32::from(set >> key & 1)), row);
            let mut sorted: Vec<(Ranks, usize)> = ranks.iter().enumerate().map(project).collect();
            sort_distinct_by(proc, &mut sorted, Ord::cmp).await?;
            let mut groups: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).collect();
            if self.kinds.contains(&StatisticsKind::Distinct) && set.count_ones() > 1 {
                let (seen, singles) = (groups.len() as f64, groups.iter().filter(|it| it.len() == 1).count() as f64);
                let estimate = size * seen / (size - singles + singles * size / total_rows);
                measured.distinct.push((set, estimate.max(seen).min(total_rows).round()));
            }
            for decided in
                (0..width).filter(|key| set >> key & 1 == 0 && self.kinds.contains(&StatisticsKind::Dependencies))
            {
                let agreeing = groups
                    .iter()
                    .filter(|group| group.iter().all(|it| ranks[it.1][decided] == ranks[group[0].1][decided]));
                let degree = agreeing.map(|it| it.len()).sum::<usize>() as f64 / size;
                measured.dependencies.extend((degree > 0.0).then_some(Dependency { deciding: set, decided, degree }));
            }
            if self.kinds.contains(&StatisticsKind::CommonValues) && set.count_ones() as usize == width {
                groups.sort_by_key(|it| Reverse(it.len()));
                measured.common = self.common(&groups, &ranks, total_rows);
            }
        }
        for (_, own) in self.keys {
            measured.expressions.push(match own {
                Some(own) => Some(Arc::new(own.finish(proc, total_rows).await?)),
                None => None,
            });
        }
        let measured = Some(Arc::new(measured));
        let edit = move |object: &mut Auxiliary| match (&mut object.body, coverage) {
            (Body::Statistics(it), Coverage::Own) => it.own.clone_from(&measured),
            (Body::Statistics(it), Coverage::Inherited) => it.inherited.clone_from(&measured),
            _ => {}
        };
        backend.editor().edit(self.oid, Part::Definition, edit).await
    }

    async fn ranks(&self, proc: &Proc) -> Result<Vec<Ranks>> {
        let mut ranks = vec![Ranks::default(); self.rows.len()];
        for (key, (collator, _)) in self.keys.iter().enumerate() {
            let mut sorted: Vec<_> = self
                .rows
                .iter()
                .enumerate()
                .map(|(row, it)| ((it[key].is_null(), collator.key(&it[key])), row))
                .collect();
            sort_distinct_by(proc, &mut sorted, Ord::cmp).await?;
            for (rank, group) in (0..).zip(sorted.chunk_by(|a, b| a.0 == b.0)) {
                group.iter().for_each(|it| ranks[it.1][key] = rank);
            }
        }
        Ok(ranks)
    }

    /// Keeps the leading groups that are large enough for their share to be known within about a fifth.
    fn common(&self, groups: &[&[(Ranks, usize)]], ranks: &[Ranks], total_rows: f64) -> Vec<Combination> {
        let (size, unseen) = (self.rows.len() as f64, total_rows - self.rows.len() as f64);
        let least = if unseen > 0.0 { size * unseen / (unseen + 0.04 * size * (total_rows - 1.0)) } else { 0.0 };
        let mut counts = vec![Ranks::default(); ranks.len()];
        ranks.iter().flat_map(|row| row.iter().enumerate()).for_each(|(key, rank)| counts[*rank as usize][key] += 1);
        let combination = |group: &&[(Ranks, usize)]| Combination {
            values: self.rows[group[0].1].clone(),
            share: group.len() as f64 / size,
            base_share: (0..self.keys.len())
                .map(|key| f64::from(counts[group[0].0[key] as usize][key]) / size)
                .product(),
        };
        groups.iter().take(self.target).take_while(|it| it.len() as f64 >= least).map(combination).collect()
    }
}
