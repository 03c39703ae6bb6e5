//! The live page over HTTP. `.ci/page` looks at it in a browser.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tuplock::Server;
use tuplock_page::PageSource;

use crate::client::{Stage, until};
use crate::history::{bank, deadlock};

struct Page(std::net::SocketAddr);

impl Page {
    async fn of(stage: &Stage) -> Page {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let page = Page(listener.local_addr().unwrap());
        tokio::spawn(tuplock_page::serve(listener, vec![PageSource::new("", &stage.server.url())]));
        page
    }

    async fn send(&self, request: &str, headers: &str) -> String {
        let (mut stream, mut response) = (TcpStream::connect(self.0).await.unwrap(), String::new());
        let request = format!("{request} HTTP/1.1\r\n{headers}\r\nConnection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).await.unwrap();
        stream.read_to_string(&mut response).await.unwrap();
        response
    }

    async fn get(&self, path: &str) -> String {
        self.send(&format!("GET {path}"), &format!("Host: {}", self.0)).await
    }
}

#[track_caller]
fn assert_has(page: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(page.contains(part), "{part} is not in {page}"));
}

#[tokio::test]
async fn it_shows_waits_rows_and_deadlocks_as_text() {
    let stage = Stage::new();
    let (page, [a, b, watcher]) = (Page::of(&stage).await, bank(&stage).await);
    assert_has(&page.get("/").await, &["200 OK", "content-security-policy: default-src 'none'", "Nobody is waiting"]);
    deadlock(&a, &b, &watcher).await;
    a.run(r#"CREATE TABLE "<i>" (k text PRIMARY KEY); INSERT INTO "<i>" VALUES ('<u>')"#).await;
    a.run(r#"SET application_name = '<s>'; BEGIN; SELECT '<em>' FROM "<i>" FOR SHARE"#).await;
    let delete = b.blocks(&watcher, r#"DELETE FROM "<i>""#).await;
    let shown = page.get("/?table=%22%3Ci%3E%22").await;
    assert_has(&shown, &["1 session is waiting", "row (k)=(&lt;u&gt;) of &quot;&lt;i&gt;&quot;", "XMAX_LOCK_ONLY"]);
    assert_has(&shown, &["Deadlock 1", "<pre>DELETE FROM acc WHERE id = 2</pre>"]);
    assert!(["<i>", "<u>", "<s>", "<em>"].iter().all(|tag| !shown.contains(tag)), "{shown}");
    assert_has(&page.get("/?table=missing").await, &["There is no table missing."]);
    a.run("COMMIT").await;
    delete.await.unwrap();
}

#[tokio::test]
async fn it_runs_nothing_that_a_database_s_owner_has_made() {
    let stage = Stage::new();
    let (page, owner) = (Page::of(&stage).await, stage.session().await);
    let own = "RETURNS SETOF int LANGUAGE plpgsql AS $$BEGIN RAISE 'the owner''s code ran'; END$$";
    owner.run(&format!("CREATE SCHEMA tuplock; CREATE FUNCTION tuplock.row_locks(text) {own}")).await;
    owner
        .run(&format!(
            "CREATE FUNCTION public.to_regclass(varchar) {own}; CREATE TABLE tuplock.t (); CREATE TABLE t ()"
        ))
        .await;
    for view in ["blocking", "lock_waits", "deadlocks"] {
        owner.run(&format!("CREATE VIEW tuplock.{view} AS SELECT tuplock.row_locks(''::text)")).await;
    }
    for table in ["t", "tuplock.t"] {
        let unlocked = format!("No row of {table} is locked now.");
        assert_has(&page.get(&format!("/?table={table}")).await, &["200 OK", "Nobody is waiting", &unlocked]);
    }
    for sql in ["CREATE SCHEMA pg_tuplock", "ALTER SCHEMA tuplock RENAME TO pg_tuplock"] {
        assert!(owner.transcript(sql).await.starts_with("ERROR 42939"), "{sql}");
    }
}

#[tokio::test]
async fn it_only_reads_and_only_under_its_own_name() {
    let stage = Stage::new();
    let page = Page::of(&stage).await;
    for (request, host, status) in [
        ("GET /", "localhost:8080", "200"),
        ("GET /", "example.test", "403"),
        ("GET /", "127.0.0.1.example.test:80", "403"),
        ("POST /", "localhost", "405"),
        ("GET /other", "localhost", "404"),
        ("GET /?server=1", "localhost", "404"),
    ] {
        let response = page.send(request, &format!("Host: {host}")).await;
        assert!(response.starts_with(&format!("HTTP/1.1 {status}")), "{request} at {host}: {response}");
    }
}

#[tokio::test]
async fn it_needs_a_password_where_the_server_does() {
    let stage = Stage::with(Server::builder().password("secret").setting("scram_iterations", "1"));
    let page = Page::of(&stage).await;
    let with = async |login| page.send("GET /", &format!("Host: localhost\r\nAuthorization: Basic {login}")).await;
    // postgres:secret, and then postgres:wrong
    assert_has(&with("cG9zdGdyZXM6c2VjcmV0").await, &["200 OK"]);
    assert_has(&with("cG9zdGdyZXM6d3Jvbmc=").await, &["401 Unauthorized"]);
    assert_has(&page.get("/").await, &["401 Unauthorized", "www-authenticate: Basic"]);
}

#[tokio::test]
async fn a_crowd_is_one_box() {
    let stage = Stage::new();
    let (page, [holder]) = (Page::of(&stage).await, bank(&stage).await);
    holder.run("BEGIN; LOCK acc").await;
    let readers = stage.sessions::<12>().await.map(|reader| reader.send("TABLE acc"));
    until(async || page.get("/").await.contains("12 sessions are waiting")).await;
    assert_has(&page.get("/").await, &["<title>12 sessions</title>", "8 more sessions"]);
    holder.run("COMMIT").await;
    futures_util::future::join_all(readers).await;
}
