//! Changes to the map, as bytes. They are the same in a log and in a checkpoint.

use tuplock_base::Tid;

/// What the entries of a space are. A new kind of thing to store is a new number here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    /// Facts about the whole server, one for each id.
    Server = 1,
    /// A node's next xid, multixact and store.
    Counters = 2,
    /// The objects of one database, by oid.
    Catalog = 3,
    /// How far each sequence may have got.
    Sequences = 4,
    /// The prepared transactions, by xid.
    Prepared = 5,
    /// The tuples that one prepared transaction holds.
    PreparedRows = 6,
    /// The index entries that prepared transactions have added, by xid.
    PreparedEntries = 7,
    /// What was last counted of each relation of one database, by oid.
    Statistics = 8,
    /// The rows of one heap, by tid.
    Rows = 16,
    /// The keys of one B-tree, by the tid that each points at.
    Entries = 17,
}

impl Kind {
    pub const LAST: Kind = Kind::Entries;
    const ALL: &[Kind] = &[
        Kind::Server,
        Kind::Counters,
        Kind::Catalog,
        Kind::Sequences,
        Kind::Prepared,
        Kind::PreparedRows,
        Kind::PreparedEntries,
        Kind::Statistics,
        Kind::Rows,
        Kind::Entries,
    ];
}

/// A part of the map, in which each entry has an id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Space {
    pub kind: Kind,
    /// Node 0 is the only node or the coordinator. A segment's number is its id plus one.
    pub node: u16,
    /// The database, the heap or the transaction.
    pub number: u64,
}

impl Space {
    pub const fn of(kind: Kind, number: u64) -> Space {
        Space { kind, node: 0, number }
    }
}

pub(crate) fn id_of(tid: Tid) -> u64 {
    u64::from(tid.page) << 16 | u64::from(tid.item)
}

pub(crate) fn tid_of(id: u64) -> Option<Tid> {
    Some(Tid { page: (id >> 16).try_into().ok()?, item: id as u16 })
}

const ENTER: u8 = 1;
const PUT: u8 = 2;
const DELETE: u8 = 3;
const CLEAR: u8 = 4;

/// Changes that happen together or not at all.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    bytes: Vec<u8>,
    /// The space of the last change.
    space: Option<Space>,
}

#[derive(Clone, Copy)]
pub(crate) enum EntryChange<'a> {
    Put(u64, &'a [u8]),
    Delete(u64),
    Clear,
}

fn put_number(out: &mut Vec<u8>, number: u64) {
    // Writing to a vector cannot fail.
    let _ = leb128::write::unsigned(out, number);
}

fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    leb128::read::unsigned(bytes).ok()
}

impl Batch {
    /// The value is the parts, one after another.
    pub fn put(&mut self, space: Space, id: u64, parts: &[&[u8]]) {
        self.begin(space, PUT);
        put_number(&mut self.bytes, id);
        put_number(&mut self.bytes, parts.iter().map(|part| part.len() as u64).sum());
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
    }

    pub fn delete(&mut self, space: Space, id: u64) {
        self.begin(space, DELETE);
        put_number(&mut self.bytes, id);
    }

    /// Deletes every entry of the space.
    pub fn clear(&mut self, space: Space) {
        self.begin(space, CLEAR);
    }

    fn begin(&mut self, space: Space, change: u8) {
        if self.space.replace(space) != Some(space) {
            self.bytes.extend([ENTER, space.kind as u8]);
            put_number(&mut self.bytes, space.node.into());
            put_number(&mut self.bytes, space.number);
        }
        self.bytes.push(change);
    }

    pub(crate) fn add(&mut self, space: Space, change: EntryChange<'_>) {
        match change {
            EntryChange::Put(id, value) => self.put(space, id, &[value]),
            EntryChange::Delete(id) => self.delete(space, id),
            EntryChange::Clear => self.clear(space),
        }
    }

    pub fn extend(&mut self, later: Batch) {
        if self.is_empty() {
            *self = later;
        } else {
            self.bytes.extend_from_slice(&later.bytes);
            self.space = None;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Takes the batch back to when it had `length` bytes.
    pub(crate) fn truncate(&mut self, length: usize) {
        self.bytes.truncate(length);
        self.space = None;
    }
}

/// Yields the changes in a frame. An item is `None` if the bytes are not a change that this version knows.
pub(crate) fn changes(mut bytes: &[u8]) -> impl Iterator<Item = Option<(Space, EntryChange<'_>)>> {
    let mut space = None;
    std::iter::from_fn(move || (!bytes.is_empty()).then(|| next_change(&mut bytes, &mut space)))
}

fn next_change<'a>(bytes: &mut &'a [u8], space: &mut Option<Space>) -> Option<(Space, EntryChange<'a>)> {
    let mut tag = *bytes.split_off_first()?;
    if tag == ENTER {
        let code = *bytes.split_off_first()?;
        let kind = *Kind::ALL.iter().find(|kind| **kind as u8 == code)?;
        *space = Some(Space { kind, node: take_number(bytes)?.try_into().ok()?, number: take_number(bytes)? });
        tag = *bytes.split_off_first()?;
    }
    let change = match tag {
        PUT => {
            let (id, length) = (take_number(bytes)?, take_number(bytes)?);
            EntryChange::Put(id, bytes.split_off(..usize::try_from(length).ok()?)?)
        }
        DELETE => EntryChange::Delete(take_number(bytes)?),
        CLEAR => EntryChange::Clear,
        _ => return None,
    };
    Some(((*space)?, change))
}
