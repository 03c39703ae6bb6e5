//! Cursors, and loops over rows. A `refcursor` holds the name of one of the session's portals.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_base::{Result, bail, error};
use tuplock_executor::portal::Options;
use tuplock_executor::routine::value::Value;
use tuplock_executor::{Portal, Portals, prepared};
use tuplock_syntax::ast::{FetchDirection, Statement};
use tuplock_syntax::plpgsql::{Command, Count, Open, Sql, SqlKind, Target};
use tuplock_types::{Datum, Type};

use super::Frame;
use super::control::Repetition;
use super::query::{Started, blame};
use super::variable::fields_of;
use crate::routine::{Arguments, RoutineState, Transactions};

/// A loop over a query reads the first number of rows before its first round, and then the second number at a time. So
/// it locks rows ahead of the current one.
const PREFETCH: (i64, i64) = (10, 50);

impl<'a> Frame<'a> {
    pub(super) fn cursor_name(&self, variable: usize) -> Result<String> {
        let null = || error!(NULL_VALUE_NOT_ALLOWED, "cursor variable \"{}\" is null", self.variable(variable).name);
        self.written_name(variable)?.ok_or_else(null)
    }

    fn written_name(&self, variable: usize) -> Result<Option<String>> {
        if self.slots[variable].shape.ty != Type::REFCURSOR {
            bail!(
                DATATYPE_MISMATCH,
                "variable \"{}\" must be of type cursor or refcursor",
                self.variable(variable).name
            );
        }
        self.slots[variable].get().text(self.backend)
    }

    fn unused_name(&self) -> String {
        let count = &RoutineState::of(self.backend).plpgsql.unnamed_portals;
        let mut names = std::iter::repeat_with(|| format!("<unnamed portal {}>", count.replace(count.get() + 1) + 1));
        names.find(|name| Portals::of(self.backend).get(name).is_none()).unwrap_or_default()
    }

    pub(super) async fn open(&mut self, variable: usize, how: &Open) -> Result<()> {
        match how {
            Open::Bound(arguments) => self.open_bound(variable, arguments).await,
            Open::For { command: Command::Static(sql), scroll } => {
                self.open_query(variable, &sql.statement, &sql.text, self.arguments(sql), *scroll).await
            }
            Open::For { command: Command::Dynamic { text, arguments }, scroll } => {
                let (text, statements, arguments) = self.dynamic(text, arguments).await?;
                let [statement] = &statements[..] else {
                    bail!(INVALID_CURSOR_DEFINITION, "cannot open multi-query plan as cursor");
                };
                self.open_query(variable, statement, &text, arguments, *scroll).await
            }
        }
    }

    async fn open_bound(&mut self, variable: usize, arguments: &[Sql]) -> Result<()> {
        let Some(cursor) = &self.compiled.program.variables[variable].cursor else { return Ok(()) };
        for (&parameter, argument) in cursor.parameters.iter().zip(arguments) {
            self.reset(parameter)?;
            self.set(parameter, self.eval(argument).await?).await?;
        }
        let query = &cursor.query;
        self.open_query(variable, &query.statement, &query.text, self.arguments(query), cursor.scroll).await
    }

    /// Opens a cursor for a query. A variable that names no cursor yet gets a new name.
    async fn open_query(
        &mut self,
        variable: usize,
        statement: &Statement,
        text: &Arc<str>,
        arguments: Arguments,
        scroll: Option<bool>,
    ) -> Result<()> {
        let (backend, name) = (self.backend, self.written_name(variable)?.unwrap_or_else(|| self.unused_name()));
        if Portals::of(backend).get(&name).is_some() {
            bail!(DUPLICATE_CURSOR, "cursor \"{name}\" already in use");
        }
        let open = async {
            if !matches!(statement, Statement::Query(_)) {
                let cursor = self.runner.start(statement, text, &Default::default(), arguments).await?;
                return self
                    .portal(&name, Started { cursor, text: text.clone(), tag: statement.tag(), arguments: None });
            }
            let analyzed = prepared::analyze_in(backend, statement, Some(&arguments.variables)).await?;
            Portal::open(
                backend,
                &name,
                text.clone(),
                Options { scroll, ..Options::default() },
                analyzed,
                arguments.values,
            )
            .await
        };
        Portals::of(backend).add(Box::pin(open).await.map_err(|error| blame(error, SqlKind::Statement, text))?);
        self.slots[variable].put(Value::new(name, Type::REFCURSOR));
        Ok(())
    }

