CREATE TABLE pay (id int PRIMARY KEY, team text, amount int, day date);
INSERT INTO pay VALUES (1, 'a', 10, '2024-01-01'), (2, 'a', 20, '2024-01-02'), (3, 'a', 20, '2024-01-05'), (4, 'a', 45, NULL),
  (5, 'b', NULL, '2024-02-01'), (6, 'b', 5, '2024-02-29'), (7, NULL, 7, '2024-03-01');
> (7)

-- Ranks and neighbours.
SELECT id, row_number() OVER (w ORDER BY id), rank() OVER o, dense_rank() OVER o, percent_rank() OVER o, cume_dist() OVER o,
  ntile(3) OVER (ORDER BY id), count(*) OVER w, sum(amount) OVER o, sum(amount) OVER ()
  FROM pay WINDOW w AS (PARTITION BY team), o AS (w ORDER BY amount DESC) ORDER BY id;
> id | row_number | rank | dense_rank | percent_rank | cume_dist | ntile | count | sum | sum
> 1 | 1 | 4 | 3 | 1 | 1 | 1 | 4 | 95 | 107
> 2 | 2 | 2 | 2 | 0.3333333333333333 | 0.75 | 1 | 4 | 85 | 107
> 3 | 3 | 2 | 2 | 0.3333333333333333 | 0.75 | 1 | 4 | 85 | 107
> 4 | 4 | 1 | 1 | 0 | 0.25 | 2 | 4 | 45 | 107
> 5 | 1 | 1 | 1 | 0 | 0.5 | 2 | 2 | NULL | 107
> 6 | 2 | 2 | 2 | 1 | 1 | 3 | 2 | 5 | 107
> 7 | 1 | 1 | 1 | 0 | 1 | 3 | 1 | 7 | 107
SELECT lag(amount) OVER w, lead(amount, 2) OVER w, lag(amount, id % 3, -0.5) OVER w, lag(id, -1) OVER w, lag(id, NULL) OVER w,
  first_value(team) OVER w, last_value(id) OVER w, nth_value(id, 3) OVER w, ntile(10) OVER w FROM pay WINDOW w AS (ORDER BY id);
> lag | lead | lag | lag | lag | first_value | last_value | nth_value | ntile
> NULL | 20 | -0.5 | 2 | NULL | a | 1 | NULL | 1
> 10 | 45 | -0.5 | 3 | NULL | a | 2 | NULL | 2
> 20 | NULL | 20 | 4 | NULL | a | 3 | 3 | 3
> 20 | 5 | 20 | 5 | NULL | a | 4 | 3 | 4
> 45 | 7 | 20 | 6 | NULL | a | 5 | 3 | 5
> NULL | NULL | 5 | 7 | NULL | a | 6 | 3 | 6
> 5 | NULL | 5 | NULL | NULL | a | 7 | 3 | 7

-- Frames.
SELECT id, array_agg(id) OVER (w ROWS 1 PRECEDING), sum(amount) OVER (w ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING),
  avg(amount) OVER (w ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING), count(amount) OVER (w ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING),
  max(amount) OVER (w ROWS BETWEEN 2 FOLLOWING AND 9223372036854775806 FOLLOWING), sum(id) OVER (w ROWS BETWEEN 1 PRECEDING AND 2 PRECEDING),
  count(*) FILTER (WHERE amount > 9) OVER (w ROWS 2 PRECEDING) FROM pay WINDOW w AS (ORDER BY id);
> id | array_agg | sum | avg | count | max | sum | count
> 1 | {1} | 30 | 17.8333333333333333 | 0 | 45 | NULL | 1
> 2 | {1,2} | 50 | 19.4000000000000000 | 0 | 45 | NULL | 2
> 3 | {2,3} | 85 | 19.2500000000000000 | 1 | 7 | NULL | 3
> 4 | {3,4} | 65 | 19.0000000000000000 | 2 | 7 | NULL | 3
> 5 | {4,5} | 50 | 6.0000000000000000 | 2 | 7 | NULL | 2
> 6 | {5,6} | 12 | 6.0000000000000000 | 2 | NULL | NULL | 1
> 7 | {6,7} | 12 | 7.0000000000000000 | 1 | NULL | NULL | 0
SELECT id, sum(id) OVER (w GROUPS 1 PRECEDING), sum(id) OVER (w GROUPS BETWEEN 1 FOLLOWING AND 2 FOLLOWING),
  sum(id) OVER (w GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE CURRENT ROW), sum(id) OVER (w RANGE UNBOUNDED PRECEDING EXCLUDE GROUP),
  sum(id) OVER (w RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING EXCLUDE TIES),
  first_value(amount) OVER (w GROUPS BETWEEN CURRENT ROW AND 1 FOLLOWING EXCLUDE GROUP),
  last_value(amount) OVER (w RANGE UNBOUNDED PRECEDING EXCLUDE GROUP) FROM pay WINDOW w AS (ORDER BY amount) ORDER BY id;
