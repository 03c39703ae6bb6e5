//! From the sampled values of one column to its statistics. What can be learned depends on whether the type has an
//! order, only equality, or neither.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::{Column, ColumnStatistics, Coverage, Relation};
use tuplock_lockmgr::Proc;
use tuplock_storage::sort_distinct_by;
use tuplock_types::{Collator, Datum, Type, plain_size};

use super::arrays::Elements;
use super::frequencies::{Population, histogram_positions};
use super::ranges;

/// A wider value is not kept, and is taken to differ from all others.
const WIDEST: usize = 1024;

pub struct ColumnSample {
    pub position: usize,
    pub ty: Type,
    /// The most common values, and the most groups of a histogram, that are kept.
    pub target: usize,
    method: Method,
    collator: Collator,
    values: Vec<Datum>,
    rows: usize,
    nulls: usize,
    total_width: usize,
    elements: Option<Elements>,
}

#[derive(Clone, Copy, PartialEq)]
enum Method {
    Ordered,
    Equality,
    Ranges,
    WidthOnly,
}

impl ColumnSample {
    /// Returns `None` for a column whose statistics target is 0.
    pub fn new(backend: &Backend, position: usize, column: &Column, ty: Type, collator: Collator) -> Option<Self> {
        let default = backend.session.settings.planner().default_statistics_target;
        let target = column.statistics_target.map_or(default, |it| it as usize);
        let has = |property| backend.catalog().holds_throughout(ty, property);
        let method = match () {
            _ if ty.base().range_type().is_some() => Method::Ranges,
            _ if has(Type::has_ordering) => Method::Ordered,
            _ if has(Type::has_equality) => Method::Equality,
            _ => Method::WidthOnly,
        };
        let has_elements = ty.base().array_element().is_some() && method == Method::Ordered && has(Type::is_hashable);
        let elements = has_elements.then(|| Elements::new(target, collator));
        let (values, rows, nulls, total_width) = Default::default();
        (target > 0).then_some(Self {
            position,
            ty,
            target,
            method,
            collator,
            values,
            rows,
            nulls,
            total_width,
            elements,
        })
    }

    /// `width` is what the value takes where it is stored.
    pub fn add(&mut self, value: &Datum, width: usize) {
        self.rows += 1;
        if value.is_null() {
            self.nulls += 1;
            return;
        }
        self.total_width += width;
        let size = plain_size(self.ty, value);
        if self.method == Method::Ranges || self.method != Method::WidthOnly && size <= WIDEST {
            self.values.push(value.clone());
        }
        if let (Some(elements), Datum::Array(array)) = (&mut self.elements, value) {
            elements.add(array, size);
        }
    }

    /// The sample must not be empty.
    pub async fn finish(mut self, proc: &Proc, total_rows: f64) -> Result<ColumnStatistics> {
        let present = self.rows - self.nulls;
        let population = Population { rows: self.rows, nulls: self.nulls, total_rows };
        let mut found = ColumnStatistics {
            null_fraction: population.null_fraction(),
            width: self.total_width.checked_div(present).map_or(self.ty.length().max(0).into(), |it| it as i32),
            ..ColumnStatistics::default()
        };
        match self.method {
            _ if present == 0 => {}
            Method::Ordered => self.in_order(proc, population, &mut found).await?,
            Method::Equality => self.by_equality(proc, population, &mut found).await?,
            Method::Ranges => {
                found.distinct = population.all_distinct();
                ranges::measure(proc, &self.values, self.target, &mut found).await?;
            }
            Method::WidthOnly => {}
        }
        if let Some(elements) = self.elements.take() {
            elements.finish(&mut found);
        }
        Ok(found)
    }

    fn has_left_none_out(&self) -> bool {
        self.values.len() == self.rows - self.nulls
    }

