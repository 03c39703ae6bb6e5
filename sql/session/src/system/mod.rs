//! The relations and functions that show or steer the server itself. Each is one entry in a table.

#[macro_use]
mod macros;

mod activity;
mod advisory;
mod catalogs;
mod checkpoint;
pub mod history;
mod import;
mod information_schema;
mod input;
mod internal;
mod large_objects;
mod locks;
mod search;
pub mod segments;
mod sequence;
mod server;
mod session;
mod signal;
mod statistics;
mod text_search;
mod transaction;

use tuplock_backend::{SystemFunction, SystemRelation};
use tuplock_catalog::bootstrap::{INFORMATION_SCHEMA, PG_CATALOG, TUPLOCK_SCHEMA};
use tuplock_catalog::system::Home;
use tuplock_types::Datum;

pub use sequence::SequenceMemory;

static RELATIONS: &[SystemRelation] = &[
    locks::PG_LOCKS,
    large_objects::PG_LARGEOBJECT,
    large_objects::PG_LARGEOBJECT_METADATA,
    transaction::PG_PREPARED_XACTS,
    activity::PG_STAT_ACTIVITY,
    activity::PG_STAT_GSSAPI,
    activity::PG_STAT_SSL,
    session::PG_SETTINGS,
    session::PG_PREPARED_STATEMENTS,
    session::PG_CURSORS,
    server::PG_TIMEZONE_NAMES,
];

static FUNCTIONS: &[&[SystemFunction]] = &[
    activity::FUNCTIONS,
    activity::SET_FUNCTIONS,
    advisory::FUNCTIONS,
    checkpoint::FUNCTIONS,
    import::FUNCTIONS,
    import::FUNCTIONS_OF_PAIRS,
    input::FUNCTIONS,
    input::OTHER_FUNCTIONS,
    large_objects::FUNCTIONS,
    locks::FUNCTIONS,
    locks::SET_FUNCTIONS,
    sequence::FUNCTIONS,
    session::FUNCTIONS,
    session::SET_FUNCTIONS,
    server::FUNCTIONS,
    server::SET_FUNCTIONS,
    signal::FUNCTIONS,
    text_search::FUNCTIONS,
    text_search::SET_FUNCTIONS,
    transaction::FUNCTIONS,
];

fn timestamp(instant: tuplock_lockmgr::Instant) -> Datum {
    Datum::from_unix_micros(instant.unix_micros())
}

fn pid(value: &Datum) -> tuplock_base::Pid {
    tuplock_base::Pid(value.as_int() as i32)
}

const fn emptied(relation: SystemRelation) -> SystemRelation {
    SystemRelation { rows: |_| Ok(Vec::new()), ..relation }
}

/// Registers all these relations and functions with the catalog.
pub fn install() {
    tuplock_catalog::system::install(|all| {
        let [pg_catalog, standard, own] = [PG_CATALOG, INFORMATION_SCHEMA, TUPLOCK_SCHEMA].map(Home::Schema);
        all.add_relations(pg_catalog, [RELATIONS, catalogs::RELATIONS, catalogs::ABSENT].into_iter().flatten());
        all.add_functions(pg_catalog, FUNCTIONS.iter().chain(catalogs::FUNCTIONS).copied().flatten());
        all.add_relations(pg_catalog, statistics::RELATIONS.iter().copied().flatten());
        all.add_functions(pg_catalog, statistics::FUNCTIONS.iter().copied().flatten());
        all.add_relations(standard, information_schema::RELATIONS.iter().copied().flatten());
        all.add_functions(standard, information_schema::FUNCTIONS);
        all.add_relations(own, history::RELATIONS);
        all.add_functions(own, history::FUNCTIONS.iter().chain(search::FUNCTIONS));
        all.add_relations(Home::Segments, segments::RELATIONS);
        all.add_functions(Home::Segments, segments::FUNCTIONS);
        all.add_functions(Home::Extension("pgrowlocks"), [&locks::PGROWLOCKS]);
        all.add_functions(
            Home::Internal,
            [
                &internal::CURRENT_OF,
                &internal::SECURITY_MARK,
                &internal::SECURITY_FENCE,
                &internal::TRANSITION_TABLE,
                &sequence::NEXT_IDENTITY,
            ],
        );
    });
}

#[cfg(test)]
mod tests;
