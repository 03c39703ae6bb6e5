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
    let (engine, started) = (&backend.engine, backend.engine.clock.now());
    engine.sessions.count_for_server(|it| it.requested_checkpoints += 1);
    engine.take_checkpoint();
    if let Some(durable) = &engine.durable {
        backend.proc.wait(WaitEvent::CheckpointDone, durable.directory.checkpoint()).await??;
    }
    engine.sessions.count_for_server(|it| {
        it.finished_checkpoints += 1;
        it.checkpoint_time += engine.clock.now().unix_micros() - started.unix_micros();
    });
    Ok(())
}
