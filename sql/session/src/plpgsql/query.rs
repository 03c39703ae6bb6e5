//! Expressions and SQL statements, with the variables that they read and fill.

use std::borrow::Cow;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::Variables;
use tuplock_analyze::bind::{self, Name};
use tuplock_base::{Error, Result, bail, error};
use tuplock_executor::Cursor;
use tuplock_executor::routine::result::call_fields;
use tuplock_executor::routine::value::{Value, convert};
use tuplock_syntax::ast::{self, ExprKind, Statement, TableAsForm};
use tuplock_syntax::plpgsql::{Command, Into, Sql, SqlKind, Step, Target};
use tuplock_types::{Datum, Env, Record, Type, Typmod};

use super::Frame;
use super::variable::fields_of;
use crate::routine::{self, Arguments, Plans};

/// A statement whose rows are yet to be read.
pub struct Started {
    pub cursor: Cursor,
    pub text: Arc<str>,
    pub tag: &'static str,
    pub arguments: Option<Arguments>,
}

/// Adds to an error the SQL that caused it.
pub fn blame(mut error: Error, kind: SqlKind, text: &str) -> Error {
    // PostgreSQL reports no position for a record that has no fields yet.
    error.position = error.position.filter(|_| error.code != tuplock_base::SqlState::OBJECT_NOT_IN_PREREQUISITE_STATE);
    if let Some(at) = &mut error.position {
        *at = at.saturating_sub(kind.prefix().len() as u32);
        return error.within_query(text);
    }
    let noun = match kind {
        SqlKind::Statement => "SQL statement",
        SqlKind::Expression => "PL/pgSQL expression",
        SqlKind::Assignment => "PL/pgSQL assignment",
    };
    error.context(format_args!("{noun} \"{text}\""))
}

fn table_name(name: &str, rows: &Datum) -> Name {
    Name::Table(name.into(), rows.as_array().values().len())
}

