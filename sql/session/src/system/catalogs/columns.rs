//! The catalogs of columns.

use std::sync::LazyLock;

use tuplock_backend::Search;
use tuplock_base::Oid;
use tuplock_catalog::parts::part_oid;
use tuplock_catalog::tree::{Expr, SystemColumn};
use tuplock_catalog::{Column, ColumnDefault, Facet, Relation};
use tuplock_types::{Array, Datum, Typmod};

use super::acl_items::{acl_on, column_position};
use super::definitions::Tree;
use super::relations;
use super::types::is_by_value;
use super::values::{column_number, letter, pairs};

relation! { PG_ATTRIBUTE = table pg_attribute 1249, |search, catalog|
    for (relation, number, it) in attributes(search) => {
        attrelid: OID by Itself = relation,
        attname: NAME = if it.dropped { format!("........pg.dropped.{number}........").into() } else { Datum::from(&*it.name) },
        atttypid: OID = if it.dropped { Oid::INVALID } else { it.ty.oid() },
        attlen: INT2 = it.ty.length(), attnum: INT2 = number, atttypmod: INT4 = it.typmod.0,
        attndims: INT2 = i32::from(it.ty.element().is_some()), attbyval: BOOL = is_by_value(it.ty),
        attalign: CHAR = letter(it.ty.alignment().into()),
        attstorage: CHAR = letter(it.storage.unwrap_or(it.ty.storage().into())), attcompression: CHAR = 0,
        attnotnull: BOOL = it.not_null && !it.dropped, atthasdef: BOOL = default_of(it).is_some(),
        atthasmissing: BOOL = has_missing(it),
        attidentity: CHAR = letter(match it.default {
            Some(ColumnDefault::Identity { always: true, .. }) => 'a',
            Some(ColumnDefault::Identity { always: false, .. }) => 'd',
            _ => '\0',
        }),
        attgenerated: CHAR = letter(match it.default {
            Some(ColumnDefault::Stored(_)) => 's',
            Some(ColumnDefault::Virtual(_)) => 'v',
            _ => '\0',
        }),
        attisdropped: BOOL = it.dropped, attislocal: BOOL = !it.only_inherited,
        attinhcount: INT2 = super::values::count(catalog.relation(relation).map_or(0, |table| catalog.column_inheritances(table, &it.name))),
        attcollation: OID = catalog.relation(relation).map(|table| table.collation_of_column(it)), attstattarget: INT2 = it.statistics_target,
        attacl: ACLITEM_ARRAY = column_position(number).and_then(|it| acl_on(catalog, catalog.get(relation), Facet::Column(it))),
        attoptions: TEXT_ARRAY = pairs(&it.options), attfdwoptions: TEXT_ARRAY = pairs(&it.foreign_options),
        attmissingval: ANYARRAY = has_missing(it).then(|| Array::new(it.ty, [it.missing.clone()])),
    }
}

relation! { PG_ATTRDEF = table pg_attrdef 2604, |search, _|
    for (relation, column) in search.relations().flat_map(|it| defaults(it)) => {
        oid: OID by Itself = part_oid(relation, column), adrelid: OID by Itself = relation, adnum: INT2 = column_number(column),
        adbin: PG_NODE_TREE = Tree::Default(relation, column).to_string(),
    }
}

/// Lists every column with its relation and number. System columns count down from -1.
fn attributes<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (Oid, i64, &'a Column)> {
    static SYSTEM: LazyLock<Vec<Column>> = LazyLock::new(|| {
        let column = |it: SystemColumn| Column { not_null: true, ..Column::new(it.name(), it.ty(), Typmod::NONE) };
        SystemColumn::all().map(column).collect()
    });
    search.relations().flat_map(|relation| {
        let has_system = !matches!(relations::kind(relation), 'v' | 'i' | 'I' | 'c');
        let system = (1..).map(|number: i64| -number).zip(if has_system { &SYSTEM[..] } else { &[] });
        let own = (1..).zip(relation.columns.iter());
        own.chain(system).map(|(number, column)| (relation.oid, number, column))
    })
}

fn defaults(relation: &Relation) -> impl Iterator<Item = (Oid, usize)> {
    relation.live_columns().filter(|(_, it)| default_of(it).is_some()).map(|(column, _)| (relation.oid, column))
}

/// The expression that `pg_attrdef` lists.
pub fn default_of(column: &Column) -> Option<&Expr> {
    match column.default.as_ref().filter(|_| !column.dropped)? {
        ColumnDefault::Expression(expr) | ColumnDefault::Stored(expr) | ColumnDefault::Virtual(expr) => Some(expr),
        ColumnDefault::Identity { .. } => None,
    }
}

fn has_missing(column: &Column) -> bool {
    !column.dropped && !column.missing.is_null()
}
