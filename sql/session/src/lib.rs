//! Sessions, and the server that they run in.
//!
//! [`start_engine`] gives one server, and a [`Session`] is one client's conversation with it. This crate is the top of
//! the SQL engine: it has the routines, the system views and functions, background vacuum, and the start from a data
//! directory. It also exports all that the wire and the tools need from the crates below it.

mod autovacuum;
mod observe;
mod plpgsql;
mod recovery;
mod routine;
mod session;
mod start;
mod statistics_dump;
mod system;

pub use tuplock_backend::client::{Client, Format, Formats, Reply, ResultColumn, Scribe};
pub use tuplock_backend::engine::driven_search::{DrivenSearch, SearchRequest};
pub use tuplock_backend::engine::{Config, Engine};
pub use tuplock_backend::history::{Edge, Party};
pub use tuplock_backend::log::{Authentication, Peer, ProcessLog};
pub use tuplock_backend::logins::LoginSettings;
pub use tuplock_backend::segments::MAX_SEGMENTS;
pub use tuplock_catalog::toast::is_toast_oid;
pub use tuplock_commands::role::password::Verifier;
pub use tuplock_types::{Encoding, utf8};

pub use autovacuum::autovacuum;
pub use observe::{Copier, RelationFacts};
pub use recovery::close as close_engine;
pub use session::access::{password_of, set_first_superuser};
pub use session::{Description, Failure, Login, Password, Session, TransactionStatus};
pub use start::start_engine;
pub use statistics_dump::StatisticsLoader;

/// The stack that a thread needs to run sessions, whose statements may nest [`tuplock_syntax::MAX_DEPTH`] deep. Only
/// what is used of it takes memory.
pub const STACK_SIZE: usize = 256 << 20;
