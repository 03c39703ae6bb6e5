-- A volatile expression is computed as often as on PostgreSQL. The sequence counts the calls.
CREATE SEQUENCE s;
CREATE TABLE t (id int, kind int);
INSERT INTO t VALUES (1, 1), (2, 1), (3, 2);
> (3)
-- Aggregates and window functions that are written alike are separate, unless one is a sort key.
SELECT sum(nextval('s')), sum(nextval('s')), count(*), count(*) FROM t;
> sum | sum | count | count
> 9 | 12 | 3 | 3
SELECT sum(nextval('s')) FROM t HAVING sum(nextval('s')) > 0 ORDER BY sum(nextval('s'));
> sum
> 27
SELECT count(*) FILTER (WHERE nextval('s') % 2 = 0), count(*) FILTER (WHERE nextval('s') % 2 = 0) FROM t;
> count | count
> 0 | 3
SELECT sum(nextval('s')) OVER (), sum(nextval('s')) OVER () FROM t;
> sum | sum
> 63 | 66
> 63 | 66
> 63 | 66
SELECT sum(nextval('s')) OVER () FROM t ORDER BY sum(nextval('s')) OVER ();
> sum
> 78
> 78
> 78
SELECT currval('s');
> currval
> 27
-- A key is computed once, and later steps read it.
SELECT nextval('s'), nextval('s') + 1000, lag(nextval('s')) OVER (ORDER BY nextval('s') DESC) FROM t;
> nextval | ?column? | lag
> 30 | 1030 | NULL
> 29 | 1029 | 30
> 28 | 1028 | 29
SELECT id, count(*) OVER (PARTITION BY nextval('s') % 2), rank() OVER (ORDER BY nextval('s') % 2) FROM t ORDER BY id;
> id | count | rank
> 1 | 2 | 2
> 2 | 1 | 1
> 3 | 2 | 2
SELECT kind, rank() OVER (ORDER BY nextval('s')) FROM t GROUP BY kind ORDER BY 2 LIMIT 0;
> kind | rank
SELECT nextval('s'), nextval('s'), nextval('s') + 1000 FROM t ORDER BY 1 DESC;
> nextval | nextval | ?column?
> 36 | 36 | 1036
> 35 | 35 | 1035
> 34 | 34 | 1034
SELECT nextval('s'), nextval('s') FROM t GROUP BY 1, 2 ORDER BY 1;
> nextval | nextval
> 37 | 38
> 39 | 40
> 41 | 42
SELECT nextval('s'), nextval('s') FROM t GROUP BY 1 ORDER BY 1;
> nextval | nextval
> 43 | 43
> 44 | 44
> 45 | 45
SELECT DISTINCT nextval('s'), nextval('s') FROM t ORDER BY 2;
> nextval | nextval
> 46 | 47
> 48 | 49
> 50 | 51
SELECT DISTINCT ON (kind) kind, nextval('s') FROM t ORDER BY kind;
> kind | nextval
> 1 | 52
> 2 | 53
SELECT DISTINCT ON (kind) kind, nextval('s') FROM t;
> kind | nextval
> 1 | 54
> 2 | 56
SELECT DISTINCT ON (kind) kind, 1 / (id - 2) FROM t ORDER BY kind, id;
> ERROR 22012: division by zero
EXPLAIN (COSTS OFF) SELECT rank() OVER (ORDER BY nextval('s')) FROM t;
> QUERY PLAN
> WindowAgg
>   Window: w1 AS (ORDER BY (nextval('s'::regclass)) ROWS UNBOUNDED PRECEDING)
>   ->  Sort
>         Sort Key: (nextval('s'::regclass))
>         ->  Seq Scan on t
-- A window function computes an argument when it reads it, and a frame that moves is summed anew.
SELECT lag(id, 1, nextval('s')::int) OVER () FROM t;
> lag
> 57
> 1
> 2
SELECT lead(nextval('s'), 2) OVER () FROM t;
> lead
> 58
> NULL
> NULL
SELECT first_value(nextval('s')) OVER () FROM t;
> first_value
> 59
> 60
> 61
SELECT ntile((nextval('s') * 0 + 2)::int) OVER () FROM t;
> ntile
> 1
> 1
> 2
SELECT sum(nextval('s')) OVER (ROWS 1 PRECEDING) FROM t;
> sum
> 63
> 127
> 131
SELECT sum(nextval('s')) OVER (ORDER BY kind) FROM t;
> sum
> 135
> 135
> 204
SELECT sum(nextval('s')) OVER (ROWS UNBOUNDED PRECEDING EXCLUDE CURRENT ROW) FROM t;
> sum
> NULL
> 70
> 143
SELECT currval('s');
> currval
> 72
-- Comparisons.
SELECT setval('s', 100);
> setval
> 100
SELECT (nextval('s'), 0) < (102, 0), (nextval('s'), 0) < (102, 1), (103, 0, 0) <= (nextval('s'), 0, nextval('s'));
> ?column? | ?column? | ?column?
> t | t | t
SELECT (0, nextval('s')) > (1, nextval('s')), currval('s');
> ?column? | currval
> f | 104
SELECT nextval('s') IN (1, 2, 3), currval('s');
> ?column? | currval
> f | 105
SELECT nextval('s') IN (id, kind, 1, 2), currval('s') FROM t;
> ?column? | currval
> f | 108
> f | 111
> f | 114
SELECT nextval('s') BETWEEN 0 AND 1, currval('s');
> ?column? | currval
> f | 116
MERGE INTO t USING (VALUES (1)) v (id) ON t.id = v.id AND t.id + v.id + nextval('s') > 0 WHEN MATCHED THEN UPDATE SET kind = 1;
> (1)
SELECT currval('s');
> currval
> 117
-- Beside a set.
SELECT nextval('s'), generate_series(1, 2) FROM t WHERE id < 3;
> nextval | generate_series
> 118 | 1
> 119 | 2
> 121 | 1
> 122 | 2
SELECT nextval('s'), generate_series(1, 2) + 1 FROM t WHERE id < 3;
> nextval | ?column?
> 124 | 2
> 125 | 3
> 126 | 2
> 127 | 3
SELECT nextval('s'), generate_series(1, 2) FROM t ORDER BY id DESC LIMIT 3;
> nextval | generate_series
> 128 | 1
> 129 | 2
> 131 | 1
SELECT currval('s');
> currval
> 131
-- An aggregate's sort key may be its argument.
SELECT array_agg(nextval('s') ORDER BY nextval('s') DESC), array_agg(nextval('s') ORDER BY -nextval('s')) FROM t;
> array_agg | array_agg
> {138,135,132} | {139,136,133}
SELECT ROW(nextval('s'), nextval('s')) IS NULL, currval('s');
> ?column? | currval
> f | 141
SELECT CASE 1 WHEN 0 THEN 1 / 0 ELSE 2 END;
> case
> 2
SELECT 1 FROM t WHERE nextval('s') / 0 = 1 HAVING true;
> ?column?
> 1
