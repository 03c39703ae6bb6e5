CREATE TABLE parent (id int PRIMARY KEY, code text UNIQUE, note text);
INSERT INTO parent SELECT n, 'c' || n FROM generate_series(0, 9) n;
> (10)

-- What a key may refer to.
CREATE TABLE keyless (id int);
CREATE VIEW parents AS SELECT * FROM parent;
CREATE TABLE bad (a int REFERENCES nothing);
> ERROR 42P01: relation "nothing" does not exist
CREATE TABLE bad (a int REFERENCES keyless);
> ERROR 42704: there is no primary key for referenced table "keyless"
CREATE TABLE bad (a int REFERENCES parents);
> ERROR 42809: referenced relation "parents" is not a table
CREATE TABLE bad (a text REFERENCES parent (note));
> ERROR 42830: there is no unique constraint matching given keys for referenced table "parent"
CREATE TABLE bad (a text REFERENCES parent);
> ERROR 42804: foreign key constraint "bad_a_fkey" cannot be implemented
> DETAIL: Key columns "a" of the referencing table and "id" of the referenced table are of incompatible types: text and integer.
CREATE TABLE bad (a numeric REFERENCES parent);
> ERROR 42804: foreign key constraint "bad_a_fkey" cannot be implemented
> DETAIL: Key columns "a" of the referencing table and "id" of the referenced table are of incompatible types: numeric and integer.
CREATE TABLE bad (a int REFERENCES parent (nothing));
> ERROR 42703: column "nothing" referenced in foreign key constraint does not exist
CREATE TABLE bad (a int, b int, FOREIGN KEY (a, b) REFERENCES parent);
> ERROR 42830: number of referencing and referenced columns for foreign key disagree
CREATE TABLE bad (a int, b int, FOREIGN KEY (a) REFERENCES parent ON DELETE SET NULL (b));
> ERROR 42P10: column "b" referenced in ON DELETE SET action must be part of foreign key
CREATE TABLE bad (a int, FOREIGN KEY (ctid) REFERENCES parent);
> ERROR 0A000: system columns cannot be used in foreign keys
CREATE TABLE bad (a int GENERATED ALWAYS AS (1) STORED REFERENCES parent ON UPDATE CASCADE);
> ERROR 42601: invalid ON UPDATE action for foreign key constraint containing generated column
CREATE TEMP TABLE bad (a int REFERENCES parent);
> ERROR 42P16: constraints on temporary tables may reference only temporary tables

-- Every action.
CREATE TABLE child (
  plain bigint REFERENCES parent,
  strict smallint REFERENCES parent ON DELETE RESTRICT ON UPDATE RESTRICT,
  follows int REFERENCES parent ON DELETE CASCADE ON UPDATE CASCADE,
  cleared int REFERENCES parent ON DELETE SET NULL ON UPDATE SET NULL,
  reset int DEFAULT 0 REFERENCES parent ON DELETE SET DEFAULT ON UPDATE SET DEFAULT);
