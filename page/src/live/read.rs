//! The page's session, and what it reads there. It logs in as whoever is looking, so the server decides what they see.

use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio_postgres::{Client, Config, NoTls, SimpleQueryMessage, SimpleQueryRow};

use crate::{Edge, Party};

/// Sessions with this `application_name` only watch, and are left out.
pub const APPLICATION: &str = "tuplock page";
/// A session is used for this long, so that a new password takes effect and a closed page holds no connection.
const SESSION_LIFE: Duration = Duration::from_secs(10);
/// A database's owner must not get code run as the viewer. So the search path has only what is built in, and the views
/// are read as `pg_tuplock`, since the owner can make a schema `tuplock`.
const OPTIONS: &str = "-c default_transaction_read_only=on -c default_transaction_isolation=read\\ committed \
                       -c statement_timeout=10s -c lock_timeout=1s -c search_path=pg_catalog";
/// What the three views have in common.
pub const EDGE_COLUMNS: &str = "pid, application_name, left(query, 600) AS query, mode, blocker_pid, \
    blocker_application_name, left(blocker_query, 600) AS blocker_query, blocker_mode, blocker_holds, datname, kind, \
    relation, key, segment, extract(epoch FROM duration) AS seconds";

/// A server to show.
pub struct PageSource {
    pub(super) title: String,
    pub(super) url: String,
    session: Arc<Mutex<Option<CachedSession>>>,
}

struct CachedSession {
    login: Option<Credentials>,
    database: Option<String>,
    client: Arc<Client>,
}

#[derive(Clone, PartialEq)]
pub struct Credentials {
    pub user: String,
    pub password: String,
}

pub enum ReadError {
    Login,
    Other(String),
}

pub struct ViewReader(Arc<Client>);

pub struct TextRow(SimpleQueryRow);

impl From<tokio_postgres::Error> for ReadError {
    fn from(error: tokio_postgres::Error) -> ReadError {
        let cause = std::error::Error::source(&error).map(ToString::to_string);
        match error.as_db_error() {
            Some(error) if error.code().code().starts_with("28") => ReadError::Login,
            Some(error) => ReadError::Other(error.message().into()),
            None => ReadError::Other(cause.unwrap_or_else(|| error.to_string())),
        }
    }
}

impl PageSource {
    /// The URL names the role to use while nobody is asked for a password.
    pub fn new(title: &str, url: &str) -> PageSource {
        PageSource { title: title.into(), url: url.into(), session: Arc::default() }
    }

    pub(super) async fn reader(
        &self,
        login: Option<Credentials>,
        database: Option<String>,
    ) -> Result<ViewReader, ReadError> {
        let fits = |it: &&CachedSession| it.login == login && it.database == database && !it.client.is_closed();
        if let Some(session) = self.session.lock().as_ref().filter(fits) {
            return Ok(ViewReader(session.client.clone()));
        }
        let mut config: Config = self.url.parse()?;
        config.application_name(APPLICATION).options(OPTIONS);
        login.iter().for_each(|it| _ = config.user(&it.user).password(&it.password));
        database.iter().for_each(|it| _ = config.dbname(it));
        let (client, connection) = config.connect(NoTls).await.map_err(|error| match ReadError::from(error) {
            ReadError::Other(cause) if cause == "password missing" => ReadError::Login,
            failure => failure,
        })?;
        tokio::spawn(connection);
        let client = Arc::new(client);
        *self.session.lock() = Some(CachedSession { login, database, client: client.clone() });
        let (slot, own) = (self.session.clone(), Arc::downgrade(&client));
        tokio::spawn(async move {
            tokio::time::sleep(SESSION_LIFE).await;
            slot.lock().take_if(|it| Arc::as_ptr(&it.client) == own.as_ptr());
        });
        Ok(ViewReader(client))
    }
}

impl ViewReader {
    pub async fn rows(&self, sql: &str) -> Result<Vec<TextRow>, ReadError> {
        let messages = self.0.simple_query(sql).await?.into_iter();
        Ok(messages
            .filter_map(|it| if let SimpleQueryMessage::Row(row) = it { Some(TextRow(row)) } else { None })
            .collect())
    }

    /// Looks up a table name from the page's address. A name with no schema is looked for in `public` first.
    pub async fn table_oid(&self, name: &str) -> Result<Option<u32>, ReadError> {
        let oid_of = async |name: &str| self.0.query_one("SELECT to_regclass($1)::oid", &[&name]).await?.try_get(0);
        match oid_of(&format!("public.{name}")).await {
            Ok(Some(oid)) => Ok(Some(oid)),
            _ => Ok(oid_of(name).await?),
        }
    }
}

impl TextRow {
    /// Returns `None` for a null or an empty text.
    pub fn text(&self, column: &str) -> Option<&str> {
        self.0.try_get(column).ok().flatten().filter(|text| !text.is_empty())
    }

    pub fn get<T: FromStr>(&self, column: &str) -> Option<T> {
        self.text(column)?.parse().ok()
    }

    pub fn seconds(&self, column: &str) -> f64 {
        self.get(column).unwrap_or(0.0)
    }

    /// Reads a party from the columns whose names have this prefix.
    pub fn party(&self, prefix: &str) -> Party {
        let get = |column| self.get::<String>(&format!("{prefix}{column}"));
        let id = get("pid").unwrap_or_default();
        let name = if id == "0" { Some("prepared transaction".into()) } else { get("application_name") };
        Party { id, name, query: get("query"), place: None, mode: get("mode") }
    }

    pub fn edge(&self) -> Edge {
        Edge {
            waiter: self.party(""),
            blocker: self.party("blocker_"),
            holds: self.text("blocker_holds") == Some("t"),
            kind: self.get("kind").unwrap_or_default(),
            relation: self.get("relation"),
            key: self.get("key"),
            segment: self.get("segment"),
        }
    }
}

/// `350 ms`, `12 s`, `3 min 5 s`
pub fn span(seconds: f64) -> String {
    match seconds as u64 {
        0 => format!("{:.0} ms", seconds * 1000.0),
        whole @ ..60 => format!("{whole} s"),
        whole @ ..3600 => format!("{} min {} s", whole / 60, whole % 60),
        whole => format!("{} h {} min", whole / 3600, whole / 60 % 60),
    }
}
