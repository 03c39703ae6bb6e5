//! Dispatches PL/pgSQL statements, and runs conditions and loops.

use futures_util::future::LocalBoxFuture;
use tuplock_base::{Error, Result, SqlState, bail, error};
use tuplock_commands::transaction;
use tuplock_executor::routine::value::Value;
use tuplock_syntax::ast;
use tuplock_syntax::plpgsql::{Body, Jump, Loop, Sql, Statement, StatementKind, Target};
use tuplock_types::{Array, Datum, Type};

use super::Frame;
use super::query::blame;
use crate::routine::{RoutineState, Transactions};

/// How a statement ended.
pub enum Flow {
    Next,
    Return(Value),
    Jump(Jump, Option<String>),
}

/// The body of a loop, and the state of its rounds so far.
pub struct Repetition<'a> {
    label: &'a Option<String>,
    body: &'a Body,
    /// The way in which the loop ends.
    flow: Flow,
    has_run: bool,
}

impl<'a> Frame<'a> {
    pub(super) async fn body(&mut self, body: &'a Body) -> Result<Flow> {
        self.backend.proc.breathe().await?;
        for statement in body {
            match self.statement(statement).await? {
                Flow::Next => {}
                other => return Ok(other),
            }
        }
        Ok(Flow::Next)
    }

    /// After an error, the frame's place is still that of the statement that failed.
    pub(super) fn statement<'s>(&'s mut self, statement: &'a Statement) -> LocalBoxFuture<'s, Result<Flow>> {
        Box::pin(async move {
            let outer = self.place.at.replace((statement.line, statement.name));
            let flow = self.dispatch(&statement.kind).await?;
            self.place.at.set(outer);
            Ok(flow)
        })
    }

    async fn dispatch(&mut self, kind: &'a StatementKind) -> Result<Flow> {
        use StatementKind::*;
        match kind {
            Block(block) => return Box::pin(self.block(block)).await,
            Assign(target, sql) => {
                let value = self.eval(sql).await?;
                // PostgreSQL finds a missing field, or casts a constant, while it plans the statement.
                let is_planned = |error: &Error| error.code == SqlState::UNDEFINED_COLUMN || is_literal(sql);
                let outcome = self.assign(target, value).await;
                outcome.map_err(|error| {
                    if is_planned(&error) && error.code != SqlState::NULL_VALUE_NOT_ALLOWED {
                        blame(error, sql.kind, &sql.text)
                    } else {
                        error
                    }
                })?;
            }
            If { operand, branches, otherwise } => {
                if let Some((variable, operand)) = operand {
                    self.define(*variable, self.eval(operand).await?)?;
                }
                for (condition, body) in branches {
                    if self.holds(condition).await? {
                        return self.body(body).await;
                    }
                }
                let missing = || error!(CASE_NOT_FOUND, "case not found").hint("CASE statement is missing ELSE part.");
                return self.body(otherwise.as_ref().ok_or_else(missing)?).await;
            }
            Loop { label, kind, body } => {
                return Box::pin(self.any_loop(kind, Repetition { label, body, flow: Flow::Next, has_run: false }))
                    .await;
            }
            Jump { condition: Some(condition), .. } if !self.holds(condition).await? => {}
            Jump { jump, label, .. } => return Ok(Flow::Jump(*jump, label.clone())),
            Return(None) => return Ok(Flow::Return(Value::NULL)),
            Return(Some(value)) => return self.eval(value).await.map(Flow::Return),
            ReturnNext(None) => self.results.push(self.outputs()?),
            ReturnNext(Some(value)) => {
                let value = self.eval(value).await?;
                self.results.push(Box::pin(self.result(value, "wrong record type supplied in RETURN NEXT")).await?);
            }
            ReturnQuery(command) => Box::pin(self.return_query(command)).await?,
            Raise(raise) => Box::pin(self.raise(raise)).await?,
            Assert { condition, message } => Box::pin(self.assert(condition, message.as_ref())).await?,
            Run { command, into } => Box::pin(self.run_command(command, into.as_ref())).await?,
            Perform(sql) => Box::pin(self.perform(sql)).await?,
            Call(sql) => Box::pin(self.call_routine(sql)).await?,
            Diagnostics(items) => Box::pin(self.diagnostics(items)).await?,
            Open { cursor, how } => Box::pin(self.open(*cursor, how)).await?,
            Fetch { cursor, direction, count, targets } => {
                Box::pin(self.fetch(*cursor, *direction, count, targets)).await?
            }
            Close(cursor) => self.close(*cursor)?,
            EndTransaction { commit, chain } => Box::pin(self.end_transaction(*commit, *chain)).await?,
        }
        Ok(Flow::Next)
    }

    /// Runs the body once, and says whether the loop goes on.
    pub(super) async fn repeat(&mut self, repetition: &mut Repetition<'a>) -> Result<bool> {
        repetition.has_run = true;
        match self.body(repetition.body).await? {
            Flow::Next => Ok(true),
            Flow::Jump(jump, label) if label.is_none() || label == *repetition.label => Ok(jump == Jump::Continue),
            other => {
                repetition.flow = other;
                Ok(false)
            }
        }
    }

