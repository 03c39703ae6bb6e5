//! Puts the layers together: an engine with its system objects, and backends that can run routines.

use std::rc::Rc;
use std::sync::Arc;

use tuplock_backend::{Backend, Config, Engine, Origin, StartupState};
use tuplock_base::Result;
use tuplock_executor::routine;

use crate::routine::interpreter::Interpreter;
use crate::system;

/// Starts a server in memory, or from the data directory that `config` names.
pub fn start_engine(config: Config) -> Result<Arc<Engine>> {
    tuplock_extensions::install(&[])?;
    system::install();
    match config.disk.clone() {
        Some(disk) => crate::recovery::open(config, disk),
        None => Engine::with(StartupState::nothing(&config), config).map(Arc::new),
    }
}

/// Like [`Backend::new`], but the backend can also run routines.
pub(crate) fn connect(engine: &Arc<Engine>, origin: Origin, only: Option<i32>) -> Rc<Backend> {
    let backend = Backend::new(engine, origin, only);
    routine::install(&backend, &Interpreter);
    backend
}
