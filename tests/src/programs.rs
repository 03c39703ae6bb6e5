//! Searches whose parties are programs: closures, and functions that a client runs between SQL calls.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Error, NoTls};
use tuplock::{Closure, Explorer, Find};

use crate::client::Stage;

const SHOP: &str = "CREATE TABLE stock (id int PRIMARY KEY, n int); INSERT INTO stock VALUES (1, 1), (2, 1);
    CREATE TABLE buyer (name text PRIMARY KEY)";
const NEVER_OVERSOLD: &str = "SELECT min(n) >= 0 FROM stock";

async fn connect(url: &str) -> Result<Client, Error> {
    let (client, connection) = tokio_postgres::connect(url, NoTls).await?;
    tokio::spawn(connection);
    Ok(client)
}

fn party(name: &str, work: impl AsyncFn(&str) -> Result<(), Error> + Send + Sync + 'static) -> Closure {
    Closure::new(name, move |url| {
        tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(work(url))
    })
}

fn race(work: impl AsyncFn(&str) -> Result<(), Error> + Clone + Send + Sync + 'static) -> Explorer {
    Explorer::new().schema(SHOP).program(party("ana", work.clone())).program(party("ben", work))
}

async fn buy(url: &str, lock: &str) -> Result<(), Error> {
    let mut client = connect(url).await?;
    let transaction = client.transaction().await?;
    let left: i32 = transaction.query_one(&format!("SELECT n FROM stock WHERE id = $1 {lock}"), &[&1]).await?.get(0);
    if left > 0 {
        transaction.execute("UPDATE stock SET n = n - 1 WHERE id = $1", &[&1]).await?;
    }
    transaction.commit().await
}

#[test]
fn a_programs_branch_is_followed_and_its_values_are_shown() {
    let report = race(async |url| buy(url, "").await).invariant(NEVER_OVERSOLD).run().unwrap();
    assert_eq!(report.found(), [Find::Anomaly, Find::Invariant], "{report}");
    assert!(report.to_json().contains("WHERE id = '1'::integer") && report.to_spec().is_ok(), "{report}");
    let report = race(async |url| buy(url, "FOR UPDATE").await).invariant(NEVER_OVERSOLD).run().unwrap();
    assert!(report.is_safe(), "{report}");
}

#[test]
fn a_lost_update_of_a_program_is_an_anomaly() {
    let restock = async |url: &str| {
        let client = connect(url).await?;
        client.batch_execute("BEGIN").await?;
        let left: i32 = client.query_one("SELECT n FROM stock WHERE id = 1", &[]).await?.get(0);
        client.execute("UPDATE stock SET n = $1 WHERE id = 1", &[&(left + 1)]).await?;
        client.batch_execute("COMMIT").await
    };
    assert_eq!(race(restock).run().unwrap().found(), [Find::Anomaly]);
}

#[test]
fn an_error_is_a_failure_unless_the_program_deals_with_it() {
    let sign_up = async |url: &str| {
        let client = connect(url).await?;
        if client.query_opt("SELECT FROM buyer WHERE name = $1", &[&"cy"]).await?.is_none() {
            client.execute("INSERT INTO buyer VALUES ($1)", &[&"cy"]).await?;
        }
        Ok(())
    };
    let report = race(sign_up).run().unwrap();
    assert!(report.found() == [Find::Failure] && report.to_string().contains("23505"), "{report}");
    let is_taken = |error: &Error| error.code() == Some(&SqlState::UNIQUE_VIOLATION);
    let report = race(async move |url| sign_up(url).await.or_else(|it| if is_taken(&it) { Ok(()) } else { Err(it) }))
        .run()
        .unwrap();
    assert!(report.is_safe(), "{report}");
}

#[test]
fn a_program_that_waits_for_its_own_other_connection_is_a_deadlock() {
    let nested = party("nested", async |url| {
        let (outer, inner) = (connect(url).await?, connect(url).await?);
        outer.batch_execute("BEGIN; DELETE FROM stock WHERE id = 1").await?;
        inner.batch_execute("DELETE FROM stock").await
    });
    let report =
        Explorer::new().schema(SHOP).session("idle", "SELECT 1").program(nested).find(Find::Deadlock).run().unwrap();
    assert!(report.to_string().contains("nested waits for itself"), "{report}");
}

#[test]
fn a_program_that_does_not_repeat_itself_is_refused() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let fickle = party("fickle", async |url| {
        let id = 1 + CALLS.fetch_add(1, Relaxed) % 2;
        connect(url).await?.batch_execute(&format!("DELETE FROM stock WHERE id = {id}")).await
    });
    let error = Explorer::new().schema(SHOP).session("idle", "SELECT 1").program(fickle).run().unwrap_err();
    assert!(error.to_string().contains("does not repeat itself"), "{error}");
}

#[test]
fn a_program_can_build_the_schema() {
    let build = party("build", async |url| connect(url).await?.batch_execute(SHOP).await);
    let explorer = Explorer::new().before(build).session("a", "DELETE FROM stock").session("b", "TABLE stock");
    assert!(explorer.invariant("SELECT count(*) = 0 FROM stock").run().unwrap().is_safe());
}

#[tokio::test]
async fn a_client_drives_a_search_with_sql_functions() {
    let stage = Stage::new();
    let test = stage.session().await;
    test.run(SHOP).await;
    assert!(test.transcript("SELECT tuplock.next_schedule()").await.contains("has begun no search"));
    test.run(&format!("SELECT tuplock.begin_search('{{ana,ben}}', invariants => ARRAY['{NEVER_OVERSOLD}'])")).await;
    assert!(test.transcript("SELECT tuplock.search_report()").await.contains("has not ended"));
    // The search has its own copy.
    test.run("UPDATE stock SET n = 100").await;
    while let Some(urls) =
        test.client.query_one("SELECT tuplock.next_schedule()", &[]).await.unwrap().get::<_, Option<Vec<String>>>(0)
    {
        let play = async |name: &str, url: &str| {
            let failure = buy(url, "").await.err().map(|it| it.to_string());
            test.client.execute("SELECT tuplock.party_done($1, $2)", &[&name, &failure]).await.unwrap();
        };
        tokio::join!(play("ana", &urls[0]), play("ben", &urls[1]));
    }
    assert!(test.rows("SELECT tuplock.search_report()").await.starts_with("Found an anomaly and a broken invariant."));
    assert_eq!(test.rows("SELECT sum(n) FROM stock").await, "200");
}

#[tokio::test]
async fn a_search_needs_a_superuser_and_a_database_at_rest() {
    let stage = Stage::new();
    let [test, other] = stage.sessions().await;
    let begin = "SELECT tuplock.begin_search('{a,b}')";
    other.run("BEGIN; CREATE TABLE t ()").await;
    assert!(test.transcript(begin).await.contains("while a transaction is writing"));
    other.run("ROLLBACK; SET ROLE pg_monitor").await;
    assert!(other.transcript(begin).await.contains("permission denied"));
    assert!(test.transcript("SELECT tuplock.begin_search('{a,a}')").await.contains("a name of its own"));
}
