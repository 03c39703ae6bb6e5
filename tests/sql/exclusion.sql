-- Definitions.
CREATE EXTENSION btree_gist;
CREATE TABLE t (a int, b int4range, c text, v int GENERATED ALWAYS AS (a) VIRTUAL, w varchar(5));
ALTER TABLE t ADD EXCLUDE (a WITH <);
> ERROR 42809: operator <(integer,integer) is not commutative
> DETAIL: Only commutative operators can be used in exclusion constraints.
ALTER TABLE t ADD EXCLUDE (a WITH <>);
> ERROR 42809: operator <>(integer,integer) is not a member of operator family "integer_ops"
> DETAIL: The exclusion operator must be related to the index operator class for the constraint.
ALTER TABLE t ADD EXCLUDE (a WITH &&);
> ERROR 42883: operator does not exist: integer && integer
> HINT: No operator matches the given name and argument types. You might need to add explicit type casts.
ALTER TABLE t ADD EXCLUDE USING gin (b WITH &&);
> ERROR 0A000: access method "gin" does not support exclusion constraints
ALTER TABLE t ADD EXCLUDE USING hash (a WITH =, c WITH =);
> ERROR 0A000: access method "hash" does not support multicolumn indexes
ALTER TABLE t ADD EXCLUDE USING gist (b WITH @>);
> ERROR 42809: operator @>(anyrange,anyrange) is not commutative
> DETAIL: Only commutative operators can be used in exclusion constraints.
ALTER TABLE t ADD EXCLUDE (nothing WITH =);
> ERROR 42703: column "nothing" named in key does not exist
ALTER TABLE t ADD EXCLUDE (a WITH =) INCLUDE (nothing);
> ERROR 42703: column "nothing" named in key does not exist
ALTER TABLE t ADD EXCLUDE (v WITH =);
> ERROR 0A000: unique constraints on virtual generated columns are not supported
ALTER TABLE t ADD EXCLUDE (a WITH =) NOT VALID;
> ERROR 0A000: EXCLUDE constraints cannot be marked NOT VALID
> POSITION: 38
ALTER TABLE t ADD EXCLUDE (w COLLATE "C" text_pattern_ops DESC WITH OPERATOR(pg_catalog.=), (a + 1) WITH =,
  a WITH pg_catalog.=, lower(c) WITH =) INCLUDE (c) WITH (fillfactor = 70) WHERE (a > 0) DEFERRABLE;
SELECT conname, contype, pg_get_constraintdef(oid), pg_get_constraintdef(oid, true), conkey, conexclop, connoinherit
  FROM pg_constraint WHERE conrelid = 't'::regclass;
> conname | contype | pg_get_constraintdef | pg_get_constraintdef | conkey | conexclop | connoinherit
> t_w_expr_a_lower_c_excl | x | EXCLUDE USING btree (w COLLATE "C" text_pattern_ops DESC WITH =, ((a + 1)) WITH =, a WITH =, lower(c) WITH =) INCLUDE (c) WITH (fillfactor='70') WHERE ((a > 0)) DEFERRABLE | EXCLUDE USING btree (w COLLATE "C" text_pattern_ops DESC WITH =, (a + 1) WITH =, a WITH =, lower(c) WITH =) INCLUDE (c) WITH (fillfactor='70') WHERE (a > 0) DEFERRABLE | {5,0,1,0} | {98,96,96,98} | t
SELECT indisunique, indisexclusion, indimmediate, pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = 't'::regclass;
> indisunique | indisexclusion | indimmediate | pg_get_indexdef
> f | t | f | CREATE INDEX t_w_expr_a_lower_c_excl ON public.t USING btree (w COLLATE "C" text_pattern_ops DESC, ((a + 1)), a, lower(c)) INCLUDE (c) WITH (fillfactor='70') WHERE (a > 0)
SELECT count(*) FROM information_schema.table_constraints WHERE table_name = 't';
> count
> 0
CREATE TABLE copied (LIKE t INCLUDING INDEXES);
SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'copied'::regclass;
> conname | pg_get_constraintdef
> copied_w_expr_a_lower_c_excl | EXCLUDE USING btree (w COLLATE "C" text_pattern_ops DESC WITH =, ((a + 1)) WITH =, a WITH =, lower(c) WITH =) INCLUDE (c) WITH (fillfactor='70') WHERE ((a > 0)) DEFERRABLE
DROP INDEX t_w_expr_a_lower_c_excl;
> ERROR 2BP01: cannot drop index t_w_expr_a_lower_c_excl because constraint t_w_expr_a_lower_c_excl on table t requires it
> HINT: You can drop constraint t_w_expr_a_lower_c_excl on table t instead.
ALTER TABLE t DROP c;
SELECT count(*) FROM pg_constraint WHERE conrelid = 't'::regclass;
> count
> 0

