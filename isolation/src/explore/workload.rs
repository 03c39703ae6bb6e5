//! The schema and the parties: scripts, from files of SQL or from an isolation spec, and programs.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tuplock_session::Login;
use tuplock_syntax::ast::Statement;

use super::Explorer;
use super::schedule::MAX_SESSIONS;
use super::seat::Program;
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
    pub cast: Cast,
}

/// The parties of a run.
#[derive(Default)]
pub struct Cast {
    pub names: Vec<String>,
    pub parties: Vec<Party>,
}

pub enum Party {
    /// With no login, the script is run by the superuser.
    Script(Script, Option<Login>),
    Program(Arc<dyn Program>),
}

impl Party {
    pub fn script(&self) -> Option<&Script> {
        if let Party::Script(script, _) = self { Some(script) } else { None }
    }

    fn is_like(&self, other: &Party) -> bool {
        match (self, other) {
            (Party::Script(own, _), Party::Script(its, _)) => {
                own.commands.iter().map(|it| &it.action).eq(its.commands.iter().map(|it| &it.action))
            }
            (Party::Program(own), Party::Program(its)) => own.likeness().is_some() && own.likeness() == its.likeness(),
            _ => false,
        }
    }
}

impl Cast {
    pub fn of(name: &str, party: Party) -> Cast {
        Cast { names: vec![name.into()], parties: vec![party] }
    }

    pub fn add(&mut self, name: &str, party: Party) {
        let mut names = [name.to_owned()].into_iter().chain((2..).map(|number| format!("{name}#{number}")));
        self.names.extend(names.find(|name| !self.names.contains(name)));
        self.parties.push(party);
    }

    pub fn has_programs(&self) -> bool {
        self.parties.iter().any(|it| it.script().is_none())
    }

    /// For each party, the first that does the same.
    pub fn kinds(&self) -> Vec<usize> {
        let first = |(own, party)| self.parties[..own].iter().position(|it| it.is_like(party)).unwrap_or(own);
        self.parties.iter().enumerate().map(first).collect()
    }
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
        explorer.programs.iter().for_each(|it| workload.cast.add(&it.name(), Party::Program(it.clone())));
        match workload.cast.parties.len() {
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
        if let Some(command) = script.commands.iter().find(|it| matches!(it.action, Action::Connect(_))) {
            return Err(command.place.error("a session cannot \\connect to another database"));
        }
        self.cast.add(name, Party::Script(script, None));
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
