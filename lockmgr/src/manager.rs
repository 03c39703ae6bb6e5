//! A node's lock manager: its backends, and the way of a request through the fast path and the lock table.
//!
//! Latches are taken in this order: the list of backends, fast-path slots by backend number, partitions by number.

use std::sync::Arc;

use tuplock_base::{Oid, Result, VirtualXid, Xid};

use crate::fast_path::{FastPath, Slots, StrongLocks};
use crate::mode::ModeSet;
use crate::queue::{Admission, IfBlocked};
use crate::shared_locker::SharedLocker;
use crate::table::LockTable;
use crate::{Latch, LockMode, LockTag, PredicateManager, Proc};

/// PostgreSQL also counts its background processes: by default 16 for autovacuum, 8 workers, 10 WAL senders and 2 more.
const BACKGROUND_PROCESSES: u64 = 36;

/// What sizes the lock table, which all backends share. The default is PostgreSQL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LockLimits {
    /// This also sizes each backend's fast path.
    pub max_locks_per_transaction: u32,
    pub max_connections: u32,
    pub max_prepared_transactions: u32,
}

impl Default for LockLimits {
    fn default() -> Self {
        LockLimits { max_locks_per_transaction: 64, max_connections: 100, max_prepared_transactions: 0 }
    }
}

impl LockLimits {
    /// How many objects can be locked at once. PostgreSQL promises `max_locks_per_transaction` for each process, and
    /// then grows its table into the spare shared memory. The factor and the addend are fitted to what it then holds.
    pub(crate) fn capacity(self) -> u64 {
        let processes = u64::from(self.max_connections + self.max_prepared_transactions) + BACKGROUND_PROCESSES;
        processes * (u64::from(self.max_locks_per_transaction) * 8 / 5 + 9)
    }
}

/// The state of one backend number.
enum Seat {
    Taken(Arc<SharedLocker>),
    /// The next occupant counts on from here, so that a virtual xid is not used twice.
    Free {
        last_local_xid: u32,
    },
}

pub(crate) struct Seats(Vec<Seat>);

impl Seats {
    /// The backends are in the order of their numbers.
    pub fn backends(&self) -> impl Iterator<Item = &Arc<SharedLocker>> {
        self.0.iter().filter_map(|seat| match seat {
            Seat::Taken(backend) => Some(backend),
            Seat::Free { .. } => None,
        })
    }
}

pub struct LockManager {
    limits: LockLimits,
    strong: StrongLocks,
    pub(crate) seats: Latch<Seats>,
    pub(crate) table: LockTable,
    predicates: Arc<PredicateManager>,
}

impl LockManager {
    pub fn new(limits: LockLimits) -> Arc<LockManager> {
        let table = LockTable::new(limits.capacity());
        let seats = Latch::new("ProcArray", Seats(Vec::new()));
        Arc::new(LockManager { limits, strong: StrongLocks::new(), seats, table, predicates: PredicateManager::new() })
    }

    pub fn predicates(&self) -> &Arc<PredicateManager> {
        &self.predicates
    }

    /// Seats a new backend, and returns the last local xid that was used under its number.
    pub(crate) fn join(&self, proc: &Arc<Proc>, database: Oid) -> (Arc<SharedLocker>, u32) {
        let fast_path = FastPath::new(database, self.limits.max_locks_per_transaction);
        let seats = &mut self.seats.write(proc).0;
        let free = seats.iter().enumerate().find_map(|(number, seat)| match *seat {
            Seat::Taken(_) => None,
            Seat::Free { last_local_xid } => Some((number, last_local_xid)),
        });
        let (number, last_local_xid) = free.unwrap_or((seats.len(), 0));
        let backend = SharedLocker::new(number as u32, proc.clone(), fast_path);
        match seats.get_mut(number) {
            Some(seat) => *seat = Seat::Taken(backend.clone()),
            None => seats.push(Seat::Taken(backend.clone())),
        }
        (backend, last_local_xid)
    }

    pub(crate) fn leave(&self, backend: &SharedLocker, last_local_xid: u32) {
        self.seats.write(&backend.proc).0[backend.number as usize] = Seat::Free { last_local_xid };
    }

