CREATE VIEW keys AS SELECT conrelid::regclass::text AS "table", conname, contype, conislocal, coninhcount, convalidated, condeferrable,
  (SELECT conname FROM pg_constraint p WHERE p.oid = c.conparentid) AS parent FROM pg_constraint c WHERE connamespace = 'public'::regnamespace ORDER BY 1, 2;
CREATE VIEW indexes AS SELECT indexrelid::regclass::text AS index, relkind, indisvalid, inhparent::regclass FROM pg_index
  JOIN pg_class ON oid = indexrelid LEFT JOIN pg_inherits ON inhrelid = oid WHERE relnamespace = 'public'::regnamespace ORDER BY 1;
CREATE TABLE log (day int NOT NULL, what varchar(9) CONSTRAINT said CHECK (what <> '')) PARTITION BY RANGE (day);
CREATE TABLE log_1 PARTITION OF log FOR VALUES FROM (-1) TO (10) PARTITION BY LIST (what);
CREATE TABLE log_1a PARTITION OF log_1 FOR VALUES IN ('b', 'a', NULL);
CREATE TABLE log_1z PARTITION OF log_1 DEFAULT;
CREATE TABLE log_rest PARTITION OF log DEFAULT;
INSERT INTO log VALUES (1, 'a'), (2, 'x'), (25, 'x');
> (3)
-- Attaching.
CREATE TABLE spare (what text, extra int);
ALTER TABLE spare ATTACH PARTITION log DEFAULT;
> ERROR 42809: ALTER action ATTACH PARTITION cannot be performed on relation "spare"
> DETAIL: This operation is not supported for tables.
ALTER TABLE log ATTACH PARTITION keys FOR VALUES FROM (10) TO (20);
> ERROR 42809: ALTER action ATTACH PARTITION cannot be performed on relation "keys"
> DETAIL: This operation is not supported for views.
ALTER TABLE log ATTACH PARTITION log_1a FOR VALUES FROM (10) TO (20);
> ERROR 42809: "log_1a" is already a partition
ALTER TABLE log_1 ATTACH PARTITION log FOR VALUES IN ('q');
> ERROR 42P07: circular inheritance not allowed
> DETAIL: "log_1" is already a child of "log".
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (10) TO (20);
> ERROR 42804: table "spare" contains column "extra" not found in parent "log"
> DETAIL: The new partition may contain only the columns present in parent.
ALTER TABLE spare DROP extra;
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (10) TO (20);
> ERROR 42804: child table is missing column "day"
ALTER TABLE spare ADD day int;
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (10) TO (20);
> ERROR 42804: column "day" in child table "spare" must be marked NOT NULL
ALTER TABLE spare ALTER day SET NOT NULL;
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (10) TO (20);
> ERROR 42804: child table "spare" has different type for column "what"
ALTER TABLE spare ALTER what TYPE varchar(9);
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (10) TO (20);
> ERROR 42804: child table is missing constraint "said"
ALTER TABLE spare ADD CONSTRAINT said CHECK (what <> 'x');
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (10) TO (20);
> ERROR 42804: child table "spare" has different definition for check constraint "said"
ALTER TABLE spare DROP CONSTRAINT said, ADD CONSTRAINT said CHECK (what <> '') NOT VALID;
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (10) TO (20);
> ERROR 42P17: constraint "said" conflicts with NOT VALID constraint on child table "spare"
ALTER TABLE spare VALIDATE CONSTRAINT said;
INSERT INTO spare VALUES ('s', 15);
> (1)
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (5) TO (20);
> ERROR 42P17: partition "spare" would overlap partition "log_1"
> POSITION: 57
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (10) TO (15);
> ERROR 23514: partition constraint of relation "spare" is violated by some row
> NAMES: public, spare
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (10) TO (30);
> ERROR 23514: updated partition constraint for default partition "log_rest" would be violated by some row
> NAMES: public, log_rest
ALTER TABLE spare ADD CHECK (day >= 10 AND day < 19);
SET client_min_messages = debug1;
ALTER TABLE log ATTACH PARTITION spare FOR VALUES FROM (10) TO (20);
> DEBUG 00000: partition constraint for table "spare" is implied by existing constraints
> DEBUG 00000: verifying table "log_rest"
RESET client_min_messages;
SELECT * FROM keys;
> table | conname | contype | conislocal | coninhcount | convalidated | condeferrable | parent
> log | log_day_not_null | n | t | 0 | t | f | NULL
> log | said | c | t | 0 | t | f | NULL
> log_1 | log_day_not_null | n | f | 1 | t | f | NULL
> log_1 | said | c | f | 1 | t | f | NULL
> log_1a | log_day_not_null | n | f | 1 | t | f | NULL
> log_1a | said | c | f | 1 | t | f | NULL
> log_1z | log_day_not_null | n | f | 1 | t | f | NULL
> log_1z | said | c | f | 1 | t | f | NULL
> log_rest | log_day_not_null | n | f | 1 | t | f | NULL
> log_rest | said | c | f | 1 | t | f | NULL
> spare | said | c | f | 1 | t | f | NULL
> spare | spare_day_check | c | t | 0 | t | f | NULL
> spare | spare_day_not_null | n | f | 1 | t | f | NULL
SELECT relname, relkind, relispartition, relhassubclass, pg_get_partkeydef(oid), pg_get_expr(relpartbound, oid), pg_get_partition_constraintdef(oid)
  FROM pg_class WHERE relname ~ '^(log|spare)' ORDER BY 1;
