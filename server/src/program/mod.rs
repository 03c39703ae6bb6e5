//! Real programs as parties of a search: commands, closures, and whatever a client runs between two SQL functions.

mod command;
pub(crate) mod driven;
mod host;
mod line;

use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::{io, mem};

use futures_util::future::LocalBoxFuture;
use tuplock_isolation::{Program, ProgramFailure, Seat};

pub use command::ShellCommand;

use host::{Host, Running};

type Ending = Result<(), ProgramFailure>;
type Work = dyn Fn(&str) -> Result<(), String> + Send + Sync;

/// A party that is a function of this process. It is called for each run, on a thread of its own, with a URL to
/// connect to. An error or a panic is a [failure](crate::Find::Failure).
pub struct Closure {
    name: String,
    work: Arc<Work>,
}

impl Closure {
    pub fn new<E: Debug>(
        name: impl Into<String>,
        work: impl Fn(&str) -> Result<(), E> + Send + Sync + 'static,
    ) -> Closure {
        Closure { name: name.into(), work: Arc::new(move |url| work(url).map_err(|error| format!("{error:?}"))) }
    }
}

impl Program for Closure {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn start(&self, seat: Seat) -> io::Result<LocalBoxFuture<'static, Ending>> {
        let (host, work) = (Host::new(seat)?, self.work.clone());
        let url = host.url();
        Ok(host.serve(Some(thread::Builder::new().name(self.name.clone()).spawn(move || work(&url))?)))
    }
}

impl Running for Option<JoinHandle<Result<(), String>>> {
    fn ending(&mut self) -> Option<Ending> {
        let message = |panic: Box<dyn Any + Send>| match panic.downcast::<String>() {
            Ok(mut text) => mem::take(&mut *text),
            Err(other) => other.downcast_ref::<&str>().copied().unwrap_or_default().into(),
        };
        Some(match self.take_if(|thread| thread.is_finished())?.join() {
            Ok(outcome) => outcome.map_err(|output| ProgramFailure { summary: "returns an error".into(), output }),
            Err(panic) => Err(ProgramFailure { summary: "panics".into(), output: message(panic) }),
        })
    }
}
