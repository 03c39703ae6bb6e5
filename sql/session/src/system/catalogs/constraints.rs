//! `pg_constraint`.

use std::sync::Arc;

use tuplock_base::Oid;
use tuplock_catalog::parts::{part_number, part_oid};
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{Catalog, Constraint, ConstraintKind, Object, ReferentialAction, Timing};
use tuplock_types::Array;

use super::definitions::Tree;
use super::values::{column_numbers, letter};

relation! { PG_CONSTRAINT = table pg_constraint 2606, |search, catalog|
    for (ref it, key) in search.objects().filter_map(|it| Some((shown(it)?, it.as_constraint().and_then(|it| it.as_foreign_key())))) => {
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

/// The oid of a constraint trigger's row.
pub fn of_trigger(trigger: Oid) -> Oid {
    part_oid(trigger, 0)
}

/// A constraint trigger has a row too. It is like that of a `CHECK` which reads no column, but has the oid of a part.
pub fn shown(object: &Object) -> Option<Arc<Constraint>> {
    let Object::Trigger(trigger) = object else { return object.as_constraint().cloned() };
    Some(Arc::new(Constraint {
        timing: trigger.constraint?.timing,
        oid: of_trigger(trigger.oid),
        name: trigger.name.clone(),
        table: trigger.table,
        kind: ConstraintKind::Check(Expr::null(tuplock_types::Type::BOOL)),
        validated: true,
        enforced: true,
        no_inherit: true,
        only_inherited: false,
        parent: None,
        comment: None,
    }))
}

fn kind(constraint: &Constraint) -> char {
    match constraint.kind {
        ConstraintKind::NotNull { .. } => 'n',
        ConstraintKind::Check(_) if part_number(constraint.oid).is_some() => 't',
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
