//! Works out where PostgreSQL would have each inner row of a hash join, since that decides the order of the result.
//!
//! It puts each row at the head of its bucket, and stores it in a chunk of 32 kB. If there turn out to be more rows
//! than buckets, it links them all again, the newest chunk first. If the rows outgrow the memory, it doubles the number
//! of batches and puts half of the rows aside. Here all rows stay in memory, and only their numbers move.

use std::collections::BTreeMap;

use tuplock_base::Result;
use tuplock_catalog::tree::{SystemColumn, Var};
use tuplock_planner::{HashSize, Join, Operator, OperatorKind, Slot};
use tuplock_types::{Datum, Type, key_hash, stored_size};

use super::skew::Skew;
use super::table::HashTable;
use crate::exec::Execution;

const CHUNK_BYTES: usize = 32 * 1024;
const POINTER: usize = 8;
/// A row takes this much more in the table than in a heap.
const OVERHEAD: usize = 8;
/// Larger rows are toasted.
const LARGEST_ROW: usize = 2048;
const MOST_BATCHES: usize = 1 << 25;

pub struct Batches {
    pub size: HashSize,
    /// The bytes of each row.
    bytes: Vec<u32>,
    /// The rows of later batches.
    waiting: BTreeMap<usize, Vec<u32>>,
    can_grow: bool,
    /// Only the first batch has any keys here.
    skew: Skew,
    skew_memory: usize,
}

/// The rows that are in memory, in the order in which they were stored.
#[derive(Default)]
struct Chunks {
    rows: Vec<u32>,
    starts: Vec<usize>,
    free: usize,
    bytes: usize,
}

impl Chunks {
    fn push(&mut self, row: u32, bytes: usize) {
        if bytes.next_multiple_of(POINTER) > self.free {
            self.starts.push(self.rows.len());
            self.free = CHUNK_BYTES;
        }
        self.free = self.free.saturating_sub(bytes.next_multiple_of(POINTER));
        self.bytes += bytes;
        self.rows.push(row);
    }

    fn newest_first(mut self) -> Vec<u32> {
        let mut all = Vec::with_capacity(self.rows.len());
        self.starts.iter().rev().for_each(|start| all.extend(self.rows.drain(*start..)));
        all
    }
}

impl Batches {
    /// Also returns the rows of the first batch, in the order in which they are linked.
    pub async fn new(
        execution: &Execution,
        join: &Join,
        table: &HashTable,
        size: HashSize,
    ) -> Result<(Batches, Vec<u32>)> {
        let (skew, skew_memory) = (Skew::new(join, size), size.memory_for_common_keys());
        let mut batches =
            Batches { size, bytes: Vec::new(), waiting: BTreeMap::new(), can_grow: true, skew, skew_memory };
        let (all, most_bytes) = ((0..table.len() as u32).collect(), table.len() * LARGEST_ROW + size.buckets * POINTER);
        if size.batches == 1 && table.len() <= size.buckets && most_bytes <= size.memory {
            return Ok((batches, all));
        }
        batches.bytes = row_sizes(execution, &join.inner, table).await?;
        let mut first = batches.load(execution, table, 0, all).await?;
        first.extend(batches.skew.rows());
        Ok((batches, first))
    }

    #[inline]
    pub fn batch_of(&self, key: &[Datum]) -> usize {
        if self.size.batches == 1 {
            return 0;
        }
        let hash = key_hash(key);
        match self.skew.rank(hash) {
            Some(_) => 0,
            None => hash.rotate_right(self.size.buckets.ilog2()) as usize & (self.size.batches - 1),
        }
    }

    /// The buckets of the skew table count as the last.
    pub fn bucket_of(&self, key: &[Datum]) -> usize {
        let hash = key_hash(key);
        self.skew.rank(hash).map_or(hash as usize & (self.size.buckets - 1), |rank| self.size.buckets + rank)
    }

    pub fn first_waiting(&self) -> Option<usize> {
        self.waiting.keys().next().copied()
    }

    /// Returns the rows of a later batch, in the order in which they are linked.
    pub async fn take(&mut self, execution: &Execution, table: &HashTable, batch: usize) -> Result<Vec<u32>> {
        self.skew = Skew::default();
        let rows = self.waiting.remove(&batch).unwrap_or_default();
        self.load(execution, table, batch, rows).await
    }

