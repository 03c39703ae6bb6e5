//! A slotted page. It keeps PostgreSQL's accounts, so that it is full when PostgreSQL's would be, but it takes only the
//! memory that its rows need.
//!
//! Of 8,192 bytes the header takes 24, each line pointer 4, and each tuple its length rounded up to 8. A row of two
//! `int`s is 32 bytes long, so 226 of them fit.

use tuplock_base::{CommandId, Result, Tid, Xid, bail};

use super::rows::{Arena, NewRow, RowBuffer};
use super::tuple::{Hint, Successor, Tuple};
use super::xmax::Xmax;

pub(super) const PAGE_SIZE: usize = 8192;
const HEADER_SIZE: usize = 24;
pub(super) const LINE_POINTER_SIZE: usize = 4;
const MIN_TUPLE_SIZE: usize = 24;
pub(super) const MAX_TUPLE_SIZE: usize = 8160;
pub(super) const MAX_TUPLES: usize = (PAGE_SIZE - HEADER_SIZE) / (MIN_TUPLE_SIZE + LINE_POINTER_SIZE);
const FEW_TUPLES: usize = 16;

/// The room that a row takes on a page, not counting its line pointer.
pub(super) fn tuple_size(row: NewRow<'_>) -> Result<u16> {
    let size = row.stored_len.max(MIN_TUPLE_SIZE).saturating_add(7) & !7;
    if size > MAX_TUPLE_SIZE {
        bail!(PROGRAM_LIMIT_EXCEEDED, "row is too big: size {size}, maximum size {MAX_TUPLE_SIZE}");
    }
    Ok(size as u16)
}

#[derive(Clone, Debug)]
pub(super) enum LinePointer {
    Normal(Tuple),
    /// The root of a HOT chain whose first tuples are gone. The chain goes on at this item.
    Redirect(u16),
    /// The tuple is gone, but index entries may still point here.
    Dead,
    Unused,
}

/// Vacuum's change to a tuple whose xids are old enough.
#[derive(Clone, Copy, Debug)]
pub(super) enum Freeze {
    Xmin,
    Xmax,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Page {
    items: Vec<LinePointer>,
    arena: Arena,
    /// The sum of the tuples' sizes.
    used: u16,
    unused_items: u16,
    /// The oldest xid that has updated or deleted here since the last pruning.
    prune_xid: Option<Xid>,
    /// An update found no room here.
    overflowed: bool,
    /// The page's bit in the visibility map.
    all_visible: bool,
}

impl Page {
    #[inline]
    pub fn item(&self, item: u16) -> &LinePointer {
        self.items.get(usize::from(item).wrapping_sub(1)).unwrap_or(&LinePointer::Unused)
    }

    pub fn items(&self) -> impl Iterator<Item = (u16, &LinePointer)> {
        self.items.iter().enumerate().map(|(index, pointer)| (index as u16 + 1, pointer))
    }

    #[inline]
    pub fn tuple(&self, item: u16) -> Option<&Tuple> {
        match self.item(item) {
            LinePointer::Normal(tuple) => Some(tuple),
            _ => None,
        }
    }

    pub fn tuples(&self) -> impl Iterator<Item = (u16, &Tuple)> {
        self.items().filter_map(|(item, pointer)| match pointer {
            LinePointer::Normal(tuple) => Some((item, tuple)),
            _ => None,
        })
    }

    pub fn bytes(&self, tuple: &Tuple) -> &[u8] {
        self.arena.get(tuple.span)
    }

    #[inline]
    pub fn copy_out(&self, tid: Tid, tuple: &Tuple, buffer: &mut RowBuffer) {
        buffer.push(tid, tuple.header(), &self.arena, tuple.span);
    }

    /// Copies out the wanted tuples. One copy of all the page's bytes is quicker than one for each row.
    #[inline]
    pub fn copy_all_out(&self, page: u32, is_wanted: impl Fn(&Tuple) -> bool, buffer: &mut RowBuffer) {
        let wanted = self.tuples().filter(|(_, tuple)| is_wanted(tuple));
        buffer.fill(&self.arena, wanted.map(|(item, tuple)| (Tid { page, item }, tuple.header(), tuple.span)));
    }

    pub fn is_empty(&self) -> bool {
        usize::from(self.unused_items) == self.items.len()
    }

    /// The size of the largest tuple that fits.
    pub fn free_space(&self) -> usize {
        if self.items.len() >= MAX_TUPLES && self.unused_items == 0 {
            return 0;
        }
        (PAGE_SIZE - HEADER_SIZE - usize::from(self.used)).saturating_sub((self.items.len() + 1) * LINE_POINTER_SIZE)
    }

    pub fn prune_xid(&self) -> Option<Xid> {
        self.prune_xid
    }

    pub fn has_overflowed(&self) -> bool {
        self.overflowed
    }

    pub fn is_all_visible(&self) -> bool {
        self.all_visible
    }

    pub fn mark_all_visible(&mut self) {
        self.all_visible = true;
    }

    /// Stores a tuple that fits, at the first unused line pointer or else a new one.
    pub fn add(&mut self, mut tuple: Tuple, bytes: &[u8]) -> u16 {
        self.all_visible = false;
        let expected = self.expected(&tuple);
        self.arena.expect(bytes, expected);
        tuple.span = self.arena.push(bytes);
        self.used += tuple.size;
        if self.unused_items > 0
            && let Some(index) = self.items.iter().position(|item| matches!(item, LinePointer::Unused))
        {
            self.unused_items -= 1;
            self.items[index] = LinePointer::Normal(tuple);
            return index as u16 + 1;
        }
        self.push(LinePointer::Normal(tuple), expected);
        self.items.len() as u16
    }