impl Frame<'_> {
    pub(super) fn arguments(&self, sql: &Sql) -> Arguments {
        let tables = self.call.trigger.map_or(&[][..], |invocation| &invocation.tables);
        let names = self.compiled.sites[sql.id].0.get_or_init(|| {
            let mentions = sql.mentions.iter().map(|it| Name::Value { label: it.label.clone(), name: it.name.clone() });
            mentions.chain(tables.iter().map(|(name, _, rows)| table_name(name, rows))).collect()
        });
        let slots =
            sql.mentions.iter().map(|it| &self.slots[it.variable]).map(|slot| (slot.shape.clone(), slot.value.clone()));
        let (shapes, values) = slots.chain(tables.iter().map(|(_, shape, rows)| (shape.clone(), rows.clone()))).unzip();
        let on_conflict = self.compiled.program.on_conflict;
        Arguments { variables: Variables { names: names.clone(), shapes, on_conflict, constants: None }, values }
    }

    pub(super) async fn eval(&self, sql: &Sql) -> Result<Value> {
        if let Some(variable) = sql.variable {
            return Ok(self.slots[variable].get());
        }
        let blamed = |error| blame(error, sql.kind, &sql.text);
        let start = self.runner.start(&sql.statement, &sql.text, &self.compiled.sites[sql.id].1, self.arguments(sql));
        let mut cursor = Box::pin(start).await.map_err(blamed)?;
        let is_simple = cursor.reads_nothing();
        let blamed = |error| if is_simple { error } else { blamed(error) };
        let query = |error: Error| error.context(format_args!("query: {}", sql.text));
        let ty = match cursor.fields.as_deref().unwrap_or_default() {
            [only] => only.ty,
            all if sql.kind == SqlKind::Assignment => {
                return Err(blamed(error!(SYNTAX_ERROR, "assignment source returned {} columns", all.len())));
            }
            all => return Err(query(error!(SYNTAX_ERROR, "query returned {} columns", all.len()))),
        };
        let datum = cursor.read().await.map_err(blamed)?.and_then(|mut row| row.pop()).unwrap_or_default();
        if !is_simple && cursor.read().await.map_err(blamed)?.is_some() {
            return Err(query(error!(CARDINALITY_VIOLATION, "query returned more than one row")));
        }
        Ok(Value { datum, ty })
    }

    async fn eval_as(&self, sql: &Sql, ty: Type) -> Result<Datum> {
        convert(self.backend, self.eval(sql).await?, ty, Typmod::NONE).await
    }

    pub(super) async fn holds(&self, condition: &Sql) -> Result<bool> {
        Ok(self.eval_as(condition, Type::BOOL).await?.is_true())
    }

    pub(super) async fn integer(&self, sql: &Sql) -> Result<Option<i32>> {
        Ok(self.eval_as(sql, Type::INT4).await?.non_null().map(|it| it.as_int() as i32))
    }

    pub(super) async fn text(&self, sql: &Sql) -> Result<Option<String>> {
        self.eval(sql).await?.text(self.backend)
    }

    /// Runs a part of an SQL statement, which the context of a notice or an error then names.
    pub(super) async fn within<T>(&self, text: &Arc<str>, part: impl Future<Output = Result<T>>) -> Result<T> {
        self.place.statement.replace(Some(text.clone()));
        let outcome = part.await;
        self.place.statement.take();
        outcome.map_err(|error| blame(error, SqlKind::Statement, text))
    }

    pub(super) async fn start_static(&self, sql: &Sql) -> Result<Started> {
        let (statement, fresh) = (self.with_cursor_name(sql)?, Plans::default());
        let plans = if let Cow::Borrowed(_) = statement { &self.compiled.sites[sql.id].1 } else { &fresh };
        let arguments = self.compiled.program.print_strict_params.then(|| self.arguments(sql));
        let cursor = self
            .within(&sql.text, Box::pin(self.runner.start(&statement, &sql.text, plans, self.arguments(sql))))
            .await?;
        Ok(Started { cursor, text: sql.text.clone(), tag: statement.tag(), arguments })
    }

    /// `WHERE CURRENT OF` names a variable, which holds the name of the cursor.
    fn with_cursor_name<'s>(&self, sql: &'s Sql) -> Result<Cow<'s, Statement>> {
        let filter = match &sql.statement {
            Statement::Update(it) => &it.filter,
            Statement::Delete(it) => &it.filter,
            _ => &None,
        };
        let Some(ast::Expr { kind: ExprKind::CurrentOf(name), at }) = filter else {
            return Ok(Cow::Borrowed(&sql.statement));
        };
        let Some(mention) = sql.mentions.iter().find(|it| it.name == *name) else {
            return Ok(Cow::Borrowed(&sql.statement));
        };
        let named = Some(ast::Expr { kind: ExprKind::CurrentOf(self.cursor_name(mention.variable)?), at: *at });
        let mut statement = sql.statement.clone();
        match &mut statement {
            Statement::Update(it) => it.filter = named,
            Statement::Delete(it) => it.filter = named,
            _ => {}
        }
        Ok(Cow::Owned(statement))
    }

    /// Returns the string of an `EXECUTE`, the statements in it, and the arguments that they may read.
    pub(super) async fn dynamic(&self, text: &Sql, using: &[Sql]) -> Result<(Arc<str>, Vec<Statement>, Arguments)> {
        let null = || error!(NULL_VALUE_NOT_ALLOWED, "query string argument of EXECUTE is null");
        let (text, mut values) = (Arc::<str>::from(self.text(text).await?.ok_or_else(null)?), Vec::new());
        for argument in using {
            values.push(self.eval(argument).await?);
        }
        let mut arguments = Arguments::numbered(self.backend, values)?;
        for (name, shape, rows) in self.call.trigger.iter().flat_map(|invocation| &invocation.tables) {
            let variables = &mut arguments.variables;
            variables.names = variables.names.iter().cloned().chain([table_name(name, rows)]).collect::<Rc<_>>();
            variables.shapes.push(shape.clone());
            arguments.values.push(rows.clone());
        }
        let parsed = tuplock_syntax::parse_with(&text, self.backend.string_syntax())
            .map_err(|error| blame(error, SqlKind::Statement, &text))?;
        parsed.notices.into_iter().for_each(|notice| self.backend.notice(notice));
        Ok((text, parsed.statements.into_iter().map(|it| it.statement).collect(), arguments))
    }

    /// Starts a command. If its string has several statements, all but the last run to completion.
    pub(super) async fn start(&self, command: &Command) -> Result<Started> {
        let (text, statements, arguments) = match command {
            Command::Static(Sql { statement: Statement::Transaction(_), .. }) => {
                bail!(FEATURE_NOT_SUPPORTED, "unsupported transaction command in PL/pgSQL")
            }
            Command::Static(sql) => return self.start_static(sql).await,
            Command::Dynamic { text, arguments } => Box::pin(self.dynamic(text, arguments)).await?,
        };
        let (mut cursor, mut tag) = (Cursor::of_rows(None, Vec::new(), ""), "");
        for statement in &statements {
            match statement {
                Statement::Transaction(_) => {
                    bail!(FEATURE_NOT_SUPPORTED, "EXECUTE of transaction commands is not implemented")
                }
                Statement::CreateTableAs(it) if it.form == TableAsForm::SelectInto => {
                    return Err(error!(FEATURE_NOT_SUPPORTED, "EXECUTE of SELECT ... INTO is not implemented")
                        .hint("You might want to use EXECUTE ... INTO or EXECUTE CREATE TABLE ... AS instead."));
                }
                _ => self.within(&text, cursor.finish()).await?,
            };
            cursor = self
                .within(&text, Box::pin(self.runner.start(statement, &text, &Plans::default(), arguments.clone())))
                .await?;
            tag = statement.tag();
        }
        Ok(Started { cursor, text, tag, arguments: self.compiled.program.print_strict_params.then_some(arguments) })
    }

    /// Runs a plain SQL statement or an `EXECUTE`.
    pub(super) async fn run_command(&mut self, command: &Command, into: Option<&Into>) -> Result<()> {
        let Started { mut cursor, text, tag, arguments } = self.start(command).await?;
        let (is_static, is_change) =
            (matches!(command, Command::Static(_)), ["INSERT", "UPDATE", "DELETE", "MERGE"].contains(&tag));
        let first = self.within(&text, cursor.read()).await?;
        self.row_count = match into {
            Some(Into { strict, .. }) if is_static && tag == "SELECT" => {
                u64::from(first.is_some()) + u64::from(*strict && self.within(&text, cursor.read()).await?.is_some())
            }
            _ => self.within(&text, cursor.finish()).await?,
        };
        if is_static && (is_change || tag == "SELECT") {
            self.set_found(self.row_count > 0);
        }
        let (fields, Into { targets, strict }) = match (&cursor.fields, into) {
            (Some(fields), Some(into)) => (fields_of(fields), into),
            (None, Some(_)) => bail!(SYNTAX_ERROR, "INTO used with a command that cannot return data"),
            (Some(_), None) if is_static => {
                let mut error = error!(SYNTAX_ERROR, "query has no destination for result data");
                error.hint = (tag == "SELECT")
                    .then(|| "If you want to discard the results of a SELECT, use PERFORM instead.".into());
                return Err(error);
            }
            (_, None) => return Ok(()),
        };
        let mut error = match self.row_count {
            0 if *strict => error!(NO_DATA_FOUND, "query returned no rows"),
            2.. if is_static && (*strict || is_change) => error!(TOO_MANY_ROWS, "query returned more than one row")
                .hint("Make sure the query returns a single row, or use LIMIT 1."),
            2.. if *strict => error!(TOO_MANY_ROWS, "query returned more than one row"),
            _ => return self.assign_row(targets, &fields, first).await,
        };
        error.detail = arguments.and_then(|it| self.describe(&it));
        Err(error)
    }

    /// Lists the arguments and their values, for `#print_strict_params`.
    fn describe(&self, Arguments { variables, values }: &Arguments) -> Option<String> {
        let shown = variables.names.iter().zip(&variables.shapes).zip(values).filter_map(|((name, shape), value)| {
            let (Name::Value { name, .. }, text) = (name, Value::new(value.clone(), shape.ty).text(self.backend).ok()?)
            else {
                return None;
            };
            Some(format!("{name} = {}", text.map_or("NULL".into(), |it| format!("'{}'", it.replace('\'', "''")))))
        });
        Some(shown.rev().collect::<Vec<_>>())
            .filter(|all| !all.is_empty())
            .map(|all| format!("parameters: {}", all.join(", ")))
    }

    pub(super) async fn perform(&mut self, sql: &Sql) -> Result<()> {
        let mut started = self.start_static(sql).await?;
        self.row_count = self.within(&sql.text, started.cursor.finish()).await?;
        self.set_found(self.row_count > 0);
        Ok(())
    }

    pub(super) async fn return_query(&mut self, command: &Command) -> Result<()> {
        let Started { mut cursor, text, tag, .. } = self.start(command).await?;
        let Some(fields) = cursor.fields.as_deref().map(fields_of) else {
            bail!(SYNTAX_ERROR, "{tag} query does not return tuples");
        };
        self.require_types(fields.iter().map(|it| it.ty), "structure of query does not match function result type")
            .map_err(|error| blame(error, SqlKind::Statement, &text))?;
        let (fields, before) = (self.output.fields.clone().unwrap_or(fields), self.results.len());
        while let Some(mut row) = self.within(&text, cursor.read()).await? {
            let result = if self.output.is_row() {
                Record::new(fields.clone(), row)?.into()
            } else {
                row.pop().unwrap_or_default()
            };
            self.results.push(result);
        }
        self.row_count = (self.results.len() - before) as u64;
        self.set_found(self.row_count > 0);
        Ok(())
    }

    /// Runs a `CALL` or `DO`. The callee may end the transaction if this routine may.
    pub(super) async fn call_routine(&mut self, sql: &Sql) -> Result<()> {
        let (backend, transactions) = (self.backend, self.call.transactions);
        self.runner.require_volatile(Some(sql.statement.tag())).map_err(|error| blame(error, sql.kind, &sql.text))?;
        let written = match &sql.statement {
            Statement::Call(written) => written,
            Statement::Do { language, code } => {
                return self
                    .within(&sql.text, routine::anonymous_block(backend, language.as_deref(), code, transactions))
                    .await;
            }
            other => bail!(INTERNAL_ERROR, "{} is no call", other.tag()),
        };
        let arguments = self.arguments(sql);
        let call = bind::procedure_call(
            backend.as_ref(),
            written,
            &mut Default::default(),
            Some(&arguments.clone().into_constants()),
        );
        let call = call.map_err(|error| blame(error, sql.kind, &sql.text))?;
        let mut targets = Vec::new();
        for (number, (position, parameter)) in (1..).zip(call.outputs.iter().zip(call.function.outputs())) {
            let found = position.and_then(|position| match &written.args[position].kind {
                ExprKind::Column(names) => arguments.variables.find(names),
                _ => None,
            });
            let Some((mention, fields)) = found else {
                let name = parameter.name.as_ref().map_or(number.to_string(), |name| format!("\"{name}\""));
                bail!(
                    SYNTAX_ERROR,
                    "procedure parameter {name} is an output parameter but corresponding argument is not writable"
                );
            };
            let variable = sql.mentions[mention].variable;
            if self.variable(variable).constant {
                bail!(ERROR_IN_ASSIGNMENT, "variable \"{}\" is declared CONSTANT", self.variable(variable).name);
            }
            targets.push(Target { variable, path: fields.iter().cloned().map(Step::Field).collect() });
        }
        let fields = call_fields(backend, &call)?.unwrap_or_default();
        let values = self.within(&sql.text, routine::call_procedure(backend, &call, transactions)).await?;
        for ((target, field), value) in targets.iter().zip(fields).zip(values) {
            self.assign(target, Value::new(value, field.ty)).await?;
        }
        Ok(())
    }
}
