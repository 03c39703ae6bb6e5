//! What a restart keeps, and what it must not.

use futures_util::future::{join, join_all};

use super::disk::FakeDisk;
use super::{start, until_killed, until_stopped, with_user};
use crate::user::User;

#[test]
fn rows_come_back_in_their_places_and_ids_are_not_used_again() {
    let (mut before, mut xid) = (String::new(), 0);
    let rows = "SELECT concat_ws(' ', ctid, xmin, id, md5(body)) FROM t";
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run("CREATE TABLE t AS SELECT id, repeat('x', id * id) body FROM generate_series(1, 300) id").await;
        user.run("DELETE FROM t WHERE id % 3 = 0; UPDATE t SET id = -id WHERE id % 7 = 0").await;
        (before, xid) = (user.ask(rows).await, user.number("SELECT txid_current()").await);
    });
    until_killed(&disk, async |user| {
        assert_eq!(user.ask(rows).await, before);
        assert!(user.number("SELECT txid_current()").await > xid);
        user.run("CREATE TABLE u (); INSERT INTO t VALUES (0)").await;
        assert_eq!(user.ask("SELECT 'u'::regclass > 't'::regclass").await, "t");
    });
}

#[test]
fn uncommitted_work_temporary_tables_and_locks_are_gone() {
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run("CREATE TABLE t AS VALUES (1); CREATE TEMP TABLE scratch (id serial PRIMARY KEY)").await;
        user.ask("SELECT pg_advisory_lock(1); BEGIN; UPDATE t SET column1 = 2; CREATE TABLE u (); CHECKPOINT").await;
    });
    until_killed(&disk, async |user| {
        assert_eq!(user.ask("SELECT relname FROM pg_class WHERE oid >= 16384").await, "t");
        assert_eq!(user.ask("SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'pg_temp%'").await, "0");
        assert_eq!(user.ask("SELECT * FROM t FOR UPDATE NOWAIT; SELECT pg_try_advisory_lock(1)").await, "1,t");
    });
}

#[test]
fn sequences_skip_ahead_and_unlogged_tables_are_emptied_only_by_a_crash() {
    let disk = FakeDisk::default();
    until_stopped(&disk, async |user| user.run("CREATE UNLOGGED TABLE u AS VALUES (1); CREATE SEQUENCE s").await);
    until_stopped(&disk, async |user| assert_eq!(user.ask("SELECT nextval('s'); TABLE u").await, "1,1"));
    let disk = until_killed(&disk, async |user| {
        assert_eq!(user.ask("SELECT nextval('s'); TABLE u").await, "2,1");
        user.ask("BEGIN; ALTER SEQUENCE s RESTART; SELECT nextval('s'); ROLLBACK; CHECKPOINT").await;
    });
    until_killed(&disk, async |user| assert_eq!(user.ask("SELECT nextval('s'); TABLE u").await, "35"));
}

#[test]
fn collations_and_the_indexes_in_their_order_come_back() {
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run("CREATE COLLATION no_case (provider = icu, locale = 'und-u-ks-level2', deterministic = false)").await;
        user.run("CREATE DOMAIN word AS text COLLATE no_case; CREATE TABLE t (w word PRIMARY KEY); CHECKPOINT").await;
        user.run("INSERT INTO t VALUES ('B'), ('a'); CREATE VIEW v AS SELECT w COLLATE \"C\" FROM t").await;
        user.run("CREATE DATABASE swedish TEMPLATE template0 LOCALE 'sv_SE.UTF-8'").await;
    });
    until_killed(&disk, async |user| {
        assert_eq!(user.ask("SELECT w FROM t ORDER BY w; SELECT min(w) FROM v").await, "a,B,B");
        assert_eq!(user.ask("INSERT INTO t VALUES ('b'), ('c') ON CONFLICT DO NOTHING RETURNING w").await, "c");
        assert_eq!(user.ask("SELECT datcollate FROM pg_database WHERE datname = 'swedish'").await, "sv_SE.UTF-8");
    });
}

