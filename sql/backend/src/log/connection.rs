//! The entries of `log_connections` and `log_disconnections`.

use std::time::Duration;

use tuplock_base::Error;

use super::{Peer, ProcessLog};

/// How a client has shown who it is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Authentication {
    Trust,
    Scram,
}

impl ProcessLog {
    pub fn connection_received(&self) {
        self.log_step("receipt", || format!("connection received: {}", self.host()));
    }

    /// `tls` is the version and the cipher suite.
    pub fn connection_authorized(&self, method: Authentication, application: Option<&str>, tls: Option<[&str; 2]>) {
        self.set_command("authentication");
        let (user, database) = self.login();
        self.log_step("authentication", || match method {
            Authentication::Trust => format!("connection authenticated: user=\"{user}\" method=trust"),
            Authentication::Scram => format!("connection authenticated: identity=\"{user}\" method=scram-sha-256"),
        });
        self.log_step("authorization", || {
            let application = application.map(|name| format!(" application_name={}", name.escape_debug()));
            let tls = tls.map(|[version, cipher]| format!(" SSL enabled (protocol={version}, cipher={cipher})"));
            let (application, tls) = (application.unwrap_or_default(), tls.unwrap_or_default());
            format!("connection authorized: user={user} database={database}{application}{tls}")
        });
    }

    /// `authentication` is how long that step took. No process is forked, so forking takes no time.
    pub fn connection_ready(&self, authentication: Duration) {
        self.set_command("idle");
        self.log_step("setup_durations", || {
            let [total, authentication] = [self.age(), authentication].map(|it| it.as_secs_f64() * 1000.0);
            format!("connection ready: setup total={total:.3} ms, fork=0.000 ms, authentication={authentication:.3} ms")
        });
    }

    pub fn disconnection(&self) {
        if self.peer != Peer::None && self.state.lock().settings.disconnections {
            let (age, (user, database), host) = (self.age(), self.login(), self.host());
            let (hours, minutes, seconds) = (age.as_secs() / 3600, age.as_secs() / 60 % 60, age.as_secs() % 60);
            let time = format!("{hours}:{minutes:02}:{seconds:02}.{:03}", age.subsec_millis());
            let message = format!("disconnection: session time: {time} user={user} database={database} {host}");
            self.write(&Error::log(message));
        }
    }

    fn log_step(&self, step: &str, message: impl FnOnce() -> String) {
        if self.state.lock().settings.connections.iter().any(|it| it == step) {
            self.write(&Error::log(message()));
        }
    }

    fn age(&self) -> Duration {
        self.clock.now() - self.started
    }

    fn login(&self) -> (smol_str::SmolStr, smol_str::SmolStr) {
        let state = self.state.lock();
        (state.user.clone(), state.database.clone())
    }

    fn host(&self) -> String {
        match self.peer {
            Peer::Tcp { client, .. } => format!("host={} port={}", client.ip(), client.port()),
            Peer::UnixSocket | Peer::None => "host=[local]".into(),
        }
    }
}
