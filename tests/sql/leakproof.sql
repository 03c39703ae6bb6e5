-- What may be tested before a policy, and what the planner may learn of the rows that a policy hides.
CREATE ROLE security_reader;
CREATE TABLE item (tenant int, id int PRIMARY KEY, name varchar(20), price numeric, tags int[], made date);
INSERT INTO item SELECT n % 2, n, 'name ' || n, n % 7, ARRAY[n % 3], date '2020-01-01' + n FROM generate_series(1, 4000) n;
> (4000)
CREATE INDEX ON item (name);
CREATE INDEX ON item (md5(name));
CREATE INDEX ON item (lower(name));
CREATE INDEX ON item (made);
CREATE FUNCTION trusted(int) RETURNS int IMMUTABLE LEAKPROOF COST 1 LANGUAGE plpgsql AS 'BEGIN RETURN -$1; END';
CREATE INDEX ON item (trusted(id));
VACUUM ANALYZE item;
ALTER TABLE item ENABLE ROW LEVEL SECURITY;
CREATE POLICY odd ON item USING (tenant = 1);
GRANT ALL ON item TO security_reader;
CREATE FUNCTION expected_rows(condition text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE plan json; BEGIN EXECUTE 'EXPLAIN (FORMAT json) SELECT * FROM item WHERE ' || condition INTO plan; RETURN plan #>> '{0,Plan,Plan Rows}'; END $$;
SET ROLE security_reader;

EXPLAIN (COSTS OFF) SELECT * FROM item WHERE id = 5::bigint;
> QUERY PLAN
> Index Scan using item_pkey on item
>   Index Cond: (id = '5'::bigint)
>   Filter: (tenant = 1)
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE id IN (5, 7);
> QUERY PLAN
> Index Scan using item_pkey on item
>   Index Cond: (id = ANY ('{5,7}'::integer[]))
>   Filter: (tenant = 1)
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE name = 'name 5';
> QUERY PLAN
> Index Scan using item_name_idx on item
>   Index Cond: ((name)::text = 'name 5'::text)
>   Filter: (tenant = 1)
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE md5(name) = 'x';
> QUERY PLAN
> Index Scan using item_md5_idx on item
>   Index Cond: (md5((name)::text) = 'x'::text)
>   Filter: (tenant = 1)
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE lower(name) = 'name 5';
> QUERY PLAN
> Seq Scan on item
>   Filter: ((tenant = 1) AND (lower((name)::text) = 'name 5'::text))
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE name LIKE 'name 55%';
> QUERY PLAN
> Seq Scan on item
>   Filter: ((tenant = 1) AND ((name)::text ~~ 'name 55%'::text))
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE made = date '2020-02-01';
> QUERY PLAN
> Index Scan using item_made_idx on item
>   Index Cond: (made = '2020-02-01'::date)
>   Filter: (tenant = 1)
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE made = timestamp '2020-02-01';
> QUERY PLAN
> Seq Scan on item
>   Filter: ((tenant = 1) AND (made = '2020-02-01 00:00:00'::timestamp without time zone))
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE trusted(id) = -5;
> QUERY PLAN
> Index Scan using item_trusted_idx on item
>   Index Cond: (trusted(id) = '-5'::integer)
>   Filter: (tenant = 1)
RESET ROLE;
ALTER FUNCTION trusted NOT LEAKPROOF;
SET ROLE security_reader;
EXPLAIN (COSTS OFF) SELECT * FROM item WHERE trusted(id) = -5;
> QUERY PLAN
> Seq Scan on item
>   Filter: ((tenant = 1) AND (trusted(id) = '-5'::integer))

SELECT condition, expected_rows(condition)
FROM unnest(ARRAY['id < 100', 'price = 3', 'price = 99', 'price < 1', 'price IN (1, 99)', 'tags @> ''{9}''']) condition;
> condition | expected_rows
> id < 100 | 50
> price = 3 | 286
> price = 99 | 286
> price < 1 | 1000
> price IN (1, 99) | 571
> tags @> '{9}' | 10
RESET ROLE;
CREATE STATISTICS ON tenant, price FROM item;
ANALYZE item;
SET ROLE security_reader;
SELECT expected_rows('price = 99');
> expected_rows
> 286
RESET ROLE;
CREATE FUNCTION above(int, int) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 > $2; END';
CREATE OPERATOR >>> (function = above, leftarg = int, rightarg = int);
SET ROLE security_reader;
SELECT id FROM item WHERE id >>> 3998;
> id
> 3999
RESET ROLE;
DROP OWNED BY security_reader;
DROP ROLE security_reader;
