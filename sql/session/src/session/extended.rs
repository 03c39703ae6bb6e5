//! The extended protocol: Parse, Bind, Describe, Execute, Close and Sync.
//!
//! All that comes before a Sync is one transaction, unless its statements say otherwise.

use std::rc::Rc;
use std::{mem, slice};

use tuplock_analyze::Parameters;
use tuplock_backend::client::{Format, Formats};
use tuplock_backend::{Reply, ResultColumn};
use tuplock_base::{Error, Oid, Result, SqlState, bail, error};
use tuplock_catalog::tree::Expr;
use tuplock_executor::prepared::named::find_prepared;
use tuplock_executor::routine::value::Value;
use tuplock_executor::{Cursor, DomainChecks, NamedStatements, Portal, Portals, Prepared, prepared};
use tuplock_syntax::ast::{Statement, TableAsForm};
use tuplock_types::{Datum, Env, Type};

use super::block::Work;
use super::log::{Message, portal_in_context, quoted};
use super::statements::{self, keep_prepared};
use super::{Failure, Session, TransactionStatus};
use crate::routine::{self, Arguments};

pub struct Description {
    /// The types of a statement's parameters. A portal has no parameters left.
    pub parameters: Vec<Type>,
    /// This is `None` if no rows are returned.
    pub fields: Option<Rc<[ResultColumn]>>,
    pub formats: Formats,
}

impl Session {
    /// A type that is [`Oid::INVALID`], or not given, is inferred.
    pub async fn parse(&mut self, name: &str, text: &str, types: &[Oid]) -> Result<(), Failure> {
        self.start_message(text.into());
        self.show_command(|| "PARSE");
        let outcome = async {
            let (mut statements, _) = self.parse_text(text)?;
            if statements.len() > 1 {
                bail!(SYNTAX_ERROR, "cannot insert multiple commands into a prepared statement");
            }
            self.start_statement(statements.first().map_or(Work::Empty, Work::of))?;
            let known = |oid: &Oid| {
                if *oid == Oid::INVALID { Some(Type::UNKNOWN) } else { self.backend.catalog().type_by_oid(*oid) }
            };
            let types = types
                .iter()
                .map(|oid| known(oid).ok_or_else(|| Error::unsupported(format!("the type with OID {oid}"))));
            let mut parameters = Parameters { types: types.collect::<Result<_>>()?, open: true };
            if let Some(query) = statements.first().and_then(inner_query) {
                Box::pin(prepared::analyze(&self.backend, &query, &mut parameters)).await?;
            }
            let text = self.backend.proc.query().unwrap_or_default();
            let prepared = Prepared::new(&self.backend, statements.pop(), text, parameters.types).await?;
            keep_prepared(&self.backend, name, prepared)?;
            self.log_duration(Message::Parse(name), false);
            Ok(())
        };
        let outcome = outcome.await;
        self.conclude(outcome)
    }

