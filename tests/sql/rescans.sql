-- A part of a plan runs again exactly when PostgreSQL runs it again.
SET max_parallel_workers_per_gather = 0;
SET jit = off;
CREATE SEQUENCE ticks;
-- Counts its calls, and the planner takes it for a function without effects.
CREATE FUNCTION tick(x int) RETURNS int STABLE COST 1 LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('ticks'); RETURN x; END $$;
-- Runs a query with some methods off. Shows its plan's nodes, a digest of its rows in their order, and the calls of tick.
CREATE FUNCTION run(off text, query text) RETURNS text LANGUAGE plpgsql AS $$
  DECLARE line text; nodes text[]; digest text; BEGIN
  PERFORM set_config('enable_' || it, 'off', true) FROM string_to_table(off, ' ') it; --
  FOR line IN EXECUTE 'EXPLAIN (COSTS OFF) ' || query LOOP
    CONTINUE WHEN nodes IS NOT NULL AND line NOT LIKE '%->  %'; --
    nodes := nodes || regexp_replace(line, '^ *->  | (on|using) .*', '', 'g'); --
  END LOOP; --
  PERFORM setval('ticks', 1); --
  EXECUTE format('WITH q AS MATERIALIZED (%s) SELECT concat(count(*), %L, hashtext(array_agg(q)::text)) FROM q', query, ' rows ') INTO digest; --
  RETURN format('%s: %s, %s calls', array_to_string(nodes, ', '), digest, currval('ticks') - 1); --
