//! What the statements that a session is in the middle of are using.
//!
//! A function or a trigger runs inside such a statement. Its session's locks do not stop it from dropping, emptying or
//! altering a table that the statement goes on to use, so those commands look here.

use std::cell::RefCell;
use std::rc::Rc;

use tuplock_backend::Backend;
use tuplock_base::Oid;
use tuplock_catalog::Catalog;
use tuplock_planner::Plan;
use tuplock_storage::Snapshot;

/// The outermost statement comes first.
#[derive(Default)]
pub struct ActiveQueries(RefCell<Vec<Use>>);

pub enum Use {
    Plan(Rc<Plan>, Option<Snapshot>),
    /// Its trigger is firing.
    Table(Oid),
}

/// Ends the use when it is dropped.
pub struct InUse<'a>(&'a ActiveQueries);

impl ActiveQueries {
    #[inline]
    pub fn of(backend: &Backend) -> &ActiveQueries {
        backend.session.attached.get()
    }

    #[inline]
    pub fn enter(&self, what: Use) -> InUse<'_> {
        self.0.borrow_mut().push(what);
        InUse(self)
    }

    /// The snapshot of the innermost statement.
    pub fn snapshot(&self) -> Option<Snapshot> {
        if let Some(Use::Plan(_, snapshot)) = self.0.borrow().last() { snapshot.clone() } else { None }
    }

    pub fn uses(&self, relation: Oid) -> bool {
        self.0.borrow().iter().any(|it| match it {
            Use::Plan(plan, _) => plan.uses(relation),
            Use::Table(table) => *table == relation,
        })
    }
}

impl Drop for InUse<'_> {
    #[inline]
    fn drop(&mut self) {
        self.0.0.borrow_mut().pop();
    }
}

/// For a function that reads the system catalogs as a query in its place would.
pub fn catalog_of_statement(backend: &Backend) -> Rc<Catalog> {
    backend.catalog_under(ActiveQueries::of(backend).snapshot().as_ref())
}
