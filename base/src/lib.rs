//! The error type and the identifiers that every layer of tuplock shares.

mod error;
mod ids;
mod sqlstate;

pub use error::{Error, Report, Result, Severity};
pub use ids::{CommandId, MultiXactId, Oid, Pid, Tid, VirtualXid, Xid};
pub use sqlstate::SqlState;
