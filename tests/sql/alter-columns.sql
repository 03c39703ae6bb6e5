CREATE TABLE t (id int, name text);
INSERT INTO t VALUES (1, 'one'), (2, NULL);
> (2)

-- A new column's default is computed once for the old rows, and later defaults leave them alone.
ALTER TABLE t ADD COLUMN a int, ADD b text NOT NULL DEFAULT 'b', ADD c numeric(4,1) DEFAULT 1.26;
ALTER TABLE t ALTER b SET DEFAULT 'later', ALTER c DROP DEFAULT;
INSERT INTO t (id) VALUES (3);
> (1)
UPDATE t SET a = 5 WHERE id = 1;
> (1)
SELECT * FROM t ORDER BY id;
> id | name | a | b | c
> 1 | one | 5 | b | 1.3
> 2 | NULL | NULL | b | 1.3
> 3 | NULL | NULL | later | NULL
ALTER TABLE t ADD s serial, ADD i bigint GENERATED ALWAYS AS IDENTITY (START 10), ADD g int GENERATED ALWAYS AS (s * 2) STORED, ADD v int GENERATED ALWAYS AS (id + 1);
SELECT ctid, * FROM t;
> ctid | id | name | a | b | c | s | i | g | v
> (0,1) | 2 | NULL | NULL | b | 1.3 | 1 | 10 | 2 | 3
> (0,2) | 3 | NULL | NULL | later | NULL | 2 | 11 | 4 | 4
> (0,3) | 1 | one | 5 | b | 1.3 | 3 | 12 | 6 | 2
ALTER TABLE t ADD a int;
> ERROR 42701: column "a" of relation "t" already exists
ALTER TABLE t ADD IF NOT EXISTS a int UNIQUE;
> NOTICE 42701: column "a" of relation "t" already exists, skipping
ALTER TABLE t ADD xmin int;
> ERROR 42701: column name "xmin" conflicts with a system column name
ALTER TABLE t ADD x int NOT NULL;
> ERROR 23502: column "x" of relation "t" contains null values
> NAMES: public, t, x
ALTER TABLE t ADD x int DEFAULT 0 CHECK (x > 0);
> ERROR 23514: check constraint "t_x_check" of relation "t" is violated by some row
> NAMES: public, t, t_x_check
ALTER TABLE t ADD x int DEFAULT 0 UNIQUE;
> ERROR 23505: could not create unique index "t_x_key"
> DETAIL: Key (x)=(0) is duplicated.
> NAMES: public, t, t_x_key
ALTER TABLE t ADD x int PRIMARY KEY;
> ERROR 23502: column "x" of relation "t" contains null values
> NAMES: public, t, x
ALTER TABLE t ADD x int DEFAULT 1 / 0;
> ERROR 22012: division by zero
ALTER TABLE t ADD x int DEFAULT 'x';
> ERROR 22P02: invalid input syntax for type integer: "x"
ALTER TABLE t ADD x int DEFAULT id;
> ERROR 0A000: cannot use column reference in DEFAULT expression
ALTER TABLE t ADD x nothing;
> ERROR 42704: type "nothing" does not exist
> POSITION: 21
ALTER TABLE t ADD x record;
> ERROR 42P16: column "x" has pseudo-type record
ALTER TABLE t ADD x int GENERATED ALWAYS AS (a) NOT NULL;
> ERROR 23502: column "x" of relation "t" contains null values
> NAMES: public, t, x
ALTER TABLE t ADD x int GENERATED ALWAYS AS (id) CHECK (x > 1);
> ERROR 23514: check constraint "t_x_check" of relation "t" is violated by some row
> NAMES: public, t, t_x_check

