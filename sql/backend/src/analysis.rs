//! Runs the binder for a backend, and waits for the locks at which it stops.

use tuplock_analyze::{Analysis, RelationLock, Stop};
use tuplock_base::Result;

use crate::backend::Backend;

impl Backend {
    /// When `analyze` stops at a lock, this waits for it and starts over, on the catalog as it is after the wait.
    pub async fn analyze<T>(&self, mut analyze: impl FnMut(&mut Analysis<'_>) -> Result<T, Stop>) -> Result<T> {
        let (mut awaited, mut warned) = (None::<RelationLock>, 0);
        loop {
            let mut analysis = Analysis::new(self);
            let outcome = analyze(&mut analysis);
            for warning in analysis.warnings.drain(..).skip(warned) {
                self.notice(warning);
                warned += 1;
            }
            if let Some(lock) = awaited.take() {
                // If the name still means that relation, the new attempt has locked it for itself.
                self.unlock_relation(lock.oid, lock.mode);
            }
            let lock = match outcome {
                Ok(done) => return Ok(done),
                Err(Stop::Failed(error)) => return Err(error),
                Err(Stop::MustWait(lock)) => lock,
            };
            self.acquire(lock).await?;
            awaited = Some(lock);
        }
    }

    pub async fn acquire(&self, lock: RelationLock) -> Result<()> {
        self.lock_relation(lock.oid, lock.mode).await.map_err(|error| match lock.at {
            Some(at) if error.code != tuplock_base::SqlState::QUERY_CANCELED => error.at(at),
            _ => error,
        })
    }
}
