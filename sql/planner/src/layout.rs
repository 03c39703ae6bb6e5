//! Where each column lives in the frame. Only columns that something reads have a slot.

use tuplock_catalog::tree::{Source, Var};

/// A position in the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot(pub usize);

#[derive(Default)]
pub struct Layout {
    /// Each source has its columns in ascending order, each with its slot.
    columns: Vec<Vec<(usize, Slot)>>,
    size: usize,
}

impl Layout {
    /// Returns the slot of a column, which gets one if it has none.
    pub fn slot(&mut self, var: Var) -> Slot {
        let source = var.source.0 as usize;
        if self.columns.len() <= source {
            self.columns.resize_with(source + 1, Vec::new);
        }
        let columns = &mut self.columns[source];
        match columns.binary_search_by_key(&var.column, |(column, _)| *column) {
            Ok(found) => columns[found].1,
            Err(place) => {
                columns.insert(place, (var.column, Slot(self.size)));
                self.size += 1;
                columns[place].1
            }
        }
    }

    /// A slot that is no column's. It is null when an execution starts.
    pub fn spare(&mut self) -> Slot {
        self.size += 1;
        Slot(self.size - 1)
    }

    /// Returns the slots of the first `width` columns of a source.
    pub fn slots(&mut self, source: Source, width: usize) -> Vec<Slot> {
        (0..width).map(|column| self.slot(Var { source, column })).collect()
    }

    pub fn columns(&self, source: Source) -> &[(usize, Slot)] {
        self.columns.get(source.0 as usize).map_or(&[], Vec::as_slice)
    }

    /// Every slot of these sources.
    pub fn slots_of(&self, sources: &[Source]) -> Vec<Slot> {
        sources.iter().flat_map(|source| self.columns(*source)).map(|(_, slot)| *slot).collect()
    }

    /// Returns the source of each slot.
    pub fn sources(&self) -> Vec<Option<Source>> {
        let mut sources = vec![None; self.size];
        for (source, columns) in (0..).zip(&self.columns) {
            columns.iter().for_each(|(_, slot)| sources[slot.0] = Some(Source(source)));
        }
        sources
    }

    pub fn size(&self) -> usize {
        self.size
    }
}
