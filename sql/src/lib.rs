//! From SQL text to rows.
//!
//! An [`Engine`] is one server, and a [`Session`] is one client's conversation with it. A query passes through
//! `session` (transaction blocks, portals), `bind` (names and types, and the table locks), `rewrite` (views and
//! defaults), `plan` and `exec`, which changes rows through `table`. Every other statement is in `commands`.

mod activity;
mod analysis;
mod backend;
mod bind;
mod catalog;
mod client;
mod commands;
mod constraints;
mod deparse;
mod engine;
mod env;
mod exec;
mod locks;
mod plan;
mod prepared;
mod profile;
mod rewrite;
mod settings;
mod system;
mod table;
mod transaction;
mod tree;

pub use client::{Client, Field, Format, Reply};
pub use engine::{Config, Engine};