-- Each method finds conflicts. Nulls and rows outside the predicate have none.
CREATE TABLE booking (id int PRIMARY KEY, room int, during int4range, cancelled bool DEFAULT false,
  CONSTRAINT alone EXCLUDE USING gist (room WITH =, during WITH &&) WHERE (NOT cancelled));
INSERT INTO booking VALUES (1, 1, '[1,5)'), (2, 1, '[5,9)'), (3, 2, '[1,5)'), (4, NULL, '[1,5)'), (5, NULL, '[1,5)');
> (5)
INSERT INTO booking VALUES (6, 1, '[4,6)');
> ERROR 23P01: conflicting key value violates exclusion constraint "alone"
> DETAIL: Key (room, during)=(1, [4,6)) conflicts with existing key (room, during)=(1, [1,5)).
> NAMES: public, booking, alone
INSERT INTO booking VALUES (6, 1, '[4,6)', true), (7, 1, 'empty'), (8, 1, 'empty');
> ERROR 42601: VALUES lists must all be the same length
> POSITION: 52
UPDATE booking SET cancelled = false WHERE id = 6;
UPDATE booking SET during = '[2,5)' WHERE id = 1;
> (1)
UPDATE booking SET room = 1 WHERE id = 3;
> ERROR 23P01: conflicting key value violates exclusion constraint "alone"
> DETAIL: Key (room, during)=(1, [1,5)) conflicts with existing key (room, during)=(1, [2,5)).
> NAMES: public, booking, alone
INSERT INTO booking VALUES (9, 3, '[1,3)'), (10, 3, '[2,4)');
> ERROR 23P01: conflicting key value violates exclusion constraint "alone"
> DETAIL: Key (room, during)=(3, [2,4)) conflicts with existing key (room, during)=(3, [1,3)).
> NAMES: public, booking, alone
CREATE TABLE cage (n int, animal text, EXCLUDE USING gist (n WITH =, animal WITH <>));
INSERT INTO cage VALUES (1, 'lion'), (1, 'lion'), (2, 'zebra');
> (3)
INSERT INTO cage VALUES (1, 'zebra');
> ERROR 23P01: conflicting key value violates exclusion constraint "cage_n_animal_excl"
> DETAIL: Key (n, animal)=(1, zebra) conflicts with existing key (n, animal)=(1, lion).
> NAMES: public, cage, cage_n_animal_excl
CREATE TABLE word (w text, EXCLUDE USING hash (lower(w) WITH =));
INSERT INTO word VALUES ('a'), ('b'), ('A');
> ERROR 23P01: conflicting key value violates exclusion constraint "word_lower_excl"
> DETAIL: Key (lower(w))=(a) conflicts with existing key (lower(w))=(a).
> NAMES: public, word, word_lower_excl
CREATE TABLE gap (r int4range, EXCLUDE USING spgist (r WITH -|-));
INSERT INTO gap VALUES ('[1,3)'), ('[2,4)'), ('[4,5)');
> ERROR 23P01: conflicting key value violates exclusion constraint "gap_r_excl"
> DETAIL: Key (r)=([4,5)) conflicts with existing key (r)=([2,4)).
> NAMES: public, gap, gap_r_excl
CREATE TABLE net (n cidr, EXCLUDE USING gist (n inet_ops WITH &&));
INSERT INTO net VALUES ('10.0.0.0/8'), ('11.0.0.0/8'), ('10.1.0.0/16');
> ERROR 23P01: conflicting key value violates exclusion constraint "net_n_excl"
> DETAIL: Key (n)=(10.1.0.0/16) conflicts with existing key (n)=(10.0.0.0/8).
> NAMES: public, net, net_n_excl

