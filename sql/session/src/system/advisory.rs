//! Advisory locks, whose meaning is up to the application.

use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Result, Severity, error};
use tuplock_lockmgr::LockMode::{self, Exclusive, Share};
use tuplock_lockmgr::Owner::{self, Session, Transaction};
use tuplock_lockmgr::{AdvisoryKey, LockTag};
use tuplock_types::Datum;

/// Each function takes its key as one `bigint` or as two `integer`s.
macro_rules! with_both_keys {
    ($($name:literal -> $result:ident = $($waits:ident)? |$backend:pat_param, $key:pat_param| $body:expr;)*) => {
        functions! {
            "pg_advisory_unlock_all"() -> VOID = |backend, _| {
                backend.xact.locker().release_session_advisory_locks();
                Datum::Void
            };
            $($name(INT8) -> $result = $($waits)? |$backend, $key| $body;
              $name(INT4, INT4) -> $result = $($waits)? |$backend, $key| $body;)*
        }
    };
}

pub const FUNCTIONS: &[SystemFunction] = with_both_keys! {
    "pg_advisory_lock" -> VOID = waits |backend, key| lock(backend, key, Exclusive, Session).await?;
    "pg_advisory_lock_shared" -> VOID = waits |backend, key| lock(backend, key, Share, Session).await?;
    "pg_advisory_xact_lock" -> VOID = waits |backend, key| lock(backend, key, Exclusive, Transaction).await?;
    "pg_advisory_xact_lock_shared" -> VOID = waits |backend, key| lock(backend, key, Share, Transaction).await?;
    "pg_try_advisory_lock" -> BOOL = |backend, key| try_lock(backend, key, Exclusive, Session)?;
    "pg_try_advisory_lock_shared" -> BOOL = |backend, key| try_lock(backend, key, Share, Session)?;
    "pg_try_advisory_xact_lock" -> BOOL = |backend, key| try_lock(backend, key, Exclusive, Transaction)?;
    "pg_try_advisory_xact_lock_shared" -> BOOL = |backend, key| try_lock(backend, key, Share, Transaction)?;
    "pg_advisory_unlock" -> BOOL = |backend, key| unlock(backend, key, Exclusive);
    "pg_advisory_unlock_shared" -> BOOL = |backend, key| unlock(backend, key, Share);
};

fn tag(backend: &Backend, key: &[Datum]) -> LockTag {
    let key = match key {
        [first, second] => AdvisoryKey::Pair(first.as_int() as i32, second.as_int() as i32),
        _ => AdvisoryKey::Single(key[0].as_int()),
    };
    LockTag::Advisory { database: backend.database, key }
}

async fn lock(backend: &Backend, key: &[Datum], mode: LockMode, owner: Owner) -> Result<Datum> {
    backend.xact.locker().acquire(tag(backend, key), mode, owner).await.map(|_| Datum::Void)
}

fn try_lock(backend: &Backend, key: &[Datum], mode: LockMode, owner: Owner) -> Result<bool> {
    Ok(backend.xact.locker().try_acquire(tag(backend, key), mode, owner)?.is_some())
}

fn unlock(backend: &Backend, key: &[Datum], mode: LockMode) -> bool {
    let was_held = backend.xact.locker().release(tag(backend, key), mode, Session);
    if !was_held {
        backend.notice(error!(WARNING, "you don't own a lock of type {}", mode.name()).severity(Severity::Warning));
    }
    was_held
}
