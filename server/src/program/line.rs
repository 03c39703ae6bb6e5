//! A program's socket. It wakes nobody, since only the search may decide when a party goes on.

use std::cell::Cell;
use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll};
use std::thread;
use std::time::{Duration, Instant};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

/// How long a program may be silent, or leave its answers unread, when it is its turn.
pub const PATIENCE: Duration = Duration::from_secs(20);
pub const PAUSE: Duration = Duration::from_micros(100);

/// What all of a program's sockets share.
pub struct Contact {
    pub last_heard: Cell<Instant>,
    /// The program has ended, so a socket that it has left open counts as closed.
    pub has_ended: Cell<bool>,
}

pub struct Line {
    /// It does not block.
    pub stream: Rc<TcpStream>,
    pub contact: Rc<Contact>,
}

impl AsyncRead for Line {
    fn poll_read(self: Pin<&mut Self>, _: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        match (&*self.stream).read(buffer.initialize_unfilled()) {
            Err(error) if error.kind() == ErrorKind::WouldBlock && !self.contact.has_ended.get() => Poll::Pending,
            read => {
                self.contact.last_heard.set(Instant::now());
                Poll::Ready(read.map(|count| buffer.advance(count)))
            }
        }
    }
}

impl AsyncWrite for Line {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        let began = Instant::now();
        loop {
            match (&*self.stream).write(bytes) {
                Err(error) if error.kind() == ErrorKind::WouldBlock && began.elapsed() < PATIENCE => {
                    thread::sleep(PAUSE)
                }
                written => return Poll::Ready(written),
            }
        }
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
