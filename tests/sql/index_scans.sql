-- Searches with conditions on any keys of an index. The rows come in the order of the scan.
CREATE TABLE grid (a int, b text, c int, n int) WITH (autovacuum_enabled = off);
INSERT INTO grid SELECT nullif(i % 5, 4), nullif(chr(97 + i % 7), 'g'), nullif(i % 3, 2), i FROM generate_series(1, 105) i;
> (105)
CREATE INDEX grid_mixed ON grid (a DESC, b NULLS FIRST, c DESC NULLS LAST);
ANALYZE grid;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SET enable_sort = off;
EXPLAIN (COSTS OFF) SELECT n FROM grid WHERE b = 'c' AND c = 1;
> QUERY PLAN
> Index Scan using grid_mixed on grid
>   Index Cond: ((b = 'c'::text) AND (c = 1))
SELECT array(SELECT n FROM grid WHERE b = 'c' AND c = 1);
> array
> {79,58,37,16,100}
SELECT array(SELECT n FROM grid WHERE b = 'c' AND c = 1 ORDER BY a);
> array
> {100,16,37,58,79}
SELECT array(SELECT n FROM grid WHERE a IN (3, 1, NULL, 9) AND b IN ('f', 'a') AND c IN (0, 1));
> array
> {28,63,103,33,91,21,61,96}
SELECT array(SELECT n FROM grid WHERE a IN (0, 1, 2) AND a IN (2, 3) AND a > 0 AND b >= 'e' AND b > 'd');
> array
> {67,102,32,82,12,47}
SELECT array(SELECT n FROM grid WHERE a < ANY ('{1,0,NULL}') AND b >= ANY ('{f,e}'));
> array
> {25,60,95,40,75,5}
SELECT array(SELECT n FROM grid WHERE a IS NULL AND b IS NOT NULL AND c IS NULL);
> array
> {14,29,44,59,74,89}
SELECT array(SELECT n FROM grid WHERE a = 1 AND b IS NULL ORDER BY c NULLS FIRST);
> array
> {41,6,76}
SELECT array(SELECT n FROM grid WHERE a < 10000000000 AND a > 2::int2 AND b = 'a');
> array
> {28,63,98}
SELECT array(SELECT n FROM grid WHERE a = 1 AND a = ANY ('{}'));
> array
> {}
SELECT array(SELECT n FROM grid WHERE a = 1 AND b < (SELECT NULL::text));
> array
> {}
SELECT array(SELECT n FROM grid WHERE (a, b) > (3, 'd'));
> array
> {88,18,53,103,33,68}
SELECT array(SELECT n FROM grid WHERE (a, b, c) <= (0, 'b', 0));
> array
> {70,105,35,15}
SELECT array(SELECT n FROM grid WHERE a = 2 AND (b, c) >= ('e', NULL));
> array
> {82,12,47}
SELECT array(SELECT n FROM grid WHERE a = 2 AND (b, a) < ('b', 3));
> array
> {7,42,77,22,57,92}

-- The end of an array cannot be found in a key, so the conditions after one are tested on the rows.
CREATE TABLE tagged (tags int[], n numeric, m int);
INSERT INTO tagged SELECT ARRAY[i % 3, i % 2], i % 4 - 1.5, i FROM generate_series(1, 24) i;
> (24)
CREATE INDEX ON tagged (tags, n DESC, m);
SELECT array(SELECT m FROM tagged WHERE n = -0.5 AND m > 5);
> array
> {9,21,13,17}
SELECT array(SELECT m FROM tagged WHERE tags IN ('{1,1}', '{2,0}') AND m > 5);
> array
> {7,19,13,14,8,20}

-- A bitmap gives each row once, in the heap's order.
CREATE INDEX grid_n ON grid (n);
SET enable_bitmapscan = on;
SET enable_indexscan = off;
EXPLAIN (COSTS OFF) SELECT n FROM grid WHERE n < 8 OR a = 1 AND b = 'b';
> QUERY PLAN
> Bitmap Heap Scan on grid
>   Recheck Cond: ((n < 8) OR ((a = 1) AND (b = 'b'::text)))
>   ->  BitmapOr
>         ->  Bitmap Index Scan on grid_n
>               Index Cond: (n < 8)
>         ->  Bitmap Index Scan on grid_mixed
>               Index Cond: ((a = 1) AND (b = 'b'::text))
SELECT array(SELECT n FROM grid WHERE n < 8 OR a = 1 AND b = 'b');
> array
> {1,2,3,4,5,6,7,36,71}

