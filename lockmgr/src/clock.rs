//! Time, real or simulated.
//!
//! A simulated clock stands still while anything can run. When [`Clock::block_on`] finds its future asleep, the clock
//! jumps to the next timer and fires that one alone, so a ten-second timeout costs nothing, and two timers that are
//! due at the same moment still act in the order in which they were set.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::{Add, Sub};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use crate::time_slice::{Ticker, TimeSlice};

/// After this long on a real clock, a future that nothing has woken counts as stuck.
const LONGEST_REAL_WAIT: Duration = Duration::from_secs(60);

/// Microseconds since the Unix epoch. A real clock's readings jump when the system's time does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(i64);

impl Instant {
    pub const fn from_unix_micros(micros: i64) -> Instant {
        Instant(micros)
    }

    pub const fn unix_micros(self) -> i64 {
        self.0
    }
}

/// The sum saturates.
impl Add<Duration> for Instant {
    type Output = Instant;

    fn add(self, duration: Duration) -> Instant {
        Instant(self.0.saturating_add(duration.as_micros().try_into().unwrap_or(i64::MAX)))
    }
}

/// The difference is zero if `earlier` is in fact later.
impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Instant) -> Duration {
        Duration::from_micros(self.0.saturating_sub(earlier.0).try_into().unwrap_or(0))
    }
}

#[derive(Clone, Debug)]
pub struct Clock(Source);

#[derive(Clone, Debug)]
enum Source {
    /// The wall clock. A monotonic one would fall behind whenever the machine sleeps.
    Real(Arc<Ticker>),
    Simulated(Arc<Mutex<Simulation>>),
}

#[derive(Debug, Default)]
struct Simulation {
    now: Instant,
    timers: BTreeMap<TimerKey, Waker>,
    timers_set: u64,
}

/// A timer's deadline, then its serial number.
type TimerKey = (Instant, u64);

/// The future given to [`Clock::block_on`] waits, and no timer is left that could wake it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stuck;

impl fmt::Display for Stuck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("everything waits, and no timer is set")
    }
}

impl std::error::Error for Stuck {}

impl Clock {
    /// Sleeping on a real clock needs a tokio runtime with timers.
    pub fn real() -> Clock {
        Clock(Source::Real(Arc::default()))
    }

    pub fn simulated(start: Instant) -> Clock {
        Clock(Source::Simulated(Arc::new(Mutex::new(Simulation { now: start, ..Simulation::default() }))))
    }

    pub fn is_simulated(&self) -> bool {
        matches!(self.0, Source::Simulated(_))
    }

    /// Whether this is a simulated clock on which nothing more is due.
    pub fn is_out_of_timers(&self) -> bool {
        matches!(&self.0, Source::Simulated(simulation) if simulation.lock().timers.is_empty())
    }

    pub fn now(&self) -> Instant {
        match &self.0 {
            Source::Real(_) => Instant(0) + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(),
            Source::Simulated(simulation) => simulation.lock().now,
        }
    }

    pub fn sleep(&self, duration: Duration) -> Sleep {
        self.sleep_until(self.now() + duration)
    }

    /// On a simulated clock even a deadline in the past fires only once nothing else can run.
    pub fn sleep_until(&self, deadline: Instant) -> Sleep {
        Sleep(match &self.0 {
            Source::Real(_) => Timer::Real(Box::pin(tokio::time::sleep(deadline - self.now()))),
            Source::Simulated(shared) => {
                let mut simulation = shared.lock();
                simulation.timers_set += 1;
                let key = (deadline, simulation.timers_set);
                simulation.timers.insert(key, Waker::noop().clone());
                Timer::Simulated(shared.clone(), key)
            }
        })
    }

    /// Runs a future on this thread, in simulated time. The timers of a real clock never fire here, but with one the
    /// future may wait for another thread, such as the one that writes the log.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> Result<T, Stuck> {
        let mut future = pin!(future);
        let woken = Arc::new(Woken(AtomicBool::new(false), thread::current()));
        let waker = Waker::from(woken.clone());
        loop {
            if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(&waker)) {
                return Ok(output);
            }
            let waiting_since = self.now();
            while !woken.0.swap(false, Ordering::AcqRel) {
                if self.is_simulated() || self.now() - waiting_since > LONGEST_REAL_WAIT {
                    self.take_next_timer().ok_or(Stuck)?.wake();
                } else {
                    thread::park_timeout(LONGEST_REAL_WAIT);
                }
            }
        }
    }

    /// Fires the first of the timers that would wake `task`, and says when it was due. The clock stays where it is.
    pub fn fire_early(&self, task: &Waker) -> Option<Instant> {
        let Source::Simulated(simulation) = &self.0 else { return None };
        let mut simulation = simulation.lock();
        let key = *simulation.timers.iter().find(|(_, waker)| waker.data() == task.data())?.0;
        simulation.timers.remove(&key).map(|_| key.0)
    }

    fn take_next_timer(&self) -> Option<Waker> {
        let Source::Simulated(simulation) = &self.0 else { return None };
        let mut simulation = simulation.lock();
        let ((deadline, _), waker) = simulation.timers.pop_first()?;
        simulation.now = simulation.now.max(deadline);
        Some(waker)
    }

    pub(crate) fn time_slice(&self) -> TimeSlice {
        TimeSlice::new(if let Source::Real(ticker) = &self.0 { Some(ticker) } else { None })
    }

    /// Accounts for computation, which a simulated clock would otherwise never notice.
    pub fn spend(&self, duration: Duration) {
        if let Source::Simulated(simulation) = &self.0 {
            let now = &mut simulation.lock().now;
            *now = *now + duration;
        }
    }
}

struct Woken(AtomicBool, Thread);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Release);
        self.1.unpark();
    }
}

/// The future of [`Clock::sleep_until`]. Dropping it removes the timer.
#[must_use]
pub struct Sleep(Timer);

enum Timer {
    Real(Pin<Box<tokio::time::Sleep>>),
    /// The timer has fired once its key is gone from the simulation.
    Simulated(Arc<Mutex<Simulation>>, TimerKey),
}

impl Future for Sleep {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        match &mut self.0 {
            Timer::Real(sleep) => sleep.as_mut().poll(cx),
            Timer::Simulated(simulation, key) => match simulation.lock().timers.get_mut(key) {
                Some(waker) => {
                    waker.clone_from(cx.waker());
                    Poll::Pending
                }
                None => Poll::Ready(()),
            },
        }
    }
}

impl Drop for Sleep {
    fn drop(&mut self) {
        if let Timer::Simulated(simulation, key) = &self.0 {
            // A waker's destructor may drop other sleeps, so it must run after the mutex is free.
            let waker = simulation.lock().timers.remove(key);
            drop(waker);
        }
    }
}
