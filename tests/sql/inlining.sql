-- SQL functions whose bodies are planned with the statement that calls them.
CREATE TABLE t (id int PRIMARY KEY, v int, s text);
INSERT INTO t SELECT i, i % 3, 'row ' || i FROM generate_series(1, 6) i;
> (6)
CREATE TABLE other (n int);
CREATE SEQUENCE counter;
CREATE VIEW held AS SELECT relation::regclass::text, mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation::regclass::text IN ('t', 't_pkey', 'other') ORDER BY 1, 2;
-- A condition in a function can use an index.
CREATE FUNCTION is_row(a int, b int) RETURNS bool LANGUAGE sql AS 'SELECT a = $2';
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE is_row(id, 2);
> QUERY PLAN
> Index Scan using t_pkey on t
>   Index Cond: (id = 2)
CREATE FUNCTION twice(a int) RETURNS bigint LANGUAGE sql RETURN a + a;
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE twice(twice(v)::int) > 2;
> QUERY PLAN
> Seq Scan on t
>   Filter: (((((v + v))::integer + ((v + v))::integer))::bigint > 2)
-- A volatile or costly argument is not computed twice, and one that is not used is not computed at all.
SELECT twice(nextval('counter')::int), currval('counter');
> twice | currval
> 2 | 1
CREATE FUNCTION costly(a int) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN a; END' IMMUTABLE;
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE twice(costly(v)) > 2;
> QUERY PLAN
> Seq Scan on t
>   Filter: (twice(costly(v)) > 2)
CREATE FUNCTION first_of(a int, b bigint) RETURNS int LANGUAGE sql AS 'SELECT a';
SELECT first_of(7, nextval('counter')), currval('counter');
> first_of | currval
> 7 | 1
-- The body must keep the promises of the declaration.
CREATE FUNCTION strict_or_zero(a int) RETURNS int STRICT LANGUAGE sql AS 'SELECT coalesce(a, 0)';
CREATE FUNCTION lying(a int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT a > random()';
CREATE FUNCTION definer(a int) RETURNS bool SECURITY DEFINER LANGUAGE sql AS 'SELECT a > 0';
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE lying(v) OR definer(v) OR strict_or_zero(v) = 1;
> QUERY PLAN
> Seq Scan on t
>   Filter: (lying(v) OR definer(v) OR (strict_or_zero(v) = 1))
CREATE FUNCTION fact(n int) RETURNS int LANGUAGE sql AS 'SELECT CASE WHEN n <= 1 THEN 1 ELSE n * fact(n - 1) END';
SELECT id, fact(id), fact(3) FROM t;
> id | fact | fact
> 1 | 1 | 6
> 2 | 2 | 6
> 3 | 6 | 6
> 4 | 24 | 6
> 5 | 120 | 6
> 6 | 720 | 6
CREATE FUNCTION swap(a int, b int) RETURNS int LANGUAGE sql AS 'SELECT CASE a WHEN b THEN 0 WHEN 1 THEN 2 ELSE 1 END';
SELECT id, swap(id, swap(v, 2)), CASE v WHEN swap(id, 3) THEN 'same' END FROM t;
> id | swap | case
> 1 | 2 | NULL
> 2 | 1 | NULL
> 3 | 1 | same
> 4 | 1 | same
> 5 | 1 | NULL
> 6 | 1 | NULL
-- An error no longer names the function, unless the planner meets it.
CREATE FUNCTION ratio(a int, b int) RETURNS int LANGUAGE sql AS 'SELECT a / b';
SELECT ratio(id, v) FROM t;
> ERROR 22012: division by zero
SELECT ratio(1, 0) FROM t WHERE false;
> ERROR 22012: division by zero
> CONTEXT: SQL function "ratio" during inlining
-- An index on a call is found by the call, and by its body.
CREATE FUNCTION shout(a text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT upper(a)';
CREATE UNIQUE INDEX loud ON t (shout(s));
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE shout(s) = 'ROW 1';
> QUERY PLAN
> Seq Scan on t
>   Filter: (upper(s) = 'ROW 1'::text)
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE upper(s) = 'ROW 1';
> QUERY PLAN
> Seq Scan on t
>   Filter: (upper(s) = 'ROW 1'::text)
INSERT INTO t VALUES (9, 0, 'ROW 1') ON CONFLICT (upper(s)) DO NOTHING;
DROP INDEX loud;
-- The tables of a body are locked by planning, even if the function is never called.
CREATE FUNCTION counted() RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM other';
BEGIN;
SELECT counted() FROM t WHERE id = 0;
> counted
TABLE held;
> relation | mode
> other | AccessShareLock
> t | AccessShareLock
> t_pkey | AccessShareLock
COMMIT;
-- A function in FROM becomes a subquery.
CREATE FUNCTION from_id(least_id int) RETURNS SETOF t STABLE LANGUAGE sql AS 'SELECT * FROM t WHERE id >= least_id';
EXPLAIN (COSTS OFF) SELECT * FROM from_id(2) WHERE id = 3;
> QUERY PLAN
> Seq Scan on t
>   Filter: ((id >= 2) AND (id = 3))
SELECT a.id, b.id FROM from_id(5) a, from_id(a.id) b ORDER BY 1, 2;
> id | id
> 5 | 5
> 5 | 6
> 6 | 6
EXPLAIN (COSTS OFF) SELECT * FROM from_id(2) WITH ORDINALITY;
> QUERY PLAN
> Function Scan on from_id
EXPLAIN (COSTS OFF) SELECT * FROM from_id((SELECT 2));
> QUERY PLAN
> Function Scan on from_id
>   InitPlan 1
>     ->  Result
CREATE FUNCTION nested() RETURNS TABLE (a bigint, b varchar) STABLE BEGIN ATOMIC SELECT id, s FROM from_id(4) ORDER BY id DESC; END;
SELECT * FROM nested();
> a | b
> 6 | row 6
> 5 | row 5
> 4 | row 4
CREATE FUNCTION rounded() RETURNS SETOF int STABLE LANGUAGE sql AS 'SELECT DISTINCT id / 10.0 FROM t';
SELECT * FROM rounded() ORDER BY 1;
> rounded
> 0
> 0
> 0
> 0
> 1
> 1
CREATE FUNCTION united(a int) RETURNS SETOF bigint STABLE LANGUAGE sql AS 'SELECT a UNION SELECT v FROM t';
SELECT * FROM united(7) ORDER BY 1;
> united
> 0
> 1
> 2
> 7
CREATE FUNCTION pairs(anyelement) RETURNS SETOF record STABLE LANGUAGE sql AS 'WITH c AS (SELECT id FROM t) SELECT $1, max(id) FROM c';
SELECT * FROM pairs('x'::text) AS (a text, b int);
> a | b
> x | 6
CREATE FUNCTION whole() RETURNS SETOF t STABLE LANGUAGE sql AS 'SELECT t FROM t WHERE id = 1';
SELECT * FROM whole();
> id | v | s
> 1 | 1 | row 1
CREATE FUNCTION down(n int) RETURNS SETOF int STABLE LANGUAGE sql AS 'SELECT n';
SELECT id FROM t WHERE id IN (SELECT * FROM down(v)) ORDER BY 1;
> id
> 1
> 2
-- Its tables are locked and checked like the statement's own, also when a plan is used again.
PREPARE none AS SELECT * FROM from_id(1) LIMIT 0;
EXECUTE none;
> id | v | s
BEGIN;
EXECUTE none;
> id | v | s
SELECT * FROM held WHERE relation = 't';
> relation | mode
> t | AccessShareLock
COMMIT;
SET ROLE pg_monitor;
EXECUTE none;
> ERROR 42501: permission denied for table t
RESET ROLE;
PREPARE late AS SELECT id FROM from_id(6);
EXECUTE late;
> id
> 6
CREATE OR REPLACE FUNCTION from_id(least_id int) RETURNS SETOF t STABLE LANGUAGE sql AS 'SELECT * FROM t WHERE id = least_id - 1';
EXECUTE late;
> id
> 5
-- Only a function that is called refuses to lock rows.
CREATE FUNCTION locked() RETURNS SETOF int STABLE LANGUAGE sql AS 'SELECT id FROM t WHERE id = 1 FOR UPDATE';
SELECT * FROM locked();
> locked
> 1
SELECT locked();
> ERROR 0A000: SELECT FOR UPDATE is not allowed in a non-volatile function
> CONTEXT: SQL function "locked" statement 1
