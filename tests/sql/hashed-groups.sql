-- Groups come out in PostgreSQL's order, which is the order in which a statement that is fed by them locks rows.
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
CREATE TYPE pair AS (p int, t text);
SELECT k FROM b GROUP BY k LIMIT 4;
-- Each type has its hash function.
SELECT run('sort', $$SELECT id::int2, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT id * 5000000000, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT -id, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT id / 7.0, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT (id * 1e30)::numeric, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT id::numeric(9, 3) * 100, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT id / 4::float8, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT id::float4, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT t, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT t::char(5), count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT t::name, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT t::bytea, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT id % 2 = 0, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT date '2020-01-01' + id, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT timestamp '2020-01-01' + id * interval '1 h', count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT time '1:00' + id * interval '1 min', count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT timetz '1:00+02' + id * interval '1 min', count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT id * interval '5 h', count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT md5(t)::uuid, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT inet '10.0.0.0' + id, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT id::oid, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT ctid, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT ARRAY[k, p], count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT ARRAY[t], count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT int4range(p, k + 5), count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT numrange(p, p + k % 2, '[)'), count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT jsonb_build_object('k', k, t, jsonb_build_array(p, true, null, '{}'::jsonb)), count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT to_jsonb(k), count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT (p, t)::pair, count(*) FROM a GROUP BY 1$$);
SELECT run('sort', $$SELECT t, k, p, sum(id) FROM a GROUP BY t, k, p$$);
SELECT run('sort', $$SELECT DISTINCT p, k FROM a$$);
-- The table starts as large as the planner expects, and grows.
SELECT run('sort', $$SELECT k FROM big GROUP BY k$$);
SELECT run('sort', $$SELECT g * 3 FROM generate_series(1, 20000) g GROUP BY 1$$);
SELECT run('sort', $$SELECT id FROM big WHERE id + 0 = id GROUP BY id$$);
SELECT run('sort', $$SELECT k FROM big WHERE p = 9 GROUP BY k$$);
-- Grouping sets.
SELECT run('sort', $$SELECT k, p, count(*) FROM a GROUP BY GROUPING SETS (k, p, (p, k))$$);
SELECT run('sort', $$SELECT k, p, t, grouping(k, t), count(*) FROM a GROUP BY CUBE (k, p, t)$$);
SELECT run('hashagg', $$SELECT k, p, array_agg(id) FROM a GROUP BY ROLLUP (k, p)$$);
SELECT run('hashagg', $$SELECT k, p, t, array_agg(id) FROM a GROUP BY CUBE (k, p, t)$$);
SELECT run('hashagg', $$SELECT k, p, count(*) FROM a WHERE id < 0 GROUP BY GROUPING SETS (k, (), p, ())$$);
SELECT run('hashagg', $$SELECT k FROM a WHERE id < 0 GROUP BY ROLLUP (k)$$);
SELECT run('hashagg', $$SELECT k, count(*) FROM a WHERE k = 77 GROUP BY k$$);
-- Sorted groups, and aggregates that sort.
SELECT run('hashagg', $$SELECT k, array_agg(id) FROM a GROUP BY k$$);
SELECT run('hashagg', $$SELECT DISTINCT ON (k) k, id FROM a ORDER BY k$$);
SELECT run('', $$SELECT p, array_agg(id ORDER BY k), array_agg(id ORDER BY t DESC), count(DISTINCT k) FROM a GROUP BY p$$);
SELECT run('', $$SELECT p, array_agg(DISTINCT k ORDER BY k DESC), string_agg(DISTINCT t, ',') FROM a GROUP BY p$$);
SELECT run('presorted_aggregate', $$SELECT array_agg(id ORDER BY k), array_agg(DISTINCT round(k / 2.0, p)::numeric) FROM a$$);
SELECT run('hashagg', $$SELECT p, count(*) FROM (SELECT p FROM (SELECT * FROM a ORDER BY p OFFSET 0) s WHERE tick(id) > 0) s GROUP BY p LIMIT 2$$);
-- Set operations.
SELECT run('sort', $$SELECT k, p FROM a UNION SELECT k, p FROM b$$);
SELECT run('sort', $$SELECT k, p FROM a INTERSECT SELECT k, p FROM b$$);
SELECT run('sort', $$SELECT k, p FROM a INTERSECT ALL SELECT k, p FROM b$$);
SELECT run('sort', $$SELECT k, p FROM a EXCEPT SELECT k, p FROM b$$);
SELECT run('sort', $$SELECT k, p FROM a EXCEPT ALL SELECT k, p FROM b$$);
SELECT run('hashagg', $$SELECT k, p FROM a UNION SELECT k, p FROM b$$);
SELECT run('hashagg', $$SELECT k, p FROM a INTERSECT SELECT k, p FROM b$$);
SELECT run('hashagg', $$SELECT k, p FROM a INTERSECT ALL SELECT k, p FROM b$$);
SELECT run('hashagg', $$SELECT k, p FROM a EXCEPT SELECT k, p FROM b$$);
SELECT run('hashagg', $$SELECT k, p FROM a EXCEPT ALL SELECT k, p FROM b$$);
SELECT run('sort', $$SELECT k FROM a WHERE id < 0 EXCEPT SELECT tick(k) FROM b$$);
SELECT run('hashagg', $$SELECT k FROM a WHERE id < 0 EXCEPT SELECT tick(k) FROM b$$);
SELECT run('', $$WITH RECURSIVE r (n) AS (SELECT k FROM b UNION SELECT a.p * 7 FROM r JOIN a ON a.k = r.n) SELECT * FROM r$$);
