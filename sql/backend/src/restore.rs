//! Undoes a change to a `Cell` when a scope ends, however it ends.

use std::cell::Cell;

#[must_use]
pub struct Restore<'a, T: Copy>(&'a Cell<T>, T);

impl<T: Copy> Restore<'_, T> {
    /// Gives `cell` a value until the result is dropped.
    pub(crate) fn after(cell: &Cell<T>, value: T) -> Restore<'_, T> {
        Restore(cell, cell.replace(value))
    }
}

impl<T: Copy> Drop for Restore<'_, T> {
    fn drop(&mut self) {
        self.0.set(self.1);
    }
}
