//! Blocks with their handlers, `RAISE`, `ASSERT` and `GET DIAGNOSTICS`.

use tuplock_base::{Error, Result, Severity, SqlState, bail, error};
use tuplock_commands::transaction;
use tuplock_executor::routine::value::Value;
use tuplock_syntax::plpgsql::{Block, Diagnostic, Handler, Jump, Raise, Sql, Target};
use tuplock_types::{Type, parse_bool};

use super::{Flow, Frame};
use crate::routine::RoutineState;

/// An error, and where in this function it came from.
#[derive(Clone)]
pub struct Caught {
    error: Error,
    at: (u32, &'static str),
}

impl<'a> Frame<'a> {
    pub(super) async fn block(&mut self, block: &'a Block) -> Result<Flow> {
        let own = self.place.at.get();
        for &variable in &block.declared {
            let declared = &self.compiled.program.variables[variable];
            self.place.move_to(declared.line, "during statement block local variable initialization");
            self.reset(variable)?;
            let value = if let Some(default) = &declared.default { self.eval(default).await? } else { Value::NULL };
            self.set(variable, value).await?;
        }
        self.place.at.set(own);
        let flow = if block.handlers.is_empty() { self.body(&block.body).await? } else { self.guarded(block).await? };
        Ok(match flow {
            Flow::Jump(Jump::Exit, label @ Some(_)) if label == block.label => Flow::Next,
            other => other,
        })
    }

    /// The body is a subtransaction, so an error undoes its changes and frees its locks. Variables keep their values.
    async fn guarded(&mut self, block: &'a Block) -> Result<Flow> {
        let backend = self.backend;
        let user = backend.session.security.act_as(None);
        transaction::begin_subtransaction(backend);
        let mut error = match self.body(&block.body).await {
            Ok(flow) => {
                transaction::commit_subtransaction(backend);
                return Ok(flow);
            }
            Err(error) => error,
        };
        backend.spell_types(&mut error);
        transaction::abort_subtransaction(backend);
        // The abort reset the user that the routine acts as. Dropping the guard restores that user.
        drop(user);
        backend.apply_settings();
        let Some(handler) = block.handlers.iter().find(|it| handles(it, &error)) else { return Err(error) };
        self.define(block.sqlstate, Value::new(error.code.as_str(), Type::TEXT))?;
        self.define(block.sqlstate + 1, Value::new(&*error.message, Type::TEXT))?;
        let outer = self.caught.replace(Caught { error, at: self.place.at.get() });
        let outcome = self.body(&handler.body).await;
        self.caught = outer;
        outcome
    }

    pub(super) async fn raise(&self, raise: &Raise) -> Result<()> {
        if let Raise { condition: None, format: None, options, .. } = raise
            && options.is_empty()
        {
            let Some(Caught { error, at }) = self.caught.clone() else {
                bail!(
                    STACKED_DIAGNOSTICS_ACCESSED_WITHOUT_ACTIVE_HANDLER,
                    "RAISE without parameters cannot be used outside an exception handler"
                );
            };
            self.place.at.set(at);
            return Err(error);
        }
        let (mut condition, mut report) =
            (raise.condition.clone(), Error::notice("").severity(raise.severity).routine("exec_stmt_raise"));
        let mut message =
            if let Some(format) = &raise.format { Some(self.format(format, &raise.arguments).await?) } else { None };
        for (option, value) in &raise.options {
            let null = || error!(NULL_VALUE_NOT_ALLOWED, "RAISE statement option cannot be null");
            let text = self.text(value).await?.ok_or_else(null)?;
            let is_repeated = match option {
                Diagnostic::SqlState => {
                    let unknown = || error!(UNDEFINED_OBJECT, "unrecognized exception condition \"{text}\"");
                    let code = SqlState::parse(&text).or_else(|| SqlState::named(&text)).ok_or_else(unknown)?;
                    condition.replace((text, code)).is_some()
                }
                _ => part(&mut report, *option).unwrap_or(&mut message).replace(text).is_some(),
            };
            if is_repeated {
                bail!(SYNTAX_ERROR, "RAISE option already specified: {}", option.option_name().to_uppercase());
            }
        }
        report.code = match (&condition, raise.severity) {
            (Some((_, code)), _) if *code != SqlState::SUCCESSFUL_COMPLETION => *code,
            (_, Severity::Error) => SqlState::RAISE_EXCEPTION,
            (_, Severity::Warning) => SqlState::WARNING,
            _ => SqlState::SUCCESSFUL_COMPLETION,
        };
        report.message = message.or(condition.map(|(name, _)| name)).unwrap_or_else(|| report.code.to_string());
        if raise.severity == Severity::Error {
            return Err(report);
        }
        let report = report.context(RoutineState::of(self.backend).plpgsql.context());
        self.backend.notice(report);
        Ok(())
    }

