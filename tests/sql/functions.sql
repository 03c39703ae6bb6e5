CREATE TABLE t (id int PRIMARY KEY, v text);
INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c');
> (3)

-- Arguments by number, by name and by default.
CREATE FUNCTION add(a int, b int DEFAULT 10) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT $1 + b';
SELECT add(1), add(1, 2), add(b => 5, a => 1), add(1, b := 7), add(NULL);
> add | add | add | add | add
> 11 | 3 | 6 | 8 | NULL
SELECT add('x'::text);
> ERROR 42883: function add(text) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 8
SELECT add(c => 1);
> ERROR 42883: function add(c => integer) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 8
CREATE FUNCTION add(a int, b int) RETURNS int LANGUAGE sql AS 'SELECT 1';
> ERROR 42723: function "add" already exists with same argument types
CREATE FUNCTION add(a numeric) RETURNS text LANGUAGE sql STRICT AS $$SELECT 'numeric'$$;
SELECT add(1.5), add(NULL::numeric);
> add | add
> numeric | NULL
CREATE FUNCTION add(a int) RETURNS int LANGUAGE sql AS 'SELECT 0';
SELECT add(1);
> ERROR 42725: function add(integer) is not unique
> HINT: Could not choose a best candidate function. You might need to add explicit type casts.
> POSITION: 8
DROP FUNCTION add;
> ERROR 42725: function name "add" is not unique
> HINT: Specify the argument list to select the function unambiguously.
DROP FUNCTION add(int), add(numeric);
DROP FUNCTION IF EXISTS add(int, text), nothing, nowhere.f();
> NOTICE 00000: function add(pg_catalog.int4,text) does not exist, skipping
> NOTICE 00000: function nothing() does not exist, skipping
> NOTICE 00000: schema "nowhere" does not exist, skipping
DROP PROCEDURE add(int, int);
> ERROR 42809: add(integer, integer) is not a procedure

-- A column hides an argument.
CREATE FUNCTION v_of(id int) RETURNS text LANGUAGE sql STABLE AS 'SELECT v FROM t WHERE id = v_of.id';
SELECT v_of(2), v_of(9);
> v_of | v_of
> b | NULL
SELECT * FROM v_of(1);
> v_of
> a

-- Sets, rows and outputs.
CREATE FUNCTION above(n int) RETURNS SETOF t LANGUAGE sql AS 'SELECT * FROM t WHERE id > n';
SELECT * FROM above(1);
> id | v
> 2 | b
> 3 | c
SELECT above(2), (above(2)).v;
> above | v
> (3,c) | c
CREATE FUNCTION pair(n int, OUT twice int, OUT name text) LANGUAGE sql AS $$SELECT 2 * n, 'n' || n$$;
SELECT pair(1), (pair(2)).name;
> pair | name
> (2,n1) | n2
SELECT * FROM t, pair(id);
> id | v | twice | name
> 1 | a | 2 | n1
> 2 | b | 4 | n2
> 3 | c | 6 | n3
CREATE FUNCTION listed() RETURNS TABLE (n bigint) LANGUAGE sql AS 'SELECT id FROM t';
SELECT * FROM listed() WITH ORDINALITY;
> n | ordinality
> 1 | 1
> 2 | 2
> 3 | 3
CREATE FUNCTION loose() RETURNS SETOF record LANGUAGE sql AS 'SELECT * FROM t';
SELECT * FROM loose() AS x (a int, b text);
> a | b
> 1 | a
> 2 | b
> 3 | c
CREATE FUNCTION label(r t) RETURNS text LANGUAGE sql AS 'SELECT r.v || $1.id';
SELECT label(t) FROM t;
> label
> a1
> b2
> c3

