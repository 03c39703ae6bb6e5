//! A backend's transactions on one node.
//!
//! A transaction is a stack of *levels*: the top-level transaction, and a subtransaction for each savepoint. A level
//! gets an xid when it first writes or locks a row, after its parents have theirs, and holds ExclusiveLock on that xid
//! so that others can wait for it. Rolling back to a savepoint aborts the level's xid, and that alone undoes its
//! changes and frees its row locks.
//!
//! A transaction's end is published in the proc array *before* its locks go, so whoever wakes finds it ended.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::{CommandId, CriticalSection, MultiXactId, Oid, Result, Tid, VirtualXid, Xid, bail};
use tuplock_lockmgr::{LockMode, LockTag, Locker, Owner, Proc, ProcEvent, SchedulePoint};

use crate::durable::Batch;
use crate::heap::{Oldest, Tallies, TargetPages};
use crate::multixact::MultiXactCache;
use crate::proc_array::ProcArrayEntry;
use crate::serializable::Serial;
use crate::snapshot::Snapshots;
use crate::store::Store;
use crate::{
    BTree, Heap, Holdings, LockStrength, Member, Node, Relation, Snapshot, SnapshotImage, StatusFlag, StoreId,
    XidStatus,
};

/// What has become of an xid, from where one transaction stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// This transaction, or a subtransaction of it that has not aborted.
    Ours,
    Running,
    Committed,
    Aborted,
}

#[derive(Debug, Default)]
struct TransactionLevel {
    xid: Option<Xid>,
    created: Vec<StoreId>,
    dropped: Vec<StoreId>,
    tallies: Tallies,
    /// The length of the transaction's `changes` when this level began.
    changes_before: usize,
}

#[derive(Debug, Default)]
pub(crate) struct TransactionState {
    top: TransactionLevel,
    /// The open subtransactions, outermost first.
    nested: Vec<TransactionLevel>,
    /// The xids of the open levels and their committed children, in order.
    xids: Vec<Xid>,
    command: CommandId,
    command_has_written: bool,
    multixacts: MultiXactCache,
    /// The changes to the stores that are kept in a data directory.
    changes: Batch,
}

impl TransactionState {
    pub fn restored(xids: Vec<Xid>, holdings: &Holdings) -> TransactionState {
        let (created, dropped) = (holdings.created.clone(), holdings.dropped.clone());
        let top = TransactionLevel { xid: Some(holdings.xid), created, dropped, ..TransactionLevel::default() };
        TransactionState { top, xids, ..TransactionState::default() }
    }

    fn innermost(&mut self) -> &mut TransactionLevel {
        self.nested.last_mut().unwrap_or(&mut self.top)
    }

    fn level(&mut self, depth: usize) -> &mut TransactionLevel {
        depth.checked_sub(1).map_or(&mut self.top, |index| &mut self.nested[index])
    }

    fn merge_innermost(&mut self) -> Option<()> {
        let child = self.nested.pop()?;
        let parent = self.innermost();
        parent.created.extend(child.created);
        parent.dropped.extend(child.dropped);
        parent.tallies.absorb(child.tallies);
        Some(())
    }
}

/// Each backend runs all its transactions through one of these. Dropping it aborts the last, and frees its locks.
pub struct Xact {
    node: Arc<Node>,
    locker: Locker,
    pub(crate) backend: Arc<ProcArrayEntry>,
    snapshots: Rc<Snapshots>,
    current: RefCell<TransactionState>,
    pub(crate) serial: RefCell<Option<Serial>>,
    speculative_token: Cell<u32>,
    pub(crate) target_pages: RefCell<TargetPages>,
    pub(crate) is_counting: Cell<bool>,
}

impl Xact {
    pub fn new(node: Arc<Node>, proc: Arc<Proc>, database: Oid) -> Xact {
        let backend = Arc::new(ProcArrayEntry::new(proc.pid(), database));
        node.procs.write(&proc).add(backend.clone());
        Xact {
            locker: Locker::new(node.locks().clone(), proc, database),
            snapshots: Snapshots::new(backend.clone()),
            node,
            backend,
            current: RefCell::default(),
            serial: RefCell::default(),
            speculative_token: Cell::new(0),
            target_pages: RefCell::default(),
            is_counting: Cell::new(true),
        }
    }

    pub fn node(&self) -> &Arc<Node> {
        &self.node
    }

