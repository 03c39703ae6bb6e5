//! Plans that are used again in the place of planning afresh, where that cannot show.
//!
//! A plan is kept only if no value of a parameter could change it. It is used only while all that the planner looked at
//! is as it was, and all its locks are free. Otherwise the statement takes the usual way.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tuplock_backend::Backend;
use tuplock_base::{Oid, Result};
use tuplock_catalog::tree::Query;
use tuplock_catalog::{IndexState, Relation};
use tuplock_lockmgr::LockMode;
use tuplock_planner::size::{IndexSize, TableSize};
use tuplock_settings::ConstraintExclusion;
use tuplock_types::Datum;

use super::statement::Stamp;
use super::{Analyzed, Planned, any_values};

const MAX_TEXTS: usize = 100;
const MAX_TEXT_BYTES: usize = 1000;

/// What a session knows of the statements that it has run, by their texts.
#[derive(Default)]
pub struct Register(FxHashMap<String, Known>);

enum Known {
    Seen,
    Unfit,
    Kept(Rc<Kept>),
}

pub enum Lookup {
    Found(Rc<Kept>),
    /// The text has come before, so it is worth trying to keep its plan.
    Again,
    Nothing,
}

pub struct Kept {
    pub(super) query: Query,
    planned: Rc<Planned>,
    stamp: Stamp,
    settings: u64,
    /// Those of the analysis, unless the statement is prepared, and then the planner's.
    locks: Vec<(Oid, LockMode)>,
    /// The parameters that must not be null.
    operands: Vec<usize>,
    /// The table that it scans and its indexes, and how large they were.
    table: Option<(Arc<Relation>, TableSize)>,
    indexes: Vec<(Arc<Relation>, IndexSize)>,
}

impl Register {
    pub fn accepts(backend: &Backend, text: &str) -> bool {
        text.len() <= MAX_TEXT_BYTES && !backend.engine.has_segments()
    }

    pub fn look_up(&mut self, text: &str) -> Lookup {
        match self.0.get(text) {
            Some(Known::Kept(kept)) => Lookup::Found(kept.clone()),
            Some(Known::Seen) => Lookup::Again,
            Some(Known::Unfit) => Lookup::Nothing,
            None => {
                if self.0.len() >= MAX_TEXTS {
                    self.0.clear();
                }
                self.0.insert(text.into(), Known::Seen);
                Lookup::Nothing
            }
        }
    }

    pub fn insert(&mut self, text: &str, kept: Option<Kept>) {
        self.0.insert(text.into(), kept.map_or(Known::Unfit, |it| Known::Kept(Rc::new(it))));
    }
}

impl Kept {
    /// Plans a statement with its parameters left open. It has just been planned with values, so nothing has to wait.
    /// `stamp` is from before its analysis.
    pub(super) async fn new(backend: &Backend, analyzed: Analyzed, stamp: Stamp) -> Option<Kept> {
        let (catalog, query) = (backend.catalog(), analyzed.query.clone());
        (backend.session.settings.planner().constraint_exclusion != ConstraintExclusion::On).then_some(())?;
        let any_values::Proof { table, is_scanned, operands } = any_values::prove(&catalog, &query)?;
        let mut locks: Vec<_> = analyzed.locks.iter().map(|it| (it.oid, it.mode)).collect();
        let (mut scanned, mut indexes) = (None, Vec::new());
        if is_scanned {
            let relation = catalog.relation(table.oid)?;
            let size = TableSize::of(backend, relation).ok()?;
            for (index, definition) in catalog.indexes(table.oid).filter(|(_, it)| it.state > IndexState::Dead) {
                locks.push((index.oid, table.mode));
                if definition.method.has_entries {
                    indexes.push((catalog.relation(index.oid)?.clone(), IndexSize::of(backend, index, size).ok()?));
                }
            }
            scanned = Some((relation.clone(), size));
        }
        let (planned, settings) = (Rc::new(analyzed.plan(backend).await.ok()?), backend.session.settings.version());
        Some(Kept { query, planned, stamp, settings, locks, operands, table: scanned, indexes })
    }

    /// Returns the plan, with its locks taken. It returns nothing, and keeps no lock, if one is not free or if planning
    /// afresh with these values might give another plan.
    pub async fn claim(&self, backend: &Backend, values: &[Datum]) -> Result<Option<Rc<Planned>>> {
        let is_current = || self.settings == backend.session.settings.version() && self.stamp == Stamp::of(backend);
        if !is_current() || !self.suits(values) {
            return Ok(None);
        }
        backend.await_snapshot().await?;
        let mut taken = 0;
        for (oid, mode) in &self.locks {
            if backend.xact.locker().should_give_way(backend.relation_tag(*oid), *mode)
                || !backend.try_lock_relation(*oid, *mode)?
            {
                break;
            }
            taken += 1;
        }
        if taken == self.locks.len() && is_current() && self.has_its_sizes(backend) {
            return Ok(Some(self.planned.clone()));
        }
        self.locks[..taken].iter().for_each(|(oid, mode)| backend.unlock_relation(*oid, *mode));
        Ok(None)
    }

    pub(super) fn suits(&self, values: &[Datum]) -> bool {
        self.operands.iter().all(|it| values.get(*it).is_some_and(|value| !value.is_null()))
    }

    fn has_its_sizes(&self, backend: &Backend) -> bool {
        self.table.iter().all(|(table, size)| {
            TableSize::of(backend, table).is_ok_and(|now| now == *size)
                && self
                    .indexes
                    .iter()
                    .all(|(index, then)| IndexSize::of(backend, index, *size).is_ok_and(|now| now == *then))
        })
    }
}
