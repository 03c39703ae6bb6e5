use std::future::pending;
use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;
use tuplock_base::{Error, Result, Severity, error};

use super::story::*;
use crate::LockMode::*;
use crate::*;

fn summary(error: Error) -> String {
    format!("{} {} {}", error.severity.as_str(), error.code, error.message)
}

fn wait_forever(story: &mut Story, event: WaitEvent) {
    story.start(A, async move |locker| locker.proc().wait(event, pending::<()>()).await);
}

#[test]
fn each_interrupt_ends_a_lock_wait_with_its_error() {
    for (interrupt, expected) in [
        (Interrupt::Cancel, "ERROR 57014 canceling statement due to user request"),
        (Interrupt::Terminate, "FATAL 57P01 terminating connection due to administrator command"),
        (Interrupt::Disconnect, "FATAL 08006 connection to client lost"),
    ] {
        let mut story = Story::new();
        story.takes(A, T, Exclusive);
        story.waits(B, T, Exclusive);
        story.proc(B).interrupt(interrupt);
        story.pass(0);
        assert_eq!(summary(story.error(B)), expected);
        assert_eq!(story.rows(T), ["1 ExclusiveLock granted"]);
        assert_eq!(story.proc(B).check_interrupts(), Ok(()));
    }
}

#[test]
fn each_timeout_ends_a_wait_with_its_error() {
    for (timeout, expected) in [
        (Timeout::Statement, "ERROR 57014 canceling statement due to statement timeout"),
        (Timeout::Transaction, "FATAL 25P04 terminating connection due to transaction timeout"),
        (Timeout::IdleInTransaction, "FATAL 25P03 terminating connection due to idle-in-transaction timeout"),
        (Timeout::IdleSession, "FATAL 57P05 terminating connection due to idle-session timeout"),
    ] {
        let mut story = Story::new();
        story.set_timeout(A, timeout, 10_000);
        wait_forever(&mut story, WaitEvent::PgSleep);
        story.pass(9_999);
        assert_eq!(story.proc(A).wait_event().map(|it| (it.class(), it.name())), Some(("Timeout", "PgSleep")));
        story.pass(1);
        assert_eq!(summary(story.error(A)), expected);
        assert_eq!(story.proc(A).wait_event(), None);
    }
}

#[test]
fn of_the_lock_and_statement_timeouts_the_earlier_is_reported() {
    for (lock, statement, expected) in [(10, 20, "lock"), (20, 10, "statement"), (10, 10, "statement")] {
        let story = Story::new();
        story.set_timeout(A, Timeout::Lock, lock);
        story.set_timeout(A, Timeout::Statement, statement);
        story.clock.block_on(story.clock.sleep(ms(30))).unwrap();
        let error = story.proc(A).check_interrupts().unwrap_err();
        assert_eq!(error.message, format!("canceling statement due to {expected} timeout"));
        assert_eq!(story.proc(A).check_interrupts(), Ok(()));
    }
}

#[test]
fn a_lock_timeout_equal_to_the_deadlock_timeout_logs_nothing_and_carries_the_context() {
    let mut story = Story::new();
    story.set(B, |settings| (settings.lock_timeout, settings.log_lock_waits) = (Some(ms(1000)), true));
    story.takes(A, T, Exclusive);
    story.start(B, async |it| it.acquire_with_context(T, Share, Owner::Transaction, &|| "while busy".into()).await);
    story.pass(1000);
    let error = story.error(B);
    assert_eq!(
        (&*error.message, error.context.as_deref()),
        ("canceling statement due to lock timeout", Some("while busy"))
    );
    assert!(story.log().is_empty());
}

#[test]
fn a_lock_timeout_does_not_outlive_its_wait() {
    let mut story = Story::new();
    story.set(B, |settings| settings.lock_timeout = Some(ms(10)));
    story.takes(A, T, Exclusive);
    story.waits(B, T, Exclusive);
    story.commit(A);
    story.pass(20);
    assert_eq!(story.proc(B).check_interrupts(), Ok(()));
}

