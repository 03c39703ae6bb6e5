//! Runs the scripts in `sql/`. Each holds statements, and under each, in lines that start with `>`, what
//! PostgreSQL 18 answered.
//!
//! The data for a `COPY` goes above it, in lines that start with `<`. There, `^M` is a carriage return.
//!
//! `TUPLOCK_SCRIPTS` names the files to run, if not all. With `TUPLOCK_RECORD` set to a connection string, they run
//! on that server and its answers are written into them.

use std::path::{Path, PathBuf};
use std::{env, fs};

use similar::TextDiff;
use tokio_postgres::Config;

use crate::client::Session;

#[tokio::test]
async fn scripts_get_the_answers_of_postgresql() {
    let mut failed = Vec::new();
    for path in scripts() {
        let script = fs::read_to_string(&path).unwrap();
        if let Ok(postgresql) = env::var("TUPLOCK_RECORD") {
            fs::write(&path, play(postgresql.parse().unwrap(), &path, &script).await).unwrap();
            continue;
        }
        let server = tuplock::Server::start().unwrap();
        let actual = play(server.url().parse().unwrap(), &path, &script).await;
        if actual != script {
            println!(
                "{}",
                TextDiff::from_lines(&script, &actual)
                    .unified_diff()
                    .context_radius(2)
                    .header(&path.display().to_string(), "tuplock")
            );
            failed.push(path);
        }
    }
    assert!(failed.is_empty(), "these differ from PostgreSQL: {failed:?}");
}

fn scripts() -> Vec<PathBuf> {
    let mut paths: Vec<PathBuf> = match env::var("TUPLOCK_SCRIPTS") {
        Ok(named) if !named.is_empty() => named.split_whitespace().map(PathBuf::from).collect(),
        _ => fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("sql"))
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .collect(),
    };
    paths.sort();
    assert!(!paths.is_empty());
    paths
}

/// The script with this server's answers, from a new database that is named after it.
async fn play(mut config: Config, path: &Path, script: &str) -> String {
    let (admin, database) =
        (Session::connect(&config).await, format!("test_{}", path.file_stem().unwrap().display()).replace('-', "_"));
    admin.transcript(&format!("DROP DATABASE IF EXISTS {database} WITH (FORCE)")).await;
    assert_eq!(admin.transcript(&format!("CREATE DATABASE {database}")).await, "");
    let played = answer(&Session::connect(config.dbname(&database)).await, script).await;
    admin.transcript(&format!("DROP DATABASE {database} WITH (FORCE)")).await;
    played
}

/// The script with this session's answers.
pub async fn answer(session: &Session, script: &str) -> String {
    let (mut played, mut statement, mut data) = (String::new(), String::new(), String::new());
    for line in script.lines().filter(|line| !line.starts_with('>')) {
        played += &format!("{line}\n");
        if let Some(line) = line.strip_prefix('<') {
            data += &format!("{}\n", line.replace("^M", "\r"));
        } else if !line.starts_with("--") {
            statement += &format!("{line}\n");
        }
        if statement.trim_end().ends_with(';') {
            let (sql, data) = (std::mem::take(&mut statement), std::mem::take(&mut data));
            let answer = match sql.trim() {
                copy if copy.starts_with("COPY") && copy.contains("STDIN") => {
                    session.copy_in(copy, data.as_bytes()).await
                }
                copy if copy.starts_with("COPY") && copy.contains("STDOUT") => session.copy_out(copy).await,
                sql => session.transcript(sql).await,
            };
            played.extend(answer.lines().map(|line| format!("{}\n", format!("> {line}").trim_end())));
        }
    }
    played
}
