//! Each limit at its value and past it, in a process that cannot have more than 4 GiB.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::Command;

use futures_util::SinkExt;
use tokio_postgres::{Client, NoTls, SimpleQueryMessage};

use crate::served::Served;

const MAX_MESSAGE: usize = 256 << 20;

/// A server with a transaction that nothing may harm.
struct Capped {
    server: Served,
    bystander: Client,
}

impl Capped {
    async fn new(arguments: &[&str]) -> Capped {
        let shell = ["-c", "ulimit -v 4194304 && exec \"$0\" \"$@\"", env!("CARGO_BIN_EXE_tuplock")];
        let server = Served::start(Command::new("sh").args(shell).args(arguments));
        let bystander = server.client().await;
        assert_eq!(answer(&bystander, "BEGIN; CREATE TABLE kept AS SELECT 1").await, "");
        Capped { server, bystander }
    }

    /// Sends bytes after a login's first packet, and gives all that the server says until it hangs up.
    fn talk(&self, parameters: &str, bytes: &[&[u8]]) -> String {
        let mut socket = TcpStream::connect(("127.0.0.1", self.server.config.get_ports()[0])).unwrap();
        let (login, mut said) = (format!("\0\x03\0\0user\0postgres\0{parameters}\0"), Vec::new());
        // The server may hang up before it has read all.
        let _ = [&(login.len() as u32 + 4).to_be_bytes(), login.as_bytes()]
            .iter()
            .chain(bytes)
            .try_for_each(|it| socket.write_all(it));
        let _ = socket.read_to_end(&mut said);
        String::from_utf8_lossy(&said).into()
    }

    async fn finish(self) {
        assert_eq!(answer(&self.bystander, "COMMIT; TABLE kept").await, "1");
    }
}

/// The last row's first value, or the error's code and detail.
async fn answer(client: &Client, sql: &str) -> String {
    match client.simple_query(sql).await {
        Ok(messages) => {
            let value = |message: &_| {
                if let SimpleQueryMessage::Row(row) = message { row.get(0).map(String::from) } else { None }
            };
            messages.iter().rev().find_map(value).unwrap_or_default()
        }
        Err(error) => describe(&error),
    }
}

fn describe(error: &tokio_postgres::Error) -> String {
    let describe =
        |it: &tokio_postgres::error::DbError| format!("{} {}", it.code().code(), it.detail().unwrap_or(it.message()));
    error.as_db_error().map_or_else(|| error.to_string(), describe)
}

#[tokio::test]
async fn the_size_of_a_message() {
    let capped = Capped::new(&[]).await;
    // Outside a COPY, its data is read and dropped.
    let head = |length: usize| [b"d", &(length as u32).to_be_bytes()[..]].concat();
    let said = capped.talk("", &[&head(MAX_MESSAGE), &vec![0; MAX_MESSAGE - 4], b"Q\0\0\0\x0dSELECT 1\0X\0\0\0\x04"]);
    assert!(said.contains("SELECT 1"), "{said}");
    assert!(capped.talk("", &[&head(MAX_MESSAGE + 1)]).contains("invalid message length"));

    let padded = |length: usize| format!("a.b\0{}\0", "x".repeat(length - 28));
    assert!(capped.talk(&padded(10_000), &[b"X\0\0\0\x04"]).contains("server_version"));
    assert!(capped.talk(&padded(10_001), &[]).contains("invalid message length"));
    capped.finish().await;
}

#[tokio::test]
async fn the_length_of_a_field_of_copy() {
    let capped = Capped::new(&[]).await;
    let client = capped.server.client().await;
    answer(&client, "CREATE TABLE t (v bytea)").await;
    for (length, expected) in [(MAX_MESSAGE, "22P04"), (MAX_MESSAGE + 1, "54000")] {
        // At the limit it waits for the data, and finds the end.
        let data = [b"PGCOPY\n\xff\r\n\0\0\0\0\0\0\0\0\0\0\x01", &(length as u32).to_be_bytes()[..]].concat();
        let mut sink = std::pin::pin!(client.copy_in("COPY t FROM STDIN (FORMAT binary)").await.unwrap());
        sink.send(bytes::Bytes::from(data)).await.unwrap();
        assert_eq!(sink.finish().await.unwrap_err().code().unwrap().code(), expected);
    }
    capped.finish().await;
}