#[test]
fn a_wait_for_the_client_hears_only_what_ends_the_session() {
    let mut story = Story::new();
    wait_forever(&mut story, WaitEvent::ClientRead);
    story.proc(A).interrupt(Interrupt::Cancel);
    story.pass(10);
    story.goes_on(&[]);
    story.proc(A).clear_cancel();
    assert_eq!(story.proc(A).check_interrupts(), Ok(()));
    story.proc(A).interrupt(Interrupt::Terminate);
    story.pass(0);
    assert_eq!(story.error(A).severity, Severity::Fatal);
}

#[test]
fn an_endless_loop_that_breathes_lets_others_run_and_can_be_stopped() {
    async fn spin(proc: &Proc) -> Result<()> {
        loop {
            proc.breathe().await?;
        }
    }
    let story = Story::new();
    let proc = story.proc(A);
    let cancel = async { proc.interrupt(Interrupt::Cancel) };
    let (cancelled, ()) = story.clock.block_on(futures_util::future::join(spin(proc), cancel)).unwrap();
    assert_eq!(cancelled.unwrap_err().message, "canceling statement due to user request");

    story.set_timeout(A, Timeout::Statement, 5);
    let timed_out = story.clock.block_on(spin(proc)).unwrap();
    assert_eq!(timed_out.unwrap_err().message, "canceling statement due to statement timeout");
}

#[test]
fn an_observer_can_hold_back_a_lock_request_and_hears_of_the_grant() {
    #[derive(Default)]
    struct Pauser(Mutex<Vec<(LockTag, LockMode)>>);
    impl Observer for Pauser {
        fn note(&self, event: ProcEvent<'_>) {
            if let ProcEvent::Granted(tag, mode) = event {
                self.0.lock().push((tag, mode));
            }
        }

        fn pauses_at(&self, point: SchedulePoint) -> bool {
            point == SchedulePoint::LockRequest { tag: T, mode: Share }
        }
    }
    let (story, observer) = (Story::new(), Arc::new(Pauser::default()));
    story.proc(A).attach(observer.clone());
    let locker = story.locker(A);
    let mut request = Box::pin(locker.acquire(T, Share, Owner::Transaction));
    assert_eq!(((&mut request).now_or_never(), story.rows(T).len()), (None, 0));
    assert_eq!(request.now_or_never(), Some(Ok(Acquired::Newly)));
    assert_eq!(observer.0.lock()[..], [(T, Share)]);
}

#[test]
fn simulated_timers_fire_by_deadline_then_by_age() {
    let (clock, order) = (Clock::simulated(Instant::default()), &Mutex::new(String::new()));
    let mut sleeps = [('b', 20), ('c', 20), ('a', 10)].map(|(name, millis)| (name, clock.sleep(ms(millis))));
    sleeps.reverse();
    let all = sleeps.map(|(name, sleep)| sleep.map(move |()| order.lock().push(name)));
    clock.block_on(futures_util::future::join_all(all)).unwrap();
    assert_eq!((&order.lock()[..], clock.now().unix_micros()), ("abc", 20_000));

    drop(clock.sleep(ms(10)));
    assert_eq!(clock.block_on(pending::<()>()), Err(Stuck));
    assert_eq!(clock.now().unix_micros(), 20_000);
}

#[test]
fn the_log_names_the_statement_only_while_it_runs() {
    let story = Story::new();
    let error = error!(SYNTAX_ERROR, "syntax error at or near \"x\"");
    story.proc(A).start_query("select 'é' x x".into());
    story.proc(A).log(&error.clone().at(14));
    story.proc(A).log(&error.clone().severity(Severity::Warning));
    story.proc(A).end_query();
    story.proc(A).log(&error);
    assert_eq!(
        story.log(),
        [
            "ERROR:  syntax error at or near \"x\" at character 14",
            "STATEMENT:  select 'é' x x",
            "WARNING:  syntax error at or near \"x\"",
            "ERROR:  syntax error at or near \"x\"",
        ]
    );
}