-- Dropping a column takes its indexes, constraints and sequence along, but not its users.
CREATE INDEX t_a ON t (id, a);
ALTER TABLE t ADD CONSTRAINT a_small CHECK (a < 9);
CREATE VIEW names AS SELECT id, name FROM t;
ALTER TABLE t DROP a, DROP IF EXISTS nothing;
> NOTICE 00000: column "nothing" of relation "t" does not exist, skipping
SELECT to_regclass('t_a');
> to_regclass
> NULL
ALTER TABLE t DROP CONSTRAINT a_small;
> ERROR 42704: constraint "a_small" of relation "t" does not exist
ALTER TABLE t DROP name;
> ERROR 2BP01: cannot drop column name of table t because other objects depend on it
> DETAIL: view names depends on column name of table t
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE t DROP s;
> ERROR 2BP01: cannot drop column s of table t because other objects depend on it
> DETAIL: column g of table t depends on column s of table t
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE t DROP s CASCADE, DROP i;
> NOTICE 00000: drop cascades to column g of table t
SELECT to_regclass('t_s_seq'), to_regclass('t_i_seq');
> to_regclass | to_regclass
> NULL | NULL
ALTER TABLE t DROP nothing;
> ERROR 42703: column "nothing" of relation "t" does not exist
ALTER TABLE t DROP IF EXISTS ctid;
> ERROR 0A000: cannot drop system column "ctid"
ALTER TABLE t ADD a text DEFAULT 'new';
SELECT * FROM t ORDER BY id;
> id | name | b | c | v | a
> 1 | one | b | 1.3 | 2 | new
> 2 | NULL | b | 1.3 | 3 | new
> 3 | NULL | later | NULL | 4 | new

-- A view keeps its own names.
ALTER TABLE t RENAME name TO title;
SELECT * FROM names ORDER BY id;
> id | name
> 1 | one
> 2 | NULL
> 3 | NULL
ALTER VIEW names RENAME COLUMN name TO label;
SELECT * FROM names WHERE id = 1;
> id | label
> 1 | one
ALTER TABLE t RENAME title TO id;
> ERROR 42701: column "id" of relation "t" already exists
ALTER TABLE t RENAME title TO ctid;
> ERROR 42701: column name "ctid" conflicts with a system column name
ALTER TABLE t RENAME ctid TO x;
> ERROR 0A000: cannot rename system column "ctid"
ALTER TABLE t RENAME nothing TO x;
> ERROR 42703: column "nothing" does not exist
ALTER TABLE t DROP title CASCADE;
> NOTICE 00000: drop cascades to view names

-- Actions run in passes, not as written.
CREATE TABLE p (a int, b int);
INSERT INTO p VALUES (1, 2);
> (1)
ALTER TABLE p ADD CHECK (c > 0), ALTER c SET NOT NULL, ADD c int DEFAULT 3, ADD b text DEFAULT 'b', DROP b, ALTER a TYPE bigint USING a + b;
SELECT * FROM p;
> a | c | b
> 3 | 3 | b
ALTER TABLE p ADD d int, DROP d;
> ERROR 42703: column "d" of relation "p" does not exist
ALTER TABLE p ADD d int, ALTER d TYPE bigint;
> ERROR 42703: column "d" of relation "p" does not exist
ALTER TABLE p ALTER a SET DEFAULT 7, ALTER a DROP DEFAULT, ADD d int, ALTER d SET DEFAULT 4;
INSERT INTO p DEFAULT VALUES;
> (1)
SELECT * FROM p;
> a | c | b | d
> 3 | 3 | b | NULL
> 7 | 3 | b | 4

-- What fails or is rolled back leaves nothing behind.
ALTER TABLE p DROP c, ADD e serial, ALTER a TYPE int USING 1 / (a - 7);
> ERROR 22012: division by zero
BEGIN;
ALTER TABLE p DROP b, ALTER a TYPE text USING 'a' || a;
SAVEPOINT s;
ALTER TABLE p ADD e serial PRIMARY KEY;
ROLLBACK TO s;
SELECT *, xmin = pg_current_xact_id()::xid AS is_own FROM p;
> a | c | d | is_own
> a3 | 3 | NULL | t
> a7 | 3 | 4 | t
ROLLBACK;
SELECT *, to_regclass('p_e_seq') FROM p;
> a | c | b | d | to_regclass
> 3 | 3 | b | NULL | NULL
> 7 | 3 | b | 4 | NULL

