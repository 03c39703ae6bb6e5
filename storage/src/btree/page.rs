//! A page of a B-tree. It keeps PostgreSQL's accounts, so that it is full when PostgreSQL's would be.
//!
//! Of 8,192 bytes, 8,152 are for tuples, their line pointers and the high key. The tuple of an `int` is 16 bytes long, so
//! 407 of them fit. Entries with equal keys may share one tuple, a *posting list*, where each takes 6 bytes. That too is
//! only in the accounts: every entry is stored whole.

use std::ops::Range;

use super::TID_BYTES;

pub(super) const PAGE_SIZE: usize = 8192;
pub(super) const USABLE_SIZE: usize = 8152;
pub(super) const LINE_POINTER_SIZE: usize = 4;
/// The size of a tuple with no key, as the first of an inner page is.
pub(super) const HEADER_SIZE: u16 = 8;

/// The size of an entry's tuple if it stood alone, and whether it is in the posting list of the entry before it.
#[derive(Clone, Copy, Debug)]
struct Item(u16);

impl Item {
    const IS_LISTED: u16 = 1 << 15;

    fn size(self) -> u16 {
        self.0 & !Item::IS_LISTED
    }

    fn is_listed(self) -> bool {
        self.0 & Item::IS_LISTED != 0
    }

    fn set_listed(&mut self, is_listed: bool) {
        self.0 = self.size() | if is_listed { Item::IS_LISTED } else { 0 };
    }
}

/// What PostgreSQL would store as one index tuple: `count` entries from `first` on.
#[derive(Clone, Copy, Debug)]
pub(super) struct Tuple {
    pub first: usize,
    pub count: usize,
    key_size: usize,
}

impl Tuple {
    pub fn end(self) -> usize {
        self.first + self.count
    }

    /// The size of its posting list, if it has one.
    pub fn list_size(self) -> usize {
        if self.count > 1 { (self.count * TID_BYTES).next_multiple_of(8) } else { 0 }
    }

    pub fn size(self) -> usize {
        self.key_size + self.list_size()
    }

    /// What it takes of a page, with its line pointer.
    pub fn room(self) -> usize {
        if self.count == 0 { 0 } else { self.size() + LINE_POINTER_SIZE }
    }

    pub fn with_count(self, count: usize) -> Tuple {
        Tuple { count, ..self }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Page {
    pub number: u32,
    /// The size of the pivot between this page and the next. The last page of a level has none.
    pub high_key: Option<u16>,
    bytes: Vec<u8>,
    /// Where each entry ends, and so the next begins.
    ends: Vec<u32>,
    items: Vec<Item>,
    /// The room that the tuples take.
    used: usize,
}

impl Page {
    pub fn new(number: u32) -> Page {
        Page { number, ..Page::default() }
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |previous| self.ends[previous] as usize)
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.start(index)..self.ends[index] as usize]
    }

    pub fn entries(&self, range: Range<usize>) -> impl DoubleEndedIterator<Item = &[u8]> {
        range.map(|index| self.get(index))
    }