-- ON CONFLICT.
INSERT INTO booking VALUES (11, 1, '[4,6)'), (12, 4, '[1,3)'), (13, 4, '[2,4)') ON CONFLICT DO NOTHING RETURNING id;
> id
> 12
INSERT INTO booking VALUES (14, 1, '[4,6)') ON CONFLICT ON CONSTRAINT alone DO NOTHING RETURNING id;
> id
INSERT INTO booking VALUES (14, 1, '[4,5)') ON CONFLICT (id) DO NOTHING;
> ERROR 23P01: conflicting key value violates exclusion constraint "alone"
> DETAIL: Key (room, during)=(1, [4,5)) conflicts with existing key (room, during)=(1, [2,5)).
> NAMES: public, booking, alone
INSERT INTO booking VALUES (14, 1, '[4,6)') ON CONFLICT ON CONSTRAINT alone DO UPDATE SET room = 9;
> ERROR 42809: ON CONFLICT DO UPDATE not supported with exclusion constraints
INSERT INTO booking VALUES (14, 1, '[4,6)') ON CONFLICT (room, during) DO NOTHING;
> ERROR 42P10: there is no unique or exclusion constraint matching the ON CONFLICT specification

-- Deferred checks.
CREATE TABLE seat (n int, EXCLUDE (n WITH =) DEFERRABLE);
INSERT INTO seat VALUES (1), (2), (3);
> (3)
UPDATE seat SET n = n + 1;
> (3)
INSERT INTO seat VALUES (2);
> ERROR 23P01: conflicting key value violates exclusion constraint "seat_n_excl"
> DETAIL: Key (n)=(2) conflicts with existing key (n)=(2).
> NAMES: public, seat, seat_n_excl
INSERT INTO seat VALUES (2) ON CONFLICT DO NOTHING;
> ERROR 55000: ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters
> NAMES: public, seat, seat_n_excl
BEGIN;
SET CONSTRAINTS ALL DEFERRED;
INSERT INTO seat VALUES (2), (3);
> (2)
DELETE FROM seat WHERE n = 2;
> (2)
COMMIT;
> ERROR 23P01: conflicting key value violates exclusion constraint "seat_n_excl"
> DETAIL: Key (n)=(3) conflicts with existing key (n)=(3).
> NAMES: public, seat, seat_n_excl

-- Existing rows are checked, also after a change of type.
CREATE TABLE old (a numeric);
INSERT INTO old VALUES (1.1), (2), (1.2), (2);
> (4)
ALTER TABLE old ADD EXCLUDE (a WITH =);
> ERROR 23P01: could not create exclusion constraint "old_a_excl"
> DETAIL: Key (a)=(2) conflicts with key (a)=(2).
> NAMES: public, old, old_a_excl
DELETE FROM old WHERE a = 2;
> (2)
ALTER TABLE old ADD EXCLUDE USING gist (a WITH =);
ALTER TABLE old ALTER a TYPE int;
> ERROR 23P01: could not create exclusion constraint "old_a_excl"
> DETAIL: Key (a)=(1) conflicts with key (a)=(1).
> NAMES: public, old, old_a_excl
ALTER TABLE cage ALTER animal TYPE int4range USING NULL;
> ERROR 42809: operator <>(anyrange,anyrange) is not a member of operator family "range_ops"
> DETAIL: The exclusion operator must be related to the index operator class for the constraint.
REINDEX TABLE old;
REINDEX INDEX CONCURRENTLY old_a_excl;
> ERROR 0A000: concurrent index creation for exclusion constraints is not supported
REINDEX TABLE CONCURRENTLY old;
> WARNING 0A000: cannot reindex exclusion constraint index "public.old_a_excl" concurrently, skipping
VACUUM FULL old;
INSERT INTO old VALUES (1.10);
> ERROR 23P01: conflicting key value violates exclusion constraint "old_a_excl"
> DETAIL: Key (a)=(1.10) conflicts with existing key (a)=(1.1).
> NAMES: public, old, old_a_excl

