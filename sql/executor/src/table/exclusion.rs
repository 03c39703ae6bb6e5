//! Checks an exclusion constraint, or a key `WITHOUT OVERLAPS`.
//!
//! The check comes after the row has its index entry. It asks the index for the rows that could conflict, and tests the
//! operators on each that is live or may turn out to be. If such a row conflicts and is undecided, the check waits for
//! its transaction and starts again.

use std::rc::Rc;

use tuplock_analyze::sort_keys;
use tuplock_backend::Backend;
use tuplock_base::{Error, Oid, Result, Tid, bail, error};
use tuplock_catalog::{Catalog, Index, Relation};
use tuplock_lockmgr::{ObservedKey, ProcEvent, SchedulePoint};
use tuplock_storage::{BuildScan, Contender, RowBuffer, Uniqueness};
use tuplock_types::key::{self, Order};
use tuplock_types::{Call, Collator, Comparison, Datum, Operator, Resolved, Type};

use super::{IndexKeys, Table};

/// An operator between two values of one type.
pub struct Test {
    operator: &'static Operator,
    types: [Type; 2],
    collator: Collator,
}

/// What a check does about a conflicting row that is undecided.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OnUndecided {
    Wait,
    /// It counts as a conflict. A deferrable constraint is then checked again later.
    Report,
    /// Like `Report`, but the check waits for a younger speculative insertion.
    Speculate,
}

pub struct Conflict {
    pub tid: Tid,
    row: Vec<Datum>,
}

impl Test {
    pub fn new(resolved: &Resolved<&'static Operator>, collator: Collator) -> Test {
        Test { operator: resolved.candidate, types: [resolved.args[0].ty, resolved.args[1].ty], collator }
    }

    /// Returns one for each key, or none if the index has no exclusion constraint.
    pub(super) fn of_index(catalog: &Catalog, table: &Relation, index: &Index) -> Result<Vec<Test>> {
        let operators = index.keys.iter().zip(index.exclusion_operators(catalog)?);
        operators
            .map(|(key, it)| Ok(Test::new(&it, sort_keys::collator(catalog, table, &key.expr, key.collation)?)))
            .collect()
    }

    /// Two nulls match, as a key with `NULLS NOT DISTINCT` wants. No other check gets this far with a null.
    pub fn holds(&self, backend: &Backend, a: &Datum, b: &Datum) -> Result<bool> {
        if a.is_null() || b.is_null() {
            return Ok(a.is_null() && b.is_null());
        }
        let collator = if self.operator.comparison.is_some() { self.collator } else { Collator::default() };
        let call = Call { env: backend, args: &self.types, result: Type::BOOL, collator: None };
        Ok((self.operator.implementation)(&[a, b].map(|it| collator.key(it).into_owned()), &call)?.is_true())
    }
}

impl IndexKeys {
    pub fn is_exclusion(&self) -> bool {
        self.index.is_exclusion()
    }