-- Identity columns.
CREATE TABLE n (id int, d int NOT NULL DEFAULT 1, x text NOT NULL DEFAULT '');
ALTER TABLE n ALTER id ADD GENERATED ALWAYS AS IDENTITY;
> ERROR 55000: column "id" of relation "n" must be declared NOT NULL before identity can be added
ALTER TABLE n ALTER d ADD GENERATED ALWAYS AS IDENTITY;
> ERROR 55000: column "d" of relation "n" already has a default value
ALTER TABLE n ALTER x ADD GENERATED ALWAYS AS IDENTITY;
> ERROR 22023: identity column type must be smallint, integer, or bigint
ALTER TABLE n ALTER id ADD GENERATED ALWAYS AS IDENTITY (START 5), ALTER id SET NOT NULL;
ALTER TABLE n ALTER id ADD GENERATED ALWAYS AS IDENTITY;
> ERROR 55000: column "id" of relation "n" is already an identity column
INSERT INTO n (id) VALUES (1);
> ERROR 428C9: cannot insert a non-DEFAULT value into column "id"
> DETAIL: Column "id" is an identity column defined as GENERATED ALWAYS.
> HINT: Use OVERRIDING SYSTEM VALUE to override.
INSERT INTO n DEFAULT VALUES RETURNING id;
> id
> 5
ALTER TABLE n ALTER id SET GENERATED BY DEFAULT SET INCREMENT 10 RESTART 100;
INSERT INTO n (id) VALUES (1), (DEFAULT), (DEFAULT) RETURNING id;
> id
> 1
> 100
> 110
ALTER TABLE n ALTER id TYPE bigint, ALTER id RESTART 5000000000;
INSERT INTO n DEFAULT VALUES RETURNING id;
> id
> 5000000000
ALTER TABLE n ALTER id TYPE text;
> ERROR 22023: identity column type must be smallint, integer, or bigint
ALTER TABLE n ALTER id SET DEFAULT 1;
> ERROR 42601: column "id" of relation "n" is an identity column
ALTER TABLE n ALTER id DROP DEFAULT;
> ERROR 42601: column "id" of relation "n" is an identity column
> HINT: Use ALTER TABLE ... ALTER COLUMN ... DROP IDENTITY instead.
ALTER TABLE n ALTER id DROP NOT NULL;
> ERROR 42601: column "id" of relation "n" is an identity column
ALTER TABLE n DROP CONSTRAINT n_id_not_null;
> ERROR 55000: column "id" of relation "n" is an identity column
ALTER TABLE n ALTER d RESTART;
> ERROR 55000: column "d" of relation "n" is not an identity column
ALTER TABLE n ALTER d DROP IDENTITY;
> ERROR 55000: column "d" of relation "n" is not an identity column
ALTER TABLE n ALTER d DROP IDENTITY IF EXISTS, ALTER id DROP IDENTITY;
> NOTICE 00000: column "d" of relation "n" is not an identity column, skipping
SELECT to_regclass('n_id_seq');
> to_regclass
> NULL

