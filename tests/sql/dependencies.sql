-- A constant that names an object needs that object.
CREATE FUNCTION named() RETURNS int RETURN 1;
CREATE SCHEMA place;
CREATE TYPE shade AS ENUM ('light', 'dark');
CREATE TABLE shape (n int);
CREATE TABLE holder (f regproc DEFAULT 'named', s regnamespace DEFAULT 'place', t regtype DEFAULT 'shade');
CREATE VIEW names AS SELECT 'named()'::regprocedure AS f, 'shape'::regtype AS t;
DROP FUNCTION named;
> ERROR 2BP01: cannot drop function named() because other objects depend on it
> DETAIL: default value for column f of table holder depends on function named()
> view names depends on function named()
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP SCHEMA place;
> ERROR 2BP01: cannot drop schema place because other objects depend on it
> DETAIL: default value for column s of table holder depends on schema place
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP TYPE shade;
> ERROR 2BP01: cannot drop type shade because other objects depend on it
> DETAIL: default value for column t of table holder depends on type shade
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP TABLE shape CASCADE;
> NOTICE 00000: drop cascades to view names
DROP TYPE shade CASCADE;
> NOTICE 00000: drop cascades to default value for column t of table holder
DROP TABLE holder;

-- So does the list of columns of a function in FROM.
CREATE TYPE shade AS ENUM ('light', 'dark');
CREATE VIEW listed AS SELECT n FROM json_to_record('{"n": 1}') AS r (n int, s shade);
DROP TYPE shade;
> ERROR 2BP01: cannot drop type shade because other objects depend on it
> DETAIL: view listed depends on type shade
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP VIEW listed;

-- A field of a row needs its column.
CREATE TYPE trio AS (a int, b int, c int);
CREATE TABLE boxed (v trio CHECK ((v).c > 0), w int GENERATED ALWAYS AS ((v).c) STORED);
CREATE VIEW unboxed AS SELECT (v).b FROM boxed;
CREATE INDEX boxed_c ON boxed (((v).c));
ALTER TYPE trio DROP ATTRIBUTE b;
> ERROR 2BP01: cannot drop column b of composite type trio because other objects depend on it
> DETAIL: view unboxed depends on column b of composite type trio
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TYPE trio DROP ATTRIBUTE c;
> ERROR 2BP01: cannot drop column c of composite type trio because other objects depend on it
> DETAIL: column w of table boxed depends on column c of composite type trio
> constraint boxed_v_check on table boxed depends on column c of composite type trio
> index boxed_c depends on column c of composite type trio
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP TABLE boxed CASCADE;
> NOTICE 00000: drop cascades to view unboxed
CREATE TABLE wide (a int, b int, c int);
CREATE FUNCTION wide_rows() RETURNS SETOF wide LANGUAGE sql AS 'SELECT * FROM wide';
CREATE VIEW from_call AS SELECT b FROM wide_rows();
ALTER TABLE wide DROP b;
> ERROR 2BP01: cannot drop column b of table wide because other objects depend on it
> DETAIL: view from_call depends on column b of table wide
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE wide ADD d int;
INSERT INTO wide VALUES (1, 2, 3, 4);
> (1)
SELECT * FROM from_call;
> b
> 2

-- Other places that keep an expression.
CREATE FUNCTION one() RETURNS int IMMUTABLE RETURN 1;
CREATE DOMAIN checked AS int CHECK (VALUE > one());
CREATE DOMAIN filled AS int DEFAULT one();
CREATE FUNCTION with_default(n int = one()) RETURNS int RETURN n;
CREATE TABLE everywhere (a int DEFAULT one(), b int GENERATED ALWAYS AS (one()) STORED, c int CHECK (c > one()));
CREATE UNIQUE INDEX partial ON everywhere (a) WHERE a > one();
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER guarded BEFORE INSERT ON everywhere FOR EACH ROW WHEN (NEW.a > one()) EXECUTE FUNCTION nothing();
CREATE VIEW framed AS SELECT sum(a) OVER (ROWS one() PRECEDING) FROM everywhere;
CREATE VIEW limited AS SELECT 1 LIMIT one();
DROP FUNCTION one;
> ERROR 2BP01: cannot drop function one() because other objects depend on it
> DETAIL: constraint checked_check depends on function one()
> type filled depends on function one()
> function with_default(integer) depends on function one()
> default value for column a of table everywhere depends on function one()
> column b of table everywhere depends on function one()
> constraint everywhere_c_check on table everywhere depends on function one()
> index partial depends on function one()
> trigger guarded on table everywhere depends on function one()
> view framed depends on function one()
> view limited depends on function one()
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
CREATE SEQUENCE counter;
CREATE DOMAIN counted AS bigint DEFAULT nextval('counter');
CREATE FUNCTION next_number() RETURNS bigint RETURN nextval('counter');
DROP SEQUENCE counter;
> ERROR 2BP01: cannot drop sequence counter because other objects depend on it
> DETAIL: type counted depends on sequence counter
> function next_number() depends on sequence counter
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
CREATE TABLE journal (id int PRIMARY KEY, note text, extra text);
CREATE FUNCTION write() RETURNS void BEGIN ATOMIC
  INSERT INTO journal (id, note) VALUES (1, 'a') ON CONFLICT ON CONSTRAINT journal_pkey DO NOTHING; END;