> id | sum | sum | sum | sum | sum | first_value | last_value
> 1 | 8 | 9 | 12 | 13 | 15 | 20 | 7
> 2 | 6 | 9 | 8 | 14 | 11 | 45 | 10
> 3 | 6 | 9 | 7 | 14 | 12 | 45 | 10
> 4 | 9 | 5 | 10 | 19 | 9 | NULL | 20
> 5 | 9 | NULL | 4 | 23 | 5 | NULL | 45
> 6 | 6 | 8 | 7 | NULL | 28 | 7 | NULL
> 7 | 13 | 6 | 7 | 6 | 22 | 10 | 5
SELECT id, sum(id) OVER (ORDER BY amount RANGE BETWEEN 5 PRECEDING AND 10 FOLLOWING),
  sum(id) OVER (ORDER BY amount DESC RANGE BETWEEN 10 PRECEDING AND 1 PRECEDING),
  sum(id) OVER (ORDER BY amount NULLS FIRST RANGE BETWEEN 1 FOLLOWING AND 9223372036854775807 FOLLOWING),
  sum(id) OVER (ORDER BY amount / 4.0 RANGE 0.75 PRECEDING), sum(id) OVER (ORDER BY amount::real RANGE 'Infinity' PRECEDING),
  sum(id) OVER (ORDER BY day RANGE BETWEEN '1 month' PRECEDING AND '36 hours' FOLLOWING),
  sum(id) OVER (ORDER BY day::timestamptz DESC RANGE '3 days' PRECEDING),
  sum(id) OVER (ORDER BY time '22:00' + id * interval '1 hour' RANGE BETWEEN CURRENT ROW AND '2 hours' FOLLOWING) FROM pay ORDER BY id;
> id | sum | sum | sum | sum | sum | sum | sum | sum
> 1 | 19 | 5 | 9 | 8 | 14 | 3 | 3 | 1
> 2 | 5 | NULL | 4 | 5 | 19 | 3 | 5 | 9
> 3 | 5 | NULL | 4 | 5 | 19 | 6 | 3 | 12
> 4 | 4 | NULL | NULL | 4 | 23 | 4 | 4 | 15
> 5 | 5 | 5 | 5 | 5 | 5 | 11 | 5 | 18
> 6 | 14 | 8 | 17 | 6 | 6 | 18 | 13 | 13
> 7 | 14 | 1 | 10 | 13 | 13 | 18 | 7 | 7
SELECT x, count(*) OVER (ORDER BY x RANGE BETWEEN 'inf' PRECEDING AND 'inf' FOLLOWING), count(*) OVER (ORDER BY x RANGE 1 PRECEDING)
  FROM unnest('{-inf,0,1,inf,nan}'::float8[]) x;
> x | count | count
> -Infinity | 4 | 1
> 0 | 4 | 1
> 1 | 4 | 2
> Infinity | 4 | 1
> NaN | 1 | 1

-- Among the other clauses.
SELECT team, sum(amount), rank() OVER (ORDER BY sum(amount) DESC), sum(sum(amount)) OVER () FROM pay GROUP BY team HAVING count(*) > 0 ORDER BY 3;
> team | sum | rank | sum
> a | 95 | 1 | 107
> NULL | 7 | 2 | 107
> b | 5 | 3 | 107
SELECT DISTINCT team, max(amount) OVER (PARTITION BY team) FROM pay ORDER BY max(amount) OVER (PARTITION BY team) LIMIT 2;
> team | max
> b | 5
> NULL | 7
SELECT * FROM (SELECT id, row_number() OVER (PARTITION BY team ORDER BY id DESC) n FROM pay) ranked WHERE n = 1 AND id > 4 ORDER BY 1;
> id | n
> 6 | 1
> 7 | 1
SELECT a.id, b, count(*) OVER (PARTITION BY a.id), generate_series(1, (row_number() OVER (PARTITION BY a.id))::int)
  FROM pay a, LATERAL generate_series(1, a.id) b WHERE a.id < 3 ORDER BY 1, 2, 4;
> id | b | count | generate_series
> 1 | 1 | 1 | 1
> 2 | 1 | 2 | 1
> 2 | 2 | 2 | 1
> 2 | 2 | 2 | 2
SELECT id, (SELECT sum(n) OVER (ROWS pay.id PRECEDING) FROM generate_series(1, 4) n ORDER BY n DESC LIMIT 1) FROM pay WHERE id < 3;
> id | sum
> 1 | 7
> 2 | 9
SELECT id, rank() OVER (ORDER BY id DESC), rank() OVER (ORDER BY day) FROM pay WHERE id < 4;
> id | rank | rank
> 3 | 1 | 3
> 2 | 2 | 2
> 1 | 3 | 1
SELECT count(*) OVER (), row_number() OVER ();
> count | row_number
> 1 | 1
SELECT rank() OVER (ORDER BY id) FROM pay WHERE false;
> rank

