//! What the frequencies in a sample say about the whole table.

#[derive(Clone, Copy)]
pub struct Population {
    /// The rows in the sample, and how many of them are null.
    pub rows: usize,
    pub nulls: usize,
    pub total_rows: f64,
}

impl Population {
    pub fn share(self, count: usize) -> f32 {
        (count as f64 / self.rows as f64) as f32
    }

    pub fn null_fraction(self) -> f32 {
        self.share(self.nulls)
    }

    /// Returns `n_distinct` for a column in which no value repeats.
    pub fn all_distinct(self) -> f32 {
        -(1.0 - f64::from(self.null_fraction())) as f32
    }

    /// Estimates `n_distinct` from how many values were seen more than once, and how many just once. `is_closed` says
    /// that the table is unlikely to have others.
    pub fn distinct(self, repeated: usize, singles: usize, is_closed: bool) -> f32 {
        if repeated == 0 {
            return self.all_distinct();
        }
        let (seen, singles) = ((repeated + singles) as f64, singles as f64);
        let (sampled, total) =
            ((self.rows - self.nulls) as f64, self.total_rows * (1.0 - f64::from(self.null_fraction())));
        // This is the estimator of Haas and Stokes.
        let estimate = sampled * seen / (sampled - singles + singles * sampled / total);
        let count = if is_closed { seen } else { estimate.max(seen).min(total).round() };
        // So many values are likely to grow in number with the table.
        (if count > 0.1 * self.total_rows { -(count / self.total_rows) } else { count }) as f32
    }

    /// Returns how many of these descending counts to keep as the most common values. If they are all that were seen,
    /// and fit, the list is complete. Otherwise the last must be clearly more common than the values that are left out.
    pub fn worth_keeping(self, counts: &[usize], target: usize, distinct: f32, has_all: bool) -> usize {
        let (sampled, total, mut kept) = (self.rows as f64, self.total_rows, counts.len().min(target));
        if has_all && distinct > 0.0 && kept == counts.len() || sampled == total || total <= 1.0 {
            return kept;
        }
        let distinct = if distinct < 0.0 { -f64::from(distinct) * total } else { distinct.into() };
        let mut before: f64 = counts[..kept].iter().sum::<usize>() as f64;
        while let Some(count) = counts[..kept].last().map(|it| *it as f64) {
            before -= count;
            let rest = (1.0 - before / sampled - f64::from(self.null_fraction())).clamp(0.0, 1.0);
            let expected = rest / (distinct - (kept - 1) as f64).max(1.0) * sampled;
            // A sample without replacement has the variance of the hypergeometric distribution.
            let in_table = total * count / sampled;
            let variance =
                sampled * in_table * (total - in_table) * (total - sampled) / (total * total * (total - 1.0));
            if count > expected + 2.0 * variance.sqrt() + 0.5 {
                break;
            }
            kept -= 1;
        }
        kept
    }
}

/// Returns evenly spaced positions among sorted values, from the first to the last. There are none unless at least
/// two values differ.
pub fn histogram_positions(values: usize, distinct: usize, target: usize) -> impl Iterator<Item = usize> {
    let bounds = if distinct < 2 { 0 } else { distinct.min(target + 1) };
    (0..bounds).map(move |bound| bound * (values - 1) / (bounds - 1))
}
