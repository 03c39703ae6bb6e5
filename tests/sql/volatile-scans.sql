-- A function in FROM runs again only if it reads an outer row. The sequence counts the calls.
CREATE SEQUENCE calls;
CREATE FUNCTION two() RETURNS int LANGUAGE plpgsql AS $$ BEGIN PERFORM nextval('calls'); RETURN 2; END $$;
CREATE TABLE t (id int);
INSERT INTO t VALUES (1), (2), (3);
> (3)
SELECT (SELECT count(*) FROM two() x WHERE x = id) FROM t;
> count
> 0
> 1
> 0
SELECT currval('calls');
> currval
> 1
SELECT (SELECT min(n) FROM generate_series(1, two()) WITH ORDINALITY g (x, n) WHERE x >= id) FROM t;
> min
> 1
> 2
> NULL
SELECT currval('calls');
> currval
> 2
SELECT (SELECT count(*) FROM generate_series(id, two())) FROM t;
> count
> 2
> 1
> 0
SELECT currval('calls');
> currval
> 5
SELECT * FROM t, LATERAL (SELECT * FROM two() x WHERE x >= id OFFSET 0) y;
> id | x
> 1 | 2
> 2 | 2
SELECT currval('calls');
> currval
> 6
WITH RECURSIVE r (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r, two() WHERE i < 4) SELECT count(*) FROM r;
> count
> 4
SELECT currval('calls');
> currval
> 7
EXPLAIN (COSTS OFF) SELECT * FROM generate_series(1, two()) x WHERE x > 1;
> QUERY PLAN
> Function Scan on generate_series x
>   Filter: (x > 1)
