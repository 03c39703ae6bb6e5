-- The functions that import and clear statistics.
CREATE TABLE t (a int PRIMARY KEY, j json, v varchar(2), list int[], r int4range) WITH (autovacuum_enabled = off);
CREATE INDEX next ON t ((a + 1));
CREATE VIEW counts AS SELECT relname, relpages, reltuples, relallvisible, relallfrozen FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind <> 'v' ORDER BY 1;
CREATE VIEW found AS SELECT tablename, attname, inherited, null_frac, avg_width, n_distinct, most_common_vals::text AS common, most_common_freqs, histogram_bounds::text AS bounds, correlation FROM pg_stats WHERE schemaname = 'public' ORDER BY 1, 2, 3;
CREATE VIEW held AS SELECT relation::regclass::text, mode FROM pg_locks WHERE pid = pg_backend_pid() AND mode LIKE 'Share%' ORDER BY 1;

-- Counts. Those that are not given stay.
SELECT * FROM pg_catalog.pg_restore_relation_stats('version', '180000'::integer, 'schemaname', 'public', 'relname', 't', 'relpages', '70'::integer, 'reltuples', '1.5e+06'::real, 'relallvisible', '60'::integer, 'relallfrozen', '50'::integer);
> pg_restore_relation_stats
> t
SELECT pg_restore_relation_stats('SchemaName', 'public', 'relname', 't', 'relpages', 1, 'relpages', -2, 'relallfrozen', NULL);
> pg_restore_relation_stats
> t
SELECT pg_restore_relation_stats('schemaname', 'public', 'relname', 't', 'reltuples', -2::real, 'relallvisible', 3, 'relallfrozen', '4', 'other', 5);
> WARNING 01000: argument "relallfrozen" has type text, expected type integer
> WARNING 01000: unrecognized argument name: "other"
> WARNING 22023: argument "reltuples" must not be less than -1.0
> pg_restore_relation_stats
> f
SELECT pg_restore_relation_stats('schemaname', 'public', 'relname', 't', 'reltuples', 'NaN'::real);
> WARNING 22023: argument "reltuples" must be a finite value
> pg_restore_relation_stats
> f
TABLE counts;
> relname | relpages | reltuples | relallvisible | relallfrozen
> next | 1 | 0 | 0 | 0
> t | -2 | 1.5e+06 | 3 | 50
> t_pkey | 1 | 0 | 0 | 0

-- An index is locked with its table, and a rollback undoes the import.
BEGIN READ ONLY;
SELECT pg_restore_relation_stats('schemaname', 'public', 'relname', 'next', 'relpages', 9);
> pg_restore_relation_stats
> t
TABLE held;
> relation | mode
> next | ShareUpdateExclusiveLock
> t | ShareUpdateExclusiveLock
SELECT pg_clear_relation_stats('public', 't');
> pg_clear_relation_stats
>
TABLE counts;
> relname | relpages | reltuples | relallvisible | relallfrozen
> next | 9 | 0 | 0 | 0
> t | 0 | -1 | 0 | 0
> t_pkey | 1 | 0 | 0 | 0
ROLLBACK;
TABLE counts;
> relname | relpages | reltuples | relallvisible | relallfrozen
> next | 1 | 0 | 0 | 0
> t | -2 | 1.5e+06 | 3 | 50
> t_pkey | 1 | 0 | 0 | 0

-- Calls that name nothing that has statistics.
SELECT pg_restore_relation_stats('schemaname');
> ERROR XX000: variadic arguments must be name/value pairs
> HINT: Provide an even number of variadic arguments that can be divided into pairs.
SELECT pg_restore_relation_stats(NULL, 1);
> ERROR XX000: name at variadic position 1 is null
SELECT pg_restore_relation_stats('relname', 't', 1, 2);
> ERROR XX000: name at variadic position 3 has type integer, expected type text
SELECT pg_restore_relation_stats('schemaname', 1, 'relname', 't');
> WARNING 01000: argument "schemaname" has type integer, expected type text
> ERROR 22023: argument "schemaname" must not be null
SELECT pg_clear_relation_stats('public', NULL);
> ERROR 22023: argument "relname" must not be null
SELECT pg_clear_relation_stats('absent', 't');
> ERROR 3F000: schema "absent" does not exist
SELECT pg_clear_relation_stats(relname => 'absent', schemaname => 'public');
> ERROR 42P01: relation "public.absent" does not exist
SELECT pg_clear_relation_stats('public', 'counts');
> ERROR 42809: cannot modify statistics for relation "counts"
> DETAIL: This operation is not supported for views.
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'inherited', false);
> ERROR 22023: must specify either "attname" or "attnum"
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'a');
> ERROR 22023: argument "inherited" must not be null
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'a', 'attnum', 1::int2);
> ERROR 22023: cannot specify both "attname" and "attnum"
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attnum', 9::int2);
> ERROR 42703: column 9 of relation "t" does not exist
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attnum', -2::int2);
> ERROR 0A000: cannot modify statistics on system column "xmin"
SELECT pg_clear_attribute_stats('public', 't', 'ctid', false);
> ERROR 0A000: cannot clear statistics on system column "ctid"
SELECT pg_clear_attribute_stats('public', 't', 'absent', false);
> ERROR 42703: column "absent" of relation "t" does not exist
SELECT pg_clear_attribute_stats('public', 't', 'a', NULL);
> ERROR 22023: argument "inherited" must not be null

