//! Rows and keys in the detail of an error. A user who may not read the table is not shown its values.

use tuplock_backend::Backend;
use tuplock_catalog::{ColumnDefault, Privileges, Relation};
use tuplock_types::{Datum, Type};

/// Longer values of a failing row are cut to this many bytes.
const SHOWN_BYTES: usize = 64;

fn may_read(backend: &Backend, table: &Relation) -> bool {
    backend.catalog().relation_privileges(backend.current_user(), table).contains(Privileges::SELECT)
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
    may_read(backend, table).then(|| format!("Key ({})=({})", names.join(", "), values.join(", ")))
}

/// `Failing row contains (1, null).`
pub fn describe_row(backend: &Backend, table: &Relation, row: &[Datum]) -> Option<String> {
    let values = table.live_columns().map(|(position, column)| match text(backend, column.ty, &row[position]) {
        _ if matches!(column.default, Some(ColumnDefault::Virtual(_))) => "virtual".into(),
        long if long.len() > SHOWN_BYTES => format!("{}...", &long[..long.floor_char_boundary(SHOWN_BYTES)]),
        short => short,
    });
    may_read(backend, table).then(|| format!("Failing row contains ({}).", values.collect::<Vec<_>>().join(", ")))
}
