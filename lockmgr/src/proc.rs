//! A backend as the rest of the server sees it, and the one way in which it waits.
//!
//! Every wait, whether for a lock, a timer or the client, is a call of [`Proc::wait`]. It publishes the wait event,
//! sleeps no longer than the nearest deadline, and hears interrupts. An interrupt or a timeout is an ordinary error
//! that unwinds the statement; nobody's future is dropped from outside. Code that computes for long without waiting
//! calls [`Proc::breathe`] to the same effect.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use futures_util::task::AtomicWaker;
use parking_lot::{Mutex, MutexGuard};
use tuplock_base::{Pid, Report, Result, Severity, memory};

use crate::interrupt::Interrupts;
use crate::lock_origins::LockOrigins;
use crate::time_slice::TimeSlice;
use crate::{Clock, Instant, Interrupt, Logger, Observer, ProcEvent, SchedulePoint, Sleep, Timeout, WaitEvent};
use crate::{SessionIdentity, WaitListener, WaitOutcome};

/// How many calls of [`Proc::breathe`] share one look at the interrupts and one turn for the thread's other sessions.
const STEPS_PER_BREATH: u32 = 1024;
/// On a simulated clock those steps take this long while a deadline is set, so that an endless query times out.
const SIMULATED_BREATH: Duration = Duration::from_micros(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProcKind {
    Client,
    /// An autovacuum worker gives way: a waiter that it blocks cancels it after `deadlock_timeout`, unless it
    /// vacuums to prevent wraparound.
    Autovacuum,
    GlobalDeadlockDetector,
}

impl ProcKind {
    /// Returns the `backend_type` of `pg_stat_activity`.
    pub fn backend_type(self) -> &'static str {
        match self {
            ProcKind::Client => "client backend",
            ProcKind::Autovacuum => "autovacuum worker",
            ProcKind::GlobalDeadlockDetector => "global deadlock detector process",
        }
    }
}

/// The settings that govern a lock wait. The default is PostgreSQL's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitSettings {
    pub lock_timeout: Option<Duration>,
    pub deadlock_timeout: Duration,
    pub log_lock_waits: bool,
    pub log_lock_failures: bool,
}

impl Default for WaitSettings {
    fn default() -> Self {
        let deadlock_timeout = Duration::from_secs(1);
        WaitSettings { lock_timeout: None, deadlock_timeout, log_lock_waits: false, log_lock_failures: false }
    }
}

#[derive(Default)]
struct QueryText {
    /// The text outlives the statement, as `pg_stat_activity.query` does.
    text: Option<Arc<str>>,
    running: bool,
}

pub struct Proc {
    pid: Pid,
    kind: ProcKind,
    clock: Clock,
    logger: Option<Arc<dyn Logger>>,
    observer: OnceLock<Arc<dyn Observer>>,
    listener: OnceLock<Box<dyn WaitListener>>,
    /// The origins are recorded only if there is a wait listener.
    origins: Mutex<LockOrigins>,
    interrupts: Interrupts,
    waker: AtomicWaker,
    wait_event: Mutex<Option<WaitEvent>>,
    settings: Mutex<WaitSettings>,
    query: Mutex<QueryText>,
    steps: AtomicU32,
    slice: TimeSlice,
    deadlocks: AtomicU32,
    prevents_wraparound: AtomicBool,
}

impl Proc {
    pub fn new(pid: Pid, kind: ProcKind, clock: Clock, logger: Option<Arc<dyn Logger>>) -> Arc<Proc> {
        Arc::new(Proc {
            pid,
            kind,
            slice: clock.time_slice(),
            clock,
            logger,
            observer: OnceLock::new(),
            listener: OnceLock::new(),
            origins: Mutex::default(),
            interrupts: Interrupts::new(),
            waker: AtomicWaker::new(),
            wait_event: Mutex::default(),
            settings: Mutex::default(),
            query: Mutex::default(),
            steps: AtomicU32::new(0),
            deadlocks: AtomicU32::new(0),
            prevents_wraparound: AtomicBool::new(false),
        })
    }

    pub fn pid(&self) -> Pid {
        self.pid
    }

    pub fn kind(&self) -> ProcKind {
        self.kind
    }

    /// While this is set, no waiter cancels an autovacuum worker.
    pub fn set_prevents_wraparound(&self, prevents: bool) {
        self.prevents_wraparound.store(prevents, Ordering::SeqCst);
    }