    /// How many entries are less than `probe`.
    pub fn rank(&self, probe: &[u8]) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if self.get(middle) < probe { (middle + 1, high) } else { (low, middle) };
        }
        low
    }

    pub fn search(&self, entry: &[u8]) -> Result<usize, usize> {
        let index = self.rank(entry);
        if index < self.len() && self.get(index) == entry { Ok(index) } else { Err(index) }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// The room for tuples, whether or not it is taken.
    pub fn capacity(&self) -> usize {
        USABLE_SIZE - self.high_key.map_or(0, |size| usize::from(size) + LINE_POINTER_SIZE)
    }

    pub fn has_room_for(&self, size: u16) -> bool {
        self.used + usize::from(size) + LINE_POINTER_SIZE <= self.capacity()
    }

    /// The size that an entry's tuple has without a posting list.
    pub fn key_size(&self, index: usize) -> u16 {
        self.items[index].size()
    }

    /// Returns the tuple that holds an entry.
    pub fn tuple(&self, index: usize) -> Tuple {
        let first = self.items[..=index].iter().rposition(|it| !it.is_listed()).unwrap_or(0);
        let end = index + 1 + self.items[index + 1..].iter().take_while(|it| it.is_listed()).count();
        Tuple { first, count: end - first, key_size: self.key_size(first).into() }
    }

    pub fn tuples(&self) -> impl Iterator<Item = Tuple> {
        let at = |index: usize| (index < self.len()).then(|| self.tuple(index));
        std::iter::successors(at(0), move |tuple| at(tuple.end()))
    }

    /// Adds a tuple, even if it does not fit, and returns its position. An entry that falls inside a posting list takes
    /// the place of the list's last, which then is the new tuple.
    pub fn insert(&mut self, index: usize, entry: &[u8], size: u16) -> usize {
        let (start, old_end) = (self.start(index), self.bytes.len());
        self.make_room(entry.len());
        self.bytes.extend_from_slice(entry);
        self.bytes.copy_within(start..old_end, start + entry.len());
        self.bytes[start..start + entry.len()].copy_from_slice(entry);
        self.ends.insert(index, start as u32);
        self.ends[index..].iter_mut().for_each(|end| *end += entry.len() as u32);
        let Some(listed) = self.items.get(index).copied().filter(|it| it.is_listed()) else {
            self.items.insert(index, Item(size));
            self.used += usize::from(size) + LINE_POINTER_SIZE;
            return index;
        };
        self.items.insert(index, listed);
        self.used += usize::from(listed.size()) + LINE_POINTER_SIZE;
        let last = self.tuple(index).end() - 1;
        self.items[last].set_listed(false);
        last
    }

    /// Grows by a quarter at a time, since a page is soon full and doubling would waste memory.
    fn make_room(&mut self, length: usize) {
        let more = self.len() / 4 + 4;
        if self.bytes.capacity() - self.bytes.len() < length {
            self.bytes.reserve_exact(length + self.bytes.len() / 4);
        }
        if self.len() == self.ends.capacity() {
            self.ends.reserve_exact(more);
            self.items.reserve_exact(more);
        }
    }

    pub fn remove(&mut self, index: usize) {
        let tuple = self.tuple(index);
        self.used -= tuple.room() - tuple.with_count(tuple.count - 1).room();
        // The items of a posting list differ only in that the first is not listed.
        self.items.remove(tuple.end() - 1);
        let range = self.start(index)..self.ends.remove(index) as usize;
        self.ends[index..].iter_mut().for_each(|end| *end -= range.len() as u32);
        self.bytes.drain(range);
        if self.len() * 4 < self.ends.capacity() {
            self.bytes.shrink_to(self.bytes.len() * 2);
            self.ends.shrink_to(self.len() * 2);
            self.items.shrink_to(self.len() * 2);
        }
    }

    /// Makes one posting list of two neighbouring tuples with equal keys.
    pub fn merge(&mut self, left: Tuple, right: Tuple) -> Tuple {
        let merged = left.with_count(left.count + right.count);
        self.used = self.used + merged.room() - left.room() - right.room();
        self.items[right.first..right.end()].fill(Item(left.key_size as u16 | Item::IS_LISTED));
        merged
    }

    /// Moves the tuples from `index` on to a new page, with memory for as many entries as this one had.
    pub fn split_off(&mut self, index: usize, number: u32) -> Page {
        fn tail<T: Copy>(all: &mut Vec<T>, at: usize) -> Vec<T> {
            let mut tail = Vec::with_capacity(all.len());
            tail.extend(all.drain(at..));
            all.shrink_to(at + tail.len());
            tail
        }
        let start = self.start(index);
        let (bytes, ends, items) =
            (tail(&mut self.bytes, start), tail(&mut self.ends, index), tail(&mut self.items, index));
        let mut right = Page { number, high_key: self.high_key, bytes, ends, items, used: 0 };
        right.ends.iter_mut().for_each(|end| *end -= start as u32);
        right.used = right.tuples().map(Tuple::room).sum();
        self.used -= right.used;
        right
    }
}
