//! `pg_statistic_ext`, `pg_stats_ext`, and the functions that print a statistics object.

use tuplock_analyze::deparse;
use tuplock_backend::{Backend, Search, SystemFunction};
use tuplock_base::Result;
use tuplock_catalog::extended_statistics::{ExtendedStatistics, KeySet, Measured, StatisticsKind, positions};
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{Auxiliary, Coverage, NameScope};
use tuplock_syntax::quote_identifier;
use tuplock_types::{Array, Datum, Type};

use super::definitions::Tree;
use super::values::{column_number, letter};

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_get_statisticsobjdef"(OID) -> TEXT .stable() = |backend, args| describe(backend, args, |object, it| {
        let (catalog, keys) = (backend.catalog(), keys(backend, it, &it.keys)?.join(", "));
        let name = [catalog.name_of(object.schema.unwrap_or_default()), &object.name].map(quote_identifier).join(".");
        let kinds: Vec<_> = StatisticsKind::ALL.iter().filter(|kind| it.kinds.contains(&kind.0)).map(|it| it.1).collect();
        let kinds = if matches!(kinds.len(), 1 | 2) { format!(" ({})", kinds.join(", ")) } else { String::new() };
        Ok(format!("CREATE STATISTICS {name}{kinds} ON {keys} FROM {}", backend.relation_name(&catalog, catalog.open(it.table)?)).into())
    })?;
    "pg_get_statisticsobjdef_columns"(OID) -> TEXT .stable() = |backend, args| {
        describe(backend, args, |_, it| Ok(keys(backend, it, &it.keys)?.join(", ").into()))?
    };
    "pg_get_statisticsobjdef_expressions"(OID) -> TEXT_ARRAY .stable() = |backend, args| {
        describe(backend, args, |_, it| Ok(array(Type::TEXT, keys(backend, it, it.expressions())?).into()))?
    };
    "pg_statistics_obj_is_visible"(OID) -> BOOL .stable() = |backend, args| {
        describe(backend, args, |object, _| Ok(object.is_visible(backend).into()))?
    };
};

relation! { PG_STATISTIC_EXT = table pg_statistic_ext 3381, |_, catalog|
    for (object, it) in catalog.all_extended_statistics() => {
        oid: OID = object.oid, stxrelid: OID = it.table, stxname: NAME = &*object.name, stxnamespace: OID = object.schema,
        stxowner: OID = object.owner, stxkeys: INT2VECTOR = Array::vector(Type::INT2, it.columns().map(column_number)),
        stxstattarget: INT2 = it.target.map(i64::from), stxkind: CHAR_ARRAY = kinds(it),
        stxexprs: PG_NODE_TREE = (!it.expressions().is_empty()).then(|| Tree::Keys(object.oid).to_string()),
    }
}

// The two columns of counts are text, where PostgreSQL has types that print alike.
relation! { PG_STATS_EXT = view pg_stats_ext 12058, |search, catalog|
    for (object, it, coverage, measured) in readable(search) => {
        schemaname: NAME = catalog.name_of(catalog.open(it.table)?.schema), tablename: NAME = catalog.name_of(it.table),
        statistics_schemaname: NAME = object.schema.map(|it| catalog.name_of(it)), statistics_name: NAME = &*object.name,
        statistics_owner: NAME = object.owner.map(|it| catalog.name_of(it)),
        attnames: NAME_ARRAY = {
            let table = catalog.open(it.table)?;
            array(Type::NAME, it.columns().map(|column| &*table.columns[column].name))
        },
        exprs: TEXT_ARRAY = array(Type::TEXT, keys(search, it, it.expressions())?), kinds: CHAR_ARRAY = kinds(it),
        inherited: BOOL = coverage == Coverage::Inherited,
        n_distinct: TEXT = braced(measured.distinct.iter().map(|(set, count)| format!("\"{}\": {count}", numbers(it, *set)))),
        dependencies: TEXT = braced(measured.dependencies.iter().map(|own| {
            format!("\"{} => {}\": {:.6}", numbers(it, own.deciding), numbers(it, 1 << own.decided), own.degree)
        })),
        most_common_vals: TEXT_ARRAY = grid(it, measured, Type::TEXT, |ty, value| {
            Ok(value.non_null().map(|value| ty.to_text(value, search.backend)).transpose()?.into())
        })?,
        most_common_val_nulls: BOOL_ARRAY = grid(it, measured, Type::BOOL, |_, value| Ok(value.is_null().into()))?,
        most_common_freqs: FLOAT8_ARRAY = array(Type::FLOAT8, measured.common.iter().map(|it| it.share)),
        most_common_base_freqs: FLOAT8_ARRAY = array(Type::FLOAT8, measured.common.iter().map(|it| it.base_share)),
    }
}

