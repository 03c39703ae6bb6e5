//! PostgreSQL's wire protocol: one connection, from its first packet to its last.

mod access;
mod cancel;
mod message;
mod reply;
mod scram;
mod socket;
mod startup;
mod tap;
mod tls;

use std::borrow::Cow;
use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::rc::Rc;

use futures_util::FutureExt;
use pgwire::messages::data::{NoData, ParameterDescription};
use pgwire::messages::extendedquery::{BindComplete, CloseComplete, ParseComplete};
use pgwire::messages::response::{self, ReadyForQuery};
use tuplock_base::{CriticalSection, Oid, Result, Severity, error};
use tuplock_session::{Client, Description, Failure, Peer, Reply, Scribe, Session, TransactionStatus};

pub use access::{AccessRules, Ask};
pub use socket::{Socket, Transport};
pub use startup::Door;
pub use tap::Tap;
pub use tls::TlsFiles;

use message::Payload;
use socket::RawMessage;

/// `ends` are the addresses of the server and of the client.
pub async fn serve(door: &Door, transport: Box<dyn Transport>, ends: Option<[SocketAddr; 2]>) {
    attend(door, Rc::new(accept(door, transport, ends)), ends.map(|it| it[1])).await;
}

pub fn accept(door: &Door, transport: Box<dyn Transport>, ends: Option<[SocketAddr; 2]>) -> Socket {
    let log =
        door.engine.log_for_connection(ends.map_or(Peer::UnixSocket, |[server, client]| Peer::Tcp { server, client }));
    log.connection_received();
    Socket::new(transport, ends.map(|it| it[0]), log)
}

pub async fn attend(door: &Door, socket: Rc<Socket>, peer: Option<SocketAddr>) {
    // The future is boxed, so that an idle connection does not carry room for a handshake.
    match Box::pin(door.open(&socket, peer)).await {
        Ok(Some((session, _key))) => {
            let proc = session.proc();
            let mut connection = Connection { session, socket: socket.clone(), is_skipping: false };
            if let Err(panic) = AssertUnwindSafe(socket.attend(&proc, connection.converse())).catch_unwind().await {
                if CriticalSection::was_interrupted() {
                    resume_unwind(panic);
                }
                let error = error!(INTERNAL_ERROR, "terminating connection because of an internal error");
                connection.session.fail(error.hint("This is a bug in tuplock.").severity(Severity::Fatal));
            }
            if let Some(tap) = &socket.tap {
                Box::pin(tap.leave(&connection.session)).await;
            }
            connection.session.close().await;
        }
        Ok(None) => {}
        Err(error) => {
            let error = error.severity(Severity::Fatal);
            socket.log.write(&error);
            socket.send(Reply::Report(&error));
        }
    }
    socket.close().await;
}

struct Connection {
    session: Session,
    socket: Rc<Socket>,
    /// After an error in the extended protocol, all is ignored until the next Sync.
    is_skipping: bool,
}

impl Connection {
    async fn converse(&mut self) {
        self.ready();
        loop {
            let outcome = match self.session.receive(self.socket.frame()).await {
                Ok(Ok(Some(frame))) if frame.kind != b'X' => self.handle(frame).await,
                Ok(Err(error)) => Err(self.session.fail(error)),
                Ok(Ok(None)) => return self.session.abandon(),
                Ok(Ok(_)) | Err(_) => return,
            };
            match outcome {
                Ok(()) => {}
                Err(Failure::Error) => self.is_skipping = true,
                Err(Failure::Fatal) => return,
            }
        }
    }

    async fn handle(&mut self, RawMessage { kind, body }: RawMessage) -> Result<(), Failure> {
        let body = Payload(&body, self.socket.encoding.get());
        if let Some(tap) = &self.socket.tap {
            Box::pin(tap.before(&self.session, kind)).await;
        }
        match kind {
            b'S' => {
                let outcome = self.session.sync().await;
                self.end_exchange(outcome)
            }
            b'Q' | b'P' | b'B' | b'D' | b'E' | b'C' | b'H' | b'F' if self.is_skipping => Ok(()),
            b'Q' => {
                let outcome = match self.decode(body, Payload::text) {
                    Ok(text) => {
                        self.socket.tap.iter().for_each(|tap| tap.statement(&text));
                        self.session.query(&text).await
                    }
                    Err(failure) => Err(failure),
                };
                self.end_exchange(outcome)
            }
            b'P' => self.parse(body).await,
            b'B' => self.bind(body).await,
            b'D' => self.describe(body).await,
            b'E' => {
                let (name, limit) = self.decode(body, |it| Ok((it.text()?, i32::from_be_bytes(it.bytes()?))))?;
                self.session.execute(&name, u64::try_from(limit).ok().filter(|limit| *limit > 0)).await
            }
            b'C' => self.close(body),
            b'H' => {
                self.socket.flush_soon();
                Ok(())
            }
            // These messages are what is left of a COPY that has failed.
            b'd' | b'c' | b'f' => Ok(()),
            b'F' => {
                let outcome = self.call_function(body).await;
                self.end_exchange(outcome)
            }
            _ => Err(self
                .session
                .fail(error!(PROTOCOL_VIOLATION, "invalid frontend message type {kind}").severity(Severity::Fatal))),
        }
    }