#[test]
fn settings_roles_and_dropped_built_ins_stay_so() {
    let disk = until_killed(&FakeDisk::default(), async |user| {
        for sql in [
            "ALTER SYSTEM SET max_connections = 7",
            "ALTER SYSTEM SET lock_timeout = '90s'",
            "CREATE ROLE r; DROP SCHEMA public",
            "CREATE DATABASE kept OWNER r",
            "CREATE DATABASE dropped",
            "DROP DATABASE dropped",
        ] {
            user.run(sql).await;
        }
    });
    until_killed(&disk, async |user| {
        assert_eq!(user.ask("SELECT pg_reload_conf(); SHOW max_connections; SHOW lock_timeout").await, "t,7,90s");
        assert_eq!(user.ask("SELECT datname || datdba::regrole FROM pg_database WHERE oid > 5").await, "keptr");
        assert_eq!(user.ask("SELECT to_regnamespace('public') IS NULL").await, "t");
    });
}

#[test]
fn types_routines_triggers_and_partitions_work_as_before() {
    let schema = "CREATE TYPE mood AS ENUM ('sad', 'happy'); ALTER TYPE mood ADD VALUE 'ok' BEFORE 'happy';
        CREATE DOMAIN positive AS int DEFAULT 7 CHECK (VALUE > 0); CREATE TYPE pair AS (n positive, m mood);
        CREATE FUNCTION twice(n int) RETURNS int IMMUTABLE RETURN n * 2;
        CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN NEW.p := (twice(NEW.n), NEW.m); RETURN NEW; END $$;
        CREATE TABLE t (m mood, n positive, p pair) PARTITION BY RANGE (m); CREATE INDEX ON t (twice(n));
        CREATE TABLE low PARTITION OF t FOR VALUES FROM ('sad') TO ('happy'); CREATE TABLE high PARTITION OF t DEFAULT;
        CREATE TRIGGER stamp BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.n > 1) EXECUTE FUNCTION stamp()";
    // The state is recovered once from the log, and once from a checkpoint.
    for last in ["SELECT", "CHECKPOINT"] {
        let disk = until_killed(&FakeDisk::default(), async |user| {
            user.run(schema).await;
            user.run("INSERT INTO t VALUES ('happy', 2), ('sad', 1)").await;
            user.ask(last).await;
        });
        until_killed(&disk, async |user| {
            user.run("INSERT INTO t (m) VALUES ('ok'); SET enable_seqscan = off").await;
            let rows = user.ask("SELECT concat_ws(' ', tableoid::regclass, m, n, p) FROM t ORDER BY m").await;
            assert_eq!(rows, "low sad 1,low ok 7 (14,ok),high happy 2 (4,happy)");
            assert_eq!(user.ask("SELECT m FROM t WHERE twice(n) = 4").await, "happy");
            assert!(user.ask("SELECT '(0,ok)'::pair").await.contains("violates check constraint"));
        });
    }
}

#[test]
fn aggregates_operators_casts_statistics_and_event_triggers_work_as_before() {
    let schema = "CREATE AGGREGATE product (int) (sfunc = int4mul, stype = int, initcond = 1);
        CREATE OPERATOR + (leftarg = text, rightarg = text, function = textcat);
        CREATE FUNCTION days(date) RETURNS int RETURN $1 - date '2000-01-01';
        CREATE CAST (date AS int) WITH FUNCTION days;
        CREATE TABLE t AS SELECT n a, n b FROM generate_series(1, 4) n; CREATE STATISTICS s ON a, b FROM t; ANALYZE t;
        CREATE VIEW v AS SELECT concat_ws(' ', product(a), text 'a' + 'b', date '2000-01-08'::int) FROM t;
        CREATE FUNCTION refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no %', tg_tag; END $$;
        CREATE EVENT TRIGGER guard ON sql_drop EXECUTE FUNCTION refuse()";
    for last in ["SELECT", "CHECKPOINT"] {
        let disk = until_killed(&FakeDisk::default(), async |user| {
            user.run(schema).await;
            user.ask(last).await;
        });
        until_killed(&disk, async |user| {
            assert_eq!(user.ask("TABLE v; SELECT n_distinct FROM pg_stats_ext").await, "24 ab 7,{\"1, 2\": 4}");
            assert!(user.ask("DROP VIEW v").await.contains("no DROP VIEW"));
        });
    }
}

