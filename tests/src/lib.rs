//! Tests that drive tuplock through the wire, as its users do.
#![cfg(test)]

mod autovacuum;
mod client;
mod copy;
mod databases;
mod demonstrations;
mod differential;
mod durability;
mod explain;
mod lifecycle;
mod protocol;
mod raw;
mod scripts;
mod serializable;
mod specs;
mod user;
mod wraparound;
