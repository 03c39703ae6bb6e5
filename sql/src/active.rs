//! What the statements that a session is in the middle of are using.
//!
//! A function or a trigger runs inside such a statement. Its session's locks do not stop it from dropping, emptying or
//! altering a table that the statement goes on to use, so those commands look here.

use std::cell::RefCell;
use std::rc::Rc;

use tuplock_base::Oid;
use tuplock_storage::Snapshot;

use crate::plan::{Access, Operator, OperatorKind, Plan};

/// The outermost first.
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
    pub fn enter(&self, what: Use) -> InUse<'_> {
        self.0.borrow_mut().push(what);
        InUse(self)
    }

    /// That of the innermost statement.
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

impl Plan {
    /// Whether it reads or changes a table, or searches an index.
    pub fn uses(&self, relation: Oid) -> bool {
        self.root.uses(relation) || self.shared.subplans.values().any(|it| it.root.uses(relation))
    }
}

impl Operator {
    fn uses(&self, relation: Oid) -> bool {
        let is_own = match &self.kind {
            OperatorKind::Scan(scan) => {
                [&scan.relation, scan.named()].iter().any(|it| it.oid == relation)
                    || matches!(&scan.access, Access::Index(it) if it.index.oid == relation)
            }
            OperatorKind::Modify(modify) => {
                modify.write.relation.oid == relation || modify.write.live_indexes.contains(&relation)
            }
            _ => false,
        };
        is_own || self.inputs().into_iter().any(|input| input.uses(relation))
    }
}
