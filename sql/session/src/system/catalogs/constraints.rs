//! `pg_constraint`.

use tuplock_base::Oid;
use tuplock_catalog::{Catalog, Constraint, ConstraintKind, Object, ReferentialAction, Timing};
use tuplock_types::Array;

use super::definitions::Tree;
use super::values::{column_numbers, letter};

relation! { PG_CONSTRAINT = table pg_constraint 2606, |search, catalog|
    for (it, key) in search.objects().filter_map(Object::as_constraint).map(|it| (it, it.as_foreign_key())) => {
        oid: OID by Itself = it.oid, conname: NAME = &*it.name, connamespace: OID = catalog.row_of(it.table)?.schema,
        contype: CHAR = letter(kind(it)), condeferrable: BOOL = it.timing != Timing::NotDeferrable,
        condeferred: BOOL = it.timing == Timing::InitiallyDeferred, conenforced: BOOL = it.enforced,
        convalidated: BOOL = it.validated, conrelid: OID by Related = catalog.relation(it.table).map_or(Oid::INVALID, |table| table.oid),
        contypid: OID = catalog.relation(it.table).map_or(it.table, |_| Oid::INVALID),
        conindid: OID by Related = it.index().or(key.map(|key| key.index)).unwrap_or(Oid::INVALID), conparentid: OID = it.parent.unwrap_or(Oid::INVALID),
        confrelid: OID by Related = key.map_or(Oid::INVALID, |key| key.referenced),
        confupdtype: CHAR = letter(key.map_or(' ', |key| action(key.on_update))),
        confdeltype: CHAR = letter(key.map_or(' ', |key| action(key.on_delete))),
        confmatchtype: CHAR = letter(key.map_or(' ', |key| if key.match_full { 'f' } else { 's' })),
        conislocal: BOOL = !it.only_inherited, coninhcount: INT2 = super::values::count(catalog.constraint_inheritances(it)),
        connoinherit: BOOL = it.no_inherit || !matches!(kind(it), 'n' | 'c') && it.parent.is_none(),
        conperiod: BOOL = false, conkey: INT2_ARRAY = columns(catalog, it),
        confkey: INT2_ARRAY = key.map(|key| column_numbers(&key.referenced_columns)),
        conpfeqop: OID_ARRAY, conppeqop: OID_ARRAY, conffeqop: OID_ARRAY,
        confdelsetcols: INT2_ARRAY =
            key.filter(|key| key.set_on_delete != key.columns).map(|key| column_numbers(&key.set_on_delete)),
        conexclop: OID_ARRAY, conbin: PG_NODE_TREE = (kind(it) == 'c').then(|| Tree::Check(it.oid).to_string()),
    }
}

fn kind(constraint: &Constraint) -> char {
    match constraint.kind {
        ConstraintKind::NotNull { .. } => 'n',
        ConstraintKind::Check(_) => 'c',
        ConstraintKind::PrimaryKey { .. } => 'p',
        ConstraintKind::Unique { .. } => 'u',
        ConstraintKind::ForeignKey(_) => 'f',
    }
}

fn action(action: ReferentialAction) -> char {
    match action {
        ReferentialAction::NoAction => 'a',
        ReferentialAction::Restrict => 'r',
        ReferentialAction::Cascade => 'c',
        ReferentialAction::SetNull => 'n',
        ReferentialAction::SetDefault => 'd',
    }
}

/// Lists each column of a constraint once, without the `INCLUDE` columns of a key.
fn columns(catalog: &Catalog, constraint: &Constraint) -> Option<Array> {
    let keys = constraint.index().and_then(|index| catalog.relation(index)?.as_index()?.key_columns());
    let mut columns = Vec::new();
    for column in keys.unwrap_or_else(|| catalog.columns_of(constraint)) {
        if !columns.contains(&column) {
            columns.push(column);
        }
    }
    (!columns.is_empty() && catalog.relation(constraint.table).is_some()).then(|| column_numbers(&columns))
}
