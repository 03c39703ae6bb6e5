//! A search whose parties a client runs itself. It asks for each run's URLs, and says when each party is done.

use std::cell::RefCell;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use futures_util::future::LocalBoxFuture;
use parking_lot::Mutex;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tuplock_base::{Error, Result, bail, error};
use tuplock_isolation::{Exploration, Explorer, InputError, Program, ProgramFailure, Seat};
use tuplock_session::{DrivenSearch, SearchRequest};

use super::Ending;
use super::host::{Host, Running};

/// Where the client leaves word of how a party has ended in one run.
type Mailbox = Arc<Mutex<Option<Ending>>>;

enum News {
    /// A run is about to begin. There is one of these for each party, in their order.
    Invitation(String, Mailbox),
    End(Box<Result<Exploration, InputError>>),
}

struct Guest {
    name: String,
    news: UnboundedSender<News>,
}

struct Visit {
    mailbox: Mailbox,
    news: UnboundedSender<News>,
    seat: Seat,
}

struct Search {
    parties: Vec<String>,
    news: tokio::sync::Mutex<UnboundedReceiver<News>>,
    /// The invitations that have come for the next run.
    invited: RefCell<Vec<(String, Mailbox)>>,
    mailboxes: RefCell<Vec<Mailbox>>,
    end: RefCell<Option<Result<Exploration, InputError>>>,
}

pub fn begin(request: SearchRequest) -> Result<Box<dyn DrivenSearch>> {
    let SearchRequest { copy, user, database, parties, kinds, invariants, timeout } = request;
    let invalid = |cause: &str| error!(INVALID_PARAMETER_VALUE, "{cause}");
    if parties.len() < 2 || (1..parties.len()).any(|at| parties[..at].contains(&parties[at])) {
        return Err(invalid("a search needs two or more parties, each with a name of its own"));
    }
    let (sender, news) = unbounded_channel();
    let mut explorer =
        invariants.iter().fold(Explorer::new().starting_from(copy, &user, &database), Explorer::invariant);
    explorer =
        kinds.iter().try_fold(explorer, |explorer, kind| kind.parse().map(|it| explorer.find(it))).map_err(invalid)?;
    explorer = parties
        .iter()
        .fold(explorer, |explorer, it| explorer.program(Guest { name: it.clone(), news: sender.clone() }));
    let timeout =
        Duration::try_from_secs_f64(timeout).map_err(|_| invalid("the timeout must be a number of seconds"))?;
    explorer = if timeout.is_zero() { explorer } else { explorer.timeout(timeout) };
    let search = thread::Builder::new().spawn(move || _ = sender.send(News::End(explorer.run().into())));
    search.map_err(|cause| error!(INSUFFICIENT_RESOURCES, "could not start a search: {cause}"))?;
    let (invited, mailboxes, end) = Default::default();
    Ok(Box::new(Search { parties, news: news.into(), invited, mailboxes, end }))
}

impl Program for Guest {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn start(&self, seat: Seat) -> io::Result<LocalBoxFuture<'static, Ending>> {
        let (host, mailbox) = (Host::new(seat.clone())?, Mailbox::default());
        self.news.send(News::Invitation(host.url(), mailbox.clone())).map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(host.serve(Visit { mailbox, news: self.news.clone(), seat }))
    }
}

impl Running for Visit {
    fn ending(&mut self) -> Option<Ending> {
        if self.news.is_closed() {
            self.seat.give_up("has gone");
        }
        self.mailbox.lock().take()
    }
}

fn failed(cause: &InputError) -> Error {
    error!(DATA_EXCEPTION, "the search cannot go on: {cause}")
}

impl DrivenSearch for Search {
    fn next_schedule(&self) -> LocalBoxFuture<'_, Result<Option<Vec<String>>>> {
        Box::pin(async {
            let mut news = self.news.lock().await;
            while self.end.borrow().is_none() && self.invited.borrow().len() < self.parties.len() {
                match news.recv().await {
                    Some(News::Invitation(url, mailbox)) => self.invited.borrow_mut().push((url, mailbox)),
                    Some(News::End(end)) => _ = self.end.replace(Some(*end)),
                    None => bail!(INTERNAL_ERROR, "the search has ended without a report"),
                }
            }
            if let Some(end) = &*self.end.borrow() {
                return end.as_ref().map(|_| None).map_err(failed);
            }
            let (urls, mailboxes) = self.invited.take().into_iter().unzip();
            self.mailboxes.replace(mailboxes);
            Ok(Some(urls))
        })
    }

    fn party_done(&self, party: &str, failure: Option<&str>) -> Result<()> {
        let mailboxes = self.mailboxes.borrow();
        let mailbox = self.parties.iter().zip(mailboxes.iter()).find(|it| it.0 == party).map(|it| it.1);
        let mailbox = mailbox.ok_or_else(|| error!(UNDEFINED_OBJECT, "there is no party \"{party}\" in a schedule"))?;
        let failure = failure.map(|output| ProgramFailure { summary: "fails".into(), output: output.into() });
        *mailbox.lock() = Some(failure.map_or(Ok(()), Err));
        Ok(())
    }

    fn report(&self, format: &str) -> Result<String> {
        let end = self.end.borrow();
        let end = end.as_ref().ok_or_else(|| error!(OBJECT_NOT_IN_PREREQUISITE_STATE, "the search has not ended"))?;
        let report = end.as_ref().map_err(failed)?;
        Ok(match format.to_ascii_lowercase().as_str() {
            "text" => report.to_string(),
            "json" => report.to_json(),
            "html" => report.to_html(),
            _ => bail!(INVALID_PARAMETER_VALUE, "the formats are text, json and html"),
        })
    }
}
