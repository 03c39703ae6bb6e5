//! The server's threads: one for each core. A session stays on the thread that it was given, so its state needs no
//! locks, and a session that waits costs that thread nothing.

use std::io;
use std::panic::AssertUnwindSafe;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt, stream};
use tokio::sync::{mpsc, watch};
use tokio::task::{JoinSet, LocalSet};
use tuplock_base::{CriticalSection, Error, error, memory};
use tuplock_session::{Engine, STACK_SIZE};

use crate::busy_poll::BusyPoll;
use crate::listener::{Accepted, Listener};
use crate::wire::{self, Door};
use crate::{in_full, machine};

/// How long sessions get to tell their clients that the server is stopping.
const GRACE: Duration = Duration::from_secs(2);

/// Dropping this ends all sessions, and waits for the threads.
pub struct Workers {
    /// The engine is taken out when it is closed.
    engine: Option<Arc<Engine>>,
    life: Life,
    threads: Vec<JoinHandle<()>>,
}

/// Whether a server is still running. Any of its threads can stop it.
#[derive(Clone, Default)]
pub struct Life(watch::Sender<Option<StopReason>>);

#[derive(Clone)]
pub enum StopReason {
    Asked,
    /// What the server has in memory cannot be trusted.
    Failed(String),
}

/// Carries new connections to one thread.
struct Inbox {
    clients: mpsc::UnboundedSender<(Accepted, Arc<Door>)>,
    connections: Arc<AtomicUsize>,
}

impl Life {
    /// The first failure counts, even if the server was stopping already.
    pub fn end(&self, end: StopReason) {
        self.0.send_modify(|state| {
            if !matches!(state, Some(StopReason::Failed(_))) {
                *state = Some(end);
            }
        });
    }

    pub async fn ended(&self) -> StopReason {
        let mut state = self.0.subscribe();
        state.wait_for(Option::is_some).await.ok().and_then(|end| end.clone()).unwrap_or(StopReason::Asked)
    }

    pub fn has_ended(&self) -> bool {
        self.0.borrow().is_some()
    }

    /// Counts a task's memory, and lets a panic end only that task, unless it may have damaged what others use.
    async fn guard(&self, engine: &Engine, task: Pin<&mut impl Future<Output = ()>>) {
        if AssertUnwindSafe(memory::metered(task)).catch_unwind().await.is_ok() {
            return;
        }
        if CriticalSection::was_interrupted() {
            let cause = "an internal error may have damaged shared state, so the server has stopped";
            self.end(StopReason::Failed(cause.into()));
        }
        engine.log_without_session(&error!(INTERNAL_ERROR, "a task was ended by an internal error"));
    }
}

impl Workers {
    /// Each listener's clients come in by its door.
    pub fn start(engine: Arc<Engine>, entrances: Vec<(Listener, Arc<Door>)>, life: Life) -> io::Result<Workers> {
        // Should a thread fail to start, the inboxes must close before the workers are waited for.
        let mut workers = Workers { engine: Some(engine.clone()), life: life.clone(), threads: Vec::new() };
        let mut inboxes = Vec::new();
        for _ in 0..machine::session_threads() {
            let ((clients, received), connections) = (mpsc::unbounded_channel(), Arc::default());
            let (life, count) = (life.clone(), Arc::clone(&connections));
            workers.threads.push(spawn(move || work(received, count, life))?);
            inboxes.push(Inbox { clients, connections });
        }
        workers.threads.push(spawn(move || async move {
            // Here autovacuum takes no time from the threads that run sessions.
            let autovacuum = async {
                loop {
                    life.guard(&engine, pin!(tuplock_session::autovacuum(engine.clone()))).await;
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            };
            tokio::select! {
                Err(error) = accept(&engine, &entrances, &inboxes) => life.end(StopReason::Failed(format!("could not listen: {error}"))),
                error = engine.disk_failure() => life.end(StopReason::Failed(in_full(&error))),
                () = autovacuum => {}
                () = engine.clone().detect_global_deadlocks() => {}
                _ = life.ended() => {}
            }
            entrances.iter().for_each(|(_, door)| door.engine.terminate_sessions());
        })?);
        Ok(workers)
    }

    pub fn engine(&self) -> Option<&Engine> {
        self.engine.as_deref()
    }

    pub fn life(&self) -> &Life {
        &self.life
    }

    pub fn stop(&mut self) -> io::Result<()> {
        let Some(engine) = self.engine.take() else { return Ok(()) };
        self.life.end(StopReason::Asked);
        for thread in self.threads.drain(..) {
            if thread.join().is_err() {
                self.life.end(StopReason::Failed("an internal error ended one of the server's threads".into()));
            }
        }
        let end = self.life.0.borrow().clone();
        match end {
            Some(StopReason::Failed(cause)) => Err(io::Error::other(cause)),
            _ => tuplock_session::close_engine(&engine).map_err(|error| io::Error::other(in_full(&error))),
        }
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        if let Err(error) = self.stop() {
            tracing::error!("FATAL:  {error}");
        }
    }
}

/// Starts a thread on which sessions can run.
pub fn spawn<F: Future<Output: Send + 'static>>(
    task: impl FnOnce() -> F + Send + 'static,
) -> io::Result<JoinHandle<F::Output>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let work = memory::inherit(move || LocalSet::new().block_on(&runtime, task()));
    thread::Builder::new().name("tuplock".into()).stack_size(STACK_SIZE).spawn(work)
}

/// Gives each new connection to the thread that has the fewest.
async fn accept(engine: &Engine, entrances: &[(Listener, Arc<Door>)], inboxes: &[Inbox]) -> io::Result<()> {
    let mut clients = stream::SelectAll::new();
    for (listener, door) in entrances {
        clients.push(listener.clients()?.map(move |client| (client, door)));
    }
    while let Some((client, door)) = clients.next().await {
        match client {
            Ok(client) => {
                if let Some(inbox) = inboxes.iter().min_by_key(|it| it.connections.load(Ordering::Relaxed)) {
                    inbox.connections.fetch_add(1, Ordering::Relaxed);
                    let _ = inbox.clients.send((client, door.clone()));
                }
            }
            Err(error) => {
                // Usually the process is out of file descriptors, and some will come free.
                engine.log_without_session(&Error::log(format!("could not accept new connection: {error}")));
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
    Ok(())
}

async fn work(mut clients: mpsc::UnboundedReceiver<(Accepted, Arc<Door>)>, connections: Arc<AtomicUsize>, life: Life) {
    let (mut sessions, busy_poll) = (JoinSet::new(), Rc::new(BusyPoll::default()));
    let poller = busy_poll.clone();
    tokio::task::spawn_local(async move { poller.run().await });
    loop {
        tokio::select! {
            client = clients.recv() => {
                let (Some((client, door)), life, busy_poll) = (client, life.clone(), busy_poll.clone()) else { break };
                sessions.spawn_local(async move {
                    if let Ok((transport, ends)) = client.adopt() {
                        let session = pin!(wire::serve(&door, transport, ends));
                        life.guard(&door.engine, pin!(busy_poll.after(session))).await;
                    }
                });
            }
            Some(_) = sessions.join_next() => {
                connections.fetch_sub(1, Ordering::Relaxed);
            }
        }
    }
    let _ = tokio::time::timeout(GRACE, async { while sessions.join_next().await.is_some() {} }).await;
}
