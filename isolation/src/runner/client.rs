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

use super::print::Table;
use crate::{Connection, Event, Message};

pub const CONNECTION_LOST: &str = "server closed the connection unexpectedly\n\
    \tThis probably means the server terminated abnormally\n\
    \tbefore or while processing the request.\n";

pub enum Reply {
    /// A statement that returns no rows has a table without columns.
    Table(Table),
    Error(Message),
    Lost,
    End,
}

pub struct Notification {
    pub channel: String,
    pub payload: String,
    pub sender: Pid,
}

pub struct Client<C> {
    /// The connection is gone once the server has closed it.
    connection: Option<C>,
    /// Events that PostgreSQL would still have in its buffer.
    buffered: Vec<Event>,
    arrived: VecDeque<Event>,
    table: Table,
    reply: Option<Reply>,
    /// Whether the runner has read up to the closing of the connection.
    lost: bool,
    pub sql: String,
    /// The notices and notifications that have been read, and not yet printed.
    pub notices: Vec<Message>,
    pub notifications: Vec<Notification>,
}

impl<C: Connection> Client<C> {
    pub fn new(connection: C) -> Self {
        Client {
            connection: Some(connection),
            buffered: Vec::new(),
            arrived: VecDeque::new(),
            table: Table::default(),
            reply: None,
            lost: false,
            sql: String::new(),
            notices: Vec::new(),
            notifications: Vec::new(),
        }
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
            if event == Event::Closed {
                self.connection = None;
            }
            let flushes = !matches!(event, Event::Columns(_) | Event::Row(_) | Event::Complete);
            self.buffered.push(event);
            if flushes {
                self.arrived.extend(self.buffered.drain(..));
            }
        }
    }

    /// Reads up to the next reply, and tells whether there is one.
    pub fn read(&mut self) -> bool {
        let aside = |event: &Event| matches!(event, Event::Notice(_) | Event::Notification { .. });
        while let Some(event) = self.arrived.pop_front_if(|event| self.reply.is_none() || aside(event)) {
            match event {
                Event::Columns(columns) => self.table = Table { columns, rows: Vec::new() },
                Event::Row(row) => self.table.rows.push(row),
                Event::Complete => self.reply = Some(Reply::Table(mem::take(&mut self.table))),
                Event::Error(error) => (self.table, self.reply) = (Table::default(), Some(Reply::Error(error))),
                Event::Notice(notice) => self.notices.push(notice),
                Event::Notification { channel, payload, sender } => {
                    self.notifications.push(Notification { channel, payload, sender });
                }
                Event::Ready => self.reply = Some(Reply::End),
                Event::Closed => (self.lost, self.reply) = (true, Some(Reply::Lost)),
            }
        }
        self.reply.is_some() || self.lost
    }

    /// The reply that [`read`](Self::read) has found.
    pub fn take_reply(&mut self) -> Reply {
        self.reply.take().unwrap_or(Reply::End)
    }
}
