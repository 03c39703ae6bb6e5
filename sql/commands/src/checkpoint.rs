//! `CHECKPOINT`.

use tuplock_backend::Backend;
use tuplock_base::{Result, error};
use tuplock_catalog::bootstrap;
use tuplock_lockmgr::WaitEvent;

pub async fn run(backend: &Backend) -> Result<()> {
    if !backend.catalog().has_privileges_of(backend.current_user(), bootstrap::CHECKPOINT) {
        return Err(error!(INSUFFICIENT_PRIVILEGE, "permission denied to execute CHECKPOINT command")
            .detail("Only roles with privileges of the \"pg_checkpoint\" role may execute this command."));
    }
    backend.engine.take_checkpoint();
    match &backend.engine.durable {
        Some(durable) => backend.proc.wait(WaitEvent::CheckpointDone, durable.directory.checkpoint()).await?,
        None => Ok(()),
    }
}
