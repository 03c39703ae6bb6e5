//! A private server on a simulated clock, with a schema loaded.

use std::sync::Arc;

use tuplock_lockmgr::Stuck;
use tuplock_session::Engine;

use crate::Setup;
use crate::script::{InputError, Loader, Psql, Script};

const SUPERUSER: &str = "postgres";

#[derive(Clone)]
pub struct Sandbox {
    pub engine: Arc<Engine>,
    /// The database that the schema's script was connected to at its end.
    pub database: Arc<str>,
    /// The statements that were sent to load the schema.
    pub statements: Arc<[Arc<str>]>,
}

impl Sandbox {
    /// The calling thread needs [`tuplock_session::STACK_SIZE`].
    pub fn load(setup: &Setup, schema: &Script) -> Result<Sandbox, InputError> {
        let engine = setup.start().map_err(InputError)?;
        let sandbox = Sandbox { engine, database: "postgres".into(), statements: Arc::default() };
        let (mut psql, mut loader) = (sandbox.connect()?, Loader::creating_roles());
        let database = sandbox.block_on(async {
            loader.run(&mut psql, schema).await.and_then(|()| loader.finish())?;
            let database = psql.database().clone();
            psql.finish().await.map_err(|error| InputError(format!("the schema's last commit fails: {error}")))?;
            Ok(database)
        })??;
        Ok(Sandbox { database, statements: loader.statements.into(), ..sandbox })
    }

    pub fn connect(&self) -> Result<Psql, InputError> {
        let psql = self.block_on(Psql::connect(&self.engine, SUPERUSER, &self.database))?;
        psql.map_err(|error| InputError(format!("cannot connect: {error}")))
    }

    /// Runs work that no other session takes part in.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> Result<T, InputError> {
        self.engine.clock().block_on(future).map_err(|Stuck| InputError("a statement waits for ever".into()))
    }
}
