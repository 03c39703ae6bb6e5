//! A statement that is ready to give its rows, all at once or a few at a time.

use std::rc::Rc;

use tuplock_base::{Result, bail};
use tuplock_types::Datum;

use crate::backend::Backend;
use crate::client::{Field, Format, Reply};
use crate::exec::Running;
use crate::prepared::{Planned, Prepared};

/// The protocol's: a prepared statement with its parameters.
pub struct Portal {
    pub prepared: Rc<Prepared>,
    pub fields: Option<Rc<[Field]>>,
    pub formats: Vec<Format>,
    /// Nothing until a command has run.
    pub cursor: Option<Cursor>,
}

pub struct Cursor {
    pub fields: Option<Rc<[Field]>>,
    source: Source,
    tag: Tag,
}

enum Source {
    /// A change gets its snapshot only when it is run.
    Planned(Rc<Planned>, Vec<Datum>),
    Running(Running),
    Stored(std::vec::IntoIter<Vec<Datum>>),
}

enum Tag {
    /// Followed by the number of rows.
    Counted(&'static str),
    Fixed(String),
}

impl Cursor {
    pub fn of_plan(backend: &Rc<Backend>, planned: Rc<Planned>, parameters: Vec<Datum>) -> Result<Cursor> {
        let (fields, verb) = (planned.fields.clone(), planned.verb);
        let source = if verb == "SELECT" {
            Source::Running(planned.start(backend, parameters)?)
        } else {
            Source::Planned(planned, parameters)
        };
        Ok(Cursor { fields, source, tag: Tag::Counted(if verb == "INSERT" { "INSERT 0" } else { verb }) })
    }

    pub fn of_rows(fields: Option<Vec<Field>>, rows: Vec<Vec<Datum>>, tag: impl Into<String>) -> Cursor {
        Cursor { fields: fields.map(Rc::from), source: Source::Stored(rows.into_iter()), tag: Tag::Fixed(tag.into()) }
    }

    /// Sends up to `limit` rows. Returns the command tag, unless there may be more.
    pub async fn fetch(
        &mut self,
        backend: &Rc<Backend>,
        formats: &[Format],
        limit: Option<u64>,
    ) -> Result<Option<String>> {
        if let Source::Planned(planned, parameters) = &mut self.source {
            let running = planned.start(backend, std::mem::take(parameters))?;
            // A change runs to its end, checks included, before any row of its RETURNING is sent.
            self.source = if self.fields.is_some() {
                Source::Stored(running.collect().await?.into_iter())
            } else {
                Source::Running(running)
            };
        }
        let (mut row, mut encoded, mut count) = (Vec::new(), Vec::new(), 0);
        while self.fields.is_none() || Some(count) != limit {
            let found = match &mut self.source {
                Source::Running(running) => running.next(&mut row).await?,
                Source::Stored(rows) => rows.next().map(|next| row = next).is_some(),
                Source::Planned(..) => false,
            };
            if !found {
                return Ok(Some(match &self.tag {
                    Tag::Counted(verb) => format!("{verb} {count}"),
                    Tag::Fixed(tag) => tag.clone(),
                }));
            }
            count += 1;
            if let Some(fields) = &self.fields {
                encode(backend, fields, formats, &row, &mut encoded)?;
                backend.stream(Reply::Row { columns: fields.len(), values: &encoded }).await?;
            }
        }
        Ok(None)
    }
}

fn encode(backend: &Backend, fields: &[Field], formats: &[Format], row: &[Datum], out: &mut Vec<u8>) -> Result<()> {
    /// The protocol's limit on a message, less its header.
    const MAX_ROW_BYTES: usize = (1 << 30) - 16;
    out.clear();
    for (position, (field, value)) in fields.iter().zip(row).enumerate() {
        if value.is_null() || Format::of(formats, position) == Format::Binary {
            field.ty.send_with_length(value, backend, out)?;
        } else {
            let start = out.len();
            out.extend([0; 4]);
            field.ty.output(value, backend, out)?;
            let length = (out.len() - start - 4) as u32;
            out[start..start + 4].copy_from_slice(&length.to_be_bytes());
        }
        if out.len() > MAX_ROW_BYTES {
            bail!(PROGRAM_LIMIT_EXCEEDED, "a result row cannot be larger than 1 GB");
        }
    }
    Ok(())
}
