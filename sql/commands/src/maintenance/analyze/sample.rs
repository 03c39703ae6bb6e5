//! Draws a sample of rows, in the order in which they are stored.
//!
//! Each heap gets a share of the sample by its pages. At most that many of its pages are chosen, and then that many of
//! the rows on those. So the work is bounded however large the table is, and a small table is read whole.

use std::sync::Arc;

use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::{ColumnMap, Relation};
use tuplock_executor::table::Table;
use tuplock_storage::{RowBuffer, Throttle};
use tuplock_types::Datum;

pub struct Sampler<'a> {
    pub backend: &'a Backend,
    /// The rows are given with this table's columns.
    pub table: &'a Arc<Relation>,
    pub inform: &'a dyn Fn(String),
}

#[derive(Clone, Copy, Default)]
pub struct Sampled {
    pub rows: usize,
    /// The estimate of all live rows.
    pub total_rows: f64,
}

/// Chooses some of a known number of items as they go by, each as likely as any other.
struct Choice<'a> {
    backend: &'a Backend,
    wanted: usize,
    left: usize,
    /// Only a real choice uses up the server's randomness.
    random: Option<fastrand::Rng>,
}

impl Sampler<'_> {
    pub async fn run(
        &self,
        members: &[Arc<Relation>],
        wanted: usize,
        mut add: impl AsyncFnMut(&[Datum]) -> Result<()>,
    ) -> Result<Sampled> {
        let mut heaps = Vec::new();
        for member in members {
            for node in self.backend.stores().holders().filter(|it| !it.is_dispatcher()) {
                let table = Table::open(node, member)?;
                heaps.push((table.heap.page_count(), table));
            }
        }
        let all_pages: f64 = heaps.iter().map(|(pages, _)| f64::from(*pages)).sum();
        let mut sum = Sampled::default();
        for (pages, table) in &heaps {
            let share = (wanted as f64 * f64::from(*pages) / all_pages).round_ties_even() as usize;
            let share = share.min(wanted - sum.rows);
            if share > 0 || members.len() == 1 && table.relation.oid == self.table.oid {
                let own = self.of_heap(table, *pages, share, &mut add).await?;
                sum = Sampled { rows: sum.rows + own.rows, total_rows: sum.total_rows + own.total_rows };
            }
        }
        Ok(sum)
    }

    async fn of_heap(
        &self,
        table: &Table<'_>,
        pages: u32,
        wanted: usize,
        add: &mut impl AsyncFnMut(&[Datum]) -> Result<()>,
    ) -> Result<Sampled> {
        let (xact, mut buffer) = (&table.backend.xact, RowBuffer::default());
        let mut choice = Choice::new(self.backend, wanted, pages as usize);
        let chosen: Vec<u32> = (0..pages).filter(|_| choice.takes_next()).collect();
        let (mut live, mut dead) = (0, 0);
        let mut throttle = Throttle::new(&self.backend.proc, self.backend.session.settings.values().vacuum.cost);
        for page in &chosen {
            self.backend.proc.breathe().await?;
            throttle.charge(1).await?;
            dead += table.heap.sample_page(xact, *page, &mut buffer);
            live += buffer.len();
        }
        let columns = (table.relation.oid != self.table.oid).then(|| ColumnMap::new(self.table, table.relation));
        let (mut choice, mut rows) = (Choice::new(self.backend, wanted, live), 0);
        for page in &chosen {
            self.backend.proc.breathe().await?;
            table.heap.sample_page(xact, *page, &mut buffer);
            for row in buffer.iter().filter(|_| choice.takes_next()) {
                self.backend.proc.breathe().await?;
                let values = table.decode(row).values;
                add(&columns.as_ref().map(|it| it.original(&values)).unwrap_or(values)).await?;
                rows += 1;
            }
        }
        let in_all = |count: f64| (count / chosen.len().max(1) as f64 * f64::from(pages)).round();
        let total_rows = in_all(live as f64);
        if columns.is_none() {
            table.heap.note_sampled(xact, total_rows as u64, in_all(dead as f64) as u64);
        }
        (self.inform)(format!(
            "\"{}\": scanned {} of {pages} pages, containing {live} live rows and {dead} dead rows; \
             {rows} rows in sample, {total_rows} estimated total rows",
            table.relation.name,
            chosen.len(),
        ));
        Ok(Sampled { rows, total_rows })
    }
}

impl Choice<'_> {
    fn new(backend: &Backend, wanted: usize, among: usize) -> Choice<'_> {
        Choice { backend, wanted: wanted.min(among), left: among, random: None }
    }

    fn takes_next(&mut self) -> bool {
        let takes = self.wanted > 0
            && (self.wanted >= self.left
                || self.random.get_or_insert_with(|| self.backend.engine.fork_random()).usize(..self.left)
                    < self.wanted);
        (self.wanted, self.left) = (self.wanted - usize::from(takes), self.left.saturating_sub(1));
        takes
    }
}
