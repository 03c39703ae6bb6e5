//! Rows and keys in the detail of an error. A user is not shown values that they may not read.

use tuplock_backend::Backend;
use tuplock_catalog::{ColumnDefault, Privileges, Relation};
use tuplock_types::{Datum, Type};

/// Longer values of a failing row are cut to this many bytes.
const SHOWN_BYTES: usize = 64;

/// `None` stands for the whole table.
fn may_read(backend: &Backend, table: &Relation, column: Option<usize>) -> bool {
    let (catalog, user) = (backend.catalog(), backend.current_user());
    let held = column
        .map_or_else(|| catalog.relation_privileges(user, table), |it| catalog.column_privileges(user, table, it));
    held.contains(Privileges::SELECT) && !catalog.restricts_rows(user, table)
}

fn text(backend: &Backend, ty: Type, value: &Datum) -> String {
    value.non_null().and_then(|value| ty.to_text(value, backend).ok()).unwrap_or_else(|| "null".into())
}

/// `Key (a, b)=(1, 2)`
pub fn describe_key<'a>(
    backend: &Backend,
    table: &Relation,
    parts: impl Iterator<Item = (String, Type, &'a Datum)>,
) -> Option<String> {
    let (names, values): (Vec<_>, Vec<_>) = parts.map(|(name, ty, value)| (name, text(backend, ty, value))).unzip();
    let column = |name: &String| table.live_columns().find(|(_, it)| it.name == *name).map(|it| it.0);
    names
        .iter()
        .all(|name| may_read(backend, table, column(name)))
        .then(|| format!("Key ({})=({})", names.join(", "), values.join(", ")))
}

/// `Failing row contains (1, null).`
pub fn describe_row(backend: &Backend, table: &Relation, row: &[Datum]) -> Option<String> {
    let shown: Vec<_> = table.live_columns().filter(|it| may_read(backend, table, Some(it.0))).collect();
    let values = shown.iter().map(|&(position, column)| match text(backend, column.ty, &row[position]) {
        _ if matches!(column.default, Some(ColumnDefault::Virtual(_))) => "virtual".into(),
        long if long.len() > SHOWN_BYTES => format!("{}...", &long[..long.floor_char_boundary(SHOWN_BYTES)]),
        short => short,
    });
    let values = values.collect::<Vec<_>>().join(", ");
    if may_read(backend, table, None) {
        return Some(format!("Failing row contains ({values})."));
    }
    let names: Vec<&str> = shown.iter().map(|it| &*it.1.name).collect();
    (!shown.is_empty()).then(|| format!("Failing row contains ({}) = ({values}).", names.join(", ")))
}
