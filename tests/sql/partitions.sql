-- Keys and bounds.
CREATE TABLE bad (a int) PARTITION BY LIST (b);
> ERROR 42703: column "b" named in partition key does not exist
> POSITION: 45
CREATE TABLE bad (a int, b int) PARTITION BY LIST (a, b);
> ERROR 42P17: cannot use "list" partition strategy with more than one column
CREATE TABLE bad (a int) PARTITION BY MAGIC (a);
> ERROR 22023: unrecognized partitioning strategy "magic"
> POSITION: 39
CREATE TABLE bad (a int) PARTITION BY RANGE (xmin);
> ERROR 42P17: cannot use system column "xmin" in partition key
> POSITION: 46
CREATE TABLE bad (a int) PARTITION BY RANGE ((1));
> ERROR 42P17: cannot use constant expression as partition key
CREATE TABLE bad (a int) PARTITION BY RANGE ((a + random()));
> ERROR 42P17: functions in partition key expression must be marked IMMUTABLE
CREATE TABLE bad (a int) PARTITION BY RANGE ((sum(a)));
> ERROR 42803: aggregate functions are not allowed in partition key expressions
CREATE TABLE bad (a int) PARTITION BY RANGE (((SELECT 1)));
> ERROR 0A000: cannot use subquery in partition key expression
CREATE TABLE bad (a json) PARTITION BY RANGE (a);
> ERROR 42704: data type json has no default operator class for access method "btree"
> HINT: You must specify a btree operator class or define a default btree operator class for the data type.
CREATE TABLE bad (a int, b int GENERATED ALWAYS AS (a) STORED) PARTITION BY RANGE (b);
> ERROR 42P17: cannot use generated column in partition key
> DETAIL: Column "b" is a generated column.
> POSITION: 84
CREATE TABLE bad (a int) PARTITION BY RANGE (a) WITH (fillfactor = 50);
> ERROR 42809: cannot specify storage parameters for a partitioned table
> HINT: Specify storage parameters for its leaf partitions instead.
CREATE UNLOGGED TABLE bad (a int) PARTITION BY RANGE (a);
> ERROR 0A000: partitioned tables cannot be unlogged
CREATE TABLE bad (a int CHECK (a > 0) NO INHERIT) PARTITION BY RANGE (a);
> ERROR 42P16: cannot add NO INHERIT constraint to partitioned table "bad"
CREATE TABLE bad (a int NOT NULL NO INHERIT) PARTITION BY RANGE (a);
> ERROR 0A000: not-null constraints on partitioned tables cannot be NO INHERIT
CREATE TABLE bad (a int, b int PRIMARY KEY) PARTITION BY RANGE (a);
> ERROR 0A000: unique constraint on partitioned table must include all partitioning columns
> DETAIL: PRIMARY KEY constraint on table "bad" lacks column "a" which is part of the partition key.
CREATE TABLE bad (a int UNIQUE) PARTITION BY RANGE ((a + 1));
> ERROR 0A000: unsupported UNIQUE constraint with partition key definition
> DETAIL: UNIQUE constraints cannot be used when partition keys include expressions.
CREATE TABLE tide (day int, hour int, height numeric DEFAULT 0 CHECK (height >= 0)) PARTITION BY RANGE (day, hour);
INSERT INTO tide VALUES (1, 1);
> ERROR 23514: no partition of relation "tide" found for row
> DETAIL: Partition key of the failing row contains (day, hour) = (1, 1).
> NAMES: public, tide
SELECT * FROM tide;
> day | hour | height
CREATE TABLE tide_1 PARTITION OF tide FOR VALUES FROM (1, MINVALUE) TO (5, 3);
CREATE TABLE tide_3 PARTITION OF tide (height DEFAULT 7 NOT NULL, CHECK (hour < 24)) FOR VALUES FROM (6, 3) TO (7, MAXVALUE);
CREATE TABLE tide_2 PARTITION OF tide FOR VALUES FROM (2 + 3, '3') TO (5, 9);
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM (5, 8) TO (6, 0);
> ERROR 42P17: partition "bad" would overlap partition "tide_2"
> POSITION: 56
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM (5, 9) TO (6, 4);
> ERROR 42P17: partition "bad" would overlap partition "tide_3"
> POSITION: 66
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM (9, 9) TO (9, 9);
> ERROR 42P17: empty range bound specified for partition "bad"
> DETAIL: Specified lower bound (9, 9) is greater than or equal to upper bound (9, 9).
> POSITION: 56
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM (9, 9) TO (8, MAXVALUE);
> ERROR 42P17: empty range bound specified for partition "bad"
> DETAIL: Specified lower bound (9, 9) is greater than or equal to upper bound (8, MAXVALUE).
> POSITION: 53
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM (9) TO (10, 0);
> ERROR 42P16: FROM must specify exactly one value per partitioning column
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM (MINVALUE, 0) TO (0, 0);
> ERROR 42804: every bound following MINVALUE must also be MINVALUE
> POSITION: 63
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM (NULL, 0) TO (0, 0);
> ERROR 42P17: cannot specify NULL in range bound
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM (day, 0) TO (0, 0);
> ERROR 0A000: cannot use column reference in partition bound expression
> POSITION: 53
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM (true, 0) TO (0, 0);
> ERROR 42804: specified value cannot be cast to type integer for column "day"
> POSITION: 53
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM ('x', 0) TO (0, 0);
> ERROR 22P02: invalid input syntax for type integer: "x"
> POSITION: 53
CREATE TABLE bad PARTITION OF tide FOR VALUES IN (1);
> ERROR 42P16: invalid bound specification for a range partition
> POSITION: 47
CREATE TABLE bad PARTITION OF tide_1 FOR VALUES IN (1);
> ERROR 42P17: "tide_1" is not partitioned
CREATE TABLE bad PARTITION OF tide (depth NOT NULL) DEFAULT;
> ERROR 42703: column "depth" does not exist
CREATE TEMP TABLE bad PARTITION OF tide DEFAULT;
> ERROR 42809: cannot create a temporary relation as partition of permanent relation "tide"
CREATE TABLE bad () INHERITS (tide);
> ERROR 42809: cannot inherit from partitioned table "tide"
CREATE TABLE bad () INHERITS (tide_1);
> ERROR 42809: cannot inherit from partition "tide_1"
-- Routing.
INSERT INTO tide VALUES (1, 0), (5, 2), (5, 3), (7, 23), (6, 3) RETURNING tableoid::regclass, *;
> tableoid | day | hour | height
> tide_1 | 1 | 0 | 0
> tide_1 | 5 | 2 | 0
> tide_2 | 5 | 3 | 0
> tide_3 | 7 | 23 | 0
> tide_3 | 6 | 3 | 0
INSERT INTO tide VALUES (5, 9);
> ERROR 23514: no partition of relation "tide" found for row
> DETAIL: Partition key of the failing row contains (day, hour) = (5, 9).
> NAMES: public, tide
INSERT INTO tide VALUES (2, NULL);
> ERROR 23514: no partition of relation "tide" found for row
> DETAIL: Partition key of the failing row contains (day, hour) = (2, null).
> NAMES: public, tide
INSERT INTO tide VALUES (7, 24);
> ERROR 23514: new row for relation "tide_3" violates check constraint "tide_3_hour_check"
> DETAIL: Failing row contains (7, 24, 0).
> NAMES: public, tide_3, tide_3_hour_check
INSERT INTO tide_3 (day, hour) VALUES (7, 1) RETURNING *;
> day | hour | height
> 7 | 1 | 7
INSERT INTO tide_3 (day, hour) VALUES (8, 1);
> ERROR 23514: new row for relation "tide_3" violates partition constraint
> DETAIL: Failing row contains (8, 1, 7).
> NAMES: public, tide_3
CREATE TABLE tide_rest PARTITION OF tide DEFAULT;
CREATE TABLE bad PARTITION OF tide DEFAULT;
> ERROR 42P17: partition "bad" conflicts with existing default partition "tide_rest"
> POSITION: 36
INSERT INTO tide VALUES (5, 9), (2, NULL), (20, 0);
> (3)
INSERT INTO tide_rest VALUES (1, 1);
> ERROR 23514: new row for relation "tide_rest" violates partition constraint
> DETAIL: Failing row contains (1, 1, 0).
> NAMES: public, tide_rest
CREATE TABLE bad PARTITION OF tide FOR VALUES FROM (20, 0) TO (21, 0);
> ERROR 23514: updated partition constraint for default partition "tide_rest" would be violated by some row
> NAMES: public, tide_rest
SELECT tableoid::regclass, * FROM tide;
> tableoid | day | hour | height
> tide_1 | 1 | 0 | 0
> tide_1 | 5 | 2 | 0
> tide_2 | 5 | 3 | 0
> tide_3 | 7 | 23 | 0
> tide_3 | 6 | 3 | 0
> tide_3 | 7 | 1 | 7
> tide_rest | 5 | 9 | 0
> tide_rest | 2 | NULL | 0
> tide_rest | 20 | 0 | 0
SELECT * FROM ONLY tide;
> day | hour | height
-- Pruning.
EXPLAIN (COSTS OFF) SELECT * FROM tide;
> QUERY PLAN
> Append
>   ->  Seq Scan on tide_1
>   ->  Seq Scan on tide_2
>   ->  Seq Scan on tide_3
>   ->  Seq Scan on tide_rest tide_4
EXPLAIN (COSTS OFF) SELECT * FROM tide WHERE day = 5;
> QUERY PLAN
> Append
>   ->  Seq Scan on tide_1
>         Filter: (day = 5)
>   ->  Seq Scan on tide_2
>         Filter: (day = 5)
>   ->  Seq Scan on tide_rest tide_3
>         Filter: (day = 5)
EXPLAIN (COSTS OFF) SELECT * FROM tide t WHERE day = 5 AND hour = 4;
> QUERY PLAN
> Seq Scan on tide_2 t
>   Filter: ((day = 5) AND (hour = 4))
EXPLAIN (COSTS OFF) SELECT * FROM tide WHERE hour < 3 AND day = 5;
> QUERY PLAN
> Seq Scan on tide_1 tide
>   Filter: ((hour < 3) AND (day = 5))
EXPLAIN (COSTS OFF) SELECT * FROM tide WHERE day >= 5 AND hour > 8;
> QUERY PLAN
> Append
>   ->  Seq Scan on tide_2 tide_1
>         Filter: ((day >= 5) AND (hour > 8))
>   ->  Seq Scan on tide_3 tide_2
>         Filter: ((day >= 5) AND (hour > 8))
>   ->  Seq Scan on tide_rest tide_3
>         Filter: ((day >= 5) AND (hour > 8))
EXPLAIN (COSTS OFF) SELECT * FROM tide WHERE hour IS NULL;
> QUERY PLAN
> Seq Scan on tide_rest tide
>   Filter: (hour IS NULL)
EXPLAIN (COSTS OFF) SELECT * FROM tide WHERE day = 2 OR day > 7 ORDER BY height;
> QUERY PLAN
> Sort
>   Sort Key: tide.height
>   ->  Append
>         ->  Seq Scan on tide_1
>               Filter: ((day = 2) OR (day > 7))
>         ->  Seq Scan on tide_rest tide_2
>               Filter: ((day = 2) OR (day > 7))
EXPLAIN (COSTS OFF) UPDATE tide SET height = 1 WHERE day = 7;
> QUERY PLAN
> Update on tide
>   Update on tide_3 tide_1
>   Update on tide_rest tide_2
>   ->  Append
>         ->  Seq Scan on tide_3 tide_1
>               Filter: (day = 7)
>         ->  Seq Scan on tide_rest tide_2
>               Filter: (day = 7)
SET enable_partition_pruning = off;
SET constraint_exclusion = off;
EXPLAIN (COSTS OFF) SELECT * FROM tide WHERE day = 5 AND hour = 4;
> QUERY PLAN
> Append
>   ->  Seq Scan on tide_1
>         Filter: ((day = 5) AND (hour = 4))
>   ->  Seq Scan on tide_2
>         Filter: ((day = 5) AND (hour = 4))
>   ->  Seq Scan on tide_3
>         Filter: ((day = 5) AND (hour = 4))
>   ->  Seq Scan on tide_rest tide_4
>         Filter: ((day = 5) AND (hour = 4))
RESET ALL;
SELECT * FROM tide WHERE day = (SELECT 5) AND hour >= (SELECT 3);
> day | hour | height
> 5 | 3 | 0
> 5 | 9 | 0
-- Lists, an expression as the key, and levels whose columns are in other places.
CREATE TABLE pet (id int GENERATED ALWAYS AS IDENTITY, kind text, legs int NOT NULL, twice int GENERATED ALWAYS AS (legs * 2) STORED) PARTITION BY LIST (lower(kind));
CREATE TABLE pet_furry (gone int, twice int GENERATED ALWAYS AS (legs * 2) STORED, legs int NOT NULL, kind text, id int NOT NULL) PARTITION BY RANGE (legs);
ALTER TABLE pet_furry DROP gone;
CREATE TABLE pet_lame PARTITION OF pet_furry FOR VALUES FROM (0) TO (4);
CREATE TABLE pet_whole PARTITION OF pet_furry FOR VALUES FROM (4) TO (5);
ALTER TABLE pet ATTACH PARTITION pet_furry FOR VALUES IN ('dog', 'cat', 'dog');
CREATE TABLE pet_other PARTITION OF pet FOR VALUES IN ('hen', NULL);
CREATE TABLE bad PARTITION OF pet FOR VALUES IN ('cow', NULL);
> ERROR 42P17: partition "bad" would overlap partition "pet_other"
> POSITION: 57
INSERT INTO pet (kind, legs) VALUES ('Dog', 4), ('cat', 3), ('HEN', 2), (NULL, 0) RETURNING tableoid::regclass, *;
> tableoid | id | kind | legs | twice
> pet_whole | 1 | Dog | 4 | 8
> pet_lame | 2 | cat | 3 | 6
> pet_other | 3 | HEN | 2 | 4
> pet_other | 4 | NULL | 0 | 0
INSERT INTO pet (kind, legs) VALUES ('cow', 4);
> ERROR 23514: no partition of relation "pet" found for row
> DETAIL: Partition key of the failing row contains (lower(kind)) = (cow).
> NAMES: public, pet
INSERT INTO pet (kind, legs) VALUES ('dog', 5);
> ERROR 23514: no partition of relation "pet_furry" found for row
> DETAIL: Partition key of the failing row contains (legs) = (5).
> NAMES: public, pet_furry
INSERT INTO pet (kind, legs) VALUES ('dog', NULL);
> ERROR 23514: no partition of relation "pet_furry" found for row
> DETAIL: Partition key of the failing row contains (legs) = (null).
> NAMES: public, pet_furry
INSERT INTO pet_furry (kind, legs) VALUES ('hen', 2);
> ERROR 23514: new row for relation "pet_furry" violates partition constraint
> DETAIL: Failing row contains (null, 2, hen, 8).
> NAMES: public, pet_furry
INSERT INTO pet_lame (kind, legs) VALUES ('hen', 2);
> ERROR 23502: null value in column "id" of relation "pet_lame" violates not-null constraint
> DETAIL: Failing row contains (4, 2, hen, null).
> NAMES: public, pet_lame, id
INSERT INTO pet_lame (kind, legs) VALUES ('cat', 2) RETURNING *;
> ERROR 23502: null value in column "id" of relation "pet_lame" violates not-null constraint
> DETAIL: Failing row contains (4, 2, cat, null).
> NAMES: public, pet_lame, id
ALTER TABLE pet_whole ADD CHECK (kind <> 'CAT');
INSERT INTO pet (kind, legs) VALUES ('CAT', 4);
> ERROR 23514: new row for relation "pet_whole" violates check constraint "pet_whole_kind_check"
> DETAIL: Failing row contains (9, CAT, 4, 8).
> NAMES: public, pet_whole, pet_whole_kind_check
SELECT tableoid::regclass, pet FROM pet;
> tableoid | pet
> pet_lame | (2,cat,3,6)
> pet_whole | (1,Dog,4,8)
> pet_other | (3,HEN,2,4)
> pet_other | (4,,0,0)
EXPLAIN (COSTS OFF) SELECT * FROM pet WHERE lower(kind) = 'cat' AND legs < 4;
> QUERY PLAN
> Seq Scan on pet_lame pet
>   Filter: ((legs < 4) AND (lower(kind) = 'cat'::text))
EXPLAIN (COSTS OFF) SELECT * FROM pet WHERE lower(kind) NOT IN ('cat', 'dog');
> QUERY PLAN
> Seq Scan on pet_other pet
>   Filter: (lower(kind) <> ALL ('{cat,dog}'::text[]))
EXPLAIN (COSTS OFF) SELECT * FROM pet WHERE lower(kind) = 'cow';
> QUERY PLAN
> Result
>   One-Time Filter: false
-- Row movement.
UPDATE pet SET legs = legs + 1 WHERE kind = 'cat' RETURNING old.tableoid::regclass, new.tableoid::regclass, old.*, new.*;
> tableoid | tableoid | id | kind | legs | twice | id | kind | legs | twice
> pet_lame | pet_whole | 2 | cat | 3 | 6 | 2 | cat | 4 | 8
UPDATE pet SET kind = 'dog' WHERE legs = 2 RETURNING *;
> id | kind | legs | twice
> 3 | dog | 2 | 4
UPDATE pet SET kind = 'cow' WHERE legs = 2;
> ERROR 23514: no partition of relation "pet" found for row
> DETAIL: Partition key of the failing row contains (lower(kind)) = (cow).
> NAMES: public, pet
UPDATE pet_lame SET kind = 'hen' WHERE legs = 2;
> ERROR 23514: new row for relation "pet_lame" violates partition constraint
> DETAIL: Failing row contains (4, 2, hen, 3).
> NAMES: public, pet_lame
UPDATE pet_furry SET kind = 'hen' WHERE legs = 2;
> ERROR 23514: new row for relation "pet_furry" violates partition constraint
> DETAIL: Failing row contains (4, 2, hen, 3).
> NAMES: public, pet_furry
UPDATE pet_furry SET legs = 4 WHERE legs = 2;
> (1)
UPDATE pet p SET kind = v.kind FROM (VALUES (1, 'hen'), (1, 'hen')) v (id, kind) WHERE p.id = v.id;
> (1)
MERGE INTO pet p USING (VALUES (1, 'cat', 1), (2, NULL, 0), (99, 'dog', 4)) v (id, kind, legs) ON p.id = v.id
  WHEN MATCHED AND v.kind IS NULL THEN DELETE WHEN MATCHED THEN UPDATE SET kind = v.kind, legs = v.legs
  WHEN NOT MATCHED THEN INSERT (kind, legs) VALUES (v.kind, v.legs);
