//! One server: all that its sessions share. Nothing is global, so a process can hold many.

pub mod driven_search;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tuplock_base::{Error, Oid, Pid, Result};
use tuplock_catalog::ClusterCatalog;
use tuplock_catalog::overlay::Committed;
use tuplock_lockmgr::{Clock, Instant, Interrupt, LockLimits, LockManager, LogSink};
use tuplock_settings::ServerSettings;
use tuplock_storage::durable::Disk;
use tuplock_storage::{Node, NodeConfig};
use tuplock_types::{Locale, LocaleDefinition, LocaleProvider, is_libc_locale};

use crate::activity::Registry;
use crate::bell::Bell;
use crate::checkpoint::Checkpoint;
use crate::durable::{Durable, StartupState};
use crate::history::History;
use crate::imported::StatisticsDump;
use crate::log::ServerLog;
use crate::notify::Listeners;
use crate::segments;
use crate::snapshots::ExportedSnapshots;
use crate::two_phase::PreparedTransactions;

pub struct Config {
    /// The settings of the command line, as from `-c name=value`.
    pub settings: Vec<(String, String)>,
    pub clock: Clock,
    /// All of the server's randomness comes from this.
    pub seed: u64,
    pub log: Option<LogSink>,
    /// Where transaction and multixact ids start.
    pub counters: NodeConfig,
    /// The data directory. With none, all is gone when the server stops.
    pub disk: Option<Arc<dyn Disk>>,
    /// The address of each segment, if there are to be any.
    pub segments: Vec<SocketAddr>,
    /// The locale of the databases that the first start creates.
    pub locale: Locale,
}

pub struct Engine {
    pub clock: Clock,
    pub started: Instant,
    pub log: ServerLog,
    pub settings: Arc<ServerSettings>,
    pub catalog: Arc<Committed>,
    /// The only node, or the coordinator.
    pub node: Arc<Node>,
    pub(crate) cluster: Option<segments::Cluster>,
    pub sessions: Registry,
    pub listeners: Listeners,
    pub history: History,
    pub prepared: PreparedTransactions,
    pub(crate) exported: ExportedSnapshots,
    pub bell: Bell,
    pub durable: Option<Durable>,
    /// The file of `--statistics`, which is set before any session begins.
    pub statistics_dump: OnceLock<Arc<StatisticsDump>>,
    /// Only a server that listens for clients has this.
    pub begin_search: OnceLock<driven_search::BeginSearch>,
    checkpoint: Mutex<Checkpoint>,
    next_oid: AtomicU32,
    random: Mutex<fastrand::Rng>,
}

impl Config {
    pub fn new(clock: Clock, seed: u64) -> Config {
        Config {
            settings: Vec::new(),
            clock,
            seed,
            log: None,
            counters: NodeConfig::default(),
            disk: None,
            segments: Vec::new(),
            locale: Locale::C,
        }
    }

    /// Takes a name of libc's, such as `en_US.UTF-8`.
    pub fn with_locale(self, name: Option<&str>) -> Result<Config> {
        match name {
            None | Some("POSIX") => Ok(self),
            Some(name) if name.is_empty() || !is_libc_locale(name) => {
                Err(tuplock_base::error!(INVALID_PARAMETER_VALUE, "invalid locale name \"{name}\""))
            }
            Some(name) => {
                Ok(Config { locale: Locale::new(&LocaleDefinition::new(LocaleProvider::Libc, name)), ..self })
            }
        }
    }

    /// Gives segments to a server that listens nowhere. They have addresses only for their messages.
    pub fn with_segments(self, count: u16) -> Config {
        Config { segments: (6000..6000 + count).map(|port| (Ipv4Addr::LOCALHOST, port).into()).collect(), ..self }
    }
}

impl Engine {
    /// Makes a server that has its catalog, but no rows yet.
    pub fn with(stored: StartupState, config: Config) -> Result<Engine> {
        let settings = Arc::new(ServerSettings::new(&config.settings, &stored.settings, !config.segments.is_empty())?);
        let new_node = |counters: &NodeConfig| Node::new(lock_manager(&settings), *counters);
        let (node, started) = (new_node(&stored.counters[0]), config.clock.now());
        let segments: Vec<_> = stored.counters[1..].iter().map(new_node).collect();
        let checkpoint =
            Checkpoint { time: started, counters: node.counters(), next_oid: stored.next_oid, oldest_active: None };
        Ok(Engine {
            started,
            checkpoint: Mutex::new(checkpoint),
            log: ServerLog { clock: config.clock.clone(), settings: settings.clone(), sink: config.log },
            clock: config.clock,
            settings,
            catalog: Arc::new(Committed::new(stored.cluster)),
            node,
            cluster: (!segments.is_empty()).then(|| segments::Cluster::new(segments, config.segments)),
            sessions: Registry::default(),
            listeners: Listeners::default(),
            history: History::default(),
            prepared: PreparedTransactions::default(),
            exported: ExportedSnapshots::default(),
            bell: Bell::default(),
            durable: None,
            statistics_dump: OnceLock::new(),
            begin_search: OnceLock::new(),
            next_oid: AtomicU32::new(stored.next_oid.0),
            random: Mutex::new(fastrand::Rng::with_seed(config.seed)),
        })
    }

