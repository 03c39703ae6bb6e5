//! Tells apart the plans of one query that may meet its rows in different orders.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use super::{Access, GroupingMethod, Operator, OperatorKind, SetMethod};
use crate::Plan;

impl Plan {
    /// Returns the same number for two plans only if nothing that decides the order of rows differs.
    pub fn row_order(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        let subplans = self.shared.subplans.values().map(|it| &it.root);
        subplans.chain([&self.root]).for_each(|root| describe(root, &mut hasher));
        hasher.finish()
    }

    /// Whether it joins or groups rows, and does not only scan and sort them.
    pub fn combines_rows(&self) -> bool {
        fn combines(operator: &Operator) -> bool {
            use OperatorKind::*;
            matches!(operator.kind, Join(_) | Aggregate(_) | Unique { .. } | SetOperation(_))
                || operator.inputs().into_iter().any(combines)
        }
        combines(&self.root) || self.shared.subplans.values().any(|it| combines(&it.root))
    }
}

fn describe(operator: &Operator, hasher: &mut DefaultHasher) {
    // The order of a hash table follows from its size, which is a power of two.
    let size = |groups: f64| groups.max(1.0).log2().ceil() as u32;
    match &operator.kind {
        OperatorKind::Scan(scan) => {
            scan.source.0.hash(hasher);
            if let Access::Index(search, direction) | Access::IndexOnly(search, direction) = &scan.access {
                (search.index.oid, discriminant(direction)).hash(hasher);
            }
        }
        OperatorKind::Join(join) => discriminant(&join.method).hash(hasher),
        OperatorKind::Aggregate(aggregation) => {
            for rollup in &aggregation.rollups {
                if let GroupingMethod::Hashed { groups } = rollup.method {
                    size(groups).hash(hasher);
                }
            }
        }
        OperatorKind::SetOperation(operation) => {
            if let SetMethod::Hashed { groups } = operation.method {
                size(groups).hash(hasher);
            }
        }
        kind @ (OperatorKind::Sort { .. } | OperatorKind::Materialize(_)) => discriminant(kind).hash(hasher),
        _ if operator.inputs().is_empty() => operator.sources.iter().for_each(|it| it.0.hash(hasher)),
        _ => {}
    }
    operator.inputs().into_iter().for_each(|input| describe(input, hasher));
}
