//! What the history of waits costs. Instructions are counted by valgrind.

use std::process::Command;

use futures_util::future::join_all;

use crate::served::Served;

const TRANSACTIONS: u64 = 2000;
const SCHEMA: &str = "
    CREATE TABLE branches (bid int PRIMARY KEY, bbalance int, filler char(88));
    CREATE TABLE tellers (tid int PRIMARY KEY, bid int, tbalance int, filler char(84));
    CREATE TABLE accounts (aid int PRIMARY KEY, bid int, abalance int, filler char(84));
    CREATE TABLE history (tid int, bid int, aid int, delta int, mtime timestamp, filler char(22));
    INSERT INTO branches VALUES (1, 0);
    INSERT INTO tellers SELECT generate_series(1, 10), 1, 0;
    INSERT INTO accounts SELECT generate_series(1, 2000), 1, 0, ''";
/// pgbench's, with one number for all that is random there.
const TRANSACTION: [&str; 7] = [
    "BEGIN",
    "UPDATE accounts SET abalance = abalance + 1 WHERE aid = $1",
    "SELECT abalance FROM accounts WHERE aid = $1",
    "UPDATE tellers SET tbalance = tbalance + $1 WHERE tid = 3",
    "UPDATE branches SET bbalance = bbalance + $1 WHERE bid = 1",
    "INSERT INTO history VALUES (3, 1, $1, 1, CURRENT_TIMESTAMP)",
    "END",
];

pub async fn instructions() {
    if Command::new("valgrind").arg("--version").output().is_err() {
        return println!("history: its instructions are not counted, because valgrind is missing");
    }
    for (protocol, prepares) in [("simple", false), ("prepared", true)] {
        let each =
            async |rows| (count(rows, prepares, TRANSACTIONS).await - count(rows, prepares, 0).await) / TRANSACTIONS;
        let (off, on) = (each(0).await, each(10_000).await);
        let added = (on as f64 / off as f64 - 1.0) * 100.0;
        println!("history, {protocol}: {off} instructions in a pgbench transaction without, {on} with: {added:+.2}%");
    }
}

/// All that a server executes, from its start to its end.
async fn count(max_lock_history: u32, prepares: bool, transactions: u64) -> u64 {
    let counts = tempfile::NamedTempFile::new().unwrap();
    let mut valgrind = Command::new("valgrind");
    valgrind.args([
        "--tool=cachegrind",
        "--cache-sim=no",
        &format!("--cachegrind-out-file={}", counts.path().display()),
    ]);
    valgrind.args([
        env!("CARGO_BIN_EXE_tuplock"),
        "-c",
        "autovacuum=off",
        "-c",
        &format!("max_lock_history={max_lock_history}"),
    ]);
    let mut server = Served::start(&mut valgrind);
    let client = server.client().await;
    client.batch_execute(SCHEMA).await.unwrap();
    let prepared = join_all(TRANSACTION.map(|sql| client.prepare(sql))).await;
    for number in 1..=transactions as i32 {
        for (sql, statement) in TRANSACTION.iter().zip(&prepared) {
            match statement.as_ref().unwrap() {
                _ if !prepares => client.batch_execute(&sql.replace("$1", &number.to_string())).await.unwrap(),
                it if it.params().is_empty() => _ = client.execute(it, &[]).await.unwrap(),
                it => _ = client.execute(it, &[&number]).await.unwrap(),
            }
        }
    }
    Command::new("kill").arg(server.process.id().to_string()).status().unwrap();
    server.process.wait().unwrap();
    let counts = std::fs::read_to_string(counts.path()).unwrap();
    counts.lines().find_map(|line| line.strip_prefix("summary: ")?.trim().parse().ok()).unwrap()
}

/// Sessions queue for one row, each time with a new query text.
pub async fn memory() {
    let server = Served::new(&[]);
    let clients = join_all((0..8).map(|_| server.client())).await;
    clients[0].batch_execute("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 0)").await.unwrap();
    let work = async |client: &tokio_postgres::Client| {
        for n in 0..200 {
            client.batch_execute(&format!("BEGIN; UPDATE t SET n = {n} WHERE id = 1")).await.unwrap();
            client.batch_execute("COMMIT").await.unwrap();
        }
    };
    let waits = async || {
        let last = clients[0].query_one("SELECT coalesce(max(wait_id), 0) FROM tuplock.lock_waits", &[]).await;
        last.unwrap().get::<_, i64>(0)
    };
    let tenth = async || {
        let goal = waits().await + 100_000;
        while waits().await < goal {
            join_all(clients.iter().map(&work)).await;
        }
    };
    server.watch_memory("1,000,000 waits", tenth).await;
}
