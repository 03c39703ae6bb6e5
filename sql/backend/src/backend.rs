//! A session's presence on one node: its transaction, its locks and its view of the catalog.

use std::cell::{Cell, RefCell};
use std::net::SocketAddr;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use parking_lot::Mutex;
use tuplock_base::{Error, Oid, Result, Severity, Xid, error};
use tuplock_catalog::overlay::Overlay;
use tuplock_catalog::relation::index_facts;
use tuplock_catalog::{Catalog, Index, Namespace, Relation, statistics};
use tuplock_lockmgr::{LockMode, LockTag, Owner, Proc, ProcKind, WaitEvent};
use tuplock_settings::{Privilege, Settings};
use tuplock_storage::{BTree, Heap, Node, Xact, XidStatus};

use crate::activity::{Activity, Membership, State, Status};
use crate::attached::Attached;
use crate::client::{Client, Reply};
use crate::engine::Engine;
use crate::history::record_waits;
use crate::log::Peer;
use crate::segments::{COORDINATOR, ClusterRole};
use crate::session_state::SessionState;
use crate::transaction::Transaction;

pub struct Backend {
    pub engine: Arc<Engine>,
    pub session: Rc<SessionState>,
    pub proc: Arc<Proc>,
    pub database: Oid,
    pub xact: Xact,
    pub transaction: Transaction,
    pub overlay: Rc<Overlay>,
    pub role: ClusterRole,
    pub attached: Attached,
    this: Weak<Backend>,
}

/// Who a backend works for.
pub struct Origin {
    pub kind: ProcKind,
    pub database: Oid,
    pub login: Oid,
    pub address: Option<SocketAddr>,
    pub client: Rc<dyn Client>,
}

impl Backend {
    /// Shows in `pg_stat_activity` until it is dropped, which also frees its locks. With the id of a node, it is a utility
    /// session there.
    pub fn new(engine: &Arc<Engine>, origin: Origin, only: Option<i32>) -> Rc<Backend> {
        let Origin { kind, database, login, address, client } = origin;
        let log = client.log().unwrap_or_else(|| engine.log.open(engine.sessions.new_pid(), Some(kind), Peer::None));
        let new_proc = |pid| Proc::new(pid, kind, engine.clock.clone(), Some(log.clone()));
        let (proc, cluster) = (new_proc(log.pid()), engine.cluster.as_ref().filter(|_| only.is_none()));
        let segments = cluster.map_or(&[][..], |it| &it.segments);
        let membership = Membership {
            node: only.unwrap_or(COORDINATOR),
            session_id: cluster.map_or(-1, |it| it.new_session_id()),
            workers: segments.iter().map(|_| new_proc(engine.sessions.new_pid())).collect(),
            dxid: Default::default(),
        };
        let (now, random) = (engine.clock.now(), engine.fork_random());
        let status = Status {
            application_name: "".into(),
            state: State::Idle,
            state_change: now,
            transaction_start: None,
            query_start: None,
            spent: [0; 2],
        };
        let activity = Activity {
            proc: proc.clone(),
            database,
            login,
            address,
            tls: client.tls(),
            started: now,
            status: Mutex::new(status),
            tallies: Mutex::default(),
            membership,
        };
        let (activity, overlay) = (Arc::new(activity), Rc::new(Overlay::new(database)));
        engine.sessions.add(activity.clone());
        let (catalog, own) = (overlay.catalog(&engine.catalog), engine.node(only.unwrap_or(COORDINATOR)));
        log.set_login(catalog.name_of(login), catalog.name_of(database));
        log.set_node(own);
        let session = SessionState {
            activity,
            client,
            log,
            settings: Settings::new(engine.settings.clone(), catalog.name_of(login)),
            applied_settings: Cell::new(None),
            statement_start: Cell::new(now),
            acting_as: Cell::new(None),
            restricted_to: Cell::new(None),
            known_user: Cell::new(None),
            arguments: RefCell::default(),
            attached: Attached::default(),
            has_temp_schema: Cell::new(false),
            allows_row_locks: Cell::new(false),
            locks_everywhere: Cell::new(false),
            simulated_entropy: RefCell::new(fastrand::Rng::with_seed(!random.get_seed())),
            random: RefCell::new(random),
            patterns: Default::default(),
        };
        let session = Rc::new(session);
        let on = |node: &Arc<Node>, proc: Arc<Proc>, role| {
            Rc::new_cyclic(|own| Backend {
                engine: engine.clone(),
                session: session.clone(),
                xact: Xact::new(node.clone(), proc.clone(), database),
                proc,
                database,
                transaction: Transaction::new(now),
                overlay: overlay.clone(),
                role,
                attached: Attached::default(),
                this: own.clone(),
            })
        };
        let procs = &session.activity.membership.workers;
        for (node, its) in segments.iter().zip(procs).chain([(own, &proc)]) {
            record_waits(engine, node, its, &session.activity);
        }
        let role = match (only, cluster) {
            (Some(_), _) => ClusterRole::Utility,
            (_, Some(_)) => ClusterRole::Dispatcher(
                segments.iter().zip(procs).map(|(node, proc)| on(node, proc.clone(), ClusterRole::Worker)).collect(),
            ),
            _ => ClusterRole::Alone,
        };
        on(own, proc, role)
    }