-- Generated columns.
CREATE TABLE g (a int, s int GENERATED ALWAYS AS (a * 2) STORED UNIQUE, v int GENERATED ALWAYS AS (a * 3) NOT NULL);
INSERT INTO g VALUES (1), (2);
> (2)
ALTER TABLE g ALTER s SET EXPRESSION AS (a * 20), ALTER v SET EXPRESSION AS (a * 30);
SELECT * FROM g WHERE s = 40;
> a | s | v
> 2 | 40 | 60
ALTER TABLE g ALTER s SET EXPRESSION AS (1);
> ERROR 23505: could not create unique index "g_s_key"
> DETAIL: Key (s)=(1) is duplicated.
> NAMES: public, g, g_s_key
ALTER TABLE g ALTER v SET EXPRESSION AS (nullif(a, 1));
> ERROR 23502: column "v" of relation "g" contains null values
> NAMES: public, g, v
ALTER TABLE g ALTER s SET EXPRESSION AS (random());
> ERROR 42P17: generation expression is not immutable
ALTER TABLE g ALTER a SET EXPRESSION AS (1);
> ERROR 55000: column "a" of relation "g" is not a generated column
ALTER TABLE g ADD CHECK (s < 100), ADD CHECK (v < 100);
ALTER TABLE g ALTER s SET EXPRESSION AS (a * 100);
> ERROR 23514: check constraint "g_s_check" of relation "g" is violated by some row
> NAMES: public, g, g_s_check
ALTER TABLE g ALTER v SET EXPRESSION AS (a * 100);
> ERROR 0A000: ALTER TABLE / SET EXPRESSION is not supported for virtual generated columns in tables with check constraints
> DETAIL: Column "v" of relation "g" is a virtual generated column.
ALTER TABLE g ALTER s SET DEFAULT 1;
> ERROR 42601: column "s" of relation "g" is a generated column
> HINT: Use ALTER TABLE ... ALTER COLUMN ... SET EXPRESSION instead.
ALTER TABLE g ALTER s DROP DEFAULT;
> ERROR 42601: column "s" of relation "g" is a generated column
> HINT: Use ALTER TABLE ... ALTER COLUMN ... DROP EXPRESSION instead.
ALTER TABLE g ALTER v DROP DEFAULT;
> ERROR 42601: column "v" of relation "g" is a generated column
ALTER TABLE g ALTER a TYPE bigint;
> ERROR 0A000: cannot alter type of a column used by a generated column
> DETAIL: Column "a" is used by generated column "s".
ALTER TABLE g ALTER s TYPE bigint USING 1;
> ERROR 42611: cannot specify USING when altering type of generated column
> DETAIL: Column "s" is a generated column.
> POSITION: 21
ALTER TABLE g ALTER s TYPE date;
> ERROR 42804: column "s" cannot be cast automatically to type date
ALTER TABLE g ALTER v TYPE date;
> ERROR 42804: generation expression for column "v" cannot be cast automatically to type date
ALTER TABLE g ALTER s TYPE numeric(5,1), ALTER v TYPE numeric(5,2);
ALTER TABLE g ALTER v DROP EXPRESSION;
> ERROR 0A000: ALTER TABLE / DROP EXPRESSION is not supported for virtual generated columns
> DETAIL: Column "v" of relation "g" is a virtual generated column.
ALTER TABLE g ALTER a DROP EXPRESSION;
> ERROR 55000: column "a" of relation "g" is not a generated column
ALTER TABLE g ALTER a DROP EXPRESSION IF EXISTS, ALTER s DROP EXPRESSION;
> NOTICE 00000: column "a" of relation "g" is not a generated column, skipping
INSERT INTO g VALUES (3, 1);
> (1)
SELECT * FROM g;
> a | s | v
> 1 | 20.0 | 30.00
> 2 | 40.0 | 60.00
> 3 | 1.0 | 90.00

-- Errors in expressions that are to be stored point nowhere.
ALTER TABLE g ADD CHECK (nothing > 0);
> ERROR 42703: column "nothing" does not exist
ALTER TABLE g ALTER a SET DEFAULT 'x';
> ERROR 22P02: invalid input syntax for type integer: "x"
ALTER TABLE g ADD x int GENERATED ALWAYS AS (nothing);
> ERROR 42703: column "nothing" does not exist
ALTER TABLE g ADD x int GENERATED ALWAYS AS (1) STORED, ALTER x SET EXPRESSION AS (nothing);
> ERROR 42703: column "nothing" does not exist
