//! Evaluates random expressions on tuplock and on PostgreSQL 18, and compares their values, types and SQLSTATEs.
//!
//! It runs with `--ignored`, and `TUPLOCK_COMPARE` as the connection string. `TUPLOCK_CASES` (100,000) and
//! `TUPLOCK_SEED` (1) choose the cases. A difference, once mended, belongs in `sql/expressions.sql`.

mod court;
mod ddl_pairs;
mod explored_pairs;
mod generator;

use std::env;

use futures_util::future::join_all;
use tokio_postgres::{Config, SimpleQueryMessage};

use crate::client::{Session, Stage};
use generator::Generator;

const BATCH: usize = 500;
const SHOWN_CHARACTERS: usize = 200;

const TYPES: &str = "CREATE TYPE mood AS ENUM ('sad', 'happy');
    ALTER TYPE mood ADD VALUE 'ok' BEFORE 'happy';
    ALTER TYPE mood ADD VALUE 'so so' AFTER 'sad';
    CREATE DOMAIN positive AS int CHECK (VALUE > 0);
    CREATE DOMAIN code AS varchar(3) NOT NULL;
    CREATE TYPE pair AS (a int, b text)";

/// Batches take turns among these time zones, date styles and interval styles.
const STYLES: [[&str; 3]; 4] = [
    ["UTC", "ISO, MDY", "postgres"],
    ["America/New_York", "ISO, DMY", "iso_8601"],
    ["Asia/Kolkata", "SQL, DMY", "sql_standard"],
    ["Europe/Berlin", "Postgres, MDY", "postgres_verbose"],
];

/// tuplock may refuse a case, and either server may find one too slow.
const REFUSED: &str = "tuplock does not support";
const TIMED_OUT: &str = "57014";
const DISCONNECTED: &str = "disconnected";

/// PostgreSQL can answer with a part of a character.
const NOT_TEXT: Option<&str> = Some("invalid UTF-8");

#[tokio::test]
#[ignore = "it needs the PostgreSQL 18 that TUPLOCK_COMPARE names"]
async fn expressions_get_the_answers_of_postgresql() {
    let postgresql = env::var("TUPLOCK_COMPARE").expect("TUPLOCK_COMPARE is a connection string");
    let number = |name: &str, default: usize| env::var(name).map_or(default, |it| it.parse().unwrap());
    let (count, seed, stage) = (number("TUPLOCK_CASES", 100_000), number("TUPLOCK_SEED", 1), Stage::new());
    let ours = prepare(stage.config()).await;
    let theirs = prepare(postgresql.parse().unwrap()).await;
    let mut generator = Generator::new(&Session::connect(&theirs).await, seed as u64).await;
    let (mut refused, mut timed_out, mut different) = (0, 0, 0);
    for (first, [zone, dates, intervals]) in (0..count).step_by(BATCH).zip(STYLES.iter().cycle()) {
        let settings = format!("SET TimeZone = '{zone}'; SET DateStyle = '{dates}'; SET IntervalStyle = {intervals};");
        let cases: Vec<String> = (first..count.min(first + BATCH)).map(|_| generator.case()).collect();
        let (expected, actual) = tokio::join!(answers(&theirs, &settings, &cases), answers(&ours, &settings, &cases));
        for ((case, expected), actual) in cases.iter().zip(expected).zip(actual) {
            if actual.starts_with(REFUSED) {
                refused += 1;
                println!("{case}; -- {actual}");
            } else if expected == TIMED_OUT {
                timed_out += 1;
            } else if actual != expected {
                different += 1;
                println!(
                    "{case}; -- {zone}\n  PostgreSQL: {expected:.SHOWN_CHARACTERS$}\n  tuplock:    {actual:.SHOWN_CHARACTERS$}"
                );
            }
        }
    }
    println!("{count} cases: {different} differ, {refused} refused by tuplock, {timed_out} too slow on PostgreSQL");
    assert_eq!(different, 0);
}

/// Makes a database with the user-defined types.
async fn prepare(mut config: Config) -> Config {
    let admin = Session::connect(&config).await;
    admin.run("DROP DATABASE IF EXISTS test_differential WITH (FORCE)").await;
    admin.run("CREATE DATABASE test_differential").await;
    Session::connect(config.dbname("test_differential")).await.run(TYPES).await;
    config
}

/// Sends all cases at once. After one that ends the session, the rest go to a new one.
async fn answers(config: &Config, settings: &str, cases: &[String]) -> Vec<String> {
    let mut answers = Vec::new();
    while answers.len() < cases.len() {
        let session = Session::connect(config).await;
        session.run(&format!("{settings} SET statement_timeout = '2s'; SET log_min_messages = panic")).await;
        let all = join_all(cases[answers.len()..].iter().map(|case| answer(&session, case))).await;
        let last = all.iter().position(|it| it == DISCONNECTED).unwrap_or(all.len());
        answers.extend(all.into_iter().take(last + 1));
    }
    answers
}

async fn answer(session: &Session, case: &str) -> String {
    let row = |message: &SimpleQueryMessage| match message {
        SimpleQueryMessage::Row(row) => Some(format!("{}: {:?}", row.get(0)?, row.try_get(1).unwrap_or(NOT_TEXT))),
        _ => None,
    };
    match session.client.simple_query(&format!("SELECT pg_typeof(v), v FROM ({case} LIMIT 20) s (v)")).await {
        Ok(messages) => messages.iter().filter_map(row).collect::<Vec<_>>().join(" ; "),
        Err(error) => match error.as_db_error() {
            Some(error) if error.message().starts_with(REFUSED) => error.message().into(),
            Some(error) if error.severity() == "ERROR" => error.code().code().into(),
            _ => DISCONNECTED.into(),
        },
    }
}
