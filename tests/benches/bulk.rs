//! Many rows: loading them, starting again with them, and reading them all.

use std::pin::pin;
use std::process::Command;
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures_util::SinkExt;
use tokio_postgres::Client;

use crate::served::Served;
use crate::timed;

pub const INDEX: &str = "ALTER TABLE big ADD PRIMARY KEY (id)";

/// Makes the table `big`, with no index, by `COPY`.
pub async fn load(client: &Client, rows: u32) -> Duration {
    client
        .batch_execute("DROP TABLE IF EXISTS big; CREATE TABLE big (id int, kind int, amount bigint, note text)")
        .await
        .unwrap();
    let line = |id: u32| format!("{id}\t{}\t{}\tthe note of row {id}\n", id % 1000, id % 7919);
    let chunks: Vec<Bytes> =
        (0..rows / 1000).map(|it| (it * 1000..(it + 1) * 1000).map(line).collect::<String>().into()).collect();
    let (started, mut sink) = (Instant::now(), pin!(client.copy_in("COPY big FROM STDIN").await.unwrap()));
    for chunk in chunks {
        sink.send(chunk).await.unwrap();
    }
    assert_eq!(sink.finish().await.unwrap(), u64::from(rows));
    started.elapsed()
}

pub async fn restarts() {
    let mut all = Vec::new();
    for rows in [1_000_000, 10_000_000] {
        let folder = tempfile::tempdir().unwrap();
        let start = || Served::new(&["--data-dir", folder.path().to_str().unwrap()]);
        let mut server = start();
        let client = server.client().await;
        let loading = load(&client, rows).await + timed(&client, INDEX).await;
        Command::new("kill").arg(server.process.id().to_string()).status().unwrap();
        assert!(server.process.wait().unwrap().success());
        let (started, server) = (Instant::now(), start());
        let figures = [loading.as_secs_f64(), started.elapsed().as_secs_f64(), server.resident_megabytes()];
        let count = server.client().await.query_one("SELECT count(*) FROM big", &[]).await.unwrap();
        assert_eq!(count.get::<_, i64>(0), i64::from(rows));
        println!(
            "data directory, {rows} rows with a key: load {:.1} s, restart {:.1} s, {:.0} MB",
            figures[0], figures[1], figures[2]
        );
        all.push(figures);
    }
    println!("data directory, ten times the rows: {:.1?} times those", [0, 1, 2].map(|it| all[1][it] / all[0][it]));
}
