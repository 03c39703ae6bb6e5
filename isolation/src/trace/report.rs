//! A trace, as a plain value. Its JSON form is documented, so a field is never renamed or removed.

use serde::Serialize;

use crate::script::ScriptPlace;

#[derive(Debug, Serialize)]
pub struct Trace {
    pub(super) migrations: Vec<Migration>,
}

#[derive(Debug, Serialize)]
pub struct Migration {
    pub file: String,
    pub statements: Vec<TracedStatement>,
}

#[derive(Debug, Serialize)]
pub struct TracedStatement {
    #[serde(flatten)]
    pub place: ScriptPlace,
    pub sql: String,
    /// The locks that the transaction did not have yet, in the order in which they were taken.
    pub locks: Vec<TracedLock>,
    pub rewrites: Vec<String>,
    pub scans: Vec<String>,
    pub findings: Vec<HazardFinding>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct TracedLock {
    /// "table", "index" or another kind of relation, "object" or "advisory lock".
    pub kind: &'static str,
    pub name: String,
    pub mode: &'static str,
    /// The locked object did not exist before the migration, so nobody is taken to use it.
    pub is_new: bool,
    pub blocks_reads: bool,
    pub blocks_writes: bool,
    pub until: Until,
    /// The line of the statement that ends the transaction, or otherwise releases the lock.
    pub until_line: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Until {
    /// The lock is released before the statement ends.
    MidStatement,
    EndOfStatement,
    Line,
    EndOfMigration,
}

#[derive(Debug, Serialize)]
pub struct HazardFinding {
    pub name: Hazard,
    pub table: String,
    pub reason: String,
    pub safe_way: &'static str,
    /// A comment on the statement has accepted the finding.
    pub accepted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hazard {
    NoLockTimeout,
    Rewrite,
    Scan,
}

impl Hazard {
    pub const ALL: [Hazard; 3] = [Hazard::NoLockTimeout, Hazard::Rewrite, Hazard::Scan];

    pub fn name(self) -> &'static str {
        ["no-lock-timeout", "rewrite", "scan"][self as usize]
    }
}

impl TracedLock {
    pub fn blocks(&self) -> Option<&'static str> {
        match (self.blocks_reads, self.blocks_writes) {
            (true, true) => Some("reads and writes"),
            (true, false) => Some("reads"),
            (false, true) => Some("writes"),
            (false, false) => None,
        }
    }
}

impl Trace {
    pub(super) fn statements(&self) -> impl Iterator<Item = &TracedStatement> {
        self.migrations.iter().flat_map(|migration| &migration.statements)
    }

    /// Whether every finding, if there are any, is accepted.
    pub fn is_clean(&self) -> bool {
        self.statements().flat_map(|statement| &statement.findings).all(|finding| finding.accepted)
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default()
    }
}
