//! When conflicts make a dangerous structure, and who then fails.
//!
//! `in -> pivot -> out` becomes dangerous with whichever comes last: one of its two conflicts, or the prepare of `out`
//! ahead of the other two. `in` and `out` may be the same transaction.

use std::fmt::Display;

use tuplock_base::{Error, Result, Xid, error};

use super::graph::{Id, Moment, SerializableXact, XactGraph};
use super::summary::SUMMARY;

pub(super) fn failure(reason: impl Display) -> Error {
    error!(SERIALIZATION_FAILURE, "could not serialize access due to read/write dependencies among transactions")
        .detail(format!("Reason code: Canceled on {reason}."))
        .hint("The transaction might succeed if retried.")
}

/// Whether a structure that starts at `first` can be dangerous, given the moment at which its `out` prepared.
fn is_endangered(first: &SerializableXact, out: Moment) -> bool {
    out.has_come() && out <= first.committed && (!first.read_only || out <= first.snapshot)
}

impl XactGraph {
    /// Records the conflict of a reader that has met a change by `xid`.
    pub fn read_past(&mut self, id: Id, xid: Xid) -> Result<()> {
        let Some(&other) = self.by_xid.get(&xid) else { return self.read_past_old(id, xid) };
        let (reader, writer) = (self.get(id), self.get(other));
        let is_harmless = reader.read_only && writer.committed.has_come() && reader.snapshot < writer.first_out;
        if other == id || writer.is_doomed() || is_harmless || reader.conflicts_out.contains(&other) {
            return Ok(());
        }
        if self.would_be_dangerous(reader, writer) {
            if writer.prepared.has_come() {
                return Err(match writer.conflicts_out.contains(&SUMMARY) {
                    true => failure("conflict out to old pivot"),
                    false => failure(format_args!("conflict out to pivot {}, during read", writer.xids[0])),
                });
            }
            writer.verdicts.doom();
        }
        self.link(id, other);
        Ok(())
    }

    /// Handles a writer that has been summarized, or else was not serializable.
    fn read_past_old(&mut self, id: Id, xid: Xid) -> Result<()> {
        let Some(first_out) = self.old_writers.first_out(xid) else { return Ok(()) };
        let reader = self.get(id);
        if is_endangered(reader, first_out) {
            return Err(failure(format_args!("conflict out to old pivot {xid}")));
        }
        if !reader.conflicts_in.is_empty() {
            let reason =
                format_args!("identification as a pivot, with conflict out to old committed transaction {xid}");
            return Err(failure(reason));
        }
        self.link(id, SUMMARY);
        Ok(())
    }

    /// Records the conflicts of a writer with the holders of locks on what it changes.
    pub fn overwrite(&mut self, id: Id, readers: Vec<Id>) -> Result<()> {
        self.get_mut(id).has_written = true;
        for other in readers {
            let (reader, writer) = (self.get(other), self.get(id));
            let overlaps = !reader.committed.has_come() || writer.xmin < reader.ended_before;
            // The summary may have grown since its conflict was judged.
            let is_known = other != SUMMARY && reader.conflicts_out.contains(&id);
            if other == id || !overlaps || reader.is_doomed() || is_known {
                continue;
            }
            if self.would_be_dangerous(reader, writer) {
                return Err(failure("identification as a pivot, during write"));
            }
            self.link(other, id);
        }
        Ok(())
    }

    /// Whether `reader -> writer` would be the first or the second conflict of a dangerous structure.
    fn would_be_dangerous(&self, reader: &SerializableXact, writer: &SerializableXact) -> bool {
        let mut outs = writer.conflicts_out.iter().map(|&out| self.get(out).prepared);
        let mut ins = reader.conflicts_in.iter().map(|&first| self.get(first));
        writer.first_out.has_come()
            || outs.any(|out| out <= writer.committed && is_endangered(reader, out))
            || ins.any(|first| !first.is_doomed() && is_endangered(first, writer.prepared))
    }

    /// The transaction is about to be an `out` that commits first, so it dooms the pivots before it. If such a pivot
    /// has prepared too, only this transaction can still fail.
    pub fn prepare(&mut self, id: Id) -> Result<()> {
        let is_live = |it: &SerializableXact| !it.committed.has_come() && !it.is_doomed();
        let is_first = |&first: &Id| first == id || is_live(self.get(first)) && !self.get(first).read_only;
        for pivot in self.get(id).conflicts_in.iter().map(|&pivot| self.get(pivot)) {
            if is_live(pivot) && pivot.conflicts_in.iter().any(is_first) {
                if pivot.prepared.has_come() {
                    return Err(failure("commit attempt with conflict in from prepared pivot"));
                }
                pivot.verdicts.doom();
            }
        }
        self.get_mut(id).prepared = self.tick();
        Ok(())
    }
}
