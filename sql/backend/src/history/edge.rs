//! A wait as one reader may see it: the queries that `pg_stat_activity` would show it, and the keys of tables whose
//! every row it may select.

use tuplock_base::Oid;
use tuplock_catalog::{Column, Privileges, Relation, bootstrap};
use tuplock_lockmgr::AdvisoryKey;
use tuplock_syntax::quote_identifier;
use tuplock_types::Datum;

use super::describe::{Blocker, Party, Wait};
use super::key::Key;
use crate::backend::Backend;

const HIDDEN: &str = "<insufficient privilege>";

/// A wait, and one of its blockers.
#[derive(Clone)]
pub struct Edge {
    pub waiter: Party,
    pub blocker: Party,
    /// Whether the blocker holds the lock. If not, it is only ahead in the queue.
    pub holds: bool,
    /// A server without segments has none.
    pub segment: Option<i32>,
    pub kind: &'static str,
    pub name: Option<String>,
    /// A row's key, such as `(id)=(1)`, or an advisory lock's numbers.
    pub key: Option<String>,
    pub mode: Option<&'static str>,
    pub blocker_mode: Option<&'static str>,
}

/// Shows waits to the current user of a backend.
pub struct Reader<'a>(pub &'a Backend);

impl Reader<'_> {
    /// These are for a tool in the same process, which may see every statement.
    pub fn edges(&self, waits: &[Wait]) -> Vec<Edge> {
        let edge = |wait: &Wait, Blocker { party, holds, mode }: &Blocker| Edge {
            waiter: wait.waiter.clone(),
            blocker: party.clone(),
            holds: *holds,
            segment: self.0.engine.shown_node(wait.node),
            kind: wait.kind,
            name: wait.name.as_deref().map(String::from),
            key: self.show_key_of(wait),
            mode: wait.mode,
            blocker_mode: *mode,
        };
        waits.iter().flat_map(|wait| wait.blockers.iter().map(move |blocker| edge(wait, blocker))).collect()
    }

    pub fn show_query<'a>(&self, party: &'a Party) -> Option<&'a str> {
        let (catalog, user) = (self.0.catalog(), self.0.current_user());
        let is_open = [party.role, bootstrap::READ_ALL_STATS].iter().any(|role| catalog.has_privileges_of(user, *role));
        party.statement.as_ref().map(|it| if is_open { &*it.text } else { HIDDEN })
    }

    pub fn show_key_of(&self, wait: &Wait) -> Option<String> {
        self.show_key(&wait.key, wait.database)
    }

    /// A table that is gone, or in another database, is only a superuser's to read.
    fn may_see_rows(&self, table: Oid, database: Oid) -> bool {
        let (catalog, user) = (self.0.catalog(), self.0.current_user());
        let table = catalog.relation(table).filter(|_| database == self.0.database);
        self.0.is_superuser() || table.is_some_and(|it| self.may_select_from(it) && !catalog.restricts_rows(user, it))
    }

    pub fn may_select_from(&self, table: &Relation) -> bool {
        let (catalog, user) = (self.0.catalog(), self.0.current_user());
        catalog.relation_privileges(user, table).contains(Privileges::SELECT)
            && catalog
                .schema(table.schema)
                .is_some_and(|it| catalog.schema_privileges(user, it).contains(Privileges::USAGE))
    }

    pub fn show_key(&self, key: &Key, database: Oid) -> Option<String> {
        match key {
            Key::None => None,
            Key::Advisory(AdvisoryKey::Single(key)) => Some(key.to_string()),
            Key::Advisory(AdvisoryKey::Pair(first, second)) => Some(format!("({first}, {second})")),
            Key::Row(naming, _) if !self.may_see_rows(naming.table.oid, database) => Some(HIDDEN.into()),
            Key::Row(naming, values) => {
                let columns = naming.columns.iter().map(|at| &naming.table.columns[*at]);
                // A type of another database cannot be looked up here.
                let text = |(column, value): (&Column, &Datum)| match value.non_null() {
                    Some(value) => column.ty.to_text(value, self.0).unwrap_or_else(|_| "?".into()),
                    None => "null".into(),
                };
                let names: Vec<_> = columns.clone().map(|column| quote_identifier(&column.name)).collect();
                let values: Vec<_> = columns.zip(values).map(text).collect();
                Some(format!("({})=({})", names.join(", "), values.join(", ")))
            }
        }
    }
}
