//! A sort that lets other sessions run, and that a timeout or a cancel can end.
//!
//! It is the quicksort of Bentley and McIlroy, with a check for sorted input, as PostgreSQL's is. So items with equal
//! keys come out in the same order as there, and rows that `ORDER BY` does not tell apart are locked in the same order.

use std::cmp::Ordering;

use tuplock_base::Result;
use tuplock_lockmgr::Proc;

/// A part with fewer items is sorted by insertion.
const FEWEST_TO_PARTITION: usize = 7;
/// A part with more items takes its pivot from nine of them, and not from three.
const MOST_FOR_THREE: usize = 40;
/// How many comparisons count as one step of a long loop.
const STEP: usize = 64;
/// This many items that are quick to compare take a few milliseconds to sort.
const SORTED_AT_ONCE: usize = 1 << 16;

pub async fn sort_by<T>(proc: &Proc, items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) -> Result<()> {
    quicksort(proc, items, compare, 0).await
}

/// Sorts faster than [`sort_by`], but only items that all differ and are quick to compare.
pub async fn sort_distinct_by<T>(proc: &Proc, items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) -> Result<()> {
    quicksort(proc, items, compare, SORTED_AT_ONCE).await
}

/// Parts of up to `at_once` items go to the standard library.
async fn quicksort<T>(
    proc: &Proc,
    items: &mut [T],
    compare: impl Fn(&T, &T) -> Ordering,
    at_once: usize,
) -> Result<()> {
    let (mut pending, mut next) = (Vec::new(), Some(items));
    while let Some(part) = next.take().or_else(|| pending.pop()) {
        if part.len() <= at_once {
            part.sort_unstable_by(&compare);
            proc.breathe().await?;
        } else if part.len() < FEWEST_TO_PARTITION {
            insertion_sort(part, &compare);
        } else if !is_sorted(proc, part, &compare).await? {
            part.swap(0, pivot(part, &compare));
            let (less, greater) = partition(proc, part, &compare).await?;
            pending.push(greater);
            next = Some(less);
        }
    }
    Ok(())
}

fn insertion_sort<T>(items: &mut [T], compare: &impl Fn(&T, &T) -> Ordering) {
    for mut at in 1..items.len() {
        while at > 0 && compare(&items[at - 1], &items[at]).is_gt() {
            items.swap(at - 1, at);
            at -= 1;
        }
    }
}

async fn is_sorted<T>(proc: &Proc, items: &[T], compare: &impl Fn(&T, &T) -> Ordering) -> Result<bool> {
    for start in (0..items.len()).step_by(STEP) {
        proc.breathe().await?;
        if !items[start..items.len().min(start + STEP + 1)].is_sorted_by(|a, b| compare(a, b).is_le()) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn pivot<T>(items: &[T], compare: &impl Fn(&T, &T) -> Ordering) -> usize {
    let order = |a: usize, b: usize| compare(&items[a], &items[b]);
    let median = |a, b, c| match (order(a, b).is_lt(), order(b, c)) {
        (true, Ordering::Less) | (false, Ordering::Greater) => b,
        (rises, _) => {
            if order(a, c).is_lt() == rises {
                c
            } else {
                a
            }
        }
    };
    let (middle, last, gap) = (items.len() / 2, items.len() - 1, items.len() / 8);
    let around = |at: usize| median(at - gap, at, at + gap);
    match items.len() {
        FEWEST_TO_PARTITION => middle,
        ..=MOST_FOR_THREE => median(0, middle, last),
        _ => median(around(gap), around(middle), around(last - gap)),
    }
}

/// Returns the items that are less than the first, and those that are greater. Its equals end up between them.
async fn partition<'a, T>(
    proc: &Proc,
    items: &'a mut [T],
    compare: &impl Fn(&T, &T) -> Ordering,
) -> Result<(&'a mut [T], &'a mut [T])> {
    // The items lie in five stretches: equal, less from `less`, unseen from `low`, greater from `high`, equal from `end`.
    let length = items.len();
    let (mut less, mut low, mut high, mut end) = (1, 1, length, length);
    // Set once the item at `low` is known to be greater. The search then goes down from `high` for one that is less.
    let mut is_low_greater = false;
    let mut steps = 0..STEP;
    while low < high {
        if steps.is_empty() {
            proc.breathe().await?;
            steps = 0..STEP;
        }
        while !is_low_greater && low < high && steps.next().is_some() {
            match compare(&items[low], &items[0]) {
                Ordering::Less => low += 1,
                Ordering::Equal => {
                    items.swap(less, low);
                    (less, low) = (less + 1, low + 1);
                }
                Ordering::Greater => is_low_greater = true,
            }
        }
        while is_low_greater && low < high && steps.next().is_some() {
            high -= 1;
            match compare(&items[high], &items[0]) {
                Ordering::Less => {
                    items.swap(low, high);
                    (low, is_low_greater) = (low + 1, false);
                }
                Ordering::Equal => {
                    end -= 1;
                    items.swap(high, end);
                }
                Ordering::Greater => {}
            }
        }
    }
    let (front, back) = items.split_at_mut(high);
    swap_ends(front, less);
    swap_ends(back, end - high);
    Ok((&mut front[..high - less], &mut back[length - end..]))
}

/// Makes the items before `middle` come after the others, with the fewest swaps.
fn swap_ends<T>(items: &mut [T], middle: usize) {
    let (front, back) = items.split_at_mut(middle);
    let count = front.len().min(back.len());
    let start = back.len() - count;
    front[..count].swap_with_slice(&mut back[start..]);
}

#[cfg(test)]
mod tests {
    use tuplock_base::Pid;
    use tuplock_lockmgr::{Clock, Instant, Interrupt, ProcKind};

    use super::*;

    fn sort(items: &mut [usize], interrupt: Option<Interrupt>) -> Result<()> {
        let clock = Clock::simulated(Instant::default());
        let proc = Proc::new(Pid(1), ProcKind::Client, clock.clone(), None);
        interrupt.into_iter().for_each(|it| proc.interrupt(it));
        clock.block_on(sort_by(&proc, items, Ord::cmp)).unwrap()
    }

    #[test]
    fn it_agrees_with_the_standard_sort() {
        let shapes: [fn(usize) -> usize; 6] = [
            |at| at,
            |at| usize::MAX - at,
            |_| 7,
            |at| at % 3,
            |at| at * 7919 % 10_007,
            |at| usize::from(at % 999 == 0),
        ];
        for shape in shapes {
            for length in (0..140).chain([20_011]) {
                let mut items: Vec<_> = (0..length).map(shape).collect();
                let mut expected = items.clone();
                expected.sort_unstable();
                sort(&mut items, None).unwrap();
                assert!(items == expected);
            }
        }
    }

    #[test]
    fn a_cancel_ends_it() {
        let mut items: Vec<_> = (0..100_000).map(|at| at * 7919 % 10_007).collect();
        let error = sort(&mut items, Some(Interrupt::Cancel)).unwrap_err();
        assert_eq!(error.message, "canceling statement due to user request");
    }
}
