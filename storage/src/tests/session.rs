//! Just enough of an executor for the table `t`.

use std::cell::RefCell;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::Relaxed};

use tuplock_base::{CommandId, Oid, Pid, Result, Tid, bail};
use tuplock_lockmgr::{Clock, Instant, LockLimits, LockManager, PredicateLimits, Proc, ProcKind};

use crate::*;

pub const DATABASE: Oid = Oid(5);
pub const INDEX: IndexFacts = IndexFacts { oid: Oid(Oid::FIRST_USER.0 + 1), is_unique: false };
pub const LIMITS: PredicateLimits =
    PredicateLimits { per_page: 2, per_relation: 31, targets: 6400, transactions: 1000 };

/// The index has one `int` for its key.
pub struct IntKey;

impl IndexFormat for IntKey {
    fn name(&self) -> &str {
        "t_pkey"
    }

    fn options(&self) -> IndexOptions {
        IndexOptions {
            key_columns: 1,
            has_included_columns: false,
            is_unique: false,
            fillfactor: 90,
            deduplicates: true,
        }
    }

    fn column_length(&self, _: usize, _: &[u8]) -> Option<usize> {
        Some(4)
    }

    fn tuple_size(&self, _: &[u8]) -> u16 {
        16
    }
}

/// Returns a bound after all entries with this key.
pub fn past(key: &[u8]) -> Entry {
    key.iter().copied().chain([PAST]).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record {
    pub id: u32,
    pub v: u32,
    /// The length of the text.
    pub pad: u8,
}

impl Record {
    pub fn new(id: u32) -> Record {
        Record { id, v: 0, pad: 0 }
    }

    pub fn decode(bytes: &[u8]) -> Record {
        let int = |at: usize| u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap());
        Record { id: int(0), v: int(4), pad: bytes[8] }
    }

    pub fn encode(self) -> Vec<u8> {
        [&self.id.to_be_bytes()[..], &self.v.to_be_bytes(), &[self.pad]].concat()
    }

    pub fn bumped(self) -> Record {
        Record { v: self.v + 1, ..self }
    }
}

fn new_row(bytes: &[u8]) -> NewRow<'_> {
    NewRow { bytes, stored_len: 24 + 4 + 4 + 1 + usize::from(bytes[8]) }
}

#[derive(Clone)]
pub struct Database {
    pub node: Arc<Node>,
    pub clock: Clock,
    pub heap: Arc<Heap>,
    pub index: Arc<BTree>,
    pub relation: Relation<'static>,
    last_pid: Arc<AtomicI32>,
}

impl Database {
    /// The table starts with the rows 1 to `rows`.
    pub fn new(rows: u32) -> Database {
        Database::configured(NodeConfig::default(), 100, rows)
    }

    pub fn configured(config: NodeConfig, fillfactor: u8, rows: u32) -> Database {
        let node = Node::new(LockManager::new(LockLimits::default()), config);
        let clock = Clock::simulated(Instant::default());
        let xact = Xact::new(node.clone(), Proc::new(Pid(1), ProcKind::Client, clock.clone(), None), DATABASE);
        xact.begin();
        let (heap, index) = (xact.create_heap(), xact.create_btree());
        xact.commit(|| ());
        let relation = Relation { database: DATABASE, oid: Oid::FIRST_USER, name: "t", fillfactor, private: false };
        let db = Database { node, clock, heap, index, relation, last_pid: Arc::new(1.into()) };
        let session = db.session();
        (1..=rows).for_each(|id| _ = db.run(session.insert(Record::new(id))));
        session.commit();
        db
    }

    pub fn session(&self) -> Session {
        self.session_in(DATABASE)
    }

    pub fn session_in(&self, database: Oid) -> Session {
        let proc = Proc::new(Pid(self.last_pid.fetch_add(1, Relaxed) + 1), ProcKind::Client, self.clock.clone(), None);
        let xact = Xact::new(self.node.clone(), proc, database);
        xact.begin();
        Session { db: self.clone(), xact, repeatable: RefCell::default() }
    }

    /// Runs something that should neither fail nor wait for good.
    pub fn run<T>(&self, future: impl Future<Output = Result<T>>) -> T {
        self.clock.block_on(future).unwrap().unwrap()
    }

