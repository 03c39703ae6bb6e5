//! `CHECKPOINT`. All data is in memory, so there is nothing to write.

use tuplock_base::{Result, error};

use crate::backend::Backend;
use crate::catalog::bootstrap;

pub fn run(backend: &Backend) -> Result<()> {
    if !backend.catalog().has_privileges_of(backend.current_user(), bootstrap::CHECKPOINT) {
        return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to execute CHECKPOINT command")
            .detail("Only roles with privileges of the \"pg_checkpoint\" role may execute this command."));
    }
    backend.engine.take_checkpoint();
    Ok(())
}
