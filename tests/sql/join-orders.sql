-- Joins yield their rows in PostgreSQL's order, and read their inputs just as far.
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
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a INNER JOIN b ON a.k = b.k$$);
> run
> Hash Join, Seq Scan, Hash, Seq Scan: 303 rows -2117122673, 0 calls
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k$$);
> run
> Hash Left Join, Seq Scan, Hash, Seq Scan: 347 rows 75378536, 0 calls
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a RIGHT JOIN b ON a.k = b.k$$);
> run
> Hash Right Join, Seq Scan, Hash, Seq Scan: 328 rows -1190721637, 0 calls
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k$$);
> run
> Hash Full Join, Seq Scan, Hash, Seq Scan: 372 rows 265079334, 0 calls
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.t = b.t AND a.p = b.p AND a.id > b.id$$);
> run
> Hash Left Join, Seq Scan, Hash, Seq Scan: 205 rows 1017971786, 0 calls
SELECT run('nestloop mergejoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k AND a.p = b.p$$);
> run
> Hash Full Join, Seq Scan, Hash, Seq Scan: 225 rows -1565353856, 0 calls
SELECT run('nestloop mergejoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
> run
> Hash Join, Seq Scan, Hash, HashAggregate, Seq Scan: 156 rows 1627414884, 0 calls
SELECT run('nestloop mergejoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Hash Semi Join, Seq Scan, Hash, Seq Scan: 116 rows 128712790, 0 calls
SELECT run('nestloop mergejoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
> run
> Hash Anti Join, Seq Scan, Hash, Seq Scan: 44 rows -1311650795, 0 calls
SELECT run('nestloop mergejoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Hash Anti Join, Seq Scan, Hash, Seq Scan: 84 rows -1672197926, 0 calls
SELECT run('nestloop mergejoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
> run
> Hash Join, Seq Scan, Hash, HashAggregate, Seq Scan: 35 rows -2108391530, 0 calls
SELECT run('nestloop mergejoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Hash Semi Join, Seq Scan, Hash, Seq Scan: 35 rows -2108391530, 0 calls
SELECT run('nestloop mergejoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
> run
> Hash Anti Join, Seq Scan, Hash, Seq Scan: 25 rows 390681982, 0 calls
SELECT run('nestloop mergejoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Hash Anti Join, Seq Scan, Hash, Seq Scan: 25 rows 390681982, 0 calls
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a INNER JOIN b ON a.k = b.k$$);
> run
> Merge Join, Sort, Seq Scan, Sort, Seq Scan: 303 rows 450291456, 0 calls
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k$$);
> run
> Merge Right Join, Sort, Seq Scan, Sort, Seq Scan: 347 rows -1594467891, 0 calls
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a RIGHT JOIN b ON a.k = b.k$$);
> run
> Merge Left Join, Sort, Seq Scan, Sort, Seq Scan: 328 rows 1727126089, 0 calls
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k$$);
> run
> Merge Full Join, Sort, Seq Scan, Sort, Seq Scan: 372 rows -2133758251, 0 calls
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.t = b.t AND a.p = b.p AND a.id > b.id$$);
> run
> Merge Left Join, Sort, Seq Scan, Sort, Seq Scan: 205 rows 292590263, 0 calls
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k AND a.p = b.p$$);
> run
> Merge Full Join, Sort, Seq Scan, Sort, Seq Scan: 225 rows 1308114313, 0 calls
SELECT run('nestloop hashjoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
> run
> Merge Join, Sort, Seq Scan, Sort, HashAggregate, Seq Scan: 156 rows 1203181207, 0 calls
SELECT run('nestloop hashjoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Merge Semi Join, Sort, Seq Scan, Sort, Seq Scan: 116 rows 1976764788, 0 calls
SELECT run('nestloop hashjoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
> run
> Merge Anti Join, Sort, Seq Scan, Sort, Seq Scan: 44 rows -729426634, 0 calls
SELECT run('nestloop hashjoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Merge Anti Join, Sort, Seq Scan, Sort, Seq Scan: 84 rows 1979070070, 0 calls
SELECT run('nestloop hashjoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
> run
> Merge Join, Sort, Seq Scan, Sort, HashAggregate, Seq Scan: 35 rows 1131207382, 0 calls
SELECT run('nestloop hashjoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Merge Semi Join, Sort, Seq Scan, Sort, Seq Scan: 35 rows 1131207382, 0 calls
SELECT run('nestloop hashjoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
> run
> Merge Anti Join, Sort, Seq Scan, Sort, Seq Scan: 25 rows -1790390708, 0 calls
SELECT run('nestloop hashjoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Merge Anti Join, Sort, Seq Scan, Sort, Seq Scan: 25 rows -1790390708, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a INNER JOIN b ON a.k = b.k$$);
> run
> Nested Loop, Seq Scan, Materialize, Seq Scan: 303 rows -1758474421, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.k = b.k$$);
> run
> Nested Loop Left Join, Seq Scan, Materialize, Seq Scan: 347 rows 600783156, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a RIGHT JOIN b ON a.k = b.k$$);
> run
> Nested Loop Left Join, Seq Scan, Materialize, Seq Scan: 328 rows 1128897033, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k$$);
> run
> Hash Full Join, Seq Scan, Hash, Seq Scan: 372 rows 265079334, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a LEFT JOIN b ON a.t = b.t AND a.p = b.p AND a.id > b.id$$);
> run
> Nested Loop Left Join, Seq Scan, Materialize, Seq Scan: 205 rows -493377278, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k AND a.p = b.p$$);
> run
> Hash Full Join, Seq Scan, Hash, Seq Scan: 225 rows -1565353856, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
> run
> Nested Loop, HashAggregate, Seq Scan, Materialize, Seq Scan: 156 rows -861112325, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Nested Loop Semi Join, Seq Scan, Materialize, Seq Scan: 116 rows 128712790, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k)$$);
> run
> Nested Loop Anti Join, Seq Scan, Materialize, Seq Scan: 44 rows -1311650795, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Nested Loop Anti Join, Seq Scan, Materialize, Seq Scan: 84 rows -1672197926, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
> run
> Nested Loop, HashAggregate, Seq Scan, Materialize, Seq Scan: 35 rows 1539866019, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT id FROM b WHERE EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Nested Loop Semi Join, Seq Scan, Materialize, Seq Scan: 35 rows -2108391530, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k)$$);
> run
> Nested Loop Anti Join, Seq Scan, Materialize, Seq Scan: 25 rows 390681982, 0 calls
SELECT run('hashjoin mergejoin', $$SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE a.k = b.k AND a.id > b.id * 3)$$);
> run
> Nested Loop Anti Join, Seq Scan, Materialize, Seq Scan: 25 rows 390681982, 0 calls
SELECT run('', $$SELECT a.id, b.id FROM a FULL JOIN b ON false$$);
> run
> Merge Full Join, Seq Scan, Materialize, Seq Scan: 260 rows 1292976389, 0 calls
SELECT run('', $$SELECT a.id, b.id FROM a FULL JOIN b ON true$$);
> run
> Merge Full Join, Seq Scan, Materialize, Seq Scan: 12000 rows 1282995052, 0 calls
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a FULL JOIN b ON a.k = b.k ORDER BY a.k DESC$$);
> run
> Sort, Merge Full Join, Sort, Seq Scan, Sort, Seq Scan: 372 rows -1391920964, 0 calls
SELECT run('nestloop hashjoin', $$SELECT a.id, b.id FROM a JOIN b ON a.k = b.k ORDER BY a.k NULLS FIRST$$);
> run
> Merge Join, Sort, Seq Scan, Sort, Seq Scan: 303 rows 73823356, 0 calls
-- More rows than the planner expects make the buckets double, and are linked again.
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id FROM big x JOIN big y ON x.k = y.k WHERE y.id + 0 = y.id$$);
> run
> Hash Join, Seq Scan, Hash, Seq Scan: 23972 rows 2070898297, 0 calls
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id, y.t FROM big x FULL JOIN (SELECT * FROM big WHERE id + 0 = id) y ON x.id = y.k * 5$$);
> run
> Hash Full Join, Seq Scan, Hash, Seq Scan: 10801 rows -1958663162, 0 calls
-- Batches, as planned and as they turn out to be needed.
CREATE TABLE skewed WITH (autovacuum_enabled = off) AS SELECT id, 9000 / id AS k FROM generate_series(1, 9000) id;
> (9000)
ANALYZE skewed;
SET work_mem = '64kB';
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id FROM big x JOIN big y ON x.id = y.k$$);
> run
> Hash Join, Seq Scan, Hash, Seq Scan: 5993 rows -721809998, 0 calls
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id, x.t, y.t FROM big x FULL JOIN big y ON x.id = y.k AND x.p = y.p$$);
> run
> Hash Full Join, Seq Scan, Hash, Seq Scan: 11141 rows -947604962, 0 calls
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id, y.t FROM big x JOIN big y ON x.id = y.k WHERE y.id + 0 = y.id$$);
> run
> Hash Join, Seq Scan, Hash, Seq Scan: 5993 rows 458060274, 0 calls
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id, y.t FROM big x RIGHT JOIN big y ON x.id = y.k * 5 WHERE y.id + 0 = y.id$$);
> run
> Hash Right Join, Seq Scan, Hash, Seq Scan: 6000 rows 1897899031, 0 calls
-- The most common outer keys are joined in the first batch.
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id FROM skewed x JOIN big y ON x.k = y.id$$);
> run
> Hash Join, Seq Scan, Hash, Seq Scan: 8999 rows -197779180, 0 calls
SELECT run('nestloop mergejoin', $$SELECT x.id, y.id, y.t FROM skewed x FULL JOIN big y ON x.k = y.k$$);
> run
> Hash Full Join, Seq Scan, Hash, Seq Scan: 40957 rows -388137115, 0 calls
RESET work_mem;
-- What is read when a side is empty, or ends early.
SELECT run('nestloop mergejoin', $$SELECT a.id FROM a JOIN b ON a.k = b.k WHERE tick(a.id) > 0 AND b.id + 0 < 0$$);
> run
> Hash Join, Seq Scan, Hash, Seq Scan: 0 rows , 1 calls
SELECT run('nestloop mergejoin', $$SELECT a.id FROM a JOIN b ON a.k = b.k WHERE a.id + 0 < 0 AND tick(b.id) = b.id$$);
> run
> Hash Join, Seq Scan, Hash, Seq Scan: 0 rows , 0 calls
SELECT run('nestloop mergejoin', $$SELECT a.id FROM a LEFT JOIN b ON a.k = b.k AND tick(b.id) = b.id WHERE a.id + 0 < 0$$);
> run
> Hash Left Join, Seq Scan, Hash, Seq Scan: 0 rows , 0 calls
SELECT run('nestloop mergejoin', $$SELECT a.id FROM (SELECT * FROM a WHERE tick(id) > 0 ORDER BY p OFFSET 0) a JOIN b ON a.k = b.k WHERE b.id + 0 < 0$$);
> run
> Hash Join, Sort, Seq Scan, Hash, Seq Scan: 0 rows , 0 calls
CREATE INDEX ON a (k);
CREATE INDEX ON b (k);
SELECT run('nestloop hashjoin sort', $$SELECT a.id, b.id FROM a JOIN b ON a.k = b.k WHERE tick(a.id) > 0 AND tick(b.id) > 0 LIMIT 7$$);
> run
> Limit, Merge Join, Index Scan, Index Scan: 7 rows 1931368189, 34 calls
SELECT run('nestloop hashjoin sort', $$SELECT a.id, b.id FROM a JOIN (SELECT id, k FROM b WHERE tick(id) > 0 ORDER BY k OFFSET 0) b ON a.k = b.k$$);
> run
> Merge Join, Index Scan, Index Scan: 303 rows -49679659, 38 calls
SELECT run('nestloop hashjoin sort', $$SELECT a.id, b.id FROM b LEFT JOIN (SELECT id, k FROM a WHERE tick(id) > 0 ORDER BY k OFFSET 0) a ON a.k = b.k$$);
> run
> Merge Left Join, Index Scan, Materialize, Index Scan: 328 rows -1001341166, 192 calls
SELECT run('nestloop hashjoin sort', $$SELECT a.id FROM a WHERE tick(a.id) > 0 AND NOT EXISTS (SELECT FROM b WHERE a.k = b.k AND tick(b.id) > 0) LIMIT 30$$);
> run
> Limit, Merge Anti Join, Index Scan, Index Scan: 30 rows 58266408, 95 calls
-- Partitions that are merged.
CREATE TABLE parted (id int, k int) PARTITION BY HASH (id);
CREATE TABLE parted0 PARTITION OF parted FOR VALUES WITH (MODULUS 5, REMAINDER 0) WITH (autovacuum_enabled = off);
CREATE TABLE parted1 PARTITION OF parted FOR VALUES WITH (MODULUS 5, REMAINDER 1) WITH (autovacuum_enabled = off);
CREATE TABLE parted2 PARTITION OF parted FOR VALUES WITH (MODULUS 5, REMAINDER 2) WITH (autovacuum_enabled = off);
CREATE TABLE parted3 PARTITION OF parted FOR VALUES WITH (MODULUS 5, REMAINDER 3) WITH (autovacuum_enabled = off);
CREATE TABLE parted4 PARTITION OF parted FOR VALUES WITH (MODULUS 5, REMAINDER 4) WITH (autovacuum_enabled = off);
INSERT INTO parted SELECT id, p FROM a;
> (200)
CREATE INDEX ON parted (k) WITH (deduplicate_items = off);
ANALYZE parted;
SELECT run('sort', $$SELECT * FROM parted ORDER BY k$$);
> run
> Merge Append, Index Scan, Index Scan, Index Scan, Index Scan, Index Scan: 200 rows 700728475, 0 calls
SELECT run('sort', $$SELECT * FROM parted WHERE tick(id) > 0 ORDER BY k DESC LIMIT 50$$);
> run
> Limit, Merge Append, Index Scan Backward, Index Scan Backward, Index Scan Backward, Index Scan Backward, Index Scan Backward: 50 rows 540987195, 54 calls
-- A condition on a computed column of a subquery can be tested in the scan that gets the outer row.
CREATE TABLE leaf (id int PRIMARY KEY);
CREATE TABLE branch (id int PRIMARY KEY, leaf int, is_green bool);
CREATE TABLE trunk (id int PRIMARY KEY, branch int);
INSERT INTO leaf VALUES (1), (2);
> (2)
INSERT INTO branch VALUES (1, 1, true), (2, 2, false);
> (2)
INSERT INTO trunk VALUES (1, 1), (2, 2);
> (2)
SELECT trunk.id FROM trunk LEFT JOIN (SELECT branch.id, is_green AND has_leaf AS is_alive FROM branch
  LEFT JOIN (SELECT id, id IS NOT NULL AS has_leaf FROM leaf) l ON l.id = branch.leaf) b ON b.id = trunk.branch
  WHERE trunk.id = 1 AND is_alive;
> id
> 1
-- A join with an alias hides the names inside it.
SELECT count(*) FROM leaf x JOIN (trunk x CROSS JOIN (SELECT 1 AS one) y) j ON x.id = j.branch;
> count
> 2
