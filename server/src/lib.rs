//! A small server that speaks PostgreSQL's protocol and locks as PostgreSQL 18 does.
//!
//! A test starts one of its own, in memory and on a free port. Dropping it stops it.
//!
//! ```no_run
//! let server = tuplock::Server::start()?;
//! println!("connect to {}", server.url());
//! # std::io::Result::Ok(())
//! ```
//!
//! A test can also search every interleaving of some transactions.
//!
//! ```
//! let add = "BEGIN; SELECT n FROM counter FOR UPDATE \\gset \n UPDATE counter SET n = :n + 1; COMMIT";
//! let explorer = tuplock::Explorer::new().schema("CREATE TABLE counter AS SELECT 0 AS n");
//! let report = explorer.session("a", add).session("b", add).run()?;
//! assert!(report.is_safe(), "{report}");
//! # Ok::<(), tuplock::InputError>(())
//! ```

mod busy_poll;
mod first_start;
mod listener;
mod machine;
mod program;
mod wire;
mod worker;

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, io};

pub use program::{Closure, ShellCommand};
pub use tuplock_base::CountingAllocator;
use tuplock_base::{Error, memory};
pub use tuplock_isolation::{Exploration, Explorer, Find, InputError};
use tuplock_lockmgr::{Clock, LogRecord, LogSink};
use tuplock_session::{Config, MAX_SEGMENTS};
use tuplock_storage::durable::{Disk, Folder};

use first_start::FirstStart;
use listener::Listener;
use wire::{AccessRules, Ask, Door, TlsFiles};
use worker::{Life, StopReason, Workers};

const MEMORY_LIMITS: [&str; 2] = ["max_statement_memory", "max_server_memory"];

/// A running server, by default with user and database `postgres`. It runs on threads of its own, so it needs no async
/// runtime.
pub struct Server {
    address: SocketAddr,
    user: String,
    database: String,
    workers: Workers,
}

/// A server that is yet to be started.
pub struct Builder {
    host: String,
    port: u16,
    data_dir: Option<PathBuf>,
    socket_dir: Option<PathBuf>,
    tls: Option<(PathBuf, PathBuf)>,
    trusts: bool,
    segments: u16,
    locale: Option<String>,
    first_start: FirstStart,
    settings: Vec<(String, String)>,
    log: Option<LogSink>,
}

impl Server {
    /// Starts a server on a free port of 127.0.0.1.
    pub fn start() -> io::Result<Server> {
        Server::builder().start()
    }

    pub fn builder() -> Builder {
        Builder {
            host: "127.0.0.1".into(),
            port: 0,
            data_dir: None,
            socket_dir: None,
            tls: None,
            trusts: false,
            segments: 0,
            locale: None,
            first_start: FirstStart::default(),
            settings: Vec::new(),
            log: None,
        }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Returns a connection string for the first superuser, as `postgresql://postgres@127.0.0.1:5432/postgres`. It has
    /// no password in it.
    pub fn url(&self) -> String {
        url(&self.user, self.address, &self.database)
    }

    /// Acts like `pg_reload_conf()`: applies what `ALTER SYSTEM` has set, and has the TLS files read again.
    pub fn reload(&self) {
        if let Some(engine) = self.workers.engine() {
            engine.reload();
        }
    }

    /// Stops the server as dropping it does, but reports a failure.
    pub fn stop(mut self) -> io::Result<()> {
        self.workers.stop()
    }

    /// Completes only if the server stops itself: its log cannot be written, or its state can no longer be trusted.
    pub async fn failure(&self) -> io::Error {
        match self.workers.life().ended().await {
            StopReason::Failed(cause) => io::Error::other(cause),
            StopReason::Asked => std::future::pending().await,
        }
    }
}

impl Builder {
    /// A host that other machines can reach needs a [password](Builder::password), or [`Builder::trust`].
    pub fn host(self, host: impl Into<String>) -> Builder {
        Builder { host: host.into(), ..self }
    }

    /// Port 0, the default, picks a free port.
    pub fn port(self, port: u16) -> Builder {
        Builder { port, ..self }
    }

