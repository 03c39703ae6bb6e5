//! Keeps memory bounded, however long one transaction stops all later ones from being forgotten.
//!
//! The oldest committed transactions are merged into one, which takes over their locks and conflicts, and assumes the
//! worst: it prepared before everyone, and committed with the last of them.

use std::collections::BTreeMap;

use tuplock_base::Xid;

use super::graph::{Id, Moment, XactGraph};

pub(super) const SUMMARY: Id = Id(0);
/// With more ranges than this, each two neighbours become one.
const MAX_RANGES: usize = 1 << 16;

/// The xids of the summarized transactions that wrote, as disjoint ranges. The key is a range's last xid, and the value
/// is its first xid and the earliest `first_out` within it.
#[derive(Default)]
pub(super) struct OldWriters(BTreeMap<Xid, (Xid, Moment)>);

impl OldWriters {
    pub fn first_out(&self, xid: Xid) -> Option<Moment> {
        self.0.range(xid..).next().filter(|(_, (first, _))| *first <= xid).map(|(_, &(_, first_out))| first_out)
    }

    fn add(&mut self, xid: Xid, first_out: Moment) {
        match self.0.range_mut(xid..).next().filter(|(_, (first, _))| *first <= xid) {
            Some((_, (_, earliest))) => *earliest = first_out.min(*earliest),
            None => _ = self.0.insert(xid, (xid, first_out)),
        }
        if self.0.len() > MAX_RANGES {
            let ranges: Vec<_> = std::mem::take(&mut self.0).into_iter().collect();
            for pair in ranges.chunks(2) {
                let ((_, (first, left)), (last, (_, right))) = (pair[0], pair[pair.len() - 1]);
                self.0.insert(last, (first, left.min(right)));
            }
        }
    }

    pub fn forget_below(&mut self, xmin: Xid) {
        while let Some(range) = self.0.first_entry().filter(|range| *range.key() < xmin) {
            range.remove();
        }
    }
}

impl XactGraph {
    pub fn summarize_oldest(&mut self) {
        let Some(id) = self.committed.pop_front() else { return };
        let old = self.get(id);
        let (readers, writers, xids) = (old.conflicts_in.clone(), old.conflicts_out.clone(), old.xids.clone());
        let (committed, ended_before, first_out) = (old.committed, old.ended_before, old.first_out);
        if old.has_written {
            xids.into_iter().for_each(|xid| self.old_writers.add(xid, first_out));
        }
        readers.into_iter().for_each(|reader| self.link(reader, SUMMARY));
        writers.into_iter().for_each(|writer| self.link(SUMMARY, writer));
        self.locks.release_all(id).into_iter().for_each(|target| self.locks.grant(SUMMARY, target));
        let summary = self.get_mut(SUMMARY);
        (summary.committed, summary.ended_before) = (committed, ended_before.max(summary.ended_before));
        self.forget(id);
    }
}
