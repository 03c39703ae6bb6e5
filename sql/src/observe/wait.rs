//! A wait in a developer's terms: the table, the row's key, the modes, and the statement that took the lock.

use std::rc::Rc;

use tuplock_base::{Oid, Tid};
use tuplock_lockmgr::{AdvisoryKey, LockMode, LockTag};
use tuplock_types::Datum;

use super::ledger::{Goal, Ledger, LedgerStatement, RowEntry};
use crate::backend::Backend;
use crate::table::{IndexKeys, Table, describe_key};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wait {
    pub kind: WaitKind,
    /// The relation or other object, if the describing session can see it.
    pub name: Option<String>,
    /// As `(id)=(1)`, or an advisory lock's numbers.
    pub key: Option<String>,
    /// As `FOR UPDATE` for a row, and as in `pg_locks` otherwise.
    pub mode: Option<&'static str>,
    /// None if the blocker only stands ahead in the queue, or if its whole transaction is waited for.
    pub held: Option<Holding>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitKind {
    Row,
    /// To know whether another's insert or delete of a unique key stands.
    UniqueKey,
    /// With what messages call it, such as "table" or "index".
    Relation(&'static str),
    Advisory,
    /// A schema, a role or the like.
    Object,
    /// For another's change to the same name or entry in the catalog.
    CatalogEntry,
    /// For the end of a transaction, as a concurrent index build or a deferrable transaction waits.
    Transaction,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holding {
    /// None for a row that it has inserted.
    pub mode: Option<&'static str>,
    pub statement: LedgerStatement,
}

impl Backend {
    /// Why `waiter` waits for `blocker`. It takes no locks, and shows only keys that this session may read.
    pub(crate) async fn describe_wait(self: &Rc<Self>, waiter: &Ledger, blocker: &Ledger) -> Wait {
        let catalog = self.catalog();
        let name = |oid| catalog.relation(oid).map(|it| self.relation_name(&catalog, it));
        let lock = blocker.lock_against(waiter);
        let holding = |mode| lock.map(|(_, statement)| Holding { mode, statement: statement.clone() });
        let mut wait = Wait { kind: WaitKind::Transaction, name: None, key: None, mode: None, held: None };
        let Some((tag, mode)) = waiter.awaited else { return wait };
        let plain = Wait { mode: Some(mode.name()), held: holding(lock.map(|(mode, _)| mode.name())), ..wait.clone() };
        let (table, tid, wanted) = match (tag, &waiter.goal) {
            (LockTag::Relation { relation, .. }, _) => {
                let kind = WaitKind::Relation(catalog.relation(relation).map_or("relation", |it| it.noun()));
                return Wait { kind, name: name(relation), ..plain };
            }
            (LockTag::Object { object, .. }, _) => {
                return Wait { kind: WaitKind::Object, name: catalog.get(object).map(|it| it.name().into()), ..plain };
            }
            (LockTag::Advisory { key, .. }, _) => {
                let key = match key {
                    AdvisoryKey::Single(key) => key.to_string(),
                    AdvisoryKey::Pair(first, second) => format!("({first}, {second})"),
                };
                return Wait { kind: WaitKind::Advisory, key: Some(key), ..plain };
            }
            (LockTag::VirtualXid(_), _) => return wait,
            (_, None) => return Wait { kind: WaitKind::CatalogEntry, held: holding(None), ..wait },
            (_, Some(Goal::Row { table, tid, mode })) => {
                (wait.kind, wait.mode, wait.key) =
                    (WaitKind::Row, Some(strength(*mode)), self.row_key(*table, *tid, None).await);
                (*table, *tid, Some(*mode))
            }
            (_, Some(Goal::Key { table, rival, key })) => {
                (wait.kind, wait.key) = (WaitKind::UniqueKey, self.row_key(*table, *rival, Some(key)).await);
                (*table, *rival, None)
            }
        };
        wait.name = name(table);
        // The holder of a tuple lock is only the first in the queue for the row.
        if !matches!(tag, LockTag::Tuple { .. }) {
            let stands_in_way = |it: &&RowEntry| match (wanted, it.mode) {
                (Some(wanted), held) => it.table == table && held.is_some_and(|held| held.conflicts_with(wanted)),
                (None, held) => it.table == table && held.is_none_or(|held| held >= LockMode::Exclusive),
            };
            let entry = self.entry_for(blocker.rows.iter().filter(stands_in_way).collect(), table, tid).await;
            let held = entry.map(|it| Holding { mode: it.mode.map(strength), statement: it.statement.clone() });
            wait.held = held.or_else(|| holding(None));
        }
        wait
    }

    /// The first entry for any version of a row.
    async fn entry_for<'a>(self: &Rc<Self>, entries: Vec<&'a RowEntry>, table: Oid, tid: Tid) -> Option<&'a RowEntry> {
        let key = self.row_key(table, tid, None).await;
        for entry in entries {
            let Some(other) = entry.tid.filter(|other| *other != tid) else { return Some(entry) };
            if key.is_some() && self.row_key(table, other, None).await == key {
                return Some(entry);
            }
        }
        None
    }

    /// By the unique index in which the row has the key `encoded`, or else by the primary key, any unique index, or all
    /// its columns.
    async fn row_key(self: &Rc<Self>, table: Oid, tid: Tid, encoded: Option<&[u8]>) -> Option<String> {
        let catalog = self.catalog();
        let relation = catalog.relation(table)?;
        let row: Vec<Datum> = Table::open(self, relation).ok()?.fetch(tid).ok()?.values;
        let primary = catalog.primary_key(table).map(|(index, _)| index);
        let mut indexes: Vec<_> = catalog.indexes(table).filter(|(_, index)| index.unique).map(|(it, _)| it).collect();
        indexes.sort_by_key(|index| Some(index.oid) != primary);
        let mut described = None;
        for index in indexes {
            let keys = IndexKeys::new(self, index).ok()?;
            if keys.key(self, &row).await.ok()?.is_some_and(|key| encoded.is_none_or(|it| *it == key.bytes)) {
                described = keys.describe(self, relation, &row).await.ok()?;
                break;
            }
        }
        let columns = relation.live_columns().map(|(at, column)| (column.name.clone(), column.ty, &row[at]));
        described.or_else(|| describe_key(self, relation, columns))?.strip_prefix("Key ").map(String::from)
    }
}

/// The clause that goes with the mode of a tuple lock.
fn strength(mode: LockMode) -> &'static str {
    match mode {
        LockMode::AccessShare => "FOR KEY SHARE",
        LockMode::RowShare => "FOR SHARE",
        LockMode::Exclusive => "FOR NO KEY UPDATE",
        _ => "FOR UPDATE",
    }
}
