CREATE TABLE sale (id int PRIMARY KEY, shop text, item text, units int, wait interval);
INSERT INTO sale VALUES (1, 'north', 'rope', 4, '1 day'), (2, 'north', 'tar', 1, '2 hours'), (3, 'south', 'rope', 4, '1 month'),
  (4, 'south', NULL, 9, NULL), (5, 'south', 'rope', NULL, '3 days');
> (5)

-- Grouping sets.
SELECT shop, item, grouping(shop, item), sum(units), count(item) FROM sale GROUP BY ROLLUP (shop, item) ORDER BY 1, 2, 3;
> shop | item | grouping | sum | count
> north | rope | 0 | 4 | 1
> north | tar | 0 | 1 | 1
> north | NULL | 1 | 5 | 2
> south | rope | 0 | 4 | 2
> south | NULL | 0 | 9 | 0
> south | NULL | 1 | 13 | 2
> NULL | NULL | 3 | 18 | 4
SELECT upper(shop), units % 2, count(*) FROM sale GROUP BY CUBE (1, units % 2) HAVING grouping(units % 2) = 1 OR units % 2 = 0 ORDER BY 1, 2;
> upper | ?column? | count
> NORTH | 0 | 1
> NORTH | NULL | 2
> SOUTH | 0 | 1
> SOUTH | NULL | 3
> NULL | 0 | 2
> NULL | NULL | 5
SELECT shop, item, count(*) FROM sale GROUP BY GROUPING SETS ((shop, item), shop, (), ROLLUP ((item, shop))) ORDER BY 1, 2, 3;
> shop | item | count
> north | rope | 1
> north | rope | 1
> north | tar | 1
> north | tar | 1
> north | NULL | 2
> south | rope | 2
> south | rope | 2
> south | NULL | 1
> south | NULL | 1
> south | NULL | 3
> NULL | NULL | 5
> NULL | NULL | 5
SELECT shop, item, count(*) FROM sale GROUP BY DISTINCT shop, ROLLUP (shop, item) ORDER BY 1, 2, 3;
> shop | item | count
> north | rope | 1
> north | tar | 1
> north | NULL | 2
> south | rope | 2
> south | NULL | 1
> south | NULL | 3
SELECT count(*), sum(units) FROM sale WHERE false GROUP BY GROUPING SETS ((), shop, ());
> count | sum
> 0 | NULL
> 0 | NULL
SELECT 1 FROM sale GROUP BY ();
> ?column?
> 1
SELECT shop, item, grouping(shop) FROM sale GROUP BY (shop, item) ORDER BY 1, 2;
> shop | item | grouping
> north | rope | 0
> north | tar | 0
> south | rope | 0
> south | NULL | 0
SELECT shop, (SELECT shop || grouping(shop)), rank() OVER (ORDER BY shop DESC) FROM sale GROUP BY ROLLUP (shop) ORDER BY shop;
> shop | ?column? | rank
> north | north0 | 3
> south | south0 | 2
> NULL | NULL | 1
SELECT k, 1 AS one, count(*) FROM (SELECT 1 AS k FROM sale) s WHERE k = 1 GROUP BY ROLLUP (k) ORDER BY k DESC;
> k | one | count
> NULL | 1 | 5
> 1 | 1 | 5
SELECT id, units, shop FROM sale WHERE id < 3 GROUP BY id, ROLLUP (shop) ORDER BY 1, 3;
> id | units | shop
> 1 | 4 | north
> 1 | 4 | NULL
> 2 | 1 | north
> 2 | 1 | NULL
CREATE VIEW totals AS SELECT shop, lower(item) AS kind, grouping(shop, lower(item)), sum(units) FROM sale
  GROUP BY DISTINCT id, CUBE (shop, (lower(item), units)), GROUPING SETS (shop, (shop, units), (), ROLLUP (units)) ORDER BY shop;
