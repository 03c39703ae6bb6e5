//! Where each running function is, for the context of errors and notices.

use std::cell::{Cell, RefCell};
use std::fmt;
use std::rc::Rc;
use std::sync::Arc;

use tuplock_executor::Portal;

/// What the PL/pgSQL calls of one backend share.
#[derive(Default)]
pub struct Activity {
    /// Where each running function is, outermost first.
    places: RefCell<Vec<Rc<Place>>>,
    /// The portals that `FOR` loops are reading. They must outlive a `COMMIT` in the loop.
    pub(super) loops: RefCell<Vec<Rc<Portal>>>,
    pub(super) unnamed_portals: Cell<u64>,
}

pub struct Place {
    function: Rc<str>,
    /// The line number, or 0, and either a statement's name or a phrase that starts in lower case.
    pub at: Cell<(u32, &'static str)>,
    /// The SQL statement that the function is running.
    pub statement: RefCell<Option<Arc<str>>>,
}

impl Activity {
    pub(super) fn enter(&self, function: &Rc<str>) -> Rc<Place> {
        let at = Cell::new((0, "during function entry"));
        let place = Rc::new(Place { function: function.clone(), at, statement: RefCell::default() });
        self.places.borrow_mut().push(place.clone());
        place
    }

    pub(super) fn leave(&self) {
        self.places.borrow_mut().pop();
    }

    /// Returns a line for each running function and statement, innermost first.
    pub(super) fn context(&self) -> String {
        let lines = |place: &Rc<Place>| match &*place.statement.borrow() {
            Some(text) => format!("SQL statement \"{text}\"\n{place}"),
            None => place.to_string(),
        };
        self.places.borrow().iter().rev().map(lines).collect::<Vec<_>>().join("\n")
    }
}

impl Place {
    pub fn move_to(&self, line: u32, what: &'static str) {
        self.at.set((line, what));
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "PL/pgSQL function {}", self.function)?;
        match self.at.get() {
            (0, "") => Ok(()),
            (0, phrase) => write!(f, " {phrase}"),
            (line, phrase) if phrase.starts_with("during") => write!(f, " line {line} {phrase}"),
            (line, statement) => write!(f, " line {line} at {statement}"),
        }
    }
}
