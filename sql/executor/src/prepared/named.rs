//! The statements that a session has prepared, by `PREPARE` or by the protocol's Parse.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use tuplock_analyze::{Clause, bind};
use tuplock_backend::Backend;
use tuplock_base::{Result, error};
use tuplock_syntax::ast;
use tuplock_types::{Coercion, Datum, Typmod};

use super::Prepared;
use crate::exec::RowExpressions;

/// The protocol's unnamed statement has the empty name.
#[derive(Default)]
pub struct NamedStatements(RefCell<BTreeMap<String, Rc<Prepared>>>);

impl NamedStatements {
    #[inline]
    pub fn of(backend: &Backend) -> &NamedStatements {
        backend.session.attached.get()
    }

    pub fn get(&self, name: &str) -> Option<Rc<Prepared>> {
        self.0.borrow().get(name).cloned()
    }

    /// The statements, in the order of their names.
    pub fn all(&self) -> Vec<(String, Rc<Prepared>)> {
        self.0.borrow().clone().into_iter().collect()
    }

    pub fn insert(&self, name: String, prepared: Rc<Prepared>) {
        self.0.borrow_mut().insert(name, prepared);
    }

    pub fn remove(&self, name: &str) {
        self.0.borrow_mut().remove(name);
    }

    pub fn clear(&self) {
        self.0.borrow_mut().clear();
    }
}

pub fn find_prepared(backend: &Backend, name: &str) -> Result<Rc<Prepared>> {
    NamedStatements::of(backend).get(name).ok_or_else(|| match name {
        "" => error!(INVALID_SQL_STATEMENT_NAME, "unnamed prepared statement does not exist"),
        _ => error!(INVALID_SQL_STATEMENT_NAME, "prepared statement \"{name}\" does not exist")
            .routine("FetchPreparedStatement"),
    })
}

/// The values in `EXECUTE name(...)`.
pub async fn execute_arguments(
    backend: &Rc<Backend>,
    name: &str,
    prepared: &Prepared,
    arguments: &[ast::Expr],
) -> Result<Vec<Datum>> {
    let (expected, given) = (prepared.parameters.len(), arguments.len());
    if expected > 0 && expected != given {
        let error = error!(SYNTAX_ERROR, "wrong number of parameters for prepared statement \"{name}\"");
        return Err(error.detail(format!("Expected {expected} parameters but got {given}.")));
    }
    let mut values = Vec::new();
    for ((argument, ty), number) in arguments.iter().zip(&prepared.parameters).zip(1..) {
        let bound = bind::standalone(backend.as_ref(), argument, None, Clause::ExecuteParameter)?;
        let found = bound.ty;
        let mismatch = || {
            error!(DATATYPE_MISMATCH, "parameter ${number} of type {found} cannot be coerced to the expected type {ty}")
                .hint("You will need to rewrite or cast the expression.")
        };
        let value = bind::cast(backend.as_ref(), bound, *ty, Typmod::NONE, Coercion::Assignment)
            .and_then(|it| it.ok_or_else(mismatch));
        values.push(RowExpressions::constant(backend, value.map_err(|error| error.at(argument.start()))?).await?);
    }
    Ok(values)
}
