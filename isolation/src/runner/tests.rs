//! The runner against a scripted server with one lock, on a simulated clock. The layouts are `isolationtester`'s.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::Path;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, ready};

use tuplock_base::Pid;
use tuplock_lockmgr::Instant;

use super::*;
use crate::{Diagnostic, Response};

#[derive(Default)]
struct Shared {
    connections: i32,
    holder: Option<Pid>,
    blocked: Vec<Pid>,
    cancelled: Option<Pid>,
}

/// Its statements are `lock`, `unlock`, `sleep SECONDS`, `notice TEXT`, `notify`, `rows HEADING ROW...`, `hang` and
/// `exit`. Any other is an error.
struct Scripted(Rc<RefCell<Shared>>, Clock);

struct ScriptedConnection {
    pid: Pid,
    shared: Rc<RefCell<Shared>>,
    clock: Clock,
    statements: VecDeque<String>,
    events: VecDeque<Response>,
    sleep: Option<Pin<Box<dyn Future<Output = ()>>>>,
}

impl SpecServer for Scripted {
    type SpecConnection = ScriptedConnection;

    async fn connect(&self, _: &[(&str, &str)]) -> Result<ScriptedConnection, String> {
        self.0.borrow_mut().connections += 1;
        let (pid, shared, clock) = (Pid(self.0.borrow().connections), self.0.clone(), self.1.clone());
        Ok(ScriptedConnection { pid, shared, clock, statements: VecDeque::new(), events: VecDeque::new(), sleep: None })
    }
}

impl SpecConnection for ScriptedConnection {
    fn send(&mut self, sql: &str) {
        self.statements = sql.split(';').map(|statement| statement.trim().to_owned()).collect();
    }

    fn poll_event(&mut self, context: &mut Context) -> Poll<Response> {
        if self.events.is_empty() {
            let Some(statement) = self.statements.front().cloned() else { return Poll::Pending };
            self.events = ready!(self.execute(&statement, context)).into();
            self.statements.pop_front();
            match self.events.back() {
                Some(Response::Error(_)) => self.statements.clear(),
                _ => self.events.push_back(Response::Complete),
            }
            self.events.extend(self.statements.is_empty().then_some(Response::Ready));
        }
        self.events.pop_front().map_or(Poll::Pending, Poll::Ready)
    }
}

impl ScriptedConnection {
    fn execute(&mut self, statement: &str, context: &mut Context) -> Poll<Vec<Response>> {
        let shared = &mut *self.shared.borrow_mut();
        let message = |severity: &str, text: &str| Diagnostic {
            severity: severity.into(),
            text: text.into(),
            hint: Some("Hint.".into()),
            ..Diagnostic::default()
        };
        let value = |text: String| vec![Response::Columns(vec!["value".into()]), Response::Row(vec![Some(text)])];
        let named_pid = || Pid(statement.split(['(', ',', ')']).nth(1).unwrap().parse().unwrap());
        shared.blocked.retain(|pid| *pid != self.pid);
        Poll::Ready(match statement.split_once(' ').unwrap_or((statement, "")) {
            ("hang", _) => return Poll::Pending,
            _ if shared.cancelled.take_if(|pid| *pid == self.pid).is_some() => {
                vec![Response::Error(message("ERROR", "cancelled"))]
            }
            ("lock", _) if *shared.holder.get_or_insert(self.pid) != self.pid => {
                shared.blocked.push(self.pid);
                return Poll::Pending;
            }
            ("lock" | "", _) => vec![],
            ("unlock", _) => {
                (shared.holder, shared.blocked) = (None, Vec::new());
                context.waker().wake_by_ref();
                vec![]
            }
            ("sleep", seconds) => {
                let sleep = || Box::pin(self.clock.sleep(Duration::from_secs(seconds.parse().unwrap()))) as _;
                ready!(self.sleep.get_or_insert_with(sleep).as_mut().poll(context));
                self.sleep = None;
                vec![]
            }
            ("notice", text) => vec![Response::Notice(message("NOTICE", text))],
            ("notify", _) => {
                vec![Response::Notification { channel: "c".into(), payload: "p".into(), sender: self.pid }]
            }
            ("exit", _) => vec![Response::Error(message("FATAL", "exit")), Response::Closed],
            ("rows", rows) => {
                let mut rows = rows.split(' ').map(|row| row.split(',').map(str::to_owned));
                let columns = Response::Columns(rows.next().unwrap().collect());
                [columns].into_iter().chain(rows.map(|row| Response::Row(row.map(Some).collect()))).collect()
            }
            (_, call) if call.contains("pg_backend_pid") => value(self.pid.to_string()),
            (_, call) if call.contains("is_blocked") => {
                value(if shared.blocked.contains(&named_pid()) { "t" } else { "f" }.into())
            }
            (_, call) if call.contains("gp_segment_configuration") => value("f".into()),
            (_, call) if call.contains("pg_cancel_backend") => {
                shared.cancelled = Some(named_pid());
                context.waker().wake_by_ref();
                value("t".into())
            }
            _ => vec![Response::Error(Diagnostic { position: Some(2), ..message("ERROR", "bad") })],
        })
    }
}

