//! A small server that speaks PostgreSQL's protocol and locks as PostgreSQL 18 does.
//!
//! A test starts one of its own, in memory and on a free port. Dropping it stops it.
//!
//! ```no_run
//! let server = tuplock::Server::start()?;
//! println!("connect to {}", server.url());
//! # std::io::Result::Ok(())
//! ```

mod wire;
mod worker;

use std::io;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;

use tuplock_lockmgr::{Clock, LogRecord, LogSink};
use tuplock_sql::{Config, Engine};

use worker::Workers;

/// A running server, with user and database `postgres`. It runs on threads of its own, so it needs no async runtime.
pub struct Server {
    address: SocketAddr,
    _workers: Workers,
}

/// A server that is yet to be started.
pub struct Builder {
    host: String,
    port: u16,
    trusts_others: bool,
    settings: Vec<(String, String)>,
    log: Option<LogSink>,
}

impl Server {
    /// Starts a server on a free port of 127.0.0.1.
    pub fn start() -> io::Result<Server> {
        Server::builder().start()
    }

    pub fn builder() -> Builder {
        Builder { host: "127.0.0.1".into(), port: 0, trusts_others: false, settings: Vec::new(), log: None }
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A connection string, as `postgresql://postgres@127.0.0.1:5432/postgres`.
    pub fn url(&self) -> String {
        format!("postgresql://postgres@{}/postgres", self.address)
    }
}

impl Builder {
    pub fn host(self, host: impl Into<String>) -> Builder {
        Builder { host: host.into(), ..self }
    }

    /// Allows a [host](Builder::host) that other machines can reach, although no client is asked for a password.
    pub fn trust(self) -> Builder {
        Builder { trusts_others: true, ..self }
    }

    /// Zero, the default, picks a free one.
    pub fn port(self, port: u16) -> Builder {
        Builder { port, ..self }
    }

    /// As `-c name=value`.
    pub fn setting(mut self, name: impl Into<String>, value: impl Into<String>) -> Builder {
        self.settings.push((name.into(), value.into()));
        self
    }

    /// Receives the text of each entry in this server's log, which also goes to `tracing`.
    pub fn on_log(self, receive: impl Fn(&str) + Send + Sync + 'static) -> Builder {
        Builder { log: Some(Arc::new(move |record: &LogRecord| receive(&record.text))), ..self }
    }

    /// A bad setting is an error of the kind [`io::ErrorKind::InvalidInput`], and so is a host beyond loopback without
    /// [`Builder::trust`].
    pub fn start(self) -> io::Result<Server> {
        let invalid = |message| io::Error::new(io::ErrorKind::InvalidInput, message);
        let addresses: Vec<SocketAddr> = (self.host.as_str(), self.port).to_socket_addrs()?.collect();
        if !self.trusts_others && addresses.iter().any(|address| !address.ip().is_loopback()) {
            return Err(invalid(format!(
                "anyone who can reach {} could log in as superuser; --trust allows that",
                self.host
            )));
        }
        let listener = TcpListener::bind(addresses.as_slice())?;
        let address = listener.local_addr()?;
        let mut settings = self.settings;
        settings.extend([("listen_addresses".into(), self.host), ("port".into(), address.port().to_string())]);
        let config = Config { settings, log: self.log, ..Config::new(Clock::real(), fastrand::u64(..)) };
        let engine = Engine::new(config).map_err(|error| invalid(error.to_string()))?;
        Ok(Server { address, _workers: Workers::start(engine, listener)? })
    }
}