    #[inline]
    pub(crate) fn try_fast_path(&self, backend: &SharedLocker, tag: LockTag, mode: LockMode) -> bool {
        let Some((database, relation)) = unshared_relation(tag) else { return false };
        ModeSet::WEAK.contains(mode)
            && database == backend.fast_path.database
            && backend.fast_path.try_grant(&backend.proc, &self.strong, relation, mode)
    }

    /// Asks the lock table for a mode that the backend does not hold. Whatever comes of it, even an error,
    /// [`LockManager::release`] must follow later.
    pub(crate) fn request(
        &self,
        backend: &Arc<SharedLocker>,
        tag: LockTag,
        mode: LockMode,
        if_blocked: IfBlocked,
    ) -> Result<Admission> {
        self.close_fast_path(backend, tag, mode)?;
        self.table.ask(backend, tag, mode, if_blocked)
    }

    /// Like [`LockManager::request`], but grants the mode whoever else has it.
    pub(crate) fn force(&self, backend: &Arc<SharedLocker>, tag: LockTag, mode: LockMode) -> Result<()> {
        self.close_fast_path(backend, tag, mode)?;
        self.table.adopt(&backend.proc, backend, tag, mode.into())
    }

    fn close_fast_path(&self, backend: &SharedLocker, tag: LockTag, mode: LockMode) -> Result<()> {
        if let Some((database, relation)) = unshared_relation(tag).filter(|_| ModeSet::STRONG.contains(mode)) {
            let proc = &backend.proc;
            let seats = self.seats.read(proc);
            let holders = seats.backends().map(|holder| (holder, &holder.fast_path));
            let into_table = |holder, modes| self.table.adopt(proc, holder, tag, modes);
            self.strong.begin(proc, database, relation, holders, into_table)?;
        }
        Ok(())
    }

    /// Gives up modes that the backend holds or has requested, wherever they now lie. `slots` are its own.
    #[inline]
    pub(crate) fn release(&self, backend: &SharedLocker, slots: &mut Slots, tag: LockTag, modes: ModeSet) {
        let Some((database, relation)) = unshared_relation(tag) else { return self.table.release(backend, tag, modes) };
        let in_table = if database == backend.fast_path.database { slots.release(relation, modes) } else { modes };
        if !in_table.is_empty() {
            self.table.release(backend, tag, in_table);
        }
        let strong = modes & ModeSet::STRONG;
        if !strong.is_empty() {
            self.strong.end(database, relation, strong.len());
        }
    }

    /// Returns the xid of the transaction with this virtual xid, if it has been prepared.
    pub(crate) fn prepared_xid(&self, proc: &Proc, vxid: VirtualXid) -> Option<Xid> {
        let seats = self.seats.read(proc);
        seats.backends().filter_map(|it| it.prepared.get()).find(|(name, _)| *name == vxid).map(|(_, xid)| *xid)
    }

    /// Moves a transaction's lock on its virtual xid to the lock table, where it can be waited for. Returns false if
    /// that transaction is over.
    pub(crate) fn expose_virtual_xid(&self, proc: &Proc, vxid: VirtualXid) -> Result<bool> {
        let seats = self.seats.read(proc);
        let Some(Seat::Taken(holder)) = seats.0.get(vxid.backend as usize) else { return Ok(false) };
        let mut slots = holder.fast_path.slots.write(proc);
        let Some(lock) = slots.transaction.as_mut().filter(|lock| lock.local == vxid.local) else { return Ok(false) };
        if !lock.in_table {
            self.table.adopt(proc, holder, LockTag::VirtualXid(vxid), LockMode::Exclusive.into())?;
            lock.in_table = true;
        }
        Ok(true)
    }
}

/// Returns the database and oid of a relation that some backend's fast path could hold.
#[inline]
fn unshared_relation(tag: LockTag) -> Option<(Oid, Oid)> {
    match tag {
        LockTag::Relation { database, relation } if database != Oid::INVALID => Some((database, relation)),
        _ => None,
    }
}