CREATE VIEW ranked AS SELECT id, rank() OVER w, sum(amount) FILTER (WHERE id > 1) OVER (w ROWS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES),
  lag(team, 1, 'x') OVER (PARTITION BY team, id % 2 ORDER BY day DESC NULLS LAST RANGE '1 day' PRECEDING), count(*) OVER ()
  FROM pay WINDOW w AS (PARTITION BY team ORDER BY id), unused AS (ORDER BY day);
SELECT pg_get_viewdef('ranked'), pg_get_viewdef('ranked', true);
> pg_get_viewdef | pg_get_viewdef
>  SELECT id,
>     rank() OVER w AS rank,
>     sum(amount) FILTER (WHERE (id > 1)) OVER (w ROWS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES) AS sum,
>     lag(team, 1, 'x'::text) OVER (PARTITION BY team, (id % 2) ORDER BY day DESC NULLS LAST RANGE '1 day'::interval PRECEDING) AS lag,
>     count(*) OVER () AS count
>    FROM pay
>   WINDOW w AS (PARTITION BY team ORDER BY id), unused AS (ORDER BY day); |  SELECT id,
>     rank() OVER w AS rank,
>     sum(amount) FILTER (WHERE id > 1) OVER (w ROWS BETWEEN 1 PRECEDING AND CURRENT ROW EXCLUDE TIES) AS sum,
>     lag(team, 1, 'x'::text) OVER (PARTITION BY team, (id % 2) ORDER BY day DESC NULLS LAST RANGE '1 day'::interval PRECEDING) AS lag,
>     count(*) OVER () AS count
>    FROM pay
>   WINDOW w AS (PARTITION BY team ORDER BY id), unused AS (ORDER BY day);
SELECT * FROM ranked WHERE id IN (2, 6) ORDER BY id;
> id | rank | sum | lag | count
> 2 | 2 | 20 | x | 7
> 6 | 2 | 5 | x | 7
DELETE FROM ranked;
> ERROR 55000: cannot delete from view "ranked"
> DETAIL: Views that return window functions are not automatically updatable.
> HINT: To enable deleting from the view, provide an INSTEAD OF DELETE trigger or an unconditional ON DELETE DO INSTEAD rule.
EXPLAIN (COSTS OFF) SELECT rank() OVER (PARTITION BY team ORDER BY amount DESC), sum(id) OVER w FROM pay WINDOW w AS (PARTITION BY team ROWS 2 PRECEDING);
> QUERY PLAN
> WindowAgg
>   Window: w AS (PARTITION BY team ROWS '2'::bigint PRECEDING)
>   ->  WindowAgg
>         Window: w1 AS (PARTITION BY team ORDER BY amount ROWS UNBOUNDED PRECEDING)
>         ->  Sort
>               Sort Key: team, amount DESC
>               ->  Seq Scan on pay
EXPLAIN (COSTS OFF) SELECT sum(id) OVER (ORDER BY amount) FROM pay ORDER BY amount;
> QUERY PLAN
> WindowAgg
>   Window: w1 AS (ORDER BY amount)
>   ->  Sort
>         Sort Key: amount
>         ->  Seq Scan on pay

