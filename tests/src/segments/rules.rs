//! Where rows go, which tables can be defined, and what is refused.

use super::cluster;
use crate::client::{Session, Stage};

async fn counts(session: &Session, table: &str) -> String {
    let counts = format!("SELECT count(*) FROM {table} GROUP BY gp_segment_id ORDER BY gp_segment_id");
    session.rows(&counts).await.replace('\n', "/")
}

#[tokio::test]
async fn rows_land_where_cloudberry_puts_them() {
    for (segments, singles, with_nulls) in [(2, "53/47", "4/4"), (3, "38/37/25", "3/1/4")] {
        let stage = Stage::with(tuplock::Server::builder().segments(segments));
        let session = stage.session().await;
        session
            .run(
                "CREATE TABLE one AS SELECT generate_series(1, 100) id DISTRIBUTED BY (id);
                 CREATE TABLE two AS SELECT id a, id b FROM one DISTRIBUTED BY (a, b);
                 CREATE TABLE three (a int, b int, c int) DISTRIBUTED BY (a, b, c);
                 INSERT INTO three VALUES (1, 1, 1), (NULL, 2, 2), (3, NULL, 3), (4, 4, NULL), (NULL, NULL, 5),
                     (NULL, 6, NULL), (7, NULL, NULL), (NULL, NULL, NULL)",
            )
            .await;
        assert_eq!([counts(&session, "one").await, counts(&session, "three").await], [singles, with_nulls]);
        if segments == 3 {
            assert_eq!(counts(&session, "two").await, "33/30/37");
            let ids = "SELECT array_agg(id ORDER BY id) FROM one WHERE id <= 20 OR id = 23 GROUP BY gp_segment_id ORDER BY gp_segment_id";
            assert_eq!(session.rows(ids).await, "{2,3,4,7,8,16,18,19}\n{1,12,15,20,23}\n{5,6,9,10,11,13,14,17}");
        }
    }
}

#[tokio::test]
async fn an_update_of_the_key_moves_the_row_and_copy_places_it() {
    let stage = cluster("off");
    let session = stage.session().await;
    session.run("CREATE TABLE t (id int PRIMARY KEY)").await;
    assert_eq!(session.copy_in("COPY t FROM STDIN", b"1\n2\n").await, "(2)\n");
    let moved = "UPDATE t SET id = 5 WHERE id = 1 RETURNING old.gp_segment_id, new.gp_segment_id";
    assert_eq!(session.rows(moved).await, "1 | 2");
    assert_eq!(session.copy_out("COPY t TO STDOUT").await, "2\n5\n");
    let duplicate = session.transcript("UPDATE t SET id = 2 WHERE id = 5").await;
    assert!(duplicate.contains("violates unique constraint \"t_pkey\"  (seg0 127.0.0.1:"), "{duplicate}");
}

#[tokio::test]
async fn tables_follow_cloudberrys_rules() {
    let stage = cluster("off");
    let session = stage.session().await;
    session.run("CREATE TABLE t (id int, v int) DISTRIBUTED BY (id); CREATE TABLE p (id int PRIMARY KEY, v int)").await;
    for (sql, answer) in [
        (
            "CREATE TABLE a (j json, id int)",
            "NOTICE 00000: Table doesn't have 'DISTRIBUTED BY' clause -- Using column named 'id' as",
        ),
        (
            "CREATE TABLE b (x int, y int, z int, PRIMARY KEY (x, y), UNIQUE (z, y)); SELECT distkey FROM gp_distribution_policy WHERE localoid = 'b'::regclass",
            "distkey\n2\n",
        ),
        (
            "CREATE TABLE c (x int PRIMARY KEY, y int) DISTRIBUTED BY (y)",
            "ERROR 42P16: PRIMARY KEY and DISTRIBUTED BY definitions are incompatible",
        ),
        (
            "CREATE TABLE c (x int UNIQUE, y int) DISTRIBUTED BY (x, y)",
            "ERROR 42P16: UNIQUE constraint and DISTRIBUTED BY definitions are incompatible",
        ),
        (
            "CREATE TABLE c (x int PRIMARY KEY) DISTRIBUTED RANDOMLY",
            "ERROR 42P16: PRIMARY KEY and DISTRIBUTED RANDOMLY are incompatible",
        ),
        (
            "CREATE TABLE c (x int UNIQUE, y int UNIQUE)",
            "ERROR 42P16: UNIQUE or PRIMARY KEY definitions are incompatible with each other",
        ),
        (
            "CREATE TABLE c (x int) DISTRIBUTED BY (y)",
            "ERROR 42703: column \"y\" named in 'DISTRIBUTED BY' clause does not exist",
        ),
        (
            "CREATE UNIQUE INDEX ON t (v)",
            "ERROR 42P16: UNIQUE index must contain all columns in the table's distribution key\nDETAIL: Distribution key column \"id\" is not included in the constraint.",
        ),
        ("ALTER TABLE t ADD UNIQUE (v)", "ERROR 42P16: UNIQUE constraint must contain all columns"),
        ("ALTER TABLE t ADD PRIMARY KEY (v)", "ERROR 42P16: PRIMARY KEY definition must contain all columns"),
        (
            "INSERT INTO p VALUES (1) ON CONFLICT (id) DO UPDATE SET id = 2",
            "ERROR 0A000: modification of distribution columns in OnConflictUpdate is not supported",
        ),
        (
            "ALTER TABLE t ADD FOREIGN KEY (v) REFERENCES p; INSERT INTO t VALUES (1, 404)",
            "WARNING 0A000: referential integrity (FOREIGN KEY) constraints are not supported in Greenplum Database, will not be enforced\n(1)",
        ),
        (
            "BEGIN ISOLATION LEVEL SERIALIZABLE; SHOW transaction_isolation; COMMIT",
            "transaction_isolation\nrepeatable read",
        ),
        ("SHOW gp_global_deadlock_detector_period", "gp_global_deadlock_detector_period\n10ms"),
        ("ALTER TABLE t DROP id", "ERROR 0A000"),
        ("ALTER TABLE t ALTER id TYPE text", "ERROR 0A000"),
        ("ALTER TABLE t SET DISTRIBUTED RANDOMLY", "ERROR 0A000"),
        ("CREATE TABLE c (x int UNIQUE DEFERRABLE)", "ERROR 0A000"),
        (
            "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
             CREATE TABLE c (x text) DISTRIBUTED BY (x); CREATE UNIQUE INDEX ON c (x COLLATE caseless)",
            "ERROR 0A000: tuplock does not support a unique index with a nondeterministic collation",
        ),
        ("CREATE TABLE r (x float) DISTRIBUTED REPLICATED; UPDATE r SET x = random()", "ERROR 0A000"),
    ] {
        let found = session.transcript(sql).await;
        assert!(found.starts_with(answer), "{sql}: {found}");
    }
    assert!(stage.log().contains("LOG:  serializable isolation requested, falling back to repeatable read"));
}

