//! The views that list relations by name.

use std::sync::Arc;

use super::relations::{has_indexes, has_triggers, indexes, is_other_temp_schema, is_populated, kind};
use super::{cluster, definitions};
use crate::catalog::acl::Privileges;
use crate::catalog::{Catalog, Relation};
use crate::deparse::{self, Style};

relation! { PG_TABLES = view pg_tables 12033, |_, catalog|
    for it in of_kind(catalog, 'r') => {
        schemaname: NAME = catalog.name_of(it.schema), tablename: NAME = &*it.name,
        tableowner: NAME = catalog.name_of(it.owner), tablespace: NAME = cluster::is_shared(it).then_some("pg_global"),
        hasindexes: BOOL = has_indexes(catalog, it), hasrules: BOOL = false,
        hastriggers: BOOL = has_triggers(catalog, it), rowsecurity: BOOL = false,
    }
}

relation! { PG_INDEXES = view pg_indexes 12043, |backend, catalog|
    for (it, index) in indexes(catalog) => {
        schemaname: NAME = catalog.name_of(it.schema), tablename: NAME = catalog.name_of(index.table),
        indexname: NAME = &*it.name, tablespace: NAME,
        indexdef: TEXT = deparse::index(backend, it, index, Style::Plain)?,
    }
}

relation! { PG_VIEWS = view pg_views 12028, |backend, catalog|
    for it in of_kind(catalog, 'v') => {
        schemaname: NAME = catalog.name_of(it.schema), viewname: NAME = &*it.name,
        viewowner: NAME = catalog.name_of(it.owner), definition: TEXT = definitions::view(backend, it, Style::Plain)?,
    }
}

relation! { PG_MATVIEWS = view pg_matviews 12038, |backend, catalog|
    for it in of_kind(catalog, 'm') => {
        schemaname: NAME = catalog.name_of(it.schema), matviewname: NAME = &*it.name,
        matviewowner: NAME = catalog.name_of(it.owner), tablespace: NAME, hasindexes: BOOL = has_indexes(catalog, it),
        ispopulated: BOOL = is_populated(it), definition: TEXT = definitions::view(backend, it, Style::Plain)?,
    }
}

relation! { PG_SEQUENCES = view pg_sequences 12048, |backend, catalog|
    for (relation, it) in catalog.relations()
        .filter_map(|it| Some((it, it.as_sequence()?)))
        .filter(|(it, _)| !is_other_temp_schema(backend, catalog, it.schema)) => {
        schemaname: NAME = catalog.name_of(relation.schema), sequencename: NAME = &*relation.name,
        sequenceowner: NAME = catalog.name_of(relation.owner), data_type: REGTYPE = it.ty.oid(),
        start_value: INT8 = it.start, min_value: INT8 = it.min, max_value: INT8 = it.max,
        increment_by: INT8 = it.increment, cycle: BOOL = it.cycle, cache_size: INT8 = it.cache,
        last_value: INT8 = {
            let held = catalog.relation_privileges(backend.current_user(), relation);
            let counter = *it.counter.lock();
            (counter.is_called && held.intersects(Privileges::SELECT | Privileges::USAGE)).then_some(counter.last_value)
        },
    }
}

fn of_kind(catalog: &Catalog, wanted: char) -> impl Iterator<Item = &Arc<Relation>> {
    catalog.relations().filter(move |it| kind(it) == wanted)
}
