//! The views and functions of the [counters](tuplock_catalog::statistics).
//!
//! No page is ever read from a disk, so each that a statement visits counts as a hit.

mod databases;
mod fetch;
mod objects;
mod reset;
mod server;

use tuplock_backend::{SystemFunction, SystemRelation};
use tuplock_catalog::Tally;
use tuplock_types::Datum;

use super::timestamp;

pub const RELATIONS: &[&[SystemRelation]] = &[databases::RELATIONS, objects::RELATIONS, server::RELATIONS];

pub const FUNCTIONS: &[&[SystemFunction]] = &[
    databases::FUNCTIONS,
    fetch::FUNCTIONS,
    objects::FUNCTIONS,
    reset::FUNCTIONS,
    server::FUNCTIONS,
    server::SET_FUNCTIONS,
];

fn last(tally: Tally) -> Datum {
    tally.last.map(timestamp).into()
}

fn milliseconds(tally: Tally) -> f64 {
    tally.amount as f64 / 1000.0
}
