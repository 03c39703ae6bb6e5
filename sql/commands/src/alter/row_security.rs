//! `ENABLE`, `DISABLE`, `FORCE` and `NO FORCE ROW LEVEL SECURITY`.

use tuplock_backend::Backend;
use tuplock_base::Result;
use tuplock_catalog::relation::Table;
use tuplock_catalog::{Part, Relation};

pub async fn set(backend: &Backend, table: &Relation, switch: fn(&mut Table) -> &mut bool, is_on: bool) -> Result<()> {
    let edit = move |it: &mut Relation| it.edit_table(|table| *switch(table) = is_on);
    backend.editor().edit(table.oid, Part::Main, edit).await
}
