//! One connection, read as libpq would read it.
//!
//! Where a notice lands in the output depends on when it is read, so events queue up here until the runner asks. Two
//! rules decide what it then sees:
//!
//! - PostgreSQL sends results only along with a later notice, an error or the end of the query. So in
//!   `BEGIN; LOCK t` the result of BEGIN is not seen while LOCK waits, and the step counts as waiting.
//! - Reading stops after each result, but first takes the notices that directly follow it.

use std::collections::VecDeque;
use std::mem;
use std::task::{Context, Poll};

use tuplock_base::Pid;

use super::print::ResultTable;
use crate::{Diagnostic, Response, SpecConnection};

pub const CONNECTION_LOST: &str = "server closed the connection unexpectedly\n\
    \tThis probably means the server terminated abnormally\n\
    \tbefore or while processing the request.\n";

pub enum StepReply {
    /// A statement that returns no rows has a table without columns.
    Table(ResultTable),
    Error(Diagnostic),
    Lost,
    End,
}

pub struct Notification {
    pub channel: String,
    pub payload: String,
    pub sender: Pid,
}

pub struct SpecClient<C> {
    /// The connection is gone once the server has closed it.
    connection: Option<C>,
    /// Events that PostgreSQL would still have in its buffer.
    buffered: Vec<Response>,
    arrived: VecDeque<Response>,
    table: ResultTable,
    reply: Option<StepReply>,
    /// Whether the runner has read up to the closing of the connection.
    lost: bool,
    pub sql: String,
    /// The notices and notifications that have been read, and not yet printed.
    pub notices: Vec<Diagnostic>,
    pub notifications: Vec<Notification>,
}

impl<C: SpecConnection> SpecClient<C> {
    pub fn new(connection: C) -> Self {
        let (buffered, arrived, table, reply, lost, sql, notices, notifications) = Default::default();
        SpecClient { connection: Some(connection), buffered, arrived, table, reply, lost, sql, notices, notifications }
    }

    pub fn send(&mut self, sql: &str) -> Result<(), &'static str> {
        if self.lost {
            return Err("no connection to the server\n");
        }
        sql.clone_into(&mut self.sql);
        if let Some(connection) = &mut self.connection {
            connection.send(sql);
        }
        Ok(())
    }

    /// Lets the connection work, and queues what it has to tell.
    pub fn receive(&mut self, context: &mut Context) {
        while let Some(connection) = &mut self.connection
            && let Poll::Ready(event) = connection.poll_event(context)
        {
            if event == Response::Closed {
                self.connection = None;
            }
            let flushes = !matches!(event, Response::Columns(_) | Response::Row(_) | Response::Complete);
            self.buffered.push(event);
            if flushes {
                self.arrived.extend(self.buffered.drain(..));
            }
        }
    }

    /// Reads up to the next reply, and tells whether there is one.
    pub fn read(&mut self) -> bool {
        let aside = |event: &Response| matches!(event, Response::Notice(_) | Response::Notification { .. });
        while let Some(event) = self.arrived.pop_front_if(|event| self.reply.is_none() || aside(event)) {
            match event {
                Response::Columns(columns) => self.table = ResultTable { columns, rows: Vec::new() },
                Response::Row(row) => self.table.rows.push(row),
                Response::Complete => self.reply = Some(StepReply::Table(mem::take(&mut self.table))),
                Response::Error(error) => {
                    (self.table, self.reply) = (ResultTable::default(), Some(StepReply::Error(error)))
                }
                Response::Notice(notice) => self.notices.push(notice),
                Response::Notification { channel, payload, sender } => {
                    self.notifications.push(Notification { channel, payload, sender });
                }
                Response::Ready => self.reply = Some(StepReply::End),
                Response::Closed => (self.lost, self.reply) = (true, Some(StepReply::Lost)),
            }
        }
        self.reply.is_some() || self.lost
    }

    /// The reply that [`read`](Self::read) has found.
    pub fn take_reply(&mut self) -> StepReply {
        self.reply.take().unwrap_or(StepReply::End)
    }
}
