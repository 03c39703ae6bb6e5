//! The page's frame and its sections.

use super::read::{APPLICATION, Credentials, EDGE_COLUMNS, PageSource, ReadError, TextRow, ViewReader, span};
use super::{blocking, rows, timeline};
use crate::html::{count, document};
use crate::{Edge, Html, graph, html, story};

const DEADLOCKS: usize = 5;
/// The sentences of a longer cycle are cut short.
const STORY_EDGES: usize = 12;

/// What the query string asks for.
#[derive(Clone, Default)]
pub struct Route {
    pub server: usize,
    pub database: Option<String>,
    /// The table whose locked rows are shown.
    pub table: Option<String>,
}

impl Route {
    pub fn parse(query: &str) -> Route {
        let get = |wanted| {
            form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == wanted).map(|it| it.1.into_owned())
        };
        Route {
            server: get("server").and_then(|it| it.parse().ok()).unwrap_or(0),
            database: get("database"),
            table: get("table"),
        }
    }

    /// The link that opens a table's rows.
    pub fn of_rows(&self, database: Option<&str>, table: &str) -> String {
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.append_pair("server", &self.server.to_string()).extend_pairs(database.map(|it| ("database", it)));
        format!("/?{}#rows", query.append_pair("table", table).finish())
    }
}

pub fn page(sources: &[PageSource], address: &Route, content: Html) -> String {
    let tab = |(number, source): (usize, &PageSource)| {
        let current = if number == address.server { "page" } else { "false" };
        html!(r#"<a href="/?server={}" aria-current="{}">{}</a>"#, number, current, source.title)
    };
    let tabs = (sources.len() > 1)
        .then(|| html!(r#"<nav aria-label="Servers">{}</nav>"#, sources.iter().enumerate().map(tab).collect::<Html>()));
    let head = html!(
        r#"<link rel="icon" href="data:,"><link rel="stylesheet" href="/page.css"><script type="module" src="/page.js"></script>"#
    );
    let body = html!(
        r#"<header><h1>tuplock</h1>{}<code>{}</code><span id="status" role="status"></span>
<button id="pause" aria-pressed="false">Pause</button></header><main>{}</main>"#,
        tabs,
        sources[address.server].url,
        content
    );
    document("tuplock: who blocks whom", head, body)
}

pub fn trouble(cause: &str) -> Html {
    html!(
        r#"<section id="trouble"><h2>The server did not answer</h2><p>{}</p><p><a href="/">Start again</a></p></section>"#,
        cause
    )
}

pub async fn content(source: &PageSource, login: Option<Credentials>, address: &Route) -> Result<Html, ReadError> {
    let reader = source.reader(login, address.database.clone()).await?;
    let waits = format!("SELECT {EDGE_COLUMNS}, queue_position, root_pid, depth FROM pg_tuplock.blocking");
    let sessions = format!(
        "SELECT pid, application_name, state, left(query, 600) AS query, extract(epoch FROM now() - xact_start) AS seconds \
         FROM pg_stat_activity WHERE application_name <> '{APPLICATION}' AND usename IS NOT NULL"
    );
    let (waits, sessions) = (reader.rows(&waits).await?, reader.rows(&sessions).await?);
    let now = match waits.is_empty() {
        true => {
            let is_new = reader.rows("SELECT 1 FROM pg_tuplock.lock_waits LIMIT 1").await?.is_empty();
            nobody_waits(sessions.len(), is_new.then(|| first_steps(&source.url)))
        }
        false => blocking::sections(&waits, &sessions, address),
    };
    let (timeline, deadlocks) = (timeline::section(&reader, &waits, &sessions).await?, deadlocks(&reader).await?);
    Ok(html!("{}{}{}{}", now, timeline, deadlocks, rows::section(&reader, address).await?))
}

fn nobody_waits(sessions: usize, advice: Option<Html>) -> Html {
    html!(
        r#"<section id="now"><h2>Nobody is waiting</h2><p>{} connected. A wait shows here as soon as it begins.</p>{}</section>"#,
        count(sessions, "session") + if sessions == 1 { " is" } else { " are" },
        advice
    )
}

/// Gives advice for a server on which nobody has waited yet.
fn first_steps(url: &str) -> Html {
    html!(
        r#"<p>To see one, run <code>psql {}</code> in two windows:</p>
<div class="pair"><div>In the first<pre>CREATE TABLE acc (id int PRIMARY KEY, bal int);
INSERT INTO acc VALUES (1, 10);
BEGIN;
UPDATE acc SET bal = 0 WHERE id = 1;</pre></div><div>Then in the second<pre>UPDATE acc SET bal = 5 WHERE id = 1;</pre></div></div>
<p>Or run <code>tuplock demo</code>, which stages the classic incidents.</p>"#,
        url
    )
}

async fn deadlocks(reader: &ViewReader) -> Result<Html, ReadError> {
    let sql = format!(
        "SELECT {EDGE_COLUMNS}, deadlock_id, victim_pid, extract(epoch FROM now() - detected_at) AS age FROM pg_tuplock.deadlocks \
         WHERE deadlock_id > (SELECT max(deadlock_id) FROM pg_tuplock.deadlocks) - {DEADLOCKS}"
    );
    let rows = reader.rows(&sql).await?;
    let deadlock = |(place, rows): (usize, &[TextRow])| {
        let (edges, first): (Vec<Edge>, _) = (rows.iter().map(TextRow::edge).collect(), &rows[0]);
        let is_across = edges.iter().any(|it| it.segment != edges[0].segment);
        html!(
            r#"<details id="deadlock-{}"{}><summary>Deadlock {0}{2}: {3} was cancelled <span class="quiet">{4} ago</span></summary>{5}{6}{7}</details>"#,
            first.text("deadlock_id"),
            (place == 0).then_some(" open"),
            is_across.then_some(", across segments"),
            edges[0].waiter.who(),
            span(first.seconds("age").max(1.0)),
            graph(&edges, first.text("victim_pid")),
            story(&edges[..edges.len().min(STORY_EDGES)]),
            (edges.len() > STORY_EDGES).then(|| html!("<p>The rest is in <code>tuplock.deadlocks</code>.</p>"))
        )
    };
    let all = rows.chunk_by(|a, b| a.text("deadlock_id") == b.text("deadlock_id")).rev().enumerate().map(deadlock);
    let none = rows.is_empty().then(|| html!(r#"<p class="quiet">None so far.</p>"#));
    Ok(html!(r#"<section id="deadlocks"><h2>Latest deadlocks</h2>{}{}</section>"#, none, all.collect::<Html>()))
}