    async fn in_order(&self, proc: &Proc, population: Population, found: &mut ColumnStatistics) -> Result<()> {
        let mut sorted: Vec<(Cow<'_, Datum>, usize)> = Vec::with_capacity(self.values.len());
        for (place, value) in self.values.iter().enumerate() {
            proc.breathe().await?;
            sorted.push((self.collator.key(value), place));
        }
        sort_distinct_by(proc, &mut sorted, Ord::cmp).await?;
        let groups: Vec<_> = sorted.chunk_by(|a, b| a.0 == b.0).collect();
        // Among values that are equally common, the least come first.
        let mut common: Vec<usize> = (0..groups.len()).filter(|it| groups[*it].len() > 1).collect();
        common.sort_by_key(|it| Reverse(groups[*it].len()));
        let (repeated, singles) = (common.len(), groups.len() - common.len());
        let singles = singles + (self.rows - self.nulls - self.values.len());
        found.distinct = population.distinct(repeated, singles, singles == 0);
        let counts: Vec<usize> = common.iter().map(|it| groups[*it].len()).collect();
        common.truncate(population.worth_keeping(&counts, self.target, found.distinct, singles == 0));
        let entry = |it: &usize| (self.values[groups[*it][0].1].clone(), population.share(groups[*it].len()));
        found.common = common.iter().map(entry).collect();

        common.sort_unstable();
        let others = groups.iter().enumerate().filter(|(it, _)| common.binary_search(it).is_err());
        let others: Vec<usize> = others.flat_map(|(_, group)| group.iter().map(|it| it.1)).collect();
        let bounds = histogram_positions(others.len(), groups.len() - common.len(), self.target);
        found.histogram = bounds.map(|it| self.values[others[it]].clone()).collect();
        found.correlation = correlation(sorted.iter().map(|it| it.1));
        Ok(())
    }

    /// Without an order, only a bounded list of values is counted. A new one displaces the oldest that was seen once.
    async fn by_equality(&self, proc: &Proc, population: Population, found: &mut ColumnStatistics) -> Result<()> {
        let (room, mut tracked) = ((2 * self.target).max(10), Vec::<(&Datum, usize)>::new());
        for value in &self.values {
            proc.breathe().await?;
            if let Some(at) = tracked.iter().position(|it| it.0 == value) {
                tracked[at].1 += 1;
                let place = tracked[..at].partition_point(|it| it.1 >= tracked[at].1);
                tracked[place..=at].rotate_right(1);
            } else {
                tracked.insert(tracked.partition_point(|it| it.1 > 1), (value, 1));
                tracked.truncate(room);
            }
        }
        let counts: Vec<usize> = tracked.iter().map(|it| it.1).collect();
        let repeated = &counts[..counts.partition_point(|it| *it > 1)];
        let singles = self.rows - self.nulls - repeated.iter().sum::<usize>();
        let has_all = tracked.len() < room && self.has_left_none_out();
        found.distinct = population.distinct(repeated.len(), singles, has_all && singles == 0);
        tracked.truncate(population.worth_keeping(&counts, self.target, found.distinct, has_all));
        found.common = tracked.into_iter().map(|(value, count)| (value.clone(), population.share(count))).collect();
        Ok(())
    }
}

/// Stores what was found for some columns, except where the server's dump has the last word.
pub fn store(
    backend: &Backend,
    relation: &Relation,
    coverage: Coverage,
    mut found: Vec<(usize, ColumnStatistics)>,
) -> Result<()> {
    if backend.plans_from_dump(relation) {
        found.retain(|(position, _)| {
            !relation.columns[*position].statistics_of(coverage).is_some_and(|it| it.is_imported)
        });
    }
    let found = found.into_iter().map(|(position, it)| (position, Some(Arc::new(it))));
    backend.editor().set_column_statistics(relation.oid, coverage, found.collect())
}

/// Returns Pearson's coefficient between each value's rank and its place, which is given in the order of the ranks.
fn correlation(places: impl ExactSizeIterator<Item = usize>) -> Option<f32> {
    let count = places.len() as f64;
    let products: f64 = places.enumerate().map(|(rank, place)| rank as f64 * place as f64).sum();
    // Ranks and places are both the numbers from 0 on, so they have the same sum and sum of squares.
    let (sum, squares) = ((count - 1.0) * count / 2.0, (count - 1.0) * count * (2.0 * count - 1.0) / 6.0);
    (count > 1.0).then(|| ((count * products - sum * sum) / (count * squares - sum * sum)) as f32)
}
