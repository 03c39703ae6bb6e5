//! The hash table of a grouping or a set operation, which gives its groups in PostgreSQL's order.
//!
//! That order is the reverse of the cells', from the first empty one on. So all that decides where a group ends up is
//! as on PostgreSQL: the hash function, the first size, when the table doubles, and Robin Hood probing, by which a new
//! key takes the place of one that is closer to its own first choice.

use tuplock_base::Result;
use tuplock_types::{Datum, key_hash};

use super::{Execution, RowSet};

const FILL_FACTOR: f64 = 0.9;
/// A longer search or a longer shift makes the table double, unless it is less than a tenth full.
const LONGEST_SEARCH: usize = 25;
const LONGEST_SHIFT: usize = 150;
/// An estimate alone cannot make a table larger than this.
const MOST_EXPECTED: f64 = (1 << 22) as f64;

#[derive(Clone, Copy, Default)]
struct Cell {
    hash: u32,
    /// One more than the number of the group, or 0 if the cell is empty.
    group: u32,
}

/// Groups are numbered in the order in which they were added.
pub struct GroupTable {
    keys: RowSet,
    cells: Vec<Cell>,
    /// It doubles at the next search once it has this many groups.
    capacity: usize,
}

impl GroupTable {
    /// A table that is filled again keeps the `earlier_size` that it had grown to.
    pub fn new(key_width: usize, expected: f64, earlier_size: usize) -> GroupTable {
        let size = ((expected.clamp(1.0, MOST_EXPECTED).floor() / FILL_FACTOR) as usize).max(earlier_size).max(2);
        let mut table = GroupTable { keys: RowSet::new(key_width), cells: Vec::new(), capacity: 0 };
        table.resize(size.next_power_of_two());
        table
    }

    pub fn size(&self) -> usize {
        self.cells.len()
    }

    pub fn key(&self, group: usize) -> &[Datum] {
        self.keys.row(group)
    }

    pub fn bytes(&self) -> u64 {
        self.keys.bytes() + size_of_val(&self.cells[..]) as u64
    }

    pub fn find(&self, key: &[Datum]) -> Option<usize> {
        let hash = hash(key);
        let cells = (hash as usize..).map(|at| self.cells[at & self.mask()]);
        cells.take_while(|cell| cell.group != 0).find_map(|cell| self.group_in(cell, hash, key))
    }

    /// Returns the number of the key's group, and whether that is new.
    #[inline]
    pub fn find_or_add(&mut self, key: &[Datum]) -> (usize, bool) {
        let hash = hash(key);
        loop {
            if self.keys.len() < self.capacity
                && let Some(outcome) = self.probe(hash, key)
            {
                return outcome;
            }
            self.grow();
        }
    }

    /// Returns the numbers of the groups, in PostgreSQL's order.
    pub async fn order(&self, execution: &Execution) -> Result<Vec<u32>> {
        let (start, mut order) = (self.cells.iter().position(|cell| cell.group == 0).unwrap_or(0), Vec::new());
        for part in self.cells[..start].rchunks(1024).chain(self.cells[start..].rchunks(1024)) {
            execution.breathe().await?;
            order.extend(part.iter().rev().filter_map(|cell| cell.group.checked_sub(1)));
        }
        Ok(order)
    }

    /// Returns `None` if the table must grow first.
    #[inline]
    fn probe(&mut self, hash: u32, key: &[Datum]) -> Option<(usize, bool)> {
        let (mask, mut distance) = (self.mask(), 0);
        loop {
            let at = (hash as usize + distance) & mask;
            let cell = self.cells[at];
            if cell.group == 0 {
                return self.add(at, hash, key);
            }
            if let Some(group) = self.group_in(cell, hash, key) {
                return Some((group, false));
            }
            if distance > at.wrapping_sub(cell.hash as usize) & mask {
                return self.add(at, hash, key);
            }
            distance += 1;
            if distance > LONGEST_SEARCH && !self.is_sparse() {
                return None;
            }
        }
    }

    /// The cells from `at` up to the next empty one move on by one.
    fn add(&mut self, at: usize, hash: u32, key: &[Datum]) -> Option<(usize, bool)> {
        let mask = self.mask();
        let moved = (at..).take_while(|it| self.cells[it & mask].group != 0).count();
        if moved > LONGEST_SHIFT + 1 && !self.is_sparse() {
            return None;
        }
        (at..at + moved).rev().for_each(|it| self.cells[(it + 1) & mask] = self.cells[it & mask]);
        self.keys.push(key.iter().cloned());
        self.cells[at] = Cell { hash, group: self.keys.len() as u32 };
        Some((self.keys.len() - 1, true))
    }

    /// The cells are copied from the first that no search has wrapped around to.
    #[cold]
    fn grow(&mut self) {
        let old = self.resize(2 * self.size());
        let mask = self.mask();
        let start = old.iter().enumerate().position(|(at, cell)| cell.group == 0 || cell.hash as usize & mask == at);
        let (before, after) = old.split_at(start.unwrap_or(0));
        for cell in after.iter().chain(before).filter(|cell| cell.group != 0) {
            let mut at = cell.hash as usize & mask;
            while self.cells[at].group != 0 {
                at = (at + 1) & mask;
            }
            self.cells[at] = *cell;
        }
    }

    /// Returns the old cells.
    fn resize(&mut self, size: usize) -> Vec<Cell> {
        self.capacity = (size as f64 * FILL_FACTOR) as usize;
        std::mem::replace(&mut self.cells, vec![Cell::default(); size])
    }

    #[inline]
    fn group_in(&self, cell: Cell, hash: u32, key: &[Datum]) -> Option<usize> {
        let group = cell.group as usize - 1;
        (cell.hash == hash && self.keys.row(group) == key).then_some(group)
    }

    fn is_sparse(&self) -> bool {
        10 * self.keys.len() < self.size()
    }

    #[inline]
    fn mask(&self) -> usize {
        self.cells.len() - 1
    }
}

/// The hash of the key is stirred once more, by the last step of MurmurHash3.
#[inline]
fn hash(key: &[Datum]) -> u32 {
    let stir = |hash: u32, (shift, factor): (u32, u32)| (hash ^ hash >> shift).wrapping_mul(factor);
    [(16, 0x85eb_ca6b), (13, 0xc2b2_ae35), (16, 1)].into_iter().fold(key_hash(key), stir)
}
