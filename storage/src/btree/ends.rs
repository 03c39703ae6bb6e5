//! The row at either end of an index, from which the planner learns the real range of a column.

use super::{BTree, ScanDirection, split};
use crate::{Heap, Row, RowBuffer, Xact};

/// An estimate is not worth passing more dead entries than this.
const MOST_ENTRIES: usize = 10_000;

impl BTree {
    /// Returns the first row that is not dead among the keys whose first byte is `first`, which must not be the
    /// greatest. It takes no predicate lock, tells no observer, and removes no entry.
    pub fn glance_at_end<'b>(
        &self,
        xact: &Xact,
        heap: &Heap,
        first: u8,
        direction: ScanDirection,
        buffer: &'b mut RowBuffer,
    ) -> Option<Row<'b>> {
        let (tree, low, high) = (self.tree.observe(), [first], [first + 1]);
        let mut search = |entries: &mut dyn Iterator<Item = &[u8]>| {
            let mut entries = entries.take_while(|entry| entry.starts_with(&low)).take(MOST_ENTRIES);
            entries.find_map(|entry| heap.glance_at_chain(xact, split(entry).1, buffer))
        };
        match direction {
            ScanDirection::Forward => search(&mut tree.between(&low, &high)),
            ScanDirection::Backward => search(&mut tree.descending_below(&high)),
        }?;
        buffer.get(0)
    }
}
