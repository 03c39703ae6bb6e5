//! What a connection costs, and many of them in one queue.

use crate::growth::waiters;
use crate::served::Served;

const CLIENTS: usize = 5000;

pub async fn idle_and_waiting() {
    rlimit::increase_nofile_limit(u64::MAX).unwrap();
    let server = Served::new(&["-c", "max_connections=10010"]);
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

    drop(clients);
    for (name, statement) in [("table", "LOCK t"), ("row", "UPDATE t SET n = n + 1")] {
        let time = waiters(&server, CLIENTS as u32, statement).await;
        println!("{CLIENTS} connections waiting for one {name}: all have finished {time:.1?} after its release");
    }
}