-- Partitions.
CREATE TABLE p (a int, b int4range, EXCLUDE USING gist (a WITH <>)) PARTITION BY RANGE (a);
> ERROR 0A000: cannot match partition key to index on column "a" using non-equal operator "<>"
CREATE TABLE p (a int, b int4range, EXCLUDE USING gist (b WITH &&)) PARTITION BY RANGE (a);
> ERROR 0A000: unique constraint on partitioned table must include all partitioning columns
> DETAIL: EXCLUDE constraint on table "p" lacks column "a" which is part of the partition key.
CREATE TABLE p (a int, b int4range, EXCLUDE USING gist (a WITH =)) PARTITION BY RANGE ((a + 1));
> ERROR 0A000: unsupported EXCLUDE constraint with partition key definition
> DETAIL: EXCLUDE constraints cannot be used when partition keys include expressions.
CREATE TABLE p (a int, b int4range, EXCLUDE USING gist (a WITH =, b WITH &&)) PARTITION BY RANGE (a);
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (0) TO (10);
CREATE TABLE p2 (b int4range, a int);
INSERT INTO p2 VALUES ('[1,3)', 20), ('[2,4)', 20);
> (2)
ALTER TABLE p ATTACH PARTITION p2 DEFAULT;
> ERROR 23P01: could not create exclusion constraint "p2_a_b_excl"
> DETAIL: Key (a, b)=(20, [1,3)) conflicts with key (a, b)=(20, [2,4)).
> NAMES: public, p2, p2_a_b_excl
DELETE FROM p2 WHERE b @> 3;
> (1)
ALTER TABLE p ATTACH PARTITION p2 DEFAULT;
INSERT INTO p VALUES (1, '[1,3)'), (1, '[2,4)'), (20, '[0,2)') ON CONFLICT DO NOTHING RETURNING *;
> a | b
> 1 | [1,3)
UPDATE p SET a = 20 WHERE a = 1;
> ERROR 23P01: conflicting key value violates exclusion constraint "p2_a_b_excl"
> DETAIL: Key (a, b)=(20, [1,3)) conflicts with existing key (a, b)=(20, [1,3)).
> NAMES: public, p2, p2_a_b_excl

-- WITHOUT OVERLAPS.
CREATE TABLE price (item int, valid int4range, PRIMARY KEY (valid, item WITHOUT OVERLAPS));
> ERROR 42804: column "item" in WITHOUT OVERLAPS is not a range or multirange type
> POSITION: 48
CREATE TABLE price (item int, valid int4range, PRIMARY KEY (valid WITHOUT OVERLAPS));
> ERROR 42601: constraint using WITHOUT OVERLAPS needs at least two columns
CREATE TABLE price (item int, valid int4range, PRIMARY KEY (item, valid WITHOUT OVERLAPS));
SELECT pg_get_constraintdef(oid), conperiod, conexclop, pg_get_indexdef(conindid) FROM pg_constraint
  WHERE conname = 'price_pkey';
> pg_get_constraintdef | conperiod | conexclop | pg_get_indexdef
> PRIMARY KEY (item, valid WITHOUT OVERLAPS) | t | {96,3888} | CREATE UNIQUE INDEX price_pkey ON public.price USING gist (item, valid)
INSERT INTO price VALUES (1, '[1,5)'), (1, '[5,9)'), (2, '[1,9)');
> (3)
INSERT INTO price VALUES (1, '[8,10)');
> ERROR 23P01: conflicting key value violates exclusion constraint "price_pkey"
> DETAIL: Key (item, valid)=(1, [8,10)) conflicts with existing key (item, valid)=(1, [5,9)).
> NAMES: public, price, price_pkey
INSERT INTO price VALUES (1, 'empty');
> ERROR 23514: empty WITHOUT OVERLAPS value found in column "valid" in relation "price"
CREATE TABLE offer (item int, valid int4range, UNIQUE NULLS NOT DISTINCT (item, valid WITHOUT OVERLAPS));
INSERT INTO offer VALUES (NULL, '[1,2)'), (NULL, '[2,3)'), (1, '[1,2)'), (NULL, '[0,2)');
> ERROR 23P01: conflicting key value violates exclusion constraint "offer_item_valid_key"
> DETAIL: Key (item, valid)=(null, [0,2)) conflicts with existing key (item, valid)=(null, [1,2)).
> NAMES: public, offer, offer_item_valid_key

