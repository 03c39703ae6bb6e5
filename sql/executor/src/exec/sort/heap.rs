//! A binary heap with its least item first. Which of two equal items moves decides the order of ties, so the
//! standard library's will not do.

use std::cmp::Ordering;

pub fn push<T>(heap: &mut Vec<T>, item: T, compare: impl Fn(&T, &T) -> Ordering) {
    let mut at = heap.len();
    heap.push(item);
    while at > 0 && compare(&heap[at], &heap[(at - 1) / 2]).is_lt() {
        heap.swap(at, (at - 1) / 2);
        at = (at - 1) / 2;
    }
}

pub fn pop<T>(heap: &mut Vec<T>, compare: impl Fn(&T, &T) -> Ordering) -> Option<T> {
    let least = (!heap.is_empty()).then(|| heap.swap_remove(0));
    sift_down(heap, 0, compare);
    least
}

pub fn build<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    (0..items.len() / 2).rev().for_each(|at| sift_down(items, at, &compare));
}

/// Moves an item down to its place.
pub fn sift_down<T>(heap: &mut [T], mut at: usize, compare: impl Fn(&T, &T) -> Ordering) {
    while let Some(left) = heap.get(2 * at + 1) {
        let takes_right = heap.get(2 * at + 2).is_some_and(|right| compare(left, right).is_gt());
        let child = 2 * at + 1 + usize::from(takes_right);
        if compare(&heap[at], &heap[child]).is_le() {
            break;
        }
        heap.swap(at, child);
        at = child;
    }
}