    /// The locker is only for taking locks. Transactions and subtransactions begin and end through `self`.
    pub fn locker(&self) -> &Locker {
        &self.locker
    }

    #[inline]
    pub fn proc(&self) -> &Arc<Proc> {
        self.locker.proc()
    }

    pub fn begin(&self) -> VirtualXid {
        let vxid = self.locker.begin_transaction();
        self.backend.begin(vxid);
        self.snapshots.expire_horizon();
        vxid
    }

    pub fn virtual_xid(&self) -> VirtualXid {
        self.backend.virtual_xid()
    }

    pub(crate) fn exchange(&self, transaction: TransactionState) -> TransactionState {
        self.current.replace(transaction)
    }

    /// Tells the other backends what this transaction does, until it ends.
    pub fn declare(&self, activity: StatusFlag) {
        self.backend.declare(Some(activity));
    }

    /// Commits, open subtransactions included. `publish` runs when new snapshots see the transaction as committed, and
    /// it still holds its locks.
    pub fn commit(&self, publish: impl FnOnce()) {
        let _critical = CriticalSection::enter();
        let ended = self.end(XidStatus::Committed);
        publish();
        self.locker.commit_transaction();
        self.node.stores.remove(&ended);
    }

    /// Aborts, open subtransactions included. This is harmless outside a transaction.
    pub fn abort(&self) {
        let _critical = CriticalSection::enter();
        let ended = self.end(XidStatus::Aborted);
        self.locker.abort_transaction();
        self.node.stores.remove(&ended);
    }

    /// Returns the stores that end with the transaction.
    fn end(&self, status: XidStatus) -> Vec<StoreId> {
        let mut ended = self.current.take();
        while ended.merge_innermost().is_some() {}
        if !ended.xids.is_empty() {
            let mut procs = self.node.procs.write(self.proc());
            procs.end(&ended.xids, status);
            self.backend.xid.set(None);
        }
        self.end_serializable(status);
        self.backend.declare(None);
        ended.top.tallies.report(status);
        if status == XidStatus::Committed { ended.top.dropped } else { ended.top.created }
    }

    pub fn begin_subtransaction(&self) {
        let mut current = self.current.borrow_mut();
        let changes_before = current.changes.bytes().len();
        current.nested.push(TransactionLevel { changes_before, ..TransactionLevel::default() });
        self.locker.begin_subtransaction();
    }

    /// Hands all that the innermost subtransaction did to its parent.
    pub fn commit_subtransaction(&self) {
        self.current.borrow_mut().merge_innermost();
        self.locker.commit_subtransaction();
    }

    /// Undoes the innermost subtransaction, and leaves it. ROLLBACK TO then begins another.
    pub fn abort_subtransaction(&self) {
        let mut current = self.current.borrow_mut();
        let Some(level) = current.nested.pop() else { return };
        if let Some(xid) = level.xid {
            // Every later xid of ours is one of its descendants.
            let first = current.xids.partition_point(|&other| other < xid);
            self.node.procs.write(self.proc()).end(&current.xids.split_off(first), XidStatus::Aborted);
        }
        current.changes.truncate(level.changes_before);
        level.tallies.report(XidStatus::Aborted);
        self.locker.abort_subtransaction();
        self.node.stores.remove(&level.created);
    }

    /// How many subtransactions are open.
    pub fn depth(&self) -> usize {
        self.current.borrow().nested.len()
    }

    /// The top-level transaction's xid, if it has one yet.
    pub fn top_xid(&self) -> Option<Xid> {
        self.current.borrow().top.xid
    }

    /// Returns the xids of the transaction and of its subtransactions that have not aborted, in order.
    pub(crate) fn xids(&self) -> Vec<Xid> {
        self.current.borrow().xids.clone()
    }

    /// `pg_current_xact_id()`.
    pub fn assign_top_xid(&self) -> Result<Xid> {
        self.assign_xid_at(&mut self.current.borrow_mut(), 0)
    }

    /// Returns the innermost level's xid. Changes to rows call this themselves, and a change to the catalog must too.
    pub fn assign_xid(&self) -> Result<Xid> {
        let mut current = self.current.borrow_mut();
        if let Some(xid) = current.innermost().xid {
            return Ok(xid);
        }
        let depth = current.nested.len();
        let first_without = (0..depth).rfind(|&depth| current.level(depth).xid.is_some()).map_or(0, |last| last + 1);
        for parent in first_without..depth {
            self.assign_xid_at(&mut current, parent)?;
        }
        self.assign_xid_at(&mut current, depth)
    }

