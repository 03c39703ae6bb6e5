//! The other end of a session: a socket, or a driver in the same process.

use std::net::SocketAddr;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::LocalBoxFuture;
use smallvec::SmallVec;
use tuplock_base::{Error, Oid, Pid, Result};
use tuplock_catalog::tree::Target;
use tuplock_lockmgr::ProcKind;
use tuplock_types::{Encoding, Type, Typmod};

use crate::log::ProcessLog;

/// Who a backend works for.
pub struct Origin {
    pub kind: ProcKind,
    pub database: Oid,
    pub login: Oid,
    pub address: Option<SocketAddr>,
    pub client: Rc<dyn Client>,
}

/// A column of a result.
#[derive(Clone, Debug, PartialEq)]
pub struct ResultColumn {
    pub name: String,
    pub ty: Type,
    pub typmod: Typmod,
    /// The table that it comes from, and its position there.
    pub origin: Option<(Oid, usize)>,
    /// Its collation, if that has been worked out.
    pub collation: Option<Oid>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Binary,
}

/// The formats of several values. See [`Format::of`].
pub type Formats = SmallVec<[Format; 8]>;

/// What a session tells its client. Each stands for one message of the protocol.
pub enum Reply<'a> {
    /// With no formats, all are text. One format is that of all columns.
    Columns(&'a [ResultColumn], &'a [Format]),
    /// Each value as its length in four bytes (-1 for null), then its bytes.
    Row {
        columns: usize,
        values: &'a [u8],
    },
    Complete(&'a str),
    EmptyQuery,
    /// The row limit of an `Execute` was reached.
    Suspended,
    /// An error or a notice. Its position counts characters, from 1.
    Report(&'a Error),
    Parameter {
        name: &'a str,
        value: &'a str,
    },
    Notification {
        sender: Pid,
        channel: &'a str,
        payload: &'a str,
    },
    CopyIn {
        columns: usize,
        format: Format,
    },
    CopyOut {
        columns: usize,
        format: Format,
    },
    CopyData(&'a [u8]),
    CopyDone,
}

pub trait Client {
    /// Queues a reply. The client sees it no later than when the session next waits.
    fn send(&self, reply: Reply<'_>);

    /// Whether the client wants [`Reply::Parameter`]. Gathering those is much of the cost of a short session.
    fn follows_settings(&self) -> bool {
        false
    }

    /// Who wants to be told of the statements and their rows as text, whatever formats the client uses.
    fn scribe(&self) -> Option<&dyn Scribe> {
        None
    }

    /// The address that the client connected to.
    fn server_address(&self) -> Option<std::net::SocketAddr> {
        None
    }

    /// The log that its connection has written to since before the login. The session takes that over, with its pid.
    fn log(&self) -> Option<Arc<ProcessLog>> {
        None
    }

    /// How often to look whether it has left while a statement runs. With `None` the statement runs on.
    fn set_check_interval(&self, _interval: Option<Duration>) {}

    /// The encoding of the names and messages in replies. Rows and `COPY` data are already in it.
    fn set_encoding(&self, _encoding: Encoding) {}

    /// The version and the cipher suite.
    fn tls(&self) -> Option<[&'static str; 2]> {
        None
    }

    /// If the client is far behind with reading, this returns a future that is ready when it has caught up.
    fn backlog(&self) -> Option<LocalBoxFuture<'_, ()>> {
        None
    }

    /// The next piece of `COPY FROM STDIN`, or nothing at its end.
    fn copy_data(&self) -> LocalBoxFuture<'_, Result<Option<Vec<u8>>>> {
        Box::pin(async { Err(Error::unsupported("COPY FROM STDIN on this connection")) })
    }
}

pub trait Scribe {
    /// A statement has been bound. Its values stand in the places of its parameters.
    fn statement(&self, text: &str);
    fn row(&self, fields: &[ResultColumn], values: Vec<Option<String>>);
}

/// The client of work that nobody asked for, such as background vacuum.
pub struct NoClient;

impl Client for NoClient {
    fn send(&self, _: Reply<'_>) {}
}

impl Format {
    /// The format of one value, from a list that has none, one for all, or one for each.
    pub fn of(formats: &[Format], position: usize) -> Format {
        formats.get(position).or(formats.first()).copied().unwrap_or(Format::Text)
    }
}

impl ResultColumn {
    pub fn new(name: impl Into<String>, ty: Type) -> ResultColumn {
        ResultColumn { name: name.into(), ty, typmod: Typmod::NONE, origin: None, collation: None }
    }

    pub fn of(target: &Target) -> ResultColumn {
        ResultColumn {
            name: target.name.clone(),
            ty: target.expr.ty,
            typmod: target.expr.typmod,
            origin: target.origin,
            collation: None,
        }
    }
}
