//! `pg_stats`, `pg_stats_ext_exprs` and `pg_statistic`.

use std::sync::Arc;

use tuplock_analyze::deparse;
use tuplock_backend::Search;
use tuplock_base::Oid;
use tuplock_catalog::tree::Expr;
use tuplock_catalog::{Auxiliary, ColumnStatistics, Coverage, Privileges, Relation};
use tuplock_types::{Array, Datum, Type, oids};

use super::extended_statistics::readable;
use super::values::column_number;

struct Entry<'a> {
    relation: &'a Relation,
    position: usize,
    is_inherited: bool,
    ty: Type,
    found: &'a ColumnStatistics,
}

/// `pg_statistic` has five places for whichever kinds of statistics a column has.
#[derive(Default)]
struct Slot {
    kind: i16,
    operator: Oid,
    collation: Oid,
    numbers: Option<Array>,
    values: Option<Array>,
}

relation! { PG_STATS = view pg_stats 12053, |search, catalog|
    for it in entries(search).filter(|it| may_read(search, it.relation, it.position)) => {
        schemaname: NAME = catalog.name_of(it.relation.schema), tablename: NAME by Name = &*it.relation.name,
        attname: NAME = &*it.relation.columns[it.position].name, inherited: BOOL = it.is_inherited,
        null_frac: FLOAT4 = it.found.null_fraction, avg_width: INT4 = it.found.width,
        n_distinct: FLOAT4 = it.found.distinct,
        most_common_vals: ANYARRAY = it.common().values, most_common_freqs: FLOAT4_ARRAY = it.common().numbers,
        histogram_bounds: ANYARRAY = it.histogram().values, correlation: FLOAT4 = it.found.correlation,
        most_common_elems: ANYARRAY = it.common_elements().values,
        most_common_elem_freqs: FLOAT4_ARRAY = it.common_elements().numbers,
        elem_count_histogram: FLOAT4_ARRAY = it.element_counts().numbers,
        range_length_histogram: ANYARRAY = it.range_lengths().values,
        range_empty_frac: FLOAT4 = it.found.range_lengths.as_ref().map(|it| it.1),
        range_bounds_histogram: ANYARRAY = it.range_bounds().values,
    }
}

relation! { PG_STATS_EXT_EXPRS = view pg_stats_ext_exprs 12063, |search, catalog|
    for (object, key, it) in of_expressions(search) => {
        schemaname: NAME = catalog.name_of(it.relation.schema), tablename: NAME = &*it.relation.name,
        statistics_schemaname: NAME = object.schema.map(|it| catalog.name_of(it)), statistics_name: NAME = &*object.name,
        statistics_owner: NAME = object.owner.map(|it| catalog.name_of(it)),
        expr: TEXT = deparse::index_key(search.backend, it.relation, key), inherited: BOOL = it.is_inherited,
        null_frac: FLOAT4 = it.found.null_fraction, avg_width: INT4 = it.found.width,
        n_distinct: FLOAT4 = it.found.distinct,
        most_common_vals: ANYARRAY = it.common().values, most_common_freqs: FLOAT4_ARRAY = it.common().numbers,
        histogram_bounds: ANYARRAY = it.histogram().values, correlation: FLOAT4 = it.found.correlation,
        most_common_elems: ANYARRAY = it.common_elements().values,
        most_common_elem_freqs: FLOAT4_ARRAY = it.common_elements().numbers,
        elem_count_histogram: FLOAT4_ARRAY = it.element_counts().numbers,
    }
}

relation! { PG_STATISTIC = table pg_statistic 2619, |search, _|
    for (it, [a, b, c, d, e]) in entries(search).map(|it| (it.slots(), it)).map(|(slots, it)| (it, slots)) => {
        starelid: OID by Itself = it.relation.oid, staattnum: INT2 = column_number(it.position),
        stainherit: BOOL = it.is_inherited, stanullfrac: FLOAT4 = it.found.null_fraction,
        stawidth: INT4 = it.found.width, stadistinct: FLOAT4 = it.found.distinct,
        stakind1: INT2 = a.kind, stakind2: INT2 = b.kind, stakind3: INT2 = c.kind, stakind4: INT2 = d.kind,
        stakind5: INT2 = e.kind,
        staop1: OID = a.operator, staop2: OID = b.operator, staop3: OID = c.operator, staop4: OID = d.operator,
        staop5: OID = e.operator,
        stacoll1: OID = a.collation, stacoll2: OID = b.collation, stacoll3: OID = c.collation,
        stacoll4: OID = d.collation, stacoll5: OID = e.collation,
        stanumbers1: FLOAT4_ARRAY = a.numbers, stanumbers2: FLOAT4_ARRAY = b.numbers,
        stanumbers3: FLOAT4_ARRAY = c.numbers, stanumbers4: FLOAT4_ARRAY = d.numbers,
        stanumbers5: FLOAT4_ARRAY = e.numbers,
        stavalues1: ANYARRAY = a.values, stavalues2: ANYARRAY = b.values, stavalues3: ANYARRAY = c.values,
        stavalues4: ANYARRAY = d.values, stavalues5: ANYARRAY = e.values,
    }
}

