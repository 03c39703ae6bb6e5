//! Puts stored rows in the frame. Only the columns that the statement reads are decoded.

use tuplock_backend::Backend;
use tuplock_base::Oid;
use tuplock_catalog::tree::SystemColumn;
use tuplock_catalog::{Column, ColumnMap};
use tuplock_planner::{Scan, Slot};
use tuplock_storage::{HeapScan, Row};
use tuplock_types::{Datum, row};

use super::Execution;
use super::eval::IntegerTest;
use crate::table::{read_column, system_value};

pub struct Loader<'a> {
    execution: &'a Execution,
    table: Oid,
    columns: &'a [Column],
    /// This is set only if the stored columns are in another order than the statement knows.
    places: Option<&'a ColumnMap>,
    node: i32,
    own: &'a [(usize, Slot)],
    system: &'a [(usize, Slot)],
}

impl<'a> Loader<'a> {
    pub fn new(execution: &'a Execution, backend: &Backend, scan: &'a Scan) -> Loader<'a> {
        let columns = execution.shared.layout.columns(scan.source);
        let (own, system) =
            columns.split_at(columns.partition_point(|(column, _)| SystemColumn::at(*column).is_none()));
        let (table, columns) = (scan.relation.oid, &scan.relation.columns);
        let places = scan.root.as_deref().filter(|it| !it.keeps_places);
        Loader { execution, table, columns, places, node: backend.node_id(), own, system }
    }

    pub fn load(&self, row: Row<'_>) {
        let frame = &mut self.execution.frame.borrow_mut()[..];
        self.load_own(frame, row.bytes);
        self.load_system(frame, row);
    }

    /// Whether [`Loader::load_next`] can be used. It loads system columns only for the rows that pass.
    pub(crate) fn can_apply(&self, test: &IntegerTest) -> bool {
        self.system.iter().all(|(_, slot)| *slot != test.slot)
    }

    /// The page's next row that passes the test, if it has one.
    #[inline(always)]
    pub(crate) fn load_next(&self, rows: &mut HeapScan, test: Option<&IntegerTest>, count: &mut i64) -> bool {
        let frame = &mut self.execution.frame.borrow_mut()[..];
        while let Some(Row { bytes, .. }) = rows.next_on_page() {
            *count += 1;
            self.load_own(frame, bytes);
            if test.is_none_or(|test| test.holds(frame)) {
                if !self.system.is_empty() {
                    rows.current().into_iter().for_each(|row| self.load_system(frame, row));
                }
                return true;
            }
        }
        false
    }

    #[inline(always)]
    fn load_own(&self, frame: &mut [Datum], bytes: &[u8]) {
        let (mut stored, mut next, columns) = (row::Reader::new(bytes), 0, self.columns);
        match self.places {
            Some(places) => self.load_reordered(frame, stored, places),
            None => {
                for &(column, slot) in self.own {
                    read_column(&mut stored, column - next, &columns[column], &mut frame[slot.0]);
                    next = column + 1;
                }
            }
        }
    }

    #[inline(never)]
    fn load_reordered(&self, frame: &mut [Datum], stored: row::Reader<'_>, places: &ColumnMap) {
        for &(column, slot) in self.own {
            let own = places.column(column);
            read_column(&mut stored.clone(), own, &self.columns[own], &mut frame[slot.0]);
        }
    }

    #[inline(never)]
    fn load_system(&self, frame: &mut [Datum], row: Row<'_>) {
        for (column, slot) in self.system.iter().filter_map(|(at, slot)| Some((SystemColumn::at(*at)?, slot))) {
            frame[slot.0] = system_value(column, self.node, self.table, row.tid, Some(row.header));
        }
    }
}
