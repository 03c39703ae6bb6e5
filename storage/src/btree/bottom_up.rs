//! Bottom-up deletion: a leaf that fills with versions of the same rows looks for dead ones before it is split.
//!
//! It asks only a few heap pages, those with the most duplicates, and stops as soon as it has freed enough.

use std::cmp::Reverse;

use tuplock_base::Tid;

use super::page::{PAGE_SIZE, Page, Tuple};
use super::{TID_BYTES, split};

const MOST_HEAP_PAGES: usize = 6;
/// Heap pages that follow each other this closely are cheap to read, so they do not lower the aim.
const NEARBY: u32 = 3;
/// The room that a pass aims to free, and the room that makes deduplication needless.
const AIM: usize = PAGE_SIZE / 16;
const ENOUGH: usize = PAGE_SIZE / 24;

struct Candidate {
    root: Tid,
    index: usize,
    room: usize,
    /// Its key is there more than once, so it may well be an old version.
    is_promising: bool,
}

impl Page {
    /// Removes dead entries for the sake of a tuple of `size` bytes. Returns whether to go on with deduplication.
    pub fn delete_bottom_up(&mut self, size: u16, is_dead: &dyn Fn(Tid) -> bool) -> bool {
        let tuples: Vec<Tuple> = self.tuples().collect();
        let (mut candidates, mut has_duplicates) = (Vec::with_capacity(self.len()), false);
        for equal in tuples.chunk_by(|left, right| self.have_equal_keys(*left, *right)) {
            has_duplicates |= equal.len() > 1;
            equal.iter().for_each(|tuple| self.add_candidates(*tuple, equal.len(), &mut candidates));
        }
        candidates.sort_unstable_by_key(|it| it.root);
        let mut dead = find_dead(&candidates, AIM.max(size.into()), is_dead);
        dead.sort_unstable();
        dead.into_iter().rev().for_each(|index| self.remove(index));
        has_duplicates && self.capacity() - self.used() < ENOUGH.max(size.into())
    }

    /// `tuple` is one of `equal` with its key. Of a posting list, only the end that lies with the middle is promising.
    fn add_candidates(&self, tuple: Tuple, equal: usize, candidates: &mut Vec<Candidate>) {
        let (root, last) = (|index: usize| split(self.get(index)).1, tuple.end() - 1);
        let middle = root(tuple.first + tuple.count / 2).page;
        let promising = [tuple.first, last].into_iter().find(|end| equal > 1 && root(*end).page == middle);
        let room = if tuple.count == 1 { tuple.room() } else { TID_BYTES };
        let candidate = |index| Candidate { root: root(index), index, room, is_promising: promising == Some(index) };
        candidates.extend((tuple.first..=last).map(candidate));
    }
}

/// Returns the positions of dead entries. `candidates` are in the heap's order.
fn find_dead(candidates: &[Candidate], mut aim: usize, is_dead: &dyn Fn(Tid) -> bool) -> Vec<usize> {
    let mut pages: Vec<&[Candidate]> = candidates.chunk_by(|a, b| a.root.page == b.root.page).collect();
    // The counts are rounded, so that pages which are about as promising stay in the heap's order.
    pages.sort_by_cached_key(|page| {
        let promising = page.iter().filter(|it| it.is_promising).count();
        Reverse((promising.max(4).next_power_of_two(), page.len().next_power_of_two()))
    });
    pages.truncate(MOST_HEAP_PAGES);
    let nearby = pages.windows(2).take_while(|pair| pair[0][0].root.page.abs_diff(pair[1][0].root.page) <= NEARBY);
    let (cheap_pages, mut dead, mut freed) = (1 + nearby.count(), Vec::new(), 0);
    for (visited, page) in pages.into_iter().enumerate() {
        if visited >= cheap_pages {
            aim /= 2;
        }
        let before = freed;
        for candidate in page.iter().filter(|it| is_dead(it.root)) {
            dead.push(candidate.index);
            freed += candidate.room;
        }
        if freed == before || freed >= aim {
            break;
        }
    }
    dead
}
