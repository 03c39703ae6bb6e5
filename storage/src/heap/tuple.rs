//! A tuple's header, and the infomask bits that say what its xmin and xmax mean.
//!
//! Some bits are *hints*: they record how a transaction ended, which saves asking again, and any reader may set them.
//! Once a tuple's hints are set it no longer depends on the node's memory of aborted xids and multixacts.

use std::num::NonZeroU16;
use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use tuplock_base::{CommandId, MultiXactId, Tid, Xid};

use super::rows::{Span, SystemColumns};
use super::xmax::{Holder, Xmax};
use crate::MemberStatus;

const XMAX_KEYSHR_LOCK: u16 = 0x0010;
const XMAX_EXCL_LOCK: u16 = 0x0040;
const XMAX_LOCK_ONLY: u16 = 0x0080;
const XMAX_IS_MULTI: u16 = 0x1000;
const KEYS_UPDATED: u16 = 0x2000;
const XMIN_FROZEN: u16 = 0x4000;
const STATUS_MASK: u16 = XMAX_KEYSHR_LOCK | XMAX_EXCL_LOCK | XMAX_LOCK_ONLY | KEYS_UPDATED;
const XMIN_MASK: u16 = Hint::XminCommitted as u16 | Hint::XminAborted as u16 | XMIN_FROZEN;

/// How the infomask spells each status, in the order of [`MemberStatus`].
const STATUS_BITS: [(MemberStatus, u16); 6] = [
    (MemberStatus::ForKeyShare, XMAX_LOCK_ONLY | XMAX_KEYSHR_LOCK),
    (MemberStatus::ForShare, XMAX_LOCK_ONLY | XMAX_KEYSHR_LOCK | XMAX_EXCL_LOCK),
    (MemberStatus::ForNoKeyUpdate, XMAX_LOCK_ONLY | XMAX_EXCL_LOCK),
    (MemberStatus::ForUpdate, XMAX_LOCK_ONLY | XMAX_EXCL_LOCK | KEYS_UPDATED),
    (MemberStatus::NoKeyUpdate, 0),
    (MemberStatus::Update, KEYS_UPDATED),
];

/// In a ctid, this item marks the page number as a speculative insertion's token.
const TOKEN_ITEM: u16 = 0xfffe;
/// In a ctid, this item says that the deleted row lives on in another table.
const MOVED_ITEM: u16 = 0xfffd;

#[derive(Clone, Copy, Debug)]
pub(super) enum Hint {
    XminCommitted = 0x0100,
    XminAborted = 0x0200,
    /// The update or delete in xmax committed.
    XmaxCommitted = 0x0400,
    /// Xmax means nothing: it was never set, or its lockers have ended and its updater, if any, aborted.
    XmaxInvalid = 0x0800,
}

#[derive(Debug)]
struct Infomask(AtomicU16);

impl Clone for Infomask {
    fn clone(&self) -> Infomask {
        Infomask(self.0.load(Relaxed).into())
    }
}

#[derive(Clone, Debug)]
pub(super) struct Tuple {
    pub xmin: Xid,
    xmax: u64,
    pub cmin: CommandId,
    /// The command that last updated or deleted the tuple. Until one does, this is `cmin`.
    pub cmax: CommandId,
    /// The version that replaced this one. Item 0 stands for none, where PostgreSQL has the tuple point at itself.
    ctid: Tid,
    infomask: Infomask,
    /// For a heap-only tuple, which no index entry points at: the item at the root of its HOT chain.
    pub root: Option<NonZeroU16>,
    /// The next version is heap-only.
    hot_updated: bool,
    /// The room that the tuple takes on PostgreSQL's page.
    pub size: u16,
    pub span: Span,
}

/// The version that an update made.
#[derive(Clone, Copy, Debug)]
pub(super) enum Successor {
    HeapOnly(Tid),
    Indexed(Tid),
    /// The new version is in another partition.
    Moved,
}

impl Tuple {
    /// A new tuple has no bytes until a page takes it.
    pub fn new(xmin: Xid, cmin: CommandId, size: u16) -> Tuple {
        Tuple {
            xmin,
            xmax: 0,
            cmin,
            cmax: cmin,
            ctid: Tid::default(),
            infomask: Infomask((Hint::XmaxInvalid as u16).into()),
            root: None,
            hot_updated: false,
            size,
            span: Span::Packed { start: 0, len: 0 },
        }
    }

