CREATE TABLE t (id int PRIMARY KEY, v int);
CREATE TABLE child (id int REFERENCES t);
CREATE VIEW indexes AS
SELECT indexrelid::regclass::text AS name, indislive, indisready, indisvalid, indisclustered
FROM pg_index WHERE indrelid = 't'::regclass ORDER BY 1;
INSERT INTO t VALUES (1, 1), (2, 1);
> (2)

-- A concurrent build that fails leaves an invalid index.
CREATE UNIQUE INDEX CONCURRENTLY t_v ON t (v);
> ERROR 23505: could not create unique index "t_v"
> DETAIL: Key (v)=(1) is duplicated.
> NAMES: public, t, t_v
SELECT * FROM indexes;
> name | indislive | indisready | indisvalid | indisclustered
> t_pkey | t | t | t | f
> t_v | t | f | f | f
CREATE UNIQUE INDEX CONCURRENTLY IF NOT EXISTS t_v ON t (v);
> NOTICE 42P07: relation "t_v" already exists, skipping
CLUSTER t USING t_v;
> ERROR 0A000: cannot cluster on invalid index "t_v"
REINDEX TABLE CONCURRENTLY t;
> WARNING 55000: skipping reindex of invalid index "public.t_v"
> HINT: Use DROP INDEX or REINDEX INDEX.
REINDEX INDEX CONCURRENTLY t_v;
> ERROR 23505: could not create unique index "t_v_ccnew"
> DETAIL: Key (v)=(1) is duplicated.
> NAMES: public, t, t_v_ccnew
SELECT * FROM indexes;
> name | indislive | indisready | indisvalid | indisclustered
> t_pkey | t | t | t | f
> t_v | t | f | f | f
> t_v_ccnew | t | f | f | f
DROP INDEX CONCURRENTLY t_v_ccnew;

-- A rewrite leaves it invalid. REINDEX mends it once the rows allow.
VACUUM FULL t;
SELECT * FROM indexes;
> name | indislive | indisready | indisvalid | indisclustered
> t_pkey | t | t | t | f
> t_v | t | f | f | f
REINDEX INDEX t_v;
> ERROR 23505: could not create unique index "t_v"
> DETAIL: Key (v)=(1) is duplicated.
> NAMES: public, t, t_v
UPDATE t SET v = id;
> (2)
REINDEX TABLE t;
SELECT * FROM indexes;
> name | indislive | indisready | indisvalid | indisclustered
> t_pkey | t | t | t | f
> t_v | t | t | t | f
INSERT INTO t VALUES (3, 1);
> ERROR 23505: duplicate key value violates unique constraint "t_v"
> DETAIL: Key (v)=(1) already exists.
> NAMES: public, t, t_v

-- Constraints, foreign keys, comments and the mark of CLUSTER move to the new index.
CLUSTER t USING t_pkey;
COMMENT ON INDEX t_pkey IS 'kept';
REINDEX (CONCURRENTLY) TABLE t;
SELECT * FROM indexes;
> name | indislive | indisready | indisvalid | indisclustered
> t_pkey | t | t | t | t
> t_v | t | t | t | f
SELECT conname, conindid::regclass FROM pg_constraint WHERE contype IN ('p', 'f') AND conrelid >= 16384 ORDER BY 1;
> conname | conindid
> child_id_fkey | t_pkey
> t_pkey | t_pkey
SELECT obj_description('t_pkey'::regclass, 'pg_class');
> obj_description
> kept
INSERT INTO t VALUES (1, 9);
> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
> DETAIL: Key (id)=(1) already exists.
> NAMES: public, t, t_pkey
INSERT INTO child VALUES (9);
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_id_fkey"
> DETAIL: Key (id)=(9) is not present in table "t".
> NAMES: public, child, child_id_fkey
REINDEX SCHEMA public;
REINDEX SCHEMA CONCURRENTLY public;
REINDEX DATABASE;
SELECT * FROM indexes;
> name | indislive | indisready | indisvalid | indisclustered
> t_pkey | t | t | t | t
> t_v | t | t | t | f

-- What is refused.
BEGIN;
REINDEX TABLE t;
CREATE INDEX CONCURRENTLY ON t (v);
> ERROR 25001: CREATE INDEX CONCURRENTLY cannot run inside a transaction block
ROLLBACK;
BEGIN;
REINDEX INDEX CONCURRENTLY t_v;
> ERROR 25001: REINDEX CONCURRENTLY cannot run inside a transaction block
ROLLBACK;
BEGIN;
REINDEX SCHEMA public;
> ERROR 25001: REINDEX SCHEMA cannot run inside a transaction block
ROLLBACK;
BEGIN;
DROP INDEX CONCURRENTLY t_v;
> ERROR 25001: DROP INDEX CONCURRENTLY cannot run inside a transaction block
ROLLBACK;
DROP INDEX CONCURRENTLY t_pkey;
> ERROR 2BP01: cannot drop index t_pkey because constraint t_pkey on table t requires it
> HINT: You can drop constraint t_pkey on table t instead.
DROP INDEX CONCURRENTLY t_v, t_pkey;
> ERROR 0A000: DROP INDEX CONCURRENTLY does not support dropping multiple objects
DROP INDEX CONCURRENTLY t_v CASCADE;
> ERROR 0A000: DROP INDEX CONCURRENTLY does not support CASCADE
DROP INDEX CONCURRENTLY IF EXISTS missing;
> NOTICE 00000: index "missing" does not exist, skipping
REINDEX INDEX t;
> ERROR 42809: "t" is not an index
REINDEX TABLE t_v;
> ERROR 42809: "t_v" is not a table or materialized view
REINDEX TABLE indexes;
> ERROR 42809: "indexes" is not a table or materialized view
REINDEX INDEX missing;
> ERROR 42P01: relation "missing" does not exist
REINDEX SCHEMA missing;
> ERROR 3F000: schema "missing" does not exist
REINDEX DATABASE another;
> ERROR 0A000: can only reindex the currently open database
REINDEX SYSTEM CONCURRENTLY;
> ERROR 0A000: cannot reindex system catalogs concurrently
REINDEX TABLE CONCURRENTLY pg_class;
> ERROR 0A000: cannot reindex system catalogs concurrently
REINDEX (nope) TABLE t;
> ERROR 42601: unrecognized REINDEX option "nope"
> POSITION: 10
REINDEX (TABLESPACE nope) TABLE t;
> ERROR 42704: tablespace "nope" does not exist
REINDEX TABLE child;
> NOTICE 00000: table "child" has no indexes to reindex
REINDEX TABLE CONCURRENTLY child;
> NOTICE 00000: table "child" has no indexes that can be reindexed concurrently

-- No other session can use a temporary table, so it needs no phases.
CREATE TEMP TABLE mine (id int);
CREATE INDEX CONCURRENTLY mine_id ON mine (id);
REINDEX TABLE CONCURRENTLY mine;
DROP INDEX CONCURRENTLY mine_id;

CREATE ROLE reindex_guest;
SET ROLE reindex_guest;
REINDEX TABLE t;
> ERROR 42501: permission denied for table t
REINDEX INDEX t_v;
> ERROR 42501: permission denied for index t_v
REINDEX SCHEMA public;
> ERROR 42501: must be owner of schema public
DROP INDEX CONCURRENTLY t_v;
> ERROR 42501: must be owner of index t_v
RESET ROLE;
DROP ROLE reindex_guest;
DROP INDEX CONCURRENTLY t_v;
SELECT * FROM indexes;
> name | indislive | indisready | indisvalid | indisclustered
> t_pkey | t | t | t | t
