//! Run-time settings: what SET, SHOW and `pg_settings` work on.
//!
//! Every setting is one row of `table.rs`. Its value in a session is the first that these layers have:
//!
//! | Layer | Owner | Filled by |
//! |---|---|---|
//! | local | [`Settings`] | SET LOCAL, until the transaction ends |
//! | session | [`Settings`] | SET |
//! | start | [`Settings`] | the startup packet, ALTER ROLE, ALTER DATABASE |
//! | server | [`ServerSettings`] | the command line, ALTER SYSTEM |
//! | default | the table | |
//!
//! Code that obeys a setting never looks it up by name. It reads a field of `Values`, which is worked out again
//! whenever a layer changes.

mod definition;
mod layer;
mod list;
mod log;
mod number;
mod server;
mod session;
mod table;
mod text;
mod values;
mod view;

pub use definition::Privilege;
pub use layer::Source;
pub use list::{join_arguments, list_items};
pub use log::{LogLevel, LogSettings, StatementClass};
pub use number::{Unit, parse_integer};
pub use server::ServerSettings;
pub use session::{Scope, Settings};
pub use values::{ConstraintExclusion, IsolationLevel, PlannerSettings, TransactionModes, VacuumSettings};
pub use values::{FetchConsistency, TrackedFunctions};
pub use view::SettingRow;

#[cfg(test)]
mod tests;

pub const PLAN_FROM_STATISTICS: &str = "tuplock.plan_from_statistics";
