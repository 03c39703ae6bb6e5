//! Segment mode: a coordinator and its segments, as in Apache Cloudberry. `docs/segments.md` is the manual.
//!
//! Each node has its own lock table, xids and heaps, and all share one catalog. A table has a heap on every node under
//! one store id, and the coordinator's stays empty. A client's session has a backend on every node: the *dispatcher*
//! on the coordinator, and a *worker* on each segment, which follows the dispatcher's transaction.
//!
//! | File | |
//! |---|---|
//! | `placement.rs` | Which segment has a row |
//! | `stores.rs` | A table's heaps on all nodes |
//! | `locking.rs` | The table locks that are stronger here |
//! | `dispatch.rs`, `exec/motion.rs` | Work on several segments at once |
//! | `transaction.rs` | Distributed ids, snapshots and commits |
//! | `waits.rs`, `detector.rs` | The waits on all nodes, and the global deadlock detector |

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
use tuplock_base::{Error, Result, error};
use tuplock_storage::Node;

pub use refusals::{OneNodeFeature, admit_command, require_no_worker};
pub use transaction::Participants;
pub use waits::{parties, waits};

use crate::backend::Backend;
use crate::engine::Engine;

/// The coordinator's id. Segments count from 0.
pub const COORDINATOR: i32 = -1;
/// More would only be slower: every transaction takes a snapshot on each.
pub const MAX_SEGMENTS: u16 = 64;

pub struct Cluster {
    pub segments: Vec<Arc<Node>>,
    /// Where each segment takes utility sessions.
    pub addresses: Vec<SocketAddr>,
    /// Shared while a snapshot is taken on every node, and exclusive while a commit is published on every node.
    gate: RwLock<()>,
    last_dxid: AtomicU64,
    last_session_id: AtomicI32,
    /// Wakes the detector when the settings are reloaded.
    pub reloaded: Notify,
}

/// What a backend is to the cluster.
pub enum ClusterRole {
    /// There are no segments.
    Alone,
    /// With a worker on each segment.
    Dispatcher(Vec<Rc<Backend>>),
    Worker,
    /// A session on one node, which sees only that.
    Utility,
}

impl Cluster {
    pub fn new(segments: Vec<Arc<Node>>, addresses: Vec<SocketAddr>) -> Cluster {
        let (gate, last_dxid, last_session_id, reloaded) = Default::default();
        Cluster { segments, addresses, gate, last_dxid, last_session_id, reloaded }
    }

    pub fn new_session_id(&self) -> i32 {
        self.last_session_id.fetch_add(1, Ordering::Relaxed).wrapping_add(1)
    }
}

impl Engine {
    /// The coordinator, or the only node, and then the segments.
    pub fn nodes(&self) -> impl Iterator<Item = &Arc<Node>> + Clone {
        std::iter::once(&self.node).chain(self.cluster.iter().flat_map(|it| &it.segments))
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
    /// Empty unless this is a dispatcher.
    #[inline]
    pub fn workers(&self) -> &[Rc<Backend>] {
        if let ClusterRole::Dispatcher(workers) = &self.role { workers } else { &[] }
    }

    #[inline]
    pub fn is_dispatcher(&self) -> bool {
        matches!(self.role, ClusterRole::Dispatcher(_))
    }

    pub fn is_worker(&self) -> bool {
        matches!(self.role, ClusterRole::Worker)
    }

    /// Whether it has to go to the segments for rows.
    #[inline]
    pub fn is_distributed(&self) -> bool {
        matches!(self.role, ClusterRole::Dispatcher(_) | ClusterRole::Worker)
    }

    /// This one, and its workers.
    pub fn with_workers(&self) -> impl Iterator<Item = &Backend> + Clone {
        std::iter::once(self).chain(self.workers().iter().map(Rc::as_ref))
    }

    /// `gp_segment_id`.
    pub fn node_id(&self) -> i32 {
        self.xact.node().id()
    }

    /// For what the segments cannot do.
    pub fn require_one_node(&self, what: &str) -> Result<()> {
        if self.engine.cluster.is_some() {
            Err(Error::unsupported(format_args!("{what} with segments")))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub fn participants(&self) -> Participants<'_> {
        Participants(self)
    }
}
