//! Waits across three segments, on the simulated clock. Ids 2, 3 and 4 are on segment 0, 5 is on segment 2, and 1, 12,
//! 15, 20 and 23 are on segment 1.
//!
//! In a story, `A u2,1` is session A updating those ids, `A i2` is an insert into a unique index, and a step that ends
//! in `...` must block. Sessions begin in alphabetical order. In an edge, `=>` is solid and `->` is dotted.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use futures_util::future::{LocalBoxFuture, select};
use parking_lot::Mutex;
use tuplock_lockmgr::{Clock, Instant, LogRecord};
use tuplock_session::{Config, Engine};

use super::{CANCELLED, DETECTOR};
use crate::user::User;

const PERIOD: Duration = Duration::from_secs(120);

struct Cast {
    engine: Arc<Engine>,
    observer: User,
    idle: Vec<Option<User>>,
    running: Vec<(usize, LocalBoxFuture<'static, (User, String)>)>,
    /// The steps that have ended since this was last asked, each with its error if it had one.
    ended: Vec<String>,
    log: Arc<Mutex<Vec<String>>>,
}

fn name(session: usize) -> char {
    char::from(b'A' + session as u8)
}

fn scenario(detector: &str, story: impl AsyncFnOnce(&mut Cast)) {
    let (clock, log) = (Clock::simulated(Instant::from_unix_micros(0)), Arc::<Mutex<Vec<String>>>::default());
    let (mut config, written) = (Config::new(clock.clone(), 0).with_segments(3), log.clone());
    config.settings.push((DETECTOR.into(), detector.into()));
    config.log = Some(Arc::new(move |record: &LogRecord| {
        written.lock().extend(record.text.strip_prefix("LOG:  ").map(String::from))
    }));
    let engine = tuplock_session::start_engine(config).unwrap();
    let story = pin!(async {
        let mut idle = Vec::new();
        for _ in 0..5 {
            idle.push(Some(User::new(&engine).await));
        }
        let mut observer = User::new(&engine).await;
        observer.run("CREATE TABLE t AS SELECT id, 0 v FROM generate_series(1, 30) id DISTRIBUTED BY (id)").await;
        observer.run("CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE s (id int) DISTRIBUTED RANDOMLY").await;
        for user in idle.iter_mut().flatten() {
            user.run("BEGIN").await;
        }
        story(&mut Cast { engine: engine.clone(), observer, idle, running: Vec::new(), ended: Vec::new(), log }).await;
    });
    clock.block_on(select(story, pin!(engine.clone().detect_global_deadlocks()))).unwrap();
}

impl Cast {
    /// Lets time pass, and returns the steps that ended meanwhile.
    async fn after(&mut self, duration: Duration) -> String {
        let mut timer = pin!(self.engine.clock().sleep(duration));
        poll_fn(|context| {
            self.running.retain_mut(|(session, step)| {
                let Poll::Ready((user, error)) = step.as_mut().poll(context) else { return true };
                self.ended.push(format!("{} {error}", name(*session)).replace(CANCELLED, "cancelled").trim().into());
                self.idle[*session] = Some(user);
                false
            });
            timer.as_mut().poll(context)
        })
        .await;
        self.ended.sort();
        std::mem::take(&mut self.ended).join(", ")
    }

    /// Returns the steps that the last one set free.
    async fn play(&mut self, steps: &str) -> String {
        let mut freed = String::new();
        for step in steps.split("; ") {
            let (session, what) = (usize::from(step.as_bytes()[0] - b'A'), step[2..].trim_end_matches("..."));
            let sql = match what.split_at(1) {
                ("u", ids) => format!("UPDATE t SET v = v + 1 WHERE id IN ({ids})"),
                ("i", id) => format!("INSERT INTO p VALUES ({id})"),
                _ => what.to_owned(),
            };
            let mut user = self.idle[session].take().expect(step);
            let answer = async move {
                let answer = user.ask(&sql).await;
                (user, answer)
            };
            self.running.push((session, Box::pin(answer)));
            freed = self.after(Duration::from_millis(1)).await;
            assert_eq!(self.idle[session].is_none(), step.ends_with("..."), "{step}: {freed}");
        }
        freed
    }

