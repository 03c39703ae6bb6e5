//! `tuplock spec`: runs isolation specs, and checks or records their output.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::time::Duration;

use tuplock_isolation::{Expected, Remote, RunError, STEP_TIMEOUT, Spec, find_specs};
use tuplock_lockmgr::Clock;

use super::{ExitStatus, ServerOptions};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 all well, 1 a difference, 2 could not run.")]
pub struct Arguments {
    /// Spec files, or folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Compare with NAME.out (or NAME_1.out...), beside the spec or in ../expected/
    #[arg(long)]
    check: bool,
    /// Write NAME.out where the output is new or differs
    #[arg(long)]
    accept: bool,
    /// Run on this server and not on an embedded one, such as "host=localhost user=postgres dbname=scratch"
    #[arg(long, value_name = "CONNINFO", conflicts_with_all = ["segments", "locale", "settings", "statistics"])]
    connect: Option<String>,
    /// Cancel a step after this long
    #[arg(long, value_name = "SECONDS", default_value_t = STEP_TIMEOUT.as_secs())]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    step_timeout: u64,
    #[command(flatten)]
    shape: ServerOptions,
}

pub fn run(arguments: &Arguments) -> ExitStatus {
    run_all(arguments, &mut io::stdout()).unwrap_or_else(|error| {
        // A reader such as `head` that has seen enough needs no message.
        if !matches!(&error, RunError::Output(cause) if cause.kind() == io::ErrorKind::BrokenPipe) {
            eprintln!("error: {error}");
        }
        ExitStatus::CouldNotRun
    })
}

/// Only a failure that every further spec would meet too is returned as an error.
fn run_all(arguments: &Arguments, out: &mut dyn Write) -> Result<ExitStatus, RunError> {
    let mut files = Vec::new();
    for path in &arguments.paths {
        match find_specs(path) {
            Ok(found) if found.is_empty() => return Ok(cannot_run(path, "no .spec file is in this folder")),
            Ok(found) => files.extend(found),
            Err(error) => return Ok(cannot_run(path, error)),
        }
    }
    let compares = arguments.check || arguments.accept;
    let run_one = |path: &Path, out: &mut dyn Write| match Spec::read(path) {
        Ok(spec) if compares => compare(arguments, path, &spec, out),
        Ok(spec) => play(arguments, path, &spec, out),
        Err(error) => {
            eprintln!("{error}");
            Ok(ExitStatus::CouldNotRun)
        }
    };
    // Each spec has an embedded server of its own, so the specs can run side by side.
    let statuses = match compares && arguments.connect.is_none() {
        true => on_all_cores(&files, &run_one, out)?,
        false => files.iter().map(|path| run_one(path, out)).collect::<Result<_, _>>()?,
    };
    if compares {
        let passed = statuses.iter().filter(|status| **status == ExitStatus::AllWell).count();
        writeln!(out, "{passed} passed, {} failed", statuses.len() - passed)?;
    }
    Ok(statuses.into_iter().fold(ExitStatus::AllWell, ExitStatus::max))
}

/// The output is in the order of the files.
fn on_all_cores(
    files: &[PathBuf],
    run_one: &(impl Fn(&Path, &mut dyn Write) -> Result<ExitStatus, RunError> + Sync),
    out: &mut dyn Write,
) -> Result<Vec<ExitStatus>, RunError> {
    let pool =
        rayon::ThreadPoolBuilder::new().stack_size(tuplock_session::STACK_SIZE).build().map_err(io::Error::other)?;
    pool.in_place_scope_fifo(|scope| {
        let mut results = Vec::new();
        for path in files {
            let (sender, result) = mpsc::channel();
            results.push(result);
            scope.spawn_fifo(move |_| {
                let mut output = Vec::new();
                let _ = sender.send((run_one(path, &mut output), output));
            });
        }
        results
            .into_iter()
            .flatten()
            .map(|(status, output)| out.write_all(&output).map_err(RunError::from).and(status))
            .collect()
    })
}

fn play(arguments: &Arguments, path: &Path, spec: &Spec, out: &mut dyn Write) -> Result<ExitStatus, RunError> {
    let step_timeout = Duration::from_secs(arguments.step_timeout);
    let outcome = match &arguments.connect {
        Some(conninfo) => {
            let server = Remote::new(conninfo).map_err(RunError::Connect)?;
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let runtime = runtime.map_err(|error| RunError::Connect(error.to_string()))?;
            runtime.block_on(tuplock_isolation::run(spec, &server, &Clock::real(), step_timeout, out))
        }
        None => tuplock_isolation::run_embedded(spec, &arguments.shape.embedded(), step_timeout, out),
    };
    match outcome {
        Ok(()) => Ok(ExitStatus::AllWell),
        Err(error @ RunError::Stopped) => Ok(cannot_run(path, error)),
        Err(error) => Err(error),
    }
}

fn compare(arguments: &Arguments, path: &Path, spec: &Spec, out: &mut dyn Write) -> Result<ExitStatus, RunError> {
    let expected = match Expected::of(path) {
        Ok(expected) if expected.exists() || arguments.accept => expected,
        Ok(expected) => return Ok(cannot_run(&expected.path, "no such file; --accept writes it")),
        Err(error) => return Ok(cannot_run(path, format_args!("cannot read its expected output: {error}"))),
    };
    let mut actual = Vec::new();
    let status = play(arguments, path, spec, &mut actual)?;
    let actual = String::from_utf8_lossy(&actual);
    if status == ExitStatus::AllWell && expected.matches(&actual) {
        writeln!(out, "ok {}", path.display())?;
    } else if status == ExitStatus::AllWell && arguments.accept {
        if let Err(error) = fs::write(&expected.path, actual.as_bytes()) {
            return Ok(cannot_run(&expected.path, error));
        }
        writeln!(out, "wrote {}", expected.path.display())?;
    } else {
        let shown = if expected.exists() { expected.diff(&actual).into() } else { actual };
        write!(out, "FAILED {}\n{shown}", path.display())?;
        return Ok(status.max(ExitStatus::Finding));
    }
    Ok(ExitStatus::AllWell)
}

fn cannot_run(path: &Path, cause: impl std::fmt::Display) -> ExitStatus {
    eprintln!("error: {}: {cause}", path.display());
    ExitStatus::CouldNotRun
}