/// Only a table's owner sees what was measured.
pub fn readable<'a>(
    search: &'a Search<'_>,
) -> impl Iterator<Item = (&'a Auxiliary, &'a ExtendedStatistics, Coverage, &'a Measured)> {
    let (catalog, user) = (&*search.catalog, search.current_user());
    let is_owned = move |table| {
        catalog
            .relation(table)
            .is_some_and(|it| catalog.has_privileges_of(user, it.owner) && !catalog.restricts_rows(user, it))
    };
    catalog.all_extended_statistics().filter(move |it| is_owned(it.1.table)).flat_map(|(object, it)| {
        Coverage::ALL.into_iter().filter_map(move |coverage| Some((&**object, it, coverage, &**it.measured(coverage)?)))
    })
}

fn describe(
    backend: &Backend,
    args: &[Datum],
    print: impl Fn(&Auxiliary, &ExtendedStatistics) -> Result<Datum>,
) -> Result<Datum> {
    let catalog = backend.catalog();
    let found = catalog.auxiliary(args[0].as_oid()).and_then(|it| Some((it, it.as_statistics()?)));
    found.map_or(Ok(Datum::Null), |(object, statistics)| print(object, statistics))
}

fn keys(backend: &Backend, statistics: &ExtendedStatistics, keys: &[Expr]) -> Result<Vec<String>> {
    let catalog = backend.catalog();
    let table = catalog.open(statistics.table)?;
    Ok(keys.iter().map(|key| deparse::index_key(backend, table, key)).collect())
}

/// An array with no elements is null here.
fn array(element: Type, values: impl IntoIterator<Item = impl Into<Datum>>) -> Option<Array> {
    Some(Array::new(element, values)).filter(|it| !it.values().is_empty())
}

fn kinds(statistics: &ExtendedStatistics) -> Array {
    let named = StatisticsKind::ALL.iter().filter(|it| statistics.kinds.contains(&it.0)).map(|it| it.2);
    Array::new(Type::CHAR, named.chain((!statistics.expressions().is_empty()).then_some('e')).map(letter))
}

fn braced(entries: impl Iterator<Item = String>) -> Option<String> {
    Some(entries.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty()).map(|it| format!("{{{it}}}"))
}

/// A column has its number, and the expressions count down from -1.
fn numbers(statistics: &ExtendedStatistics, set: KeySet) -> String {
    let last_column = statistics.columns().count() as i64 - 1;
    let number = |key: usize| statistics.keys[key].as_row_column().map_or(last_column - key as i64, column_number);
    positions(set).map(|key| number(key).to_string()).collect::<Vec<_>>().join(", ")
}

/// Builds an array with a row for each common combination.
fn grid(
    statistics: &ExtendedStatistics,
    measured: &Measured,
    element: Type,
    cell: impl Fn(Type, &Datum) -> Result<Datum>,
) -> Result<Option<Array>> {
    let mut rows: Vec<Datum> = Vec::new();
    for combination in &measured.common {
        let cells = statistics.keys.iter().zip(&combination.values).map(|(key, value)| cell(key.ty, value));
        rows.push(Array::new(element, cells.collect::<Result<Vec<_>>>()?).into());
    }
    (!rows.is_empty()).then(|| Array::nest(element, &rows)).transpose()
}
