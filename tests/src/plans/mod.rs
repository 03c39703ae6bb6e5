//! Random statements: every plan gives the same rows, and the plan that is chosen is PostgreSQL's.

mod generator;

use std::env;

use tokio_postgres::{Config, SimpleQueryMessage};

use crate::client::{Session, Stage};
use generator::Generator;

const SWITCHES: [&str; 15] = [
    "seqscan",
    "indexscan",
    "indexonlyscan",
    "bitmapscan",
    "nestloop",
    "hashjoin",
    "mergejoin",
    "hashagg",
    "sort",
    "incremental_sort",
    "material",
    "memoize",
    "presorted_aggregate",
    "self_join_elimination",
    "partition_pruning",
];

/// These leave nothing but loops over whole tables, in the order in which the joins were written.
const PLAINEST: &str = "SET enable_indexscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off;
    SET enable_mergejoin = off; SET enable_memoize = off; SET enable_self_join_elimination = off;
    SET join_collapse_limit = 1; SET from_collapse_limit = 1";

/// Returns the rows as text, or the SQLSTATE and the message.
async fn answer(session: &Session, sql: &str) -> Result<Vec<String>, String> {
    let line = |message: &SimpleQueryMessage| match message {
        SimpleQueryMessage::Row(row) => {
            Some((0..row.len()).map(|it| row.get(it).unwrap_or("-")).collect::<Vec<_>>().join("|"))
        }
        _ => None,
    };
    let failure = |error: tokio_postgres::Error| match error.as_db_error() {
        Some(error) => format!("{} {}", error.code().code(), error.message()),
        None => error.to_string(),
    };
    session.client.simple_query(sql).await.map(|it| it.iter().filter_map(line).collect()).map_err(failure)
}

fn sorted(mut rows: Vec<String>) -> Vec<String> {
    rows.sort();
    rows
}

fn some_switches(rng: &mut fastrand::Rng) -> String {
    SWITCHES.iter().filter(|_| rng.u8(..3) == 0).map(|it| format!("SET enable_{it} = off;")).collect()
}

#[tokio::test]
async fn every_plan_of_a_query_gives_the_same_rows() {
    for seed in crate::seeds(8) {
        let (stage, mut generator, mut rng) =
            (Stage::new(), Generator::new(seed, 14, false), fastrand::Rng::with_seed(seed));
        let session = Session::connect(&stage.config()).await;
        for statement in generator.schema() {
            session.run(&statement).await;
        }
        for _ in 0..20 {
            let query = generator.query();
            session.run(&format!("RESET ALL; {PLAINEST}")).await;
            let expected = answer(&session, &query).await.map(sorted);
            // PostgreSQL refuses a full join whose condition has become one that it can neither hash nor merge.
            assert!(
                expected.as_ref().err().is_none_or(|it| it.contains("FULL JOIN")),
                "seed {seed}: {query}\n{expected:?}"
            );
            for switches in [String::new(), some_switches(&mut rng), some_switches(&mut rng), some_switches(&mut rng)] {
                session.run(&format!("RESET ALL; {switches}")).await;
                assert_eq!(answer(&session, &query).await.map(sorted), expected, "seed {seed}: {switches} {query}");
            }
        }
    }
}

/// It runs with `--ignored`, and `TUPLOCK_COMPARE` as the connection string. `TUPLOCK_SEEDS` (12) is the number of
/// schemas, each of which gets 50 statements.
#[tokio::test]
#[ignore = "it needs the PostgreSQL 18 that TUPLOCK_COMPARE names"]
async fn differential_statements_get_the_rows_and_mostly_the_order_of_postgresql() {
    let postgresql: Config =
        env::var("TUPLOCK_COMPARE").expect("TUPLOCK_COMPARE is a connection string").parse().unwrap();
    let (mut all, mut same_plan, mut same_order, mut wrong) = (0, 0, 0, 0);
    for seed in crate::seeds(12) {
        let (stage, mut generator) = (Stage::new(), Generator::new(seed, [20, 200, 1500][seed as usize % 3], true));
        let schema = generator.schema();
        let (ours, theirs) = (load(stage.config(), &schema).await, load(postgresql.clone(), &schema).await);
        for number in 0..50 {
            let statement = if number < 35 { generator.query() } else { generator.change() };
            let Ok(their_plan) = plan(&theirs, &statement).await else { continue };
            let (our_plan, run) = (plan(&ours, &statement).await, format!("BEGIN; {statement}"));
            let (expected, actual) = tokio::join!(answer(&theirs, &run), answer(&ours, &run));
            tokio::join!(theirs.run("ROLLBACK"), ours.run("ROLLBACK"));
            let has_same_plan = our_plan.as_ref() == Ok(&their_plan);
            let may_pick_others = statement.contains("LIMIT") && actual.is_ok();
            let is_wrong = actual.clone().map(sorted) != expected.clone().map(sorted) && !may_pick_others;
            if !has_same_plan || actual != expected {
                let verdict = if is_wrong {
                    "rows"
                } else if actual != expected {
                    "order"
                } else {
                    "plan"
                };
                println!("=== seed {seed}, other {verdict}: {statement}");
                println!("PostgreSQL: {:.200}\n{their_plan}", format!("{expected:?}"));
                println!("tuplock: {:.200}\n{}", format!("{actual:?}"), our_plan.unwrap_or_else(|error| error));
            }
            all += 1;
            same_plan += usize::from(has_same_plan);
            same_order += usize::from(actual == expected);
            wrong += usize::from(is_wrong);
        }
    }
    println!("{all} statements: {same_plan} with the same plan, {same_order} in the same order, {wrong} wrong");
    assert_eq!(wrong, 0);
    assert!(100 * same_order >= 98 * all);
}

async fn load(mut config: Config, schema: &[String]) -> Session {
    let admin = Session::connect(&config).await;
    admin.run("DROP DATABASE IF EXISTS test_plans WITH (FORCE)").await;
    admin.run("CREATE DATABASE test_plans").await;
    let session = Session::connect(config.dbname("test_plans")).await;
    session.run("SET max_parallel_workers_per_gather = 0; SET jit = off; SET TimeZone = 'UTC'").await;
    for statement in schema {
        // Background work would change the statistics of one server and not yet those of the other.
        let has_rows = statement.starts_with("CREATE TABLE") && !statement.contains("PARTITION BY");
        session.run(&format!("{statement} {}", if has_rows { "WITH (autovacuum_enabled = off)" } else { "" })).await;
    }
    session
}

/// Returns the lines of a plan that name its nodes. A statement that would take long has none.
async fn plan(session: &Session, statement: &str) -> Result<String, String> {
    const DEAREST: f64 = 20_000.0;
    let lines = answer(session, &format!("EXPLAIN {statement}")).await?;
    let cost = lines[0].split("..").nth(1).and_then(|it| it.split(' ').next()?.parse::<f64>().ok());
    let nodes = lines.iter().filter_map(|line| Some(line.split_once("  (cost=")?.0));
    if cost.is_some_and(|it| it < DEAREST) { Ok(nodes.collect::<Vec<_>>().join("\n")) } else { Err("too dear".into()) }
}
