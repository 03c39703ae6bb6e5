//! Searches the ways in which sessions can interleave, for deadlocks, anomalies, failures and broken invariants.
//!
//! | File | |
//! |---|---|
//! | `workload.rs`, `lab.rs` | The scripts are read and the schema is loaded, once. |
//! | `campaign.rs`, `variant.rs`, `plans.rs` | There is a search for each choice of plans and random values. |
//! | `world.rs`, `seat.rs`, `run.rs` | A run takes place on a copy, a step at a time. |
//! | `monitor.rs`, `monitor/`, `footprint.rs`, `knowledge.rs` | The engine's events say what each step touched. |
//! | `races.rs`, `tree.rs`, `search.rs` | Steps that touched the same thing are tried the other way round. |
//! | `outcome.rs`, `serial.rs`, `failure.rs`, `health.rs` | A finished run is judged. |
//! | `explain.rs`, `finding.rs`, `cure.rs` | The shortest failing run is made again, and described. |
//! | `report.rs`, `text.rs`, `html.rs`, `emit.rs` | The description is a plain value, shown in several forms. |

mod campaign;
mod cure;
mod emit;
mod explain;
mod failure;
mod finding;
mod footprint;
mod health;
mod html;
mod knowledge;
mod lab;
mod monitor;
mod outcome;
mod plans;
mod races;
mod report;
mod run;
mod schedule;
mod search;
mod seat;
mod serial;
#[cfg(test)]
mod tests;
mod text;
mod tree;
mod variant;
mod workload;
mod world;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

pub use report::Exploration;
pub use seat::{Program, ProgramFailure, Seat};

use self::campaign::Campaign;
use self::lab::Lab;
use self::report::SearchEnd;
use self::variant::Variant;
use self::workload::ScriptSource;
use crate::Setup;
use crate::sandbox::Sandbox;
use crate::script::InputError;

/// What a search can look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Find {
    /// Error 40P01, a cancel by the global deadlock detector, or sessions that wait for ever.
    Deadlock,
    /// Committed transactions whose answers and changes match no serial order of them.
    Anomaly,
    /// An [invariant](Explorer::invariant) that is not true at the end.
    Invariant,
    /// An error that no serial order of the sessions gives, or a program that fails.
    Failure,
}

impl std::str::FromStr for Find {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Find, Self::Err> {
        let mut kinds = [Find::Deadlock, Find::Anomaly, Find::Failure, Find::Invariant].into_iter();
        let kind = kinds.find(|kind| format!("{kind:?}").eq_ignore_ascii_case(name));
        kind.ok_or("the kinds are deadlock, anomaly, failure and invariant")
    }
}

/// A search, as `tuplock explore` makes it.
#[derive(Default)]
pub struct Explorer {
    schemas: Vec<ScriptSource>,
    sessions: Vec<ScriptSource>,
    /// A server that takes the place of the schemas.
    start: Option<Sandbox>,
    before: Vec<Arc<dyn Program>>,
    programs: Vec<Arc<dyn Program>>,
    setup: Setup,
    find: BTreeSet<Find>,
    invariants: Vec<String>,
    max_runs: Option<u64>,
    timeout: Option<Duration>,
    threads: usize,
    progress: Option<Box<dyn Fn(u64) + Send + Sync>>,
    /// This turns the reduction off, which only tests can afford.
    tries_every_order: bool,
}

impl Explorer {
    pub fn new() -> Explorer {
        Explorer::default()
    }

    /// Adds a script that runs before the sessions do. Several run in order.
    pub fn schema(mut self, sql: impl Into<String>) -> Explorer {
        self.schemas.push(ScriptSource::Text { name: "schema".into(), sql: sql.into() });
        self
    }

    /// Adds a schema script from a file, or from a folder of migrations.
    pub fn schema_file(mut self, path: impl Into<PathBuf>) -> Explorer {
        self.schemas.push(ScriptSource::File(path.into()));
        self
    }

    /// Adds one session's script, which may use psql's `\gset` and `:name`.
    pub fn session(mut self, name: impl Into<String>, sql: impl Into<String>) -> Explorer {
        self.sessions.push(ScriptSource::Text { name: name.into(), sql: sql.into() });
        self
    }

    /// Adds a session's script from a file. A `.spec` file brings its setup and all its sessions.
    pub fn session_file(mut self, path: impl Into<PathBuf>) -> Explorer {
        self.sessions.push(ScriptSource::File(path.into()));
        self
    }