    pub fn vacuum(&self, options: VacuumOptions) -> VacuumReport {
        let xact = self.session().xact;
        xact.declare(StatusFlag::Vacuum);
        let report = self.run(self.heap.vacuum(&xact, std::slice::from_ref(&self.index), options));
        if report.worth_truncating {
            self.heap.truncate_empty_tail(&xact);
        }
        report
    }
}

/// A session is always in a transaction, at READ COMMITTED unless it has asked for more.
pub struct Session {
    pub db: Database,
    pub xact: Xact,
    repeatable: RefCell<Option<Snapshot>>,
}

impl Session {
    pub fn commit(&self) {
        self.repeatable.take();
        self.xact.commit(|| ());
        self.xact.begin();
    }

    pub fn abort(&self) {
        self.repeatable.take();
        self.xact.abort();
        self.xact.begin();
    }

    pub fn read_repeatably(&self) {
        self.repeatable.replace(Some(self.xact.snapshot()));
    }

    /// Starts a statement.
    pub fn statement(&self) -> (Snapshot, CommandId) {
        self.xact.next_command().unwrap();
        let command = self.xact.writing_command();
        let kept = self.repeatable.borrow().as_ref().map(|snapshot| snapshot.at_command(command));
        (kept.unwrap_or_else(|| self.xact.snapshot()), command)
    }

    pub fn scan_heap(&self, heap: &Arc<Heap>, visibility: Visibility<'_>) -> Vec<(Tid, SystemColumns, Record)> {
        let (mut scan, mut rows) = (HeapScan::new(heap.clone()), Vec::new());
        while let Some(row) = self.db.run(scan.next(&self.xact, self.db.relation, visibility)) {
            rows.push((row.tid, row.header, Record::decode(row.bytes)));
        }
        rows
    }

    pub fn scan(&self) -> Vec<(Tid, SystemColumns, Record)> {
        self.scan_heap(&self.db.heap, Visibility::Snapshot(&self.statement().0))
    }

    /// Each row's `id` and `v`.
    pub fn values(&self) -> Vec<(u32, u32)> {
        self.scan().into_iter().map(|(_, _, record)| (record.id, record.v)).collect()
    }

    pub async fn find(&self, id: u32, snapshot: &Snapshot) -> Result<Option<(Tid, Record)>> {
        let (key, db) = (id.to_be_bytes(), &self.db);
        let mut scan = IndexScan::new(
            (db.index.clone(), INDEX),
            db.heap.clone(),
            (key[..].into(), past(&key)),
            None,
            ScanDirection::Forward,
        );
        let is_found = scan.advance(&self.xact, db.relation, Visibility::Snapshot(snapshot), HeapVisit::Always).await?;
        Ok(scan.row().filter(|_| is_found).map(|row| (row.tid, Record::decode(row.bytes))))
    }

    pub async fn index(&self, id: u32, tid: Tid, check: UniqueCheck) -> Result<Insertion> {
        self.index_wide(id, 16, tid, check).await
    }

    pub async fn index_wide(&self, id: u32, size: u16, tid: Tid, check: UniqueCheck) -> Result<Insertion> {
        let (key, table) = (id.to_be_bytes(), (&*self.db.heap, self.db.relation));
        self.db.index.insert(&self.xact, &IntKey, table, NewKey::new(&key, size), tid, check).await
    }

    async fn index_uniquely(&self, id: u32, tid: Tid) -> Result<()> {
        if self.index(id, tid, UniqueCheck::Wait).await? != Insertion::Done {
            bail!(UNIQUE_VIOLATION, "duplicate key value violates unique constraint \"t_pkey\"");
        }
        Ok(())
    }

    pub async fn insert_unindexed(&self, record: Record) -> Result<Tid> {
        let (_snapshot, command) = self.statement();
        self.db.heap.insert(&self.xact, self.db.relation, command, new_row(&record.encode())).await
    }

    pub async fn insert(&self, record: Record) -> Result<Option<Record>> {
        let tid = self.insert_unindexed(record).await?;
        self.index_uniquely(record.id, tid).await?;
        Ok(Some(record))
    }