-- Lists and ranges of tids.
CREATE TABLE heaped AS SELECT generate_series(1, 600) AS n;
> (600)
SELECT array(SELECT n FROM heaped WHERE ctid = '(1,1)' OR ctid IN ('(0,2)', '(1,1)', '(9,1)', '(0,0)'));
> array
> {2,227}
EXPLAIN (COSTS OFF) SELECT n FROM heaped WHERE ctid > '(0,224)' AND ctid <= '(1,2)';
> QUERY PLAN
> Tid Range Scan on heaped
>   TID Cond: ((ctid > '(0,224)'::tid) AND (ctid <= '(1,2)'::tid))
SELECT array(SELECT n FROM heaped WHERE ctid > '(0,224)' AND ctid <= '(1,2)');
> array
> {225,226,227,228}
SELECT count(*), min(n) FROM heaped WHERE ctid > '(1,65535)' AND ctid <= '(4294967295,65535)';
> count | min
> 148 | 453
SELECT count(*) FROM heaped WHERE ctid < '(0,0)';
> count
> 0
SELECT count(*) FROM heaped WHERE ctid < (SELECT NULL::tid);
> count
> 0
RESET enable_indexscan;
SET enable_bitmapscan = off;

-- What a serializable reader locks. An entry that fails a condition costs no lock on its row, a skip locks no leaf on
-- the way, and a page that is all visible is locked as a whole.
CREATE TABLE pair (a int, b int, c int) WITH (autovacuum_enabled = off);
CREATE INDEX pair_a_b ON pair (a, b);
INSERT INTO pair SELECT i / 2000, i % 2000, i FROM generate_series(0, 5999) i;
> (6000)
ANALYZE pair;
CREATE VIEW read_locks AS
    SELECT relation::regclass, page, tuple FROM pg_locks WHERE mode = 'SIReadLock' AND pid = pg_backend_pid()
    ORDER BY relation::regclass::text, 2, 3;
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT c FROM pair WHERE a IN (0, 2) AND b = 1000;
> c
> 1000
> 5000
SELECT * FROM read_locks;
> relation | page | tuple
> pair | 5 | 76
> pair | 27 | 6
> pair_a_b | 4 | NULL
> pair_a_b | 15 | NULL
ROLLBACK;
BEGIN ISOLATION LEVEL SERIALIZABLE;
CREATE TABLE frozen (id int PRIMARY KEY);
<1
<2
COPY frozen FROM STDIN (FREEZE);
> (2)
SELECT id FROM frozen WHERE id = 1;
> id
> 1
SELECT * FROM read_locks;
> relation | page | tuple
> frozen | 0 | NULL
> frozen_pkey | 1 | NULL
ROLLBACK;

-- The work that scans report.
CREATE TEMPORARY TABLE counted AS SELECT i / 2000 AS a, i % 2000 AS b, i AS c FROM generate_series(0, 5999) i;
> (6000)
CREATE INDEX ON counted (a, b);
CREATE INDEX ON counted (c);
VACUUM ANALYZE counted;
DELETE FROM counted WHERE c = 7;
> (1)
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT c FROM counted WHERE c BETWEEN 5 AND 200;
> QUERY PLAN
> Index Only Scan using counted_c_idx on counted (actual rows=195.00 loops=1)
>   Index Cond: ((c >= 5) AND (c <= 200))
>   Heap Fetches: 180
>   Index Searches: 1
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT c FROM counted WHERE c BETWEEN 5 AND 200;
> QUERY PLAN
> Index Only Scan using counted_c_idx on counted (actual rows=195.00 loops=1)
>   Index Cond: ((c >= 5) AND (c <= 200))
>   Heap Fetches: 179
>   Index Searches: 1
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT * FROM counted WHERE c IN (1, 2, 3000, 5000);
> QUERY PLAN
> Index Scan using counted_c_idx on counted (actual rows=4.00 loops=1)
>   Index Cond: (c = ANY ('{1,2,3000,5000}'::integer[]))
>   Index Searches: 3
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT * FROM counted WHERE c IN (1, 2, 3000, 5000) ORDER BY c DESC;
> QUERY PLAN
> Index Scan Backward using counted_c_idx on counted (actual rows=4.00 loops=1)
>   Index Cond: (c = ANY ('{1,2,3000,5000}'::integer[]))
>   Index Searches: 3
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT * FROM counted WHERE b = 1000;
> QUERY PLAN
> Index Scan using counted_a_b_idx on counted (actual rows=3.00 loops=1)
>   Index Cond: (b = 1000)
>   Index Searches: 5
SET enable_bitmapscan = on;
SET enable_indexscan = off;
EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF, SUMMARY OFF, BUFFERS OFF) SELECT * FROM counted WHERE c < 400 OR a = 2 AND b < 5;
> QUERY PLAN
> Bitmap Heap Scan on counted (actual rows=404.00 loops=1)
>   Recheck Cond: ((c < 400) OR ((a = 2) AND (b < 5)))
>   Heap Blocks: exact=4
>   ->  BitmapOr (actual rows=0.00 loops=1)
>         ->  Bitmap Index Scan on counted_c_idx (actual rows=399.00 loops=1)
>               Index Cond: (c < 400)
>               Index Searches: 1
>         ->  Bitmap Index Scan on counted_a_b_idx (actual rows=5.00 loops=1)
>               Index Cond: ((a = 2) AND (b < 5))
>               Index Searches: 1
