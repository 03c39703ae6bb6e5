//! The result of a search, as a plain value. Its JSON form is documented, so a field is never renamed or removed.

use serde::Serialize;

use super::Find;
use super::lab::Lab;
use super::outcome::Rows;
use super::variant::Profile;
use crate::script::ScriptPlace;

/// What a search has found. Its `Display` is the report that `tuplock explore` prints.
#[derive(Clone, Debug, Serialize)]
pub struct Exploration {
    pub(super) sessions: Vec<String>,
    pub(super) sought: Vec<Find>,
    pub(super) search: SearchEnd,
    pub(super) runs: u64,
    pub(super) findings: Vec<Finding>,
    pub(super) warnings: Vec<String>,
    /// Why the search is only a sample.
    pub(super) left_out: Vec<String>,
    /// How many choices of plans were searched to their end.
    pub(super) plans: usize,
    /// A search that was cut off has run every order with up to this many switches.
    pub(super) switches: Option<u32>,
    /// Only a replay that shows no finding has a timeline here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) timeline: Vec<Moment>,
}

/// The note of a wait that no session is the cause of.
pub const WAITS_FOR_PREPARED: &str = "waits for a prepared transaction";

/// Why a search ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SearchEnd {
    Complete,
    /// The search stopped at its findings.
    Found,
    /// The search ended, but had to leave something out.
    Sample,
    MaxRuns,
    Timeout,
    RunTooLong,
    Replay,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: Find,
    pub summary: String,
    /// The plans and random values that it needs, if they are not the usual ones.
    pub needs: Vec<String>,
    pub replay: String,
    pub timeline: Vec<Moment>,
    /// The waits of a deadlock, from its victim on.
    pub cycle: Vec<CycleEdge>,
    /// Some of the serial orders that were tried for an anomaly.
    pub serial_orders: Vec<SerialOrder>,
    /// The end of what a failed program has printed.
    pub output: Option<String>,
    pub cure: String,
    /// The finding as an isolation spec, or why it cannot be one.
    #[serde(skip)]
    pub spec: Result<String, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ScriptStatement {
    #[serde(flatten)]
    pub place: ScriptPlace,
    pub sql: String,
    #[serde(skip)]
    pub profile: Profile,
}

/// A stretch in which one session works on one statement.
#[derive(Clone, Debug, Serialize)]
pub struct Moment {
    pub session: String,
    /// There is no statement when the session disconnects, or a program fails.
    pub statement: Option<ScriptStatement>,
    /// This is false if the session resumes a statement that has waited or was paused.
    pub starts: bool,
    pub state: MomentState,
    /// The answer, whom the session waits for, or how far it has come.
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum MomentState {
    Done,
    Failed,
    Waits,
    Sleeps,
    /// Other sessions go first, although this one could go on.
    Paused,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct CycleEdge {
    pub waiter: String,
    pub blocker: String,
    /// "row", "unique key", "table" or another kind of relation, "advisory lock", "object", "catalog entry" or
    /// "transaction".
    pub kind: &'static str,
    pub table: Option<String>,
    pub key: Option<String>,
    pub mode: Option<&'static str>,
    pub waiting_statement: Option<ScriptStatement>,
    pub held_mode: Option<&'static str>,
    /// The earlier statement that took the lock. With none, the blocker is only ahead in a queue, or is waited out.
    pub locking_statement: Option<ScriptStatement>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub segment: Option<i32>,
}

#[derive(Clone, Debug, Serialize)]
pub struct SerialOrder {
    /// The order, up to the transaction that differs.
    pub transactions: Vec<String>,
    /// The statement whose answer differs, or else the table whose rows do. With neither, the order cannot be run.
    pub statement: Option<ScriptStatement>,
    pub table: Option<String>,
    /// The answer in this order and in the failing run, or the rows that only one of the two has.
    pub serial: String,
    pub actual: String,
}

/// `(1, a), (2, null)`, or a lone value as it is.
pub fn show_rows(rows: &Rows) -> String {
    const SHOWN: usize = 5;
    let row = |row: &Vec<Option<String>>| {
        let values = row.iter().map(|value| value.as_deref().unwrap_or("null")).collect::<Vec<_>>().join(", ");
        if row.len() == 1 { values } else { format!("({values})") }
    };
    let more = (rows.len() > SHOWN).then(|| format!("and {} more", rows.len() - SHOWN));
    if rows.is_empty() {
        "no rows".into()
    } else {
        rows.iter().take(SHOWN).map(row).chain(more).collect::<Vec<_>>().join(", ")
    }
}

impl Exploration {
    pub(super) fn new(lab: &Lab, search: SearchEnd, runs: u64) -> Exploration {
        let (sessions, sought) = (lab.names().to_vec(), lab.sought.iter().copied().collect());
        let (findings, warnings, left_out, plans, switches, timeline) = Default::default();
        Exploration { sessions, sought, search, runs, findings, warnings, left_out, plans, switches, timeline }
    }

    /// Whether every order was covered and nothing was found. A search that was cut off is never safe.
    pub fn is_safe(&self) -> bool {
        self.search == SearchEnd::Complete && self.findings.is_empty()
    }

    /// The kinds of which there is a finding.
    pub fn found(&self) -> Vec<Find> {
        self.findings.iter().map(|finding| finding.kind).collect()
    }

    pub fn runs(&self) -> u64 {
        self.runs
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }

    /// The first finding that can be written as an isolation spec, or why none can.
    pub fn to_spec(&self) -> Result<&str, &str> {
        let mut specs = self.findings.iter().map(|finding| finding.spec.as_deref().map_err(String::as_str));
        specs.clone().find(Result::is_ok).or_else(|| specs.next()).unwrap_or(Err("there is no finding"))
    }
}
