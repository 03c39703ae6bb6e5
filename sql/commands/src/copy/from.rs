//! `COPY ... FROM STDIN`. Rows take the same path into the table as those of an `INSERT`.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::{BinderContext, Clause, bind, rewrite, sort_keys};
use tuplock_backend::{Backend, Reply};
use tuplock_base::{Error, Result, Severity, SqlState, bail, error};
use tuplock_catalog::{Persistence, Privileges, Relation, locks};
use tuplock_executor::table::Writers;
use tuplock_executor::{DomainChecks, Loader, RowExpressions, WritePlan, WritePlans, constraints};
use tuplock_syntax::ast::{CopyDirection, CopyStatement, QualifiedName, TriggerEvent};
use tuplock_types::{Coercion, Datum, Env, utf8};

use super::fields::Fields;
use super::input::Input;
use super::options::{Header, Layout, Options, Verbosity};
use super::{SIGNATURE, columns_of};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// How many bytes of a line or a value the context of an error shows.
const SHOWN_BYTES: usize = 100;

struct Reader<'a> {
    backend: &'a Backend,
    table: &'a Relation,
    options: &'a Options<'a>,
    columns: &'a [usize],
    never_null: Vec<bool>,
    null_if_quoted: Vec<bool>,
    input: Input<'a>,
    line: Vec<u8>,
    fields: Fields,
    rejected: u64,
}

/// A row as it was read. A column without a value gets its default.
type Values = Vec<Option<Datum>>;

pub async fn run(
    backend: &Rc<Backend>,
    statement: &CopyStatement,
    name: &QualifiedName,
    names: &[String],
) -> Result<u64> {
    let table = super::open(backend, name, locks::WRITE).await?;
    let filter = statement
        .filter
        .as_ref()
        .map(|it| bind::standalone(backend.as_ref(), it, Some(&table), Clause::CopyWhere))
        .transpose()?;
    let (columns, options) =
        (columns_of(&table, names)?, Options::new(&statement.options, CopyDirection::From, backend.client_encoding())?);
    backend.catalog().require_on_columns(backend.current_user(), &table, Privileges::INSERT, &columns)?;
    if backend.catalog().applies_policies(backend.current_user(), &table, backend.row_security())? {
        let error = error!(FEATURE_NOT_SUPPORTED, "COPY FROM not supported with row-level security");
        return Err(error.hint("Use INSERT statements instead."));
    }
    if table.persistence != Persistence::Temporary {
        backend.require_writable("COPY FROM")?;
    }
    let mut reader = Reader::new(backend, &table, &options, &columns)?;
    backend.stream(Reply::CopyIn { columns: columns.len(), format: options.format() }).await?;
    require_target(backend, &table, &options)?;

    let (width, has_filter) = (table.columns.len(), filter.is_some());
    let exprs = table.columns.iter().map(rewrite::default_value).chain(filter).collect();
    let expressions = RowExpressions::new(backend, sort_keys::on_rows(&backend.catalog(), &table, exprs)?)?;
    let (plan, view, events) = (WritePlan::new(backend, &table)?, backend.view()?, RefCell::default());
    let plans = WritePlans::new();
    let writers = Writers::open(backend, (&plan, &plans), &view, &events)?;
    writers.before_statement().await?;
    if let Some(writer) = &writers.own {
        writer.lock_indexes().await?;
    }
    let domains = DomainChecks::of(backend);
    let instead = plan.triggers.as_ref().filter(|_| !table.is_table());
    let loader = if instead.is_some() { None } else { Loader::open(backend, (&plan, &plans), &view, &events).await? };
    reader.header().await?;
    let (mut values, mut row, mut count) = (vec![None; width], Vec::new(), 0);
    while reader.next(&mut values).await? {
        if !reader.check_domains(backend, domains, &values).await? {
            values.fill(None);
            continue;
        }
        let store = async {
            row.clear();
            for (column, value) in values.iter_mut().enumerate() {
                row.push(match value.take() {
                    None if table.columns[column].default.is_some() || table.columns[column].ty.is_domain() => {
                        expressions.eval(backend, column, &[]).await?
                    }
                    None => Datum::Null,
                    Some(value) => value,
                });
            }
            let is_wanted = !has_filter || expressions.eval(backend, width, &row).await?.is_true();
            if let Some(triggers) = instead.filter(|_| is_wanted) {
                // The row counts even if a trigger declines it.
                Box::pin(triggers.for_row(backend, TriggerEvent::Insert, (None, Some(&mut row)), &[])).await?;
                count += 1;
            } else if let Some(loader) = loader.as_ref().filter(|_| is_wanted) {
                loader.insert(&row, options.freeze).await?;
                count += 1;
            } else if is_wanted && let Some(writer) = writers.admit(&mut row).await? {
                count += 1;
                let tid = writer.insert(&mut row).await?;
                if options.freeze {
                    writer.table.heap.freeze_new_row(&backend.xact, tid);
                }
            }
            backend.proc.breathe().await
        };
        // PostgreSQL makes index entries in batches, when it no longer has the line.
        store.await.map_err(|error| {
            if error.code == SqlState::UNIQUE_VIOLATION { reader.at_line(error) } else { reader.in_line(error) }
        })?;
    }
    reader.finish().await?;
    loader.into_iter().for_each(Loader::close);
    writers.after_statement().await?;
    writers.close();
    constraints::end_of_statement(backend, events.take()).await.map(|()| count)
}

