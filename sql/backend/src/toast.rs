//! The locks that a change to a table takes on its TOAST table and on that table's index.

use tuplock_base::Result;
use tuplock_catalog::Relation;
use tuplock_lockmgr::LockMode::{self, AccessExclusive, Share, ShareUpdateExclusive};

use crate::backend::Backend;

impl Backend {
    /// Locks both relations in one mode, if the table has them.
    pub async fn lock_toast(&self, table: &Relation, mode: LockMode) -> Result<()> {
        for oid in table.toast_oids().into_iter().flatten() {
            self.lock_relation(oid, mode).await?;
        }
        Ok(())
    }

    /// Takes the locks for building the index of a table's TOAST table.
    pub async fn lock_to_index_toast(&self, table: &Relation) -> Result<()> {
        let Some([toast, index]) = table.toast_oids() else { return Ok(()) };
        self.lock_relation(toast, Share).await?;
        self.lock_relation(index, AccessExclusive).await
    }

    /// `after` takes the place of `before`, which is `None` for a new table.
    pub(crate) async fn lock_toast_for(&self, before: Option<&Relation>, after: &Relation) -> Result<()> {
        let before = before.filter(|it| it.toast_oids().is_some());
        match (before, after.toast_oids()) {
            (Some(before), _) if before.store != after.store || before.owner != after.owner => {
                self.lock_toast(before, AccessExclusive).await?;
                if before.store == after.store { Ok(()) } else { self.lock_to_index_toast(after).await }
            }
            (Some(before), Some([toast, _])) if before.options != after.options => {
                self.lock_relation(toast, ShareUpdateExclusive).await
            }
            (None, Some(_)) => {
                self.lock_toast(after, AccessExclusive).await?;
                self.lock_to_index_toast(after).await
            }
            _ => Ok(()),
        }
    }
}
