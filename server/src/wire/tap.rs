//! Tells a search what one connection of a program sends and gets, and holds it back until its turn.

use std::cell::{Cell, RefCell};

use tuplock_base::Severity;
use tuplock_isolation::{PsqlAnswer, Seat};
use tuplock_session::{Reply, ResultColumn, Scribe, Session, TransactionStatus};

pub struct Tap {
    pub seat: Seat,
    status: Cell<TransactionStatus>,
    answer: RefCell<PsqlAnswer>,
    /// The text of the last statement that was prepared and not yet bound.
    prepared: RefCell<Option<String>>,
    /// How many statements have been said, and how many have run to their end, since the last answer.
    counts: Cell<(u32, u32)>,
    /// Something has run. What only prepares a statement belongs to the one that runs next.
    has_run: Cell<bool>,
}

impl Tap {
    pub fn new(seat: Seat) -> Tap {
        let (answer, prepared, counts, has_run) = Default::default();
        Tap { seat, status: Cell::new(TransactionStatus::Idle), answer, prepared, counts, has_run }
    }

    /// `kind` is the type of a message from the client.
    pub async fn before(&self, session: &Session, kind: u8) {
        if b"QPBDEF".contains(&kind) && !self.seat.is_in_statement() {
            self.seat.begin(session, self.status.get()).await;
        }
        self.has_run.update(|has_run| has_run || b"QEF".contains(&kind));
    }

    pub fn prepares(&self, text: &str) {
        self.prepared.replace(Some(text.into()));
    }

    pub fn hears(&self, reply: &Reply<'_>) {
        let mut answer = self.answer.borrow_mut();
        match reply {
            Reply::Columns(fields, _) => answer.columns = fields.iter().map(|it| it.name.clone()).collect(),
            Reply::CopyData(line) => answer.rows.push(vec![Some(String::from_utf8_lossy(line).into())]),
            Reply::Complete(tag) => {
                answer.tag = tag.to_string();
                self.counts.update(|(said, ended)| (said, ended + 1));
            }
            Reply::Report(report) if report.severity >= Severity::Error => answer.error = Some((*report).clone()),
            _ => {}
        }
    }

    pub fn ready(&self, session: &Session, status: TransactionStatus) {
        self.status.set(status);
        let answer = self.answer.take();
        if self.has_run.take() || answer.error.is_some() {
            self.prepared.take().into_iter().filter(|_| answer.error.is_some()).for_each(|text| self.statement(&text));
            let (said, ended) = self.counts.take();
            let is_whole = said > 0 && (ended >= said || answer.error.is_some());
            self.seat.end(session, answer, is_whole, status);
        }
    }

    pub async fn leave(&self, session: &Session) {
        self.seat.leave(session, self.status.get()).await;
    }
}

impl Scribe for Tap {
    fn statement(&self, text: &str) {
        self.prepared.take();
        self.counts.update(|(said, ended)| (said + 1, ended));
        self.seat.say(text);
    }

    fn row(&self, fields: &[ResultColumn], values: Vec<Option<String>>) {
        let mut answer = self.answer.borrow_mut();
        // A client that has had the statement described before does not ask again.
        if answer.columns.is_empty() {
            answer.columns = fields.iter().map(|it| it.name.clone()).collect();
        }
        answer.rows.push(values);
    }
}
