//! The errors of a run that may be failures. A script's error is one unless some serial order of the sessions gives it.

use tuplock_base::SqlState;
use tuplock_session::TransactionStatus;

use super::monitor::WatchedSession;
use super::outcome::Sent;
use super::variant::mix;

pub struct Failure<'a> {
    pub session: usize,
    pub step: usize,
    /// A program's failure has no statement.
    pub statement: Option<&'a Sent>,
    /// This is the same for the same error of the same command, also in a session that does the same.
    pub identity: Option<u64>,
}

/// Lists the errors in the order in which they came. `kinds` has, for each party, the first that does the same.
pub fn failures<'a>(parties: &'a [WatchedSession], kinds: &[usize]) -> Vec<Failure<'a>> {
    let mut all = Vec::new();
    for (session, (party, kind)) in parties.iter().zip(kinds).enumerate() {
        // A program may well expect an error, and go on. Only it can tell.
        all.extend(party.failure.iter().map(|(_, step)| Failure {
            session,
            step: *step,
            statement: None,
            identity: None,
        }));
        let (mut has_lost, mut lacks_variables) = (false, false);
        for sent in party.sent.iter().filter(|_| !party.is_program) {
            // What goes wrong in a transaction that has lost a race is only a consequence. So is an unset variable.
            has_lost = sent.has_lost_race() || has_lost && sent.status_before != TransactionStatus::Idle;
            let is_consequence =
                |code| code == SqlState::IN_FAILED_SQL_TRANSACTION || lacks_variables && code == SqlState::SYNTAX_ERROR;
            let code = sent.code().filter(|it| !has_lost && !is_consequence(*it));
            lacks_variables |= sent.code().is_some() || sent.answer.unstored.is_some();
            if let Some(code) = code {
                let identity = Some(mix((kind, sent.command, code.as_str())));
                all.push(Failure { session, step: sent.step, statement: Some(sent), identity });
            }
        }
    }
    all.sort_by_key(|it| (it.step, it.statement.map_or(u32::MAX, |it| it.ended)));
    all
}
