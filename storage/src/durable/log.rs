//! Writes the log. What is appended while one frame is being flushed becomes the next frame: that is group commit.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use tokio::sync::oneshot;
use tuplock_base::{Error, Result, Severity, memory};

use super::control::{Control, LogPosition};
use super::disk::File;
use super::files::{Files, log_name};
use super::frame::Framing;
use super::{Batch, Host, closed};

/// How long changes that nobody waits for stay in memory. It is PostgreSQL's `wal_writer_delay`.
const DELAY: Duration = Duration::from_millis(200);
/// A flush is much quicker if the file's size stays as it is, so a log grows by zeros, at most this many at a time.
const MAX_GROWTH: u64 = 1 << 20;

pub struct Log {
    files: Files,
    host: Arc<dyn Host>,
    /// This mutex is locked before `queue`, and for as long as a write takes.
    tail: Mutex<Tail>,
    queue: Mutex<Queue>,
    work: Condvar,
}

#[derive(Default)]
struct Queue {
    changes: Batch,
    waiters: Vec<oneshot::Sender<Result<()>>>,
    /// Why nothing more can be written.
    failure: Option<Error>,
    is_stopping: bool,
}

/// The file that is being written.
struct Tail {
    number: u64,
    file: Box<dyn File>,
    framing: Framing,
    end: u64,
    size: u64,
}

impl Tail {
    fn open(files: &Files, number: u64, end: u64) -> io::Result<Tail> {
        let name = log_name(number);
        let (file, framing) = (files.disk.open(&name)?, Framing::new(files.control.salt, &name));
        Ok(Tail { number, file, framing, end, size: end })
    }

    fn write(&mut self, body: &[u8], fsync: bool) -> io::Result<()> {
        self.end = self.framing.write(&mut *self.file, self.end, body)?;
        if self.end > self.size && !body.is_empty() {
            let zeros = vec![0; self.end.min(MAX_GROWTH) as usize];
            self.file.write(self.end, &zeros)?;
            self.size = self.end + zeros.len() as u64;
        }
        if fsync { self.file.flush() } else { Ok(()) }
    }
}

impl Log {
    /// Continues the last log. It is flushed first, because what the last server wrote counts from now on.
    pub fn resume(files: Files, end: u64, host: Arc<dyn Host>) -> Result<Log> {
        let tail = Tail::open(&files, files.last, end).and_then(|mut tail| {
            tail.file.truncate(end)?;
            tail.file.flush().map(|()| tail)
        });
        let tail = Mutex::new(tail.map_err(|error| files.failed("write", &log_name(files.last), error))?);
        Ok(Log { files, host, tail, queue: Mutex::default(), work: Condvar::new() })
    }

    pub fn append(&self, mut batch: Batch, finish: impl FnOnce(&mut Batch)) -> Result<()> {
        let mut queue = self.queue.lock();
        queue.failure.clone().map_or(Ok(()), Err)?;
        finish(&mut batch);
        if queue.changes.is_empty() {
            self.work.notify_one();
        }
        queue.changes.extend(batch);
        Ok(())
    }

    pub fn ask(&self) -> oneshot::Receiver<Result<()>> {
        let ((waiter, flushed), mut queue) = (oneshot::channel(), self.queue.lock());
        match &queue.failure {
            Some(failure) => drop(waiter.send(Err(failure.clone()))),
            None => queue.waiters.push(waiter),
        }
        self.work.notify_one();
        flushed
    }

    /// The writer's thread. It tells `note` how many bytes each frame had.
    pub fn run(&self, note: impl Fn(u64)) {
        loop {
            let mut queue = self.queue.lock();
            self.work.wait_while(&mut queue, |it| it.changes.is_empty() && it.waiters.is_empty() && !it.is_stopping);
            self.work.wait_while_for(&mut queue, |it| it.waiters.is_empty() && !it.is_stopping, DELAY);
            if queue.is_stopping {
                return;
            }
            drop(queue);
            note(self.write().unwrap_or(0));
        }
    }

    pub fn stop(&self) {
        self.queue.lock().is_stopping = true;
        self.work.notify_one();
    }

    /// Writes what is queued, and says how many bytes that took.
    pub fn write(&self) -> Result<u64> {
        let mut tail = self.tail.lock();
        let start = tail.end;
        self.write_queue(&mut tail).map(|()| tail.end - start)
    }

    fn write_queue(&self, tail: &mut Tail) -> Result<()> {
        let mut queue = self.queue.lock();
        let (changes, waiters) = (std::mem::take(&mut queue.changes), std::mem::take(&mut queue.waiters));
        drop(queue);
        let outcome = self.attempt(tail, |tail, fsync| match changes.bytes() {
            [] => Ok(()),
            bytes => tail.write(bytes, fsync),
        });
        drop(changes);
        memory::report();
        waiters.into_iter().for_each(|waiter| drop(waiter.send(outcome.clone())));
        outcome
    }

    fn attempt(&self, tail: &mut Tail, step: impl FnOnce(&mut Tail, bool) -> io::Result<()>) -> Result<()> {
        self.queue.lock().failure.clone().map_or(Ok(()), Err)?;
        step(tail, self.host.settings().fsync).map_err(|error| {
            let failure = self.files.failed("write", &log_name(tail.number), error).severity(Severity::Fatal);
            self.queue.lock().failure = Some(failure.clone());
            self.host.report(&failure);
            failure
        })
    }

    /// Seals this log and begins the next. Returns the number of the sealed one.
    pub fn rotate(&self) -> Result<u64> {
        let mut tail = self.tail.lock();
        self.write_queue(&mut tail)?;
        self.attempt(&mut tail, |tail, fsync| {
            tail.write(&[], fsync)?;
            *tail = Tail::open(&self.files, tail.number + 1, 0)?;
            if fsync { self.files.disk.flush() } else { Ok(()) }
        })?;
        Ok(tail.number - 1)
    }

    /// Ends the log for good, and records its end in the control file.
    pub fn seal(&self) -> Result<()> {
        let mut tail = self.tail.lock();
        self.write_queue(&mut tail)?;
        // The control file is about to promise all of it, so it is flushed whatever `fsync` says.
        self.attempt(&mut tail, |tail, _| {
            tail.write(&[], true)?;
            tail.file.truncate(tail.end)
        })?;
        self.queue.lock().failure = Some(closed());
        let last_stop = Some(LogPosition { log: tail.number, offset: tail.end });
        self.files.write_control(Control { last_stop, ..self.files.control })
    }
}
