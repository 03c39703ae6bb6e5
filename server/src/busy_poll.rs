//! Keeps a thread awake for a moment after its last work.
//!
//! A client on the same machine usually sends its next statement within microseconds, and to put a thread to sleep and
//! wake it again costs more than a small statement does. Meanwhile the core goes to whoever else wants it.

use std::cell::Cell;
use std::future::poll_fn;
use std::pin::Pin;
use std::thread;
use std::time::{Duration, Instant};

use tokio::sync::Notify;

const LENGTH: Duration = Duration::from_micros(100);
/// A yield this long means that another process needs the core. Polling is then slower than sleeping.
const CROWDED: Duration = Duration::from_millis(1);
/// After such a yield, polling pauses for this many times the yield's length.
const REST: u32 = 20;

/// Each worker thread has one of these.
#[derive(Default)]
pub struct BusyPoll {
    has_worked: Cell<bool>,
    wake: Notify,
}

impl BusyPoll {
    pub fn after<F: Future>(&self, mut work: Pin<&mut F>) -> impl Future<Output = F::Output> {
        poll_fn(move |context| {
            if !self.has_worked.replace(true) {
                self.wake.notify_one();
            }
            work.as_mut().poll(context)
        })
    }

    pub async fn run(&self) {
        loop {
            self.wake.notified().await;
            let mut last_work = Instant::now();
            loop {
                // The runtime looks at its sockets, without waiting for them.
                tokio::task::yield_now().await;
                let now = Instant::now();
                if self.has_worked.take() {
                    last_work = now;
                    continue;
                }
                if now - last_work > LENGTH {
                    break;
                }
                thread::yield_now();
                let away = now.elapsed();
                if away > CROWDED {
                    tokio::time::sleep(away.min(10 * CROWDED) * REST).await;
                }
            }
        }
    }
}
