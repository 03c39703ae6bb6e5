//! What a connection costs, and many of them in one queue.

use std::time::Instant;

use futures_util::future::join_all;

use crate::served::Served;

const CLIENTS: usize = 5000;

pub async fn idle_and_waiting() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let server = Served::new(&["-c", "max_connections=5010"]);
    let holder = server.client().await;
    holder.batch_execute("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)").await.unwrap();
    let (before, mut clients) = (server.resident_megabytes(), Vec::new());
    for _ in 0..CLIENTS {
        let client = server.client().await;
        client.query("SELECT * FROM t WHERE id = $1", &[&1]).await.unwrap();
        clients.push(client);
    }
    let kilobytes = (server.resident_megabytes() - before) * 1000.0 / CLIENTS as f64;
    println!("idle connection: {kilobytes:.1} kB, of {CLIENTS} that have each run a query");

    for (name, statement) in [("table", "LOCK t; UPDATE t SET n = n + 1"), ("row", "UPDATE t SET n = n + 1")] {
        holder.batch_execute(&format!("UPDATE t SET n = -1; COMMIT; BEGIN; {statement}")).await.unwrap();
        let release = async {
            let waiting = "SELECT count(*) FROM pg_locks WHERE NOT granted";
            while holder.query_one(waiting, &[]).await.unwrap().get::<_, i64>(0) < CLIENTS as i64 {}
            let released = Instant::now();
            holder.batch_execute("COMMIT").await.unwrap();
            released
        };
        let (outcomes, released) =
            tokio::join!(join_all(clients.iter().map(|it| it.batch_execute(statement))), release);
        let time = released.elapsed();
        assert!(outcomes.iter().all(Result::is_ok));
        assert_eq!(holder.query_one("SELECT n FROM t", &[]).await.unwrap().get::<_, i32>(0), CLIENTS as i32);
        println!("{CLIENTS} connections waiting for one {name}: all have finished {time:.1?} after its release");
    }
}
