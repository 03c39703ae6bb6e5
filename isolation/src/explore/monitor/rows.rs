//! The footprints of reading, locking and changing rows.

use std::mem;

use tuplock_base::{Oid, Tid};
use tuplock_lockmgr::{LockMode, ObservedKey};

use super::Watch;
use crate::explore::footprint::{self, READ, READ_WHOLE, Read, Thing, Version, WRITE, WRITE_PART};
use crate::explore::knowledge::Lesson;

const KEY_SHARE: LockMode = LockMode::AccessShare;

impl Watch {
    pub(super) fn snapshot(&mut self) {
        let session = self.turn.session;
        let Some(statement) = &self.parties[session].statement else { return };
        if !mem::replace(&mut self.turn.has_snapshot, true) {
            let by_age = self.knowledge.has(&Lesson::SnapshotAge).then_some(&Read::Database);
            for read in self.knowledge.reads((session, statement.sent.command)).chain(by_age) {
                self.footprint.add_read(read);
                self.turn.has_acted = true;
            }
        }
    }

    /// A read belongs to the step that took its snapshot. That can be any step of this statement that took one.
    pub(super) fn read(&mut self, read: Read) {
        let session = self.turn.session;
        let Some(statement) = &self.parties[session].statement else { return };
        if let Read::Table(table) | Read::Range { table, .. } = &read {
            self.draws.read_tables.insert(*table);
        }
        if self.turn.has_snapshot {
            self.footprint.add_read(&read);
            self.turn.has_acted = true;
        }
        if statement.facts.has_earlier_snapshot {
            self.learn(Lesson::Reads((session, statement.sent.command), read));
        }
    }

    /// Returns the first version that this run has seen of the same row.
    pub(super) fn root(&self, version: Version) -> Version {
        self.roots.get(&version).copied().unwrap_or(version)
    }

    pub(super) fn row_request(&mut self, version: Version, mode: LockMode) {
        let root = self.root(version);
        self.footprint.add(Thing::Version(version), if mode == KEY_SHARE { READ } else { READ_WHOLE });
        if mode == LockMode::AccessExclusive {
            self.footprint.add(Thing::Sharers(root), READ_WHOLE);
        }
        // A version that is replaced for good can change no more, so a request for it needs no step of its own.
        self.turn.has_acted |= !self.replaced.contains(&version);
        self.extend_trail((root, mode));
        let is_new = self.roots.contains_key(&version);
        self.in_statement(|statement| {
            statement.facts.meets_new_version |= is_new;
            statement.facts.rows.insert(root);
            statement.facts.requests.insert(version.0, (version, mode));
        });
    }

    pub(super) fn last_request(&self, node: usize) -> Option<(Version, LockMode)> {
        self.parties[self.turn.session].statement.as_ref()?.facts.requests.get(&node).copied()
    }

    /// The last request on this node has left its lock on the version, perhaps by changing it.
    pub(super) fn row_locked(&mut self, node: usize) {
        let Some((version, mode)) = self.last_request(node) else { return };
        let (root, usage) = (self.root(version), if mode == KEY_SHARE { WRITE_PART } else { WRITE });
        self.touch(Thing::Version(version), usage);
        let party = self.party();
        party.claimed.add(Thing::Version(version), usage);
        party.rows.push((root, mode));
        if mode == KEY_SHARE {
            party.claimed.add(Thing::Sharers(root), WRITE_PART);
        }
    }

    pub(super) fn changed(&mut self, node: usize, table: Oid, old: Option<Tid>, new: Option<Tid>) {
        *self.changes.entry(table).or_default() += 1;
        self.in_statement(|statement| *statement.facts.changes.entry(table).or_default() += 1);
        self.party().written.add(Thing::Database, WRITE_PART);
        self.party().written.add(Thing::Table(table), WRITE_PART);
        let [old, new] = [old, new].map(|tid| Some((node, table, tid?)));
        match old {
            Some(old) => {
                self.row_locked(node);
                self.party().retired.push(old);
                let root = self.root(old);
                self.roots.extend(new.map(|new| (new, root)));
            }
            None => {
                self.roots.extend(new.map(|new| (new, new)));
                self.in_statement(|statement| statement.facts.other_acts += 1);
            }
        }
        let Some(new) = new else { return };
        self.replaced.remove(&new);
        self.party().claimed.add(Thing::Version(new), WRITE);
        if self.knowledge.has(&Lesson::Ordered(table)) {
            self.touch(Thing::Placement(table), WRITE);
        }
    }

    pub(super) fn key_changed(&mut self, key: ObservedKey<'_>) {
        let party = self.party();
        unique_uses(key).for_each(|(thing, mode)| party.claimed.add(thing, mode));
        match key.bytes {
            Some(bytes) => party.written.add_entry(key.index, bytes),
            None => party.written.add(Thing::Index(key.index), WRITE_PART),
        }
    }

    /// Records that the session checks a unique key, or makes another session's check of it wait.
    pub(super) fn key_used(&mut self, key: ObservedKey<'_>) {
        unique_uses(key).for_each(|(thing, mode)| self.touch(thing, mode));
    }
}

fn unique_uses(key: ObservedKey<'_>) -> impl Iterator<Item = (Thing, LockMode)> {
    let one = key.bytes.map(|bytes| (Thing::Key(key.table, footprint::hash(bytes)), WRITE));
    let all = (Thing::Keys(key.table), if one.is_some() { READ } else { WRITE });
    one.into_iter().chain([all]).filter(move |_| key.is_unique)
}
