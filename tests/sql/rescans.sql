-- A part of a plan runs again exactly when PostgreSQL runs it again.
SET max_parallel_workers_per_gather = 0;
SET jit = off;
CREATE SEQUENCE ticks;
-- Counts its calls, and the planner takes it for a function without effects.
CREATE FUNCTION tick(x int) RETURNS int STABLE COST 1 LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('ticks'); RETURN x; END $$;
-- Runs a query with some methods off. Shows its plan's nodes, a digest of its rows in their order, and the calls of tick.
CREATE FUNCTION run(off text, query text) RETURNS text LANGUAGE plpgsql AS $$ DECLARE r record; line text; nodes text[]; n int := 0; h int := 0; BEGIN
  PERFORM set_config('enable_' || it, 'off', true) FROM string_to_table(off, ' ') it; FOR line IN EXECUTE 'EXPLAIN (COSTS OFF) ' || query LOOP
    IF nodes IS NULL OR line LIKE '%->  %' THEN nodes := nodes || regexp_replace(line, '^ *->  | (on|using) .*', '', 'g'); END IF; END LOOP; PERFORM setval('ticks', 1); FOR r IN EXECUTE query LOOP
    n := n + 1; h := hashtext(h || r::text); END LOOP; RETURN format('%s: %s rows, %s, %s calls', array_to_string(nodes, ', '), n, h, currval('ticks') - 1); END $$;
