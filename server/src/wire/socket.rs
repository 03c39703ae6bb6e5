//! A client's socket: whole messages in, and buffered replies out.
//!
//! Replies are held back as PostgreSQL holds them: until the exchange ends, a notice is sent, or 8 kB have gathered.
//! That makes one write for each round trip. Clients rely on it too: `isolationtester` takes any reply to mean that
//! a statement is not blocked.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use bytes::{Buf, BytesMut};
use pgwire::messages::Message;
use tokio::io::{AsyncReadExt, AsyncWrite};
use tokio::net::TcpStream;
use tuplock_base::{Result, Severity, error};
use tuplock_lockmgr::{Interrupt, Proc};

const MAX_MESSAGE_BYTES: usize = 256 << 20;
const MAX_STARTUP_BYTES: usize = 10_000;
const BUFFER_BYTES: usize = 8192;
/// With this much unsent, the session waits for its client. With this much unread, it stops looking for the client's end.
const BACKLOG_BYTES: usize = 256 << 10;
/// How long a last message may take to leave.
const LINGER: Duration = Duration::from_secs(5);

pub struct Socket {
    stream: RefCell<TcpStream>,
    input: RefCell<BytesMut>,
    output: RefCell<BytesMut>,
    is_urgent: Cell<bool>,
    /// The client will send no more.
    has_ended: Cell<bool>,
    /// Nothing more can reach the client.
    is_broken: Cell<bool>,
}

pub struct Frame {
    pub kind: u8,
    pub body: BytesMut,
}

impl Socket {
    pub fn new(stream: std::net::TcpStream) -> io::Result<Socket> {
        stream.set_nodelay(true)?;
        let (input, output, is_urgent, has_ended, is_broken) = Default::default();
        Ok(Socket {
            stream: RefCell::new(TcpStream::from_std(stream)?),
            input,
            output,
            is_urgent,
            has_ended,
            is_broken,
        })
    }

    pub fn peer(&self) -> Option<SocketAddr> {
        self.stream.borrow().peer_addr().ok()
    }

    /// The next message, or nothing if the client has gone.
    pub async fn frame(&self) -> Result<Option<Frame>> {
        let frame = self.packet(1, MAX_MESSAGE_BYTES).await?;
        Ok(frame.map(|mut body| {
            let kind = body.get_u8();
            body.advance(4);
            Frame { kind, body }
        }))
    }

    /// A first packet, which has no type. It keeps its length.
    pub async fn startup_packet(&self) -> Result<Option<BytesMut>> {
        self.packet(0, MAX_STARTUP_BYTES).await
    }

    async fn packet(&self, length_at: usize, limit: usize) -> Result<Option<BytesMut>> {
        poll_fn(|context| {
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
                    _ => ready!(self.poll_read(context)),
                }
            }
        })
        .await
    }

    /// Runs a session's work. Whenever that waits, this sends what is due and watches for the client to leave.
    pub async fn attend(&self, proc: &Proc, work: impl Future<Output = ()>) {
        let mut work = pin!(work);
        poll_fn(|context| {
            if work.as_mut().poll(context).is_ready() {
                return Poll::Ready(());
            }
            let _ = self.poll_backlog(context);
            let has_room = self.input.borrow().len() < BACKLOG_BYTES;
            if self.has_ended.get() || self.is_broken.get() {
                proc.interrupt(Interrupt::Disconnect);
            } else if has_room && self.poll_read(context).is_ready() {
                context.waker().wake_by_ref();
            }
            Poll::Pending
        })
        .await;
    }

    fn poll_read(&self, context: &mut Context<'_>) -> Poll<()> {
        let (mut stream, mut input) = (self.stream.borrow_mut(), self.input.borrow_mut());
        if input.is_empty() && input.capacity() > BACKLOG_BYTES {
            *input = BytesMut::new();
        }
        input.reserve(BUFFER_BYTES / 2);
        let read = ready!(pin!(stream.read_buf(&mut *input)).poll(context));
        self.has_ended.set(!matches!(read, Ok(1..)));
        Poll::Ready(())
    }

    pub fn write(&self, message: &impl Message) {
        self.append(|output| {
            let start = output.len();
            if message.encode(output).is_err() {
                // It is too long for the protocol. Half a message would be worse than none.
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

    pub fn has_backlog(&self) -> bool {
        self.output.borrow().len() > BACKLOG_BYTES
    }

    /// Sends what is due. Pending only while the client is far behind.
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
        self.is_urgent.set(false);
        output.clear();
        Poll::Ready(())
    }

    pub async fn close(&self) {
        let _ = tokio::time::timeout(LINGER, poll_fn(|context| self.poll_flush(context))).await;
    }
}
