//! Runs one statement of a routine.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_analyze::Variables;
use tuplock_analyze::bind::{Name, shape_of};
use tuplock_backend::{Backend, ReadView};
use tuplock_base::{Oid, Result, bail};
use tuplock_catalog::tree::StoredQuery;
use tuplock_executor::routine::value::Value;
use tuplock_executor::{Cursor, Prepared, prepared};
use tuplock_syntax::ast::{self, CopyEndpoint, Statement};
use tuplock_syntax::plpgsql::Conflict;
use tuplock_types::{Datum, Typmod};

use crate::session;

/// A statement keeps a plan for this many combinations of its variables' types.
const MAX_PLANS: usize = 8;

/// The variables that a statement may read, with their values.
#[derive(Clone)]
pub struct Arguments {
    pub variables: Variables,
    pub values: Vec<Datum>,
}

/// The plans of one statement.
#[derive(Default)]
pub struct Plans(RefCell<Vec<Rc<Prepared>>>);

pub struct Runner<'a> {
    pub backend: &'a Rc<Backend>,
    /// The read view that all statements share, if the routine is not volatile.
    pub view: Option<ReadView>,
    /// The collation of the call, which each variable has that was declared with none.
    pub collation: Option<Oid>,
}

impl Arguments {
    /// Names the values `$1`, `$2` and so on.
    pub fn numbered(backend: &Backend, values: Vec<Value>) -> Result<Arguments> {
        let names = (1..=values.len()).map(|number| Name::Value { label: None, name: format!("${number}") }).collect();
        let shapes = values.iter().map(|it| shape_of(backend, it.ty, Typmod::NONE)).collect::<Result<_>>()?;
        let variables = Variables { names, shapes, on_conflict: Conflict::UseColumn, constants: None };
        Ok(Arguments { variables, values: values.into_iter().map(|it| it.datum).collect() })
    }

    /// Turns the values into constants, for a statement that has no plan to pass them to.
    pub fn into_constants(self) -> Variables {
        Variables { constants: Some(self.values), ..self.variables }
    }
}

impl Plans {
    fn find(&self, variables: Variables, prepare: impl FnOnce(Variables) -> Prepared) -> Rc<Prepared> {
        let fits = |it: &&Rc<Prepared>| it.variables().is_some_and(|it| it.shapes == variables.shapes);
        if let Some(prepared) = self.0.borrow().iter().find(fits) {
            return prepared.clone();
        }
        let prepared = Rc::new(prepare(variables));
        let mut all = self.0.borrow_mut();
        all.truncate(MAX_PLANS - 1);
        all.insert(0, prepared.clone());
        prepared
    }
}

impl Runner<'_> {
    /// A statement that changes anything has run to its end when this returns.
    pub async fn start(
        &self,
        statement: &Statement,
        text: &Arc<str>,
        plans: &Plans,
        mut arguments: Arguments,
    ) -> Result<Cursor> {
        if self.collation.is_some() {
            let shapes = arguments.variables.shapes.iter_mut().filter(|it| it.ty.collation() != Oid::INVALID);
            shapes.for_each(|it| it.collation = it.collation.or(self.collation));
        }
        let (backend, change) = (self.backend, change_in(statement));
        self.require_volatile(change.or_else(|| row_lock_in(statement)))?;
        if !prepared::is_plannable(statement) {
            if matches!(statement, Statement::Copy(copy) if copy.endpoint == CopyEndpoint::Client) {
                bail!(FEATURE_NOT_SUPPORTED, "cannot COPY to/from client in a function");
            }
            return Box::pin(session::command(backend, statement, Some(&arguments.into_constants()))).await;
        }
        let prepare = |variables| Prepared::in_routine(backend, Some(statement.clone()), None, text.clone(), variables);
        self.run(&plans.find(arguments.variables, prepare), arguments.values, change).await
    }

    /// Like [`Self::start`], for a statement that was bound when its function was created.
    pub(super) async fn start_bound(&self, query: &StoredQuery, plans: &Plans, arguments: Arguments) -> Result<Cursor> {
        let mut parts = std::iter::once(&query.query).chain(query.query.ctes.iter().map(|cte| &cte.query));
        let change = parts.find_map(|it| Some(it.modify()?.action.verb()));
        self.require_volatile(change)?;
        let prepare = |variables| Prepared::in_routine(self.backend, None, Some(query.clone()), "".into(), variables);
        self.run(&plans.find(arguments.variables, prepare), arguments.values, change).await
    }

    async fn run(&self, prepared: &Prepared, values: Vec<Datum>, change: Option<&str>) -> Result<Cursor> {
        let planned = prepared.plan(self.backend, &values).await?;
        let view = self.view.clone().map_or_else(|| self.backend.view(), Ok)?;
        let mut cursor = Cursor::of_running(&planned, planned.start_in(self.backend, values, view)?);
        if change.is_some() {
            cursor.store().await?;
        }
        Ok(cursor)
    }

    pub fn require_volatile(&self, change: Option<&str>) -> Result<()> {
        match change.filter(|_| self.view.is_some()) {
            Some(change) => bail!(FEATURE_NOT_SUPPORTED, "{change} is not allowed in a non-volatile function"),
            None => Ok(()),
        }
    }
}

/// Returns the statement's name, or `None` if it only reads.
fn change_in(statement: &Statement) -> Option<&'static str> {
    let Statement::Query(query) = statement else { return Some(statement.tag()) };
    query
        .with
        .iter()
        .flat_map(|with| &with.ctes)
        .any(|cte| !matches!(cte.statement, Statement::Query(_)))
        .then_some("SELECT")
}

fn row_lock_in(statement: &Statement) -> Option<&'static str> {
    let Statement::Query(query) = statement else { return None };
    Some(match query.locking.first()?.strength {
        ast::LockStrength::KeyShare => "SELECT FOR KEY SHARE",
        ast::LockStrength::Share => "SELECT FOR SHARE",
        ast::LockStrength::NoKeyUpdate => "SELECT FOR NO KEY UPDATE",
        ast::LockStrength::Update => "SELECT FOR UPDATE",
    })
}
