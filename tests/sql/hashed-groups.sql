-- Groups come out in PostgreSQL's order, which is the order in which a statement that is fed by them locks rows.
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
CREATE TYPE pair AS (p int, t text);
SELECT k FROM b GROUP BY k LIMIT 4;
> k
> 8
> 11
> NULL
> 29
-- Each type has its hash function.
SELECT run('sort', $$SELECT id::int2, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows 1625234227, 0 calls
SELECT run('sort', $$SELECT id * 5000000000, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows 531494911, 0 calls
SELECT run('sort', $$SELECT -id, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows 770732655, 0 calls
SELECT run('sort', $$SELECT id / 7.0, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows -535025412, 0 calls
SELECT run('sort', $$SELECT (id * 1e30)::numeric, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows 1932339436, 0 calls
SELECT run('sort', $$SELECT id::numeric(9, 3) * 100, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows -1272041383, 0 calls
SELECT run('sort', $$SELECT id / 4::float8, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows 763478149, 0 calls
SELECT run('sort', $$SELECT id::float4, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows 486016061, 0 calls
SELECT run('sort', $$SELECT t, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 17 rows 672735237, 0 calls
SELECT run('sort', $$SELECT t::char(5), count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 17 rows -2084568770, 0 calls
SELECT run('sort', $$SELECT t::name, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 17 rows 672735237, 0 calls
SELECT run('sort', $$SELECT t::bytea, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 17 rows 364449981, 0 calls
SELECT run('sort', $$SELECT id % 2 = 0, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 2 rows -1751987751, 0 calls
SELECT run('sort', $$SELECT date '2020-01-01' + id, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows 188375780, 0 calls
SELECT run('sort', $$SELECT timestamp '2020-01-01' + id * interval '1 h', count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows -1497000336, 0 calls
SELECT run('sort', $$SELECT time '1:00' + id * interval '1 min', count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows -728158773, 0 calls
SELECT run('sort', $$SELECT timetz '1:00+02' + id * interval '1 min', count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows -850200352, 0 calls
SELECT run('sort', $$SELECT id * interval '5 h', count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows -1592433674, 0 calls
SELECT run('sort', $$SELECT md5(t)::uuid, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 17 rows 1024617316, 0 calls
SELECT run('sort', $$SELECT inet '10.0.0.0' + id, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows 295915420, 0 calls
SELECT run('sort', $$SELECT id::oid, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows 1625234227, 0 calls
SELECT run('sort', $$SELECT ctid, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows 1569678636, 0 calls
SELECT run('sort', $$SELECT ARRAY[k, p], count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 115 rows 368186996, 0 calls
SELECT run('sort', $$SELECT ARRAY[t], count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 17 rows -1822045776, 0 calls
SELECT run('sort', $$SELECT int4range(p, k + 5), count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 115 rows -459152609, 0 calls
SELECT run('sort', $$SELECT numrange(p, p + k % 2, '[)'), count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 11 rows 2082567372, 0 calls
SELECT run('sort', $$SELECT jsonb_build_object('k', k, t, jsonb_build_array(p, true, null, '{}'::jsonb)), count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 200 rows -356804944, 0 calls
SELECT run('sort', $$SELECT to_jsonb(k), count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 23 rows 1854007310, 0 calls
SELECT run('sort', $$SELECT (p, t)::pair, count(*) FROM a GROUP BY 1$$);
> run
> HashAggregate, Seq Scan: 85 rows 2026563315, 0 calls
SELECT run('sort', $$SELECT t, k, p, sum(id) FROM a GROUP BY t, k, p$$);
> run
> HashAggregate, Seq Scan: 200 rows -421873775, 0 calls
SELECT run('sort', $$SELECT DISTINCT p, k FROM a$$);
> run
> HashAggregate, Seq Scan: 115 rows 139965059, 0 calls
-- The table starts as large as the planner expects, and grows.
SELECT run('sort', $$SELECT k FROM big GROUP BY k$$);
> run
> HashAggregate, Seq Scan: 1501 rows 1471641075, 0 calls
SELECT run('sort', $$SELECT g * 3 FROM generate_series(1, 20000) g GROUP BY 1$$);
> run
> HashAggregate, Function Scan: 20000 rows -168554692, 0 calls
SELECT run('sort', $$SELECT id FROM big WHERE id + 0 = id GROUP BY id$$);
> run
> HashAggregate, Seq Scan: 6000 rows 2016465343, 0 calls
SELECT run('sort', $$SELECT k FROM big WHERE p = 9 GROUP BY k$$);
> run
> HashAggregate, Seq Scan: 0 rows , 0 calls
-- Grouping sets.
SELECT run('sort', $$SELECT k, p, count(*) FROM a GROUP BY GROUPING SETS (k, p, (p, k))$$);
> run
> HashAggregate, Seq Scan: 143 rows 195566865, 0 calls
SELECT run('sort', $$SELECT k, p, t, grouping(k, t), count(*) FROM a GROUP BY CUBE (k, p, t)$$);
> run
> MixedAggregate, Seq Scan: 646 rows -981996457, 0 calls
SELECT run('hashagg', $$SELECT k, p, array_agg(id) FROM a GROUP BY ROLLUP (k, p)$$);
> run
> GroupAggregate, Sort, Seq Scan: 139 rows 1353510822, 0 calls
SELECT run('hashagg', $$SELECT k, p, t, array_agg(id) FROM a GROUP BY CUBE (k, p, t)$$);
> run
> GroupAggregate, Sort, Seq Scan: 646 rows 372497334, 0 calls
SELECT run('hashagg', $$SELECT k, p, count(*) FROM a WHERE id < 0 GROUP BY GROUPING SETS (k, (), p, ())$$);
> run
> GroupAggregate, Sort, Seq Scan: 2 rows 2019052219, 0 calls
SELECT run('hashagg', $$SELECT k FROM a WHERE id < 0 GROUP BY ROLLUP (k)$$);
> run
> GroupAggregate, Sort, Seq Scan: 1 rows -1995744369, 0 calls
SELECT run('hashagg', $$SELECT k, count(*) FROM a WHERE k = 77 GROUP BY k$$);
> run
> GroupAggregate, Seq Scan: 0 rows , 0 calls
-- Sorted groups, and aggregates that sort.
SELECT run('hashagg', $$SELECT k, array_agg(id) FROM a GROUP BY k$$);
> run
> GroupAggregate, Sort, Seq Scan: 23 rows 2144169329, 0 calls
SELECT run('hashagg', $$SELECT DISTINCT ON (k) k, id FROM a ORDER BY k$$);
> run
> Unique, Sort, Seq Scan: 23 rows -1758743793, 0 calls
SELECT run('', $$SELECT p, array_agg(id ORDER BY k), array_agg(id ORDER BY t DESC), count(DISTINCT k) FROM a GROUP BY p$$);
> run
> GroupAggregate, Sort, Seq Scan: 5 rows 1836166261, 0 calls
SELECT run('', $$SELECT p, array_agg(DISTINCT k ORDER BY k DESC), string_agg(DISTINCT t, ',') FROM a GROUP BY p$$);
> run
> GroupAggregate, Sort, Seq Scan: 5 rows 1782934474, 0 calls
SELECT run('presorted_aggregate', $$SELECT array_agg(id ORDER BY k), array_agg(DISTINCT round(k / 2.0, p)::numeric) FROM a$$);
> run
> Aggregate, Seq Scan: 1 rows -1847024812, 0 calls
SELECT run('hashagg', $$SELECT p, count(*) FROM (SELECT p FROM (SELECT * FROM a ORDER BY p OFFSET 0) s WHERE tick(id) > 0) s GROUP BY p LIMIT 2$$);
> run
> Limit, GroupAggregate, Subquery Scan, Sort, Seq Scan: 2 rows -359211366, 81 calls
-- Set operations.
SELECT run('sort', $$SELECT k, p FROM a UNION SELECT k, p FROM b$$);
> run
> HashAggregate, Append, Seq Scan, Seq Scan: 138 rows -2038642995, 0 calls
SELECT run('sort', $$SELECT k, p FROM a INTERSECT SELECT k, p FROM b$$);
> run
> HashSetOp Intersect, Seq Scan, Seq Scan: 37 rows -1090182697, 0 calls
SELECT run('sort', $$SELECT k, p FROM a INTERSECT ALL SELECT k, p FROM b$$);
> run
> HashSetOp Intersect All, Seq Scan, Seq Scan: 37 rows -1090182697, 0 calls
SELECT run('sort', $$SELECT k, p FROM a EXCEPT SELECT k, p FROM b$$);
> run
> HashSetOp Except, Seq Scan, Seq Scan: 78 rows 1273122195, 0 calls
SELECT run('sort', $$SELECT k, p FROM a EXCEPT ALL SELECT k, p FROM b$$);
> run
> HashSetOp Except All, Seq Scan, Seq Scan: 163 rows -2129081496, 0 calls
SELECT run('hashagg', $$SELECT k, p FROM a UNION SELECT k, p FROM b$$);
> run
> Unique, Sort, Append, Seq Scan, Seq Scan: 138 rows -1573822099, 0 calls
SELECT run('hashagg', $$SELECT k, p FROM a INTERSECT SELECT k, p FROM b$$);
> run
> SetOp Intersect, Sort, Seq Scan, Sort, Seq Scan: 37 rows -467344564, 0 calls
SELECT run('hashagg', $$SELECT k, p FROM a INTERSECT ALL SELECT k, p FROM b$$);
> run
> SetOp Intersect All, Sort, Seq Scan, Sort, Seq Scan: 37 rows -467344564, 0 calls
SELECT run('hashagg', $$SELECT k, p FROM a EXCEPT SELECT k, p FROM b$$);
> run
> SetOp Except, Sort, Seq Scan, Sort, Seq Scan: 78 rows -673085981, 0 calls
SELECT run('hashagg', $$SELECT k, p FROM a EXCEPT ALL SELECT k, p FROM b$$);
> run
> SetOp Except All, Sort, Seq Scan, Sort, Seq Scan: 163 rows 1326452444, 0 calls
SELECT run('sort', $$SELECT k FROM a WHERE id < 0 EXCEPT SELECT tick(k) FROM b$$);
> run
> HashSetOp Except, Seq Scan, Seq Scan: 0 rows , 0 calls
SELECT run('hashagg', $$SELECT k FROM a WHERE id < 0 EXCEPT SELECT tick(k) FROM b$$);
> run
> SetOp Except, Sort, Seq Scan, Sort, Seq Scan: 0 rows , 0 calls
SELECT run('', $$WITH RECURSIVE r (n) AS (SELECT k FROM b UNION SELECT a.p * 7 FROM r JOIN a ON a.k = r.n) SELECT * FROM r$$);
> run
> CTE Scan, Recursive Union, Seq Scan, Hash Join, WorkTable Scan, Hash, Seq Scan: 32 rows -1463710548, 0 calls
