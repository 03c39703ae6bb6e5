//! Files of SQL as psql reads them: statements, `COPY` data, variables, and the backslash commands that scripts use.
//!
//! A [`Script`] is read once. A [`Psql`] runs it on a session, and can do so any number of times.

mod loader;
mod psql;
mod reader;
mod statistics;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use serde::Serialize;
use tuplock_base::Error;
use tuplock_syntax::ast::Statement;

pub use loader::Loader;
pub use psql::{Psql, PsqlAnswer, STATEMENT_TIME};
pub use statistics::load_statistics;

/// How deep `\i` may nest.
const MAX_INCLUDES: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Script {
    pub commands: Vec<Command>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub place: ScriptPlace,
    pub action: Action,
}

/// Where a command starts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct ScriptPlace {
    pub file: Arc<str>,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Sql(Sql),
    Set(String, Template),
    Unset(String),
    Connect(Template),
    If(Template),
    ElseIf(Template),
    Else,
    EndIf,
    Quit,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sql {
    /// The statement's text, without its semicolon.
    pub template: Template,
    /// The comments above the statement, inside it, and after it on its last line.
    pub comments: Vec<String>,
    /// The prefix of `\gset`.
    pub stores: Option<String>,
    /// The lines that follow `COPY FROM STDIN`.
    pub copy_data: Option<String>,
    /// See [`Script::parse_ahead`].
    pub parsed: Option<Arc<[Statement]>>,
}

/// Text that may name variables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template {
    pub text: Arc<str>,
    /// Each variable is written `:name`, `:'name'`, `:"name"` or `:{?name}`.
    variables: Vec<Range<usize>>,
}

/// Why input cannot be run, starting with its file and line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InputError(pub(crate) String);

impl Script {
    /// Reads a file, or the `.sql` files in a folder in the order of [`sql_files`].
    pub fn read(path: &Path) -> Result<Script, InputError> {
        let mut commands = Vec::new();
        for file in sql_files(path)? {
            commands.extend(read_file(&file, 0)?);
        }
        Ok(Script { commands })
    }

    /// Parses text that begins at `start`. `\ir` looks beside that file.
    pub fn parse(start: ScriptPlace, text: &str) -> Result<Script, InputError> {
        Ok(Script { commands: reader::read(start, text, 0)? })
    }

    /// Parses the statements that name no variable, for a script that will run many times.
    pub fn parse_ahead(&mut self) -> Result<(), InputError> {
        for Command { place, action } in &mut self.commands {
            if let Action::Sql(Sql { template: Template { text, variables }, parsed, .. }) = action
                && variables.is_empty()
            {
                let statements = tuplock_syntax::parse(text).map_err(|error| place.error_at_offset(text, error));
                *parsed = Some(statements?.statements.into_iter().map(|it| it.statement).collect());
            }
        }
        Ok(())
    }

    pub fn statements(&self) -> impl Iterator<Item = (&ScriptPlace, &Sql)> {
        self.commands.iter().filter_map(|command| match &command.action {
            Action::Sql(sql) => Some((&command.place, sql)),
            _ => None,
        })
    }
}

fn read_file(path: &Path, depth: usize) -> Result<Vec<Command>, InputError> {
    let bytes = fs::read(path).map_err(|error| InputError::of_file(path, error))?;
    let file = Arc::from(path.to_string_lossy());
    if depth > MAX_INCLUDES {
        return Err(InputError::of_file(path, "it includes itself"));
    }
    match str::from_utf8(&bytes) {
        Ok(text) if !text.contains('\0') => reader::read(ScriptPlace { file, line: 1 }, text, depth),
        Err(error) if !bytes.contains(&0) => {
            let line = bytes[..error.valid_up_to()].iter().filter(|byte| **byte == b'\n').count() as u32 + 1;
            Err(ScriptPlace { file, line }.error("invalid UTF-8"))
        }
        _ => Err(InputError::of_file(path, "it has zero bytes, as UTF-16 does; save it as UTF-8")),
    }
}

/// A file itself, or the `.sql` files in and under a folder, in the order in which migration tools run them: by name,
/// with numbers by value, so that `V2` comes before `V10`. Those that undo a migration (`down.sql`) are left out.
pub fn sql_files(path: &Path) -> Result<Vec<PathBuf>, InputError> {
    fn collect(folder: &Path, found: &mut Vec<PathBuf>) -> std::io::Result<()> {
        for entry in scripts_and_folders(folder)? {
            if entry.is_dir() {
                collect(&entry, found)?;
            } else {
                found.push(entry);
            }
        }
        Ok(())
    }
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut found = Vec::new();
    collect(path, &mut found).map_err(|error| InputError::of_file(path, error))?;
    if found.is_empty() { Err(InputError::of_file(path, "no .sql file is in this folder")) } else { Ok(found) }
}

