//! The `tuplock` command.

mod cli;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run isolation specs, and print what PostgreSQL's isolationtester would
    Spec(cli::spec::Arguments),
}

fn main() -> ExitCode {
    let status = match Arguments::parse().command {
        Command::Spec(arguments) => cli::spec::run(&arguments),
    };
    ExitCode::from(status as u8)
}
