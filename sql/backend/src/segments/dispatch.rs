//! Runs work on several segments at the same time, so that one statement can wait on all of them.

use std::future::poll_fn;
use std::ops::Range;
use std::pin::{Pin, pin};
use std::rc::Rc;
use std::task::{Context, Poll};

use tuplock_base::{Error, Result, SqlState};
use tuplock_catalog::{Policy, Relation};
use tuplock_lockmgr::{Interrupt, LockMode, LockTag, Owner, WaitEvent};
use tuplock_types::Datum;

use crate::backend::Backend;

/// A piece of work, and then its result.
enum Task<F, T> {
    Running(Pin<Box<F>>),
    Done(T),
    Failed,
}

impl Backend {
    /// Returns the results in the order of the workers. The first error, or an interrupt of the dispatcher, cancels
    /// the others. None is dropped: each unwinds, as any statement does.
    pub async fn dispatch<'w, T, F: Future<Output = Result<T>>>(
        &self,
        work: impl IntoIterator<Item = (&'w Backend, F)>,
    ) -> Result<Vec<T>> {
        let mut tasks: Vec<_> = work.into_iter().map(|(worker, it)| (worker, Task::Running(Box::pin(it)))).collect();
        let outcome = self.proc.wait(WaitEvent::Dispatch, poll_fn(|context| poll_all(&mut tasks, context))).await;
        let Err(error) = outcome.flatten() else {
            return Ok(tasks
                .into_iter()
                .filter_map(|(_, it)| if let Task::Done(result) = it { Some(result) } else { None })
                .collect());
        };
        // A worker's subquery waits as the dispatcher.
        let procs: Vec<_> = tasks.iter().map(|(worker, _)| &worker.proc).chain([&self.proc]).collect();
        let mut drained = pin!(poll_fn(|context| {
            loop {
                procs.iter().for_each(|proc| proc.raise(Interrupt::Cancel));
                match poll_all(&mut tasks, context) {
                    Poll::Ready(Err(_)) => {}
                    other => return other.map(drop),
                }
            }
        }));
        self.proc.wait_uninterrupted(WaitEvent::Dispatch, &mut drained).await;
        procs.iter().for_each(|proc| proc.clear_cancel());
        Err(error)
    }

    /// Takes a lock on these segments, until the transaction ends.
    pub async fn lock_on<'w>(
        &self,
        workers: impl IntoIterator<Item = &'w Rc<Backend>>,
        tag: LockTag,
        mode: LockMode,
        owner: Owner,
    ) -> Result<()> {
        let mut busy = Vec::new();
        for worker in workers {
            if worker.xact.locker().try_acquire(tag, mode, owner)?.is_none() {
                busy.push((&**worker, worker.xact.locker().acquire(tag, mode, owner)));
            }
        }
        if busy.is_empty() { Ok(()) } else { Box::pin(self.dispatch(busy)).await.map(drop) }
    }

    /// The segments that get a new row.
    pub fn owners(&self, table: &Relation, row: &[Datum]) -> Range<usize> {
        let segments = self.workers().len();
        let owner = match table.policy() {
            Policy::Replicated => return 0..segments,
            Policy::Random => self.session.random.draw_below(segments),
            Policy::Hashed(key) => Policy::owner(key.iter().map(|column| &row[*column]), segments),
        };
        owner..owner + 1
    }

    /// Does `work` wherever tables have their rows: here, or on each segment in turn.
    pub async fn on_sites<T>(self: &Rc<Self>, mut work: impl AsyncFnMut(&Rc<Backend>) -> Result<T>) -> Result<Vec<T>> {
        if !self.is_dispatcher() {
            return Ok(vec![work(self).await?]);
        }
        let mut results = Vec::new();
        for worker in self.workers() {
            results.extend(self.dispatch([(&**worker, work(worker))]).await?);
        }
        Ok(results)
    }

    /// Says which segment an error is from, unless it says so already.
    pub fn blame(&self, mut error: Error, slice: &str) -> Error {
        let address =
            self.engine.cluster.as_ref().and_then(|it| it.addresses.get(usize::try_from(self.node_id()).ok()?));
        if let Some(address) =
            address.filter(|_| error.code != SqlState::QUERY_CANCELED && !error.message.contains("  (seg"))
        {
            error.message += &format!("  (seg{} {slice}{address} pid={})", self.node_id(), self.proc.pid());
        }
        error
    }
}

/// The result is ready when all tasks have ended, or one has just failed.
fn poll_all<T, F: Future<Output = Result<T>>>(
    tasks: &mut [(&Backend, Task<F, T>)],
    context: &mut Context<'_>,
) -> Poll<Result<()>> {
    let mut all = Poll::Ready(Ok(()));
    for (worker, task) in tasks {
        let Task::Running(future) = task else { continue };
        match future.as_mut().poll(context) {
            Poll::Ready(Ok(result)) => *task = Task::Done(result),
            Poll::Ready(Err(error)) => {
                *task = Task::Failed;
                return Poll::Ready(Err(worker.blame(error, "")));
            }
            Poll::Pending => all = Poll::Pending,
        }
    }
    all
}