    fn assign_xid_at(&self, current: &mut TransactionState, depth: usize) -> Result<Xid> {
        if let Some(xid) = current.level(depth).xid {
            return Ok(xid);
        }
        let mut procs = self.node.procs.write(self.proc());
        let xid = procs.assign(current.top.xid);
        self.backend.xid.set(current.top.xid.or(Some(xid)));
        drop(procs);
        // No tuple names the xid yet, so nobody can be ahead of us: only a full lock table makes this fail.
        let locked =
            self.locker.try_acquire(LockTag::Transaction(xid), LockMode::Exclusive, Owner::Level(depth as u32));
        if let Err(error) = locked {
            // An xid without its lock could not be waited for, so the level must not keep it.
            self.node.procs.write(self.proc()).end(&[xid], XidStatus::Aborted);
            self.backend.xid.set(current.top.xid);
            return Err(error);
        }
        current.level(depth).xid = Some(xid);
        current.xids.push(xid);
        self.announce_xid(xid);
        Ok(xid)
    }

    /// Whether `xid` is this transaction, or a subtransaction of it that has not aborted.
    #[inline]
    pub fn is_ours(&self, xid: Xid) -> bool {
        self.current.borrow().xids.binary_search(&xid).is_ok()
    }

    pub(crate) fn fate(&self, xid: Xid) -> Fate {
        if self.is_ours(xid) {
            return Fate::Ours;
        }
        match self.node.procs.read(self.proc()).status(xid) {
            XidStatus::InProgress => Fate::Running,
            XidStatus::Committed => Fate::Committed,
            XidStatus::Aborted => Fate::Aborted,
        }
    }

    /// The current command, for a reader.
    pub fn command(&self) -> CommandId {
        self.current.borrow().command
    }

    /// The current command, for a statement that is about to change or lock rows.
    pub fn writing_command(&self) -> CommandId {
        self.current.borrow_mut().command_has_written = true;
        self.command()
    }

    /// Lets later snapshots see what the current command did: `CommandCounterIncrement`. It uses up an id only if
    /// [`Xact::writing_command`] was called.
    pub fn next_command(&self) -> Result<()> {
        let mut current = self.current.borrow_mut();
        if current.command_has_written {
            if current.command.0 == u32::MAX - 1 {
                bail!(PROGRAM_LIMIT_EXCEEDED, "cannot have more than 2^32-2 commands in a transaction");
            }
            (current.command.0, current.command_has_written) = (current.command.0 + 1, false);
        }
        Ok(())
    }

    /// Takes a new snapshot, at the current command.
    pub fn snapshot(&self) -> Snapshot {
        self.snapshots.take(&self.node.procs.read(self.proc()), self.command())
    }

    /// Imports another backend's snapshot. That backend must hold it until this returns.
    pub fn import_snapshot(&self, image: &SnapshotImage) -> Snapshot {
        // A horizon that is being computed might see neither backend's xmin.
        let _procs = self.node.procs.write(self.proc());
        self.snapshots.register(image.clone(), self.command())
    }

    /// Whether every snapshot in this database sees `xid` as ended. A `false` may be slightly out of date.
    pub fn is_behind_horizon(&self, xid: Xid) -> bool {
        self.snapshots.is_behind_horizon(xid, || self.node.procs.read(self.proc()).horizon(self.backend.database))
    }

    /// Every snapshot in any database, present and future, sees that the xids below this have ended.
    pub fn horizon_of_all_databases(&self) -> Xid {
        self.node.procs.read(self.proc()).horizon_among(|_| true)
    }

    pub(crate) fn oldest_in_use(&self) -> Oldest {
        self.snapshots.expire_horizon();
        self.node.oldest_in_use(self.proc(), self.backend.database)
    }

    /// Creates an empty heap, which is dropped if the current level aborts.
    pub fn create_heap(&self) -> Arc<Heap> {
        self.create_heap_as(self.node.stores.new_id())
    }

    /// Creates a heap under an id that another node gave out.
    pub fn create_heap_as(&self, id: StoreId) -> Arc<Heap> {
        let heap = Arc::new(Heap::new(id, self.oldest_in_use()));
        self.add_store(heap.id(), Store::Heap(heap.clone()));
        heap
    }

    /// Creates an empty B-tree, which is dropped if the current level aborts.
    pub fn create_btree(&self) -> Arc<BTree> {
        self.create_btree_as(self.node.stores.new_id())
    }

