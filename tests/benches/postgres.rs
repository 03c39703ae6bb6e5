//! Beside the PostgreSQL that `TUPLOCK_COMPARE` names, in alternating runs. It needs `pgbench` on the path.
//!
//! If that server has `fsync` on, tuplock gets a data directory, and only the durable workload runs.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Duration;

use tokio_postgres::{Client, NoTls};

use crate::served::Served;
use crate::{bulk, timed};

const DATABASE: &str = "tuplock_bench";
const ROWS: u32 = 1_000_000;
const HOT_ROW: &str = "BEGIN;
SELECT bbalance FROM pgbench_branches WHERE bid = 1 FOR UPDATE;
UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1;
COMMIT;";

struct Side {
    conninfo: String,
    admin: Client,
    client: Client,
}

async fn connect(conninfo: &str) -> Client {
    let (client, connection) = tokio_postgres::connect(conninfo, NoTls).await.unwrap();
    tokio::spawn(connection);
    client
}

impl Side {
    async fn new(server: &str) -> Side {
        let (admin, conninfo) = (connect(server).await, format!("{server} dbname={DATABASE}"));
        admin.batch_execute(&format!("DROP DATABASE IF EXISTS {DATABASE}")).await.unwrap();
        admin.batch_execute(&format!("CREATE DATABASE {DATABASE}")).await.unwrap();
        Side { client: connect(&conninfo).await, admin, conninfo }
    }

    fn pgbench(&self, flags: &str) -> String {
        let mut command = Command::new("pgbench");
        command
            .args(flags.split(' '))
            .arg(&self.conninfo)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut process = command.spawn().expect("pgbench is on the path");
        // Only one workload reads it.
        let _ = process.stdin.take().unwrap().write_all(HOT_ROW.as_bytes());
        let output = process.wait_with_output().unwrap();
        assert!(output.status.success(), "pgbench {flags}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn transaction_time(&self, flags: &str) -> Duration {
        let report = self.pgbench(&format!("-n -T 3 {flags}"));
        let rate = report.lines().find_map(|line| line.strip_prefix("tps = ")?.split(' ').next()?.parse().ok());
        Duration::from_secs(1).div_f64(rate.unwrap())
    }
}

/// Prints the pair of runs with the median ratio.
async fn race(name: &str, sides: &[Side; 2], work: impl AsyncFn(&Side) -> Duration) {
    let mut pairs = Vec::new();
    for _ in 0..3 {
        let (ours, theirs) = (work(&sides[0]).await, work(&sides[1]).await);
        pairs.push((theirs.div_duration_f64(ours), ours, theirs));
    }
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (ratio, ours, theirs) = pairs[1];
    println!("postgres, {name}: {ours:.1?} here, {theirs:.1?} there, {ratio:.2} times as fast");
}

pub async fn all(wanted: impl Fn(&str) -> bool) {
    let Ok(theirs) = std::env::var("TUPLOCK_COMPARE") else {
        return println!("postgres: nothing is compared, because TUPLOCK_COMPARE is not set");
    };
    let (theirs, folder) = (Side::new(&theirs).await, tempfile::tempdir().unwrap());
    let is_durable = theirs.admin.query_one("SHOW fsync", &[]).await.unwrap().get::<_, &str>(0) == "on";
    let durable = ["--data-dir", folder.path().to_str().unwrap()];
    let server = Served::new(if is_durable { &durable } else { &[] });
    let sides =
        [Side::new(&format!("host=127.0.0.1 user=postgres port={}", server.config.get_ports()[0])).await, theirs];
    if wanted("postgres rows") && !is_durable {
        rows(&server, &sides).await;
    }
    if wanted("postgres template") && !is_durable {
        template(&sides).await;
    }
    if wanted("postgres pgbench") {
        pgbench(&sides, is_durable).await;
    }
}

async fn pgbench(sides: &[Side; 2], is_durable: bool) {
    sides.iter().for_each(|side| drop(side.pgbench("-i -q -s 10")));
    let in_memory = [
        ("select, simple", "-S -M simple -c 8"),
        ("select, prepared", "-S -M prepared -c 8"),
        ("TPC-B, simple", "-M simple -c 8"),
        ("TPC-B, prepared", "-M prepared -c 8"),
        ("64 clients on one row", "-f - -M prepared -c 64"),
        ("a connection for each select", "-S -C -c 4"),
    ];
    for (name, flags) in if is_durable { &[("TPC-B, durable", "-M prepared -c 8")][..] } else { &in_memory } {
        race(name, sides, async |side| side.transaction_time(flags)).await;
    }
}

async fn rows(server: &Served, sides: &[Side; 2]) {
    let before = server.resident_megabytes();
    for side in sides {
        bulk::load(&side.client, ROWS).await;
        timed(&side.client, bulk::INDEX).await;
    }
    let size = sides[1].client.query_one("SELECT pg_total_relation_size('big')", &[]).await.unwrap().get::<_, i64>(0);
    let (ours, theirs) = (server.resident_megabytes() - before, size as f64 / 1e6);
    println!(
        "postgres, a million rows with a key: {ours:.0} MB of memory here, {theirs:.0} MB of files there, {:.2} times",
        ours / theirs
    );
    race("COPY of a million rows", sides, async |side| bulk::load(&side.client, ROWS).await).await;
    for side in sides {
        timed(&side.client, "CREATE TABLE kinds AS SELECT g AS kind, g % 10 AS class FROM generate_series(0, 999) g")
            .await;
        timed(&side.client, "VACUUM ANALYZE").await;
    }
    for (name, sql) in [
        ("an index on them", "BEGIN; CREATE INDEX ON big (amount); ROLLBACK"),
        ("an aggregate over them", "SELECT count(*), sum(amount), max(id) FROM big WHERE kind < 900"),
        ("a hash join of them", "SELECT count(*), sum(class) FROM big JOIN kinds USING (kind)"),
        ("a hash join of them with themselves", "SELECT count(*) FROM big a JOIN big b USING (id)"),
    ] {
        race(name, sides, async |side| timed(&side.client, sql).await).await;
    }
    for side in sides {
        timed(&side.client, "DROP TABLE big, kinds").await;
    }
}

async fn template(sides: &[Side; 2]) {
    for side in sides {
        timed(&side.admin, &format!("CREATE DATABASE {DATABASE}_template")).await;
        let table = |id| {
            format!("CREATE TABLE t{id} (id serial PRIMARY KEY, name text); INSERT INTO t{id} (name) VALUES ('x');")
        };
        timed(&connect(&format!("{}_template", side.conninfo)).await, &(0..100).map(table).collect::<String>()).await;
    }
    let copy = async |side: &Side| {
        let time = timed(&side.admin, &format!("CREATE DATABASE {DATABASE}_copy TEMPLATE {DATABASE}_template")).await;
        timed(&side.admin, &format!("DROP DATABASE {DATABASE}_copy")).await;
        time
    };
    race("CREATE DATABASE from 100 tables", sides, copy).await;
    for side in sides {
        timed(&side.admin, &format!("DROP DATABASE {DATABASE}_template")).await;
    }
}