#[tokio::test]
async fn nesting_and_chains() {
    let capped = Capped::new(&[]).await;
    let client = capped.server.client().await;
    for ([start, open, middle, close], levels) in [
        (["SELECT ", "", "1", " * 1"], 950),
        (["SELECT ", "(", "1", ")"], 240),
        (["SELECT ", "(SELECT ", "1", ")"], 45),
        (["SELECT 1", "", "", " UNION SELECT 1"], 480),
    ] {
        let nest = |levels| [start, &open.repeat(levels), middle, &close.repeat(levels)].concat();
        assert_eq!(answer(&client, &nest(levels)).await, "1", "{open}{close}");
        assert_eq!(answer(&client, &nest(50_000)).await, "54001 stack depth limit exceeded");
    }
    for (open, close) in [("(", ")"), ("!", ""), ("a <0> ", "")] {
        let query = |levels| {
            format!("SELECT count(*) WHERE 'a:1'::tsvector @@ '{}a{}'", open.repeat(levels), close.repeat(levels))
        };
        assert_eq!(answer(&client, &query(4000)).await, "1", "{open}");
        assert_eq!(answer(&client, &query(50_000)).await, "54001 stack depth limit exceeded");
    }
    let json = |levels| format!("SELECT json_array_length('{}{}')", "[".repeat(levels), "]".repeat(levels));
    assert_eq!(answer(&client, &json(256)).await, "1");
    assert!(answer(&client, &json(50_000)).await.starts_with("54001"));
    let terms = |count, term: fn(u32) -> String| (1..count).map(term).collect::<String>();
    let from = "SELECT count(*) FROM generate_series(1, 3) n WHERE";
    assert_eq!(answer(&client, &format!("{from} n = 0{}", terms(2000, |n| format!(" OR n = {n}")))).await, "3");
    assert_eq!(answer(&client, &format!("{from} n IN (0{})", terms(50_000, |n| format!(", {n}")))).await, "3");
    capped.finish().await;
}

#[tokio::test]
async fn the_nesting_of_views_and_records() {
    let capped = Capped::new(&[]).await;
    let client = capped.server.client().await;
    let view = |level: u32| format!("CREATE VIEW v{level} AS TABLE v{};", level - 1);
    let views = format!("CREATE VIEW v1 AS SELECT 1; {}", (2..=101).map(view).collect::<String>());
    assert_eq!(answer(&client, &views).await, "");
    assert_eq!(answer(&client, "TABLE v100").await, "1");
    assert!(answer(&client, "TABLE v101").await.starts_with("54001"));
    let record = |levels| format!("SELECT {}1{} IS NOT NULL", "ROW(".repeat(levels), ")".repeat(levels));
    assert_eq!(answer(&client, &record(64)).await, "t");
    assert!(answer(&client, &record(65)).await.starts_with("54001"));
    capped.finish().await;
}

#[tokio::test]
async fn the_time_to_log_in() {
    let capped = Capped::new(&["-c", "authentication_timeout=1"]).await;
    let mut silent = TcpStream::connect(("127.0.0.1", capped.server.config.get_ports()[0])).unwrap();
    assert_eq!(silent.read(&mut [0]).unwrap(), 0);
    capped.finish().await;
}

