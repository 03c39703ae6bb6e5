//! Tests that drive tuplock through the wire, as its users do.
#![cfg(test)]

mod client;
mod scripts;
mod specs;
