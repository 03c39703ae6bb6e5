//! Fills the pages of a new index from left to right, as PostgreSQL's build does.

use super::format::{Columns, IndexFormat, Pivot};
use super::page::{LINE_POINTER_SIZE, PAGE_SIZE, Tuple, USABLE_SIZE};
use super::split_point::INNER_FILL;
use super::tree::Tree;
use super::{PAST, format};

/// A build keeps a posting list within a tenth of a page.
const LARGEST_TUPLE: usize = 812;

pub(super) struct Loader<'a> {
    columns: Columns<'a>,
    /// The last tuple of the last leaf, whose posting list may still grow.
    open: Option<Tuple>,
}

impl<'a> Loader<'a> {
    pub fn new(format: &'a dyn IndexFormat) -> Loader<'a> {
        Loader { columns: Columns::of(format), open: None }
    }

    /// Appends an entry that is greater than all others.
    pub fn push(&mut self, tree: &mut Tree, entry: &[u8], size: u16) {
        let (options, key) = (self.columns.options, super::split(entry).0);
        let can_grow = |list: &Tuple| list.with_count(list.count + 1).size() <= LARGEST_TUPLE;
        let list = self.open.filter(|it| options.deduplicates && !options.is_unique && can_grow(it));
        let list = list.filter(|it| tree.last_page(0).has_key(it.first, key));
        if list.is_none() {
            self.finish(tree);
        }
        let leaf = tree.last_page(0);
        let index = leaf.insert(leaf.len(), entry, size);
        let tuple = leaf.tuple(index);
        self.open = Some(list.map_or(tuple, |list| leaf.merge(list, tuple)));
    }

    /// Closes the last tuple.
    pub fn finish(&mut self, tree: &mut Tree) {
        if let Some(last) = self.open.take() {
            self.turn_page_if_full(tree, 0, last);
        }
    }

    /// If the page was full before it got `last`, then that goes to a new page. So does the tuple before it, whose place
    /// the high key takes.
    fn turn_page_if_full(&self, tree: &mut Tree, level: usize, last: Tuple) {
        let page = tree.last_page(level);
        let Some(previous) = last.first.checked_sub(1).map(|it| page.tuple(it)).filter(|it| it.first > 0) else {
            return;
        };
        let free = (USABLE_SIZE + last.room()).saturating_sub(page.used() + 2 * LINE_POINTER_SIZE);
        let (fillfactor, for_tid) = match level {
            0 => (usize::from(self.columns.options.fillfactor), usize::from(format::PIVOT_TID_SIZE)),
            _ => ((INNER_FILL * 100.0).round() as usize, 0),
        };
        let reserve = PAGE_SIZE * 100usize.saturating_sub(fillfactor) / 100;
        if free < last.size() + for_tid || free + previous.list_size() < reserve {
            let (Pivot { bound, size }, _) = tree.split(level, &[PAST], previous.first, self.columns);
            let parent = tree.last_page(level + 1);
            let index = parent.insert(parent.len(), &bound, size);
            let pivot = parent.tuple(index);
            self.turn_page_if_full(tree, level + 1, pivot);
        }
    }
}