    /// Keeps the data in this folder, which is created if there is none.
    pub fn data_dir(self, folder: impl Into<PathBuf>) -> Builder {
        Builder { data_dir: Some(folder.into()), ..self }
    }

    /// Gives the first databases a locale, such as `en_US.UTF-8`. The default is C. A data directory keeps the one that it
    /// was created with.
    pub fn locale(self, name: impl Into<String>) -> Builder {
        Builder { locale: Some(name.into()), ..self }
    }

    /// Behaves as an Apache Cloudberry cluster with this many segments, at most 64. Each gets a free port.
    pub fn segments(self, count: u16) -> Builder {
        Builder { segments: count, ..self }
    }

    /// Also listens on a Unix socket in this folder.
    pub fn socket_dir(self, folder: impl Into<PathBuf>) -> Builder {
        Builder { socket_dir: Some(folder.into()), ..self }
    }

    /// Offers TLS, with these PEM files.
    pub fn tls(self, certificate: impl Into<PathBuf>, key: impl Into<PathBuf>) -> Builder {
        Builder { tls: Some((certificate.into(), key.into())), ..self }
    }

    /// Asks nobody for a password, whatever the host is.
    pub fn trust(self) -> Builder {
        Builder { trusts: true, ..self }
    }

    /// The name of the first superuser.
    pub fn user(mut self, name: impl Into<String>) -> Builder {
        self.first_start.user = Some(name.into());
        self
    }

    /// Sets the first superuser's password. Every client is then asked for a password.
    pub fn password(mut self, password: impl Into<String>) -> Builder {
        self.first_start.password = Some(password.into());
        self
    }

    /// A database to create at the first start. By default it has the name of the [user](Builder::user).
    pub fn database(mut self, name: impl Into<String>) -> Builder {
        self.first_start.database = Some(name.into());
        self
    }

    /// A psql script, or a folder of them, to run at the first start, before any client is admitted.
    pub fn init(mut self, path: impl Into<PathBuf>) -> Builder {
        self.first_start.scripts.push(path.into());
        self
    }

    /// Plans as if the tables were those of a `pg_dump --statistics-only`. Its statistics apply in every database, to
    /// each table and index as it appears.
    pub fn statistics(mut self, path: impl Into<PathBuf>) -> Builder {
        self.settings.insert(0, tuplock_session::StatisticsLoader::setting());
        self.first_start.statistics = Some(path.into());
        self
    }

    /// Changes a setting, as `-c name=value` does.
    pub fn setting(mut self, name: impl Into<String>, value: impl Into<String>) -> Builder {
        self.settings.push((name.into(), value.into()));
        self
    }

    /// Receives the text of each entry in this server's log, without `log_line_prefix`. It also goes to `tracing`.
    pub fn on_log(self, receive: impl Fn(&str) + Send + Sync + 'static) -> Builder {
        Builder { log: Some(Arc::new(move |record: &LogRecord| receive(&record.text))), ..self }
    }

    /// Whatever is wrong with the settings, files and scripts is an error of the kind [`io::ErrorKind::InvalidInput`].
    pub fn start(self) -> io::Result<Server> {
        memory::within(machine::memory_pool(), || self.start_threads())
    }

