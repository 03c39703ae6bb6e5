//! `pg_constraint`.

use std::sync::Arc;

use tuplock_base::{Oid, Result};
use tuplock_catalog::parts::{part_number, part_oid};
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{Catalog, Constraint, ConstraintKind, Index, Object, ReferentialAction, Timing};
use tuplock_types::{Array, Type, oids};

use super::definitions::Tree;
use super::values::{column_number, column_numbers, letter};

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
        conperiod: BOOL = key.is_some_and(|key| key.has_period) || index_of(catalog, it).is_some_and(Index::is_temporal),
        conkey: INT2_ARRAY = columns(catalog, it),
        confkey: INT2_ARRAY = key.map(|key| column_numbers(&key.referenced_columns)),
        conpfeqop: OID_ARRAY, conppeqop: OID_ARRAY, conffeqop: OID_ARRAY,
        confdelsetcols: INT2_ARRAY =
            key.filter(|key| key.set_on_delete != key.columns).map(|key| column_numbers(&key.set_on_delete)),
        conexclop: OID_ARRAY = exclusion_operators(catalog, it)?,
        conbin: PG_NODE_TREE = (kind(it) == 'c').then(|| Tree::Check(it.oid).to_string()),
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
        ConstraintKind::Exclusion { .. } => 'x',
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

fn index_of<'a>(catalog: &'a Catalog, constraint: &Constraint) -> Option<&'a Index> {
    catalog.relation(constraint.index()?)?.as_index()
}

fn exclusion_operators(catalog: &Catalog, constraint: &Constraint) -> Result<Option<Array>> {
    let Some(index) = index_of(catalog, constraint).filter(|it| it.is_exclusion()) else { return Ok(None) };
    let operators = index.exclusion_operators(catalog)?;
    let oids = operators.iter().map(|it| oids::operator(&it.candidate.signature).unwrap_or(Oid::INVALID));
    Ok(Some(Array::new(Type::OID, oids)))
}

/// Lists the keys of a constraint's index, with 0 for an expression, or else each of its columns once.
fn columns(catalog: &Catalog, constraint: &Constraint) -> Option<Array> {
    if let Some(index) = index_of(catalog, constraint) {
        return Some(Array::new(
            Type::INT2,
            index.keys.iter().map(|it| it.expr.as_row_column().map_or(0, column_number)),
        ));
    }
    let mut columns = Vec::new();
    for column in catalog.columns_of(constraint) {
        if !columns.contains(&column) {
            columns.push(column);
        }
    }
    (!columns.is_empty() && catalog.relation(constraint.table).is_some()).then(|| column_numbers(&columns))
}
