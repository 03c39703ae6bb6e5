//! Each job at two sizes, the second ten times the first. What is printed is how the cost of one unit grows.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use futures_util::{StreamExt, stream};
use tokio_postgres::Client;

use crate::served::Served;
use crate::{median, timed};

pub async fn all() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    compare("waiters on one row", 100, async |it, n| waiters(it, n, "UPDATE t SET n = n + 1").await / n).await;
    compare("waiters on one table", 100, async |it, n| waiters(it, n, "LOCK t").await / n).await;
    compare("waiters in a deadlock check", 100, deadlock_check).await;
    compare("idle connections beside a query", 100, idle).await;
    compare("jobs through a SKIP LOCKED queue", 100_000, queue).await;
    compare("updates of a row under an old snapshot", 1000, old_snapshot).await;
    compare("savepoints", 100, savepoints).await;
    compare("partitions beside a query", 100, partitions).await;
    compare("tables beside one more", 100, tables).await;
}

async fn compare(name: &str, size: u32, cost: impl AsyncFn(&Served, u32) -> Duration) {
    let at = async |size| {
        let server = Served::new(&["-c", "max_connections=1010"]);
        let table = "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)";
        server.client().await.batch_execute(table).await.unwrap();
        cost(&server, size).await
    };
    let (small, large) = (at(size).await, at(size * 10).await);
    println!(
        "growth, {name}: {small:.1?} each at {size}, {large:.1?} at {}, {:.1} times",
        size * 10,
        large.div_duration_f64(small)
    );
}

async fn clients(server: &Served, count: u32) -> Vec<Client> {
    stream::iter(0..count).then(|_| server.client()).collect().await
}

async fn until_waiting(observer: &Client, count: u32) {
    let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted";
    while observer.query_one(waiting, &[]).await.unwrap().get::<_, i64>(0) < count.into() {}
}

/// The time from the holder's commit until all have had their turn.
pub async fn waiters(server: &Served, count: u32, statement: &str) -> Duration {
    let (holder, clients) = (server.client().await, clients(server, count).await);
    holder.batch_execute(&format!("BEGIN; {statement}")).await.unwrap();
    let release = async {
        until_waiting(&holder, count).await;
        let released = Instant::now();
        holder.batch_execute("COMMIT").await.unwrap();
        released
    };
    let sql = format!("BEGIN; {statement}; COMMIT");
    let (outcomes, released) = tokio::join!(join_all(clients.iter().map(|it| it.batch_execute(&sql))), release);
    assert!(outcomes.iter().all(Result::is_ok));
    released.elapsed()
}

/// The last in a table's queue searches all of it, and finds no cycle. That is timed by how late its timeout comes.
async fn deadlock_check(server: &Served, count: u32) -> Duration {
    let (holder, last, clients) = (server.client().await, server.client().await, clients(server, count).await);
    holder.batch_execute("BEGIN; LOCK t").await.unwrap();
    let queue = join_all(clients.iter().map(|it| it.batch_execute("SET deadlock_timeout = '1h'; LOCK t")));
    let check = async {
        until_waiting(&holder, count).await;
        let mut times = Vec::new();
        for _ in 0..21 {
            let started = Instant::now();
            last.batch_execute("SET deadlock_timeout = 1; SET lock_timeout = 2; LOCK t").await.unwrap_err();
            times.push(started.elapsed());
        }
        holder.batch_execute("COMMIT").await.unwrap();
        median(times)
    };
    tokio::join!(queue, check).1
}

/// The median of `rounds` runs.
async fn repeated(client: &Client, rounds: u32, sql: impl Fn(u32) -> String) -> Duration {
    let mut times = Vec::new();
    for round in 0..rounds {
        times.push(timed(client, &sql(round)).await);
    }
    median(times)
}

async fn idle(server: &Served, count: u32) -> Duration {
    let clients = clients(server, count).await;
    repeated(&clients[0], 5000, |_| "UPDATE t SET n = n + 1 WHERE id = 1".into()).await
}

/// One job's way through the queue, after so many others.
async fn queue(server: &Served, count: u32) -> Duration {
    let client = server.client().await;
    client.batch_execute("CREATE TABLE jobs (id bigserial PRIMARY KEY, payload text)").await.unwrap();
    let jobs = |count: u32| {
        format!(
            "INSERT INTO jobs (payload) SELECT 'x' FROM generate_series(1, {count}); COMMIT;
             DELETE FROM jobs WHERE id = ANY (ARRAY(SELECT id FROM jobs ORDER BY id LIMIT {count} FOR UPDATE SKIP LOCKED))"
        )
    };
    repeated(&client, count / 500, |_| jobs(500)).await;
    repeated(&client, 2000, |_| jobs(1)).await
}

/// Nothing can be pruned, so each update walks the whole chain, as on PostgreSQL.
async fn old_snapshot(server: &Served, count: u32) -> Duration {
    let (reader, writer) = (server.client().await, server.client().await);
    reader.batch_execute("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT FROM t").await.unwrap();
    repeated(&writer, count, |_| "UPDATE t SET n = n + 1 WHERE id = 1".into()).await
}

async fn savepoints(server: &Served, count: u32) -> Duration {
    let step = |id| format!("SAVEPOINT s; INSERT INTO t VALUES ({}); SELECT FROM t WHERE id = 2;", id + 2);
    let sql = format!("BEGIN; {} ROLLBACK", (0..count).map(step).collect::<String>());
    repeated(&server.client().await, 11, |_| sql.clone()).await / count
}

async fn partitions(server: &Served, count: u32) -> Duration {
    let client = server.client().await;
    client.batch_execute("CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id)").await.unwrap();
    repeated(&client, count, |id| format!("CREATE TABLE p{id} PARTITION OF p FOR VALUES IN ({id})")).await;
    repeated(&client, 1000, |id| format!("SELECT FROM p WHERE id = {}", id % count)).await
}

async fn tables(server: &Served, count: u32) -> Duration {
    let client = server.client().await;
    let create = |id| format!("CREATE TABLE t{id} (id serial PRIMARY KEY, name text NOT NULL)");
    repeated(&client, count, create).await;
    repeated(&client, 51, |id| create(count + id)).await
}
