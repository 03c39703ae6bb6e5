//! A session's presence on one node: its transaction, its locks and its view of the catalog.

use std::rc::{Rc, Weak};
use std::sync::Arc;

use tuplock_base::{Error, Oid, Result, Severity, error};
use tuplock_catalog::{Catalog, Index, Overlay, Relation, statistics};
use tuplock_lockmgr::{Proc, ProcKind, WaitEvent};
use tuplock_storage::{BTree, Heap, Node, Xact};
use tuplock_types::spell_types;

use crate::activity::{Activity, DistributedSession};
use crate::attached::Attached;
use crate::client::{Origin, Reply};
use crate::engine::Engine;
use crate::history::record_waits;
use crate::log::Peer;
use crate::randomness::Randomness;
use crate::segments::{COORDINATOR, ClusterRole, LockFlags};
use crate::session_state::SessionState;
use crate::transaction::Transaction;

pub struct Backend {
    pub engine: Arc<Engine>,
    pub session: Rc<SessionState>,
    pub proc: Arc<Proc>,
    pub database: Oid,
    pub xact: Xact,
    pub transaction: Transaction,
    /// All backends of a session share this.
    pub(crate) overlay: Rc<Overlay>,
    pub(crate) role: ClusterRole,
    pub attached: Attached,
    /// That of the database, which never changes.
    pub(crate) locale: std::cell::OnceCell<tuplock_types::Locale>,
    this: Weak<Backend>,
}

impl Backend {
    /// The backend shows in `pg_stat_activity` until it is dropped, which also frees its locks. If `only` is the id of a
    /// node, it is a utility session there.
    pub fn new(engine: &Arc<Engine>, origin: Origin, only: Option<i32>) -> Rc<Backend> {
        let Origin { kind, database, .. } = origin;
        let log =
            origin.client.log().unwrap_or_else(|| engine.log.open(engine.sessions.new_pid(), Some(kind), Peer::None));
        let new_proc = |pid| Proc::new(pid, kind, engine.clock.clone(), Some(log.clone()));
        let (proc, cluster) = (new_proc(log.pid()), engine.cluster.as_ref().filter(|_| only.is_none()));
        let segments = cluster.map_or(&[][..], |it| &it.segments);
        let distributed = DistributedSession {
            node: only.unwrap_or(COORDINATOR),
            session_id: cluster.map_or(-1, |it| it.new_session_id()),
            workers: segments.iter().map(|_| new_proc(engine.sessions.new_pid())).collect(),
            dxid: Default::default(),
        };
        let (now, own) = (engine.clock.now(), engine.node(only.unwrap_or(COORDINATOR)));
        let activity = Arc::new(Activity::new(proc.clone(), &origin, now, distributed));
        engine.sessions.add(activity.clone());
        let (overlay, random) =
            (Rc::new(Overlay::new(engine.catalog.clone(), database)), Randomness::new(engine.fork_random()));
        let session =
            Rc::new(SessionState::new(activity, origin.client, log, overlay.clone(), engine.settings.clone(), random));
        session.log.set_node(own);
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
                locale: Default::default(),
                this: own.clone(),
            })
        };
        let procs = &session.activity.distributed.workers;
        for (node, its) in segments.iter().zip(procs).chain([(own, &proc)]) {
            record_waits(engine, node, its, &session.activity);
        }
        let role = match (only, cluster) {
            (Some(_), _) => ClusterRole::Utility,
            (_, Some(_)) => ClusterRole::Dispatcher(
                segments.iter().zip(procs).map(|(node, proc)| on(node, proc.clone(), ClusterRole::Worker)).collect(),
                LockFlags::default(),
            ),
            _ => ClusterRole::Alone,
        };
        on(own, proc, role)
    }

    /// The catalog as it is now. It stays true of an object only while that is locked, so ask again after a wait.
    pub fn catalog(&self) -> Rc<Catalog> {
        self.overlay.catalog()
    }

    /// Lets work keep the backend, as a running plan does. There is none while the backend is being dropped.
    pub fn shared(&self) -> Option<Rc<Backend>> {
        self.this.upgrade()
    }

    /// Differs whenever [`Backend::catalog`] has changed.
    pub fn catalog_generation(&self) -> u64 {
        self.catalog();
        self.overlay.generation()
    }

    pub fn current_user(&self) -> Oid {
        self.session.current_user()
    }

    pub fn is_superuser(&self) -> bool {
        self.catalog().is_superuser(self.current_user())
    }

    /// Passes changed settings on to the parts that keep a copy.
    pub fn apply_settings(&self) {
        self.session.apply_settings(self.participants().xacts());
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

    /// Sends a report that `VERBOSE` has asked for.
    pub fn inform(&self, report: Error) {
        self.notice(report.severity(Severity::Info));
    }

    /// Names the types in a report, which must happen while its transaction's catalog is still there.
    pub fn spell_types(&self, report: &mut Error) {
        let report = &mut **report;
        let optional = [&mut report.detail, &mut report.hint, &mut report.context];
        for text in optional.into_iter().flatten().chain([&mut report.message]) {
            *text = spell_types(std::mem::take(text), self);
        }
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

    /// Whether this transaction's snapshots are new enough for an index. See [`Index::usable_after`].
    pub(crate) fn is_old_enough(&self, index: &Index) -> bool {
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
            self.session.count(statistics::DATABASE, statistics::Metric::Session, age);
        }
        self.session.flush_counts(None);
        self.engine.sessions.remove(self.proc.pid(), &self.catalog());
    }
}

fn no_storage(relation: &Relation) -> Error {
    error!(INTERNAL_ERROR, "\"{}\" has no storage", relation.name)
}
