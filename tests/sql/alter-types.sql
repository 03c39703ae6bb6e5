CREATE TABLE t (id int PRIMARY KEY, code text DEFAULT '0', qty int DEFAULT 5 CHECK (qty > 0), at timestamp);
CREATE UNIQUE INDEX t_half ON t ((qty / 2)) WHERE qty > 1;
INSERT INTO t VALUES (1, '10', 2, '2020-01-01'), (2, '9', 5, NULL);
> (2)

-- Values and defaults need an assignment cast, and USING is only for the values.
ALTER TABLE t ALTER code TYPE int;
> ERROR 42804: column "code" cannot be cast automatically to type integer
> HINT: You might need to specify "USING code::integer".
ALTER TABLE t ALTER code TYPE numeric(5,2);
> ERROR 42804: column "code" cannot be cast automatically to type numeric
> HINT: You might need to specify "USING code::numeric(5,2)".
ALTER TABLE t ALTER code TYPE int USING code;
> ERROR 42804: result of USING clause for column "code" cannot be cast automatically to type integer
> HINT: You might need to add an explicit cast.
ALTER TABLE t ALTER code TYPE int USING code::int;
> ERROR 42804: default for column "code" cannot be cast automatically to type integer
ALTER TABLE t ALTER code TYPE varchar(1);
> ERROR 22001: value too long for type character varying(1)
ALTER TABLE t ALTER code TYPE int USING (SELECT 1);
> ERROR 0A000: cannot use subquery in transform expression
> POSITION: 41
ALTER TABLE t ALTER code TYPE int USING sum(id);
> ERROR 42803: aggregate functions are not allowed in transform expressions
> POSITION: 41
ALTER TABLE t ALTER nothing TYPE int;
> ERROR 42703: column "nothing" of relation "t" does not exist
ALTER TABLE t ALTER xmin TYPE int;
> ERROR 0A000: cannot alter system column "xmin"
> POSITION: 21
ALTER TABLE t ALTER id TYPE bigint, ALTER id TYPE numeric;
> ERROR 0A000: cannot alter type of column "id" twice
ALTER TABLE t ALTER code DROP DEFAULT, ALTER code TYPE int USING code::int, ALTER code SET DEFAULT 1;
SELECT * FROM t ORDER BY code;
> id | code | qty | at
> 2 | 9 | 5 | NULL
> 1 | 10 | 2 | 2020-01-01 00:00:00

-- Indexes and checks are read again for the new type.
CREATE INDEX t_day ON t ((at::date));
ALTER TABLE t ALTER at TYPE timestamptz;
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
ALTER TABLE t ALTER qty TYPE int USING qty - 2;
> ERROR 23514: check constraint "t_qty_check" of relation "t" is violated by some row
> NAMES: public, t, t_qty_check
ALTER TABLE t ALTER id TYPE int USING 1;
> ERROR 23505: could not create unique index "t_pkey"
> DETAIL: Key (id)=(1) is duplicated.
> NAMES: public, t, t_pkey
ALTER TABLE t ALTER id TYPE int USING NULL;
> ERROR 23502: column "id" of relation "t" contains null values
> NAMES: public, t, id
ALTER TABLE t ALTER id TYPE json USING '1';
> ERROR 42704: data type json has no default operator class for access method "btree"
> HINT: You must specify an operator class for the index or define a default operator class for the data type.
INSERT INTO t (id, qty) VALUES (3, 3);
> ERROR 23505: duplicate key value violates unique constraint "t_half"
> DETAIL: Key ((qty / 2))=(1) already exists.
> NAMES: public, t, t_half
ALTER TABLE t ALTER qty TYPE numeric;
INSERT INTO t (id, qty) VALUES (3, 3), (4, 0.5);
> (2)
INSERT INTO t (id, qty) VALUES (5, 0);
> ERROR 23514: new row for relation "t" violates check constraint "t_qty_check"
> DETAIL: Failing row contains (5, 1, 0, null).
> NAMES: public, t, t_qty_check
INSERT INTO t (id) VALUES (5);
> ERROR 23505: duplicate key value violates unique constraint "t_half"
> DETAIL: Key ((qty / 2::numeric))=(2.5000000000000000) already exists.
> NAMES: public, t, t_half
ALTER TABLE t ALTER id TYPE text USING 'n' || id, ADD UNIQUE (code, id);
INSERT INTO t (id, qty) VALUES ('n1', 9);
> ERROR 23505: duplicate key value violates unique constraint "t_pkey"
> DETAIL: Key (id)=(n1) already exists.
> NAMES: public, t, t_pkey
SELECT * FROM t WHERE id = 'n4';
> id | code | qty | at
> n4 | 1 | 0.5 | NULL

