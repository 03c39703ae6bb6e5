//! What all runs of a search share: the workload, the loaded schema, and the verdicts so far.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use tuplock_base::Oid;
use tuplock_session::Copier;

use super::outcome::{Contents, RunOutcome, read_tables, table_names};
use super::workload::Workload;
use super::world::Halt;
use super::{Explorer, Find, serial};
use crate::sandbox::Sandbox;
use crate::script::InputError;

pub struct Lab<'a> {
    pub explorer: &'a Explorer,
    pub workload: Workload,
    pub sought: BTreeSet<Find>,
    pub deadline: Option<Instant>,
    /// The original never changes once the schema is loaded.
    pub original: Sandbox,
    pub tables: BTreeMap<Oid, String>,
    pub contents: Contents,
    copiers: Mutex<Vec<Copier>>,
    /// Whether an outcome, by its hash, is an anomaly.
    verdicts: Mutex<FxHashMap<u64, bool>>,
}

/// Makes copies of the loaded schema, each of which replaces the one before.
pub struct SchemaCopy<'a> {
    lab: &'a Lab<'a>,
    /// The copier is taken out only on drop.
    copier: Option<Copier>,
}

impl<'a> Lab<'a> {
    pub fn new(explorer: &'a Explorer) -> Result<Lab<'a>, InputError> {
        let deadline = explorer.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        let workload = Workload::load(explorer)?;
        let original = Sandbox::load(&explorer.setup, &workload.schema)?;
        let mut sought = explorer.find.clone();
        if sought.is_empty() {
            sought.extend([Find::Deadlock, Find::Anomaly]);
        }
        sought.remove(&Find::Invariant);
        sought.extend((!explorer.invariants.is_empty()).then_some(Find::Invariant));
        if sought.is_empty() {
            return Err(InputError("there is no invariant to check".into()));
        }
        let mut psql = original.connect()?;
        let tables = table_names(&psql);
        let contents = if sought.contains(&Find::Anomaly) {
            original.block_on(read_tables(&mut psql, tables.values()))?
        } else {
            Contents::new()
        };
        let (copiers, verdicts) = Default::default();
        Ok(Lab { explorer, workload, sought, deadline, original, tables, contents, copiers, verdicts })
    }

    pub fn seeks(&self, kind: Find) -> bool {
        self.sought.contains(&kind)
    }

    pub fn reduces(&self) -> bool {
        !self.explorer.tries_every_order
    }

    pub fn copy(&'a self) -> SchemaCopy<'a> {
        let spare = self.copiers.lock().pop();
        SchemaCopy { lab: self, copier: spare.or_else(|| Some(Copier::new(&self.original.engine))) }
    }

    pub fn is_anomaly(&self, copy: &SchemaCopy, outcome: &RunOutcome) -> Result<bool, Halt> {
        if !self.seeks(Find::Anomaly) || outcome.is_stuck {
            return Ok(false);
        }
        let hash = outcome.hash();
        if let Some(verdict) = self.verdicts.lock().get(&hash) {
            return Ok(*verdict);
        }
        let verdict = serial::mismatches(self, copy, outcome, self.deadline)?.is_some();
        self.verdicts.lock().insert(hash, verdict);
        Ok(verdict)
    }
}

impl SchemaCopy<'_> {
    pub fn fresh(&self) -> Sandbox {
        let copier = self.copier.as_ref().expect("only dropping takes the copier");
        Sandbox { engine: copier.fresh(), ..self.lab.original.clone() }
    }
}

impl Drop for SchemaCopy<'_> {
    fn drop(&mut self) {
        self.lab.copiers.lock().extend(self.copier.take());
    }
}