> (3)
SELECT tableoid::regclass, * FROM pet ORDER BY id FOR UPDATE;
> tableoid | id | kind | legs | twice
> pet_lame | 1 | cat | 1 | 2
> pet_whole | 3 | dog | 4 | 8
> pet_other | 4 | NULL | 0 | 0
> pet_whole | 10 | dog | 4 | 8
DELETE FROM pet WHERE legs = 4 RETURNING *;
> id | kind | legs | twice
> 3 | dog | 4 | 8
> 10 | dog | 4 | 8
< 50	cat	1
< 51	hen	2
COPY pet (id, kind, legs) FROM STDIN;
> (2)
< 52	cow	1
COPY pet (id, kind, legs) FROM STDIN;
> ERROR 23514: no partition of relation "pet" found for row
> DETAIL: Partition key of the failing row contains (lower(kind)) = (cow).
> CONTEXT: COPY pet, line 1: " 52	cow	1"
> NAMES: public, pet
COPY pet TO STDOUT;
> ERROR 42809: cannot copy from partitioned table "pet"
> HINT: Try the COPY (SELECT ...) TO variant.
COPY pet_lame TO STDOUT;
> 1	cat	1
> 1	cat	50
BEGIN;
DECLARE walk CURSOR FOR SELECT * FROM pet WHERE id >= 50;
FETCH walk;
> id | kind | legs | twice
> 50 | cat | 1 | 2
UPDATE pet SET legs = 4 WHERE CURRENT OF walk RETURNING tableoid::regclass, *;
> tableoid | id | kind | legs | twice
> pet_whole | 50 | cat | 4 | 8
FETCH walk;
> id | kind | legs | twice
> 51 | hen | 2 | 4
DELETE FROM pet_lame WHERE CURRENT OF walk;
DELETE FROM pet_other WHERE CURRENT OF walk RETURNING *;
> id | kind | legs | twice
> 51 | hen | 2 | 4
COMMIT;
-- Hashes place rows as PostgreSQL's do.
CREATE TABLE spread (i int8, t text, n numeric, f float8, d date, s timestamp, b bool, u uuid, c char(4), v interval, x bytea, a int[], h inet)
  PARTITION BY HASH (i, t, n, f, d, s, b, u, c, v, x, a, h);
