//! The visibility map: which pages hold only tuples that every snapshot sees.
//!
//! Vacuum and `COPY FREEZE` mark such a page. An insert, update or delete clears the mark, but a row lock does not. An
//! index-only scan on PostgreSQL does not visit a marked page, so it prunes nothing there, and a serializable one can
//! lock only the page as a whole. Index entries here cannot be decoded, so the values still come from the page.

use tuplock_base::{Result, Tid};

use super::page::{Freeze, LinePointer, Page};
use super::visibility::Liveness;
use super::{Heap, Horizon, Relation, RowBuffer, Visibility};
use crate::Xact;

impl Page {
    /// Marks the page if it is all visible. A dead line pointer prevents that, since index entries still lead to it.
    pub fn mark_if_all_visible(&mut self, xact: &Xact, horizon: Horizon) {
        let is_visible = |(_, pointer): (u16, &LinePointer)| match pointer {
            LinePointer::Normal(tuple) => {
                tuple.liveness(xact, horizon) == Liveness::Live
                    && (tuple.is_frozen() || horizon.is_past(xact, tuple.xmin))
            }
            LinePointer::Dead => false,
            LinePointer::Redirect(_) | LinePointer::Unused => true,
        };
        if !self.is_all_visible() && self.items().all(is_visible) {
            self.mark_all_visible();
        }
    }
}

impl Heap {
    /// Counts the marked pages for `relallvisible`. It looks at every page.
    pub fn all_visible_pages(&self) -> u32 {
        let is_marked = |number: &u32| self.pages.observe(*number).is_some_and(|page| page.is_all_visible());
        (0..self.page_count()).filter(is_marked).count() as u32
    }

    /// Shows a row that was just inserted to every snapshot, as `COPY FREEZE` does. It is only for a heap that the
    /// current level [has created](Xact::has_just_created), since no abort can take the row back.
    pub fn freeze_new_row(&self, xact: &Xact, tid: Tid) {
        let mut page = self.pages.write(xact, tid.page);
        page.freeze(tid.item, Freeze::Xmin);
        page.mark_if_all_visible(xact, Horizon::Shared);
    }

    /// Copies the row of an index entry into `buffer`, and returns true, if its page is marked.
    pub(crate) fn read_if_all_visible(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        root: Tid,
        visibility: Visibility<'_>,
        buffer: &mut RowBuffer,
    ) -> Result<bool> {
        let page = self.pages.contains(root.page).then(|| self.pages.read(xact, root.page));
        let Some(page) = page.filter(|page| page.is_all_visible()) else { return Ok(false) };
        // Vacuum may have freed the tid since the entry was read.
        let Some((item, tuple)) = page.hot_chain(xact, root.item).next() else { return Ok(false) };
        if let Some(reader) = xact.reader(relation, visibility) {
            reader.lock(reader.table.page(root.page))?;
        }
        buffer.clear();
        page.copy_out(Tid { item, ..root }, tuple, buffer);
        Ok(true)
    }
}
