//! A client's socket: whole messages in, and buffered replies out.
//!
//! Replies are held back as PostgreSQL holds them: until the exchange ends, a notice is sent, or 8 kB have gathered.
//! That makes one write for each round trip. Clients rely on it too: `isolationtester` takes any reply to mean that
//! a statement is not blocked.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker, ready};
use std::time::Duration;

use bytes::{Buf, BytesMut};
use pgwire::messages::Message;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::time::{Instant, Sleep};
use tokio_rustls::TlsAcceptor;
use tuplock_base::{Result, Severity, error, memory};
use tuplock_lockmgr::{Interrupt, Proc};
use tuplock_session::{Encoding, ProcessLog};

use super::tap::Tap;

const MAX_MESSAGE_BYTES: usize = 256 << 20;
const MAX_STARTUP_BYTES: usize = 10_000;
const BUFFER_BYTES: usize = 8192;
/// With this much unsent, a session waits for its client. With this much unread, it stops watching for a disconnect.
const BACKLOG_BYTES: usize = 256 << 10;
/// A longer message is let in only if the server has room for it.
const LARGE_BYTES: usize = 1 << 20;
/// A buffer that has grown to this is freed once it is empty.
const IDLE_BYTES: usize = 4 * BUFFER_BYTES;
/// How long a last message may take to leave.
const LINGER: Duration = Duration::from_secs(5);

/// TCP, TLS or a Unix socket.
pub trait Transport: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Transport for T {}

pub struct Socket {
    stream: RefCell<Box<dyn Transport>>,
    /// The address of the server's end.
    pub address: Option<SocketAddr>,
    pub tls: Cell<Option<[&'static str; 2]>>,
    pub encoding: Cell<Encoding>,
    pub log: Arc<ProcessLog>,
    /// `client_connection_check_interval`, and since when it has had that value.
    pub check: Cell<Option<(Duration, Instant)>>,
    /// Only the connection of a program in a search has this.
    pub tap: Option<Box<Tap>>,
    /// The session can do nothing until the client sends more.
    pub is_listening: Cell<bool>,
    input: RefCell<BytesMut>,
    output: RefCell<BytesMut>,
    is_urgent: Cell<bool>,
    /// The client will send no more.
    has_ended: Cell<bool>,
    /// Nothing more can reach the client.
    is_broken: Cell<bool>,
}

pub struct RawMessage {
    pub kind: u8,
    pub body: BytesMut,
}

impl Socket {
    pub fn new(stream: Box<dyn Transport>, address: Option<SocketAddr>, log: Arc<ProcessLog>) -> Socket {
        let (tls, encoding, check, input, output, is_urgent, has_ended, is_broken) = Default::default();
        let stream = RefCell::new(stream);
        Socket {
            stream,
            address,
            tls,
            encoding,
            log,
            check,
            tap: None,
            is_listening: Cell::new(true),
            input,
            output,
            is_urgent,
            has_ended,
            is_broken,
        }
    }

    /// Switches to TLS, whose handshake begins with the unread input. Returns the protocol that the client named.
    pub async fn secure(&self, acceptor: &TlsAcceptor) -> Result<Option<Vec<u8>>> {
        let (plain, begun) = (self.stream.replace(Box::new(tokio::io::empty())), self.input.take());
        let handshake = acceptor.accept_with(plain, |connection| {
            // An error here can be ignored, because the handshake reports it again.
            let mut begun = &begun[..];
            while !begun.is_empty()
                && connection.read_tls(&mut begun).is_ok()
                && connection.process_new_packets().is_ok()
            {}
        });
        let stream =
            handshake.await.map_err(|error| error!(PROTOCOL_VIOLATION, "could not accept SSL connection: {error}"))?;
        let protocol = stream.get_ref().1.alpn_protocol().map(Vec::from);
        let connection = stream.get_ref().1;
        let is_older = connection.protocol_version() == Some(tokio_rustls::rustls::ProtocolVersion::TLSv1_2);
        let cipher = connection.negotiated_cipher_suite().and_then(|it| it.suite().as_str()).unwrap_or_default();
        self.tls.set(Some([if is_older { "TLSv1.2" } else { "TLSv1.3" }, cipher]));
        self.stream.replace(Box::new(stream));
        Ok(protocol)
    }

    pub fn is_secure(&self) -> bool {
        self.tls.get().is_some()
    }

    pub fn has_input(&self) -> bool {
        !self.input.borrow().is_empty()
    }

    /// Peeks at the first byte, and leaves it unread.
    pub async fn first_byte(&self) -> Option<u8> {
        poll_fn(|context| self.poll_read(context)).await;
        self.input.borrow().first().copied()
    }

    /// Returns the next message, or `None` if the client has gone.
    pub fn frame(&self) -> impl Future<Output = Result<Option<RawMessage>>> {
        self.frame_within(MAX_MESSAGE_BYTES)
    }

    pub async fn frame_within(&self, limit: usize) -> Result<Option<RawMessage>> {
        let frame = self.packet(1, limit).await?;
        Ok(frame.map(|mut body| {
            let kind = body.get_u8();
            body.advance(4);
            RawMessage { kind, body }
        }))
    }

    /// Returns a packet from before the login, with its length. It has no type byte.
    pub async fn startup_packet(&self) -> Result<Option<BytesMut>> {
        self.packet(0, MAX_STARTUP_BYTES).await
    }

