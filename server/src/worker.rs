//! The server's threads: one for each core. A session stays on the thread that it was given, so its state needs no
//! locks, and a session that waits costs that thread nothing.

use std::io;
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tokio::task::{JoinSet, LocalSet};
use tuplock_sql::{Engine, STACK_SIZE};

use crate::wire;

const MAX_THREADS: usize = 16;
/// How long sessions get to tell their clients that the server is stopping.
const GRACE: Duration = Duration::from_millis(200);

/// Dropping this ends all sessions, and waits for the threads.
pub struct Workers {
    stop: Option<oneshot::Sender<()>>,
    threads: Vec<JoinHandle<()>>,
}

/// The way to one thread.
struct Inbox {
    sockets: mpsc::UnboundedSender<TcpStream>,
    connections: Arc<AtomicUsize>,
}

impl Workers {
    pub fn start(engine: Arc<Engine>, listener: TcpListener) -> io::Result<Workers> {
        listener.set_nonblocking(true)?;
        let (stop, stopped) = oneshot::channel();
        let (mut threads, mut inboxes) = (Vec::new(), Vec::new());
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS) {
            let ((sockets, received), connections) = (mpsc::unbounded_channel(), Arc::default());
            let (engine, count) = (engine.clone(), Arc::clone(&connections));
            threads.push(spawn(move || work(engine, received, count))?);
            inboxes.push(Inbox { sockets, connections });
        }
        threads.push(spawn(move || async move {
            tokio::select! {
                Err(error) = accept(listener, &inboxes) => tracing::error!("FATAL:  could not listen: {error}"),
                // On this thread it takes no turns from sessions.
                () = engine.clone().autovacuum() => {}
                _ = stopped => {}
            }
            engine.terminate_sessions();
        })?);
        Ok(Workers { stop: Some(stop), threads })
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.stop.take();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

fn spawn<F: Future<Output = ()>>(task: impl FnOnce() -> F + Send + 'static) -> io::Result<JoinHandle<()>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    thread::Builder::new()
        .name("tuplock".into())
        .stack_size(STACK_SIZE)
        .spawn(move || LocalSet::new().block_on(&runtime, task()))
}

/// Gives each new connection to the thread that has the fewest.
async fn accept(listener: TcpListener, inboxes: &[Inbox]) -> io::Result<()> {
    let listener = tokio::net::TcpListener::from_std(listener)?;
    loop {
        match listener.accept().await.and_then(|(socket, _)| socket.into_std()) {
            Ok(socket) => {
                if let Some(inbox) = inboxes.iter().min_by_key(|it| it.connections.load(Ordering::Relaxed)) {
                    inbox.connections.fetch_add(1, Ordering::Relaxed);
                    let _ = inbox.sockets.send(socket);
                }
            }
            Err(error) => {
                // Usually the process is out of file descriptors, and some will come free.
                tracing::warn!("LOG:  could not accept new connection: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn work(engine: Arc<Engine>, mut sockets: mpsc::UnboundedReceiver<TcpStream>, connections: Arc<AtomicUsize>) {
    let mut sessions = JoinSet::new();
    loop {
        tokio::select! {
            socket = sockets.recv() => match socket {
                Some(socket) => drop(sessions.spawn_local(wire::serve(engine.clone(), socket))),
                None => break,
            },
            Some(_) = sessions.join_next() => {
                connections.fetch_sub(1, Ordering::Relaxed);
            }
        }
    }
    let _ = tokio::time::timeout(GRACE, async { while sessions.join_next().await.is_some() {} }).await;
}