    /// Stores a tuple at a given item. Returns `None` if that is taken, or the tuple cannot fit.
    pub fn restore(&mut self, item: u16, mut tuple: Tuple, bytes: &[u8]) -> Option<()> {
        self.all_visible = false;
        let expected = self.expected(&tuple);
        self.arena.expect(bytes, expected);
        self.used = Some(self.used + tuple.size).filter(|used| usize::from(*used) <= PAGE_SIZE - HEADER_SIZE)?;
        tuple.span = self.arena.push(bytes);
        self.occupy(item, LinePointer::Normal(tuple), expected)
    }

    /// Makes an unused item the root of the HOT chain that goes on at `item`.
    pub fn restore_root(&mut self, root: u16, item: u16) -> Option<()> {
        self.occupy(root, LinePointer::Redirect(item), 1)
    }

    fn occupy(&mut self, item: u16, pointer: LinePointer, expected: usize) -> Option<()> {
        let index = usize::from(item).checked_sub(1).filter(|_| matches!(self.item(item), LinePointer::Unused))?;
        if let Some(skipped) = index.checked_sub(self.items.len()) {
            self.unused_items += skipped as u16;
            self.items.resize(index, LinePointer::Unused);
            self.push(pointer, expected);
        } else {
            self.unused_items -= 1;
            self.items[index] = pointer;
        }
        Some(())
    }

    /// How many tuples like this one to allocate for: all that fit, unless the page has only a few so far.
    fn expected(&self, tuple: &Tuple) -> usize {
        let fitting = self.free_space() / (usize::from(tuple.size) + LINE_POINTER_SIZE) + 1;
        if self.items.len() < FEW_TUPLES { fitting.min(self.items.len().max(2)) } else { fitting }
    }

    fn push(&mut self, pointer: LinePointer, expected: usize) {
        if self.items.len() == self.items.capacity() {
            self.items.reserve_exact(expected);
        }
        self.items.push(pointer);
    }

    /// Records a row lock.
    pub fn lock(&mut self, item: u16, xmax: Xmax) {
        self.edit(item, |tuple| tuple.set_xmax(Some(xmax)));
    }

    /// Records that a command of `xid` deleted a tuple or, with a successor, updated it.
    pub fn retire(&mut self, item: u16, xmax: Xmax, (xid, cmax): (Xid, CommandId), successor: Option<Successor>) {
        self.note_prunable(xid);
        self.edit(item, |tuple| {
            tuple.set_xmax(Some(xmax));
            tuple.set_successor(successor);
            tuple.cmax = cmax;
        });
    }

    /// Sets a ctid alone: to confirm a speculative tuple, or to mend a chain in a rewritten heap.
    pub fn link(&mut self, item: u16, successor: Option<Successor>) {
        self.edit(item, |tuple| tuple.set_successor(successor));
    }

    /// Makes a speculative tuple of `xid` dead at once, as if that transaction had aborted.
    pub fn revoke(&mut self, item: u16, xid: Xid) {
        self.note_prunable(xid);
        self.edit(item, |tuple| {
            tuple.set_successor(None);
            tuple.hint(Hint::XminAborted);
        });
    }

    pub fn freeze(&mut self, item: u16, freeze: Freeze) {
        self.edit(item, |tuple| match freeze {
            Freeze::Xmin => tuple.freeze_xmin(),
            Freeze::Xmax => tuple.set_xmax(None),
        });
    }

    pub fn note_overflow(&mut self) {
        self.overflowed = true;
    }

    /// Ends a pruning, which leaves `prune_xid` as the next reason for one.
    pub fn pruned(&mut self, prune_xid: Option<Xid>) {
        (self.prune_xid, self.overflowed) = (prune_xid, false);
    }

    /// Replaces line pointers with ones that have no tuple, and gives back the room. Unused line pointers at the end
    /// are dropped, down to `min_items`.
    pub fn reclaim(&mut self, changes: impl IntoIterator<Item = (u16, LinePointer)>, min_items: usize) {
        for (item, pointer) in changes {
            self.items[usize::from(item) - 1] = pointer;
        }
        while self.items.len() > min_items && matches!(self.items.last(), Some(LinePointer::Unused)) {
            self.items.pop();
        }
        let mut spans = Vec::with_capacity(self.items.len());
        (self.used, self.unused_items) = (0, 0);
        for item in &mut self.items {
            match item {
                LinePointer::Normal(tuple) => {
                    self.used += tuple.size;
                    spans.push(&mut tuple.span);
                }
                LinePointer::Unused => self.unused_items += 1,
                LinePointer::Redirect(_) | LinePointer::Dead => {}
            }
        }
        self.arena.keep_only(spans);
    }

    fn note_prunable(&mut self, xid: Xid) {
        self.all_visible = false;
        self.prune_xid = Some(self.prune_xid.map_or(xid, |oldest| oldest.min(xid)));
    }

    fn edit(&mut self, item: u16, change: impl FnOnce(&mut Tuple)) {
        if let LinePointer::Normal(tuple) = &mut self.items[usize::from(item) - 1] {
            change(tuple);
        }
    }
}