    /// Starts from a server on a simulated clock that nothing else uses, and not from a schema.
    #[doc(hidden)]
    pub fn starting_from(self, engine: Arc<tuplock_session::Engine>, user: &str, database: &str) -> Explorer {
        let start = Sandbox { engine, user: user.into(), database: database.into(), statements: Arc::default() };
        Explorer { start: Some(start), ..self }
    }

    /// Adds a program that runs once after the schema's scripts, to build more of it.
    pub fn before(mut self, program: impl Program + 'static) -> Explorer {
        self.before.push(Arc::new(program));
        self
    }

    /// Adds a party that is run again for each schedule.
    pub fn program(mut self, program: impl Program + 'static) -> Explorer {
        self.programs.push(Arc::new(program));
        self
    }

    /// Changes a setting, as `-c name=value` does.
    pub fn setting(mut self, name: impl Into<String>, value: impl Into<String>) -> Explorer {
        self.setup.settings.push((name.into(), value.into()));
        self
    }

    /// Sets the locale of the database, as `--locale` does. The default is C.
    pub fn locale(mut self, name: impl Into<String>) -> Explorer {
        self.setup.locale = Some(name.into());
        self
    }

    /// Sets the number of segments, as `--segments` does. Zero, the default, means one plain server.
    pub fn segments(mut self, count: u16) -> Explorer {
        self.setup.segments = count;
        self
    }

    /// Plans as if the tables were those of a `pg_dump --statistics-only`, as `--statistics` does.
    pub fn statistics(mut self, path: impl Into<PathBuf>) -> Explorer {
        self.setup.statistics = Some(path.into());
        self
    }

    /// Looks only for the kinds that are given to this method, and for broken invariants.
    pub fn find(mut self, kind: Find) -> Explorer {
        self.find.insert(kind);
        self
    }

    /// Adds a query that must give true once all sessions have ended.
    pub fn invariant(mut self, sql: impl Into<String>) -> Explorer {
        self.invariants.push(sql.into());
        self
    }

    pub fn max_runs(self, runs: u64) -> Explorer {
        Explorer { max_runs: Some(runs), ..self }
    }

    pub fn timeout(self, timeout: Duration) -> Explorer {
        Explorer { timeout: Some(timeout), ..self }
    }

    /// Zero, the default, means one thread for each core, or only one if there are programs. The result does not depend
    /// on the number.
    pub fn threads(self, threads: usize) -> Explorer {
        Explorer { threads, ..self }
    }

    /// `show` is called now and then with the number of runs so far.
    pub fn on_progress(self, show: impl Fn(u64) + Send + Sync + 'static) -> Explorer {
        Explorer { progress: Some(Box::new(show)), ..self }
    }

    /// Searches, on threads of its own.
    pub fn run(&self) -> Result<Exploration, InputError> {
        self.in_lab(|lab| {
            let mut campaign = Campaign::new(lab);
            let (end, harvest) = (campaign.run()?, &campaign.harvest);
            let has_seen_all = matches!(end, SearchEnd::Complete | SearchEnd::Sample);
            if let Some(mistake) = harvest.health.mistake().filter(|_| harvest.witnesses.is_empty() && has_seen_all) {
                return Err(mistake);
            }
            let describe = |it| finding::of_witness(lab, it, harvest.is_decided_by_chance);
            Ok(Exploration {
                findings: harvest.witnesses.values().map(describe).collect::<Result<_, _>>()?,
                warnings: harvest.health.warnings(lab.names(), lab.seeks(Find::Failure)),
                left_out: harvest.left_out.iter().cloned().collect(),
                plans: campaign.searched.iter().map(|it| &it.plans).collect::<BTreeSet<_>>().len(),
                switches: harvest.switches.filter(|_| matches!(end, SearchEnd::MaxRuns | SearchEnd::Timeout)),
                ..Exploration::new(lab, end, harvest.runs)
            })
        })
    }

    /// Makes the one run that a report's token names.
    pub fn replay(&self, token: &str) -> Result<Exploration, InputError> {
        let (variant, schedule) =
            Variant::parse(token).ok_or_else(|| InputError(format!("\"{token}\" is not a replay token")))?;
        self.in_lab(|lab| lab.under(variant.luck, |lab| finding::replay(lab, &Arc::new(variant), &schedule)))
    }

    fn in_lab<T: Send>(&self, work: impl FnOnce(&Lab) -> Result<T, InputError> + Send) -> Result<T, InputError> {
        // Two copies of a program might get in each other's way outside the database.
        let threads = if self.programs.is_empty() { self.threads } else { self.threads.max(1) };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).stack_size(tuplock_session::STACK_SIZE).build();
        pool.map_err(|error| InputError(format!("cannot start threads: {error}")))?.install(|| work(&Lab::new(self)?))
    }
}