-- A view refuses, but only for the columns that it reads.
CREATE VIEW v AS SELECT id FROM t WHERE qty > 1;
ALTER TABLE t ALTER qty TYPE numeric;
> ERROR 0A000: cannot alter type of a column used by a view or rule
> DETAIL: rule _RETURN on view v depends on column "qty"
ALTER TABLE t ALTER at TYPE date;

-- Values that are not rewritten behave as the new type.
CREATE TABLE kept (a text UNIQUE, b int PRIMARY KEY);
INSERT INTO kept VALUES ('x  ', -1), ('y', 1);
> (2)
ALTER TABLE kept ADD c text DEFAULT 'old ';
CREATE TABLE versions (made text);
INSERT INTO versions SELECT DISTINCT xmin::text FROM kept;
> (1)
ALTER TABLE kept ALTER a TYPE bpchar, ALTER b TYPE oid, ALTER c TYPE bpchar;
SELECT a = 'x', length(a), b, c = 'old', xmin::text IN (SELECT made FROM versions) AS same FROM kept ORDER BY b;
> ?column? | length | b | ?column? | same
> f | 1 | 1 | t | t
> t | 1 | 4294967295 | t | t
INSERT INTO kept VALUES ('x', 2);
> ERROR 23505: duplicate key value violates unique constraint "kept_a_key"
> DETAIL: Key (a)=(x) already exists.
> NAMES: public, kept, kept_a_key
ALTER TABLE kept ALTER b TYPE int;
SELECT b FROM kept WHERE b < 0;
> b
> -1

-- Foreign keys are carried over on either side.
CREATE TABLE parent (id int PRIMARY KEY, up int REFERENCES parent);
CREATE TABLE child (parent int REFERENCES parent ON DELETE CASCADE);
INSERT INTO parent VALUES (1, NULL), (2, 1);
> (2)
INSERT INTO child VALUES (2);
> (1)
ALTER TABLE parent ALTER id TYPE text;
> ERROR 42804: foreign key constraint "parent_up_fkey" cannot be implemented
> DETAIL: Key columns "up" of the referencing table and "id" of the referenced table are of incompatible types: integer and text.
ALTER TABLE child ALTER parent TYPE text;
> ERROR 42804: foreign key constraint "child_parent_fkey" cannot be implemented
> DETAIL: Key columns "parent" of the referencing table and "id" of the referenced table are of incompatible types: text and integer.
ALTER TABLE child ALTER parent TYPE bigint USING parent + 5;
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_parent_fkey"
> DETAIL: Key (parent)=(7) is not present in table "parent".
> NAMES: public, child, child_parent_fkey
ALTER TABLE parent ALTER id TYPE bigint USING id * 10, ALTER up TYPE bigint USING up * 10;
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_parent_fkey"
> DETAIL: Key (parent)=(2) is not present in table "parent".
> NAMES: public, child, child_parent_fkey
ALTER TABLE parent ALTER id TYPE bigint, ALTER up TYPE smallint;
INSERT INTO child VALUES (3);
> ERROR 23503: insert or update on table "child" violates foreign key constraint "child_parent_fkey"
> DETAIL: Key (parent)=(3) is not present in table "parent".
> NAMES: public, child, child_parent_fkey
DELETE FROM parent WHERE id = 2;
> (1)
SELECT count(*) FROM child;
> count
> 0
ALTER TABLE parent DROP CONSTRAINT parent_pkey;
> ERROR 2BP01: cannot drop constraint parent_pkey on table parent because other objects depend on it
> DETAIL: constraint parent_up_fkey on table parent depends on index parent_pkey
> constraint child_parent_fkey on table child depends on index parent_pkey
> HINT: Use DROP ... CASCADE to drop the dependent objects too.

