//! A server's shared state, and a session's presence in it.
//!
//! An [`engine::Engine`] is one server. A [`backend::Backend`] has a transaction on one of its nodes, with its locks and
//! its view of the catalog, and is what the binder and the planner get as their context. Nothing here runs a statement:
//! the layers above keep what they need for that in a backend's `Attached` state.

pub mod activity;
mod attached;
pub mod backend;
mod bell;
mod block;
pub mod catalog_row;
pub mod checkpoint;
pub mod client;
mod context;
pub mod counted_work;
pub mod counting;
mod dumped_statistics;
pub mod durable;
mod editor;
pub mod engine;
mod env;
pub mod history;
pub mod imported;
mod isolation;
pub mod journal;
pub mod locking;
pub mod log;
pub mod logins;
pub mod notify;
mod randomness;
pub mod reg_names;
mod reg_operators;
mod restore;
pub mod search;
mod security;
pub mod segments;
pub mod server_counts;
mod session_state;
pub mod set;
pub mod signal;
pub mod snapshots;
pub mod stable_calls;
pub mod system;
mod toast;
pub mod transaction;
pub mod two_phase;

pub use activity::Activity;
pub use backend::Backend;
pub use client::{NoClient, Origin, Reply, ResultColumn};
pub use durable::stored::{Fact, StartupState};
pub use engine::{Config, Engine};
pub use history::Reader;
pub use locking::OnBusy;
pub use notify::Notifications;
pub use search::Search;
pub use segments::OneNodeFeature;
pub use snapshots::ReadView;
pub use system::{SystemFunction, SystemRelation};
pub use two_phase::Decision;
