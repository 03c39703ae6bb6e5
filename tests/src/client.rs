//! A client that gives its answers as text, so that a test reads like a psql session.

use std::fmt::Write;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex};

use futures_util::StreamExt;
use tokio_postgres::error::{DbError, ErrorPosition};
use tokio_postgres::{AsyncMessage, Config, NoTls, SimpleQueryMessage};

pub struct Session {
    pub client: tokio_postgres::Client,
    notices: Arc<Mutex<String>>,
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
        Session { client, notices }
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
                Err(error) => {
                    text = error.as_db_error().map_or_else(|| format!("{error}\n"), report);
                    break;
                }
            }
        }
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
