//! The values that differ from run to run: times, random numbers and the values of sequences.
//!
//! Each statement begins a little later than the one before it. That clock is only for what SQL shows: the timers have
//! their own, which stands still. Two steps that take a time or a sequence's value conflict only once the search has
//! learnt that something depends on which of them came first.

use std::collections::BTreeSet;
use std::time::Duration;

use tuplock_base::Oid;
use tuplock_lockmgr::{Clock, Draw};
use tuplock_session::TransactionStatus;

use super::{RunningStatement, Watch, WatchedSession};
use crate::explore::footprint::{Thing, WRITE};
use crate::explore::knowledge::Lesson;
use crate::explore::outcome::Sent;
use crate::script::{PsqlAnswer, STATEMENT_TIME};

#[derive(Default)]
pub struct Draws {
    /// In microseconds since the Unix epoch.
    now: i64,
    pub has_used_chance: bool,
    /// Some query does more with a random number than store it.
    pub is_deciding: bool,
    /// The tables that have got a sequence's values, each with that sequence.
    filled: BTreeSet<(Oid, Oid)>,
    pub(super) read_tables: BTreeSet<Oid>,
}

impl Draws {
    pub fn starting_at(now: i64) -> Draws {
        Draws { now, ..Draws::default() }
    }
}

impl Watch {
    /// A program may compare the server's times with its own, so with one the clock keeps up with the real one.
    fn tick(&mut self) -> i64 {
        let real = self.parties.iter().any(|it| it.is_program).then(|| Clock::real().now().unix_micros());
        self.draws.now = (self.draws.now + STATEMENT_TIME.as_micros() as i64).max(real.unwrap_or_default());
        self.draws.now
    }

    fn touch_clock(&mut self) {
        if self.knowledge.has(&Lesson::TimeOrder) {
            self.touch(Thing::Clock, WRITE);
        }
    }

    /// Returns the time at which a statement begins.
    pub(super) fn start_clock(&mut self, sent: &Sent) -> i64 {
        let now = self.tick();
        if sent.status_before == TransactionStatus::Idle {
            self.party().connection().began = (now, sent.command);
        }
        if self.knowledge.has(&Lesson::TellsTime((self.turn.session, sent.command))) {
            self.touch_clock();
        }
        now
    }

    /// The running session has slept this long.
    pub fn note_sleep(&mut self, duration: Duration) {
        self.draws.now = self.draws.now.saturating_add(duration.as_micros().min(i64::MAX as u128 / 4) as i64);
        self.touch_clock();
    }

    pub(super) fn draw(&mut self, source: Draw, fresh: i64) -> i64 {
        let party = self.party();
        let Some(own) = party.statement.as_ref().map(|it| (it.facts.started, it.sent.command)) else { return fresh };
        let is_fixed = matches!(source, Draw::TransactionTime | Draw::StatementTime);
        let fresh = match source {
            Draw::TransactionTime | Draw::StatementTime => {
                let (time, command) = if source == Draw::StatementTime { own } else { party.connection().began };
                if self.knowledge.has(&Lesson::TimeOrder) {
                    self.learn(Lesson::TellsTime((self.turn.session, command)));
                }
                time
            }
            Draw::ClockTime => {
                self.touch_clock();
                self.tick()
            }
            Draw::Random | Draw::Entropy => {
                self.draws.has_used_chance = true;
                self.variant.luck.apply(source, fresh)
            }
            Draw::Sequence(_) => fresh,
        };
        let WatchedSession { statement: Some(statement), feed, .. } = self.party() else { return fresh };
        let fed = feed.get_mut(&(own.1, source));
        let value = fed.and_then(|it| if is_fixed { it.front().copied() } else { it.pop_front() }).unwrap_or(fresh);
        if !is_fixed || !statement.sent.draws.iter().rev().take(8).any(|it| *it == (source, value)) {
            statement.sent.draws.push((source, value));
        }
        statement.facts.other_acts += usize::from(!is_fixed);
        value
    }

    pub(super) fn use_sequence(&mut self, sequence: Oid) {
        self.in_statement(|statement| statement.facts.sequences.push(sequence));
        if self.knowledge.has(&Lesson::SequenceOrder(sequence)) {
            self.touch(Thing::Sequence(sequence), WRITE);
        }
    }

    /// Who gets which value of a sequence makes no difference while the values go straight into tables that nobody reads.
    pub(super) fn note_sequences(&mut self, statement: &RunningStatement, answer: &PsqlAnswer) {
        let RunningStatement { sent, facts } = statement;
        let drawn = sent.draws.iter().filter(|it| matches!(it.0, Draw::Sequence(_))).count();
        let only_stores = answer.tag.starts_with("INSERT")
            && answer.columns.is_empty()
            && (facts.queries, facts.uses_sequence_value, facts.sequences.len()) == (1, false, drawn);
        for sequence in facts.sequences.iter().copied() {
            match only_stores {
                true => self.draws.filled.extend(facts.changes.keys().map(|table| (*table, sequence))),
                false => self.learn(Lesson::SequenceOrder(sequence)),
            }
        }
        let is_read = |it: &&(Oid, Oid)| self.draws.read_tables.contains(&it.0);
        let seen: Vec<Oid> = self.draws.filled.iter().filter(is_read).map(|it| it.1).collect();
        seen.into_iter().for_each(|sequence| self.learn(Lesson::SequenceOrder(sequence)));
    }
}
