CREATE TABLE address (zip int, city varchar(10), floor int, note json);
INSERT INTO address SELECT i % 50, 'c' || i % 50 / 5, i % 7 FROM generate_series(1, 2100) i;
> (2100)
CREATE FUNCTION estimate(query text) RETURNS int LANGUAGE plpgsql AS $$DECLARE plan json; BEGIN EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan; RETURN plan->0->'Plan'->'Plan Rows'; END$$;
CREATE VIEW estimates AS SELECT estimate('SELECT * FROM address WHERE ' || c) AS rows, c FROM unnest(ARRAY[$$zip = 1 AND city = 'c0'$$, $$zip = 1 AND city = 'c9'$$, $$zip IN (1, 2) AND city = 'c0' AND floor = 1$$, $$zip < 10 AND city <> 'c0'$$, $$(zip = 1 OR zip = 7) AND city IS NOT NULL$$, $$zip % 10 = 1$$, $$zip % 10 = 1 AND floor = 2$$]) c UNION ALL SELECT estimate('SELECT 1 FROM address GROUP BY ' || g), g FROM unnest(ARRAY['zip, city', 'zip, city, floor', 'zip % 10']) g;
ANALYZE address;
TABLE estimates;
> rows | c
> 4 | zip = 1 AND city = 'c0'
> 4 | zip = 1 AND city = 'c9'
> 1 | zip IN (1, 2) AND city = 'c0' AND floor = 1
> 378 | zip < 10 AND city <> 'c0'
> 83 | (zip = 1 OR zip = 7) AND city IS NOT NULL
> 10 | zip % 10 = 1
> 2 | zip % 10 = 1 AND floor = 2
> 210 | zip, city
> 210 | zip, city, floor
> 50 | zip % 10

-- Each kind changes its own estimates.
CREATE STATISTICS links (dependencies) ON city, zip FROM address;
ANALYZE address;
TABLE estimates;
> rows | c
> 42 | zip = 1 AND city = 'c0'
> 42 | zip = 1 AND city = 'c9'
> 12 | zip IN (1, 2) AND city = 'c0' AND floor = 1
> 378 | zip < 10 AND city <> 'c0'
> 83 | (zip = 1 OR zip = 7) AND city IS NOT NULL
> 10 | zip % 10 = 1
> 2 | zip % 10 = 1 AND floor = 2
> 210 | zip, city
> 210 | zip, city, floor
> 50 | zip % 10
CREATE STATISTICS counts (ndistinct) ON zip, city FROM address;
CREATE STATISTICS ON (zip % 10) FROM address;
ANALYZE address;
TABLE estimates;
> rows | c
> 42 | zip = 1 AND city = 'c0'
> 42 | zip = 1 AND city = 'c9'
> 12 | zip IN (1, 2) AND city = 'c0' AND floor = 1
> 378 | zip < 10 AND city <> 'c0'
> 83 | (zip = 1 OR zip = 7) AND city IS NOT NULL
> 210 | zip % 10 = 1
> 30 | zip % 10 = 1 AND floor = 2
> 50 | zip, city
> 210 | zip, city, floor
> 10 | zip % 10
CREATE STATISTICS pairs (mcv) ON zip, city FROM address;
ANALYZE address;
TABLE estimates;
> rows | c
> 42 | zip = 1 AND city = 'c0'
> 1 | zip = 1 AND city = 'c9'
> 12 | zip IN (1, 2) AND city = 'c0' AND floor = 1
> 210 | zip < 10 AND city <> 'c0'
> 84 | (zip = 1 OR zip = 7) AND city IS NOT NULL
> 210 | zip % 10 = 1
> 30 | zip % 10 = 1 AND floor = 2
> 50 | zip, city
> 210 | zip, city, floor
> 10 | zip % 10
ANALYZE address (zip);
> WARNING 42P17: statistics object "public.links" could not be computed for relation "public.address"
> NAMES: public, address
> WARNING 42P17: statistics object "public.counts" could not be computed for relation "public.address"
> NAMES: public, address
> WARNING 42P17: statistics object "public.pairs" could not be computed for relation "public.address"
> NAMES: public, address

