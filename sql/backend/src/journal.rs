//! The objects that a command has created or changed, which are noted only while an event trigger may ask for them.

use std::cell::RefCell;

use tuplock_base::Oid;
use tuplock_catalog::Part;

use crate::backend::Backend;

/// An object, and the part of it that has changed. A new object has no part.
pub type Entry = (Oid, Option<Part>);

#[derive(Default)]
pub struct Journal(RefCell<Option<Vec<Entry>>>);

impl Journal {
    pub(crate) fn note(backend: &Backend, entry: Entry) {
        backend.attached.get::<Journal>().0.borrow_mut().iter_mut().for_each(|it| it.push(entry));
    }

    /// Returns the outcome of a command with what it did. That leaves out what watched commands within it did.
    pub async fn keep<T>(backend: &Backend, command: impl Future<Output = T>) -> (T, Vec<Entry>) {
        let journal = &backend.attached.get::<Journal>().0;
        let outer = journal.replace(Some(Vec::new()));
        let outcome = command.await;
        (outcome, journal.replace(outer).unwrap_or_default())
    }
}
