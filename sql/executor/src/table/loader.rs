//! Sends rows that no plan routes to their segments.

use std::cell::RefCell;

use tuplock_backend::{Backend, ReadView};
use tuplock_base::Result;
use tuplock_catalog::Relation;
use tuplock_types::Datum;

use super::{WritePlan, WritePlans, Writers};

/// Puts rows that no plan routes, as those of `COPY`, on their segments.
pub struct Loader<'a> {
    backend: &'a Backend,
    table: &'a Relation,
    writers: Vec<Writers<'a>>,
}

impl<'a> Loader<'a> {
    /// Returns `None` unless `backend` is a dispatcher.
    pub async fn open(
        backend: &'a Backend,
        plans: (&'a WritePlan, &'a WritePlans),
        view: &'a ReadView,
        events: &'a RefCell<Vec<crate::constraints::QueuedEvent>>,
    ) -> Result<Option<Loader<'a>>> {
        let (Some(views), table) = (&view.segments, &plans.0.relation) else { return Ok(None) };
        backend.participants().assign_dxid()?;
        let (workers, owner) = (backend.workers(), tuplock_lockmgr::Owner::Transaction);
        backend.lock_on(workers, backend.relation_tag(table.oid), tuplock_catalog::locks::WRITE, owner).await?;
        let writers = workers.iter().zip(views.iter()).map(|(worker, view)| Writers::open(worker, plans, view, events));
        Ok(Some(Loader { backend, table, writers: writers.collect::<Result<_>>()? }))
    }

    pub async fn insert(&self, row: &[Datum], freeze: bool) -> Result<()> {
        let insert = async |writers: &Writers<'_>| {
            let mut row = row.to_vec();
            let writer = writers.route(&mut row).await?;
            let tid = writer.insert(&mut row).await?;
            if freeze {
                writer.table.heap.freeze_new_row(&writer.table.backend.xact, tid);
            }
            Ok(())
        };
        let work =
            self.backend.owners(self.table, row).map(|it| (&*self.backend.workers()[it], insert(&self.writers[it])));
        self.backend.dispatch(work).await.map(drop)
    }

    pub fn close(self) {
        self.writers.into_iter().for_each(Writers::close);
    }
}
