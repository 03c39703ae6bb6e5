//! Turns an `async fn` into a source of rows.
//!
//! An operator that has a row raises [`Execution::has_row`] and suspends. Its reader, which is the nearest
//! [`Rows::next`] up the stack, lowers the flag and carries on. If the flag is down the operator is waiting for
//! something, and the reader suspends too. Nothing is allocated for a row.

use std::future::poll_fn;
use std::rc::Rc;
use std::task::Poll;

use futures_util::future::LocalBoxFuture;
use tuplock_base::Result;
use tuplock_planner::Program;
use tuplock_planner::explain::Meter;

use super::Execution;

/// A running operator. Dropping it between rows is how a reader stops early.
pub struct Rows<'a>(Option<LocalBoxFuture<'a, Result<()>>>);

impl<'a> Rows<'a> {
    pub fn new(operator: impl Future<Output = Result<()>> + 'a) -> Rows<'a> {
        Rows(Some(Box::pin(operator)))
    }

    /// Runs the operator until its slots hold the next row, or it has no more.
    #[inline]
    pub fn next(&mut self, execution: &Execution) -> impl Future<Output = Result<bool>> {
        poll_fn(|context| {
            let Some(operator) = &mut self.0 else { return Poll::Ready(Ok(false)) };
            match operator.as_mut().poll(context) {
                Poll::Pending if execution.has_row.take() => Poll::Ready(Ok(true)),
                Poll::Pending => Poll::Pending,
                Poll::Ready(outcome) => {
                    self.0 = None;
                    Poll::Ready(outcome.map(|()| false))
                }
            }
        })
    }

    /// Runs the operator with its rows going to the reader of the caller.
    pub(crate) async fn pass_through(self) -> Result<()> {
        match self.0 {
            Some(operator) => operator.await,
            None => Ok(()),
        }
    }
}

/// Where an operator puts its rows.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub execution: &'a Rc<Execution>,
    pub filter: &'a [Program],
    /// Under `EXPLAIN ANALYZE`, this is where the operator reports its work.
    pub meter: Option<&'a Meter>,
}

impl Output<'_> {
    pub fn unfiltered(self) -> Self {
        Output { filter: &[], ..self }
    }

    /// Yields the rows of an input as they are.
    pub async fn forward(self, mut rows: Rows<'_>) -> Result<()> {
        if self.filter.is_empty() {
            return rows.pass_through().await;
        }
        while rows.next(self.execution).await? {
            self.emit().await?;
        }
        Ok(())
    }

    /// Offers the row that is in the frame, and returns when the next is wanted.
    pub async fn emit(self) -> Result<()> {
        if self.filter.is_empty() || self.execution.passes(self.filter).await? {
            self.offer().await;
        }
        Ok(())
    }

    /// Offers the row without testing the filter, for the loops that most rows go through.
    #[inline]
    pub fn offer(self) -> impl Future<Output = ()> {
        let (has_row, mut offered) = (&self.execution.has_row, false);
        poll_fn(move |_| {
            if std::mem::replace(&mut offered, true) {
                return Poll::Ready(());
            }
            has_row.set(true);
            Poll::Pending
        })
    }
}