    async fn load(
        &mut self,
        execution: &Execution,
        table: &HashTable,
        batch: usize,
        rows: Vec<u32>,
    ) -> Result<Vec<u32>> {
        let (mut chunks, mut buckets) = (Chunks::default(), self.size.buckets);
        for (earlier, row) in rows.into_iter().enumerate() {
            execution.breathe().await?;
            let rank = (self.skew.bytes > 0).then(|| self.skew.rank(key_hash(table.key(row as usize)))).flatten();
            if let Some(rank) = rank {
                self.skew.push(rank, row, self.bytes[row as usize] as usize);
                while self.skew.bytes > self.skew_memory {
                    self.skew
                        .drop_rarest(&self.bytes)
                        .into_iter()
                        .for_each(|row| _ = self.place(table, batch, row, &mut chunks));
                }
            } else if !self.place(table, batch, row, &mut chunks) {
                continue;
            }
            if self.size.batches == 1 && earlier > buckets {
                buckets *= 2;
            }
            let pointers = if rank.is_some() { 0 } else { buckets * POINTER };
            if chunks.bytes + self.skew.bytes + pointers <= self.size.memory || !self.can_grow {
                continue;
            }
            if self.size.prefers_more_memory() {
                self.size.memory *= 2;
                continue;
            }
            (self.size.batches, self.size.buckets) = (2 * self.size.batches, buckets);
            let before = std::mem::take(&mut chunks).newest_first();
            for row in &before {
                execution.breathe().await?;
                self.place(table, batch, *row, &mut chunks);
            }
            // More batches do not help if all the rows stay together.
            self.can_grow = (1..before.len()).contains(&chunks.rows.len()) && self.size.batches < MOST_BATCHES;
        }
        let has_grown = std::mem::replace(&mut self.size.buckets, buckets) < buckets;
        Ok(if has_grown { chunks.newest_first() } else { chunks.rows })
    }

    /// Stores a row or puts it aside, and returns whether it belongs to this batch.
    fn place(&mut self, table: &HashTable, batch: usize, row: u32, chunks: &mut Chunks) -> bool {
        let own = self.batch_of(table.key(row as usize));
        if own == batch {
            chunks.push(row, self.bytes[row as usize] as usize);
        } else {
            self.waiting.entry(own).or_default().push(row);
        }
        own == batch
    }
}

async fn row_sizes(execution: &Execution, inner: &Operator, table: &HashTable) -> Result<Vec<u32>> {
    let layout = &execution.shared.layout;
    let of_source = |&source| layout.columns(source).iter().map(move |&(column, slot)| (Var { source, column }, slot));
    let saved: Vec<(Var, Slot)> = inner.sources.iter().flat_map(of_source).collect();
    let positions: Vec<usize> = match &inner.columns {
        Some(columns) => columns.iter().filter_map(|var| saved.iter().position(|it| it.0 == *var)).collect(),
        None => (0..saved.len()).collect(),
    };
    let types: Vec<Type> = positions.iter().map(|it| type_of(inner, saved[*it]).unwrap_or(Type::INT4)).collect();
    let is_fixed = types.iter().all(|ty| ty.length() > 0);
    let (mut sizes, mut values, mut usual) = (Vec::with_capacity(table.len()), Vec::new(), None);
    for number in 0..table.len() {
        execution.breathe().await?;
        let row = positions.iter().map(|it| &table.row(number)[*it]);
        let is_usual = is_fixed && !row.clone().any(Datum::is_null);
        let size = usual.filter(|_| is_usual).unwrap_or_else(|| {
            values.clear();
            values.extend(row.cloned());
            (stored_size(&types, &values) + OVERHEAD) as u32
        });
        usual = if is_usual { Some(size) } else { usual };
        sizes.push(size);
    }
    Ok(sizes)
}

/// Finds the type of a column where it is read or computed. That of a CTE or a set operation is not known here.
fn type_of(operator: &Operator, (var, slot): (Var, Slot)) -> Option<Type> {
    let own = match &operator.kind {
        OperatorKind::Scan(scan) if scan.source == var.source => {
            scan.named().columns.get(var.column).map(|it| it.ty).or_else(|| Some(SystemColumn::at(var.column)?.ty()))
        }
        OperatorKind::Project { columns, .. } => columns.iter().find(|it| it.0 == slot).map(|it| it.1.expr.ty),
        OperatorKind::Values { source, rows } if *source == var.source => Some(rows.first()?.get(var.column)?.expr.ty),
        OperatorKind::Functions { calls, .. } => {
            calls.iter().find(|it| it.call.source == var.source)?.call.columns.get(var.column).copied()
        }
        _ => None,
    };
    own.or_else(|| operator.inputs().into_iter().find_map(|input| type_of(input, (var, slot))))
}