CREATE FUNCTION amend() RETURNS void BEGIN ATOMIC UPDATE journal SET extra = 'x'; END;
ALTER TABLE journal DROP note;
> ERROR 2BP01: cannot drop column note of table journal because other objects depend on it
> DETAIL: function write() depends on column note of table journal
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE journal DROP extra;
> ERROR 2BP01: cannot drop column extra of table journal because other objects depend on it
> DETAIL: function amend() depends on column extra of table journal
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
ALTER TABLE journal ALTER extra TYPE int USING 1;
> ERROR 0A000: cannot alter type of a column used by a function or procedure
> DETAIL: function amend() depends on column "extra"
ALTER TABLE journal DROP CONSTRAINT journal_pkey;
> ERROR 2BP01: cannot drop constraint journal_pkey on table journal because other objects depend on it
> DETAIL: function write() depends on constraint journal_pkey on table journal
> HINT: Use DROP ... CASCADE to drop the dependent objects too.

-- A view that groups by a primary key needs that key for its other columns.
CREATE TABLE person (id int PRIMARY KEY, name text);
CREATE VIEW grouped AS SELECT id, name FROM person GROUP BY id;
ALTER TABLE person DROP CONSTRAINT person_pkey;
> ERROR 2BP01: cannot drop constraint person_pkey on table person because other objects depend on it
> DETAIL: view grouped depends on constraint person_pkey on table person
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
SELECT refobjid = (SELECT oid FROM pg_constraint WHERE conname = 'person_pkey') AS on_key
FROM pg_depend WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_constraint'::regclass;
> on_key
> t

-- A partition key needs its functions and types, and the table goes with them.
CREATE FUNCTION bucket(int) RETURNS int IMMUTABLE RETURN $1 / 10;
CREATE TYPE tone AS ENUM ('light', 'dark');
CREATE DOMAIN small AS int;
CREATE TABLE by_call (n int) PARTITION BY LIST (bucket(n));
CREATE TABLE by_call_1 PARTITION OF by_call FOR VALUES IN (1);
CREATE TABLE by_cast (n int) PARTITION BY LIST ((n::small + 1));
CREATE TABLE by_column (n int, s tone) PARTITION BY LIST (s);
CREATE TABLE by_column_1 PARTITION OF by_column FOR VALUES IN ('light');
DROP FUNCTION bucket;
> ERROR 2BP01: cannot drop function bucket(integer) because other objects depend on it
> DETAIL: table by_call depends on function bucket(integer)
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP DOMAIN small;
> ERROR 2BP01: cannot drop type small because other objects depend on it
> DETAIL: table by_cast depends on type small
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP TYPE tone;
> ERROR 2BP01: cannot drop type tone because other objects depend on it
> DETAIL: table by_column depends on type tone
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP FUNCTION bucket CASCADE;
> NOTICE 00000: drop cascades to table by_call
DROP DOMAIN small CASCADE;
> NOTICE 00000: drop cascades to table by_cast
DROP TYPE tone CASCADE;
> NOTICE 00000: drop cascades to table by_column
SELECT relname FROM pg_class WHERE relname LIKE 'by\_%';
> relname

-- No expression can keep the name of a role.
CREATE TABLE of_role (r regrole DEFAULT 'postgres');
> ERROR 0A000: constant of the type regrole cannot be used here
CREATE VIEW of_role AS SELECT 'postgres'::regrole;
> ERROR 0A000: constant of the type regrole cannot be used here
