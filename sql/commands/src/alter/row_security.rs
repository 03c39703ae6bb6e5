//! `ENABLE` and `DISABLE ROW LEVEL SECURITY`. There are no policies, so only those who are exempt can use such a table.

use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::{Part, Relation, RelationKind};

pub async fn set(backend: &Backend, table: &Relation, enabled: bool) -> Result<()> {
    let edit = move |it: &mut Relation| {
        if let RelationKind::Table(table) = &mut it.kind {
            table.row_security = enabled;
        }
    };
    backend.editor().edit(table.oid, Part::Main, edit).await
}
