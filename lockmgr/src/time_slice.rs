//! Tells a backend that it has kept its thread for long enough.
//!
//! A count of steps cannot tell that, because one step may take a second. Nor can each step read the clock, which
//! costs as much as a cheap row does. So a thread of the server counts ticks, and a step only compares two numbers.
//! That thread ends when nothing has run for a while. A simulated clock has no ticks, and so stays deterministic.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread;
use std::time::Duration;

const TICK: Duration = Duration::from_millis(10);
/// For how many ticks the thread outlasts the start of the latest slice.
const LINGER: u32 = 10;

/// Each server has one ticker.
#[derive(Debug, Default)]
pub(crate) struct Ticker {
    ticks: AtomicU32,
    /// How many more ticks the thread will count. At 0 there is no thread.
    left: AtomicU32,
}

/// A time slice lasts until the next tick. Only its own backend uses it.
pub(crate) struct TimeSlice {
    ticker: Arc<Ticker>,
    began: AtomicU32,
}

impl Ticker {
    /// Makes sure that another tick will come.
    #[cold]
    fn wind(self: &Arc<Self>) {
        if self.left.swap(LINGER, Relaxed) > 0 {
            return;
        }
        let ticker = self.clone();
        let count = move || loop {
            thread::sleep(TICK);
            ticker.ticks.fetch_add(1, Relaxed);
            if ticker.left.fetch_sub(1, Relaxed) == 1 {
                break;
            }
        };
        if thread::Builder::new().name("tuplock-ticker".into()).spawn(count).is_err() {
            self.left.store(0, Relaxed);
        }
    }
}

impl TimeSlice {
    /// With no ticker, the slice is never over.
    pub fn new(ticker: Option<&Arc<Ticker>>) -> TimeSlice {
        let began = ticker.map_or(0, |ticker| ticker.ticks.load(Relaxed));
        ticker.into_iter().for_each(Ticker::wind);
        TimeSlice { ticker: ticker.cloned().unwrap_or_default(), began: began.into() }
    }

    #[inline]
    pub fn is_over(&self) -> bool {
        self.ticker.ticks.load(Relaxed) != self.began.load(Relaxed)
    }

    /// Starts a new slice for a backend that has just got its thread back.
    #[inline]
    pub fn renew(&self) {
        if self.is_over() {
            self.began.store(self.ticker.ticks.load(Relaxed), Relaxed);
            self.ticker.wind();
        }
    }
}