    /// The catalog as it is now. It stays true of an object only while that is locked, so ask again after a wait.
    pub fn catalog(&self) -> Rc<Catalog> {
        self.overlay.catalog(&self.engine.catalog)
    }

    /// For work that keeps the backend, as a running plan does. Nothing while the backend is being dropped.
    pub fn shared(&self) -> Option<Rc<Backend>> {
        self.this.upgrade()
    }

    /// Differs whenever [`Backend::catalog`] has changed.
    pub fn catalog_generation(&self) -> u64 {
        self.catalog();
        self.overlay.generation()
    }

    pub fn session_user(&self) -> Oid {
        let role =
            self.catalog().role_named(&self.session.settings.values().session_authorization).map(|role| role.oid);
        role.unwrap_or(self.session.activity.login)
    }

    pub fn current_user(&self) -> Oid {
        if let Some(user) = self.session.acting_as.get().or(self.session.restricted_to.get()) {
            return user;
        }
        let (catalog, versions) = (self.catalog(), (self.overlay.generation(), self.session.settings.version()));
        if let Some((_, user)) = self.session.known_user.get().filter(|(known, _)| *known == versions) {
            return user;
        }
        let set_role =
            self.session.settings.values().role.as_ref().and_then(|name| Some(catalog.role_named(name)?.oid));
        let user = set_role.unwrap_or_else(|| self.session_user());
        self.session.known_user.set(Some((versions, user)));
        user
    }

    pub fn is_superuser(&self) -> bool {
        self.catalog().is_superuser(self.current_user())
    }

    /// For changing settings.
    pub fn privilege(&self) -> Privilege {
        if self.is_superuser() { Privilege::Superuser } else { Privilege::Ordinary }
    }

    /// Sends a notice or a warning.
    pub fn notice(&self, mut notice: Error) {
        self.spell_types(&mut notice);
        self.proc.log(&notice);
        if self.session.settings.values().sends_to_client(notice.severity) {
            notice.position = None;
            self.session.client.send(Reply::Report(&notice));
        }
    }

    /// What `VERBOSE` asks for.
    pub fn inform(&self, report: Error) {
        self.notice(report.severity(Severity::Info));
    }

    /// Sends a reply of which there may be very many, and waits if the client is behind with reading.
    pub async fn stream(&self, reply: Reply<'_>) -> Result<()> {
        self.session.client.send(reply);
        match self.session.client.backlog() {
            Some(caught_up) => self.proc.wait(WaitEvent::ClientWrite, caught_up).await,
            None => Ok(()),
        }
    }

    pub fn heap(&self, relation: &Relation) -> Result<Arc<Heap>> {
        self.xact.node().heap(relation.store.ok_or_else(|| no_storage(relation))?)
    }

    pub fn btree(&self, index: &Relation) -> Result<Arc<BTree>> {
        self.xact.node().btree(index.store.ok_or_else(|| no_storage(index))?)
    }

    /// About as many as PostgreSQL's would have.
    pub fn index_pages(&self, index: &Relation) -> Result<u32> {
        let pages = |node: &Backend| Ok(node.btree(index)?.shape(index_facts(index).key_width).pages);
        Ok(self.with_workers().map(pages).sum::<Result<u64>>()?.try_into().unwrap_or(u32::MAX))
    }

