//! What the global deadlock detector gains, and what one of its rounds costs.

use std::pin::pin;
use std::rc::Rc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tuplock_lockmgr::Clock;
use tuplock_session::{Client, Config, Login, Reply, Session};

use crate::median;
use crate::served::Served;

const DETECTOR: &str = "gp_enable_global_deadlock_detector";
const TABLE: &str = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t SELECT generate_series(0, 999), 0";

/// Each client has a row of its own, and keeps its transaction open for a millisecond, as an application would.
pub async fn updates() {
    const CLIENTS: u32 = 16;
    const ROUNDS: u32 = 100;
    let mut rates = Vec::new();
    for detector in ["off", "on"] {
        let server = Served::new(&["--segments", "3", "-c", &format!("{DETECTOR}={detector}")]);
        server.client().await.batch_execute(TABLE).await.unwrap();
        let clients = join_all((0..CLIENTS).map(|_| server.client())).await;
        let work = async |(client, id): (&tokio_postgres::Client, u32)| {
            let sql = format!("BEGIN; UPDATE t SET n = n + 1 WHERE id = {id}; SELECT pg_sleep(0.001); COMMIT");
            for _ in 0..ROUNDS {
                client.batch_execute(&sql).await.unwrap();
            }
        };
        let started = Instant::now();
        join_all(clients.iter().zip(0..).map(work)).await;
        rates.push(f64::from(CLIENTS * ROUNDS) / started.elapsed().as_secs_f64());
    }
    let (off, on) = (rates[0], rates[1]);
    println!(
        "segments, {CLIENTS} clients: {off:.0} updates a second with the detector off, {on:.0} with it on, {:.1} times",
        on / off
    );
}

struct Silent;

impl Client for Silent {
    fn send(&self, _: Reply<'_>) {}
}

/// The waiters form one chain across the segments, which the reduction must take apart link by link.
pub fn rounds() {
    let [few, many] = [100, 1000].map(round);
    println!(
        "segments, a round of the detector: {few:.1?} at 100 waiters, {many:.1?} at 1,000, {:.1} times",
        many.div_duration_f64(few)
    );
}

fn round(waiters: usize) -> Duration {
    let clock = Clock::simulated(tuplock_lockmgr::Instant::from_unix_micros(0));
    let settings = vec![(DETECTOR.into(), "on".into()), ("max_connections".into(), "1100".into())];
    let engine =
        tuplock_session::start_engine(Config { settings, ..Config::new(clock.clone(), 0).with_segments(3) }).unwrap();
    let open = async |sql: String| {
        let login = Login { user: "postgres".into(), database: "postgres".into(), settings: Vec::new(), address: None };
        let mut session = Session::open(&engine, login, Rc::new(Silent)).await.unwrap();
        session.query(&sql).await.unwrap();
        session
    };
    let update = |id: usize| format!("BEGIN; UPDATE t SET n = 1 WHERE id = {id}");
    let measure = async {
        open(format!("{TABLE}; INSERT INTO t VALUES (1000)")).await;
        let mut sessions = join_all((0..=waiters).map(|id| open(update(id)))).await;
        let mut waiting =
            pin!(join_all(sessions[1..].iter_mut().zip(0..).map(async |(it, id)| it.query(&update(id)).await)));
        let pause = pin!(clock.sleep(Duration::from_millis(1)));
        futures_util::future::select(&mut waiting, pause).await;
        let time = |_| {
            let started = Instant::now();
            assert!(!engine.break_global_deadlocks());
            started.elapsed()
        };
        let time = median((0..21).map(time).collect());
        engine.terminate_sessions();
        assert!(waiting.await.iter().all(Result::is_err));
        time
    };
    clock.block_on(measure).unwrap()
}
