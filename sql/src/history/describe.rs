//! From the lock manager's account of a wait to the table, the row's key and the statement. It takes no locks.

use std::sync::Arc;

use tuplock_base::{Oid, Pid, Tid, Xid};
use tuplock_lockmgr as lockmgr;
use tuplock_lockmgr::{AdvisoryKey, Blocked, Claim, Goal, Identity, Instant, LockMode, LockTag, Statement};
use tuplock_storage::{Heap, Node, RowBuffer};
use tuplock_syntax::quote_identifier;
use tuplock_types::{Datum, Type, key, row};

use crate::catalog::bootstrap::{PG_CATALOG, PUBLIC_SCHEMA};
use crate::catalog::{Catalog, Index, Relation};
use crate::engine::Engine;

/// A longer key is not kept.
const KEY_BYTES: usize = 1024;

#[derive(Clone)]
pub struct Wait {
    pub waiter: Party,
    pub blockers: Vec<Blocker>,
    pub node: i32,
    pub database: Oid,
    pub tag: LockTag,
    /// "row", "unique key", what messages call the relation, "advisory lock", "object", "catalog entry" or
    /// "transaction".
    pub kind: &'static str,
    /// Of the relation or other object.
    pub name: Option<String>,
    pub(super) key: Key,
    /// As `FOR UPDATE` for a row, and as in `pg_locks` otherwise.
    pub mode: Option<&'static str>,
    pub start: Instant,
    /// In the queue, from 0.
    pub place: usize,
}

#[derive(Clone)]
pub struct Party {
    /// The session's, on whichever node.
    pub pid: Pid,
    pub(super) role: Oid,
    pub application: Option<Arc<str>>,
    /// The one that waits, or that took the lock.
    pub statement: Option<Statement>,
}

#[derive(Clone)]
pub struct Blocker {
    pub party: Party,
    pub holds: bool,
    /// None for a row that it has inserted.
    pub mode: Option<&'static str>,
}

#[derive(Clone)]
pub enum Key {
    None,
    Advisory(AdvisoryKey),
    /// Each column with its name.
    Row {
        table: Oid,
        columns: Vec<(String, Type, Datum)>,
    },
}

/// A table's rows, with the columns that name them.
struct Rows<'a> {
    table: &'a Relation,
    heap: Arc<Heap>,
    columns: Vec<usize>,
}

impl Party {
    fn new(engine: &Engine, Identity { session, role }: Identity, statement: Option<Statement>) -> Party {
        let application = engine.sessions.get(session).map(|it| it.status.lock().application_name.clone());
        Party { pid: session, role, application, statement }
    }

    /// A transaction that is in the way of `goal`, if it is still running.
    pub(crate) fn holding_row(engine: &Engine, catalog: &Catalog, node: &Node, xid: Xid, goal: &Goal) -> Option<Party> {
        let holder = node.locks().holder_of_row(node.running_top_of(xid)?, goal)?;
        let claim = first_that_counts(holder.claims, Rows::open(catalog, node, goal).as_ref().zip(Some(goal)));
        Some(Party::new(engine, holder.identity, claim.and_then(|claim| claim.statement)))
    }
}

impl Wait {
    pub(super) fn new(engine: &Engine, node: &Node, blocked: Blocked) -> Wait {
        Wait::describe(engine, node, blocked, |_, _| {})
    }

    /// The members of a multixact are waited for one at a time, but all that conflict are in the way.
    pub(super) fn with_sharers(engine: &Engine, node: &Node, blocked: Blocked) -> Wait {
        Wait::describe(engine, node, blocked, |blocked, heap| {
            let (LockTag::Transaction(_), Some(goal @ Goal::Row { tid, mode, .. })) = (blocked.tag, &blocked.goal)
            else {
                return;
            };
            let conflicting =
                heap.sharers(node, *tid).into_iter().filter(|it| it.1.tuple_lock_mode().conflicts_with(*mode));
            for sharer in conflicting.filter_map(|(xid, _)| node.locks().holder_of_row(xid, goal)) {
                if sharer.identity != blocked.waiter && blocked.blockers.iter().all(|it| it.identity != sharer.identity)
                {
                    blocked.blockers.push(sharer);
                }
            }
        })
    }

    fn describe(
        engine: &Engine,
        node: &Node,
        mut blocked: Blocked,
        add_blockers: impl Fn(&mut Blocked, &Heap),
    ) -> Wait {
        let session = engine.sessions.get(blocked.waiter.session);
        let database = session.as_ref().map_or(Oid::INVALID, |it| it.database);
        let catalog = engine.catalog.cluster().catalog(database);
        let name = |oid| catalog.relation(oid).map(|it| relation_name(&catalog, it));
        let (mut key, mut rows) = (Key::None, None);
        let (kind, name) = match (blocked.tag, &blocked.goal) {
            (_, Some(goal)) => {
                let (table, tid) = goal.row();
                rows = Rows::open(&catalog, node, goal);
                key = rows.as_ref().map_or(Key::None, |rows| rows.key(tid));
                let kind = if let Goal::Row { .. } = goal { "row" } else { "unique key" };
                (kind, name(table))
            }
            (LockTag::Tuple { relation, .. }, _) => ("row", name(relation)),
            (LockTag::Relation { relation, .. }, _) => {
                (catalog.relation(relation).map_or("relation", |it| it.noun()), name(relation))
            }
            (LockTag::Object { object, .. }, _) => ("object", catalog.get(object).map(|it| it.name().into())),
            (LockTag::Advisory { key: number, .. }, _) => {
                key = Key::Advisory(number);
                ("advisory lock", None)
            }
            (LockTag::Transaction(_), _) if blocked.statement.is_some() => ("catalog entry", None),
            _ => ("transaction", None),
        };
        rows.iter().for_each(|rows| add_blockers(&mut blocked, &rows.heap));
        let Blocked { waiter, statement, tag, mode, goal, since, place, blockers } = blocked;
        let spell = |mode: LockMode| match kind {
            "row" | "unique key" => Some(strength_name(mode)),
            "catalog entry" | "transaction" => None,
            _ => Some(mode.name()),
        };
        let blocker = |lockmgr::Blocker { identity, holds, claims }| {
            let claim = first_that_counts(claims, rows.as_ref().zip(goal.as_ref()));
            let mode = claim.as_ref().and_then(|claim| spell(claim.mode?));
            Blocker { party: Party::new(engine, identity, claim.and_then(|claim| claim.statement)), holds, mode }
        };
        let (waiter, blockers) = (Party::new(engine, waiter, statement), blockers.into_iter().map(blocker).collect());
        let mode = match goal {
            Some(Goal::Row { mode, .. }) => spell(mode),
            Some(Goal::Key { .. }) => None,
            None => spell(mode),
        };
        Wait { waiter, blockers, node: node.id(), database, tag, kind, name, key, mode, start: since, place }
    }
}

