//! Most tests are stories of a few sessions on a simulated clock. The queue orders, messages and log lines that they
//! expect are those of PostgreSQL 18.

mod deadlocks;
mod global;
mod interleavings;
mod owners;
mod queues;
mod random;
mod status;
mod story;
mod threads;
mod waits;
