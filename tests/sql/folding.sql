-- The forms into which the planner brings conditions, and what it can prove of them.
CREATE TABLE t (a int, b int, s text, f bool, d date, n numeric);
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE NOT (a < 1 AND (b IS NULL OR s LIKE 'x%'));
> QUERY PLAN
> Seq Scan on t
>   Filter: ((a >= 1) OR ((b IS NOT NULL) AND (s !~~ 'x%'::text)))
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE NOT (a IN (1, 2) AND b > ALL (ARRAY[3, 4]));
> QUERY PLAN
> Seq Scan on t
>   Filter: ((a <> ALL ('{1,2}'::integer[])) OR (b <= ANY ('{3,4}'::integer[])))
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE NOT NOT NOT f;
> QUERY PLAN
> Seq Scan on t
>   Filter: (NOT f)
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE f <> true OR false = (a = 1) OR true = (s ~* 'x');
> QUERY PLAN
> Seq Scan on t
>   Filter: ((NOT f) OR (a <> 1) OR (s ~* 'x'::text))
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE NOT (f IS TRUE) OR NOT (f IS NOT FALSE) OR NOT (a IS DISTINCT FROM b);
> QUERY PLAN
> Seq Scan on t
>   Filter: ((f IS NOT TRUE) OR (f IS FALSE) OR (NOT (a IS DISTINCT FROM b)))
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE (a, 1, b) IS NOT NULL OR (a, 1) IS NULL;
> QUERY PLAN
> Seq Scan on t
>   Filter: ((a IS NOT NULL) AND (b IS NOT NULL))
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE (ROW(a, b)).f2 = 1;
> QUERY PLAN
> Seq Scan on t
>   Filter: (b = 1)
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE a IS DISTINCT FROM NULL OR NULL IS NOT DISTINCT FROM b;
> QUERY PLAN
> Seq Scan on t
>   Filter: ((a IS NOT NULL) OR (b IS NULL))
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE coalesce(NULL, a, NULL, 2, b) = coalesce(NULL, 3, a);
> QUERY PLAN
> Seq Scan on t
>   Filter: (COALESCE(a, 2) = 3)
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE (NULL OR f OR NULL) IS TRUE;
> QUERY PLAN
> Seq Scan on t
>   Filter: ((f OR NULL::boolean) IS TRUE)
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE s || a = lpad(s, 2) OR round(n) = log(n) OR 1 + d > d;
> QUERY PLAN
> Seq Scan on t
>   Filter: (((s || (a)::text) = lpad(s, 2, ' '::text)) OR (round(n, 0) = log('10'::numeric, n)) OR ((d + 1) > d))
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE a <@ int4range(1, 5) OR numrange(NULL, 2, '(]') @> n OR b <@ 'empty'::int4range;
> QUERY PLAN
> Seq Scan on t
>   Filter: (((a >= 1) AND (a < 5)) OR (n <= '2'::numeric))
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE a = 1 OR NULL OR (b = 2 AND NULL);
> QUERY PLAN
> Seq Scan on t
>   Filter: (a = 1)
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE (a > 1 AND b > 2) OR (f AND a > 1);
> QUERY PLAN
> Seq Scan on t
>   Filter: ((a > 1) AND ((b > 2) OR f))
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE (a > 1 AND b > 2) OR a > 1;
> QUERY PLAN
> Seq Scan on t
>   Filter: (a > 1)
-- A partial index is used only if its predicate follows.
CREATE TABLE p (k int, a int, b int, s text);
CREATE INDEX low ON p (k) WHERE a < 10;
CREATE INDEX listed ON p (k) WHERE b IN (1, 2, 3);
CREATE INDEX ordered ON p (k) WHERE a <= b;
CREATE INDEX present ON p (k) WHERE s IS NOT NULL;
SET enable_bitmapscan = off;
SET random_page_cost = 1;
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE k = 1 AND (a = 3 OR 5::bigint > a);
> QUERY PLAN
> Index Scan using low on p
>   Index Cond: (k = 1)
>   Filter: ((a = 3) OR ('5'::bigint > a))
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE k = 1 AND a IN (3, 10);
> QUERY PLAN
> Seq Scan on p
>   Filter: ((a = ANY ('{3,10}'::integer[])) AND (k = 1))
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE k = 1 AND b IN (3, 1);
> QUERY PLAN
> Index Scan using listed on p
>   Index Cond: (k = 1)
>   Filter: (b = ANY ('{3,1}'::integer[]))
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE k = 1 AND b BETWEEN 1 AND 3;
> QUERY PLAN
> Seq Scan on p
>   Filter: ((b >= 1) AND (b <= 3) AND (k = 1))
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE k = 1 AND b > a;
> QUERY PLAN
> Index Scan using ordered on p
>   Index Cond: (k = 1)
>   Filter: (b > a)
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE k = 1 AND length(upper(s)) > 2;
> QUERY PLAN
> Index Scan using present on p
>   Index Cond: (k = 1)
>   Filter: (length(upper(s)) > 2)
EXPLAIN (COSTS OFF) SELECT * FROM p WHERE k = 1 AND coalesce(s, '') = '';
> QUERY PLAN
> Seq Scan on p
>   Filter: ((k = 1) AND (COALESCE(s, ''::text) = ''::text))
-- Conditions may contradict each other.
SET constraint_exclusion = on;
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE a < 1 AND a > 2;
> QUERY PLAN
> Result
>   One-Time Filter: false
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE a < 2 AND a > 1;
> QUERY PLAN
> Seq Scan on t
>   Filter: ((a < 2) AND (a > 1))
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE a IS NULL AND a + 1 > 2;
> QUERY PLAN
> Result
>   One-Time Filter: false
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE a IN (1, 2) AND a NOT IN (2, 1);
> QUERY PLAN
> Result
>   One-Time Filter: false
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE s LIKE 'x%' AND s NOT LIKE 'x%';
> QUERY PLAN
> Result
>   One-Time Filter: false
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE f AND NOT f;
> QUERY PLAN
> Result
>   One-Time Filter: false
EXPLAIN (COSTS OFF) SELECT * FROM t WHERE a < b AND b <= a;
> QUERY PLAN
> Result
>   One-Time Filter: false