    /// Makes a server in memory that has this one's rows and no sessions. This one must be idle and stay so.
    pub fn copy(&self, cluster: ClusterCatalog) -> Engine {
        let copy = |node: &Arc<Node>| node.copy(lock_manager(&self.settings));
        let (clock, settings) = (Clock::simulated(self.clock.now()), Arc::new(self.settings.duplicate()));
        Engine {
            started: self.started,
            checkpoint: Mutex::new(*self.checkpoint.lock()),
            log: ServerLog { clock: clock.clone(), settings: settings.clone(), sink: self.log.sink.clone() },
            clock,
            settings,
            catalog: Arc::new(Committed::new(cluster)),
            node: copy(&self.node),
            cluster: self
                .cluster
                .as_ref()
                .map(|it| segments::Cluster::new(it.segments.iter().map(copy).collect(), it.addresses.clone())),
            sessions: Registry::default(),
            listeners: Listeners::default(),
            history: History::default(),
            prepared: PreparedTransactions::default(),
            exported: ExportedSnapshots::default(),
            bell: Bell::default(),
            durable: None,
            statistics_dump: self.statistics_dump.clone(),
            begin_search: OnceLock::new(),
            next_oid: AtomicU32::new(self.next_oid().0),
            random: Mutex::new(self.random.lock().clone()),
        }
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    /// The backends that `pid` waits for, on whichever node it is.
    pub fn blocking_pids(&self, pid: Pid) -> Vec<Pid> {
        self.nodes().flat_map(|node| node.locks().blocking_pids(pid)).collect()
    }

    /// The backends that `pid` waits for, if it is `DEFERRABLE` and has yet to get its snapshot.
    pub fn safe_snapshot_blocking_pids(&self, pid: Pid) -> Vec<Pid> {
        self.node.locks().predicates().safe_snapshot_blockers(pid)
    }

    /// Puts into effect what `ALTER SYSTEM` has written.
    pub fn reload(&self) {
        self.log_without_session(&Error::log("received SIGHUP, reloading configuration files"));
        self.settings.reload();
        self.cluster.iter().for_each(|cluster| cluster.reloaded.notify_one());
    }

    /// How many reloads there have been.
    pub fn reloads(&self) -> u64 {
        self.settings.generation()
    }

    /// Asks every session to end.
    pub fn terminate_sessions(&self) {
        self.sessions.all().iter().for_each(|activity| activity.proc.interrupt(Interrupt::Terminate));
    }

    pub fn new_oid(&self) -> Oid {
        self.new_oids(1)
    }

    /// Reserves `count` consecutive oids, and returns the first.
    pub fn new_oids(&self, count: u32) -> Oid {
        Oid(self.next_oid.fetch_add(count, Ordering::Relaxed))
    }

    pub fn next_oid(&self) -> Oid {
        Oid(self.next_oid.load(Ordering::Relaxed))
    }

    pub fn last_checkpoint(&self) -> Checkpoint {
        *self.checkpoint.lock()
    }

    /// Notes what `pg_control_checkpoint` reports until the next time.
    pub fn take_checkpoint(&self) {
        let counters = self.node.counters();
        let running = self.sessions.all().into_iter().filter_map(|it| self.node.backend_xids(it.proc.pid()).xid);
        let oldest_active = running.min().or(Some(counters.next_xid));
        let next_oid = self.next_oid();
        *self.checkpoint.lock() = Checkpoint { time: self.clock.now(), counters, next_oid, oldest_active };
    }

    /// Makes a generator for one session.
    pub fn fork_random(&self) -> fastrand::Rng {
        self.random.lock().fork()
    }
}

fn lock_manager(settings: &ServerSettings) -> Arc<LockManager> {
    let values = settings.values();
    LockManager::new(LockLimits {
        max_locks_per_transaction: values.max_locks_per_transaction,
        max_connections: values.max_connections,
        max_prepared_transactions: values.max_prepared_transactions,
    })
}