#[test]
fn publications_foreign_tables_and_tablespaces_are_kept() {
    for last in ["SELECT", "CHECKPOINT"] {
        let disk = until_killed(&FakeDisk::default(), async |user| {
            user.run("CREATE TABLESPACE cold LOCATION '/cold'").await;
            user.run("CREATE TABLE t (a int) TABLESPACE cold; CREATE EXTENSION postgres_fdw").await;
            user.run("CREATE SERVER s FOREIGN DATA WRAPPER postgres_fdw; CREATE USER MAPPING FOR PUBLIC SERVER s")
                .await;
            user.run("CREATE FOREIGN TABLE f (a int) SERVER s OPTIONS (table_name 'far')").await;
            user.ask("CREATE PUBLICATION p FOR TABLE t WHERE (a > 0)").await;
            user.ask(last).await;
        });
        until_killed(&disk, async |user| {
            assert_eq!(user.ask("SELECT tablespace FROM pg_tables WHERE tablename = 't'").await, "cold");
            assert_eq!(user.ask("SELECT rowfilter FROM pg_publication_tables").await, "(a > 0)");
            assert_eq!(user.ask("SELECT ftoptions[1] FROM pg_foreign_table").await, "table_name=far");
            assert_eq!(user.ask("SELECT usename FROM pg_user_mappings").await, "public");
            for statement in ["TABLE f", "INSERT INTO f VALUES (1)", "DELETE FROM f", "TRUNCATE f", "ANALYZE f"] {
                assert!(user.ask(statement).await.contains("rows of a foreign table"), "{statement}");
            }
        });
    }
}

#[test]
fn exclusion_constraints_still_know_the_stored_rows() {
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run(
            "CREATE TABLE t (k int4range, r int4range, PRIMARY KEY (k, r WITHOUT OVERLAPS), EXCLUDE (lower(r) WITH =))",
        )
        .await;
        user.run("CREATE TABLE u (LIKE t, FOREIGN KEY (k, PERIOD r) REFERENCES t)").await;
        user.run("INSERT INTO t VALUES ('[1,2)', '[1,5)')").await;
    });
    until_killed(&disk, async |user| {
        assert!(user.ask("INSERT INTO t VALUES ('[1,2)', '[4,6)')").await.contains("t_pkey"));
        assert!(user.ask("INSERT INTO t VALUES ('[2,3)', '[1,6)')").await.contains("t_lower_excl"));
        user.run("INSERT INTO u VALUES ('[1,2)', '[2,3)')").await;
    });
}

#[test]
fn an_index_keeps_its_method_and_operator_class() {
    let definition = "CREATE INDEX i ON public.t USING gin (body jsonb_path_ops)";
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run(&format!("CREATE TABLE t AS SELECT '[1]'::jsonb body; {definition}")).await;
    });
    until_killed(&disk, async |user| {
        assert_eq!(user.ask("SELECT pg_get_indexdef('i'::regclass)").await, definition);
        user.run("INSERT INTO t VALUES ('[1, 2]'); SET enable_seqscan = off").await;
        assert_eq!(user.ask("SELECT count(*) FROM t WHERE body @> '1'").await, "2");
    });
}

