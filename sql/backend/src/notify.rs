//! `LISTEN` and `NOTIFY`.
//!
//! Both take effect when their transaction commits. Just before that, the sender takes a lock that all senders share
//! and puts its notifications in the inbox of every listener of its database, so they are in the order of the commits.
//! A listener reads its inbox between transactions, and no further than the first sender that has yet to end.

use std::cell::RefCell;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::Waker;

use futures_util::task::AtomicWaker;
use parking_lot::Mutex;
use rustc_hash::FxHashSet;
use tuplock_base::{Oid, Pid, Result, bail};
use tuplock_catalog::Namespace;
use tuplock_lockmgr::LockMode;

use crate::backend::Backend;
use crate::client::Reply;

const MAX_CHANNEL_BYTES: usize = 63;
const MAX_PAYLOAD_BYTES: usize = 7999;
/// PostgreSQL's queue: the size of a page, how many it may have, and what an entry takes beside its texts.
const PAGE_BYTES: usize = 8192;
const MAX_PAGES: usize = 1 << 20;
const ENTRY_BYTES: usize = 18;

/// What reports call the lock on "database 0", which a notifying transaction takes at its commit.
pub const LOCK_NAME: &str = "notification queue";

/// The inboxes of a server's sessions that listen, and the bytes that have ever been sent.
#[derive(Default)]
pub struct Listeners(Mutex<BTreeMap<Pid, Arc<Inbox>>>, AtomicUsize);

struct Inbox {
    database: Oid,
    /// The batches are kept with the sum of their sizes.
    batches: Mutex<(VecDeque<Arc<Batch>>, usize)>,
    waker: AtomicWaker,
}

/// What one transaction sent.
struct Batch {
    sender: Pid,
    messages: Vec<Arc<Message>>,
    bytes: usize,
    committed: OnceLock<bool>,
}

#[derive(PartialEq, Eq, Hash)]
struct Message {
    channel: String,
    payload: String,
}

enum Request {
    Listen(String),
    /// Stops listening to one channel, or to all.
    Unlisten(Option<String>),
    Notify(Arc<Message>),
}

/// The channels that a session listens to, and what its transaction has asked for.
#[derive(Default)]
pub struct Notifications(RefCell<State>);

#[derive(Default)]
struct State {
    /// The oldest channel comes first.
    channels: Vec<String>,
    inbox: Option<Arc<Inbox>>,
    /// The running transaction's requests, each with the depth of its subtransaction.
    requests: Vec<(usize, Request)>,
    /// The messages among those, since a transaction sends each only once.
    messages: FxHashSet<Arc<Message>>,
    sending: Option<Arc<Batch>>,
}

impl Inbox {
    fn backlog(&self) -> usize {
        self.batches.lock().1
    }

    fn push(&self, batch: Arc<Batch>) {
        let (batches, bytes) = &mut *self.batches.lock();
        *bytes += batch.bytes;
        batches.push_back(batch);
    }

    /// Takes the oldest batch, if its transaction has ended.
    fn pop(&self) -> Option<Arc<Batch>> {
        let (batches, bytes) = &mut *self.batches.lock();
        batches.pop_front_if(|it| it.committed.get().is_some()).inspect(|it| *bytes -= it.bytes)
    }
}

impl Listeners {
    /// The share of the queue that the slowest listener keeps in use.
    pub fn usage(&self) -> f64 {
        (self.0.lock().values().map(|it| it.backlog()).max().unwrap_or(0) / PAGE_BYTES) as f64 / MAX_PAGES as f64
    }

    pub fn remove(&self, pid: Pid) {
        self.0.lock().remove(&pid);
    }
}

pub fn listen(backend: &Backend, channel: &str) {
    request(backend, Request::Listen(channel.into()));
}

pub fn unlisten(backend: &Backend, channel: Option<&str>) {
    request(backend, Request::Unlisten(channel.map(Into::into)));
}

pub fn notify(backend: &Backend, channel: &str, payload: &str) -> Result<()> {
    match (channel.len(), payload.len()) {
        (0, _) => bail!(INVALID_PARAMETER_VALUE, "channel name cannot be empty"),
        (length, _) if length > MAX_CHANNEL_BYTES => bail!(INVALID_PARAMETER_VALUE, "channel name too long"),
        (_, length) if length > MAX_PAYLOAD_BYTES => bail!(INVALID_PARAMETER_VALUE, "payload string too long"),
        _ => {}
    }
    let message = Arc::new(Message { channel: channel.into(), payload: payload.into() });
    if Notifications::of(backend).0.borrow_mut().messages.insert(message.clone()) {
        request(backend, Request::Notify(message));
    }
    Ok(())
}

fn request(backend: &Backend, request: Request) {
    Notifications::of(backend).0.borrow_mut().requests.push((backend.transaction.depth(), request));
}