    #[inline]
    pub fn header(&self) -> SystemColumns {
        SystemColumns { xmin: self.xmin, xmax: self.xmax as u32, command: self.cmax }
    }

    #[inline]
    pub fn is_heap_only(&self) -> bool {
        self.root.is_some()
    }

    #[inline]
    fn bits(&self) -> u16 {
        self.infomask.0.load(Relaxed)
    }

    #[inline]
    pub fn has(&self, hint: Hint) -> bool {
        self.bits() & hint as u16 != 0
    }

    pub fn hint(&self, hint: Hint) {
        self.infomask.0.fetch_or(hint as u16, Relaxed);
    }

    /// A frozen tuple was inserted before every snapshot, whatever its xmin.
    #[inline]
    pub fn is_frozen(&self) -> bool {
        self.bits() & XMIN_FROZEN != 0
    }

    pub fn freeze_xmin(&mut self) {
        *self.infomask.0.get_mut() |= XMIN_FROZEN | Hint::XminCommitted as u16;
    }

    /// Returns xmax, unless it is known to mean nothing.
    #[inline]
    pub fn xmax(&self) -> Option<Xmax> {
        if self.has(Hint::XmaxInvalid) { None } else { self.raw_xmax() }
    }

    /// Returns the holder of xmax, unless it has only locked. Every reader asks this, so it decodes nothing else.
    #[inline]
    pub fn changer(&self) -> Option<Holder> {
        self.holder().filter(|_| self.bits() & (XMAX_LOCK_ONLY | Hint::XmaxInvalid as u16) == 0)
    }

    #[inline]
    fn holder(&self) -> Option<Holder> {
        match self.xmax {
            0 => None,
            id if self.bits() & XMAX_IS_MULTI != 0 => Some(Holder::Multi(MultiXactId(id))),
            id => Some(Holder::Single(Xid(id))),
        }
    }

    pub fn raw_xmax(&self) -> Option<Xmax> {
        let bits = self.bits();
        let (status, _) = *STATUS_BITS.iter().find(|(_, spelling)| bits & STATUS_MASK == *spelling)?;
        Some(Xmax { holder: self.holder()?, status })
    }

    pub fn set_xmax(&mut self, xmax: Option<Xmax>) {
        let (id, bits) = match xmax {
            None => (0, Hint::XmaxInvalid as u16),
            Some(Xmax { holder: Holder::Single(xid), status }) => (xid.0, STATUS_BITS[status as usize].1),
            Some(Xmax { holder: Holder::Multi(id), status }) => (id.0, STATUS_BITS[status as usize].1 | XMAX_IS_MULTI),
        };
        self.xmax = id;
        *self.infomask.0.get_mut() = self.bits() & XMIN_MASK | bits;
        if !xmax.is_some_and(|xmax| xmax.status.is_update()) {
            // Any link is left over from an update that aborted.
            self.set_successor(None);
        }
    }

    pub fn successor(&self) -> Option<Tid> {
        Some(self.ctid).filter(|ctid| !matches!(ctid.item, 0 | TOKEN_ITEM | MOVED_ITEM))
    }

    pub fn has_moved(&self) -> bool {
        self.ctid.item == MOVED_ITEM
    }

    pub fn set_successor(&mut self, successor: Option<Successor>) {
        (self.ctid, self.hot_updated) = match successor {
            Some(Successor::HeapOnly(tid)) => (tid, true),
            Some(Successor::Indexed(tid)) => (tid, false),
            Some(Successor::Moved) => (Tid { page: u32::MAX, item: MOVED_ITEM }, false),
            None => (Tid::default(), false),
        };
    }

    pub fn is_hot_updated(&self) -> bool {
        self.hot_updated && !self.has(Hint::XmaxInvalid) && !self.has(Hint::XminAborted)
    }

    pub fn speculative_token(&self) -> Option<u32> {
        (self.ctid.item == TOKEN_ITEM).then_some(self.ctid.page)
    }

    pub fn set_speculative_token(&mut self, token: u32) {
        self.ctid = Tid { page: token, item: TOKEN_ITEM };
    }
}
