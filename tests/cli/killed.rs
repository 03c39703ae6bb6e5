//! Kills a real server with `SIGKILL` while it is busy, again and again, on one data directory.
//!
//! `TUPLOCK_ROUNDS` asks for a longer run.

use std::cell::{Cell, RefCell};
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use futures_util::future::{join_all, select};
use tokio_postgres::{Client, Error, NoTls};

const WRITERS: usize = 4;
const ACCOUNTS: i32 = 20;

/// Each transfer is in `journal` too, under its writer and a serial number.
const SCHEMA: &str = "
    CREATE TABLE accounts (id int PRIMARY KEY, balance int);
    INSERT INTO accounts SELECT generate_series(1, 20), 0;
    CREATE TABLE journal (writer int, number int, payer int, payee int, memo text, PRIMARY KEY (writer, number));
    CREATE TABLE latest AS SELECT 0 AS number";

/// The accounts whose balance the journal does not explain.
const UNEXPLAINED: &str = "
    SELECT count(*) FROM accounts LEFT JOIN (
        SELECT id, sum(amount) FROM journal, LATERAL (VALUES (payer, -1), (payee, 1)) entry (id, amount) GROUP BY id
    ) sums USING (id) WHERE balance <> coalesce(sum, 0)";

struct Server(Child, String);

impl Server {
    fn start(folder: &Path, options: &str) -> Server {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tuplock"));
        command.args(["serve", "--port", "0", "-c", "max_wal_size=2MB", "-c", "deadlock_timeout=5ms", "--data-dir"]);
        command.arg(folder).args(options.split_whitespace()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().unwrap();
        let mut lines = BufReader::new(process.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let url = lines.find(|line| line.trim().starts_with("postgresql://")).expect("the server starts");
        Server(process, url.trim().into())
    }

    async fn client(&self) -> Client {
        let (client, connection) = tokio_postgres::connect(&self.1, NoTls).await.unwrap();
        tokio::spawn(connection);
        client
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

async fn number(client: &Client, sql: &str) -> i64 {
    client.query_one(&format!("SELECT coalesce(({sql}), 0)::int8"), &[]).await.unwrap().get(0)
}

/// Says whether it committed. Transfers lock their rows in any order, so some are a deadlock's victim.
async fn attempt(client: &Client, sql: &str) -> bool {
    let outcome: Result<(), Error> = client.batch_execute(sql).await;
    let Err(error) = outcome else { return true };
    assert!(error.code().is_some_and(|code| ["40P01", "57014"].contains(&code.code())), "{sql}: {error:?}");
    client.batch_execute("ROLLBACK").await.map(|()| false).unwrap()
}

/// What each session has been told is committed. The last entry is for the schema changes.
struct Acknowledged {
    numbers: [Cell<i64>; WRITERS + 1],
    random: RefCell<fastrand::Rng>,
}

impl Acknowledged {
    async fn transfer(&self, client: &Client, writer: usize) {
        let [payer, payee, memo] = [ACCOUNTS, ACCOUNTS, 20_000].map(|most| self.random.borrow_mut().i32(1..=most));
        let number = self.numbers[writer].get() + 1;
        let sql = format!(
            "BEGIN; UPDATE accounts SET balance = balance - 1 WHERE id = {payer};
             SAVEPOINT s; UPDATE accounts SET balance = 1000000 WHERE id = {payer}; ROLLBACK TO s;
             UPDATE accounts SET balance = balance + 1 WHERE id = {payee};
             INSERT INTO journal VALUES ({writer}, {number}, {payer}, {payee}, repeat('x', {memo} / 100 * ({memo} % 50 / 49 * 99 + 1)));
             COMMIT"
        );
        if attempt(client, &sql).await {
            self.numbers[writer].set(number);
        }
    }

    async fn maintain(&self, client: &Client) {
        let number = self.numbers[WRITERS].get() + 1;
        let replace = format!("BEGIN; DROP TABLE latest; CREATE TABLE latest AS SELECT {number} AS number; COMMIT");
        client.batch_execute(&replace).await.unwrap();
        self.numbers[WRITERS].set(number);
        let chores = ["CHECKPOINT", "VACUUM accounts", "VACUUM FULL accounts", "REINDEX TABLE accounts"];
        let chore = chores[self.random.borrow_mut().usize(..chores.len())];
        attempt(client, chore).await;
    }

    /// One commit of each session may have been on its way.
    async fn check(&self, client: &Client) {
        assert_eq!(number(client, UNEXPLAINED).await, 0);
        assert_eq!(number(client, "SELECT count(*) FROM accounts").await, i64::from(ACCOUNTS));
        for (writer, acknowledged) in self.numbers.iter().enumerate() {
            let own = format!(
                "SELECT CASE WHEN count(*) = max(number) THEN count(*) END FROM journal WHERE writer = {writer}"
            );
            let found = number(client, if writer == WRITERS { "TABLE latest" } else { &own }).await;
            assert!([0, 1].contains(&(found - acknowledged.replace(found))), "writer {writer} has {found}");
        }
    }
}

async fn kill_again_and_again(options: &str) {
    let folder = tempfile::tempdir().unwrap();
    let state = Acknowledged { numbers: Default::default(), random: fastrand::Rng::with_seed(1).into() };
    Server::start(folder.path(), options).client().await.batch_execute(SCHEMA).await.unwrap();
    for _ in 0..std::env::var("TUPLOCK_ROUNDS").map_or(3, |rounds| rounds.parse().unwrap()) {
        let server = Server::start(folder.path(), options);
        let (reader, unfinished) = (server.client().await, server.client().await);
        state.check(&reader).await;
        unfinished.batch_execute("BEGIN; INSERT INTO journal VALUES (-1, 1, 1, 2)").await.unwrap();
        let (total, more) =
            (|| state.numbers.iter().map(Cell::get).sum::<i64>(), state.random.borrow_mut().i64(1..100));
        let goal = total() + more;
        let work = join_all((0..=WRITERS).map(async |session| {
            let client = server.client().await;
            loop {
                if session == WRITERS { state.maintain(&client).await } else { state.transfer(&client, session).await }
            }
        }));
        let watch = async {
            while total() < goal {
                assert_eq!(number(&reader, "SELECT sum(balance) FROM accounts").await, 0);
            }
        };
        select(Box::pin(watch), work).await;
        // No connection has had a turn to close, so the server dies in the middle of its work.
        drop(server);
    }
    state.check(&Server::start(folder.path(), options).client().await).await;
}

#[tokio::test]
async fn one_node_loses_no_acknowledged_commit_and_shows_no_other() {
    kill_again_and_again("").await;
}

#[tokio::test]
async fn segments_never_show_half_a_transfer() {
    kill_again_and_again(
        "--segments 3 -c gp_enable_global_deadlock_detector=on -c gp_global_deadlock_detector_period=20ms",
    )
    .await;
}

#[test]
fn a_directory_in_use_or_with_other_segments_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let server = Server::start(folder.path(), "--segments 2");
    let (status, printed) = crate::tuplock(folder.path(), "serve --port 0 --segments 2 --data-dir .");
    assert!(status == 2 && printed.contains("another server is using it"), "{printed}");
    drop(server);
    let (status, printed) = crate::tuplock(folder.path(), "serve --port 0 --data-dir .");
    assert!(status == 2 && printed.contains("--segments 2"), "{printed}");
}
