//! Segment mode: a coordinator and its segments, as in Apache Cloudberry. `docs/segments.md` is the manual.
//!
//! Each node has its own lock table, xids and heaps, and all share one catalog. A table has a heap on every node under
//! one store id, and the coordinator's stays empty. A client's session has a backend on every node: the *dispatcher*
//! on the coordinator, and a *worker* on each segment, which follows the dispatcher's transaction.
//!
//! The rest of the server reaches the segments through five seams. Each also works on a server that has none.
//!
//! | Seam | Entry | File |
//! |---|---|---|
//! | Where a statement's work runs | [`Backend::on_sites`], [`Backend::dispatch`] | `dispatch.rs` |
//! | A table's stores on all nodes | [`Backend::stores`] | `stores.rs` |
//! | Which locks are taken where | [`Backend::lock_policy`] | `locking.rs` |
//! | The transaction on all nodes | [`Backend::participants`] | `transaction.rs` |
//! | What segments refuse | [`OneNodeFeature`], [`admit_command`] | `refusals.rs` |
//!
//! Only the executor's `exec/motion.rs` and `table/loader.rs`, which move rows between nodes, address single workers.
//! `waits.rs` collects the waits on all nodes, and `detector.rs` is the global deadlock detector.

mod detector;
mod dispatch;
mod locking;
mod refusals;
mod stores;
mod transaction;
mod waits;

use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, AtomicU64, Ordering};

use parking_lot::RwLock;
use tokio::sync::Notify;
use tuplock_base::{Result, error};
use tuplock_storage::Node;

pub(crate) use locking::LockFlags;
pub use locking::LockPolicy;
pub use refusals::{OneNodeFeature, admit_command, require_no_worker};
pub use stores::AllStores;
pub use transaction::Participants;
pub use waits::{parties, waits};

use crate::backend::Backend;
use crate::engine::Engine;

/// The coordinator's id. Segments count from 0.
pub const COORDINATOR: i32 = -1;
/// More would only be slower: every transaction takes a snapshot on each.
pub const MAX_SEGMENTS: u16 = 64;

pub(crate) struct Cluster {
    pub segments: Vec<Arc<Node>>,
    /// Where each segment takes utility sessions.
    pub addresses: Vec<SocketAddr>,
    /// A snapshot of all nodes holds this shared, and a commit that is being published on all holds it exclusively.
    gate: RwLock<()>,
    last_dxid: AtomicU64,
    last_session_id: AtomicI32,
    /// Wakes the detector when the settings are reloaded.
    pub reloaded: Notify,
}

/// What a backend is to the cluster.
pub(crate) enum ClusterRole {
    /// There are no segments.
    Alone,
    /// It has a worker on each segment.
    Dispatcher(Vec<Rc<Backend>>, LockFlags),
    Worker,
    /// A session on one node, which sees only that.
    Utility,
}

impl Cluster {
    pub fn new(segments: Vec<Arc<Node>>, addresses: Vec<SocketAddr>) -> Cluster {
        let (gate, last_dxid, last_session_id, reloaded) = Default::default();
        Cluster { segments, addresses, gate, last_dxid, last_session_id, reloaded }
    }

    pub(crate) fn new_session_id(&self) -> i32 {
        self.last_session_id.fetch_add(1, Ordering::Relaxed).wrapping_add(1)
    }
}

impl Engine {
    /// The coordinator, or the only node, and then the segments.
    pub fn nodes(&self) -> impl Iterator<Item = &Arc<Node>> + Clone {
        std::iter::once(&self.node).chain(self.cluster.iter().flat_map(|it| &it.segments))
    }

    /// A node's id as a view shows it, which is null on a server without segments.
    pub fn shown_node(&self, id: i32) -> Option<i32> {
        self.has_segments().then_some(id)
    }

    #[inline]
    pub fn has_segments(&self) -> bool {
        self.cluster.is_some()
    }

    pub fn segment_addresses(&self) -> &[SocketAddr] {
        self.cluster.as_ref().map_or(&[], |it| &it.addresses)
    }

    /// The nodes that have rows. A coordinator's heaps are empty.
    pub fn storing_nodes(&self) -> impl Iterator<Item = &Arc<Node>> {
        self.nodes().skip(usize::from(self.has_segments()))
    }

    /// The id of a node must be one that [`Engine::utility_node`] gave.
    pub fn node(&self, id: i32) -> &Arc<Node> {
        self.nodes().find(|node| node.id() == id).unwrap_or(&self.node)
    }

    /// The node that a login is to have to itself, if it asks for that with `gp_role`.
    pub fn utility_node(&self, segment: Option<u16>, settings: &[(String, String)]) -> Result<Option<i32>> {
        let role = settings.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("gp_role"));
        let is_utility = self.cluster.is_some() && role.is_some_and(|(_, role)| role.eq_ignore_ascii_case("utility"));
        if segment.is_some() && !is_utility {
            return Err(error!(CANNOT_CONNECT_NOW, "connections to primary segments are not allowed")
                .detail(
                    "This database instance is running as a primary segment in a Cloudberry cluster and does not \
                     permit direct connections.",
                )
                .hint("To force a connection anyway (dangerous!), use utility mode."));
        }
        Ok(is_utility.then(|| segment.map_or(COORDINATOR, i32::from)))
    }
}

impl Backend {
    /// Only a dispatcher has workers.
    #[inline]
    pub fn workers(&self) -> &[Rc<Backend>] {
        if let ClusterRole::Dispatcher(workers, _) = &self.role { workers } else { &[] }
    }

    #[inline]
    pub fn is_dispatcher(&self) -> bool {
        matches!(self.role, ClusterRole::Dispatcher(..))
    }

    pub(crate) fn is_worker(&self) -> bool {
        matches!(self.role, ClusterRole::Worker)
    }

    /// Whether it has to go to the segments for rows.
    #[inline]
    pub fn is_distributed(&self) -> bool {
        matches!(self.role, ClusterRole::Dispatcher(..) | ClusterRole::Worker)
    }

    /// This backend, and then its workers.
    pub(crate) fn with_workers(&self) -> impl Iterator<Item = &Backend> + Clone {
        std::iter::once(self).chain(self.workers().iter().map(Rc::as_ref))
    }

    /// The node's id, as `gp_segment_id` shows it.
    pub fn node_id(&self) -> i32 {
        self.xact.node().id()
    }

    pub fn stores(&self) -> AllStores<'_> {
        AllStores(self)
    }

    #[inline]
    pub fn lock_policy(&self) -> LockPolicy<'_> {
        LockPolicy(self)
    }

    #[inline]
    pub fn participants(&self) -> Participants<'_> {
        Participants(self)
    }
}