-- Catalogs.
CREATE TABLE tiny (a int, b text, c int);
INSERT INTO tiny VALUES (1, 'x'), (1, 'X'), (1, 'x'), (2, NULL), (2, NULL), (1, 'x');
> (6)
CREATE STATISTICS ON b, a, lower(b) FROM tiny;
ANALYZE tiny;
SELECT * FROM pg_stats_ext WHERE tablename = 'tiny';
> schemaname | tablename | statistics_schemaname | statistics_name | statistics_owner | attnames | exprs | kinds | inherited | n_distinct | dependencies | most_common_vals | most_common_val_nulls | most_common_freqs | most_common_base_freqs
> public | tiny | public | tiny_b_a_expr_stat | postgres | {a,b} | {lower(b)} | {d,f,m,e} | f | {"1, 2": 3, "1, -1": 2, "2, -1": 3, "1, 2, -1": 3} | {"1 => 2": 0.333333, "1 => -1": 1.000000, "2 => 1": 1.000000, "2 => -1": 1.000000, "-1 => 1": 1.000000, "-1 => 2": 0.333333, "1, 2 => -1": 1.000000, "1, -1 => 2": 0.333333, "2, -1 => 1": 1.000000} | {{1,x,x},{2,NULL,NULL},{1,X,x}} | {{f,f,f},{f,t,t},{f,f,f}} | {0.5,0.3333333333333333,0.16666666666666666} | {0.2222222222222222,0.037037037037037035,0.07407407407407407}
SELECT stxkeys, stxkind, pg_get_expr(stxexprs, stxrelid), pg_get_statisticsobjdef(oid), pg_get_statisticsobjdef_columns(oid), pg_get_statisticsobjdef_expressions(oid) FROM pg_statistic_ext ORDER BY oid;
> stxkeys | stxkind | pg_get_expr | pg_get_statisticsobjdef | pg_get_statisticsobjdef_columns | pg_get_statisticsobjdef_expressions
> 1 2 | {f} | NULL | CREATE STATISTICS public.links (dependencies) ON zip, city FROM address | zip, city | NULL
> 1 2 | {d} | NULL | CREATE STATISTICS public.counts (ndistinct) ON zip, city FROM address | zip, city | NULL
>  | {e} | (zip % 10) | CREATE STATISTICS public.address_expr_stat ON (zip % 10) FROM address | (zip % 10) | {"(zip % 10)"}
> 1 2 | {m} | NULL | CREATE STATISTICS public.pairs (mcv) ON zip, city FROM address | zip, city | NULL
> 1 2 | {d,f,m,e} | lower(b) | CREATE STATISTICS public.tiny_b_a_expr_stat ON a, b, lower(b) FROM tiny | a, b, lower(b) | {lower(b)}
SELECT pg_describe_object(classid, objid, 0), pg_describe_object(refclassid, refobjid, refobjsubid), deptype FROM pg_depend WHERE objid = (SELECT oid FROM pg_statistic_ext WHERE stxname = 'links') ORDER BY 2;
> pg_describe_object | pg_describe_object | deptype
> statistics object links | column city of table address | a
> statistics object links | column zip of table address | a
> statistics object links | schema public | n

-- Changes.
CREATE SCHEMA aside;
ALTER STATISTICS pairs SET STATISTICS 20000;
> WARNING 22023: lowering statistics target to 10000
ALTER STATISTICS pairs SET STATISTICS -2;
> ERROR 22023: statistics target -2 is too low
ALTER STATISTICS IF EXISTS absent SET STATISTICS 1;
> NOTICE 00000: statistics object "absent" does not exist, skipping
ALTER STATISTICS pairs RENAME TO links;
> ERROR 42710: statistics object "links" already exists in schema "public"
ALTER STATISTICS pairs SET SCHEMA aside;
COMMENT ON STATISTICS links IS 'zips are in one city';
CREATE TABLE copied (LIKE address INCLUDING STATISTICS INCLUDING COMMENTS);
ALTER TABLE address ALTER zip TYPE bigint;
SELECT stxstattarget, obj_description(oid), pg_get_statisticsobjdef(oid) FROM pg_statistic_ext ORDER BY 3;
> stxstattarget | obj_description | pg_get_statisticsobjdef
> NULL | NULL | CREATE STATISTICS aside.pairs (mcv) ON zip, city FROM address
> NULL | NULL | CREATE STATISTICS public.address_expr_stat ON (zip % 10::bigint) FROM address
> NULL | NULL | CREATE STATISTICS public.copied_expr_stat ON (zip % 10) FROM copied
> NULL | zips are in one city | CREATE STATISTICS public.copied_zip_city_stat (dependencies) ON zip, city FROM copied
> NULL | NULL | CREATE STATISTICS public.copied_zip_city_stat1 (ndistinct) ON zip, city FROM copied
> NULL | NULL | CREATE STATISTICS public.copied_zip_city_stat2 (mcv) ON zip, city FROM copied
> NULL | NULL | CREATE STATISTICS public.counts (ndistinct) ON zip, city FROM address
> NULL | zips are in one city | CREATE STATISTICS public.links (dependencies) ON zip, city FROM address
> NULL | NULL | CREATE STATISTICS public.tiny_b_a_expr_stat ON a, b, lower(b) FROM tiny
SELECT count(*) FROM pg_stats_ext WHERE tablename = 'address';
> count
> 0
ALTER TABLE address DROP city;
DROP TABLE copied, tiny;
SELECT stxname FROM pg_statistic_ext;
> stxname
> address_expr_stat
DROP STATISTICS address_expr_stat;
DROP STATISTICS address_expr_stat;
> ERROR 42704: statistics object "address_expr_stat" does not exist
DROP STATISTICS IF EXISTS address_expr_stat;
> NOTICE 00000: statistics object "address_expr_stat" does not exist, skipping

