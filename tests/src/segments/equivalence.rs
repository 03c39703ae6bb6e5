//! Random statements give the same answers on three segments as on one node.

use fastrand::Rng;

use super::cluster;
use crate::client::{Session, Stage};

/// Each table, and how it is spread. All have the columns `id`, `k` and `v`.
const TABLES: [(&str, &str, &str); 6] = [
    ("keyed", "(id int PRIMARY KEY, k int, v text)", "DISTRIBUTED BY (id)"),
    ("paired", "(id int, k bigint, v text)", "DISTRIBUTED BY (v, k)"),
    ("scattered", "(id int, k int, v text)", "DISTRIBUTED RANDOMLY"),
    ("copied", "(id int UNIQUE, k int, v text)", "DISTRIBUTED REPLICATED"),
    ("appended", "(id int, k int, v text)", "USING ao_row DISTRIBUTED BY (k)"),
    ("parted", "(id int PRIMARY KEY, k int, v text) PARTITION BY RANGE (id)", "DISTRIBUTED BY (id)"),
];

fn statement(random: &mut Rng) -> String {
    let [t, u] = [(); 2].map(|()| TABLES[random.usize(..TABLES.len())].0);
    let unique = ["keyed", "copied", "parted"][random.usize(..3)];
    let [a, b, c] = [(); 3].map(|()| random.i32(..).rem_euclid(24));
    let [x, y] = [(); 2].map(|()| ["id", "k"][random.usize(..2)]);
    let test = match random.u8(..8) {
        0 => format!("t.{x} = {a}"),
        1 => format!("t.{x} IN ({a}, {b}, NULL)"),
        2 => format!("t.k = {} AND t.v = 'v{}'", a % 5, b % 3),
        3 => format!("t.{x} IS NULL OR t.id < {a}"),
        4 => format!("t.{x} IN (SELECT {y} FROM {u} WHERE id > {a})"),
        5 => format!("NOT EXISTS (SELECT FROM {u} u WHERE u.{y} = t.{x} + 1)"),
        6 => format!("t.k IS NULL AND t.v = 'v{}'", b % 3),
        _ => format!("t.id BETWEEN {a} AND {a} + 6"),
    };
    let join = ["JOIN", "LEFT JOIN", "FULL JOIN"][random.usize(..3)];
    let rows = format!("SELECT g, nullif(g * {b} % 5, 4), 'v' || g % 3 FROM generate_series({a}, {a} + {}) g", c % 6);
    match random.u8(..24) {
        0..=2 => format!("INSERT INTO {t} {rows} ON CONFLICT DO NOTHING RETURNING *"),
        3 => format!(
            "INSERT INTO {unique} AS t {rows} ON CONFLICT (id) DO UPDATE SET k = t.k + excluded.k RETURNING old.k, new.k"
        ),
        4 => format!("INSERT INTO {t} VALUES ({a}, {b} % 5, 'v0')"),
        5 => format!("UPDATE {t} t SET k = (k + {c}) % 5 WHERE {test} RETURNING old.*, new.k"),
        6 => format!("UPDATE {t} t SET id = id + {} WHERE id = {a} RETURNING *", b - c),
        7 => format!("UPDATE {t} t SET v = (SELECT max(v) FROM {u} u WHERE u.{y} <= t.{x}) WHERE {test}"),
        8 => {
            format!("UPDATE {t} t SET k = u.id % 5 FROM {unique} u WHERE u.id = t.{x} AND ({test}) RETURNING t.id, u.v")
        }
        9 => format!("DELETE FROM {t} t WHERE ({test}) AND id % 2 = 0 RETURNING *"),
        10 => format!(
            "MERGE INTO {unique} t USING ({rows}) s (id, k, v) ON t.id = s.id WHEN MATCHED AND t.k = 1 THEN DELETE \
             WHEN MATCHED THEN UPDATE SET v = s.v WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.k, s.v) RETURNING merge_action(), t.*"
        ),
        11 => format!("WITH gone AS (DELETE FROM keyed WHERE id = {a} RETURNING *) INSERT INTO scattered TABLE gone"),
        12 | 13 => format!("SELECT * FROM {t} t {join} {u} u ON t.{x} = u.{y} WHERE {test}"),
        14 => format!("SELECT k, count(*), sum(id), count(DISTINCT v) FROM {t} t WHERE {test} GROUP BY k"),
        15 => format!(
            "SELECT array(SELECT id FROM {t} t WHERE {test} ORDER BY id DESC LIMIT {c}), (SELECT min(id) FROM {u})"
        ),
        16 => format!("SELECT id FROM {unique} t WHERE id > {a} ORDER BY id LIMIT 2 OFFSET {} FOR UPDATE", c % 2),
        17 => format!("SELECT {x} FROM {t} EXCEPT ALL SELECT {y} FROM {u}"),
        18 => ["BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT s", "ROLLBACK TO s", "BEGIN ISOLATION LEVEL REPEATABLE READ"]
            [random.usize(..6)]
        .into(),
        19 => [
            format!("CREATE INDEX ON {t} ({x})"),
            "CLUSTER keyed USING keyed_pkey".into(),
            format!("VACUUM FULL {t}"),
            format!("VACUUM ANALYZE {t}"),
            format!("REINDEX TABLE {t}"),
            "ALTER TABLE keyed ALTER k TYPE int USING (k + 1) % 5".into(),
            format!("BEGIN; ALTER TABLE {t} ADD CHECK (id <> {a}); ALTER TABLE {t} ALTER k SET NOT NULL; ROLLBACK"),
            format!("SET enable_seqscan = {}", random.bool()),
            "REFRESH MATERIALIZED VIEW summary; TABLE summary".into(),
            "TRUNCATE scattered".into(),
        ][random.usize(..10)]
        .clone(),
        20 => "ROLLBACK".into(),
        _ => format!("SELECT * FROM {t} t WHERE {test}"),
    }
}

/// Returns the rows in a fixed order. Of an error only the code counts, since the first row met may differ.
async fn answer(session: &Session, sql: &str) -> Vec<String> {
    let transcript = session.transcript(sql).await;
    if let Some(error) = transcript.lines().find(|line| line.starts_with("ERROR")) {
        return vec![error[..11].into()];
    }
    let mut lines: Vec<_> = transcript.lines().map(String::from).collect();
    lines.sort();
    lines
}

#[tokio::test]
async fn segments_give_the_answers_of_one_node() {
    for seed in crate::seeds(4) {
        let (one, three) = (Stage::new(), cluster(if seed % 2 == 0 { "on" } else { "off" }));
        let (one, three, mut random) = (one.session().await, three.session().await, Rng::with_seed(seed));
        for (name, columns, distribution) in TABLES {
            one.run(&format!("CREATE TABLE {name} {columns}")).await;
            three.run(&format!("CREATE TABLE {name} {columns} {distribution}")).await;
        }
        let rest = "CREATE TABLE low PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (12);
                    CREATE TABLE high PARTITION OF parted DEFAULT;
                    CREATE MATERIALIZED VIEW summary AS SELECT k, count(*) FROM keyed GROUP BY k";
        for session in [&one, &three] {
            assert!(!session.transcript(rest).await.contains("ERROR"));
        }
        for _ in 0..400 {
            let sql = statement(&mut random);
            assert_eq!(answer(&three, &sql).await, answer(&one, &sql).await, "seed {seed}: {sql}");
        }
    }
}
