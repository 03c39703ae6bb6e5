//! The statistics of the elements in a column of arrays.
//!
//! The common elements are found by the lossy counting of Manku and Motwani, which bounds the memory. After each
//! *bucket* of elements, it forgets those that have not been seen once for every bucket so far.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use tuplock_catalog::ColumnStatistics;
use tuplock_types::{Array, Collator, Datum};

/// A larger array is left out.
const LARGEST: usize = 1 << 16;
const ELEMENTS_PER_TARGET: usize = 10;

#[derive(Default)]
pub struct Elements {
    target: usize,
    collator: Collator,
    /// The keys are sort keys.
    tracked: BTreeMap<Datum, Tracked>,
    /// How many arrays have each number of different elements.
    sizes: BTreeMap<usize, usize>,
    arrays: usize,
    arrays_with_null: usize,
    /// An element counts once for each array that holds it.
    elements: usize,
}

struct Tracked {
    value: Datum,
    count: usize,
    /// How many buckets had gone by when it was first counted.
    missed: usize,
    last_array: usize,
}

impl Elements {
    pub fn new(target: usize, collator: Collator) -> Elements {
        Elements { target, collator, ..Elements::default() }
    }

    fn bucket(&self) -> usize {
        self.target * ELEMENTS_PER_TARGET * 1000 / 7
    }

    pub fn add(&mut self, array: &Array, size: usize) {
        if size > LARGEST {
            return;
        }
        let (before, bucket) = (self.elements, self.bucket());
        self.arrays += 1;
        self.arrays_with_null += usize::from(array.values().iter().any(Datum::is_null));
        for value in array.values().iter().filter_map(Datum::non_null) {
            let new = || Tracked { value: value.clone(), count: 0, missed: self.elements / bucket, last_array: 0 };
            let tracked = self.tracked.entry(self.collator.key(value).into_owned()).or_insert_with(new);
            if std::mem::replace(&mut tracked.last_array, self.arrays) == self.arrays {
                continue;
            }
            tracked.count += 1;
            self.elements += 1;
            if self.elements.is_multiple_of(bucket) {
                self.tracked.retain(|_, it| it.count + it.missed > self.elements / bucket);
            }
        }
        *self.sizes.entry(self.elements - before).or_default() += 1;
    }

    pub fn finish(self, found: &mut ColumnStatistics) {
        if self.arrays == 0 {
            return;
        }
        let share = |count: usize| (count as f64 / self.arrays as f64) as f32;
        let cutoff = 9 * self.elements / self.bucket();
        let mut common: Vec<_> = self.tracked.iter().filter(|(_, it)| it.count > cutoff).collect();
        common.sort_by_key(|(_, it)| Reverse(it.count));
        common.truncate(self.target * ELEMENTS_PER_TARGET);
        if let (Some((_, most)), Some((_, least))) = (common.first(), common.last()) {
            let summary = [least.count, most.count, self.arrays_with_null];
            common.sort_by_key(|(key, _)| *key);
            let shares = common.iter().map(|(_, it)| it.count).chain(summary).map(share).collect();
            found.common_elements = Some((common.iter().map(|(_, it)| it.value.clone()).collect(), shares));
        }
        // Each bound is the size of the array at an evenly spaced rank.
        let sizes: Vec<usize> = self.sizes.iter().flat_map(|(size, count)| vec![*size; *count]).collect();
        let bounds = self.target.max(2);
        let histogram = (0..bounds).map(|bound| sizes[bound * (sizes.len() - 1) / (bounds - 1)] as f32);
        found.element_counts = histogram.chain([share(self.elements)]).collect();
    }
}
