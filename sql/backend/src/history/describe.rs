//! Finds the table, the row's key and the statement behind a wait in the lock manager. It takes no locks.

use std::borrow::Cow;
use std::cell::LazyCell;

use smol_str::SmolStr;
use tuplock_base::{Oid, Pid, Xid};
use tuplock_lockmgr as lockmgr;
use tuplock_lockmgr::{
    Blocked, Goal, Instant, LockMode, LockOrigin, LockTag, SentStatement, SessionIdentity, without_passwords,
};
use tuplock_storage::{Heap, Node};

use super::key::{Key, LastNaming, NamedRows, relation_name};
use crate::engine::Engine;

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
    /// The name of the relation or other object.
    pub name: Option<SmolStr>,
    pub(super) key: Key,
    /// A row's mode is a clause such as `FOR UPDATE`. Any other is named as in `pg_locks`.
    pub mode: Option<&'static str>,
    pub start: Instant,
    /// The waiter's place in the queue, counted from 0.
    pub place: usize,
}

#[derive(Clone)]
pub struct Party {
    /// This is the session's pid, on whichever node it waits.
    pub pid: Pid,
    pub(super) role: Oid,
    pub application: Option<SmolStr>,
    /// The statement that waits, or that took the lock.
    pub statement: Option<SentStatement>,
}

#[derive(Clone)]
pub struct Blocker {
    pub party: Party,
    pub holds: bool,
    /// A blocker has no mode on a row that it has inserted.
    pub mode: Option<&'static str>,
}

impl Party {
    fn new(identity: SessionIdentity, mut statement: Option<SentStatement>) -> Party {
        let SessionIdentity { session, role, application, .. } = identity;
        if let Some(SentStatement { text, .. }) = &mut statement
            && let Cow::Owned(masked) = without_passwords(text)
        {
            *text = masked.into();
        }
        Party { pid: session, role, application, statement }
    }

    /// A transaction that is in the way of `goal`, if it is still running.
    pub fn holding_row(rows: &NamedRows, node: &Node, xid: Xid, goal: &Goal) -> Option<Party> {
        let holder = node.locks().holder_of_row(node.running_top_of(xid)?, goal)?;
        let origin = first_that_counts(holder.candidates, Some((rows, goal)));
        Some(Party::new(holder.identity, origin.and_then(|origin| origin.statement)))
    }
}

impl Wait {
    pub(super) fn new(engine: &Engine, node: &Node, blocked: Blocked) -> Wait {
        Wait::describe(engine, node, blocked, &mut LastNaming::default(), |_, _| {})
    }

    /// The members of a multixact are waited for one at a time, but all that conflict are in the way.
    pub(super) fn with_sharers(engine: &Engine, node: &Node, blocked: Blocked, last: &mut LastNaming) -> Wait {
        Wait::describe(engine, node, blocked, last, |blocked, heap| {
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
        last: &mut LastNaming,
        add_blockers: impl Fn(&mut Blocked, &Heap),
    ) -> Wait {
        let (database, version) = (blocked.waiter.database, engine.catalog.version());
        let catalog = LazyCell::new(|| engine.catalog.cluster().catalog(database));
        let name = |oid| catalog.relation(oid).map(|it| relation_name(&catalog, it));
        let (mut key, mut rows) = (Key::None, None);
        let (kind, name) = match (blocked.tag, &blocked.goal) {
            (_, Some(goal)) => {
                let (table, tid) = goal.row();
                rows = NamedRows::open((version, || &*catalog), node, goal, last);
                key = rows.as_ref().map_or(Key::None, |rows| rows.key(tid));
                let kind = if let Goal::Row { .. } = goal { "row" } else { "unique key" };
                (kind, rows.as_ref().map(|rows| rows.naming.name.clone()).or_else(|| name(table)))
            }
            (LockTag::Tuple { relation, .. }, _) => ("row", name(relation)),
            (LockTag::Relation { relation, .. }, _) => {
                (catalog.relation(relation).map_or("relation", |it| it.noun()), name(relation))
            }
            (LockTag::Object { object: Oid::INVALID, .. }, _) => ("object", Some(crate::notify::LOCK_NAME.into())),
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
        let blocker = |lockmgr::LockBlocker { identity, holds, candidates }| {
            let origin = first_that_counts(candidates, rows.as_ref().zip(goal.as_ref()));
            let mode = origin.as_ref().and_then(|origin| spell(origin.mode?));
            Blocker { party: Party::new(identity, origin.and_then(|origin| origin.statement)), holds, mode }
        };
        let (waiter, blockers) = (Party::new(waiter, statement), blockers.into_iter().map(blocker).collect());
        let mode = match goal {
            Some(Goal::Row { mode, .. }) => spell(mode),
            Some(Goal::Key { .. }) => None,
            None => spell(mode),
        };
        Wait { waiter, blockers, node: node.id(), database, tag, kind, name, key, mode, start: since, place }
    }
}

fn first_that_counts(
    candidates: impl IntoIterator<Item = LockOrigin>,
    row: Option<(&NamedRows, &Goal)>,
) -> Option<LockOrigin> {
    let is_same_row = |other| row.is_none_or(|(rows, goal)| rows.may_be_same(goal.row().1, other));
    candidates.into_iter().find(|origin| origin.if_same_row.is_none_or(is_same_row))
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
