//! What a plan must know of segments: which of them a scan reads, and whether a change moves rows between them.

use tuplock_base::{Error, Result, bail};
use tuplock_catalog::Policy;
use tuplock_catalog::tree::{
    Action, Assignments, Comparison, Expr, From, MergeAction, Modify, Node, Source, SystemColumn, Table, Var,
};
use tuplock_lockmgr::LockMode;
use tuplock_types::Type;

use crate::{Planner, Slot};

/// How a change is spread over the segments.
pub struct Spread {
    /// Each segment that it runs on takes this lock on the table.
    pub mode: LockMode,
    /// Where the input says which segment has the row.
    pub segment: Option<Slot>,
    /// Whether Cloudberry's plan would have a Motion below the change.
    pub moves_rows: bool,
}

/// Returns whether equal values of the two types have the same hash.
pub fn hash_alike(a: Type, b: Type) -> bool {
    let families: [&[Type]; 2] = [&[Type::INT2, Type::INT4, Type::INT8], &[Type::TEXT, Type::VARCHAR]];
    a == b || families.iter().any(|family| family.contains(&a) && family.contains(&b))
}

impl Planner<'_> {
    pub(super) fn segment_slot(&self, source: Source) -> Option<Slot> {
        self.context.is_dispatcher().then(|| self.system_slot(source, SystemColumn::Segment))
    }

    pub(super) fn spread(&self, modify: &Modify) -> Result<Spread> {
        let (mode, segment) = (modify.target.mode, self.segment_slot(modify.target.source));
        if segment.is_none() {
            return Ok(Spread { mode, segment, moves_rows: false });
        }
        let policy = self.catalog().open(modify.target.oid)?.policy().clone();
        let splits = |values: &Assignments| values.columns.iter().any(|(column, _)| policy.key().contains(column));
        let is_split = match &modify.action {
            Action::Insert(_, on_conflict) => {
                if on_conflict.iter().flat_map(|it| &it.update).any(|(values, _)| splits(values)) {
                    bail!(
                        FEATURE_NOT_SUPPORTED,
                        "modification of distribution columns in OnConflictUpdate is not supported"
                    );
                }
                false
            }
            Action::Update(values) => splits(values),
            Action::Delete => false,
            Action::Merge(merge) => {
                merge.clauses.iter().any(|it| matches!(&it.action, MergeAction::Update(values) if splits(values)))
            }
        };
        let whole = From::Modify(Box::new(modify.clone()));
        let is_repeated = match &modify.action {
            Action::Insert(_, on_conflict) => on_conflict.iter().any(|it| it.update.is_some()),
            _ => true,
        };
        if policy == Policy::Replicated && is_repeated && Node::From(&whole).any(Node::is_volatile) {
            return Err(Error::unsupported("a volatile function in a change of a replicated table"));
        }
        let others = Node::From(&whole).tables().into_iter().filter(|it| it.source != modify.target.source);
        let is_apart = |other: &Table| !self.is_colocated(modify, &policy, other);
        let is_joined = !matches!(modify.action, Action::Insert(..)) && others.into_iter().any(is_apart);
        Ok(Spread { mode, segment, moves_rows: is_split || is_joined })
    }

    /// Returns whether the rows of `other` that a row of the target is joined to are on that row's segment.
    fn is_colocated(&self, modify: &Modify, policy: &Policy, other: &Table) -> bool {
        let Some(relation) = self.catalog().relation(other.oid).cloned() else { return false };
        let mut conditions: Vec<Expr> = modify.filter.iter().cloned().collect();
        Node::From(&modify.input).walk(&mut |node| {
            if let Node::From(From::Join(join)) = node {
                conditions.extend(join.on.clone());
            }
        });
        let terms: Vec<Expr> = conditions
            .into_iter()
            .flat_map(Expr::into_conjuncts)
            .map(|it| it.as_plain_equality().unwrap_or(it))
            .collect();
        let is_equated = |(own, theirs): (&usize, &usize)| {
            let pair =
                [Var { source: modify.target.source, column: *own }, Var { source: other.source, column: *theirs }];
            terms.iter().filter_map(Expr::as_comparison).any(|(comparison, a, b)| {
                let sides = [a, b].map(|it| it.without_relabeling().as_var());
                comparison == Comparison::Eq && pair.iter().all(|it| sides.contains(&Some(*it)))
            })
        };
        match (policy, relation.policy()) {
            (_, Policy::Replicated) => true,
            (Policy::Hashed(own), Policy::Hashed(theirs)) => {
                own.len() == theirs.len() && own.iter().zip(theirs).all(is_equated)
            }
            _ => false,
        }
    }
}
