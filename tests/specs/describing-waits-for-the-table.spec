# EXPLAIN takes the locks of its statement and keeps them. Sizes and definitions need the table only for a moment.
# The catalogs themselves can be read at any time.

setup
{
  CREATE TABLE t (id int PRIMARY KEY, n int DEFAULT 1 CHECK (n > 0));
  CREATE VIEW v AS SELECT id FROM t;
}
teardown { DROP TABLE t CASCADE; }

session reader
setup { BEGIN; }
step explain { EXPLAIN (COSTS OFF) UPDATE t SET n = 2 WHERE id = 1; }
step size { SELECT pg_total_relation_size('t'); }
step index_def { SELECT pg_get_indexdef('t_pkey'::regclass); }
step check_def { SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 't_n_check'; }
step default_def { SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 't'::regclass; }
step view_def { SELECT length(pg_get_viewdef('v')); }
step key_def { SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conname = 't_pkey'; }
step held
{
  SELECT relation::regclass::text, mode FROM pg_locks
  WHERE pid = pg_backend_pid() AND relation IN ('t'::regclass, 't_pkey'::regclass, 'v'::regclass) ORDER BY 1;
}
teardown { COMMIT; }

session owner
step lock { BEGIN; LOCK t; }
step unlock { COMMIT; }

permutation lock explain unlock held
permutation lock size unlock held
permutation lock index_def unlock held
permutation lock check_def unlock held
permutation lock default_def unlock held
permutation lock view_def unlock held
permutation lock key_def unlock held
