//! Functions written in SQL: a list of statements, of which the last gives the result.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::bind::{Name, procedure_call};
use tuplock_analyze::function_inputs::{names, variables};
use tuplock_backend::Backend;
use tuplock_base::{Error, Result, bail, error};
use tuplock_catalog::{Function, FunctionBody};
use tuplock_executor::routine::result::check_result;
use tuplock_executor::routine::value::{Output, Value, convert, record, require_columns};
use tuplock_executor::{Cursor, prepared};
use tuplock_syntax::ast::Statement;
use tuplock_types::{Datum, Env, Field, Record, Type, Typmod};

use super::{Arguments, Call, Plans};

pub struct Body {
    /// `text` and `statements` are empty if the catalog holds the statements already bound.
    text: Arc<str>,
    statements: Vec<Statement>,
    plans: Vec<Plans>,
    names: Rc<[Name]>,
}

impl Body {
    pub fn new(backend: &Backend, function: &Function) -> Result<Body> {
        let text = if let FunctionBody::Sql(text) = &function.body { text.clone() } else { "".into() };
        let parsed =
            tuplock_syntax::parse_with(&text, backend.string_syntax()).map_err(|error| error.within_query(&text))?;
        let statements: Vec<_> = parsed.statements.into_iter().map(|it| it.statement).collect();
        let plans = (0..statements.len() + function.body.queries().len()).map(|_| Plans::default()).collect();
        Ok(Body { text, statements, plans, names: names(function) })
    }

    pub async fn run(&self, call: &Call<'_>) -> Result<Vec<Datum>> {
        let mut values = Vec::new();
        if let Some(mut results) = self.start(call).await? {
            while (values.is_empty() || call.function.returns_set)
                && let Some(value) = results.next(call).await?
            {
                values.push(value);
            }
        }
        if values.is_empty() && !call.function.returns_set {
            values.push(Datum::Null);
        }
        Ok(values)
    }

    /// Starts the statement that gives the result, after running the others. A `void` function gives `None`.
    pub async fn start(&self, call: &Call<'_>) -> Result<Option<Results>> {
        let Call { backend, function, .. } = *call;
        let (runner, output) = (call.runner()?, Output::of(backend, function, call.types)?);
        let variables = variables(backend.as_ref(), self.names.clone(), call.types)?;
        let arguments = Arguments { variables, values: [call.args, call.args].concat() };
        for (number, plans) in (1..).zip(&self.plans) {
            let in_statement = |error| in_statement(error, function, &self.text, number);
            let mut cursor = match self.statements.get(number - 1) {
                Some(refused @ Statement::Transaction(_)) => {
                    Err(error!(FEATURE_NOT_SUPPORTED, "{} is not allowed in an SQL function", refused.tag()))
                }
                Some(statement) => runner.start(statement, &self.text, plans, arguments.clone()).await,
                None => runner.start_bound(&function.body.queries()[number - 1], plans, arguments.clone()).await,
            }
            .map_err(in_statement)?;
            if number == self.plans.len() && output.ty != Type::VOID {
                let is_whole = check_result(&output, cursor.fields.as_deref()).map_err(in_statement)?;
                let columns =
                    cursor.fields.iter().flat_map(|all| all.iter()).map(|it| Field::new(&it.name, it.ty)).collect();
                return Ok(Some(Results { cursor, columns, output, is_whole, text: self.text.clone(), number }));
            }
            cursor.finish().await.map_err(in_statement)?;
        }
        // Only an empty body gets here with a result still to give.
        check_result(&output, None)?;
        Ok(None)
    }
}

/// The last statement of a function, which has been started.
pub struct Results {
    cursor: Cursor,
    columns: Arc<[Field]>,
    output: Output,
    /// The statement's one column is the whole result, and not a field of it. [`check_result`] decides this.
    is_whole: bool,
    text: Arc<str>,
    number: usize,
}

impl Results {
    pub async fn next(&mut self, call: &Call<'_>) -> Result<Option<Datum>> {
        self.read(call.backend).await.map_err(|error| in_statement(error, call.function, &self.text, self.number))
    }

    async fn read(&mut self, backend: &Rc<Backend>) -> Result<Option<Datum>> {
        let Some(row) = self.cursor.read().await? else { return Ok(None) };
        let values = |row: Vec<Datum>| {
            row.into_iter().zip(self.columns.iter()).map(|(datum, field)| Value::new(datum, field.ty))
        };
        Ok(Some(match &self.output.fields {
            Some(fields)
                if let (true, Type::RECORD, [Datum::Record(whole)]) = (self.is_whole, self.output.ty, &row[..]) =>
            {
                let types: Vec<Type> = fields.iter().map(|it| it.ty).collect();
                require_columns(whole, &types, |cast| cast.is_binary_coercible())?;
                record(backend, Value::parts(whole).collect(), fields).await?
            }
            _ if self.is_whole => {
                convert(backend, values(row).next().unwrap_or(Value::NULL), self.output.ty, Typmod::NONE).await?
            }
            Some(fields) => record(backend, values(row).collect(), fields).await?,
            None => Record::new(self.columns.clone(), row)?.into(),
        }))
    }
}

fn in_statement(error: Error, function: &Function, text: &str, number: usize) -> Error {
    match error.position {
        Some(_) => error.within_query(text).context(format_args!("SQL function \"{}\" during startup", function.name)),
        None => error.context(format_args!("SQL function \"{}\" statement {number}", function.name)),
    }
}

/// Binds the function's statements, which locks their tables. With polymorphic arguments, that waits for a call.
pub async fn validate(backend: &Backend, function: &Function, text: &str) -> Result<()> {
    let (statements, types) =
        (tuplock_syntax::parse_with(text, backend.string_syntax())?.statements, function.input_types());
    if types.iter().any(|ty| ty.is_polymorphic()) {
        return Ok(());
    }
    let check = async {
        let (variables, mut columns) = (variables(backend, names(function), &types)?, None);
        for statement in statements.iter().map(|it| &it.statement) {
            if let Statement::Call(call) = statement
                && !procedure_call(backend, call, &mut Default::default(), Some(&variables))?.outputs.is_empty()
            {
                bail!(
                    FEATURE_NOT_SUPPORTED,
                    "calling procedures with output arguments is not supported in SQL functions"
                );
            }
            columns = match prepared::is_plannable(statement) {
                true => prepared::analyze_in(backend, statement, Some(&variables)).await?.fields(),
                false => None,
            };
        }
        check_result(&Output::of(backend, function, &types)?, columns.as_deref()).map(drop)
    };
    let context = format!("SQL function \"{}\"", function.name);
    check.await.map_err(|error| if error.position.is_some() { error } else { error.context(context) })
}
