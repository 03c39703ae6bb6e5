//! Searches the ways in which sessions can interleave, for deadlocks, anomalies and broken invariants.
//!
//! | File | |
//! |---|---|
//! | `workload.rs`, `lab.rs` | The scripts are read and the schema is loaded, once. |
//! | `world.rs`, `run.rs` | A run takes place on a copy, a step at a time. |
//! | `monitor.rs`, `monitor/`, `footprint.rs`, `knowledge.rs` | The engine's events say what each step touched. |
//! | `races.rs`, `search.rs` | Steps that touched the same thing are tried the other way round. |
//! | `outcome.rs`, `serial.rs`, `health.rs` | A finished run is judged. |
//! | `explain.rs`, `cure.rs` | The shortest failing run is made again, and described. |
//! | `report.rs`, `text.rs`, `emit.rs` | The description is a plain value, shown as text, JSON or a spec. |

mod cure;
mod emit;
mod explain;
mod footprint;
mod health;
mod html;
mod knowledge;
mod lab;
mod monitor;
mod outcome;
mod races;
mod report;
mod run;
mod schedule;
mod search;
mod serial;
#[cfg(test)]
mod tests;
mod text;
mod workload;
mod world;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

pub use report::Exploration;

use self::lab::Lab;
use self::monitor::Pace;
use self::report::SearchEnd;
use self::schedule::Schedule;
use self::search::Search;
use self::workload::ScriptSource;
use crate::Setup;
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
}

/// A search, as `tuplock explore` makes it.
#[derive(Default)]
pub struct Explorer {
    schemas: Vec<ScriptSource>,
    sessions: Vec<ScriptSource>,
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

    /// Zero, the default, means one thread for each core. The result does not depend on the number.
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
            let mut search = Search::new(lab);
            let end = search.run(Pace::Access)?;
            if let Some(mistake) =
                search.health.mistake().filter(|_| search.witnesses.is_empty() && end == SearchEnd::Complete)
            {
                return Err(mistake);
            }
            let findings = search.witnesses.values().map(|it| explain::witness(lab, it)).collect::<Result<_, _>>()?;
            Ok(Exploration {
                findings,
                warnings: search.health.warnings(&lab.workload),
                ..Exploration::new(lab, end, search.runs)
            })
        })
    }

    /// Makes the one run that a report's token names.
    pub fn replay(&self, token: &str) -> Result<Exploration, InputError> {
        let schedule =
            Schedule::parse(token).ok_or_else(|| InputError(format!("\"{token}\" is not a replay token")))?;
        self.in_lab(|lab| explain::replay(lab, &schedule))
    }

    fn in_lab<T: Send>(&self, work: impl FnOnce(&Lab) -> Result<T, InputError> + Send) -> Result<T, InputError> {
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(self.threads).stack_size(tuplock_session::STACK_SIZE).build();
        pool.map_err(|error| InputError(format!("cannot start threads: {error}")))?.install(|| work(&Lab::new(self)?))
    }
}
