-- Tables.
CREATE TABLE t (id serial PRIMARY KEY, a int UNIQUE CHECK (a > 0) CHECK (a < 9), b text NOT NULL DEFAULT 'b', UNIQUE (id), UNIQUE (a, b), CHECK (a <> id));
SELECT conname, contype FROM pg_constraint WHERE conrelid = 't'::regclass ORDER BY 1;
> conname | contype
> t_a_b_key | u
> t_a_check | c
> t_a_check1 | c
> t_a_key | u
> t_b_not_null | n
> t_check | c
> t_id_not_null | n
> t_pkey | p
CREATE TABLE t ();
> ERROR 42P07: relation "t" already exists
CREATE TABLE IF NOT EXISTS t ();
> NOTICE 42P07: relation "t" already exists, skipping
CREATE TABLE nowhere.t ();
> ERROR 3F000: schema "nowhere" does not exist
> POSITION: 14
CREATE TABLE pg_catalog.t ();
> ERROR 42501: permission denied to create "pg_catalog.t"
> DETAIL: System catalog modifications are currently disallowed.
CREATE TEMP TABLE public.u ();
> ERROR 42P16: cannot create temporary relation in non-temporary schema
> POSITION: 19
CREATE TABLE u (a int, a text);
> ERROR 42701: column "a" specified more than once
CREATE TABLE u (xmax int);
> ERROR 42701: column name "xmax" conflicts with a system column name
CREATE TABLE u (a int NULL NOT NULL);
> ERROR 42601: conflicting NULL/NOT NULL declarations for column "a" of table "u"
> POSITION: 28
CREATE TABLE u (a int DEFAULT 1 DEFAULT 2);
> ERROR 42601: multiple default values specified for column "a" of table "u"
> POSITION: 33
CREATE TABLE u (a serial DEFAULT 1);
> ERROR 42601: multiple default values specified for column "a" of table "u"
CREATE TABLE u (a int DEFAULT 1 GENERATED ALWAYS AS IDENTITY);
> ERROR 42601: both default and identity specified for column "a" of table "u"
> POSITION: 33
CREATE TABLE u (a text GENERATED ALWAYS AS IDENTITY);
> ERROR 22023: identity column type must be smallint, integer, or bigint
CREATE TABLE u (a int DEFAULT true);
> ERROR 42804: column "a" is of type integer but default expression is of type boolean
> HINT: You will need to rewrite or cast the expression.
CREATE TABLE u (a int DEFAULT (SELECT 1));
> ERROR 0A000: cannot use subquery in DEFAULT expression
> POSITION: 31
CREATE TABLE u (a int PRIMARY KEY, b int PRIMARY KEY);
> ERROR 42P16: multiple primary keys for table "u" are not allowed
> POSITION: 42
CREATE TABLE u (a int, PRIMARY KEY (b));
> ERROR 42703: column "b" named in key does not exist
> POSITION: 24
CREATE TABLE u (a int CHECK (a));
> ERROR 42804: argument of CHECK must be type boolean, not type integer
> POSITION: 30
CREATE TABLE u (a int CHECK (b > 0));
> ERROR 42703: column "b" does not exist
> POSITION: 30
CREATE TABLE u (a int CHECK (count(*) > 0));
> ERROR 42803: aggregate functions are not allowed in check constraints
> POSITION: 30
CREATE TABLE u (a int CONSTRAINT c CHECK (a > 0), CONSTRAINT c CHECK (a > 1));
> ERROR 42710: check constraint "c" already exists
CREATE TABLE u (a int CONSTRAINT c NOT NULL, CONSTRAINT d NOT NULL a);
> ERROR 42601: conflicting not-null constraint names "c" and "d"
CREATE TABLE u (a int CONSTRAINT t UNIQUE);
> ERROR 42P07: relation "t" already exists
CREATE TABLE u (a json UNIQUE);
> ERROR 42704: data type json has no default operator class for access method "btree"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
CREATE TABLE u (a int GENERATED ALWAYS AS (random()) STORED);
> ERROR 42P17: generation expression is not immutable
CREATE TABLE u (a int GENERATED ALWAYS AS (1), b int GENERATED ALWAYS AS (a));
> ERROR 42P17: cannot use generated column "a" in column generation expression
> DETAIL: A generated column cannot reference another generated column.
> POSITION: 75
CREATE TABLE u (a int GENERATED ALWAYS AS (1) PRIMARY KEY);
> ERROR 0A000: primary keys on virtual generated columns are not supported
CREATE TABLE u (a int GENERATED ALWAYS AS (1) UNIQUE);
> ERROR 0A000: unique constraints on virtual generated columns are not supported
CREATE TABLE u (a varchar(0));
> ERROR 22023: length for type varchar must be at least 1
> POSITION: 19
CREATE TABLE u () WITH (fillfactor = 101);
> ERROR 22023: value 101 out of bounds for option "fillfactor"
> DETAIL: Valid values are between "10" and "100".
CREATE TABLE u () ON COMMIT DROP;
> ERROR 42P16: ON COMMIT can only be used on temporary tables
CREATE TABLE a_table_with_a_name_that_is_very_long_indeed_and_goes_on (and_a_column_with_a_name_that_is_long_too serial UNIQUE);
SELECT relname FROM pg_class WHERE relname LIKE 'a\_table%' ORDER BY 1;
> relname
> a_table_with_a_name_that_is_v_and_a_column_with_a_name_that_key
> a_table_with_a_name_that_is_v_and_a_column_with_a_name_that_seq
> a_table_with_a_name_that_is_very_long_indeed_and_goes_on

