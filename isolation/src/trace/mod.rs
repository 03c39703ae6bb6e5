//! Runs migrations on a private server, and reports what each statement locks, rewrites and scans.
//!
//! All of that comes from the engine's events (`recorder.rs`), so what a `DO` block, a trigger or a cascade does is
//! seen as well. Only the advice (`advice.rs`) looks at the statement itself.

mod advice;
mod judge;
mod recorder;
mod render;
mod report;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

use tuplock_session::TransactionStatus;

pub use report::Trace;

use self::judge::Judge;
use self::recorder::Recorder;
use self::report::Migration;
use crate::Setup;
use crate::sandbox::Sandbox;
use crate::script::{Action, InputError, Psql, Script, sql_files};

#[derive(Default)]
pub struct Tracer {
    /// Files, or folders of earlier migrations.
    pub schemas: Vec<PathBuf>,
    /// Each file is one migration, in a session of its own.
    pub migrations: Vec<PathBuf>,
    pub settings: Vec<(String, String)>,
    /// The output of `pg_dump --statistics-only`.
    pub statistics: Option<PathBuf>,
    pub locale: Option<String>,
    pub single_transaction: bool,
}

impl Tracer {
    /// The calling thread needs [`tuplock_session::STACK_SIZE`].
    pub fn run(&self) -> Result<Trace, InputError> {
        let (mut schema, mut scripts) = (Script::default(), Vec::new());
        for path in &self.schemas {
            schema.commands.extend(Script::read(path)?.commands);
        }
        for path in &self.migrations {
            for file in sql_files(path)? {
                scripts.push((file.to_string_lossy().into_owned(), Script::read(&file)?));
            }
        }
        self.run_scripts(&schema, &scripts)
    }

    fn run_scripts(&self, schema: &Script, scripts: &[(String, Script)]) -> Result<Trace, InputError> {
        // The tables here are nearly empty. Without statistics, queries are planned as for large ones: by an index
        // wherever one serves.
        let as_if_large = self.statistics.is_none().then(|| ("enable_seqscan".into(), "off".into()));
        let settings = as_if_large.into_iter().chain(self.settings.clone()).collect();
        let sandbox = Sandbox::load(
            &Setup { segments: 0, locale: self.locale.clone(), settings, statistics: self.statistics.clone() },
            schema,
        )?;
        let migration =
            |(file, script): &(String, Script)| sandbox.block_on(self.migration(sandbox.connect()?, file, script))?;
        Ok(Trace { migrations: scripts.iter().map(migration).collect::<Result<_, _>>()? })
    }

    async fn migration(&self, mut psql: Psql, file: &str, script: &Script) -> Result<Migration, InputError> {
        let recorder = Arc::new(Recorder::new(&psql.session().proc()));
        psql.session().observe(recorder.clone());
        let mut judge = Judge::new(psql.session());
        if self.single_transaction {
            psql.query("BEGIN".into()).await;
        }
        for command in &script.commands {
            if let Action::Connect(_) = command.action {
                return Err(command.place.error("a migration cannot \\connect to another database"));
            }
            if let (Some(answer), Action::Sql(sql)) = (psql.execute(command).await?, &command.action) {
                answer.check(&command.place)?;
                let is_open = psql.status() != TransactionStatus::Idle;
                judge.statement(&command.place, sql, &answer, recorder.take(), psql.session(), is_open)?;
            }
        }
        psql.finish().await.map_err(|error| InputError(format!("{file}: its last commit fails: {error}")))?;
        Ok(Migration { file: file.into(), statements: judge.statements })
    }
}