-- Columns. A later call adds to an earlier one.
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'a', 'inherited', false, 'null_frac', 0.1::real, 'avg_width', 4, 'most_common_vals', '{7,3}', 'most_common_freqs', '{0.5,0.25}'::real[]);
> pg_restore_attribute_stats
> t
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attnum', 1::int2, 'inherited', false, 'n_distinct', -0.5::real, 'histogram_bounds', '{1,5,9}', 'correlation', 0.75::real);
> pg_restore_attribute_stats
> t
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'a', 'inherited', true, 'avg_width', 8);
> pg_restore_attribute_stats
> t
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 'next', 'attnum', 1::int2, 'inherited', false, 'histogram_bounds', '{2,10}');
> pg_restore_attribute_stats
> t
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'list', 'inherited', false, 'histogram_bounds', '{"{1}","{2,3}"}', 'most_common_elems', '{1,2}', 'most_common_elem_freqs', '{0.5,0.25,0.25,0.5,0}'::real[], 'elem_count_histogram', '{1,2,1.5}'::real[]);
> pg_restore_attribute_stats
> t
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'r', 'inherited', false, 'range_bounds_histogram', '{"[1,2)","[3,)"}', 'range_length_histogram', '{1,Infinity}', 'range_empty_frac', 0.5::real);
> pg_restore_attribute_stats
> t
TABLE found;
> tablename | attname | inherited | null_frac | avg_width | n_distinct | common | most_common_freqs | bounds | correlation
> next | expr | f | 0 | 0 | 0 | NULL | NULL | {2,10} | NULL
> t | a | f | 0.1 | 4 | -0.5 | {7,3} | {0.5,0.25} | {1,5,9} | 0.75
> t | a | t | 0 | 8 | 0 | NULL | NULL | NULL | NULL
> t | list | f | 0 | 0 | 0 | NULL | NULL | {"{1}","{2,3}"} | NULL
> t | r | f | 0 | 0 | 0 | NULL | NULL | NULL | NULL
SELECT attname, most_common_elems, most_common_elem_freqs, elem_count_histogram, range_length_histogram, range_empty_frac, range_bounds_histogram FROM pg_stats WHERE tablename = 't' AND attname IN ('list', 'r') ORDER BY 1;
> attname | most_common_elems | most_common_elem_freqs | elem_count_histogram | range_length_histogram | range_empty_frac | range_bounds_histogram
> list | {1,2} | {0.5,0.25,0.25,0.5,0} | {1,2,1.5} | NULL | NULL | NULL
> r | NULL | NULL | NULL | {1,Infinity} | 0.5 | {"[1,2)","[3,)"}

