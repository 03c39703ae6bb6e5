CREATE TABLE t (id serial PRIMARY KEY, a int, b text, c int NOT NULL DEFAULT 0);
CREATE INDEX t_mixed ON t (a, lower(b)) INCLUDE (c);
CREATE INDEX t_partial ON t (a) WHERE a > 0;
CREATE UNIQUE INDEX t_a ON t (a);
CREATE UNIQUE INDEX t_c ON t (c);
CREATE VIEW v AS SELECT id, a FROM t;
CREATE MATERIALIZED VIEW m AS SELECT 1 AS one;
> (1)
CREATE SEQUENCE s;
CREATE SCHEMA other;

-- Each statement and action suits some kinds of relation.
ALTER TABLE nothing ADD a int;
> ERROR 42P01: relation "nothing" does not exist
ALTER TABLE nowhere.t ADD a int;
> ERROR 3F000: schema "nowhere" does not exist
ALTER TABLE IF EXISTS nowhere.t ADD a int;
> NOTICE 00000: relation "t" does not exist, skipping
ALTER SEQUENCE IF EXISTS nothing RESTART;
> NOTICE 00000: relation "nothing" does not exist, skipping
ALTER INDEX IF EXISTS nothing RENAME TO x;
> NOTICE 00000: relation "nothing" does not exist, skipping
ALTER VIEW t RENAME TO x;
> ERROR 42809: "t" is not a view
ALTER INDEX t SET (fillfactor = 50);
> ERROR 42809: "t" is not an index
ALTER SEQUENCE t RESTART;
> ERROR 42809: cannot open relation "t"
> DETAIL: This operation is not supported for tables.
ALTER SEQUENCE t RENAME TO x;
> ERROR 42809: "t" is not a sequence
ALTER MATERIALIZED VIEW v SET SCHEMA other;
> ERROR 42809: "v" is not a materialized view
ALTER TABLE v ADD x int;
> ERROR 42809: ALTER action ADD COLUMN cannot be performed on relation "v"
> DETAIL: This operation is not supported for views.
ALTER TABLE m DROP one;
> ERROR 42809: ALTER action DROP COLUMN cannot be performed on relation "m"
> DETAIL: This operation is not supported for materialized views.
ALTER TABLE s ALTER last_value SET DEFAULT 1;
> ERROR 42809: ALTER action ALTER COLUMN ... SET DEFAULT cannot be performed on relation "s"
> DETAIL: This operation is not supported for sequences.
ALTER TABLE s RENAME last_value TO x;
> ERROR 42809: cannot rename columns of relation "s"
> DETAIL: This operation is not supported for sequences.
ALTER TABLE t_a ALTER a SET NOT NULL;
> ERROR 42809: ALTER action ALTER COLUMN ... SET NOT NULL cannot be performed on relation "t_a"
> DETAIL: This operation is not supported for indexes.
ALTER TABLE v SET UNLOGGED;
> ERROR 42809: ALTER action SET UNLOGGED cannot be performed on relation "v"
> DETAIL: This operation is not supported for views.
ALTER TABLE pg_class ADD x int;
> ERROR 42501: permission denied: "pg_class" is a system catalog
ALTER VIEW v ALTER a SET DEFAULT 9;
INSERT INTO v DEFAULT VALUES RETURNING *;
> id | a
> 1 | 9