    pub async fn bind(
        &mut self,
        portal: &str,
        statement: &str,
        (values, formats): (&[Option<&[u8]>], &[Format]),
        result_formats: Formats,
    ) -> Result<(), Failure> {
        let mut logged_parameters = Vec::new();
        let outcome = async {
            let prepared = find_prepared(&self.backend, statement)?;
            self.start_message(prepared.text.clone());
            self.show_command(|| "BIND");
            check_counts(statement, &prepared, values.len(), formats.len())?;
            self.start_statement(prepared.statement.as_ref().map_or(Work::Ordinary, Work::of))?;
            Portals::of(&self.backend).require_free(portal)?;
            let read =
                |(position, (value, ty))| self.parameter(portal, position, value, ty, Format::of(formats, position));
            let values: Vec<_> =
                values.iter().zip(&prepared.parameters).enumerate().map(read).collect::<Result<_>>()?;
            for (value, ty) in values.iter().zip(&prepared.parameters).filter(|(_, ty)| ty.may_hold_domain()) {
                Box::pin(DomainChecks::of(&self.backend).run(&self.backend, *ty, value)).await?;
            }
            if let Some(scribe) = self.backend.session.client.scribe() {
                scribe.statement(&self.with_values(&prepared.text, &values, &prepared.parameters)?);
            }
            logged_parameters = self.spell_parameters(&values, &prepared.parameters)?;
            let (cursor, values) = match &prepared.statement {
                Some(Statement::Call(call)) => {
                    let values = values.into_iter().zip(&prepared.parameters).map(|(value, ty)| Value::new(value, *ty));
                    let variables = Arguments::numbered(&self.backend, values.collect())?.into_constants();
                    (Some(routine::call_cursor(&self.backend, call, Some(&variables))?), Vec::new())
                }
                Some(statement) if prepared::is_plannable(statement) => (
                    Some(Cursor::of_plan(&self.backend, prepared.plan(&self.backend, &values).await?, values)?),
                    Vec::new(),
                ),
                _ => (None, values),
            };
            let fields = statements::fields(&self.backend, &prepared)?;
            let (columns, formats) = (fields.as_ref().map_or(0, |it| it.len()), result_formats.len());
            if formats > 1 && formats != columns && fields.is_some() {
                bail!(PROTOCOL_VIOLATION, "bind message has {formats} result formats but query has {columns} columns");
            }
            let mut portal = Portal::new(&self.backend, portal, prepared.text.clone(), cursor);
            portal.arguments =
                values.into_iter().zip(&prepared.parameters).map(|(value, ty)| Expr::constant(value, *ty)).collect();
            (portal.prepared, portal.fields, portal.formats) = (Some(prepared), fields, result_formats);
            (portal.statement_name, portal.logged_parameters) = (statement.into(), mem::take(&mut logged_parameters));
            self.log_duration(Message::Bind(&portal), false);
            Portals::of(&self.backend).add(portal);
            Ok(())
        };
        let outcome = outcome.await.map_err(|error| self.blame_parameters(error, portal, &logged_parameters));
        self.conclude(outcome)
    }

    pub(super) fn parameter(
        &self,
        portal: &str,
        position: usize,
        value: &Option<&[u8]>,
        ty: &Type,
        format: Format,
    ) -> Result<Datum> {
        let read = match (value, format) {
            (None, _) => Ok(Datum::Null),
            (Some(bytes), Format::Text) => {
                self.backend.client_encoding().decode(bytes).and_then(|text| ty.input(&text, &*self.backend))
            }
            (Some(bytes), Format::Binary) => ty.receive(bytes, &*self.backend),
        };
        read.map_err(|mut error| {
            let number = position + 1;
            if error.code == SqlState::INVALID_BINARY_REPRESENTATION && error.message == "incorrect binary data format"
            {
                error.message += &format!(" in bind parameter {number}");
            }
            let limit = self.backend.session.settings.values().log.parameter_length_on_error;
            let text = value.filter(|_| format == Format::Text).map(String::from_utf8_lossy);
            let shown = text.map(|text| format!(" = {}", quoted(&text, limit))).unwrap_or_default();
            error.context(format_args!("{} parameter ${number}{shown}", portal_in_context(portal)))
        })
    }

    pub async fn describe_statement(&mut self, name: &str) -> Result<Description, Failure> {
        let outcome = async {
            let prepared = find_prepared(&self.backend, name)?;
            if prepared.fields.is_some() {
                self.block.admit(&self.backend, Work::Ordinary)?;
                prepared.check(&self.backend).await?;
            }
            let fields = statements::fields(&self.backend, &prepared)?;
            Ok(Description { parameters: prepared.parameters.clone(), fields, formats: Formats::new() })
        };
        let outcome = outcome.await;
        self.conclude(outcome)
    }

    pub fn describe_portal(&mut self, name: &str) -> Result<Description, Failure> {
        let outcome = self.portal(name).map(|it| Description {
            parameters: Vec::new(),
            fields: it.fields.clone(),
            formats: it.formats.clone(),
        });
        self.conclude(outcome)
    }

    /// Finds a portal. In a failed transaction, a portal that is gone or that returns rows reports that failure.
    fn portal(&self, name: &str) -> Result<Rc<Portal>> {
        let portal = Portals::of(&self.backend).get(name);
        if self.block.status() == TransactionStatus::Failed && portal.as_ref().is_none_or(|it| it.fields.is_some()) {
            self.block.admit(&self.backend, Work::Ordinary)?;
        }
        portal.ok_or_else(|| no_portal(name))
    }