    pub fn create_btree_as(&self, id: StoreId) -> Arc<BTree> {
        let btree = Arc::new(BTree::new(id));
        self.add_store(btree.id(), Store::BTree(btree.clone()));
        btree
    }

    /// Creates a copy of a store that nobody is changing or vacuuming, for a database made from a template.
    pub async fn copy_store(&self, from: StoreId, to: StoreId) -> Result<()> {
        match self.node.stores.get(from)? {
            Store::Heap(source) => self.create_heap_as(to).copy_from(self, &source).await?,
            Store::BTree(source) => self.create_btree_as(to).copy_from(self, &source),
        }
        Ok(())
    }

    /// Whether the current level made this store, which is then dropped if that level aborts.
    pub fn has_just_created(&self, id: StoreId) -> bool {
        self.current.borrow_mut().innermost().created.contains(&id)
    }

    /// The store is dropped if the current level, and all above it, commit.
    pub fn drop_store(&self, id: StoreId) {
        self.current.borrow_mut().innermost().dropped.push(id);
    }

    /// What a commit must log of the stores that are kept. No subtransaction may be open.
    pub fn take_changes(&self) -> Batch {
        let mut current = self.current.borrow_mut();
        let mut changes = std::mem::take(&mut current.changes);
        for store in &current.top.dropped {
            if self.node.heap(*store).is_ok_and(|heap| heap.is_kept()) {
                changes.clear(self.node.rows_of(*store));
            } else if self.node.btree(*store).is_ok_and(|btree| btree.is_kept()) {
                changes.clear(self.node.keys_of(*store));
            }
        }
        changes
    }

    pub fn add_changes(&self, changes: Batch) {
        self.changes().extend(changes);
    }

    pub(crate) fn created_and_dropped(&self) -> (Vec<StoreId>, Vec<StoreId>) {
        let top = &self.current.borrow().top;
        (top.created.clone(), top.dropped.clone())
    }

    pub(crate) fn changes(&self) -> RefMut<'_, Batch> {
        RefMut::map(self.current.borrow_mut(), |current| &mut current.changes)
    }

    /// Creates an empty heap under an id from before a restart.
    pub fn restore_heap(&self, id: StoreId) -> Arc<Heap> {
        let heap = Arc::new(Heap::new(id, self.oldest_in_use()));
        self.node.stores.add(id, Store::Heap(heap.clone()));
        heap
    }

    pub fn restore_btree(&self, id: StoreId) {
        self.node.stores.add(id, Store::BTree(Arc::new(BTree::new(id))));
    }

    fn add_store(&self, id: StoreId, store: Store) {
        self.node.stores.add(id, store);
        self.current.borrow_mut().innermost().created.push(id);
    }

    /// `members` are in order, and one of them is ours.
    pub(crate) fn multixact_of(&self, members: &[Member]) -> MultiXactId {
        let create = |members| self.node.multixacts.write(self.proc()).create(members);
        self.current.borrow_mut().multixacts.find_or(members, create)
    }

    pub(crate) fn next_speculative_token(&self) -> u32 {
        self.speculative_token.update(|last| last.checked_add(1).unwrap_or(1));
        self.speculative_token.get()
    }

    /// Says whether changes count in the statistics of their heaps, as `track_counts` does.
    pub fn set_counting(&self, is_counting: bool) {
        self.is_counting.set(is_counting);
    }

    pub(crate) fn for_all_tallies(&self, visit: impl FnMut(&Tallies)) {
        let current = self.current.borrow();
        current.nested.iter().chain([&current.top]).map(|level| &level.tallies).for_each(visit);
    }

    pub(crate) fn tallies(&self) -> RefMut<'_, Tallies> {
        RefMut::map(self.current.borrow_mut(), |current| &mut current.innermost().tallies)
    }

    /// Lets an observer step in before a row version is locked or changed.
    pub(crate) async fn before_row_request(&self, relation: Relation<'_>, tid: Tid, strength: LockStrength) {
        self.proc().schedule_point(SchedulePoint::RowAccess).await;
        self.proc().note(ProcEvent::RowRequest { table: relation.oid, tid, mode: strength.tuple_lock_mode() });
    }
}

impl Drop for Xact {
    fn drop(&mut self) {
        self.abort();
        self.node.procs.write(self.proc()).remove(&self.backend);
    }
}
