//! From SQL text to rows.
//!
//! An [`Engine`] is one server, and a [`Session`] is one client's conversation with it. A query passes through
//! `session` (transaction blocks, portals), `bind` (names and types, and the table locks), `rewrite` (views and
//! defaults), `plan` and `exec`, which changes rows through `table`. Every other statement is in `commands`.

mod active;
mod activity;
mod analysis;
mod autovacuum;
mod backend;
mod bind;
mod catalog;
mod client;
mod commands;
mod constraints;
mod deparse;
mod durable;
mod engine;
mod env;
mod examine;
mod exec;
mod history;
mod isolation;
mod locks;
mod log;
mod notify;
mod observe;
mod partition;
mod plan;
mod plpgsql;
mod portal;
mod prepared;
mod profile;
mod rewrite;
mod routine;
mod segments;
mod session;
mod settings;
mod statistics;
mod system;
mod table;
mod transaction;
mod tree;
mod trigger;
mod two_phase;

pub use client::{Client, Field, Format, Formats, Reply};
pub use commands::role::password::Verifier;
pub use engine::{Config, Engine};
pub use history::{Edge, Party};
pub use log::{Authentication, Peer, ProcessLog};
pub use observe::{Copier, RelationFacts};
pub use segments::MAX_SEGMENTS;
pub use session::{Description, Failure, Login, LoginSettings, Password, Session, TransactionStatus};
pub use tuplock_types::utf8;

/// The stack that a thread needs to run sessions, whose statements may nest [`tuplock_syntax::MAX_DEPTH`] deep. Only
/// what is used of it takes memory.
pub const STACK_SIZE: usize = 256 << 20;