    pub async fn execute(&mut self, name: &str, limit: Option<u64>) -> Result<(), Failure> {
        let portal = self.portal(name).map_err(|error| self.fail(error))?;
        let outcome = self.run_portal(&portal, limit).await;
        self.conclude(outcome.map_err(|error| self.blame_parameters(error, name, &portal.logged_parameters)))
    }

    async fn run_portal(&mut self, portal: &Rc<Portal>, limit: Option<u64>) -> Result<()> {
        let name = portal.name.as_str();
        self.start_message(portal.text.clone());
        // A portal that no Bind made is a cursor.
        let statement = match portal.prepared.as_ref().map(|it| it.statement.as_ref()) {
            Some(None) => {
                self.send(Reply::EmptyQuery);
                return Ok(());
            }
            bound => bound.flatten(),
        };
        let message = if portal.was_executed.replace(true) { Message::Fetch(portal) } else { Message::Execute(portal) };
        self.show_command(|| statement.map_or("SELECT", Statement::tag));
        let was_logged = self.log_statement(statement.map_or(&[], slice::from_ref), message);
        self.start_statement(statement.map_or(Work::Ordinary, Work::of))?;
        let mut cursor = match (portal.take()?, statement) {
            (Some(cursor), _) => cursor,
            (None, Some(command)) => {
                if !portal.arguments.is_empty() && inner_query(command).is_some() {
                    self.backend.session.arguments.bind(portal.arguments.clone());
                }
                let outcome = self.command(command).await;
                self.backend.session.arguments.clear();
                outcome?
            }
            (None, None) => return Err(no_portal(name)),
        };
        let tag = cursor.fetch(&self.backend, &portal.formats, limit).await?;
        let is_transaction_statement = matches!(statement, Some(Statement::Transaction(_)));
        if is_transaction_statement {
            self.close_portal(name);
        } else if portal.fields.is_some() {
            portal.rest(cursor);
        }
        let Some(tag) = tag else {
            self.send(Reply::Suspended);
            self.log_duration(message, was_logged);
            return Ok(());
        };
        self.end_statement(false).await?;
        if self.backend.transaction.is_running() && !is_transaction_statement {
            self.block.make_implicit(&self.backend);
        }
        self.send(Reply::Complete(&tag));
        self.log_duration(message, was_logged);
        Ok(())
    }

    pub fn close_statement(&mut self, name: &str) {
        NamedStatements::of(&self.backend).remove(name);
    }

    pub fn close_portal(&mut self, name: &str) {
        Portals::of(&self.backend).close(name);
    }

    pub async fn sync(&mut self) -> Result<(), Failure> {
        let outcome = self.end_statement(true).await;
        self.conclude(outcome)
    }
}

/// Returns the query inside a command. That query may have parameters.
fn inner_query(command: &Statement) -> Option<Statement> {
    let inner = match command {
        Statement::DeclareCursor(cursor) => return Some(Statement::Query(Box::new(cursor.query.clone()))),
        Statement::Explain { statement, .. } => &**statement,
        Statement::CreateTableAs(create) if create.form != TableAsForm::MaterializedView => &create.source,
        _ => return None,
    };
    if prepared::is_plannable(inner) { Some(inner.clone()) } else { inner_query(inner) }
}

fn check_counts(name: &str, prepared: &Prepared, values: usize, formats: usize) -> Result<()> {
    let wanted = prepared.parameters.len();
    if formats > 1 && formats != values {
        bail!(PROTOCOL_VIOLATION, "bind message has {formats} parameter formats but {values} parameters");
    }
    if values != wanted {
        bail!(
            PROTOCOL_VIOLATION,
            "bind message supplies {values} parameters, but prepared statement \"{name}\" requires {wanted}"
        );
    }
    Ok(())
}

fn no_portal(name: &str) -> Error {
    error!(INVALID_CURSOR_NAME, "portal \"{name}\" does not exist")
}