-- PERIOD.
CREATE TABLE sale (item int, valid int4range, FOREIGN KEY (item, valid) REFERENCES price);
> ERROR 42830: foreign key uses PERIOD on the referenced table but not the referencing table
CREATE TABLE sale (item int, valid int4range, FOREIGN KEY (item, valid) REFERENCES price (item, valid));
> ERROR 42830: foreign key must use PERIOD when referencing a primary key using WITHOUT OVERLAPS
CREATE TABLE sale (item int, valid int4range, FOREIGN KEY (item, PERIOD valid) REFERENCES price (item, valid));
> ERROR 42830: foreign key uses PERIOD on the referencing table but not the referenced table
CREATE TABLE sale (item int8, valid int4range, FOREIGN KEY (item, PERIOD valid) REFERENCES price);
> ERROR 42804: foreign key constraint "sale_item_valid_fkey" cannot be implemented
> DETAIL: Key columns "item" of the referencing table and "item" of the referenced table are of incompatible types: bigint and integer.
CREATE TABLE sale (item int, valid int4range, FOREIGN KEY (item, PERIOD valid) REFERENCES price ON DELETE CASCADE);
> ERROR 0A000: unsupported ON DELETE action for foreign key constraint using PERIOD
CREATE TABLE sale (item int, valid int4range);
INSERT INTO sale VALUES (1, '[3,7)'), (NULL, '[0,1)'), (2, '[0,2)');
> (3)
ALTER TABLE sale ADD FOREIGN KEY (item, PERIOD valid) REFERENCES price;
> ERROR 23503: insert or update on table "sale" violates foreign key constraint "sale_item_valid_fkey"
> DETAIL: Key (item, valid)=(2, [0,2)) is not present in table "price".
> NAMES: public, sale, sale_item_valid_fkey
DELETE FROM sale WHERE item = 2;
> (1)
ALTER TABLE sale ADD FOREIGN KEY (item, PERIOD valid) REFERENCES price;
SELECT pg_get_constraintdef(oid), conperiod FROM pg_constraint WHERE conrelid = 'sale'::regclass;
> pg_get_constraintdef | conperiod
> FOREIGN KEY (item, PERIOD valid) REFERENCES price(item, PERIOD valid) | t
INSERT INTO sale VALUES (1, '[8,10)');
> ERROR 23503: insert or update on table "sale" violates foreign key constraint "sale_item_valid_fkey"
> DETAIL: Key (item, valid)=(1, [8,10)) is not present in table "price".
> NAMES: public, sale, sale_item_valid_fkey
INSERT INTO sale VALUES (1, 'empty');
> ERROR 23503: insert or update on table "sale" violates foreign key constraint "sale_item_valid_fkey"
> DETAIL: Key (item, valid)=(1, empty) is not present in table "price".
> NAMES: public, sale, sale_item_valid_fkey
UPDATE sale SET valid = '[4,6)' WHERE item = 1;
> (1)
UPDATE price SET valid = '[4,5)' WHERE item = 1 AND valid = '[1,5)';
> (1)
UPDATE price SET valid = '[6,9)' WHERE valid = '[5,9)';
> ERROR 23503: update or delete on table "price" violates foreign key constraint "sale_item_valid_fkey" on table "sale"
> DETAIL: Key (item, valid)=(1, [5,9)) is still referenced from table "sale".
> NAMES: public, sale, sale_item_valid_fkey
DELETE FROM price WHERE valid = '[4,5)';
> ERROR 23503: update or delete on table "price" violates foreign key constraint "sale_item_valid_fkey" on table "sale"
> DETAIL: Key (item, valid)=(1, [4,5)) is still referenced from table "sale".
> NAMES: public, sale, sale_item_valid_fkey
DELETE FROM price WHERE item = 2;
> (1)

-- The current snapshot leaves out the session's own transaction.
BEGIN;
SELECT pg_current_xact_id() >= pg_snapshot_xmin(pg_current_snapshot()),
  txid_current() IN (SELECT txid_snapshot_xip(txid_current_snapshot())), xid8cmp('1', '2');
> ?column? | ?column? | xid8cmp
> t | f | -1
COMMIT;
