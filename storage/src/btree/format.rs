//! What a B-tree must be told about its keys, to fill its pages as PostgreSQL does.

use super::{Entry, just_after, split};

/// A pivot that needs a tid to separate equal keys is this much larger.
pub(super) const PIVOT_TID_SIZE: u16 = 8;

#[derive(Clone, Copy, Debug)]
pub struct IndexOptions {
    pub key_columns: usize,
    pub has_included_columns: bool,
    pub is_unique: bool,
    /// The percentage of a leaf that a build, or a split of the last leaf, fills.
    pub fillfactor: u8,
    /// Whether entries with equal keys may share a posting list.
    pub deduplicates: bool,
}

/// The layer that knows the types of an index. Only a build and a full page ask it about keys.
pub trait IndexFormat {
    fn name(&self) -> &str;

    fn options(&self) -> IndexOptions;

    /// Returns how many of `bytes` belong to the key column at `position`, which starts them, if that can be told.
    fn column_length(&self, position: usize, bytes: &[u8]) -> Option<usize>;

    /// Returns about how large PostgreSQL's index tuple for these leading key columns is.
    fn tuple_size(&self, columns: &[u8]) -> u16;
}

/// A key to be added.
#[derive(Clone, Copy, Debug)]
pub struct NewKey<'a> {
    pub bytes: &'a [u8],
    /// The size of PostgreSQL's index tuple for it, with header and padding.
    pub size: u16,
    /// It is for the new version of a row, and the update has set none of the key's columns.
    pub is_unchanged: bool,
}

impl NewKey<'_> {
    pub fn new(bytes: &[u8], size: u16) -> NewKey<'_> {
        NewKey { bytes, size, is_unchanged: false }
    }
}

/// Compares entries column by column.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a> {
    format: &'a dyn IndexFormat,
    pub options: IndexOptions,
}

/// The string that separates two neighbouring pages, and the size of PostgreSQL's tuple for it.
pub(super) struct Pivot {
    pub bound: Entry,
    pub size: u16,
}

impl<'a> Columns<'a> {
    pub fn of(format: &'a dyn IndexFormat) -> Columns<'a> {
        Columns { format, options: format.options() }
    }

    /// Returns how many columns it takes to tell two entries apart. The tid counts as one after the last.
    pub fn needed(self, left: &[u8], right: &[u8]) -> usize {
        self.distinguishing(left, right).map_or(self.options.key_columns + 1, |(count, _)| count)
    }

    /// Returns the leading columns of `right` up to the first that differs from `left`, and their number.
    fn distinguishing<'e>(self, left: &[u8], right: &'e [u8]) -> Option<(usize, &'e [u8])> {
        let (left, right) = (split(left).0, split(right).0);
        let (differs_at, mut end) = (left.iter().zip(right).position(|(a, b)| a != b)?, 0);
        for count in 1..self.options.key_columns {
            let Some(length) = self.format.column_length(count - 1, &right[end..]) else { break };
            end += length;
            if end > differs_at {
                return Some((count, &right[..end]));
            }
        }
        Some((self.options.key_columns, right))
    }

    /// A pivot keeps only the columns that it needs. `size` is that of the tuple of `right`.
    pub fn pivot(self, left: &[u8], right: &[u8], size: u16) -> Pivot {
        let key = split(right).0;
        let size_of = |columns: &[u8]| match columns.len() < key.len() || self.options.has_included_columns {
            true => self.format.tuple_size(columns).min(size),
            false => size,
        };
        match self.distinguishing(left, right) {
            Some((_, columns)) => Pivot { bound: columns.into(), size: size_of(columns) },
            None => Pivot { bound: just_after(left), size: size_of(key) + PIVOT_TID_SIZE },
        }
    }
}
