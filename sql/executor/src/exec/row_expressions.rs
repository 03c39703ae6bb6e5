//! Expressions from the catalog, run on one row at a time outside any query: defaults, checks, index keys.

use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::tree::{Expr, Source};
use tuplock_planner::{Program, Shared};
use tuplock_types::Datum;

use super::Execution;

/// Compiled expressions that read their row as [`Source::ROW`].
pub struct RowExpressions {
    programs: Vec<Program>,
    shared: Rc<Shared>,
}

impl RowExpressions {
    pub fn new(backend: &Backend, exprs: Vec<Expr>) -> Result<RowExpressions> {
        let (programs, shared) = tuplock_planner::expressions(backend, exprs)?;
        Ok(RowExpressions { programs, shared })
    }

    /// The value of the expression at `position`, for a row that has a value for each column of its table.
    pub async fn eval(&self, backend: &Rc<Backend>, position: usize, row: &[Datum]) -> Result<Datum> {
        let program = &self.programs[position];
        if let Some(value) = program.expr.as_row_column().and_then(|column| row.get(column)) {
            return Ok(value.clone());
        }
        let execution = Execution::new(backend, &self.shared, Vec::new(), None);
        execution.load(Source::ROW, row);
        execution.eval(program).await
    }

    /// The value of an expression that reads no row.
    pub async fn constant(backend: &Rc<Backend>, expr: Expr) -> Result<Datum> {
        RowExpressions::new(backend, vec![expr])?.eval(backend, 0, &[]).await
    }
}
