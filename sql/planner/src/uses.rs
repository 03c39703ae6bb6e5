//! Which relations a plan reads or changes.

use tuplock_base::Oid;

use crate::{Operator, OperatorKind, Plan};

impl Plan {
    /// Returns whether it reads or changes a table, or searches an index.
    pub fn uses(&self, relation: Oid) -> bool {
        self.root.uses(relation) || self.shared.subplans.values().any(|it| it.root.uses(relation))
    }
}

impl Operator {
    fn uses(&self, relation: Oid) -> bool {
        let is_own = match &self.kind {
            OperatorKind::Scan(scan) => {
                [&scan.relation, scan.named()].iter().any(|it| it.oid == relation)
                    || scan.searches().iter().any(|it| it.index.oid == relation)
            }
            OperatorKind::Modify(modify) => modify.relation.oid == relation || modify.indexes.contains(&relation),
            _ => false,
        };
        is_own || self.inputs().into_iter().any(|input| input.uses(relation))
    }
}