    pub fn relation_tag(&self, relation: Oid) -> LockTag {
        LockTag::Relation { database: self.database, relation }
    }

    /// The tag of a schema, role, database or other object that is no relation.
    pub fn object_tag(&self, namespace: Namespace, object: Oid) -> LockTag {
        let database = if namespace.is_shared() { Oid::INVALID } else { self.database };
        LockTag::Object { database, class: namespace.class(), object }
    }

    /// Takes a lock until the transaction ends.
    pub async fn lock(&self, tag: LockTag, mode: LockMode) -> Result<()> {
        self.prepare_for(tag, mode)?;
        self.xact.locker().acquire(tag, mode, Owner::Transaction).await?;
        match self.mirrors(tag, mode) {
            [] => Ok(()),
            workers => Box::pin(self.lock_on(workers, tag, mode, Owner::Transaction)).await,
        }
    }

    pub async fn lock_relation(&self, relation: Oid, mode: LockMode) -> Result<()> {
        self.lock(self.relation_tag(relation), mode).await
    }

    /// For a command of several transactions. The lock lasts until it is released, or one of them aborts.
    pub async fn lock_for_session(&self, relation: Oid, mode: LockMode) -> Result<()> {
        self.xact.locker().acquire(self.relation_tag(relation), mode, Owner::Session).await.map(drop)
    }

    pub fn unlock_for_session(&self, relation: Oid, mode: LockMode) {
        self.xact.locker().release(self.relation_tag(relation), mode, Owner::Session);
    }

    pub fn try_lock_relation(&self, relation: Oid, mode: LockMode) -> Result<bool> {
        let tag = self.relation_tag(relation);
        self.prepare_for(tag, mode)?;
        if self.xact.locker().try_acquire(tag, mode, Owner::Transaction)?.is_none() {
            return Ok(false);
        }
        let workers = self.mirrors(tag, mode);
        for (taken, worker) in workers.iter().enumerate() {
            if !worker.try_lock_relation(relation, mode)? {
                workers[..taken].iter().for_each(|it| it.unlock_relation(relation, mode));
                self.xact.locker().release(tag, mode, Owner::Transaction);
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Undoes one acquisition.
    pub fn unlock_relation(&self, relation: Oid, mode: LockMode) {
        let tag = self.relation_tag(relation);
        self.mirrors(tag, mode).iter().for_each(|worker| worker.unlock_relation(relation, mode));
        self.xact.locker().release(tag, mode, Owner::Transaction);
    }

    /// PostgreSQL logs AccessExclusiveLock on a relation for its standbys, and gets an xid to log it under.
    fn prepare_for(&self, tag: LockTag, mode: LockMode) -> Result<()> {
        if mode == LockMode::AccessExclusive
            && matches!(tag, LockTag::Relation { .. })
            && !self.xact.locker().holds(tag, mode)
        {
            self.xact.assign_xid()?;
        }
        Ok(())
    }

    /// Waits for a transaction to end, and says whether it committed.
    pub async fn wait_for_commit(&self, xid: Xid) -> Result<bool> {
        self.xact.wait_for_xid(xid, None).await?;
        Ok(self.xact.node().xid_status(xid) == Some(XidStatus::Committed))
    }

    /// Whether this transaction's snapshots are new enough for an index. See [`Index::usable_after`].
    pub fn is_old_enough(&self, index: &Index) -> bool {
        index.usable_after.is_none_or(|builder| self.transaction.snapshot().is_none_or(|it| it.had_ended(builder)))
    }
}

impl Drop for Backend {
    fn drop(&mut self) {
        if self.is_worker() {
            return;
        }
        self.roll_back();
        self.engine.listeners.remove(self.proc.pid());
        if self.proc.kind() == ProcKind::Client {
            let age = self.engine.clock.now().unix_micros() - self.session.activity.started.unix_micros();
            self.count(statistics::DATABASE, statistics::Event::Session, age);
        }
        self.engine.sessions.remove(self.proc.pid(), &self.catalog());
    }
}

fn no_storage(relation: &Relation) -> Error {
    error!(INTERNAL_ERROR, "\"{}\" has no storage", relation.name)
}
