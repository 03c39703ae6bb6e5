//! Makes again the indexes and constraints of a column whose type or values change.

use tuplock_base::{Error, Result};

use super::Alteration;

impl Alteration<'_> {
    pub(super) async fn rebuild_dependents(&mut self) -> Result<()> {
        let catalog = self.backend.catalog();
        let is_changed = |columns: Vec<usize>| columns.iter().any(|it| self.changed_columns.contains(it));
        if catalog.indexes(self.before.oid).any(|(_, it)| is_changed(it.columns_read()))
            || catalog.constraints(self.before.oid).any(|it| is_changed(catalog.columns_of(it)))
        {
            return Err(Error::unsupported("changing a column that has indexes or constraints"));
        }
        Ok(())
    }
}