> relname | relkind | relispartition | relhassubclass | pg_get_partkeydef | pg_get_expr | pg_get_partition_constraintdef
> log | p | f | t | RANGE (day) | NULL | NULL
> log_1 | p | t | t | LIST (what) | FOR VALUES FROM ('-1') TO (10) | ((day IS NOT NULL) AND (day >= '-1'::integer) AND (day < 10))
> log_1a | r | t | f | NULL | FOR VALUES IN ('b', 'a', NULL) | ((day IS NOT NULL) AND (day >= '-1'::integer) AND (day < 10) AND ((what IS NULL) OR ((what)::text = ANY (ARRAY['b'::character varying(9), 'a'::character varying(9)]))))
> log_1z | r | t | f | NULL | DEFAULT | ((day IS NOT NULL) AND (day >= '-1'::integer) AND (day < 10) AND (NOT ((what IS NULL) OR ((what)::text = ANY (ARRAY['a'::character varying(9), 'b'::character varying(9)])))))
> log_rest | r | t | f | NULL | DEFAULT | (NOT ((day IS NOT NULL) AND (((day >= '-1'::integer) AND (day < 10)) OR ((day >= 10) AND (day < 20)))))
> spare | r | t | f | NULL | FOR VALUES FROM (10) TO (20) | ((day IS NOT NULL) AND (day >= 10) AND (day < 20))
SELECT partrelid::regclass, partstrat, partnatts, partdefid::regclass, partattrs FROM pg_partitioned_table ORDER BY 1;
> partrelid | partstrat | partnatts | partdefid | partattrs
> log | r | 1 | log_rest | 1
> log_1 | l | 1 | log_1z | 2
SELECT * FROM pg_partition_tree('log');
> relid | parentrelid | isleaf | level
> log | NULL | f | 0
> log_1 | log | f | 1
> log_rest | log | t | 1
> spare | log | t | 1
> log_1a | log_1 | t | 2
> log_1z | log_1 | t | 2
SELECT *, pg_partition_root(relid) FROM pg_partition_ancestors('log_1a');
> relid | pg_partition_root
> log_1a | log
> log_1 | log
> log | log
SELECT pg_partition_root('keys'), (SELECT count(*) FROM pg_partition_tree('keys')), pg_relation_size('log');
> pg_partition_root | count | pg_relation_size
> NULL | 0 | 0
-- Indexes.
CREATE INDEX own ON spare (what DESC);
CREATE INDEX log_what ON log (what);
CREATE INDEX CONCURRENTLY ON log (day);
> ERROR 0A000: cannot create index on partitioned table "log" concurrently
CREATE UNIQUE INDEX ON log (day);
> ERROR 0A000: unique constraint on partitioned table must include all partitioning columns
> DETAIL: UNIQUE constraint on table "log_1" lacks column "what" which is part of the partition key.
CREATE UNIQUE INDEX log_once ON ONLY log (day, what);
CREATE UNIQUE INDEX log_1_once ON ONLY log_1 (day, what);
CREATE UNIQUE INDEX log_1a_once ON log_1a (day, what);
CREATE UNIQUE INDEX log_1z_once ON log_1z (day, what);
CREATE UNIQUE INDEX log_rest_once ON log_rest (day, what);
CREATE UNIQUE INDEX spare_once ON spare (day, what);
CREATE INDEX unlike ON spare (day, what);
ALTER INDEX log_once ATTACH PARTITION unlike;
> ERROR 42P17: cannot attach index "unlike" as a partition of index "log_once"
> DETAIL: The index definitions do not match.
ALTER INDEX log_once ATTACH PARTITION own;
> ERROR 55000: cannot attach index "own" as a partition of index "log_once"
> DETAIL: Index "own" is already attached to another index.
ALTER INDEX log_once ATTACH PARTITION log_1a_once;
> ERROR 55000: cannot attach index "log_1a_once" as a partition of index "log_once"
> DETAIL: Index "log_1a_once" is not an index on any partition of table "log".
ALTER INDEX log_once ATTACH PARTITION spare;
> ERROR 42P17: "spare" is not an index
ALTER INDEX own ATTACH PARTITION unlike;
> ERROR 42809: ALTER action ATTACH PARTITION cannot be performed on relation "own"
> DETAIL: This operation is not supported for indexes.
ALTER INDEX log_once ATTACH PARTITION spare_once;
ALTER INDEX log_once ATTACH PARTITION unlike;
> ERROR 55000: cannot attach index "unlike" as a partition of index "log_once"
> DETAIL: Another index is already attached for partition "spare".
ALTER INDEX log_once ATTACH PARTITION log_rest_once;
ALTER INDEX log_once ATTACH PARTITION log_1_once;
ALTER INDEX log_1_once ATTACH PARTITION log_1a_once;
SELECT * FROM indexes;
> index | relkind | indisvalid | inhparent
> log_1_once | I | f | log_once
> log_1_what_idx | I | t | log_what
> log_1a_once | i | t | log_1_once
> log_1a_what_idx | i | t | log_1_what_idx
> log_1z_once | i | t | NULL
> log_1z_what_idx | i | t | log_1_what_idx
> log_once | I | f | NULL
> log_rest_once | i | t | log_once
> log_rest_what_idx | i | t | log_what
> log_what | I | t | NULL
> own | i | t | log_what
> spare_once | i | t | log_once
> unlike | i | t | NULL
ALTER INDEX log_1_once ATTACH PARTITION log_1z_once;
SELECT index FROM indexes WHERE NOT indisvalid;
> index
SELECT pg_get_indexdef('log_once'::regclass);
> pg_get_indexdef
> CREATE UNIQUE INDEX log_once ON ONLY public.log USING btree (day, what)
DROP INDEX own;
> ERROR 2BP01: cannot drop index own because index log_what requires it
> HINT: You can drop index log_what instead.
DROP INDEX CONCURRENTLY log_what;
> ERROR 0A000: cannot drop partitioned index "log_what" concurrently
DROP INDEX log_what, unlike;
-- Columns and constraints.
ALTER TABLE ONLY log ADD n int;
> ERROR 42P16: column must be added to child tables too
ALTER TABLE spare ADD n int;
> ERROR 42809: cannot add column to a partition
ALTER TABLE log ADD n int NOT NULL DEFAULT 4 CHECK (n > 0), ADD id serial, ADD m int GENERATED ALWAYS AS (day + 1) STORED;
ALTER TABLE log ALTER n TYPE numeric USING n + day / 2.0, ALTER n SET DEFAULT 9;
ALTER TABLE log ALTER day TYPE bigint;
> ERROR 42P16: cannot alter column "day" because it is part of the partition key of relation "log"
> POSITION: 23
ALTER TABLE log ALTER what TYPE text;
> ERROR 42P16: cannot alter column "what" because it is part of the partition key of relation "log_1"
> POSITION: 23
ALTER TABLE spare ALTER n TYPE int;
> ERROR 42P16: cannot alter inherited column "n"
> POSITION: 25
ALTER TABLE ONLY log ALTER n TYPE int;
> ERROR 42P16: type of inherited column "n" must be changed in child tables too
ALTER TABLE log DROP what;
> ERROR 42P16: cannot drop column "what" because it is part of the partition key of relation "log_1"
ALTER TABLE spare DROP n;
> ERROR 42P16: cannot drop inherited column "n"
ALTER TABLE ONLY log DROP n;
> ERROR 42P16: cannot drop column from only the partitioned table when partitions exist
> HINT: Do not specify the ONLY keyword.
ALTER TABLE spare RENAME n TO k;
> ERROR 42P16: cannot rename inherited column "n"
ALTER TABLE ONLY log RENAME n TO k;
> ERROR 42P16: inherited column "n" must be renamed in child tables too
ALTER TABLE log RENAME n TO k;
ALTER TABLE spare ALTER k DROP NOT NULL;
> ERROR 42P16: column "k" is marked NOT NULL in parent table
ALTER TABLE spare DROP CONSTRAINT said;
> ERROR 42P16: cannot drop inherited constraint "said" of relation "spare"
ALTER TABLE spare RENAME CONSTRAINT said TO told;
> ERROR 42P16: cannot rename inherited constraint "said"
ALTER TABLE log RENAME CONSTRAINT said TO told;
ALTER TABLE ONLY log ADD CHECK (k < 5);
> ERROR 42P16: constraint must be added to child tables too
ALTER TABLE log ADD CHECK (k < 5);
> ERROR 23514: check constraint "log_k_check" of relation "log_1z" is violated by some row
> NAMES: public, log_1z, log_k_check
ALTER TABLE ONLY log ALTER what SET NOT NULL;
> ERROR 42P16: constraint must be added to child tables too
> HINT: Do not specify the ONLY keyword.
ALTER TABLE log SET (fillfactor = 50);
> ERROR 42809: cannot specify storage parameters for a partitioned table
> HINT: Specify storage parameters for its leaf partitions instead.
ALTER TABLE log SET UNLOGGED;
> ERROR 42809: ALTER action SET UNLOGGED cannot be performed on relation "log"
> DETAIL: This operation is not supported for partitioned tables.
ALTER TABLE spare NO INHERIT log;
> ERROR 42809: cannot change inheritance of a partition
INSERT INTO spare (day, what) VALUES (11, 't');
> (1)
SELECT tableoid::regclass, day, what, k, m FROM log;
> tableoid | day | what | k | m
> log_1a | 1 | a | 4.50000000000000000000 | 2
> log_1z | 2 | x | 5.00000000000000000000 | 3
> spare | 15 | s | 11.5000000000000000 | 16
> spare | 11 | t | 9 | 12
> log_rest | 25 | x | 16.5000000000000000 | 26
ALTER TABLE log ALTER k DROP NOT NULL, DROP id, DROP m, DROP CONSTRAINT told;
DROP INDEX log_once;
ALTER TABLE log ADD CONSTRAINT log_key PRIMARY KEY (day, what);
ALTER TABLE spare DROP CONSTRAINT spare_pkey;
> ERROR 42P16: cannot drop inherited constraint "spare_pkey" of relation "spare"
SELECT * FROM keys;
> table | conname | contype | conislocal | coninhcount | convalidated | condeferrable | parent
> log | log_day_not_null | n | t | 0 | t | f | NULL
> log | log_key | p | t | 0 | t | f | NULL
> log | log_n_check | c | t | 0 | t | f | NULL
> log | log_what_not_null | n | t | 0 | t | f | NULL
> log_1 | log_1_pkey | p | f | 1 | t | f | log_key
> log_1 | log_day_not_null | n | f | 1 | t | f | NULL
> log_1 | log_n_check | c | f | 1 | t | f | NULL
> log_1 | log_what_not_null | n | f | 1 | t | f | NULL
> log_1a | log_1a_pkey | p | f | 1 | t | f | log_1_pkey
> log_1a | log_day_not_null | n | f | 1 | t | f | NULL
> log_1a | log_n_check | c | f | 1 | t | f | NULL
> log_1a | log_what_not_null | n | f | 1 | t | f | NULL
> log_1z | log_1z_pkey | p | f | 1 | t | f | log_1_pkey
> log_1z | log_day_not_null | n | f | 1 | t | f | NULL
> log_1z | log_n_check | c | f | 1 | t | f | NULL
> log_1z | log_what_not_null | n | f | 1 | t | f | NULL
> log_rest | log_day_not_null | n | f | 1 | t | f | NULL
> log_rest | log_n_check | c | f | 1 | t | f | NULL
> log_rest | log_rest_pkey | p | f | 1 | t | f | log_key
> log_rest | log_what_not_null | n | f | 1 | t | f | NULL
> spare | log_n_check | c | f | 1 | t | f | NULL
> spare | log_what_not_null | n | f | 1 | t | f | NULL
> spare | spare_day_check | c | t | 0 | t | f | NULL
> spare | spare_day_not_null | n | f | 1 | t | f | NULL
> spare | spare_pkey | p | f | 1 | t | f | log_key
-- Foreign keys.
CREATE TABLE note (day int, what varchar(9), FOREIGN KEY (day, what) REFERENCES log ON UPDATE CASCADE) PARTITION BY HASH (day);
CREATE TABLE note_0 PARTITION OF note FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE note_1 (what varchar(9), day int);
INSERT INTO note_1 VALUES ('no', 3);
> (1)
ALTER TABLE note ATTACH PARTITION note_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
> ERROR 23503: insert or update on table "note_1" violates foreign key constraint "note_day_what_fkey"
> DETAIL: Key (day, what)=(3, no) is not present in table "log".
> NAMES: public, note_1, note_day_what_fkey
DELETE FROM note_1;
> (1)
ALTER TABLE note_1 ADD CONSTRAINT own_key FOREIGN KEY (day, what) REFERENCES log ON UPDATE CASCADE;
ALTER TABLE note ATTACH PARTITION note_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
SELECT * FROM keys WHERE contype = 'f';
> table | conname | contype | conislocal | coninhcount | convalidated | condeferrable | parent
> note | note_day_what_fkey | f | t | 0 | t | f | NULL
> note | note_day_what_fkey_1 | f | f | 1 | t | f | note_day_what_fkey
> note | note_day_what_fkey_2 | f | f | 1 | t | f | note_day_what_fkey_1
> note | note_day_what_fkey_3 | f | f | 1 | t | f | note_day_what_fkey_1
> note | note_day_what_fkey_4 | f | f | 1 | t | f | note_day_what_fkey
> note | note_day_what_fkey_5 | f | f | 1 | t | f | note_day_what_fkey
> note_0 | note_day_what_fkey | f | f | 1 | t | f | note_day_what_fkey
> note_1 | own_key | f | f | 1 | t | f | note_day_what_fkey
INSERT INTO note VALUES (1, 'a'), (15, 's');
> (2)
INSERT INTO note VALUES (1, 'b');
> ERROR 23503: insert or update on table "note_0" violates foreign key constraint "note_day_what_fkey"
> DETAIL: Key (day, what)=(1, b) is not present in table "log".
> NAMES: public, note_0, note_day_what_fkey
INSERT INTO note VALUES (3, 'b');
> ERROR 23503: insert or update on table "note_1" violates foreign key constraint "own_key"
> DETAIL: Key (day, what)=(3, b) is not present in table "log".
> NAMES: public, note_1, own_key
DELETE FROM log WHERE day = 1;
> ERROR 23503: update or delete on table "log_1a" violates foreign key constraint "note_day_what_fkey_2" on table "note"
> DETAIL: Key (day, what)=(1, a) is still referenced from table "note".
> NAMES: public, note, note_day_what_fkey_2
UPDATE log SET day = 40 WHERE day = 1;
> (1)
SELECT tableoid::regclass, * FROM note;
> tableoid | day | what
> note_1 | 15 | s
> note_1 | 40 | a
ALTER TABLE log DETACH PARTITION spare;
> ERROR 23503: removing partition "spare" violates foreign key constraint "note_day_what_fkey_4"
> DETAIL: Key (day, what)=(15, s) is still referenced from table "note".
> NAMES: public, note, note_day_what_fkey_4
DROP TABLE spare;
> ERROR 2BP01: cannot drop table spare because other objects depend on it
> DETAIL: constraint note_day_what_fkey on table note depends on table spare
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
TRUNCATE spare;
> ERROR 0A000: cannot truncate a table referenced in a foreign key constraint
> DETAIL: Table "note" references "spare".
> HINT: Truncate table "note" at the same time, or use TRUNCATE ... CASCADE.
ALTER TABLE note_1 DROP CONSTRAINT own_key;
> ERROR 42P16: cannot drop inherited constraint "own_key" of relation "note_1"
ALTER TABLE note_1 ALTER CONSTRAINT own_key DEFERRABLE;
> ERROR 55000: cannot alter constraint "own_key" on relation "note_1"
> DETAIL: Constraint "own_key" is derived from constraint "note_day_what_fkey" of relation "note".
> HINT: You may alter the constraint it derives from instead.
ALTER TABLE ONLY note ADD FOREIGN KEY (day, what) REFERENCES log;
> ERROR 42809: cannot use ONLY for foreign key on partitioned table "note" referencing relation "log"
ALTER TABLE note ALTER CONSTRAINT note_day_what_fkey DEFERRABLE;
BEGIN;
SET CONSTRAINTS note_day_what_fkey DEFERRED;
DELETE FROM log WHERE day = 15;
> (1)
INSERT INTO note VALUES (3, 'c');
> (1)
INSERT INTO log VALUES (15, 's'), (3, 'c');
> (2)
COMMIT;
CREATE TABLE remark (day int, what varchar(9), FOREIGN KEY (day, what) REFERENCES log_1);
UPDATE log SET day = 50 WHERE day = 2;
> ERROR 0A000: cannot move tuple across partitions when a non-root ancestor of the source partition is directly referenced in a foreign key
> DETAIL: A foreign key points to ancestor "log_1" but not the root ancestor "log".
> HINT: Consider defining the foreign key on table "log".
DROP TABLE remark;
ALTER TABLE note_1 RENAME CONSTRAINT own_key TO note_day_what_fkey;
ALTER TABLE note ALTER what TYPE text;
INSERT INTO note VALUES (3, 'b');
> ERROR 23503: insert or update on table "note_1" violates foreign key constraint "note_day_what_fkey"
> DETAIL: Key (day, what)=(3, b) is not present in table "log".
> NAMES: public, note_1, note_day_what_fkey
DELETE FROM log WHERE day = 3;
> ERROR 23503: update or delete on table "log_1z" violates foreign key constraint "note_day_what_fkey_3" on table "note"
> DETAIL: Key (day, what)=(3, c) is still referenced from table "note".
> NAMES: public, note, note_day_what_fkey_3
-- Detaching.
ALTER TABLE note DETACH PARTITION note_1;
ALTER TABLE log DETACH PARTITION note_1;
> ERROR 42P01: relation "note_1" is not a partition of relation "log"
DELETE FROM log WHERE day = 3;
> ERROR 23503: update or delete on table "log_1z" violates foreign key constraint "note_day_what_fkey_8" on table "note_1"
> DETAIL: Key (day, what)=(3, c) is still referenced from table "note_1".
> NAMES: public, note_1, note_day_what_fkey_8
SELECT * FROM keys WHERE contype = 'f';
> table | conname | contype | conislocal | coninhcount | convalidated | condeferrable | parent
> note | note_day_what_fkey | f | t | 0 | t | t | NULL
> note | note_day_what_fkey_1 | f | f | 1 | t | t | note_day_what_fkey
> note | note_day_what_fkey_2 | f | f | 1 | t | t | note_day_what_fkey_1
> note | note_day_what_fkey_3 | f | f | 1 | t | t | note_day_what_fkey_1
> note | note_day_what_fkey_4 | f | f | 1 | t | t | note_day_what_fkey
> note | note_day_what_fkey_5 | f | f | 1 | t | t | note_day_what_fkey
> note_0 | note_day_what_fkey | f | f | 1 | t | t | note_day_what_fkey
> note_1 | note_day_what_fkey | f | t | 0 | t | t | NULL
> note_1 | note_day_what_fkey_10 | f | f | 1 | t | t | note_day_what_fkey
> note_1 | note_day_what_fkey_6 | f | f | 1 | t | t | note_day_what_fkey
> note_1 | note_day_what_fkey_7 | f | f | 1 | t | t | note_day_what_fkey_6
> note_1 | note_day_what_fkey_8 | f | f | 1 | t | t | note_day_what_fkey_6
> note_1 | note_day_what_fkey_9 | f | f | 1 | t | t | note_day_what_fkey
DROP TABLE note_1;
ALTER TABLE log DETACH PARTITION spare CONCURRENTLY;
> ERROR 55000: cannot detach partitions concurrently when a default partition exists
DROP TABLE log_rest CASCADE;
> NOTICE 00000: drop cascades to constraint note_day_what_fkey on table note
BEGIN;
ALTER TABLE log DETACH PARTITION spare CONCURRENTLY;
> ERROR 25001: ALTER TABLE ... DETACH CONCURRENTLY cannot run inside a transaction block
ROLLBACK;
ALTER TABLE log DETACH PARTITION spare FINALIZE;
> ERROR 55000: cannot complete detaching partition "spare"
> DETAIL: There's no pending concurrent detach.
ALTER TABLE log DETACH PARTITION spare CONCURRENTLY;
ALTER TABLE log DETACH PARTITION log_1 CONCURRENTLY;
SELECT * FROM keys;
> table | conname | contype | conislocal | coninhcount | convalidated | condeferrable | parent
> log | log_day_not_null | n | t | 0 | t | f | NULL
> log | log_key | p | t | 0 | t | f | NULL
> log | log_n_check | c | t | 0 | t | f | NULL
> log | log_what_not_null | n | t | 0 | t | f | NULL
> log_1 | log_1_day_check | c | t | 0 | t | f | NULL
> log_1 | log_1_pkey | p | t | 0 | t | f | NULL
> log_1 | log_day_not_null | n | t | 0 | t | f | NULL
> log_1 | log_n_check | c | t | 0 | t | f | NULL
> log_1 | log_what_not_null | n | t | 0 | t | f | NULL
> log_1a | log_1_day_check | c | f | 1 | t | f | NULL
> log_1a | log_1a_pkey | p | f | 1 | t | f | log_1_pkey
> log_1a | log_day_not_null | n | f | 1 | t | f | NULL
> log_1a | log_n_check | c | f | 1 | t | f | NULL
> log_1a | log_what_not_null | n | f | 1 | t | f | NULL
> log_1z | log_1_day_check | c | f | 1 | t | f | NULL
> log_1z | log_1z_pkey | p | f | 1 | t | f | log_1_pkey
> log_1z | log_day_not_null | n | f | 1 | t | f | NULL
> log_1z | log_n_check | c | f | 1 | t | f | NULL
> log_1z | log_what_not_null | n | f | 1 | t | f | NULL
> spare | log_n_check | c | t | 0 | t | f | NULL
> spare | log_what_not_null | n | t | 0 | t | f | NULL
> spare | spare_day_check | c | t | 0 | t | f | NULL
> spare | spare_day_not_null | n | t | 0 | t | f | NULL
> spare | spare_pkey | p | t | 0 | t | f | NULL
SELECT * FROM indexes;
> index | relkind | indisvalid | inhparent
> log_1_pkey | I | t | NULL
> log_1a_pkey | i | t | log_1_pkey
> log_1z_pkey | i | t | log_1_pkey
> log_key | I | t | NULL
> spare_pkey | i | t | NULL
INSERT INTO log_1 VALUES (10, 'a');
> ERROR 23514: new row for relation "log_1a" violates check constraint "log_1_day_check"
> DETAIL: Failing row contains (10, a, 9).
> NAMES: public, log_1a, log_1_day_check
ALTER TABLE spare DROP k;
SELECT * FROM log;
> day | what | k
-- Identity is shared.
CREATE TABLE ticket (id int NOT NULL, kind bool) PARTITION BY LIST (kind);
CREATE TABLE ticket_t PARTITION OF ticket FOR VALUES IN (true);
CREATE TABLE ticket_f PARTITION OF ticket FOR VALUES IN (false);
ALTER TABLE ticket_t ALTER id ADD GENERATED ALWAYS AS IDENTITY;
> ERROR 42P16: cannot add identity to a column of a partition
ALTER TABLE ONLY ticket ALTER id ADD GENERATED ALWAYS AS IDENTITY;
> ERROR 42P16: cannot add identity to a column of only the partitioned table
> HINT: Do not specify the ONLY keyword.
ALTER TABLE ticket ALTER id ADD GENERATED ALWAYS AS IDENTITY;
INSERT INTO ticket_t (kind) VALUES (true) RETURNING id;
> id
> 1
INSERT INTO ticket_f (kind) VALUES (false) RETURNING id;
> id
> 2
EXPLAIN (COSTS OFF) SELECT * FROM ticket WHERE NOT kind;
> QUERY PLAN
> Seq Scan on ticket_f ticket
>   Filter: (NOT kind)
ALTER TABLE ticket DETACH PARTITION ticket_f;
INSERT INTO ticket_f (kind) VALUES (false);
> ERROR 23502: null value in column "id" of relation "ticket_f" violates not-null constraint
> DETAIL: Failing row contains (null, f).
> NAMES: public, ticket_f, id
ALTER TABLE ticket ALTER id DROP IDENTITY;
INSERT INTO ticket_t (kind) VALUES (true);
> ERROR 23502: null value in column "id" of relation "ticket_t" violates not-null constraint
> DETAIL: Failing row contains (null, t).
> NAMES: public, ticket_t, id
-- A key within one table.
CREATE TABLE node (id int PRIMARY KEY, up int REFERENCES node) PARTITION BY RANGE (id);
CREATE TABLE node_1 PARTITION OF node FOR VALUES FROM (0) TO (10);
CREATE TABLE node_2 PARTITION OF node FOR VALUES FROM (10) TO (20);
INSERT INTO node VALUES (1, NULL), (11, 1);
> (2)
DELETE FROM node WHERE id = 1;
> ERROR 23503: update or delete on table "node_1" violates foreign key constraint "node_up_fkey_1" on table "node"
> DETAIL: Key (id)=(1) is still referenced from table "node".
> NAMES: public, node, node_up_fkey_1
ALTER TABLE node DETACH PARTITION node_1;
> ERROR 23503: removing partition "node_1" violates foreign key constraint "node_up_fkey_1"
> DETAIL: Key (up)=(1) is still referenced from table "node".
> NAMES: public, node, node_up_fkey_1
ALTER TABLE node DETACH PARTITION node_2;
SELECT * FROM keys WHERE contype = 'f';
> table | conname | contype | conislocal | coninhcount | convalidated | condeferrable | parent
> node | node_up_fkey | f | t | 0 | t | f | NULL
> node | node_up_fkey_1 | f | f | 1 | t | f | node_up_fkey
> node_1 | node_up_fkey | f | f | 1 | t | f | node_up_fkey
> node_2 | node_up_fkey | f | t | 0 | t | f | NULL
> node_2 | node_up_fkey_3 | f | f | 1 | t | f | node_up_fkey
DELETE FROM node;
> ERROR 23503: update or delete on table "node_1" violates foreign key constraint "node_up_fkey_3" on table "node_2"
> DETAIL: Key (id)=(1) is still referenced from table "node_2".
> NAMES: public, node_2, node_up_fkey_3
DROP TABLE node CASCADE;
> NOTICE 00000: drop cascades to constraint node_up_fkey on table node_2
-- Row triggers are copied to partitions.
CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN RAISE NOTICE '% % % on %: % to %', tg_name, tg_when, tg_op, tg_table_name, OLD, NEW; RETURN CASE tg_op WHEN 'DELETE' THEN OLD ELSE NEW END; END$$;
CREATE VIEW triggers AS SELECT tgrelid::regclass::text, tgname, tgenabled, tgparentid <> 0 AS is_copy FROM pg_trigger WHERE NOT tgisinternal ORDER BY 1, 2;
CREATE TABLE coin (side int, worth int) PARTITION BY LIST (side);
CREATE TABLE coin_1 PARTITION OF coin FOR VALUES IN (1);
CREATE TRIGGER early BEFORE INSERT OR UPDATE OR DELETE ON coin FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER late AFTER INSERT OR UPDATE OR DELETE ON coin FOR EACH ROW EXECUTE FUNCTION tell();
CREATE TRIGGER dear AFTER UPDATE OF worth ON coin FOR EACH ROW WHEN (NEW.worth > 5) EXECUTE FUNCTION tell();
CREATE TRIGGER once AFTER UPDATE ON coin EXECUTE FUNCTION tell();
CREATE TRIGGER bad AFTER UPDATE ON coin REFERENCING NEW TABLE AS n FOR EACH ROW EXECUTE FUNCTION tell();
> ERROR 0A000: "coin" is a partitioned table
> DETAIL: ROW triggers with transition tables are not supported on partitioned tables.
CREATE TABLE coin_2 (worth int, side int);
ALTER TABLE coin ATTACH PARTITION coin_2 FOR VALUES IN (2);
INSERT INTO coin VALUES (1, 3);
> NOTICE 00000: early BEFORE INSERT on coin_1: <NULL> to (1,3)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: late AFTER INSERT on coin_1: <NULL> to (1,3)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (1)
UPDATE coin SET side = 2;
> NOTICE 00000: early BEFORE UPDATE on coin_1: (1,3) to (2,3)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: early BEFORE DELETE on coin_1: (1,3) to <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: early BEFORE INSERT on coin_2: <NULL> to (3,2)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: late AFTER DELETE on coin_1: (1,3) to <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: late AFTER INSERT on coin_2: <NULL> to (3,2)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: once AFTER UPDATE on coin: <NULL> to <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (1)
UPDATE coin SET worth = 9;
> NOTICE 00000: early BEFORE UPDATE on coin_2: (3,2) to (9,2)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: dear AFTER UPDATE on coin_2: (3,2) to (9,2)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: late AFTER UPDATE on coin_2: (3,2) to (9,2)
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> NOTICE 00000: once AFTER UPDATE on coin: <NULL> to <NULL>
> CONTEXT: PL/pgSQL function tell() line 1 at RAISE
> (1)
DROP TRIGGER early ON coin_1;
> ERROR 2BP01: cannot drop trigger early on table coin_1 because trigger early on table coin requires it
> HINT: You can drop trigger early on table coin instead.
ALTER TRIGGER early ON coin_1 RENAME TO first;
> ERROR 0A000: cannot rename trigger "early" on table "coin_1"
> HINT: Rename the trigger on the partitioned table "coin" instead.
ALTER TRIGGER early ON coin RENAME TO first;
ALTER TABLE coin DISABLE TRIGGER late;
ALTER TABLE ONLY coin DISABLE TRIGGER first;
DROP TRIGGER dear ON coin;
ALTER TABLE coin DETACH PARTITION coin_1;
SELECT * FROM triggers;
> tgrelid | tgname | tgenabled | is_copy
> coin | first | D | f
> coin | late | D | f
> coin | once | O | f
> coin_2 | first | O | t
> coin_2 | late | D | t
CREATE TABLE doubled (id int, twice int GENERATED ALWAYS AS (id * 2) STORED) PARTITION BY RANGE (id);
CREATE TABLE doubled_low PARTITION OF doubled FOR VALUES FROM (0) TO (10);
INSERT INTO doubled VALUES (1);
> (1)
UPDATE doubled_low SET id = 12;
> ERROR 23514: new row for relation "doubled_low" violates partition constraint
> DETAIL: Failing row contains (12, 24).
> NAMES: public, doubled_low
UPDATE doubled SET id = 12;
> ERROR 23514: no partition of relation "doubled" found for row
> DETAIL: Partition key of the failing row contains (id) = (12).
> NAMES: public, doubled
EXPLAIN (COSTS OFF) DELETE FROM doubled WHERE id = 1;
> QUERY PLAN
> Delete on doubled
>   Delete on doubled_low doubled_1
>   ->  Seq Scan on doubled_low doubled_1
>         Filter: (id = 1)
-- A change of type makes the indexes of partitions anew, with generated names and no comments.
CREATE TABLE retyped (id int PRIMARY KEY, name varchar(5), UNIQUE (id, name)) PARTITION BY LIST (id);
CREATE INDEX of_parent ON retyped (name);
CREATE TABLE retyped_1 PARTITION OF retyped FOR VALUES IN (1);
ALTER INDEX retyped_1_name_idx RENAME TO own_index;
ALTER INDEX retyped_1_id_name_key RENAME TO own_key;
ALTER INDEX retyped_1_pkey RENAME TO untouched;
COMMENT ON INDEX of_parent IS 'kept';
COMMENT ON INDEX own_index IS 'lost';
COMMENT ON CONSTRAINT own_key ON retyped_1 IS 'lost';
ALTER TABLE retyped ALTER name TYPE varchar(9);
SELECT indexrelid::regclass::text, obj_description(indexrelid, 'pg_class') FROM pg_index WHERE indrelid IN ('retyped'::regclass, 'retyped_1'::regclass) ORDER BY 1;
> indexrelid | obj_description
> of_parent | kept
> retyped_1_id_name_key | NULL
> retyped_1_name_idx | NULL
> retyped_id_name_key | NULL
> retyped_pkey | NULL
> untouched | NULL
SELECT conname, obj_description(oid, 'pg_constraint') FROM pg_constraint WHERE conrelid = 'retyped_1'::regclass ORDER BY 1;
> conname | obj_description
> retyped_1_id_name_key | NULL
> retyped_id_not_null | NULL
> untouched | NULL