INSERT INTO child VALUES (1, 2, 3, 4, 5), (NULL, NULL, 6, 7, 8);
> (2)
INSERT INTO child (plain) VALUES (99);
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_plain_fkey"
> DETAIL: Key (plain)=(99) is not present in table "parent".
> NAMES: public, child, child_plain_fkey
UPDATE child SET strict = 99;
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_strict_fkey"
> DETAIL: Key (strict)=(99) is not present in table "parent".
> NAMES: public, child, child_strict_fkey
DELETE FROM parent WHERE id = 1;
> ERROR 23503: update or delete on table "parent" violates foreign key constraint "child_plain_fkey" on table "child"
> DETAIL: Key (id)=(1) is still referenced from table "child".
> NAMES: public, child, child_plain_fkey
UPDATE parent SET id = 11 WHERE id = 1;
> ERROR 23503: update or delete on table "parent" violates foreign key constraint "child_plain_fkey" on table "child"
> DETAIL: Key (id)=(1) is still referenced from table "child".
> NAMES: public, child, child_plain_fkey
DELETE FROM parent WHERE id = 2;
> ERROR 23001: update or delete on table "parent" violates RESTRICT setting of foreign key constraint "child_strict_fkey" on table "child"
> DETAIL: Key (id)=(2) is referenced from table "child".
> NAMES: public, child, child_strict_fkey
UPDATE parent SET id = 12 WHERE id = 2;
> ERROR 23001: update or delete on table "parent" violates RESTRICT setting of foreign key constraint "child_strict_fkey" on table "child"
> DETAIL: Key (id)=(2) is referenced from table "child".
> NAMES: public, child, child_strict_fkey
UPDATE parent SET id = id, note = 'kept';
> (10)
UPDATE parent SET id = id + 10 WHERE id IN (3, 4, 5);
> (3)
DELETE FROM parent WHERE id IN (7, 8);
> (2)
SELECT * FROM child ORDER BY follows;
> plain | strict | follows | cleared | reset
> NULL | NULL | 6 | NULL | 0
> 1 | 2 | 13 | NULL | 0
DELETE FROM parent WHERE id = 0;
> ERROR 23503: update or delete on table "parent" violates foreign key constraint "child_reset_fkey" on table "child"
> DETAIL: Key (id)=(0) is still referenced from table "child".
> NAMES: public, child, child_reset_fkey
DELETE FROM parent WHERE id = 6;
> (1)
SELECT * FROM child;
> plain | strict | follows | cleared | reset
> 1 | 2 | 13 | NULL | 0
ALTER TABLE child ALTER reset SET DEFAULT 77, ADD CHECK (follows < 50);
DELETE FROM parent WHERE id = 0;
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_reset_fkey"
> DETAIL: Key (reset)=(77) is not present in table "parent".
> NAMES: public, child, child_reset_fkey
UPDATE parent SET id = 50 WHERE id = 13;
> ERROR 23514: new row for relation "child" violates check constraint "child_follows_check"
> DETAIL: Failing row contains (1, 2, 50, null, 0).
> CONTEXT: SQL statement "UPDATE ONLY "public"."child" SET "follows" = $1 WHERE $2 OPERATOR(pg_catalog.=) "follows""
> NAMES: public, child, child_follows_check

-- NO ACTION is content if another row has the key by the end of the statement, and RESTRICT is not.
WITH gone AS (DELETE FROM parent WHERE id = 1 RETURNING id) INSERT INTO parent SELECT id FROM gone;
> (1)
WITH gone AS (DELETE FROM parent WHERE id = 2 RETURNING id) INSERT INTO parent SELECT id FROM gone;
> ERROR 23001: update or delete on table "parent" violates RESTRICT setting of foreign key constraint "child_strict_fkey" on table "child"
> DETAIL: Key (id)=(2) is referenced from table "child".
> NAMES: public, child, child_strict_fkey
TRUNCATE parent;
> ERROR 0A000: cannot truncate a table referenced in a foreign key constraint
> DETAIL: Table "child" references "parent".
> HINT: Truncate table "child" at the same time, or use TRUNCATE ... CASCADE.
DROP TABLE child;

