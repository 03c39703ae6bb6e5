//! Sleeping, and interrupting other sessions.

use std::time::Duration;

use tuplock_backend::signal::{require_may_signal, require_may_terminate};
use tuplock_backend::{Backend, SystemFunction};
use tuplock_base::{Pid, Result, Severity, bail, error};
use tuplock_lockmgr::{Interrupt, WaitEvent};
use tuplock_types::{Datum, Env};

use super::pid;

/// Longer sleeps are cut to this length, so that no clock overflows.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
const TERMINATION_POLL: Duration = Duration::from_millis(1);

pub const FUNCTIONS: &[SystemFunction] = functions! {
    "pg_sleep"(FLOAT8) -> VOID = waits |backend, args| sleep(backend, args[0].as_float()).await?;
    "pg_sleep_for"(INTERVAL) -> VOID = waits |backend, args| sleep(backend, args[0].as_interval().span() as f64 / 1e6).await?;
    "pg_sleep_until"(TIMESTAMPTZ) -> VOID = waits |backend, args| {
        sleep(backend, args[0].as_unix_micros().saturating_sub(backend.clock_time()) as f64 / 1e6).await?
    };
    "pg_cancel_backend"(INT4) -> BOOL = waits |backend, args| signal(backend, pid(&args[0]), Interrupt::Cancel)?;
    "pg_terminate_backend"(INT4, INT8) -> BOOL .named(&["pid", "timeout"]).defaults(&["0"]) = waits |backend, args| {
        terminate(backend, pid(&args[0]), args[1].as_int()).await?
    };
};

async fn sleep(backend: &Backend, seconds: f64) -> Result<Datum> {
    if seconds > 0.0 {
        let duration = Duration::try_from_secs_f64(seconds).unwrap_or(CENTURY).min(CENTURY);
        backend.proc.wait(WaitEvent::PgSleep, backend.engine.clock.sleep(duration)).await?;
    }
    Ok(Datum::Void)
}

/// Interrupts a session, and says whether it exists.
fn signal(backend: &Backend, pid: Pid, interrupt: Interrupt) -> Result<bool> {
    let Some(target) = backend.engine.sessions.get(pid) else {
        backend.notice(error!(WARNING, "PID {pid} is not a PostgreSQL backend process").severity(Severity::Warning));
        return Ok(false);
    };
    match interrupt {
        Interrupt::Cancel => require_may_signal(
            backend,
            &target,
            "cancel query",
            ["cancel queries", "query is being canceled", "cancel this query"],
        )?,
        _ => require_may_terminate(backend, &target)?,
    }
    target.proc.interrupt(interrupt);
    // The target may be this very session.
    backend.proc.check_interrupts().map(|()| true)
}

/// With a timeout, it waits that many milliseconds for the session to be gone.
async fn terminate(backend: &Backend, pid: Pid, timeout: i64) -> Result<bool> {
    let Ok(milliseconds) = u64::try_from(timeout) else {
        bail!(NUMERIC_VALUE_OUT_OF_RANGE, "\"timeout\" must not be negative")
    };
    let (found, clock) = (signal(backend, pid, Interrupt::Terminate)?, &backend.engine.clock);
    let deadline = clock.now() + Duration::from_millis(milliseconds).min(CENTURY);
    while timeout > 0 && backend.engine.sessions.get(pid).is_some() {
        if clock.now() >= deadline {
            let unit = if timeout == 1 { "millisecond" } else { "milliseconds" };
            backend.notice(
                error!(WARNING, "backend with PID {pid} did not terminate within {timeout} {unit}")
                    .severity(Severity::Warning),
            );
            return Ok(false);
        }
        backend.proc.wait(WaitEvent::BackendTermination, clock.sleep(TERMINATION_POLL)).await?;
    }
    Ok(found)
}