    pub async fn speculate(&self, record: Record) -> Result<(Speculation<'_>, Insertion)> {
        let (bytes, command) = (record.encode(), self.xact.writing_command());
        let row = self.db.heap.insert_speculatively(&self.xact, self.db.relation, command, new_row(&bytes)).await?;
        let insertion = self.index(record.id, row.tid(), UniqueCheck::Partial).await?;
        Ok((row, insertion))
    }

    /// ON CONFLICT DO NOTHING.
    pub async fn offer(&self, record: Record) -> Result<Option<Record>> {
        let (_statement, table) = (self.statement(), (&*self.db.heap, self.db.relation));
        while self
            .db
            .index
            .find_conflict(&self.xact, table, &record.id.to_be_bytes(), async |_| Ok(()))
            .await?
            .is_none()
        {
            let (row, insertion) = self.speculate(record).await?;
            if insertion == Insertion::Done {
                row.confirm();
                return Ok(Some(record));
            }
            row.abort();
        }
        Ok(None)
    }

    pub async fn lock(&self, id: u32, strength: LockStrength, policy: WaitPolicy) -> Result<Option<Record>> {
        let (snapshot, command) = self.statement();
        let Some((tid, _)) = self.find(id, &snapshot).await? else { return Ok(None) };
        let follow = Follow { lock_updates: true, to_latest: self.repeatable.borrow().is_none() };
        let locked = self.lock_and_recheck(id, tid, LockRequest { command, strength, policy, follow }).await?;
        Ok(locked.map(|(_, record)| record))
    }

    async fn lock_and_recheck(&self, id: u32, tid: Tid, request: LockRequest) -> Result<Option<(Tid, Record)>> {
        match self.db.heap.lock(&self.xact, self.db.relation, tid, request).await? {
            Outcome::Done(Locked { tid, .. }) => {
                let mut buffer = RowBuffer::default();
                let row = self
                    .db
                    .heap
                    .fetch(&self.xact, self.db.relation, tid, Visibility::Any, &mut buffer)
                    .unwrap()
                    .unwrap();
                Ok(Some((tid, Record::decode(row.bytes))).filter(|(_, record)| record.id == id))
            }
            Outcome::Updated | Outcome::Deleted if !request.follow.to_latest => {
                bail!(SERIALIZATION_FAILURE, "could not serialize access")
            }
            Outcome::Deleted | Outcome::WouldBlock => Ok(None),
            other => panic!("{other:?}"),
        }
    }

    pub async fn update(&self, id: u32, edit: impl Fn(Record) -> Record) -> Result<Option<Record>> {
        self.change(id, |record| Some(edit(record))).await
    }

    pub async fn delete(&self, id: u32) -> Result<Option<Record>> {
        self.change(id, |_| None).await
    }

    async fn change(&self, id: u32, edit: impl Fn(Record) -> Option<Record>) -> Result<Option<Record>> {
        let ((snapshot, command), Database { heap, relation, .. }) = (self.statement(), &self.db);
        let mut target = self.find(id, &snapshot).await?;
        while let Some((tid, old)) = target {
            let (change, new) = (ChangeTarget { tid, command, crosscheck: None }, edit(old));
            let changed =
                if new.is_some_and(|new| new.id == id) { ChangedColumns::Unindexed } else { ChangedColumns::Key };
            let deleted = match new {
                None => match heap.delete(&self.xact, *relation, change).await? {
                    Outcome::Done(()) => return Ok(Some(old)),
                    outcome => outcome == Outcome::Deleted,
                },
                Some(new) => match heap.update(&self.xact, *relation, change, new_row(&new.encode()), changed).await? {
                    Outcome::Done(Updated { tid, hot }) => {
                        if !hot {
                            self.index_uniquely(new.id, tid).await?;
                        }
                        return Ok(Some(new));
                    }
                    outcome => outcome == Outcome::Deleted,
                },
            };
            if self.repeatable.borrow().is_some() {
                bail!(SERIALIZATION_FAILURE, "could not serialize access");
            }
            let follow = Follow { lock_updates: false, to_latest: true };
            let request = LockRequest { command, strength: changed.strength(), policy: WaitPolicy::Block, follow };
            target = if deleted { None } else { self.lock_and_recheck(id, tid, request).await? };
        }
        Ok(None)
    }
}