-- Keys of several columns.
CREATE TABLE pair (a int, b text, PRIMARY KEY (a, b));
CREATE TABLE simple (x text, y int, FOREIGN KEY (x, y) REFERENCES pair (b, a) ON UPDATE CASCADE ON DELETE SET NULL (x));
CREATE TABLE whole (a int, b text, FOREIGN KEY (a, b) REFERENCES pair MATCH FULL ON DELETE SET NULL);
INSERT INTO pair VALUES (1, 'a'), (2, 'b');
> (2)
INSERT INTO simple VALUES ('a', 1), ('z', NULL);
> (2)
INSERT INTO simple VALUES ('a', 2);
> ERROR 23503: insert or update on table "simple" violates foreign key constraint "simple_x_y_fkey"
> DETAIL: Key (x, y)=(a, 2) is not present in table "pair".
> NAMES: public, simple, simple_x_y_fkey
INSERT INTO whole VALUES (2, 'b'), (NULL, NULL);
> (2)
INSERT INTO whole VALUES (2, NULL);
> ERROR 23503: insert or update on table "whole" violates foreign key constraint "whole_a_b_fkey"
> DETAIL: MATCH FULL does not allow mixing of null and nonnull key values.
> NAMES: public, whole, whole_a_b_fkey
UPDATE whole SET b = NULL;
> ERROR 23503: insert or update on table "whole" violates foreign key constraint "whole_a_b_fkey"
> DETAIL: MATCH FULL does not allow mixing of null and nonnull key values.
> NAMES: public, whole, whole_a_b_fkey
UPDATE pair SET a = 3, b = 'c' WHERE a = 1;
> (1)
SELECT * FROM simple ORDER BY x;
> x | y
> c | 3
> z | NULL
DELETE FROM pair;
> (2)
SELECT * FROM simple UNION ALL SELECT b, a FROM whole ORDER BY 1, 2;
> x | y
> z | NULL
> NULL | 3
> NULL | NULL
> NULL | NULL
ALTER TABLE simple ADD FOREIGN KEY (y, x) REFERENCES pair MATCH FULL;
> ERROR 23503: insert or update on table "simple" violates foreign key constraint "simple_y_x_fkey"
> DETAIL: MATCH FULL does not allow mixing of null and nonnull key values.
> NAMES: public, simple, simple_y_x_fkey

-- A table that refers to itself.
CREATE TABLE tree (id int PRIMARY KEY, up int REFERENCES tree ON DELETE CASCADE ON UPDATE CASCADE);
INSERT INTO tree VALUES (3, 2), (2, 1), (1, 1), (4, 1);
> (4)
UPDATE tree SET id = id + 10;
> (4)
SELECT * FROM tree ORDER BY id;
> id | up
> 11 | 11
> 12 | 11
> 13 | 12
> 14 | 11
DELETE FROM tree WHERE id = 12;
> (1)
SELECT * FROM tree ORDER BY id;
> id | up
> 11 | 11
> 14 | 11
INSERT INTO tree SELECT n, n - 1 FROM generate_series(12, 13) n;
> (2)
INSERT INTO tree SELECT n, n - 1 FROM generate_series(15, 300) n;
> (286)
DELETE FROM tree WHERE id = 11;
> (1)
SELECT count(*) FROM tree;
> count
> 0

-- Adding a key to rows that exist.
CREATE TABLE late (id int);
INSERT INTO late VALUES (1), (NULL), (99);
> (3)
ALTER TABLE late ADD FOREIGN KEY (id) REFERENCES parent;
> ERROR 23503: insert or update on table "late" violates foreign key constraint "late_id_fkey"
> DETAIL: Key (id)=(99) is not present in table "parent".
> NAMES: public, late, late_id_fkey
ALTER TABLE late ADD other int DEFAULT 98 REFERENCES parent;
> ERROR 23503: insert or update on table "late" violates foreign key constraint "late_other_fkey"
> DETAIL: Key (other)=(98) is not present in table "parent".
> NAMES: public, late, late_other_fkey
ALTER TABLE late ADD FOREIGN KEY (id) REFERENCES parent NOT VALID;
INSERT INTO late VALUES (98);
> ERROR 23503: insert or update on table "late" violates foreign key constraint "late_id_fkey"
> DETAIL: Key (id)=(98) is not present in table "parent".
> NAMES: public, late, late_id_fkey
UPDATE late SET id = id;
> (3)
ALTER TABLE late VALIDATE CONSTRAINT late_id_fkey;
> ERROR 23503: insert or update on table "late" violates foreign key constraint "late_id_fkey"
> DETAIL: Key (id)=(99) is not present in table "parent".
> NAMES: public, late, late_id_fkey
ALTER TABLE late ALTER CONSTRAINT late_id_fkey NOT ENFORCED;
INSERT INTO late VALUES (98);
> (1)
ALTER TABLE late ALTER CONSTRAINT late_id_fkey ENFORCED;
> ERROR 23503: insert or update on table "late" violates foreign key constraint "late_id_fkey"
> DETAIL: Key (id)=(99) is not present in table "parent".
> NAMES: public, late, late_id_fkey
DELETE FROM late WHERE id > 90;
> (2)
ALTER TABLE late ALTER CONSTRAINT late_id_fkey ENFORCED;
DELETE FROM parent WHERE id = 1;
> ERROR 23503: update or delete on table "parent" violates foreign key constraint "late_id_fkey" on table "late"
> DETAIL: Key (id)=(1) is still referenced from table "late".
> NAMES: public, late, late_id_fkey
ALTER TABLE parent DROP CONSTRAINT parent_pkey;
> ERROR 2BP01: cannot drop constraint parent_pkey on table parent because other objects depend on it
> DETAIL: constraint late_id_fkey on table late depends on index parent_pkey
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE parent DROP id;
> ERROR 2BP01: cannot drop column id of table parent because other objects depend on it
> DETAIL: view parents depends on column id of table parent
> constraint late_id_fkey on table late depends on column id of table parent
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE parent DROP CONSTRAINT parent_pkey CASCADE;
> NOTICE 00000: drop cascades to constraint late_id_fkey on table late
INSERT INTO late VALUES (98);
> (1)

