//! The views that list relations by name.

use std::sync::Arc;

use tuplock_analyze::deparse::{self, Style};
use tuplock_backend::Search;
use tuplock_catalog::{Privileges, Relation};

use super::relations::{has_indexes, indexes, is_other_temp_schema, is_populated, kind};
use super::{cluster, definitions};

relation! { PG_TABLES = view pg_tables 12033, |search, catalog|
    for it in of_kind(search, "rp") => {
        schemaname: NAME = catalog.name_of(it.schema), tablename: NAME by Name = &*it.name,
        tableowner: NAME = catalog.name_of(it.owner), tablespace: NAME = cluster::tablespace_of(it).map(|it| catalog.tablespace_name(it)),
        hasindexes: BOOL = has_indexes(catalog, it), hasrules: BOOL = catalog.rules(it.oid).next().is_some(),
        hastriggers: BOOL = catalog.has_triggers(it.oid), rowsecurity: BOOL = it.has_row_security(),
    }
}

relation! { PG_INDEXES = view pg_indexes 12043, |search, catalog|
    for (it, index) in indexes(search) => {
        schemaname: NAME = catalog.name_of(it.schema), tablename: NAME = catalog.name_of(index.table),
        indexname: NAME by Name = &*it.name, tablespace: NAME = cluster::tablespace_of(it).map(|it| catalog.tablespace_name(it)),
        indexdef: TEXT = search.catalog().relation(it.oid).and_then(|latest| {
            Some(deparse::index(search.backend, latest, latest.as_index()?, Style::Plain))
        }).transpose()?,
    }
}

relation! { PG_VIEWS = view pg_views 12028, |backend, catalog|
    for it in of_kind(backend, "v") => {
        schemaname: NAME = catalog.name_of(it.schema), viewname: NAME by Name = &*it.name,
        viewowner: NAME = catalog.name_of(it.owner), definition: TEXT = definitions::view(backend, it, Style::Plain)?,
    }
}

relation! { PG_MATVIEWS = view pg_matviews 12038, |backend, catalog|
    for it in of_kind(backend, "m") => {
        schemaname: NAME = catalog.name_of(it.schema), matviewname: NAME by Name = &*it.name,
        matviewowner: NAME = catalog.name_of(it.owner), tablespace: NAME = cluster::tablespace_of(it).map(|it| catalog.tablespace_name(it)), hasindexes: BOOL = has_indexes(catalog, it),
        ispopulated: BOOL = is_populated(it), definition: TEXT = definitions::view(backend, it, Style::Plain)?,
    }
}

relation! { PG_SEQUENCES = view pg_sequences 12048, |backend, catalog|
    for (relation, it) in backend.relations()
        .filter_map(|it| Some((it, it.as_sequence()?)))
        .filter(|(it, _)| !is_other_temp_schema(backend, catalog, it.schema)) => {
        schemaname: NAME = catalog.name_of(relation.schema), sequencename: NAME by Name = &*relation.name,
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

fn of_kind<'a>(search: &'a Search<'_>, kinds: &'a str) -> impl Iterator<Item = &'a Arc<Relation>> {
    search.relations().filter(|it| kinds.contains(kind(it)))
}
