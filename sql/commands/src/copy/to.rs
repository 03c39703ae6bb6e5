//! `COPY ... TO STDOUT`. A table is copied as the query that selects its columns.

use std::rc::Rc;

use tuplock_analyze::Parameters;
use tuplock_backend::{Backend, Reply, ResultColumn};
use tuplock_base::{Result, bail, error};
use tuplock_catalog::locks;
use tuplock_catalog::tree::{Expr, From, Query, Table, Target, Var};
use tuplock_executor::{Planned, prepared};
use tuplock_syntax::ast::{CopyDirection, CopyStatement, CopySubject, QualifiedName};
use tuplock_types::{Datum, Env, Type};

use super::options::{Header, Layout, Options};
use super::{SIGNATURE, columns_of, fields};

pub async fn run(backend: &Rc<Backend>, statement: &CopyStatement) -> Result<u64> {
    let planned = match &statement.subject {
        CopySubject::Table { name, columns } => table_query(backend, name, columns).await?,
        CopySubject::Statement(query) => {
            prepared::analyze(backend, query, &mut Parameters::default()).await?.for_copy()?.plan(backend).await?
        }
    };
    let options = Options::new(&statement.options, CopyDirection::To, backend.client_encoding())?;
    let Some(fields) = &planned.fields else { bail!(FEATURE_NOT_SUPPORTED, "COPY query must have a RETURNING clause") };
    let names: Vec<&str> = fields.iter().map(|field| field.name.as_str()).collect();
    let mut encoder = Encoder {
        backend,
        quoted: options.forced("force_quote", &names)?,
        options: &options,
        line: Vec::new(),
        value: Vec::new(),
    };
    let (mut running, mut row, mut count) = (planned.start(backend, Vec::new())?, Vec::new(), 0);

    backend.stream(Reply::CopyOut { columns: fields.len(), format: options.format() }).await?;
    if options.layout == Layout::Binary {
        // The header has no flags and no extension.
        encoder.line.extend(SIGNATURE.iter().chain(&[0; 8]));
    } else if options.header == Header::Present {
        encoder.push_line(names.iter().map(|name| (Type::TEXT, Datum::text(name), false)))?;
        encoder.send().await?;
    }
    while running.next(&mut row).await? {
        encoder.push_row(fields, &mut row)?;
        encoder.send().await?;
        count += 1;
    }
    if options.layout == Layout::Binary {
        encoder.line.extend((-1i16).to_be_bytes());
        encoder.send().await?;
    }
    backend.stream(Reply::CopyDone).await.map(|()| count)
}

/// PostgreSQL does not plan the copy of a table, so this query locks no index, unless policies apply to it.
async fn table_query(backend: &Backend, name: &QualifiedName, columns: &[String]) -> Result<Planned> {
    let table = super::open(backend, name, locks::SELECT).await?;
    let positions = columns_of(&table, columns)?;
    if table.is_partitioned() {
        let error = error!(WRONG_OBJECT_TYPE, "cannot copy from partitioned table \"{}\"", table.name);
        return Err(error.hint("Try the COPY (SELECT ...) TO variant."));
    }
    if !table.has_heap() && table.noun() != "table" {
        let error = error!(WRONG_OBJECT_TYPE, "cannot copy from {} \"{}\"", table.noun(), table.name);
        return Err(if table.noun() == "view" || table.is_foreign() {
            error.hint("Try the COPY (SELECT ...) TO variant.")
        } else {
            error
        });
    }
    let select = prepared::analyze_with(backend, |analysis| {
        let source = analysis.new_source();
        let target = |column: &usize| {
            let definition = &table.columns[*column];
            Target::new(&definition.name, Expr::var(Var { source, column: *column }, definition.ty, definition.typmod))
        };
        let from = From::Table(Table { only: true, ..Table::read(source, table.oid) });
        Ok(Query::new(analysis.new_source(), from, positions.iter().map(target).collect()))
    });
    let select = select.await?;
    if backend.catalog().restricts_rows(backend.current_user(), &table) {
        select.plan(backend).await
    } else {
        select.plan_without_index_locks(backend)
    }
}

struct Encoder<'a> {
    backend: &'a Backend,
    options: &'a Options<'a>,
    quoted: Vec<bool>,
    line: Vec<u8>,
    value: Vec<u8>,
}

impl Encoder<'_> {
    fn push_row(&mut self, fields: &[ResultColumn], row: &mut Vec<Datum>) -> Result<()> {
        if self.options.layout == Layout::Binary {
            self.line.extend((fields.len() as i16).to_be_bytes());
            return fields
                .iter()
                .zip(row)
                .try_for_each(|(field, value)| field.ty.send_with_length(value, self.backend, &mut self.line));
        }
        let quoted = std::mem::take(&mut self.quoted);
        let pushed = self.push_line(
            fields.iter().zip(row.drain(..)).zip(&quoted).map(|((field, value), quoted)| (field.ty, value, *quoted)),
        );
        self.quoted = quoted;
        pushed
    }

    fn push_line(&mut self, values: impl ExactSizeIterator<Item = (Type, Datum, bool)>) -> Result<()> {
        let is_alone = values.len() == 1;
        for (position, (ty, value, is_forced)) in values.enumerate() {
            self.line.extend((position > 0).then_some(self.options.delimiter));
            if value.is_null() {
                self.line.extend(self.options.null.as_bytes());
                continue;
            }
            self.value.clear();
            ty.output(&value, self.backend, &mut self.value)?;
            // If `\.` stood alone on its line unquoted, it would end the data.
            fields::write(&self.value, self.options, is_forced || is_alone && self.value == b"\\.", &mut self.line);
        }
        self.line.push(b'\n');
        self.options.encoding.encode_tail(&mut self.line, 0)
    }

    async fn send(&mut self) -> Result<()> {
        self.backend.stream(Reply::CopyData(&self.line)).await?;
        self.line.clear();
        Ok(())
    }
}