    async fn packet(&self, length_at: usize, limit: usize) -> Result<Option<BytesMut>> {
        self.is_listening.set(true);
        let packet = poll_fn(|context| {
            loop {
                // A client that sends and never reads must not make replies pile up.
                ready!(self.poll_backlog(context));
                let length =
                    self.input.borrow().get(length_at..length_at + 4).map(|mut bytes| bytes.get_u32() as usize);
                match length {
                    Some(length) if length < 4 || length > limit => {
                        let error = error!(PROTOCOL_VIOLATION, "invalid message length").severity(Severity::Fatal);
                        return Poll::Ready(Err(error.detail(format!("A message has at most {limit} bytes here."))));
                    }
                    Some(length) if self.input.borrow().len() >= length_at + length => {
                        return Poll::Ready(Ok(Some(self.input.borrow_mut().split_to(length_at + length))));
                    }
                    _ if self.has_ended.get() => return Poll::Ready(Ok(None)),
                    Some(length) if length > LARGE_BYTES => {
                        // Memory is taken as the message arrives. An error is fatal: the rest would be misread.
                        let missing = length.saturating_sub(self.input.borrow().len());
                        memory::require_room(missing).map_err(|error| error.severity(Severity::Fatal))?;
                        ready!(self.poll_read(context));
                    }
                    _ => ready!(self.poll_read(context)),
                }
            }
        });
        let packet = packet.await;
        self.is_listening.set(false);
        packet
    }

    /// Runs a session's work. Whenever that waits, this sends what is due and watches for the client to leave.
    ///
    /// As on PostgreSQL, a statement outlives its client until a reply cannot be sent or a check is due.
    pub async fn attend(&self, proc: &Proc, work: impl Future<Output = ()>) {
        let (mut work, mut next_check) = (pin!(work), None);
        poll_fn(|context| {
            if work.as_mut().poll(context).is_ready() {
                return Poll::Ready(());
            }
            let _ = self.poll_backlog(context);
            let has_room = self.input.borrow().len() < BACKLOG_BYTES;
            if self.is_broken.get() || self.has_ended.get() && self.poll_check(&mut next_check, context).is_ready() {
                proc.interrupt(Interrupt::Disconnect);
            } else if !self.has_ended.get() && has_room && self.poll_read(context).is_ready() {
                context.waker().wake_by_ref();
            }
            Poll::Pending
        })
        .await;
    }

    /// Becomes ready at the next periodic check. Only a client that has left costs a timer.
    fn poll_check(&self, timer: &mut Option<Pin<Box<Sleep>>>, context: &mut Context<'_>) -> Poll<()> {
        let Some((interval, since)) = self.check.get() else { return Poll::Pending };
        let passed = Duration::from_nanos((since.elapsed().as_nanos() % interval.as_nanos()) as u64);
        timer.get_or_insert_with(|| Box::pin(tokio::time::sleep(interval - passed))).as_mut().poll(context)
    }

    fn poll_read(&self, context: &mut Context<'_>) -> Poll<()> {
        let (mut stream, mut input) = (self.stream.borrow_mut(), self.input.borrow_mut());
        shrink(&mut input);
        input.reserve(BUFFER_BYTES / 2);
        let read = ready!(pin!(stream.read_buf(&mut *input)).poll(context));
        self.has_ended.set(!matches!(read, Ok(1..)));
        Poll::Ready(())
    }

    pub fn write(&self, message: &impl Message) {
        self.append(|output| {
            let start = output.len();
            if message.encode(output).is_err() {
                // The message is too long for the protocol. Half a message would be worse than none.
                output.truncate(start);
                self.is_broken.set(true);
            }
        });
    }

    pub fn append(&self, write: impl FnOnce(&mut BytesMut)) {
        write(&mut self.output.borrow_mut());
    }

    /// Makes all that is written so far leave when the session next waits.
    pub fn flush_soon(&self) {
        self.is_urgent.set(true);
    }

    /// Sends what the client can take at once. The rest leaves when the session next waits.
    pub fn flush_now(&self) {
        let _ = self.poll_flush(&mut Context::from_waker(Waker::noop()));
    }

    pub fn has_backlog(&self) -> bool {
        self.output.borrow().len() > BACKLOG_BYTES
    }

    /// Sends what is due. It is pending only while the client is far behind.
    pub fn poll_backlog(&self, context: &mut Context<'_>) -> Poll<()> {
        let is_due = self.is_urgent.get() || self.output.borrow().len() >= BUFFER_BYTES;
        if is_due && self.poll_flush(context).is_pending() && self.has_backlog() {
            Poll::Pending
        } else {
            Poll::Ready(())
        }
    }

    fn poll_flush(&self, context: &mut Context<'_>) -> Poll<()> {
        let (mut stream, mut output) = (self.stream.borrow_mut(), self.output.borrow_mut());
        self.is_urgent.set(true);
        while !output.is_empty() && !self.is_broken.get() {
            match ready!(Pin::new(&mut *stream).poll_write(context, &output)) {
                Ok(written @ 1..) => output.advance(written),
                _ => self.is_broken.set(true),
            }
        }
        // TLS has a buffer of its own.
        if self.is_broken.get() || ready!(Pin::new(&mut *stream).poll_flush(context)).is_err() {
            self.is_broken.set(true);
        }
        self.is_urgent.set(false);
        output.clear();
        shrink(&mut output);
        Poll::Ready(())
    }

    pub async fn flush(&self) {
        poll_fn(|context| self.poll_flush(context)).await;
    }

    pub async fn close(&self) {
        let farewell = async {
            self.flush().await;
            poll_fn(|context| Pin::new(&mut *self.stream.borrow_mut()).poll_shutdown(context)).await
        };
        let _ = tokio::time::timeout(LINGER, farewell).await;
    }
}

/// An idle connection must not go on paying for its largest message.
fn shrink(buffer: &mut BytesMut) {
    if buffer.is_empty() && buffer.try_reclaim(IDLE_BYTES) {
        *buffer = BytesMut::new();
    }
}
