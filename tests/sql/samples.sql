-- `TABLESAMPLE`.
CREATE TABLE t (id int PRIMARY KEY, pad text) WITH (fillfactor = 10);
INSERT INTO t SELECT n, repeat('x', 200) FROM generate_series(1, 40) n;
> (40)
ANALYZE t;
SELECT array_agg(id) FROM t TABLESAMPLE system (30) REPEATABLE (0);
> array_agg
> {7,8,9,13,14,15,34,35,36,37,38,39,40}
SELECT array_agg(id) FROM t TABLESAMPLE system (100.0 / 3) REPEATABLE (7.5);
> array_agg
> {4,5,6,7,8,9,28,29,30,37,38,39}
SELECT array_agg(s.id) FROM t s TABLESAMPLE bernoulli (25) REPEATABLE (1) WHERE id > 10;
> array_agg
> {13,17,18,22,26,29,36,39,40}
SELECT (SELECT count(*) FROM t TABLESAMPLE bernoulli (100)), (SELECT count(*) FROM t TABLESAMPLE system (0));
> count | count
> 40 | 0
SELECT share, count(id) FROM (VALUES (0), (50), (100)) v(share) LEFT JOIN LATERAL (SELECT id FROM t TABLESAMPLE bernoulli (share) REPEATABLE (2)) t ON true GROUP BY 1 ORDER BY 1;
> share | count
> 0 | 0
> 50 | 20
> 100 | 40
SELECT count(*) FROM t a TABLESAMPLE bernoulli (50) REPEATABLE (3) JOIN t b USING (id);
> count
> 19
EXPLAIN SELECT id FROM t TABLESAMPLE system (30) REPEATABLE (2) WHERE id = 5;
> QUERY PLAN
> Sample Scan on t  (cost=0.00..16.15 rows=1 width=4)
>   Sampling: system ('30'::real) REPEATABLE ('2'::double precision)
>   Filter: (id = 5)
EXPLAIN SELECT id FROM t TABLESAMPLE bernoulli (30);
> QUERY PLAN
> Sample Scan on t  (cost=0.00..14.12 rows=12 width=4)
>   Sampling: bernoulli ('30'::real)
CREATE VIEW v AS SELECT id FROM t s TABLESAMPLE system (10 * 2) REPEATABLE (2);
SELECT pg_get_viewdef('v');
> pg_get_viewdef
>  SELECT id
>    FROM t s TABLESAMPLE system ((10 * 2)) REPEATABLE (2);
DELETE FROM v;
> ERROR 55000: cannot delete from view "v"
> DETAIL: Views containing TABLESAMPLE are not automatically updatable.
> HINT: To enable deleting from the view, provide an INSTEAD OF DELETE trigger or an unconditional ON DELETE DO INSTEAD rule.
CREATE TABLE child () INHERITS (t);
INSERT INTO child SELECT generate_series(101, 110);
> (10)
SELECT array_agg(id) FROM t TABLESAMPLE bernoulli (20) REPEATABLE (4);
> array_agg
> {6,8,9,11,13,14,17,33,105}
SELECT * FROM v TABLESAMPLE system (1);
> ERROR 0A000: TABLESAMPLE clause can only be applied to tables and materialized views
> POSITION: 15
WITH w AS (TABLE t) SELECT * FROM w TABLESAMPLE system (1);
> ERROR 0A000: TABLESAMPLE clause can only be applied to tables and materialized views
> POSITION: 35
SELECT * FROM t TABLESAMPLE other (1);
> ERROR 42704: tablesample method other does not exist
> POSITION: 29
SELECT * FROM t TABLESAMPLE system (1, 2);
> ERROR 2202H: tablesample method system requires 1 argument, not 2
> POSITION: 29
SELECT * FROM t TABLESAMPLE system (NULL);
> ERROR 2202H: TABLESAMPLE parameter cannot be null
SELECT * FROM t TABLESAMPLE system (101);
> ERROR 2202H: sample percentage must be between 0 and 100
SELECT * FROM t TABLESAMPLE system (1) REPEATABLE (NULL);
> ERROR 2202G: TABLESAMPLE REPEATABLE parameter cannot be null
SELECT * FROM t TABLESAMPLE system (true);
> ERROR 42804: argument of TABLESAMPLE must be type real, not type boolean
> POSITION: 37
