//! What the runner needs of a server: connections that take a simple query and tell what comes back.

use std::task::{Context, Poll};

use tuplock_base::Pid;

pub trait SpecServer {
    type SpecConnection: SpecConnection;

    /// Opens a session that starts with these settings, or says why it cannot.
    fn connect(&self, settings: &[(&str, &str)]) -> impl Future<Output = Result<Self::SpecConnection, String>>;
}

/// The runner polls every connection whenever it waits for any, so a connection may do its work in `poll_event`.
/// Dropping it ends the session.
pub trait SpecConnection {
    /// Starts a simple query. The one before it has reached [`Response::Ready`].
    fn send(&mut self, sql: &str);

    /// Returns the next event, in the order of the wire. It is not called again after [`Response::Closed`].
    fn poll_event(&mut self, context: &mut Context) -> Poll<Response>;
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    /// A statement begins to return rows with these column names.
    Columns(Vec<String>),
    Row(Vec<Option<String>>),
    /// A statement has ended well. A query with no statement may give one such event, or none.
    Complete,
    Error(Diagnostic),
    Notice(Diagnostic),
    Notification {
        channel: String,
        payload: String,
        sender: Pid,
    },
    /// The query is over, and so is the rollback after its error.
    Ready,
    /// The server has ended the session. This takes the place of `Ready`.
    Closed,
}

/// The fields of an error or notice that the runner prints.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: String,
    pub text: String,
    pub detail: Option<String>,
    pub hint: Option<String>,
    pub context: Option<String>,
    /// Counts characters from 1, in `internal_query` if there is one, else in the query that was sent.
    pub position: Option<u32>,
    pub internal_query: Option<String>,
}
