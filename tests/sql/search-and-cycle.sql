CREATE TABLE road (a text, b text);
INSERT INTO road VALUES ('x', 'y'), ('x', 'z'), ('y', 'w'), ('w', 'x');
> (4)
WITH RECURSIVE trip AS (SELECT *, 1 AS legs FROM road WHERE a = 'x' UNION ALL SELECT road.*, legs + 1 FROM road JOIN trip ON road.a = trip.b WHERE legs < 3)
    SEARCH DEPTH FIRST BY b SET place SELECT * FROM trip ORDER BY place;
> a | b | legs | place
> x | y | 1 | {(y)}
> y | w | 2 | {(y),(w)}
> w | x | 3 | {(y),(w),(x)}
> x | z | 1 | {(z)}
WITH RECURSIVE trip (stop) AS (SELECT 'x' UNION SELECT b FROM road, trip WHERE a = stop)
    SEARCH BREADTH FIRST BY stop SET place CYCLE stop SET is_back USING way SELECT * FROM trip ORDER BY place;
> stop | place | is_back | way
> x | (0,x) | f | {(x)}
> y | (1,y) | f | {(x),(y)}
> z | (1,z) | f | {(x),(z)}
> w | (2,w) | f | {(x),(y),(w)}
> x | (3,x) | t | {(x),(y),(w),(x)}
-- Within the CTE, a star leaves out the added columns, but their names are known.
WITH RECURSIVE turn (n) AS (SELECT 0 UNION ALL SELECT (n + 1) % 3 FROM (SELECT 1) one, turn WHERE cardinality(way) < 9 AND (SELECT count(*) FROM (SELECT turn.* UNION SELECT 7) s) = 2)
    CYCLE n SET state TO 'again' DEFAULT 'fresh' USING way SELECT * FROM turn;
> n | state | way
> 0 | fresh | {(0)}
> 1 | fresh | {(0),(1)}
> 2 | fresh | {(0),(1),(2)}
> 0 | again | {(0),(1),(2),(0)}
CREATE VIEW stops AS WITH RECURSIVE trip (stop) AS (SELECT 'x' UNION ALL SELECT b FROM road, trip WHERE a = stop)
    SEARCH DEPTH FIRST BY stop SET place CYCLE stop SET mark TO 1 DEFAULT 0 USING way SELECT stop, mark FROM trip ORDER BY place;
SELECT pg_get_viewdef('stops');
> pg_get_viewdef
>  WITH RECURSIVE trip(stop) AS (
>          SELECT 'x'::text AS "?column?"
>         UNION ALL
>          SELECT road.b
>            FROM road,
>             trip trip_1
>           WHERE (road.a = trip_1.stop)
>         ) SEARCH DEPTH FIRST BY stop SET place CYCLE stop SET mark TO 1 DEFAULT 0 USING way
>  SELECT stop,
>     mark
>    FROM trip
>   ORDER BY place;
TABLE stops;
> stop | mark
> x | 0
> y | 0
> w | 0
> x | 1
> z | 0
WITH RECURSIVE t (n) AS (SELECT 1 UNION SELECT n FROM t) SEARCH DEPTH FIRST BY m SET s TABLE t;
> ERROR 42601: search column "m" not in WITH query column list
> POSITION: 58
WITH RECURSIVE t (n) AS (SELECT 1 UNION SELECT n FROM t) CYCLE n, n SET c USING p TABLE t;
> ERROR 42701: cycle column "n" specified more than once
> POSITION: 58
WITH RECURSIVE t (n) AS (SELECT 1 UNION SELECT 2 FROM t) CYCLE n SET n USING p TABLE t;
> ERROR 42601: cycle mark column name "n" already used in WITH query column list
> POSITION: 58
WITH RECURSIVE t (n) AS (SELECT 1 UNION SELECT n FROM t) SEARCH DEPTH FIRST BY n SET p CYCLE n SET c USING p TABLE t;
> ERROR 42601: search sequence column name and cycle path column name are the same
> POSITION: 58
WITH RECURSIVE t (n) AS (SELECT 1 UNION SELECT n FROM t) CYCLE n SET c TO 1 DEFAULT true USING p TABLE t;
> ERROR 42804: CYCLE types integer and boolean cannot be matched
> POSITION: 85
WITH RECURSIVE t (n) AS (SELECT 1 UNION SELECT n FROM (TABLE t) inside) CYCLE n SET c USING p TABLE t;
> ERROR 0A000: with a SEARCH or CYCLE clause, the recursive reference to WITH query "t" must be at the top level of its right-hand SELECT
WITH t (n) AS (SELECT 1) CYCLE n SET c USING p TABLE t;
> ERROR 42601: WITH query is not recursive
> POSITION: 6
-- An item of WITH RECURSIVE may read a later one.
CREATE VIEW sums AS WITH RECURSIVE total AS (SELECT sum(n) FROM road), road (n) AS (TABLE start UNION ALL SELECT n + 1 FROM road WHERE n < 4), start AS (SELECT 2) TABLE total;
TABLE sums;
> sum
> 9
SELECT pg_get_viewdef('sums', true);
> pg_get_viewdef
>  WITH RECURSIVE start AS (
>          SELECT 2 AS "?column?"
>         ), road(n) AS (
>          SELECT start."?column?"
>            FROM start
>         UNION ALL
>          SELECT road.n + 1
>            FROM road
>           WHERE road.n < 4
>         ), total AS (
>          SELECT sum(road.n) AS sum
>            FROM road
>         )
>  SELECT sum
>    FROM total;
WITH RECURSIVE a AS (WITH RECURSIVE inside AS (TABLE b) TABLE inside), b AS (SELECT 1 AS one) TABLE a;
> one
> 1
WITH RECURSIVE a AS (TABLE b), b AS (TABLE a) TABLE a;
> ERROR 0A000: mutual recursion between WITH items is not implemented
> POSITION: 16