-- Indexes.
CREATE INDEX ON t (a);
CREATE INDEX ON t (a);
CREATE INDEX ON t (lower(b), (a + 1), a DESC, a) INCLUDE (id) WHERE a > 1;
SELECT indexrelid::regclass FROM pg_index WHERE indrelid = 't'::regclass ORDER BY 1;
> indexrelid
> t_pkey
> t_a_key
> t_a_b_key
> t_a_idx
> t_a_idx1
> t_lower_expr_a_a1_id_idx
CREATE INDEX t_a_idx ON t (a);
> ERROR 42P07: relation "t_a_idx" already exists
CREATE INDEX IF NOT EXISTS t_a_idx ON t (a);
> NOTICE 42P07: relation "t_a_idx" already exists, skipping
CREATE INDEX ON t (nothing);
> ERROR 42703: column "nothing" does not exist
CREATE INDEX ON t (ctid);
> ERROR 0A000: index creation on system columns is not supported
CREATE INDEX ON t ((random()));
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
CREATE INDEX ON t (a) WHERE now() > '2020-01-01';
> ERROR 42P17: functions in index predicate must be marked IMMUTABLE
CREATE INDEX ON t (a) WHERE a IN (SELECT 1);
> ERROR 0A000: cannot use subquery in index predicate
> POSITION: 31
CREATE INDEX ON t USING nothing (a);
> ERROR 42704: access method "nothing" does not exist
CREATE INDEX ON t (a text_pattern_ops);
> ERROR 42804: operator class "text_pattern_ops" does not accept data type integer
CREATE INDEX ON t_id_seq (last_value);
> ERROR 42809: cannot create index on relation "t_id_seq"
> DETAIL: This operation is not supported for sequences.
INSERT INTO t (a, b) VALUES (5, 'x'), (6, 'X'), (NULL, 'y'), (NULL, 'z');
> (4)
CREATE UNIQUE INDEX ON t (lower(b));
> ERROR 23505: could not create unique index "t_lower_idx"
> DETAIL: Key (lower(b))=(x) is duplicated.
> NAMES: public, t, t_lower_idx
CREATE UNIQUE INDEX ON t (a) NULLS NOT DISTINCT;
> ERROR 23505: could not create unique index "t_a_idx2"
> DETAIL: Key (a)=(null) is duplicated.
> NAMES: public, t, t_a_idx2
CREATE UNIQUE INDEX ON t (lower(b)) WHERE a > 5;
INSERT INTO t (a, b) VALUES (7, 'x');
> ERROR 23505: duplicate key value violates unique constraint "t_lower_idx"
> DETAIL: Key (lower(b))=(x) already exists.
> NAMES: public, t, t_lower_idx

-- Sequences.
CREATE SEQUENCE s AS smallint INCREMENT -2 MINVALUE -3 CYCLE;
SELECT nextval('s') FROM generate_series(1, 3);
> nextval
> -1
> -3
> -1
ALTER SEQUENCE s NO CYCLE RESTART -3;
SELECT nextval('s') FROM generate_series(1, 2);
> ERROR 2200H: nextval: reached minimum value of sequence "s" (-3)
CREATE SEQUENCE s;
> ERROR 42P07: relation "s" already exists
CREATE SEQUENCE IF NOT EXISTS s;
> NOTICE 42P07: relation "s" already exists, skipping
CREATE SEQUENCE r INCREMENT 0;
> ERROR 22023: INCREMENT must not be zero
CREATE SEQUENCE r AS text;
> ERROR 22023: sequence type must be smallint, integer, or bigint
CREATE SEQUENCE r AS smallint MAXVALUE 100000;
> ERROR 22023: MAXVALUE (100000) is out of range for sequence data type smallint
CREATE SEQUENCE r MINVALUE 5 MAXVALUE 5;
> ERROR 22023: MINVALUE (5) must be less than MAXVALUE (5)
CREATE SEQUENCE r START 0;
> ERROR 22023: START value (0) cannot be less than MINVALUE (1)
CREATE SEQUENCE r CACHE 0;
> ERROR 22023: CACHE (0) must be greater than zero
CREATE SEQUENCE r OWNED BY t.nothing;
> ERROR 42703: column "nothing" of relation "t" does not exist
CREATE SEQUENCE r OWNED BY t;
> ERROR 42601: invalid OWNED BY option
> HINT: Specify OWNED BY table.column or OWNED BY NONE.
ALTER SEQUENCE s RESTART 1;
> ERROR 22023: RESTART value (1) cannot be greater than MAXVALUE (-1)
BEGIN;
ALTER SEQUENCE t_id_seq RESTART 100;
SELECT nextval('t_id_seq');
> nextval
> 100
ROLLBACK;
SELECT nextval('t_id_seq');
> nextval
> 6

