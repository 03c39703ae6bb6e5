//! `tuplock demo`: the classic incidents, staged again and again by real clients.
//!
//! There are two servers, because segments enforce no foreign keys.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use tokio::task::JoinSet;
use tokio::time::sleep;
use tokio_postgres::{Client, Config, NoTls};
use tuplock::Server;
use tuplock_page::PageSource;

use super::ExitStatus;
use super::serve::{listen_for_page, stop_signal};

#[derive(clap::Args)]
pub struct Arguments {
    /// The port for psql. 0 picks a free one
    #[arg(long, short, default_value_t = 0)]
    port: u16,
    /// The page's port. 0 picks a free one
    #[arg(long, value_name = "PORT", default_value_t = 0)]
    web: u16,
}

enum Step {
    /// A session's next statement. The step after it comes once that has ended, or waits.
    Send(&'static str, &'static str),
    /// A pause of this many seconds, in which a visitor can look at the page.
    Pause(u64),
}
use Step::{Pause, Send};

const SHOP: &str = "
    CREATE TABLE products (id int PRIMARY KEY, price int);
    INSERT INTO products VALUES (1, 30), (2, 45);
    CREATE TABLE customers (id int PRIMARY KEY, email text UNIQUE);
    INSERT INTO customers VALUES (7, 'ada@example.com');
    CREATE TABLE orders (id serial PRIMARY KEY, customer int REFERENCES customers)";
const BANK: &str = "
    CREATE TABLE accounts (id int PRIMARY KEY, balance int);
    INSERT INTO accounts VALUES (1, 100), (2, 100)";

const QUEUE_BEHIND_ALTER: &[Step] = &[
    Send("report", "BEGIN"),
    Send("report", "SELECT avg(price) FROM products"),
    Send("report", "SELECT now()"),
    Send("migration", "BEGIN"),
    Send("migration", "ALTER TABLE products ADD COLUMN stock int"),
    Send("shop-1", "SELECT price FROM products WHERE id = 1"),
    Send("shop-2", "SELECT price FROM products WHERE id = 2"),
    Pause(37),
    Send("report", "COMMIT"),
    Send("migration", "ROLLBACK"),
];

const MULTIXACT: &[Step] = &[
    Send("checkout-1", "BEGIN"),
    Send("checkout-1", "INSERT INTO orders (customer) VALUES (7)"),
    Send("checkout-2", "BEGIN"),
    Send("checkout-2", "INSERT INTO orders (customer) VALUES (7)"),
    Send("profile", "SELECT * FROM customers WHERE id = 7 FOR UPDATE"),
    Pause(26),
    Send("checkout-1", "ROLLBACK"),
    Send("checkout-2", "ROLLBACK"),
];

/// On the cluster, the two rows lie on different segments.
const DEADLOCK: &[Step] = &[
    Send("payment", "BEGIN"),
    Send("payment", "UPDATE accounts SET balance = balance - 10 WHERE id = 1"),
    Send("refund", "BEGIN"),
    Send("refund", "UPDATE accounts SET balance = balance - 10 WHERE id = 2"),
    Send("payment", "UPDATE accounts SET balance = balance + 10 WHERE id = 2"),
    Send("refund", "UPDATE accounts SET balance = balance + 10 WHERE id = 1"),
    Send("payment", "ROLLBACK"),
    Send("refund", "ROLLBACK"),
    Pause(12),
];
/// Deadlock detection waits long enough for a visitor to see the cycle.
const DETECTION: &str = "4s";
const WAITS: &str = "SELECT FROM tuplock.blocking WHERE application_name = $1";

pub fn run(arguments: &Arguments) -> ExitStatus {
    let Err(error) = demonstrate(arguments) else { return ExitStatus::AllWell };
    eprintln!("error: {error}");
    ExitStatus::CouldNotRun
}

fn demonstrate(&Arguments { port, web }: &Arguments) -> io::Result<()> {
    let plain = Server::builder().port(port).setting("deadlock_timeout", DETECTION).start();
    let plain = plain.map_err(|error| io::Error::other(format!("cannot serve on port {port}: {error}")))?;
    let cluster = Server::builder().segments(3).setting("gp_enable_global_deadlock_detector", "on");
    let cluster = cluster.setting("gp_global_deadlock_detector_period", DETECTION).start()?;
    let (plain, cluster) = (&plain.url(), &cluster.url());
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let (stop, (listener, address)) = (stop_signal()?, listen_for_page(web).await?);
        for (url, schema) in [(plain, SHOP), (plain, BANK), (cluster, BANK)] {
            connect(url, "").await?.batch_execute(schema).await.map_err(io::Error::other)?;
        }
        println!(
            "The demo is running. Open this page, and press Ctrl-C to stop:\n\n    {address}\n\n\
             It stages a queue behind ALTER TABLE, a multixact from foreign keys and a row deadlock on\n\n    psql {plain}\n\n\
             and a deadlock across three segments on\n\n    psql {cluster}\n\n\
             Try: SELECT * FROM tuplock.blocking;"
        );
        let incidents = [(plain, QUEUE_BEHIND_ALTER), (plain, MULTIXACT), (plain, DEADLOCK), (cluster, DEADLOCK)];
        let sources = vec![PageSource::new("One server", plain), PageSource::new("Three segments", cluster)];
        tokio::select! {
            failure = try_join_all(incidents.map(|(url, steps)| stage(url, steps))) => failure.map(drop),
            () = tuplock_page::serve(listener, sources) => Ok(()),
            () = stop => Ok(()),
        }
    })
}

async fn connect(url: &str, name: &str) -> io::Result<Client> {
    let mut config: Config = url.parse().map_err(io::Error::other)?;
    let (client, connection) = config.application_name(name).connect(NoTls).await.map_err(io::Error::other)?;
    tokio::spawn(connection);
    Ok(client)
}

/// Each round has new sessions, so that a visitor may end any of them. Errors are part of the show.
async fn stage(url: &str, steps: &[Step]) -> io::Result<()> {
    loop {
        let (mut sessions, mut running) = (BTreeMap::new(), JoinSet::new());
        let watcher = connect(url, tuplock_page::APPLICATION).await?;
        for step in steps {
            let (name, sql) = match *step {
                Send(name, sql) => (name, sql),
                Pause(seconds) => {
                    sleep(Duration::from_secs(seconds)).await;
                    continue;
                }
            };
            if !sessions.contains_key(name) {
                sessions.insert(name, Arc::new(connect(url, name).await?));
            }
            let client = sessions[name].clone();
            let statement = running.spawn(async move { drop(client.batch_execute(sql).await) });
            let waits = async || watcher.query(WAITS, &[&name]).await.map_or(true, |rows| !rows.is_empty());
            while !statement.is_finished() && !waits().await {
                sleep(Duration::from_millis(5)).await;
            }
        }
        running.join_all().await;
    }
}
