//! Binds `TABLESAMPLE`.

use tuplock_base::{Error, error};
use tuplock_catalog::tree::{From, Sample};
use tuplock_syntax::ast;
use tuplock_types::Type;

use super::{Binder, Clause};
use crate::Stop;

impl Binder<'_, '_> {
    /// `from` is the latest item, which the statement names `at`.
    pub(super) fn sampled(&mut self, from: From, written: &ast::TableSample, at: u32) -> Result<From, Stop> {
        let mut table = match from {
            From::Table(table) if self.analysis.catalog.open(table.oid)?.has_rows() => table,
            _ => {
                let message = "TABLESAMPLE clause can only be applied to tables and materialized views";
                return Err(error!(FEATURE_NOT_SUPPORTED, "{message}").at(at).into());
            }
        };
        let ast::TableSample { method, arguments, seed } = written;
        if !["system", "bernoulli"].contains(&&*method.name)
            || method.schema.as_ref().is_some_and(|it| it != "pg_catalog")
        {
            return Err(error!(UNDEFINED_OBJECT, "tablesample method {method} does not exist").at(method.at).into());
        }
        let [percent] = &arguments[..] else {
            let count = arguments.len();
            let error =
                error!(INVALID_TABLESAMPLE_ARGUMENT, "tablesample method {method} requires 1 argument, not {count}");
            return Err(error.at(method.at).into());
        };
        let bind = |binder: &mut Self| {
            let percent = binder.argument_of("TABLESAMPLE", percent, Type::FLOAT4)?;
            let seed = seed.as_ref().map(|it| binder.argument_of("REPEATABLE", it, Type::FLOAT8)).transpose()?;
            Ok::<_, Stop>(Sample { takes_pages: method.name == "system", percent, seed })
        };
        // The arguments can read only outer queries.
        let sample = self.hiding(self.level.items.len(), |binder| binder.within(Clause::FromFunction, bind))?;
        if sample.seed.iter().chain([&sample.percent]).any(|it| it.has_subquery()) {
            return Err(Error::unsupported("a subquery in TABLESAMPLE").at(method.at).into());
        }
        table.sample = Some(Box::new(sample));
        Ok(From::Table(table))
    }
}