-- Names and schemas.
ALTER TABLE t RENAME TO v;
> ERROR 42P07: relation "v" already exists
ALTER INDEX t RENAME TO u;
ALTER TABLE t_a SET SCHEMA other;
> ERROR 42809: cannot change schema of index "t_a"
> HINT: Change the schema of the table instead.
ALTER SEQUENCE t_id_seq SET SCHEMA other;
> ERROR 0A000: cannot move an owned sequence into another schema
> DETAIL: Sequence "t_id_seq" is linked to table "u".
ALTER TABLE u SET SCHEMA nowhere;
> ERROR 3F000: schema "nowhere" does not exist
ALTER TABLE u SET SCHEMA pg_temp;
> ERROR 0A000: cannot move objects into or out of temporary schemas
ALTER TABLE u SET SCHEMA public;
CREATE TABLE other.t_c ();
ALTER TABLE u SET SCHEMA other;
> ERROR 42P07: relation "t_c" already exists in schema "other"
DROP TABLE other.t_c;
ALTER TABLE u SET SCHEMA other;
SELECT to_regclass('u'), 'other.u'::regclass, 'other.t_pkey'::regclass, 'other.t_id_seq'::regclass, * FROM v;
> to_regclass | regclass | regclass | regclass | id | a
> NULL | other.u | other.t_pkey | other.t_id_seq | 1 | 9
ALTER TABLE other.u SET SCHEMA public;
ALTER TABLE u RENAME TO t;
CREATE TEMP TABLE scratch ();
ALTER TABLE scratch SET SCHEMA public;
> ERROR 0A000: cannot move objects into or out of temporary schemas

-- Options and statistics.
ALTER TABLE t SET (fillfactor = 70, autovacuum_enabled = off), SET (fillfactor = 60), RESET (autovacuum_enabled);
ALTER INDEX t_a SET (fillfactor = 80);
ALTER VIEW v SET (security_barrier);
SELECT relname, reloptions FROM pg_class WHERE relname IN ('t', 't_a', 'v') ORDER BY 1;
> relname | reloptions
> t | {fillfactor=60}
> t_a | {fillfactor=80}
> v | {security_barrier=true}
ALTER TABLE t SET (fillfactor = 5);
> ERROR 22023: value 5 out of bounds for option "fillfactor"
> DETAIL: Valid values are between "10" and "100".
ALTER TABLE t SET (nothing = 5);
> ERROR 22023: unrecognized parameter "nothing"
ALTER TABLE t RESET (fillfactor = 5);
> ERROR 42601: RESET must not include values for parameters
ALTER TABLE t ALTER a SET STATISTICS 20000, ALTER b SET STORAGE EXTERNAL, ALTER b SET (n_distinct = 4);
> WARNING 22023: lowering statistics target to 10000
SELECT attname, attstattarget, attstorage, attoptions FROM pg_attribute WHERE attrelid = 't'::regclass AND attnum IN (2, 3) ORDER BY 1;
> attname | attstattarget | attstorage | attoptions
> a | 10000 | p | NULL
> b | NULL | e | {n_distinct=4}
ALTER TABLE t ALTER a SET STATISTICS -2;
> ERROR 22023: statistics target -2 is too low
ALTER TABLE t ALTER a SET STORAGE EXTERNAL;
> ERROR 0A000: column data type integer can only have storage PLAIN
ALTER TABLE t ALTER a SET COMPRESSION pglz;
> ERROR 0A000: column data type integer does not support compression
ALTER TABLE t ALTER 1 SET STATISTICS 5;
> ERROR 0A000: cannot refer to non-index column by number
ALTER INDEX t_mixed ALTER 1 SET STATISTICS 5;
> ERROR 0A000: cannot alter statistics on non-expression column "a" of index "t_mixed"
> HINT: Alter statistics on table column instead.
ALTER INDEX t_mixed ALTER 2 SET STATISTICS 5;
ALTER INDEX t_mixed ALTER 3 SET STATISTICS 5;
> ERROR 0A000: cannot alter statistics on included column "c" of index "t_mixed"
ALTER INDEX t_mixed ALTER 4 SET STATISTICS 5;
> ERROR 42703: column number 4 of relation "t_mixed" does not exist
ALTER TABLE t SET TABLESPACE nowhere;
> ERROR 42704: tablespace "nowhere" does not exist