CREATE TABLE a WITH (autovacuum_enabled = off) AS SELECT id, nullif(id * 37 % 23, 5) AS k, id * 7 % 5 AS p, 'a' || id % 17 AS t FROM generate_series(1, 200) id;
CREATE TABLE b WITH (autovacuum_enabled = off) AS SELECT id, nullif(id * 11 % 31, 7) + 3 AS k, id % 3 AS p, 'a' || id % 19 AS t FROM generate_series(1, 60) id;
CREATE TABLE big WITH (autovacuum_enabled = off) AS SELECT id, nullif(id * 7919 % 1501, 9) AS k, id % 7 AS p, repeat('x', id % 40) AS t FROM generate_series(1, 6000) id;
ANALYZE a, b, big;
CREATE FUNCTION ticks(n int) RETURNS SETOF int STABLE ROWS 3 LANGUAGE plpgsql AS $$ BEGIN RETURN QUERY SELECT tick(g) FROM generate_series(1, n) g; END $$;
-- The inner side of a nested loop.
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND tick(b.id) > 0$$);
SELECT run('hashjoin mergejoin material', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k AND tick(b.id) > 0$$);
SELECT run('hashjoin mergejoin hashagg sort', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.p >= b.p AND tick(a.id) > 0)$$);
SELECT run('hashjoin mergejoin material', $$SELECT b.id, s.id FROM b LEFT JOIN (SELECT id FROM a WHERE tick(id) > 0 ORDER BY p LIMIT 3) s ON true$$);
SELECT run('hashjoin mergejoin material', $$SELECT b.id, s.p FROM b LEFT JOIN (SELECT p, count(*) FROM a WHERE tick(id) > 0 GROUP BY p) s ON true$$);
SELECT run('hashjoin mergejoin material', $$SELECT b.id, s.p FROM b LEFT JOIN (SELECT tick(p) AS p FROM a EXCEPT SELECT p FROM b) s ON true$$);
SELECT run('hashjoin mergejoin material', $$SELECT b.id, f FROM b LEFT JOIN ticks(3) f ON f > b.p$$);
SET enable_material = off;
SELECT count(DISTINCT f) FROM b LEFT JOIN nextval('ticks') f ON f > b.p - 3;
RESET enable_material;
SELECT run('memoize', $$SELECT b.id, f FROM b, ticks(b.p) f$$);
SELECT run('', $$SELECT a.id, f FROM a, ticks(a.p) f$$);
SELECT run('', $$SELECT a.id, s.n FROM a, LATERAL (SELECT count(*) AS n FROM b WHERE tick(b.p) = a.p) s$$);
SELECT run('memoize', $$SELECT b.id, s.* FROM b, LATERAL (SELECT id FROM (SELECT * FROM a WHERE tick(id) > 0 ORDER BY p OFFSET 0) a WHERE a.k = b.k OFFSET 0) s$$);
SELECT run('memoize', $$SELECT b.id, s.* FROM b, LATERAL (SELECT (SELECT tick(b.p)) FROM a WHERE id < 4 OFFSET 0) s$$);
-- Subplans.
SELECT run('', $$SELECT id, (SELECT tick(1)) FROM b$$);
SELECT run('', $$SELECT id, (SELECT tick(b.p)) FROM b$$);
SELECT run('', $$SELECT id, (SELECT sum((SELECT tick(b.p)) + a.id) FROM a) FROM b$$);
SELECT run('', $$SELECT id, (SELECT sum((SELECT tick(1)) + a.id + b.id) FROM a) FROM b$$);
SELECT run('', $$SELECT id, (SELECT sum(f + b.id) FROM ticks(3) f) FROM b$$);
SELECT run('', $$SELECT id, (SELECT sum(f + g) FROM ticks(b.p) f, ticks(2) g) FROM b$$);
SELECT run('', $$SELECT id, k > ANY (SELECT tick(k) FROM a) FROM b$$);
SELECT run('material', $$SELECT id, k > ANY (SELECT tick(k) FROM a) FROM b$$);
SELECT run('', $$SELECT id, k > ANY (SELECT tick(k) FROM a ORDER BY 1) FROM b$$);
SELECT run('', $$SELECT id, k IN (SELECT tick(k) FROM a) FROM b$$);
SELECT run('', $$SELECT id, (SELECT count(*) FROM a WHERE k NOT IN (SELECT tick(f) FROM generate_series(1, b.p) f)) FROM b$$);
SELECT run('nestloop mergejoin', $$SELECT id, (SELECT count(*) FROM a JOIN b y ON a.k = y.k AND tick(y.id) > 0 WHERE a.id > b.id) FROM b$$);
SELECT run('nestloop mergejoin', $$SELECT id, (SELECT count(*) FROM a JOIN b y ON a.k = y.k AND y.id > b.id + 30 WHERE tick(a.id) > 0) FROM b$$);
SELECT run('nestloop mergejoin', $$SELECT id, array(SELECT y.id FROM a RIGHT JOIN b y ON a.k = y.k AND a.id < b.id WHERE tick(y.id) > 0) FROM b$$);
SELECT run('nestloop hashjoin', $$SELECT id, (SELECT count(*) FROM a JOIN b y ON a.k = y.k AND a.id + y.id > b.id WHERE tick(a.id) > 0 AND tick(y.id) > 0) FROM b$$);
SELECT run('sort', $$SELECT id, array(SELECT k FROM a WHERE tick(id) > 0 GROUP BY k HAVING count(*) > b.p + 7) FROM b$$);
SELECT run('sort', $$SELECT id, array(SELECT sum(id + b.p) FROM a WHERE tick(id) > 0 GROUP BY k) FROM b$$);
SELECT run('sort', $$SELECT id, array(SELECT g FROM generate_series(1, 900 / b.id) g GROUP BY g) FROM b$$);
-- CTEs.
SELECT run('', $$SELECT id, (WITH c AS MATERIALIZED (SELECT tick(id) AS n FROM a) SELECT n FROM c WHERE n > b.id LIMIT 1) FROM b$$);
SELECT run('', $$SELECT id, (WITH c AS MATERIALIZED (SELECT tick(id + b.p) AS n FROM a) SELECT n + (SELECT min(n) FROM c) FROM c LIMIT 1) FROM b$$);
SELECT run('nestloop mergejoin', $$WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT b.id + 1 FROM r JOIN b ON b.id = r.n AND tick(b.id) = b.id) SELECT * FROM r$$);
SELECT run('', $$WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL (WITH c AS MATERIALIZED (SELECT tick(n) AS n FROM r) SELECT n + 1 FROM c WHERE (SELECT max(n) FROM c) < 5)) SELECT * FROM r$$);
-- A hashed subplan with nulls in several columns.
SELECT x, y, (x, y) IN (SELECT * FROM (VALUES (1, 1), (2, NULL)) v) AS some, (x, y) IN (SELECT 1, 1 UNION ALL SELECT 2, 2) AS whole
  FROM (VALUES (1), (2), (3), (NULL)) l (x), (VALUES (1), (3), (NULL)) r (y) ORDER BY x, y;
