//! The `tuplock` binary as a server, for tests and benchmarks.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use tokio_postgres::{Client, Config, NoTls};

pub struct Served {
    pub process: Child,
    /// From the URL that it has printed.
    pub config: Config,
}

impl Served {
    /// On a free port.
    pub fn new(arguments: &[&str]) -> Served {
        Served::start(Command::new(env!("CARGO_BIN_EXE_tuplock")).args(arguments))
    }

    pub fn start(command: &mut Command) -> Served {
        Served::logging_to(command, Stdio::null())
    }

    pub fn logging_to(command: &mut Command, log: impl Into<Stdio>) -> Served {
        let mut process = command.args(["--port", "0"]).stdout(Stdio::piped()).stderr(log).spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let config = lines.find_map(|line| line[line.find("postgresql://")?..].parse().ok());
        Served { process, config: config.expect("the server starts") }
    }

    pub async fn client(&self) -> Client {
        let (client, connection) = self.config.connect(NoTls).await.unwrap();
        tokio::spawn(connection);
        client
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
    }
}
