//! Rows as callers hand them in and get them back, and the packing of their bytes.

use std::sync::Arc;

use tuplock_base::{CommandId, Tid, Xid};

/// Longer rows are shared rather than copied, much as PostgreSQL keeps them out of line.
const LONGEST_PACKED_ROW: usize = 4096;

/// A row to be stored.
#[derive(Clone, Copy, Debug)]
pub struct NewRow<'a> {
    pub bytes: &'a [u8],
    /// The length of PostgreSQL's tuple for it (`lp_len`): header, null bitmap and data, after any TOASTing. This
    /// decides where the row goes, however long `bytes` is.
    pub stored_len: usize,
}

/// The system columns of a row version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SystemColumns {
    pub xmin: Xid,
    /// Xmax as the column shows it: zero, an xid or a multixact, whether or not it still means anything.
    pub xmax: u32,
    /// What both `cmin` and `cmax` show: the deleting command if there is one, else the inserting one.
    pub command: CommandId,
}

#[derive(Clone, Copy, Debug)]
pub struct Row<'a> {
    pub tid: Tid,
    pub header: SystemColumns,
    pub bytes: &'a [u8],
}

/// Where in an [`Arena`] a row's bytes are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Span {
    Packed { start: u32, len: u16 },
    Shared(u32),
}

/// The bytes of at most a page's worth of rows, with no allocation per row.
#[derive(Clone, Debug, Default)]
pub(super) struct Arena {
    packed: Vec<u8>,
    shared: Vec<Arc<[u8]>>,
}

impl Arena {
    #[inline]
    pub fn get(&self, span: Span) -> &[u8] {
        match span {
            Span::Packed { start, len } => &self.packed[start as usize..][..len as usize],
            Span::Shared(index) => &self.shared[index as usize],
        }
    }

    #[inline]
    pub fn push(&mut self, bytes: &[u8]) -> Span {
        if bytes.len() > LONGEST_PACKED_ROW {
            return self.share(bytes.into());
        }
        let start = self.packed.len() as u32;
        self.packed.extend_from_slice(bytes);
        Span::Packed { start, len: bytes.len() as u16 }
    }

    #[inline(always)]
    pub fn copy(&mut self, source: &Arena, span: Span) -> Span {
        match span {
            Span::Packed { .. } => self.push(source.get(span)),
            Span::Shared(index) => self.share(source.shared[index as usize].clone()),
        }
    }

    /// If the arena has no room for a row, this makes room for `count` rows like it.
    pub fn expect(&mut self, bytes: &[u8], count: usize) {
        if self.packed.capacity() - self.packed.len() < bytes.len() && bytes.len() <= LONGEST_PACKED_ROW {
            self.packed.reserve_exact(bytes.len() * count);
        }
    }

    /// Moves these rows together, and forgets all others.
    pub fn keep_only(&mut self, mut spans: Vec<&mut Span>) {
        spans.sort_unstable();
        let (mut end, shared) = (0, std::mem::take(&mut self.shared));
        for span in spans {
            match span {
                Span::Packed { start, len } => {
                    let from = std::mem::replace(start, end as u32) as usize;
                    if from != end {
                        self.packed.copy_within(from..from + usize::from(*len), end);
                    }
                    end += usize::from(*len);
                }
                Span::Shared(index) => *span = self.share(shared[*index as usize].clone()),
            }
        }
        self.packed.truncate(end);
        if end == 0 {
            self.packed.shrink_to_fit();
        }
    }

    #[cold]
    fn share(&mut self, bytes: Arc<[u8]>) -> Span {
        self.shared.push(bytes);
        Span::Shared(self.shared.len() as u32 - 1)
    }
}

/// Rows copied off a page, so that no latch is held while they are used. Each read replaces its contents.
#[derive(Debug, Default)]
pub struct RowBuffer {
    rows: Vec<(Tid, SystemColumns, Span)>,
    arena: Arena,
}

impl RowBuffer {
    #[inline]
    pub fn get(&self, index: usize) -> Option<Row<'_>> {
        self.rows.get(index).map(|&(tid, header, span)| Row { tid, header, bytes: self.arena.get(span) })
    }

    pub fn iter(&self) -> impl Iterator<Item = Row<'_>> {
        (0..).map_while(|index| self.get(index))
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub(super) fn clear(&mut self) {
        self.rows.clear();
        self.arena.packed.clear();
        self.arena.shared.clear();
    }

    /// The buffer must be empty.
    #[inline]
    pub(super) fn fill(&mut self, source: &Arena, rows: impl Iterator<Item = (Tid, SystemColumns, Span)>) {
        self.rows.extend(rows);
        if !self.rows.is_empty() {
            self.arena.packed.clone_from(&source.packed);
            self.arena.shared.clone_from(&source.shared);
        }
    }

    #[inline]
    pub(super) fn push(&mut self, tid: Tid, header: SystemColumns, source: &Arena, span: Span) {
        self.rows.push((tid, header, self.arena.copy(source, span)));
    }
}