-- Views.
CREATE VIEW v (key) AS SELECT id, a, 'x' AS tag FROM t WHERE a > 5;
SELECT * FROM v;
> key | a | tag
> 2 | 6 | x
CREATE VIEW v AS SELECT 1;
> ERROR 42P07: relation "v" already exists
CREATE VIEW w (a, b) AS SELECT 1;
> ERROR 42601: CREATE VIEW specifies more column names than columns
CREATE VIEW w AS SELECT 1 AS a, 2 AS a;
> ERROR 42701: column "a" specified more than once
CREATE OR REPLACE VIEW t AS SELECT 1;
> ERROR 42809: "t" is not a view
CREATE OR REPLACE VIEW v AS SELECT id AS key FROM t;
> ERROR 42P16: cannot drop columns from view
CREATE OR REPLACE VIEW v AS SELECT id, a, b FROM t;
> ERROR 42P16: cannot change name of view column "key" to "id"
> HINT: Use ALTER VIEW ... RENAME COLUMN ... to change name of view column instead.
CREATE OR REPLACE VIEW v AS SELECT id::bigint AS key, a, b AS tag FROM t;
> ERROR 42P16: cannot change data type of view column "key" from integer to bigint
CREATE OR REPLACE VIEW v AS SELECT id AS key, a, b AS tag, 1 AS more FROM t WHERE a = 5;
SELECT * FROM v;
> key | a | tag | more
> 1 | 5 | x | 1
CREATE VIEW w AS WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d;
> ERROR 0A000: views must not contain data-modifying statements in WITH
CREATE UNLOGGED VIEW w AS SELECT 1;
> ERROR 42601: views cannot be unlogged because they do not have storage
CREATE TEMP TABLE scratch (a int);
CREATE VIEW w AS SELECT * FROM scratch;
> NOTICE 00000: view "w" will be a temporary view

-- LIKE.
CREATE TABLE model (id int GENERATED ALWAYS AS IDENTITY (START 5) PRIMARY KEY, gone int, a int NOT NULL DEFAULT 3 CONSTRAINT small CHECK (a < 9), g int GENERATED ALWAYS AS (a * 2) STORED, t int REFERENCES t);
CREATE UNIQUE INDEX ON model ((a + 1)) WHERE a > 0;
ALTER TABLE model DROP gone;
CREATE TABLE bare (first text, LIKE model);
INSERT INTO bare (id) VALUES (1);
> ERROR 23502: null value in column "a" of relation "bare" violates not-null constraint
> DETAIL: Failing row contains (null, 1, null, null, null).
> NAMES: public, bare, a
INSERT INTO bare VALUES ('x', 1, 10, 0, 99) RETURNING *;
> first | id | a | g | t
> x | 1 | 10 | 0 | 99
CREATE TABLE whole (first text, LIKE model INCLUDING ALL);
INSERT INTO whole (t) VALUES (99) RETURNING *;
> first | id | a | g | t
> NULL | 5 | 3 | 6 | 99
INSERT INTO whole (a) VALUES (3);
> ERROR 23505: duplicate key value violates unique constraint "whole_expr_idx"
> DETAIL: Key ((a + 1))=(4) already exists.
> NAMES: public, whole, whole_expr_idx
INSERT INTO whole (a) VALUES (9);
> ERROR 23514: new row for relation "whole" violates check constraint "small"
> DETAIL: Failing row contains (null, 7, 9, 18, null).
> NAMES: public, whole, small
SELECT conrelid::regclass, conname FROM pg_constraint WHERE conrelid IN ('bare'::regclass, 'whole'::regclass) ORDER BY 1, 2;
> conrelid | conname
> bare | model_a_not_null
> bare | model_id_not_null
> whole | model_a_not_null
> whole | model_id_not_null
> whole | small
> whole | whole_pkey
CREATE TABLE u (a int, LIKE model);
> ERROR 42701: column "a" specified more than once
CREATE TABLE u (x int PRIMARY KEY, LIKE model INCLUDING INDEXES);
> ERROR 42P16: multiple primary keys for table "u" are not allowed
CREATE TABLE u (LIKE s);
> ERROR 42809: relation "s" is invalid in LIKE clause
> DETAIL: This operation is not supported for sequences.
> POSITION: 22
CREATE TABLE u (LIKE nothing);
> ERROR 42P01: relation "nothing" does not exist
> POSITION: 22
CREATE TABLE u (LIKE v);
SELECT * FROM u;
> key | a | tag | more

-- A column has one NOT NULL constraint.
CREATE TABLE twice (a int NOT NULL, NOT NULL a NO INHERIT);
> ERROR 42601: conflicting NO INHERIT declaration for not-null constraint on column "a"
CREATE TABLE twice (a int NOT NULL, CONSTRAINT named NOT NULL a, PRIMARY KEY (a));
SELECT conname FROM pg_constraint WHERE conrelid = 'twice'::regclass ORDER BY 1;
> conname
> named
> twice_pkey
