CREATE TABLE t (id int PRIMARY KEY, v int);
CREATE VIEW a_view AS SELECT * FROM t;
INSERT INTO t SELECT g, g FROM generate_series(1, 5) g;
> (5)

-- A vacuum frees the places of dead rows, and counts the table.
DELETE FROM t WHERE id IN (2, 3);
> (2)
VACUUM t;
SELECT relname, relpages, reltuples FROM pg_class WHERE relname IN ('t', 't_pkey') ORDER BY 1;
> relname | relpages | reltuples
> t | 1 | 3
> t_pkey | 2 | 3
INSERT INTO t VALUES (6, 6);
> (1)
SELECT ctid, * FROM t;
> ctid | id | v
> (0,1) | 1 | 1
> (0,2) | 6 | 6
> (0,4) | 4 | 4
> (0,5) | 5 | 5

-- Without INDEX_CLEANUP they stay taken.
DELETE FROM t WHERE id = 1;
> (1)
VACUUM (INDEX_CLEANUP off) t;
INSERT INTO t VALUES (7, 7), (8, 8);
> (2)
SELECT ctid, * FROM t;
> ctid | id | v
> (0,2) | 6 | 6
> (0,3) | 7 | 7
> (0,4) | 4 | 4
> (0,5) | 5 | 5
> (0,6) | 8 | 8

-- FULL packs the rows, and the index follows.
VACUUM FULL t;
SELECT ctid, * FROM t;
> ctid | id | v
> (0,1) | 6 | 6
> (0,2) | 7 | 7
> (0,3) | 4 | 4
> (0,4) | 5 | 5
> (0,5) | 8 | 8
INSERT INTO t VALUES (7, 0);
> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
> DETAIL: Key (id)=(7) already exists.
> NAMES: public, t, t_pkey

-- FREEZE clears a lock that has ended.
SELECT id FROM t WHERE id = 4 FOR UPDATE;
> id
> 4
VACUUM t;
SELECT xmax::text = '0' AS cleared FROM t WHERE id = 4;
> cleared
> f
VACUUM FREEZE t;
SELECT xmax::text = '0' AS cleared FROM t WHERE id = 4;
> cleared
> t

-- Empty pages at the end are given back, unless TRUNCATE is off.
CREATE TABLE wide (id int) WITH (vacuum_truncate = off);
INSERT INTO wide SELECT generate_series(1, 1000);
> (1000)
DELETE FROM wide WHERE id > 10;
> (990)
VACUUM wide;
SELECT relpages, reltuples FROM pg_class WHERE relname = 'wide';
> relpages | reltuples
> 5 | 10
VACUUM (TRUNCATE) wide;
SELECT relpages, reltuples FROM pg_class WHERE relname = 'wide';
> relpages | reltuples
> 1 | 10

-- ANALYZE may run in a block, and its counts outlive a rollback.
BEGIN;
INSERT INTO wide SELECT generate_series(1, 5);
> (5)
ANALYZE wide (id), t;
SELECT relation::regclass::text, mode FROM pg_locks
WHERE pid = pg_backend_pid() AND relation >= 16384 ORDER BY 1, 2;
> relation | mode
> t | ShareUpdateExclusiveLock
> t_pkey | AccessShareLock
> wide | RowExclusiveLock
> wide | ShareUpdateExclusiveLock
ROLLBACK;
SELECT relpages, reltuples FROM pg_class WHERE relname = 'wide';
> relpages | reltuples
> 1 | 15
VACUUM ANALYZE;
SELECT relpages, reltuples FROM pg_class WHERE relname = 'wide';
> relpages | reltuples
> 1 | 10

