//! Deduplication: a full leaf merges tuples with equal keys into posting lists, which may spare it a split.

use super::page::{LINE_POINTER_SIZE, Page, Tuple, USABLE_SIZE};
use super::split;
use super::split_point::SINGLE_VALUE_FILL;
use super::tree::NewEntry;

/// A posting list may grow to a sixth of a page.
const LARGEST_TUPLE: usize = 1352;
const FULL_LISTS_ON_A_PAGE: usize = 6;
/// A list of wide keys that is full with no more tids than this is not counted among the six.
const FEW_TIDS: usize = 50;

impl Page {
    pub fn has_key(&self, index: usize, key: &[u8]) -> bool {
        index < self.len() && split(self.get(index)).0 == key
    }

    pub fn have_equal_keys(&self, left: Tuple, right: Tuple) -> bool {
        self.has_key(right.first, split(self.get(left.first)).0)
    }

    /// Makes room, if it can, for a new entry.
    pub fn deduplicate(&mut self, new: NewEntry<'_>) {
        let (key, size) = (split(new.entry).0, new.size);
        if self.len() == 0 {
            return;
        }
        // A page of one value is going to be split near its end. Its sixth list stops short, so as to stay on the left.
        // Versions of the same rows are expected to die instead.
        let is_single_value = !new.is_version() && self.has_key(0, key) && self.has_key(self.len() - 1, key);
        let on_the_right = (USABLE_SIZE - usize::from(size) - LINE_POINTER_SIZE - 8) as f64 * (1.0 - SINGLE_VALUE_FILL);
        let (mut list, mut full_lists) = (self.tuple(0), 0);
        while list.end() < self.len() {
            let largest = match FULL_LISTS_ON_A_PAGE - full_lists {
                0 => return,
                1 => LARGEST_TUPLE - on_the_right as usize,
                _ => LARGEST_TUPLE,
            };
            let next = self.tuple(list.end());
            if self.have_equal_keys(list, next) && list.with_count(list.count + next.count).size() <= largest {
                list = self.merge(list, next);
            } else {
                full_lists += usize::from(is_single_value && list.count > FEW_TIDS);
                list = next;
            }
        }
    }
}
