//! What came of a run: each statement's answer, and what is left in the tables.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem;
use std::sync::Arc;

use tuplock_base::{Oid, SqlState};
use tuplock_lockmgr::Draw;
use tuplock_session::{Login, TransactionStatus};

use super::Find;
use super::lab::Lab;
use super::variant::{Profile, Shape};
use super::world::World;
use crate::script::{InputError, Psql, PsqlAnswer, ScriptPlace};

pub type Rows = Vec<Vec<Option<String>>>;
/// The rows of tables, sorted, by the tables' names.
pub type Contents = BTreeMap<String, Rows>;

/// A statement that a session has sent.
#[derive(Clone)]
pub struct Sent {
    /// The statement's place among the script's commands, or among those that a program has sent.
    pub command: usize,
    pub place: ScriptPlace,
    /// The rows are sorted, since their order is promised only where it cannot vary.
    pub answer: PsqlAnswer,
    pub status_before: TransactionStatus,
    pub status_after: TransactionStatus,
    pub commits: bool,
    /// This is false for an answer that a serial run cannot give, such as one about the other sessions.
    pub is_compared: bool,
    /// A program has sent it while it had a transaction open on another connection.
    pub is_nested: bool,
    /// The values that the statement got from sequences, random functions and the clock.
    pub draws: Vec<(Draw, i64)>,
    /// The order in which it meets rows can matter.
    pub has_order: bool,
    pub plans: Plans,
    /// Counts the statements of all sessions as they end.
    pub ended: u32,
    /// The step of the search in which it ended.
    pub step: usize,
}

/// The plans of a statement's queries.
#[derive(Clone, Default)]
pub struct Plans {
    /// As much of the statement as was known when it was first planned.
    pub text: Option<Arc<str>>,
    pub profile: Profile,
    pub orders: BTreeSet<u64>,
    pub combine_rows: bool,
    pub tables: BTreeSet<Oid>,
}

pub struct RunOutcome {
    pub sessions: Vec<Vec<Sent>>,
    pub logins: Vec<Option<Login>>,
    /// This has only the tables that differ from what the schema left.
    pub contents: Contents,
    /// Some sessions wait for ever.
    pub is_stuck: bool,
    /// The number of the first invariant that does not hold.
    pub broken_invariant: Option<usize>,
}

impl Sent {
    pub fn new(command: usize, place: ScriptPlace, query: Arc<str>, status: TransactionStatus) -> Sent {
        let (commits, is_nested, draws, has_order, plans, ended, step) = Default::default();
        let (answer, is_compared) = (PsqlAnswer { query, ..PsqlAnswer::default() }, true);
        let (status_before, status_after) = (status, status);
        Sent {
            command,
            place,
            answer,
            status_before,
            status_after,
            commits,
            is_compared,
            is_nested,
            draws,
            has_order,
            plans,
            ended,
            step,
        }
    }

    pub fn shape(&self) -> Shape {
        Shape::of(self.plans.text.as_ref().unwrap_or(&self.answer.query))
    }

    pub fn code(&self) -> Option<SqlState> {
        self.answer.error.as_ref().map(|error| error.code)
    }

    /// Whether another session made the statement fail: by a deadlock, a serialization failure, a lock or a timeout.
    pub fn has_lost_race(&self) -> bool {
        self.code().is_some_and(|code| ["40", "55P03", "57", "25P04"].iter().any(|it| code.as_str().starts_with(it)))
    }

    /// Returns the part of the answer that is compared.
    pub fn gist(&self) -> Option<(Option<SqlState>, &str, &Rows)> {
        self.is_compared.then_some((self.code(), &self.answer.tag, &self.answer.rows))
    }
}

impl RunOutcome {
    pub fn of(lab: &Lab, world: &mut World) -> Result<RunOutcome, InputError> {
        let sessions = world.watch().parties.iter_mut().map(|party| mem::take(&mut party.sent)).collect();
        let logins = world.watch().parties.iter().map(|party| party.login.clone()).collect();
        let is_stuck = world.waiting() != 0;
        let mut outcome = RunOutcome { sessions, logins, contents: Contents::new(), is_stuck, broken_invariant: None };
        if !is_stuck && lab.seeks(Find::Anomaly) {
            outcome.contents = RunOutcome::contents_after(lab, world)?;
        }
        if is_stuck || !lab.seeks(Find::Invariant) {
            return Ok(outcome);
        }
        let answers = world.ask_afterwards(&lab.explorer.invariants)?;
        for (number, (invariant, answer)) in lab.explorer.invariants.iter().zip(answers).enumerate().rev() {
            let invalid = |cause: &dyn std::fmt::Display| InputError(format!("the invariant `{invariant}`: {cause}"));
            let is_boolean = |row: &Vec<Option<String>>| matches!(row[0].as_deref(), None | Some("t" | "f"));
            if let Some(error) = &answer.error {
                return Err(invalid(error));
            } else if answer.columns.len() != 1 || !answer.rows.iter().all(is_boolean) {
                return Err(invalid(&"it must return one boolean column"));
            } else if answer.rows.is_empty() || answer.rows.iter().any(|row| row[0].as_deref() != Some("t")) {
                outcome.broken_invariant = Some(number);
            }
        }
        Ok(outcome)
    }

    pub fn contents_after(lab: &Lab, world: &World) -> Result<Contents, InputError> {
        let (mut psql, watch) = (world.sandbox.connect()?, world.watch());
        let names: Vec<String> = match watch.has_run_commands {
            true => table_names(&psql).into_values().collect(),
            false => watch.changes.keys().filter_map(|table| lab.tables.get(table).cloned()).collect(),
        };
        let mut contents = world.sandbox.block_on(read_tables(&mut psql, &names))?;
        contents.retain(|name, rows| lab.contents.get(name) != Some(rows));
        Ok(contents)
    }

    pub fn hash(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        for (session, sent) in self.sessions.iter().enumerate().flat_map(|(at, all)| all.iter().map(move |it| (at, it)))
        {
            (session, &sent.answer.query, sent.commits, &sent.draws, sent.gist()).hash(&mut hasher);
        }
        (&self.contents, self.is_stuck).hash(&mut hasher);
        hasher.finish()
    }
}

pub fn table_names(psql: &Psql) -> BTreeMap<Oid, String> {
    psql.session().relations().into_iter().filter(|it| it.has_rows).map(|it| (it.oid, it.name)).collect()
}

pub async fn read_tables(psql: &mut Psql, names: impl IntoIterator<Item = &String>) -> Contents {
    let mut contents = Contents::new();
    for name in names {
        let mut rows = psql.query(format!("SELECT * FROM ONLY {name}").into()).await.rows;
        rows.sort_unstable();
        contents.insert(name.clone(), rows);
    }
    contents
}
