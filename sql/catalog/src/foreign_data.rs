//! Foreign-data wrappers, their servers, user mappings and foreign tables. They are only declared: no row is ever read
//! from a server or sent to one.

use tuplock_base::{Error, Oid, Result};

use crate::{Relation, RelationKind};

/// Names and values.
pub type Options = Vec<(String, String)>;

#[derive(Clone, Default)]
pub struct Wrapper {
    pub handler: Option<Oid>,
    pub validator: Option<Oid>,
    /// The extension that it is a member of.
    pub extension: Option<Oid>,
    pub options: Options,
}

#[derive(Clone)]
pub struct Server {
    pub wrapper: Oid,
    pub kind: Option<String>,
    pub version: Option<String>,
    pub options: Options,
}

/// Its user counts as its owner. That of `PUBLIC` has none.
#[derive(Clone)]
pub struct UserMapping {
    pub server: Oid,
    pub options: Options,
}

#[derive(Clone)]
pub struct ForeignTable {
    pub server: Oid,
    pub options: Options,
}

impl Relation {
    pub fn as_foreign(&self) -> Option<&ForeignTable> {
        if let RelationKind::Table(table) = &self.kind { table.foreign.as_ref() } else { None }
    }

    pub fn is_foreign(&self) -> bool {
        self.as_foreign().is_some()
    }

    /// Whatever would read or change a relation's rows asks this first.
    pub fn require_not_foreign(&self) -> Result<()> {
        match self.as_foreign() {
            Some(_) => Err(Error::unsupported("reading or changing the rows of a foreign table")
                .detail(format!("\"{}\" is a foreign table.", self.name))),
            None => Ok(()),
        }
    }
}