-- Checks run as the tables' owners, but adding a key needs REFERENCES.
CREATE ROLE foreign_keys_user;
CREATE TABLE own (code text, other text REFERENCES parent (code));
ALTER TABLE own OWNER TO foreign_keys_user;
SET ROLE foreign_keys_user;
ALTER TABLE own ADD FOREIGN KEY (code) REFERENCES parent (code);
> ERROR 42501: permission denied for table parent
INSERT INTO own VALUES ('c9', 'c9');
> (1)
INSERT INTO own VALUES ('c9', 'nothing');
> ERROR 23503: insert or update on table "own" violates foreign key constraint "own_other_fkey"
> DETAIL: Key (other)=(nothing) is not present in table "parent".
> NAMES: public, own, own_other_fkey
RESET ROLE;
DROP TABLE own;
DROP ROLE foreign_keys_user;

-- Columns of different types are compared as the referenced key compares them.
CREATE TABLE typed (n numeric PRIMARY KEY, c char(3) UNIQUE, d date UNIQUE, v varchar UNIQUE);
CREATE TABLE mixed (n int REFERENCES typed ON UPDATE CASCADE, c text REFERENCES typed (c) ON UPDATE CASCADE, d timestamp REFERENCES typed (d), v char(2) REFERENCES typed (v));
INSERT INTO typed VALUES (1.0, 'a', '2020-01-01', 'v ');
> (1)
INSERT INTO mixed VALUES (1, 'a ', '2020-01-01');
> (1)
INSERT INTO mixed (d) VALUES ('2020-01-01 12:00');
> ERROR 23503: insert or update on table "mixed" violates foreign key constraint "mixed_d_fkey"
> DETAIL: Key (d)=(2020-01-01 12:00:00) is not present in table "typed".
> NAMES: public, mixed, mixed_d_fkey
INSERT INTO mixed (v) VALUES ('v');
> ERROR 23503: insert or update on table "mixed" violates foreign key constraint "mixed_v_fkey"
> DETAIL: Key (v)=(v ) is not present in table "typed".
> NAMES: public, mixed, mixed_v_fkey
ALTER TABLE mixed ADD FOREIGN KEY (c) REFERENCES typed (c) ON UPDATE CASCADE;
UPDATE typed SET n = 2.5;
> ERROR 23503: insert or update on table "mixed" violates foreign key constraint "mixed_n_fkey"
> DETAIL: Key (n)=(3) is not present in table "typed".
> NAMES: public, mixed, mixed_n_fkey
UPDATE typed SET n = 1.00, c = 'b';
> (1)
UPDATE typed SET d = d + 1;
> ERROR 23503: update or delete on table "typed" violates foreign key constraint "mixed_d_fkey" on table "mixed"
> DETAIL: Key (d)=(2020-01-01) is still referenced from table "mixed".
> NAMES: public, mixed, mixed_d_fkey
SELECT * FROM mixed;
> n | c | d | v
> 1 | b | 2020-01-01 00:00:00 | NULL
