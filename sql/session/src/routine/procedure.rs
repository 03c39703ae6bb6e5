//! `CALL` and `DO`, the two statements inside which a transaction may end.

use std::rc::Rc;

use tuplock_analyze::{UserCall, Variables, bind};
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::{Function, FunctionBody};
use tuplock_commands::function::{in_source, language};
use tuplock_executor::routine::result::call_fields;
use tuplock_executor::{Cursor, RowExpressions};
use tuplock_syntax::ast;
use tuplock_types::{Datum, Type};

use super::Call;

/// Whether a routine may commit or roll back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Transactions {
    Fixed,
    Free,
}

impl Transactions {
    /// Decides this for a statement that no PL/pgSQL routine calls directly.
    pub fn here(backend: &Backend) -> Transactions {
        if backend.transaction.block.is_open() { Transactions::Fixed } else { Transactions::Free }
    }
}

/// Returns a cursor for a `CALL` that has yet to run, with constants in place of its variables or parameters.
pub fn call_cursor(backend: &Backend, call: &ast::Call, variables: Option<&Variables>) -> Result<Cursor> {
    let call = bind::procedure_call(backend, call, &mut Default::default(), variables)?;
    Ok(Cursor::of_call(call_fields(backend, &call)?, call))
}

/// Runs a procedure, and returns the values of its output parameters.
pub async fn call_procedure(backend: &Rc<Backend>, call: &UserCall, transactions: Transactions) -> Result<Vec<Datum>> {
    let (function, mut args, mut types) = (&*call.function, Vec::new(), Vec::new());
    backend.catalog().require_execute(backend.current_user(), function)?;
    for arg in &call.args {
        types.push(arg.ty);
        args.push(RowExpressions::constant(backend, arg.clone()).await?);
    }
    let results = Call {
        backend,
        function,
        args: &args,
        types: &types,
        collation: None,
        view: None,
        trigger: None,
        transactions,
    }
    .run()
    .await?;
    Ok(match results.first() {
        Some(Datum::Record(outputs)) => outputs.values().to_vec(),
        _ if function.result == Type::RECORD => bail!(INTERNAL_ERROR, "procedure returned null record"),
        _ => Vec::new(),
    })
}

pub async fn anonymous_block(
    backend: &Rc<Backend>,
    name: Option<&str>,
    code: &ast::Source,
    transactions: Transactions,
) -> Result<()> {
    let body @ FunctionBody::Plpgsql(_) = language(name.unwrap_or("plpgsql"))?(code.text.as_str().into()) else {
        bail!(FEATURE_NOT_SUPPORTED, "language \"sql\" does not support inline code execution");
    };
    backend.catalog().require_language(backend.current_user(), "plpgsql")?;
    let function = &Function::new(Oid::INVALID, "inline_code_block", Oid::INVALID, backend.current_user(), body);
    let call =
        Call { backend, function, args: &[], types: &[], collation: None, view: None, trigger: None, transactions };
    call.run().await.map(drop).map_err(|error| in_source(error, code))
}
