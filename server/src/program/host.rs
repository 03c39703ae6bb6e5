//! Serves one program in one run, at an address of its own.
//!
//! The program runs freely, but is heard only in its party's turns, and on one connection at a time. A turn blocks the
//! thread until the program has said what it wants next.

use std::cell::Cell;
use std::future::poll_fn;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Instant;
use std::{io, thread};

use futures_util::future::LocalBoxFuture;
use tokio::runtime::{Builder, Runtime};
use tuplock_isolation::Seat;

use super::Ending;
use super::line::{Contact, Line, PATIENCE, PAUSE};
use crate::wire::{self, AccessRules, Ask, Door, Socket, Tap};
use crate::worker::Life;

/// A program that has been started. Dropping it stops the program, if anything can.
pub trait Running {
    /// Says how the program has ended, once it has. It is not called again after that.
    fn ending(&mut self) -> Option<Ending>;
}

pub struct Host {
    pub seat: Seat,
    pub address: SocketAddr,
    listener: TcpListener,
    door: Arc<Door>,
    contact: Rc<Contact>,
    connections: Vec<Connection>,
    /// The wire sets timers, which need this. It is never run, so they never fire.
    timers: Rc<Runtime>,
}

struct Connection {
    stream: Rc<TcpStream>,
    socket: Rc<Socket>,
    work: LocalBoxFuture<'static, ()>,
}

impl Connection {
    fn has_sent_statement(&self) -> bool {
        let mut first = [0];
        self.socket.is_listening.get() && self.stream.peek(&mut first).is_ok() && b"QPB".contains(&first[0])
    }
}

impl Host {
    pub fn new(seat: Seat) -> io::Result<Host> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        listener.set_nonblocking(true)?;
        let access = AccessRules::new(seat.engine().clone(), Ask::Nobody, None, Life::default())?;
        Ok(Host {
            address: listener.local_addr()?,
            listener,
            door: Door::new(seat.engine().clone(), None, access),
            seat,
            contact: Rc::new(Contact { last_heard: Cell::new(Instant::now()), has_ended: Cell::new(false) }),
            connections: Vec::new(),
            timers: Rc::new(Builder::new_current_thread().enable_time().build()?),
        })
    }

    pub fn url(&self) -> String {
        let login = self.seat.login();
        crate::url(&login.user, self.address, &login.database)
    }

    pub fn serve(mut self, program: impl Running + 'static) -> LocalBoxFuture<'static, Ending> {
        let (mut running, mut ending) = (Some(program), None);
        Box::pin(poll_fn(move |context| {
            self.contact.last_heard.set(Instant::now());
            loop {
                if let Some(ended) = running.as_mut().and_then(Running::ending) {
                    (running, ending) = (None, Some(ended));
                    self.contact.has_ended.set(true);
                }
                self.accept();
                if self.work(context).is_pending() {
                    return Poll::Pending;
                } else if let Some(ended) = ending.take_if(|_| self.connections.is_empty()) {
                    return Poll::Ready(ended);
                } else if self.contact.last_heard.get().elapsed() > PATIENCE {
                    self.seat.give_up(&format!(
                        "has neither sent a statement nor ended for {} s. A program must not sleep that long, or wait \
                         for another in any way but through a lock",
                        PATIENCE.as_secs()
                    ));
                }
                if !self.seat.has_time() {
                    return Poll::Ready(Ok(()));
                }
                thread::sleep(PAUSE);
            }
        }))
    }

    fn accept(&mut self) {
        while let Ok((stream, peer)) = self.listener.accept() {
            if stream.set_nonblocking(true).and(stream.set_nodelay(true)).is_err() {
                continue;
            }
            let (stream, door) = (Rc::new(stream), self.door.clone());
            let line = Line { stream: stream.clone(), contact: self.contact.clone() };
            let mut socket = wire::accept(&door, Box::new(line), Some([self.address, peer]));
            socket.tap = Some(Box::new(Tap::new(self.seat.clone())));
            let socket = Rc::new(socket);
            let served = socket.clone();
            let work = Box::pin(async move { wire::attend(&door, served, Some(peer)).await });
            self.connections.push(Connection { stream, socket, work });
        }
    }

    /// Is ready once every connection listens. Until then, one of them waits for a lock or for its turn.
    fn work(&mut self, context: &mut Context<'_>) -> Poll<()> {
        let timers = self.timers.clone();
        let _entered = timers.enter();
        let mut place = self.connections.iter().position(|it| !it.socket.is_listening.get()).unwrap_or(0);
        while let Some(connection) = self.connections.get_mut(place) {
            if connection.work.as_mut().poll(context).is_ready() {
                self.connections.remove(place);
            } else if connection.socket.is_listening.get() {
                place += 1;
            } else {
                if self.connections.iter().any(Connection::has_sent_statement) {
                    self.seat.leave_out("uses several connections at the same time, and their orders are not searched");
                }
                return Poll::Pending;
            }
        }
        Poll::Ready(())
    }
}
