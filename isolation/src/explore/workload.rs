//! The schema and the sessions' scripts, from files of SQL or from an isolation spec.

use std::fs;
use std::path::{Path, PathBuf};

use tuplock_syntax::ast::Statement;

use super::Explorer;
use super::schedule::MAX_SESSIONS;
use crate::Spec;
use crate::script::{Action, Command, InputError, Script, ScriptPlace};
use crate::spec::clean_text;

/// Where a script is.
pub enum ScriptSource {
    File(PathBuf),
    Text { name: String, sql: String },
}

#[derive(Default)]
pub struct Workload {
    pub schema: Script,
    pub names: Vec<String>,
    pub scripts: Vec<Script>,
}

impl ScriptSource {
    fn read(&self) -> Result<Script, InputError> {
        match self {
            ScriptSource::File(path) => Script::read(path),
            ScriptSource::Text { name, sql } => Script::parse(ScriptPlace { file: name.as_str().into(), line: 1 }, sql),
        }
    }
}

impl Workload {
    pub fn load(explorer: &Explorer) -> Result<Workload, InputError> {
        let mut workload = Workload::default();
        for source in &explorer.schemas {
            workload.schema.commands.extend(source.read()?.commands);
        }
        for source in &explorer.sessions {
            match source {
                ScriptSource::File(path) if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("spec")) => {
                    workload.add_spec(path)?
                }
                ScriptSource::File(path) if path.is_dir() => {
                    return Err(InputError::of_file(path, "a session is one file"));
                }
                ScriptSource::File(path) => {
                    workload.add(&path.file_stem().unwrap_or_default().to_string_lossy(), source.read()?)?
                }
                ScriptSource::Text { name, .. } => workload.add(name, source.read()?)?,
            }
        }
        match workload.scripts.len() {
            0 | 1 => Err(InputError("it takes two sessions to race; name a file twice to race it with itself".into())),
            2..=MAX_SESSIONS => Ok(workload),
            _ => Err(InputError(format!("there can be at most {MAX_SESSIONS} sessions"))),
        }
    }

    fn add(&mut self, name: &str, mut script: Script) -> Result<(), InputError> {
        script.parse_ahead()?;
        if script.statements().next().is_none() {
            return Err(InputError(format!("session {name} has no statement")));
        }
        for Command { place, action } in &script.commands {
            let is_two_phase = |it: &Statement| it.tag() == "PREPARE TRANSACTION" || it.tag().ends_with(" PREPARED");
            match action {
                Action::Connect(_) => return Err(place.error("a session cannot \\connect to another database")),
                Action::Sql(sql) if sql.parsed.iter().flat_map(|it| it.iter()).any(is_two_phase) => {
                    return Err(place.error("tuplock does not support two-phase commit in a search"));
                }
                _ => {}
            }
        }
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}#{number}")));
        self.names.extend(names.find(|name| !self.names.contains(name)));
        self.scripts.push(script);
        Ok(())
    }

    /// A session's setup, steps and teardown are its script. The spec's permutations and teardown are not needed.
    fn add_spec(&mut self, path: &Path) -> Result<(), InputError> {
        let spec =
            Spec::read(path).map_err(|error| InputError(error.to_string().trim_start_matches("error: ").into()))?;
        let text = clean_text(&fs::read_to_string(path).map_err(|error| InputError::of_file(path, error))?);
        let mut searched = 0;
        let mut commands = |block: &String| {
            searched += text[searched..].find(block).unwrap_or(0);
            let line = text[..searched].matches('\n').count() as u32 + 1;
            searched = text.ceil_char_boundary(searched + block.len());
            block_commands(ScriptPlace { file: path.to_string_lossy().into(), line }, block)
        };
        for setup in &spec.setups {
            self.schema.commands.extend(commands(setup)?);
        }
        spec.teardown.iter().for_each(|teardown| drop(commands(teardown)));
        for (number, session) in spec.sessions.iter().enumerate() {
            let steps = spec.steps.iter().filter(|step| step.session == number).map(|step| &step.sql);
            let blocks = session.setup.iter().chain(steps).chain(&session.teardown).map(&mut commands);
            self.add(&session.name, Script { commands: blocks.collect::<Result<Vec<_>, _>>()?.concat() })?;
        }
        Ok(())
    }
}

/// The statements of a block are one transaction, and so stay one query, unless they begin or end their own.
fn block_commands(place: ScriptPlace, block: &str) -> Result<Vec<Command>, InputError> {
    let mut script = Script::parse(place.clone(), block)?;
    script.parse_ahead()?;
    let is_control = |it: &Statement| matches!(it, Statement::Transaction(_));
    if script.commands.len() < 2
        || script.statements().filter_map(|(_, sql)| sql.parsed.as_deref()).flatten().any(is_control)
    {
        return Ok(script.commands);
    }
    let line = place.line + block[..block.len() - block.trim_start().len()].matches('\n').count() as u32;
    Ok(vec![Command::plain(ScriptPlace { line, ..place }, block.trim())])
}
