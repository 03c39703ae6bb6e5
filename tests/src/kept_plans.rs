//! A simple query whose plan is kept gives the rows, errors and locks of one that is planned afresh.

use fastrand::Rng;

use crate::client::Stage;

const SCHEMA: &str = "
    CREATE TABLE t (id int PRIMARY KEY, small smallint, big bigint CHECK (big <> 7), name text);
    CREATE INDEX ON t (big);
    CREATE VIEW v AS SELECT * FROM t WHERE id > 2;
    CREATE ROLE stranger;
    CREATE SCHEMA other;
    CREATE TABLE other.t (id int, small int, big int, name text)";
const LOCKS: &str =
    "SELECT locktype, relation::regclass::text, mode FROM pg_locks WHERE pid = pg_backend_pid() ORDER BY 1, 2, 3";

fn statement(random: &mut Rng) -> String {
    let mut number = || match random.u8(..12) {
        0 => random.i64(-5..0),
        1 => [40_000, 999_999_999, 2_147_483_648][random.usize(..3)],
        _ => random.i64(0..12),
    };
    let [a, b, c] = [(); 3].map(|()| number());
    match random.u8(..60) {
        0..=5 => format!("INSERT INTO t (id, big, name) VALUES ({a}, {b}, 'n = 1')"),
        6..=8 => format!("INSERT INTO t VALUES ({a}, {b}), ({c}, 0) RETURNING *"),
        9..=14 => format!("UPDATE t SET big = big + {a} WHERE id = {b} RETURNING ctid, big"),
        15..=17 => format!("UPDATE t SET small = {a} WHERE big = {b}"),
        18..=20 => format!("DELETE FROM t WHERE id >= {a} AND id < {b}"),
        21..=26 => format!("SELECT * FROM t WHERE id = {a} FOR UPDATE"),
        27..=30 => format!("SELECT id, big * {a} FROM t WHERE big > {b} LIMIT 3"),
        31..=33 => format!("SELECT id, name FROM t ORDER BY name, {a}"),
        34..=36 => format!("SELECT id FROM t WHERE id = 1/({a})"),
        37..=39 => format!("SELECT name::varchar({a}), id-{b} FROM t WHERE id = {c} OR id = 3"),
        40..=42 => format!("SELECT * FROM v WHERE id <{a}"),
        43..=47 => "BEGIN".into(),
        48..=53 => ["COMMIT", "ROLLBACK"][random.usize(..2)].into(),
        54..=57 => format!("SELECT id FROM t WHERE id IN ({a}, {b}) AND name = 'n = {c}'"),
        _ => [
            "INSERT INTO t SELECT g, 0, 100 - g, repeat('x', 300) FROM generate_series(20, 400) g",
            "ANALYZE t",
            "TRUNCATE t",
            "CREATE INDEX partial ON t (big) WHERE big > 3",
            "DROP INDEX partial",
            "ALTER TABLE t ALTER big TYPE int",
            "SET enable_indexscan = off",
            "SET search_path = other, public",
            "SET ROLE stranger",
            "SET default_transaction_read_only = on",
            "DISCARD ALL",
            "DISCARD ALL",
        ][random.usize(..12)]
        .into(),
    }
}

#[tokio::test]
async fn kept_plans_change_nothing_that_a_client_sees() {
    for seed in crate::seeds(4) {
        let stages = [(); 2].map(|()| Stage::with(tuplock::Server::builder().setting("autovacuum", "off")));
        let (kept, fresh, mut random) = (stages[0].session().await, stages[1].session().await, Rng::with_seed(seed));
        kept.run(SCHEMA).await;
        fresh.run(SCHEMA).await;
        for _ in 0..400 {
            let sql = statement(&mut random);
            // The plan of a text with a comment is never kept.
            assert_eq!(kept.transcript(&sql).await, fresh.transcript(&format!("{sql} --")).await, "seed {seed}: {sql}");
            assert_eq!(kept.transcript(LOCKS).await, fresh.transcript(LOCKS).await, "seed {seed}: {sql}");
        }
    }
}

#[tokio::test]
async fn a_kept_plan_waits_for_its_table_and_sees_it_changed() {
    let stage = Stage::new();
    let [reader, changer, observer] = stage.sessions().await;
    reader.run("CREATE TABLE t AS SELECT 1 id").await;
    for _ in 0..3 {
        assert_eq!(reader.rows("SELECT * FROM t WHERE id = 1").await, "1");
    }
    changer.run("BEGIN; ALTER TABLE t ADD more int DEFAULT 2").await;
    let waiting = reader.blocks(&observer, "SELECT * FROM t WHERE id = 1").await;
    changer.run("COMMIT").await;
    assert_eq!(waiting.await.unwrap(), "id | more\n1 | 2\n");
}
