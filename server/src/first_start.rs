//! What a new server is given before it admits clients: its superuser, a database, statistics, and the scripts of
//! `--init`.

use std::path::{Path, PathBuf};
use std::pin::pin;
use std::sync::Arc;
use std::{fs, io};

use tuplock_base::{Severity, error, memory};
use tuplock_isolation::{Loader, Psql, Script, load_statistics, scripts_and_folders};
use tuplock_session::{Engine, TransactionStatus};

use crate::{invalid, worker};

const DEFAULT_NAME: &str = "postgres";
const MAX_NAME_BYTES: usize = 63;

#[derive(Default)]
pub struct FirstStart {
    pub user: Option<String>,
    pub database: Option<String>,
    pub password: Option<String>,
    pub scripts: Vec<PathBuf>,
    pub statistics: Option<PathBuf>,
}

impl FirstStart {
    pub fn database(&self) -> &str {
        self.database.as_deref().or(self.user.as_deref()).unwrap_or(DEFAULT_NAME)
    }

    pub fn check(&self) -> io::Result<()> {
        if self.password.as_deref() == Some("") {
            return Err(invalid("the password is empty"));
        }
        match [&self.user, &self.database].into_iter().flatten().find(|it| !(1..=MAX_NAME_BYTES).contains(&it.len())) {
            Some(name) => Err(invalid(format_args!("the name \"{name}\" must have 1 to {MAX_NAME_BYTES} bytes"))),
            None => Ok(()),
        }
    }

    /// A server that is not new takes only the statistics, and the password if it has none.
    pub fn run(mut self, engine: &Arc<Engine>) -> io::Result<()> {
        if let Some(path) = self.statistics.take() {
            let engine = engine.clone();
            on_a_worker(async move || load_statistics(&engine, &path).await.map_err(invalid))?;
        }
        if !engine.is_new() {
            // Restoring the given password would undo a change that was made because it had leaked.
            if self.password.take_if(|_| engine.first_superuser_has_password()).is_some() {
                let note =
                    error!(WARNING, "the given password is not used, because the data directory has one already");
                engine.log_without_session(&note.hint("ALTER ROLE changes it.").severity(Severity::Warning));
            }
            self = FirstStart { password: self.password, ..FirstStart::default() };
        }
        if self.user.is_none() && self.database.is_none() && self.password.is_none() && self.scripts.is_empty() {
            return Ok(());
        }
        let engine = engine.clone();
        on_a_worker(async move || self.apply(&engine).await)
    }

    async fn apply(&self, engine: &Arc<Engine>) -> io::Result<()> {
        let (user, database) = (self.user.clone().unwrap_or_else(|| engine.first_superuser()), self.database());
        tuplock_session::set_first_superuser(engine, &user, self.password.as_deref()).await.map_err(invalid)?;
        if database != DEFAULT_NAME {
            let mut psql = Psql::connect(engine, &user, DEFAULT_NAME).await.map_err(invalid)?;
            let answer = psql.query(format!("CREATE DATABASE \"{}\"", database.replace('"', "\"\"")).into()).await;
            psql.close().await;
            answer.error.map_or(Ok(()), |error| Err(invalid(error)))?;
        }
        let mut loader = Loader::default();
        for path in &self.scripts {
            // Each file has a session of its own, since a dump leaves its session with no search path.
            for file in files(path)? {
                let script = Script::read(&file).map_err(invalid)?;
                let mut psql = Psql::connect(engine, &user, database).await.map_err(invalid)?;
                loader.run(&mut psql, &script).await.map_err(invalid)?;
                if psql.status() != TransactionStatus::Idle {
                    return Err(invalid(format_args!("{}: it ends inside a transaction; add COMMIT", file.display())));
                }
                psql.close().await;
            }
        }
        loader.finish().map_err(invalid)
    }
}

fn on_a_worker(work: impl AsyncFnOnce() -> io::Result<()> + Send + 'static) -> io::Result<()> {
    let thread = worker::spawn(move || async move { memory::metered(pin!(work())).await })?;
    thread.join().unwrap_or_else(|_| Err(io::Error::other("an internal error stopped the start")))
}

/// As in the `postgres` image, a folder may be empty, and its subfolders and other files are skipped.
fn files(path: &Path) -> io::Result<Vec<PathBuf>> {
    let Ok(entries) = fs::read_dir(path) else { return Ok(vec![path.into()]) };
    // That image would run these files, so skipping them would be a silent difference.
    let is_foreign = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let endings = [".sh", ".sql.gz", ".sql.xz", ".sql.zst"];
        !file.is_dir() && !name.starts_with('.') && endings.iter().any(|ending| name.ends_with(ending))
    };
    if let Some(file) = entries.flatten().map(|entry| entry.path()).filter(is_foreign).min() {
        return Err(invalid(format_args!("{}: only plain .sql files can be run", file.display())));
    }
    let found = scripts_and_folders(path).map_err(|error| invalid(format_args!("{}: {error}", path.display())))?;
    Ok(found.into_iter().filter(|entry| !entry.is_dir()).collect())
}