-- What is refused, and what is skipped.
BEGIN;
VACUUM t;
> ERROR 25001: VACUUM cannot run inside a transaction block
ROLLBACK;
VACUUM missing;
> ERROR 42P01: relation "missing" does not exist
VACUUM nowhere.t;
> ERROR 3F000: schema "nowhere" does not exist
VACUUM a_view, t_pkey;
> WARNING 01000: skipping "a_view" --- cannot vacuum non-tables or special system tables
> WARNING 01000: skipping "t_pkey" --- cannot vacuum non-tables or special system tables
ANALYZE a_view;
> WARNING 01000: skipping "a_view" --- cannot analyze non-tables or special system tables
VACUUM ANALYZE a_view;
> WARNING 01000: skipping "a_view" --- cannot vacuum non-tables or special system tables
VACUUM t (id);
> ERROR 0A000: ANALYZE option must be specified when a column list is provided
ANALYZE t (nope);
> ERROR 42703: column "nope" of relation "t" does not exist
ANALYZE t (id, id);
> ERROR 42701: column "id" of relation "t" appears more than once
VACUUM (nope) t;
> ERROR 42601: unrecognized VACUUM option "nope"
> POSITION: 9
ANALYZE (FULL) t;
> ERROR 42601: unrecognized ANALYZE option "full"
> POSITION: 10
VACUUM (FULL maybe) t;
> ERROR 42601: full requires a Boolean value
VACUUM (INDEX_CLEANUP maybe) t;
> ERROR 42601: index_cleanup requires a Boolean value
VACUUM (PARALLEL) t;
> ERROR 42601: parallel option requires a value between 0 and 1024
> POSITION: 9
VACUUM (PARALLEL 2000) t;
> ERROR 42601: parallel workers for vacuum must be between 0 and 1024
> POSITION: 9
VACUUM (PARALLEL x) t;
> ERROR 42601: parallel requires an integer value
VACUUM (FULL, PARALLEL 2) t;
> ERROR 0A000: VACUUM FULL cannot be performed in parallel
VACUUM (FULL, DISABLE_PAGE_SKIPPING) t;
> ERROR 0A000: VACUUM option DISABLE_PAGE_SKIPPING cannot be used with FULL
VACUUM (FULL, PROCESS_TOAST false) t;
> ERROR 0A000: PROCESS_TOAST required with VACUUM FULL
VACUUM (FULL, BUFFER_USAGE_LIMIT '1MB') t;
> ERROR 0A000: BUFFER_USAGE_LIMIT cannot be specified for VACUUM FULL
VACUUM (BUFFER_USAGE_LIMIT '1kB') t;
> ERROR 22023: BUFFER_USAGE_LIMIT option must be 0 or between 128 kB and 16777216 kB
VACUUM (BUFFER_USAGE_LIMIT) t;
> ERROR 42601: buffer_usage_limit requires a parameter
VACUUM (ONLY_DATABASE_STATS) t;
> ERROR 0A000: ONLY_DATABASE_STATS cannot be specified with a list of tables
VACUUM (ONLY_DATABASE_STATS, FREEZE);
> ERROR 0A000: ONLY_DATABASE_STATS cannot be specified with other VACUUM options
VACUUM (ONLY_DATABASE_STATS);
VACUUM (PARALLEL 2, BUFFER_USAGE_LIMIT 256, SKIP_DATABASE_STATS, DISABLE_PAGE_SKIPPING, PROCESS_MAIN false) t;

-- CLUSTER orders the rows by an index, and remembers which.
CLUSTER t;
> ERROR 42704: there is no previously clustered index for table "t"
CREATE INDEX t_v ON t (v DESC);
CLUSTER t USING t_v;
SELECT ctid, * FROM t;
> ctid | id | v
> (0,1) | 8 | 8
> (0,2) | 7 | 7
> (0,3) | 6 | 6
> (0,4) | 5 | 5
> (0,5) | 4 | 4
UPDATE t SET v = 100 WHERE id = 4;
> (1)
CLUSTER t;
SELECT ctid, * FROM t;
> ctid | id | v
> (0,1) | 4 | 100
> (0,2) | 8 | 8
> (0,3) | 7 | 7
> (0,4) | 6 | 6
> (0,5) | 5 | 5
CLUSTER t USING t_pkey;
SELECT indexrelid::regclass, indisclustered FROM pg_index WHERE indrelid = 't'::regclass ORDER BY 1;
> indexrelid | indisclustered
> t_pkey | t
> t_v | f
INSERT INTO t VALUES (1, 1);
> (1)
CLUSTER;
SELECT ctid, * FROM t;
> ctid | id | v
> (0,1) | 1 | 1
> (0,2) | 4 | 100
> (0,3) | 5 | 5
> (0,4) | 6 | 6
> (0,5) | 7 | 7
> (0,6) | 8 | 8
CREATE INDEX t_part ON t (v) WHERE v > 0;
CLUSTER t USING t_part;
> ERROR 0A000: cannot cluster on partial index "t_part"
CLUSTER t USING missing;
> ERROR 42704: index "missing" for table "t" does not exist
CLUSTER wide USING t_v;
> ERROR 42809: "t_v" is not an index for table "wide"
CLUSTER t USING wide;
> ERROR 42809: "wide" is not an index
CLUSTER a_view;
> ERROR 42809: "a_view" is not a table or materialized view
CLUSTER (nope) t;
> ERROR 42601: unrecognized CLUSTER option "nope"
> POSITION: 10
BEGIN;
CLUSTER t USING t_v;
CLUSTER;
> ERROR 25001: CLUSTER cannot run inside a transaction block
ROLLBACK;
SELECT ctid, * FROM t;
> ctid | id | v
> (0,1) | 1 | 1
> (0,2) | 4 | 100
> (0,3) | 5 | 5
> (0,4) | 6 | 6
> (0,5) | 7 | 7
> (0,6) | 8 | 8

-- All need MAINTAIN.
CREATE ROLE vacuum_guest;
SET ROLE vacuum_guest;
VACUUM t;
> WARNING 01000: permission denied to vacuum "t", skipping it
ANALYZE t;
> WARNING 01000: permission denied to analyze "t", skipping it
VACUUM ANALYZE t;
> WARNING 01000: permission denied to vacuum "t", skipping it
CLUSTER t;
> ERROR 42501: permission denied for table t
RESET ROLE;
GRANT MAINTAIN ON t TO vacuum_guest;
SET ROLE vacuum_guest;
VACUUM FULL ANALYZE t;
CLUSTER t;
RESET ROLE;
DROP TABLE t CASCADE;
> NOTICE 00000: drop cascades to view a_view
DROP ROLE vacuum_guest;