CREATE TABLE spread_0 PARTITION OF spread FOR VALUES WITH (MODULUS 3, REMAINDER 0);
CREATE TABLE spread_1 PARTITION OF spread FOR VALUES WITH (MODULUS 3, REMAINDER 1);
CREATE TABLE spread_2 PARTITION OF spread FOR VALUES WITH (MODULUS 6, REMAINDER 2);
CREATE TABLE bad PARTITION OF spread FOR VALUES WITH (MODULUS 4, REMAINDER 3);
> ERROR 42P17: every hash partition modulus must be a factor of the next larger modulus
> DETAIL: The new modulus 4 is not divisible by 3, the modulus of existing partition "spread_1".
CREATE TABLE bad PARTITION OF spread FOR VALUES WITH (MODULUS 2, REMAINDER 1);
> ERROR 42P17: every hash partition modulus must be a factor of the next larger modulus
> DETAIL: The new modulus 2 is not a factor of 3, the modulus of existing partition "spread_0".
CREATE TABLE bad PARTITION OF spread FOR VALUES WITH (MODULUS 12, REMAINDER 8);
> ERROR 42P17: partition "bad" would overlap partition "spread_2"
> POSITION: 49
CREATE TABLE bad PARTITION OF spread FOR VALUES WITH (MODULUS 3, REMAINDER 2);
> ERROR 42P17: partition "bad" would overlap partition "spread_2"
> POSITION: 49
CREATE TABLE bad PARTITION OF spread FOR VALUES WITH (MODULUS 6, REMAINDER 6);
> ERROR 42P16: remainder for hash partition must be less than modulus
CREATE TABLE bad PARTITION OF spread FOR VALUES WITH (MODULUS 0, REMAINDER 0);
> ERROR 42P16: modulus for hash partition must be an integer value greater than zero
CREATE TABLE bad PARTITION OF spread FOR VALUES WITH (MODULUS 6);
> ERROR 42601: remainder for hash partition must be specified
> POSITION: 49
CREATE TABLE bad PARTITION OF spread DEFAULT;
> ERROR 42P16: a hash-partitioned table may not have a default partition
CREATE TABLE spread_5 PARTITION OF spread FOR VALUES WITH (REMAINDER 5, MODULUS 6);
CREATE VIEW seed AS SELECT generate_series(-6, 14) g;
CREATE VIEW placed AS SELECT string_agg(right(tableoid::regclass::text, 1) || ':' || n, ' ' ORDER BY tableoid::regclass::text) FROM (SELECT tableoid, count(*) n FROM spread GROUP BY 1) s;
INSERT INTO spread (i) SELECT g * 7::int8 ^ abs(g) FROM seed;
> (21)
INSERT INTO spread (t) SELECT repeat('ab', g) FROM seed;
> (21)
INSERT INTO spread (n) SELECT g * 10::numeric ^ (g - 3) FROM seed UNION ALL VALUES ('NaN'::numeric), (12345.678900);
> (23)
SELECT * FROM placed;
> string_agg
> 0:16 1:22 2:14 5:13
INSERT INTO spread (f) SELECT g / 4.0 FROM seed;
> (21)
INSERT INTO spread (d, s) SELECT date '2000-01-03' + g, timestamp '2000-01-03' + g * interval '1 day' FROM seed;
> (21)
INSERT INTO spread (b, u) SELECT g > 0, md5(g::text)::uuid FROM seed;
> (21)
SELECT * FROM placed;
> string_agg
> 0:40 1:45 2:21 5:22
INSERT INTO spread (c, v) SELECT g, g * interval '1 month 1 second' FROM seed;
> (21)
INSERT INTO spread (x, a) SELECT g::text::bytea, ARRAY[g, NULL, 1] FROM seed;
> (21)
INSERT INTO spread (h) SELECT ('10.0.0.' || g + 6)::inet FROM seed UNION ALL VALUES ('::1'::inet), (NULL);
> (23)
SELECT * FROM placed;
> string_agg
> 0:63 1:67 2:31 5:32
-- Unique keys and upserts.
CREATE TABLE stock (shop int, item text, count int, PRIMARY KEY (shop, item)) PARTITION BY HASH (shop);
CREATE TABLE stock_0 PARTITION OF stock FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE stock_1 (count int, item text NOT NULL, shop int NOT NULL);
ALTER TABLE stock ATTACH PARTITION stock_1 FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO stock SELECT g, 'nail', g FROM generate_series(1, 6) g RETURNING tableoid::regclass, *;
> tableoid | shop | item | count
> stock_0 | 1 | nail | 1
> stock_0 | 2 | nail | 2
> stock_1 | 3 | nail | 3
> stock_1 | 4 | nail | 4
> stock_1 | 5 | nail | 5
> stock_1 | 6 | nail | 6
INSERT INTO stock VALUES (3, 'nail', 0);
> ERROR 23505: duplicate key value violates unique constraint "stock_1_pkey"
> DETAIL: Key (shop, item)=(3, nail) already exists.
> NAMES: public, stock_1, stock_1_pkey
INSERT INTO stock VALUES (3, 'nail', 0), (3, 'bolt', 0) ON CONFLICT DO NOTHING RETURNING *;
> shop | item | count
> 3 | bolt | 0
INSERT INTO stock VALUES (3, 'nail', 10), (1, 'nail', 20), (7, 'nail', 30) ON CONFLICT (shop, item)
  DO UPDATE SET count = stock.count + excluded.count WHERE excluded.item = 'nail' RETURNING old.count, new.*;
