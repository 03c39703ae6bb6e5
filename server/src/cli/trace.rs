//! `tuplock trace`.

use std::path::PathBuf;

use tuplock_isolation::Tracer;

use super::{ExitStatus, print, setting};

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 no finding, 1 a finding, 2 could not run.")]
pub struct Arguments {
    /// Migrations, in the order in which they run, or a folder of them
    #[arg(required = true, value_name = "FILE")]
    migrations: Vec<PathBuf>,
    /// A script, a dump or a folder of earlier migrations. May be repeated
    #[arg(long, value_name = "PATH")]
    schema: Vec<PathBuf>,
    /// Run each file as one transaction, as most migration tools do
    #[arg(long, short = '1')]
    single_transaction: bool,
    /// A setting, as in postgresql.conf. May be repeated
    #[arg(short = 'c', value_name = "NAME=VALUE", value_parser = setting)]
    settings: Vec<(String, String)>,
    /// The locale of the database, such as en_US.UTF-8 [default: C]
    #[arg(long, value_name = "NAME")]
    locale: Option<String>,
    /// Plan as for the tables that this output of `pg_dump --statistics-only` describes
    #[arg(long, value_name = "FILE")]
    statistics: Option<PathBuf>,
    #[arg(long, default_value = "text", ignore_case = true)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(
    Arguments { migrations, schema, single_transaction, settings, locale, statistics, format }: Arguments,
) -> ExitStatus {
    let trace = Tracer { schemas: schema, migrations, settings, locale, statistics, single_transaction }.run();
    let Ok(trace) = trace.inspect_err(|error| eprintln!("error: {error}")) else { return ExitStatus::CouldNotRun };
    let printed = print(&match format {
        Format::Text => trace.to_string(),
        Format::Json => trace.to_json() + "\n",
        Format::Markdown => trace.to_markdown(),
    });
    printed.max(if trace.is_clean() { ExitStatus::AllWell } else { ExitStatus::Finding })
}