fn require_target(backend: &Backend, table: &Arc<Relation>, options: &Options<'_>) -> Result<()> {
    let has_row_trigger =
        backend.catalog().triggers(table.oid).any(|it| it.for_each_row && it.events.contains(&TriggerEvent::Insert));
    if !table.is_table() && !has_row_trigger {
        let error = error!(WRONG_OBJECT_TYPE, "cannot copy to {} \"{}\"", table.noun(), table.name);
        return Err(if table.noun() == "view" {
            error.hint("To enable copying to a view, provide an INSTEAD OF INSERT trigger.")
        } else {
            error
        });
    }
    if options.freeze && table.is_partitioned() {
        bail!(FEATURE_NOT_SUPPORTED, "cannot perform COPY FREEZE on a partitioned table");
    }
    // Frozen rows cannot be rolled back, so the whole heap must go if this level aborts.
    if options.freeze && !table.store.is_some_and(|store| backend.xact.has_just_created(store)) {
        let why = "the table was not created or truncated in the current subtransaction";
        bail!(OBJECT_NOT_IN_PREREQUISITE_STATE, "cannot perform COPY FREEZE because {why}");
    }
    Ok(())
}

impl<'a> Reader<'a> {
    fn new(
        backend: &'a Backend,
        table: &'a Relation,
        options: &'a Options<'a>,
        columns: &'a [usize],
    ) -> Result<Reader<'a>> {
        let names: Vec<&str> = columns.iter().map(|column| table.columns[*column].name.as_str()).collect();
        let (never_null, null_if_quoted) =
            (options.forced("force_not_null", &names)?, options.forced("force_null", &names)?);
        let (input, line, fields) = (Input::new(backend, options), Vec::new(), Fields::default());
        Ok(Reader { backend, table, options, columns, never_null, null_if_quoted, input, line, fields, rejected: 0 })
    }

    async fn header(&mut self) -> Result<()> {
        if self.options.layout == Layout::Binary {
            if self.input.bytes(SIGNATURE.len()).await? != SIGNATURE {
                bail!(BAD_COPY_FILE_FORMAT, "COPY file signature not recognized");
            }
            if self.integer::<4>().await?.is_none_or(|flags| flags >> 16 != 0) {
                bail!(BAD_COPY_FILE_FORMAT, "unrecognized critical flags in COPY file header");
            }
            let extension = self.integer::<4>().await?.unwrap_or(0);
            return self.input.bytes(extension.unsigned_abs() as usize).await.map(drop);
        }
        if self.options.header == Header::Absent {
            return Ok(());
        }
        // A header that is missing is an empty line, which matches no column.
        self.next_line().await?;
        if self.options.header == Header::Present {
            return Ok(());
        }
        self.fields
            .split(&self.line, self.options)
            .and_then(|()| self.check_header())
            .map_err(|error| self.in_line(error))
    }

    fn check_header(&self) -> Result<()> {
        let (got, expected) = (self.fields.count(), self.columns.len());
        if got != expected {
            bail!(BAD_COPY_FILE_FORMAT, "wrong number of fields in header line: got {got}, expected {expected}");
        }
        for (position, column) in self.columns.iter().enumerate() {
            let (number, got, expected) =
                (position + 1, utf8(self.fields.value(position))?, &self.table.columns[*column].name);
            let null = &self.options.null;
            if self.fields.written(position, &self.line) == null.as_bytes() {
                bail!(
                    BAD_COPY_FILE_FORMAT,
                    "column name mismatch in header line field {number}: got null value (\"{null}\"), expected \"{expected}\""
                );
            }
            if got != expected {
                bail!(
                    BAD_COPY_FILE_FORMAT,
                    "column name mismatch in header line field {number}: got \"{got}\", expected \"{expected}\""
                );
            }
        }
        Ok(())
    }

    async fn next_line(&mut self) -> Result<bool> {
        let found =
            self.input.line(self.options, &mut self.line).await.and_then(|found| utf8(&self.line).map(|_| found));
        found.map_err(|error| self.at_line(error))
    }

    async fn next(&mut self, values: &mut Values) -> Result<bool> {
        if self.options.layout == Layout::Binary {
            self.input.line_number += 1;
            return self.binary_row(values).await.map_err(|error| self.at_line(error));
        }
        while self.next_line().await? {
            self.split().map_err(|error| self.in_line(error))?;
            if self.read_fields(values)? {
                if self.has_byte_order_mark() {
                    let message =
                        "the data begins with a byte order mark, which was stored in the first value, as on PostgreSQL";
                    self.backend.notice(error!(WARNING, "{message}").severity(Severity::Warning));
                }
                return Ok(true);
            }
            values.fill(None);
        }
        Ok(false)
    }

    fn split(&mut self) -> Result<()> {
        self.fields.split(&self.line, self.options)?;
        if self.fields.count() > self.columns.len() && !self.line.is_empty() {
            bail!(BAD_COPY_FILE_FORMAT, "extra data after last expected column");
        }
        Ok(())
    }

    /// Returns false if `ON_ERROR` lets the row be skipped.
    fn read_fields(&mut self, values: &mut Values) -> Result<bool> {
        let all = self.fields.all_as_text();
        for (position, column) in self.columns.iter().enumerate() {
            let definition = &self.table.columns[*column];
            if position == self.fields.count() {
                return Err(
                    self.in_line(error!(BAD_COPY_FILE_FORMAT, "missing data for column \"{}\"", definition.name))
                );
            }
            let (value, written, null) =
                (self.fields.value(position), self.fields.written(position, &self.line), self.options.null.as_bytes());
            if if written == null { !self.never_null[position] } else { self.null_if_quoted[position] && value == null }
            {
                values[*column] = Some(Datum::Null);
            } else if self.options.default.as_ref().is_none_or(|marker| marker.as_bytes() != written) {
                let checked = all.and_then(|all| all.get(self.fields.span(position)));
                let text = checked.map_or_else(|| utf8(value), Ok).map_err(|error| self.in_line(error))?;
                match definition.ty.input_with_typmod(text, definition.typmod, self.backend) {
                    Ok(value) => values[*column] = Some(value),
                    Err(error) => return self.reject(error, &definition.name, &shown(text.as_bytes())).map(|()| false),
                }
            } else if definition.default.is_none() {
                let error = error!(BAD_COPY_FILE_FORMAT, "unexpected default marker in COPY data");
                return Err(self.in_line(error.detail(format!("Column \"{}\" has no default value.", definition.name))));
            }
        }
        Ok(true)
    }

    /// Returns false if the row is to be skipped.
    async fn check_domains(
        &mut self,
        backend: &Rc<Backend>,
        checks: &DomainChecks,
        values: &[Option<Datum>],
    ) -> Result<bool> {
        let table = self.table;
        for (column, value) in table.columns.iter().zip(values).filter(|(column, _)| column.ty.may_hold_domain()) {
            let Some(value) = value else { continue };
            match checks.run(backend, column.ty, value).await {
                Ok(()) => {}
                Err(error) if value.is_null() && self.options.rejects.is_none() => {
                    let line = self.input.line_number;
                    return Err(
                        error.context(format!("COPY {}, line {line}, column {}: null input", table.name, column.name))
                    );
                }
                Err(error) if matches!(error.code, SqlState::CHECK_VIOLATION | SqlState::NOT_NULL_VIOLATION) => {
                    let text = value.non_null().map(|value| column.ty.to_text(value, self.backend)).transpose()?;
                    return self
                        .reject(error, &column.name, &shown(text.unwrap_or_default().as_bytes()))
                        .map(|()| false);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }

    fn reject(&mut self, mut error: Error, column: &str, value: &str) -> Result<()> {
        let (table, line) = (&self.table.name, self.input.line_number);
        if let Some(limit) = self.options.rejects {
            self.rejected += 1;
            if self.options.verbosity == Verbosity::Verbose {
                let notice = format!(
                    "skipping row due to data type incompatibility at line {line} for column \"{column}\": \"{value}\""
                );
                self.backend.notice(Error::notice(notice).context(format_args!("COPY {table}")));
            }
            if self.rejected <= limit {
                return Ok(());
            }
            error = error!(
                INVALID_TEXT_REPRESENTATION,
                "skipped more than REJECT_LIMIT ({limit}) rows due to data type incompatibility"
            );
        }
        Err(self.explained(error).context(format_args!("COPY {table}, line {line}, column {column}: \"{value}\"")))
    }

    async fn integer<const BYTES: usize>(&mut self) -> Result<Option<i32>> {
        let bytes = self.input.bytes(BYTES).await?;
        let signed =
            |first: &u8| bytes[1..].iter().fold(i32::from(*first as i8), |value, byte| value << 8 | i32::from(*byte));
        Ok(bytes.first().filter(|_| bytes.len() == BYTES).map(signed))
    }

    async fn binary_row(&mut self, values: &mut Values) -> Result<bool> {
        let Some(count) = self.integer::<2>().await?.filter(|count| *count != -1) else { return Ok(false) };
        if count as usize != self.columns.len() {
            bail!(BAD_COPY_FILE_FORMAT, "row field count is {count}, expected {}", self.columns.len());
        }
        let cut_short = || error!(BAD_COPY_FILE_FORMAT, "unexpected EOF in COPY data");
        for column in self.columns {
            let definition = &self.table.columns[*column];
            let value = match self.integer::<4>().await?.ok_or_else(cut_short)? {
                -1 => Datum::Null,
                length @ 0.. => {
                    let bytes = Some(self.input.bytes(length as usize).await?).filter(|it| it.len() == length as usize);
                    definition.ty.receive(bytes.ok_or_else(cut_short)?, self.backend)?
                }
                _ => bail!(BAD_COPY_FILE_FORMAT, "invalid field size"),
            };
            values[*column] = Some(definition.ty.apply_typmod(value, definition.typmod, Coercion::Assignment)?);
        }
        Ok(true)
    }

    async fn finish(&mut self) -> Result<()> {
        if self.rejected > 0 && self.options.verbosity != Verbosity::Silent {
            let rows = if self.rejected == 1 { "row was" } else { "rows were" };
            self.backend
                .notice(Error::notice(format!("{} {rows} skipped due to data type incompatibility", self.rejected)));
        }
        self.input.finish().await
    }

    fn has_byte_order_mark(&self) -> bool {
        self.input.line_number == 1 && self.line.starts_with(BYTE_ORDER_MARK)
    }

    /// Adds a hint about a byte order mark, which is invisible in a message and which PostgreSQL takes for data.
    fn explained(&self, error: Error) -> Error {
        if self.has_byte_order_mark() {
            error.hint("The data begins with a byte order mark. Save the file as UTF-8 without one.")
        } else {
            error
        }
    }

    fn at_line(&self, error: Error) -> Error {
        error.context(format_args!("COPY {}, line {}", self.table.name, self.input.line_number))
    }

    fn in_line(&self, error: Error) -> Error {
        if self.options.layout == Layout::Binary {
            return self.at_line(error);
        }
        self.explained(error).context(format_args!(
            "COPY {}, line {}: \"{}\"",
            self.table.name,
            self.input.line_number,
            shown(&self.line)
        ))
    }
}

fn shown(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN_BYTES + 4)]);
    if text.len() > SHOWN_BYTES {
        format!("{}...", &text[..text.floor_char_boundary(SHOWN_BYTES)])
    } else {
        text.into()
    }
}