-- Clustering and replica identity.
ALTER TABLE t CLUSTER ON nothing;
> ERROR 42704: index "nothing" for table "t" does not exist
ALTER TABLE t CLUSTER ON v;
> ERROR 42809: "v" is not an index
ALTER TABLE m CLUSTER ON t_a;
> ERROR 42809: "t_a" is not an index for table "m"
ALTER TABLE t CLUSTER ON t_partial;
> ERROR 0A000: cannot cluster on partial index "t_partial"
ALTER TABLE t CLUSTER ON t_c, CLUSTER ON t_a;
ALTER TABLE t REPLICA IDENTITY USING INDEX t_mixed;
> ERROR 42809: cannot use non-unique index "t_mixed" as replica identity
ALTER TABLE t REPLICA IDENTITY USING INDEX t_a;
> ERROR 42809: index "t_a" cannot be used as replica identity because column "a" is nullable
ALTER TABLE t REPLICA IDENTITY USING INDEX t_c;
ALTER TABLE t ALTER c DROP NOT NULL;
> ERROR 42P16: column "c" is in index used as replica identity
SELECT indexrelid::regclass, indisclustered, indisreplident FROM pg_index WHERE indrelid = 't'::regclass ORDER BY 1;
> indexrelid | indisclustered | indisreplident
> t_pkey | f | f
> t_mixed | f | f
> t_partial | f | f
> t_a | t | f
> t_c | f | t
ALTER TABLE t SET WITHOUT CLUSTER, REPLICA IDENTITY FULL;
SELECT relreplident, (SELECT bool_or(indisclustered) FROM pg_index WHERE indrelid = c.oid) FROM pg_class c WHERE relname = 't';
> relreplident | bool_or
> f | f

-- Persistence.
CREATE TABLE child (t int REFERENCES t);
ALTER TABLE t SET UNLOGGED;
> ERROR 42P16: could not change table "t" to unlogged because it references logged table "child"
> NAMES: public, t, child_t_fkey
ALTER TABLE child SET UNLOGGED, SET LOGGED;
> ERROR 0A000: cannot change persistence setting twice
ALTER TABLE child SET UNLOGGED;
ALTER TABLE t SET UNLOGGED;
ALTER SEQUENCE s SET UNLOGGED;
ALTER TABLE child SET LOGGED;
> ERROR 42P16: could not change table "child" to logged because it references unlogged table "t"
> NAMES: public, child, child_t_fkey
SELECT relname, relpersistence FROM pg_class WHERE relname IN ('t', 't_pkey', 't_id_seq', 's') ORDER BY 1;
> relname | relpersistence
> s | u
> t | u
> t_id_seq | u
> t_pkey | u

-- Only the owner may alter, and needs CREATE on the schema to rename or move.
CREATE ROLE alter_relations_user;
SET ROLE alter_relations_user;
ALTER TABLE t ADD x int;
> ERROR 42501: must be owner of table t
ALTER INDEX t_a RENAME TO x;
> ERROR 42501: must be owner of index t_a
ALTER SEQUENCE s RESTART;
> ERROR 42501: must be owner of sequence s
RESET ROLE;
ALTER TABLE t OWNER TO alter_relations_user;
SET ROLE alter_relations_user;
ALTER TABLE t ADD x int;
ALTER TABLE t RENAME TO x;
> ERROR 42501: permission denied for schema public
ALTER TABLE t SET SCHEMA other;
> ERROR 42501: permission denied for schema other
ALTER TABLE t ADD UNIQUE (x);
> ERROR 42501: permission denied for schema public
ALTER TABLE t ADD y serial;
> ERROR 42501: permission denied for schema public
ALTER TABLE t ALTER a TYPE bigint;
> ERROR 0A000: cannot alter type of a column used by a view or rule
> DETAIL: rule _RETURN on view v depends on column "a"
ALTER TABLE t ALTER c TYPE bigint;
ALTER TABLE t ADD FOREIGN KEY (x) REFERENCES t NOT VALID;
RESET ROLE;
DROP TABLE t CASCADE;
> NOTICE 00000: drop cascades to 2 other objects
> DETAIL: drop cascades to view v
> drop cascades to constraint child_t_fkey on table child
DROP ROLE alter_relations_user;