#[tokio::test]
async fn the_size_of_a_value_and_the_memory_that_follows_the_cap() {
    let capped = Capped::new(&[]).await;
    let client = capped.server.client().await;
    let megabytes = |count| format!("repeat(repeat('x', 1 << 20), {count})");
    assert_eq!(answer(&client, &format!("SELECT octet_length({}) >> 20", megabytes(300))).await, "300");
    assert_eq!(answer(&client, &format!("SELECT {}", megabytes(1024))).await, "54000 requested length too large");
    // Each makes values that take many times the size of its text.
    answer(&client, "SET max_statement_memory = '10MB'").await;
    for function in [
        "string_to_array(v, NULL)",
        "regexp_split_to_array(v, '')",
        "('[' || v || 'never read]')::jsonb",
        "('{' || v || 'never read}')::int[]",
    ] {
        let said = answer(&client, &format!("SELECT {function} FROM repeat('1,', 1000000) v")).await;
        assert_eq!(said, "53200 A statement may use at most 10 MB.", "{function}");
    }
    answer(&client, "RESET max_statement_memory").await;
    // Ten gigabytes.
    let sort = format!("SELECT {} || n FROM generate_series(1, 1000) n ORDER BY 1", megabytes(10));
    let said = answer(&client, &sort).await;
    assert!(said.starts_with("53200 A statement may use at most"), "{said}");
    capped.finish().await;
}

#[tokio::test]
async fn a_full_server_refuses_more_rows_until_some_are_dropped() {
    let capped = Capped::new(&["-c", "max_server_memory=80MB"]).await;
    let client = capped.server.client().await;
    answer(&client, "CREATE TABLE t (v text)").await;
    let insert = |rows| format!("INSERT INTO t SELECT repeat('x', 1900) FROM generate_series(1, {rows})");
    let mut batches = 0;
    while answer(&client, &insert(1000)).await.is_empty() {
        batches += 1;
        assert!(batches < 50);
    }
    assert!(batches > 15, "{batches}");
    assert_eq!(answer(&client, &insert(1000)).await, "53200 The server may use at most 80 MB.");
    assert_eq!(answer(&client, "SELECT count(*) / 1000 FROM t").await, batches.to_string());

    // A session that gathers in small pieces is ended.
    let (hoarder, pad) = (capped.server.client().await, "x".repeat(20_000));
    let mut prepared = 0;
    while answer(&hoarder, &format!("PREPARE p{prepared} AS SELECT '{pad}'")).await.is_empty() {
        prepared += 1;
        assert!(prepared < 1000);
    }
    assert!(hoarder.simple_query("").await.is_err());

    assert_eq!(answer(&client, "TRUNCATE t").await, "");
    assert_eq!(answer(&client, &insert(5000)).await, "");
    capped.finish().await;
}

#[tokio::test]
async fn what_has_gone_through_the_log_is_not_counted_for_ever() {
    let folder = tempfile::tempdir().unwrap();
    let arguments = ["--data-dir", folder.path().to_str().unwrap(), "-c", "max_server_memory=50MB", "-c", "fsync=off"];
    let capped = Capped::new(&arguments).await;
    let (client, mut filled) = (capped.server.client().await, Vec::new());
    answer(&client, "CREATE TABLE t (v text)").await;
    for _ in 0..3 {
        while answer(&client, "INSERT INTO t SELECT repeat('x', 1900) FROM generate_series(1, 500)").await.is_empty() {}
        filled.push(answer(&client, "SELECT count(*) FROM t").await.parse::<u32>().unwrap());
        answer(&client, "TRUNCATE t").await;
    }
    assert!(filled[0] > 5000 && filled[2] > filled[0] / 2, "{filled:?}");
    capped.finish().await;
}

#[tokio::test]
async fn connections_and_logins_under_way() {
    let capped = Capped::new(&["-c", "max_connections=5"]).await;
    let refusal = async || capped.server.config.connect(NoTls).await.err().map(|error| describe(&error));
    let mut clients = Vec::new();
    for _ in 0..4 {
        clients.push(capped.server.client().await);
    }
    assert_eq!(refusal().await.unwrap(), "53300 sorry, too many clients already");
    // Each asks for TLS, and so is known to have its place when it has the answer.
    let begin = |_| {
        let mut socket = TcpStream::connect(("127.0.0.1", capped.server.config.get_ports()[0])).unwrap();
        let mut reply = [0];
        socket.write_all(&[0, 0, 0, 8, 4, 210, 22, 47]).and_then(|()| socket.read_exact(&mut reply)).unwrap();
        (socket, reply[0])
    };
    let logins: Vec<_> = (0..506).map(begin).collect();
    assert_eq!((logins[504].1, logins[505].1), (b'N', b'E'));
    capped.finish().await;
}
