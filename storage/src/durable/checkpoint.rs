//! Makes checkpoints, from the files alone, while commits go on into the next log.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;
use tuplock_base::{Result, Severity, memory};

use super::files::{Files, UNFINISHED, checkpoint_name};
use super::frame::Framing;
use super::log::Log;
use super::merge::Merge;
use super::{Batch, Host, Kind, closed};

/// A checkpoint writes all the data, so it waits until as much has been logged, and at least this.
const LEAST_LOG: u64 = 16 << 20;
const FRAME_BYTES: usize = 1 << 20;

pub struct Checkpointer {
    files: Files,
    log: Arc<Log>,
    host: Arc<dyn Host>,
    state: Mutex<State>,
    wake: Condvar,
    is_stopping: AtomicBool,
}

struct State {
    /// The number and size of the last checkpoint.
    base: u64,
    size: u64,
    /// The bytes logged since the last checkpoint began.
    logged: u64,
    waiters: Vec<oneshot::Sender<Result<()>>>,
}

impl Checkpointer {
    pub fn new(files: Files, log: Arc<Log>, host: Arc<dyn Host>, logged: u64) -> Result<Checkpointer> {
        let (base, name) = (files.base, checkpoint_name(files.base));
        let size = if base == 1 { Ok(0) } else { files.disk.open(&name).and_then(|mut file| file.size()) };
        let size = size.map_err(|error| files.failed("read", &name, error))?;
        let state = Mutex::new(State { base, size, logged, waiters: Vec::new() });
        Ok(Checkpointer { files, log, host, state, wake: Condvar::new(), is_stopping: AtomicBool::new(false) })
    }

    pub fn note_logged(&self, bytes: u64) {
        let mut state = self.state.lock();
        state.logged += bytes;
        if self.is_due(&state) {
            self.wake.notify_one();
        }
    }

    /// Two logs exist during a checkpoint, so each gets half of `max_wal_size`.
    fn is_due(&self, state: &State) -> bool {
        !state.waiters.is_empty()
            || state.logged >= state.size.max(LEAST_LOG).min(self.host.settings().max_wal_size / 2)
    }

    pub fn ask(&self) -> oneshot::Receiver<Result<()>> {
        let (waiter, finished) = oneshot::channel();
        self.state.lock().waiters.push(waiter);
        self.wake.notify_one();
        finished
    }

    /// The checkpointer's thread.
    pub fn run(&self) {
        loop {
            let (mut state, timeout) = (self.state.lock(), self.host.settings().checkpoint_timeout);
            self.wake.wait_while_for(&mut state, |it| !self.is_due(it) && !self.is_stopping.load(Relaxed), timeout);
            let has_work = state.logged > 0 || self.is_due(&state);
            drop(state);
            match self.is_stopping.load(Relaxed) {
                true => return,
                false if has_work => self.take(),
                false => {}
            }
        }
    }

    pub fn stop(&self) {
        let _state = self.state.lock();
        self.is_stopping.store(true, Relaxed);
        self.wake.notify_one();
    }

    /// Makes a checkpoint if one is due.
    pub fn work(&self) {
        if self.is_due(&self.state.lock()) {
            self.take();
        }
    }

    /// A checkpoint that fails has lost nothing: the files that it was made from stay.
    fn take(&self) {
        let mut state = self.state.lock();
        let (base, waiters) = (state.base, std::mem::take(&mut state.waiters));
        state.logged = 0;
        drop(state);
        let outcome = self.log.rotate().and_then(|last| {
            let size = self.write(base, last).inspect_err(|_| drop(self.files.disk.remove(UNFINISHED)))?;
            let mut state = self.state.lock();
            (state.base, state.size) = (last + 1, size);
            drop(state);
            self.files.remove_before(last + 1)
        });
        if let Err(error) = &outcome
            && error.severity != Severity::Fatal
            && waiters.is_empty()
            && !self.is_stopping.load(Relaxed)
        {
            self.host.report(&error.clone().context("writing a checkpoint"));
        }
        memory::report();
        waiters.into_iter().for_each(|waiter| drop(waiter.send(outcome.clone())));
    }

    /// Writes a checkpoint, and returns its size.
    fn write(&self, base: u64, last: u64) -> Result<u64> {
        let (files, name) = (&self.files, checkpoint_name(last + 1));
        let (framing, failed) = (Framing::new(files.control.salt, &name), |error| files.failed("write", &name, error));
        let (merge, mut file) = (Merge::read_sealed(files, base, last)?, files.begin_file().map_err(failed)?);
        let (mut frame, mut end) = (Batch::default(), 0);
        merge.visit(files, Kind::LAST, |space, id, value| {
            frame.put(space, id, &[value]);
            if frame.bytes().len() >= FRAME_BYTES {
                end = framing.write(&mut *file, end, frame.bytes()).map_err(failed)?;
                frame.truncate(0);
            }
            if self.is_stopping.load(Relaxed) { Err(closed()) } else { Ok(()) }
        })?;
        let mut finish = || {
            if !frame.is_empty() {
                end = framing.write(&mut *file, end, frame.bytes())?;
            }
            end = framing.write(&mut *file, end, &[])?;
            file.flush()?;
            files.disk.rename(UNFINISHED, &name)?;
            files.disk.flush()
        };
        finish().map_err(failed)?;
        Ok(end)
    }
}
