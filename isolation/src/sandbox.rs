//! A private server on a simulated clock, with a schema loaded.

use std::sync::Arc;

use tuplock_base::SqlState;
use tuplock_lockmgr::Stuck;
use tuplock_session::Engine;
use tuplock_syntax::quote_identifier;

use crate::Setup;
use crate::script::{InputError, Psql, PsqlAnswer, Script};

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
        let (mut psql, mut statements) = (sandbox.connect()?, Vec::new());
        let database = sandbox.block_on(async {
            for command in &schema.commands {
                let mut answer = psql.execute(command).await?;
                // A dump names owners and grantees, but does not create them.
                while let Some(role) = answer.as_ref().and_then(missing_role)
                    && psql.query(format!("CREATE ROLE {}", quote_identifier(role)).into()).await.error.is_none()
                {
                    answer = psql.execute(command).await?;
                }
                statements.extend(answer.as_ref().map(|answer| answer.query.clone()));
                answer.map_or(Ok(()), |answer| answer.check(&command.place))?;
            }
            let database = psql.database().clone();
            psql.finish().await.map_err(|error| InputError(format!("the schema's last commit fails: {error}")))?;
            Ok(database)
        })??;
        Ok(Sandbox { database, statements: statements.into(), ..sandbox })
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

fn missing_role(answer: &PsqlAnswer) -> Option<&str> {
    let error = answer.error.as_ref().filter(|error| error.code == SqlState::UNDEFINED_OBJECT)?;
    error.message.strip_prefix("role \"")?.strip_suffix("\" does not exist")
}
