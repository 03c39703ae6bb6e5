//! The rows of a statement, and a position among them.

use std::rc::Rc;

use smol_str::SmolStr;
use tuplock_analyze::UserCall;
use tuplock_backend::client::Format;
use tuplock_backend::{Backend, Reply, ResultColumn};
use tuplock_base::{Result, bail};
use tuplock_planner::{OperatorKind, Plan};
use tuplock_types::Datum;

use crate::exec::Running;
use crate::prepared::Planned;
use crate::routine::routines;

pub struct Cursor {
    pub fields: Option<Rc<[ResultColumn]>>,
    source: Source,
    tag: Tag,
    /// The row that it is on, which may go on past the fields.
    pub(super) row: Vec<Datum>,
    /// The number of that row: 0 before the first, and one more than the last at the end.
    pub(super) position: u64,
    pub(super) is_at_end: bool,
    /// A cursor that can scroll keeps every row that the source has given.
    pub(super) seen: Option<Vec<Vec<Datum>>>,
}

enum Source {
    /// A change gets its snapshot only when it is run.
    Planned(Rc<Planned>, Vec<Datum>),
    /// `CALL`
    Procedure(Box<UserCall>),
    Running(Running),
    Stored(std::vec::IntoIter<Vec<Datum>>),
}

enum Tag {
    /// The tag is followed by the number of rows.
    Counted(&'static str),
    Fixed(SmolStr),
}

impl Cursor {
    fn new(fields: Option<Rc<[ResultColumn]>>, source: Source, tag: Tag) -> Cursor {
        Cursor { fields, source, tag, row: Vec::new(), position: 0, is_at_end: false, seen: None }
    }

    pub fn of_plan(backend: &Rc<Backend>, planned: Rc<Planned>, parameters: Vec<Datum>) -> Result<Cursor> {
        let (fields, verb) = (planned.fields.clone(), planned.verb);
        let source = if planned.modifies {
            Source::Planned(planned, parameters)
        } else {
            Source::Running(planned.start(backend, parameters)?)
        };
        Ok(Cursor::new(fields, source, Tag::Counted(if verb == "INSERT" { "INSERT 0" } else { verb })))
    }

    pub fn of_running(planned: &Planned, running: Running) -> Cursor {
        Cursor::new(planned.fields.clone(), Source::Running(running), Tag::Counted(planned.verb))
    }

    pub fn of_call(fields: Option<Vec<ResultColumn>>, call: UserCall) -> Cursor {
        Cursor::new(fields.map(Rc::from), Source::Procedure(Box::new(call)), Tag::Fixed("CALL".into()))
    }

    pub fn of_rows(fields: Option<Vec<ResultColumn>>, rows: Vec<Vec<Datum>>, tag: impl Into<SmolStr>) -> Cursor {
        Cursor::new(fields.map(Rc::from), Source::Stored(rows.into_iter()), Tag::Fixed(tag.into()))
    }

    /// The result of a `FETCH`.
    pub fn of_fetched(fields: Option<Rc<[ResultColumn]>>, rows: Vec<Vec<Datum>>) -> Cursor {
        Cursor::new(fields, Source::Stored(rows.into_iter()), Tag::Counted("FETCH"))
    }

    /// Sends up to `limit` rows. Returns the command tag, unless there may be more.
    pub async fn fetch(
        &mut self,
        backend: &Rc<Backend>,
        formats: &[Format],
        limit: Option<u64>,
    ) -> Result<Option<SmolStr>> {
        self.start(backend).await?;
        let (mut encoded, mut count) = (Vec::with_capacity(if self.fields.is_some() { 128 } else { 0 }), 0);
        let scribe = backend.session.client.scribe();
        while self.fields.is_none() || Some(count) != limit {
            if !self.next().await? {
                return Ok(Some(match &self.tag {
                    Tag::Counted(verb) => SmolStr::from_iter([verb, " ", itoa::Buffer::new().format(count)]),
                    Tag::Fixed(tag) => tag.clone(),
                }));
            }
            backend.proc.breathe().await?;
            count += 1;
            if let Some(fields) = &self.fields {
                encode(backend, fields, formats, &self.row, &mut encoded)?;
                if let Some(scribe) = scribe {
                    let text = |(field, value): (&ResultColumn, &Datum)| {
                        value.non_null().map(|it| field.ty.to_text(it, &**backend)).transpose()
                    };
                    scribe.row(fields, fields.iter().zip(&self.row).map(text).collect::<Result<_>>()?);
                }
                backend.stream(Reply::Row { columns: fields.len(), values: &encoded }).await?;
            }
        }
        Ok(None)
    }

