//! `tuplock explore`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use clap::ValueEnum;
use tuplock::{Explorer, Find, ShellCommand};

use super::{ExitStatus, ServerOptions, print};

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 nothing found in a complete search, 1 a finding, 2 could not run, 3 incomplete."
)]
pub struct Arguments {
    /// One script for each session. Name a file twice to race it with itself. A .spec file brings all its sessions
    #[arg(required_unless_present = "run", value_name = "FILE")]
    sessions: Vec<PathBuf>,
    /// A command that is one party, and is run again for each schedule. It connects to DATABASE_URL, or to PGHOST and
    /// PGPORT. May be repeated
    #[arg(long, value_name = "COMMAND")]
    run: Vec<String>,
    /// A command that builds the schema, and runs once. May be repeated
    #[arg(long, value_name = "COMMAND")]
    before: Vec<String>,
    /// A script, a dump or a folder of migrations that sets up the tables and their rows. May be repeated
    #[arg(long, value_name = "PATH")]
    schema: Vec<PathBuf>,
    /// Look only for this: deadlock, anomaly, failure or invariant. May be repeated
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    find: Vec<Find>,
    /// A query that must give true at the end. May be repeated
    #[arg(long, value_name = "SQL")]
    invariant: Vec<String>,
    /// For transactions that name none: read-committed, repeatable-read or serializable
    #[arg(long, value_name = "LEVEL")]
    isolation: Option<String>,
    #[command(flatten)]
    shape: ServerOptions,
    /// Give up after so many runs
    #[arg(long, value_name = "N")]
    max_runs: Option<u64>,
    /// Give up after this long. 0 is never
    #[arg(long, value_name = "SECONDS", default_value = "120", value_parser = seconds)]
    timeout: Duration,
    /// How many threads to use. 0 is one for each core, or only one with --run
    #[arg(long, short, value_name = "N", default_value_t = 0)]
    jobs: u16,
    /// Make only the run that a report names
    #[arg(long, value_name = "TOKEN")]
    replay: Option<String>,
    /// Write a finding as an isolation spec, for `tuplock spec --connect`
    #[arg(long, value_name = "FILE")]
    emit_spec: Option<PathBuf>,
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Text,
    Json,
    Html,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse().ok();
    number.and_then(|number| Duration::try_from_secs_f64(number).ok()).ok_or("write a number of seconds")
}

pub fn run(arguments: &Arguments) -> ExitStatus {
    let explorer = explorer(arguments).on_progress(progress());
    let report = arguments.replay.as_ref().map_or_else(|| explorer.run(), |token| explorer.replay(token));
    if io::stderr().is_terminal() {
        eprint!("\r\x1b[K");
    }
    let Ok(report) = report.inspect_err(|error| eprintln!("error: {error}")) else { return ExitStatus::CouldNotRun };
    let has_finding = !report.found().is_empty();
    let printed = match arguments.format {
        Format::Text => print(&report.to_string()),
        Format::Html => print(&report.to_html()),
        Format::Json => print(&(report.to_json() + "\n")),
    };
    if let Some(path) = arguments.emit_spec.as_ref().filter(|_| has_finding) {
        match report.to_spec().map(|spec| fs::write(path, spec)) {
            Ok(Ok(())) if arguments.shape.segments.is_some() => eprintln!("wrote {}", path.display()),
            Ok(Ok(())) => eprintln!("wrote {0}; confirm it with: tuplock spec --connect CONNINFO {0}", path.display()),
            Ok(Err(error)) => {
                eprintln!("error: {}: {error}", path.display());
                return ExitStatus::CouldNotRun;
            }
            Err(reason) => eprintln!("no spec is written, because {reason}"),
        }
    }
    printed.max(match has_finding {
        true => ExitStatus::Finding,
        false if report.is_safe() || arguments.replay.is_some() => ExitStatus::AllWell,
        false => ExitStatus::CutOff,
    })
}

fn explorer(arguments: &Arguments) -> Explorer {
    let mut explorer = Explorer::new().threads(arguments.jobs.into()).segments(arguments.shape.segments.unwrap_or(0));
    explorer = arguments.schema.iter().fold(explorer, Explorer::schema_file);
    explorer = arguments.sessions.iter().fold(explorer, Explorer::session_file);
    explorer = arguments.invariant.iter().fold(explorer, Explorer::invariant);
    explorer = arguments.max_runs.into_iter().fold(explorer, Explorer::max_runs);
    explorer = arguments.shape.settings.iter().fold(explorer, |explorer, (name, value)| explorer.setting(name, value));
    explorer = arguments.shape.locale.iter().fold(explorer, Explorer::locale);
    explorer = arguments.shape.statistics.iter().fold(explorer, Explorer::statistics);
    explorer = arguments.before.iter().map(ShellCommand::new).fold(explorer, Explorer::before);
    explorer = arguments.run.iter().map(ShellCommand::new).fold(explorer, Explorer::program);
    explorer = arguments.find.iter().copied().fold(explorer, Explorer::find);
    if let Some(level) = &arguments.isolation {
        explorer = explorer.setting("default_transaction_isolation", level.replace(['-', '_'], " "));
    }
    if arguments.timeout.is_zero() { explorer } else { explorer.timeout(arguments.timeout) }
}

/// Rewrites one line on a terminal, and adds a line now and then to a log.
fn progress() -> impl Fn(u64) + Send + Sync {
    let (started, is_terminal) = (Instant::now(), io::stderr().is_terminal());
    let (interval, shown) = (Duration::from_secs(if is_terminal { 1 } else { 5 }), Mutex::new(started));
    move |runs| {
        if let Some(mut shown) = shown.lock().ok().filter(|shown| shown.elapsed() >= interval) {
            *shown = Instant::now();
            eprint!(
                "searching: {runs} runs in {} s{}",
                started.elapsed().as_secs(),
                if is_terminal { '\r' } else { '\n' }
            );
        }
    }
}