    async fn any_loop(&mut self, kind: &'a Loop, mut repetition: Repetition<'a>) -> Result<Flow> {
        let each = &mut repetition;
        match kind {
            Loop::Forever => while self.repeat(each).await? {},
            Loop::While(condition) => while self.holds(condition).await? && self.repeat(each).await? {},
            Loop::Range { variable, from, to, step, reverse } => {
                let (from, to) = (self.bound(from, "lower bound").await?, self.bound(to, "upper bound").await?);
                let step = if let Some(step) = step { self.bound(step, "BY value").await? } else { 1 };
                if step <= 0 {
                    bail!(INVALID_PARAMETER_VALUE, "BY value of FOR loop must be greater than zero");
                }
                let (step, mut next) = (if *reverse { -step } else { step }, from);
                while if *reverse { next >= to } else { next <= to } {
                    self.define(*variable, Value::new(next, Type::INT4))?;
                    if !self.repeat(each).await? {
                        break;
                    }
                    next += step;
                }
            }
            Loop::Rows { targets, command } => Box::pin(self.for_rows(targets, command, each)).await?,
            Loop::Cursor { record, cursor, arguments } => {
                Box::pin(self.for_cursor(*record, *cursor, arguments, each)).await?
            }
            Loop::Elements { targets, slice, array } => {
                Box::pin(self.for_elements(targets, *slice, array, each)).await?
            }
        }
        if !matches!(kind, Loop::Forever | Loop::While(_)) {
            self.set_found(repetition.has_run);
        }
        Ok(repetition.flow)
    }

    async fn bound(&self, sql: &Sql, what: &str) -> Result<i64> {
        self.integer(sql)
            .await?
            .map(i64::from)
            .ok_or_else(|| error!(NULL_VALUE_NOT_ALLOWED, "{what} of FOR loop cannot be null"))
    }

    async fn for_elements(
        &mut self,
        targets: &[Target],
        slice: usize,
        array: &Sql,
        each: &mut Repetition<'a>,
    ) -> Result<()> {
        let Value { datum, ty } = self.eval(array).await?;
        let array = match &datum {
            Datum::Null => bail!(NULL_VALUE_NOT_ALLOWED, "FOREACH expression must not be null"),
            Datum::Array(array) => array,
            _ => bail!(DATATYPE_MISMATCH, "FOREACH expression must yield an array, not type {ty}"),
        };
        let dimensions = array.dimensions();
        let Some(inner) = dimensions.len().checked_sub(slice).map(|outer| &dimensions[outer..]) else {
            bail!(ARRAY_SUBSCRIPT_ERROR, "slice dimension ({slice}) is out of the valid range 0..{}", dimensions.len());
        };
        let holds_array =
            matches!(targets, [only] if only.path.is_empty() && self.slots[only.variable].shape.ty.element().is_some());
        match (slice > 0, holds_array) {
            (true, false) => bail!(DATATYPE_MISMATCH, "FOREACH ... SLICE loop variable must be of an array type"),
            (false, true) => bail!(DATATYPE_MISMATCH, "FOREACH loop variable must not be of an array type"),
            _ => {}
        }
        let lengths: Vec<usize> = inner.iter().map(|it| (it.upper() - it.lower + 1) as usize).collect();
        for values in array.values().chunks(lengths.iter().product::<usize>().max(1)) {
            match (targets, nest(array.element(), values, &lengths)?) {
                ([only], item) => {
                    self.assign(only, Value::new(item, if slice > 0 { ty } else { array.element() })).await?
                }
                (_, Datum::Record(row)) => {
                    self.assign_row(targets, &row.fields().into(), Some(row.values().to_vec())).await?
                }
                (_, Datum::Null) => self.assign_row(targets, &[].into(), None).await?,
                _ => bail!(DATATYPE_MISMATCH, "cannot assign non-composite value to a row variable"),
            }
            if !self.repeat(each).await? {
                break;
            }
        }
        Ok(())
    }

    /// Commits or rolls back, and begins the next transaction at once.
    async fn end_transaction(&mut self, commit: bool, chain: bool) -> Result<()> {
        let backend = self.backend;
        if self.call.transactions == Transactions::Fixed {
            bail!(INVALID_TRANSACTION_TERMINATION, "invalid transaction termination");
        }
        if backend.transaction.depth() > 0 {
            let verb = if commit { "commit" } else { "roll back" };
            bail!(INVALID_TRANSACTION_TERMINATION, "cannot {verb} while a subtransaction is active");
        }
        let (modes, loops) =
            (backend.session.settings.transaction(), RoutineState::of(backend).plpgsql.loops.borrow().clone());
        for portal in loops {
            portal.hold().await?;
        }
        let outcome = if commit { transaction::commit(backend).await } else { Ok(()) };
        transaction::abort(backend);
        // The new transaction starts now, though its statement started earlier.
        backend.begin_at(backend.engine.clock.now());
        backend.apply_settings();
        outcome.and_then(|()| if chain { crate::session::restore_modes(backend, modes) } else { Ok(()) })
    }
}

fn is_literal(sql: &Sql) -> bool {
    let ast::Statement::Query(query) = &sql.statement else { return false };
    matches!(&query.body, ast::QueryBody::Select(select) if select.targets.iter().all(|it| matches!(it.expr.kind, ast::ExprKind::Literal(_))))
}

/// Builds an array whose dimensions have these lengths. With no lengths, it returns the single value.
fn nest(element: Type, values: &[Datum], lengths: &[usize]) -> Result<Datum> {
    Ok(match lengths {
        [] => values[0].clone(),
        [_] => Array::new(element, values.to_vec()).into(),
        [length, inner @ ..] => {
            let items = values.chunks(values.len() / length).map(|item| nest(element, item, inner));
            Array::nest(element, &items.collect::<Result<Vec<_>>>()?)?.into()
        }
    })
}
