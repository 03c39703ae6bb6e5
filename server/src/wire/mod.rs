//! PostgreSQL's wire protocol: one connection, from its first packet to its last.

mod access;
mod cancel;
mod reply;
mod socket;
mod startup;
mod tls;

use std::net::SocketAddr;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::rc::Rc;

use bytes::{Buf, BytesMut};
use futures_util::FutureExt;
use pgwire::messages::data::{NoData, ParameterDescription};
use pgwire::messages::extendedquery::{
    Bind, BindComplete, Close, CloseComplete, Describe, Execute, Parse, ParseComplete,
};
use pgwire::messages::response::{self, ReadyForQuery};
use pgwire::messages::{DecodeContext, Message};
use tuplock_base::{CriticalSection, Error, Oid, Result, Severity, error};
use tuplock_sql::{Client, Description, Failure, Format, Reply, Session, TransactionStatus, utf8};

pub use access::{Access, Ask};
pub use socket::Transport;
pub use startup::Door;
pub use tls::Tls;

use socket::{Frame, Socket};

/// `ends` are the addresses of the server and of the client.
pub async fn serve(door: &Door, transport: Box<dyn Transport>, ends: Option<[SocketAddr; 2]>) {
    let (socket, peer) = (Rc::new(Socket::new(transport, ends.map(|it| it[0]))), ends.map(|it| it[1]));
    // Boxed, so that an idle connection does not carry room for a handshake.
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
            connection.session.close().await;
        }
        Ok(None) => {}
        Err(error) => {
            let error = error.severity(Severity::Fatal);
            door.engine.log_without_session(&error);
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

    async fn handle(&mut self, Frame { kind, body }: Frame) -> Result<(), Failure> {
        match kind {
            b'S' => {
                let outcome = self.session.sync().await;
                self.end_exchange(outcome)
            }
            b'Q' | b'P' | b'B' | b'D' | b'E' | b'C' | b'H' | b'F' if self.is_skipping => Ok(()),
            b'Q' => {
                let outcome = match body.split_last() {
                    Some((0, text)) => utf8(text),
                    _ => Err(malformed()),
                };
                let outcome = match outcome {
                    Ok(text) => self.session.query(text).await,
                    Err(error) => Err(self.session.fail(error)),
                };
                self.end_exchange(outcome)
            }
            b'P' => self.parse(body).await,
            b'B' => self.bind(body).await,
            b'D' => self.describe(body).await,
            b'E' => {
                let Execute { name, max_rows, .. } = self.decode(body)?;
                self.session
                    .execute(name.as_deref().unwrap_or(""), u64::try_from(max_rows).ok().filter(|limit| *limit > 0))
                    .await
            }
            b'C' => self.close(body),
            b'H' => {
                self.socket.flush_soon();
                Ok(())
            }
            // What is left of a COPY that has failed.
            b'd' | b'c' | b'f' => Ok(()),
            b'F' => {
                let failure = self.session.fail(Error::unsupported("the function call protocol"));
                self.end_exchange(Err(failure))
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
        let status = match self.session.ready() {
            TransactionStatus::Idle => response::TransactionStatus::Idle,
            TransactionStatus::InTransaction => response::TransactionStatus::Transaction,
            TransactionStatus::Failed => response::TransactionStatus::Error,
        };
        self.socket.write(&ReadyForQuery::new(status));
        self.socket.flush_soon();
    }

    fn decode<M: Message>(&mut self, mut body: BytesMut) -> Result<M, Failure> {
        let length = body.len() + 4;
        let message =
            M::decode_body(&mut body, length, &DecodeContext::default()).ok().filter(|_| !body.has_remaining());
        message.ok_or_else(|| self.session.fail(malformed()))
    }

    async fn parse(&mut self, body: BytesMut) -> Result<(), Failure> {
        // The codec would put replacement characters in a name or a query that is not UTF-8.
        body[..]
            .split(|byte| *byte == 0)
            .take(2)
            .try_for_each(|text| utf8(text).map(drop))
            .map_err(|error| self.session.fail(error))?;
        let Parse { name, query, type_oids, .. } = self.decode(body)?;
        let types: Vec<Oid> = type_oids.into_iter().map(Oid).collect();
        self.session.parse(name.as_deref().unwrap_or(""), &query, &types).await?;
        self.socket.write(&ParseComplete::new());
        Ok(())
    }

    async fn bind(&mut self, body: BytesMut) -> Result<(), Failure> {
        let bind: Bind = self.decode(body)?;
        let (formats, result_formats) =
            (self.formats(&bind.parameter_format_codes)?, self.formats(&bind.result_column_format_codes)?);
        let values: Vec<_> = bind.parameters.iter().map(Option::as_deref).collect();
        let (portal, statement) =
            (bind.portal_name.as_deref().unwrap_or(""), bind.statement_name.as_deref().unwrap_or(""));
        self.session.bind(portal, statement, (&values, &formats), result_formats).await?;
        self.socket.write(&BindComplete::new());
        Ok(())
    }

    fn formats(&mut self, codes: &[i16]) -> Result<Vec<Format>, Failure> {
        let format = |code: &i16| match code {
            0 => Ok(Format::Text),
            1 => Ok(Format::Binary),
            _ => Err(self.session.fail(error!(INVALID_PARAMETER_VALUE, "unsupported format code: {code}"))),
        };
        codes.iter().map(format).collect()
    }

    async fn describe(&mut self, body: BytesMut) -> Result<(), Failure> {
        let Describe { target_type, name, .. } = self.decode(body)?;
        let Description { parameters, fields, formats } = match (target_type, name.as_deref().unwrap_or("")) {
            (b'S', name) => self.session.describe_statement(name).await?,
            (b'P', name) => self.session.describe_portal(name)?,
            _ => {
                return Err(self
                    .session
                    .fail(error!(PROTOCOL_VIOLATION, "invalid DESCRIBE message subtype {target_type}")));
            }
        };
        if target_type == b'S' {
            self.socket.write(&ParameterDescription::new(parameters.iter().map(|ty| ty.oid().0).collect()));
        }
        match fields {
            Some(fields) => self.socket.send(Reply::Columns(&fields, &formats)),
            None => self.socket.write(&NoData::new()),
        }
        Ok(())
    }

    fn close(&mut self, body: BytesMut) -> Result<(), Failure> {
        let Close { target_type, name, .. } = self.decode(body)?;
        match (target_type, name.as_deref().unwrap_or("")) {
            (b'S', name) => self.session.close_statement(name),
            (b'P', name) => self.session.close_portal(name),
            _ => {
                return Err(self
                    .session
                    .fail(error!(PROTOCOL_VIOLATION, "invalid CLOSE message subtype {target_type}")));
            }
        }
        self.socket.write(&CloseComplete::new());
        Ok(())
    }
}

fn malformed() -> Error {
    error!(PROTOCOL_VIOLATION, "invalid message format")
}
