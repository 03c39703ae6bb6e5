-- Joins yield their rows in PostgreSQL's order, and read their inputs just as far.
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
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a INNER JOIN b ON a.k = b.k$$);
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k$$);
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a RIGHT JOIN b ON a.k = b.k$$);
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k$$);
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.t = b.t AND a.p = b.p AND a.id > b.id$$);
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k AND a.p = b.p$$);
SELECT run('nestloop mergejoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
SELECT run('nestloop mergejoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('nestloop mergejoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
SELECT run('nestloop mergejoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('nestloop mergejoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
SELECT run('nestloop mergejoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('nestloop mergejoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
SELECT run('nestloop mergejoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a INNER JOIN b ON a.k = b.k$$);
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k$$);
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a RIGHT JOIN b ON a.k = b.k$$);
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k$$);
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.t = b.t AND a.p = b.p AND a.id > b.id$$);
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k AND a.p = b.p$$);
SELECT run('nestloop hashjoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
SELECT run('nestloop hashjoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('nestloop hashjoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
SELECT run('nestloop hashjoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('nestloop hashjoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
SELECT run('nestloop hashjoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('nestloop hashjoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
SELECT run('nestloop hashjoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a INNER JOIN b ON a.k = b.k$$);
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k$$);
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a RIGHT JOIN b ON a.k = b.k$$);
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k$$);
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.t = b.t AND a.p = b.p AND a.id > b.id$$);
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k AND a.p = b.p$$);
SELECT run('hashjoin mergejoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
SELECT run('hashjoin mergejoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('hashjoin mergejoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
SELECT run('hashjoin mergejoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('hashjoin mergejoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
SELECT run('hashjoin mergejoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('hashjoin mergejoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
SELECT run('hashjoin mergejoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
SELECT run('', $$SELECT a.id, b.id FROM a FULL JOIN b ON false$$);
SELECT run('', $$SELECT a.id, b.id FROM a FULL JOIN b ON true$$);
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k ORDER BY a.k DESC$$);
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a JOIN b ON a.k = b.k ORDER BY a.k NULLS FIRST$$);
-- More rows than the planner expects make the buckets double, and are linked again.
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id FROM big x JOIN big y ON x.k = y.k WHERE y.id + 0 = y.id$$);
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id, y.t FROM big x FULL JOIN (SELECT * FROM big WHERE id + 0 = id) y ON x.id = y.k * 5$$);
-- Batches, as planned and as they turn out to be needed.
CREATE TABLE skewed WITH (autovacuum_enabled = off) AS SELECT id, 20000 / id AS k FROM generate_series(1, 20000) id;
ANALYZE skewed;
SET work_mem = '64kB';
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id FROM big x JOIN big y ON x.id = y.k$$);
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id, x.t, y.t FROM big x FULL JOIN big y ON x.id = y.k AND x.p = y.p$$);
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id, y.t FROM big x JOIN big y ON x.id = y.k WHERE y.id + 0 = y.id$$);
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id, y.t FROM big x RIGHT JOIN big y ON x.id = y.k * 5 WHERE y.id + 0 = y.id$$);
-- The most common outer keys are joined in the first batch.
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id FROM skewed x JOIN big y ON x.k = y.id$$);
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id, y.t FROM skewed x FULL JOIN big y ON x.k = y.k$$);
RESET work_mem;
-- What is read when a side is empty, or ends early.
SELECT run('nestloop mergejoin', $$SELECT a.id FROM a JOIN b ON a.k = b.k WHERE tick(a.id) > 0 AND b.id + 0 < 0$$);
SELECT run('nestloop mergejoin', $$SELECT a.id FROM a JOIN b ON a.k = b.k WHERE a.id + 0 < 0 AND tick(b.id) = b.id$$);
SELECT run('nestloop mergejoin', $$SELECT a.id FROM a LEFT JOIN b ON a.k = b.k AND tick(b.id) = b.id WHERE a.id + 0 < 0$$);
SELECT run('nestloop mergejoin', $$SELECT a.id FROM (SELECT * FROM a WHERE tick(id) > 0 ORDER BY p OFFSET 0) a JOIN b ON a.k = b.k WHERE b.id + 0 < 0$$);
CREATE INDEX ON a (k);
CREATE INDEX ON b (k);
SELECT run('nestloop hashjoin sort', $$SELECT a.id, b.id FROM a JOIN b ON a.k = b.k WHERE tick(a.id) > 0 AND tick(b.id) > 0 LIMIT 7$$);
SELECT run('nestloop hashjoin sort', $$SELECT a.id, b.id FROM a JOIN (SELECT * FROM b WHERE tick(id) > 0 ORDER BY k OFFSET 0) b ON a.k = b.k$$);
SELECT run('nestloop hashjoin sort', $$SELECT a.id, b.id FROM b LEFT JOIN (SELECT * FROM a WHERE tick(id) > 0 ORDER BY k OFFSET 0) a ON a.k = b.k$$);
SELECT run('nestloop hashjoin sort', $$SELECT a.id FROM a WHERE tick(a.id) > 0 AND NOT EXISTS (SELECT FROM b WHERE a.k = b.k AND tick(b.id) > 0) LIMIT 30$$);
-- Partitions that are merged.
CREATE TABLE parted (id int, k int) PARTITION BY HASH (id);
CREATE TABLE parted0 PARTITION OF parted FOR VALUES WITH (MODULUS 5, REMAINDER 0) WITH (autovacuum_enabled = off);
CREATE TABLE parted1 PARTITION OF parted FOR VALUES WITH (MODULUS 5, REMAINDER 1) WITH (autovacuum_enabled = off);
CREATE TABLE parted2 PARTITION OF parted FOR VALUES WITH (MODULUS 5, REMAINDER 2) WITH (autovacuum_enabled = off);
CREATE TABLE parted3 PARTITION OF parted FOR VALUES WITH (MODULUS 5, REMAINDER 3) WITH (autovacuum_enabled = off);
CREATE TABLE parted4 PARTITION OF parted FOR VALUES WITH (MODULUS 5, REMAINDER 4) WITH (autovacuum_enabled = off);
INSERT INTO parted SELECT id, p FROM a;
CREATE INDEX ON parted (k);
ANALYZE parted;
SELECT run('sort', $$SELECT * FROM parted ORDER BY k$$);
SELECT run('sort', $$SELECT * FROM parted WHERE tick(id) > 0 ORDER BY k DESC LIMIT 50$$);