    async fn edges(&mut self) -> String {
        let edges = "SELECT format('%s:%s%s>%s', segid, chr(64 + waiter_sessionid), CASE WHEN \"holdTillEndXact\" THEN '=' ELSE '-' END, \
                     chr(64 + holder_sessionid)) FROM gp_dist_wait_status() ORDER BY segid, waiter_sessionid";
        self.observer.ask(edges).await.replace(',', " ")
    }

    /// Plays the steps, and checks the edges and what a round of the detector makes of them.
    async fn expect(&mut self, steps: &str, edges: &str, outcome: &str) {
        self.play(steps).await;
        assert_eq!((self.edges().await.as_str(), self.after(PERIOD).await.as_str()), (edges, outcome));
    }

    /// Checks that the steps hang, and that the log says so once.
    async fn expect_hang(&mut self, steps: &str, edges: &str) -> String {
        self.expect(steps, edges, "").await;
        assert_eq!((self.after(PERIOD * 3).await.as_str(), self.log.lock().len()), ("", 1));
        self.log.lock().remove(0)
    }
}

#[test]
fn a_cycle_over_two_segments_cancels_the_younger() {
    scenario("on", async |cast| {
        cast.expect("A u2; B u1; B u2...; A u1...", "0:B=>A 1:A=>B", "A, B cancelled").await;
        let graph = "global deadlock detected! Final graph is :{\
            \"seg0\": [\"p1006 of dtx4 con2 waits for a transactionid lock on ShareLock mode, blocked by p1002 of dtx3 con2\"],\
            \"seg1\": [\"p1003 of dtx3 con1 waits for a transactionid lock on ShareLock mode, blocked by p1007 of dtx4 con1\"]}";
        assert_eq!(
            *cast.log.lock(),
            [graph, "these gxids will be cancelled to break global deadlock: 4(Master Pid: 1005)"]
        );
    });
    scenario("off", async |cast| cast.expect("A u2; B u1...", "-1:B=>A", "").await);
}

#[test]
fn unique_inserts_deadlock_and_with_the_detector_off_hang() {
    let (steps, edges) = ("A i2; B i1; B i2...; A i1...", "0:B=>A 1:A=>B");
    scenario("on", async |cast| cast.expect(steps, edges, "A, B cancelled").await);
    scenario("off", async |cast| {
        assert_eq!(
            cast.expect_hang(steps, edges).await,
            "deadlock that no detector will break: \
             process 1001 waits on seg1 for ShareLock on transaction 751, blocked by process 1005; \
             process 1005 waits on seg0 for ShareLock on transaction 751, blocked by process 1001. \
             It is not seen because gp_enable_global_deadlock_detector is off."
        );
    });
}

#[test]
fn a_younger_bystander_is_spared() {
    scenario("on", async |cast| {
        cast.expect("A u2,12; B u1; B u2...; C u12...; A u1...", "0:B=>A 1:A=>B 1:C=>A", "A, B cancelled").await;
        assert_eq!(cast.play("A COMMIT").await, "A, C");
    });
}

#[test]
fn one_statement_waits_on_two_segments() {
    let steps = "C u1; A u2; B u12; B u2,1...; A u12...";
    scenario("on", async |cast| cast.expect(steps, "0:B=>A 1:A=>B 1:B=>C", "A, B cancelled").await);
}

#[test]
fn the_coordinators_waits_are_in_the_graph() {
    scenario("on", async |cast| {
        let steps = "A u2; B u1; C LOCK s; C u2...; A u1...; D u3; D LOCK s...; B u3...";
        cast.expect(steps, "-1:D=>C 0:B=>D 0:C=>A 1:A=>B", "B, D cancelled").await;
        assert_eq!([cast.play("B COMMIT").await, cast.play("A COMMIT").await], ["A, B", "A, C"]);
    });
}

#[test]
fn a_dotted_edge_can_be_part_of_a_real_cycle() {
    scenario("on", async |cast| {
        cast.expect("C u1; A u2; B u1...; A u1...; C u2...", "0:C=>A 1:A->B 1:B=>C", "B, C cancelled").await;
        assert_eq!(cast.play("B COMMIT").await, "A, B");
    });
}

#[test]
fn a_cycle_that_can_still_move_is_left_alone() {
    scenario("on", async |cast| {
        cast.expect("C u1; A u2; B u2,1...; A u1...", "0:B=>A 1:A->B 1:B=>C", "").await;
        assert!(cast.log.lock().is_empty());
        cast.expect("C ROLLBACK", "0:B=>A 1:A=>B", "A, B cancelled").await;
    });
}

#[test]
fn so_is_one_with_a_tail() {
    scenario("on", async |cast| {
        cast.expect("C u1; A u2; B u12; B u2,1...; A u1...; D u12...", "0:B=>A 1:A->B 1:B=>C 1:D=>B", "").await;
        cast.expect("C ROLLBACK", "0:B=>A 1:A=>B 1:D=>B", "A, B cancelled, D").await;
    });
}

#[test]
fn one_round_breaks_two_cycles_youngest_first() {
    scenario("on", async |cast| {
        let steps = "A u2; B u1; C u3; D u5; A u1...; B u2...; C u5...; D u3...";
        cast.expect(steps, "0:B=>A 0:D=>C 1:A=>B 2:C=>D", "A, B cancelled, C, D cancelled").await;
        assert!(cast.log.lock()[1].ends_with(": 6(Master Pid: 1013),4(Master Pid: 1005)"));
    });
}

#[test]
fn a_bridge_between_two_cycles_is_cancelled_too() {
    scenario("on", async |cast| {
        let steps = "A u2; D u20; C u4,15; C u20...; E u23; E u15...; B u12; B u2,23...; D u4...; A u12...";
        let edges = "0:B=>A 0:D=>C 1:A=>B 1:B=>E 1:C=>D 1:E=>C";
        cast.expect(steps, edges, "A, B cancelled, C, D cancelled, E cancelled").await;
    });
}

#[test]
fn a_cycle_on_one_segment_is_that_segments_to_break() {
    for (pause, outcome) in [
        (2, "A, B deadlock detected  (seg0 127.0.0.1:6000 pid=1006)"),
        (0, "A deadlock detected  (seg0 127.0.0.1:6000 pid=1002), B"),
    ] {
        scenario("on", async |cast| {
            cast.play("A u2; B u3; A u3...").await;
            cast.after(Duration::from_secs(pause)).await;
            cast.expect("B u2...", "0:A=>B 0:B=>A", outcome).await;
        });
    }
}

#[test]
fn two_inserters_that_go_on_to_update_deadlock_on_the_coordinator() {
    scenario("off", async |cast| {
        cast.expect("A INSERT INTO t VALUES (31); B INSERT INTO t VALUES (32); A u2...", "", "").await;
        assert_eq!(cast.play("B u1").await, "A, B deadlock detected");
    });
}

#[test]
fn a_cycle_through_an_advisory_lock_hangs() {
    scenario("on", async |cast| {
        let steps = "A SELECT pg_advisory_xact_lock(1); B u2; A u2...; B SELECT pg_advisory_xact_lock(1)...";
        let line = cast.expect_hang(steps, "-1:B->A 0:A=>B").await;
        assert!(
            line.ends_with("a wait for a lock of type advisory is a dotted edge, which the reduction drops."),
            "{line}"
        );
    });
}

#[test]
fn a_cycle_through_a_lock_upgrade_hangs() {
    scenario("on", async |cast| {
        let line = cast.expect_hang("A u2; B u1; A u1...; B LOCK t...", "1:A=>B").await;
        assert!(line.contains("process 1005 waits on seg-1 for AccessExclusiveLock on relation"), "{line}");
        assert!(line.ends_with("and such a wait makes no edge."), "{line}");
    });
}