    fn start_threads(self) -> io::Result<Server> {
        let Builder { host, port, data_dir, socket_dir, tls, trusts, segments, locale, first_start, mut settings, log } =
            self;
        first_start.check()?;
        if !memory::is_counted() && settings.iter().any(|(name, _)| MEMORY_LIMITS.iter().any(|it| is_named(name, it))) {
            return Err(invalid("memory limits need tuplock::CountingAllocator as the program's global allocator"));
        }
        let tls = tls.map(|(certificate, key)| TlsFiles::load(certificate, key)).transpose()?;
        let addresses: Vec<SocketAddr> = (host.as_str(), port).to_socket_addrs()?.collect();
        let (tcp, address) = Listener::tcp(&addresses)?;
        let unix = socket_dir.as_ref().map(|folder| Listener::unix(folder, address.port())).transpose()?;
        if segments > MAX_SEGMENTS {
            return Err(invalid(format_args!("there can be at most {MAX_SEGMENTS} segments")));
        }
        let of_segments = (0..segments).map(|_| Listener::tcp(&[SocketAddr::new(address.ip(), 0)]));
        let (of_segments, segments): (Vec<_>, _) = of_segments.collect::<io::Result<_>>()?;
        state_facts(
            &mut settings,
            [
                ("listen_addresses", "--host", host.clone()),
                ("port", "--port", address.port().to_string()),
                ("unix_socket_directories", "--socket-dir", socket_dir.unwrap_or_default().display().to_string()),
                ("data_directory", "--data-dir", data_dir.clone().unwrap_or_default().display().to_string()),
                ("ssl", "--tls-cert and --tls-key", if tls.is_some() { "on" } else { "off" }.into()),
            ],
        )?;
        let disk = data_dir.as_deref().map(lock).transpose()?;
        let config = Config { settings, log, disk, segments, ..Config::new(Clock::real(), fastrand::u64(..)) };
        let config = config.with_locale(locale.as_deref()).map_err(invalid)?;
        let engine = tuplock_session::start_engine(config).map_err(|error| invalid(in_full(&error)))?;
        let ask = match address.ip().to_canonical().is_loopback() {
            _ if trusts => Ask::Nobody,
            true => Ask::WhereSet,
            false if first_start.password.is_some() || engine.first_superuser_has_password() => Ask::Everybody,
            false => {
                return Err(invalid(format_args!(
                    "anyone who can reach {host} could log in as superuser\n\
                     Give a password with --password-file or POSTGRES_PASSWORD, or allow that with --trust"
                )));
            }
        };
        let (database, life) = (first_start.database().into(), Life::default());
        first_start.run(&engine)?;
        engine.finish_setup().map_err(|error| io::Error::other(in_full(&error)))?;
        engine.begin_search.get_or_init(|| program::driven::begin);
        let access = AccessRules::new(engine.clone(), ask, tls, life.clone())?;
        let door = Door::new(engine.clone(), None, access.clone());
        let of_segments =
            of_segments.into_iter().zip(0..).map(|(it, id)| (it, Door::new(engine.clone(), Some(id), access.clone())));
        let entrances =
            [tcp].into_iter().chain(unix).map(|listener| (listener, door.clone())).chain(of_segments).collect();
        let user = engine.first_superuser();
        Ok(Server { address, user, database, workers: Workers::start(engine, entrances, life)? })
    }
}

/// Adds the settings that only report what an option has chosen, and refuses any other value for them.
fn state_facts(settings: &mut Vec<(String, String)>, facts: [(&str, &str, String); 5]) -> io::Result<()> {
    for (name, option, value) in facts {
        if settings.iter().any(|(given, other)| is_named(given, name) && *other != value) {
            return Err(invalid(format_args!("parameter \"{name}\" is set with {option}")));
        }
        settings.push((name.into(), value));
    }
    Ok(())
}

fn is_named(given: &str, setting: &str) -> bool {
    given.replace('-', "_").eq_ignore_ascii_case(setting)
}

fn lock(path: &Path) -> io::Result<Arc<dyn Disk>> {
    match Folder::lock(path) {
        Ok(folder) => Ok(Arc::new(folder)),
        Err(error) => Err(invalid(format_args!("could not open data directory \"{}\": {error}", path.display()))),
    }
}

fn in_full(error: &Error) -> String {
    let notes = [("DETAIL", &error.detail), ("HINT", &error.hint)];
    let notes = notes.iter().filter_map(|(label, text)| Some(format!("\n{label}:  {}", text.as_ref()?)));
    format!("{error}{}", notes.collect::<String>())
}

fn invalid(cause: impl fmt::Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, cause.to_string())
}

fn url(user: &str, address: SocketAddr, database: &str) -> String {
    let escape = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'-' | b'.' => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let [user, database] = [user, database].map(|name| name.bytes().map(escape).collect::<String>());
    if address.ip().is_unspecified() {
        return format!("postgresql://{user}@localhost:{}/{database}", address.port());
    }
    format!("postgresql://{user}@{}/{database}", address)
}