-- Polymorphic and variadic.
CREATE FUNCTION first_of(VARIADIC a anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT a[1]';
SELECT first_of(3, 4), first_of('x'::text), first_of(VARIADIC ARRAY[1.5]);
> first_of | first_of | first_of
> 3 | x | 1.5
CREATE FUNCTION bad(int) RETURNS anyelement LANGUAGE sql AS 'SELECT 1';
> ERROR 42P13: cannot determine result data type
> DETAIL: A result of type anyelement requires at least one input of type anyelement, anyarray, anynonarray, anyenum, anyrange, or anymultirange.
CREATE FUNCTION bad(VARIADIC int) RETURNS int LANGUAGE sql AS 'SELECT 1';
> ERROR 42P13: VARIADIC parameter must be an array
> POSITION: 21
CREATE FUNCTION bad(a int DEFAULT 1, b int) RETURNS int LANGUAGE sql AS 'SELECT 1';
> ERROR 42P13: input parameters after one with a default value must also have defaults
> POSITION: 38

-- The body is checked.
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT v FROM t';
> ERROR 42P13: return type mismatch in function declared to return integer
> DETAIL: Actual return type is text.
> CONTEXT: SQL function "bad"
CREATE FUNCTION bad() RETURNS t LANGUAGE sql AS 'SELECT 1';
> ERROR 42P13: return type mismatch in function declared to return t
> DETAIL: Final statement returns too few columns.
> CONTEXT: SQL function "bad"
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'DELETE FROM t';
> ERROR 42P13: return type mismatch in function declared to return integer
> DETAIL: Function's final statement must be SELECT or INSERT/UPDATE/DELETE/MERGE RETURNING.
> CONTEXT: SQL function "bad"
CREATE FUNCTION bad() RETURNS int LANGUAGE sql AS 'SELECT 1 FROM nothing';
> ERROR 42P01: relation "nothing" does not exist
> POSITION: 66
CREATE FUNCTION bad() RETURNS int LANGUAGE cobol AS '';
> ERROR 42704: language "cobol" does not exist
SET check_function_bodies = off;
CREATE FUNCTION later() RETURNS int LANGUAGE sql AS 'SELECT 1 FROM nothing';
RESET check_function_bodies;
CREATE OR REPLACE FUNCTION later() RETURNS text LANGUAGE sql AS 'SELECT 1';
> ERROR 42P13: cannot change return type of existing function
> HINT: Use DROP FUNCTION later() first.
CREATE OR REPLACE FUNCTION add(x int, b int DEFAULT 1) RETURNS int LANGUAGE sql AS 'SELECT 1';
> ERROR 42P13: cannot change name of input parameter "a"
> HINT: Use DROP FUNCTION add(integer,integer) first.
CREATE OR REPLACE FUNCTION add(a int, b int) RETURNS int LANGUAGE sql AS 'SELECT 1';
> ERROR 42P13: cannot remove parameter defaults from existing function
> HINT: Use DROP FUNCTION add(integer,integer) first.

-- Only a volatile function sees what its own statement has done.
CREATE FUNCTION seen() RETURNS bigint LANGUAGE sql VOLATILE AS 'SELECT count(*) FROM t';
CREATE FUNCTION unseen() RETURNS bigint LANGUAGE sql STABLE AS 'SELECT count(*) FROM t';
INSERT INTO t SELECT n, seen() || '/' || unseen() FROM generate_series(4, 5) n RETURNING *;
> id | v
> 4 | 3/3
> 5 | 4/3
CREATE FUNCTION remove(int) RETURNS text LANGUAGE sql AS 'DELETE FROM t WHERE id = $1 RETURNING v';
SELECT remove(5), remove(5);
> remove | remove
> 4/3 | NULL
ALTER FUNCTION remove STABLE;
SELECT remove(4);
> ERROR 0A000: DELETE is not allowed in a non-volatile function
> CONTEXT: SQL function "remove" statement 1

-- A standard body is bound when it is written.
CREATE FUNCTION next(n int) RETURNS bigint RETURN n + 1;
CREATE FUNCTION put(n int) RETURNS text BEGIN ATOMIC INSERT INTO t VALUES (n, 'put'); SELECT v FROM t WHERE id = n; END;
ALTER TABLE t RENAME COLUMN v TO w;
SELECT next(1), put(7);
> next | put
> 2 | put
ALTER TABLE t DROP COLUMN w;
> ERROR 2BP01: cannot drop column w of table t because other objects depend on it
> DETAIL: function put(integer) depends on column w of table t
> HINT: Use DROP ... CASCADE to drop the dependent objects too.

-- What calls a function depends on it.
CREATE TABLE u (a int DEFAULT add(1) CHECK (add(a) < 100), b int GENERATED ALWAYS AS (add(a)) STORED);
CREATE UNIQUE INDEX u_sum ON u (add(a, 1));
CREATE VIEW sums AS SELECT add(id) FROM t;
INSERT INTO u DEFAULT VALUES RETURNING *;
> a | b
> 11 | 21
INSERT INTO u DEFAULT VALUES;
> ERROR 23505: duplicate key value violates unique constraint "u_sum"
> DETAIL: Key (add(a, 1))=(12) already exists.
> NAMES: public, u, u_sum
INSERT INTO u VALUES (90);
> ERROR 23514: new row for relation "u" violates check constraint "u_a_check"
> DETAIL: Failing row contains (90, 100).
> NAMES: public, u, u_a_check
CREATE FUNCTION moody() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
CREATE INDEX ON u (moody());
> ERROR 42P17: functions in index expression must be marked IMMUTABLE
ALTER FUNCTION add RENAME TO plus;
SELECT * FROM sums LIMIT 1;
> add
> 11
DROP FUNCTION plus;
> ERROR 2BP01: cannot drop function plus(integer,integer) because other objects depend on it
> DETAIL: default value for column a of table u depends on function plus(integer,integer)
> column b of table u depends on function plus(integer,integer)
> constraint u_a_check on table u depends on function plus(integer,integer)
> index u_sum depends on function plus(integer,integer)
> view sums depends on function plus(integer,integer)
> HINT: Use DROP ... CASCADE to drop the dependent objects too.
DROP FUNCTION plus CASCADE;
> NOTICE 00000: drop cascades to 5 other objects
> DETAIL: drop cascades to default value for column a of table u
> drop cascades to column b of table u
> drop cascades to constraint u_a_check on table u
> drop cascades to index u_sum
> drop cascades to view sums

-- Settings, owners and privileges.
CREATE FUNCTION timeout() RETURNS text LANGUAGE sql SET lock_timeout = '5s' AS $$SELECT current_setting('lock_timeout')$$;
SELECT timeout(), current_setting('lock_timeout');
> timeout | current_setting
> 5s | 0
CREATE ROLE functions_guest;
CREATE FUNCTION rows_in_t() RETURNS bigint LANGUAGE sql SECURITY DEFINER AS 'SELECT count(*) FROM t';
REVOKE EXECUTE ON FUNCTION timeout FROM PUBLIC;
ALTER FUNCTION next OWNER TO functions_guest;
SET ROLE functions_guest;
SELECT rows_in_t(), current_user;
> rows_in_t | current_user
> 5 | functions_guest
SELECT timeout();
> ERROR 42501: permission denied for function timeout
DROP FUNCTION rows_in_t;
> ERROR 42501: must be owner of function rows_in_t
RESET ROLE;
DROP ROLE functions_guest;
> ERROR 2BP01: role "functions_guest" cannot be dropped because some objects depend on it
> DETAIL: owner of function next(integer)
DROP OWNED BY functions_guest;
DROP ROLE functions_guest;
CREATE SCHEMA other;
ALTER FUNCTION timeout SET SCHEMA other;
COMMENT ON FUNCTION other.timeout IS 'moved';
SELECT other.timeout(), obj_description('other.timeout'::regproc, 'pg_proc');
> timeout | obj_description
> 5s | moved
DROP SCHEMA other;
> ERROR 2BP01: cannot drop schema other because other objects depend on it
> DETAIL: function other.timeout() depends on schema other
> HINT: Use DROP ... CASCADE to drop the dependent objects too.

-- Procedures.
CREATE PROCEDURE split(n int, OUT half int, INOUT rest int DEFAULT 0) LANGUAGE sql AS 'SELECT n / 2, n % 2 + rest';
CALL split(5, NULL);
> half | rest
> 2 | 1
CALL split(5, NULL, rest => 10);
> half | rest
> 2 | 11
CALL split(5);
> ERROR 42883: procedure split(integer) does not exist
> HINT: No procedure matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 6
SELECT split(5);
> ERROR 42809: split(integer) is a procedure
> HINT: To call a procedure, use CALL.
> POSITION: 8
CALL seen();
> ERROR 42809: seen() is not a procedure
> HINT: To call a function, use SELECT.
> POSITION: 6
DROP PROCEDURE split(int, int, int);

-- Row security spares a table's owner.
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SELECT relrowsecurity, row_security_active(oid), (SELECT count(*) FROM t) FROM pg_class WHERE relname = 't';
> relrowsecurity | row_security_active | count
> t | f | 5

-- Types without modes can mean a procedure's inputs or all its parameters, but not one procedure each.
CREATE PROCEDURE twin(a int, b int) LANGUAGE sql AS 'SELECT 1';
CREATE PROCEDURE twin(a int, OUT b int) LANGUAGE sql AS 'SELECT 1';
DROP PROCEDURE twin(int, int);
> ERROR 42725: procedure name "twin" is not unique
DROP PROCEDURE twin(IN int, IN int);
DROP PROCEDURE twin(int, int);
-- One column that is a row can stand for all output parameters.
CREATE FUNCTION whole_pair() RETURNS TABLE (n int, t text) LANGUAGE sql AS 'SELECT (1, ''a''::text)';
SELECT whole_pair(), * FROM whole_pair();
> whole_pair | n | t
> (1,a) | 1 | a
