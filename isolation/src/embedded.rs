//! A server of the spec's own, in this thread and on a simulated clock: the same spec always gives the same bytes,
//! and a timeout costs no time.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::future::poll_fn;
use std::io::Write;
use std::path::PathBuf;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::{Either, LocalBoxFuture, select};
use tuplock_base::{Report, Severity};
use tuplock_lockmgr::{Clock, Instant};
use tuplock_session::{Client, Config, Engine, Failure, Login, MAX_SEGMENTS, Reply, Session, StatisticsLoader};

use crate::{Diagnostic, Response, RunError, Spec, SpecConnection, SpecServer, load_statistics};

/// When the simulated clock starts: 2025-01-01 00:00 UTC.
const START: Instant = Instant::from_unix_micros(1_735_689_600_000_000);
/// The database has the name that PostgreSQL's test driver gives it.
const DATABASE: &str = "isolation_regression";

/// How a server differs from the usual one.
#[derive(Clone, Default)]
pub struct Setup {
    pub segments: u16,
    /// The locale of the databases, if it is not C.
    pub locale: Option<String>,
    /// The settings are those of `-c name=value`.
    pub settings: Vec<(String, String)>,
    /// The output of `pg_dump --statistics-only`.
    pub statistics: Option<PathBuf>,
}

impl Setup {
    /// Starts an engine on a simulated clock.
    pub(crate) fn start(&self) -> Result<Arc<Engine>, String> {
        if self.segments > MAX_SEGMENTS {
            return Err(format!("there can be at most {MAX_SEGMENTS} segments"));
        }
        let config = Config::new(Clock::simulated(START), 0).with_segments(self.segments);
        let config = config.with_locale(self.locale.as_deref()).map_err(|error| error.to_string())?;
        let settings = self.statistics.iter().map(|_| StatisticsLoader::setting()).chain(self.settings.clone());
        let engine = tuplock_session::start_engine(Config { settings: settings.collect(), ..config });
        let engine = engine.map_err(|error| error.to_string())?;
        if let Some(path) = &self.statistics {
            let loaded = engine.clock().block_on(load_statistics(&engine, path));
            loaded.map_err(|_| format!("{}: a statement waits for ever", path.display()))?.map_err(|it| it.0)?;
        }
        Ok(engine)
    }
}

/// Runs a spec on a new server. The calling thread needs [`tuplock_session::STACK_SIZE`].
pub fn run_embedded(spec: &Spec, setup: &Setup, step_timeout: Duration, out: &mut dyn Write) -> Result<(), RunError> {
    let server = Embedded(setup.start().map_err(RunError::Connect)?);
    let clock = server.0.clock().clone();
    let finished = clock.block_on(async {
        let mut admin = server.open("postgres", &[], Rc::default()).await.map_err(RunError::Connect)?;
        admin
            .query(&format!("CREATE DATABASE {DATABASE}"))
            .await
            .map_err(|_| RunError::Connect(format!("cannot create {DATABASE}")))?;
        admin.close().await;
        let detector = pin!(server.0.clone().detect_global_deadlocks());
        match select(pin!(crate::run(spec, &server, &clock, step_timeout, out)), detector).await {
            Either::Left((outcome, _)) => outcome,
            Either::Right(((), rest)) => rest.await,
        }
    });
    finished.unwrap_or_else(|_| {
        writeln!(out, "a setup or teardown block waits for ever")?;
        Err(RunError::Stopped)
    })
}

struct Embedded(Arc<Engine>);

/// What passes between the runner and one session.
#[derive(Default)]
struct Channel {
    query: RefCell<Option<String>>,
    /// Results that a socket would still hold back.
    held: RefCell<Vec<Response>>,
    sent: RefCell<VecDeque<Response>>,
}

struct EmbeddedConnection {
    clock: Clock,
    channel: Rc<Channel>,
    session: Option<LocalBoxFuture<'static, ()>>,
}

impl Embedded {
    async fn open(&self, database: &str, settings: &[(&str, &str)], channel: Rc<Channel>) -> Result<Session, String> {
        let settings = settings.iter().map(|(name, value)| (name.to_string(), value.to_string())).collect();
        let login = Login { user: "postgres".into(), database: database.into(), settings, address: None };
        Session::open(&self.0, login, channel).await.map_err(|error| error.to_string())
    }
}

impl SpecServer for Embedded {
    type SpecConnection = EmbeddedConnection;

    async fn connect(&self, settings: &[(&str, &str)]) -> Result<EmbeddedConnection, String> {
        let channel = Rc::new(Channel::default());
        let session = self.open(DATABASE, settings, channel.clone()).await?;
        Ok(EmbeddedConnection {
            clock: self.0.clock().clone(),
            session: Some(Box::pin(converse(session, channel.clone()))),
            channel,
        })
    }
}

async fn converse(mut session: Session, channel: Rc<Channel>) {
    session.ready();
    // The runner polls a connection after it sends to it, so there is nobody to wake.
    let next_query = || poll_fn(|_| channel.query.take().map_or(Poll::Pending, Poll::Ready));
    while let Ok(query) = session.receive(next_query()).await {
        if session.query(&query).await == Err(Failure::Fatal) {
            break;
        }
        session.ready();
        channel.flush(Response::Ready);
    }
    session.close().await;
    channel.flush(Response::Closed);
}

impl SpecConnection for EmbeddedConnection {
    /// The clock moves by the least that it can, so that each step has a later time and no timeout comes nearer.
    fn send(&mut self, sql: &str) {
        self.clock.spend(Duration::from_micros(1));
        self.channel.query.replace(Some(sql.into()));
    }

    fn poll_event(&mut self, context: &mut Context) -> Poll<Response> {
        self.session.take_if(|session| session.as_mut().poll(context).is_ready());
        self.channel.sent.borrow_mut().pop_front().map_or(Poll::Pending, Poll::Ready)
    }
}

impl Channel {
    fn flush(&self, last: Response) {
        self.sent.borrow_mut().extend(self.held.take().into_iter().chain([last]));
    }
}

impl Client for Channel {
    fn send(&self, reply: Reply<'_>) {
        let event = match reply {
            Reply::Columns(fields, _) => Response::Columns(fields.iter().map(|field| field.name.clone()).collect()),
            Reply::Row { values, .. } => Response::Row(texts(values)),
            Reply::Complete(_) => Response::Complete,
            Reply::Notification { sender, channel, payload } => {
                return self.flush(Response::Notification { channel: channel.into(), payload: payload.into(), sender });
            }
            Reply::Report(report) if report.severity >= Severity::Error => {
                return self.flush(Response::Error(message(report)));
            }
            Reply::Report(report) => return self.flush(Response::Notice(message(report))),
            _ => return,
        };
        self.held.borrow_mut().push(event);
    }
}

pub(crate) fn texts(mut values: &[u8]) -> Vec<Option<String>> {
    let next = || {
        let (length, rest) = values.split_first_chunk()?;
        let length = usize::try_from(i32::from_be_bytes(*length)).ok();
        let text;
        (text, values) = rest.split_at(length.unwrap_or(0));
        Some(length.map(|_| String::from_utf8_lossy(text).into_owned()))
    };
    std::iter::from_fn(next).collect()
}

fn message(report: &Report) -> Diagnostic {
    let Report { severity, message: text, detail, hint, context, position, .. } = report.clone();
    Diagnostic { severity: severity.as_str().into(), text, detail, hint, context, position, internal_query: None }
}
