//! Runs PL/pgSQL.
//!
//! A [`Frame`] is one call: it holds the variables, and walks the tree that the parser made. Every expression is a
//! query, whose parameters are the variables that it mentions.

mod control;
mod cursor;
mod exception;
mod place;
mod query;
mod variable;

use std::cell::OnceCell;
use std::rc::Rc;

use tuplock_analyze::bind::{Name, Shape, shape_of};
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail, error};
use tuplock_catalog::{Function, NameScope};
use tuplock_executor::routine::value::{Output, Value, convert};
use tuplock_executor::trigger;
use tuplock_syntax::ast::ParameterMode;
use tuplock_syntax::plpgsql as tree;
use tuplock_syntax::plpgsql::{Context, Program, Returns};
use tuplock_types::{Datum, Env, Record, Type, Typmod};

use control::Flow;
use exception::Caught;
pub use place::Activity;
use place::Place;
use variable::Slot;

use crate::routine::{Call, Plans, RoutineState, Runner};

/// A body that is parsed, with its types resolved and room for its plans.
pub struct Compiled {
    program: Program,
    /// The function's name as errors print it.
    signature: Rc<str>,
    /// The shape of each variable, if the catalog alone decides it.
    shapes: Vec<Option<Shape>>,
    /// Each piece of SQL in the body has one entry, with the names that it can see and its plans.
    sites: Vec<(OnceCell<Rc<[Name]>>, Plans)>,
}

struct Frame<'a> {
    backend: &'a Rc<Backend>,
    call: &'a Call<'a>,
    compiled: &'a Compiled,
    runner: Runner<'a>,
    output: Output,
    /// Each variable has one slot.
    slots: Vec<Slot>,
    place: Rc<Place>,
    /// The number of rows that the last statement processed.
    row_count: u64,
    /// The error that a handler is running for.
    caught: Option<Caught>,
    /// The rows of `RETURN NEXT` and `RETURN QUERY`.
    results: Vec<Datum>,
}

/// Compiles the body of a function. The position of an error refers to `text`.
pub fn compile(backend: &Backend, function: &Function, text: &str) -> Result<Compiled> {
    let parameters = (1..)
        .zip(&function.parameters)
        .map(|(number, it)| [format!("${number}")].into_iter().chain(it.name.clone()).collect());
    let mut variables: Vec<Vec<String>> = parameters.collect();
    variables.push(vec!["found".into()]);
    variables.extend(function.result.is_polymorphic().then(|| vec!["$0".into()]));
    if function.result == Type::TRIGGER {
        variables.extend(trigger::VARIABLES.map(|name| vec![name.into()]));
    } else if function.result == Type::EVENT_TRIGGER {
        variables.extend(["tg_event", "tg_tag"].map(|name| vec![name.into()]));
    }
    let returns = match function.result {
        _ if function.is_procedure => Returns::Nothing,
        _ if function.returns_set => Returns::Set,
        Type::VOID | Type::EVENT_TRIGGER => Returns::Void,
        _ => Returns::Value,
    };
    let context =
        Context { label: function.name.clone(), variables, returns, has_outputs: function.outputs().next().is_some() };
    let near = |line: u32| {
        move |error: tuplock_base::Error| match error.position {
            Some(_) => error,
            None => {
                error.context(format_args!("compilation of PL/pgSQL function \"{}\" near line {line}", function.name))
            }
        }
    };
    let program = tree::parse(text, &context, backend.string_syntax()).map_err(|(error, line)| near(line)(error))?;
    let shapes = program.variables.iter().map(|it| variable::declared_shape(backend, it).map_err(near(it.line)));
    let signature = match function.oid {
        Oid::INVALID => function.name.clone(),
        _ => tuplock_types::spell_types(backend.function_signature(&backend.catalog(), function), backend),
    };
    let sites = (0..program.sql_count).map(|_| Default::default()).collect();
    Ok(Compiled { shapes: shapes.collect::<Result<_>>()?, signature: signature.into(), sites, program })
}

impl Compiled {
    pub async fn run(&self, call: &Call<'_>) -> Result<Vec<Datum>> {
        let backend = call.backend;
        let output = match call.trigger {
            Some(invocation) => Output { ty: Type::RECORD, fields: Some(invocation.fields.clone()) },
            None => Output::of(backend, call.function, call.types)?,
        };
        let (runner, slots) = (call.runner()?, vec![Slot::default(); self.program.variables.len()]);
        let place = RoutineState::of(backend).plpgsql.enter(&self.signature);
        let mut frame = Frame {
            backend,
            call,
            compiled: self,
            runner,
            output,
            slots,
            place,
            row_count: 0,
            caught: None,
            results: Vec::new(),
        };
        let outcome = frame.run().await.map_err(|error| error.context(&frame.place));
        RoutineState::of(backend).plpgsql.leave();
        outcome.map(|()| frame.results)
    }
}