#[tokio::test]
async fn the_classic_syntax_makes_a_partition_for_each_step() {
    let stage = cluster("off");
    let session = stage.session().await;
    let create = |name: &str, ty: &str, list: &str| {
        format!("CREATE TABLE {name} (a int, b {ty}) DISTRIBUTED BY (a) PARTITION BY RANGE (b) ({list})")
    };
    session.run(&create("t", "int", "START (1) END (8) EVERY (3), START (10) INCLUSIVE END (20) EXCLUSIVE")).await;
    session.run(&create("d", "date", "START ('2024-01-01') END ('2024-03-01') EVERY (interval '1 month')")).await;
    let bounds = "SELECT relname, pg_get_expr(relpartbound, oid) FROM pg_class WHERE relispartition ORDER BY oid";
    let expected = [
        "t_1_prt_1 | FOR VALUES FROM (1) TO (4)",
        "t_1_prt_2 | FOR VALUES FROM (4) TO (7)",
        "t_1_prt_3 | FOR VALUES FROM (7) TO (8)",
        "t_1_prt_4 | FOR VALUES FROM (10) TO (20)",
        "d_1_prt_1 | FOR VALUES FROM ('2024-01-01') TO ('2024-02-01')",
        "d_1_prt_2 | FOR VALUES FROM ('2024-02-01') TO ('2024-03-01')",
    ];
    assert_eq!(session.rows(bounds).await, expected.join("\n"));
    session.run("INSERT INTO t VALUES (1, 1); UPDATE t SET a = 2, b = 5").await;
    assert_eq!(session.rows("SELECT gp_segment_id, * FROM t_1_prt_2").await, "0 | 2 | 5");
    for (list, code) in [
        ("START (1) END (7) EVERY (0)", "42P17"),
        ("START (7) END (1) EVERY (1)", "42P17"),
        ("START (1) END (7), START (6) END (9)", "42P17"),
        ("START (1) END (1000000) EVERY (1)", "54000"),
        ("START (1) END (7), DEFAULT PARTITION other", "0A000"),
    ] {
        let found = session.transcript(&create("bad", "int", list)).await;
        assert!(found.starts_with(&format!("ERROR {code}")), "{list}: {found}");
    }
}

#[tokio::test]
async fn without_segments_none_of_it_exists() {
    let stage = Stage::new();
    let session = stage.session().await;
    for (sql, answer) in [
        (
            "CREATE TABLE t (id int) DISTRIBUTED BY (id)",
            "ERROR 42601: syntax error at or near \"DISTRIBUTED\"\nPOSITION: 25",
        ),
        ("CREATE TABLE t (id int) PARTITION BY RANGE (id) (START (1) END (7))", "ERROR 42601"),
        ("CREATE TABLE t (id int) WITH (appendonly = true)", "ERROR 22023"),
        ("CREATE TABLE t (id int); SELECT gp_segment_id FROM t", "ERROR 42703"),
        ("CREATE TABLE t AS SELECT 1 gp_segment_id; SELECT gp_segment_id distributed FROM t", "(1)\ndistributed\n1"),
        ("SELECT mppsessionid FROM pg_locks", "ERROR 42703"),
        ("TABLE gp_segment_configuration", "ERROR 42P01"),
        ("SELECT gp_dist_wait_status()", "ERROR 42883"),
        ("SHOW optimizer", "ERROR 42704"),
        ("SELECT count(*) FROM pg_settings WHERE name LIKE 'gp%'", "count\n0"),
    ] {
        let found = session.transcript(sql).await;
        assert!(found.starts_with(answer), "{sql}: {found}");
    }
}

#[tokio::test]
async fn aggregates_operators_and_statistics_of_users_read_all_segments() {
    let stage = cluster("off");
    let session = stage.session().await;
    session
        .run(
            "CREATE TABLE t AS SELECT n a, n b FROM generate_series(1, 5) n DISTRIBUTED BY (a);
             CREATE AGGREGATE product (int) (sfunc = int4mul, stype = int);
             CREATE OPERATOR ** (leftarg = int, rightarg = int, function = int4mul);
             UPDATE t SET b = a ** 2; CREATE STATISTICS s ON a, b FROM t; ANALYZE t",
        )
        .await;
    assert_eq!(session.rows("SELECT product(b) FROM t").await, "3840");
    assert_eq!(session.rows("SELECT n_distinct FROM pg_stats_ext").await, "{\"1, 2\": 5}");
}
