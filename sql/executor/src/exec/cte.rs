//! Common table expressions. A CTE runs once, only as far as its readers go, so it locks no row that is not read.

use std::cell::RefCell;
use std::rc::Rc;

use tuplock_base::{Result, error};
use tuplock_catalog::tree::Source;
use tuplock_planner::{Operator, SubplanUse};
use tuplock_types::Datum;

use super::{Execution, Output, Rows};

pub struct Cte {
    rows: RefCell<Vec<Vec<Datum>>>,
    /// Makes the rest of the rows.
    rest: RefCell<Option<Rows<'static>>>,
}

impl Cte {
    /// The rows of one round of a recursive query.
    pub fn of_rows(rows: Vec<Vec<Datum>>) -> Rc<Cte> {
        Rc::new(Cte { rows: RefCell::new(rows), rest: RefCell::new(None) })
    }

    /// Adds a row, if there is another.
    pub async fn grow(&self, execution: &Execution, source: Source) -> Result<bool> {
        let Some(mut rest) = self.rest.take() else { return Ok(false) };
        let found = rest.next(execution).await?;
        if found {
            self.rows.borrow_mut().push(execution.save(&execution.shared.subplans[&source].output));
            self.rest.replace(Some(rest));
        }
        Ok(found)
    }
}

/// Forgets CTEs when their query ends. An unfinished one refers to the execution, which would never be freed.
struct Scope<'a>(&'a Execution, &'a [Source]);

impl Drop for Scope<'_> {
    fn drop(&mut self) {
        for source in self.1 {
            let removed = self.0.ctes.borrow_mut().remove(source);
            drop(removed);
        }
    }
}

pub async fn with(out: Output<'_>, input: &Operator, sources: &[Source]) -> Result<()> {
    let execution = out.execution;
    let _scope = Scope(execution, sources);
    let mut modifying = Vec::new();
    for source in sources {
        let subplan = &execution.shared.subplans[source];
        let rest = RefCell::new(Some(execution.detach(subplan.root.clone())));
        let cte = Rc::new(Cte { rows: RefCell::default(), rest });
        if matches!(subplan.role, SubplanUse::Cte { modifies: true, .. }) {
            modifying.push((*source, cte.clone()));
        }
        execution.ctes.borrow_mut().insert(*source, cte);
    }
    execution.open(input).pass_through().await?;
    // Changes are made whether or not they are read. PostgreSQL finishes the last one first.
    for (source, cte) in modifying.into_iter().rev() {
        while cte.grow(execution, source).await? {}
    }
    Ok(())
}

pub async fn scan(out: Output<'_>, source: Source, of: Source) -> Result<()> {
    let execution = out.execution;
    let cte = execution.ctes.borrow().get(&of).cloned();
    let cte = cte.ok_or_else(|| error!(INTERNAL_ERROR, "could not find the rows of a CTE"))?;
    for position in 0.. {
        execution.breathe().await?;
        let is_made = position < cte.rows.borrow().len();
        if !is_made && !cte.grow(execution, of).await? {
            break;
        }
        execution.load_present(source, &cte.rows.borrow()[position]);
        out.emit().await?;
    }
    Ok(())
}
