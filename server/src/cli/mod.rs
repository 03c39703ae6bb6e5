//! The subcommands.

pub mod demo;
pub mod explore;
pub mod serve;
pub mod spec;
pub mod trace;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

/// The exit status of every subcommand. If several apply, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ExitStatus {
    AllWell = 0,
    Finding = 1,
    CouldNotRun = 2,
    /// A search ended early, with no finding.
    CutOff = 3,
}

/// Spaces at the end of a value are kept, because `log_line_prefix` needs them.
fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    // Spaces around the sign, as in `name = value`, are dropped.
    Ok((name.trim().into(), if name.ends_with(' ') { value.trim_start() } else { value }.into()))
}

/// A reader such as `head` that has seen enough is no error.
fn print(report: &str) -> ExitStatus {
    match io::stdout().write_all(report.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the report: {error}");
            ExitStatus::CouldNotRun
        }
        _ => ExitStatus::AllWell,
    }
}

/// The options of every command that starts a server.
#[derive(clap::Args)]
pub struct ServerOptions {
    /// Behave as an Apache Cloudberry cluster with this many segments
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=i64::from(tuplock_session::MAX_SEGMENTS)))]
    segments: Option<u16>,
    /// The locale of the databases, such as en_US.UTF-8 [default: C]
    #[arg(long, value_name = "NAME")]
    locale: Option<String>,
    /// A setting, as in postgresql.conf. May be repeated
    #[arg(short = 'c', value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    /// Plan as for the tables that this output of `pg_dump --statistics-only` describes
    #[arg(long, value_name = "FILE")]
    statistics: Option<PathBuf>,
}

impl ServerOptions {
    /// Returns the setup of a server that runs inside the command.
    fn embedded(&self) -> tuplock_isolation::Setup {
        tuplock_isolation::Setup {
            segments: self.segments.unwrap_or(0),
            locale: self.locale.clone(),
            settings: self.settings.clone(),
            statistics: self.statistics.clone(),
        }
    }
}
