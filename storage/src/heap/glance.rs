//! A look at a row version that no transaction notices, to say what a wait is about or to make an estimate.

use tuplock_base::{Tid, Xid};

use super::xmax::Holder;
use super::{Heap, LockStrength, Row, RowBuffer};
use crate::{Node, Visibility, Xact};

impl Heap {
    /// Returns the version at `tid`, whether or not anyone can see it.
    pub fn glance<'b>(&self, tid: Tid, buffer: &'b mut RowBuffer) -> Option<Row<'b>> {
        buffer.clear();
        let page = self.pages.observe(tid.page)?;
        page.copy_out(tid, page.tuple(tid.item)?, buffer);
        buffer.get(0)
    }

    /// If the version's xmax is a multixact, lists the top-level xids of its running members, with their strengths.
    pub fn sharers(&self, node: &Node, tid: Tid) -> Vec<(Xid, LockStrength)> {
        let xmax = self.pages.observe(tid.page).and_then(|page| page.tuple(tid.item)?.xmax());
        let Some(Holder::Multi(id)) = xmax.map(|xmax| xmax.holder) else { return Vec::new() };
        let members = node.multixacts.observe().members(id).to_vec();
        members.iter().filter_map(|it| Some((node.running_top_of(it.xid)?, it.status.strength()))).collect()
    }
}

impl Node {
    pub fn running_top_of(&self, xid: Xid) -> Option<Xid> {
        self.procs.observe().top_of(xid)
    }
}

impl Heap {
    /// Copies into `buffer` the first version in the chain at `root` that some snapshot may still see, if there is one.
    pub(crate) fn glance_at_chain(&self, xact: &Xact, root: Tid, buffer: &mut RowBuffer) -> Option<()> {
        let page = self.pages.observe(root.page)?;
        let (item, tuple) = page.hot_chain(xact, root.item).find(|it| it.1.is_visible(xact, Visibility::NotDead))?;
        buffer.clear();
        page.copy_out(Tid { item, ..root }, tuple, buffer);
        Some(())
    }
}