END $$;
CREATE TABLE a WITH (autovacuum_enabled = off) AS SELECT id, nullif(id * 37 % 23, 5) AS k, id * 7 % 5 AS p, 'a' || id % 17 AS t FROM generate_series(1, 200) id;
> (200)
CREATE TABLE b WITH (autovacuum_enabled = off) AS SELECT id, nullif(id * 11 % 31, 7) + 3 AS k, id % 3 AS p, 'a' || id % 19 AS t FROM generate_series(1, 60) id;
> (60)
CREATE TABLE big WITH (autovacuum_enabled = off) AS SELECT id, nullif(id * 7919 % 1501, 9) AS k, id % 7 AS p, repeat('x', id % 40) AS t FROM generate_series(1, 6000) id;
> (6000)
ANALYZE a, b, big;
CREATE FUNCTION ticks(n int) RETURNS SETOF int STABLE ROWS 3 LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT tick(g) FROM generate_series(1, n) g; END $$;
-- The inner side of a nested loop.
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND tick(b.id) > 0$$);
> run
> Nested Loop Left Join, Seq Scan, Materialize, Seq Scan: 347 rows 600783156, 60 calls
SELECT run('hashjoin mergejoin material', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND tick(b.id) > 0$$);
> run
> Nested Loop Left Join, Seq Scan, Seq Scan: 347 rows 600783156, 12000 calls
SELECT run('hashjoin mergejoin hashagg sort', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.p >= b.p AND tick(a.id) > 0)$$);
> run
> Nested Loop Semi Join, Seq Scan, Materialize, Seq Scan: 60 rows 308168184, 1 calls
SELECT run('hashjoin mergejoin material', $$SELECT b.id, s.id FROM b LEFT JOIN (SELECT id FROM a WHERE tick(id) > 0 ORDER BY p LIMIT 3) s ON true$$);
> run
> Nested Loop Left Join, Seq Scan, Limit, Sort, Seq Scan: 180 rows 649026761, 200 calls
SELECT run('hashjoin mergejoin material', $$SELECT b.id, s.p FROM b LEFT JOIN (SELECT p, count(*) FROM a WHERE tick(id) > 0 GROUP BY p) s ON true$$);
> run
> Nested Loop Left Join, Seq Scan, HashAggregate, Seq Scan: 300 rows 87667378, 200 calls
SELECT run('hashjoin mergejoin material', $$SELECT b.id, s.p FROM b LEFT JOIN (SELECT tick(p) AS p FROM a EXCEPT SELECT p FROM b) s ON true$$);
> run
> Nested Loop Left Join, Seq Scan, HashSetOp Except, Seq Scan, Seq Scan: 120 rows 1139277369, 200 calls
SELECT run('hashjoin mergejoin material', $$SELECT b.id, f FROM b LEFT JOIN ticks(3) f ON f > b.p$$);
> run
> Nested Loop Left Join, Seq Scan, Function Scan: 120 rows 1946108024, 3 calls
SET enable_material = off;
SELECT count(DISTINCT f) FROM b LEFT JOIN nextval('ticks') f ON f > b.p - 3;
> count
> 1
RESET enable_material;
SELECT run('memoize', $$SELECT b.id, f FROM b, ticks(b.p) f$$);
> run
> Nested Loop, Seq Scan, Function Scan: 60 rows 792362907, 60 calls
SELECT run('', $$SELECT a.id, f FROM a, ticks(a.p) f$$);
> run
> Nested Loop, Seq Scan, Memoize, Function Scan: 400 rows -1394654458, 10 calls
SELECT run('', $$SELECT a.id, s.n FROM a, LATERAL (SELECT count(*) AS n FROM b WHERE tick(b.p) = a.p) s$$);
> run
> Nested Loop, Seq Scan, Memoize, Aggregate, Seq Scan: 200 rows -1369613340, 300 calls
SELECT run('memoize', $$SELECT b.id, s.* FROM b, LATERAL (SELECT id FROM (SELECT * FROM a WHERE tick(id) > 0 ORDER BY p OFFSET 0) a WHERE a.k = b.k OFFSET 0) s$$);
> run
> Nested Loop, Seq Scan, Subquery Scan, Sort, Seq Scan: 303 rows 1597898360, 12000 calls
SELECT run('memoize', $$SELECT b.id, s.* FROM b, LATERAL (SELECT (SELECT tick(b.p)) FROM a WHERE id < 4 OFFSET 0) s$$);
> run
> Nested Loop, Seq Scan, Seq Scan, Result: 180 rows -527088479, 60 calls
-- Subplans.
SELECT run('', $$SELECT id, (SELECT tick(1)) FROM b$$);
> run
> Seq Scan, Result: 60 rows -2139562472, 1 calls
SELECT run('', $$SELECT id, (SELECT tick(b.p)) FROM b$$);
> run
> Seq Scan, Result: 60 rows 1256351418, 60 calls
SELECT run('', $$SELECT id, (SELECT sum((SELECT tick(b.p)) + a.id) FROM a) FROM b$$);
> run
> Seq Scan, Aggregate, Result, Seq Scan: 60 rows -1430403828, 60 calls
SELECT run('', $$SELECT id, (SELECT sum((SELECT tick(1)) + a.id + b.id) FROM a) FROM b$$);
> run
> Seq Scan, Aggregate, Result, Seq Scan: 60 rows -1518870144, 1 calls
SELECT run('', $$SELECT id, (SELECT sum(f + b.id) FROM ticks(3) f) FROM b$$);
> run
> Seq Scan, Aggregate, Function Scan: 60 rows 1996202880, 3 calls
SELECT run('', $$SELECT id, (SELECT sum(f + g) FROM ticks(b.p) f, ticks(2) g) FROM b$$);
> run
> Seq Scan, Aggregate, Nested Loop, Function Scan, Function Scan: 60 rows 1363054110, 62 calls
SELECT run('', $$SELECT id, k > ANY (SELECT tick(k) FROM a) FROM b$$);
> run
> Seq Scan, Materialize, Seq Scan: 60 rows -1092235993, 200 calls
SELECT run('material', $$SELECT id, k > ANY (SELECT tick(k) FROM a) FROM b$$);
> run
> Seq Scan, Seq Scan: 60 rows -1092235993, 534 calls
SELECT run('', $$SELECT id, k > ANY (SELECT tick(k) FROM a ORDER BY 1) FROM b$$);
> run
> Seq Scan, Sort, Seq Scan: 60 rows -1092235993, 200 calls
SELECT run('', $$SELECT id, k IN (SELECT tick(k) FROM a) FROM b$$);
> run
> Seq Scan, Seq Scan: 60 rows 1491232208, 200 calls
SELECT run('', $$SELECT id, (SELECT count(*) FROM a WHERE k NOT IN (SELECT tick(f) FROM generate_series(1, b.p) f)) FROM b$$);
> run
> Seq Scan, Aggregate, Seq Scan, Function Scan: 60 rows -208537439, 60 calls
SELECT run('nestloop mergejoin', $$SELECT id, (SELECT count(*) FROM a JOIN b y ON a.k = y.k AND tick(y.id) > 0 WHERE a.id > b.id) FROM b$$);
> run
> Seq Scan, Aggregate, Hash Join, Seq Scan, Hash, Seq Scan: 60 rows -2063612674, 60 calls
SELECT run('nestloop mergejoin', $$SELECT id, (SELECT count(*) FROM a JOIN b y ON a.k = y.k AND y.id > b.id + 30 WHERE tick(a.id) > 0) FROM b$$);
> run
> Seq Scan, Aggregate, Hash Join, Seq Scan, Hash, Seq Scan: 60 rows 871189217, 5800 calls
SELECT run('nestloop mergejoin', $$SELECT id, array(SELECT y.id FROM a RIGHT JOIN b y ON a.k = y.k AND a.id < b.id WHERE tick(y.id) > 0) FROM b$$);
> run
> Seq Scan, Hash Right Join, Seq Scan, Hash, Seq Scan: 60 rows -931161507, 60 calls
SELECT run('nestloop hashjoin', $$SELECT id, (SELECT count(*) FROM a JOIN b y ON a.k = y.k AND a.id + y.id > b.id WHERE tick(a.id) > 0 AND tick(y.id) > 0) FROM b$$);
> run
> Seq Scan, Aggregate, Merge Join, Sort, Seq Scan, Sort, Seq Scan: 60 rows -1808729344, 3800 calls
SELECT run('sort', $$SELECT id, array(SELECT k FROM a WHERE tick(id) > 0 GROUP BY k HAVING count(*) > b.p + 7) FROM b$$);
> run
> Seq Scan, HashAggregate, Seq Scan: 60 rows 1092004379, 200 calls
SELECT run('sort', $$SELECT id, array(SELECT sum(id + b.p) FROM a WHERE tick(id) > 0 GROUP BY k) FROM b$$);
> run
> Seq Scan, HashAggregate, Seq Scan: 60 rows 292202630, 12000 calls
SELECT run('sort', $$SELECT id, array(SELECT g FROM generate_series(1, 900 / b.id) g GROUP BY g) FROM b$$);
> run
> Seq Scan, HashAggregate, Function Scan: 60 rows -1539168802, 0 calls
-- CTEs.
SELECT run('', $$SELECT id, (WITH c AS MATERIALIZED (SELECT tick(id) AS n FROM a) SELECT n FROM c WHERE n > b.id LIMIT 1) FROM b$$);
> run
> Seq Scan, Limit, Seq Scan, CTE Scan: 60 rows -1978988089, 61 calls
SELECT run('', $$SELECT id, (WITH c AS MATERIALIZED (SELECT tick(id + b.p) AS n FROM a) SELECT n + (SELECT min(n) FROM c) FROM c LIMIT 1) FROM b$$);
> run
> Seq Scan, Limit, Seq Scan, Aggregate, CTE Scan, CTE Scan: 60 rows 401967756, 12000 calls
SELECT run('nestloop mergejoin', $$WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT b.id + 1 FROM r JOIN b ON b.id = r.n AND tick(b.id) = b.id) SELECT * FROM r$$);
> run
> CTE Scan, Recursive Union, Result, Hash Join, WorkTable Scan, Hash, Seq Scan: 61 rows -1776549087, 60 calls
SELECT run('', $$WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL (WITH c AS MATERIALIZED (SELECT tick(n) AS n FROM r) SELECT n + 1 FROM c WHERE (SELECT max(n) FROM c) < 5)) SELECT * FROM r$$);
> run
> CTE Scan, Recursive Union, Result, Result, WorkTable Scan, Aggregate, CTE Scan, CTE Scan: 5 rows -2031613482, 5 calls
-- A hashed subplan with nulls in several columns.
SELECT x, y, (x, y) IN (SELECT * FROM (VALUES (1, 1), (2, NULL)) v) AS some, (x, y) IN (SELECT 1, 1 UNION ALL SELECT 2, 2) AS whole
  FROM (VALUES (1), (2), (3), (NULL)) l (x), (VALUES (1), (3), (NULL)) r (y) ORDER BY x, y;
> x | y | some | whole
> 1 | 1 | t | t
> 1 | 3 | f | f
> 1 | NULL | NULL | NULL
> 2 | 1 | NULL | f
> 2 | 3 | NULL | f
> 2 | NULL | NULL | NULL
> 3 | 1 | f | f
> 3 | 3 | f | f
> 3 | NULL | f | f
> NULL | 1 | NULL | NULL
> NULL | 3 | NULL | f
> NULL | NULL | NULL | NULL
