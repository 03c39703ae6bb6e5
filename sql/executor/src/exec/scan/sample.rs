//! `TABLESAMPLE`. A hash of the seed and a row's place decides whether the row is taken, so that `REPEATABLE` gives
//! PostgreSQL's rows.

use tuplock_backend::counted_work::Counted;
use tuplock_base::{Result, bail};
use tuplock_catalog::tree::Sample;
use tuplock_planner::{Program, Scan};
use tuplock_storage::{HeapScan, Visibility};
use tuplock_types::{Datum, words_hash};

use super::{Loader, Output, Site, required, table};

pub async fn run(out: Output<'_>, (backend, view): Site<'_>, scan: &Scan, sample: &Sample<Program>) -> Result<()> {
    let execution = out.execution;
    let Datum::Float(percent) = execution.eval(&sample.percent).await? else {
        bail!(INVALID_TABLESAMPLE_ARGUMENT, "TABLESAMPLE parameter cannot be null");
    };
    let seed = match &sample.seed {
        Some(seed) => match execution.eval(seed).await? {
            Datum::Null => bail!(INVALID_TABLESAMPLE_REPEAT, "TABLESAMPLE REPEATABLE parameter cannot be null"),
            seed => seed.seeded_hash(0) as u32,
        },
        None => execution.sample_seed.get_or_init(|| backend.session.random.draw_entropy() as u32) ^ scan.source.0,
    };
    if !(0.0..=100.0).contains(&percent) {
        bail!(INVALID_TABLESAMPLE_ARGUMENT, "sample percentage must be between 0 and 100");
    }
    let cutoff = ((f64::from(u32::MAX) + 1.0) * percent / 100.0).round_ties_even() as u64;
    let (table, loader) = (table(backend, scan)?, Loader::new(execution, backend, scan));
    let (mut rows, mut counted) = (HeapScan::new(table.heap.clone()), Counted::scan(backend, scan.relation.oid));
    let visibility = Visibility::Snapshot(&required(view)?.snapshot);
    while let Some(row) = rows.next(&backend.xact, table.facts(), visibility).await? {
        let (page, item) = (row.tid.page, u32::from(row.tid.item));
        let hash = if sample.takes_pages { words_hash(&[page, seed]) } else { words_hash(&[page, item, seed]) };
        if u64::from(hash) < cutoff {
            counted.rows += 1;
            loader.load(row);
            out.emit().await?;
        }
        execution.breathe().await?;
    }
    Ok(())
}