-- An index keeps its store if its order stays the same, and always its other properties.
CREATE TABLE s (a varchar(5) NOT NULL, b timestamp);
CREATE UNIQUE INDEX s_plain ON s (a) WITH (fillfactor = 50);
CREATE INDEX s_lower ON s (lower(a));
CREATE INDEX s_pattern ON s (a varchar_pattern_ops);
CREATE INDEX s_time ON s (b);
ALTER TABLE s CLUSTER ON s_plain, REPLICA IDENTITY USING INDEX s_plain;
CREATE TABLE files (name text, id oid, file oid);
INSERT INTO files SELECT relname, oid, relfilenode FROM pg_class WHERE relname = 's' OR relname LIKE 's\_%';
> (5)
SET TimeZone = 'UTC';
ALTER TABLE s ALTER a TYPE text, ALTER b TYPE timestamptz;
SELECT name, id = c.oid AS same_oid, file = relfilenode AS same_file, reloptions, indisclustered, indisreplident
FROM files JOIN pg_class c ON relname = name LEFT JOIN pg_index ON indexrelid = c.oid ORDER BY 1;
> name | same_oid | same_file | reloptions | indisclustered | indisreplident
> s | t | t | NULL | NULL | NULL
> s_lower | f | f | NULL | f | f
> s_pattern | f | t | NULL | f | f
> s_plain | f | t | {fillfactor=50} | t | t
> s_time | f | f | NULL | f | f
DROP INDEX s_lower;
ALTER TABLE s ALTER a TYPE int USING 1;
> ERROR 42804: operator class "varchar_pattern_ops" does not accept data type integer

-- Definitions and comments survive, and old rows keep the value of a column that they never stored.
CREATE TABLE k (a varchar(5) CHECK (a IN ('x', 'y')), b int DEFAULT 1.5 CHECK (b BETWEEN 1 AND 5), "Odd name" int CHECK ("Odd name" > -1));
CREATE INDEX k_all ON k (a DESC NULLS LAST, (b * 2)) INCLUDE ("Odd name") WHERE a IS NOT NULL;
COMMENT ON INDEX k_all IS 'kept';
INSERT INTO k VALUES ('x', 1, 1);
> (1)
ALTER TABLE k ADD c text DEFAULT '12';
ALTER TABLE k ALTER a TYPE text, ALTER b TYPE numeric, ALTER "Odd name" TYPE float8, ALTER c DROP DEFAULT, ALTER c TYPE int USING c::int;
SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'k'::regclass ORDER BY conname;
> pg_get_constraintdef
> CHECK (("Odd name" > ('-1'::integer)::double precision))
> CHECK ((a = ANY (ARRAY[('x'::character varying)::text, ('y'::character varying)::text])))
> CHECK (((b >= (1)::numeric) AND (b <= (5)::numeric)))
SELECT pg_get_indexdef('k_all'::regclass), obj_description('k_all'::regclass, 'pg_class');
> pg_get_indexdef | obj_description
> CREATE INDEX k_all ON public.k USING btree (a DESC NULLS LAST, ((b * (2)::numeric))) INCLUDE ("Odd name") WHERE (a IS NOT NULL) | kept
INSERT INTO k DEFAULT VALUES;
> (1)
SELECT * FROM k;
> a | b | Odd name | c
> x | 1 | 1 | 12
> NULL | 1.5 | NULL | NULL
ALTER TABLE k ALTER c TYPE int USING 'x';
> ERROR 22P02: invalid input syntax for type integer: "x"
> POSITION: 38
