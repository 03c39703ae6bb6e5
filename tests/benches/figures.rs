//! The figures in `docs/performance.md`. `cargo bench -- NAME` gives only those whose name has NAME in it.
//!
//! Memory is read from `/proc`, so those figures need Linux.

mod bulk;
mod connections;
mod explore;
mod growth;
mod history;
mod postgres;
mod segments;
#[path = "../cli/served.rs"]
mod served;

use std::hint::black_box;
use std::time::{Duration, Instant};

use futures_util::{FutureExt, StreamExt, stream};
use mimalloc::MiMalloc;
use tuplock::CountingAllocator;
use tuplock_base::{Oid, Pid};
use tuplock_lockmgr::{Clock, LockLimits, LockManager, LockMode, LockTag, Locker, Owner, Proc, ProcKind};

use served::Served;

/// The program's own, for the figures that are measured in this process.
#[global_allocator]
static ALLOCATOR: CountingAllocator<MiMalloc> = CountingAllocator(MiMalloc);

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let filter = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let wanted = |name: &str| name.contains(&filter);
    if wanted("fast path") {
        fast_path();
    }
    if wanted("start") {
        start().await;
    }
    if wanted("explore") {
        explore::searches();
    }
    if wanted("connections") {
        connections::idle_and_waiting().await;
    }
    if wanted("growth") {
        growth::all().await;
    }
    if wanted("data directory") {
        bulk::restarts().await;
    }
    if wanted("postgres") || filter.starts_with("postgres") {
        postgres::all(wanted).await;
    }
    if wanted("segments") {
        segments::updates().await;
        segments::rounds();
    }
    if wanted("history instructions") {
        history::instructions().await;
    }
    if wanted("history memory") {
        history::memory().await;
    }
    if wanted("memory under updates") {
        updates().await;
    }
    if wanted("memory under shared row locks") {
        shared_locks().await;
    }
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

async fn timed(client: &tokio_postgres::Client, sql: &str) -> Duration {
    let started = Instant::now();
    client.batch_execute(sql).await.unwrap();
    started.elapsed()
}

fn fast_path() {
    const ROUNDS: u32 = 200_000;
    let (database, manager) = (Oid(5), LockManager::new(LockLimits::default()));
    let time = |pid, mode| {
        let proc = Proc::new(Pid(pid), ProcKind::Client, Clock::real(), None);
        let locker = Locker::new(manager.clone(), proc, database);
        locker.begin_transaction();
        let batch = |_| {
            let started = Instant::now();
            for _ in 0..ROUNDS {
                let tag = black_box(LockTag::Relation { database, relation: Oid::FIRST_USER });
                locker.acquire(tag, mode, Owner::Transaction).now_or_never().unwrap().unwrap();
                assert!(locker.release(tag, mode, Owner::Transaction));
            }
            started.elapsed()
        };
        median((0..21).map(batch).collect()).as_nanos() as f64 / f64::from(ROUNDS)
    };
    let (fast, table) = (time(1, LockMode::AccessShare), time(2, LockMode::ShareUpdateExclusive));
    let shared = std::thread::scope(|scope| {
        scope.spawn(|| time(3, LockMode::AccessShare));
        time(4, LockMode::AccessShare)
    });
    println!(
        "fast path: {fast:.0} ns to acquire and release, {:.1} times as fast as the lock table, {shared:.0} ns beside another thread",
        table / fast
    );
}

impl Served {
    fn resident_megabytes(&self) -> f64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB"));
        kilobytes.unwrap().parse::<f64>().unwrap() * 1024.0 / 1e6
    }

    /// Runs `work` in ten parts, and compares the memory after the last with that after the second.
    async fn watch_memory(&self, name: &str, mut work: impl AsyncFnMut()) {
        let mut sizes = Vec::new();
        for _ in 0..10 {
            work().await;
            sizes.push(self.resident_megabytes());
        }
        println!(
            "{name}: {sizes:.1?} MB after each tenth, {:.2} times as much at the end as at a fifth",
            sizes[9] / sizes[1]
        );
    }
}

async fn start() {
    let (mut times, mut idle) = (Vec::new(), 0.0);
    for _ in 0..51 {
        let started = Instant::now();
        let server = Served::new(&[]);
        server.client().await.simple_query("SELECT 1").await.unwrap();
        times.push(started.elapsed());
        idle = server.resident_megabytes().max(idle);
    }
    println!("start: {:.1?} from the process's start to its first answer, and then {idle:.1} MB", median(times));
}

/// Each update is a transaction, and changes an indexed column, so that none is HOT.
async fn updates() {
    let server = Served::new(&[]);
    let client = server.client().await;
    let schema = "CREATE TABLE t (id int PRIMARY KEY, n int); CREATE INDEX ON t (n); INSERT INTO t SELECT generate_series(0, 999), 0";
    client.batch_execute(schema).await.unwrap();
    let update = client.prepare("UPDATE t SET n = n + 1 WHERE id = $1").await.unwrap();
    let one = async |round: i32| assert_eq!(client.execute(&update, &[&(round % 1000)]).await.unwrap(), 1);
    server
        .watch_memory("5,000,000 updates of 1,000 indexed rows", async || {
            stream::iter(0..500_000).for_each_concurrent(32, one).await
        })
        .await;
}

/// Two sessions take turns to lock a row that the other holds, so each round makes a multixact.
async fn shared_locks() {
    let server = Served::new(&[]);
    let clients = [server.client().await, server.client().await];
    clients[0].batch_execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)").await.unwrap();
    for client in &clients {
        client.batch_execute("BEGIN").await.unwrap();
    }
    let rounds = async || {
        for client in clients.iter().cycle().take(100_000) {
            client.batch_execute("COMMIT AND CHAIN; SELECT FROM t FOR SHARE").await.unwrap();
        }
    };
    server.watch_memory("1,000,000 rounds of shared row locks", rounds).await;
}