    /// Finds a row that conflicts with `row`. `own` is the root of that one, if it is stored.
    pub async fn find_excluded(
        &self,
        (backend, table): (&Rc<Backend>, &Table<'_>),
        row: &[Datum],
        own: Option<Tid>,
        on_undecided: OnUndecided,
    ) -> Result<Option<Conflict>> {
        if !self.covers(backend, row).await? {
            return Ok(None);
        }
        let values = self.values(backend, row).await?;
        self.require_no_empty_period(backend, table.relation, &values)?;
        if self.index.nulls_distinct && values.iter().any(Datum::is_null) {
            return Ok(None);
        }
        let group = self.group(row).unwrap_or_default();
        let note = |rival| backend.proc.note(ProcEvent::UniqueCheck { table: table.relation.oid, key: &group, rival });
        // The row's entry has just become visible, and another session may act before the search begins.
        note(None);
        loop {
            backend.proc.schedule_point(SchedulePoint::RowAccess).await;
            note(None);
            let Some((rival, row)) = self.first_rival((backend, table), row, &values, own).await? else {
                return Ok(None);
            };
            note(Some(rival.tid));
            let waits = match on_undecided {
                OnUndecided::Wait => rival.is_undecided(),
                OnUndecided::Report => false,
                OnUndecided::Speculate => rival.is_younger_speculation(&backend.xact),
            };
            if !waits {
                return Ok(Some(Conflict { tid: rival.tid, row }));
            }
            rival.await_decision(&backend.xact, table.facts()).await?;
        }
    }

    async fn first_rival(
        &self,
        (backend, table): (&Rc<Backend>, &Table<'_>),
        row: &[Datum],
        values: &[Datum],
        own: Option<Tid>,
    ) -> Result<Option<(Contender, Vec<Datum>)>> {
        let mut buffer = RowBuffer::default();
        for root in self.candidates((backend, table), row).await?.into_iter().filter(|root| Some(*root) != own) {
            backend.proc.breathe().await?;
            let Some((contender, other)) = table.heap.contender(&backend.xact, table.facts(), root, &mut buffer) else {
                continue;
            };
            let other = table.decode(other).values;
            if self.covers(backend, &other).await?
                && self.clash(backend, &self.values(backend, &other).await?, values)?
            {
                return Ok(Some((contender, other)));
            }
        }
        Ok(None)
    }

    /// Lists the roots of all rows that could conflict with `row`.
    async fn candidates(&self, (backend, table): (&Rc<Backend>, &Table<'_>), row: &[Datum]) -> Result<Vec<Tid>> {
        Ok(match self.key(backend, row).await? {
            Some(key) => backend.btree(&self.relation)?.roots_with_key(&backend.xact, &key.bytes),
            None => table.heap.roots(&backend.xact),
        })
    }

    fn clash(&self, backend: &Backend, a: &[Datum], b: &[Datum]) -> Result<bool> {
        for (test, (a, b)) in self.exclusion.iter().zip(a.iter().zip(b)) {
            if !test.holds(backend, a, b)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// An empty period overlaps nothing, not even itself, so it would let a key repeat.
    fn require_no_empty_period(&self, backend: &Backend, table: &Relation, values: &[Datum]) -> Result<()> {
        if let (Some(overlaps), Some(period), Some(key)) =
            (self.exclusion.last(), values.last(), self.index.keys.last())
            && let Some(column) = key.expr.as_row_column().filter(|_| self.index.is_temporal())
            && !overlaps.holds(backend, period, period)?
        {
            let (column, table) = (&table.columns[column].name, &table.name);
            bail!(CHECK_VIOLATION, "empty WITHOUT OVERLAPS value found in column \"{column}\" in relation \"{table}\"");
        }
        Ok(())
    }

    /// Encodes the columns that the constraint tests for equality. Only rows of one group can conflict, so an observer
    /// treats the group as a unique key. There is none unless the index has an exclusion constraint.
    fn group(&self, row: &[Datum]) -> Option<Vec<u8>> {
        let mut bytes = self.is_exclusion().then(Vec::new)?;
        for (test, part) in self.exclusion.iter().zip(&self.index.keys) {
            if let (Some(Comparison::Eq), Some(column)) = (test.operator.comparison, part.expr.as_row_column()) {
                key::encode(&test.collator.key(&row[column]), Order::ASCENDING, &mut bytes);
            }
        }
        Some(bytes)
    }

    pub(super) fn observe_group(&self, row: &[Datum], note: impl FnOnce(ObservedKey<'_>)) {
        if let Some(group) = self.group(row) {
            note(ObservedKey { table: self.index.table, index: Oid::INVALID, is_unique: true, bytes: Some(&group) });
        }
    }

    /// Fails if a live row conflicts with the stored row at `root`.
    pub async fn require_no_conflict(&self, place: (&Rc<Backend>, &Table<'_>), row: &[Datum], root: Tid) -> Result<()> {
        let Some(conflict) = self.find_excluded(place, row, Some(root), OnUndecided::Wait).await? else {
            return Ok(());
        };
        let message = format!("conflicting key value violates exclusion constraint \"{}\"", self.relation.name);
        Err(self.violation(place, message, (row, &conflict.row), "existing key").await)
    }

    /// Checks the rows of a table whose index has just been built.
    pub async fn check_all_rows(&self, backend: &Rc<Backend>, table: &Table<'_>) -> Result<()> {
        let mut scan = BuildScan::blocking(table.heap.clone(), Uniqueness::NotUnique);
        while let Some(entry) = scan.next(&backend.xact, table.facts()).await? {
            let (root, is_alive, row) = (entry.root, entry.alive, table.decode(entry.row).values);
            if is_alive
                && let Some(it) = self.find_excluded((backend, table), &row, Some(root), OnUndecided::Wait).await?
            {
                let message = format!("could not create exclusion constraint \"{}\"", self.relation.name);
                return Err(self.violation((backend, table), message, (&row, &it.row), "key").await);
            }
        }
        Ok(())
    }

    /// `noun` is what the detail calls the key of `other`.
    async fn violation(
        &self,
        (backend, table): (&Rc<Backend>, &Table<'_>),
        message: String,
        (row, other): (&[Datum], &[Datum]),
        noun: &str,
    ) -> Error {
        let describe = async |row| self.describe(backend, table.relation, row).await.ok().flatten();
        let detail = match (describe(row).await, describe(other).await) {
            (Some(own), Some(other)) => format!("{own} conflicts with {}.", other.replacen("Key", noun, 1)),
            _ if noun == "key" => "Key conflicts exist.".into(),
            _ => "Key conflicts with existing key.".into(),
        };
        error!(EXCLUSION_VIOLATION, "{message}")
            .detail(detail)
            .table(backend.catalog().name_of(table.relation.schema), &table.relation.name)
            .constraint(&self.relation.name)
            .routine("check_exclusion_or_unique_constraint")
    }
}
