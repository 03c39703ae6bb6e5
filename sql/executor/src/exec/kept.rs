//! What the parts of a plan keep from one run to the next. [`Rescans`](tuplock_planner::Rescans) says which do.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::Rc;

use tuplock_planner::{Operator, Part};

use super::Execution;

#[derive(Default)]
pub struct Kept {
    rows: RefCell<BTreeMap<Part, Rc<dyn Any>>>,
    /// Numbers that an operator remembers even when its rows are out of date, such as how large a table has grown.
    notes: RefCell<BTreeMap<(Part, usize), usize>>,
}

/// An unfinished input that is kept refers to its execution, which would never be freed without this.
pub(super) struct OwnedExecution(pub Rc<Execution>);

impl Deref for OwnedExecution {
    type Target = Rc<Execution>;

    #[inline]
    fn deref(&self) -> &Rc<Execution> {
        &self.0
    }
}

impl Drop for OwnedExecution {
    fn drop(&mut self) {
        self.release();
    }
}

impl Kept {
    pub fn get<T: 'static>(&self, part: Part) -> Option<Rc<T>> {
        self.rows.borrow().get(&part)?.clone().downcast().ok()
    }

    pub fn put<T: 'static>(&self, part: Part, rows: &Rc<T>) {
        self.rows.borrow_mut().insert(part, rows.clone());
    }

    pub fn note(&self, operator: &Operator, number: usize) -> usize {
        self.notes.borrow().get(&(Part::Operator(operator), number)).copied().unwrap_or(0)
    }

    pub fn set_note(&self, operator: &Operator, number: usize, value: usize) {
        self.notes.borrow_mut().insert((Part::Operator(operator), number), value);
    }

    /// The answers of subplans stay.
    pub fn forget_operators(&self) {
        let all = self.rows.take();
        self.rows.replace(all.into_iter().filter(|(part, _)| matches!(part, Part::Subplan(_))).collect());
    }
}

impl Execution {
    pub(super) fn kept<T: 'static>(&self, operator: &Operator) -> Option<Rc<T>> {
        self.kept.get(Part::Operator(operator))
    }

    /// Keeps the rows if the operator may need them again.
    pub(super) fn keep<T: 'static>(&self, operator: &Operator, rows: T) -> Rc<T> {
        let rows = Rc::new(rows);
        if self.shared.rescans.keeps(operator) {
            self.kept.put(Part::Operator(operator), &rows);
        }
        rows
    }

    #[inline]
    pub(super) fn forget(&self, parts: &[Part]) {
        for part in parts {
            let _rows = self.kept.rows.borrow_mut().remove(part);
            if let Part::Subplan(source) = part {
                let _cte = self.ctes.borrow_mut().remove(source);
            }
        }
    }

    pub(super) fn release(&self) {
        drop((self.kept.rows.take(), self.ctes.take()));
    }
}