/// A version that is gone may have been of the row in question.
fn first_that_counts(claims: impl IntoIterator<Item = Claim>, row: Option<(&Rows<'_>, &Goal)>) -> Option<Claim> {
    let is_same_row = |other| {
        row.is_none_or(|(rows, goal)| rows.values(other).is_none_or(|other| Some(other) == rows.values(goal.row().1)))
    };
    claims.into_iter().find(|claim| claim.if_same_row.is_none_or(is_same_row))
}

/// Of the version at `tid`.
pub fn row_key(catalog: &Catalog, table: &Relation, heap: Arc<Heap>, tid: Tid) -> Key {
    Rows { table, heap, columns: naming_columns(catalog, table) }.key(tid)
}

impl<'a> Rows<'a> {
    fn open(catalog: &'a Catalog, node: &Node, goal: &Goal) -> Option<Rows<'a>> {
        let table = catalog.relation(goal.row().0)?;
        let mut rows = Rows { table, heap: node.heap(table.store?).ok()?, columns: Vec::new() };
        let contested =
            if let Goal::Key { rival, key, .. } = goal { rows.columns_of_key(catalog, *rival, key) } else { None };
        rows.columns = contested.unwrap_or_else(|| naming_columns(catalog, table));
        Some(rows)
    }

    /// Those of the unique index in which a row has this key. Expressions are not computed, so an index on them is the
    /// answer where no other is.
    fn columns_of_key(&self, catalog: &Catalog, tid: Tid, key: &[u8]) -> Option<Vec<usize>> {
        let row = self.read(tid, &(0..self.table.columns.len()).collect::<Vec<_>>())?;
        let unique = || catalog.indexes(self.table.oid).map(|(_, index)| index).filter(|index| index.unique);
        let has_key = |index: &&Index| {
            let mut bytes = Vec::new();
            let mut parts = index.keys.iter();
            let encoded =
                parts.try_for_each(|it| it.expr.as_row_column().map(|at| key::encode(&row[at], it.order, &mut bytes)));
            encoded.is_some() && bytes == key
        };
        let index = unique().find(has_key).or_else(|| unique().find(|index| index.key_columns().is_none()))?;
        Some(index.keys.iter().flat_map(|it| it.expr.row_columns()).collect())
    }

    fn read(&self, tid: Tid, columns: &[usize]) -> Option<Vec<Datum>> {
        let mut buffer = RowBuffer::default();
        let count = columns.iter().max().map_or(0, |last| last + 1);
        let stored: Vec<Datum> = row::Reader::new(self.heap.glance(tid, &mut buffer)?.bytes).take(count).collect();
        let value = |at: &usize| match &self.table.columns[*at] {
            column if column.dropped => Datum::Null,
            column => column.read(stored.get(*at).cloned()),
        };
        Some(columns.iter().map(value).collect())
    }

    fn values(&self, tid: Tid) -> Option<Vec<Datum>> {
        self.read(tid, &self.columns)
    }

    fn key(&self, tid: Tid) -> Key {
        let Some(values) = self.values(tid).filter(|it| row::to_bytes(it).len() <= KEY_BYTES) else { return Key::None };
        let columns = self.columns.iter().map(|at| &self.table.columns[*at]).zip(values);
        Key::Row {
            table: self.table.oid,
            columns: columns.map(|(it, value)| (it.name.clone(), it.ty, value)).collect(),
        }
    }
}

/// The primary key, or any unique key, or else all.
fn naming_columns(catalog: &Catalog, table: &Relation) -> Vec<usize> {
    let unique = || catalog.indexes(table.oid).filter(|(_, it)| it.unique).find_map(|(_, it)| it.key_columns());
    let key = catalog.primary_key(table.oid).map(|(_, columns)| columns).or_else(unique);
    key.unwrap_or_else(|| table.live_columns().map(|(at, _)| at).collect())
}

/// As `regclass` prints it with the default search path.
fn relation_name(catalog: &Catalog, relation: &Relation) -> String {
    match relation.schema {
        PUBLIC_SCHEMA | PG_CATALOG => quote_identifier(&relation.name).into(),
        _ => catalog.qualified_name(relation),
    }
}

/// The clause that goes with the mode of a tuple lock.
pub fn strength_name(mode: LockMode) -> &'static str {
    match mode {
        LockMode::AccessShare => "FOR KEY SHARE",
        LockMode::RowShare => "FOR SHARE",
        LockMode::Exclusive => "FOR NO KEY UPDATE",
        _ => "FOR UPDATE",
    }
}