SELECT pg_get_viewdef('totals');
> pg_get_viewdef
>  SELECT shop,
>     lower(item) AS kind,
>     GROUPING(shop, lower(item)) AS "grouping",
>     sum(units) AS sum
>    FROM sale
>   GROUP BY DISTINCT id, CUBE(shop, ((lower(item)), units)), GROUPING SETS ((shop), (shop, units), (), ROLLUP(units))
>   ORDER BY shop;
SELECT count(*), sum(grouping) FROM totals;
> count | sum
> 30 | 50
EXPLAIN (COSTS OFF) SELECT sum(units) FROM sale GROUP BY ROLLUP (shop, item);
> QUERY PLAN
> MixedAggregate
>   Hash Key: shop, item
>   Hash Key: shop
>   Group Key: ()
>   ->  Seq Scan on sale
SELECT units FROM sale GROUP BY ROLLUP (id);
> ERROR 42803: column "sale.units" must appear in the GROUP BY clause or be used in an aggregate function
> POSITION: 8
SELECT grouping(item) FROM sale GROUP BY shop;
> ERROR 42803: arguments to GROUPING must be grouping expressions of the associated query level
> POSITION: 17
SELECT grouping(item) FROM sale;
> ERROR 42803: arguments to GROUPING must be grouping expressions of the associated query level
> POSITION: 17
SELECT FROM sale WHERE grouping(shop) = 0 GROUP BY shop;
> ERROR 42803: grouping operations are not allowed in WHERE
> POSITION: 24
SELECT sum(grouping(shop)) FROM sale GROUP BY shop;
> ERROR 42803: aggregate function calls cannot be nested
> POSITION: 12
SELECT FROM sale GROUP BY CUBE (id, id, id, id, id, id, id, id, id, id, id, id, id);
> ERROR 54011: CUBE is limited to 12 elements
> POSITION: 27
SELECT FROM sale GROUP BY () FOR UPDATE;
> ERROR 0A000: FOR UPDATE is not allowed with GROUP BY clause

-- Ordered-set aggregates.
SELECT shop, percentile_cont(0.5) WITHIN GROUP (ORDER BY units), percentile_disc(0.5) WITHIN GROUP (ORDER BY units DESC),
  percentile_cont(0.25) WITHIN GROUP (ORDER BY wait), mode() WITHIN GROUP (ORDER BY item),
  percentile_disc(0) WITHIN GROUP (ORDER BY item) FILTER (WHERE id > 1) FROM sale GROUP BY ROLLUP (shop) ORDER BY 1;
> shop | percentile_cont | percentile_disc | percentile_cont | mode | percentile_disc
> north | 2.5 | 4 | 07:30:00 | rope | tar
> south | 6.5 | 9 | 10 days -06:00:00 | rope | rope
> NULL | 4 | 4 | 18:30:00 | rope | rope
SELECT percentile_cont(ARRAY[0, 0.4, NULL, 1]) WITHIN GROUP (ORDER BY units), percentile_disc('{{0.1,0.9},{1,0}}'::float8[]) WITHIN GROUP (ORDER BY shop),
  percentile_cont(NULL::float8) WITHIN GROUP (ORDER BY units), percentile_cont(0.5) WITHIN GROUP (ORDER BY units) FILTER (WHERE false) FROM sale;
> percentile_cont | percentile_disc | percentile_cont | percentile_cont
> {1,4,NULL,9} | {{north,south},{south,north}} | NULL | NULL
SELECT rank(4) WITHIN GROUP (ORDER BY units), dense_rank(9.5) WITHIN GROUP (ORDER BY units), percent_rank(4) WITHIN GROUP (ORDER BY units DESC),
  cume_dist('south', 4) WITHIN GROUP (ORDER BY shop, units), rank(NULL) WITHIN GROUP (ORDER BY units) FROM sale;