    fn end_exchange(&mut self, outcome: Result<(), Failure>) -> Result<(), Failure> {
        if outcome == Err(Failure::Fatal) {
            return outcome;
        }
        self.ready();
        Ok(())
    }

    fn ready(&mut self) {
        self.is_skipping = false;
        let status = self.session.ready();
        self.socket.tap.iter().for_each(|tap| tap.ready(&self.session, status));
        let status = match status {
            TransactionStatus::Idle => response::TransactionStatus::Idle,
            TransactionStatus::InTransaction => response::TransactionStatus::Transaction,
            TransactionStatus::Failed => response::TransactionStatus::Error,
        };
        self.socket.write(&ReadyForQuery::new(status));
        self.socket.flush_soon();
    }

    fn decode<'a, T>(
        &mut self,
        body: Payload<'a>,
        fields: impl FnOnce(&mut Payload<'a>) -> Result<T>,
    ) -> Result<T, Failure> {
        body.read(fields).map_err(|error| self.session.fail(error))
    }

    async fn parse(&mut self, body: Payload<'_>) -> Result<(), Failure> {
        let oid = |it: &mut Payload<'_>| Ok(Oid(u32::from_be_bytes(it.bytes()?)));
        let (name, query, types) = self.decode(body, |it| Ok((it.text()?, it.text()?, it.list(oid)?)))?;
        self.socket.tap.iter().for_each(|tap| tap.prepares(&query));
        self.session.parse(&name, &query, &types).await?;
        self.socket.write(&ParseComplete::new());
        Ok(())
    }

    async fn bind(&mut self, body: Payload<'_>) -> Result<(), Failure> {
        let (portal, statement, formats, values, result_formats) = self.decode(body, |it| {
            Ok((it.text()?, it.text()?, it.list(Payload::format)?, it.list(Payload::value)?, it.list(Payload::format)?))
        })?;
        self.session.bind(&portal, &statement, (&values, &formats), result_formats).await?;
        self.socket.write(&BindComplete::new());
        Ok(())
    }

    async fn call_function(&mut self, body: Payload<'_>) -> Result<(), Failure> {
        let (oid, formats, values, format) = self.decode(body, |it| {
            Ok((
                Oid(u32::from_be_bytes(it.bytes()?)),
                it.list(Payload::format)?,
                it.list(Payload::value)?,
                it.format()?,
            ))
        })?;
        let result = self.session.call_function(oid, (&values, &formats), format).await?;
        let length = result.as_ref().map_or(-1, |it| it.len() as i32);
        self.socket.write_frame(b'V', &[&length.to_be_bytes(), &result.unwrap_or_default()]);
        Ok(())
    }

    /// Reads whether a message is about a statement or a portal, and the name.
    fn target<'a>(&mut self, body: Payload<'a>) -> Result<(u8, Cow<'a, str>), Failure> {
        self.decode(body, |it| Ok((u8::from_be_bytes(it.bytes()?), it.text()?)))
    }

    async fn describe(&mut self, body: Payload<'_>) -> Result<(), Failure> {
        let (kind, name) = self.target(body)?;
        let Description { parameters, fields, formats } = match kind {
            b'S' => self.session.describe_statement(&name).await?,
            b'P' => self.session.describe_portal(&name)?,
            _ => return Err(self.session.fail(error!(PROTOCOL_VIOLATION, "invalid DESCRIBE message subtype {kind}"))),
        };
        if kind == b'S' {
            self.socket.write(&ParameterDescription::new(parameters.iter().map(|ty| ty.oid().0).collect()));
        }
        match fields {
            Some(fields) => self.socket.send(Reply::Columns(&fields, &formats)),
            None => self.socket.write(&NoData::new()),
        }
        Ok(())
    }

    fn close(&mut self, body: Payload<'_>) -> Result<(), Failure> {
        match self.target(body)? {
            (b'S', name) => self.session.close_statement(&name),
            (b'P', name) => self.session.close_portal(&name),
            (kind, _) => Err(self.session.fail(error!(PROTOCOL_VIOLATION, "invalid CLOSE message subtype {kind}")))?,
        }
        self.socket.write(&CloseComplete::new());
        Ok(())
    }
}
