//! A party that is a command of the shell.

use std::collections::VecDeque;
use std::io::{self, Read};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use futures_util::future::LocalBoxFuture;
use parking_lot::Mutex;
use tuplock_isolation::{Program, ProgramFailure, Seat};

use super::Ending;
use super::host::{Host, Running};
use super::line::PAUSE;

const KEPT_BYTES: usize = 16 << 10;
const SHOWN_LINES: usize = 12;
/// How long the last of a command's output may take to arrive.
const LAST_OUTPUT: Duration = Duration::from_millis(500);
/// With these set, a client would go somewhere else than to `PGHOST`, or ask for what the search does not offer.
const OVERRULED: [&str; 5] = ["PGHOSTADDR", "PGSERVICE", "PGSSLMODE", "PGREQUIRESSL", "PGCHANNELBINDING"];

/// A party that is run by the shell, with its address in `PGHOST`, `PGPORT`, `PGUSER`, `PGDATABASE` and `DATABASE_URL`.
/// An exit status other than 0 is a [failure](crate::Find::Failure).
pub struct ShellCommand(String);

impl ShellCommand {
    pub fn new(command: impl Into<String>) -> ShellCommand {
        ShellCommand(command.into())
    }
}

struct Process {
    child: Child,
    output: Arc<Mutex<VecDeque<u8>>>,
    reader: JoinHandle<()>,
}

/// The command gets a process group of its own. A watcher in it ends the whole group when its input closes, so nothing
/// is left behind even if this process is killed.
#[cfg(unix)]
fn shell(command: &str) -> Command {
    use std::os::unix::process::CommandExt;
    const WATCHED: &str =
        r#"exec 3<&0; { read _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & exec sh -c "$0" </dev/null 3<&-"#;
    let mut shell = Command::new("sh");
    shell.args(["-c", WATCHED, command]).process_group(0).stdin(Stdio::piped());
    shell
}

#[cfg(not(unix))]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    shell.args(["/C", command]).stdin(Stdio::null());
    shell
}

impl Program for ShellCommand {
    fn name(&self) -> String {
        self.0.split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn likeness(&self) -> Option<&str> {
        Some(&self.0)
    }

    fn can_be_stopped(&self) -> bool {
        true
    }

    fn start(&self, seat: Seat) -> io::Result<LocalBoxFuture<'static, Ending>> {
        let (login, host, mut shell) = (seat.login(), Host::new(seat)?, shell(&self.0));
        let (mut printed, sink) = io::pipe()?;
        OVERRULED.into_iter().for_each(|name| _ = shell.env_remove(name));
        shell.stdout(sink.try_clone()?).stderr(sink).envs([
            ("PGHOST", host.address.ip().to_string()),
            ("PGPORT", host.address.port().to_string()),
            ("PGUSER", login.user),
            ("PGDATABASE", login.database),
            ("DATABASE_URL", host.url()),
        ]);
        let output = Arc::new(Mutex::new(VecDeque::new()));
        let kept = output.clone();
        let reader = thread::Builder::new().spawn(move || {
            let mut piece = [0; 4096];
            while let Ok(count @ 1..) = printed.read(&mut piece) {
                let mut kept = kept.lock();
                kept.extend(&piece[..count]);
                let excess = kept.len().saturating_sub(KEPT_BYTES);
                kept.drain(..excess);
            }
        })?;
        Ok(host.serve(Process { child: shell.spawn()?, output, reader }))
    }
}

impl Running for Process {
    fn ending(&mut self) -> Option<Ending> {
        let status = self.child.try_wait().ok()??;
        if status.success() {
            return Some(Ok(()));
        }
        drop(self.child.stdin.take());
        let ended = Instant::now();
        while !self.reader.is_finished() && ended.elapsed() < LAST_OUTPUT {
            thread::sleep(PAUSE);
        }
        let output = String::from_utf8_lossy(self.output.lock().make_contiguous()).into_owned();
        let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
        Some(Err(ProgramFailure {
            summary: status.code().map_or(format!("is ended by {status}"), |code| format!("exits with status {code}")),
            output: lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n"),
        }))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes the input, upon which the watcher ends all the rest.
        let _ = (cfg!(not(unix)).then(|| self.child.kill()), self.child.wait());
    }
}
