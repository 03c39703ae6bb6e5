//! Any PostgreSQL server, through `tokio-postgres`.

use std::collections::VecDeque;
use std::error::Error as _;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::{FutureExt, Stream};
use tokio_postgres::error::{DbError, ErrorPosition, Severity};
use tokio_postgres::tls::NoTlsStream;
use tokio_postgres::{AsyncMessage, Client, Config, NoTls, SimpleQueryMessage, SimpleQueryStream, Socket};
use tuplock_base::Pid;

use crate::{Diagnostic, Response, SpecConnection, SpecServer};

pub struct Remote(Config);

impl Remote {
    /// Takes `key=value` pairs or a `postgresql://` URL.
    pub fn new(conninfo: &str) -> Result<Remote, String> {
        let mut config: Config = conninfo.parse().map_err(describe)?;
        if config.get_hosts().is_empty() && config.get_hostaddrs().is_empty() {
            config.host("localhost");
        }
        Ok(Remote(config))
    }
}

impl SpecServer for Remote {
    type SpecConnection = RemoteConnection;

    async fn connect(&self, settings: &[(&str, &str)]) -> Result<RemoteConnection, String> {
        let mut options = String::new();
        for (name, value) in settings {
            options += &format!("-c {name}={} ", value.replace('\\', r"\\").replace(' ', r"\ "));
        }
        // The user's own options come last, and so win.
        options += self.0.get_options().unwrap_or_default();
        let (client, socket) = self.0.clone().options(options).connect(NoTls).await.map_err(describe)?;
        Ok(RemoteConnection { client, socket, replies: None, events: VecDeque::new() })
    }
}

pub struct RemoteConnection {
    client: Client,
    socket: tokio_postgres::Connection<Socket, NoTlsStream>,
    replies: Option<Pin<Box<SimpleQueryStream>>>,
    events: VecDeque<Response>,
}

impl SpecConnection for RemoteConnection {
    fn send(&mut self, sql: &str) {
        // This only queues the query, so it never waits.
        match self.client.simple_query_raw(sql).now_or_never() {
            Some(Ok(replies)) => self.replies = Some(Box::pin(replies)),
            _ => self.events.push_back(Response::Closed),
        }
    }

    /// The library hands out notices apart from replies. It stops reading at each notice, so the replies that it has
    /// queued by then are those that came before.
    fn poll_event(&mut self, context: &mut Context) -> Poll<Response> {
        if self.events.is_empty() {
            let message = self.socket.poll_message(context);
            self.take_replies(context);
            match message {
                Poll::Pending => {}
                Poll::Ready(Some(Ok(AsyncMessage::Notice(notice)))) => {
                    self.events.push_back(Response::Notice(message_of(&notice)));
                }
                Poll::Ready(Some(Ok(AsyncMessage::Notification(note)))) => {
                    let (channel, payload) = (note.channel().into(), note.payload().into());
                    self.events.push_back(Response::Notification { channel, payload, sender: Pid(note.process_id()) });
                }
                Poll::Ready(Some(Ok(_))) => context.waker().wake_by_ref(),
                Poll::Ready(Some(Err(error))) => {
                    self.events.extend(error.as_db_error().map(|error| Response::Error(message_of(error))));
                    self.events.push_back(Response::Closed);
                }
                Poll::Ready(None) => self.events.push_back(Response::Closed),
            }
        }
        self.events.pop_front().map_or(Poll::Pending, Poll::Ready)
    }
}

impl RemoteConnection {
    fn take_replies(&mut self, context: &mut Context) {
        while let Some(replies) = &mut self.replies
            && let Poll::Ready(reply) = replies.as_mut().poll_next(context)
        {
            match reply {
                Some(Ok(SimpleQueryMessage::RowDescription(columns))) => {
                    self.events
                        .push_back(Response::Columns(columns.iter().map(|column| column.name().into()).collect()));
                }
                Some(Ok(SimpleQueryMessage::Row(row))) => {
                    let value = |index| row.try_get(index).ok().flatten().map(str::to_owned);
                    self.events.push_back(Response::Row((0..row.len()).map(value).collect()));
                }
                Some(Ok(_)) => self.events.push_back(Response::Complete),
                Some(Err(error)) => self.fail(error),
                None => {
                    self.replies = None;
                    self.events.push_back(Response::Ready);
                }
            }
        }
    }

    fn fail(&mut self, error: tokio_postgres::Error) {
        let message = match error.as_db_error() {
            Some(reported) => {
                self.events.push_back(Response::Error(message_of(reported)));
                if reported.parsed_severity() == Some(Severity::Error) {
                    return;
                }
                None
            }
            None => (!error.is_closed()).then(|| describe(error)),
        };
        let own_error = message.map(|text| Diagnostic { severity: "FATAL".into(), text, ..Diagnostic::default() });
        self.events.extend(own_error.map(Response::Error));
        self.events.push_back(Response::Closed);
        self.replies = None;
    }
}

fn message_of(error: &DbError) -> Diagnostic {
    let (position, internal_query) = match error.position() {
        Some(ErrorPosition::Original(position)) => (Some(*position), None),
        Some(ErrorPosition::Internal { position, query }) => (Some(*position), Some(query.clone())),
        None => (None, None),
    };
    Diagnostic {
        severity: error.severity().into(),
        text: error.message().into(),
        detail: error.detail().map(Into::into),
        hint: error.hint().map(Into::into),
        context: error.where_().map(Into::into),
        position,
        internal_query,
    }
}

fn describe(error: tokio_postgres::Error) -> String {
    error.source().map_or_else(|| error.to_string(), |cause| format!("{error}: {cause}"))
}