/// The output after the line that starts the first permutation, and `[stopped]` if the run did not reach its end.
fn output(spec: &str) -> String {
    let spec = Spec::parse(Path::new("test.spec"), spec).unwrap();
    let clock = Clock::simulated(Instant::default());
    let mut out = Vec::new();
    let server = Scripted(Rc::default(), clock.clone());
    let result = clock.block_on(run(&spec, &server, &clock, Duration::from_secs(5), &mut out)).unwrap();
    let out = String::from_utf8(out).unwrap();
    let (_, rest) = out.split_once("starting permutation:").unwrap().1.split_once('\n').unwrap();
    rest.to_owned() + if result.is_ok() { "" } else { "[stopped]" }
}

fn play(permutation: &str) -> String {
    output(&format!(
        "session a step lock {{ lock }} step unlock {{ unlock }} step say {{ notice hi }} step nap {{ sleep 2 }}
         session b step wait {{ rows n 1; lock }} step quick {{ unlock }} step hang {{ hang }} step exit {{ exit }}
         permutation {permutation}"
    ))
}

#[test]
fn a_blocked_step_is_reported_after_the_step_that_frees_it() {
    let expected = "step lock: lock\nstep wait: rows n 1; lock <waiting ...>\nstep unlock: unlock\n\
        step wait: <... completed>\nn\n-\n1\n(1 row)\n\n";
    assert_eq!(play("lock wait unlock"), expected);
}

#[test]
fn a_slow_step_is_not_waiting() {
    assert_eq!(play("nap quick"), "step nap: sleep 2\nstep quick: unlock\n");
}

#[test]
fn a_star_reports_a_step_as_waiting_at_once() {
    assert_eq!(
        play("quick(*) lock"),
        "step quick: unlock <waiting ...>\nstep lock: lock\nstep quick: <... completed>\n"
    );
}

#[test]
fn a_mark_holds_a_step_until_the_other_has_ended() {
    let expected = "step nap: sleep 2 <waiting ...>\nstep quick: unlock <waiting ...>\n\
        step nap: <... completed>\nstep quick: <... completed>\n";
    assert_eq!(play("nap(*) quick(nap)"), expected);
}

#[test]
fn a_mark_counts_only_notices_after_the_step_was_sent() {
    let say = "a: NOTICE:  hi\nHINT:  Hint.\nstep say: notice hi\n";
    let expected = format!("{say}step quick: unlock <waiting ...>\n{say}{say}step quick: <... completed>\n");
    assert_eq!(play("say quick(say notices 2) say say"), expected);
}

#[test]
fn a_mark_that_is_never_lifted_stops_the_run() {
    assert!(play("quick(say notices 1)").ends_with("due to mutually-blocking steps\n[stopped]"));
    assert!(play("quick(say notices 1) quick").ends_with("after 10 seconds\nactive steps are: quick\n[stopped]"));
}

#[test]
fn a_step_for_a_blocked_session_waits_until_the_old_one_is_cancelled() {
    let expected = "isolationtester: canceling step wait after 5 seconds\nstep wait: <... completed>\n\
        n\n-\n1\n(1 row)\n\nERROR:  cancelled\nstep quick: unlock\n";
    assert!(play("lock wait quick").ends_with(expected));
}

#[test]
fn a_step_that_ignores_its_cancellation_stops_the_run() {
    let expected = "isolationtester: canceling step hang after 5 seconds\nstep hang timed out after 10 seconds\n";
    assert_eq!(play("hang"), format!("{expected}[stopped]"));
}

#[test]
fn a_session_that_has_ended_takes_no_more_steps() {
    let expected = format!(
        "step exit: exit\nFATAL:  exit\n{CONNECTION_LOST}\n\
         failed to send query for step quick: no connection to the server\n\n[stopped]"
    );
    assert_eq!(play("exit quick"), expected);
}

#[test]
fn columns_are_aligned_by_their_values() {
    let expected = "  a|b  |none|é\n---+---+----+--\n-10|1e |    | 1\n  2|abc|    | 2\n(2 rows)\n\n";
    assert!(output("session s step s { rows a,b,none,é -10,1e,,1 2,abc,,2 }").ends_with(expected));
}

#[test]
fn a_notice_right_after_a_result_is_printed_before_it() {
    let expected = "s: NOTICE:  x\nHINT:  Hint.\nstep s: rows n; notice x; notify; oops\nn\n-\n(0 rows)\n\n\
        ERROR:  bad\ns: NOTIFY \"c\" with payload \"p\" from s\n";
    assert_eq!(output("session s step s { rows n; notice x; notify; oops }"), expected);
}

#[test]
fn a_failed_setup_stops_the_run_and_a_failed_teardown_does_not() {
    let error = "ERROR:  bad\nLINE 1: oops\n         ^\nHINT:  Hint.\n";
    assert_eq!(output("setup { oops } session s step s { lock }"), format!("setup failed: {error}[stopped]"));
    assert_eq!(
        output("teardown { notice x; rows a; rows b } session s step s { lock } teardown { oops }"),
        format!("step s: lock\nteardown of session s failed: {error}b\n-\n(0 rows)\n\n")
    );
}

#[test]
fn a_step_may_be_empty_but_a_setup_may_not() {
    assert_eq!(output("session s step s { }"), "step s: \n");
    assert_eq!(output("setup { -- none\n; } session s step s { }"), "setup failed: [stopped]");
}
