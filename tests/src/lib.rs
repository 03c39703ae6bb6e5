//! Tests that drive tuplock through the wire, as its users do.
#![cfg(test)]

mod access;
mod analyze;
mod autovacuum;
mod client;
mod copy;
mod databases;
mod demonstrations;
mod differential;
mod durability;
mod encodings;
mod explain;
mod first_start;
mod fuzz;
mod history;
mod imported_statistics;
mod kept_plans;
mod lifecycle;
mod limits;
mod locales;
mod log;
mod long_work;
mod page;
mod plans;
mod portals;
mod programs;
mod protocol;
mod raw;
mod scripts;
mod segments;
mod serializable;
mod specs;
mod statistics;
mod two_phase;
mod user;
mod uuids;
mod wraparound;

/// `TUPLOCK_SEEDS` asks for a longer run.
fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("TUPLOCK_SEEDS").map_or(usual, |count| count.parse().unwrap())
}
