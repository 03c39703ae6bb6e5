//! A private server on a simulated clock, with a schema loaded.

use std::sync::Arc;

use tuplock_lockmgr::Stuck;
use tuplock_session::{Engine, Login};

use crate::Setup;
use crate::script::{InputError, Loader, Psql, Script};

const SUPERUSER: &str = "postgres";

#[derive(Clone)]
pub struct Sandbox {
    pub engine: Arc<Engine>,
    pub user: Arc<str>,
    /// The database that the schema's script was connected to at its end.
    pub database: Arc<str>,
    /// The statements that were sent to load the schema.
    pub statements: Arc<[Arc<str>]>,
}

impl Sandbox {
    /// The calling thread needs [`tuplock_session::STACK_SIZE`].
    pub fn load(setup: &Setup, schema: &Script) -> Result<Sandbox, InputError> {
        Sandbox::load_after(setup, schema, |_, _| ())
    }

    /// `prepare` sees the session that will load the schema.
    pub fn load_after(
        setup: &Setup,
        schema: &Script,
        prepare: impl FnOnce(&Engine, &Psql),
    ) -> Result<Sandbox, InputError> {
        let engine = setup.start().map_err(InputError)?;
        let sandbox =
            Sandbox { engine, user: SUPERUSER.into(), database: "postgres".into(), statements: Arc::default() };
        let (mut psql, mut loader) = (sandbox.connect()?, Loader::creating_roles());
        prepare(&sandbox.engine, &psql);
        let database = sandbox.block_on(async {
            loader.run(&mut psql, schema).await.and_then(|()| loader.finish())?;
            let database = psql.database().clone();
            psql.finish().await.map_err(|error| InputError(format!("the schema's last commit fails: {error}")))?;
            Ok(database)
        })??;
        Ok(Sandbox { database, statements: loader.statements.into(), ..sandbox })
    }

    pub fn connect(&self) -> Result<Psql, InputError> {
        self.log_in(self.login())
    }

    pub fn login(&self) -> Login {
        Login { user: self.user.to_string(), database: self.database.to_string(), settings: Vec::new(), address: None }
    }

    pub fn log_in(&self, login: Login) -> Result<Psql, InputError> {
        self.block_on(Psql::log_in(&self.engine, login))?
            .map_err(|error| InputError(format!("cannot connect: {error}")))
    }

    /// Runs work that no other session takes part in.
    pub fn block_on<T>(&self, future: impl Future<Output = T>) -> Result<T, InputError> {
        self.engine.clock().block_on(future).map_err(|Stuck| InputError("a statement waits for ever".into()))
    }
}