-- A bad part is left out with a warning, and the others are taken.
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'a', 'inherited', false, 'null_frac', 0.2::real, 'most_common_vals', '{1,2}', 'most_common_freqs', '{0.1}'::real[], 'histogram_bounds', '{1,x}');
> WARNING 22023: could not parse "most_common_vals": incorrect number of elements (same as "most_common_freqs" required)
> WARNING 22P02: invalid input syntax for type integer: "x"
> pg_restore_attribute_stats
> f
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'a', 'inherited', false, 'most_common_vals', '{1}', 'histogram_bounds', '{1,NULL}', 'range_empty_frac', 1::real);
> WARNING 22023: argument "most_common_freqs" must be specified when argument "most_common_vals" is specified
> WARNING 22023: argument "range_length_histogram" must be specified when argument "range_empty_frac" is specified
> WARNING 22023: "histogram_bounds" array must not contain null values
> pg_restore_attribute_stats
> f
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'a', 'inherited', false, 'most_common_vals', '{1}', 'most_common_freqs', '{NULL}'::real[], 'histogram_bounds', '{{1,2}}');
> WARNING 22023: argument "most_common_freqs" array must not contain null values
> WARNING 22023: "histogram_bounds" must be a one-dimensional array
> pg_restore_attribute_stats
> f
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'j', 'inherited', false, 'avg_width', 9, 'correlation', 1::real, 'elem_count_histogram', '{1}'::real[], 'range_bounds_histogram', '{empty}');
> WARNING 01000: could not determine element type of column "j"
> DETAIL: Cannot set STATISTIC_KIND_MCELEM or STATISTIC_KIND_DECHIST.
> WARNING 22023: could not determine less-than operator for column "j"
> DETAIL: Cannot set STATISTIC_KIND_HISTOGRAM or STATISTIC_KIND_CORRELATION.
> WARNING 22023: column "j" is not a range type
> DETAIL: Cannot set STATISTIC_KIND_RANGE_LENGTH_HISTOGRAM or STATISTIC_KIND_BOUNDS_HISTOGRAM.
> pg_restore_attribute_stats
> f
SELECT pg_restore_attribute_stats('schemaname', 'public', 'relname', 't', 'attname', 'v', 'inherited', false, 'histogram_bounds', '{a,long}', 'most_common_vals', '{}', 'most_common_freqs', '{}'::real[]);
> WARNING 22023: argument "most_common_freqs" must not be a multidimensional array
> WARNING 22001: value too long for type character varying(2)
> pg_restore_attribute_stats
> f
SELECT pg_clear_attribute_stats('public', 't', 'a', inherited => true), pg_clear_attribute_stats('public', 't', 'list', false);
> pg_clear_attribute_stats | pg_clear_attribute_stats
>  |
TABLE found;
> tablename | attname | inherited | null_frac | avg_width | n_distinct | common | most_common_freqs | bounds | correlation
> next | expr | f | 0 | 0 | 0 | NULL | NULL | {2,10} | NULL
> t | a | f | 0.2 | 4 | -0.5 | {7,3} | {0.5,0.25} | {1,5,9} | 0.75
> t | j | f | 0 | 9 | 0 | NULL | NULL | NULL | NULL
> t | r | f | 0 | 0 | 0 | NULL | NULL | NULL | NULL
> t | v | f | 0 | 0 | 0 | NULL | NULL | NULL | NULL

-- ANALYZE replaces them.
INSERT INTO t VALUES (1);
> (1)
ANALYZE t;
TABLE counts;
> relname | relpages | reltuples | relallvisible | relallfrozen
> next | 2 | 1 | 0 | 0
> t | 1 | 1 | 0 | 0
> t_pkey | 2 | 1 | 0 | 0
SELECT * FROM found WHERE attname = 'a';
> tablename | attname | inherited | null_frac | avg_width | n_distinct | common | most_common_freqs | bounds | correlation
> t | a | f | 0 | 4 | -1 | NULL | NULL | NULL | NULL

-- The pages of a partitioned table are whatever was imported.
CREATE TABLE whole (k int) PARTITION BY LIST (k);
SELECT pg_restore_relation_stats('schemaname', 'public', 'relname', 'whole', 'reltuples', 5::real);
> pg_restore_relation_stats
> t
SELECT * FROM counts WHERE relname = 'whole';
> relname | relpages | reltuples | relallvisible | relallfrozen
> whole | 0 | 5 | 0 | 0
SELECT pg_restore_relation_stats('schemaname', 'public', 'relname', 'whole', 'relpages', -1);
> pg_restore_relation_stats
> t
SELECT * FROM counts WHERE relname = 'whole';
> relname | relpages | reltuples | relallvisible | relallfrozen
> whole | -1 | 5 | 0 | 0

-- It takes the privilege to maintain the table.
CREATE ROLE statistics_importer;
SET ROLE statistics_importer;
SELECT pg_clear_relation_stats('public', 'next');
> ERROR 42501: permission denied for table t
RESET ROLE;
GRANT MAINTAIN ON t TO statistics_importer;
SET ROLE statistics_importer;
SELECT pg_clear_relation_stats('public', 'next');
> pg_clear_relation_stats
>
RESET ROLE;
DROP OWNED BY statistics_importer;
DROP ROLE statistics_importer;
