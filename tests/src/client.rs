//! A client that gives its answers as text, so that a test reads like a psql session.

use std::fmt::Write;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bytes::Bytes;
use futures_util::{SinkExt, StreamExt, TryStreamExt};
use tokio::task::JoinHandle;
use tokio_postgres::error::{DbError, ErrorPosition};
use tokio_postgres::{AsyncMessage, Config, NoTls, SimpleQueryMessage};
use tuplock::{Builder, Server};

/// A server of the test's own, with its log.
pub struct Stage {
    pub server: Server,
    log: Arc<Mutex<String>>,
}

#[derive(Clone)]
pub struct Session {
    pub client: Arc<tokio_postgres::Client>,
    notices: Arc<Mutex<String>>,
}

impl Stage {
    pub fn new() -> Stage {
        Stage::with(Server::builder())
    }

    pub fn with(builder: Builder) -> Stage {
        let log = Arc::<Mutex<String>>::default();
        let written = log.clone();
        let server =
            builder.on_log(move |entry| writeln!(written.lock().unwrap(), "{entry}").unwrap()).start().unwrap();
        Stage { server, log }
    }

    pub fn config(&self) -> Config {
        self.server.url().parse().unwrap()
    }

    pub async fn session(&self) -> Session {
        Session::connect(&self.config()).await
    }

    pub async fn sessions<const N: usize>(&self) -> [Session; N] {
        let mut sessions = Vec::new();
        for _ in 0..N {
            sessions.push(self.session().await);
        }
        sessions.try_into().ok().unwrap()
    }

    pub fn log(&self) -> String {
        self.log.lock().unwrap().clone()
    }
}

/// Returns once `condition` holds. Only a test that would hang meets the limit.
pub async fn until(mut condition: impl AsyncFnMut() -> bool) {
    for _ in 0..30_000 {
        if condition().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    panic!("the state that the test waits for never came");
}

impl Session {
    pub async fn connect(config: &Config) -> Session {
        let (client, mut connection) = config.connect(NoTls).await.expect("the server accepts the login");
        let notices = Arc::<Mutex<String>>::default();
        let received = notices.clone();
        tokio::spawn(async move {
            while let Some(Ok(message)) = poll_fn(|context| connection.poll_message(context)).await {
                if let AsyncMessage::Notice(notice) = message {
                    received.lock().unwrap().push_str(&report(&notice));
                }
            }
        });
        Session { client: Arc::new(client), notices }
    }

    /// Runs statements that must succeed.
    pub async fn run(&self, sql: &str) {
        self.client.batch_execute(sql).await.unwrap_or_else(|error| panic!("{sql}: {error:?}"));
    }

    /// The rows of a query, one to a line.
    pub async fn rows(&self, sql: &str) -> String {
        let transcript = self.transcript(sql).await;
        assert!(!transcript.starts_with("ERROR"), "{sql}: {transcript}");
        transcript.lines().skip(1).collect::<Vec<_>>().join("\n")
    }

    pub async fn pid(&self) -> String {
        self.rows("SELECT pg_backend_pid()").await
    }

    /// Sends a statement, and returns once `observer` sees it wait for a lock. The result is its transcript.
    pub async fn blocks(&self, observer: &Session, sql: &str) -> JoinHandle<String> {
        let waits = format!("SELECT count(*) FROM pg_locks WHERE pid = {} AND NOT granted", self.pid().await);
        let running = self.send(sql);
        until(async || observer.rows(&waits).await == "1").await;
        running
    }

    pub fn send(&self, sql: &str) -> JoinHandle<String> {
        let (session, sql) = (self.clone(), sql.to_owned());
        tokio::spawn(async move { session.transcript(&sql).await })
    }

    /// All that the server answers: notices, rows under their headings, counts, and an error with its fields.
    pub async fn transcript(&self, sql: &str) -> String {
        let mut replies = pin!(self.client.simple_query_raw(sql).await.expect("the connection is open"));
        let (mut text, mut has_rows) = (String::new(), false);
        while let Some(reply) = replies.next().await {
            match reply {
                Ok(SimpleQueryMessage::RowDescription(columns)) => {
                    has_rows = true;
                    writeln!(text, "{}", columns.iter().map(|it| it.name()).collect::<Vec<_>>().join(" | ")).unwrap();
                }
                Ok(SimpleQueryMessage::Row(row)) => {
                    writeln!(
                        text,
                        "{}",
                        (0..row.len()).map(|it| row.get(it).unwrap_or("NULL")).collect::<Vec<_>>().join(" | ")
                    )
                    .unwrap();
                }
                Ok(SimpleQueryMessage::CommandComplete(count)) if !std::mem::take(&mut has_rows) && count > 0 => {
                    writeln!(text, "({count})").unwrap()
                }
                Ok(_) => {}
                // Whether rows came before an error depends on the plan.
                Err(error) => return self.after_notices(Err(error)),
            }
        }
        self.after_notices(Ok(text))
    }

    /// Sends the data a few bytes at a time, so that lines and characters are cut in two.
    pub async fn copy_in(&self, sql: &str, data: &[u8]) -> String {
        let copied = async {
            let mut sink = pin!(self.client.copy_in(sql).await?);
            for piece in data.chunks(3) {
                sink.send(Bytes::copy_from_slice(piece)).await?;
            }
            Ok(format!("({})\n", sink.finish().await?))
        };
        self.after_notices(copied.await)
    }

    pub async fn copy_out(&self, sql: &str) -> String {
        let copied = async { self.client.copy_out(sql).await?.try_collect::<Vec<_>>().await };
        let printable = |byte: u8| {
            if byte < b' ' && !b"\t\n".contains(&byte) || byte > b'~' {
                format!("<{byte:x}>")
            } else {
                char::from(byte).into()
            }
        };
        self.after_notices(copied.await.map(|pieces| pieces.concat().into_iter().map(printable).collect()))
    }

    fn after_notices(&self, outcome: Result<String, tokio_postgres::Error>) -> String {
        let text = outcome.unwrap_or_else(|error| error.as_db_error().map_or_else(|| format!("{error}\n"), report));
        std::mem::take(&mut *self.notices.lock().unwrap()) + &text
    }
}

fn report(error: &DbError) -> String {
    let position =
        error.position().and_then(|it| if let ErrorPosition::Original(at) = it { Some(at.to_string()) } else { None });
    let names = [error.schema(), error.table(), error.column(), error.constraint()]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>()
        .join(", ");
    let fields = [
        ("DETAIL", error.detail()),
        ("HINT", error.hint()),
        ("POSITION", position.as_deref()),
        ("CONTEXT", error.where_()),
        ("NAMES", Some(names.as_str()).filter(|it| !it.is_empty())),
    ];
    let fields: String = fields.into_iter().filter_map(|(label, text)| Some(format!("{label}: {}\n", text?))).collect();
    format!("{} {}: {}\n{fields}", error.severity(), error.code().code(), error.message())
}