    /// Formats the message of a `RAISE`. Each `%` stands for an argument, and `%%` for a percent sign.
    async fn format(&self, format: &str, arguments: &[Sql]) -> Result<String> {
        let (mut message, mut characters, mut arguments) = (String::new(), format.chars().peekable(), arguments.iter());
        while let Some(character) = characters.next() {
            match (character == '%' && characters.next_if_eq(&'%').is_none()).then(|| arguments.next()).flatten() {
                Some(argument) => message += self.text(argument).await?.as_deref().unwrap_or("<NULL>"),
                None => message.push(character),
            }
        }
        Ok(message)
    }

    pub(super) async fn assert(&self, condition: &Sql, message: Option<&Sql>) -> Result<()> {
        let setting = self.backend.session.settings.show("plpgsql.check_asserts");
        if setting.is_ok_and(|(_, value)| parse_bool(&value) == Some(false)) || self.holds(condition).await? {
            return Ok(());
        }
        let message = if let Some(message) = message { self.text(message).await? } else { None };
        bail!(ASSERT_FAILURE, "{}", message.as_deref().unwrap_or("assertion failed"))
    }

    pub(super) async fn diagnostics(&mut self, items: &[(Target, Diagnostic)]) -> Result<()> {
        let activity = &RoutineState::of(self.backend).plpgsql;
        for (target, item) in items {
            let text = |text: String| Value::new(text, Type::TEXT);
            let value = match (item, self.caught.clone()) {
                (Diagnostic::RowCount, _) => Value::new(self.row_count as i64, Type::INT8),
                (Diagnostic::RoutineOid, _) => Value::new(self.call.function.oid, Type::OID),
                (Diagnostic::Context, _) => text(activity.context()),
                (_, None) => bail!(
                    STACKED_DIAGNOSTICS_ACCESSED_WITHOUT_ACTIVE_HANDLER,
                    "GET STACKED DIAGNOSTICS cannot be used outside an exception handler"
                ),
                (Diagnostic::SqlState, Some(caught)) => text(caught.error.code.to_string()),
                (Diagnostic::Message, Some(caught)) => text(caught.error.message.clone()),
                (Diagnostic::ErrorContext, Some(Caught { error, at })) => {
                    let here = self.place.at.replace(at);
                    let context = error.context(activity.context()).context.take();
                    self.place.at.set(here);
                    text(context.unwrap_or_default())
                }
                (_, Some(mut caught)) => {
                    text(part(&mut caught.error, *item).and_then(Option::take).unwrap_or_default())
                }
            };
            self.assign(target, value).await?;
        }
        Ok(())
    }
}

/// `OTHERS` catches neither a cancel nor a failed assertion. No handler catches an error that ends the session.
fn handles(handler: &Handler, error: &Error) -> bool {
    let is_ordinary = ![SqlState::QUERY_CANCELED, SqlState::ASSERT_FAILURE].contains(&error.code);
    error.severity == Severity::Error
        && handler.conditions.iter().any(|it| it.map_or(is_ordinary, |it| it.covers(error.code)))
}

/// Returns the optional field of a report that a diagnostic item stands for.
fn part(report: &mut Error, item: Diagnostic) -> Option<&mut Option<String>> {
    Some(match item {
        Diagnostic::Detail => &mut report.detail,
        Diagnostic::Hint => &mut report.hint,
        Diagnostic::Column => &mut report.column,
        Diagnostic::Constraint => &mut report.constraint,
        Diagnostic::DataType => &mut report.data_type,
        Diagnostic::Table => &mut report.table,
        Diagnostic::Schema => &mut report.schema,
        _ => return None,
    })
}
