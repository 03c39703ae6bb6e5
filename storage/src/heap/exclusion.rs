//! The rows that an exclusion constraint must compare a new row with.
//!
//! An inserter adds its index entry first, and only then looks for other rows, holding no latch. So of two inserters at
//! least one meets the other. If both do, each waits for the other, which is a deadlock that a unique index never has.

use tuplock_base::{Result, Tid};

use super::visibility::{Dirty, InProgress};
use super::{Heap, Probe, Relation, Row, RowBuffer};
use crate::wait::{Purpose, RowWait};
use crate::{WaitPolicy, Xact};

/// A row version that is live, or may turn out to be.
#[derive(Clone, Copy, Debug)]
pub struct Contender {
    pub tid: Tid,
    decider: Option<InProgress>,
}

impl Contender {
    /// Whether another transaction is still inserting or deleting it.
    pub fn is_undecided(self) -> bool {
        self.decider.is_some()
    }

    /// Of two speculative inserters that meet, the older waits while the younger backs off. Otherwise both could back off
    /// and meet again forever.
    pub fn is_younger_speculation(self, xact: &Xact) -> bool {
        matches!(self.decider, Some(InProgress::Speculation { xid, .. }) if xact.top_xid().is_some_and(|own| own < xid))
    }

    pub async fn await_decision(self, xact: &Xact, table: Relation<'_>) -> Result<()> {
        let Some(decider) = self.decider else { return Ok(()) };
        let wait = RowWait {
            relation: table.name,
            tid: self.tid,
            purpose: Purpose::CheckExclusion,
            policy: WaitPolicy::Block,
        };
        wait.for_decision(xact, decider).await
    }
}

impl Heap {
    /// Finds the contender in the HOT chain at `root`, if it has one.
    pub fn contender<'b>(
        &self,
        xact: &Xact,
        relation: Relation<'_>,
        root: Tid,
        buffer: &'b mut RowBuffer,
    ) -> Option<(Contender, Row<'b>)> {
        buffer.clear();
        let found = self.search_chain(xact, relation, (root, None), |page, tid, tuple| {
            let decider = match tuple.dirty(xact) {
                Dirty::Gone => return None,
                Dirty::Live => None,
                Dirty::Undecided(decider) => Some(decider),
            };
            page.copy_out(tid, tuple, buffer);
            Some(Contender { tid, decider })
        });
        let Probe::Found(contender) = found else { return None };
        Some((contender, buffer.get(0)?))
    }

    /// Lists every tid that an index entry could point at.
    pub fn roots(&self, xact: &Xact) -> Vec<Tid> {
        let mut roots = Vec::new();
        for page in 0..self.page_count() {
            roots.extend(self.pages.read(xact, page).items().map(|(item, _)| Tid { page, item }));
        }
        roots
    }
}
