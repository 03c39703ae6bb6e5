//! How large tables, indexes and values are taken to be.

use std::sync::Arc;

use tuplock_base::Result;
use tuplock_catalog::{Column, ColumnStatistics, Coverage, Index, Relation, Statistics};
use tuplock_types::{Type, Typmod};

use crate::PlannerContext;

const NEW_TABLE_PAGES: u32 = 10;
/// These are in bytes. The room on a page is what its header leaves.
const PAGE_ROOM: usize = 8168;
const TUPLE_HEADER: usize = 24;
const INDEX_TUPLE_HEADER: usize = 8;
const LINE_POINTER: usize = 4;
const USUAL_WIDTH: usize = 32;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct TableSize {
    pub pages: f64,
    pub tuples: f64,
    /// The share of the pages that an index-only scan need not visit.
    pub all_visible: f64,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct IndexSize {
    pub pages: f64,
    pub tuples: f64,
    /// The number of levels above the leaves.
    pub height: u32,
}

impl TableSize {
    /// Scales the last count to the pages that the heap has now. A table never counted is taken to have ten or more.
    pub fn of(context: &dyn PlannerContext, table: &Relation) -> Result<TableSize> {
        let counted = context.counts(table);
        let by_width = || tuples_per_page(table, table.number("fillfactor").unwrap_or(100)).max(1.0);
        let mut pages = match imported_pages(context, counted) {
            _ if !table.has_heap() => return Ok(TableSize::default()),
            // A count of tuples can be imported without one of pages.
            Some(0) => (counted.tuples.unwrap_or(0.0) / by_width()).ceil() as u32,
            Some(pages) => pages,
            None => context.pages(table)?,
        };
        // The parent of an inheritance tree is likely to stay empty.
        if pages < NEW_TABLE_PAGES && counted.tuples.is_none() && !context.catalog().has_children(table.oid) {
            pages = NEW_TABLE_PAGES;
        }
        if pages == 0 {
            return Ok(TableSize::default());
        }
        let density = match counted.tuples {
            Some(tuples) if counted.pages > 0 => tuples / f64::from(counted.pages),
            _ => by_width(),
        };
        let pages = f64::from(pages);
        let all_visible = (f64::from(counted.all_visible) / pages).min(1.0);
        Ok(TableSize { pages, tuples: (density * pages).round_ties_even(), all_visible })
    }
}

impl IndexSize {
    pub fn of(context: &dyn PlannerContext, index: &Relation, table: TableSize) -> Result<IndexSize> {
        let (definition, counted) = (index.require_index()?, *index.statistics.lock());
        if index.store.is_none() {
            return Ok(IndexSize::default());
        }
        let (pages, height) = match imported_pages(context, counted).filter(|pages| *pages > 0) {
            Some(pages) => (pages, height_of(pages, counted.tuples.unwrap_or(table.tuples))),
            None if is_new_on_imported_table(context, definition) => shape_for(index, table.tuples),
            None => context.index_shape(index)?,
        };
        let tuples = if definition.predicate.is_some() { partial_tuples(index, counted, pages) } else { table.tuples };
        Ok(IndexSize { pages: pages.into(), tuples: tuples.min(table.tuples), height })
    }
}

/// Returns the pages that another server counted, if they are to be taken at face value.
fn imported_pages(context: &dyn PlannerContext, counted: Statistics) -> Option<u32> {
    // `relpages` is signed, and a negative one is no count.
    (counted.is_imported && counted.pages.cast_signed() >= 0 && context.settings().plan_from_statistics)
        .then_some(counted.pages)
}

/// An index that the other server lacks would have all of its rows, and not just the few that are here.
fn is_new_on_imported_table(context: &dyn PlannerContext, index: &Index) -> bool {
    let is_imported = |table: &Arc<Relation>| imported_pages(context, *table.statistics.lock()).is_some();
    index.predicate.is_none()
        && context.settings().plan_from_statistics
        && context.catalog().relation(index.table).is_some_and(is_imported)
}

/// Returns the pages and the height of a B-tree that was just built with so many entries.
fn shape_for(index: &Relation, tuples: f64) -> (u32, u32) {
    let entry = (INDEX_TUPLE_HEADER + row_width(index)).next_multiple_of(8) + LINE_POINTER;
    let per_page = (PAGE_ROOM * index.number("fillfactor").unwrap_or(90) / 100 / entry).max(2);
    let pages = ((tuples / per_page as f64).ceil() as u32).saturating_add(1);
    (pages, height_of(pages, tuples))
}

/// Guesses the height of a B-tree, whose first page holds no entries.
fn height_of(pages: u32, tuples: f64) -> u32 {
    // An inner page is filled to 70% and a leaf to 90%. Duplicates share a key only in a leaf, so their number
    // is capped at that of the smallest keys.
    let per_leaf = (tuples / f64::from(pages.saturating_sub(1).max(1))).clamp(3.0, 366.0);
    let (mut level, mut height) = (f64::from(pages.saturating_sub(1)), 0);
    while level > 1.0 {
        level = (level / (per_leaf * 7.0 / 9.0)).ceil();
        height += 1;
    }
    height
}

/// Scales the last count of a partial index, apart from its first page.
fn partial_tuples(index: &Relation, counted: Statistics, pages: u32) -> f64 {
    let density = match counted.tuples {
        Some(tuples) if counted.pages > 1 => tuples / f64::from(counted.pages - 1),
        _ => tuples_per_page(index, 100),
    };
    (density * f64::from(pages.saturating_sub(counted.pages.min(1)))).round_ties_even()
}

fn tuples_per_page(relation: &Relation, fillfactor: usize) -> f64 {
    (PAGE_ROOM * fillfactor / 100 / (TUPLE_HEADER + LINE_POINTER + row_width(relation))) as f64
}

/// Returns how many bytes the values of a row are taken to need.
pub fn row_width(relation: &Relation) -> usize {
    relation.live_columns().map(|(_, column)| column_width(column)).sum()
}

/// Returns the average width that `ANALYZE` found in the table's own rows, or else that of the type.
pub fn column_width(column: &Column) -> usize {
    match column.statistics.as_ref().map(|it| it.width) {
        Some(width @ 1..) => width as usize,
        _ => type_width(column.ty, column.typmod),
    }
}

/// Returns the statistics of a table's column, or of an index's key that is an expression.
pub fn column_statistics(
    _context: &dyn PlannerContext,
    relation: &Relation,
    column: usize,
    coverage: Coverage,
) -> Option<Arc<ColumnStatistics>> {
    relation.columns.get(column)?.statistics_of(coverage).cloned()
}

/// Returns how many bytes a value is taken to need if there are no statistics.
pub fn type_width(ty: Type, typmod: Typmod) -> usize {
    if let Ok(fixed) = usize::try_from(ty.length()) {
        return fixed;
    }
    let Some(most) = tuplock_types::size_limit(ty, typmod) else { return USUAL_WIDTH };
    // Only `char` is padded. Other values are taken to use half of the room beyond the usual width.
    if ty == Type::BPCHAR || most <= USUAL_WIDTH { most } else { USUAL_WIDTH + (most.min(1000) - USUAL_WIDTH) / 2 }
}
