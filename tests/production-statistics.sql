--
-- PostgreSQL database dump
--

\restrict key

SET statement_timeout = 0;
SELECT pg_catalog.set_config('search_path', '', false);

SELECT * FROM pg_catalog.pg_restore_relation_stats(
	'version', '180000'::integer,
	'schemaname', 'public',
	'relname', 'job',
	'relpages', '50000'::integer,
	'reltuples', '1e+07'::real,
	'relallvisible', '50000'::integer,
	'relallfrozen', '0'::integer
);
SELECT * FROM pg_catalog.pg_restore_attribute_stats(
	'version', '180000'::integer,
	'schemaname', 'public',
	'relname', 'job',
	'attname', 'id',
	'inherited', 'f'::boolean,
	'null_frac', '0'::real,
	'avg_width', '4'::integer,
	'n_distinct', '-1'::real,
	'histogram_bounds', '{1,5000000,10000000}'::text,
	'correlation', '1'::real
);
SELECT * FROM pg_catalog.pg_restore_attribute_stats(
	'version', '180000'::integer,
	'schemaname', 'public',
	'relname', 'job',
	'attname', 'state',
	'inherited', 'f'::boolean,
	'null_frac', '0'::real,
	'avg_width', '4'::integer,
	'n_distinct', '2'::real,
	'most_common_vals', '{done,new}'::text,
	'most_common_freqs', '{0.99,0.01}'::real[]
);

SELECT * FROM pg_catalog.pg_restore_relation_stats(
	'version', '180000'::integer,
	'schemaname', 'public',
	'relname', 'job_pkey',
	'relpages', '27421'::integer,
	'reltuples', '1e+07'::real,
	'relallvisible', '0'::integer,
	'relallfrozen', '0'::integer
);

\unrestrict key
