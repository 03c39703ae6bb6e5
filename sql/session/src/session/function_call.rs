//! The function call protocol, through which libpq and JDBC use large objects.

use tuplock_backend::client::Format;
use tuplock_backend::reg_names;
use tuplock_base::{Oid, Result, bail};
use tuplock_executor::Prepared;
use tuplock_syntax::quote_identifier;

use super::block::Work;
use super::{Failure, Session};

impl Session {
    /// Calls a function as a statement of its own. Returns `None` for a null.
    pub async fn call_function(
        &mut self,
        oid: Oid,
        arguments: (&[Option<&[u8]>], &[Format]),
        format: Format,
    ) -> Result<Option<Vec<u8>>, Failure> {
        let outcome = Box::pin(self.select_call(oid, arguments, format)).await;
        self.conclude(outcome)
    }

    async fn select_call(
        &mut self,
        oid: Oid,
        (values, formats): (&[Option<&[u8]>], &[Format]),
        format: Format,
    ) -> Result<Option<Vec<u8>>> {
        self.start_message("".into());
        self.start_statement(Work::Ordinary)?;
        let backend = self.backend.clone();
        let Some(function) = reg_names::find(&backend, oid) else {
            bail!(UNDEFINED_FUNCTION, "function with OID {oid} does not exist");
        };
        if function.returns_set || function.is_procedure {
            bail!(FEATURE_NOT_SUPPORTED, "cannot call function \"{}\" via fastpath interface", function.name);
        }
        let (types, given) = (function.input_types(), values.len());
        if given != types.len() {
            let wanted = types.len();
            bail!(
                PROTOCOL_VIOLATION,
                "function call message contains {given} arguments but function requires {wanted}"
            );
        }
        let read = |(position, (value, ty))| self.parameter("", position, value, ty, Format::of(formats, position));
        let values = values.iter().zip(&types).enumerate().map(read).collect::<Result<Vec<_>>>()?;
        let parameters: Vec<_> = (1..=given).map(|number| format!("${number}")).collect();
        let schema = quote_identifier(backend.catalog().name_of(function.schema)).to_string();
        let text = format!("SELECT {schema}.{}({})", quote_identifier(&function.name), parameters.join(", "));
        let statement = tuplock_syntax::parse(&text)?.statements.pop().map(|it| it.statement);
        let prepared = Prepared::new(&backend, statement, text.into(), types).await?;
        let planned = prepared.plan(&backend, &values).await?;
        let value = planned.start(&backend, values)?.collect().await?.into_iter().flatten().find(|it| !it.is_null());
        let mut result = None;
        if let Some((value, field)) = value.zip(planned.fields.as_deref().and_then(<[_]>::first)) {
            let bytes = result.insert(Vec::new());
            match format {
                Format::Text => field.ty.output(&value, &*backend, bytes)?,
                Format::Binary => field.ty.send(&value, &*backend, bytes)?,
            }
        }
        self.end_statement(true).await.map(|()| result)
    }
}
