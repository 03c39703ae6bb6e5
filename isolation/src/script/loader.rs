//! Loads a schema. It goes on past what tuplock does not support, so that one run reports all of that.

use std::sync::Arc;

use tuplock_base::SqlState;
use tuplock_session::TransactionStatus;
use tuplock_syntax::quote_identifier;

use super::{Command, InputError, Psql, PsqlAnswer, Script, ScriptPlace};
use crate::prose::count;

/// The report names this many places for each missing feature.
const SHOWN_PLACES: usize = 5;

#[derive(Default)]
pub struct Loader {
    /// A dump names owners and grantees, but does not create them.
    creates_roles: bool,
    /// The statements that were sent.
    pub statements: Vec<Arc<str>>,
    /// Each message of a refusal, with the statements that got it.
    refusals: Vec<(String, Vec<ScriptPlace>)>,
    /// Every error from the first refusal on.
    errors: Vec<InputError>,
    /// The first of those that is no refusal.
    first_other: Option<usize>,
}

impl Loader {
    pub fn creating_roles() -> Loader {
        Loader { creates_roles: true, ..Loader::default() }
    }

    /// Stops at an error, unless that or an earlier one is a refusal. [`Loader::finish`] reports those.
    pub async fn run(&mut self, psql: &mut Psql, script: &Script) -> Result<(), InputError> {
        let mut block: Vec<&Command> = Vec::new();
        for command in &script.commands {
            let Some(answer) = self.execute(psql, command).await? else { continue };
            let went_well = self.note(&command.place, &answer)?;
            if psql.status() == TransactionStatus::Idle {
                block.clear();
            } else if self.errors.is_empty() {
                block.push(command);
            } else {
                // The load has failed already. From here on each statement commits, so that an error undoes no other.
                psql.query("COMMIT".into()).await;
                for earlier in block.drain(..).filter(|_| !went_well) {
                    psql.execute(earlier).await?;
                }
                psql.query("COMMIT".into()).await;
            }
        }
        Ok(())
    }

    async fn execute(&mut self, psql: &mut Psql, command: &Command) -> Result<Option<PsqlAnswer>, InputError> {
        psql.pass_time();
        let mut answer = psql.execute(command).await?;
        while let Some(role) = answer.as_ref().filter(|_| self.creates_roles).and_then(missing_role)
            && psql.query(format!("CREATE ROLE {}", quote_identifier(role)).into()).await.error.is_none()
        {
            answer = psql.execute(command).await?;
        }
        self.statements.extend(answer.as_ref().map(|answer| answer.query.clone()));
        Ok(answer)
    }

    /// Returns whether the statement went well.
    fn note(&mut self, place: &ScriptPlace, answer: &PsqlAnswer) -> Result<bool, InputError> {
        let Err(error) = answer.check(place) else { return Ok(true) };
        match answer.error.as_ref().filter(|it| it.code == SqlState::FEATURE_NOT_SUPPORTED) {
            Some(refusal) => match self.refusals.iter_mut().find(|it| it.0 == refusal.message) {
                Some((_, places)) => places.push(place.of_error(&answer.query, refusal)),
                None => self.refusals.push((refusal.message.clone(), vec![place.of_error(&answer.query, refusal)])),
            },
            None if self.errors.is_empty() => return Err(error),
            None => _ = self.first_other.get_or_insert(self.errors.len()),
        }
        self.errors.push(error);
        Ok(false)
    }

    /// Fails if any statement was refused.
    pub fn finish(&self) -> Result<(), InputError> {
        if self.errors.len() <= 1 {
            return self.errors.first().cloned().map_or(Ok(()), Err);
        }
        let refused: usize = self.refusals.iter().map(|it| it.1.len()).sum();
        let mut report =
            format!("the schema does not load, since tuplock refuses {} (0A000):", count(refused as u64, "statement"));
        for (message, places) in &self.refusals {
            report += &format!("\n  {message}");
            report.extend(places.iter().take(SHOWN_PLACES).map(|place| format!("\n      {place}")));
            report
                .extend(places.get(SHOWN_PLACES).map(|_| format!("\n      and {} more", places.len() - SHOWN_PLACES)));
        }
        if let Some(first) = self.first_other {
            let others = count((self.errors.len() - refused) as u64, "later statement");
            report +=
                &format!("\n{others} failed too, perhaps only as a result. The first is\n  {}", self.errors[first]);
        }
        Err(InputError(report))
    }
}

fn missing_role(answer: &PsqlAnswer) -> Option<&str> {
    let error = answer.error.as_ref().filter(|error| error.code == SqlState::UNDEFINED_OBJECT)?;
    error.message.strip_prefix("role \"")?.strip_suffix("\" does not exist")
}