-- Mistakes.
SELECT rank() FROM pay;
> ERROR 42809: window function rank requires an OVER clause
> POSITION: 8
SELECT lower(team) OVER () FROM pay;
> ERROR 42809: OVER specified, but lower is not a window function nor an aggregate function
> POSITION: 8
SELECT id FROM pay WHERE rank() OVER () = 1;
> ERROR 42P20: window functions are not allowed in WHERE
> POSITION: 26
SELECT rank() OVER () FROM pay GROUP BY 1;
> ERROR 42P20: window functions are not allowed in GROUP BY
> POSITION: 8
SELECT count(*) FROM pay HAVING rank() OVER () = 1;
> ERROR 42P20: window functions are not allowed in HAVING
> POSITION: 33
SELECT sum(rank() OVER ()) FROM pay;
> ERROR 42803: aggregate function calls cannot contain window function calls
> POSITION: 12
SELECT sum(rank() OVER ()) OVER () FROM pay;
> ERROR 42P20: window function calls cannot be nested
> POSITION: 12
SELECT rank() OVER (ORDER BY rank() OVER ()) FROM pay;
> ERROR 42P20: window functions are not allowed in window definitions
> POSITION: 30
SELECT rank() OVER (ORDER BY amount) FROM pay GROUP BY team;
> ERROR 42803: column "pay.amount" must appear in the GROUP BY clause or be used in an aggregate function
> POSITION: 30
SELECT count(DISTINCT id) OVER () FROM pay;
> ERROR 0A000: DISTINCT is not implemented for window functions
> POSITION: 8
SELECT array_agg(id ORDER BY id) OVER () FROM pay;
> ERROR 0A000: aggregate ORDER BY is not implemented for window functions
> POSITION: 8
SELECT rank() FILTER (WHERE true) OVER () FROM pay;
> ERROR 0A000: FILTER is not implemented for non-aggregate window functions
> POSITION: 8
SELECT sum(generate_series(1, 2)) OVER ();
> ERROR 0A000: window function calls cannot contain set-returning function calls
> HINT: You might be able to move the set-returning function into a LATERAL FROM item.
> POSITION: 12
SELECT * FROM rank();
> ERROR 42809: window function rank requires an OVER clause
> POSITION: 15
SELECT rank() OVER nowhere FROM pay;
> ERROR 42704: window "nowhere" does not exist
> POSITION: 20
SELECT FROM pay WINDOW w AS (), w AS ();
> ERROR 42P20: window "w" is already defined
> POSITION: 38
SELECT rank() OVER (w PARTITION BY id) FROM pay WINDOW w AS ();
> ERROR 42P20: cannot override PARTITION BY clause of window "w"
> POSITION: 20
SELECT rank() OVER (w ORDER BY id) FROM pay WINDOW w AS (ORDER BY id);
> ERROR 42P20: cannot override ORDER BY clause of window "w"
> POSITION: 20
SELECT rank() OVER (w) FROM pay WINDOW w AS (ROWS 1 PRECEDING);
> ERROR 42P20: cannot copy window "w" because it has a frame clause
> HINT: Omit the parentheses in this OVER clause.
> POSITION: 20
SELECT sum(id) OVER (GROUPS 1 PRECEDING) FROM pay;
> ERROR 42P20: GROUPS mode requires an ORDER BY clause
> POSITION: 21
SELECT sum(id) OVER (ORDER BY id, day RANGE 1 PRECEDING) FROM pay;
> ERROR 42P20: RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column
> POSITION: 21
SELECT sum(id) OVER (ORDER BY team RANGE 1 PRECEDING) FROM pay;
> ERROR 0A000: RANGE with offset PRECEDING/FOLLOWING is not supported for column type text
> POSITION: 42
SELECT sum(id) OVER (ORDER BY id RANGE 1.5 PRECEDING) FROM pay;
> ERROR 0A000: RANGE with offset PRECEDING/FOLLOWING is not supported for column type integer and offset type numeric
> HINT: Cast the offset value to an appropriate type.
> POSITION: 40
SELECT sum(id) OVER (ORDER BY id RANGE -1 PRECEDING) FROM pay;
> ERROR 22013: invalid preceding or following size in window function
SELECT sum(id) OVER (ROWS id PRECEDING) FROM pay;
> ERROR 42P10: argument of ROWS must not contain variables
> POSITION: 27
SELECT sum(id) OVER (ROWS count(*) PRECEDING) FROM pay;
> ERROR 42803: aggregate functions are not allowed in window ROWS
> POSITION: 27
SELECT sum(id) OVER (ROWS -1 PRECEDING) FROM pay;
> ERROR 22013: frame starting offset must not be negative
SELECT sum(id) OVER (ROWS BETWEEN CURRENT ROW AND NULL FOLLOWING) FROM pay;
> ERROR 22004: frame ending offset must not be null
SELECT ntile(0) OVER () FROM pay;
> ERROR 22014: argument of ntile must be greater than zero
SELECT nth_value(id, 0) OVER () FROM pay;
> ERROR 22016: argument of nth_value must be greater than zero
SELECT rank() OVER () FROM pay FOR UPDATE;
> ERROR 0A000: FOR UPDATE is not allowed with window functions
UPDATE pay SET amount = rank() OVER ();
> ERROR 42P20: window functions are not allowed in UPDATE
> POSITION: 25
-- An infinite offset from the opposite infinity reaches every number.
SELECT x, count(*) OVER (ORDER BY x RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING),
    count(*) OVER (ORDER BY x DESC RANGE BETWEEN 'inf' PRECEDING AND 'inf' PRECEDING)
    FROM unnest('{-inf,0,inf,nan}'::float8[]) x ORDER BY x;
> x | count | count
> -Infinity | 1 | 3
> 0 | 1 | 1
> Infinity | 3 | 1
> NaN | 1 | 1
SELECT x, count(*) OVER (ORDER BY x RANGE BETWEEN 'infinity' PRECEDING AND 'infinity' PRECEDING)
    FROM unnest('{-infinity,2000-01-01,infinity}'::timestamp[]) x ORDER BY x;
> x | count
> -infinity | 1
> 2000-01-01 00:00:00 | 1
> infinity | 3