fn entries<'a>(search: &'a Search<'_>) -> impl Iterator<Item = Entry<'a>> {
    let of_relation = |relation: &'a Arc<Relation>| {
        relation.live_columns().flat_map(move |(position, column)| {
            Coverage::ALL.into_iter().filter_map(move |coverage| {
                let is_inherited = coverage == Coverage::Inherited;
                Some(Entry {
                    relation,
                    position,
                    is_inherited,
                    ty: relation.value_type(position).0,
                    found: column.statistics_of(coverage)?,
                })
            })
        })
    };
    search.relations().flat_map(of_relation)
}

/// The position of each entry is that of its key in the statistics object.
fn of_expressions<'a>(search: &'a Search<'_>) -> impl Iterator<Item = (&'a Auxiliary, &'a Expr, Entry<'a>)> {
    readable(search).flat_map(move |(object, statistics, coverage, measured)| {
        statistics.keys.iter().zip(&measured.expressions).enumerate().filter_map(move |(position, (key, found))| {
            let (relation, is_inherited) =
                (search.catalog.relation(statistics.table)?, coverage == Coverage::Inherited);
            Some((object, key, Entry { relation, position, is_inherited, ty: key.ty, found: found.as_ref()? }))
        })
    })
}

/// Statistics hold sample values, so they are shown only to those who could read all rows.
fn may_read(search: &Search<'_>, relation: &Relation, column: usize) -> bool {
    let (catalog, user) = (&search.catalog, search.current_user());
    catalog.column_privileges(user, relation, column).contains(Privileges::SELECT)
        && !catalog.restricts_rows(user, relation)
}

impl Entry<'_> {
    fn slots(&self) -> [Slot; 5] {
        let correlation = self.found.correlation.map(|it| self.slot(3, "<", self.ty, Some(&[it]), None));
        let all = [
            self.common(),
            self.histogram(),
            correlation.unwrap_or_default(),
            self.common_elements(),
            self.element_counts(),
            self.range_bounds(),
            self.range_lengths(),
        ];
        let mut used = all.into_iter().filter(|it| it.kind != 0);
        std::array::from_fn(|_| used.next().unwrap_or_default())
    }

    fn element(&self) -> Type {
        self.ty.base().element().unwrap_or(self.ty)
    }

    fn slot(&self, kind: i16, operator: &str, ty: Type, numbers: Option<&[f32]>, values: Option<&[Datum]>) -> Slot {
        let written = self
            .relation
            .columns
            .get(self.position)
            .and_then(|it| it.collation)
            .filter(|_| ty.collation() != Oid::INVALID);
        Slot {
            kind,
            operator: comparison(operator, ty.base()).unwrap_or(Oid::INVALID),
            collation: written.unwrap_or(ty.collation()),
            numbers: numbers.map(|it| Array::new(Type::FLOAT4, it.iter().copied())),
            values: values.filter(|it| !it.is_empty()).map(|it| Array::new(ty, it.iter().cloned())),
        }
    }

    fn common(&self) -> Slot {
        let (values, shares): (Vec<Datum>, Vec<f32>) = self.found.common.iter().cloned().unzip();
        if values.is_empty() { Slot::default() } else { self.slot(1, "=", self.ty, Some(&shares), Some(&values)) }
    }

    fn histogram(&self) -> Slot {
        let bounds = &self.found.histogram;
        if bounds.is_empty() { Slot::default() } else { self.slot(2, "<", self.ty, None, Some(bounds)) }
    }

    fn common_elements(&self) -> Slot {
        let Some((values, shares)) = &self.found.common_elements else { return Slot::default() };
        self.slot(4, "=", self.element(), Some(shares), Some(values))
    }

    fn element_counts(&self) -> Slot {
        let counts = &self.found.element_counts;
        if counts.is_empty() { Slot::default() } else { self.slot(5, "=", self.element(), Some(counts), None) }
    }

    fn range_lengths(&self) -> Slot {
        let Some((lengths, empty)) = &self.found.range_lengths else { return Slot::default() };
        self.slot(6, "<", Type::FLOAT8, Some(&[*empty]), Some(lengths))
    }

    fn range_bounds(&self) -> Slot {
        let bounds = &self.found.range_bounds;
        if bounds.is_empty() {
            Slot::default()
        } else {
            self.slot(7, "", self.ty.range_type().unwrap_or(self.ty), None, Some(bounds))
        }
    }
}

/// Finds the operator that compares two values of a type.
fn comparison(name: &str, ty: Type) -> Option<Oid> {
    let operand = match ty {
        Type::VARCHAR => Type::TEXT,
        Type::CIDR => Type::INET,
        _ if ty.is_reg() => Type::OID,
        _ if ty.is_enum() => Type::ANYENUM,
        _ if ty.is_row() => Type::RECORD,
        _ if ty.is_multirange() => Type::ANYMULTIRANGE,
        _ if ty.subtype().is_some() => Type::ANYRANGE,
        _ if ty.element().is_some() => Type::ANYARRAY,
        _ => ty,
    };
    let found =
        tuplock_types::all_operators().find(|it| it.signature.name == name && it.signature.args == [operand; 2]);
    oids::operator(&found?.signature)
}