    /// The next row, for a routine.
    pub async fn read(&mut self) -> Result<Option<Vec<Datum>>> {
        Ok(self.next().await?.then(|| std::mem::take(&mut self.row)))
    }

    /// Passes over the rest of its rows, and returns how many the statement has read or changed.
    pub async fn finish(&mut self) -> Result<u64> {
        while self.next().await? {}
        let tagged =
            if let Tag::Fixed(tag) = &self.tag { tag.rsplit(' ').next().and_then(|it| it.parse().ok()) } else { None };
        Ok(tagged.unwrap_or(self.position - 1))
    }

    /// Whether it only computes some expressions, once.
    pub fn reads_nothing(&self) -> bool {
        self.plan().is_some_and(|plan| {
            let input = if let OperatorKind::Project { input, .. } = &plan.root.kind { input } else { &plan.root };
            plan.shared.subplans.is_empty() && matches!(input.kind, OperatorKind::One)
        })
    }

    pub async fn start(&mut self, backend: &Rc<Backend>) -> Result<()> {
        if let Source::Procedure(call) = &self.source {
            let outputs = routines(backend).call_procedure(backend, call).await?;
            self.source = Source::Stored(Vec::from_iter(self.fields.as_ref().map(|_| outputs)).into_iter());
        }
        if let Source::Planned(planned, parameters) = &mut self.source {
            self.source = Source::Running(planned.start(backend, std::mem::take(parameters))?);
            // A change runs to its end, checks included, before any row is sent. So a row limit cannot cut it short.
            if self.fields.is_some() {
                self.store().await?;
            }
        }
        Ok(())
    }

    /// In the simple protocol, a statement with no rows of its own sends those of the queries that its rules add.
    pub fn show_rows_of_rules(&mut self, backend: &Rc<Backend>) -> Result<()> {
        if let Source::Planned(planned, parameters) = &mut self.source
            && planned.products.is_some()
            && self.fields.is_none()
        {
            let mut running = planned.start(backend, std::mem::take(parameters))?;
            running.products.iter_mut().for_each(|it| it.shows_all_rows = true);
            self.source = Source::Running(running);
        }
        Ok(())
    }

    /// Runs the plan to its end.
    pub async fn store(&mut self) -> Result<()> {
        self.source = match std::mem::replace(&mut self.source, Source::Stored(Default::default())) {
            Source::Running(running) => Source::Stored(running.collect().await?.into_iter()),
            other => other,
        };
        Ok(())
    }

    /// Steps to the next row, if there is one.
    pub(super) async fn next(&mut self) -> Result<bool> {
        if self.is_at_end {
            return Ok(false);
        }
        self.position += 1;
        if let Some(row) = self.seen.as_ref().and_then(|seen| seen.get(self.position as usize - 1)) {
            self.row.clone_from(row);
            return Ok(true);
        }
        let found = match &mut self.source {
            Source::Running(running) => running.next(&mut self.row).await?,
            Source::Stored(rows) => rows.next().map(|next| self.row = next).is_some(),
            Source::Planned(..) | Source::Procedure(_) => false,
        };
        self.is_at_end = !found;
        if found && let Some(seen) = &mut self.seen {
            seen.push(self.row.clone());
        }
        Ok(found)
    }

    pub(super) fn is_on_row(&self) -> bool {
        self.position > 0 && !self.is_at_end
    }

    /// As long as it may still read tables.
    pub(super) fn plan(&self) -> Option<Rc<Plan>> {
        if let Source::Running(running) = &self.source { self.fields.as_ref().map(|_| running.plan()) } else { None }
    }
}

fn encode(
    backend: &Backend,
    fields: &[ResultColumn],
    formats: &[Format],
    row: &[Datum],
    out: &mut Vec<u8>,
) -> Result<()> {
    /// The protocol's limit on a message, less its header.
    const MAX_ROW_BYTES: usize = (1 << 30) - 16;
    out.clear();
    let encoding = backend.session.settings.values().client_encoding;
    for (position, (field, value)) in fields.iter().zip(row).enumerate() {
        if value.is_null() || Format::of(formats, position) == Format::Binary {
            field.ty.send_with_length(value, backend, out)?;
        } else {
            let start = out.len();
            out.extend([0; 4]);
            field.ty.output(value, backend, out)?;
            encoding.encode_tail(out, start + 4)?;
            let length = (out.len() - start - 4) as u32;
            out[start..start + 4].copy_from_slice(&length.to_be_bytes());
        }
        if out.len() > MAX_ROW_BYTES {
            bail!(PROGRAM_LIMIT_EXCEEDED, "a result row cannot be larger than 1 GB");
        }
    }
    Ok(())
}