> rank | dense_rank | percent_rank | cume_dist | rank
> 2 | 4 | 0.4 | 0.6666666666666666 | 5
SELECT p, percentile_cont(p) WITHIN GROUP (ORDER BY units) FROM sale, unnest('{0.1,0.9}'::float8[]) p GROUP BY p ORDER BY p;
> p | percentile_cont
> 0.1 | 1.9000000000000001
> 0.9 | 7.500000000000001
CREATE VIEW medians AS SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY units DESC) FILTER (WHERE id > 0), mode() WITHIN GROUP (ORDER BY shop) FROM sale;
SELECT pg_get_viewdef('medians'), * FROM medians;
> pg_get_viewdef | percentile_cont | mode
>  SELECT percentile_cont((0.5)::double precision) WITHIN GROUP (ORDER BY ((units)::double precision) DESC) FILTER (WHERE (id > 0)) AS percentile_cont,
>     mode() WITHIN GROUP (ORDER BY shop) AS mode
>    FROM sale; | 4 | south
SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY units) FROM sale;
> ERROR 22003: percentile value 1.5 is not between 0 and 1
SELECT percentile_cont(id) WITHIN GROUP (ORDER BY units) FROM sale;
> ERROR 42803: column "sale.id" must appear in the GROUP BY clause or be used in an aggregate function
> DETAIL: Direct arguments of an ordered-set aggregate must use only grouped columns.
> POSITION: 24
SELECT percentile_cont(0.5, 1) FROM sale;
> ERROR 42809: WITHIN GROUP is required for ordered-set aggregate percentile_cont
> POSITION: 8
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY shop) FROM sale;
> ERROR 42883: function percentile_cont(numeric, text) does not exist
> HINT: No function matches the given name and argument types. You might need to add explicit type casts.
> POSITION: 8
SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY units) OVER () FROM sale;
> ERROR 0A000: OVER is not supported for ordered-set aggregate percentile_cont
> POSITION: 8
SELECT percentile_cont() WITHIN GROUP (ORDER BY id, units) FROM sale;
> ERROR 42883: function percentile_cont(integer, integer) does not exist
> HINT: There is an ordered-set aggregate percentile_cont, but it requires 1 direct argument, not 0.
> POSITION: 8
SELECT rank(1, 2) WITHIN GROUP (ORDER BY units) FROM sale;
> ERROR 42883: function rank(integer, integer, integer) does not exist
> HINT: To use the hypothetical-set aggregate rank, the number of hypothetical direct arguments (here 2) must match the number of ordering columns (here 1).
> POSITION: 8
SELECT rank(true) WITHIN GROUP (ORDER BY units) FROM sale;
> ERROR 42804: WITHIN GROUP types integer and boolean cannot be matched
> POSITION: 13
SELECT sum() WITHIN GROUP (ORDER BY units) FROM sale;
> ERROR 42809: sum is not an ordered-set aggregate, so it cannot have WITHIN GROUP
> POSITION: 8
SELECT abs() WITHIN GROUP (ORDER BY units) FROM sale;
> ERROR 42809: WITHIN GROUP specified, but abs is not an aggregate function
> POSITION: 8
SELECT mode(1 ORDER BY id) WITHIN GROUP (ORDER BY units) FROM sale;
> ERROR 42601: cannot use multiple ORDER BY clauses with WITHIN GROUP
> POSITION: 28
SELECT mode(DISTINCT 1) WITHIN GROUP (ORDER BY units) FROM sale;
> ERROR 42601: cannot use DISTINCT with WITHIN GROUP
> POSITION: 25
-- An aggregate that belongs to an outer query must be in its place there.
SELECT (SELECT sum(count(n))) FROM generate_series(1, 2) n;
> ERROR 42803: aggregate function calls cannot be nested
> POSITION: 20
SELECT * FROM generate_series(1, 2) n, LATERAL (SELECT sum(n)) s;
> ERROR 42803: aggregate functions are not allowed in FROM clause of their own query level
> POSITION: 56
SELECT (SELECT percentile_cont(f) WITHIN GROUP (ORDER BY n) FROM (VALUES (0.5)) v (f)) FROM generate_series(1, 2) n;
> ERROR 42803: outer-level aggregate cannot contain a lower-level variable in its direct arguments
> POSITION: 32
SELECT string_agg(DISTINCT v, '' ORDER BY v) FROM (VALUES ('b'::varchar), ('a')) t (v);
> string_agg
> ab
SELECT string_agg(DISTINCT v, '' ORDER BY v::text) FROM (VALUES ('b'::varchar), ('a')) t (v);
> ERROR 42P10: in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list
> POSITION: 43
