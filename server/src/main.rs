//! The `tuplock` command.

mod cli;

use std::process::ExitCode;
use std::thread;

use clap::{Parser, Subcommand};
use mimalloc::MiMalloc;
use tuplock::CountingAllocator;

use cli::ExitStatus;

/// The memory limits rely on this allocator's counts.
#[global_allocator]
static ALLOCATOR: CountingAllocator<MiMalloc> = CountingAllocator(MiMalloc);

/// With no command, it serves.
#[derive(Parser)]
#[command(version, about, args_conflicts_with_subcommands = true)]
struct CommandLine {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    serve: cli::serve::Arguments,
}

#[derive(Subcommand)]
enum Command {
    /// Serve PostgreSQL clients, in memory (the default)
    Serve(cli::serve::Arguments),
    /// Stage the classic locking incidents, and show them on the live page
    Demo(cli::demo::Arguments),
    /// Run isolation specs, and print what PostgreSQL's isolationtester would
    Spec(cli::spec::Arguments),
    /// Search all interleavings of some scripts for deadlocks and anomalies
    Explore(cli::explore::Arguments),
    /// Show what a migration locks, rewrites and scans
    Trace(cli::trace::Arguments),
}

fn main() -> ExitCode {
    let CommandLine { command, serve } = CommandLine::parse();
    let status = match command.unwrap_or(Command::Serve(serve)) {
        Command::Serve(arguments) => cli::serve::run(arguments),
        Command::Demo(arguments) => cli::demo::run(&arguments),
        Command::Spec(arguments) => with_deep_stack(move || cli::spec::run(&arguments)),
        Command::Explore(arguments) => cli::explore::run(&arguments),
        Command::Trace(arguments) => with_deep_stack(move || cli::trace::run(arguments)),
    };
    ExitCode::from(status as u8)
}

/// Runs a command on a thread whose stack is deep enough for sessions.
fn with_deep_stack(command: impl FnOnce() -> ExitStatus + Send + 'static) -> ExitStatus {
    let thread = thread::Builder::new().stack_size(tuplock_session::STACK_SIZE).spawn(command);
    let thread = thread.inspect_err(|error| eprintln!("error: cannot start a thread: {error}"));
    thread.ok().and_then(|thread| thread.join().ok()).unwrap_or(ExitStatus::CouldNotRun)
}