#[test]
fn rules_typed_tables_and_changed_row_types_work_as_before() {
    let schema = "CREATE TYPE pair AS (a int, b text); CREATE TABLE holder (p pair); CREATE TABLE typed OF pair;
        INSERT INTO holder VALUES ('(1,one)');
        ALTER TYPE pair DROP ATTRIBUTE a CASCADE, ADD ATTRIBUTE c int CASCADE;
        CREATE RULE copied AS ON INSERT TO typed WHERE new.c > 0 DO INSERT INTO holder VALUES (ROW(new.b, new.c));
        CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child (id int REFERENCES parent);
        ALTER TABLE child DISABLE TRIGGER ALL;
        CREATE VIEW ring AS WITH RECURSIVE r (n) AS (SELECT 0 UNION ALL SELECT 1 - n FROM r)
            CYCLE n SET again USING path SELECT count(*) FROM r";
    for last in ["SELECT", "CHECKPOINT"] {
        let disk = until_killed(&FakeDisk::default(), async |user| {
            user.run(schema).await;
            user.ask(last).await;
        });
        until_killed(&disk, async |user| {
            user.run("INSERT INTO typed VALUES ('none', 0), ('two', 2); INSERT INTO child VALUES (1)").await;
            assert_eq!(user.ask("TABLE holder; TABLE ring").await, "(one,),(two,2),3");
            assert_eq!(user.ask("SELECT reloftype::regtype FROM pg_class WHERE relname = 'typed'").await, "pair");
        });
    }
}

#[test]
fn two_changes_to_one_table_that_commit_together_are_both_kept() {
    let disk = FakeDisk::default();
    let engine = start(&disk).unwrap();
    with_user(&engine, async |first| {
        let mut second = User::new(&engine).await;
        first.run("BEGIN; CREATE TABLE t (a int); CREATE ROLE r; COMMIT; BEGIN; COMMENT ON TABLE t IS 'noted'").await;
        second.run("BEGIN; GRANT SELECT ON t TO r").await;
        join(first.run("COMMIT"), second.run("COMMIT")).await;
    });
    until_killed(&FakeDisk::holding(disk.image()), async |user| {
        let both = "SELECT obj_description('t'::regclass) || has_table_privilege('r', 't', 'SELECT')";
        assert_eq!(user.ask(both).await, "notedtrue");
    });
}

#[test]
fn commits_that_arrive_together_share_a_flush_and_are_not_seen_before_it() {
    let disk = FakeDisk::default();
    let engine = start(&disk).unwrap();
    with_user(&engine, async |reader| {
        reader.run("CREATE TABLE t (a int)").await;
        let mut writers = join_all((0..5).map(|_| User::new(&engine))).await;
        let before = disk.state().file_flushes;
        let watch = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'WalSync'; SELECT count(*) FROM t";
        let (_, seen) =
            join(join_all(writers.iter_mut().map(|it| it.run("INSERT INTO t VALUES (1)"))), reader.ask(watch)).await;
        assert_eq!((seen.as_str(), disk.state().file_flushes - before), ("5,0", 1));
        assert_eq!(reader.ask(watch).await, "0,5");
    });
}

#[test]
fn a_commit_waits_for_no_flush_if_a_setting_says_so() {
    for (setting, flushes) in [("synchronous_commit = on", 1), ("synchronous_commit = off", 0), ("fsync = off", 0)] {
        let disk = FakeDisk::default();
        until_stopped(&disk, async |user| {
            user.run(&format!("ALTER SYSTEM SET {setting}")).await;
            user.ask("SELECT pg_reload_conf()").await;
            let before = disk.state().file_flushes;
            user.run("CREATE TABLE t AS VALUES (1)").await;
            assert_eq!(disk.state().file_flushes - before, flushes, "{setting}");
        });
        until_stopped(&disk, async |user| assert_eq!(user.ask("TABLE t").await, "1"));
    }
}

#[test]
fn the_log_stays_within_max_wal_size() {
    let disk = FakeDisk::default();
    until_stopped(&disk, async |user| {
        user.run("ALTER SYSTEM SET max_wal_size = '4MB'").await;
        user.ask("SELECT pg_reload_conf(); CREATE TABLE t AS SELECT repeat('x', 200000) body").await;
        for _ in 0..50 {
            user.run("UPDATE t SET body = body").await;
            assert!(disk.image().values().map(Vec::len).sum::<usize>() < 4 << 20);
        }
    });
}

