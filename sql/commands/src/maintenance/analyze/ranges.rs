//! The statistics of a column of ranges or multiranges: histograms of their bounds and of their lengths.

use tuplock_base::Result;
use tuplock_catalog::ColumnStatistics;
use tuplock_lockmgr::Proc;
use tuplock_storage::sort_by;
use tuplock_types::{Datum, Range};

use super::frequencies::histogram_positions;

/// `values` has no nulls, and is not empty.
pub async fn measure(proc: &Proc, values: &[Datum], target: usize, found: &mut ColumnStatistics) -> Result<()> {
    let extents: Vec<Range> = values.iter().map(Datum::extent).collect();
    let (mut by_start, mut lengths): (Vec<&Range>, Vec<Datum>) =
        extents.iter().filter_map(|it| Some((it, Datum::Float(it.length()?)))).unzip();
    let (mut by_end, count) = (by_start.clone(), lengths.len());
    sort_by(proc, &mut by_start, Ord::cmp).await?;
    sort_by(proc, &mut by_end, |a, b| a.compare_ends(b)).await?;
    sort_by(proc, &mut lengths, Ord::cmp).await?;
    let positions = || histogram_positions(count, count, target);
    found.range_bounds = positions().map(|it| by_start[it].until_end_of(by_end[it]).into()).collect();
    let empty = (values.len() - count) as f64 / values.len() as f64;
    found.range_lengths = Some((positions().map(|it| lengths[it].clone()).collect(), empty as f32));
    Ok(())
}