impl Notifications {
    #[inline]
    pub fn of(backend: &Backend) -> &Notifications {
        backend.session.attached.get()
    }

    pub fn channels(&self) -> Vec<String> {
        self.0.borrow().channels.clone()
    }

    /// Whether the transaction has run `LISTEN`, `UNLISTEN` or `NOTIFY`.
    pub fn has_requests(&self) -> bool {
        !self.0.borrow().requests.is_empty()
    }

    /// Hands the requests of subtransactions to the one that is `depth` deep.
    pub fn release_to(&self, depth: usize) {
        self.0.borrow_mut().requests.iter_mut().rev().take_while(|it| it.0 > depth).for_each(|it| it.0 = depth);
    }

    /// Forgets the requests that are at least `depth` deep.
    pub fn abort(&self, depth: usize) {
        let state = &mut *self.0.borrow_mut();
        while let Some((_, request)) = state.requests.pop_if(|it| it.0 >= depth) {
            if let Request::Notify(message) = request {
                state.messages.remove(&message);
            }
        }
    }

    pub async fn before_commit(&self, backend: &Backend) -> Result<()> {
        let (listeners, mut messages) = (&backend.engine.listeners, Vec::new());
        {
            let State { requests, inbox, .. } = &mut *self.0.borrow_mut();
            for (_, request) in requests {
                match request {
                    Request::Listen(_) if inbox.is_none() => {
                        let new =
                            Inbox { database: backend.database, batches: Mutex::default(), waker: AtomicWaker::new() };
                        listeners.0.lock().insert(backend.proc.pid(), inbox.insert(Arc::new(new)).clone());
                    }
                    Request::Notify(message) => messages.push(message.clone()),
                    _ => {}
                }
            }
        }
        if messages.is_empty() {
            return Ok(());
        }
        backend.xact.assign_xid()?;
        backend.lock(backend.object_tag(Namespace::Databases, Oid::INVALID), LockMode::AccessExclusive).await?;
        let size = |it: &Arc<Message>| (ENTRY_BYTES + it.channel.len() + it.payload.len()).next_multiple_of(4);
        let bytes = messages.iter().map(size).sum();
        let batch = Arc::new(Batch { sender: backend.proc.pid(), messages, bytes, committed: OnceLock::new() });
        let all = listeners.0.lock();
        let inboxes = || all.values().filter(|it| it.database == backend.database);
        if inboxes().any(|it| it.backlog() >= MAX_PAGES * PAGE_BYTES) {
            bail!(PROGRAM_LIMIT_EXCEEDED, "too many notifications in the NOTIFY queue");
        }
        inboxes().for_each(|it| it.push(batch.clone()));
        let head = listeners.1.fetch_add(bytes, Ordering::Relaxed);
        let new_pages = (head + bytes).div_ceil(PAGE_BYTES) - head.div_ceil(PAGE_BYTES);
        backend.engine.sessions.count_for_server(|it| it.notify_pages += new_pages as i64);
        self.0.borrow_mut().sending = Some(batch);
        Ok(())
    }

    /// Carries out the requests after a commit. It also follows an [abort](Self::abort), which has left none.
    pub fn finish(&self, backend: &Backend) {
        let (state, listeners) = (&mut *self.0.borrow_mut(), &backend.engine.listeners);
        if let Some(batch) = state.sending.take() {
            batch.committed.get_or_init(|| !state.requests.is_empty());
            listeners.0.lock().values().for_each(|it| it.waker.wake());
        }
        for (_, request) in std::mem::take(&mut state.requests) {
            match request {
                Request::Listen(channel) if !state.channels.contains(&channel) => state.channels.push(channel),
                Request::Unlisten(channel) => state.channels.retain(|it| channel.as_ref().is_some_and(|one| one != it)),
                Request::Notify(message) => drop(state.messages.remove(&message)),
                Request::Listen(_) => {}
            }
        }
        if state.channels.is_empty() && state.inbox.take().is_some() {
            listeners.remove(backend.proc.pid());
        }
    }

    /// Sends the client what has come. `waker` hears of what comes later.
    pub fn deliver(&self, backend: &Backend, waker: Option<&Waker>) {
        let State { inbox: Some(inbox), channels, .. } = &*self.0.borrow() else { return };
        waker.into_iter().for_each(|waker| inbox.waker.register(waker));
        while let Some(batch) = inbox.pop() {
            let is_wanted = |it: &&Arc<Message>| batch.committed.get() == Some(&true) && channels.contains(&it.channel);
            for Message { channel, payload } in batch.messages.iter().filter(is_wanted).map(Arc::as_ref) {
                backend.session.client.send(Reply::Notification { sender: batch.sender, channel, payload });
            }
        }
    }
}