-- Faults.
CREATE STATISTICS ON zip FROM address;
> ERROR 42P17: extended statistics require at least 2 columns
CREATE STATISTICS ON zip, zip FROM address;
> ERROR 42701: duplicate column name in statistics definition
CREATE STATISTICS ON zip, note FROM address;
> ERROR 0A000: column "note" cannot be used in statistics because its type json has no default btree operator class
CREATE STATISTICS ON zip, xmin FROM address;
> ERROR 0A000: statistics creation on system columns is not supported
CREATE STATISTICS ON zip, (sum(zip)) FROM address;
> ERROR 42803: aggregate functions are not allowed in statistics expressions
> POSITION: 28
CREATE STATISTICS (mcv) ON (zip + 1) FROM address;
> ERROR 0A000: when building statistics on a single expression, statistics kinds may not be specified
CREATE STATISTICS (other) ON zip, floor FROM address;
> ERROR 42601: unrecognized statistics kind "other"
CREATE STATISTICS ON rows, c FROM estimates;
> ERROR 42809: cannot define statistics for relation "estimates"
> DETAIL: This operation is not supported for views.

-- The statistics of expressions, whose arrays have no known type of element.
CREATE TABLE reading AS SELECT n, n % 3 AS kind FROM generate_series(1, 30) n;
> (30)
CREATE STATISTICS derived ON kind, (n / 10), (n * 2) FROM reading;
ANALYZE reading;
SELECT * FROM pg_stats_ext_exprs WHERE tablename = 'reading';
> schemaname | tablename | statistics_schemaname | statistics_name | statistics_owner | expr | inherited | null_frac | avg_width | n_distinct | most_common_vals | most_common_freqs | histogram_bounds | correlation | most_common_elems | most_common_elem_freqs | elem_count_histogram
> public | reading | public | derived | postgres | (n / 10) | f | 0 | 4 | -0.13333334 | {1,2,0} | {0.33333334,0.33333334,0.3} | NULL | 1 | NULL | NULL | NULL
> public | reading | public | derived | postgres | (n * 2) | f | 0 | 4 | -1 | NULL | NULL | {2,4,6,8,10,12,14,16,18,20,22,24,26,28,30,32,34,36,38,40,42,44,46,48,50,52,54,56,58,60} | 1 | NULL | NULL | NULL
SELECT attname, array_length(histogram_bounds, 1), cardinality(most_common_vals), array_to_string(most_common_vals, '/'), array_dims(histogram_bounds), array_to_json(most_common_vals) FROM pg_stats WHERE tablename = 'reading' ORDER BY 1;
> attname | array_length | cardinality | array_to_string | array_dims | array_to_json
> kind | NULL | 3 | 0/1/2 | NULL | [0,1,2]
> n | 30 | NULL | NULL | [1:30] | NULL
DO $$BEGIN PERFORM unnest(most_common_vals) FROM pg_stats; EXCEPTION WHEN datatype_mismatch THEN RAISE NOTICE '%', SQLERRM; END$$;
> NOTICE 00000: cannot determine element type of "anyarray" argument
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
DO $$BEGIN PERFORM most_common_vals = histogram_bounds FROM pg_stats; EXCEPTION WHEN datatype_mismatch THEN RAISE NOTICE '%', SQLERRM; END$$;
> NOTICE 00000: cannot determine element type of "anyarray" argument
> CONTEXT: PL/pgSQL function inline_code_block line 1 at RAISE