    fn portal(&self, name: &str, Started { cursor, text, tag, .. }: Started) -> Result<Portal> {
        if cursor.fields.is_none() {
            bail!(INVALID_CURSOR_DEFINITION, "cannot open {tag} query as cursor");
        }
        Ok(Portal::new(self.backend, name, text, Some(cursor)))
    }

    /// With no targets, this only moves the cursor.
    pub(super) async fn fetch(
        &mut self,
        variable: usize,
        direction: fn(i64) -> FetchDirection,
        count: &Count,
        targets: &[Target],
    ) -> Result<()> {
        let portal = Portals::of(self.backend).cursor(&self.cursor_name(variable)?)?;
        let null = || error!(NULL_VALUE_NOT_ALLOWED, "relative or absolute cursor position is null");
        let direction = direction(match count {
            Count::Fixed(count) => *count,
            Count::Computed(count) => self.integer(count).await?.ok_or_else(null)?.into(),
        });
        if targets.is_empty() {
            self.row_count = portal.skip(self.backend, direction).await?;
        } else {
            let row = portal.fetch(self.backend, direction).await?.pop();
            self.row_count = row.is_some().into();
            self.assign_row(targets, &fields_of(portal.fields.as_deref().unwrap_or_default()), row).await?;
        }
        self.set_found(self.row_count > 0);
        Ok(())
    }

    pub(super) fn close(&self, variable: usize) -> Result<()> {
        let portals = Portals::of(self.backend);
        let portal = portals.cursor(&self.cursor_name(variable)?)?;
        if RoutineState::of(self.backend).plpgsql.loops.borrow().iter().any(|it| Rc::ptr_eq(it, &portal)) {
            bail!(INVALID_CURSOR_STATE, "cannot drop pinned portal \"{}\"", portal.name);
        }
        portals.close(&portal.name);
        Ok(())
    }

    pub(super) async fn for_rows(
        &mut self,
        targets: &[Target],
        command: &Command,
        each: &mut Repetition<'a>,
    ) -> Result<()> {
        let (started, name) = (self.start(command).await?, self.unused_name());
        Portals::of(self.backend).add(self.portal(&name, started)?);
        self.for_portal(
            &name,
            targets,
            if self.call.transactions == Transactions::Fixed { PREFETCH } else { (1, 1) },
            each,
        )
        .await
    }

    pub(super) async fn for_cursor(
        &mut self,
        record: usize,
        variable: usize,
        arguments: &[Sql],
        each: &mut Repetition<'a>,
    ) -> Result<()> {
        let before: Datum = self.slots[variable].value.clone();
        self.open_bound(variable, arguments).await?;
        self.reset(record)?;
        self.for_portal(&self.cursor_name(variable)?, &[Target { variable: record, path: Vec::new() }], (1, 1), each)
            .await?;
        self.slots[variable].value = before;
        Ok(())
    }

    /// Loops over the rows of a portal, and closes the portal afterwards.
    async fn for_portal(
        &mut self,
        name: &str,
        targets: &[Target],
        (first, later): (i64, i64),
        each: &mut Repetition<'a>,
    ) -> Result<()> {
        let (backend, portal) = (self.backend, Portals::of(self.backend).cursor(name)?);
        let (fields, loops) =
            (fields_of(portal.fields.as_deref().unwrap_or_default()), &RoutineState::of(backend).plpgsql.loops);
        loops.borrow_mut().push(portal.clone());
        let outcome = async {
            let mut rows = portal.fetch(backend, FetchDirection::Forward(first)).await?;
            if rows.is_empty() {
                return self.assign_row(targets, &fields, None).await;
            }
            while !rows.is_empty() {
                for row in rows {
                    self.assign_row(targets, &fields, Some(row)).await?;
                    if !self.repeat(each).await? {
                        return Ok(());
                    }
                }
                rows = portal.fetch(backend, FetchDirection::Forward(later)).await?;
            }
            Ok(())
        }
        .await;
        loops.borrow_mut().pop();
        Portals::of(backend).close(name);
        outcome
    }
}