/// Lists the `.sql` files and the folders that are directly in a folder, in order. Hidden ones are left out, and so are
/// scripts that undo a migration.
pub fn scripts_and_folders(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let mut entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    let name = |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_script = |name: &str| name.strip_suffix(".sql").is_some_and(|stem| stem.rsplit('.').next() != Some("down"));
    entries.retain(|entry| !name(entry).starts_with('.') && (entry.is_dir() || is_script(&name(entry))));
    entries.sort_by_cached_key(|path| (version_order(&name(path)), path.clone()));
    Ok(entries)
}

/// A name as runs of digits and runs of other bytes. A longer number is a greater one, and `V1__` precedes `V1.1`.
fn version_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let name = name.replace("__", " ");
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    let key = |run: &[u8]| {
        let digits: Vec<u8> = run.iter().copied().skip_while(|byte| *byte == b'0').collect();
        if run[0].is_ascii_digit() { (digits.len(), digits) } else { (usize::MAX, run.to_vec()) }
    };
    runs.map(key).collect()
}

impl Command {
    pub fn plain(place: ScriptPlace, text: &str) -> Command {
        Command { place, action: Action::Sql(Sql { template: Template::plain(text), ..Sql::default() }) }
    }
}

impl Template {
    /// Text that is sent as it is.
    fn plain(text: &str) -> Template {
        Template { text: text.into(), variables: Vec::new() }
    }

    /// As in psql, the name of a variable that is not set stays as it is.
    fn fill<'a>(&self, value_of: impl Fn(&str) -> Option<&'a str>) -> Arc<str> {
        if self.variables.is_empty() {
            return self.text.clone();
        }
        let (mut filled, mut copied) = (String::new(), 0);
        for range in &self.variables {
            let written = &self.text[range.clone()];
            let value = value_of(written.trim_matches([':', '\'', '"', '{', '?', '}']));
            filled += &self.text[copied..range.start];
            match (written.as_bytes()[1], value) {
                (b'{', _) => filled += if value.is_some() { "TRUE" } else { "FALSE" },
                (_, None) => filled += written,
                (b'\'', Some(value)) => filled += &format!("'{}'", value.replace('\'', "''")),
                (b'"', Some(value)) => filled += &format!("\"{}\"", value.replace('"', "\"\"")),
                (_, Some(value)) => filled += value,
            }
            copied = range.end;
        }
        (filled + &self.text[copied..]).into()
    }
}

impl ScriptPlace {
    pub(crate) fn error(&self, cause: impl fmt::Display) -> InputError {
        InputError(format!("{self}: {cause}"))
    }

    /// Like [`ScriptPlace::server_error`], for an error whose position is still an offset in bytes.
    fn error_at_offset(&self, statement: &str, mut error: Error) -> InputError {
        let before = |at: u32| statement.get(..at as usize).unwrap_or_default().chars().count() as u32;
        error.position = error.position.map(|at| before(at) + 1);
        self.server_error(statement, &error)
    }

    /// Returns the line that an error points to, in the statement that starts here.
    fn of_error(&self, statement: &str, error: &Error) -> ScriptPlace {
        let before = statement.chars().take(error.position.map_or(0, |at| at.saturating_sub(1) as usize));
        ScriptPlace { line: self.line + before.filter(|c| *c == '\n').count() as u32, ..self.clone() }
    }

    /// The server's error about the statement that starts here.
    pub(crate) fn server_error(&self, statement: &str, error: &Error) -> InputError {
        let place = self.of_error(statement, error);
        let notes = [("DETAIL", &error.detail), ("HINT", &error.hint), ("CONTEXT", &error.context)];
        let notes = notes.iter().filter_map(|(label, text)| Some(format!("\n{label}:  {}", text.as_ref()?)));
        place.error(format_args!("{error} ({}){}", error.code.as_str(), notes.collect::<String>()))
    }
}

impl fmt::Display for ScriptPlace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

impl InputError {
    pub(crate) fn of_file(path: &Path, cause: impl fmt::Display) -> InputError {
        InputError(format!("{}: {cause}", path.display()))
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for InputError {}
