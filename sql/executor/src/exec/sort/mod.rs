//! The operators that sort.

pub mod heap;
pub mod incremental;
mod sorter;

use std::cmp::Ordering;

use tuplock_base::Result;
use tuplock_catalog::tree::Order;
use tuplock_planner::explain::Counter;
use tuplock_planner::{Operator, SortKeys};
use tuplock_types::Datum;

pub use self::sorter::Sorter;
use super::{Bound, Output};

pub async fn run(out: Output<'_>, operator: &Operator, input: &Operator, keys: &SortKeys, bound: Bound) -> Result<()> {
    let (execution, slots) = (out.execution, out.execution.slots(input));
    let sorted = match execution.kept::<(Bound, Sorter)>(operator) {
        Some(kept) if kept.0 == bound => kept,
        _ => {
            let (mut sorter, mut key) = (Sorter::new(&orders(keys), slots.len(), bound), Vec::new());
            let mut rows = execution.open(input);
            while rows.next(execution).await? {
                execution.eval_all(keys.iter().map(|(key, _)| key), &mut key).await?;
                sorter.push(&key, execution.values(&slots));
                if sorter.is_overfull() {
                    sorter.make_heap(execution).await?;
                }
            }
            sorter.sort(execution).await?;
            out.count(Counter::BoundedSorts, sorter.has_used_heap().into());
            out.peak(Counter::Memory, sorter.bytes());
            execution.keep(operator, (bound, sorter))
        }
    };
    out.replay(&slots, sorted.1.values()).await
}

pub fn orders(keys: &SortKeys) -> Vec<Order> {
    keys.iter().map(|(_, order)| *order).collect()
}

/// Compares as many leading values as there are orders.
#[inline]
pub fn compare(a: &[Datum], b: &[Datum], orders: &[Order]) -> Ordering {
    let mut outcomes = a.iter().zip(b).zip(orders).map(|((a, b), order)| compare_values(a, b, *order));
    outcomes.find(|outcome| outcome.is_ne()).unwrap_or(Ordering::Equal)
}

#[inline]
fn compare_values(a: &Datum, b: &Datum, order: Order) -> Ordering {
    match (a.is_null(), b.is_null()) {
        (false, false) if order.descending => b.compare(a),
        (false, false) => a.compare(b),
        (a, b) if order.nulls_first => b.cmp(&a),
        (a, b) => a.cmp(&b),
    }
}
