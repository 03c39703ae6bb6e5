-- A sort under a limit, and one of rows that are partly in order, leave ties as PostgreSQL does and read as far.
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
SELECT id FROM a ORDER BY p LIMIT 4;
SELECT run('', $$SELECT id FROM a ORDER BY p LIMIT 1$$);
SELECT run('', $$SELECT id FROM a ORDER BY p LIMIT 50$$);
SELECT run('', $$SELECT id FROM a ORDER BY p LIMIT 99$$);
SELECT run('', $$SELECT id FROM a ORDER BY p LIMIT 100$$);
SELECT run('', $$SELECT id FROM a ORDER BY p DESC, k LIMIT 20 OFFSET 13$$);
SELECT run('', $$SELECT id FROM a ORDER BY p OFFSET 5$$);
SELECT run('', $$SELECT id FROM a ORDER BY p FETCH FIRST 3 ROWS WITH TIES$$);
SELECT run('', $$SELECT id FROM a ORDER BY p LIMIT 5 FOR UPDATE$$);
SELECT run('', $$SELECT id FROM a ORDER BY t LIMIT (SELECT 9)$$);
SELECT run('', $$SELECT id, tick(id) FROM (SELECT * FROM a ORDER BY p OFFSET 0) s LIMIT 5$$);
SELECT run('', $$SELECT id FROM (SELECT * FROM a ORDER BY p) s LIMIT 5$$);
SELECT run('', $$SELECT id FROM (SELECT * FROM a ORDER BY p OFFSET 0) s WHERE id > 3 LIMIT 5$$);
SELECT run('', $$(SELECT id FROM a ORDER BY p) UNION ALL (SELECT id FROM b ORDER BY p) LIMIT 9$$);
SELECT run('', $$SELECT id, random() < 2 FROM a ORDER BY p LIMIT 5$$);
CREATE TABLE runs WITH (autovacuum_enabled = off) AS SELECT id, id / 3 AS short, id / 50 AS medium, id / 150 AS long, (sqrt(id) * 0.4)::int AS mixed, id * 7 % 4 AS p FROM generate_series(1, 2000) id;
CREATE INDEX ON runs (short);
CREATE INDEX ON runs (medium);
CREATE INDEX ON runs (long);
CREATE INDEX ON runs (mixed);
ANALYZE runs;
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY short, p$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY short, p LIMIT 5$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY short, p LIMIT 40$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY short, p LIMIT 170$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY short, p LIMIT 330$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY medium, p$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY medium, p LIMIT 5$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY medium, p LIMIT 40$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY medium, p LIMIT 170$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY medium, p LIMIT 330$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY long, p$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY long, p LIMIT 5$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY long, p LIMIT 40$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY long, p LIMIT 170$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY long, p LIMIT 330$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed DESC, p$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed DESC, p LIMIT 5$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed DESC, p LIMIT 40$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed DESC, p LIMIT 170$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed DESC, p LIMIT 330$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed, p$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed, p LIMIT 5$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed, p LIMIT 40$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed, p LIMIT 170$$);
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed, p LIMIT 330$$);
-- A window reads only as far as its calls look, and stops at a run condition.
SELECT run('sort', $$SELECT id, row_number() OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
SELECT run('sort', $$SELECT id, rank() OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
SELECT run('sort', $$SELECT id, lead(id, 3) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
SELECT run('sort', $$SELECT id, lag(id) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
SELECT run('sort', $$SELECT id, sum(id) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
SELECT run('sort', $$SELECT id, sum(id) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short ROWS 2 PRECEDING) LIMIT 4$$);
SELECT run('sort', $$SELECT id, sum(id) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING) LIMIT 4$$);
SELECT run('sort', $$SELECT id, last_value(id) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
SELECT run('sort', $$SELECT id, ntile(3) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
SELECT run('sort', $$SELECT * FROM (SELECT id, rank() OVER (ORDER BY short) r FROM runs WHERE tick(id) > 0) s WHERE r <= 7$$);
SELECT run('', $$SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY p ORDER BY k) r FROM a) s WHERE r < 3$$);
SELECT run('', $$SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY p ORDER BY k) r, count(*) OVER (PARTITION BY t ORDER BY id) c FROM a) s WHERE r < 9 AND c < 4$$);