> count | shop | item | count
> 3 | 3 | nail | 13
> 1 | 1 | nail | 21
> NULL | 7 | nail | 30
INSERT INTO stock VALUES (3, 'nail', 10) ON CONFLICT ON CONSTRAINT stock_pkey DO UPDATE SET shop = 2;
> ERROR 0A000: invalid ON UPDATE specification
> DETAIL: The result tuple would appear in a different partition than the original tuple.
INSERT INTO stock VALUES (3, 'nail', 10) ON CONFLICT (shop) DO NOTHING;
> ERROR 42P10: there is no unique or exclusion constraint matching the ON CONFLICT specification
SET enable_seqscan = off;
SET enable_bitmapscan = off;
EXPLAIN (COSTS OFF) SELECT * FROM stock ORDER BY shop DESC LIMIT 4;
> QUERY PLAN
> Limit
>   ->  Merge Append
>         Sort Key: stock.shop DESC
>         ->  Index Scan Backward using stock_0_pkey on stock_0 stock_1
>         ->  Index Scan Backward using stock_1_pkey on stock_1 stock_2
SELECT shop, count FROM stock ORDER BY shop DESC LIMIT 4;
> shop | count
> 7 | 30
> 6 | 6
> 5 | 5
> 4 | 4
SELECT v, s.* FROM (VALUES (3), (2), (9)) v (v) LEFT JOIN stock s ON s.shop = v AND s.item = 'nail';
> v | shop | item | count
> 3 | 3 | nail | 13
> 2 | 2 | nail | 2
> 9 | NULL | NULL | NULL
RESET ALL;
PREPARE find (int) AS SELECT count FROM stock WHERE shop = $1 AND item = 'nail';
SET plan_cache_mode = force_generic_plan;
EXECUTE find (3);
> count
> 13
EXECUTE find (2);
> count
> 2
EXECUTE find (NULL);
> count
RESET ALL;
EXECUTE find (3);
> count
> 13
SELECT generic_plans, custom_plans FROM pg_prepared_statements WHERE name = 'find';
> generic_plans | custom_plans
> 3 | 1
-- Maintenance.
VACUUM ANALYZE stock;
VACUUM FULL stock;
VACUUM ONLY stock;
> WARNING 01000: VACUUM ONLY of partitioned table "stock" has no effect
REINDEX TABLE stock;
REINDEX INDEX CONCURRENTLY stock_pkey;
CLUSTER stock;
> ERROR 42704: there is no previously clustered index for table "stock"
CLUSTER stock USING stock_pkey;
ALTER TABLE stock CLUSTER ON stock_pkey;
> ERROR 0A000: cannot mark index clustered in partitioned table
BEGIN;
REINDEX INDEX stock_pkey;
> ERROR 25001: REINDEX INDEX cannot run inside a transaction block
> CONTEXT: while reindexing partitioned index "public.stock_pkey"
ROLLBACK;
SELECT tableoid::regclass, * FROM stock;
> tableoid | shop | item | count
> stock_0 | 1 | nail | 21
> stock_0 | 2 | nail | 2
> stock_1 | 3 | bolt | 0
> stock_1 | 3 | nail | 13
> stock_1 | 4 | nail | 4
> stock_1 | 5 | nail | 5
> stock_1 | 6 | nail | 6
> stock_1 | 7 | nail | 30
INSERT INTO stock VALUES (3, 'nail', 0) ON CONFLICT (shop, item) DO NOTHING;
TRUNCATE ONLY stock;
> ERROR 42809: cannot truncate only a partitioned table
> HINT: Do not specify the ONLY keyword, or use TRUNCATE ONLY on the partitions directly.
TRUNCATE stock;
SELECT count(*) FROM stock_1;
> count
> 0
DROP TABLE stock_0;
INSERT INTO stock VALUES (1, 'nail', 0);
> ERROR 23514: no partition of relation "stock" found for row
> DETAIL: Partition key of the failing row contains (shop) = (1).
> NAMES: public, stock
DROP TABLE stock;
SELECT * FROM stock_1;
> ERROR 42P01: relation "stock_1" does not exist
> POSITION: 15
