-- A sort under a limit, and one of rows that are partly in order, leave ties as PostgreSQL does and read as far.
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
SELECT id FROM a ORDER BY p LIMIT 4;
> id
> 10
> 15
> 5
> 20
SELECT run('', $$SELECT id FROM a ORDER BY p LIMIT 1$$);
> run
> Limit, Sort, Seq Scan: 1 rows -550018240, 0 calls
SELECT run('', $$SELECT id FROM a ORDER BY p LIMIT 50$$);
> run
> Limit, Sort, Seq Scan: 50 rows -1309146758, 0 calls
SELECT run('', $$SELECT id FROM a ORDER BY p LIMIT 99$$);
> run
> Limit, Sort, Seq Scan: 99 rows 919334778, 0 calls
SELECT run('', $$SELECT id FROM a ORDER BY p LIMIT 100$$);
> run
> Limit, Sort, Seq Scan: 100 rows 572362101, 0 calls
SELECT run('', $$SELECT id FROM a ORDER BY p DESC, k LIMIT 20 OFFSET 13$$);
> run
> Limit, Sort, Seq Scan: 20 rows -1220305120, 0 calls
SELECT run('', $$SELECT id FROM a ORDER BY p OFFSET 5$$);
> run
> Limit, Sort, Seq Scan: 195 rows -2092439535, 0 calls
SELECT run('', $$SELECT id FROM a ORDER BY p FETCH FIRST 3 ROWS WITH TIES$$);
> run
> Limit, Sort, Seq Scan: 40 rows 2139081934, 0 calls
SELECT run('', $$SELECT id FROM a ORDER BY p LIMIT 5 FOR UPDATE$$);
> run
> Limit, LockRows, Sort, Seq Scan: 5 rows -750616295, 0 calls
SELECT run('', $$SELECT id FROM a ORDER BY t LIMIT (SELECT 9)$$);
> run
> Limit, Result, Sort, Seq Scan: 9 rows -1192721446, 0 calls
SELECT run('', $$SELECT id, tick(id) FROM (SELECT * FROM a ORDER BY p OFFSET 0) s LIMIT 5$$);
> run
> Limit, Subquery Scan, Sort, Seq Scan: 5 rows 1526950889, 5 calls
SELECT run('', $$SELECT id FROM (SELECT * FROM a ORDER BY p) s LIMIT 5$$);
> run
> Limit, Subquery Scan, Sort, Seq Scan: 5 rows -1267370592, 0 calls
SELECT run('', $$SELECT id FROM (SELECT * FROM a ORDER BY p OFFSET 0) s WHERE id > 3 LIMIT 5$$);
> run
> Limit, Subquery Scan, Sort, Seq Scan: 5 rows -750616295, 0 calls
SELECT run('', $$(SELECT id FROM a ORDER BY p) UNION ALL (SELECT id FROM b ORDER BY p) LIMIT 9$$);
> run
> Limit, Append, Subquery Scan, Sort, Seq Scan, Subquery Scan, Sort, Seq Scan: 9 rows -24343724, 0 calls
SELECT run('', $$SELECT id, random() < 2 FROM a ORDER BY p LIMIT 5$$);
> run
> Limit, Result, Sort, Seq Scan: 5 rows -1276065695, 0 calls
CREATE TABLE runs WITH (autovacuum_enabled = off) AS SELECT id, id / 3 AS short, id / 50 AS medium, id / 150 AS long, (sqrt(id) * 0.4)::int AS mixed, id * 7 % 4 AS p FROM generate_series(1, 2000) id;
> (2000)
CREATE INDEX ON runs (short) WITH (deduplicate_items = off);
CREATE INDEX ON runs (medium) WITH (deduplicate_items = off);
CREATE INDEX ON runs (long) WITH (deduplicate_items = off);
CREATE INDEX ON runs (mixed) WITH (deduplicate_items = off);
ANALYZE runs;
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY short, p$$);
> run
> Incremental Sort, Index Scan: 2000 rows -1787265124, 2000 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY short, p LIMIT 5$$);
> run
> Limit, Incremental Sort, Index Scan: 5 rows -62743900, 6 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY short, p LIMIT 40$$);
> run
> Limit, Incremental Sort, Index Scan: 40 rows 1838832061, 42 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY short, p LIMIT 170$$);
> run
> Limit, Incremental Sort, Index Scan: 170 rows 1085706506, 171 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY short, p LIMIT 330$$);
> run
> Limit, Incremental Sort, Index Scan: 330 rows -1087440315, 333 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY medium, p$$);
> run
> Incremental Sort, Index Scan: 2000 rows -810206521, 2000 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY medium, p LIMIT 5$$);
> run
> Limit, Incremental Sort, Index Scan: 5 rows -112113937, 50 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY medium, p LIMIT 40$$);
> run
> Limit, Incremental Sort, Index Scan: 40 rows -1339143728, 50 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY medium, p LIMIT 170$$);
> run
> Limit, Incremental Sort, Index Scan: 170 rows -10217791, 200 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY medium, p LIMIT 330$$);
> run
> Limit, Incremental Sort, Index Scan: 330 rows 60391823, 350 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY long, p$$);
> run
> Incremental Sort, Index Scan: 2000 rows -1757429382, 2000 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY long, p LIMIT 5$$);
> run
> Limit, Incremental Sort, Index Scan: 5 rows -653777700, 150 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY long, p LIMIT 40$$);
> run
> Limit, Incremental Sort, Index Scan: 40 rows 1333696617, 150 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY long, p LIMIT 170$$);
> run
> Limit, Incremental Sort, Index Scan: 170 rows 44955132, 300 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY long, p LIMIT 330$$);
> run
> Limit, Incremental Sort, Index Scan: 330 rows 488755928, 450 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed DESC, p$$);
> run
> Incremental Sort, Index Scan Backward: 2000 rows -1705482868, 2000 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed DESC, p LIMIT 5$$);
> run
> Limit, Incremental Sort, Index Scan Backward: 5 rows -733038972, 87 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed DESC, p LIMIT 40$$);
> run
> Limit, Incremental Sort, Index Scan Backward: 40 rows 1817688053, 87 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed DESC, p LIMIT 170$$);
> run
> Limit, Incremental Sort, Index Scan Backward: 170 rows 1802263996, 300 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed DESC, p LIMIT 330$$);
> run
> Limit, Incremental Sort, Index Scan Backward: 330 rows -2056371228, 500 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed, p$$);
> run
> Incremental Sort, Index Scan: 2000 rows -303162814, 2000 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed, p LIMIT 5$$);
> run
> Limit, Incremental Sort, Index Scan: 5 rows 1640941464, 15 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed, p LIMIT 40$$);
> run
> Limit, Incremental Sort, Index Scan: 40 rows 857225050, 77 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed, p LIMIT 170$$);
> run
> Limit, Incremental Sort, Index Scan: 170 rows 1403409380, 190 calls
SELECT run('sort', $$SELECT id FROM runs WHERE tick(id) > 0 ORDER BY mixed, p LIMIT 330$$);
> run
> Limit, Incremental Sort, Index Scan: 330 rows 1994530793, 352 calls
-- A window reads only as far as its calls look, and stops at a run condition.
SELECT run('sort', $$SELECT id, row_number() OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
> run
> Limit, WindowAgg, Index Scan: 4 rows 504243936, 4 calls
SELECT run('sort', $$SELECT id, rank() OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
> run
> Limit, WindowAgg, Index Scan: 4 rows 1287946376, 4 calls
SELECT run('sort', $$SELECT id, lead(id, 3) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
> run
> Limit, WindowAgg, Index Scan: 4 rows 1048663744, 7 calls
SELECT run('sort', $$SELECT id, lag(id) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
> run
> Limit, WindowAgg, Index Scan: 4 rows 162864180, 6 calls
SELECT run('sort', $$SELECT id, sum(id) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
> run
> Limit, WindowAgg, Index Scan: 4 rows 274561563, 6 calls
SELECT run('sort', $$SELECT id, sum(id) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short ROWS 2 PRECEDING) LIMIT 4$$);
> run
> Limit, WindowAgg, Index Scan: 4 rows -2114386963, 5 calls
SELECT run('sort', $$SELECT id, sum(id) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING) LIMIT 4$$);
> run
> Limit, WindowAgg, Index Scan: 4 rows -304888805, 7 calls
SELECT run('sort', $$SELECT id, last_value(id) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
> run
> Limit, WindowAgg, Index Scan: 4 rows 1311018768, 6 calls
SELECT run('sort', $$SELECT id, ntile(3) OVER w FROM runs WHERE tick(id) > 0 WINDOW w AS (ORDER BY short) LIMIT 4$$);
> run
> Limit, WindowAgg, Index Scan: 4 rows -2028550113, 2000 calls
SELECT run('sort', $$SELECT * FROM (SELECT id, rank() OVER (ORDER BY short) r FROM runs WHERE tick(id) > 0) s WHERE r <= 7$$);
> run
> Subquery Scan, WindowAgg, Index Scan: 8 rows 442808336, 9 calls
SELECT run('', $$SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY p ORDER BY k) r FROM a) s WHERE r < 3$$);
> run
> Subquery Scan, WindowAgg, Sort, Seq Scan: 10 rows 828530595, 0 calls
SELECT run('', $$SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY p ORDER BY k) r, count(*) OVER (PARTITION BY t ORDER BY id) c FROM a) s WHERE r < 9 AND c < 4$$);
> run
> Subquery Scan, WindowAgg, Sort, WindowAgg, Sort, Seq Scan: 10 rows 17128369, 0 calls
