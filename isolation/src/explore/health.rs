//! Keeps a script that cannot work from passing as safe.
//!
//! A statement may fail in some orders and not in others, which is what is being explored. One that fails in all is a
//! mistake, and a search that never got past it has shown little.

use std::collections::{BTreeMap, BTreeSet};

use tuplock_base::SqlState;
use tuplock_session::TransactionStatus;

use super::knowledge::Position;
use super::monitor::WatchedSession;
use super::workload::Cast;
use crate::script::{Action, InputError};

#[derive(Default)]
pub struct Health {
    /// Whether each command of each session has succeeded in some run.
    has_worked: Vec<Vec<bool>>,
    /// The first error of each command, and whether it means that the command makes no sense.
    errors: BTreeMap<Position, (InputError, bool)>,
    left_open: BTreeSet<usize>,
    failed_programs: BTreeSet<usize>,
}

impl Health {
    /// Judges one run. A statement that tuplock does not support is an error at once.
    pub fn of(cast: &Cast, parties: &[WatchedSession]) -> Result<Health, InputError> {
        let mut health = Health::default();
        for (session, (party, source)) in parties.iter().zip(&cast.parties).enumerate() {
            let refused = party.sent.iter().find(|it| it.answer.error.as_ref().is_some_and(is_refusal));
            refused.map_or(Ok(()), |sent| sent.answer.check(&sent.place))?;
            // A program deals with errors itself. It counts as one command, which works if the program ends well.
            let Some(script) = source.script() else {
                let error = party
                    .failure
                    .as_ref()
                    .map(|(it, _)| format!("{} {}\n{}", cast.names[session], it.summary, it.output));
                health.has_worked.push(vec![party.has_ended && error.is_none()]);
                health.errors.extend(error.map(|it| ((session, 0), (InputError(it.trim_end().into()), true))));
                health.failed_programs.extend(party.failure.as_ref().map(|_| session));
                continue;
            };
            let mut has_worked = vec![false; script.commands.len()];
            for sent in party.sent.iter().filter(|it| it.code() != Some(SqlState::IN_FAILED_SQL_TRANSACTION)) {
                match sent.answer.check(&sent.place) {
                    Ok(()) => has_worked[sent.command] = true,
                    Err(_) if sent.has_lost_race() => {}
                    Err(error) => {
                        _ = health.errors.insert((session, sent.command), (error, sent.code().is_none_or(is_nonsense)))
                    }
                }
            }
            let reached =
                party.mistake.as_ref().map(|(command, _)| *command).or(party.sent.last().map(|it| it.command));
            let is_sql = |command: usize| matches!(script.commands[command].action, Action::Sql(_));
            (0..reached.unwrap_or(0))
                .filter(|command| !is_sql(*command))
                .for_each(|command| has_worked[command] = true);
            if let Some((command, error)) = &party.mistake {
                health.errors.insert((session, *command), (error.clone(), true));
            } else if party.has_left_work
                && party.sent.last().is_some_and(|it| it.status_after != TransactionStatus::Idle)
            {
                health.left_open.insert(session);
            }
            health.has_worked.push(has_worked);
        }
        Ok(health)
    }

    pub fn absorb(&mut self, other: &mut Health) {
        if self.has_worked.is_empty() {
            self.has_worked.clone_from(&other.has_worked);
        }
        self.has_worked.iter_mut().flatten().zip(other.has_worked.iter().flatten()).for_each(|(own, its)| *own |= its);
        other.errors.append(&mut self.errors);
        self.errors.append(&mut other.errors);
        self.left_open.append(&mut other.left_open);
        self.failed_programs.append(&mut other.failed_programs);
    }

    fn lasting_errors(&self) -> impl Iterator<Item = &(InputError, bool)> {
        self.errors
            .iter()
            .filter(|((session, command), _)| !self.has_worked[*session][*command])
            .map(|(_, error)| error)
    }

    /// Returns the error of a statement that made no sense in any run.
    pub fn mistake(&self) -> Option<InputError> {
        self.lasting_errors().find(|(_, is_nonsense)| *is_nonsense).map(|(error, _)| error.clone())
    }

    /// `seeks_failures` says whether a program that fails is a finding, and so needs no warning.
    pub fn warnings(&self, names: &[String], seeks_failures: bool) -> Vec<String> {
        let errors = self.lasting_errors().map(|(error, _)| format!("this failed in every run: {error}"));
        let open = |session: &usize| format!("{} ends inside a transaction, which is rolled back", names[*session]);
        let sometimes = self.failed_programs.iter().filter(|it| !seeks_failures && self.has_worked[**it][0]);
        let failed = sometimes.map(|it| format!("{} fails in some runs, which --find failure shows", names[*it]));
        errors.chain(self.left_open.iter().map(open)).chain(failed).collect()
    }
}

/// PostgreSQL itself gives this code to a prepared statement whose table has changed.
fn is_refusal(error: &tuplock_base::Error) -> bool {
    error.code == SqlState::FEATURE_NOT_SUPPORTED && !error.message.starts_with("cached plan")
}

/// Whether the error is about bad syntax, names or literals. A name that is taken does not count.
fn is_nonsense(code: SqlState) -> bool {
    let is_duplicate = ["42701", "42710", "42723", "42P04", "42P06", "42P07"].contains(&code.as_str());
    ["42", "3F", "26", "34", "22P02", "25001", "XX"].iter().any(|class| code.as_str().starts_with(class))
        && !is_duplicate
}