#[test]
fn what_analyze_counted_stays_and_a_start_counts_nothing() {
    let counts = "SELECT relname || ' ' || reltuples FROM pg_class WHERE oid >= 16384 ORDER BY oid";
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run("CREATE TABLE t (i int PRIMARY KEY); CREATE TABLE empty (); CREATE TABLE never AS VALUES (1)").await;
        user.run("INSERT INTO t SELECT generate_series(1, 5)").await;
        user.run("ANALYZE t, empty").await;
        user.run("BEGIN; TRUNCATE t; ANALYZE t; ROLLBACK").await;
        user.run("INSERT INTO t VALUES (6)").await;
    });
    until_stopped(&disk, async |user| {
        assert_eq!(user.ask(counts).await, "t 5,t_pkey 5,empty 0,never -1");
        user.run("ANALYZE never").await;
    });
    let analyzed = "SELECT relname FROM pg_stat_user_tables WHERE last_analyze IS NOT NULL";
    let disk = until_killed(&disk, async |user| assert_eq!(user.ask(analyzed).await, "never"));
    // As on PostgreSQL, a crash resets the cumulative statistics.
    until_killed(&disk, async |user| assert_eq!(user.ask(analyzed).await, ""));
}

#[test]
fn committed_statistics_stay_and_others_do_not() {
    let import = |table: &str, pages: u32| {
        format!("SELECT pg_restore_relation_stats('schemaname', 'public', 'relname', '{table}', 'relpages', {pages})")
    };
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run("CREATE TABLE t AS SELECT generate_series(1, 3) AS i; CREATE TABLE u AS TABLE t").await;
        user.run("CREATE TABLE v AS TABLE t; CREATE INDEX doubled ON t ((i * 2))").await;
        user.run("ANALYZE t, u, v").await;
        user.ask(&import("t", 70)).await;
        user.ask(&format!("BEGIN; {}; PREPARE TRANSACTION 'x'", import("v", 90))).await;
        user.ask(&format!("BEGIN; INSERT INTO u VALUES (9); {}", import("u", 80))).await;
        user.run("ANALYZE u").await;
    });
    let pages = "SELECT relpages FROM pg_class WHERE relname IN ('t', 'u', 'v') ORDER BY relname";
    let disk = until_killed(&disk, async |user| {
        let bounds = "SELECT histogram_bounds FROM pg_stats ORDER BY tablename";
        assert_eq!(user.ask(bounds).await, "{2,4,6},{1,2,3},{1,2,3},{1,2,3}");
        assert_eq!(user.ask(pages).await, "70,1,1");
        user.run("COMMIT PREPARED 'x'").await;
        assert_eq!(user.ask(pages).await, "70,1,90");
    });
    until_stopped(&disk, async |user| assert_eq!(user.ask(pages).await, "70,1,90"));
}

#[test]
fn what_was_granted_and_revoked_on_system_relations_stays_so() {
    let disk = until_killed(&FakeDisk::default(), async |user| {
        user.run("CREATE ROLE r; REVOKE SELECT ON pg_stat_activity FROM PUBLIC; COMMENT ON TABLE pg_class IS 'noted'")
            .await;
        user.run("COMMENT ON TABLE pg_type IS 'for now'").await;
        user.run("COMMENT ON TABLE pg_type IS NULL").await;
        user.run("BEGIN; REVOKE SELECT ON pg_proc FROM PUBLIC; PREPARE TRANSACTION 'x'").await;
    });
    until_killed(&disk, async |user| {
        user.run("COMMIT PREPARED 'x'").await;
        let state = "SELECT concat(has_table_privilege('r', oid, 'SELECT'), obj_description(oid)) FROM pg_class
            WHERE relname IN ('pg_class', 'pg_proc', 'pg_stat_activity', 'pg_type') ORDER BY relname";
        assert_eq!(user.ask(state).await, "tnoted,f,f,t");
    });
}
