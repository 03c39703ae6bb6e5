//! Tells background vacuum that a transaction has ended.

use std::future::poll_fn;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Poll;

use futures_util::task::AtomicWaker;

/// Tells the launcher that a transaction has ended.
#[derive(Default)]
pub struct Bell {
    rung: AtomicBool,
    waker: AtomicWaker,
}

impl Bell {
    /// A ring costs only a read, unless it is the first since the launcher last looked.
    pub fn ring(&self) {
        if !self.rung.load(Ordering::SeqCst) {
            self.rung.store(true, Ordering::SeqCst);
            self.waker.wake();
        }
    }

    pub fn reset(&self) {
        self.rung.store(false, Ordering::SeqCst);
    }

    pub fn rung(&self) -> impl Future<Output = ()> + Unpin {
        poll_fn(|context| {
            self.waker.register(context.waker());
            if self.rung.load(Ordering::SeqCst) { Poll::Ready(()) } else { Poll::Pending }
        })
    }
}