    pub(crate) fn prevents_wraparound(&self) -> bool {
        self.prevents_wraparound.load(Ordering::SeqCst)
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    pub fn wait_event(&self) -> Option<WaitEvent> {
        *self.wait_event.lock()
    }

    pub fn wait_settings(&self) -> WaitSettings {
        *self.settings.lock()
    }

    pub fn set_wait_settings(&self, settings: WaitSettings) {
        *self.settings.lock() = settings;
    }

    /// Returns the running query, or else the last one.
    pub fn query(&self) -> Option<Arc<str>> {
        self.query.lock().text.clone()
    }

    /// Until [`Proc::end_query`], log records carry this text as their STATEMENT.
    pub fn start_query(&self, text: Arc<str>) {
        self.note(ProcEvent::Statement(&text));
        *self.query.lock() = QueryText { text: Some(text), running: true };
    }

    pub fn end_query(&self) {
        self.query.lock().running = false;
    }

    pub(crate) fn lose_deadlock(&self) {
        self.deadlocks.fetch_add(1, Ordering::Relaxed);
    }

    /// Returns how many deadlocks the backend has been the victim of since the last call.
    pub fn take_deadlocks(&self) -> u32 {
        self.deadlocks.swap(0, Ordering::Relaxed)
    }

    /// Writes to the server log.
    pub fn log(&self, report: &Report) {
        let statement = {
            let query = self.query.lock();
            query.text.clone().filter(|_| query.running)
        };
        self.logger.iter().for_each(|logger| logger.log(self.pid, report, statement.as_deref()));
    }

    /// Any thread may call this.
    pub fn interrupt(&self, interrupt: Interrupt) {
        self.interrupts.raise(interrupt);
        self.wake();
    }

    /// Like [`Proc::interrupt`], for the task that is about to poll the backend anyway.
    pub fn raise(&self, interrupt: Interrupt) {
        self.interrupts.raise(interrupt);
    }

    /// Forgets a cancel that came while no statement ran.
    pub fn clear_cancel(&self) {
        self.interrupts.clear_cancels();
    }

    pub fn deadline(&self, timeout: Timeout) -> Option<Instant> {
        self.interrupts.deadline(timeout)
    }

    /// `None` turns the timeout off. So does its expiry.
    pub fn set_deadline(&self, timeout: Timeout, deadline: Option<Instant>) {
        self.interrupts.set_deadline(timeout, deadline);
    }

    /// Fails if an interrupt is pending, a deadline has passed or memory has run out. Each is reported once.
    #[inline]
    pub fn check_interrupts(&self) -> Result<()> {
        memory::check()?;
        if self.interrupts.any_raised() || self.interrupts.any_deadline() {
            return self.interrupts.take(&self.clock, Severity::Error, self.kind);
        }
        Ok(())
    }

    /// Waits for `future`, unless an interrupt or a deadline comes first.
    ///
    /// Only what ends the session ends a wait for the client, since half a message would leave the protocol out of
    /// step. A cancel or a statement timeout stays pending.
    pub async fn wait<T>(&self, event: WaitEvent, future: impl Future<Output = T>) -> Result<T> {
        let least = match event {
            WaitEvent::ClientRead | WaitEvent::ClientWrite => Severity::Fatal,
            _ => Severity::Error,
        };
        let _published = self.publish(event);
        let mut future = pin!(future);
        let mut timer = None;
        poll_fn(|cx| {
            self.slice.renew();
            self.waker.register(cx.waker());
            if self.interrupts.any_raised() {
                self.interrupts.take(&self.clock, least, self.kind)?;
            }
            match future.as_mut().poll(cx) {
                Poll::Ready(output) => Poll::Ready(Ok(output)),
                Poll::Pending => self.poll_deadlines(&mut timer, least, cx),
            }
        })
        .await
    }

    /// Waits on behalf of a commit that is in the log, and so can no longer fail. Interrupts stay pending.
    pub async fn wait_uninterrupted<T>(&self, event: WaitEvent, future: impl Future<Output = T>) -> T {
        let _published = self.publish(event);
        let output = future.await;
        self.slice.renew();
        output
    }

    /// Becomes ready with the timeout's error when a deadline passes.
    fn poll_deadlines<T>(&self, timer: &mut Option<Sleep>, least: Severity, cx: &mut Context<'_>) -> Poll<Result<T>> {
        while let Some(deadline) = self.interrupts.next_deadline(least) {
            ready!(Pin::new(timer.get_or_insert_with(|| self.clock.sleep_until(deadline))).poll(cx));
            *timer = None;
            self.interrupts.take(&self.clock, least, self.kind)?;
        }
        Poll::Pending
    }

    /// Whether the backend has computed for so long that it should [breathe](Self::breathe) now, even within a step.
    #[inline]
    pub fn is_overdue(&self) -> bool {
        self.slice.is_over()
    }

    /// Call this at each step of a long loop. Now and then it lets other sessions run, and checks for interrupts.
    #[inline]
    pub fn breathe(&self) -> impl Future<Output = Result<()>> {
        // Only the backend itself counts, so this needs no atomic increment.
        let steps = self.steps.load(Ordering::Relaxed).wrapping_add(1);
        self.steps.store(steps, Ordering::Relaxed);
        let mut yielded = false;
        poll_fn(move |cx| {
            if steps.is_multiple_of(STEPS_PER_BREATH) || self.is_overdue() {
                self.poll_breath(&mut yielded, cx)
            } else {
                // One step can allocate any amount, so memory is checked every time.
                Poll::Ready(memory::check())
            }
        })
    }

    #[cold]
    fn poll_breath(&self, yielded: &mut bool, cx: &mut Context<'_>) -> Poll<Result<()>> {
        if !std::mem::replace(yielded, true) {
            if self.is_overdue() {
                // Unlike a task that wakes itself, this one goes on only after the runtime has looked at its sockets.
                return pin!(tokio::task::yield_now()).poll(cx).map(Ok);
            }
            cx.waker().wake_by_ref();
            return Poll::Pending;
        }
        self.slice.renew();
        if self.interrupts.any_deadline() {
            self.clock.spend(SIMULATED_BREATH);
        }
        Poll::Ready(self.check_interrupts())
    }

    /// Attaches an observer for the rest of the backend's life. Only the first call counts.
    pub fn attach(&self, observer: Arc<dyn Observer>) {
        self.observer.get_or_init(|| observer);
    }

    #[inline]
    pub fn observer(&self) -> Option<&Arc<dyn Observer>> {
        self.observer.get()
    }

    /// Names the backend's session. With a listener, the backend records its lock origins from now on.
    pub fn work_for(&self, identity: SessionIdentity, listener: Option<Box<dyn WaitListener>>) {
        self.origins().identity = identity;
        listener.into_iter().for_each(|listener| _ = self.listener.set(listener));
    }

    pub fn set_application(&self, name: &str) {
        self.origins().identity.application = Some(name.into());
    }

    /// Copies the origins to the stand-in of a prepared transaction, which has no session.
    pub fn inherit_origins(&self, from: &Proc) {
        let mut origins = from.origins().clone();
        (origins.identity.session, origins.identity.application) = (self.pid, None);
        *self.origins() = origins;
    }

    pub(crate) fn listener(&self) -> Option<&dyn WaitListener> {
        self.listener.get().map(|it| &**it)
    }

    /// Nothing else may be locked while this is held.
    #[inline]
    pub(crate) fn origins(&self) -> MutexGuard<'_, LockOrigins> {
        self.origins.lock()
    }

