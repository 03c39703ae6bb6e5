//! The subcommands.

pub mod explore;
pub mod serve;
pub mod spec;
pub mod trace;

use std::io::{self, ErrorKind, Write};

/// The exit status of every subcommand. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    AllWell = 0,
    Finding = 1,
    CouldNotRun = 2,
    /// A search ended early, with no finding.
    CutOff = 3,
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into())).ok_or("write it as NAME=VALUE")
}

/// A reader such as `head` that has seen enough is no error.
fn print(report: &str) -> Status {
    match io::stdout().write_all(report.as_bytes()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            eprintln!("error: cannot write the report: {error}");
            Status::CouldNotRun
        }
        _ => Status::AllWell,
    }
}
