//! Limits on the memory of a statement and of a server.
//!
//! The allocator counts what each thread has allocated and not freed. A session stays on its thread, so what that count
//! gains while the session is polled is the session's, whichever operator or function took it. [`check`] compares the
//! count with one number, and looks closer only after each [`STEP`] of growth. The threads of a server add their counts
//! to its [`Pool`].
//!
//! All state here is thread-local. Outside [`metered`], or with another allocator, nothing is limited.

use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::hint::black_box;
use std::pin::Pin;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::allocator::count;
use crate::{Error, Result, Severity, error};

const STEP: isize = 256 << 10;
/// A statement may use this much however full the server is. It is enough to inspect and drop something.
const RATION: isize = 1 << 20;
const RESIDENT_AGE: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Limit {
    #[default]
    None,
    /// A share of the machine's memory.
    Automatic,
    Bytes(isize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Limits {
    pub statement: Limit,
    pub server: Limit,
}

/// The memory of one server.
pub struct Pool {
    machine: isize,
    used: AtomicIsize,
    resident: fn() -> Option<usize>,
    /// By how much `used` was last seen to exceed the resident memory, and when.
    excess: Mutex<Option<(isize, Instant)>>,
}

/// The memory figures of one session.
#[derive(Clone, Copy)]
struct Account {
    limits: Limits,
    /// The thread's count at which the statement has used nothing.
    zero: isize,
    /// What the session's earlier statements have kept since the server became full.
    overdraft: isize,
}

thread_local! {
    /// The pool of the thread's server, and how much of the thread's count has been added to it.
    static POOL: RefCell<Option<(Arc<Pool>, Cell<isize>)>> = const { RefCell::new(None) };
    static ACCOUNT: Cell<Option<Account>> = const { Cell::new(None) };
    /// When the thread's count passes this, the limits are checked in full.
    static ALARM: Cell<isize> = const { Cell::new(isize::MAX) };
}

/// Whether the program's allocator is the one that counts.
pub fn is_counted() -> bool {
    let before = count();
    let _block = black_box(Box::new(0u8));
    count() != before
}

impl Pool {
    /// `machine` is what the process can have at most, and `resident` tells what it has now.
    pub fn new(machine: usize, resident: fn() -> Option<usize>) -> Arc<Pool> {
        let used = AtomicIsize::new(signed(resident().unwrap_or(0)));
        Arc::new(Pool { machine: signed(machine), used, resident, excess: Mutex::default() })
    }

    /// Returns the limits of a statement and of the server. The automatic ones leave room for what is not counted.
    fn limits(&self, limits: Limits) -> (isize, isize) {
        let bytes = |limit, automatic| match limit {
            Limit::None => isize::MAX,
            Limit::Automatic => automatic,
            Limit::Bytes(bytes) => bytes,
        };
        let server = bytes(limits.server, self.machine / 5 * 3);
        (bytes(limits.statement, server / 2), server)
    }

    /// Returns how far past `limit` the server would be with `more` bytes, if at all.
    fn shortfall(&self, limit: isize, more: isize) -> Option<isize> {
        let used = self.used.load(Relaxed);
        let over = used.saturating_add(more).saturating_sub(limit);
        if over <= 0 {
            return None;
        }
        // The count includes memory that was reserved and never touched, so it is capped at the resident memory.
        let mut excess = self.excess.lock().unwrap_or_else(PoisonError::into_inner);
        excess.take_if(|(_, seen)| seen.elapsed() > RESIDENT_AGE);
        let measure = || ((self.resident)().map_or(0, |resident| (used - signed(resident)).max(0)), Instant::now());
        Some(over - excess.get_or_insert_with(measure).0).filter(|over| *over > 0)
    }
}

/// Does `work` as one of the pool's threads.
pub fn within<T>(pool: Option<Arc<Pool>>, work: impl FnOnce() -> T) -> T {
    let outer = POOL.replace(pool.map(|pool| (pool, Cell::new(count()))));
    let outcome = work();
    report();
    POOL.set(outer);
    outcome
}

/// Wraps the work of a new thread, so that it joins the pool of the thread that starts it. All of a server's threads
/// must join, because one frees what another has allocated.
pub fn inherit<T, F: FnOnce() -> T>(work: F) -> impl FnOnce() -> T {
    let pool = POOL.with_borrow(|own| own.as_ref().map(|(pool, _)| pool.clone()));
    move || within(pool, work)
}

/// Updates the pool. A thread that runs no sessions calls this after each piece of its work.
pub fn report() {
    with_pool(|_| ());
}

fn signed(bytes: usize) -> isize {
    bytes.try_into().unwrap_or(isize::MAX)
}

/// Brings the thread's pool up to date, to within a step.
fn with_pool<T>(read: impl FnOnce(&Pool) -> T) -> Option<T> {
    POOL.with_borrow(|own| {
        let ((pool, told), now) = (own.as_ref()?, count());
        if (now - told.get()).abs() > STEP {
            pool.used.fetch_add(now - told.replace(now), Relaxed);
        }
        Some(read(pool))
    })
}

/// Runs a session under an account of its own.
pub fn metered<F: Future>(mut session: Pin<&mut F>) -> impl Future<Output = F::Output> {
    // Between polls, `zero` and `alarm` are relative to the thread's count.
    let (mut account, mut alarm) = (Account { limits: Limits::default(), zero: 0, overdraft: 0 }, STEP);
    poll_fn(move |context| {
        let before = count();
        ACCOUNT.set(Some(Account { zero: account.zero + before, ..account }));
        ALARM.set(alarm + before);
        let polled = session.as_mut().poll(context);
        let after = count();
        account = ACCOUNT.take().map_or(account, |it| Account { zero: it.zero - after, ..it });
        alarm = (ALARM.replace(isize::MAX) - after).min(STEP);
        report();
        polled
    })
}

/// Charges what the session allocates from here on to a new statement.
pub fn start_statement(limits: Limits) {
    let (Some(account), now) = (ACCOUNT.get(), count()) else { return };
    let is_full = with_pool(|pool| pool.shortfall(pool.limits(limits).1, 0).is_some()) == Some(true);
    let overdraft = if is_full { (account.overdraft + now - account.zero).max(0) } else { 0 };
    ACCOUNT.set(Some(Account { limits, zero: now, overdraft }));
    ALARM.set(if overdraft > RATION { now - STEP } else { now + STEP });
}

/// Returns how many bytes the running statement has allocated and not freed.
pub fn used() -> isize {
    count() - ACCOUNT.get().map_or(0, |account| account.zero)
}

/// Fails if the running statement has more memory than it may.
#[inline]
pub fn check() -> Result<()> {
    admit(0)
}

/// Fails if the running statement may not have `bytes` more.
#[inline]
pub fn admit(bytes: usize) -> Result<()> {
    if count().saturating_add_unsigned(bytes) > ALARM.get() { look_closer(signed(bytes)) } else { Ok(()) }
}

#[cold]
fn look_closer(more: isize) -> Result<()> {
    let (Some(account), now) = (ACCOUNT.get(), count()) else { return Ok(()) };
    ALARM.set(now + STEP);
    let wanted = (now - account.zero).saturating_add(more);
    let verdict = with_pool(|pool| {
        let (statement, server) = pool.limits(account.limits);
        if wanted > statement {
            return Err(exhausted("A statement", statement, "max_statement_memory"));
        }
        let Some(shortfall) = pool.shortfall(server, more) else { return Ok(()) };
        // Large statements fail first, which usually spares the others.
        let allowance = if shortfall < server / 8 { RATION.max(server / 64) } else { RATION };
        if account.overdraft > 4 * allowance {
            // The session piles up small things, such as prepared statements, and only its end frees those.
            return Err(full(server).severity(Severity::Fatal));
        }
        if wanted > allowance { Err(full(server)) } else { Ok(()) }
    });
    verdict.unwrap_or(Ok(()))
}

/// Fails unless the server has room for `bytes` that outlast a statement, however few they are.
pub fn require_room(bytes: usize) -> Result<()> {
    let Some(account) = ACCOUNT.get() else { return Ok(()) };
    let verdict = with_pool(|pool| {
        let (_, server) = pool.limits(account.limits);
        pool.shortfall(server, signed(bytes)).map_or(Ok(()), |_| Err(full(server)))
    });
    verdict.unwrap_or(Ok(()))
}

fn full(limit: isize) -> Error {
    exhausted("The server", limit, "max_server_memory")
}

fn exhausted(who: &str, limit: isize, setting: &str) -> Error {
    let size = if limit < 10 << 20 { format!("{} kB", limit >> 10) } else { format!("{} MB", limit >> 20) };
    error!(OUT_OF_MEMORY, "out of memory")
        .detail(format!("{who} may use at most {size}."))
        .hint(format!("You might need to increase \"{setting}\"."))
}
