//! The map as it is after some logs: their changes, sorted, laid over the checkpoint that they follow.

use std::collections::BTreeMap;
use std::ops::Range;

use tuplock_base::Result;

use super::batch::{self, Batch, EntryChange, Kind, Space};
use super::files::{Files, checkpoint_name, log_name};
use super::frame::{Framing, HEADER};

#[derive(Default)]
pub struct Merge {
    base: u64,
    /// The values that the logs put.
    values: Vec<u8>,
    spaces: BTreeMap<Space, Changes>,
    /// Where the sound frames of the last log end.
    pub end: u64,
    pub log_bytes: u64,
}

#[derive(Default)]
struct Changes {
    /// Whether the checkpoint's entries of this space are gone.
    cleared: bool,
    /// The last change to each id, in order. `None` is a deletion.
    entries: Vec<(u64, Option<Range<usize>>)>,
}

impl Merge {
    /// Reads all that the directory had when it was opened.
    pub fn read(files: &Files) -> Result<Merge> {
        Merge::read_logs(files, files.base, files.last, |number| number < files.last)
    }

    pub fn read_sealed(files: &Files, base: u64, last: u64) -> Result<Merge> {
        Merge::read_logs(files, base, last, |_| true)
    }

    fn read_logs(files: &Files, base: u64, last: u64, has_successor: impl Fn(u64) -> bool) -> Result<Merge> {
        let mut merge = Merge { base, ..Merge::default() };
        for number in base..=last {
            merge.end = merge.read_log(files, &log_name(number), has_successor(number))?;
            if files.control.last_stop.is_some_and(|stop| stop.log == number && stop.offset > merge.end) {
                return Err(files.damaged(&log_name(number), merge.end));
            }
            merge.log_bytes += merge.end;
        }
        merge.sort();
        Ok(merge)
    }

    /// Lays changes that are in no log over the rest.
    pub fn amend(&mut self, changes: &Batch) {
        batch::changes(changes.bytes()).flatten().for_each(|(space, change)| self.add(space, change));
        self.sort();
    }

    fn sort(&mut self) {
        for Changes { entries, .. } in self.spaces.values_mut() {
            entries.reverse();
            entries.sort_by_key(|(id, _)| *id);
            entries.dedup_by_key(|(id, _)| *id);
        }
    }

    fn read_log(&mut self, files: &Files, name: &str, has_successor: bool) -> Result<u64> {
        let (bytes, framing) = (files.read(name)?, Framing::new(files.control.salt, name));
        let frame_at = |offset: usize| framing.body(offset as u64, &bytes[offset..]);
        let (mut offset, mut is_sealed) = (0, false);
        while let Some(body) = frame_at(offset) {
            for change in batch::changes(body) {
                let (space, change) = change.ok_or_else(|| files.damaged(name, offset as u64))?;
                self.add(space, change);
            }
            (offset, is_sealed) = (offset + HEADER + body.len(), body.is_empty());
        }
        // No frame begins in the zeros that a log is grown by.
        let written = bytes.iter().rposition(|byte| *byte != 0).map_or(0, |last| last + 1);
        if has_successor && (!is_sealed || written > offset) || (offset..written).any(|at| frame_at(at).is_some()) {
            return Err(files.damaged(name, offset as u64));
        }
        Ok(offset as u64)
    }

    fn add(&mut self, space: Space, change: EntryChange<'_>) {
        let changes = self.spaces.entry(space).or_default();
        match change {
            EntryChange::Put(id, value) => {
                changes.entries.push((id, Some(self.values.len()..self.values.len() + value.len())));
                self.values.extend_from_slice(value);
            }
            EntryChange::Delete(id) => changes.entries.push((id, None)),
            EntryChange::Clear => *changes = Changes { cleared: true, entries: Vec::new() },
        }
    }

    /// Only one frame of the checkpoint is in memory at a time.
    pub fn visit(
        &self,
        files: &Files,
        up_to: Kind,
        mut visit: impl FnMut(Space, u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let spaces = self.spaces.iter().take_while(|(space, _)| space.kind <= up_to);
        let mut newer = spaces
            .flat_map(|(space, changes)| changes.entries.iter().map(|(id, value)| ((*space, *id), value.clone())))
            .map(|(key, value)| (key, value.map(|range| &self.values[range])))
            .peekable();
        self.visit_checkpoint(files, up_to, |space, id, value| {
            let mut kept = Some(value).filter(|_| !self.spaces.get(&space).is_some_and(|it| it.cleared));
            while let Some((key, value)) = newer.next_if(|(key, _)| *key <= (space, id)) {
                kept.take_if(|_| key == (space, id));
                value.map_or(Ok(()), |value| visit(key.0, key.1, value))?;
            }
            kept.map_or(Ok(()), |value| visit(space, id, value))
        })?;
        newer.try_for_each(|((space, id), value)| value.map_or(Ok(()), |value| visit(space, id, value)))
    }

    fn visit_checkpoint(
        &self,
        files: &Files,
        up_to: Kind,
        mut visit: impl FnMut(Space, u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        if self.base == 1 {
            return Ok(());
        }
        let name = checkpoint_name(self.base);
        let failed = |error| files.failed("read", &name, error);
        let mut file = files.disk.open(&name).map_err(failed)?;
        let (framing, size) = (Framing::new(files.control.salt, &name), file.size().map_err(failed)?);
        let (mut offset, mut buffer, mut previous) = (0, Vec::new(), None);
        loop {
            let damaged = move |name: &str| files.damaged(name, offset);
            let body = framing.read(&mut *file, (offset, size), &mut buffer).map_err(failed)?;
            let body = body.ok_or_else(|| damaged(&name))?;
            for change in batch::changes(body) {
                match change {
                    Some((space, _)) if space.kind > up_to => return Ok(()),
                    Some((space, EntryChange::Put(id, value))) if previous.replace((space, id)) < Some((space, id)) => {
                        visit(space, id, value)?
                    }
                    _ => return Err(damaged(&name)),
                }
            }
            offset += (HEADER + body.len()) as u64;
            if body.is_empty() {
                return if offset == size { Ok(()) } else { Err(files.damaged(&name, offset)) };
            }
        }
    }
}
