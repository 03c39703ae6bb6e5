//! Rows that are made on demand and read many times.

use std::cell::{Ref, RefCell};
use std::rc::Rc;

use tuplock_base::Result;
use tuplock_planner::explain::Counter;
use tuplock_planner::{Operator, Slot};
use tuplock_types::Datum;

use super::{Execution, Output, RowSet, Rows};

/// The input runs once, and only as far as its readers go, so it locks no row that is not read.
pub struct Store {
    slots: Vec<Slot>,
    rows: RefCell<RowSet>,
    /// Makes the rest of the rows, in its own execution.
    rest: RefCell<Option<(Rows<'static>, Rc<Execution>)>>,
}

impl Store {
    pub fn new(execution: &Rc<Execution>, input: &Rc<Operator>, slots: Vec<Slot>) -> Store {
        Store {
            rows: RefCell::new(RowSet::new(slots.len())),
            slots,
            rest: Some((execution.detach(input.clone()), execution.clone())).into(),
        }
    }

    pub fn of_rows(rows: RowSet) -> Store {
        Store { slots: Vec::new(), rows: rows.into(), rest: None.into() }
    }

    /// Adds a row, if there is another.
    pub async fn grow(&self) -> Result<bool> {
        let Some((mut rest, execution)) = self.rest.take() else { return Ok(false) };
        self.rows.borrow().last().into_iter().for_each(|last| execution.restore(&self.slots, last));
        let found = rest.next(&execution).await?;
        if found {
            self.rows.borrow_mut().push(execution.values(&self.slots));
            self.rest.replace(Some((rest, execution)));
        }
        Ok(found)
    }

    /// Yields each row, once `load` has put it in the frame.
    pub async fn scan(&self, out: Output<'_>, load: impl Fn(&[Datum])) -> Result<()> {
        for position in 0.. {
            out.execution.breathe().await?;
            if position == self.rows().len() && !self.grow().await? {
                break;
            }
            out.peak(Counter::Memory, self.rows().bytes());
            load(self.rows().row(position));
            if out.filter.is_empty() || out.execution.passes(out.filter).await? {
                out.offer().await;
            }
        }
        Ok(())
    }

    fn rows(&self) -> Ref<'_, RowSet> {
        self.rows.borrow()
    }
}

pub async fn run(out: Output<'_>, operator: &Operator, input: &Rc<Operator>) -> Result<()> {
    let execution = out.execution;
    if !execution.shared.rescans.keeps(operator) {
        return out.forward(execution.open(input)).await;
    }
    let start = || execution.keep(operator, Store::new(execution, input, execution.slots(input)));
    let store = execution.kept(operator).unwrap_or_else(start);
    store.scan(out, |row| execution.restore(&store.slots, row)).await
}

impl Output<'_> {
    /// Yields rows that were saved from these slots.
    pub async fn replay<'r>(self, slots: &[Slot], rows: impl Iterator<Item = &'r [Datum]>) -> Result<()> {
        for row in rows {
            self.execution.breathe().await?;
            self.execution.restore(slots, row);
            if self.filter.is_empty() || self.execution.passes(self.filter).await? {
                self.offer().await;
            }
        }
        Ok(())
    }
}