impl Frame<'_> {
    async fn run(&mut self) -> Result<()> {
        self.receive_arguments()?;
        let (function, flow) = (self.call.function, self.statement(&self.compiled.program.body).await?);
        self.place.move_to(0, "");
        let result = match flow {
            _ if function.returns_set => return Ok(()),
            _ if function.outputs().next().is_some() => self.outputs()?,
            _ if [Type::VOID, Type::EVENT_TRIGGER].contains(&function.result) => Datum::Void,
            Flow::Return(value) if self.call.trigger.is_some() => {
                self.place.move_to(0, "during function exit");
                if !value.datum.is_null() && !value.ty.is_row() {
                    bail!(
                        DATATYPE_MISMATCH,
                        "cannot return non-composite value from function returning composite type"
                    );
                }
                // The result of an AFTER trigger is ignored.
                let is_read = self.call.trigger.is_some_and(|it| it.reads_result());
                if is_read {
                    self.result(value, "returned row structure does not match the structure of the triggering table")
                        .await?
                } else {
                    Datum::Null
                }
            }
            Flow::Return(value) => {
                self.place.move_to(0, "while casting return value to function's return type");
                let result = self.result(value, "returned record type does not match expected record type").await?;
                match self.output.ty {
                    ty if ty.is_domain() && ty.is_row() => {
                        convert(self.backend, Value::new(result, ty.base()), ty, Typmod::NONE).await?
                    }
                    _ => result,
                }
            }
            _ => {
                let noun = if self.call.trigger.is_some() { "trigger procedure" } else { "function" };
                bail!(FUNCTION_EXECUTED_NO_RETURN_STATEMENT, "control reached end of {noun} without RETURN")
            }
        };
        self.results.push(result);
        Ok(())
    }

    /// Fills the variables that [`compile`] names.
    fn receive_arguments(&mut self) -> Result<()> {
        let (Call { backend, function, args, types, trigger, .. }, mut inputs, mut outputs) = (*self.call, 0, 0);
        let mut given = Vec::new();
        for mode in function.parameters.iter().map(|it| it.mode) {
            given.push(match (mode, &self.output.fields) {
                (ParameterMode::Out | ParameterMode::Table, Some(fields)) if self.output.ty == Type::RECORD => {
                    Value::new(Datum::Null, fields[outputs].ty)
                }
                (ParameterMode::Out | ParameterMode::Table, _) => Value::new(Datum::Null, self.output.ty),
                _ => Value::new(args[inputs].clone(), types[inputs]),
            });
            (inputs, outputs) = (inputs + usize::from(mode.is_input()), outputs + usize::from(mode.is_output()));
        }
        given.push(Value::new(false, Type::BOOL));
        given.extend(function.result.is_polymorphic().then(|| Value::new(Datum::Null, self.output.ty)));
        given.extend(trigger.map(|invocation| invocation.variables(backend)).transpose()?.into_iter().flatten());
        given.extend(args[inputs..].iter().map(|of_event| Value::new(of_event.clone(), Type::TEXT)));
        for (slot, value) in self.slots.iter_mut().zip(given) {
            *slot = Slot::new(shape_of(backend.as_ref(), value.ty, Typmod::NONE)?);
            slot.put(value);
        }
        Ok(())
    }

    fn set_found(&mut self, found: bool) {
        self.slots[self.call.function.parameters.len()].value = found.into();
    }

    /// Builds the function's result from its output parameters.
    fn outputs(&self) -> Result<Datum> {
        let parameters = self.call.function.parameters.iter().zip(&self.slots);
        let mut values: Vec<Datum> =
            parameters.filter(|(it, _)| it.mode.is_output()).map(|(_, slot)| slot.value.clone()).collect();
        match &self.output.fields {
            Some(fields) if self.output.ty == Type::RECORD => Ok(Record::new(fields.clone(), values)?.into()),
            _ => Ok(values.pop().unwrap_or_default()),
        }
    }

    /// Converts a value to the function's result. A row must have exactly the declared types.
    async fn result(&self, value: Value, mismatch: &str) -> Result<Datum> {
        match (&value.datum, &self.output.fields) {
            (Datum::Record(row), Some(fields)) => {
                self.require_types(row.fields().iter().map(|it| it.ty), mismatch)?;
                Ok(Record::new(fields.clone(), row.values().to_vec())?.into())
            }
            (Datum::Null | Datum::Record(_), _) if self.output.is_row() => Ok(value.datum),
            _ if self.output.is_row() => {
                bail!(DATATYPE_MISMATCH, "cannot return non-composite value from function returning composite type")
            }
            _ => convert(self.backend, value, self.output.ty, Typmod::NONE).await,
        }
    }

    fn require_types(&self, found: impl ExactSizeIterator<Item = Type>, mismatch: &str) -> Result<()> {
        let own = [tuplock_types::Field::new(&self.call.function.name, self.output.ty)];
        let Some(wanted) = self.output.fields.as_deref().or((!self.output.is_row()).then_some(&own[..])) else {
            return Ok(());
        };
        let count = found.len();
        let detail = match (1..).zip(found.zip(wanted)).find(|(_, (found, wanted))| *found != wanted.ty) {
            Some((number, (found, wanted))) => format!(
                "Returned type {found} does not match expected type {} in column \"{}\" (position {number}).",
                wanted.ty, wanted.name
            ),
            None if count == wanted.len() => return Ok(()),
            None => {
                format!("Number of returned columns ({count}) does not match expected column count ({}).", wanted.len())
            }
        };
        Err(error!(DATATYPE_MISMATCH, "{mismatch}").detail(detail))
    }
}
