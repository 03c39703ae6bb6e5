//! The error type, the identifiers and the memory limits that every layer of tuplock shares.

mod allocator;
mod critical;
mod error;
mod ids;
pub mod memory;
mod sqlstate;

pub use allocator::CountingAllocator;
pub use critical::CriticalSection;
pub use error::{Error, Origin, Report, Result, Severity};
pub use ids::{CommandId, MultiXactId, Oid, Pid, Tid, VirtualXid, Xid};
pub use sqlstate::SqlState;
