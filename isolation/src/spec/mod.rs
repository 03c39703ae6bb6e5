//! PostgreSQL's isolation spec format.
//!
//! ```text
//! setup    { CREATE TABLE t (id int) }
//! teardown { DROP TABLE t }
//!
//! session a
//! step lock   { BEGIN; LOCK t }
//! step commit { COMMIT }
//!
//! session b
//! step read { SELECT * FROM t }
//!
//! permutation lock read commit
//! ```

mod lexer;
mod parser;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::path::Path;
use std::{fmt, fs, iter};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Spec {
    /// The file's name without its extension.
    pub name: String,
    pub setups: Vec<String>,
    pub teardown: Option<String>,
    pub sessions: Vec<SpecSession>,
    /// The steps of all sessions, in the order of the file.
    pub steps: Vec<Step>,
    /// The permutations that the file lists.
    pub listed: Vec<Vec<PermutationStep>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecSession {
    pub name: String,
    pub setup: Option<String>,
    pub teardown: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub name: String,
    pub sql: String,
    /// An index into [`Spec::sessions`].
    pub session: usize,
}

/// An index into [`Spec::steps`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StepId(pub usize);

/// A step's place in a permutation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PermutationStep {
    pub step: StepId,
    pub blockers: Vec<Marker>,
}

/// A mark that holds back the report of a step's end, to make the output stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// `(*)`: the step is reported as waiting as soon as it is sent.
    Once,
    /// `(other)`: the end is not reported while the other step runs.
    Step(StepId),
    /// `(other notices 2)`: the end is not reported until the other step's session has sent that many more notices.
    Notices(StepId, u64),
}

/// Why a spec cannot be read, with its file, line and text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SpecError(String);

impl fmt::Display for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for SpecError {}

/// A mistake at some bytes of the text.
struct Flaw {
    span: Range<usize>,
    cause: String,
}

impl Flaw {
    fn render(self, path: &Path, text: &str) -> SpecError {
        let snippet =
            Snippet::source(text).path(path.to_string_lossy()).annotation(AnnotationKind::Primary.span(self.span));
        SpecError(Renderer::plain().render(&[Level::ERROR.primary_title(self.cause).element(snippet)]))
    }
}

/// Takes away what editors on Windows add: a byte order mark, and a carriage return before each newline.
pub(crate) fn clean_text(text: &str) -> String {
    text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n")
}

impl Spec {
    pub fn read(path: &Path) -> Result<Spec, SpecError> {
        let bytes =
            fs::read(path).map_err(|error| SpecError(format!("error: cannot read {}: {error}", path.display())))?;
        match str::from_utf8(&bytes) {
            Ok(text) => Spec::parse(path, text),
            Err(error) => {
                let flaw = Flaw { span: error.valid_up_to()..error.valid_up_to(), cause: "invalid UTF-8".into() };
                Err(flaw.render(path, &String::from_utf8_lossy(&bytes)))
            }
        }
    }

    pub fn parse(path: &Path, text: &str) -> Result<Spec, SpecError> {
        let text = clean_text(text);
        let spec = parser::parse(&text).map_err(|flaw| flaw.render(path, &text))?;
        Ok(Spec { name: path.file_stem().unwrap_or_default().to_string_lossy().into(), ..spec })
    }

    pub fn step(&self, id: StepId) -> &Step {
        &self.steps[id.0]
    }

    /// The listed permutations or, if there are none, every interleaving that keeps each session's steps in order.
    pub fn permutations(&self) -> impl Iterator<Item = Vec<PermutationStep>> {
        let first = self.listed.is_empty().then(|| self.steps.iter().map(|step| step.session).collect::<Vec<_>>());
        let generated = iter::successors(first, |order| next_order(order)).map(|order| self.turns_in(&order));
        self.listed.iter().cloned().chain(generated)
    }

    /// Each mention of a session stands for its next step.
    fn turns_in(&self, order: &[usize]) -> Vec<PermutationStep> {
        let first_step = |session| self.steps.partition_point(|step| step.session < session);
        let mut next: Vec<usize> = (0..self.sessions.len()).map(first_step).collect();
        let turn = |&session: &usize| {
            next[session] += 1;
            PermutationStep { step: StepId(next[session] - 1), blockers: Vec::new() }
        };
        order.iter().map(turn).collect()
    }

    /// The names of the steps that no permutation runs, sorted.
    pub fn unused_steps(&self) -> Vec<&str> {
        let mut used = vec![self.listed.is_empty(); self.steps.len()];
        self.listed.iter().flatten().for_each(|turn| used[turn.step.0] = true);
        let mut names: Vec<_> =
            self.steps.iter().zip(used).filter(|(_, used)| !used).map(|(step, _)| step.name.as_str()).collect();
        names.sort_unstable();
        names
    }
}

/// The same sessions in the next order, as a dictionary would list them.
fn next_order(order: &[usize]) -> Option<Vec<usize>> {
    let pivot = order.windows(2).rposition(|pair| pair[0] < pair[1])?;
    let successor = order.iter().rposition(|session| *session > order[pivot])?;
    let mut next = order.to_vec();
    next.swap(pivot, successor);
    next[pivot + 1..].reverse();
    Some(next)
}