    #[inline(always)]
    pub(crate) fn write_origins(&self, write: impl FnOnce(&mut LockOrigins)) {
        if self.listener.get().is_some() {
            write(&mut self.origins());
        }
    }

    /// Tells how the statement's last interrupt or timeout ended a wait.
    pub fn why_interrupted(&self) -> WaitOutcome {
        self.interrupts.outcome()
    }

    #[inline(always)]
    pub fn note(&self, event: ProcEvent<'_>) {
        if LockOrigins::heeds(event) && self.listener.get().is_some() {
            self.origins().record(event);
        }
        if let Some(observer) = self.observer() {
            observer.note(event);
        }
    }

    /// See [`Observer::draw`].
    #[inline]
    pub fn draw(&self, source: crate::Draw, fresh: i64) -> i64 {
        self.observer().map_or(fresh, |observer| observer.draw(source, fresh))
    }

    /// Lets an observer have other sessions go first.
    #[inline]
    pub fn schedule_point(&self, point: SchedulePoint) -> impl Future<Output = ()> {
        let mut has_paused = false;
        poll_fn(move |_| {
            let Some(observer) = self.observer() else { return Poll::Ready(()) };
            has_paused = if has_paused { !observer.resumes_at(point) } else { observer.pauses_at(point) };
            if has_paused { Poll::Pending } else { Poll::Ready(()) }
        })
    }

    /// Shows the event until the result is dropped.
    pub(crate) fn publish(&self, event: WaitEvent) -> Published<'_> {
        *self.wait_event.lock() = Some(event);
        Published(self)
    }

    pub(crate) fn clear_wait_event(&self) {
        *self.wait_event.lock() = None;
    }

    /// Has [`Proc::wait`] poll its future again.
    pub(crate) fn wake(&self) {
        self.waker.wake();
    }
}

pub(crate) struct Published<'a>(&'a Proc);

impl Drop for Published<'_> {
    fn drop(&mut self) {
        self.0.clear_wait_event();
    }
}
