//! The subcommands.

pub mod serve;
pub mod spec;

/// The exit status of every subcommand. Of several, the greatest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    AllWell = 0,
    Finding = 1,
    CouldNotRun = 2,
}
